import { inPoolUnits, isStandard } from "../../carriers/kubernetes/amounts.js";
import type { Pool } from "../../model/pool.js";
import { type NamedNeed, type Need, needsOn } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { itemsOf, type Node, nodeAt, numberAt, scalarValue, stringAt } from "../../value/node.js";
import { amountsIn, type PodSize, sumPod, type Total } from "./size.js";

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
  return [...raised, ...rest.values()];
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
