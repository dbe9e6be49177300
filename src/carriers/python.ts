import type { Carried, InputKind } from "./input.js";
import { textWithImports } from "./python/modules.js";
import type { ReadContext } from "./reader.js";

/** This runs for every file with an import, so the parser and the evaluator load only for one that needs them. */
export async function extract(context: ReadContext, kinds: readonly InputKind[]): Promise<Carried[]> {
  const text = textWithImports(context);
  if (kinds.length === 0 && text === context.file.text) return [];
  const { extractProgram, databricksShells } = await import("./python/program.js");
  return extractProgram(context, kinds, text, () => databricksShells(context.file));
}
