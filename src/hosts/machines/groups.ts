// What eksctl's and Karpenter's objects have in common.
import type { LabelRequirement, Taint } from "../../model/constraints.js";
import { GAP, POOL, type Recorder } from "../../model/fact.js";
import { inFile, type Span } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { isPlaceholder } from "../../syntax/template.js";
import { entriesOf, itemsOf, type Node, nodeAt, scalarValue } from "../../value/node.js";
import { poolsOf } from "./nodes.js";
import { NODE_GROUP, type NodeGroup } from "./topics.js";

/** Undefined if it is missing or cannot be read. */
export function textIn(node: Node | undefined): string | undefined {
  const value = scalarValue(node) ?? undefined;
  return value === undefined || isPlaceholder(value) ? undefined : String(value);
}

export function labelled(key: string, ...values: string[]): LabelRequirement {
  return { key, operator: "In", values };
}

export function unreadLabelsIn(labels: Node | undefined): string[] {
  return entriesOf(labels).flatMap(({ name, value }) => (textIn(value) === undefined ? name : []));
}

/** A list of taints, or eksctl's older mapping of keys to "value:Effect". One that cannot be read keeps no pod off. */
export function taintsIn(node: Node | undefined): Taint[] {
  const written = [
    ...itemsOf(node).map((one) =>
      ["key", "value", "effect"].map((key) => (nodeAt(one, key) ? textIn(nodeAt(one, key)) : "")),
    ),
    ...entriesOf(node).map(({ name, value }) => [
      name,
      ...(/^(?:(.*):|())(\w+)$/
        .exec(textIn(value) ?? "")
        ?.slice(1)
        .filter((part) => part !== undefined) ?? []),
    ]),
  ];
  return written.flatMap(([key, value, effect]) =>
    key && value !== undefined && effect && effect !== "PreferNoSchedule" ? { key, value, effect } : [],
  );
}

export function recordUnseenNodes(at: Span, reason: string, recorder: Recorder): void {
  recorder.record(GAP, { at: inFile(at), engine: "kubernetes", host: "kubernetes", reason });
}

export function recordGroup(written: NodeGroup, recorder: Recorder): void {
  const isLinux = !written.requirements.some(({ key }) => key === "kubernetes.io/os");
  const requirements = [...written.requirements, ...(isLinux ? [labelled("kubernetes.io/os", "linux")] : [])];
  const group = { ...written, requirements, at: inFile(written.at), typesAt: inFile(written.typesAt) };
  const pools = poolsOf(group);
  if (group.open && pools.length === 0)
    recordUnseenNodes(group.at, `pool ${quote(group.name)}: ${group.open}`, recorder);
  for (const pool of pools) recorder.record(POOL, pool);
  recorder.record(NODE_GROUP, { group, pools });
}
