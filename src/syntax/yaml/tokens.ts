import v8 from "node:v8";
import { CST, Lexer, Parser } from "yaml";
import type { Problem } from "../../model/finding.js";
import { LIMITS } from "../../model/limits.js";
import { type SourceFile, spanOf } from "../../model/source.js";
import { tooDeep } from "../faults.js";
import { fail } from "../../value/node.js";
import { withoutDefinitions } from "./definitions.js";

export interface Tokens {
  readonly tokens: readonly CST.Token[];
  /** The first tab that PyYAML refuses although YAML allows it. */
  readonly tab: Problem | undefined;
  /** A bracket or a quote was left open, as when a line inside it is not indented. */
  readonly isCutShort: boolean;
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

/** The lexer's private state, through which loose indentation is allowed. The package has no option for that. */
interface LexerState {
  readonly flowLevel: number;
  indentNext: number;
}

/** The most heap that one lexeme costs by the time it is part of a tree. Running out would kill the whole run. */
const BYTES_PER_LEXEME = 450;
const SMALL_TEXT = 100_000;

function mostLexemes(text: string): number {
  return text.length < SMALL_TEXT ? Infinity : v8.getHeapStatistics().heap_size_limit / BYTES_PER_LEXEME;
}

/** A quote that ends in an escaped one of its kind may be open too. */
function isOpenQuote(lexeme: string): boolean {
  return (lexeme[0] === '"' || lexeme[0] === "'") && !/^(["'])(?:[^]*[^\\"'])?\1$/.test(lexeme);
}

/**
 * Runs the `yaml` package's parser, watching depth and tabs on the way.
 * With `looseIndent`, lines inside brackets or quotes may start in any column, as PyYAML and Kubernetes allow.
 */
export function tokenise(file: SourceFile, looseIndent: boolean): Tokens {
  // The lexer does not know a lone CR as a line end. The swap keeps every offset.
  const text = withoutDefinitions(file.text.replace(/\r(?!\n)/g, "\n"));
  const lexer = new Lexer();
  const state = lexer as unknown as LexerState;
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let watchTabs = text.includes("\t");
  let tab: Problem | undefined;
  let isCutShort = false;
  let previous = "";
  let room = mostLexemes(text);
  for (const lexeme of lexer.lex(text)) {
    if (--room < 0) {
      const help = "split it into several files, or raise the limit with NODE_OPTIONS=--max-old-space-size=MB";
      fail(spanOf(file, 0), "the file holds too many values for the limit on Node's memory", help);
    }
    if (watchTabs && lexeme.includes("\t")) {
      const inScalar = previous === CST.SCALAR;
      if (inScalar ? parser.stack.at(-1)?.type !== "block-scalar" : /^[ \t]/.test(lexeme)) {
        tab = tabProblem(file, parser.offset + lexeme.indexOf("\t"));
        watchTabs = false;
      }
    }
    isCutShort ||= lexeme === CST.FLOW_END || (previous !== CST.SCALAR && isOpenQuote(lexeme));
    previous = lexeme;
    for (const token of parser.next(lexeme)) tokens.push(token);
    if (parser.stack.length > LIMITS.depth + 2) tooDeep(spanOf(file, parser.offset - 1, parser.offset));
    if (looseIndent && (/["']/.test(text.charAt(parser.offset)) || state.flowLevel !== 0)) state.indentNext = 0;
  }
  tokens.push(...parser.end());
  return { tokens, tab, isCutShort };
}
