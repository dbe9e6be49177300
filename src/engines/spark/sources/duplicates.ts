import type { Span } from "../../../model/source.js";
import { type Duplicate, type Entry, mappingOf, type Scalar } from "../../../syntax/tree.js";
import type { Setting } from "../settings/setting.js";

function scalar({ file, start, end }: Span, value: string): Scalar {
  return { kind: "scalar", file, start, end, value, plain: false };
}

/** The keys that one source sets twice, in the form that `duplicate-key` takes. */
export function duplicatesAmong(settings: readonly Pick<Setting, "key" | "keyAt" | "text" | "at">[]): Duplicate[] {
  const entries = settings.flatMap(({ key, keyAt, text, at }): Entry[] =>
    text === undefined ? [] : [{ name: key, key: scalar(keyAt, key), value: scalar(at, text) }],
  );
  const duplicates: Duplicate[] = [];
  if (entries[0]) mappingOf(entries[0].key, entries, duplicates);
  return duplicates;
}
