import type { Plugin } from "../../carriers/plugin.js";
import { PRINTOUT } from "../../carriers/printout.js";
import { SLURM_JOB } from "../batch/topics.js";
import { SITE_PART, siteKind } from "./detect.js";

/** A site's partitions as pools, and the jobs that are put to it as requests. */
export const slurm: Plugin = {
  readers: [
    {
      input: "document",
      formats: ["conf", PRINTOUT],
      detect: ({ file }) => siteKind(file) !== undefined,
      load: () => import("./site.js"),
    },
  ],
  resolve: [
    { on: [SITE_PART], load: async () => (await import("./site.js")).resolveSites },
    { on: [SLURM_JOB], load: async () => (await import("./resolve.js")).resolveRequests },
  ],
  rules: [],
};
