import { parseScript } from "../syntax/shell/parse.js";
import type { Carried } from "./input.js";
import type { ReadContext } from "./reader.js";
import { carriedScripts } from "./shell-input.js";
import { ProjectSurroundings } from "./surroundings.js";

export async function extract(context: ReadContext): Promise<Carried[]> {
  const { file, launch } = context;
  return carriedScripts(await parseScript(file, new ProjectSurroundings(context), launch), file.text);
}
