// Evaluates Scala, Kotlin, Java and C++. A file may be a fragment, and what does not parse loses only itself.
import type { SourceFile } from "../../model/source.js";
import { evaluateProgram } from "../../value/evaluate.js";
import type { Host } from "../../value/evaluator/state.js";
import type { EvaluatedProgram } from "../../value/program.js";
import { isTooLong, TOO_LONG } from "../code-size.js";
import { loadParser } from "../grammars.js";
import { LIBRARY } from "./library.js";
import { Translator } from "./translator.js";
import { parseSyntax } from "./tree.js";

const LANGUAGES = {
  scala: () => import("./scala.js"),
  kotlin: () => import("./kotlin.js"),
  java: () => import("./java.js"),
  cpp: () => import("./cpp.js"),
};

/** Only the file itself is followed, and every function in it runs. */
const HOST: Host = { library: LIBRARY, isEngine: () => false, isWanted: () => false, wantsAll: true };

export async function evaluateSource(file: SourceFile, language: keyof typeof LANGUAGES): Promise<EvaluatedProgram> {
  if (isTooLong(file.text)) return { skipped: `code that cannot be followed: ${TOO_LONG}` };
  const [{ HANDLERS }, parser] = await Promise.all([LANGUAGES[language](), loadParser(language)]);
  return evaluateProgram(() => {
    const root = parseSyntax(parser, file, language);
    return root ? new Translator(file, language, HANDLERS).translate(root) : { skipped: "code that does not parse" };
  }, HOST);
}
