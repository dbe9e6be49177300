// Command lines and flat keys as mappings, for the checks.
import type { Span } from "../model/source.js";
import type { Word } from "../model/word.js";
import { readOptions } from "../syntax/shell/options.js";
import { type Mapping, mappingOf, scalarOf, unknownAt, wordToNode } from "../value/node.js";
import { rowFor, type Setting } from "./table.js";

/** Keys with their values, of which the last of each name counts. A key with no value is a switch. */
export function pairsToMapping(at: Span, pairs: readonly (readonly [key: Word, value: Word | undefined])[]): Mapping {
  const entries = pairs.map(([key, value]) => ({
    name: key.text,
    key: scalarOf(key.at, key.text),
    value: value ? wordToNode(value) : scalarOf(key.at, true),
  }));
  return mappingOf(at, entries, []);
}

/** The options of a command, by their names with dashes. Its table says which of them take a value. */
export function optionsToMapping(at: Span, args: readonly Word[], table: Setting): Mapping {
  const takesValue = (name: string, next: Word | undefined): boolean => {
    const row = rowFor(table, name);
    return row ? row.type !== "switch" : !next?.text.startsWith("-");
  };
  const { options, unknown } = readOptions(args, { takesValue });
  const last = unknown.at(-1);
  const open = last && unknownAt(last.word.at, "it may hold further options");
  return {
    ...pairsToMapping(
      at,
      options.map(({ flag, value }) => [flag, value]),
    ),
    open,
  };
}
