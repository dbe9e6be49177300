import { printoutReader } from "../../carriers/printout.js";
import { hiddenCommands } from "../../carriers/hidden-commands.js";
import type { Engine } from "../engine.js";
import {
  mayBeChartValues,
  mayBeDocument,
  mayBeManifest,
  mayBeProgram,
  mayBeProperties,
  mayCallPlatform,
  mayConfigure,
  mayHoldKeys,
  mayLaunch,
  mayStartWorkers,
  PROGRAM_WORDS,
  SESSION_WORDS,
} from "./detect.js";
import { BUNDLE_FILE, DESCRIBED } from "./topics.js";
import { EXECUTOR, LOOSE_SETTINGS, SUBMISSION, WORKER } from "./topics.js";

const REQUEST_KEYS = ["executor", "task", "executorResources", "taskResources", "conf"];

export const spark: Engine = {
  settingsText: {
    title: "Spark",
    clues: ["spark.", "SPARK_", "-executor", "-driver", "SparkApp"],
    pattern:
      /(?:(?<!get\w*\(\s*["'])spark\.(?:(?:executor|driver|task)\.(?:memory(?:Overhead)?|cores|cpus|instances|resource\.\w+\.amount)|cores\.max)|SPARK_(?:WORKER|EXECUTOR|DRIVER)_(?:MEMORY|CORES)|--(?:(?:total-)?executor|driver)-(?:memory|cores)|--num-executors)(?=["'\\]*(?:[ \t]*(?:[-=]>|[=:,]|<\/name>)\s*[^\s,)]|[ \t]+["']?[\d$<{%]))|kind: *SparkApplication\b(?=[^]{0,4000}?\n +(?:replicas|instances|cores|memory|limit): *["']?\d)/,
    loose: { detect: mayHoldKeys, load: () => import("./conf/loose.js") },
  },
  words: {
    programs: /^(spark[23]?-\w+|pyspark)$/,
    targets: /^(spark|k8s):/i,
    pythonCells: /^spark$|pyspark/,
    packages: /^(pyspark|boto3|databricks|airflow|google)$/,
  },
  yarn: { engine: "spark", title: "Spark" },
  kubernetes: {
    words: /spark/i,
    objects: [
      {
        groups: { "sparkoperator.k8s.io": ["SparkApplication", "ScheduledSparkApplication", "SparkConnect"] },
        detect: mayBeManifest,
        load: async () => (await import("./kubernetes/objects.js")).sparkApplications,
      },
      {
        groups: { "spark.apache.org": ["SparkApplication", "SparkCluster"] },
        detect: mayBeManifest,
        workers: { engine: "spark", host: "standalone" },
        load: async () => (await import("./kubernetes/objects.js")).sparkClusters,
      },
    ],
    charts: [{ detect: mayBeChartValues, load: async () => (await import("./standalone/read.js")).sparkChart }],
  },
  readers: [
    printoutReader(
      /\{(\s*["']url["']\s*:\s*["']spark:[^]*["']workers["']|[^]*["'](coresused|aliveworkers)["']\s*:)/,
      ["spark://", "coresused", "aliveworkers"],
      () => import("./standalone/printout.js"),
    ),
    {
      input: "document",
      formats: ["conf", "properties"],
      detect: mayBeProperties,
      load: () => import("./read/files.js"),
    },
    {
      input: "document",
      formats: ["livy"],
      detect: () => true,
      load: async () => ({ read: (await import("./managed/document.js")).readConfigureCell }),
    },
    { input: "script", detect: mayLaunch, load: () => import("./read/launch.js") },
    { input: "script", detect: mayStartWorkers, load: () => import("./standalone/read.js") },
    {
      input: "program",
      detect: mayConfigure,
      words: SESSION_WORDS,
      beyondPython: true,
      load: () => import("./program/read.js"),
    },
    { input: "tree", detect: mayBeDocument, load: () => import("./managed/document.js") },
    { input: "script", detect: mayCallPlatform, load: () => import("./managed/script.js") },
    hiddenCommands(
      [
        "--executor-memory",
        "--executor-cores",
        "--driver-memory",
        "--driver-cores",
        "--num-executors",
        "spark.executor.",
        "spark://",
      ],
      [
        {
          pattern:
            /^(\? |(?!aws |gcloud |az |databricks ).*[ /]spark-submit )(-.*)?(--(executor|driver)-(memory|cores)|--num-executors|(--conf|-c)[ =]spark\.(executor|driver|task)\.)/,
        },
        {
          pattern: /^\? (?!.*--master)(org\.apache\S+Worker |(-\S+ \S+ )*)spark:\/\//,
          starts: { engine: "spark", host: "standalone" },
        },
      ],
    ),
    { input: "program", detect: mayBeProgram, words: PROGRAM_WORDS, load: () => import("./managed/python.js") },
  ],
  requests: {
    engine: "spark",
    keys: REQUEST_KEYS,
    amountsKey: "executorResources",
    claims: ({ node, bare }) => !bare && node.entries.some(({ name }) => REQUEST_KEYS.includes(name)),
    load: async () => (await import("./read/files.js")).readProfile,
  },
  resolve: [
    { on: [WORKER], load: async () => (await import("./standalone/pools.js")).resolveWorkers },
    { on: [BUNDLE_FILE], load: async () => (await import("./managed/document.js")).readBundles },
    { on: [DESCRIBED], load: async () => (await import("./managed/resolve.js")).linkJobs },
    { on: [SUBMISSION, LOOSE_SETTINGS], load: async () => (await import("./resolve.js")).linkSubmissions },
    { on: [EXECUTOR], load: async () => (await import("./kubernetes/pods.js")).describePods },
  ],
  review: [{ on: [EXECUTOR], load: async () => (await import("./resolve.js")).reviewExecutors }],
  rules: [{ title: "Spark", load: () => import("./rules/index.js") }],
};
