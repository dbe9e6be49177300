// Terraform's operators and its common functions. Any other gives an unknown.
import { isDeepStrictEqual } from "node:util";
import { compareText } from "../../model/lists.js";
import type { Span } from "../../model/source.js";
import { embeddedFile, joinWords, madeWord, replaceIn, trimWord, UNKNOWN, unknownWord } from "../../model/word.js";
import type { Word } from "../../model/word.js";
import { entriesOf, itemsOf, mappingOf, nodeAt, scalarOf, scalarValue, toPlain, treeOf } from "../../value/node.js";
import { type Mapping, type Node, type Unknown, unknownAt, wordToNode } from "../../value/node.js";
import { toWord } from "../../value/program.js";
import { parseYaml } from "../yaml/parse.js";

/** The reason of an unknown at which Terraform would stop, unless `try` or `can` is around it. */
export const FAILS = "Terraform would find no such value";

export const isNull = (node: Node | undefined): boolean => scalarValue(node) === null;
export const isTrue = (node: Node | undefined): boolean => String(scalarValue(node)) === "true";
export const valuesIn = (node?: Node): Node[] => [...itemsOf(node), ...entriesOf(node).map(({ value }) => value)];

/** What keeps a value's own shape from being known: its type, its keys or its length. */
export function findOpening(node: Node | undefined): Unknown | undefined {
  return node?.kind === "unknown" ? node : node?.kind === "scalar" ? undefined : node?.open;
}

const findUnknown = (node: Node): Unknown | undefined =>
  findOpening(node) ?? valuesIn(node).map(findUnknown).find(Boolean);

export function makeList({ file, start, end }: Span, items: readonly Node[], open?: Unknown): Node {
  return { kind: "sequence", file, start, end, items, open };
}

/** A mapping of keys and values. A key that is unknown leaves it open. */
export function makeObject(at: Span, pairs: readonly (readonly Node[])[], open?: Unknown): Mapping {
  const entries = pairs.flatMap(([key, value]) =>
    key?.kind === "scalar" && value ? { name: String(key.value), key, value } : [],
  );
  return { ...mappingOf(at, entries, []), open: open ?? pairs.map(([key]) => findOpening(key)).find(Boolean) };
}

export function makeRecord(at: Span, fields: Readonly<Record<string, Node>>): Mapping {
  const pairs = Object.entries(fields).map(([name, value]) => [scalarOf(at, name), value]);
  return makeObject(at, pairs);
}

/** The keys and values that a loop over a collection sees, in its order. */
export function listPairs(node: Node, isSet = "isSet" in node): [key: Node, value: Node][] {
  if (node.kind === "sequence") return node.items.map((item, index) => [isSet ? item : scalarOf(item, index), item]);
  const entries = entriesOf(node).toSorted((a, b) => compareText(a.name, b.name));
  return entries.map(({ key, value }) => [key, value]);
}

export function getMember(of: Node, key: Node, at: Span): Node {
  const name = String(scalarValue(key));
  const found = of.kind === "sequence" ? (of.open ?? of.items[Number(name)]) : nodeAt(of, name);
  const opening = findOpening(key) ?? findOpening(of);
  return found ?? unknownAt(at, opening?.why ?? FAILS, opening?.cause);
}

/** A value in a template. A mapping or a list gets there through `jsonencode`, which leaves it as it is until then. */
export function spell(node: Node): Word {
  if (node.kind === "unknown") return node.word ?? unknownWord(node, false, node);
  if (node.kind === "scalar") return toWord(node);
  const json = JSON.stringify(toPlain(node), (_, one: unknown) => (one === undefined ? UNKNOWN : one));
  return node.open ? spell(node.open) : madeWord(json, node);
}

/** A value as YAML in blocks, each part of which stands where it was written. */
export function encode(node: Node, margin = ""): Word {
  if (node.kind === "scalar") return madeWord(JSON.stringify(node.value), node);
  if (node.kind === "unknown") return madeWord(node.word ? JSON.stringify(node.word.text) : UNKNOWN, node);
  const lines = listPairs(node, false).map(([key, value]) => {
    const name = /^[a-z][\w./-]{3,}$/i.test(spell(key).text) ? spell(key).text : JSON.stringify(spell(key).text);
    const isBlock = valuesIn(value).length > 0 || ("open" in value && value.open);
    const head = madeWord(node.kind === "mapping" ? `${margin}${name}:` : `${margin}-`, key);
    return joinWords([head, encode(value, `${margin}  `)], isBlock ? "\n" : " ", key);
  });
  if (node.open) lines.push(madeWord(margin + UNKNOWN, node.open));
  return lines.length > 0 ? joinWords(lines, "\n", node) : spell(node);
}

/** The value of a text in YAML or JSON. */
export function decode(text: Node): Node {
  if (text.kind === "mapping" || text.kind === "sequence") return text;
  const mark = (node: Node): Node => {
    if (node.kind === "sequence") return makeList(node, node.items.map(mark));
    const pairs = listPairs(node).map((pair) => pair.map(mark));
    if (node.kind === "mapping") return makeObject(node, pairs);
    return String(scalarValue(node)).includes(UNKNOWN) ? wordToNode(toWord(node)) : node;
  };
  const [document] = parseYaml(embeddedFile(spell(text))).documents;
  return document ? mark(document) : unknownAt(text, "its text does not parse");
}

function merge(at: Span, ...maps: Node[]): Node {
  const last = maps.findLastIndex(findOpening);
  const open = findOpening(maps[last]);
  const pairs = maps.flatMap((map, index) =>
    listPairs(map).map((pair) => (open && index < last ? [pair[0], open] : pair)),
  );
  return makeObject(at, pairs, open);
}

const concat = (at: Span, ...lists: Node[]): Node =>
  makeList(at, lists.flatMap(itemsOf), lists.map(findOpening).find(Boolean));

function flatten(at: Span, list: Node): Node {
  if (list.kind !== "sequence") return list.kind === "unknown" ? list : makeList(at, [list]);
  return concat(at, list.open ?? makeList(at, []), ...list.items.map((item) => flatten(at, item)));
}

const pick = (index: 0 | 1) => (pair: [Node, Node]) => pair[index];

/** These keep the places of their arguments' parts, and work on values that are known only in part. */
const ON_TREES: Record<string, (at: Span, first: Node, ...rest: Node[]) => Node | undefined> = {
  tolist: (_, list) => list,
  tomap: (_, map) => map,
  jsonencode: (_, value) => value,
  "&&": (_, left, right) => (isTrue(left) || scalarValue(right) === false ? right : left),
  "||": (_, left, right) => (scalarValue(left) === false || isTrue(right) ? right : left),
  merge,
  concat,
  flatten,
  toset: (_, list) => ({ ...list, isSet: true }),
  coalesce: (_, ...values) => values.find((value) => !isNull(value) && scalarValue(value) !== ""),
  lookup: (_, map, key = map, fallback) =>
    findOpening(key) ?? nodeAt(map, spell(key).text) ?? findOpening(map) ?? fallback,
  keys: (at, map) => makeList(at, listPairs(map).map(pick(0)), findOpening(map)),
  values: (at, map) => makeList(at, listPairs(map).map(pick(1)), findOpening(map)),
  length: (at, of) =>
    findOpening(of) ?? scalarOf(at, of.kind === "scalar" ? String(of.value).length : valuesIn(of).length),
  indent: (_, count, text = count) =>
    wordToNode(replaceIn(spell(text), /\n/g, () => "\n".padEnd(1 + (Number(scalarValue(count)) % 1000)))),
  chomp: (_, text) => wordToNode(replaceIn(spell(text), /(?<![\r\n])[\r\n]+$/g, () => "")),
  trimspace: (_, text) => wordToNode(trimWord(spell(text))),
  yamlencode: (at, value) => wordToNode(joinWords([encode(value), madeWord("\n", at)], "", at)),
  yamldecode: (_, text) => decode(text),
  jsondecode: (_, text) => decode(text),
};

/** These need all their arguments known. Terraform converts texts to numbers. */
const ON_VALUES: Record<string, (...values: never[]) => unknown> = {
  "==": isDeepStrictEqual,
  "!=": (a: unknown, b: unknown) => !isDeepStrictEqual(a, b),
  "!": (a: unknown) => String(a) === "false",
  "+": (a: string, b: string) => Number(a) + Number(b),
  "-": (a: number, b?: number) => (b === undefined ? -a : a - b),
  "*": (a: number, b: number) => a * b,
  "/": (a: number, b: number) => a / b,
  "<": (a: number, b: number) => a - b < 0,
  "<=": (a: number, b: number) => a - b <= 0,
  ">": (a: number, b: number) => a - b > 0,
  ">=": (a: number, b: number) => a - b >= 0,
  "%": (a: number, b: number) => a % b,
  ceil: Math.ceil,
  floor: Math.floor,
  min: Math.min,
  max: Math.max,
  tonumber: (a: unknown) => (a === null ? a : Number(a)),
  tostring: (a: number | null) => a?.toString() ?? null,
  lower: (text: string) => text.toLowerCase(),
  split: (glue: string, text: string) => text.split(glue),
  join: (glue: string, list: string[]) => list.join(glue),
  replace: (text: string, old: string, fresh: string) =>
    /^\/.+\/$/.test(old) ? undefined : text.split(old).join(fresh),
  format: (text: string, ...values: string[]) =>
    /%[^sdv]/.test(text) ? undefined : text.replace(/%./g, () => String(values.shift())),
  contains: (list: unknown[], value: unknown) => list.some((item) => isDeepStrictEqual(item, value)),
  compact: (list: unknown[]) => list.filter((item) => item !== null && item !== ""),
  zipmap: (keys: string[], values: unknown[]) => Object.fromEntries(keys.map((key, index) => [key, values[index]])),
  range: (end: number, ...more: number[]) => (more.length > 0 || end > 1024 ? undefined : [...Array(end).keys()]),
  element: (list: unknown[], index: number) => list[index % list.length],
};

export function callFunction(name: string, [first, ...rest]: readonly Node[], at: Span): Node {
  const unknown = unknownAt(at, `${name}() is not worked out`);
  if (!first || name in Object.prototype) return unknown;
  if (name in ON_TREES) return ON_TREES[name]?.(at, first, ...rest) ?? unknown;
  // A mapping or a list is not null, whatever it holds.
  const cause = isNull(rest[0]) && first.kind !== "unknown" ? undefined : findUnknown(makeList(at, [first, ...rest]));
  if (cause) return unknownAt(at, cause.why, cause.cause ?? cause);
  try {
    const result = ON_VALUES[name]?.(...([first, ...rest].map(toPlain) as never[]));
    return result === undefined || Number.isNaN(result) ? unknown : treeOf(result, at);
  } catch {
    // An argument has the wrong type.
    return unknownAt(at, FAILS);
  }
}
