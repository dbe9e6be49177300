// What Spark makes of each setting, by its row of the table, and of layers of settings.
import type { UsedAmount } from "../../../hosts/container/topics.js";
import { type Layered, overlay } from "../../../model/layers.js";
import { memoized } from "../../../model/lists.js";
import type { Table } from "../../../settings/table.js";
import { type Fault, findValueFault, readAmount } from "../../../settings/values.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { scalarOf } from "../../../value/node.js";
import type { SparkLayer, SparkSetting } from "./setting.js";
import { isBare, KEY, LEAST_HEAP_MIB, MIB, parseDouble, type Row, rowOf, spellSize, UNITS } from "./table.js";

export const SPARK_CONF = {
  readBy: "Spark",
  rules: { range: "spark-value-range", other: "spark-invalid-value" },
  converts: true,
} satisfies Table;

/** What Spark makes of one setting. */
export interface Reading {
  readonly setting: SparkSetting;
  readonly row: Row & Table;
  /** With references to other keys filled in. Undefined if it is unknown. */
  readonly text?: string;
  /** Undefined if it is unknown or cannot be parsed. */
  readonly value?: number;
  /** What the shared checks find in it, or else a `# note` after it, or a fraction of a task's CPU. */
  readonly fault?: Fault | "comment" | "fraction";
}

type LookUp = (key: string) => SparkSetting | undefined;

/** Markers that a deployment script fills in: `%MEMORY%`, `@memory@`, `<memory>`, `{memory}`, `__MEMORY__`. */
const MARKER = /^(%\w+%|@[\w.]+@|<[\w -]+>|\{[\w.]*\}|__\w+__)[a-z]*$/i;
/** The text of these is checked as written, so `${…}` is not expanded in it. */
const RAW_KEY = /^spark\.((driver|executor)\.(memory|cores|instances)|cores\.max|.*\.amount)$/;

/** Where a `# note` starts in the rest of a line, or -1. Free text may hold a `#` of its own, as in `env.zip#env`. */
export function commentStart({ form, text = "", key }: SparkSetting): number {
  return form === "line" ? text.search(rowOf(key)?.unit ? /#|\/\// : /(?<=[ \t])#/) : -1;
}

function fillIn({ key, text }: SparkSetting, lookUp: LookUp): string | undefined {
  if (text === undefined || MARKER.test(text)) return undefined;
  // `${MEMORY}` is not Spark's syntax but a template's, which is filled in before Spark sees the file.
  if (!/\$\{(spark\.|env:|system:)/.test(text) || !key.startsWith("spark."))
    return isPlaceholder(text) ? undefined : text;
  if (RAW_KEY.test(key)) return text;
  for (let depth = 0; depth < 10 && text.length < 1000; depth++)
    text = text.replace(/\$\{(spark\.[^{}]*)\}/g, (whole, name: string) => lookUp(name)?.text?.slice(0, 1000) ?? whole);
  return text.includes("${") ? undefined : text;
}

/** One and a half times the memory that Spark reserves, which its testing keys change. */
function leastHeapMiB(key: string, lookUp: LookUp): number {
  if (key === KEY.driverHeap && lookUp("spark.testing.memory")) return 1;
  const reserved = lookUp("spark.testing.reservedMemory");
  if (!reserved) return lookUp("spark.testing") ? 1 : LEAST_HEAP_MIB;
  return Math.ceil((1.5 * Number(reserved.text)) / MIB) || 1;
}

/** The row of a key, with what depends on where it is set. */
function rowFor({ key, text, inProfile }: SparkSetting, lookUp: LookUp): Row | undefined {
  const row = rowOf(key);
  const unit = inProfile && row?.unit === UNITS.bytes ? UNITS.mebibytes : row?.unit;
  if (key === KEY.deployMode) return { oneOf: ["client", "cluster"], rules: { other: SPARK_CONF.rules.other } };
  if (key === KEY.heap || key === KEY.driverHeap) {
    const least = leastHeapMiB(key, lookUp);
    // The JVM rounds the driver's heap up to an even number of MiB before Spark measures it.
    const isRounded = key === KEY.driverHeap && least > 1 && unit?.parse(text ?? "", null) === least - 1;
    return { unit, least: least - Number(isRounded), rules: { ...SPARK_CONF.rules, range: "spark-memory-minimum" } };
  }
  // A profile does not drop a task amount of 0, as settings do: it fails on it.
  return row && inProfile ? { ...(key.startsWith("spark.task.") ? { above: 0 } : { least: 0 }), ...row, unit } : row;
}

export function readSetting(setting: SparkSetting, lookUp: LookUp = () => undefined): Reading {
  const own = rowFor(setting, lookUp);
  const row = { ...SPARK_CONF, ...own };
  if (commentStart(setting) >= 0) return { setting, row, text: setting.text, fault: "comment" };
  const text = own ? fillIn(setting, lookUp) : setting.text;
  if (!own || text === undefined) return { setting, row, text };
  const cpus = setting.key === KEY.taskCpus ? (parseDouble(text) ?? 0) : 0;
  if (cpus % 1 > 0) return { setting, row, text, value: cpus, fault: "fraction" };
  const node = scalarOf(setting.at, text);
  const value = row.unit && readAmount(node, row);
  return { setting, row, text, value, fault: findValueFault(node, row, setting.name) };
}

/** Layers merged into the values that Spark would see. */
export interface Conf extends Layered<SparkSetting> {
  readonly get: LookUp;
  /** It is surely not set. */
  readonly lacks: (key: string) => boolean;
  readonly read: (setting: SparkSetting) => Reading;
  /** Undefined if it is unknown or has a fault, so that nothing follows from a value that has its own finding. */
  readonly valueOf: (setting: SparkSetting | undefined) => number | undefined;
  /** As `valueOf`; a key that is not set has the given default, or else Spark's. */
  readonly number: (key: string, fallback?: number) => number | undefined;
  readonly flag: (key: string) => boolean | undefined;
}

/**
 * The `unseen` keys have a default that is not Spark's, and so are unknown where no layer sets them. With
 * `fractionalCpus`, a task's CPUs may be a fraction, which Spark itself does not allow.
 */
export function mergeLayers(
  layers: readonly SparkLayer[],
  unseen: readonly string[] = [],
  fractionalCpus = false,
): Conf {
  const { all, open } = overlay(layers, ({ key }) => key);
  // Spark still reads the old name of an overhead where the new one is not set.
  const get: LookUp = (key) =>
    all.get(key) ?? (key.endsWith("r.memoryOverhead") ? all.get(key.replace(".", ".yarn.")) : undefined);
  const lacks = (key: string): boolean => !open && !get(key) && !unseen.includes(key);
  const read = memoized((setting: SparkSetting): Reading => {
    const reading = readSetting(setting, get);
    return fractionalCpus && reading.fault === "fraction" ? { ...reading, fault: undefined } : reading;
  });
  const valueOf: Conf["valueOf"] = (setting) => (!setting || read(setting).fault ? undefined : read(setting).value);
  const number = (key: string, fallback = rowOf(key)?.default): number | undefined =>
    lacks(key) ? (typeof fallback === "number" ? fallback : undefined) : valueOf(get(key));
  const flag: Conf["flag"] = (key) => (number(key) === undefined ? undefined : number(key) === 1);
  return { all, open, get, lacks, read, valueOf, number, flag };
}

/** A size or a count, for comparing it with the container, machine or batch job that its process runs in. */
export function usedAmount(conf: Conf, key: string): UsedAmount | undefined {
  const setting = conf.get(key);
  const amount = conf.valueOf(setting);
  if (!setting || amount === undefined) return undefined;
  const size = conf.read(setting).row.unit?.spell === spellSize && { value: amount * MIB, spell: spellSize };
  return { setting: setting.name, at: setting.at, value: amount, ...size };
}
