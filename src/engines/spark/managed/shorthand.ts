// The forms in which command lines write structured values.
import { LIMITS } from "../../../model/limits.js";
import { sliceOf, splitAssignment, type Word } from "../../../model/word.js";
import { sequenceOf } from "../../../syntax/edit.js";
import type { Node } from "../../../value/node.js";
import { type Pair, toMapping, toNode } from "./fields.js";

/** The AWS CLI's shorthand: `Name=etl,Args=[--conf,a=b],Properties={k=v}`. Undefined if a word is not in it. */
export function parseShorthand(word: Word): Node | undefined {
  const { text } = word;
  let at = 0;
  const take = (pattern: RegExp): Word | undefined => {
    pattern.lastIndex = at;
    const [whole, ...groups] = pattern.exec(text) ?? [];
    if (whole === undefined) return undefined;
    const inner = groups.find((group) => group !== undefined) ?? whole;
    const start = at + Math.max(0, whole.indexOf(inner));
    at += whole.length;
    return sliceOf(word, start, start + inner.length);
  };
  const value = (depth: number): Node | undefined => {
    if (depth > LIMITS.depth) return undefined;
    if (take(/\s*\{/y)) {
      const mapping = pairs(depth + 1);
      return take(/\s*\}/y) && mapping;
    }
    if (!take(/\s*\[/y)) {
      const found = take(/\s*"([^"]*)"\s*|\s*'([^']*)'\s*/y) ?? take(/\s*((?:\\,|\{\{[^{}]*\}\}|[^,\]}])*)/y);
      return found && toNode(sliceOf(found, 0, found.text.trimEnd().length));
    }
    const items: Node[] = [];
    while (!take(/\s*\]/y)) {
      const item = items.length === 0 || take(/\s*,/y) ? value(depth + 1) : undefined;
      if (!item) return undefined;
      items.push(item);
    }
    return sequenceOf(word.at, items);
  };
  const pairs = (depth: number): Node | undefined => {
    const written: { name: Word; values: Node[] }[] = [];
    do {
      const name = take(/\s*([\w.:/#-]+)\s*=/y);
      if (name) written.push({ name, values: [] });
      const [last, one] = [written.at(-1), value(depth)];
      if (!last || !one) return undefined;
      // Values with no name make a list with the one before them.
      last.values.push(one);
    } while (take(/\s*,/y));
    const oneOrAll = (values: readonly Node[]): Node =>
      (values.length === 1 && values[0]) || sequenceOf(word.at, values);
    return toMapping(
      word.at,
      written.map(({ name, values }) => [name, oneOrAll(values)]),
    );
  };
  const root = pairs(0);
  return text.slice(at).trim() === "" ? root : undefined;
}

/** The pairs of gcloud's `a=1,b=2`, where a leading `^#^` chooses another separator. An unknown part is its own key. */
export function parsePairs(word: Word): Pair[] {
  const [head = "", separator = ","] = /^\^([^^]+)\^/.exec(word.text) ?? [];
  let start = head.length;
  return word.text
    .slice(start)
    .split(separator)
    .flatMap((part): Pair[] => {
      const item = sliceOf(word, start + part.length - part.trimStart().length, start + part.trimEnd().length);
      start += part.length + separator.length;
      const pair = part.trim() === "" ? undefined : splitAssignment(item);
      if (pair) return [[pair.name, toNode(pair.value)]];
      return item.value === undefined ? [[item, toNode(item)]] : [];
    });
}
