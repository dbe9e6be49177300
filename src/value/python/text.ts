// Python's ways of making one text from another: `%`, `format`, and the methods of `str`.
import type { Span } from "../../model/source.js";
import { madeWord, replaceIn, sliceOf, UNKNOWN, type Word } from "../../model/word.js";
import { eachOf } from "../evaluator/branches.js";
import { forEachChoice } from "../evaluator/calls.js";
import { ABSENT, gapAt, isGap, itemsIn, newList, unknownFrom } from "../evaluator/heap.js";
import { item, iterate, member } from "../evaluator/members.js";
import {
  certain,
  computed,
  concatenate,
  derived,
  isFloat,
  isText,
  maybe,
  numberIn,
  textFrom,
  wordFor,
} from "../evaluator/operators.js";
import type { Arguments, Model, Plain, Run, Value } from "../evaluator/state.js";
import { scalarOf } from "../node.js";

function part(run: Run, text: Plain, start: number, end?: number): Plain {
  const word = sliceOf(wordFor(text, text), start, end);
  // A part of a literal is as fixable as the literal.
  if (word.value !== undefined) return derived({ ...scalarOf(word.at, word.value), word }, [text]);
  return textFrom(run, word, word.at, [text]);
}

/** `format(value, spec)`, for the specs that leave no doubt. */
export function formatValue(run: Run, value: Value, spec: string | undefined, at: Span): Value {
  const number = numberIn(value);
  const [, width, decimals] = /^(?:(?:0(\d\d?))?d|\.(\d)f)$/.exec(spec ?? "?") ?? [];
  if (spec === "" || (spec === "s" && isText(value))) return value;
  if (number === undefined || !/^(0\d\d?)?d$|^\.\df$/.test(spec ?? "")) return unknownFrom(run, at, value);
  if (decimals === undefined)
    return isFloat(value) || number < 0
      ? unknownFrom(run, at, value)
      : computed(at, String(number).padStart(Number(width ?? 0), "0"), [value]);
  // Python rounds a half to the even digit, and JavaScript away from zero.
  const isHalf = Math.abs((number * 10 ** Number(decimals)) % 1) === 0.5;
  return isHalf ? unknownFrom(run, at, value) : computed(at, number.toFixed(Number(decimals)), [value]);
}

/** Fills a template's fields in. A doubled sign stands for itself. */
function fill(
  run: Run,
  template: Plain,
  pattern: RegExp,
  at: Span,
  valueFor: (field: RegExpExecArray, index: number) => Value,
): Value {
  const parts: Value[] = [];
  let [from, index] = [0, 0];
  for (const field of wordFor(template, at).text.matchAll(pattern)) {
    const isDoubled = /^(.)\1$/.test(field[0]);
    parts.push(part(run, template, from, field.index + Number(isDoubled)));
    from = field.index + field[0].length;
    if (!isDoubled) parts.push(valueFor(field, index++));
  }
  return eachOf(run, [...parts, part(run, template, from)], (leaves) => concatenate(run, leaves, at));
}

export function interpolate(run: Run, template: Plain, values: Value, at: Span): Value {
  const items = values.kind === "list" && values.type === "tuple" ? itemsIn(run, values) : [values];
  return fill(run, template, /%(?:%|(?:\((\w+)\))?([-+ #\d.*]*[a-zA-Z]))/g, at, ([, name, spec = ""], index) => {
    const placed = items.slice(0, index + 1).some(isGap) ? undefined : items[index];
    const value = name ? item(run, values, scalarOf(at, name), at) : (placed ?? unknownFrom(run, at, values));
    return eachOf(run, [value], ([one = ABSENT]) =>
      formatValue(run, one, spec === "s" ? "" : spec.replace("i", "d"), at),
    );
  });
}

function format(run: Run, template: Plain, { items, named, open }: Arguments, at: Span): Value {
  let next = 0;
  return fill(run, template, /\{\{|\}\}|\{([^{}]*)\}/g, at, ([, field = ""]) => {
    const [, name, path = "", spec = ""] = /^(\w*)((?:\.\w+|\[\w+\])*)(?:!s)?(?::(.*))?$/.exec(field) ?? [];
    const place = name === "" ? next++ : Number(name);
    let value = Number.isNaN(place)
      ? named.get(name ?? "")?.value
      : items.slice(0, place + 1).some(isGap)
        ? undefined
        : items[place];
    if (!value) return unknownFrom(run, at, open);
    for (const [, attribute, key = ""] of path.matchAll(/\.(\w+)|\[(\w+)\]/g))
      value = attribute
        ? member(run, value, attribute, at)
        : item(run, value, scalarOf(at, /^\d+$/.test(key) ? Number(key) : key), at);
    return eachOf(run, [value], ([one = ABSENT]) => formatValue(run, one, spec, at));
  });
}

export function joinTexts(run: Run, separator: Value, items: readonly Value[], at: Span): Value {
  const parts = items.flatMap((one, index) => (index > 0 ? [separator, one] : [one]));
  return eachOf(run, parts, (leaves) => concatenate(run, leaves, at));
}

function patternFor(literal: string): string {
  return literal.replace(/[^\w\s]/g, "\\$&");
}

/** An unknown part may hold separators, so it makes a gap, unless it is only a part of a word between spaces. */
function split(run: Run, text: Plain, separator: string | null, most: number, at: Span): Value | undefined {
  const written = wordFor(text, at).text;
  if (separator === "" || (written.includes(UNKNOWN) && (separator ?? " ") !== " ")) return undefined;
  const items: Value[] = [];
  let from = separator === null ? written.search(/\S|$/) : 0;
  for (const found of written.matchAll(new RegExp(separator === null ? "\\s+" : patternFor(separator), "g"))) {
    if (found.index < from || items.length === most) continue;
    items.push(part(run, text, from, found.index));
    from = found.index + found[0].length;
  }
  if (separator !== null || from < written.length) items.push(part(run, text, from));
  const isGapped = (one: Value): boolean => one.kind === "unknown" && one.word?.text === UNKNOWN && items.length === 1;
  return newList(
    run,
    at,
    items.map((one) => (isGapped(one) ? gapAt(unknownFrom(run, at, one)) : one)),
  );
}

/** The methods whose arguments are all known, by what they give for a text. */
function transform(
  run: Run,
  text: Plain,
  name: string,
  given: readonly (string | number | boolean | null)[],
  at: Span,
): Value | undefined {
  const word = wordFor(text, at);
  const [first = null, second] = given;
  const made = (result: Word): Value => textFrom(run, result, at, [text]);
  if (typeof first === "number" || typeof first === "boolean") return undefined;
  if (name === "split") return split(run, text, first, Number(second ?? -1), at);
  if (/^[lr]?strip$/.test(name)) {
    const isStripped = (character: string): boolean =>
      first === null ? /\s/.test(character) : first.includes(character);
    let [start, end] = [0, word.text.length];
    while (name !== "rstrip" && start < end && isStripped(word.text.charAt(start))) start++;
    while (name !== "lstrip" && start < end && isStripped(word.text.charAt(end - 1))) end--;
    return part(run, text, start, end);
  }
  if (name === "replace" && first && typeof second === "string" && given.length === 2)
    return made(replaceIn(word, new RegExp(patternFor(first), "g"), () => second));
  const { value } = word;
  if (value === undefined) return undefined;
  if (name === "lower" || name === "upper")
    return made(madeWord(name === "lower" ? value.toLowerCase() : value.toUpperCase(), at));
  if (first === null || given.length > 1) return undefined;
  if (name === "removeprefix") return part(run, text, value.startsWith(first) ? first.length : 0);
  if (name === "removesuffix") return part(run, text, 0, value.length - (value.endsWith(first) ? first.length : 0));
  if (name === "startswith" || name === "endswith")
    return maybe(
      run,
      at,
      text.assumes ? undefined : name === "startswith" ? value.startsWith(first) : value.endsWith(first),
    );
  return undefined;
}

export function textMethod(text: Plain, name: string): Model {
  if (name === "format") return (run, given, at) => format(run, text, given, at);
  if (name === "join") return (run, { items: [over] }, at) => over && joinTexts(run, text, iterate(run, over, at), at);
  return forEachChoice((run, items, at, { named }) => {
    const given = items.map(certain).filter((value) => value !== undefined);
    const isKnown = given.length === items.length && named.size === 0;
    return (isKnown && transform(run, text, name, given, at)) || unknownFrom(run, at, text);
  });
}
