// Spark's resource keys, and the near misses of them.
import generated from "../../../../tables/spark.json";
import { memoized } from "../../../model/lists.js";
import { fold, nearest } from "../../../model/spelling.js";
import type { Setting } from "../../../settings/table.js";
import { type Grammar, GRAMMARS } from "./grammar.js";

/** A row of the table. Its default and its range are in the unit of `parseValue`, and the value stays under `below`. */
export type KeySpec = Grammar &
  Pick<Setting, "default" | "least" | "above" | "most" | "also" | "since"> & { readonly below?: number };

export const KEY = {
  master: "spark.master",
  deployMode: "spark.submit.deployMode",
  heap: "spark.executor.memory",
  overhead: "spark.executor.memoryOverhead",
  pysparkMemory: "spark.executor.pyspark.memory",
  cores: "spark.executor.cores",
  instances: "spark.executor.instances",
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

const SPECS: ReadonlyMap<string, KeySpec> = new Map(
  Object.entries(GRAMMARS).flatMap(([name, grammar]) =>
    Object.entries(generated.tables[name]?.fields ?? {}).map(([key, row]) => [key, { ...row, ...grammar }] as const),
  ),
);
/** Spark's other keys. One that ends in a dot starts keys with a free part. */
const OTHER_KEYS = new Set(generated.tables.rest?.others);
/** Keys that people expect from the name of a flag, with the ones that Spark has. */
const EXPECTED = new Map(Object.entries(generated.tables.rest?.misplaced ?? {}));

/** Keys that are checked, but size no process. */
export const INCIDENTAL_KEY = /maxResultSize|\.(deploy|allocation|python|scheduler)\.|podTemplateFile|nodeLabel/;

/** Whose custom resource a key describes, and the rest of the key. */
export const RESOURCE_KEY = /^spark\.(driver|executor|task)\.resource\.(.*)$/s;

export function specOf(key: string): KeySpec | undefined {
  const owner = key.endsWith(".amount") ? RESOURCE_KEY.exec(key)?.[1] : undefined;
  return owner ? { type: owner === "task" ? "double" : "integer" } : SPECS.get(key);
}

/** Whether a key bears on resources, and so shows that a file has something to check. */
export function isResourceKey(key: string): boolean {
  return (SPECS.has(key) && !INCIDENTAL_KEY.test(key)) || RESOURCE_KEY.test(key);
}

const SIZE_LIKE =
  /^spark\.((dynamicAllocation|memory|cores)\.|(kubernetes\.|yarn\.)?(executor|driver|task|worker|am)s?\.(?!resource\.).*(mem|core|[cg]pu|instance|request|limit))/i;

/** Whether a key reads like one for resources, and Spark has none of its name. */
export function isInvented(key: string): boolean {
  if (key.length > 100 || SPECS.has(key) || OTHER_KEYS.has(key) || !SIZE_LIKE.test(key)) return false;
  return ![...key.matchAll(/\./g)].some(({ index }) => OTHER_KEYS.has(key.slice(0, index + 1)));
}

const RESOURCE_FIELDS = ["amount", "discoveryScript", "vendor"];

function squash(key: string): string {
  return fold(key.replace(/^spark\./i, "")).replaceAll(".", "");
}

const bySquashed = new Map(Array.from(SPECS.keys(), (known) => [squash(known), known]));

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

/** The key of the table that a key is a near miss of. */
export const meantKey = memoized((key: string): string | undefined => {
  if (key.length > 100 || SPECS.has(key) || OTHER_KEYS.has(key)) return undefined;
  if (!key.startsWith("spark.") && isResourceKey(`spark.${key}`)) return `spark.${key}`;
  const resourceKey = meantResourceKey(key);
  if (resourceKey || RESOURCE_KEY.test(key)) return resourceKey === key ? undefined : resourceKey;
  const squashed = squash(key);
  const near = key.startsWith("spark.") ? squashed : squashed.replace(/^(spakr|sprak|sark|spak|spar|park)/, "");
  const candidates = [...bySquashed.keys()].filter(({ length }) => Math.abs(length - near.length) <= 2);
  const closest = bySquashed.get(nearest(near, candidates) ?? "");
  // A further short part may make a key of another release.
  const hasFurtherPart = closest && !bySquashed.has(near) && key.split(".").length > closest.split(".").length;
  return EXPECTED.get(key) ?? (hasFurtherPart ? undefined : closest);
});
