import { type LabelRequirement, obstacleTo } from "../../model/constraints.js";
import { memoized } from "../../model/lists.js";
import type { Machine } from "./lookup.js";

export const TYPE_LABEL = /^(?:(?:node|beta)\.kubernetes\.io\/instance-type|karpenter\.azure\.com\/sku-name)$/;
/** Karpenter's labels for a machine, and those of EKS Auto Mode. */
export const AWS_LABEL =
  /^(?:karpenter\.k8s\.aws|eks\.amazonaws\.com)\/instance-(family|size|category|generation|cpu|memory|gpu-(?:count|name|manufacturer))$/;
const ARCH_LABEL = /^(beta\.)?kubernetes\.io\/arch$/;

const propertiesOf = memoized(({ name, cpus, memoryMiB, gpus, gpuModel }: Machine) => {
  const [, family, category, generation, size] = /^(([a-z]+)(\d+).*)\.(.*)$/.exec(name) ?? [];
  const cards = gpuModel && {
    "gpu-count": String(gpus),
    "gpu-name": gpuModel.toLowerCase(),
    "gpu-manufacturer": "nvidia",
  };
  const all = { family, category, generation, size, cpu: String(cpus), memory: String(memoryMiB), ...cards };
  return new Map(Object.entries(all));
});

export function isMachineLabel(key: string): boolean {
  return TYPE_LABEL.test(key) || AWS_LABEL.test(key) || ARCH_LABEL.test(key);
}

/** The value of a label that follows from a node's machine type. */
export function machineLabel(machine: Machine, key: string): string | undefined {
  if (TYPE_LABEL.test(key)) return machine.name;
  if (ARCH_LABEL.test(key))
    return /^([a-z]+\dg\w*\.|a1\.|(t2a|[cn]4a|a4x)-|Standard_[BDE]\d+p)/.test(machine.name) ? "arm64" : "amd64";
  return propertiesOf(machine).get(AWS_LABEL.exec(key)?.[1] ?? "");
}

/** Whether a label's value, or its absence, meets some requirements on it. */
export function meetsAll(requirements: readonly LabelRequirement[], key: string, value: string | undefined): boolean {
  const own = requirements.filter((one) => one.key === key);
  return !obstacleTo({ selectors: [[own]] }, { labels: new Map(value === undefined ? [] : [[key, value]]) });
}

/** The machines whose types meet the requirements that are about types. */
export function machinesMeeting(machines: readonly Machine[], requirements: readonly LabelRequirement[]): Machine[] {
  const keys = [...new Set(requirements.map(({ key }) => key))].filter(isMachineLabel);
  return machines.filter((machine) => keys.every((key) => meetsAll(requirements, key, machineLabel(machine, key))));
}
