import { parseShellText } from "../syntax/shell/parse.js";
import type { Carried, InputKind } from "./input.js";
import { databricksShells } from "./python/databricks.js";
import { extractProgram } from "./python/program.js";
import type { ReadContext } from "./reader.js";

export function extract(context: ReadContext, kinds: readonly InputKind[]): Promise<Carried[]> {
  return extractProgram(context, kinds, async () => ({
    scripts: await Promise.all(databricksShells(context.file).map((text) => parseShellText(text))),
    environment: new Map(),
  }));
}
