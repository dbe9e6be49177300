// In: facts, from readers and from placement. Out: findings.
// runner.ts runs every rule; the rules beside it are those that hold for every engine.
import type { Plugin } from "../carriers/plugin.js";
import { GAP, POOL, REQUEST } from "../model/fact.js";

export const sharedRules: Plugin = {
  readers: [],
  // The requests of `--request` are in no file, so workers alone may have something to review.
  review: [{ on: [REQUEST, POOL, GAP], load: async () => (await import("./review.js")).review }],
  rules: [
    { title: "Core", load: () => import("./file/index.js") },
    { title: "Core", load: () => import("./cluster/index.js") },
  ],
};
