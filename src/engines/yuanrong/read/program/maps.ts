import type { Span } from "../../../../model/source.js";
import type { Expression, Module } from "../../../../syntax/python/module.js";
import { dictOf, valueOf } from "../../../../syntax/python/values.js";
import type { Scalar } from "../../../../value/node.js";
import type { ResourceEntry } from "../../amounts.js";
import type { ResourceMap } from "../../demand.js";

/** An amount under a key. With no expression, or one that cannot be read, it is unknown. */
export function askedOf(module: Module, key: Scalar, expression: Expression | undefined): ResourceEntry {
  const value = expression && valueOf(module, expression);
  const name = String(key.value);
  return value && value.kind !== "unknown" ? { name, key, value } : { name, key, value: key, unknown: true };
}

export function mapAt({ file, start, end }: Span, entries: readonly ResourceEntry[], partial: boolean): ResourceMap {
  return { kind: "mapping", file, start, end, entries, partial };
}

/** A dict of resources, as far as it can be read. */
export function mapOf(module: Module, expression: Expression): ResourceMap {
  const dict = dictOf(module, expression);
  if (!dict) return mapAt(expression, [], true);
  const unknown = dict.unknown.map(({ key }) => askedOf(module, key, undefined));
  return mapAt(dict.mapping, [...dict.mapping.entries, ...unknown], dict.open !== undefined);
}

export function literalOf(module: Module, expression: Expression | undefined): Scalar["value"] | undefined {
  const value = expression && valueOf(module, expression);
  return value?.kind === "scalar" ? value.value : undefined;
}
