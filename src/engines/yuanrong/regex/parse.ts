// Parses a pattern as libstdc++ does, and says why it would refuse one. Its std::regex works on bytes.
import { quote } from "../../../model/wording.js";

/** A set of byte values, one bit each. `std::regex` works on bytes, so `.` takes half of an `é`. */
export type ByteSet = bigint;

export const EVERY_BYTE: ByteSet = (1n << 256n) - 1n;

/** A text's UTF-8 encoding, with one character for each byte. */
export function utf8(text: string): string {
  return Buffer.from(text, "utf8").toString("latin1");
}

export function only(byte: string): ByteSet {
  return 1n << BigInt(byte.charCodeAt(0));
}

export function has(set: ByteSet, byte: string): boolean {
  return (set & only(byte)) !== 0n;
}

/** The bytes of the given ranges, each written as its first and last byte: `ranges("az09")`. */
export function ranges(bounds: string): ByteSet {
  let set = 0n;
  for (let at = 0; at < bounds.length; at += 2) set |= (only(bounds.charAt(at + 1)) << 1n) - only(bounds.charAt(at));
  return set;
}

/** The classes of the "C" locale. */
const CLASSES: readonly (readonly [name: RegExp, bounds: string])[] = [
  [/^(d|digit)$/i, "09"],
  [/^w$/i, "09AZaz__"],
  [/^(s|space)$/i, "\t\r  "],
  [/^alnum$/i, "09AZaz"],
  [/^alpha$/i, "AZaz"],
  [/^blank$/i, "\t\t  "],
  [/^cntrl$/i, "\0\x1f\x7f\x7f"],
  [/^graph$/i, "!~"],
  [/^lower$/i, "az"],
  [/^print$/i, " ~"],
  [/^punct$/i, "!/:@[`{~"],
  [/^upper$/i, "AZ"],
  [/^xdigit$/i, "09AFaf"],
];

export const WORD: ByteSet = ranges("09AZaz__");

function namedClass(name: string): ByteSet | undefined {
  return CLASSES.flatMap(([pattern, bounds]) => (pattern.test(name) ? ranges(bounds) : []))[0];
}

/** POSIX's names for the ASCII characters other than letters: a run of names, by the code of its first. */
const COLLATING_NAMES: readonly (readonly [number, string])[] = [
  [0, "NUL SOH STX ETX EOT ENQ ACK alert backspace tab newline vertical-tab form-feed carriage-return SO SI"],
  [16, "DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4 IS3 IS2 IS1"],
  [32, "space exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand apostrophe"],
  [40, "left-parenthesis right-parenthesis asterisk plus-sign comma hyphen period slash"],
  [48, "zero one two three four five six seven eight nine"],
  [58, "colon semicolon less-than-sign equals-sign greater-than-sign question-mark commercial-at"],
  [91, "left-square-bracket backslash right-square-bracket circumflex underscore grave-accent"],
  [123, "left-curly-bracket vertical-line right-curly-bracket tilde DEL"],
];

/** The character that `[.name.]` or `[=name=]` stands for. */
function collatingElement(name: string): string | undefined {
  if (/^[A-Za-z]$/.test(name)) return name;
  for (const [first, names] of COLLATING_NAMES) {
    const index = names.split(" ").indexOf(name);
    if (index >= 0) return String.fromCharCode(first + index);
  }
  return undefined;
}

/** A half-open range of offsets into the pattern's text. */
interface Extent {
  readonly start: number;
  readonly end: number;
}

export type RegexAnchor = "^" | "$" | "\\b" | "\\B";

/** One alternative: terms that match one after another. */
export interface Branch extends Extent {
  readonly kind: "branch";
  readonly terms: readonly Term[];
}

/** A pair of parentheses, or the whole pattern. */
export interface Group extends Extent {
  readonly kind: "group";
  readonly branches: readonly Branch[];
  /** Its number, if it captures. */
  readonly capture?: number;
}

export interface Repeat extends Extent {
  readonly kind: "repeat";
  readonly body: Term;
  readonly min: number;
  readonly max: number;
  readonly lazy: boolean;
}

export interface Lookahead extends Extent {
  readonly kind: "lookahead";
  readonly body: Group;
  readonly negative: boolean;
}

export type Term =
  | Group
  | Repeat
  | Lookahead
  | (Extent & { readonly kind: "byte"; readonly set: ByteSet })
  | (Extent & { readonly kind: "anchor"; readonly anchor: RegexAnchor })
  | (Extent & { readonly kind: "backreference"; readonly group: number });

export type RegexPart = Term | Branch;

export interface RegexPattern {
  readonly root: Group;
  readonly hasBackreference: boolean;
}

/** Why a pattern does not compile. The parser throws it inside, and hands it out as a value. */
export class RegexFault extends Error {
  constructor(
    message: string,
    readonly help: string,
  ) {
    super(message);
  }
}

/** A part and all that it holds, outermost first. A lookahead's inside is left out, since it consumes nothing. */
export function listParts(root: RegexPart): RegexPart[] {
  const parts = [root];
  for (const part of parts) {
    if (part.kind === "repeat") parts.push(part.body);
    else if (part.kind === "group" || part.kind === "branch")
      parts.push(...("terms" in part ? part.terms : part.branches));
  }
  return parts;
}

/** A place in a pattern's bytes, and what has been read up to there. */
class Cursor {
  readonly bytes: string;
  index = 0;
  groups = 0;
  /** The groups that a back-reference may name: libstdc++ allows only those that are already closed. */
  readonly closed = new Set<number>();
  hasBackreference = false;
  /** For each byte, its offset in `source`. */
  private readonly offsets: number[];

  constructor(readonly source: string) {
    this.bytes = utf8(source);
    this.offsets = [...source.matchAll(/[^]/gu)].flatMap((one) => Array.from(utf8(one[0]), () => one.index));
  }

  get offset(): number {
    return this.offsets[this.index] ?? this.source.length;
  }

  /** Empty at the end. */
  get next(): string {
    return this.bytes.charAt(this.index);
  }

  /** Moves past what a sticky expression matches, if it does. */
  match(sticky: RegExp): RegExpExecArray | null {
    sticky.lastIndex = this.index;
    const match = sticky.exec(this.bytes);
    if (match) this.index += match[0].length;
    return match;
  }

  /** Moves past a text if it comes next, and by default past the next byte. Returns what it took. */
  take(text = this.next): string {
    if (!this.bytes.startsWith(text, this.index)) return "";
    this.index += text.length;
    return text;
  }
}

/** One byte, or a class of them such as `\d`. */
type Member = string | ByteSet;

const CONTROLS: Readonly<Record<string, string>> = { 0: "\0", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Reads what follows a backslash. An escape that libstdc++ does not know stands for its own letter. */
function takeEscape(cursor: Cursor): Member {
  const letter = cursor.take();
  if (letter === "") throw new RegexFault("it ends with a backslash", "remove the backslash");
  if (letter === "c") {
    // libstdc++ takes the next character as it is, not as a control character.
    if (cursor.next === "") throw new RegexFault(`no letter follows "\\c"`, "remove the backslash");
    return cursor.take();
  }
  if (letter === "x" || letter === "u") {
    const digits = cursor.match(letter === "x" ? /[\da-f]{2}/iy : /[\da-f]{4}/iy);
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
  const start = cursor.offset;
  const mark = cursor.match(/\[([:.=])/y)?.[1];
  if (mark === undefined) return undefined;
  const end = cursor.bytes.indexOf(mark, cursor.index);
  if (end < 0 || cursor.bytes.charAt(end + 1) !== "]")
    throw new RegexFault(`"[${mark}" is not closed by "${mark}]"`, `close it, or write "\\[" for a plain bracket`);
  const name = cursor.bytes.slice(cursor.index, end);
  cursor.index = end + 2;
  const member = mark === ":" ? namedClass(name) : collatingElement(name);
  if (member === undefined) {
    const written = quote(cursor.source.slice(start, cursor.offset));
    throw new RegexFault(`there is no class ${written}`, "use one such as [:digit:], [:alpha:] or [:alnum:]");
  }
  return mark === "=" && typeof member === "string" ? only(member.toLowerCase()) | only(member.toUpperCase()) : member;
}

function takeMember(cursor: Cursor): Member {
  if (cursor.next === "") throw new RegexFault(`a "[" is never closed`, `add the missing "]"`);
  if (!cursor.take("\\")) return cursor.take();
  if (/[1-9B]/.test(cursor.next))
    throw new RegexFault(`"\\${cursor.next}" cannot stand inside brackets`, "remove the backslash");
  return takeEscape(cursor);
}

/** `char` is signed on x86-64, so bytes above 127 sort first. */
function signed(byte: string): number {
  return (byte.charCodeAt(0) << 24) >> 24;
}

function takeRange(cursor: Cursor, first: Member): ByteSet {
  const last = takeNamed(cursor) === undefined ? takeMember(cursor) : undefined;
  if (typeof first !== "string" || typeof last !== "string")
    throw new RegexFault("a range in brackets starts or ends with a class", LITERAL_DASH);
  if (signed(first) > signed(last))
    throw new RegexFault(`the range ${quote(`${first}-${last}`)} runs backwards`, `swap its ends; ${LITERAL_DASH}`);
  return ranges(first <= last ? first + last : `${first}\xff\0${last}`);
}

/** Reads a bracket expression, after its `[`. As in JavaScript, `[]` is empty and `[^]` is everything. */
function takeBracket(cursor: Cursor): ByteSet {
  const negated = cursor.take("^");
  let set = 0n;
  while (!cursor.take("]")) {
    const member = takeNamed(cursor) ?? takeMember(cursor);
    if (cursor.match(/-(?!\])/y)) set |= takeRange(cursor, member);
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

const ANCHORS: readonly RegexAnchor[] = ["^", "$", "\\b", "\\B"];

function refuseExtension(cursor: Cursor): never {
  if (cursor.match(/<[=!]/y)) throw new RegexFault("std::regex has no lookbehind", "list the models: (A|B)");
  if (cursor.match(/P?</y)) throw new RegexFault("std::regex has no named groups", "use plain parentheses");
  if (cursor.match(/[a-z-]+[:)]/y))
    throw new RegexFault("std::regex has no inline flags", "remove the flag; for either letter case, write [Aa]");
  throw new RegexFault(`"(?" must be followed by ":", "=" or "!"`, `remove the "?"`);
}

function takeBranches(cursor: Cursor): Branch[] {
  const branches: Branch[] = [];
  do {
    const start = cursor.offset;
    const terms: Term[] = [];
    while (!["", "|", ")"].includes(cursor.next)) terms.push(takeTerm(cursor));
    branches.push({ kind: "branch", terms, start, end: cursor.offset });
  } while (cursor.take("|"));
  return branches;
}

function takeGroup(cursor: Cursor, start: number, capture?: number): Group {
  const branches = takeBranches(cursor);
  if (!cursor.take(")")) throw new RegexFault(`a "(" is never closed`, `add the missing ")"`);
  if (capture !== undefined) cursor.closed.add(capture);
  return { kind: "group", branches, capture, start, end: cursor.offset };
}

function takeByte(cursor: Cursor): ByteSet {
  const byte = cursor.take();
  if ("*+?{".includes(byte))
    throw new RegexFault(`"${byte}" has nothing to repeat`, `remove it; for any text, write ".*"`);
  if (byte === ".") return EVERY_BYTE ^ only("\n") ^ only("\r");
  if (byte === "[") return takeBracket(cursor);
  if (byte !== "\\") return only(byte);
  if (cursor.match(/p\{[a-z]/iy))
    throw new RegexFault("std::regex has no Unicode properties", "use \\d, \\w or a class such as [[:alpha:]]");
  const member = takeEscape(cursor);
  return typeof member === "string" ? only(member) : member;
}

function takeAtom(cursor: Cursor, start: number): Term {
  if (cursor.take("(?:")) return takeGroup(cursor, start);
  if (cursor.take("(?")) refuseExtension(cursor);
  if (cursor.take("(")) return takeGroup(cursor, start, ++cursor.groups);
  const reference = cursor.match(/\\([1-9]\d*)/y);
  if (!reference) return { kind: "byte", set: takeByte(cursor), start, end: cursor.offset };
  const group = Number(reference[1]);
  if (!cursor.closed.has(group))
    throw new RegexFault(`"${reference[0]}" refers to no group that is closed before it`, "remove the backslash");
  cursor.hasBackreference = true;
  return { kind: "backreference", group, start, end: cursor.offset };
}

function takeBounds(cursor: Cursor): Pick<Repeat, "min" | "max"> | undefined {
  if (cursor.take("*")) return { min: 0, max: Infinity };
  if (cursor.take("+")) return { min: 1, max: Infinity };
  if (cursor.take("?")) return { min: 0, max: 1 };
  if (!cursor.take("{")) return undefined;
  if (cursor.next === ",") throw new RegexFault("a count in braces lacks its lower bound", `write "{0," for "{,"`);
  const counts = cursor.match(/(\d+)(?:,(\d*))?\}/y);
  if (!counts)
    throw new RegexFault(`a "{" starts no count such as {3} or {1,3}`, `complete the count; for a choice, write (A|B)`);
  const [written, least, most = least] = counts;
  const bounds = { min: Number(least), max: most === "" ? Infinity : Number(most) };
  if (bounds.min > bounds.max) throw new RegexFault(`the count "{${written}" runs backwards`, "swap its numbers");
  return bounds;
}

function takeTerm(cursor: Cursor): Term {
  const start = cursor.offset;
  const anchor = ANCHORS.find((text) => cursor.take(text));
  if (anchor) return { kind: "anchor", anchor, start, end: cursor.offset };
  const look = cursor.match(/\(\?[=!]/y);
  if (look) {
    const body = takeGroup(cursor, start);
    return { kind: "lookahead", body, negative: look[0] === "(?!", start, end: body.end };
  }
  let term = takeAtom(cursor, start);
  // Unlike JavaScript, libstdc++ lets quantifiers stack: `.*+` is `(.*)+`.
  for (let bounds = takeBounds(cursor); bounds; bounds = takeBounds(cursor)) {
    term = { kind: "repeat", body: term, ...bounds, lazy: !!cursor.take("?"), start, end: cursor.offset };
  }
  return term;
}

/**
 * Parses the ECMAScript grammar of libstdc++'s `std::regex`, which is not JavaScript's.
 * It recurses once for each level of nesting, so callers keep to `LIMITS.patternLength`.
 */
export function parseRegex(source: string): RegexPattern | RegexFault {
  const cursor = new Cursor(source);
  try {
    const root: Group = { kind: "group", branches: takeBranches(cursor), start: 0, end: source.length };
    if (cursor.next === ")") return new RegexFault(`a ")" closes nothing`, `remove it, or add the missing "("`);
    if (!fitsStateLimit(root)) return new RegexFault("its counts are too large", `lower them, or use "+"`);
    return { root, hasBackreference: cursor.hasBackreference };
  } catch (error) {
    if (error instanceof RegexFault) return error;
    throw error;
  }
}
