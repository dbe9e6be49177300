// A group of Kubernetes nodes that are started from machine types, whichever file describes it, and the workers of a
// worker file that name their machine.
import { containersOf } from "../../carriers/kubernetes/objects.js";
import type { ResolveContext } from "../../carriers/plugin.js";
import { MACHINE_POOL } from "../../formats/topics.js";
import type { LabelRequirement } from "../../model/constraints.js";
import { GAP, POOL, type Recorder, SUPERSEDED } from "../../model/fact.js";
import { idOf, type Offer, type Pool } from "../../model/pool.js";
import { inFile, type Span } from "../../model/source.js";
import { supplyOf } from "../../model/supply.js";
import { UNKNOWN } from "../../model/word.js";
import { quote } from "../../model/wording.js";
import { isPlaceholder, isUnknown } from "../../syntax/template.js";
import { entriesOf, type Node, nodeAt, scalarValue } from "../../value/node.js";
import { mappingNode } from "../kubernetes/build.js";
import { NODES } from "../kubernetes/claims.js";
import { readConstraints, spreadLabels } from "../kubernetes/constraints.js";
import { nodePool } from "../kubernetes/nodes.js";
import { podSetsIn } from "../kubernetes/pods.js";
import { POD_SET, QUEUE_OBJECT, WORKLOAD_OBJECT } from "../kubernetes/topics.js";
import {
  isMachineLabel,
  type Machine,
  machineLabel,
  machineOf,
  MACHINES,
  machinesMeeting,
  type Margin,
  meetsAll,
  sizesOf,
  SYSTEM_MARGIN,
  unknownMachine,
} from "./lookup.js";
import { MACHINE_NAME, NODE_GROUP, type NodeGroup } from "./topics.js";

export const GROUP_RULES = { bounds: "node-group-bounds", other: "node-group-setting" };

/** Undefined if it is missing or cannot be read. */
export function textIn(node: Node | undefined): string | undefined {
  const value = scalarValue(node) ?? undefined;
  return value === undefined || isPlaceholder(value) ? undefined : String(value);
}

/** The machines of some types, of which one that cannot be read is undefined, and why the group may start others. */
export function findMachines(types: readonly (string | undefined)[]): Pick<NodeGroup, "machines" | "open"> {
  const unknown = types.filter((type) => !type || !machineOf(type));
  const machines = types.flatMap((type) => machineOf(type ?? "") ?? []);
  return { machines, open: unknown.length > 0 ? unknownMachine(unknown[0]) : undefined };
}

export function labelled(key: string, ...values: string[]): LabelRequirement {
  return { key, operator: "In", values };
}

export function unreadLabelsIn(labels: Node | undefined): string[] {
  const isOpen = isUnknown(labels) || (labels?.kind === "mapping" && labels.open !== undefined);
  return [
    ...entriesOf(labels).flatMap(({ name, value }) => (textIn(value) === undefined ? name : [])),
    ...(isOpen ? [UNKNOWN] : []),
  ];
}

export function recordUnseenNodes(at: Span, reason: string, recorder: Recorder): void {
  recorder.record(GAP, { ...NODES, at: inFile(at), reason });
}

/** `types` are the machine types that the group names. */
export function recordGroup(written: NodeGroup, types: readonly Node[], recorder: Recorder): void {
  for (const at of types) recorder.record(MACHINE_NAME, { value: textIn(at) ?? "", at });
  const isLinux = !written.requirements.some(({ key }) => key === "kubernetes.io/os");
  const requirements = [...written.requirements, ...(isLinux ? [labelled("kubernetes.io/os", "linux")] : [])];
  const group = { ...written, requirements, at: inFile(written.at), typesAt: inFile(written.typesAt) };
  const pools = buildPools(group);
  if (group.open && pools.length === 0)
    recordUnseenNodes(group.at, `pool ${quote(group.name)}: ${group.open}`, recorder);
  for (const pool of pools) recorder.record(POOL, pool);
  recorder.record(NODE_GROUP, { group, pools });
}

// A group may start hundreds of types, in several zones. Its pools are only those nodes that matter: for each selector
// that a pod has, the largest that the group would start for it.

export const GPU = "nvidia.com/gpu";

/** What EKS keeps for the kubelet grows with the pods that a machine has addresses for. */
const KUBELET_MARGIN: Margin = {
  by: "the system and the kubelet",
  memoryMiB: (machine) => {
    // The other clouds are taken to keep as much as AWS does on a machine of that size.
    const { cpus, pods } = machine;
    const likely = cpus <= 2 ? 29 : cpus <= 8 ? 58 : cpus < 64 ? 234 : 737;
    return SYSTEM_MARGIN.memoryMiB(machine) + 355 + 11 * (pods || likely);
  },
  millicores: ({ cpus }) => 70 + 2.5 * cpus,
};

/** Labels that the cloud, the kubelet or a device plugin may set. */
const SYSTEM_LABEL = /^([\w.-]+\.)?(kubernetes\.io|k8s\.aws|k8s\.io|amazonaws\.com|aws\.com|azure\.com|nvidia\.com)\//;
const STATED_ONLY = /^(node-role\.kubernetes\.io\/|eks\.amazonaws\.com\/nodegroup$)/;

/** The labels, other than its type's, of a node that a group would start for a pod. Undefined if it would start none. */
function labelsFor(group: NodeGroup, term: readonly LabelRequirement[]): Map<string, string> | undefined {
  const labels = new Map<string, string>();
  const all = [...group.requirements, ...term];
  for (const key of new Set(all.map((one) => one.key))) {
    if (isMachineLabel(key)) continue;
    const isFree =
      (SYSTEM_LABEL.test(key) && !STATED_ONLY.test(key)) ||
      group.unreadLabels.some((one) => one === key || isPlaceholder(one) || (one.endsWith("/") && key.startsWith(one)));
    const mayHave = isFree || group.requirements.some((one) => one.key === key);
    const values = all.flatMap(({ key: own, operator, values }) => {
      const step = operator === "Gt" ? 1 : operator === "Lt" ? -1 : 0;
      return own !== key ? [] : step ? String(Number(values[0]) + step) : values;
    });
    const choices = [undefined, ...(mayHave ? [...values, "any"] : [])].filter((value) => meetsAll(all, key, value));
    if (choices.length === 0) return undefined;
    if (choices[0] !== undefined) labels.set(key, choices[0]);
  }
  return labels;
}

/** Those that no other is at least as large as in every way. */
function keepLargest(machines: readonly Machine[]): Machine[] {
  const kept: Machine[] = [];
  for (const one of machines.toSorted((a, b) => b.cpus - a.cpus || b.memoryMiB - a.memoryMiB || b.gpus - a.gpus))
    if (!kept.some(({ memoryMiB, gpus }) => memoryMiB >= one.memoryMiB && gpus >= one.gpus)) kept.push(one);
  return kept;
}

/** `terms` are the pods' selectors, and `devices` what they ask for that a machine type does not tell. */
function buildPools(
  group: NodeGroup,
  terms: readonly (readonly LabelRequirement[])[] = [],
  devices: readonly string[] = [],
): Pool[] {
  const { name, at, typesAt, taints, replicas, open } = group;
  const keys = [...new Set(terms.flat().map(({ key }) => key))].filter(isMachineLabel);
  const nodes: { machine: Machine; labels: Map<string, string> }[] = [];
  for (const term of [...terms, []]) {
    const labels = labelsFor(group, term);
    if (!labels) continue;
    for (const machine of keepLargest(machinesMeeting(group.machines, term))) {
      const meets = (node: (typeof nodes)[number]): boolean =>
        term.every(({ key }) => isMachineLabel(key) || meetsAll(term, key, node.labels.get(key)));
      if (!nodes.some((node) => node.machine === machine && meets(node))) nodes.push({ machine, labels });
    }
  }
  const varies = (key: string): boolean =>
    isMachineLabel(key) ||
    (SYSTEM_LABEL.test(key) && !STATED_ONLY.test(key) && !group.requirements.some((one) => one.key === key)) ||
    group.requirements.some((one) => one.key === key && (one.operator !== "In" || one.values.length > 1));
  const names = new Map<string, number>();
  return nodes.map(({ machine, labels }) => {
    const title = group.machines.length > 1 ? `${name} ${machine.name}` : name;
    names.set(title, (names.get(title) ?? 0) + 1);
    const resources = new Map<string, Offer>(Object.entries(sizesOf(machine, typesAt, KUBELET_MARGIN)));
    if (machine.gpus > 0) resources.set(GPU, { amount: machine.gpus, at: typesAt, origin: machine.name });
    for (const device of devices) resources.set(device, { amount: "unknown", at: typesAt });
    const typed = keys.flatMap((key) => {
      const value = machineLabel(machine, key);
      return value === undefined ? [] : [[key, value] as const];
    });
    return nodePool({
      name: names.get(title) === 1 ? title : `${title} (${names.get(title)})`,
      at,
      labels: new Map([...labels, ...typed]),
      taints,
      replicas: replicas ?? 1,
      count: replicas === undefined || nodes.length > 1 || group.machines.length > 1 ? "unknown" : undefined,
      resources,
      unknownResources: open,
      varies,
    });
  });
}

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
