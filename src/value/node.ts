// The one tree of values. Data files parse to it, and programs and scripts evaluate to it.
import type { Problem } from "../model/finding.js";
import { lineOf, type Located, type Span, textOf } from "../model/source.js";
import type { Word } from "../model/word.js";
import { clip, quote } from "../model/wording.js";

export interface Scalar extends Span {
  readonly kind: "scalar";
  readonly value: string | number | boolean | null;
  /** Written without quotes or a tag, so its type was inferred from its text. */
  readonly plain: boolean;
  /** Of a text that was put together: where each of its characters is written. */
  readonly word?: Word;
  /** A program's `4.0`, which is the same number as `4` and prints differently. */
  readonly isFloat?: boolean;
}

export interface Entry {
  readonly name: string;
  readonly key: Scalar;
  readonly value: Node;
}

export interface Mapping extends Span {
  readonly kind: "mapping";
  /** The entries that count: merge keys are resolved, and of a repeated key only the last is here. */
  readonly entries: readonly Entry[];
  /**
   * Why it may have more keys. An entry that those could replace has an unknown value. If an `if` decides which further
   * keys it has, the `choices` of this are mappings of them.
   */
  readonly open?: Unknown;
}

export interface Sequence extends Span {
  readonly kind: "sequence";
  readonly items: readonly Node[];
  /** Why it may have more items, after these. */
  readonly open?: Unknown;
  /** The items that come after those. One whose `word` spreads stands for any number of items. */
  readonly after?: readonly Node[];
}

/** A value that cannot be read statically. It stands where it is used. */
export interface Unknown extends Span {
  readonly kind: "unknown";
  /** A clause that can follow "because": `it is a parameter of "train"`. */
  readonly why: string;
  /** Where that cause is written, if not here. */
  readonly cause?: Span;
  /** Of a text that is known in part, such as `tcp://$HOST:8786`. */
  readonly word?: Word;
  /** It is one of these few known values, as after an `if`. */
  readonly choices?: readonly Node[];
  /** Values that share this take their choices in step: all the first, or all the second. */
  readonly decidedBy?: object;
  /** The same value where it first arose. */
  readonly source?: Unknown;
  /** The variable or attribute that it was last read from, such as "client". */
  readonly heldIn?: string;
  /** Of a thing outside the program. `identityOf` says whether two are one object. */
  readonly origin?: Origin;
}

export type Origin =
  /** An imported or built-in name, with the full names that it may have: several after a star import. */
  | { readonly kind: "name"; readonly names: readonly string[] }
  | { readonly kind: "member"; readonly object: Unknown; readonly name: string; readonly nameAt: Span }
  | { readonly kind: "result"; readonly call: Call }
  /** A function or class of the project, as it is handed to outside code. */
  | { readonly kind: "function" | "class"; readonly name: string; readonly at?: Span }
  | { readonly kind: "parameter"; readonly name: string; readonly type?: Unknown };

/** A reason why code may not run exactly once. The code in one branch or loop shares the object. */
export interface Condition extends Span {
  readonly kind: "branch" | "loop" | "uncalled";
  /** The branches of one `if` share this, and exclude each other. */
  readonly among?: Span;
  /** Of a loop that is too long to follow: how often it runs, if that is known. */
  readonly rounds?: number;
}

/** A call of something outside the program. A decorator is called with what it decorates. */
export interface Call extends Span {
  readonly callee: Unknown;
  readonly args: Sequence;
  readonly keywords: Mapping;
  readonly result: Unknown;
  /** The outermost first. */
  readonly conditions: readonly Condition[];
}

/** A value with its place in the file. An alias is the very node that it refers to. */
export type Node = Scalar | Mapping | Sequence | Unknown;

/** A key written twice in one mapping. */
export interface Duplicate {
  readonly lost: Entry;
  readonly winner: Entry;
  /** The keys that its mapping stands under, the nearest first. */
  readonly parents?: readonly string[];
}

/** Why a text cannot be read. Parsers throw it internally, and return it as a value. */
export class SyntaxFault extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export function fail(at: Span, message: string, help: string): never {
  throw new SyntaxFault({ at, message, help });
}

/** A scalar whose type is written out, so that no rule about YAML's inference applies to it. */
export function scalarOf({ file, start, end }: Span, value: Scalar["value"]): Scalar {
  return { kind: "scalar", file, start, end, value, plain: false };
}

export function unknownAt({ file, start, end }: Span, why: string, cause?: Span): Unknown {
  return { kind: "unknown", file, start, end, why, cause };
}

/** The reason for an unknown verdict: `its amount of "gpu" cannot be read statically, because … (job.py:4)`. */
export function explainUnknown(subject: string, unknown: Node | undefined): string {
  if (unknown?.kind !== "unknown") return `${subject} cannot be read statically`;
  const place = unknown.cause ?? unknown;
  return `${subject} cannot be read statically, because ${unknown.why} (${place.file.path}:${lineOf(place)})`;
}

/** A word of a command as a value: a text, or an unknown with the reason of its first unknown stretch. */
export function wordToNode(word: Word): Scalar | Unknown {
  if (word.value !== undefined) return { ...scalarOf(word.at, word.value), word };
  const piece = word.pieces.find(({ reason }) => reason);
  const { why = "it is only known when it runs", cause = piece?.at } = piece?.reason ?? {};
  return { ...unknownAt(word.at, why, cause), word };
}

/** A mapping is made after those inside it, so their duplicates are the last in the list. */
function noteParents(written: readonly Entry[], duplicates: Duplicate[]): void {
  let place = written.length - 1;
  for (let index = duplicates.length - 1, inner; (inner = duplicates[index]); index--) {
    while ((written[place]?.key.start ?? -1) > inner.winner.key.start) place--;
    const parent = written[place];
    if (!parent) return;
    duplicates[index] = { ...inner, parents: [...(inner.parents ?? []), parent.name] };
  }
}

/** Makes a mapping in which the last of a repeated key wins, and notes the others in `duplicates`. */
export function mappingOf(at: Span, written: readonly Entry[], duplicates: Duplicate[]): Mapping {
  noteParents(written, duplicates);
  const last = new Map<string, Entry>();
  for (const entry of written) last.set(entry.name, entry);
  for (const lost of written) {
    const winner = last.get(lost.name);
    if (winner && winner !== lost) duplicates.push({ lost, winner });
  }
  const entries = last.size < written.length ? [...last.values()] : written;
  return { kind: "mapping", file: at.file, start: at.start, end: at.end, entries };
}

export function entriesOf(node: Node | undefined): readonly Entry[] {
  return node?.kind === "mapping" ? node.entries : [];
}

export function itemsOf(node: Node | undefined): readonly Node[] {
  return node?.kind === "sequence" ? node.items : [];
}

/** The entry at a path of keys. */
export function entryAt(node: Node | undefined, ...path: readonly string[]): Entry | undefined {
  let entry: Entry | undefined;
  for (const step of path) {
    entry = entriesOf(node).find(({ name }) => name === step);
    node = entry?.value;
  }
  return entry;
}

export function nodeAt(node: Node | undefined, ...path: readonly string[]): Node | undefined {
  return entryAt(node, ...path)?.value;
}

export function scalarValue(node: Node | undefined): Scalar["value"] | undefined {
  return node?.kind === "scalar" ? node.value : undefined;
}

export function stringAt(node: Node | undefined, ...path: readonly string[]): string | undefined {
  const value = scalarValue(entryAt(node, ...path)?.value);
  return typeof value === "string" ? value : undefined;
}

export function numberAt(node: Node | undefined, ...path: readonly string[]): number | undefined {
  const value = scalarValue(entryAt(node, ...path)?.value);
  return typeof value === "number" ? value : undefined;
}

/** The first of some keys whose value is not null, which most engines take for left out. */
export function statedAt(node: Node | undefined, ...keys: readonly string[]): Entry | undefined {
  return keys.map((key) => entryAt(node, key)).find((entry) => entry && scalarValue(entry.value) !== null);
}

/** A value that is a whole number, 0 or more. */
export function asCount(at: Node | undefined): Located<number> | undefined {
  const value = scalarValue(at);
  return at && typeof value === "number" && Number.isSafeInteger(value) && value >= 0 ? { value, at } : undefined;
}

/** Where to point at an entry's value: at the key if nothing follows it, or if the value is a whole block. */
export function valueSpan({ key, value }: Entry): Span {
  return value.kind === "scalar" && value.end > value.start ? value : key;
}

/** Whether a value is written right after its key, on one line, with no anchor, alias or tag: a fix may replace it. */
export function standsAlone({ key, value }: Entry): boolean {
  const between = key.file.text.slice(key.end, Math.min(value.start, key.end + 200));
  return value.start > key.start && /^\s*[:=]\s*$/.test(between) && !/[\r\n]/.test(textOf(value));
}

/** A value as a message names it: `the text "2"`, `a list`. */
export function describe(node: Node): string {
  if (node.kind === "unknown") return "a value that cannot be read";
  if (node.kind !== "scalar") return node.kind === "mapping" ? "a mapping" : "a list";
  if (typeof node.value === "string") return `the text ${quote(node.value)}`;
  if (node.value === null) return node.end > node.start ? "null" : "empty";
  const written = clip(textOf(node));
  return typeof node.value === "boolean" ? `the boolean ${written}` : written;
}

/** Ordinary JavaScript values as a tree, all of which stands at one place. */
export function treeOf(plain: unknown, at: Span): Node {
  const { file, start, end } = at;
  if (Array.isArray(plain)) return { kind: "sequence", file, start, end, items: plain.map((item) => treeOf(item, at)) };
  if (typeof plain !== "object" || plain === null) return scalarOf(at, (plain ?? null) as Scalar["value"]);
  const entries = Object.entries(plain).flatMap(([name, value]) =>
    value === undefined ? [] : { name, key: scalarOf(at, name), value: treeOf(value, at) },
  );
  return { kind: "mapping", file, start, end, entries };
}

/** The tree as ordinary JavaScript values. */
export function toPlain(node: Node): unknown {
  if (node.kind === "unknown") return undefined;
  if (node.kind === "scalar") return node.value;
  if (node.kind === "sequence") return node.items.map(toPlain);
  const plain: Record<string, unknown> = {};
  for (const { name, value } of node.entries) {
    // Assigning to `__proto__` would set the prototype, and it must be a name like any other.
    if (name === "__proto__") Object.defineProperty(plain, name, { value: toPlain(value), enumerable: true });
    else plain[name] = toPlain(value);
  }
  return plain;
}

/** The items of a list. A single value is a list of one. */
export function listIn(node: Node | undefined): readonly Node[] {
  return node?.kind === "sequence" ? node.items : node ? [node] : [];
}
