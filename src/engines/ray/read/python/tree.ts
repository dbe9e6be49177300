// Python's values as the tree that Ray's options are read from.
import { LIMITS } from "../../../../model/limits.js";
import { textOf } from "../../../../model/source.js";
import type { Call, Expression, Module } from "../../../../syntax/python/module.js";
import { isNamed } from "../../../../syntax/python/names.js";
import {
  argumentOf,
  type Fields,
  fieldsOf,
  follow,
  itemsOf,
  keywordsOf,
  valueOf,
} from "../../../../syntax/python/values.js";
import { type Entry, mappingOf, type Node } from "../../../../value/node.js";
import { unknownEntry, unknownNode } from "../../values.js";

/** A longer list of bundles is cut, and its length is unknown. */
const MOST_ITEMS = 1000;
/** Options hold a list of maps at most, and names could double a deeper value at each step. */
const MOST_LEVELS = 4;

function repeated(items: readonly Node[], times: number | undefined, at: Expression): Node[] {
  if (times === undefined || times * items.length > MOST_ITEMS) return [...items, unknownNode(at)];
  return items.length > 0 ? Array.from({ length: Math.max(0, times) }, () => items).flat() : [];
}

function countOf(module: Module, expression: Expression | undefined): number | undefined {
  const node = expression && valueOf(module, expression);
  return node?.kind === "scalar" && Number.isInteger(node.value) ? Number(node.value) : undefined;
}

/** `[a, b]`, `[a] * 4`, `[a] + [b]` and `[a for _ in range(4)]`. */
function listOf(
  module: Module,
  expression: Expression,
  level: number,
  steps = { left: LIMITS.depth },
): Node[] | undefined {
  const origin = follow(module, expression);
  const items = itemsOf(module, origin);
  if (items) return items.map((item) => treeOf(module, item, level + 1));
  if (origin.kind !== "operation" || module.mutated.has(origin) || steps.left-- < 0) return undefined;
  const [left, right, third] = origin.operands;
  if (!left || !right || third) return undefined;
  if (origin.operator === "" && textOf(origin).startsWith("[")) {
    const isRange = right.kind === "call" && right.args.length === 1 && isNamed(right.callee, /^range$/);
    return repeated([treeOf(module, left, level + 1)], isRange ? countOf(module, right.args[0]) : undefined, origin);
  }
  const [first, second] = [listOf(module, left, level, steps), listOf(module, right, level, steps)];
  const list = first ?? second;
  if (!list) return undefined;
  if (origin.operator === "*") return repeated(list, countOf(module, first ? right : left), origin);
  return origin.operator === "+" ? [...(first ?? [unknownNode(left)]), ...(second ?? [unknownNode(right)])] : undefined;
}

function entriesOf(module: Module, { fields, open }: Fields, level: number, isDict: boolean): Entry[] {
  const entries = Array.from(fields, ([name, { key, value }]) => {
    // A call refuses a keyword twice, while in a dict the later one wins.
    const mayBeReplaced = isDict && open && (key.file !== open.file || key.start < open.start);
    return { name, key, value: mayBeReplaced ? unknownNode(value) : treeOf(module, value, level + 1) };
  });
  return open ? [...entries, unknownEntry(open)] : entries;
}

export function treeOf(module: Module, expression: Expression, level = 0): Node {
  if (level > MOST_LEVELS) return unknownNode(expression);
  const fields = fieldsOf(module, expression);
  if (fields) return mappingOf(follow(module, expression), entriesOf(module, fields, level, true), []);
  const items = listOf(module, expression, level);
  const { file, start, end } = follow(module, expression);
  if (items) return { kind: "sequence", items, file, start, end };
  const value = valueOf(module, expression);
  return value.kind === "scalar" ? value : unknownNode(expression);
}

/** A call's keyword arguments. */
export function keywordTree(module: Module, call: Call): Node {
  return mappingOf(call, entriesOf(module, keywordsOf(module, call), 0, false), []);
}

export function argumentTree(module: Module, call: Call, keyword: string, position?: number): Node | undefined {
  const argument = argumentOf(module, call, keyword, position);
  return argument && treeOf(module, argument);
}
