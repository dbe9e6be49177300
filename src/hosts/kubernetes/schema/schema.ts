// As much of an API schema as concerns resources and scheduling. pod.ts has Kubernetes' own, and engines their operators'.
import type { Problem } from "../../../model/finding.js";
import { textOf } from "../../../model/source.js";
import type { Node } from "../../../value/node.js";

export type FieldType = "string" | "integer" | "count" | "integer or string" | "boolean" | "list" | "mapping";

export interface Schema {
  /** Without one, any value will do. */
  readonly type?: FieldType;
  /** What messages call it. By default, its key. */
  readonly title?: string;
  /** Whose schema demands the type, where Kubernetes' own would not. */
  readonly demandedBy?: string;
  readonly oneOf?: readonly string[];
  readonly least?: number;
  readonly most?: number;
  /** For each item of a list, or each value of a mapping. */
  readonly each?: Schema;
  readonly fields?: Readonly<Record<string, Schema>>;
  readonly required?: readonly string[];
  /** Its other fields, so that none is taken for a misspelling of one in `fields`. */
  readonly others?: readonly string[];
  /** Any other key is left alone. */
  readonly open?: boolean;
  /** Keys that people write here and that are no fields, with what to do about each. */
  readonly misplaced?: Readonly<Record<string, string>>;
  /** It has never had other fields: what to do about any other key. */
  readonly stray?: string;
  /** What validation refuses beyond the above. It sees only a value in which the above find nothing. */
  readonly validate?: (node: Node) => Iterable<Problem>;
}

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
export function kubeValue(node: Node): unknown {
  if (node.kind !== "scalar") return undefined;
  const { value, plain } = node;
  if (typeof value === "number" && textOf(node).includes(":")) return textOf(node);
  if (typeof value !== "string" || !plain) return value;
  if (/^[yn]$/i.test(value)) return /y/i.test(value);
  const number = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/.test(value) ? Number(value) : NaN;
  return Number.isFinite(number) ? number : value;
}

export function hasType(node: Node, type: FieldType): boolean {
  const value = kubeValue(node);
  switch (type) {
    case "string":
    case "boolean":
      return typeof value === type;
    case "integer":
      return Number.isSafeInteger(value);
    case "count":
      return Number.isSafeInteger(value) && Number(value) >= 0;
    case "integer or string":
      return Number.isInteger(value) || typeof value === "string";
    case "list":
      return node.kind === "sequence";
    case "mapping":
      return node.kind === "mapping";
  }
}
