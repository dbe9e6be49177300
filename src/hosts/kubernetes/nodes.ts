import { inPoolUnits, isExtended, isStandard, readQuantity } from "../../carriers/kubernetes/amounts.js";
import type { KubeObject } from "../../carriers/kubernetes/objects.js";
import { POOL } from "../../model/fact.js";
import type { Offer, Pool } from "../../model/pool.js";
import { inFile } from "../../model/source.js";
import { entriesOf, nodeAt, stringAt } from "../../value/node.js";
import type { ObjectReader } from "./claims.js";
import { CORDON, readLabelsAndTaints } from "./constraints.js";

/** A Node without a status is a patch or another tool's kind, and says nothing about its size. */
function isNode({ kind, node }: KubeObject): boolean {
  const sized = nodeAt(node, "status", "allocatable") ?? nodeAt(node, "status", "capacity");
  return kind === "Node" && (stringAt(node, "apiVersion") ?? "v1") === "v1" && sized?.kind === "mapping";
}

/** Like nodes, wherever they are described. */
export type Nodes = Omit<Pool, "engine" | "host" | "nthreads">;

/** The pool that pods are placed on. Every source of nodes goes through this. */
export function nodePool(nodes: Nodes): Pool {
  return { ...nodes, engine: "kubernetes", host: "kubernetes", nthreads: null };
}

/** A node as a pool of one worker: `cpu` in millicores, sizes in MiB and the rest as counts. */
export function readNode({ name, at, node }: Pick<KubeObject, "name" | "at" | "node">): Pool {
  const resources = new Map<string, Offer>();
  const allocatable = nodeAt(node, "status", "allocatable");
  for (const { name, key, value } of entriesOf(allocatable).map(readQuantity)) {
    if (!isStandard(name) && !isExtended(name) && name !== "pods") continue;
    // Every node lists each size of hugepages, and nearly all have none.
    if (value === 0 && name.startsWith("hugepages-")) continue;
    resources.set(name, { amount: typeof value === "number" ? inPoolUnits(name, value) : "unknown", at: inFile(key) });
  }
  const { labels, taints } = readLabelsAndTaints(name, node);
  return nodePool({
    name,
    at: inFile(at),
    labels,
    taints,
    // A cordoned node takes no new pods.
    replicas: taints.includes(CORDON) ? 0 : 1,
    resources,
    busy: [],
    // Capacity includes what the system keeps for itself, so it would pass pods that do not fit.
    ...(!allocatable && { unknownResources: "the node states its capacity but not what is allocatable" }),
  });
}

export const nodeLists: ObjectReader = {
  kind: "kubernetes-nodes",
  owns: isNode,
  printed: true,
  read: (node, context) => void context.record(POOL, readNode(node)),
};
