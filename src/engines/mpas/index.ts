import type { Source } from "../../carriers/input.js";
import { holds } from "../../syntax/clues.js";
import type { Engine } from "../engine.js";
import { RUN } from "./topics.js";

const HINT =
  /execute|climatology|TSDiagrams|timeSeries|ncclimo|parallelTask|subprocessCount|daskThreads|mainRunName|mpasMeshName/i;

/** zppy's files pass the same options on from a section of their own, in another syntax. */
const ZPPY = /^[ \t]*(\[mpas_analysis\]|\[\[ ?\w[\w -]*\]\][ \t\r]*$)/m;

function mayBeConfig({ file: { text } }: Source): boolean {
  return HINT.test(text) && !ZPPY.test(text);
}

function mayRunInJob({ file: { text } }: Source): boolean {
  return holds(text, "mpas_analysis") && /#(SBATCH|PBS)/.test(text);
}

export const mpas: Engine = {
  settingsText: { title: "MPAS-Analysis", clues: ["TaskCount"], pattern: /parallelTaskCount(?=["']? *[=:] *\S)/ },
  readers: [
    { input: "document", formats: ["cfg"], detect: mayBeConfig, load: () => import("./read.js") },
    { input: "script", detect: mayRunInJob, load: async () => ({ read: (await import("./read.js")).readJob }) },
  ],
  review: [{ on: [RUN], load: async () => (await import("./read.js")).review }],
  rules: [{ title: "MPAS-Analysis", load: () => import("./rules/index.js") }],
};
