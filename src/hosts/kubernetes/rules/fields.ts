// The rules for what a schema refuses.
import { type Problem, replaceWith, type Rule } from "../../../model/finding.js";
import { textOf } from "../../../model/source.js";
import { clip, quote } from "../../../model/wording.js";
import { isUnknown } from "../../../syntax/template.js";
import { describe } from "../../../value/node.js";
import { type FieldType, hasType, kubeValue } from "../schema/schema.js";
import { REFUSED_VALUE, TYPED_FIELD, type TypedField, UNKNOWN_FIELD, type UnknownField } from "../topics.js";

const WANTED: Readonly<Record<FieldType, readonly [what: string, help: string]>> = {
  string: ["a string", "put it in quotes"],
  "integer or string": ["a whole number or a string", "put it in quotes"],
  integer: ["a whole number", "write a whole number"],
  count: ["a number of pods", "write a whole number, 0 or more"],
  boolean: ["true or false", "write true or false"],
  list: ["a list", 'start each item with "- "'],
  mapping: ["a mapping", 'write it as "key: value" lines, with no "- "'],
};

/** The same characters with or without quotes, if that gives them the type. */
function requoted({ node, type }: TypedField): string | undefined {
  if (node.kind !== "scalar") return undefined;
  const written = textOf(node);
  if (type.endsWith("string")) return node.plain && /^[\w.+-]+$/.test(written) ? `"${written}"` : undefined;
  const bare = /^(["'])(.*)\1$/.exec(written)?.[2] ?? "";
  const fits =
    type === "boolean" ? /^(true|false)$/ : type === "integer" || type === "count" ? /^(0|[1-9]\d{0,8})$/ : undefined;
  return fits?.test(bare) ? bare : undefined;
}

export const fieldType: Rule<TypedField> = {
  id: "k8s-field-type",
  on: TYPED_FIELD,
  severity: "error",
  fixable: "safe",
  summary: "A number where Kubernetes or an operator wants a string, or another value of the wrong type",
  explanation:
    "The API server converts nothing. Arguments, variables, `nodeSelector` values and a SparkApplication's " +
    "`sparkConf`, `coreLimit` and `memoryOverhead` must be strings, and `replicas`, `cores` and `instances` whole " +
    "numbers. The Dask operator takes amounts only as strings, so `cpu: 2` needs quotes there, although a plain pod " +
    "accepts it. Checked against Kubernetes 1.34.3, with the " +
    "schemas of the Dask operator 2025.4.3 and the Spark operator 2.5.",
  *check(typed) {
    const { node, field, type, demandedBy = "Kubernetes" } = typed;
    const value = kubeValue(node);
    if (value === null || isUnknown(node) || hasType(node, type)) return;
    const [what, advice] = WANTED[type];
    const right = requoted(typed);
    const adds = type.endsWith("string");
    const kind = typeof value === "number" ? "number" : typeof value === "boolean" ? "boolean" : undefined;
    const found = kind && adds ? `the ${kind} ${clip(textOf(node))}` : describe(node);
    yield {
      at: node.kind === "mapping" ? (node.entries[0]?.key ?? node) : node,
      message: `${field} must be ${what}, and ${type === "count" ? "is" : `${demandedBy} refuses`} ${found}`,
      help: right ? `write ${right}${adds ? "" : " without quotes"}` : advice,
      fix: right ? replaceWith(node, right, adds ? "add quotes" : "remove the quotes", "safe") : undefined,
    };
  },
};

export const fieldValue: Rule<Problem> = {
  id: "k8s-field-value",
  on: REFUSED_VALUE,
  severity: "error",
  fixable: "unsafe",
  summary: "A kind, toleration, selector, affinity, spread constraint or count that the API server refuses",
  explanation:
    "Kinds, operators and effects are spelt exactly, as in `RayJob` and `NoSchedule`. `Exists` takes no value, and `In` needs some. An " +
    "affinity term needs its `topologyKey`, and a label has a fixed syntax. A SparkApplication's `cores` and " +
    "`instances` are at least 1, and it has a `nodeSelector` either for the whole or for its roles. Checked against " +
    "Kubernetes 1.34.3, with the schema of the Spark operator 2.5; the last follows the source of its releases 1.1 and 2.5.",
  check: (problem) => [problem],
};

export const unknownField: Rule<UnknownField> = {
  id: "k8s-unknown-field",
  on: UNKNOWN_FIELD,
  severity: "error",
  fixable: "unsafe",
  summary: "A misspelt or misplaced field for resources or scheduling, or one that an operator's schema lacks",
  explanation:
    "`kubectl` refuses a field that the schema does not have, and other clients drop it with what it says. Only a " +
    "misspelling of a field that bears on size or placement is reported, or a key that is known to belong elsewhere, " +
    "such as `resources` under a SparkApplication's `executor`. The Dask operator's schema has the pod of Kubernetes " +
    "1.21 in every release up to 2025.4.3, so it lacks native sidecars and `resources` for a whole pod. Checked " +
    "against Kubernetes 1.34.3.",
  *check({ name, at, holder, help }) {
    yield { at, message: `${holder} has no field ${quote(name)}, so Kubernetes refuses or drops it`, help };
  },
};
