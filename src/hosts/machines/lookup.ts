// What a machine type has: its sizes, its labels, and what a platform leaves of it.
import { distance } from "fastest-levenshtein";
import generated from "../../../tables/machines.json";
import { type LabelRequirement, obstacleTo } from "../../model/constraints.js";
import type { Problem } from "../../model/finding.js";
import { memoized } from "../../model/lists.js";
import type { Offer } from "../../model/pool.js";
import { type Located, type Span, spanOf, textOf } from "../../model/source.js";
import { isSwap } from "../../model/spelling.js";
import { listOf, quote } from "../../model/wording.js";

/** A cloud's machine type, with the whole of what it has. */
export interface Machine {
  readonly name: string;
  readonly cloud: "aws" | "google" | "azure";
  readonly cpus: number;
  readonly memoryMiB: number;
  /** On AWS: the pods that it has addresses for. Otherwise 0. */
  readonly pods: number;
  /** Its own. Google Cloud can attach more to an N1 machine. */
  readonly gpus: number;
  /** All are NVIDIA's: "T4", "A100". */
  readonly gpuModel?: string;
}

const TYPES = (["aws", "google", "azure"] as const).flatMap((cloud) =>
  Object.entries(generated.tables[cloud]).flatMap(([family, sizes]) =>
    Object.entries(sizes).map(([size, [cpus = 0, memoryMiB = 0, pods = 0, gpus = 0, gpuModel]]): Machine => {
      return { name: family.replace("#", size), cloud, cpus, memoryMiB, pods, gpus, gpuModel };
    }),
  ),
);

export const MACHINES: readonly Machine[] = TYPES.filter(({ cpus }) => cpus > 0);

const BY_NAME = new Map(MACHINES.map((machine) => [machine.name.toLowerCase(), machine]));

/** Google Cloud's `n2-custom-8-32768` states its own vCPUs and MiB. */
function customMachine(name: string): Machine | undefined {
  const [, cpus, memoryMiB] = /^(?:[nec]\d[ad]?-)?custom-(\d{1,3})-(\d{3,7})(?:-ext)?$/.exec(name) ?? [];
  return cpus
    ? { name, cloud: "google", cpus: Number(cpus), memoryMiB: Number(memoryMiB), pods: 0, gpus: 0 }
    : undefined;
}

/** A machine type by its name, or by a URL that ends in it. Undefined if the table does not have it. */
export function machineOf(type: string): Machine | undefined {
  const name = type.slice(type.lastIndexOf("/") + 1).toLowerCase();
  // Local SSDs change no size.
  return BY_NAME.get(name.replace(/-lssd$/, "")) ?? customMachine(name);
}

/** Names in the clouds' own patterns, of the generations that may have gained types since the table was made. */
const MAYBE_NEWER = [
  /^([cimrx]([7-9]|1\d)|[gp][6-9]|t[5-9]|(hpc|inf|trn|mac|[dfhuz])\d)[a-z\d-]*\.(nano|micro|small|medium|(\d*x)?large|metal(-\d+xl)?)$/,
  /^(?!(n1|n2d?|e2|c2d?|t2[ad]|[ag]2)-)[a-z]+\d[a-z]?-(standard|(high|mega|ultra|hyper)(mem|cpu|gpu|tpu))-\d+[gt]?(-[a-z]+)?$/,
  /^standard_(?![def]\d+[a-z]*_v[345]$)[a-z]+\d+(-\d+)?[a-z]*(_[a-z]+\d+[a-z]*)?(_v\d)?$/,
];

/** A type that does not exist and is one slip from one that does. */
export function* findMisspeltMachine({ value: type, at: place }: Located<string>): Iterable<Problem> {
  if (machineOf(type)) return;
  const written = type.slice(type.lastIndexOf("/") + 1);
  const name = written.toLowerCase();
  if (!/^[\w. -]{4,40}$/.test(name) || MAYBE_NEWER.some((pattern) => pattern.test(name))) return;
  const isNear = (real: string): boolean =>
    distance(real, name) <= 1 || (real.length === name.length && isSwap(real, name));
  const near = TYPES.map((one) => one.name).filter((real) => isNear(real.toLowerCase()));
  if (near.length === 0 || near.some((real) => real.toLowerCase() === name)) return;
  const message = `there is no machine type ${quote(written)}, so the cloud starts no such machine`;
  const help = `did you mean ${listOf(
    near.slice(0, 4).map((real) => quote(real)),
    "or",
  )}?`;
  // A reader and the search of a file's text may both find it, and make one finding by pointing at the name alone.
  const start = place.start + textOf(place).lastIndexOf(written);
  yield { at: start < place.start ? place : spanOf(place.file, start, start + written.length), message, help };
}

/** What a platform may keep of a machine for itself. */
export interface Margin {
  /** "EMR". */
  readonly by: string;
  readonly memoryMiB: (machine: Machine) => number;
  readonly millicores?: (machine: Machine) => number;
}

/** The share that Karpenter allows for what the hypervisor and the kernel take. */
export const SYSTEM_MARGIN: Margin = { by: "the operating system", memoryMiB: ({ memoryMiB }) => 0.075 * memoryMiB };

/** A machine's CPU and memory, in millicores and MiB unless other units are given. `at` is where its type is named. */
export function sizesOf(
  machine: Machine,
  at: Span,
  margin: Margin,
  unit = { millicores: 1, mebibytes: 1 },
): Record<"cpu" | "memory", Offer> {
  const offer = (whole: number, kept: number, scale: number): Offer => ({
    amount: whole / scale,
    at,
    origin: machine.name,
    reserved: kept > 0 ? { amount: Math.min(Math.ceil(kept), whole) / scale, by: margin.by } : undefined,
  });
  return {
    cpu: offer(machine.cpus * 1000, margin.millicores?.(machine) ?? 0, unit.millicores),
    memory: offer(machine.memoryMiB, margin.memoryMiB(machine), unit.mebibytes),
  };
}

/** Why the size of a machine is not known. `type` is undefined if it cannot be read. */
export function unknownMachine(type: string | undefined): string {
  return type === undefined
    ? "its machine type cannot be read statically"
    : `the machine type ${quote(type)} is not one whose size is known`;
}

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
