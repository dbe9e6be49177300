import { replaceWith, type Rule } from "../../../model/finding.js";
import { textOf } from "../../../model/source.js";
import { clip } from "../../../model/wording.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { describe } from "../../../value/node.js";
import { type FieldType, hasType, kubeValue } from "../schema/schema.js";
import { TYPED_FIELD, type TypedField } from "../topics.js";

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
    if (value === null || isPlaceholder(value) || hasType(node, type)) return;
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
