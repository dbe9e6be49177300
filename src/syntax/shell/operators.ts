// What Bash's operators and its few printing commands make of known texts and numbers.
import type { Span } from "../../model/source.js";
import { joinWords, madeWord, replaceIn, sliceOf, UNKNOWN, unknownWord, type Word } from "../../model/word.js";

const ARITHMETIC: Readonly<Record<string, (a: number, b: number) => number | boolean>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => Math.trunc(a / b),
  "%": (a, b) => a % b,
  "**": (a, b) => a ** b,
  "<<": (a, b) => a * 2 ** b,
  ">>": (a, b) => Math.floor(a / 2 ** b),
  "&": (a, b) => Number(BigInt(a) & BigInt(b)),
  "|": (a, b) => Number(BigInt(a) | BigInt(b)),
  "^": (a, b) => Number(BigInt(a) ^ BigInt(b)),
  "<": (a, b) => a < b,
  ">": (a, b) => a > b,
  "<=": (a, b) => a <= b,
  ">=": (a, b) => a >= b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  ",": (_, b) => b,
};
export const COMPARISONS: Readonly<Record<string, string>> = {
  "-eq": "==",
  "-ne": "!=",
  "-lt": "<",
  "-le": "<=",
  "-gt": ">",
  "-ge": ">=",
};

/** NaN is unknown, as an operand and as the result. */
export function calculate(operator: string, a: number, b: number): number {
  const result = Number.isSafeInteger(a) && Number.isSafeInteger(b) ? Number(ARITHMETIC[operator]?.(a, b)) : NaN;
  return Number.isSafeInteger(result) ? result : NaN;
}

/** A glob as the source of a regular expression. Undefined if it is unknown, extended or has named classes. */
export function patternOf(text: string, quoted: boolean): string | undefined {
  const escape = (sign: string): string => sign.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  if (text.includes(UNKNOWN) || (!quoted && /[?*+@!]\(|\[:/.test(text))) return undefined;
  if (quoted) return escape(text);
  return text.replace(/\\[^]|\[[!^]?(?:0-9|a-z|A-Z|[\w .,:/])+\]|[^]/g, (part) => {
    if (part.length > 2) return part.replace(/^\[!/, "[^");
    return part === "*" ? "[^]*" : part === "?" ? "[^]" : escape(part.slice(-1));
  });
}

/** Matching takes time that grows with a power of the text's length. */
const LONGEST_MATCHED = 300;

export function matches(text: string | undefined, pattern: string | undefined): boolean | undefined {
  if (pattern === "[^]*") return true;
  if (text === undefined || pattern === undefined || pattern.includes("\\[")) return undefined;
  return text.length > LONGEST_MATCHED || pattern.split("[^]*").length > 4
    ? undefined
    : new RegExp(`^${pattern}$`).test(text);
}

/** The operators of `${A#b}`, `${A/b/c}` and `${A^^}`. Undefined if the result is unknown. */
export function editText(word: Word, operator: string, pattern?: string, replacement?: Word): Word | undefined {
  const { text, value } = word;
  if (/^[,^]/.test(operator))
    return replaceIn(word, operator.length > 1 ? /[a-z]/gi : /^[a-z]/gi, ([letter]) =>
      operator.startsWith(",") ? letter.toLowerCase() : letter.toUpperCase(),
    );
  if (matches(value, pattern) === undefined || value === undefined || text.length > LONGEST_MATCHED) return undefined;
  if (replacement) {
    if (!pattern || replacement.text.includes("&")) return undefined;
    const source = operator === "/#" ? `^${pattern}` : operator === "/%" ? `${pattern}$` : pattern;
    let count = 0;
    return replaceIn(word, new RegExp(source, "g"), ({ 0: found, index }) =>
      count++ === 0 || (operator === "//" && found) ? replacement : sliceOf(word, index, index + found.length),
    );
  }
  const lengths = Array.from({ length: text.length + 1 }, (_, length) => length);
  const isPrefix = operator.startsWith("#");
  const cut = (operator.length > 1 ? lengths.reverse() : lengths).find((length) =>
    matches(isPrefix ? text.slice(0, length) : text.slice(text.length - length), pattern),
  );
  return isPrefix ? sliceOf(word, cut ?? 0) : sliceOf(word, 0, text.length - (cut ?? 0));
}

function unescaped(word: Word): Word {
  return replaceIn(word, /\\([^])/g, ([, sign = ""]) => ({ n: "\n", t: "\t", "\\": "\\" })[sign] ?? UNKNOWN);
}

/** `printf` with `%s`, `%d` and `%%`. Any other conversion is unknown. */
export function format([pattern, ...values]: readonly Word[], at: Span): Word {
  if (!pattern || values.some(({ spreads }) => spreads)) return unknownWord(at);
  const rounds: Word[] = [];
  for (let next = 0; rounds.length === 0 || (next > 0 && next < values.length);) {
    const filled = replaceIn(unescaped(pattern), /%%|%[^a-zA-Z]*[a-zA-Z]/g, ([conversion]) => {
      if (conversion === "%%") return "%";
      const value = values[next++] ?? madeWord("", at);
      return conversion === "%s" || (/^%[di]$/.test(conversion) && /^(0|-?[1-9]\d*)$/.test(value.text))
        ? value
        : UNKNOWN;
    });
    rounds.push(filled);
  }
  return joinWords(rounds, "", pattern.at);
}

/** What a command prints, if that follows from its arguments and its here-document. */
export function printedBy(
  program: string | undefined,
  args: readonly Word[],
  input: Word | undefined,
  at: Span,
): Word | undefined {
  const texts = args.map(({ text }) => text);
  if (program === "cat") return texts.every((text) => text === "-") ? input : undefined;
  if (program === "printf") return format(texts[0] === "--" ? args.slice(1) : args, at);
  if (program === "echo") {
    const count = texts.findIndex((text) => !/^-[neE]+$/.test(text));
    const flags = texts.slice(0, count < 0 ? undefined : count).join("");
    const line = joinWords(count < 0 ? [] : args.slice(count), " ", args[count]?.at ?? at);
    // Without -e, it depends on the shell whether escapes are read.
    return joinWords(
      [flags.includes("e") ? unescaped(line) : line, madeWord(flags.includes("n") ? "" : "\n", line.at)],
      "",
      line.at,
    );
  }
  const last = args.at(-1);
  const finds =
    program === "which" ||
    (program === "command" && texts[0] === "-v") ||
    (program === "type" && /^-[pP]$/.test(texts[0] ?? ""));
  if (finds && last) return joinWords([unknownWord(at), last], "/", at);
  if (program !== "expr" || texts.length !== 3 || !/^\d+ [-+*/%] \d+$/.test(texts.join(" "))) return undefined;
  const result = calculate(texts[1] ?? "", Number(texts[0]), Number(texts[2]));
  return Number.isNaN(result) ? undefined : madeWord(String(result), at);
}
