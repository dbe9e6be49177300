// Translates Scala, Kotlin, Java and C++ for the evaluator. A file may be a fragment, and what does not parse loses only itself.
import type { SourceFile } from "../../model/source.js";
import type { Code } from "../../value/code.js";
import { isTooLong, TOO_LONG } from "../code-size.js";
import { NESTED_PAST_STACK } from "../faults.js";
import { Translator } from "./translator.js";
import { parseSyntax } from "./tree.js";

const LANGUAGES = {
  scala: () => import("./scala.js"),
  kotlin: () => import("./kotlin.js"),
  java: () => import("./java.js"),
  cpp: () => import("./cpp.js"),
};

export async function translate(
  file: SourceFile,
  language: keyof typeof LANGUAGES,
): Promise<Code | { readonly skipped: string }> {
  const skip = (reason: string): { skipped: string } => ({ skipped: `code that cannot be followed: ${reason}` });
  if (isTooLong(file.text)) return skip(TOO_LONG);
  const { HANDLERS } = await LANGUAGES[language]();
  try {
    const root = await parseSyntax(file, language);
    return root ? new Translator(file, language, HANDLERS).translate(root) : skip("it does not parse");
  } catch (error) {
    if (error instanceof RangeError) return skip(NESTED_PAST_STACK);
    throw error;
  }
}
