// What Spark makes of each setting, and of layers of them.
import { type Layer, type Layered, overlay } from "../../../model/layers.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { isBare, MIB, parseDouble, parseValue } from "./grammar.js";
import { ALIASES, KEY, type KeySpec, LEAST_HEAP_MIB, specOf } from "./keys.js";
import type { SparkSetting } from "./setting.js";

/** What Spark makes of one setting. Each fault belongs to one rule. */
export interface SparkReading {
  readonly setting: SparkSetting;
  readonly spec: KeySpec | undefined;
  /** With references to other keys filled in. */
  readonly text: string | undefined;
  /** Undefined if it is unknown or cannot be parsed. */
  readonly value?: number;
  readonly fault?: "comment" | "fraction" | "malformed" | "range" | "small";
}

const REFERENCE = /\$\{(spark\.[^{}]*)\}/g;

/** Markers that a deployment script fills in: `%MEMORY%`, `@memory@`, `<memory>`, `{memory}`, `__MEMORY__`. */
const MARKER = /^(%\w+%|@[\w.]+@|<[\w -]+>|\{[\w.]*\}|__\w+__)[a-z]*$/i;

export function isMarker(text: string): boolean {
  return MARKER.test(text);
}

/** Where a `# note` starts in the rest of a line, or -1. Free text may hold a `#` of its own, as in `env.zip#env`. */
export function commentStart({ form, text, key }: SparkSetting): number {
  if (form !== "line" || text === undefined) return -1;
  const type = specOf(key)?.type;
  return text.search(type && type !== "text" ? /#|\/\// : /(?<=[ \t])#/);
}

/** Undefined if a reference cannot be followed. */
function expand(text: string, lookUp: (key: string) => SparkSetting | undefined): string | undefined {
  for (let depth = 0; depth < 10 && text.length < 1000; depth++) {
    const expanded = text.replace(REFERENCE, (whole, key: string) => lookUp(key)?.text?.slice(0, 1000) ?? whole);
    if (expanded === text) break;
    text = expanded;
  }
  return text.includes("${") ? undefined : text;
}

/** The text of these is checked as written, so `${…}` is not expanded in it. */
const RAW_KEY = /^spark\.((driver|executor)\.(memory|cores|instances)|cores\.max|.*\.amount)$/;

function textFor(
  setting: SparkSetting,
  spec: KeySpec,
  lookUp: (key: string) => SparkSetting | undefined,
): string | undefined {
  const { text } = setting;
  if (text === undefined || isMarker(text) || spec.also?.includes(text)) return undefined;
  // `${MEMORY}` is not Spark's syntax but a template's, which is filled in before Spark sees the file.
  if (/\$\{(spark\.|env:|system:)/.test(text)) return RAW_KEY.test(setting.key) ? text : expand(text, lookUp);
  return isPlaceholder(text) ? undefined : text;
}

function specIn({ key, inProfile }: SparkSetting): KeySpec | undefined {
  const spec = specOf(key);
  if (!spec || !inProfile) return spec;
  if (spec.type === "size") return { ...spec, bare: "m" };
  // A profile does not drop a task amount of 0, as settings do: it fails on it.
  return key.startsWith("spark.task.") ? { above: 0, ...spec } : { least: 0, ...spec };
}

/** The bound of a row that a value breaks, as what follows "must be". NaN breaks them all. */
export function findBrokenBound({ type, least, above, most, below }: KeySpec, value: number): string | undefined {
  if (above !== undefined && !(value > above)) return `above ${above}`;
  if (least !== undefined && !(value >= least))
    return type === "time" ? `${least / 1000}s or more` : `${least} or more`;
  if (most !== undefined && value > most) return `at most ${most}`;
  return below !== undefined && value >= below ? `below ${below}` : undefined;
}

/** One and a half times the memory that Spark reserves, which two testing keys change. 0 where that cannot be read. */
export function leastHeapMiB(lookUp: (key: string) => SparkSetting | undefined): number {
  const reserved = lookUp("spark.testing.reservedMemory");
  if (!reserved) return lookUp("spark.testing") ? 0 : LEAST_HEAP_MIB;
  return isBare(reserved.text) ? Math.ceil((1.5 * Number(reserved.text)) / MIB) : 0;
}

function isTooSmall(key: string, mebibytes: number, lookUp: (key: string) => SparkSetting | undefined): boolean {
  if (key === KEY.heap) return mebibytes < Math.max(1, leastHeapMiB(lookUp));
  if (key !== KEY.driverHeap) return false;
  // The JVM rounds the driver's heap up to an even number of MiB before Spark measures it.
  return mebibytes < Math.max(1, lookUp("spark.testing.memory") ? 0 : leastHeapMiB(lookUp) - 1);
}

/** Whether two settings of one key say the same, however each spells it. Of a master URL, only the start may be known. */
export function isSameValue(first: SparkSetting, second: SparkSetting): boolean {
  const [a, b] = [first, second].map((setting) => readSetting(setting, () => undefined, false));
  if (a?.text === undefined || b?.text === undefined) return false;
  if (first.key === KEY.master) return a.text.startsWith(b.text) || b.text.startsWith(a.text);
  return a.text === b.text || (a.spec?.type !== "text" && a.value !== undefined && a.value === b.value);
}

function readSetting(
  setting: SparkSetting,
  lookUp: (key: string) => SparkSetting | undefined,
  fractionalCpus: boolean,
): SparkReading {
  const spec = specIn(setting);
  if (commentStart(setting) >= 0) return { setting, spec, text: setting.text, fault: "comment" };
  const text = spec ? textFor(setting, spec, lookUp) : setting.text;
  const reading = { setting, spec, text };
  if (!spec || text === undefined) return reading;
  const value = parseValue(spec, text);
  if (value === undefined) {
    const cpus = setting.key === KEY.taskCpus ? (parseDouble(text) ?? 0) : 0;
    if (!(cpus > 0 && cpus % 1 > 0)) return { ...reading, fault: "malformed" };
    return { ...reading, value: cpus, fault: fractionalCpus ? undefined : "fraction" };
  }
  if (findBrokenBound(spec, value)) return { ...reading, value, fault: "range" };
  return { ...reading, value, fault: isTooSmall(setting.key, value, lookUp) ? "small" : undefined };
}

/** Layers merged into the values that Spark would see. */
export interface SparkSettings extends Layered<SparkSetting> {
  get(key: string): SparkSetting | undefined;
  /** It is surely not set. */
  lacks(key: string): boolean;
  read(setting: SparkSetting): SparkReading;
  /** Undefined if it is unknown or has a fault, so that nothing follows from a value that has its own finding. */
  valueOf(setting: SparkSetting | undefined): number | undefined;
  /** As `valueOf`; a key that is not set has the given default, or else Spark's. */
  number(key: string, fallback?: number): number | undefined;
  flag(key: string): boolean | undefined;
}

/**
 * With `fractionalCpus`, a task's CPUs may be a fraction, which Spark itself does not allow. The `unseen` keys have a
 * default that is not Spark's, and so are unknown where no layer sets them.
 */
export function mergeLayers(
  layers: readonly Layer<SparkSetting>[],
  fractionalCpus: boolean,
  unseen: readonly string[],
): SparkSettings {
  const { all, open } = overlay(layers, ({ key }) => key);
  const get = (key: string): SparkSetting | undefined => all.get(key) ?? all.get(ALIASES.get(key) ?? key);
  const lacks = (key: string): boolean => !open && !get(key) && !unseen.includes(key);
  const read = (setting: SparkSetting): SparkReading => readSetting(setting, get, fractionalCpus);
  const valueOf = (setting: SparkSetting | undefined): number | undefined => {
    const reading = setting && read(setting);
    return reading?.fault ? undefined : reading?.value;
  };
  const number = (key: string, fallback = specOf(key)?.default): number | undefined =>
    lacks(key) ? (typeof fallback === "number" ? fallback : undefined) : valueOf(get(key));
  const flag = (key: string): boolean | undefined => {
    const value = number(key);
    return value === undefined ? undefined : value === 1;
  };
  return { all, open, get, lacks, read, valueOf, number, flag };
}
