// A parsed pattern of libstdc++'s std::regex, which works on bytes.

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

export function namedClass(name: string): ByteSet | undefined {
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
export function collatingElement(name: string): string | undefined {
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
