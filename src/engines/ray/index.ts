import { hiddenCommands, subcommandPattern } from "../../carriers/hidden-commands.js";
import { printoutReader } from "../../carriers/printout.js";
import type { Engine } from "../engine.js";
import {
  ENGINE,
  KUBERAY_WORDS,
  mayBeLauncher,
  mayBeManifest,
  mayBeServeConfig,
  mayBeValues,
  mayRunRay,
  mayUseKubeRay,
  mayUseRay,
  PYTHON_WORDS,
} from "./detect.js";
import { PRINTED_NODES, PROGRAM, REFERENCE } from "./topics.js";

const workers = { engine: ENGINE };
const YAML = ["yaml", "yml"];

export const ray: Engine = {
  settingsText: {
    title: "Ray",
    clues: ["ray start", "@ray", "StartParams", "_node_type"],
    pattern:
      /\bray start\b(?:.|(?<=\\)\r?\n){0,600}?--(?:num-[cg]pus|resources|memory)\b|@ray\.remote\((?=[^()]{0,200}(?:num_[cg]pus|resources|memory) *=)|rayStartParams(?=["']? *[:=][^}]{0,200}?(?:num-[cg]pus|memory|resources)["']? *: *["']+[\d{])|(?:head_node_type|worker_node_types)(?=["']? *:[^]{0,200}?instance_type["']? *: *["']?\w)/,
  },
  words: { addresses: /^RAY_ADDRESS$/, programs: /^ray$/, packages: /^ray$/ },
  kubernetes: {
    words: /\bray\b|kuberay/i,
    objects: [
      {
        groups: { "ray.io": ["RayCluster", "RayJob", "RayCronJob", "RayService"] },
        detect: mayBeManifest,
        workers,
        load: async () => (await import("./kubernetes/manifest.js")).rayObjects,
      },
    ],
    charts: [{ detect: mayBeValues, workers, load: async () => (await import("./kubernetes/chart.js")).rayChart }],
  },
  readers: [
    printoutReader(/=+ Autoscaler status/, ["Autoscaler status"], () => import("./printouts/status.js")),
    printoutReader(
      /(\[\s*\{|(---\s+)?-\s)[^]{0,3000}?\b(resources_total|NodeManagerAddress|NodeID)["']?\s*:|=+ List: /,
      ["resources_total", "NodeID", "RESOURCES_TOTAL"],
      () => import("./printouts/nodes.js"),
    ),
    { input: "document", formats: YAML, detect: mayBeLauncher, load: () => import("./launcher.js") },
    {
      input: "document",
      formats: [...YAML, "json"],
      detect: mayBeServeConfig,
      load: () => import("./serve-config.js"),
    },
    { input: "script", detect: mayRunRay, load: () => import("./script.js") },
    hiddenCommands(
      ["--num-cpus", "--num-gpus", "--resources", "--head", "--address", "--entrypoint-"],
      [
        { pattern: /(^\?|[ /]ray) start (.* )?--(num-[cg]pus|resources|head|address)\b/, starts: workers },
        { pattern: /(^\?|[ /]ray) job submit (.* )?--entrypoint-/ },
      ],
      subcommandPattern("ray", "(?:start|job)"),
    ),
    { input: "program", detect: mayUseKubeRay, words: KUBERAY_WORDS, load: () => import("./python/kubernetes.js") },
    { input: "program", detect: mayUseRay, words: PYTHON_WORDS, load: () => import("./python/reader.js") },
  ],
  requests: {
    engine: ENGINE,
    keys: ["resources", "bundles"],
    claims: () => false,
    load: async () => (await import("./request.js")).readRequest,
  },
  resolve: [
    { on: [PRINTED_NODES], load: async () => (await import("./printouts/nodes.js")).dropTotals },
    { on: [PROGRAM], load: async () => (await import("./resolve.js")).resizeRequests },
    { on: [PROGRAM], load: async () => (await import("./resolve.js")).giveOwnNodes },
    { on: [REFERENCE], load: async () => (await import("./resolve.js")).resolveNames },
  ],
  rules: [{ title: "Ray", load: () => import("./rules/index.js") }],
};
