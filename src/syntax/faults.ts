import type { Problem } from "../model/finding.js";
import { LIMITS } from "../model/limits.js";
import { type SourceFile, type Span, spanOf } from "../model/source.js";
import { fail, SyntaxFault } from "../value/node.js";

/** Runs a parser, and returns its fault in place of throwing it. */
export function attempt<Result>(parse: () => Result): Result | SyntaxFault {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SyntaxFault) return error;
    throw error;
  }
}

/** Why code is skipped whose brackets or commands go past the limit on depth. */
export const NESTED_PAST_LIMIT = `it is nested too deeply, past the limit of ${LIMITS.depth} levels`;

/** Why code is skipped on which a parser ran out of stack. */
export const NESTED_PAST_STACK = "it is nested too deeply, past the limit of Node's stack";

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
  return /\p{C}|\p{Z}/u.test(character) ? `the invisible character ${code}` : `the character ${character} (${code})`;
}

/** An unresolved merge derails any parser, which then blames something else. */
export function mergeConflict(file: SourceFile): Problem | undefined {
  const start = file.text.search(/^<{7}( |$)/m);
  if (start < 0 || !/^>{7}( |$)/m.test(file.text)) return undefined;
  return {
    at: spanOf(file, start, start + 7),
    message: "the file holds the markers of an unresolved merge conflict",
    help: "keep one side, and remove the <<<<<<<, ======= and >>>>>>> lines",
  };
}
