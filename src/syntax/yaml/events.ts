// Runs js-yaml's parser, and words its faults.
import { type Event, parseEvents, YAMLException } from "js-yaml";
import v8 from "node:v8";
import type { Problem } from "../../model/finding.js";
import { LIMITS } from "../../model/limits.js";
import { countBelow, lineOf, lineSpan, type SourceFile, type Span, spanOf, textOf } from "../../model/source.js";
import { clip, quote } from "../../model/wording.js";
import { fail, SyntaxFault } from "../../value/node.js";
import { holds } from "../clues.js";
import { tooDeep } from "../faults.js";

// Kubernetes' CustomResourceDefinitions are most of the YAML in an operator's repository. They name every key of the
// kinds that they define, and set none, so they are never parsed.

const DEFINITION = /^kind:[ \t]*["']?CustomResourceDefinition\b/m;
const DOCUMENT_START = /^(?=---)/m;
/** From `spec:` to the next line that starts at the margin. */
const SPEC = /^spec:[ \t]*\r?$[^]*?(?=\r?\n[^\s#]|(?![^]))/m;

/** Whether every object in a text is a definition. */
export function holdsOnlyDefinitions(text: string): boolean {
  if (!holds(text, "CustomResourceDefinition") || !DEFINITION.test(text)) return false;
  return text.split(DOCUMENT_START).every((one) => DEFINITION.test(one) || !/^[ \t]*(?!---)[^\s#{]/m.test(one));
}

/** The text with each definition's `spec` as one comment of the same length, unless an alias could refer into it. */
function withoutDefinitions(text: string): string {
  if (!holds(text, "CustomResourceDefinition")) return text;
  const blank = (spec: string): string => (/[:-] &\S/.test(spec) ? spec : "#".repeat(spec.length));
  const documents = text.split(DOCUMENT_START);
  return documents.map((one) => (DEFINITION.test(one) ? one.replace(SPEC, blank) : one)).join("");
}

export interface Events {
  readonly events: readonly Event[];
  /** What was parsed. The events have offsets into it. */
  readonly text: string;
  /** The offset in the file for one in that text. */
  readonly place: (offset: number) => number;
}

export function tabProblem(file: SourceFile, offset: number): Problem {
  const before = file.text.slice(file.text.lastIndexOf("\n", offset) + 1, offset);
  const indents = before.trim() === "" && /^[ \t]*\S/.test(file.text.slice(offset));
  return {
    at: spanOf(file, offset, offset + 1),
    message: indents
      ? "a tab is used for indentation"
      : "a tab stands outside quotes, which Dask's YAML loader refuses",
    label: "a tab",
    help: "use spaces in place of tabs",
  };
}

const QUOTE_IT = "put the value in quotes";
const TOKEN = /(?<![^\s[{,:])(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*'|["']|#.*)|[[\]{}]/g;
const CLOSERS: Readonly<Record<string, string>> = { "[": "]", "{": "}", '"': '"', "'": "'" };
const depthOf = (token: string): number => Number(/^[[{]$/.test(token)) - Number(/^[\]}]$/.test(token));

/** The last quote or bracket before an offset that is still open there. */
function findOpener(file: SourceFile, offset: number): Span | undefined {
  let depth = 0;
  for (let number = lineOf(spanOf(file, offset)); number > 0; number--) {
    const { start, end } = lineSpan(file, number);
    const tokens = [...file.text.slice(start, Math.min(end, offset)).matchAll(TOKEN)];
    const open =
      tokens.find(([token]) => /^["']$/.test(token)) ?? tokens.findLast(([token]) => (depth += depthOf(token)) > 0);
    if (open) return spanOf(file, start + open.index, start + open.index + 1);
  }
  return undefined;
}

/** Our wording for the parser's reason, by the first pattern that fits it and the text from there on. */
const WORDINGS: readonly (readonly [RegExp, message: string, help: string])[] = [
  [/^missed comma/, "a comma is missing between items", "add the comma, or the bracket"],
  [/but found ','/, "there is a comma with no item before it", "remove the comma"],
  [
    /^(unknown escape|expected hex)/,
    "this escape is not valid inside double quotes",
    "double the backslash, or use single quotes",
  ],
  [/\n[@`%,|>]/, "an unquoted value cannot start with this character", QUOTE_IT],
];

/** A line without its indentation and its end. */
function trimmedLine(file: SourceFile, number: number): Span {
  const { start } = lineSpan(file, number);
  const text = textOf(lineSpan(file, number)).trimEnd();
  return spanOf(file, start + text.search(/\S|$/), start + text.length);
}

/** A line that is meant as a key and its value, and lacks the colon or the blank after it. */
function findMissingColon(at: Span): Problem | undefined {
  const text = textOf(at).replace(/\s#.*/, "");
  if (/:( |$)|^[-.\]}]/.test(text)) return undefined;
  const [pair = "", key, value = ""] = /^([\w./-]+):([^\s/:][^\s:]*)(?=\s*$)/.exec(text) ?? [];
  if (/[\t\u00a0]/.test(text))
    return {
      at,
      message: `this line holds ${text.includes("\t") ? "a tab" : "a non-breaking space"}`,
      help: "use ordinary spaces",
    };
  if (!key)
    return {
      at,
      message: `this line has no ": " between a key and its value`,
      help: "write it as key: value, with the space",
    };
  const message = `a space is missing after the colon in ${quote(pair)}`;
  return { at: { ...at, end: at.start + pair.length }, message, help: `write ${key}: ${clip(value)}` };
}

function explainFault(file: SourceFile, reason: string, offset: number): Problem {
  const { text } = file;
  const position = Math.max(0, Math.min(offset, text.trimEnd().length - 1));
  if (reason.startsWith("nesting")) tooDeep(spanOf(file, position, position + 1));
  const opener = /^(unexpected end|deficient)/.test(reason) && findOpener(file, Math.min(offset, text.length));
  if (opener && /["']/.test(textOf(opener)))
    return { at: opener, message: "a quote is never closed", help: "add the closing quote" };
  if (opener)
    return {
      at: opener,
      message: `a "${textOf(opener)}" is never closed`,
      help: `add the "${CLOSERS[textOf(opener)]}"`,
    };
  let number = lineOf(spanOf(file, position));
  const line = trimmedLine(file, number);
  // A tab in the indentation derails the parser, which then blames something else.
  const tab = /^ *\t/m.exec(text.slice(0, line.end + 1));
  if (tab) return tabProblem(file, tab.index + tab[0].length - 1);
  const at = { ...line, start: Math.min(Math.max(position, line.start), line.end) };
  const [, message, help = ""] = WORDINGS.find(([pattern]) => pattern.test(`${reason}\n${textOf(at)}`)) ?? [];
  if (message) return { at, message, help };
  // A line with no colon runs on into the next, and the parser only stumbles there.
  const isKey = /^[^:]*$/.test(text.slice(line.start, at.start)) && textOf(at).startsWith(":");
  while (--number > 0 && /^(#|$)/.test(textOf(trimmedLine(file, number))));
  const before = isKey && number > 0 ? findMissingColon(trimmedLine(file, number)) : undefined;
  const missing = before ?? findMissingColon(line);
  if (missing) return missing;
  if (isKey || at.start === line.start)
    return {
      at: line,
      message: "this line does not line up with its neighbours",
      help: "indent it as far as its siblings",
    };
  return textOf(at).startsWith(":")
    ? {
        at: line,
        message: "a second key follows where a value should end",
        help: `if the value holds ": ", ${QUOTE_IT}`,
      }
    : { at, message: `${quote(textOf(at))} cannot stand here`, help: `check the indentation, or ${QUOTE_IT}` };
}

/** The most heap that a value costs by the time it is part of a tree. Running out would kill the whole run. */
const BYTES_PER_VALUE = 600;

function checkRoom(file: SourceFile): void {
  if (file.text.length < 100_000) return;
  let room = v8.getHeapStatistics().heap_size_limit / BYTES_PER_VALUE;
  for (const sign = /[,[{]|[-:?]\s/g; room >= 0 && sign.test(file.text);) room--;
  const help = "split it into several files, or raise the limit with NODE_OPTIONS=--max-old-space-size=MB";
  if (room < 0) fail(spanOf(file, 0), "the file holds too many values for the limit on Node's memory", help);
}

/** Each stretch that needs blanks costs another parse. */
const MOST_PARSED_CHARACTERS = 200_000_000;
/** After this many lines, the rest of a bracket or a quote is taken at once, though its end is only a guess. */
const MOST_SINGLE_LINES = 30;

/** The lines that need blanks before them, or the comment that does, if that is all that stopped the parser. */
function findCramped(file: SourceFile, reason: string, offset: number, isSingle: boolean): Span | undefined {
  const { text } = file;
  if (/^["'[\]{},]#/.test(text.slice(offset - 1, offset + 1))) return spanOf(file, offset);
  if (!reason.startsWith("deficient") || /^(---|\.\.\.|\s*$)/.test(text.slice(offset))) return undefined;
  const opener = textOf((!isSingle && findOpener(file, offset)) || spanOf(file, 0));
  let [depth, end] = [0, text.indexOf(CLOSERS[opener] ?? "", offset)];
  if (depthOf(opener) > 0)
    for (const { 0: token, index } of text.slice(offset).matchAll(TOKEN))
      if ((depth += depthOf(token)) < 0) {
        end = offset + index;
        break;
      }
  return end < 0 ? undefined : spanOf(file, lineSpan(file, lineOf(spanOf(file, offset))).start, end + 1);
}

/**
 * PyYAML and Kubernetes let a line inside brackets or quotes start in any column, and a comment touch a closing one.
 * YAML does not, so where the parser stops at such a place, it runs again with blanks put in. Throws a SyntaxFault.
 */
export function readEvents(file: SourceFile): Events {
  checkRoom(file);
  const written = withoutDefinitions(file.text);
  const padded: number[] = [];
  let open = { start: 0, end: 0 };
  let padding = "";
  for (let round = 0; ; round++) {
    const text = [0, ...padded].map((start, index) => written.slice(start, padded[index])).join(padding);
    const starts = padded.map((start, index) => start + index * padding.length);
    const place = (offset: number): number => offset - padding.length * countBelow(starts, offset);
    try {
      // The parser takes a tab before a bracket or inside one for indentation.
      const spaced = text.includes("\t") ? text.replace(/\S.*/g, (line) => line.replaceAll("\t", " ")) : text;
      return { events: parseEvents(spaced, { maxDepth: LIMITS.depth + 2 }), text, place };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      const offset = place(error.mark?.position ?? 0);
      const stretch = findCramped(file, error.reason, offset, round < MOST_SINGLE_LINES);
      if (!stretch || stretch.start <= (padded.at(-1) ?? -1) || round * text.length > MOST_PARSED_CHARACTERS) {
        // A fault among lines that were taken to be inside a bracket or a quote shows that it was never closed.
        const isOpen = open.end > 0 && offset <= open.end;
        throw new SyntaxFault(
          isOpen ? explainFault(file, "deficient", open.start) : explainFault(file, error.reason, offset),
        );
      }
      const { start, end } = stretch;
      padding ||= " ".repeat(
        written.match(/^[- ]*/gm)?.reduce((most, { length }) => Math.max(most, length + 1), 1) ?? 1,
      );
      for (const { index } of textOf(stretch).matchAll(/(?<![^\r\n])(?!\n)/g)) padded.push(start + index);
      if (end > start)
        open = {
          start: open.end > 0 && start <= open.end ? open.start : start,
          end: lineSpan(file, lineOf(spanOf(file, end))).end,
        };
    }
  }
}
