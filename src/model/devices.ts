// The names under which Kubernetes' device plugins offer accelerators.
import type { Problem } from "./finding.js";
import type { Span } from "./source.js";
import { isSlip } from "./spelling.js";
import { quote } from "./wording.js";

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

/** A name that is one slip from a well-known one, or that lacks only its ".com". */
export function* findMisspeltDevice(name: string, at: Span): Iterable<Problem> {
  if (!name.includes("/") || deviceKind(name)) return;
  const meant = DEVICE_PLUGINS.flatMap(({ names }) => names).find(
    (known) => isSlip(name.replace("/", "."), known.replace("/", ".")) || name === known.replace(".com/", "/"),
  );
  const message = `no well-known device plugin offers ${quote(name)}, so the pod stays Pending`;
  if (meant) yield { at, message, help: `did you mean ${quote(meant)}?`, severity: "warning" };
}
