// In: facts, from readers and from placement. Out: findings.
// runner.ts runs every rule; the rules beside it are those that hold for every engine.
import type { Plugin } from "../carriers/plugin.js";
import { GAP, POOL, REQUEST } from "../model/fact.js";

/** The requests of `--request` are in no file, so workers alone may have something to review. */
const REVIEWED = [REQUEST, POOL, GAP];

export const sharedRules: Plugin = {
  readers: [],
  review: [
    { on: REVIEWED, load: async () => (await import("./review.js")).review },
    { on: REVIEWED, load: async () => (await import("./review.js")).recordUnjudged },
  ],
  rules: [
    { title: "Core", load: () => import("./file/index.js") },
    { title: "Core", load: () => import("./cluster/index.js") },
  ],
};
