// Required anti-affinity and topology spread, where pods count only their own kind.
import { textAt } from "../../../carriers/templates/unknowns.js";
import { type Constraints, type LabelRequirement, obstacleTo } from "../../../model/constraints.js";
import type { Pool } from "../../../model/pool.js";
import { plural, quote } from "../../../model/wording.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { itemsOf, type Node, nodeAt, numberAt } from "../../../value/node.js";
import { mostPods, type PodSet } from "../pods.js";
import { REQUIRED } from "../schema/placement.js";
import { HOST_NAME, readRequirements } from "./constraints.js";

/** How many of a set of pods the nodes take, whatever their room. */
interface Topology {
  readonly onePerNode: boolean;
  readonly cap?: { readonly pods: number; readonly reason: string };
  /** Why that may not be all. */
  readonly unmodelled?: string;
}

/** The nodes as one set of pods sees them. */
export interface NodeView {
  readonly nodes: readonly Pool[];
  readonly constraints: Required<Constraints>;
  /** The pods that a node would hold; 0 if it does not take them. */
  readonly room: (node: Pool) => number;
}

function hardSpreads(spec: Node): Node[] {
  const all = itemsOf(nodeAt(spec, "topologySpreadConstraints"));
  return all.filter((each) => textAt(each, "whenUnsatisfiable") === "DoNotSchedule");
}

function keyOf(term: Node): string {
  return textAt(term, "topologyKey") ?? "";
}

/** Pods that must spread over a label go only to the nodes that have it. */
export function spreadLabels(spec: Node): LabelRequirement[] {
  const readable = hardSpreads(spec).filter((each) => !isPlaceholder(keyOf(each)));
  return readable.map((each) => ({ key: keyOf(each), operator: "Exists", values: [], at: each }));
}

function selects(term: Node, { labels }: PodSet): boolean {
  const selector = nodeAt(term, "labelSelector");
  const requirements = readRequirements(nodeAt(selector, "matchLabels"), nodeAt(selector, "matchExpressions"));
  return selector?.kind === "mapping" && !obstacleTo({ selectors: [[requirements]] }, { labels });
}

/** The room in each of a label's values. The nodes without the label are under undefined. */
function roomByDomain(key: string, nodes: readonly Pool[], room: NodeView["room"]): Map<string | undefined, number> {
  const domains = new Map<string | undefined, number>();
  for (const node of nodes) domains.set(node.labels?.get(key), (domains.get(node.labels?.get(key)) ?? 0) + room(node));
  return domains;
}

function apartCap(key: string, { nodes, room }: NodeView): NonNullable<Topology["cap"]> {
  let pods = 0;
  for (const [domain, held] of roomByDomain(key, nodes, room)) pods += domain === undefined ? held : Math.min(1, held);
  return { pods, reason: `its anti-affinity allows one pod for each ${quote(key)}` };
}

/** By default, nodes that the pods select count as domains even if a taint keeps the pods off them. */
function spreadCap(spread: Node, spec: Node, { nodes, constraints, room }: NodeView): NonNullable<Topology["cap"]> {
  const counted: Constraints = {
    selectors: [
      [spreadLabels(spec)],
      ...(textAt(spread, "nodeAffinityPolicy") === "Ignore" ? [] : constraints.selectors),
    ],
    tolerations: textAt(spread, "nodeTaintsPolicy") === "Honor" ? constraints.tolerations : [{}],
  };
  const rooms = [
    ...roomByDomain(
      keyOf(spread),
      nodes.filter((node) => !obstacleTo(counted, node)),
      room,
    ).values(),
  ];
  const tooFew = rooms.length < (numberAt(spread, "minDomains") ?? 1);
  const least = tooFew ? 0 : rooms.reduce((a, b) => Math.min(a, b));
  const most = least + (numberAt(spread, "maxSkew") ?? 1);
  const cause = tooFew ? "there are fewer than minDomains" : `the smallest holds ${least}`;
  return {
    pods: rooms.reduce((sum, held) => sum + Math.min(held, most), 0),
    reason: `its topology spread allows ${plural(most, "pod")} for each ${quote(keyOf(spread))}, as ${cause}`,
  };
}

/** `others` run at the same time. */
export function assessTopology(pods: PodSet, others: readonly PodSet[], view: NodeView): Topology {
  const { spec } = pods;
  const apart = itemsOf(nodeAt(spec, "affinity", "podAntiAffinity", REQUIRED));
  const spreads = hardSpreads(spec);
  const reachesOthers = (term: Node): boolean => others.some((other) => selects(term, other));
  const isOwn = (term: Node): boolean =>
    selects(term, pods) && !["namespaces", "namespaceSelector", "mismatchLabelKeys"].some((key) => nodeAt(term, key));
  const keys = new Set(apart.filter(isOwn).map(keyOf));
  const onePerNode = keys.delete(HOST_NAME);
  const seen = onePerNode ? { ...view, room: (node: Pool) => Math.min(1, view.room(node)) } : view;
  const caps = [
    ...Array.from(keys, (key) => apartCap(key, seen)),
    ...spreads.filter(isOwn).map((spread) => spreadCap(spread, spec, seen)),
  ];
  const [cap] = caps.toSorted((a, b) => a.pods - b.pods);
  // Under several constraints, how far the scheduler gets depends on the order in which it picks nodes.
  const inDoubt = caps.length > 1 && mostPods(pods) > 1 && mostPods(pods) <= (cap?.pods ?? 0);
  const foreign = !apart.every(isOwn) || [...apart, ...spreads].some(reachesOthers);
  const unmodelled = foreign
    ? "its anti-affinity or topology spread counts other pods than its own"
    : inDoubt
      ? "it has several constraints on how its pods spread"
      : undefined;
  return { onePerNode, cap, unmodelled };
}
