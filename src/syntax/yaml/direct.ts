import type { SourceFile } from "../../model/source.js";
import { type Duplicate, type Entry, mappingOf, type Node, type Scalar } from "../../value/node.js";
import { plainValue } from "./scalars.js";

/*
 * Most files are block mappings of one-line scalars. Their tree is built straight from their lines, at a fraction of
 * the `yaml` package's cost. Every function gives up on anything else, faults included, and the package takes over;
 * a property test holds the two to the same result.
 */

const QUOTED = String.raw`"[^"\\\r\n\t]{0,400}"|'[^'\r\n\t]{0,400}'`;
const BLANK_LINES = String.raw`(?: *(?:#.*)?\r?\n){0,1000}`;
const KEY = new RegExp(String.raw`(?:[\w.+/][\w.+/-]{0,400}|${QUOTED})(?=:(?: |\r?\n))`, "y");
const VALUE = new RegExp(String.raw`[\w.+/][^\s:#]*(?:(?: +|:)[^\s:#]+){0,40}|${QUOTED}`, "y");
const LINE_END = new RegExp(String.raw` *(?:(?<= )#.*)?(?:\r?\n${BLANK_LINES}|$)`, "y");
const HEAD = new RegExp(String.raw`(?:${BLANK_LINES}---\r?\n)?${BLANK_LINES}`, "y");
/** It bounds the depth. */
const LAST_COLUMN = 48;

/** Where the next token is, and where its line starts. */
interface Cursor {
  readonly file: SourceFile;
  readonly duplicates: Duplicate[];
  at: number;
  margin: number;
}

function skipSpaces(cursor: Cursor, from: number): void {
  const { text } = cursor.file;
  for (cursor.at = from; cursor.at < text.length && text[cursor.at] === " ";) cursor.at++;
}

/** Moves to the first token of a line, past what a pattern matches at an offset. */
function startLine(cursor: Cursor, pattern: RegExp, offset: number): boolean {
  pattern.lastIndex = offset;
  if (!pattern.test(cursor.file.text)) return false;
  skipSpaces(cursor, (cursor.margin = pattern.lastIndex));
  return true;
}

/** Of the next token; -1 at the end. */
function columnOf({ file, at, margin }: Cursor): number {
  return at < file.text.length ? at - margin : -1;
}

function isDash({ file, at }: Cursor): boolean {
  return file.text.startsWith("- ", at);
}

function scalarAt({ file, at: start }: Cursor, pattern: RegExp): Scalar | undefined {
  pattern.lastIndex = start;
  if (!pattern.test(file.text)) return undefined;
  const source = file.text.slice(start, pattern.lastIndex);
  const plain = source[0] !== '"' && source[0] !== "'";
  const value = plain ? plainValue(source) : source.slice(1, -1);
  return { kind: "scalar", file, start, end: start + source.length, value, plain };
}

/** What follows a key or a dash in a column: a scalar on its line, or a block below. */
function takeValue(cursor: Cursor, column: number, afterKey: boolean): Node | undefined {
  const scalar = scalarAt(cursor, VALUE);
  if (!startLine(cursor, LINE_END, scalar?.end ?? cursor.at)) return undefined;
  if (scalar) return scalar;
  // A list may stand in its key's own column.
  if (columnOf(cursor) < (afterKey && isDash(cursor) ? column : column + 1)) return undefined;
  return isDash(cursor) ? takeSequence(cursor) : takeMapping(cursor);
}

function takeSequence(cursor: Cursor): Node | undefined {
  const { file, at: start } = cursor;
  const column = columnOf(cursor);
  const items: Node[] = [];
  let item;
  while (column <= LAST_COLUMN && columnOf(cursor) === column && isDash(cursor)) {
    skipSpaces(cursor, cursor.at + 1);
    item = scalarAt(cursor, KEY) ? takeMapping(cursor) : takeValue(cursor, column, false);
    if (!item) return undefined;
    items.push(item);
  }
  return item && { kind: "sequence", file, start, end: item.end, items };
}

function takeMapping(cursor: Cursor): Node | undefined {
  const { file, at: start } = cursor;
  const column = columnOf(cursor);
  const entries: Entry[] = [];
  let value;
  while (column <= LAST_COLUMN && columnOf(cursor) === column) {
    const key = scalarAt(cursor, KEY);
    if (typeof key?.value !== "string") return undefined;
    skipSpaces(cursor, key.end + 1);
    value = takeValue(cursor, column, true);
    if (!value) return undefined;
    entries.push({ name: key.value, key, value });
  }
  return value && mappingOf({ file, start, end: value.end }, entries, cursor.duplicates);
}

/** The tree of a file that is one simple document; undefined for any other. */
export function buildDirectly(file: SourceFile): { root: Node; duplicates: readonly Duplicate[] } | undefined {
  const cursor: Cursor = { file, duplicates: [], at: 0, margin: 0 };
  startLine(cursor, HEAD, 0);
  const root = takeMapping(cursor);
  return root && columnOf(cursor) < 0 ? { root, duplicates: cursor.duplicates } : undefined;
}
