import { type Span, spanOf, textOf } from "../../../model/source.js";
import { quote } from "../../../model/wording.js";

/** Stands in a word's text for a stretch that cannot be read statically. No real argument can hold it. */
export const UNKNOWN = "\0";

/** One argument as the process gets it, after any shell has removed quotes and put in the variables that it knows. */
export interface Word {
  /** With `UNKNOWN` for each stretch that is not known: `"GPU=$N"` is `GPU=${UNKNOWN}`. */
  readonly text: string;
  readonly at: Span;
  /** An unknown stretch may become several arguments, or none, as an unquoted `$ARGS` and `"$@"` do. */
  readonly splits?: boolean;
}

/** An environment variable of the process. */
export interface Variable {
  readonly name: string;
  /** Where its name is written. */
  readonly at: Span;
  readonly value: Word;
}

export function isKnown(word: Word): boolean {
  return !word.text.includes(UNKNOWN);
}

/** A word inside a message. */
export function quoteWord(word: Word): string {
  return quote(word.text.replaceAll(UNKNOWN, "…"));
}

/**
 * Makes a function that gives successive pieces of a word their own places. Quotes and escapes shift the offsets, so
 * each piece is looked for after the one before; from the first that is not there, they take the whole word's place.
 */
export function piecesOf(word: Word): (text: string) => Word {
  const source = textOf(word.at);
  let cursor = 0;
  return (text) => {
    const written = text.split(UNKNOWN, 1)[0] ?? "";
    if (!written) return { text, at: word.at };
    const found = cursor < 0 ? -1 : source.indexOf(written, cursor);
    cursor = found < 0 ? -1 : found + written.length;
    return { text, at: found < 0 ? word.at : spanOf(word.at.file, word.at.start + found, word.at.start + cursor) };
  };
}

/** What stands before and after the first `=` of a word; there is no value without one. */
export function splitAtEquals(word: Word): { readonly name: Word; readonly value: Word | undefined } {
  const equals = word.text.indexOf("=");
  if (equals < 0) return { name: word, value: undefined };
  const piece = piecesOf(word);
  return { name: piece(word.text.slice(0, equals)), value: piece(word.text.slice(equals + 1)) };
}
