// A group of Kubernetes nodes that are started from machine types, whichever file describes it.
import type { LabelRequirement, Taint } from "../../model/constraints.js";
import { GAP, POOL, type Recorder } from "../../model/fact.js";
import type { Offer, Pool } from "../../model/pool.js";
import { inFile, type Span } from "../../model/source.js";
import { UNKNOWN } from "../../model/word.js";
import { quote } from "../../model/wording.js";
import { isPlaceholder, isUnknown } from "../../syntax/template.js";
import { entriesOf, itemsOf, type Node, nodeAt, scalarValue } from "../../value/node.js";
import { NODES } from "../kubernetes/claims.js";
import { nodePool } from "../kubernetes/nodes.js";
import { isMachineLabel, machineLabel, machinesMeeting, meetsAll } from "./labels.js";
import { type Machine, type Margin, sizesOf, SYSTEM_MARGIN } from "./lookup.js";
import { MACHINE_NAME, NODE_GROUP, type NodeGroup } from "./topics.js";

/** Undefined if it is missing or cannot be read. */
export function textIn(node: Node | undefined): string | undefined {
  const value = scalarValue(node) ?? undefined;
  return value === undefined || isPlaceholder(value) ? undefined : String(value);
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
export function buildPools(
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
