// Evaluates Scala, Kotlin, Java and C++. A file may be a fragment, and what does not parse loses only itself.
import type { SourceFile } from "../../model/source.js";
import { evaluateProgram } from "../../value/evaluate.js";
import type { Host } from "../../value/evaluator/state.js";
import type { EvaluatedProgram } from "../../value/program.js";
import { wordFinder } from "../clues.js";
import { isTooLong, TOO_LONG } from "../code-size.js";
import { loadParser } from "../grammars.js";
import { LIBRARY } from "./library.js";
import { Translator } from "./translator.js";
import { withSyntax } from "./tree.js";

const LANGUAGES = {
  scala: () => import("./scala.js"),
  kotlin: () => import("./kotlin.js"),
  java: () => import("./java.js"),
  cpp: () => import("./cpp.js"),
};

/** Only the file itself is followed. `words` are those that its readers look for. */
export async function evaluateSource(
  file: SourceFile,
  language: keyof typeof LANGUAGES,
  words: readonly (RegExp | undefined)[],
): Promise<EvaluatedProgram> {
  if (isTooLong(file.text)) return { skipped: `code that cannot be followed: ${TOO_LONG}` };
  const [{ HANDLERS }, parser] = await Promise.all([LANGUAGES[language](), loadParser(language)]);
  const host: Host = {
    library: LIBRARY,
    isEngine: () => false,
    isWanted: wordFinder(words, "braces"),
    wantsAll: words.includes(undefined),
  };
  return withSyntax(parser, file, language, (root) =>
    evaluateProgram(() => new Translator(file, language, HANDLERS).translate(root()), host),
  );
}
