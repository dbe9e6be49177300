// The fields that say where a pod may go, as Kubernetes 1.34 validates them.
import { textAt } from "../../../carriers/templates/unknowns.js";
import type { Problem } from "../../../model/finding.js";
import { quote } from "../../../model/wording.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { entriesOf, entryAt, itemsOf, type Node, nodeAt, scalarValue } from "../../../value/node.js";
import { INTEGER, listSchema, objectSchema, type Schema, STRING } from "./schema.js";

const LABEL_VALUE = /^([A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?)?$/;
export const LABEL_KEY = /^([a-z\d]([a-z\d.-]{0,251}[a-z\d])?\/)?[A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?$/;
/** `<node-name>` and `__POOL__` wait for a reader or for `sed`. */
export const FILLED_IN_LATER = /[<>${}%]|^__|__$|^@.*@$/;

export function refused(at: Problem["at"], what: string, help: string): Problem {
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
