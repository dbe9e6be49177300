// Literals, operators and the standard libraries' collections, which these languages spell nearly alike.
import { type Span, spanOf } from "../../model/source.js";
import type { Expression, Item, OtherCode } from "../../value/code.js";
import { scalarOf } from "../../value/node.js";

export function place({ file, start, end }: Span): Span {
  return { file, start, end };
}

export function other(at: Span, what: string, parts: OtherCode["parts"] = [], binds: string[] = []): Expression {
  return { ...place(at), kind: "other", what, parts, binds };
}

export function member(object: Expression, nameAt: Span): Expression {
  const { file, start, end } = nameAt;
  const name = file.text.slice(start, end);
  return { ...spanOf(file, Math.min(object.start, start), end), kind: "member", object, name, nameAt: place(nameAt) };
}

export function list(at: Span, values: readonly Expression[]): Expression {
  return { ...place(at), kind: "list", items: values.map((value) => ({ value })) };
}

export function text(at: Span, parts: readonly Expression[]): Expression {
  return { ...place(at), kind: "text", parts };
}

const ESCAPES = new Map(Object.entries({ n: "\n", t: "\t", r: "\r", b: "\b", f: "\f" }));

/** Undefined if it has an escape that the languages do not agree on. */
export function unescape(written: string): string | undefined {
  if (/\\[^"'\\$?ntrbfu]/.test(written.replaceAll("\\\\", ""))) return undefined;
  return written.replace(/\\(?:u([\da-fA-F]{4})|(.))/g, (_, code: string | undefined, letter: string) =>
    code ? String.fromCharCode(parseInt(code, 16)) : (ESCAPES.get(letter) ?? letter),
  );
}

/** `1_000L`, `1'000u`, `0.5f`, `0x10` or `010`. */
function parseNumber(written: string): number | undefined {
  const bare = written.replace(/[_']/g, "");
  const digits = bare.replace(/^0[xb]/i.test(bare) ? /[ul]{1,3}$/i : /[ulfd]{1,3}$/i, "");
  const value = /^0\d+[ul]*$/i.test(bare) ? parseInt(digits, 8) : Number(digits);
  return digits !== "" && Number.isFinite(value) ? value : undefined;
}

const WORDS = new Map(Object.entries({ true: true, false: false, null: null, nullptr: null, NULL: null }));

/** A number, a truth value, null, or a string without interpolation. */
export function literal(at: Span): Expression {
  const written = at.file.text.slice(at.start, at.end);
  const [, raw, block, plain] = /^(?:R"\(([^]*)\)"|"""(.*)"""|"((?:\\.|[^"\\])*)")$/.exec(written) ?? [];
  const string = raw ?? block ?? (plain === undefined ? undefined : unescape(plain));
  const value = string ?? (WORDS.has(written) ? WORDS.get(written) : parseNumber(written));
  if (value === undefined) return other(at, "a literal of an unusual form");
  const isFloat = typeof value === "number" && /^(?!0x).*[.efd]/i.test(written);
  return isFloat ? { ...scalarOf(at, value), isFloat } : scalarOf(at, value);
}

/** Division is left out: whether it rounds depends on the types of its operands. */
const OPERATORS = new Map([
  ...["+", "-", "*", "<<", "<", "<=", ">", ">=", "==", "!="].map((sign) => [sign, sign] as const),
  ...Object.entries({ "&&": "and", "||": "or", "!": "not" }),
]);

export function operation(at: Span, sign: string, operands: readonly Expression[]): Expression {
  const operator = OPERATORS.get(sign);
  // Adding a pair to a collection adds one item, where Python would add two.
  if (!operator || operands.some(({ kind }) => kind === "list")) return other(at, `the operator ${sign}`, operands);
  return { ...place(at), kind: "operation", operator, operands };
}

/** `a.b.c`, or nothing if the expression is more than names. */
export function dottedPath(value: Expression): string {
  const names: string[] = [];
  for (; value.kind === "member" && names.length < 10; value = value.object) names.unshift(value.name);
  return value.kind === "name" ? [value.name, ...names].join(".") : "";
}

const MAP =
  /(^|\.)((Linked|Concurrent)?(Hash|Tree)?Map(\.empty)?|(m|mutableM|hashM|emptyM)ap(Of)?|newHashMap|unordered_map)$/;
/** These take keys and values in turn. */
const FLAT_MAP = /(^|\.)((Immutable)?Map\.of|singletonMap)$/;
const LIST = /(^|\.)(Seq|List|Array|Vector|(list|array)Of|asList|List\.of|singletonList|(make_)?pair|Pair|Tuple2)$/;
const EMPTY_LIST = /(^|\.)((Array|Linked)List|mutableListOf|std\.(vector|list))$/;
const TO_TEXT = /^(String\.valueOf|(Integer|Long)\.toString|std\.(to_)?string)$/;

/** An argument of a map's constructor: a pair, or another map. */
export function mapItem(value: Expression): Item {
  const [key, second] = value.kind === "list" && value.items.length === 2 ? value.items : [];
  return key && second ? { key: key.value, value: second.value } : { spreads: "entries", value };
}

function libraryCall(at: Span, callee: Expression, values: readonly Expression[]): Expression | undefined {
  const name = dottedPath(callee);
  const dict = (items: readonly Item[]): Expression => ({ ...place(at), kind: "dict", items });
  // A number is the capacity, and `xs.map(f)` makes no map.
  if (MAP.test(name) && !/^(?!std\.map)(.*\.)?map$/.test(name))
    return dict(values.filter(({ kind }) => kind !== "scalar").map(mapItem));
  if (FLAT_MAP.test(name)) return dict(values.flatMap((value, i) => (i % 2 ? { key: values[i - 1], value } : [])));
  if (LIST.test(name) || (EMPTY_LIST.test(name) && values.length === 0)) return list(at, values);
  if (values.length === 1 && TO_TEXT.test(name)) return text(at, values);
  const isToString = values.length === 0 && callee.kind === "member" && callee.name === "toString";
  return isToString ? text(at, [callee.object]) : undefined;
}

/** A call, or the collection or text that it makes. */
export function call(at: Span, callee: Expression, items: readonly Item[]): Expression {
  const values = items.flatMap(({ key, spreads, value }) => (key || spreads ? [] : [value]));
  const made = values.length === items.length ? libraryCall(at, callee, values) : undefined;
  return made ?? { ...place(at), kind: "call", callee, items };
}
