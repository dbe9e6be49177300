// Every file is asked for some fifty words, and most hold none. One pass notes a text's runs of three characters, and a
// word with a run that was not noted is then ruled out without a search.
import { memoized } from "../model/lists.js";
import { type SourceFile, type Span, textOf } from "../model/source.js";

/** A longer text is searched. */
const LONGEST = 1 << 19;
/** The low byte of each character. A loop over them is three times as quick as one over the text. */
const bytes = Buffer.allocUnsafe(LONGEST);
/** By run: the turn of the last text that had it. Five bits of each character count, so letter case does not. */
const runs = new Uint8Array(1 << 15);
let turn = 0;
let noted = "";

function note(text: string): void {
  const mark = (turn = (turn % 255) + 1);
  if (mark === 1) runs.fill(0);
  noted = text;
  const length = bytes.write(text, "latin1");
  for (let at = 0, run = 0; at < length; at++) runs[(run = ((run << 5) | ((bytes[at] ?? 0) & 31)) & 0x7fff)] = mark;
}

function mayHold(text: string, word: string): boolean {
  if (text.length > LONGEST) return true;
  if (text !== noted) note(text);
  for (let at = 0, run = 0; at < word.length; at++) {
    run = ((run << 5) | (word.charCodeAt(at) & 31)) & 0x7fff;
    if (at >= 2 && runs[run] !== turn) return false;
  }
  return true;
}

/** As `includes`. */
export function holds(text: string, word: string): boolean {
  return mayHold(text, word) && text.includes(word);
}

export function holdsAny(text: string, words: readonly string[]): boolean {
  for (const word of words) if (holds(text, word)) return true;
  return false;
}

const inAnyCase = memoized((word: string) => new RegExp(word.replace(/\W/g, "\\$&"), "i"));

/** As `holdsAny`, in any letter case. */
export function mentionsAny(text: string, words: readonly string[]): boolean {
  for (const word of words) if (mayHold(text, word) && inAnyCase(word).test(text)) return true;
  return false;
}

const LONG_STRING = String.raw`"""[^]*?(?:"""|(?![^]))|'''[^]*?(?:'''|(?![^]))`;
const quoted = (quote: string): string => String.raw`${quote}[^${quote}\\\n]*(?:\\[^][^${quote}\\\n]*)*${quote}?`;
/** A long string by itself, at the margin or first in a block. The lookahead keeps it from running on to a later one. */
const DOCSTRING = String.raw`(?=(?<long>${LONG_STRING}))(?<=^(?<![(,=[{+\\:]\s{0,200})|[\w)\]]:\s{1,200})\k<long>$`;

/** Each finds a language's comments, and the text to be `kept` in which their signs mean nothing. */
const PROSE = {
  python: new RegExp(
    `#(?! MAGIC| Databricks).*|${DOCSTRING}|(?<kept>${LONG_STRING}|${quoted('"')}|${quoted("'")})`,
    "gm",
  ),
  shell: /^(?<kept>[ \t]*)#+[ \t](?![ \t]*(?:SBATCH|PBS|BSUB)).*/gm,
  braces: new RegExp(String.raw`//.*|/\*[^]*?(?:\*/|$)|(?<kept>"""[^]*?(?:"""|$)|${quoted('"')}|'\\?.')`, "g"),
};

export type Prose = keyof typeof PROSE;

/** A program's text without its comments, whose words are no clues. */
export function withoutProse(text: string, language: Prose): string {
  return text.replace(PROSE[language], "$<kept>");
}

/** A program's text with blanks for its comments, and for its strings too if those are not `kept`. */
export function blankProse(text: string, language: Prose, keepsStrings: boolean): string {
  return text.replace(PROSE[language], (whole, ...rest: unknown[]) =>
    keepsStrings && (rest.at(-1) as { kept?: string }).kept === whole ? whole : " ".repeat(whole.length),
  );
}

/** Each answer is kept, since many programs import one module. */
const testOf = memoized((language: Prose) =>
  memoized((pattern: RegExp) => {
    const test = (text: string): boolean => pattern.test(text) && pattern.test(withoutProse(text, language));
    return { test, testOnce: memoized((code: Span | SourceFile) => test("start" in code ? textOf(code) : code.text)) };
  }),
);

/** Makes a test of whether some code has one of the readers' words outside its comments. */
export function wordFinder(
  words: readonly (RegExp | undefined)[],
  language: Prose,
): (code: string | Span | SourceFile) => boolean {
  const tests = words.flatMap((pattern) => (pattern ? testOf(language)(pattern) : []));
  return (code) => tests.some(({ test, testOnce }) => (typeof code === "string" ? test(code) : testOnce(code)));
}
