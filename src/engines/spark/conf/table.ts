// Spark's resource keys as rows of a table, with the units of their values and the near misses of their names.
import generated from "../../../../tables/spark.json";
import { memoized } from "../../../model/lists.js";
import { parseQuantity } from "../../../model/quantity.js";
import { fold, nearest } from "../../../model/spelling.js";
import type { Setting, Unit } from "../../../settings/table.js";

export const KEY = {
  master: "spark.master",
  deployMode: "spark.submit.deployMode",
  heap: "spark.executor.memory",
  overhead: "spark.executor.memoryOverhead",
  pysparkMemory: "spark.executor.pyspark.memory",
  cores: "spark.executor.cores",
  instances: "spark.executor.instances",
  driverHeap: "spark.driver.memory",
  driverCores: "spark.driver.cores",
  coresMax: "spark.cores.max",
  taskCpus: "spark.task.cpus",
  offHeap: "spark.memory.offHeap.enabled",
  offHeapSize: "spark.memory.offHeap.size",
  podOverheadFactor: "spark.kubernetes.memoryOverheadFactor",
  dynamic: "spark.dynamicAllocation.enabled",
  minExecutors: "spark.dynamicAllocation.minExecutors",
  maxExecutors: "spark.dynamicAllocation.maxExecutors",
  initialExecutors: "spark.dynamicAllocation.initialExecutors",
  shuffleTracking: "spark.dynamicAllocation.shuffleTracking.enabled",
  shuffleService: "spark.shuffle.service.enabled",
  decommission: "spark.decommission.enabled",
  executorGpus: "spark.executor.resource.gpu.amount",
  taskGpus: "spark.task.resource.gpu.amount",
} as const;

/** A worker's sizes are kept under the names of their variables, wherever they are set. */
export const WORKER_KEY = {
  cores: "SPARK_WORKER_CORES",
  memory: "SPARK_WORKER_MEMORY",
  instances: "SPARK_WORKER_INSTANCES",
} as const;

export const MIB = 2 ** 20;
export const INT_MAX = 2 ** 31 - 1;
export const LEAST_HEAP_MIB = 450;

/** Whose custom resource a key describes, and the rest of the key. */
export const RESOURCE_KEY = /^spark\.(driver|executor|task)\.resource\.(.*)$/s;
/** The name of a worker's custom resource. */
export const WORKER_AMOUNT = /^spark\.worker\.resource\.([^.]+)\.amount$/;
/** Keys that are checked, but size no process. */
export const INCIDENTAL_KEY = /maxResultSize|\.(deploy|allocation|python|scheduler)\.|podTemplateFile|nodeLabel/;

interface SparkUnit extends Unit {
  /** The same value as Spark spells it, where the meaning is plain. */
  readonly repair: (text: string) => string | undefined;
}

/** Its default and its range are in MiB or milliseconds, and a boolean is 1 or 0. A text has no unit. */
export type Row = Setting & { readonly unit?: SparkUnit };

type Respell = (text: string) => string | undefined;

function makeUnit(name: string, read: (text: string) => number | undefined, respell: Respell): SparkUnit {
  // Java trims control characters and spaces, but not a non-breaking space.
  const parse = (text: string): number | undefined => read(/[\u00a0\u1680-\ufeff]/.test(text) ? text : text.trim());
  const repair: Respell = (text) => {
    if (text.length > 100) return undefined;
    const bare = text.replace(/^[=\s]*["'“”‘’]?|["'“”‘’]?[;,\s]?$/g, "").replaceAll("\u00a0", " ");
    return [bare, respell(bare)].find((guess) => guess && parse(guess) !== undefined);
  };
  return { name, parse, repair, help: (text) => `write ${repair(text) ?? name}` };
}

export function isBare(text: string | undefined): boolean {
  return text !== undefined && /^\d+$/.test(text.trim());
}

/** Bytes in one of a size's units, which is given by its first letter. */
export function bytesIn(unit: string): number {
  return 1024 ** "bkmgtp".indexOf(unit.toLowerCase());
}

export function spellSize(mebibytes: number): string {
  return mebibytes % 1024 ? `${mebibytes}m` : `${mebibytes / 1024}g`;
}

function sizeUnit(bare: "b" | "m"): SparkUnit {
  const parseMiB = (text: string): number | undefined => {
    const match = /^(\d+)(?:(b)|([kmgtp])b?)?$/i.exec(text);
    const bytes = match ? Number(match[1]) * bytesIn(match[2] ?? match[3] ?? bare) : Infinity;
    // It must fit 64 bits in the key's own unit.
    return bytes / bytesIn(bare) < 2 ** 63 ? Math.floor(bytes / MIB) : undefined;
  };
  const respell: Respell = (text) => {
    const [, digits, unit] = /^(\d+(?:\.\d+)?) *([kmgt])i?b?$/i.exec(text) ?? [];
    return (
      unit && (isBare(digits) ? digits + unit.toLowerCase() : `${Math.round((Number(digits) * bytesIn(unit)) / MIB)}m`)
    );
  };
  return { ...makeUnit("a whole size such as 512m or 4g", parseMiB, respell), spell: spellSize };
}

const MILLISECONDS = new Map(Object.entries({ us: 1e-3, ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 36e5, d: 864e5 }));
const TIME_IN_WORDS =
  /^(\d+(?:\.\d+)?) *(ms(?:ecs?)?|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)$/;

function spellTime(milliseconds: number): string {
  return milliseconds % 1000 ? `${milliseconds}ms` : `${milliseconds / 1000}s`;
}

/** Spark cuts a time down to a whole number of the key's own unit, so `500ms` is 0 for a key in seconds. */
function timeUnit(bare: "ms" | "s", step: number): SparkUnit {
  const parse = (text: string): number | undefined => {
    const [, digits, written] = /^(-?\d+)([a-z]*)$/.exec(text.toLowerCase()) ?? [];
    const unit = MILLISECONDS.get(written || bare);
    return unit && Math.abs(Number(digits)) <= 2 ** 63
      ? Math.trunc((Number(digits) * unit) / step) * step + 0
      : undefined;
  };
  const respell: Respell = (text) => {
    const [, digits, word] = TIME_IN_WORDS.exec(text.toLowerCase()) ?? [];
    const unit = word?.startsWith("ms") ? "ms" : word?.charAt(0).replace("m", "min");
    return (
      unit && (isBare(digits) ? digits + unit : spellTime(Math.round(Number(digits) * (MILLISECONDS.get(unit) ?? 1))))
    );
  };
  return { ...makeUnit("a whole time such as 500ms, 60s or 5min", parse, respell), spell: spellTime };
}

function parseInteger(text: string): number | undefined {
  const value = /^[-+]?\d+$/.test(text) ? Number(text) : NaN;
  return value >= -INT_MAX - 1 && value <= INT_MAX ? value : undefined;
}

/** Java's syntax, which has a type suffix and hexadecimal fractions. NaN fails each of Spark's tests, as the least number does. */
export function parseDouble(text: string): number | undefined {
  if (/^[-+]?NaN$/.test(text)) return -Infinity;
  if (/^[-+]?(Infinity|(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?[fFdD]?)$/.test(text)) return parseFloat(text);
  const [, sign, whole = "", fraction = "", exponent] =
    /^([-+]?)0x([\da-f]*)(?:\.([\da-f]*))?p([-+]?\d+)[fd]?$/i.exec(text) ?? [];
  if (whole + fraction === "") return undefined;
  return (sign === "-" ? -1 : 1) * parseInt(whole + fraction, 16) * 2 ** (Number(exponent) - 4 * fraction.length);
}

/** A fraction is rounded down, so that as many tasks fit as it promised. */
function respellNumber(text: string): string {
  const [, above, below] = /^(\d+)\/(\d+)$/.exec(text) ?? [];
  return above
    ? String(Math.floor((Number(above) * 1e4) / Number(below)) / 1e4)
    : text.replace(/^(\d),(\d+)$/, "$1.$2");
}

/** The generated table has a part for each, under these names. */
export const UNITS = {
  text: undefined,
  bytes: sizeUnit("b"),
  mebibytes: sizeUnit("m"),
  seconds: timeUnit("s", 1000),
  milliseconds: timeUnit("ms", 1),
  integer: makeUnit("a whole number", parseInteger, (text) => /^(\d+)\.0*$/.exec(text)?.[1]),
  double: makeUnit("a number such as 0.25", parseDouble, respellNumber),
  cpus: makeUnit("a number of CPUs such as 2 or 500m", parseQuantity, respellNumber),
  boolean: makeUnit(
    "true or false",
    (text) => (/^(true|false)$/i.test(text) ? Number(text.length === 4) : undefined),
    (text) => (/^(yes|on|1)$/i.test(text) ? "true" : /^(no|off|0)$/i.test(text) ? "false" : undefined),
  ),
};

const ROWS: ReadonlyMap<string, Row> = new Map(
  Object.entries(UNITS).flatMap(([name, unit]) =>
    Object.entries(generated.tables[name]?.fields ?? {}).map(([key, row]) => [key, { ...row, unit }] as const),
  ),
);
/** Spark's other keys. One that ends in a dot starts keys with a free part. */
const OTHER_KEYS = new Set(generated.tables.rest?.others);
/** Keys that people expect from the name of a flag, with the ones that Spark has. */
const EXPECTED = new Map(Object.entries(generated.tables.rest?.misplaced ?? {}));

export function rowOf(key: string): Row | undefined {
  if (key === WORKER_KEY.memory) return { unit: UNITS.bytes, least: 1 };
  if (key.startsWith("SPARK_WORKER_") || WORKER_AMOUNT.test(key)) return { unit: UNITS.integer, least: 0 };
  const owner = key.endsWith(".amount") ? RESOURCE_KEY.exec(key)?.[1] : undefined;
  return owner ? { unit: owner === "task" ? UNITS.double : UNITS.integer } : ROWS.get(key);
}

/** Whether a key bears on resources, and so shows that a file has something to check. */
export function isResourceKey(key: string): boolean {
  return (ROWS.has(key) && !INCIDENTAL_KEY.test(key)) || RESOURCE_KEY.test(key);
}

function isKnown(key: string): boolean {
  return key.length > 100 || ROWS.has(key) || OTHER_KEYS.has(key);
}

const SIZE_LIKE =
  /^spark\.((dynamicAllocation|memory|cores)\.|(kubernetes\.|yarn\.)?(executor|driver|task|worker|am)s?\.(?!resource\.).*(mem|core|[cg]pu|instance|request|limit))/i;

/** Whether a key reads like one for resources, and Spark has none of its name. */
export function isInvented(key: string): boolean {
  if (isKnown(key) || !SIZE_LIKE.test(key)) return false;
  return ![...key.matchAll(/\./g)].some(({ index }) => OTHER_KEYS.has(key.slice(0, index + 1)));
}

function squash(key: string): string {
  return fold(key.replace(/^spark\./i, "")).replaceAll(".", "");
}

const bySquashed = new Map(Array.from(ROWS.keys(), (known) => [squash(known), known]));

function meantResourceKey(key: string): string | undefined {
  const [root = "", owner = "", resource = "", name, field = "", extra] = key.split(".", 6);
  if (!field || extra !== undefined) return undefined;
  const parts = [
    nearest(root, ["spark"]),
    nearest(owner, ["driver", "executor", "task"]),
    nearest(resource, ["resource"]),
    name,
    nearest(field, ["amount", "discoveryScript", "vendor"]),
  ];
  return parts.every(Boolean) ? parts.join(".") : undefined;
}

/** The key of the table that a key is a near miss of. */
export const meantKey = memoized((key: string): string | undefined => {
  if (isKnown(key)) return undefined;
  if (!key.startsWith("spark.") && isResourceKey(`spark.${key}`)) return `spark.${key}`;
  const resourceKey = meantResourceKey(key);
  if (resourceKey || RESOURCE_KEY.test(key)) return resourceKey === key ? undefined : resourceKey;
  const squashed = squash(key);
  const near = key.startsWith("spark.") ? squashed : squashed.replace(/^(spakr|sprak|sark|spak|spar|park)/, "");
  const closest = bySquashed.get(nearest(near, bySquashed.keys()) ?? "");
  // A further short part may make a key of another release.
  const hasFurtherPart = closest && !bySquashed.has(near) && key.split(".").length > closest.split(".").length;
  return EXPECTED.get(key) ?? (hasFurtherPart ? undefined : closest);
});

/** Whether a key is a resource key, or was meant for one. */
export function isSubject(key: string): boolean {
  return isResourceKey(key) || meantKey(key) !== undefined;
}
