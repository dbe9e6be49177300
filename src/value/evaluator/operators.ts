// Operators, truth and text, as Python has them.
import { markIndirect } from "../../model/indirect.js";
import type { Span } from "../../model/source.js";
import { joinWords, madeWord, unknownWord, type Word } from "../../model/word.js";
import { type Scalar, scalarOf } from "../node.js";
import { makerOf, methodOf, toWord } from "../program.js";
import {
  ABSENT,
  either,
  escape,
  fieldsIn,
  gapAt,
  isGap,
  itemsIn,
  leavesOf,
  lookUp,
  mapLeaves,
  newDict,
  newList,
  storeAll,
  unknownFrom,
} from "./heap.js";
import type { Plain, Run, Value } from "./state.js";

const MOST_TEXT = 100_000;
const MOST_PIECES = 2000;
const MOST_REPEATS = 1000;

/** An enum's member that is also a number or a text is that. */
export function plainOf(value: Value | undefined): Plain | undefined {
  if (value?.kind === "instance") return plainOf(value.plain);
  return value?.kind === "scalar" || value?.kind === "unknown" ? value : undefined;
}

/** The value of a scalar that rests on no assumption, so that it may decide what runs. */
export function certain(value: Value | undefined): Scalar["value"] | undefined {
  const plain = plainOf(value);
  return plain?.kind === "scalar" && !plain.assumes ? plain.value : undefined;
}

/** Passes on the assumptions of the values that a result was worked out from. */
export function derived(result: Plain, inputs: readonly (Value | undefined)[], otherwise?: Word): Plain {
  const variables = inputs.flatMap((input) => plainOf(input)?.assumes?.variables ?? []);
  return variables.length > 0 ? { ...result, assumes: { variables: [...new Set(variables)], otherwise } } : result;
}

export function computed(
  at: Span,
  value: Scalar["value"],
  inputs: readonly (Value | undefined)[] = [],
  isFloat = false,
): Plain {
  markIndirect(at);
  return derived(isFloat ? { ...scalarOf(at, value), isFloat } : scalarOf(at, value), inputs);
}

/** The name under which a dict keeps a key. Undefined if the key is not known. */
export function keyName(key: Value): string | undefined {
  const value = certain(key);
  if (value !== undefined)
    return typeof value === "string" ? value : `\0${typeof value === "boolean" ? +value : value}`;
  return key.kind === "instance" ? key.label : undefined;
}

/** `str(value)`, with the parts that are known. */
export function wordFor(value: Value, at: Span): Word {
  // What `str` gives for an enum's member depends on Python's version.
  if (value.kind === "unknown") return isGap(value) ? unknownWord(value) : toWord(value);
  if (value.kind !== "scalar") return unknownWord(at);
  const shown = value.value;
  if (shown === null || typeof shown === "boolean")
    return madeWord(shown === null ? "None" : shown ? "True" : "False", value);
  if (typeof shown === "string") return toWord(value);
  if (shown !== 0 && (Math.abs(shown) >= 1e16 || Math.abs(shown) < 1e-4)) return unknownWord(value);
  return toWord(value.isFloat && Number.isInteger(shown) ? scalarOf(value, `${shown}.0`) : value);
}

/** A text that was made from some values. */
export function textFrom(run: Run, word: Word, at: Span, inputs: readonly Value[], otherwise?: Word): Plain {
  run.work += (word.pieces.length + (word.text.length >> 4)) >> 2;
  if (word.text.length > MOST_TEXT || word.pieces.length > MOST_PIECES)
    return unknownFrom(run, at, undefined, "the text is too long");
  if (word.value !== undefined) return derived({ ...computed(at, word.value), word }, inputs, otherwise);
  const cause = inputs.find(({ kind }) => kind === "unknown");
  return derived({ ...unknownFrom(run, at, cause), word }, inputs, otherwise);
}

export function concatenate(run: Run, parts: readonly Value[], at: Span): Plain {
  const words = parts.map((part) => wordFor(part, at));
  const assumptions = parts.map((part) => plainOf(part)?.assumes);
  const masked = (word: Word, index: number): Word =>
    assumptions[index] ? (assumptions[index].otherwise ?? unknownWord(word.at)) : word;
  const otherwise = assumptions.some(Boolean) ? joinWords(words.map(masked), "", at) : undefined;
  return textFrom(run, joinWords(words, "", at), at, parts, otherwise);
}

export function isText(value: Value | undefined): value is Plain {
  if (value?.kind === "unknown") return value.word !== undefined && !value.word.spreads;
  return value?.kind === "scalar" && typeof value.value === "string";
}

/** True or false, or a choice between them. */
export function maybe(run: Run, at: Span, known: boolean | undefined, by: object = {}): Value {
  if (known !== undefined) return scalarOf(at, known);
  run.doubts++;
  return either(by, scalarOf(at, true), scalarOf(at, false), at);
}

export function isTrue(value: Value): boolean {
  return value.kind === "scalar" && value.value === true;
}

function knownTruth(run: Run, value: Value): boolean | undefined {
  switch (value.kind) {
    case "scalar":
      return value.assumes ? undefined : Boolean(value.value);
    case "unknown":
      return undefined;
    case "list": {
      const items = itemsIn(run, value);
      return value.type === "generator" || !items.every(isGap) || (items.length > 0 && undefined);
    }
    case "dict": {
      const { named, open } = fieldsIn(run, value);
      if ([...named.values()].some((field) => !leavesOf(run, field.value).includes(ABSENT))) return true;
      return named.size > 0 || open ? undefined : false;
    }
    case "instance":
      if (value.plain) return knownTruth(run, value.plain);
      return value.type?.base ||
        value.type?.lineage.some(({ table }) => table.cells.has("__len__") || table.cells.has("__bool__"))
        ? undefined
        : true;
    default:
      return true;
  }
}

/** `bool(value)`. Testing one unknown value twice gives one decision. */
export function truthOf(run: Run, value: Value, at: Span): Value {
  const test = (leaf: Value): Value =>
    maybe(run, at, knownTruth(run, leaf), leaf.kind === "unknown" ? (leaf.source ?? leaf) : {});
  return mapLeaves(run, value, test) ?? maybe(run, at, undefined);
}

export function negate(run: Run, value: Value, at: Span): Value {
  return mapLeaves(run, truthOf(run, value, at), (leaf) => scalarOf(at, !isTrue(leaf))) ?? value;
}

/** Whether an unknown value is surely not None: it is a text, or what an outside class made. */
function isSomething(value: Value): boolean {
  if (value.kind !== "unknown") return value.kind !== "scalar" || value.value !== null;
  const maker = makerOf(value);
  return isText(value) || (maker !== undefined && /^[A-Z]/.test(methodOf(maker) ?? ""));
}

export function areEqual(a: Value, b: Value): boolean | undefined {
  const [first, second] = [keyName(a), keyName(b)];
  if (first !== undefined && second !== undefined) return first === second;
  if ((certain(a) === null && isSomething(b)) || (certain(b) === null && isSomething(a))) return false;
  return a === b && a.kind !== "unknown" && a.kind !== "scalar" ? true : undefined;
}

function contains(run: Run, container: Value, item: Value, at: Span): Value {
  if (container.kind === "dict") {
    const name = keyName(item);
    const isThere = (leaf: Value): Value => maybe(run, at, leaf !== ABSENT || (container.isScope ? undefined : false));
    const found = name === undefined ? undefined : lookUp(run, container.table, name);
    const isDoubtful = container.table.escaped.value !== ABSENT;
    return (found && !isDoubtful && mapLeaves(run, found, isThere)) || maybe(run, at, undefined);
  }
  if (container.kind === "list") {
    const matches = itemsIn(run, container).map((other) => areEqual(item, other));
    return maybe(run, at, matches.includes(true) || (matches.includes(undefined) ? undefined : false));
  }
  const [text, part] = [certain(container), certain(item)];
  return maybe(run, at, typeof text === "string" && typeof part === "string" ? text.includes(part) : undefined);
}

const ORDERS = new Map<string, (a: number | string, b: number | string) => boolean>([
  ["<", (a, b) => a < b],
  ["<=", (a, b) => a <= b],
  [">", (a, b) => a > b],
  [">=", (a, b) => a >= b],
]);

const ARITHMETIC = new Map<string, (a: number, b: number) => number>([
  ["+", (a, b) => a + b],
  ["-", (a, b) => a - b],
  ["*", (a, b) => a * b],
  ["/", (a, b) => a / b],
  ["//", (a, b) => Math.floor(a / b)],
  ["%", (a, b) => a - b * Math.floor(a / b)],
  ["**", (a, b) => a ** b],
  ["<<", (a, b) => a * 2 ** b],
  [">>", (a, b) => Math.floor(a / 2 ** b)],
]);

export function numberIn(value: Value | undefined): number | undefined {
  const plain = plainOf(value);
  const number = plain?.kind === "scalar" ? plain.value : undefined;
  return typeof number === "number" || typeof number === "boolean" ? Number(number) : undefined;
}

export function isFloat(value: Value | undefined): boolean {
  const plain = plainOf(value);
  return (
    plain?.kind === "scalar" &&
    typeof plain.value === "number" &&
    (plain.isFloat === true || !Number.isInteger(plain.value))
  );
}

function compare(run: Run, operator: string, a: Value, b: Value, at: Span): Value | undefined {
  if (operator === "in") return contains(run, b, a, at);
  if (operator === "==" || operator === "is") return maybe(run, at, areEqual(a, b));
  const positive = operator === "not in" ? "in" : operator === "!=" || operator === "is not" ? "==" : undefined;
  if (positive) return negate(run, compare(run, positive, a, b, at) ?? a, at);
  const order = ORDERS.get(operator);
  const [first, second] = [certain(a), certain(b)];
  const isOrdered =
    typeof first === typeof second && first !== undefined && first !== null && second !== undefined && second !== null;
  return order && maybe(run, at, isOrdered ? order(first as number | string, second as number | string) : undefined);
}

function combineLists(run: Run, operator: string, a: Value, b: Value, at: Span): Value | undefined {
  const list = a.kind === "list" ? a : b.kind === "list" ? b : undefined;
  if (!list || list.type === "set") return undefined;
  const part = (one: Value): readonly Value[] =>
    one.kind === "list" ? itemsIn(run, one) : [gapAt(unknownFrom(run, at, one))];
  const times = operator === "*" ? certain(list === a ? b : a) : undefined;
  const own = itemsIn(run, list);
  let items: readonly Value[] | undefined;
  if (operator === "+") items = [...part(a), ...part(b)];
  else if (typeof times === "number" && times * own.length <= MOST_REPEATS)
    items = Array.from({ length: times }, () => own).flat();
  // However many copies of a bundle there are, that is what the list ends with.
  else if (operator === "*" && own.every(({ kind }) => kind === "dict")) items = [...part(list === a ? b : a), ...own];
  run.work += items?.length ?? 0;
  return items && items.length <= MOST_TEXT ? newList(run, at, items, list.type) : undefined;
}

/** An operator on values that are no choices. */
export function operate(run: Run, operator: string, operands: readonly Value[], at: Span): Value {
  const [a = ABSENT, b] = operands;
  const [x, y] = [numberIn(a), numberIn(b)];
  if (x !== undefined && !b && (operator === "-" || operator === "+"))
    return computed(at, operator === "-" ? 0 - x : x, operands, isFloat(a));
  const result = x !== undefined && y !== undefined ? ARITHMETIC.get(operator)?.(x, y) : undefined;
  if (result !== undefined && Number.isFinite(result)) {
    // Only in Python does dividing whole numbers give a fraction.
    const hasFraction = operands.some(isFloat) || (operator === "/" && run.language === "python");
    return computed(at, operator === "/" && !hasFraction ? Math.trunc(result) : result, operands, hasFraction);
  }
  const made = b && (compare(run, operator, a, b, at) ?? combineLists(run, operator, a, b, at));
  if (made) return made;
  const [left, right] = [plainOf(a), plainOf(b)];
  if (operator === "+" && left && right && (isText(left) || isText(right))) return concatenate(run, [left, right], at);
  if (operator === "%" && b && isText(left) && run.host.library.interpolate)
    return run.host.library.interpolate(run, left, b, at);
  if (operator === "*" && isText(left) && y !== undefined && y <= MOST_REPEATS)
    return derived(concatenate(run, Array<Value>(Math.max(0, Math.trunc(y))).fill(left), at), operands);
  const cause = operands.find(({ kind }) => kind === "unknown");
  if (operator === "|" && b && (a.kind === "dict" || b.kind === "dict")) {
    const merged = newDict(run, at);
    for (const part of [a, b])
      storeAll(
        run,
        merged.table,
        part.kind === "dict" ? fieldsIn(run, part) : { named: new Map(), open: unknownFrom(run, at, part) },
      );
    return merged;
  }
  const why = unknownFrom(run, at, cause);
  // An operator changes none of its operands, but its result may hold their items.
  for (const operand of operands) {
    if (operand.kind === "list") for (const item of itemsIn(run, operand)) escape(run, item, why, true);
    else if (operand.kind === "instance") escape(run, operand, why);
  }
  return why;
}
