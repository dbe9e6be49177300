import type { LabelRequirement, Taint } from "../../model/constraints.js";
import type { Pool } from "../../model/pool.js";
import type { Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { Machine } from "./lookup.js";

/** Kubernetes nodes that are started from a choice of machine types: eksctl's node group, or Karpenter's pool. */
export interface NodeGroup {
  readonly name: string;
  readonly at: Span;
  /** The known types that it may start, and where they are chosen. */
  readonly machines: readonly Machine[];
  readonly typesAt: Span;
  /** Why it may start others too. */
  readonly open: string | undefined;
  /** What its nodes' labels must meet. A label that it sets is a requirement with one value. */
  readonly requirements: readonly LabelRequirement[];
  /** Labels that it sets to a value which cannot be read. A placeholder stands for any label, and `a.io/` for a domain's. */
  readonly unreadLabels: readonly string[];
  readonly taints: readonly Taint[];
  /** The most nodes; undefined if that is not stated. */
  readonly replicas: number | undefined;
}

/** A group, with the pools that stand for it until the pods' selectors are known. */
export const NODE_GROUP: Topic<{ readonly group: NodeGroup; readonly pools: readonly Pool[] }> = {
  name: "node group",
  shared: true,
};
