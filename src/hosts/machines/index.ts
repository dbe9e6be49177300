import { kindPattern } from "../../carriers/kubernetes/detect.js";
import type { Plugin } from "../../carriers/plugin.js";
import { MACHINE_POOL } from "../../formats/topics.js";
import { holdsAny } from "../../syntax/clues.js";
import { NODE_GROUP } from "./topics.js";

const GROUP_KIND = kindPattern(["ClusterConfig", "NodePool", "Provisioner"]);

/** Cloud machine types, as the sizes of the pools and node groups that name them. */
export const machines: Plugin = {
  readers: [
    {
      input: "manifest",
      detect: ({ file: { text } }) => holdsAny(text, ["eksctl.io/v1", "karpenter.sh/v1"]) && GROUP_KIND.test(text),
      load: () => import("./manifests.js"),
    },
  ],
  resolve: [
    { on: [MACHINE_POOL], load: async () => (await import("./resolve.js")).sizeWorkers },
    { on: [NODE_GROUP], load: async () => (await import("./resolve.js")).startNodes },
  ],
  rules: [],
};
