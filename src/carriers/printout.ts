import { holdsAny } from "../syntax/clues.js";
import type { DocumentReader } from "./reader.js";

/** The format of what a cluster prints, whatever its file is called. No carrier and no other reader gets it. */
export const PRINTOUT = "printout";

/** A printout shows what it is within this many characters. */
const HEAD_LENGTH = 20_000;
/** It opens within its first lines, after a prompt or a warning that was captured with it. */
const OPENING = String.raw`^\s*(?:(?![\s#"'{[]|[a-z][\w.-]*:\s)[^\n]*\n\s*){0,8}?`;

/** A reader of the texts that open with `opening`, and whose head then has one of `clues`. */
export function printoutReader(
  opening: RegExp,
  clues: readonly string[],
  load: DocumentReader["load"],
): DocumentReader {
  const pattern = new RegExp(`${OPENING}(?:${opening.source})`);
  const isPrinted = (head: string): boolean => clues.some((clue) => head.includes(clue)) && pattern.test(head);
  return {
    input: "document",
    formats: [PRINTOUT],
    detect: ({ file: { text } }) =>
      (text.length > HEAD_LENGTH || holdsAny(text, clues)) && isPrinted(text.slice(0, HEAD_LENGTH)),
    load,
  };
}
