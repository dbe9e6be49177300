import type { SourceFile } from "../../model/source.js";
import { isTooLong, TOO_LONG } from "../code-size.js";
import { NESTED_PAST_STACK } from "../faults.js";
import { ProgramBuilder } from "./builder.js";
import type { CompiledProgram, Language } from "./program.js";

const PARSERS = {
  scala: () => import("./scala/statements.js"),
  kotlin: () => import("./scala/statements.js"),
  java: () => import("./java.js"),
  cpp: () => import("./cpp.js"),
};

/** A file's calls and values. It may be a fragment, and what does not parse loses only itself. */
export async function parseCompiled(
  file: SourceFile,
  language: Language,
): Promise<CompiledProgram | { readonly skipped: string }> {
  if (isTooLong(file.text)) return { skipped: `code that cannot be followed: ${TOO_LONG}` };
  const { read } = await PARSERS[language]();
  const builder = new ProgramBuilder(file, language);
  try {
    read(builder);
    return builder.finish();
  } catch (error) {
    if (error instanceof RangeError) return { skipped: `code that cannot be followed: ${NESTED_PAST_STACK}` };
    throw error;
  }
}
