import { printoutReader } from "../../carriers/printout.js";
import { hiddenCommands } from "../../carriers/hidden-commands.js";
import { DASK_CONFIG } from "../../formats/topics.js";
import type { Engine } from "../engine.js";
import {
  mayBeJobqueue,
  mayBePodTemplate,
  mayConfigureGateway,
  mayStartWorkers,
  mayUseDask,
  PYTHON_WORDS,
} from "./detect.js";
import { onKubernetes } from "./kubernetes/index.js";
import { JOBQUEUE_CLUSTER, LAYERS, PLAIN_CLUSTER, POD_CLUSTER, POD_TEMPLATE } from "./topics.js";

export const dask: Engine = {
  settingsText: {
    title: "Dask",
    clues: ["dask", "DASK_", "Cluster("],
    pattern:
      /dask[- ](?:cuda[- ])?worker\b[^\n]{0,300}?--(?:resources|nthreads|nworkers|nprocs|memory-limit)|DASK_DISTRIBUTED__WORKER__RESOURCES\w*(?=["']?[ \t]*[=:])|(?:SLURM|PBS|SGE|LSF|OAR|Moab|HTCondor|Kube|Yarn)Cluster\((?=[^()]{0,500}(?:cores|memory|resources)\w* *=)/,
  },
  words: {
    addresses: /^DASK_SCHEDULER_ADDRESS$/,
    programs: /^dask[\w -]*$/,
    targets: /^tcp:/i,
    packages: /^(dask\w*|distributed|coiled)$/,
  },
  kubernetes: onKubernetes.kubernetes,
  readers: [
    printoutReader(
      /\{[^{]*(\{[^{}]*\}[^{]*)?["'](type["']\s*:\s*["']Scheduler["']|id["']\s*:\s*["']Scheduler-)/,
      ["Scheduler"],
      () => import("./read/printout.js"),
    ),
    {
      input: "document",
      formats: ["yaml", "yml"],
      shared: true,
      detect: mayBeJobqueue,
      load: () => import("./read/jobqueue/reader.js"),
    },
    {
      input: "document",
      formats: ["yaml", "yml"],
      shared: true,
      detect: mayBePodTemplate,
      load: () => import("./read/pod-template.js"),
    },
    { input: "script", detect: mayStartWorkers, load: () => import("./read/script.js") },
    hiddenCommands(
      ["--resources", "--nthreads", "--nworkers", "--memory-limit"],
      [
        {
          pattern:
            /^\? (?!start |dask|\S*\/)(?!.* start )(.* )?--(resources|nthreads|nworkers|memory-limit)\b|^\? \S*:\/\/.* --resources\b/,
          starts: { engine: "dask" },
        },
        {
          pattern: /^(?!dask|\?)\S+ (\S+ )*dask[- ]worker (\S+ )*--(resources|nthreads|nworkers|memory-limit)\b/,
          starts: { engine: "dask" },
        },
      ],
    ),
    {
      input: "code",
      detect: mayUseDask,
      words: PYTHON_WORDS,
      load: () => import("./read/python/reader.js"),
    },
    { input: "code", detect: mayConfigureGateway, load: () => import("./gateway/python.js") },
  ],
  requests: {
    engine: "dask",
    keys: ["resources"],
    claims: () => true,
    load: async () => (await import("./read/request.js")).readRequest,
  },
  resolve: [
    ...onKubernetes.resolve,
    {
      on: [JOBQUEUE_CLUSTER, POD_CLUSTER, POD_TEMPLATE, PLAIN_CLUSTER],
      load: async () => (await import("./clusters/resolve.js")).resolveClusters,
    },
    { on: [DASK_CONFIG, LAYERS], load: async () => (await import("./layers.js")).linkLayers },
  ],
  rules: [{ title: "Dask", load: () => import("./rules/index.js") }, ...onKubernetes.rules],
};
