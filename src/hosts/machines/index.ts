import { kindPattern } from "../../carriers/kubernetes/detect.js";
import type { Plugin } from "../../carriers/plugin.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { MACHINE_POOL } from "../../formats/topics.js";
import { GAP } from "../../model/fact.js";
import { spanOf } from "../../model/source.js";
import { holds, holdsAny } from "../../syntax/clues.js";
import { type Claims, NODES } from "../kubernetes/claims.js";
import { NODE_GROUP } from "./topics.js";

const EKSCTL_KIND = kindPattern(["ClusterConfig"]);
const KARPENTER_KIND = kindPattern(["NodePool", "Provisioner"]);

/** The objects that start Kubernetes nodes. */
export const NODE_GROUPS: Claims = {
  objects: [
    {
      groups: { "eksctl.io": ["ClusterConfig"] },
      detect: ({ file: { text } }) => holds(text, "eksctl.io/v1") && EKSCTL_KIND.test(text),
      workers: NODES,
      load: async () => (await import("./eksctl.js")).clusterConfigs,
    },
    {
      groups: { "karpenter.sh": ["NodePool", "NodeClaim", "NodeOverlay", "Provisioner", "Machine"] },
      detect: ({ file: { text } }) => holds(text, "karpenter.sh/v1") && KARPENTER_KIND.test(text),
      workers: NODES,
      load: async () => (await import("./karpenter.js")).nodePools,
    },
  ],
};

const MAKES_NODES =
  /container (clusters|node-pools) create|eksctl create (cluster|nodegroup)(?![^\n]*(-f|--config-file)\b)|az aks (create|nodepool add)/;
const NODES_IN_JSON = /node_?(group|pool)|eks_cluster|(container|kubernetes)_cluster|karpenter/i;

/** Terraform's JSON syntax is not read, so no job is blamed for the nodes that it may define. */
function leaveGap(context: ReadContext): Outcome {
  const { file } = context;
  context.record(GAP, { ...NODES, at: spanOf(file, 0), reason: `${file.path} may define more nodes` });
  return { skipped: "it may define nodes, in Terraform's JSON syntax, which is not read" };
}

/** Cloud machine types, as the sizes of the pools and node groups that name them. */
export const machines: Plugin = {
  readers: [
    {
      input: "tree",
      detect: ({ file }) => file.layering !== undefined && holds(file.text, "terraform: "),
      load: () => import("./terraform.js"),
    },
    {
      input: "document",
      formats: ["json"],
      detect: ({ file }) => file.path.endsWith(".tf.json") && NODES_IN_JSON.test(file.text),
      load: () => Promise.resolve({ read: leaveGap }),
    },
    {
      input: "script",
      detect: ({ file: { text } }) => holdsAny(text, ["gcloud ", "eksctl create", "az aks "]) && MAKES_NODES.test(text),
      load: () => import("./commands.js"),
    },
  ],
  resolve: [
    { on: [MACHINE_POOL], load: async () => (await import("./groups.js")).sizeWorkers },
    { on: [NODE_GROUP], load: async () => (await import("./groups.js")).startNodes },
  ],
  rules: [{ title: "Kubernetes", load: () => import("./rules.js") }],
};
