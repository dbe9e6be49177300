// In: facts, from readers and from placement. Out: findings.
// runner.ts runs every rule; the rules beside it are those that hold for every engine.
import type { Plugin } from "../carriers/plugin.js";
import { REQUEST } from "../model/fact.js";

export const sharedRules: Plugin = {
  readers: [],
  review: [
    { on: [REQUEST], load: async () => (await import("./review.js")).review },
    { on: [REQUEST], load: async () => (await import("./review.js")).recordUnjudged },
  ],
  rules: [
    { title: "Core", load: () => import("./file/index.js") },
    { title: "Core", load: () => import("./cluster/index.js") },
  ],
};
