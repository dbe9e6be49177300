// What a worker file means to pods: its pools with `host: kubernetes` are nodes, and the labels of the others count too.
import type { ResolveContext } from "../../carriers/plugin.js";
import { obstacleTo } from "../../model/constraints.js";
import { POOL, SUPERSEDED } from "../../model/fact.js";
import type { Offer, Pool } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import { supplyOf } from "../../model/supply.js";
import type { Admission } from "./admission.js";
import { HOST_NAME } from "./constraints.js";
import { nodePool } from "./nodes.js";
import { collectConstraints, excludedBy } from "./request.js";
import { EXCLUDED_PODS } from "./topics.js";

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

/** Holds an engine's request to the pod's selectors and tolerations. A label that no pool states rules nothing out. */
export function onLabelledWorkers(admission: Admission, request: Request, context: ResolveContext): Request {
  const { pools } = context.near(request.at, request.engine);
  const keys = new Set(pools.flatMap(({ labels }) => [...(labels?.keys() ?? [])]));
  if (!request.hosts?.workers || (keys.size === 0 && !pools.some(({ taints }) => taints?.length))) return request;
  const { selectors, tolerations } = collectConstraints(admission);
  const stated = selectors.map((terms) => terms.map((term) => term.filter(({ key }) => keys.has(key))));
  const selected = pools.filter(({ labels }) => !obstacleTo({ selectors: stated }, { labels }));
  const [node] = selected;
  if (node && !request.settled && selected.every(({ taints }) => obstacleTo({ tolerations }, { taints }))) {
    context.record(EXCLUDED_PODS, { pods: admission.pods, node, obstacle: "taint", othersTooSmall: false });
    return { ...request, settled: excludedBy("taint") };
  }
  const choice = { pools: [], selector: [], ...request.choice, affinities: stated };
  return { ...request, choice, hosts: { ...request.hosts, workers: node ? { tolerations } : request.hosts.workers } };
}
