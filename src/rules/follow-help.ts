// A help that names the one exact replacement is also a fix, so the two cannot disagree.
import { type Fix, type Problem, replaceWith } from "../model/finding.js";
import { type Span, textOf } from "../model/source.js";
import { isSlip, nearest } from "../model/spelling.js";

/** The start of a clause that states no condition. */
const CLAUSE = /(?:^|[;:] |^for \S+ \w+, )/;
const VERB = /(?<verb>write(?: [a-z ]+:)?|did you mean|ask for|name it|add the \w+(?::|, as in)) /;
/** One word, other than the type "text", or a text in quotes. An ellipsis or `<model>` stands for something that is left out. */
const REPLACEMENT = /(?:"(?<quoted>[^"'\\…<]+)"|(?<bare>(?!text$)[\w./-]+))/;
const MANNER =
  /(?<manner>,? without quotes| exactly| in lower case| for no limit| to turn it off|, with nothing else [a-z ]+|\?)?/;
/** A reason may follow, but no other way out. */
const END = /(?:$|; (?!or\b))/;
const EXACT_HELP = new RegExp([CLAUSE, VERB, REPLACEMENT, MANNER, END].map(({ source }) => source).join(""));

/** A string or a single word, and so no expression, template or block. It may be an option's value. */
const LITERAL = /^(?<option>--[\w-]+[= ])?(?:(?<mark>["'])(?<inside>[^"'\\{}$\r\n]*)\k<mark>|(?<word>[\w./%*+-]+))$/;
const NUMBER = /^-?[\d_.]+$/;
/** Files in which a word without quotes is a name, and not a text. */
const PROGRAM = /\.(py|ipynb|java|scala|json)$/i;

/** The part of a text that a help corrects. It may name just that: `NPU` for `npu/Ascend910/count`. */
function wrongPart(written: string, replacement: string): string | undefined {
  const separator = written.includes("/") ? "/" : /\.[a-z]/i.test(written) ? "." : undefined;
  if (separator === undefined || replacement.includes(separator)) return written;
  const parts = written.split(separator);
  const part = nearest(replacement, parts);
  return part !== undefined && written.indexOf(part) === written.lastIndexOf(part) ? part : undefined;
}

/** In a program: whether a place holds the value of an argument or of a key, and not a word inside a string. */
function isProgramValue({ file, start }: Span): boolean {
  const before = file.text.slice(Math.max(0, start - 100), start);
  return PROGRAM.test(file.path) && /(?:[\s(,]\w+ *=|["'] *:)\s*$/.test(before);
}

/** The text that a help puts in place of a literal. The literal keeps its quotes, unless the help speaks of them. */
function respelt({ at, help }: Problem, mark: string, written: string): string | undefined {
  const isCode = mark === "" && isProgramValue(at);
  if (isCode && !NUMBER.test(written)) return undefined;
  if (help === "remove the quotes") return written;
  if (help === "put it in quotes") return `"${written}"`;
  const { verb, quoted, bare, manner = "" } = EXACT_HELP.exec(help)?.groups ?? {};
  const replacement = quoted ?? bare;
  const wrong = replacement && wrongPart(written, replacement);
  if (!replacement || !wrong) return undefined;
  // A request for cpu can ask for cpu_cores, but one for memory_gb not for memory_mb, nor one for a100 for h100.
  if (verb === "ask for" && !isSlip(wrong, replacement) && !replacement.startsWith(`${wrong}_`)) return undefined;
  const text = written.replace(wrong, () => replacement);
  const needsQuotes = NUMBER.test(text) ? quoted !== undefined : isCode;
  const around = manner.endsWith("without quotes") ? "" : mark || (needsQuotes ? '"' : "");
  return around + text + around;
}

/** The unsafe fix that puts what a problem's help names in place of the literal that it points at. */
export function fixFromHelp(problem: Problem): Fix | undefined {
  const before = textOf(problem.at);
  const { option = "", mark = "", inside, word } = LITERAL.exec(before)?.groups ?? {};
  const written = inside ?? word;
  const text = written && respelt(problem, mark, written);
  if (!text || (option && text.startsWith("--")) || option + text === before) return undefined;
  return replaceWith(problem.at, option + text, `write ${text}`, "unsafe");
}
