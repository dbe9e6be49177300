import type { Plugin } from "../../carriers/plugin.js";
import { holdsAny } from "../../syntax/clues.js";
import { STARTED_FILE } from "./topics.js";

/** The allocation of a SLURM or PBS job, which bounds what its script starts. */
export const batch: Plugin = {
  readers: [
    {
      input: "script",
      detect: ({ file }) => holdsAny(file.text, ["#SBATCH", "#PBS"]) && /^[ \t]*#(SBATCH|PBS)\b/m.test(file.text),
      load: () => import("./read.js"),
    },
  ],
  resolve: [{ on: [STARTED_FILE], load: async () => (await import("./resolve.js")).linkStartedFiles }],
  rules: [{ title: "Batch jobs", load: () => import("./rules/index.js") }],
};
