// The names under which Kubernetes' device plugins offer accelerators.
import { isSlip } from "./spelling.js";

interface DevicePlugin {
  /** As Ray names the resource. */
  readonly kind: string;
  readonly names: readonly string[];
  /** The further names that it makes up, for models and for parts of a card. */
  readonly others?: RegExp;
}

const DEVICE_PLUGINS: readonly DevicePlugin[] = [
  { kind: "GPU", names: ["nvidia.com/gpu", "nvidia.com/gpu.shared"], others: /^nvidia\.com\/mig-(\d+c\.)?\d+g\.\d+gb/ },
  { kind: "GPU", names: ["amd.com/gpu"], others: /^amd\.com\/[sdtqc]px_nps\d$/ },
  {
    kind: "NPU",
    names: ["huawei.com/Ascend910", "huawei.com/Ascend310", "huawei.com/Ascend310P", "huawei.com/ascend-1980"],
    others: /\/.*(ascend|\bnpu\b)(?!.*(mem|core))/i,
  },
  { kind: "TPU", names: ["google.com/tpu"], others: /^cloud-tpus\.google\.com\// },
  { kind: "HPU", names: ["habana.ai/gaudi"], others: /^habana\.ai\// },
  { kind: "neuron_cores", names: ["aws.amazon.com/neuroncore"] },
  // Each of these has several cores.
  { kind: "Neuron device", names: ["aws.amazon.com/neuron", "aws.amazon.com/neurondevice"] },
];

/** The kind of accelerator that a device plugin offers under this name, if one does. */
export function deviceKind(name: string): string | undefined {
  return DEVICE_PLUGINS.find(({ names, others }) => names.includes(name) || others?.test(name))?.kind;
}

/** The well-known name that another is one slip from, or of which it lacks only the ".com". */
export function findMeantDevice(name: string): string | undefined {
  if (!name.includes("/") || deviceKind(name)) return undefined;
  return DEVICE_PLUGINS.flatMap(({ names }) => names).find(
    (known) => isSlip(name.replace("/", "."), known.replace("/", ".")) || name === known.replace(".com/", "/"),
  );
}
