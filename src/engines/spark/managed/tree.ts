// A platform's API is written as JSON, YAML, command-line options or Python, each with its own spelling of the keys.
// All become one tree, in which a text may have parts that are unknown.
import type { Layer } from "../../../model/layers.js";
import { LIMITS } from "../../../model/limits.js";
import { type SourceFile, type Span, textOf } from "../../../model/source.js";
import { fold } from "../../../model/spelling.js";
import { replaceIn, spanIn, UNKNOWN, unknownWord, type Word, wordAt } from "../../../model/word.js";
import { clip, quote } from "../../../model/wording.js";
import { parseJsonTemplate } from "../../../syntax/json.js";
import { entriesOf, type Entry, itemsOf, type Node, type Scalar, scalarOf } from "../../../value/node.js";
import { parseYaml } from "../../../syntax/yaml/parse.js";
import { settingText } from "../read/settings.js";
import type { SparkSetting } from "../settings/setting.js";

interface WordScalar extends Scalar {
  readonly word: Word;
}

const PLACEHOLDER = /\{\{[^]{0,300}?\}\}|\{%[^]{0,300}?%\}|\$\{(?!spark\.)[^{}]*\}|\$\(?[A-Za-z_]\w*\)?|<[\w -]+>/g;

export function scalarFrom(word: Word): WordScalar {
  return { ...scalarOf(spanIn(word), word.text), word };
}

/** A scalar's text as it is written, placeholders and all. */
export function writtenWord(node: Scalar): Word {
  return "word" in node ? (node as WordScalar).word : wordAt(String(node.value), node);
}

/** A value as text. Placeholders are unknown, and so is a list or a mapping. */
export function wordOf(node: Node): Word {
  if (node.kind !== "scalar") return unknownWord(node, true);
  const word = writtenWord(node);
  return { ...replaceIn(word, PLACEHOLDER, () => UNKNOWN), spreads: word.spreads };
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
  return !value || value.kind === "sequence" ? itemsOf(value) : [value];
}

export function sequenceOf({ file, start, end }: Span, items: readonly Node[]): Node {
  return { kind: "sequence", file, start, end, items };
}

/** A layer that may set anything. */
export function unreadLayer(at: Span): Layer<SparkSetting> {
  return { settings: [], open: `${quote(clip(textOf(at), 40))} may hold more settings` };
}

/** `key` is Spark's, for what is written as `name`. */
export function settingOf(key: string, name: string, keyAt: Span, value: Node): SparkSetting {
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
    text: settingText(key, word),
    at,
    form: isFixed ? "variable" : isNumber ? "number" : "text",
  };
}

/** A mapping of properties. With a `prefix`, only the keys that have it count, and they lose it. */
export function layerIn(properties: Node | undefined, prefix = /^/): Layer<SparkSetting> {
  if (properties && properties.kind !== "mapping") return unreadLayer(properties);
  const entries = entriesOf(properties);
  const unread = entries.find(({ key }) => wordOf(key).value === undefined);
  const settings = entries.flatMap(({ name, key, value }) => {
    const own = name.replace(prefix, "");
    return prefix.test(name) && !isNull(value) && wordOf(key).value ? settingOf(own, own, key, value) : [];
  });
  // The end of a key may be unknown, and still be none that sizes anything.
  const isHarmless = unread && /^(\w+:)?spark\.(?!executor\.|driver\.|task\.|kubernetes\.)\w+\./.test(unread.name);
  return { settings, open: unread && !isHarmless ? unreadLayer(unread.key).open : undefined };
}

/** The documents of a JSON or YAML text. YAML also takes the JSON that has a bare unknown for a value. */
export function documentsOf(file: SourceFile): readonly Node[] {
  const json = /^\s*[{[]/.test(file.text) ? parseJsonTemplate(file).root : undefined;
  return json ? [json] : parseYaml(file).documents;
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
