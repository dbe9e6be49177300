import type { Plugin } from "../../carriers/plugin.js";
import { holdsAny } from "../../syntax/clues.js";
import { FILE_USAGE, SCRIPT_USAGE } from "./topics.js";

/** The allocation of a SLURM or PBS job, which bounds what its script starts. */
export const batch: Plugin = {
  readers: [
    {
      input: "script",
      detect: ({ file }) =>
        holdsAny(file.text, ["#SBATCH", "#PBS", "sbatch ", "qsub ", "srun ", "salloc "]) &&
        /^[ \t]*#(SBATCH|PBS)\b|\b(sbatch|qsub|srun|salloc) /m.test(file.text),
      load: () => import("./read.js"),
    },
  ],
  resolve: [{ on: [SCRIPT_USAGE, FILE_USAGE], load: async () => (await import("./read.js")).resolveJobs }],
  rules: [{ title: "Batch jobs", load: () => import("./rules.js") }],
};
