// As much of the API schema of Kubernetes 1.34 as concerns resources and scheduling. Engines add their operators'.
import { readAmounts, respelt } from "../../carriers/kubernetes/amounts.js";
import { containersOf } from "../../carriers/kubernetes/objects.js";
import { textAt } from "../../carriers/templates/unknowns.js";
import type { Recorder } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { memoized } from "../../model/lists.js";
import { parseQuantity } from "../../model/quantity.js";
import { textOf } from "../../model/source.js";
import type { Fact } from "../../model/topic.js";
import { quote } from "../../model/wording.js";
import { checkSettings } from "../../settings/check.js";
import type { Dialect, Setting } from "../../settings/table.js";
import { readAmount } from "../../settings/values.js";
import { isPlaceholder } from "../../syntax/template.js";
import {
  entriesOf,
  entryAt,
  itemsOf,
  type Node,
  nodeAt,
  numberAt,
  type Scalar,
  scalarValue,
} from "../../value/node.js";
import type { PodSet } from "./pods.js";
import { RESOURCES_BLOCK } from "./topics.js";

export type Schema = Setting;

export const STRING: Schema = { type: "string" };
const INTEGER: Schema = { type: "integer" };
const BOOLEAN: Schema = { type: "boolean" };

export function listSchema(each: Schema): Schema {
  return { type: "list", each };
}

export function objectSchema(fields: Readonly<Record<string, Schema>>, rest: Schema = {}): Schema {
  return { type: "mapping", fields, ...rest };
}

/** A scalar as Kubernetes' YAML types it. Unlike PyYAML's, it has `y`, `n` and `1e3`, and no numbers in base sixty. */
function retype(node: Scalar): Scalar["value"] {
  const { value, plain } = node;
  if (typeof value === "number" && textOf(node).includes(":")) return textOf(node);
  if (typeof value !== "string" || !plain) return value;
  if (/^[yn]$/i.test(value)) return /y/i.test(value);
  const number = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/.test(value) ? Number(value) : NaN;
  return Number.isFinite(number) ? number : value;
}

export const KUBERNETES: Dialect = {
  readBy: "Kubernetes",
  rules: { key: "k8s-unknown-field", type: "k8s-field-type", other: "k8s-field-value" },
  onUnknown: "refuses or drops",
  noun: "field",
  partial: true,
  // A key with a dollar sign is a directive in a patch, and Python's client has the same fields in snake case.
  isForeign: (name, { file }) => name.startsWith("$") || (name.includes("_") && /\.(py|ipynb)$/.test(file.path)),
  retype,
};

const LABEL_VALUE = /^([A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?)?$/;
export const LABEL_KEY = /^([a-z\d]([a-z\d.-]{0,251}[a-z\d])?\/)?[A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?$/;
/** `<node-name>` and `__POOL__` wait for a reader or for `sed`. */
export const FILLED_IN_LATER = /[<>${}%]|^__|__$|^@.*@$/;

function refused(at: Problem["at"], what: string, help: string): Problem {
  return { at, message: `${what}, so Kubernetes refuses the pod`, help };
}

function* labelPart(node: Node | undefined, part: "key" | "value"): Iterable<Problem> {
  const text = scalarValue(node);
  if (!node || typeof text !== "string" || text === "" || FILLED_IN_LATER.test(text)) return;
  if ((part === "key" ? LABEL_KEY : LABEL_VALUE).test(text)) return;
  const help = /[=:]/.test(text)
    ? "write the key, the value and any effect as separate fields"
    : 'use at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end';
  yield refused(node, `${quote(text)} cannot be a label's ${part}`, help);
}

const KEY: Schema = { type: "string", validate: (node) => labelPart(node, "key") };
const VALUE: Schema = { type: "string", validate: (node) => labelPart(node, "value") };

export const LABELS: Schema = {
  type: "mapping",
  each: VALUE,
  validate: (node) => entriesOf(node).flatMap(({ key }) => [...labelPart(key, "key")]),
};

function* tolerationFaults(node: Node): Iterable<Problem> {
  const [operator, value, seconds] = [
    textAt(node, "operator"),
    nodeAt(node, "value"),
    entryAt(node, "tolerationSeconds"),
  ];
  if (isPlaceholder(operator) || isPlaceholder(textAt(node, "effect"))) return;
  if (operator === "Exists" && value && textAt(node, "value"))
    yield refused(value, "a toleration with the operator Exists has a value", "remove the value, or write Equal");
  else if (operator !== "Exists" && !textAt(node, "key"))
    yield refused(entriesOf(node)[0]?.key ?? node, "a toleration has no key", "add the key, or write operator: Exists");
  if (seconds && scalarValue(seconds.value) !== null && textAt(node, "effect") !== "NoExecute")
    yield refused(seconds.key, "tolerationSeconds needs the effect NoExecute", "remove it, or write effect: NoExecute");
}

export const TOLERATIONS = listSchema(
  objectSchema(
    {
      key: KEY,
      // Kubernetes 1.35 adds the comparisons, behind a feature gate.
      operator: { type: "string", title: "toleration operator", oneOf: ["", "Equal", "Exists", "Gt", "Lt"] },
      value: { ...VALUE, title: "a toleration's value" },
      effect: { type: "string", title: "taint effect", oneOf: ["", "NoSchedule", "PreferNoSchedule", "NoExecute"] },
      tolerationSeconds: INTEGER,
    },
    { title: "a toleration", validate: tolerationFaults },
  ),
);

function* requirementFaults(node: Node): Iterable<Problem> {
  const [operator = "", at = node] = [textAt(node, "operator"), nodeAt(node, "operator")];
  const count = itemsOf(nodeAt(node, "values")).length;
  if (isPlaceholder(textAt(node, "values"))) return;
  if (/^(Not)?In$/.test(operator) && count === 0)
    yield refused(at, `${operator} has no values`, "list some, or write Exists");
  if (/^(Exists|DoesNotExist)$/.test(operator) && count > 0)
    yield refused(at, `${operator} has values`, "remove them, or write In or NotIn");
  if (/^[GL]t$/.test(operator) && count !== 1) yield refused(at, `${operator} has ${count} values`, "give it one");
}

function requirements(operators: readonly string[], value = VALUE): Schema {
  const operator: Schema = { type: "string", title: "selector operator", oneOf: operators };
  return listSchema(
    objectSchema(
      { key: KEY, operator, values: listSchema(value) },
      { title: "a requirement", required: ["key", "operator"], validate: requirementFaults },
    ),
  );
}

const SET_OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist"];

/** Only a required term must have values that labels can have. */
function nodeTerm(value: Schema): Schema {
  return objectSchema(
    {
      matchExpressions: requirements([...SET_OPERATORS, "Gt", "Lt"], value),
      matchFields: requirements(["In", "NotIn"], STRING),
    },
    {
      misplaced: {
        matchLabels: "write matchExpressions, or use nodeSelector",
        key: "put it in a list under matchExpressions",
      },
    },
  );
}

const POD_SELECTOR = objectSchema(
  { matchLabels: LABELS, matchExpressions: requirements(SET_OPERATORS) },
  { stray: "put it under matchLabels" },
);
const POD_TERM = objectSchema(
  { labelSelector: POD_SELECTOR, topologyKey: KEY },
  { title: "an affinity term", required: ["topologyKey"] },
);

export const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

function affinity(required: Schema, key: string, term: Schema): Schema {
  const weighted = objectSchema(
    { weight: { type: "integer", least: 1, most: 100 }, [key]: term },
    { title: "a preference", required: ["weight"], stray: `put it under ${key}` },
  );
  return objectSchema(
    { [REQUIRED]: required, preferredDuringSchedulingIgnoredDuringExecution: listSchema(weighted) },
    { misplaced: { requiredDuringSchedulingRequiredDuringExecution: `write ${REQUIRED}` } },
  );
}

const NODE_TERMS: Schema = {
  ...listSchema(nodeTerm(VALUE)),
  validate: (node) => (itemsOf(node).length > 0 ? [] : [refused(node, "nodeSelectorTerms is empty", "add a term")]),
};
const POD_AFFINITY = affinity(listSchema(POD_TERM), "podAffinityTerm", POD_TERM);

export const AFFINITY = objectSchema(
  {
    nodeAffinity: affinity(
      objectSchema({ nodeSelectorTerms: NODE_TERMS }, { required: ["nodeSelectorTerms"] }),
      "preference",
      nodeTerm(STRING),
    ),
    podAffinity: POD_AFFINITY,
    podAntiAffinity: POD_AFFINITY,
  },
  { stray: "put it under nodeAffinity, podAffinity or podAntiAffinity" },
);

function* spreadFaults(node: Node): Iterable<Problem> {
  const least = entryAt(node, "minDomains");
  if (least && textAt(node, "whenUnsatisfiable") === "ScheduleAnyway")
    yield refused(least.key, "minDomains needs DoNotSchedule", "remove it, or write whenUnsatisfiable: DoNotSchedule");
}

const POLICY: Schema = { type: "string", oneOf: ["Honor", "Ignore"] };

export const SPREAD = objectSchema(
  {
    maxSkew: { type: "integer", least: 1 },
    minDomains: { type: "integer", least: 1 },
    topologyKey: STRING,
    whenUnsatisfiable: { type: "string", oneOf: ["DoNotSchedule", "ScheduleAnyway"] },
    labelSelector: POD_SELECTOR,
    nodeAffinityPolicy: POLICY,
    nodeTaintsPolicy: POLICY,
  },
  { title: "a spread constraint", required: ["maxSkew", "topologyKey", "whenUnsatisfiable"], validate: spreadFaults },
);

const ARGUMENTS = listSchema({ type: "string", title: "an argument" });
const PORT: Schema = { type: "integer", least: 0, most: 65535 };
const IN_POD = "move it up to the pod's spec, beside containers";
const IN_RESOURCES = "put it under resources";

export const VARIABLES = listSchema(
  objectSchema({ value: { type: "string", title: "a variable's value" } }, { others: ["valueFrom"] }),
);

/** An amount outside a `resources` block. */
export const QUANTITY: Schema = {
  *validate(node) {
    const text = scalarValue(node);
    if (typeof text === "string" && !FILLED_IN_LATER.test(text) && parseQuantity(text.trim()) === undefined)
      yield refused(node, `${quote(text)} is not a quantity`, `write ${respelt(text) ?? "an amount such as 2 or 4Gi"}`);
  },
};

export const VOLUMES = listSchema(objectSchema({ emptyDir: objectSchema({ sizeLimit: QUANTITY }) }, { open: true }));

/** `quantity` is what an operator's schema demands of an amount. The rules on `resources` see to the rest. */
export function containerSchema(quantity: Schema = {}): Schema {
  const amounts: Schema = { type: "mapping", each: quantity };
  return objectSchema(
    {
      command: ARGUMENTS,
      args: ARGUMENTS,
      env: VARIABLES,
      ports: listSchema(objectSchema({ containerPort: PORT, hostPort: PORT })),
      // A misspelling of its two keys has a finding of its own.
      resources: { type: "mapping", fields: { limits: amounts, requests: amounts }, open: true },
    },
    {
      title: "a container",
      misplaced: {
        limits: IN_RESOURCES,
        requests: IN_RESOURCES,
        nodeSelector: IN_POD,
        tolerations: IN_POD,
        affinity: IN_POD,
      },
    },
  );
}

function* portFaults(spec: Node): Iterable<Problem> {
  if (scalarValue(nodeAt(spec, "hostNetwork")) !== true) return;
  for (const port of containersOf(spec).flatMap((container) => itemsOf(nodeAt(container, "ports")))) {
    const [onHost, inside] = [numberAt(port, "hostPort"), numberAt(port, "containerPort")];
    if (onHost && inside && onHost !== inside)
      yield refused(
        nodeAt(port, "hostPort") ?? port,
        "hostPort differs from containerPort on the host's network",
        `write ${inside}`,
      );
  }
}

export function podSchema(container: Schema): Schema {
  return objectSchema(
    {
      containers: listSchema(container),
      initContainers: listSchema(container),
      resources: { type: "mapping" },
      nodeSelector: LABELS,
      nodeName: STRING,
      volumes: VOLUMES,
      tolerations: TOLERATIONS,
      affinity: AFFINITY,
      topologySpreadConstraints: listSchema(SPREAD),
      hostNetwork: BOOLEAN,
      priority: INTEGER,
      priorityClassName: STRING,
      runtimeClassName: STRING,
      schedulerName: STRING,
    },
    {
      title: "a pod's spec",
      misplaced: {
        replicas: "move it out of the pod's spec",
        taints: "write tolerations; taints belong to nodes",
        selector: "write nodeSelector, or move it out of the pod's spec",
        nodeAffinity: "put it under affinity",
        podAffinity: "put it under affinity",
        podAntiAffinity: "put it under affinity",
        limits: "put it under a container's resources",
        requests: "put it under a container's resources",
      },
      validate: portFaults,
    },
  );
}

export const POD_SPEC = podSchema(containerSchema());

/** Records what the API server refuses in a value, and says whether it takes it. */
export function conforms(node: Node | undefined, schema: Schema, key: string, recorder: Recorder): boolean {
  return checkSettings(node, { ...KUBERNETES, title: key, ...schema }, recorder).length === 0;
}

/** A count of pods: `fallback` if it is left out, and undefined if it is unusable or unknown. */
export function readPodCount(
  node: Node | undefined,
  field: string,
  fallback: number | undefined,
  recorder: Recorder,
): number | undefined {
  const value = scalarValue(node);
  if (!node || value === null) return fallback;
  return conforms(node, { type: "count" }, field, recorder) ? readAmount(node, KUBERNETES) : undefined;
}

/** Each environment of a run takes the same pods through admission, so what a spec gives is kept. */
const checkFields = memoized((spec: Node) =>
  memoized((schema: Schema) => {
    const facts: Fact[] = [];
    const recorder: Recorder = { record: (topic, subject) => (facts.push({ topic, subject }), { topic, subject }) };
    for (const holder of [spec, ...containersOf(spec)]) {
      const block = nodeAt(holder, "resources");
      if (block) recorder.record(RESOURCES_BLOCK, { ...readAmounts(block), ofPod: holder === spec });
    }
    return { facts, sound: conforms(spec, schema, "spec", recorder) };
  }),
);

/** Records the fields of a pod for the rules. `sound` says that all but its `resources` conforms. */
export function recordFields(
  { spec, schema = POD_SPEC }: PodSet,
  recorder: Recorder,
): { facts: Fact[]; sound: boolean } {
  const { facts, sound } = checkFields(spec)(schema);
  return { sound, facts: facts.map(({ topic, subject }) => recorder.record(topic, subject)) };
}
