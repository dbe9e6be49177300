import type { Source } from "../../carriers/input.js";
import { holds } from "../../syntax/clues.js";

const HINT =
  /execute|climatology|TSDiagrams|timeSeries|ncclimo|parallelTask|subprocessCount|daskThreads|mainRunName|mpasMeshName/i;

/** zppy's files pass the same options on from a section of their own, in another syntax. */
const ZPPY = /^[ \t]*(\[mpas_analysis\]|\[\[ ?\w[\w -]*\]\][ \t\r]*$)/m;

export function mayBeConfig({ file: { text } }: Source): boolean {
  return HINT.test(text) && !ZPPY.test(text);
}

export function mayRunInJob({ file: { text } }: Source): boolean {
  return holds(text, "mpas_analysis") && /#(SBATCH|PBS)/.test(text);
}
