import { hasHole, textAt } from "../../../carriers/templates/unknowns.js";
import type {
  Constraints,
  Labelled,
  LabelRequirement,
  Selector,
  Taint,
  Toleration,
} from "../../../model/constraints.js";
import { textOf } from "../../../model/source.js";
import { isPlaceholder, isUnknown } from "../../../syntax/template.js";
import { entriesOf, itemsOf, type Node, nodeAt, scalarValue } from "../../../value/node.js";
import { REQUIRED } from "../schema/placement.js";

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

/** The labels of a Node object, and the taints that keep pods off it. */
export function readLabelsAndTaints(name: string, node: Node): Required<Labelled> {
  const stated = entriesOf(nodeAt(node, "metadata", "labels")).map((each) => [each.name, textIn(each.value)] as const);
  const taints = itemsOf(nodeAt(node, "spec", "taints")).map((taint): Taint => {
    const field = (key: string): string => textIn(nodeAt(taint, key));
    return { key: field("key"), value: field("value"), effect: field("effect") };
  });
  // The kubelet and the controllers would add these to a list that was written by hand.
  if (scalarValue(nodeAt(node, "spec", "unschedulable")) === true) taints.push(CORDON);
  const ready = itemsOf(nodeAt(node, "status", "conditions")).find((each) => textAt(each, "type") === "Ready");
  if (/^(false|unknown)$/i.test(textIn(nodeAt(ready, "status")))) taints.push(NOT_READY);
  return {
    labels: new Map([[HOST_NAME, name], ...stated, [NAME, name]]),
    taints: taints.filter(({ effect }) => effect !== "PreferNoSchedule"),
  };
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
const DAEMON_TOLERATIONS: readonly Toleration[] = [
  ...["not-ready", "unreachable"].map((name) => ({ key: `node.kubernetes.io/${name}`, effect: "NoExecute" })),
  ...["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"].map((name) => ({
    key: `node.kubernetes.io/${name}`,
    effect: "NoSchedule",
  })),
];

/** What a pod demands of a node, whatever its size. */
export function readConstraints(spec: Node, isDaemon: boolean): Required<Constraints> {
  const labels = readRequirements(nodeAt(spec, "nodeSelector"));
  const pinned = textAt(spec, "nodeName");
  if (pinned && !isPlaceholder(pinned))
    labels.push({ key: NAME, operator: "In", values: [pinned], at: nodeAt(spec, "nodeName") });
  const tolerations = itemsOf(nodeAt(spec, "tolerations")).map(readToleration);
  return {
    selectors: [[labels], ...readAffinity(spec)],
    // A pinned pod bypasses the scheduler, and only the kubelet's own check of taints remains.
    tolerations: [
      ...tolerations,
      ...(pinned ? [{ effect: "NoSchedule" }] : []),
      ...(isDaemon ? DAEMON_TOLERATIONS : []),
    ],
  };
}
