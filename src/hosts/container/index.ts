import type { Plugin } from "../../carriers/plugin.js";

/** The size of a machine, and the limits of a container, whether Kubernetes, Compose or `docker run` sets them. */
export const container: Plugin = {
  readers: [],
  rules: [
    { title: "Kubernetes", load: () => import("./rules/index.js") },
    { title: "Kubernetes", load: () => import("./compose.js") },
  ],
};
