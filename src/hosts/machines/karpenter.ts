// Karpenter's pools. The rows that are generated are in tables/hosts.json.
import generated from "../../../tables/hosts.json";
import { inPoolUnits, readQuantity, respelt } from "../../carriers/kubernetes/amounts.js";
import { isInGroup, type KubeObject } from "../../carriers/kubernetes/objects.js";
import { textAt } from "../../carriers/templates/unknowns.js";
import type { LabelRequirement } from "../../model/constraints.js";
import { findMeantDevice } from "../../model/devices.js";
import type { Recorder } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { parseQuantity } from "../../model/quantity.js";
import { textOf } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { UNKNOWN } from "../../model/word.js";
import { quote } from "../../model/wording.js";
import { checkSettings } from "../../settings/check.js";
import { refine, type Setting, type Table } from "../../settings/table.js";
import { isPlaceholder, isUnknown } from "../../syntax/template.js";
import { entriesOf, entryAt, itemsOf, type Node, nodeAt, numberAt, scalarValue, stringAt } from "../../value/node.js";
import type { ObjectReader } from "../kubernetes/claims.js";
import { readRequirements, readTaints } from "../kubernetes/constraints.js";
import { KUBERNETES } from "../kubernetes/schema.js";
import { findMachines, GPU, GROUP_RULES, labelled, recordGroup, unreadLabelsIn } from "./groups.js";
import {
  AWS_LABEL,
  isMachineLabel,
  type Machine,
  machineLabel,
  MACHINES,
  machinesMeeting,
  TYPE_LABEL,
} from "./lookup.js";

const { tables } = generated;

const AMOUNT: Setting = {
  unit: {
    name: "a quantity",
    parse: (text) => parseQuantity(text),
    help: (text) => `write ${respelt(text) ?? "an amount such as 100 or 400Gi"}`,
  },
};

function* findTinyLimit(at: Node): Iterable<Problem> {
  const bytes = parseQuantity(String(scalarValue(at))) ?? 0;
  const message = "this limit is less than a mebibyte, so the pool soon stops starting nodes";
  if (bytes > 0 && bytes < 2 ** 20) yield { at, message, help: "give it a unit such as Gi", severity: "warning" };
}

const LIMITS: Setting = {
  type: "mapping",
  title: "a pool's list of limits",
  onUnknown: "ignores",
  fields: { cpu: AMOUNT, memory: { ...AMOUNT, validate: findTinyLimit } },
  matching: [[/\/|^nodes$/, AMOUNT]],
  *validate(limits) {
    for (const { name, key: at } of entriesOf(limits)) {
      const [meant, message] = [findMeantDevice(name), `no machine has ${quote(name)}, so this limits nothing`];
      if (meant) yield { at, message, help: `did you mean ${quote(meant)}?`, severity: "warning" };
    }
  },
};

/** The rules that the NodePool's definition states in CEL. A label that is near no known one may be newer. */
function* findRequirementFaults(node: Node): Iterable<Problem> {
  const [key = "", operator = "", at = node] = [stringAt(node, "key"), stringAt(node, "operator"), nodeAt(node, "key")];
  const labels = tables["karpenter labels"]?.oneOf ?? [];
  const meant = !labels.includes(key) && /^karpenter\.(sh|k8s\.aws)\//.test(key) && nearest(key, labels);
  if (meant)
    yield { at, message: `Karpenter has no label ${quote(key)}, so it refuses the pool`, help: `write ${meant}` };
  const values = nodeAt(node, "values");
  if (values && (values.kind !== "sequence" || values.open)) return;
  const least = operator === "In" ? (numberAt(node, "minValues") ?? 1) : 1;
  const [count, isComparison] = [itemsOf(values).length, /^[GL]te?$/.test(operator)];
  if (isComparison ? count === 1 : operator !== "In" || count >= least) return;
  const message = `the number of values is ${count} and must be ${isComparison ? "" : "at least "}${least}, so Karpenter refuses the pool`;
  yield { at: values ?? at, message, help: least > 1 ? "add values, or lower minValues" : "give it one value" };
}

const KARPENTER: Table = { ...KUBERNETES, readBy: "Karpenter", title: "the pool's spec", rules: GROUP_RULES };
const NODE = refine(tables["karpenter node"], {
  fields: { requirements: { each: { validate: findRequirementFaults } } },
});

const NODE_POOL = refine(KARPENTER, {
  fields: { ...tables["karpenter pool"]?.fields, limits: LIMITS, template: { fields: { spec: NODE } } },
});
const PROVISIONER = refine(KARPENTER, { fields: { ...NODE.fields, limits: { fields: { resources: LIMITS } } } });

const FAMILY = "karpenter.k8s.aws/instance-family";
const SET_ON_START = ["capacity-type", "initialized", "registered"].map((name) => `karpenter.sh/${name}`);
const AWS = MACHINES.filter(({ cloud }) => cloud === "aws");
const FAMILIES = new Set(AWS.map((machine) => machineLabel(machine, FAMILY)));

/** Why the table may lack a type that some requirements allow and that is larger than those it has. */
function whyOpen(requirements: readonly LabelRequirement[]): string | undefined {
  const listed = (property: string): readonly string[] | undefined =>
    requirements.find(({ key, operator }) => operator === "In" && AWS_LABEL.exec(key)?.[1] === property)?.values;
  const types = requirements.find(({ key, operator }) => operator === "In" && TYPE_LABEL.test(key))?.values;
  if (types) return findMachines(types).open;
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
  const candidates = named ? findMachines(named.values).machines : isAws && isReadable ? AWS : [];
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
        items.map((item) => nodeAt(item, "key")).find((key) => scalarValue(key) === sizing?.key) ?? list?.key ?? at,
      open: named || allowed.length > 0 ? whyOpen(stated) : "its machine types cannot be told from its requirements",
      requirements: [
        ...stated,
        ...(unreadLabelsIn(nodeAt(node, "metadata")).includes("name") ? [] : [labelled(own, name)]),
      ],
      unreadLabels: [...unreadLabelsIn(labels), ...unread, own, ...SET_ON_START],
      taints: readTaints(itemsOf(nodeAt(spec, "taints"))),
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
