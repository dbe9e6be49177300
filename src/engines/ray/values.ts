// Ray takes the same options from Python, YAML and JSON, so all are read as one tree. In it, what cannot be read is a
// placeholder: as a value, as a key that stands for any further keys, or as an item that stands for any further items.
import type { Located, Span } from "../../model/source.js";
import { UNKNOWN } from "../../model/word.js";
import { isPlaceholder } from "../../syntax/template.js";
import { merge } from "../../value/merge.js";
import { entriesOf, type Entry, entryAt, type Node, scalarOf, scalarValue, unknownAt } from "../../value/node.js";

export function unknownNode(at: Span): Node {
  return scalarOf(at, UNKNOWN);
}

/** Stands for any further keys. */
export function unknownEntry(at: Span): Entry {
  return { name: UNKNOWN, key: scalarOf(at, UNKNOWN), value: unknownNode(at) };
}

function isUnknownText(text: unknown): boolean {
  return typeof text === "string" && (text.includes(UNKNOWN) || isPlaceholder(text));
}

export function isUnknown(node: Node | undefined): boolean {
  return node?.kind === "unknown" || isUnknownText(scalarValue(node));
}

/** Where a mapping may have more keys than can be read, if it may. */
export function openingIn(node: Node | undefined): Span | undefined {
  return isUnknown(node) ? node : entriesOf(node).find(({ name }) => isUnknownText(name))?.key;
}

export function knownEntries(node: Node | undefined): Entry[] {
  return entriesOf(node).filter(({ name }) => !isUnknownText(name));
}

/** An entry whose value is not null, which Ray takes for left out. */
export function statedAt(node: Node | undefined, key: string): Entry | undefined {
  const entry = entryAt(node, key);
  return entry && scalarValue(entry.value) !== null ? entry : undefined;
}

/** A whole number of 0 or more. */
export function countAt(node: Node | undefined, key: string): (Located<number> & { readonly key: string }) | undefined {
  const at = statedAt(node, key)?.value;
  const value = scalarValue(at);
  return at && typeof value === "number" && Number.isSafeInteger(value) && value >= 0 ? { value, at, key } : undefined;
}

/** `.options` replaces values key by key. Keys that cannot be read may replace any. */
export function overlay(base: Node, top: Node): Node {
  const opening = openingIn(top);
  const open = opening && unknownAt(opening, "further options may replace it");
  return merge(base, top.kind === "mapping" ? { ...top, open } : top, { depth: 1, standsAt: "upper" }) ?? top;
}
