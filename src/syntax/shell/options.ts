// A command's arguments: splitting a line into them where no shell runs, and sorting them into options and operands.
import { joinWords, replaceIn, sliceOf, UNKNOWN, type Word } from "../../model/word.js";

export interface Option {
  /** With its dashes. */
  readonly name: string;
  /** The name as written, without `=value`. */
  readonly flag: Word;
  /** Undefined for a switch, and for an option that ends the command without its value. */
  readonly value: Word | undefined;
  /** Of its flag among the arguments. */
  readonly index: number;
}

interface Arguments {
  /** In order, with repeats. */
  readonly options: readonly Option[];
  readonly operands: readonly Word[];
  /** Words that may hold further options: `$EXTRA`, `"$@"`, `--$NAME`. Each may override the options before it. */
  readonly unknown: readonly { readonly word: Word; readonly index: number }[];
}

export interface OptionSyntax {
  /** Whether an option takes the next argument as its value, when it has no `=value`. */
  readonly takesValue: (name: string, next: Word | undefined) => boolean;
  /** Whether a word is split at its first `=`. By default, every option is. */
  readonly splitsAtEquals?: (word: Word) => boolean;
  /** Everything from the first operand on belongs to another program, as with `spark-submit app.py --x`. */
  readonly stopAtOperand?: boolean;
}

/** One argument, or an option with its value. */
type ScannedArgument =
  | { readonly kind: "option"; readonly word: Word; readonly option: Option }
  | { readonly kind: "operand" | "unknown"; readonly word: Word; readonly index: number }
  /** All that is left once the options have ended. */
  | { readonly kind: "rest"; readonly words: readonly Word[] };

/** Yields `--a=b`, `--a b`, switches and operands in the order written. `--` ends the options. */
export function* scanArguments(args: readonly Word[], syntax: OptionSyntax): Iterable<ScannedArgument> {
  for (let index = 0, word = args[0]; word; word = args[++index]) {
    const equals = (syntax.splitsAtEquals?.(word) ?? true) ? word.text.indexOf("=") : -1;
    const name = equals < 0 ? word.text : word.text.slice(0, equals);
    const isOption = name.length > 1 && name.startsWith("-");
    if (word.spreads || (isOption && name.includes(UNKNOWN))) {
      yield { kind: "unknown", word, index };
    } else if (word.text === "--" || (!isOption && syntax.stopAtOperand)) {
      yield { kind: "rest", words: args.slice(isOption ? index + 1 : index) };
      return;
    } else if (!isOption) {
      yield { kind: "operand", word, index };
    } else if (equals >= 0) {
      const option = { name, flag: sliceOf(word, 0, equals), value: sliceOf(word, equals + 1), index };
      yield { kind: "option", word, option };
    } else {
      const option = {
        name,
        flag: word,
        index,
        value: syntax.takesValue(name, args[index + 1]) ? args[++index] : undefined,
      };
      yield { kind: "option", word, option };
    }
  }
}

/** Sorts arguments into options, operands and words that cannot be read. */
export function readOptions(args: readonly Word[], syntax: OptionSyntax): Arguments {
  const options: Option[] = [];
  const operands: Word[] = [];
  const unknown: { word: Word; index: number }[] = [];
  for (const argument of scanArguments(args, syntax)) {
    if (argument.kind === "rest") return { options, operands: operands.concat(argument.words), unknown };
    if (argument.kind === "option") options.push(argument.option);
    else if (argument.kind === "operand") operands.push(argument.word);
    else unknown.push({ word: argument.word, index: argument.index });
  }
  return { options, operands, unknown };
}

const TOKEN = /\s+|'[^']*'|"[^"\\]*(?:\\[^][^"\\]*)*"|\\[^]|[^\s'"\\]+|[^]/g;

/** Splits a line at white space and takes off its quotes, as Compose and Docker do where no shell runs. */
export function splitWords(line: Word): Word[] {
  const fields: { start: number; end: number; parts: Word[] }[] = [];
  for (const { 0: token, index } of line.text.matchAll(TOKEN)) {
    if (/^\s|^\\\n/.test(token)) continue;
    const end = index + token.length;
    const quoted = token.length > 1 && /^["']/.test(token);
    let part = sliceOf(line, index + Number(quoted || token.startsWith("\\")), end - Number(quoted));
    if (token.startsWith('"')) part = replaceIn(part, /\\([^\n])/g, ([, kept = ""]) => kept);
    const last = fields.at(-1);
    if (last?.end === index) {
      last.end = end;
      last.parts.push(part);
    } else fields.push({ start: index, end, parts: [part] });
  }
  return fields.map(({ start, end, parts }) => {
    const { text, at } = sliceOf(line, start, end);
    return { ...joinWords(parts, "", at), spreads: text === UNKNOWN };
  });
}
