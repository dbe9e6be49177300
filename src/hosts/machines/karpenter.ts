import { inPoolUnits, readQuantity } from "../../carriers/kubernetes/amounts.js";
import { isInGroup, type KubeObject } from "../../carriers/kubernetes/objects.js";
import { textAt } from "../../carriers/templates/unknowns.js";
import type { LabelRequirement } from "../../model/constraints.js";
import type { Recorder } from "../../model/fact.js";
import { textOf } from "../../model/source.js";
import { UNKNOWN } from "../../model/word.js";
import { checkSettings } from "../../settings/check.js";
import { isPlaceholder, isUnknown } from "../../syntax/template.js";
import { entriesOf, entryAt, itemsOf, type Node, nodeAt, scalarValue } from "../../value/node.js";
import type { ObjectReader } from "../kubernetes/claims.js";
import { readRequirements } from "../kubernetes/constraints.js";
import { GPU, labelled, recordGroup, taintsIn, unreadLabelsIn } from "./groups.js";
import { AWS_LABEL, isMachineLabel, machineLabel, machinesMeeting, TYPE_LABEL } from "./labels.js";
import { type Machine, machineOf, MACHINES, unknownMachine } from "./lookup.js";
import { NODE_POOL, PROVISIONER } from "./settings.js";

const FAMILY = "karpenter.k8s.aws/instance-family";
const AWS = MACHINES.filter(({ cloud }) => cloud === "aws");
const FAMILIES = new Set(AWS.map((machine) => machineLabel(machine, FAMILY)));

/** Why the table may lack a type that some requirements allow and that is larger than those it has. */
function whyOpen(requirements: readonly LabelRequirement[]): string | undefined {
  const listed = (property: string): readonly string[] | undefined =>
    requirements.find(({ key, operator }) => operator === "In" && AWS_LABEL.exec(key)?.[1] === property)?.values;
  const types = requirements.find(({ key, operator }) => operator === "In" && TYPE_LABEL.test(key))?.values;
  const unknownType = types?.find((type) => !machineOf(type));
  if (types) return unknownType === undefined ? undefined : unknownMachine(unknownType);
  const sizes = listed("size");
  if (listed("family")?.every((family) => FAMILIES.has(family))) return undefined;
  // Every generation of these categories has the same memory for a vCPU, and no GPU.
  const isPlain = listed("category")?.every((category) => /^[cmr]$/.test(category));
  const isBounded = requirements.some(
    ({ key, operator }) => AWS_LABEL.exec(key)?.[1] === "cpu" && /^(In|Lt)$/.test(operator),
  );
  const largest = (sizes ?? listed("cpu"))?.every((size) =>
    /^(medium|large|(2|4|8|12|16|24)?xlarge|[1248]|16|32|48|64|96)$/.test(size),
  );
  return isPlain && !listed("family") && (sizes ?? isBounded) && largest !== false
    ? undefined
    : "its requirements allow machine types of any size";
}

/** Karpenter starts no machine that would by itself exceed the pool's limits. */
function withinLimits(machines: readonly Machine[], limits: Node | undefined): Machine[] {
  const most = new Map(
    entriesOf(limits)
      .map(readQuantity)
      .map(({ name, value }) => [name, typeof value === "number" ? inPoolUnits(name, value) : Infinity]),
  );
  const holds = (name: string, amount: number): boolean => amount <= (most.get(name) ?? Infinity);
  // It counts what the system leaves of a machine's memory.
  return machines.filter(
    ({ cpus, memoryMiB, gpus }) => holds("cpu", cpus * 1000) && holds("memory", 0.9 * memoryMiB) && holds(GPU, gpus),
  );
}

/** A NodePool, or the Provisioner that came before it. */
function readNodePool({ kind, name, at, node }: KubeObject, recorder: Recorder): void {
  const isOld = kind === "Provisioner";
  const spec = isOld ? nodeAt(node, "spec") : nodeAt(node, "spec", "template", "spec");
  const labels = isOld ? nodeAt(spec, "labels") : nodeAt(node, "spec", "template", "metadata", "labels");
  const list = entryAt(spec, "requirements");
  const own = isOld ? "karpenter.sh/provisioner-name" : "karpenter.sh/nodepool";
  const stated = readRequirements(labels, list?.value);
  const items = list && isUnknown(list.value) ? [list.value] : itemsOf(list?.value);
  const unread = items.flatMap((item) =>
    stated.some((one) => one.at === item) ? [] : (textAt(item, "key") ?? UNKNOWN),
  );
  const isAws = !/AKSNodeClass|GCENodeClass|karpenter\.(azure|k8s\.(?!aws))|KWOK/.test(textOf(node));
  const named = stated.find(({ key, operator }) => operator === "In" && TYPE_LABEL.test(key));
  const isReadable =
    list?.value.kind === "sequence" && !unread.some((key) => isPlaceholder(key) || isMachineLabel(key));
  const candidates = named ? named.values.flatMap((type) => machineOf(type) ?? []) : isAws && isReadable ? AWS : [];
  const sizing = named ?? stated.find(({ key }) => AWS_LABEL.test(key));
  const limits = isOld ? nodeAt(spec, "limits", "resources") : nodeAt(node, "spec", "limits");
  const allowed = machinesMeeting(candidates, stated);
  const listsFamilies = stated.some(({ key, operator }) => operator === "In" && key.endsWith("/instance-family"));
  const types = items.filter((item) => item === named?.at).flatMap((item) => itemsOf(nodeAt(item, "values")));
  checkSettings(nodeAt(node, "spec"), isOld ? PROVISIONER : NODE_POOL, recorder);
  recordGroup(
    {
      name,
      at,
      machines: withinLimits(allowed, limits),
      takesAnyFamily: !named && !listsFamilies,
      typesAt:
        itemsOf(list?.value)
          .map((item) => nodeAt(item, "key"))
          .find((key) => scalarValue(key) === sizing?.key) ??
        list?.key ??
        at,
      open: named || allowed.length > 0 ? whyOpen(stated) : "its machine types cannot be told from its requirements",
      requirements: [
        ...stated,
        ...(unreadLabelsIn(nodeAt(node, "metadata")).includes("name") ? [] : [labelled(own, name)]),
      ],
      unreadLabels: [
        ...unreadLabelsIn(labels),
        ...unread,
        own,
        "karpenter.sh/capacity-type",
        "karpenter.sh/initialized",
        "karpenter.sh/registered",
      ],
      taints: taintsIn(nodeAt(spec, "taints")),
      replicas: undefined,
    },
    types,
    recorder,
  );
}

export const nodePools: ObjectReader = {
  kind: "kubernetes-nodes",
  owns: (object) => /^(NodePool|Provisioner)$/.test(object.kind) && isInGroup(object, "karpenter.sh"),
  read: readNodePool,
};
