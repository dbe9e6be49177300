// How Dask reads sizes and durations, and the rows that its tables share. Those that are generated are in tables/dask.json.
import generated from "../../../tables/dask.json" with { type: "json" };
import { parseDuration } from "../../model/duration.js";
import type { Problem } from "../../model/finding.js";
import { textOf } from "../../model/source.js";
import { formatBytes } from "../../model/wording.js";
import { forKeys, type Setting, type Table } from "../../settings/table.js";
import { pythonFloat } from "../../syntax/python/numbers.js";
import { isPlaceholder } from "../../syntax/template.js";
import { asCount, type Node, scalarValue, statedAt } from "../../value/node.js";

/** The keys of some generated tables together, as when one class hands its further arguments to the next. */
export function generatedRows(...names: readonly string[]): Required<Pick<Setting, "fields">> {
  return { fields: Object.fromEntries(names.flatMap((name) => Object.entries(generated.tables[name]?.fields ?? {}))) };
}

/** Dask takes hyphens and underscores in a key for the same. */
export function spellBothWays<Row>(rows: Readonly<Record<string, Row>>): Record<string, Row> {
  const pairs = Object.entries(rows).flatMap(([name, row]) =>
    [name.replaceAll("_", "-"), name.replaceAll("-", "_")].map((spelling) => [spelling, row] as const),
  );
  return Object.fromEntries(pairs);
}

/** Keys that are about workers' sizes, by their words. */
export const SIZE_WORDS = /thread|mem|core|cpu|gpu|procs|process|workers$|replica|limit|resource|rmm/i;

/** `dask.utils.parse_bytes`; undefined where it raises. */
export function parseBytes(text: string): number | undefined {
  const compact = text.replaceAll(" ", "");
  const whole = /\d/.test(compact) ? compact : `1${compact}`;
  const [, number = "", prefix = "", binary] = /^(.*?[^a-z])(?:([kmgtp])(i?))?b?$/i.exec(whole) ?? [];
  const power = prefix ? "kmgtp".indexOf(prefix.toLowerCase()) + 1 : 0;
  const bytes = (pythonFloat(number) ?? NaN) * (binary ? 1024 : 1000) ** power;
  return Number.isFinite(bytes) ? Math.trunc(bytes) : undefined;
}

/** A size that a program or a config states as a number or a text. */
export function bytesIn(node: Node | undefined): number | undefined {
  const value = scalarValue(node);
  if (typeof value === "number") return value;
  return typeof value === "string" && !isPlaceholder(value) ? parseBytes(value) : undefined;
}

/** A whole number of MiB as Dask takes it. */
export function spellMemory(mib: number): string {
  return mib % 1024 ? `${mib}MiB` : `${mib / 1024}GiB`;
}

export const SIZE = {
  unit: { name: "a size", parse: parseBytes, help: () => "write a size such as 16GiB" },
} satisfies Setting;

export const DURATION: Setting = {
  unit: { name: "one number and one unit", parse: parseDuration, help: () => "write a duration such as 90s or 90m" },
};

/** Far below what an idle worker process uses. */
export const LEAST_USABLE_BYTES = 10e6;

/** A size that is only a few bytes, mostly for want of a unit. */
export function findTinySize(at: Node, outcome: string, bytes = bytesIn(at)): Problem[] {
  if (!bytes || bytes >= LEAST_USABLE_BYTES) return [];
  const bare = Number(scalarValue(at));
  const help = bare > 0 ? `add the unit, as in ${bare}${bare < 500 ? "GB" : "MB"}` : "write a size such as 16GiB";
  return [{ at, message: `this is only ${formatBytes(bytes)}, so ${outcome}`, help }];
}

/** "auto" has neither part, and no limit is 0 bytes. A fraction is of all the memory that the process can see. */
export interface MemoryLimit {
  readonly bytes?: number;
  readonly fraction?: number;
}

/** `parse_memory_limit` of distributed/worker_memory.py; undefined where it raises. */
export function parseMemoryLimit(text: string): MemoryLimit | undefined {
  if (text === "auto") return {};
  const bare = pythonFloat(text);
  if (bare && bare <= 1) return Number.isFinite(bare) ? { fraction: bare } : undefined;
  const bytes = bare === undefined ? parseBytes(text) : Math.trunc(bare);
  return Number.isFinite(bytes) ? { bytes } : undefined;
}

function adviseOnLimit(text: string): string {
  const percent = /^(\d{1,3})%$/.exec(text)?.[1];
  if (percent) return `write the share as a fraction: ${Number(percent) / 100}`;
  if (text.toLowerCase() === "auto") return "write auto in lower case";
  return /^(none|false|off)$/i.test(text) ? "write 0 for no limit" : "write a size such as 4GiB";
}

function findMisreadLimit(at: Node): Problem[] {
  const text = String(scalarValue(at));
  const { bytes = 0, fraction = 0 } = parseMemoryLimit(text) ?? {};
  if (bytes + fraction < 0)
    return [{ at, message: "this memory limit is below zero, so every task fails", help: "write 0 for no limit" }];
  // `1.0` is meant as all the memory, and `1` may not be.
  if (text !== "1" || textOf(at).includes(".")) return findTinySize(at, "the worker never runs a task", bytes);
  const help = "write 1GB for a gigabyte, or 1.0 if you mean all of it";
  return [{ at, severity: "warning", message: "a memory limit of 1 means all of the machine's memory", help }];
}

/** A worker's `--memory-limit` or `memory_limit`. */
export const MEMORY_LIMIT: Setting = {
  unit: { name: "a size, a fraction, 0 or auto", parse: (text) => parseMemoryLimit(text) && 0, help: adviseOnLimit },
  also: [true, false],
  rules: { range: "dask-memory-limit-unit", other: "dask-worker-values" },
  validate: findMisreadLimit,
};

function findTinyDeviceSize(at: Node): Problem[] {
  const tiny = Number(scalarValue(at)) > 1 ? findTinySize(at, "the GPU is hardly used") : [];
  return tiny.map((problem) => ({ ...problem, severity: "warning" }));
}

/** `parse_device_bytes` of dask-cuda, which takes a number up to 1 for a share of the GPU. */
const DEVICE_SIZE: Setting = {
  // A share, or 0 for no size, compares with nothing.
  unit: { ...SIZE.unit, parse: (text) => (Number(text) <= 1 ? NaN : parseBytes(text)) },
  crossed: "RMM cannot make the pool",
  also: ["auto", "default", false],
  validate: findTinyDeviceSize,
};

/** What `RMMSetup` of dask-cuda checks, under the names of a class's arguments or of a command's options. */
export function describeDevices(spell: (argument: string) => string): Record<string, Setting> {
  return {
    [spell("device_memory_limit")]: DEVICE_SIZE,
    [spell("rmm_pool_size")]: { ...DEVICE_SIZE, atMost: [spell("rmm_maximum_pool_size")] },
    [spell("rmm_maximum_pool_size")]: DEVICE_SIZE,
    [spell("rmm_release_threshold")]: { ...DEVICE_SIZE, needs: [spell("rmm_async")] },
    [spell("rmm_managed_memory")]: { also: [false], excludes: [spell("rmm_async")] },
    [spell("rmm_async")]: { also: [false] },
  };
}

/** `nprocesses_nthreads` of distributed/deploy/utils.py: how many processes Dask spreads a number of CPUs over. */
export function processesFor(cpus: number): number {
  if (cpus <= 4) return cpus;
  // The smallest divisor not below the square root is the partner of the largest one not above it.
  let threads = Math.min(Math.floor(Math.sqrt(cpus)), 10_000);
  while (threads > 1 && cpus % threads !== 0) threads--;
  return cpus / threads;
}

/** A count among some settings: `fallback` if it is left out or null, and undefined if it cannot be read. */
export function countAt(settings: Node | undefined, name: string, fallback?: number): number | undefined {
  const entry = statedAt(settings, name);
  return entry ? asCount(entry.value)?.value : fallback;
}

/** The bounds of the operator's autoscaler, which raises its target to the minimum and then lowers it to the maximum. */
export const AUTOSCALER: Table = {
  readBy: "the operator",
  rules: {
    ...forKeys("key missing", "k8s-missing-field"),
    other: "k8s-field-type",
    bounds: "k8s-autoscaler-bounds",
  },
  misplaced: { ...forKeys("min minReplicas", "write minimum"), ...forKeys("max maxReplicas", "write maximum") },
  fields: {
    minimum: { type: "count", atMost: ["maximum"], outcome: "the cluster stays at its maximum" },
    maximum: { type: "count" },
  },
};
