import type { Plugin } from "../../carriers/plugin.js";
import { PRINTOUT } from "../../carriers/printout.js";
import { SLURM_JOB } from "../batch/topics.js";
import { siteKind } from "./detect.js";
import { SITE_PART } from "./topics.js";

/** A site's partitions as pools, and the jobs that are put to it as requests. */
export const slurm: Plugin = {
  readers: [
    {
      input: "document",
      formats: ["conf", PRINTOUT],
      detect: ({ file }) => siteKind(file) !== undefined,
      load: () => import("./read.js"),
    },
  ],
  resolve: [
    { on: [SITE_PART], load: async () => (await import("./pools.js")).resolveSites },
    { on: [SLURM_JOB], load: async () => (await import("./resolve.js")).resolveRequests },
  ],
  rules: [],
};
