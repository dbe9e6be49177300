import { LIMITS } from "../model/limits.js";
import type { Span } from "../model/source.js";
import { fail, SyntaxFault } from "./tree.js";

/** Runs a parser, and returns its fault in place of throwing it. */
export function attempt<Result>(parse: () => Result): Result | SyntaxFault {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SyntaxFault) return error;
    throw error;
  }
}

export function tooDeep(at: Span): never {
  fail(at, `values are nested deeper than the limit of ${LIMITS.depth} levels`, "flatten the file");
}

export const TYPOGRAPHIC_QUOTE = /[“”„‟‘’‚«»]/;

/** Names a character that is hard to see, or easy to mistake for another. */
export function describeCharacter(character: string): string {
  const code = `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
  if (TYPOGRAPHIC_QUOTE.test(character)) return `the typographic quote ${character}`;
  if (/[\u00a0\u202f]/.test(character)) return `a non-breaking space (${code})`;
  if (/\p{Cc}/u.test(character)) return `the control character ${code}`;
  return /[\p{C}\p{Z}]/u.test(character) ? `the invisible character ${code}` : `the character ${character} (${code})`;
}
