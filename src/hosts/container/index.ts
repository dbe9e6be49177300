import type { Plugin } from "../../carriers/plugin.js";
import { REQUEST } from "../../model/fact.js";

/** The size of a machine, and the limits of a container, whether Kubernetes, Compose or `docker run` sets them. */
export const container: Plugin = {
  readers: [],
  review: [{ on: [REQUEST], load: async () => (await import("./rules.js")).recordUnjudgedSizes }],
  rules: [
    { title: "Kubernetes", load: () => import("./rules.js") },
    { title: "Kubernetes", load: () => import("./compose.js") },
  ],
};
