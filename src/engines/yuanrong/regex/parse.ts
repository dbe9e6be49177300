// Parses a pattern as libstdc++ does, and says why it would refuse one.
import { quote } from "../../../model/wording.js";
import {
  type Branch,
  type ByteSet,
  collatingElement,
  EVERY_BYTE,
  type Group,
  namedClass,
  only,
  ranges,
  type RegexAnchor,
  RegexFault,
  type RegexPart,
  type RegexPattern,
  type Repeat,
  type Term,
  utf8,
} from "./pattern.js";

/** A place in a pattern's bytes. */
export interface Cursor {
  readonly source: string;
  readonly bytes: string;
  /** For each byte, and for the end, its offset in `source`. */
  readonly offsets: readonly number[];
  index: number;
}

function cursorOn(source: string): Cursor {
  const offsets: number[] = [];
  let offset = 0;
  for (const character of source) {
    for (let left = Buffer.byteLength(character); left > 0; left--) offsets.push(offset);
    offset += character.length;
  }
  offsets.push(offset);
  return { source, bytes: utf8(source), offsets, index: 0 };
}

function offsetOf(cursor: Cursor): number {
  return cursor.offsets[cursor.index] ?? cursor.source.length;
}

/** The next byte; empty at the end. */
function peek(cursor: Cursor): string {
  return cursor.bytes.charAt(cursor.index);
}

function take(cursor: Cursor): string {
  const byte = peek(cursor);
  cursor.index += byte.length;
  return byte;
}

/** Moves past what a sticky expression matches, if it does. */
function takeMatch(cursor: Cursor, sticky: RegExp): RegExpExecArray | null {
  sticky.lastIndex = cursor.index;
  const match = sticky.exec(cursor.bytes);
  if (match) cursor.index += match[0].length;
  return match;
}

function takeIf(cursor: Cursor, text: string): boolean {
  const found = cursor.bytes.startsWith(text, cursor.index);
  if (found) cursor.index += text.length;
  return found;
}

/** One byte, or a class of them such as `\d`. */
export type Member = string | ByteSet;

const CONTROLS: Readonly<Record<string, string>> = { 0: "\0", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Reads what follows a backslash. An escape that libstdc++ does not know stands for its own letter. */
function takeEscape(cursor: Cursor): Member {
  const letter = take(cursor);
  if (letter === "") throw new RegexFault("it ends with a backslash", "remove the backslash");
  if (letter === "c") {
    // libstdc++ takes the next character as it is, not as a control character.
    if (peek(cursor) === "") throw new RegexFault(`no letter follows "\\c"`, "remove the backslash");
    return take(cursor);
  }
  if (letter === "x" || letter === "u") {
    const digits = takeMatch(cursor, letter === "x" ? /[\da-f]{2}/iy : /[\da-f]{4}/iy);
    if (digits) return String.fromCharCode(parseInt(digits[0], 16) & 0xff);
    const count = letter === "x" ? "two" : "four";
    throw new RegexFault(`"\\${letter}" needs ${count} hexadecimal digits`, "add the digits, or remove the backslash");
  }
  const set = namedClass(letter);
  if (set !== undefined) return letter < "a" ? EVERY_BYTE ^ set : set;
  return CONTROLS[letter] ?? letter;
}

const LITERAL_DASH = `to match a "-", put it last in the brackets`;

/** Reads `[:digit:]`, `[.a.]` or `[=a=]`, if one comes next. */
function takeNamed(cursor: Cursor): Member | undefined {
  const start = offsetOf(cursor);
  const mark = takeMatch(cursor, /\[([:.=])/y)?.[1];
  if (mark === undefined) return undefined;
  const end = cursor.bytes.indexOf(mark, cursor.index);
  if (end < 0 || cursor.bytes.charAt(end + 1) !== "]") {
    throw new RegexFault(`"[${mark}" is not closed by "${mark}]"`, `close it, or write "\\[" for a plain bracket`);
  }
  const name = cursor.bytes.slice(cursor.index, end);
  cursor.index = end + 2;
  const member = mark === ":" ? namedClass(name) : collatingElement(name);
  if (member === undefined) {
    const written = quote(cursor.source.slice(start, offsetOf(cursor)));
    throw new RegexFault(`there is no class ${written}`, "use one such as [:digit:], [:alpha:] or [:alnum:]");
  }
  return mark === "=" && typeof member === "string" ? only(member.toLowerCase()) | only(member.toUpperCase()) : member;
}

function takeMember(cursor: Cursor): Member {
  if (peek(cursor) === "") throw new RegexFault(`a "[" is never closed`, `add the missing "]"`);
  if (!takeIf(cursor, "\\")) return take(cursor);
  if (/[1-9B]/.test(peek(cursor))) {
    throw new RegexFault(`"\\${peek(cursor)}" cannot stand inside brackets`, "remove the backslash");
  }
  return takeEscape(cursor);
}

/** `char` is signed on x86-64, so bytes above 127 sort first. */
function signed(byte: string): number {
  return (byte.charCodeAt(0) << 24) >> 24;
}

function takeRange(cursor: Cursor, first: Member): ByteSet {
  const last = takeNamed(cursor) === undefined ? takeMember(cursor) : undefined;
  if (typeof first !== "string" || typeof last !== "string") {
    throw new RegexFault("a range in brackets starts or ends with a class", LITERAL_DASH);
  }
  if (signed(first) > signed(last)) {
    throw new RegexFault(`the range ${quote(`${first}-${last}`)} runs backwards`, `swap its ends; ${LITERAL_DASH}`);
  }
  return ranges(first <= last ? first + last : `${first}\xff\0${last}`);
}

/** Reads a bracket expression, after its `[`. As in JavaScript, `[]` is empty and `[^]` is everything. */
function takeBracket(cursor: Cursor): ByteSet {
  const negated = takeIf(cursor, "^");
  let set = 0n;
  while (!takeIf(cursor, "]")) {
    const member = takeNamed(cursor) ?? takeMember(cursor);
    if (takeMatch(cursor, /-(?!\])/y)) set |= takeRange(cursor, member);
    else set |= typeof member === "string" ? only(member) : member;
  }
  return negated ? EVERY_BYTE ^ set : set;
}

/** `_GLIBCXX_REGEX_STATE_LIMIT`: libstdc++ refuses a pattern whose automaton has more states. */
const STATE_LIMIT = 100_000;

/** Whether libstdc++, which makes a copy for each repetition in braces, can build a pattern. It errs towards yes. */
function fitsStateLimit(root: Group): boolean {
  let fits = true;
  const sum = (parts: readonly RegexPart[]): number => parts.reduce((total, part) => total + states(part), 0);
  const count = (part: RegexPart): number => {
    if (part.kind === "branch") return sum(part.terms) + 1;
    if (part.kind === "group") return sum(part.branches) + 2 * part.branches.length - (part.capture ? 0 : 1);
    if (part.kind === "lookahead") return states(part.body) + 1;
    if (part.kind !== "repeat") return 1;
    const body = states(part.body);
    if (part.max === Infinity) return Math.max(1, part.min) * body + 1;
    return part.max * body + (part.max - part.min) + 1;
  };
  const states = (part: RegexPart): number => {
    const total = count(part);
    fits &&= total <= STATE_LIMIT;
    return total;
  };
  states(root);
  return fits;
}

interface PatternParser extends Cursor {
  groups: number;
  /** The groups that a back-reference may name: libstdc++ allows only those that are already closed. */
  readonly closed: Set<number>;
  hasBackreference: boolean;
}

const ANCHORS: readonly RegexAnchor[] = ["^", "$", "\\b", "\\B"];

function refuseExtension(parser: PatternParser): never {
  if (takeMatch(parser, /<[=!]/y)) throw new RegexFault("std::regex has no lookbehind", "list the models: (A|B)");
  if (takeMatch(parser, /P?</y)) throw new RegexFault("std::regex has no named groups", "use plain parentheses");
  if (takeMatch(parser, /[a-z-]+[:)]/y)) {
    throw new RegexFault("std::regex has no inline flags", "remove the flag; for either letter case, write [Aa]");
  }
  throw new RegexFault(`"(?" must be followed by ":", "=" or "!"`, `remove the "?"`);
}

function takeBranches(parser: PatternParser): Branch[] {
  const branches: Branch[] = [];
  do {
    const start = offsetOf(parser);
    const terms: Term[] = [];
    while (!["", "|", ")"].includes(peek(parser))) terms.push(takeTerm(parser));
    branches.push({ kind: "branch", terms, start, end: offsetOf(parser) });
  } while (takeIf(parser, "|"));
  return branches;
}

function takeGroup(parser: PatternParser, start: number, capture?: number): Group {
  const branches = takeBranches(parser);
  if (!takeIf(parser, ")")) throw new RegexFault(`a "(" is never closed`, `add the missing ")"`);
  if (capture !== undefined) parser.closed.add(capture);
  return { kind: "group", branches, capture, start, end: offsetOf(parser) };
}

function takeByte(parser: PatternParser): ByteSet {
  const byte = take(parser);
  if ("*+?{".includes(byte)) {
    throw new RegexFault(`"${byte}" has nothing to repeat`, `remove it; for any text, write ".*"`);
  }
  if (byte === ".") return EVERY_BYTE ^ only("\n") ^ only("\r");
  if (byte === "[") return takeBracket(parser);
  if (byte !== "\\") return only(byte);
  if (takeMatch(parser, /p\{[a-z]/iy)) {
    throw new RegexFault("std::regex has no Unicode properties", "use \\d, \\w or a class such as [[:alpha:]]");
  }
  const member = takeEscape(parser);
  return typeof member === "string" ? only(member) : member;
}

function takeAtom(parser: PatternParser, start: number): Term {
  if (takeIf(parser, "(?:")) return takeGroup(parser, start);
  if (takeIf(parser, "(?")) refuseExtension(parser);
  if (takeIf(parser, "(")) return takeGroup(parser, start, ++parser.groups);
  const reference = takeMatch(parser, /\\([1-9]\d*)/y);
  if (!reference) return { kind: "byte", set: takeByte(parser), start, end: offsetOf(parser) };
  const group = Number(reference[1]);
  if (!parser.closed.has(group)) {
    throw new RegexFault(`"${reference[0]}" refers to no group that is closed before it`, "remove the backslash");
  }
  parser.hasBackreference = true;
  return { kind: "backreference", group, start, end: offsetOf(parser) };
}

function takeBounds(parser: PatternParser): Pick<Repeat, "min" | "max"> | undefined {
  if (takeIf(parser, "*")) return { min: 0, max: Infinity };
  if (takeIf(parser, "+")) return { min: 1, max: Infinity };
  if (takeIf(parser, "?")) return { min: 0, max: 1 };
  if (!takeIf(parser, "{")) return undefined;
  if (peek(parser) === ",") throw new RegexFault("a count in braces lacks its lower bound", `write "{0," for "{,"`);
  const counts = takeMatch(parser, /(\d+)(?:,(\d*))?\}/y);
  if (!counts) {
    throw new RegexFault(`a "{" starts no count such as {3} or {1,3}`, `complete the count; for a choice, write (A|B)`);
  }
  const [written, least, most = least] = counts;
  const bounds = { min: Number(least), max: most === "" ? Infinity : Number(most) };
  if (bounds.min > bounds.max) throw new RegexFault(`the count "{${written}" runs backwards`, "swap its numbers");
  return bounds;
}

function takeTerm(parser: PatternParser): Term {
  const start = offsetOf(parser);
  const anchor = ANCHORS.find((text) => takeIf(parser, text));
  if (anchor) return { kind: "anchor", anchor, start, end: offsetOf(parser) };
  const look = takeMatch(parser, /\(\?[=!]/y);
  if (look) {
    const body = takeGroup(parser, start);
    return { kind: "lookahead", body, negative: look[0] === "(?!", start, end: body.end };
  }
  let term = takeAtom(parser, start);
  // Unlike JavaScript, libstdc++ lets quantifiers stack: `.*+` is `(.*)+`.
  for (let bounds = takeBounds(parser); bounds; bounds = takeBounds(parser)) {
    term = { kind: "repeat", body: term, ...bounds, lazy: takeIf(parser, "?"), start, end: offsetOf(parser) };
  }
  return term;
}

/**
 * Parses the ECMAScript grammar of libstdc++'s `std::regex`, which is not JavaScript's.
 * It recurses once for each level of nesting, so callers keep to `LIMITS.patternLength`.
 */
export function parseRegex(source: string): RegexPattern | RegexFault {
  const parser: PatternParser = { ...cursorOn(source), groups: 0, closed: new Set(), hasBackreference: false };
  try {
    const root: Group = { kind: "group", branches: takeBranches(parser), start: 0, end: source.length };
    if (peek(parser) === ")") return new RegexFault(`a ")" closes nothing`, `remove it, or add the missing "("`);
    if (!fitsStateLimit(root)) return new RegexFault("its counts are too large", `lower them, or use "+"`);
    return { root, hasBackreference: parser.hasBackreference };
  } catch (error) {
    if (error instanceof RegexFault) return error;
    throw error;
  }
}
