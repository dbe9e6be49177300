// Spark's resource keys, and the near misses of them.
import { fold, nearest } from "../../../model/spelling.js";
import { type Grammar, INT_MAX } from "./grammar.js";

interface ValueRange {
  readonly holds: (value: number) => boolean;
  readonly wanted: string;
}

/** Spark parses most keys only when it uses them. */
type ReadWhen = "dynamic" | "containers" | "driver-container" | "kubernetes" | "yarn" | "decommission" | "emr";

export type KeySpec = Grammar & {
  /** Spark's default, in the unit of `parseValue`. */
  readonly fallback?: number;
  readonly range?: ValueRange;
  /** By default it is always read. */
  readonly when?: ReadWhen;
  /** Its text is checked as written, so `${…}` is not expanded in it. */
  readonly raw?: boolean;
};

export const KEY = {
  master: "spark.master",
  deployMode: "spark.submit.deployMode",
  heap: "spark.executor.memory",
  overhead: "spark.executor.memoryOverhead",
  pysparkMemory: "spark.executor.pyspark.memory",
  cores: "spark.executor.cores",
  instances: "spark.executor.instances",
  javaOptions: "spark.executor.extraJavaOptions",
  driverHeap: "spark.driver.memory",
  coresMax: "spark.cores.max",
  taskCpus: "spark.task.cpus",
  offHeap: "spark.memory.offHeap.enabled",
  offHeapSize: "spark.memory.offHeap.size",
  podOverheadFactor: "spark.kubernetes.memoryOverheadFactor",
  masterHeap: "spark.yarn.am.memory",
  networkTimeout: "spark.network.timeout",
  timeoutInterval: "spark.network.timeoutInterval",
  heartbeat: "spark.executor.heartbeatInterval",
  heartbeatTimeout: "spark.storage.blockManagerHeartbeatTimeoutMs",
  dynamic: "spark.dynamicAllocation.enabled",
  minExecutors: "spark.dynamicAllocation.minExecutors",
  maxExecutors: "spark.dynamicAllocation.maxExecutors",
  initialExecutors: "spark.dynamicAllocation.initialExecutors",
  shuffleTracking: "spark.dynamicAllocation.shuffleTracking.enabled",
  shuffleService: "spark.shuffle.service.enabled",
  decommission: "spark.decommission.enabled",
  decommissionShuffle: "spark.storage.decommission.shuffleBlocks.enabled",
  discoveryPlugin: "spark.resources.discoveryPlugin",
  plugins: "spark.plugins",
  executorGpus: "spark.executor.resource.gpu.amount",
  taskGpus: "spark.task.resource.gpu.amount",
} as const;

/** Old names that Spark still reads where the new one is not set. */
export const ALIASES: ReadonlyMap<string, string> = new Map([
  [KEY.overhead, "spark.yarn.executor.memoryOverhead"],
  ["spark.driver.memoryOverhead", "spark.yarn.driver.memoryOverhead"],
]);

export const LEAST_HEAP_MIB = 450;
export const LEAST_OVERHEAD_MIB = 384;

export const POSITIVE: ValueRange = { holds: (value) => value > 0, wanted: "above 0" };
export const NOT_NEGATIVE: ValueRange = { holds: (value) => value >= 0, wanted: "0 or more" };
const SHARE: ValueRange = { holds: (value) => value > 0 && value <= 1, wanted: "above 0 and at most 1" };
/** Spark tests this one the other way round, which lets NaN through. */
const RATIO: ValueRange = { ...SHARE, holds: (value) => !(value <= 0 || value > 1) };
const BELOW_ONE: ValueRange = { holds: (value) => value >= 0 && value < 1, wanted: "0 or more, and below 1" };
const A_SECOND: ValueRange = { holds: (value) => value >= 1000, wanted: "at least 1s" };

const MEBIBYTES = { type: "size", bare: "m" } as const;
const HEAP = { type: "size", bare: "b", fallback: 1024, raw: true } as const;
const CORES = { type: "integer", range: POSITIVE, raw: true } as const;
const FACTOR = { type: "double", range: POSITIVE } as const;
const POD_CPUS = { type: "cpus", range: NOT_NEGATIVE } as const;
const IDLE = { type: "time", bare: "s", range: NOT_NEGATIVE, when: "dynamic" } as const;
const BACKLOG = { ...IDLE, range: A_SECOND } as const;

const TABLE: Readonly<Record<string, KeySpec>> = {
  [KEY.master]: { type: "text" },
  [KEY.deployMode]: { type: "text" },
  [KEY.heap]: HEAP,
  [KEY.overhead]: MEBIBYTES,
  "spark.yarn.executor.memoryOverhead": MEBIBYTES,
  "spark.executor.memoryOverheadFactor": { ...FACTOR, when: "containers" },
  "spark.yarn.executor.memoryOverheadFactor": { ...FACTOR, when: "emr" },
  "spark.yarn.driver.memoryOverheadFactor": { ...FACTOR, when: "emr" },
  "spark.executor.minMemoryOverhead": { ...MEBIBYTES, fallback: LEAST_OVERHEAD_MIB, when: "containers" },
  [KEY.pysparkMemory]: { ...MEBIBYTES, fallback: 0 },
  [KEY.cores]: CORES,
  [KEY.instances]: { type: "integer", raw: true },
  [KEY.driverHeap]: HEAP,
  "spark.driver.memoryOverhead": { ...MEBIBYTES, when: "driver-container" },
  "spark.yarn.driver.memoryOverhead": { ...MEBIBYTES, when: "driver-container" },
  "spark.driver.memoryOverheadFactor": { ...FACTOR, when: "driver-container" },
  "spark.driver.minMemoryOverhead": { ...MEBIBYTES, fallback: LEAST_OVERHEAD_MIB, when: "driver-container" },
  "spark.driver.cores": { ...CORES, fallback: 1 },
  [KEY.coresMax]: CORES,
  [KEY.taskCpus]: { type: "integer", range: POSITIVE, fallback: 1 },
  [KEY.offHeap]: { type: "boolean", fallback: 0 },
  [KEY.offHeapSize]: { type: "size", bare: "b", fallback: 0 },
  "spark.memory.fraction": { type: "double", range: SHARE },
  "spark.memory.storageFraction": { type: "double", range: BELOW_ONE },
  [KEY.podOverheadFactor]: { type: "double", range: NOT_NEGATIVE, when: "kubernetes" },
  "spark.kubernetes.executor.request.cores": { ...POD_CPUS, when: "kubernetes" },
  "spark.kubernetes.executor.limit.cores": { ...POD_CPUS, when: "kubernetes" },
  "spark.kubernetes.driver.request.cores": { ...POD_CPUS, when: "driver-container" },
  "spark.kubernetes.driver.limit.cores": { ...POD_CPUS, when: "driver-container" },
  [KEY.masterHeap]: { ...MEBIBYTES, fallback: 512, when: "yarn" },
  "spark.yarn.am.memoryOverhead": { ...MEBIBYTES, when: "yarn" },
  "spark.yarn.am.cores": { type: "integer", fallback: 1, when: "yarn" },
  [KEY.networkTimeout]: { type: "time", bare: "s", fallback: 120_000 },
  [KEY.timeoutInterval]: { type: "time", bare: "ms", fallback: 60_000 },
  [KEY.heartbeat]: { type: "time", bare: "ms", fallback: 10_000, range: POSITIVE },
  [KEY.heartbeatTimeout]: { type: "time", bare: "ms" },
  [KEY.dynamic]: { type: "boolean", fallback: 0 },
  [KEY.minExecutors]: { type: "integer", fallback: 0, range: NOT_NEGATIVE, when: "dynamic" },
  [KEY.maxExecutors]: { type: "integer", fallback: INT_MAX, range: POSITIVE, when: "dynamic" },
  [KEY.initialExecutors]: { type: "integer", when: "dynamic" },
  "spark.dynamicAllocation.executorAllocationRatio": { type: "double", range: RATIO, when: "dynamic" },
  "spark.dynamicAllocation.executorIdleTimeout": IDLE,
  "spark.dynamicAllocation.cachedExecutorIdleTimeout": IDLE,
  "spark.dynamicAllocation.shuffleTracking.timeout": { ...IDLE, bare: "ms" },
  "spark.dynamicAllocation.schedulerBacklogTimeout": BACKLOG,
  "spark.dynamicAllocation.sustainedSchedulerBacklogTimeout": BACKLOG,
  [KEY.shuffleTracking]: { type: "boolean", fallback: 1, when: "dynamic" },
  [KEY.shuffleService]: { type: "boolean", fallback: 0 },
  [KEY.decommission]: { type: "boolean", fallback: 0 },
  [KEY.decommissionShuffle]: { type: "boolean", fallback: 1, when: "decommission" },
};

const SPECS = new Map(Object.entries(TABLE));

export const KNOWN_KEYS: readonly string[] = [...SPECS.keys(), KEY.javaOptions, KEY.discoveryPlugin];

/** Whose custom resource a key describes, and the rest of the key. */
export const RESOURCE_KEY = /^spark\.(driver|executor|task)\.resource\.(.*)$/s;

const DEVICES: KeySpec = { type: "integer", raw: true };
const TASK_DEVICES: KeySpec = { type: "double", raw: true };

export function specOf(key: string): KeySpec | undefined {
  const owner = key.endsWith(".amount") ? RESOURCE_KEY.exec(key)?.[1] : undefined;
  return owner ? (owner === "task" ? TASK_DEVICES : DEVICES) : SPECS.get(key);
}

/** Whether a key bears on resources, and so shows that a file has something to check. */
export function isResourceKey(key: string): boolean {
  return KNOWN_KEYS.includes(key) || RESOURCE_KEY.test(key);
}

const RESOURCE_FIELDS = ["amount", "discoveryScript", "vendor"];

/** Keys that people expect from the name of a flag, or from another key. */
const EXPECTED = new Map([
  ["spark.num.executors", KEY.instances],
  ["spark.executor.num", KEY.instances],
  ["spark.executor.cpus", KEY.cores],
  ["spark.task.cores", KEY.taskCpus],
  ["spark.task.gpus", "spark.task.resource.gpu.amount"],
  ["spark.executor.gpus", "spark.executor.resource.gpu.amount"],
  ["spark.total.executor.cores", KEY.coresMax],
  ["spark.max.cores", KEY.coresMax],
  ["spark.deploy.mode", KEY.deployMode],
]);

function squash(key: string): string {
  return fold(key.replace(/^spark\./i, "")).replaceAll(".", "");
}

let bySquashed: ReadonlyMap<string, string> | undefined;

function meantResourceKey(key: string): string | undefined {
  const [root = "", owner = "", resource = "", name, field = "", extra] = key.split(".", 6);
  if (!field || extra !== undefined) return undefined;
  const parts = [
    nearest(root, ["spark"]),
    nearest(owner, ["driver", "executor", "task"]),
    nearest(resource, ["resource"]),
    name,
    nearest(field, RESOURCE_FIELDS),
  ];
  return parts.every(Boolean) ? parts.join(".") : undefined;
}

/** The resource key that a key is a near miss of. Spark has a thousand other keys, so a far one may well be real. */
export function meantKey(key: string): string | undefined {
  if (key.length > 100 || KNOWN_KEYS.includes(key)) return undefined;
  if (!key.startsWith("spark.") && isResourceKey(`spark.${key}`)) return `spark.${key}`;
  const resourceKey = meantResourceKey(key);
  if (resourceKey || RESOURCE_KEY.test(key)) return resourceKey === key ? undefined : resourceKey;
  bySquashed ??= new Map(KNOWN_KEYS.map((known) => [squash(known), known]));
  const squashed = squash(key);
  const near = key.startsWith("spark.") ? squashed : squashed.replace(/^(spakr|sprak|sark|spak|spar|park)/, "");
  const candidates = [...bySquashed.keys()].filter(({ length }) => Math.abs(length - near.length) <= 2);
  const closest = bySquashed.get(nearest(near, candidates) ?? "");
  // A further short part makes another key, such as spark.shuffle.service.db.enabled.
  const hasFurtherPart = closest && !bySquashed.has(near) && key.split(".").length > closest.split(".").length;
  return EXPECTED.get(key) ?? (hasFurtherPart ? undefined : closest);
}
