import { pythonFloat } from "./values.js";
import { isKnown, piecesOf, splitAtEquals, type Word } from "./words.js";

/** One item of the value of `--resources`. */
export type Item =
  | { readonly kind: "amount"; readonly name: Word; readonly value: Word; readonly amount: number | "unknown" }
  /** Its name cannot be read. */
  | { readonly kind: "unknown"; readonly word: Word }
  /** The worker exits on it. */
  | { readonly kind: "refused"; readonly word: Word; readonly name: Word; readonly value: Word | undefined };

function readItem(word: Word): Item {
  const { name, value } = splitAtEquals(word);
  if (!isKnown(name)) return { kind: "unknown", word };
  const amount = value && (isKnown(value) ? pythonFloat(value.text) : "unknown");
  if (!value || amount === undefined) return { kind: "refused", word, name, value };
  return { kind: "amount", name, value, amount };
}

/** Splits the value as the worker does: at commas and whitespace, then at `=`. */
export function readResourcesFlag(value: Word): readonly Item[] {
  const piece = piecesOf(value);
  return Array.from(value.text.matchAll(/[^\s,]+/g), ([text]) => readItem(piece(text)));
}
