// Nodes as pools, from a list of them or from a worker file.
import { inPoolUnits, isExtended, isStandard, readQuantity } from "../../carriers/kubernetes/amounts.js";
import type { KubeObject } from "../../carriers/kubernetes/objects.js";
import type { ResolveContext } from "../../carriers/plugin.js";
import { POOL, SUPERSEDED } from "../../model/fact.js";
import type { Offer, Pool } from "../../model/pool.js";
import { inFile } from "../../model/source.js";
import { supplyOf } from "../../model/supply.js";
import { entriesOf, nodeAt, stringAt } from "../../value/node.js";
import type { ObjectReader } from "./claims.js";
import { CORDON, HOST_NAME, readLabelsAndTaints } from "./constraints.js";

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

const NVIDIA = "nvidia.com/gpu";

/** Gives a pool's CPU, memory and cards the names and units of a node's. */
function asNodes(pool: Pool): Pool {
  const { cpu, memory, cards } = supplyOf(pool);
  const resources = new Map(pool.resources);
  const rename = (from: string, to: string, scale: number): void => {
    const offer = pool.resources.get(from);
    if (!offer) return;
    const { amount, reserved } = offer;
    const scaled: Offer = { ...offer, amount: typeof amount === "number" ? amount * scale : amount };
    resources.delete(from);
    resources.set(to, reserved ? { ...scaled, reserved: { ...reserved, amount: reserved.amount * scale } } : scaled);
  };
  if (cpu) rename(cpu.name, "cpu", cpu.scale);
  if (memory) rename(memory.name, "memory", memory.scale);
  if (!resources.has(NVIDIA))
    for (const name of [...cards.filter(({ vendor }) => vendor === "GPU").map((one) => one.name), "gpu"])
      rename(name, NVIDIA, 1);
  // Every node has these two.
  const labels = new Map([[HOST_NAME, pool.name], ["kubernetes.io/os", "linux"], ...(pool.labels ?? [])]);
  return nodePool({ ...pool, resources, labels });
}

export function makeNodes(context: ResolveContext): void {
  for (const pool of context.facts(POOL).filter(({ host, freeNames }) => host === "kubernetes" && freeNames)) {
    context.record(SUPERSEDED, pool);
    context.record(POOL, asNodes(pool));
  }
}
