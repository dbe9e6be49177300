// A platform's API is written as JSON, YAML, command-line options or Python, each with its own spelling of the keys.
// All become one tree, whose fields are read here.
import type { Layer } from "../../../model/layers.js";
import { LIMITS } from "../../../model/limits.js";
import { type Span, textOf } from "../../../model/source.js";
import { fold } from "../../../model/spelling.js";
import { replaceIn, spanIn, UNKNOWN, unknownWord, type Word } from "../../../model/word.js";
import { clip, quote } from "../../../model/wording.js";
import {
  entriesOf,
  type Entry,
  explainUnknown,
  type Mapping,
  mappingOf,
  type Node,
  scalarOf,
  unknownAt,
} from "../../../value/node.js";
import { toWord } from "../../../value/program.js";
import { onlyWhen, splitChoices } from "../alternatives.js";
import { readText, SIZES_NOTHING } from "../read/settings.js";
import type { SparkSetting } from "../settings/setting.js";

export type Pair = readonly [key: Word, value: Node];

const PLACEHOLDER = /\{\{[^]{0,300}?\}\}|\{%[^]{0,300}?%\}|\$\{(?!spark\.)[^{}]*\}|\$\(?[A-Za-z_]\w*\)?|<[\w -]+>/g;

/** A mapping that a command spells out. A key that cannot be read leaves it open. */
export function toMapping(at: Span, pairs: readonly Pair[]): Mapping {
  const entries = pairs.flatMap(([key, value]) =>
    key.value === undefined ? [] : { name: key.value, key: scalarOf(spanIn(key), key.value), value },
  );
  const [unread] = pairs.find(([key]) => key.value === undefined && !SIZES_NOTHING.test(key.text)) ?? [];
  return { ...mappingOf(at, entries, []), open: unread && unknownAt(unread.at, "it is filled in at run time") };
}

/** A value as text. Placeholders are unknown, and so is a list or a mapping. */
export function wordOf(node: Node): Word {
  if (node.kind === "mapping" || node.kind === "sequence") return unknownWord(node, true);
  const word = toWord(node);
  return { ...replaceIn(word, PLACEHOLDER, () => UNKNOWN), spreads: word.spreads };
}

/** The arguments in a list. What cannot be read of the list may be any number of them. */
export function argumentsIn(list: Node): Word[] {
  if (list.kind !== "sequence") return list.kind === "unknown" ? [unknownWord(list, true)] : [];
  return [
    ...list.items.map(wordOf),
    ...(list.open ? [unknownWord(list.open, true)] : []),
    ...(list.after ?? []).map(wordOf),
  ];
}

/** What stands for the keys of a mapping that cannot be read. */
export function unreadKeys(node: Node | undefined): Node | undefined {
  if (node?.kind !== "mapping") return node;
  return node.open ?? node.entries.find(({ key }) => !wordOf(key).value && !SIZES_NOTHING.test(wordOf(key).text))?.key;
}

function isNull(node: Node): boolean {
  return node.kind === "scalar" && node.value === null;
}

/** The entry under the first of some names, which are in lower case with no separators. */
export function entryOf(node: Node | undefined, ...names: readonly string[]): Entry | undefined {
  return entriesOf(node).find(({ name, value }) => names.includes(fold(name)) && !isNull(value));
}

export function field(node: Node | undefined, ...names: readonly string[]): Node | undefined {
  return entryOf(node, ...names)?.value;
}

export function wordIn(node: Node | undefined, ...names: readonly string[]): Word | undefined {
  const value = field(node, ...names);
  return value && wordOf(value);
}

export function countIn(node: Node | undefined, ...names: readonly string[]): number | undefined {
  const text = wordIn(node, ...names)?.value ?? "";
  return /^\d{1,9}$/.test(text) ? Number(text) : undefined;
}

/** A list's items. Anything else is a list of one. */
export function listIn(node: Node | undefined, ...names: readonly string[]): readonly Node[] {
  const value = field(node, ...names);
  if (value?.kind !== "sequence") return value ? [value] : [];
  return value.open ? [...value.items, value.open, ...(value.after ?? [])] : value.items;
}

/** A layer that may set anything. */
export function unreadLayer(unread: Node): Layer<SparkSetting> {
  const open =
    unread.kind === "unknown" && !unread.word
      ? explainUnknown("some of its settings", unread)
      : `${quote(clip(textOf(unread), 40))} may hold more settings`;
  return { settings: [], open };
}

function makeSetting(key: string, name: string, keyAt: Span, value: Node): SparkSetting {
  const word = wordOf(value);
  const at = value.kind === "scalar" && word.value !== undefined ? spanIn(word) : value;
  const gap = at.file === keyAt.file ? at.start - keyAt.end : -1;
  const isNumber = value.kind === "scalar" && typeof value.value === "number";
  // A value that stands further off has other uses, and quotes around a number could end the string that holds it.
  const isFixed = gap < 0 || gap > 8 || (isNumber && at.file.origin !== undefined);
  return {
    key,
    name,
    keyAt,
    ...readText(key, word),
    ...(value.kind === "unknown" && { why: value }),
    at,
    form: isFixed ? "variable" : isNumber ? "number" : "text",
  };
}

/** `key` is Spark's, for what is written as `name`. A value that is one of a few gives a setting for each. */
export function makeSettings(key: string, name: string, keyAt: Span, value: Node): SparkSetting[] {
  return splitChoices(value).flatMap(({ value: one, when }) =>
    isNull(one) ? [] : onlyWhen(makeSetting(key, name, keyAt, one), when),
  );
}

/** A mapping of properties. With a `prefix`, only the keys that have it count, and they lose it. */
export function layerIn(properties: Node | undefined, prefix = /^/): Layer<SparkSetting> {
  const each = (properties ? splitChoices(properties) : []).map(({ value: mapping, when }) => {
    const settings = entriesOf(mapping).flatMap(({ name, key, value }) => {
      const own = name.replace(prefix, "");
      return prefix.test(name) && wordOf(key).value ? makeSettings(own, own, key, value) : [];
    });
    const unread = isNull(mapping) ? undefined : unreadKeys(mapping);
    // Where a condition decides which further keys it has, they are its choices.
    const rest =
      unread && (unread.kind === "unknown" && unread.choices ? layerIn(unread, prefix) : unreadLayer(unread));
    return { settings: [...settings, ...(rest?.settings ?? [])].map((one) => onlyWhen(one, when)), open: rest?.open };
  });
  return { settings: each.flatMap(({ settings }) => settings), open: each.find(({ open }) => open)?.open };
}

/** A copy of a tree, with each node that `replace` gives another for left at that. */
export function replaceNodes(root: Node, replace: (node: Node) => Node | undefined): Node {
  const done = new Map<Node, Node>();
  const visit = (node: Node, depth: number): Node => {
    let copy = done.get(node) ?? replace(node);
    if (!copy && depth < LIMITS.depth) {
      if (node.kind === "sequence") copy = { ...node, items: node.items.map((item) => visit(item, depth + 1)) };
      if (node.kind === "mapping")
        copy = { ...node, entries: node.entries.map((entry) => ({ ...entry, value: visit(entry.value, depth + 1) })) };
    }
    done.set(node, copy ?? node);
    return copy ?? node;
  };
  return visit(root, 0);
}
