// The amounts in a `resources` block, and the one reading of a container's limits.
import { deviceKind } from "../../model/devices.js";
import { parseQuantity } from "../../model/quantity.js";
import { type Located, type Span, textOf } from "../../model/source.js";
import { isPlaceholder } from "../../syntax/template.js";
import { entriesOf, type Entry, type Node, nodeAt, valueSpan } from "../../value/node.js";
import type { Container } from "../input.js";

const MIB = 2 ** 20;

/** Container runtimes refuse a memory limit below this. */
const LEAST_MEMORY_BYTES = 6 * MIB;

/** One entry of a container's `limits` or `requests`. */
export interface Amount {
  readonly name: string;
  readonly key: Span;
  readonly at: Span;
  readonly text: string;
  /** In the base unit. "refused" is no quantity, and "unknown" is a placeholder. */
  readonly value: number | "refused" | "unknown";
  /** For a default of the namespace: where the LimitRange states it. */
  readonly defaultAt?: Span;
}

/** A `resources` block. */
export interface Amounts {
  readonly limits: ReadonlyMap<string, Amount>;
  readonly requests: ReadonlyMap<string, Amount>;
  /** Entries beside those two that Kubernetes has no field for. */
  readonly strays: readonly Entry[];
  /** It is that of a pod as a whole. */
  readonly ofPod?: boolean;
}

export function readQuantity(entry: Entry): Amount {
  const { name, key, value: node } = entry;
  const written = node.kind === "scalar" ? node.value : undefined;
  const text = typeof written === "string" ? written.trim() : textOf(node);
  const parsed = typeof written === "number" ? written : typeof written === "string" ? parseQuantity(text) : undefined;
  const usable = parsed !== undefined && Number.isFinite(parsed) && parsed >= 0;
  return {
    name,
    key,
    at: valueSpan(entry),
    text,
    value: usable ? parsed : node.kind === "unknown" || isPlaceholder(text) ? "unknown" : "refused",
  };
}

export function readQuantities(node: Node | undefined): Map<string, Amount> {
  // A null removes the key, in a patch and in Helm values alike.
  const set = entriesOf(node).filter(({ value }) => value.kind !== "scalar" || value.value !== null);
  return new Map(set.map((entry) => [entry.name, readQuantity(entry)]));
}

export function readAmounts(resources: Node | undefined): Amounts {
  const strays = entriesOf(resources).filter(({ name }) => !/^(limits|requests|claims|\$.*)$/.test(name));
  return {
    limits: readQuantities(nodeAt(resources, "limits")),
    requests: readQuantities(nodeAt(resources, "requests")),
    strays,
  };
}

export function allAmounts({ limits, requests }: Amounts): Amount[] {
  return [...limits.values(), ...requests.values()];
}

/** A resource that a device plugin or an administrator adds to nodes, such as `nvidia.com/gpu`. */
export function isExtended(name: string): boolean {
  return name.includes("/") && !name.includes("kubernetes.io/");
}

export function isStandard(name: string): boolean {
  return /^(cpu|memory|ephemeral-storage|hugepages-.+)$/.test(name);
}

/** Neither devices nor hugepages can be overcommitted, so a request must equal its limit. */
export function isExact(name: string): boolean {
  return isExtended(name) || name.startsWith("hugepages-");
}

/** Kubernetes counts in thousandths, and rounds up. */
export function inThousandths(value: number): number {
  return Math.ceil(value * 1000 - 1e-6);
}

/** Whether both are known, and the first is larger. */
export function exceeds(first: Amount["value"] | undefined, second: Amount["value"] | undefined): boolean {
  return typeof first === "number" && typeof second === "number" && inThousandths(first) > inThousandths(second);
}

/** A pool has CPU in millicores, and memory, storage and hugepages in MiB. */
export function inPoolUnits(name: string, value: number): number {
  return name === "cpu" ? inThousandths(value) : isStandard(name) ? value / MIB : value;
}

/** An amount as a manifest would state it. */
export function formatQuantity(name: string, value: number): string {
  if (name === "cpu") return inThousandths(value) % 1000 === 0 ? String(Math.round(value)) : `${inThousandths(value)}m`;
  if (!isStandard(name)) return String(value);
  return value % (1024 * MIB) === 0 ? `${value / 1024 / MIB}Gi` : `${Math.ceil(value / MIB)}Mi`;
}

/** The quantity for a size that is written the way engines take it: `1GB`, `1 GiB`, `1g`. */
export function respelt(text: string): string | undefined {
  const [, number, prefix, binary] = /^(\d+(?:\.\d+)?) ?([kmgtp])(i?)b?$/i.exec(text) ?? [];
  if (!prefix) return undefined;
  const upper = prefix.toUpperCase();
  return `${number}${binary ? `${upper}i` : upper === "K" ? "k" : upper}`;
}

/** Memory so small that its unit is a slip. */
export function isTinyMemory({ name, value }: Amount): boolean {
  return name === "memory" && typeof value === "number" && value > 0 && value < LEAST_MEMORY_BYTES;
}

/** An amount above zero that has no finding of its own, for other rules to build on. */
export function soundValue(amount: Amount | undefined): number | undefined {
  return amount && typeof amount.value === "number" && amount.value > 0 && !isTinyMemory(amount)
    ? amount.value
    : undefined;
}

/** A slice of an NVIDIA card, which a container sees as a card of its own. */
export const MIG_SLICE = /^nvidia\.com\/mig-\d+g\.\d+gb$/;

export function isGpu(name: string): boolean {
  return name.endsWith("gpu") || MIG_SLICE.test(name);
}

/** The limits that bind a container's processes: its own, or else its pod's. One that has a finding of its own is left out. */
export function readLimits(
  container: Node | undefined,
  pod?: Node,
): Pick<Container, "cpus" | "memoryBytes" | "gpus" | "devices" | "boundedBy"> {
  const limits = [container, pod].flatMap((one) => [...readQuantities(nodeAt(one, "resources", "limits")).values()]);
  const limit = (matches: (name: string) => boolean): Located<number> | undefined => {
    const amount = limits.find(({ name, value }) => matches(name) && value !== 0);
    const value = soundValue(amount);
    return amount && value !== undefined ? { value, at: isStandard(amount.name) ? amount.at : amount.key } : undefined;
  };
  return {
    boundedBy: pod,
    cpus: limit((name) => name === "cpu"),
    memoryBytes: limit((name) => name === "memory"),
    gpus: limit((name) => isExtended(name) && isGpu(name)),
    devices: new Map(
      limits.flatMap(({ name }) => {
        const kind = deviceKind(name);
        const count = kind && kind !== "GPU" && limit((other) => deviceKind(other) === kind);
        return count ? [[kind, count] as const] : [];
      }),
    ),
  };
}
