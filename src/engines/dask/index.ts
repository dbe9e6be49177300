import { hiddenCommands } from "../../carriers/hidden-commands.js";
import { printoutReader } from "../../carriers/printout.js";
import { DASK_CONFIG } from "../../formats/topics.js";
import type { Engine } from "../engine.js";
import {
  mayBeGatewayValues,
  mayBeManifest,
  mayBeValues,
  mayConfigureGateway,
  mayDescribeClusters,
  mayStartWorkers,
  mayUseDask,
  PYTHON_WORDS,
} from "./detect.js";
import { CLUSTER, LAYERS, OPERATOR_OBJECT, WORKLOAD } from "./topics.js";

const workers = { engine: "dask" };

export const dask: Engine = {
  settingsText: {
    title: "Dask",
    clues: ["dask", "DASK_", "Cluster("],
    pattern:
      /dask[- ](?:cuda[- ])?worker\b(?:.|(?<=\\)\r?\n){0,600}?--(?:resources|nthreads|nworkers|nprocs|memory-limit)|DASK_DISTRIBUTED__WORKER__RESOURCES\w*(?=["']?[ \t]*[=:])|(?:SLURM|PBS|SGE|LSF|OAR|Moab|HTCondor|Kube|Yarn)Cluster\((?=[^()]{0,500}(?:cores|memory|resources)\w* *=)/,
  },
  words: {
    addresses: /^DASK_SCHEDULER_ADDRESS$/,
    programs: /^dask[\w -]*$/,
    targets: /^tcp:/i,
    packages: /^(dask\w*|distributed|coiled)$/,
  },
  kubernetes: {
    words: /dask/i,
    objects: [
      {
        groups: { "kubernetes.dask.org": ["DaskCluster", "DaskWorkerGroup", "DaskJob", "DaskAutoscaler"] },
        detect: mayBeManifest,
        workers,
        load: async () => (await import("./kubernetes/operator.js")).daskObjects,
      },
    ],
    charts: [
      { detect: mayBeValues, workers, load: async () => (await import("./kubernetes/chart.js")).daskChart },
      { detect: mayBeGatewayValues, load: async () => (await import("./kubernetes/gateway.js")).gatewayChart },
    ],
  },
  readers: [
    printoutReader(
      /\{[^{]*(\{[^{}]*\}[^{]*)?["'](type["']\s*:\s*["']Scheduler["']|id["']\s*:\s*["']Scheduler-)/,
      ["Scheduler"],
      () => import("./printout.js"),
    ),
    {
      input: "document",
      formats: ["yaml", "yml"],
      shared: true,
      detect: mayDescribeClusters,
      load: () => import("./config.js"),
    },
    { input: "script", detect: mayStartWorkers, load: () => import("./script.js") },
    hiddenCommands(
      ["--resources", "--nthreads", "--nworkers", "--memory-limit"],
      [
        {
          pattern:
            /^\? (?!start |dask|\S*\/)(?!.* start )(.* )?--(resources|nthreads|nworkers|memory-limit)\b|^\? \S*:\/\/.* --resources\b/,
          starts: workers,
        },
        {
          pattern: /^(?!dask|\?)\S+ (\S+ )*dask[- ]worker (\S+ )*--(resources|nthreads|nworkers|memory-limit)\b/,
          starts: workers,
        },
      ],
    ),
    { input: "program", detect: mayUseDask, words: PYTHON_WORDS, load: () => import("./python/reader.js") },
    { input: "program", detect: mayConfigureGateway, load: () => import("./kubernetes/gateway-config.js") },
  ],
  requests: {
    engine: "dask",
    keys: ["resources"],
    claims: () => true,
    load: async () => (await import("./request.js")).readRequest,
  },
  resolve: [
    { on: [CLUSTER, WORKLOAD, OPERATOR_OBJECT], load: async () => (await import("./resolve.js")).resolveClusters },
    { on: [CLUSTER], load: async () => (await import("./resolve.js")).resolveBareClients },
    { on: [DASK_CONFIG, LAYERS], load: async () => (await import("./layers.js")).linkLayers },
  ],
  rules: [
    { title: "Dask", load: () => import("./rules/index.js") },
    { title: "Kubernetes", load: async () => ({ RULES: (await import("./rules/index.js")).KUBERNETES_RULES }) },
  ],
};
