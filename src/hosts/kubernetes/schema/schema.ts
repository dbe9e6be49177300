// As much of an API schema as concerns resources and scheduling. pod.ts has Kubernetes' own, and engines their operators'.
import { textOf } from "../../../model/source.js";
import type { Dialect, Setting } from "../../../settings/table.js";
import type { Scalar } from "../../../value/node.js";

export type Schema = Setting;

export const STRING: Schema = { type: "string" };
export const INTEGER: Schema = { type: "integer" };
export const BOOLEAN: Schema = { type: "boolean" };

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
