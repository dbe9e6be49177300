import type { Unreadable } from "../../carriers/input.js";
import { duplicatesIn, type KubeObject, type Manifest } from "../../carriers/kubernetes/objects.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { leaveGap, refuse } from "../../carriers/unreadable.js";
import { POOL } from "../../model/fact.js";
import type { Offer, Pool } from "../../model/pool.js";
import { inFile } from "../../model/source.js";
import { entriesOf, nodeAt, stringAt } from "../../value/node.js";
import { amountOf, inPoolUnits, isExtended, isStandard } from "./amounts.js";
import { CORDON, labelsAndTaintsOf } from "./scheduling/constraints.js";

const KIND = "kubernetes-nodes";

/** A Node without a status is a patch or another tool's kind, and says nothing about its size. */
function isNode({ kind, node }: KubeObject): boolean {
  const sized = nodeAt(node, "status", "allocatable") ?? nodeAt(node, "status", "capacity");
  return kind === "Node" && (stringAt(node, "apiVersion") ?? "v1") === "v1" && sized?.kind === "mapping";
}

/** A node as a pool of one worker: `cpu` in millicores, sizes in MiB and the rest as counts. */
function poolOfNode({ name, at, node }: KubeObject): Pool {
  const resources = new Map<string, Offer>();
  const allocatable = nodeAt(node, "status", "allocatable");
  for (const { name, key, value } of entriesOf(allocatable).map(amountOf)) {
    if (!isStandard(name) && !isExtended(name) && name !== "pods") continue;
    // Every node lists each size of hugepages, and nearly all have none.
    if (value === 0 && name.startsWith("hugepages-")) continue;
    resources.set(name, { amount: typeof value === "number" ? inPoolUnits(name, value) : "unknown", at: inFile(key) });
  }
  const { labels, taints } = labelsAndTaintsOf(name, node);
  return {
    name,
    at: inFile(at),
    engine: "kubernetes",
    host: "kubernetes",
    labels,
    taints,
    // A cordoned node takes no new pods.
    replicas: taints.includes(CORDON) ? 0 : 1,
    nthreads: null,
    resources,
    // Capacity includes what the system keeps for itself, so it would pass pods that do not fit.
    ...(!allocatable && { unknownResources: "the node states its capacity but not what is allocatable" }),
  };
}

export function readUnreadable(why: Unreadable, context: ReadContext): Outcome {
  if ("skipped" in why) return why;
  return leaveGap(refuse(why.fault, KIND, context), { engine: "kubernetes", host: "kubernetes" }, context);
}

export function read({ objects, duplicates }: Manifest, context: ReadContext): Outcome {
  const nodes = objects.filter(isNode);
  if (nodes.length === 0) return undefined;
  const spans = nodes.map(({ node }) => node);
  context.record(DUPLICATE_KEYS, duplicatesIn(spans, duplicates));
  for (const node of nodes) context.record(POOL, poolOfNode(node));
  return { kind: KIND };
}
