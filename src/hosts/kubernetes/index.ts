import type { Plugin } from "../../carriers/plugin.js";
import { mayBearOnPods, mayHoldNodes } from "./detect.js";
import { mayMisspellKind, readKinds } from "./kinds.js";
import { POD_SET, WORKLOAD_OBJECT } from "./topics.js";

/** Nodes as pools, and the pods of any engine as requests for them. */
export const kubernetes: Plugin = {
  readers: [
    { input: "manifest", detect: mayHoldNodes, load: () => import("./nodes.js") },
    { input: "manifest", detect: mayBearOnPods, load: () => import("./objects.js") },
    { input: "manifest", detect: mayMisspellKind, load: () => Promise.resolve({ read: readKinds }) },
  ],
  resolve: [{ on: [POD_SET, WORKLOAD_OBJECT], load: async () => (await import("./resolve.js")).placePods }],
  rules: [{ title: "Kubernetes", load: () => import("./rules/index.js") }],
};
