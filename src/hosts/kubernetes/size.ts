import { type Amount, formatQuantity, readAmounts, readQuantities } from "../../carriers/kubernetes/amounts.js";
import type { Span } from "../../model/source.js";
import { entryAt, itemsOf, type Node, nodeAt, stringAt } from "../../value/node.js";

export type Side = "requests" | "limits";
export type Sides = Readonly<Record<Side, ReadonlyMap<string, Amount>>>;

export interface ContainerSize extends Sides {
  readonly name: string | undefined;
  readonly at: Span;
  /** A sidecar is an init container that keeps running. */
  readonly role: "init" | "sidecar" | "main";
}

/** The requests and limits of a pod as the API server stores it. */
export interface PodSize {
  /** In the order in which they start. */
  readonly containers: readonly ContainerSize[];
  /** Those for the pod as a whole. */
  readonly own: Sides;
  /** What its runtime takes on top. */
  readonly overhead: ReadonlyMap<string, Amount>;
}

/** One resource over a pod. What cannot be read counts as nothing. */
export interface Total {
  readonly value: number;
  /** The largest part, to point at. */
  readonly largest: Amount;
  readonly parts: number;
}

function plus(total: Total | undefined, amount: Amount): Total {
  const value = Number(amount.value) || 0;
  if (!total) return { value, largest: amount, parts: 1 };
  const largest = value > (Number(total.largest.value) || 0) ? amount : total.largest;
  return { value: total.value + value, largest, parts: total.parts + 1 };
}

/** Containers and sidecars add up, while each init container runs beside only the sidecars before it. */
export function containerTotals(containers: readonly ContainerSize[], side: Side): Map<string, Total> {
  const running = new Map<string, Total>();
  const peaks = new Map<string, Total>();
  for (const container of containers) {
    for (const amount of container[side].values()) {
      const total = plus(running.get(amount.name), amount);
      if (container.role !== "init") running.set(amount.name, total);
      if (total.value > (peaks.get(amount.name)?.value ?? -1)) peaks.set(amount.name, total);
    }
  }
  return peaks;
}

/** An amount for the pod as a whole takes the place of its containers'. Overhead adds to a limit only if there is one. */
export function sumPod({ containers, own, overhead }: PodSize, side: Side): Map<string, Total> {
  const totals = containerTotals(containers, side);
  for (const amount of own[side].values()) totals.set(amount.name, plus(undefined, amount));
  for (const amount of overhead.values()) {
    if (side === "requests" || totals.has(amount.name)) totals.set(amount.name, plus(totals.get(amount.name), amount));
  }
  return totals;
}

/** A total as if it were written where its largest part is. */
export function asAmount({ value, largest, parts }: Total): Amount {
  return parts > 1 ? { ...largest, value, text: formatQuantity(largest.name, value), defaultAt: undefined } : largest;
}

export function amountsIn({ containers, own }: PodSize): Amount[] {
  return [own, ...containers].flatMap(({ requests, limits }) => [...requests.values(), ...limits.values()]);
}

/** A missing request is as large as its limit. */
function measureContainer(node: Node, role: ContainerSize["role"]): ContainerSize {
  const { limits, requests } = readAmounts(nodeAt(node, "resources"));
  const at = entryAt(node, "resources")?.key ?? nodeAt(node, "name") ?? node;
  return { name: stringAt(node, "name"), at, role, limits, requests: new Map([...limits, ...requests]) };
}

/** Once a pod has a limit of its own, its missing requests are its containers', or else its limits. */
function ownSides(spec: Node, containers: readonly ContainerSize[]): Sides {
  const { limits, requests } = readAmounts(nodeAt(spec, "resources"));
  const summed = [...(limits.size > 0 ? containerTotals(containers, "requests") : [])]
    .filter(([name]) => name === "cpu" || name === "memory")
    .map(([name, total]) => [name, asAmount(total)] as const);
  return { limits, requests: new Map([...limits, ...summed, ...requests]) };
}

/** A pod's size before its namespace and its runtime have a say. */
export function measurePod(spec: Node): PodSize {
  const containers = [
    ...itemsOf(nodeAt(spec, "initContainers")).map((node) =>
      measureContainer(node, stringAt(node, "restartPolicy") === "Always" ? "sidecar" : "init"),
    ),
    ...itemsOf(nodeAt(spec, "containers")).map((node) => measureContainer(node, "main")),
  ];
  return { containers, own: ownSides(spec, containers), overhead: readQuantities(nodeAt(spec, "overhead")) };
}
