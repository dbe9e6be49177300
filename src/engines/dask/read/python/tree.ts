import { LIMITS } from "../../../../model/limits.js";
import { type Span, spanOf } from "../../../../model/source.js";
import { UNKNOWN, unknownWord } from "../../../../model/word.js";
import type { Call, Expression, Module } from "../../../../syntax/python/module.js";
import { resolve } from "../../../../syntax/python/names.js";
import { type Fields, fieldsOf, itemsOf, keywordsOf, valueOf } from "../../../../syntax/python/values.js";
import { type Entry, type Mapping, mappingOf, type Node, scalarOf } from "../../../../value/node.js";
import type { ComposedText } from "../jobqueue/job.js";
import { wordOf } from "./words.js";

/** What stands for an unknown value in a tree, so that the rules for YAML pass over it as over a template's. */
const PLACEHOLDER = "${UNKNOWN}";
/** Names can double a value at each step. */
const MOST_NODES = 5000;

export function placeholderAt(at: Span): ComposedText {
  return { ...scalarOf(at, PLACEHOLDER), word: unknownWord(at, true) };
}

function entriesIn(module: Module, { fields, open }: Fields, budget: { left: number }, depth = 0): Entry[] {
  return Array.from(fields, ([name, { key, value }]) => ({
    name,
    key,
    value: nodeIn(module, value, budget, depth + 1),
  })).concat(open ? { name: PLACEHOLDER, key: placeholderAt(open), value: placeholderAt(open) } : []);
}

function nodeIn(module: Module, expression: Expression, budget: { left: number }, depth = 0): Node {
  const origin = resolve(expression);
  if (budget.left-- < 0 || depth > LIMITS.depth) return placeholderAt(expression);
  const fields = fieldsOf(module, expression);
  if (fields) return mappingOf(origin, entriesIn(module, fields, budget, depth), []);
  const items = itemsOf(module, expression)?.map((item) => nodeIn(module, item, budget, depth + 1));
  if (items) return { ...spanOf(origin.file, origin.start, origin.end), kind: "sequence", items };
  const value = valueOf(module, expression);
  if (value.kind === "scalar" && origin.kind === "constant") return value;
  const word = wordOf(module, expression);
  const known = value.kind === "scalar" ? value : scalarOf(expression, word.text.replaceAll(UNKNOWN, PLACEHOLDER));
  const composed: ComposedText = { ...known, word };
  return composed;
}

/** A call's keyword arguments as the tree that the same values make in YAML, with placeholders for what is unknown. */
export function treeOf(module: Module, call: Call): Mapping {
  const { fields } = keywordsOf(module, call);
  return mappingOf(call, entriesIn(module, { fields, open: undefined }, { left: MOST_NODES }), []);
}

/** One value as such a tree. */
export function nodeOf(module: Module, expression: Expression): Node {
  return nodeIn(module, expression, { left: MOST_NODES });
}
