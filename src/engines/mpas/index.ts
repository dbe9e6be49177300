import type { Engine } from "../engine.js";
import { hasFacts, lazily } from "../lazy.js";
import { RUNS } from "./facts.js";
import { mayBeConfig } from "./signs.js";

export const mpas: Engine = {
  title: "MPAS-Analysis",
  rules: async () => (await import("./rules/index.js")).RULES,
  readers: [{ extensions: ["cfg"], read: lazily(mayBeConfig, async () => (await import("./reader.js")).readConfig) }],
  review: lazily(hasFacts(RUNS), async () => (await import("./review.js")).review),
};
