// Gives worker files the sizes of their machines, and node groups the nodes that pods would make them start.
import { containersOf } from "../../carriers/kubernetes/objects.js";
import type { ResolveContext } from "../../carriers/plugin.js";
import { MACHINE_POOL } from "../../formats/topics.js";
import type { LabelRequirement } from "../../model/constraints.js";
import { POOL, SUPERSEDED } from "../../model/fact.js";
import { idOf, type Offer, type Pool } from "../../model/pool.js";
import type { Span } from "../../model/source.js";
import { supplyOf } from "../../model/supply.js";
import { quote } from "../../model/wording.js";
import { entriesOf, type Node, nodeAt } from "../../value/node.js";
import { mappingNode } from "../kubernetes/build.js";
import { readConstraints, spreadLabels } from "../kubernetes/constraints.js";
import { podSetsIn } from "../kubernetes/pods.js";
import { POD_SET, QUEUE_OBJECT, WORKLOAD_OBJECT } from "../kubernetes/topics.js";
import { buildPools, GPU, recordUnseenNodes } from "./groups.js";
import { machinesMeeting } from "./labels.js";
import { type Machine, machineOf, MACHINES, sizesOf, SYSTEM_MARGIN, unknownMachine } from "./lookup.js";
import { MACHINE_NAME, NODE_GROUP } from "./topics.js";

/** What a machine adds to a pool: the sizes that the pool does not state itself, under any of their names. */
function listOffers(machine: Machine, at: Span, pool: Pool): [string, Offer][] {
  const stated = supplyOf(pool);
  const { cpu, memory } = sizesOf(machine, at, SYSTEM_MARGIN, { millicores: 1000, mebibytes: 1024 });
  const offers: [string, Offer][] = [];
  if (!stated.cpu) offers.push(["cpu_cores", cpu]);
  if (!stated.memory) offers.push(["memory_gb", memory]);
  const cards = stated.cards.filter(({ vendor }) => vendor === "GPU");
  if (machine.gpuModel && cards.every(({ model }) => model === null)) {
    const count = { amount: cards[0]?.count ?? machine.gpus, at: cards[0]?.at ?? at, origin: machine.name };
    if (cards.length === 0) offers.push(["gpu", count]);
    offers.push([`GPU/${machine.gpuModel}/count`, count]);
  }
  return offers;
}

/** Gives each pool of a worker file the sizes of its `machine`. */
export function sizeWorkers(context: ResolveContext): void {
  const pools = new Map(context.facts(POOL).map((pool) => [idOf(pool), pool]));
  for (const { id, type, at } of context.facts(MACHINE_POOL)) {
    const pool = pools.get(id);
    if (!pool) continue;
    if (type) context.record(MACHINE_NAME, { value: type, at });
    const machine = type === undefined ? undefined : machineOf(type);
    context.record(SUPERSEDED, pool);
    context.record(
      POOL,
      machine
        ? { ...pool, resources: new Map([...listOffers(machine, at, pool), ...pool.resources]) }
        : { ...pool, unknownResources: pool.unknownResources ?? unknownMachine(type) },
    );
  }
}

/** Past this many different selectors, the nodes for the rest are unknown. */
const MOST_TERMS = 500;

/** The ways in which a node may meet all that a pod selects. */
function listTerms(spec: Node): LabelRequirement[][] {
  return readConstraints(spec, false).selectors.reduce(
    (terms: LabelRequirement[][], selector) => terms.flatMap((term) => selector.map((more) => [...term, ...more])),
    [spreadLabels(spec)],
  );
}

/** Device plugins and the kubelet's own settings offer these, so no machine type says how many there are. */
function listDevices(spec: Node): string[] {
  return containersOf(spec)
    .flatMap((container) => ["requests", "limits"].flatMap((key) => entriesOf(nodeAt(container, "resources", key))))
    .flatMap(({ name }) => (name !== GPU && /\/|^hugepages-/.test(name) ? name : []));
}

/** Gives each node group the pools that the pods' selectors would make it start. */
export function startNodes(context: ResolveContext): void {
  const workloads = context.facts(WORKLOAD_OBJECT).flatMap(podSetsIn);
  // Kueue has pods select the labels of their flavor.
  const flavors = context
    .facts(QUEUE_OBJECT)
    .map(({ node }) => ({ spec: mappingNode({ nodeSelector: nodeAt(node, "spec", "nodeLabels") }, node) }));
  const specs = [...context.facts(POD_SET), ...workloads, ...flavors].map(({ spec }) => spec);
  if (specs.length === 0) return;
  const spelt = (term: readonly LabelRequirement[]): string =>
    JSON.stringify(term.map(({ key, operator, values }) => [key, operator, values]));
  const terms = [...new Map(specs.flatMap(listTerms).map((term) => [spelt(term), term])).values()];
  const devices = [...new Set(specs.flatMap(listDevices))];
  const selectsUnknown = terms.slice(0, MOST_TERMS).some((term) => machinesMeeting(MACHINES, term).length === 0);
  for (const { group, pools } of context.facts(NODE_GROUP)) {
    const { name, at, takesAnyFamily } = group;
    const open = group.open ?? (takesAnyFamily && "it may start machine types whose sizes are not known");
    for (const pool of pools) context.record(SUPERSEDED, pool);
    for (const pool of buildPools(group, terms.slice(0, MOST_TERMS), devices)) context.record(POOL, pool);
    if (terms.length > MOST_TERMS)
      recordUnseenNodes(at, `the pods have more than the limit of ${MOST_TERMS} different selectors`, context);
    else if (open && pools.length > 0 && selectsUnknown) recordUnseenNodes(at, `pool ${quote(name)}: ${open}`, context);
  }
}
