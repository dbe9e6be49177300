// A pod's requests and limits as the API server sums them, and what it then takes of a node.
import {
  type Amount,
  formatQuantity,
  inPoolUnits,
  isStandard,
  readAmounts,
  readQuantities,
} from "../../carriers/kubernetes/amounts.js";
import { deviceKind } from "../../model/devices.js";
import type { Pool } from "../../model/pool.js";
import { type NamedNeed, type Need, needsOn } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { entryAt, itemsOf, type Node, nodeAt, numberAt, scalarValue, stringAt } from "../../value/node.js";
import type { Use, UsedAmount } from "../container/topics.js";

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

const WHOLE_CARD = /\/(gpu|tpu|gaudi|neuron\w*|Ascend\w+|ascend-\d+)$/;

/** Each pod takes one of these of its node. */
export const POD_SLOTS = "pods";

function needOf(name: string, { value, largest, parts }: Total): Need {
  const { at, key, text } = largest;
  const amount = inPoolUnits(name, value);
  const origin = parts > 1 ? `${parts} parts of the pod together` : undefined;
  if (name === "cpu") return { kind: "cpu", amount, at, origin };
  if (name === "memory") return { kind: "memory", amount, at, origin: origin ?? text };
  return { kind: "named", name, amount, at: key, origin: isStandard(name) ? `MiB, from ${origin ?? text}` : origin };
}

/** The ports that a pod opens on its node, each as a resource of which a node has one. */
export function listHostPorts(spec: Node): NamedNeed[] {
  const field = scalarValue(nodeAt(spec, "hostNetwork")) === true ? "containerPort" : "hostPort";
  const running = [
    ...itemsOf(nodeAt(spec, "initContainers")).filter((node) => stringAt(node, "restartPolicy") === "Always"),
    ...itemsOf(nodeAt(spec, "containers")),
  ];
  const needs = new Map<string, NamedNeed>();
  for (const port of running.flatMap((container) => itemsOf(nodeAt(container, "ports")))) {
    const [number, protocol = "TCP"] = [numberAt(port, field), stringAt(port, "protocol")];
    const name = `host port ${number}${protocol === "TCP" ? "" : ` ${protocol}`}`;
    if (number) needs.set(name, { kind: "named", name, amount: 1, at: nodeAt(port, field) ?? port });
  }
  return [...needs.values()];
}

/** What one pod takes of a node. */
export function sumDemand(spec: Node, size: PodSize, at: Span): Need[] {
  const totals = [...sumPod(size, "requests")].filter(([, { value }]) => value > 0);
  const unread = amountsIn(size).find(({ value }) => value === "unknown");
  const needs = [...totals.map(([name, total]) => needOf(name, total)), ...listHostPorts(spec)];
  if (unread) needs.push({ kind: "unknown", at, reason: `its ${quote(unread.name)} cannot be read statically` });
  return [...needs, { kind: "named", name: POD_SLOTS, amount: 1, at }];
}

/** The name under which a node states what a need asks for. */
export function resourceOf(need: Need): string | undefined {
  return need.kind === "named" ? need.name : need.kind === "cpu" || need.kind === "memory" ? need.kind : undefined;
}

/** An engine's own needs, which know how they come about, raised to what the whole pod takes. */
export function widened(own: readonly Need[], whole: readonly Need[]): Need[] {
  const rest = new Map(whole.map((need) => [resourceOf(need) ?? need, need]));
  const raised = own.map((need): Need => {
    const total = rest.get(resourceOf(need) ?? need);
    if (!total || !("amount" in total) || !("amount" in need)) return need;
    rest.delete(resourceOf(need) ?? need);
    const extra = total.amount - need.amount;
    if (extra <= 0) return need;
    if (need.kind !== "memory") return { ...need, amount: total.amount, origin: "with the rest of its pod" };
    return {
      ...need,
      amount: total.amount,
      upTo: need.upTo && need.upTo + extra,
      origin: `${need.origin ?? need.amount} + ${Math.ceil(extra)} for the rest of its pod`,
      heap: need.heap && { ...need.heap, fixedMiB: need.heap.fixedMiB + extra },
    };
  });
  // The engine knows why a size of its own container is unknown.
  const isExplained = own.some(({ kind }) => kind === "unknown");
  return [...raised, ...[...rest.values()].filter(({ kind }) => kind !== "unknown" || !isExplained)];
}

/** The most pods that an empty node could turn out to hold. */
export function podsOn(node: Pool, needs: readonly Need[]): number {
  let most = Infinity;
  for (const need of node.unknownResources ? [] : needsOn({ at: node.at, needs }, node)) {
    const name = resourceOf(need);
    if (name === undefined || !("amount" in need) || need.amount === 0) continue;
    const offered = node.resources.get(name)?.amount ?? (need.kind === "named" ? 0 : "unknown");
    if (typeof offered === "number") most = Math.min(most, Math.floor(offered / need.amount + 1e-9));
  }
  return most;
}

/** Every node has these, so a list that leaves one out was written by hand. No pod has asked for such a port. */
export function isUnlisted(need: Need, { resources }: Pool): boolean {
  return need.kind === "named" && /^(pods$|ephemeral-storage$|host port )/.test(need.name) && !resources.has(need.name);
}

/** Amounts of a pod or a container as the one comparison of sizes takes them. A slice of a card is no GPU of its node. */
export function describeAmounts(amounts: Iterable<Amount>, setting: string): Use {
  const used = new Map<string, UsedAmount>();
  const devices = new Map<string, UsedAmount>();
  for (const { name, key, at, value } of amounts) {
    const kind = isStandard(name)
      ? name.replace(/^hugepages-.*/, "memory")
      : (WHOLE_CARD.test(name) && deviceKind(name)) || name;
    const spell = kind === "memory" ? (mebibytes: number): string => `${mebibytes}Mi` : String;
    if (typeof value !== "number" || value === 0 || (used.has(kind) && name !== "memory")) continue;
    if (isStandard(name)) used.set(kind, { value, at, setting, spell });
    else devices.set(kind, { value, at: key, setting });
  }
  return { cpus: used.get("cpu"), memory: used.get("memory"), gpus: devices.get("GPU"), devices, isMatched: true };
}
