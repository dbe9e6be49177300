// What pods demand of a node whatever its size: selectors, tolerations, anti-affinity and topology spread.
import { hasHole, textAt } from "../../carriers/templates/unknowns.js";
import {
  type Constraints,
  type Labelled,
  type LabelRequirement,
  obstacleTo,
  type Selector,
  type Taint,
  type Toleration,
} from "../../model/constraints.js";
import type { Pool } from "../../model/pool.js";
import { textOf } from "../../model/source.js";
import { plural, quote } from "../../model/wording.js";
import { isPlaceholder, isUnknown } from "../../syntax/template.js";
import { entriesOf, itemsOf, type Node, nodeAt, numberAt, scalarValue } from "../../value/node.js";
import { mostPods, type PodSet } from "./pods.js";
import { REQUIRED } from "./schema.js";

/** A node's name stands among its labels, under the name that field selectors use. */
export const NAME = "metadata.name";
export const HOST_NAME = "kubernetes.io/hostname";
export const CORDON: Taint = { key: "node.kubernetes.io/unschedulable", value: "", effect: "NoSchedule" };
const NOT_READY: Taint = { key: "node.kubernetes.io/not-ready", value: "", effect: "NoSchedule" };

/** Taints that controllers put on a node for a while. They say nothing about what the cluster is built to run. */
export const PASSING_TAINT =
  /^node\.(cloudprovider\.)?kubernetes\.io\/|ByClusterAutoscaler$|^karpenter\.sh\/|not-ready$/;

const OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"] as const;

function textIn(node: Node | undefined): string {
  const value = textAt(node) ?? scalarValue(node) ?? "";
  return typeof value === "string" || !node ? String(value) : textOf(node);
}

/** Mappings, or texts such as "key=value:Effect". Terraform has an effect in capitals. One that cannot be read keeps no pod off. */
export function readTaints(items: readonly Node[]): Taint[] {
  return items.flatMap((item) => {
    const parts = ["key", "value", "effect"].map((field) => textIn(nodeAt(item, field)));
    const [key = "", value = "", effect = ""] = /^([^=:]+)=?(.*):(\w+)$/.exec(textAt(item) ?? "")?.slice(1) ?? parts;
    if (!key || !/^no/i.test(effect) || [key, value].some(isPlaceholder)) return [];
    return { key, value, effect: /exec/i.test(effect) ? "NoExecute" : "NoSchedule" };
  });
}

/** The labels of a Node object, and the taints that keep pods off it. */
export function readLabelsAndTaints(name: string, node: Node): Required<Labelled> {
  const stated = entriesOf(nodeAt(node, "metadata", "labels")).map((each) => [each.name, textIn(each.value)] as const);
  const taints = readTaints(itemsOf(nodeAt(node, "spec", "taints")));
  // The kubelet and the controllers would add these to a list that was written by hand.
  if (scalarValue(nodeAt(node, "spec", "unschedulable")) === true) taints.push(CORDON);
  const ready = itemsOf(nodeAt(node, "status", "conditions")).find((each) => textAt(each, "type") === "Ready");
  if (/^(false|unknown)$/i.test(textIn(nodeAt(ready, "status")))) taints.push(NOT_READY);
  return { labels: new Map([[HOST_NAME, name], ...stated, [NAME, name]]), taints };
}

/** What cannot be read matches anything. */
function readToleration(node: Node): Toleration {
  const known = (text: string | undefined): string | undefined => (isPlaceholder(text) ? undefined : text);
  const compares = (textAt(node, "operator") || "Equal") === "Equal";
  return {
    key: known(textAt(node, "key") || undefined),
    value: compares ? known(textIn(nodeAt(node, "value"))) : undefined,
    effect: known(textAt(node, "effect") || undefined),
  };
}

/** A requirement that cannot be read rules out nothing. */
function readRequirement(node: Node, key = textAt(node, "key") ?? ""): LabelRequirement | [] {
  const operator = OPERATORS.find((each) => each === textAt(node, "operator"));
  const list = nodeAt(node, "values");
  const values = itemsOf(list).map(textIn);
  if (isUnknown(list) || hasHole(node)) return [];
  return operator && ![key, ...values].some(isPlaceholder) ? { key, operator, values, at: node } : [];
}

/** The requirements of a mapping of labels and of a list of expressions. */
export function readRequirements(labels: Node | undefined, expressions?: Node): LabelRequirement[] {
  const equal = entriesOf(labels).flatMap(({ name, key, value }): LabelRequirement | [] =>
    [name, textIn(value)].some(isPlaceholder) ? [] : { key: name, operator: "In", values: [textIn(value)], at: key },
  );
  return [...equal, ...itemsOf(expressions).flatMap((each) => readRequirement(each))];
}

/** A term with nothing in it matches no node. */
function readAffinity(spec: Node): Selector[] {
  const terms = itemsOf(nodeAt(spec, "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms"));
  const selector = terms.flatMap((term) => {
    const [expressions, fields] = [nodeAt(term, "matchExpressions"), itemsOf(nodeAt(term, "matchFields"))];
    if (itemsOf(expressions).length + fields.length === 0) return [];
    return [[...readRequirements(undefined, expressions), ...fields.flatMap((each) => readRequirement(each, NAME))]];
  });
  return terms.length > 0 ? [selector] : [];
}

/** The controller lets a DaemonSet's pods stay through these. */
const DAEMON_TOLERATIONS = Object.entries({
  NoExecute: ["not-ready", "unreachable"],
  NoSchedule: ["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"],
}).flatMap(([effect, names]) => names.map((name): Toleration => ({ key: `node.kubernetes.io/${name}`, effect })));

/** What a pod demands of a node, whatever its size. */
export function readConstraints(spec: Node, isDaemon: boolean): Required<Constraints> {
  const labels = readRequirements(nodeAt(spec, "nodeSelector"));
  const pinned = textAt(spec, "nodeName");
  if (pinned && !isPlaceholder(pinned))
    labels.push({ key: NAME, operator: "In", values: [pinned], at: nodeAt(spec, "nodeName") });
  const tolerations = itemsOf(nodeAt(spec, "tolerations")).map(readToleration);
  // A pinned pod bypasses the scheduler, and only the kubelet's own check of taints remains.
  if (pinned) tolerations.push({ effect: "NoSchedule" });
  if (isDaemon) tolerations.push(...DAEMON_TOLERATIONS);
  return { selectors: [[labels], ...readAffinity(spec)], tolerations };
}

/** How many of a set of pods the nodes take, whatever their room. */
export interface Topology {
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

export function hasTopology(spec: Node): boolean {
  return hardSpreads(spec).length + itemsOf(nodeAt(spec, "affinity", "podAntiAffinity", REQUIRED)).length > 0;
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
  const selectors = textAt(spread, "nodeAffinityPolicy") === "Ignore" ? [] : constraints.selectors;
  const tolerations = textAt(spread, "nodeTaintsPolicy") === "Honor" ? constraints.tolerations : [{}];
  const counted = nodes.filter(
    (node) => !obstacleTo({ selectors: [[spreadLabels(spec)], ...selectors], tolerations }, node),
  );
  const rooms = [...roomByDomain(keyOf(spread), counted, room).values()];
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
  if (foreign)
    return { onePerNode, cap, unmodelled: "its anti-affinity or topology spread counts other pods than its own" };
  return { onePerNode, cap, unmodelled: inDoubt ? "it has several constraints on how its pods spread" : undefined };
}
