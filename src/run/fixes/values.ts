// The values that a run reads, in every layer of its files, so that two runs can be compared.
import { append } from "../../model/lists.js";
import { inFile, type Span } from "../../model/source.js";
import type { Word } from "../../model/word.js";

/** A scalar, a constant, a property or a shell word. */
export interface ReadValue {
  /** Where it is used, in its file on disk. */
  readonly at: Span;
  readonly value: unknown;
  /** For a word: where its parts are written, which is elsewhere if a variable holds one. */
  readonly pieces: readonly Span[];
}

function isSpan(part: unknown): part is Span {
  return typeof part === "object" && part !== null && "file" in part && "start" in part && "end" in part;
}

function isWord(part: object): part is Word {
  return "pieces" in part && "text" in part && "at" in part;
}

/** Every syntax tree keeps its values as words, as spans with a `value`, or as a `value` beside an `at`. */
function leafOf(part: object): ReadValue | undefined {
  if (isWord(part)) return { at: inFile(part.at), value: part.text, pieces: part.pieces.map(({ at }) => inFile(at)) };
  if (!("value" in part) || typeof part.value === "object" || part.value === undefined) return undefined;
  const at = "at" in part ? part.at : part;
  return isSpan(at) ? { at: inFile(at), value: part.value, pieces: [] } : undefined;
}

function partsOf(part: object): Iterable<unknown> {
  if (Array.isArray(part) || part instanceof Map) return part.values();
  // An instance of a class is machinery and no part of a tree.
  return Object.getPrototypeOf(part) === Object.prototype && !isWord(part)
    ? Object.values(part as Record<string, unknown>)
    : [];
}

/** The values in what parsers and carriers yielded. */
export function collectValues(inputs: readonly unknown[]): ReadValue[] {
  const values: ReadValue[] = [];
  const parts = new Set(inputs);
  for (const part of parts) {
    if (typeof part !== "object" || part === null) continue;
    const leaf = leafOf(part);
    if (leaf) values.push(leaf);
    for (const inner of partsOf(part)) if (typeof inner === "object") parts.add(inner);
  }
  return values;
}

/** Groups values by a name for their place. A loop, or a second reading of a template, puts several at one place. */
export function groupValues(values: readonly ReadValue[], placeOf: (at: Span) => string): Map<string, ReadValue[]> {
  const groups = new Map<string, ReadValue[]>();
  for (const value of values) append(groups, placeOf(value.at), value);
  return groups;
}
