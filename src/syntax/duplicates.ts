import type { Span } from "../model/source.js";
import { type Duplicate, type Entry, mappingOf, scalarOf } from "../value/node.js";

interface KeyValue {
  readonly key: string;
  readonly keyAt: Span;
  /** Undefined if it cannot be read. */
  readonly text: string | undefined;
  readonly at: Span;
}

/** The keys that one source sets twice, in the form that `duplicate-key` takes. */
export function duplicatesAmong(settings: readonly KeyValue[]): Duplicate[] {
  const entries = settings.flatMap(({ key, keyAt, text, at }): Entry[] =>
    text === undefined ? [] : [{ name: key, key: scalarOf(keyAt, key), value: scalarOf(at, text) }],
  );
  const duplicates: Duplicate[] = [];
  if (entries[0]) mappingOf(entries[0].key, entries, duplicates);
  return duplicates;
}
