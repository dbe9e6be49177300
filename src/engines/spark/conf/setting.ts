// One `spark.*` key with its value, as every source gives it, and what Spark makes of it and of layers of them.
import type { UsedAmount } from "../../../hosts/container/topics.js";
import { type Fix, replaceWith } from "../../../model/finding.js";
import { type Layer, type Layered, overlay } from "../../../model/layers.js";
import { memoized } from "../../../model/lists.js";
import { type Span, spanOf, textOf } from "../../../model/source.js";
import { spanIn, type Word } from "../../../model/word.js";
import { clip, quote } from "../../../model/wording.js";
import type { Table } from "../../../settings/table.js";
import { type Fault, findValueFault, readAmount } from "../../../settings/values.js";
import { isPlaceholder } from "../../../syntax/template.js";
import {
  entriesOf,
  type Entry,
  explainUnknown,
  type Node,
  scalarOf,
  scalarValue,
  type Unknown,
  unknownAt,
  wordToNode,
} from "../../../value/node.js";
import { toWord } from "../../../value/program.js";
import { KEY, LEAST_HEAP_MIB, MIB, parseDouble, type Row, rowOf, spellSize, UNITS } from "./table.js";

/** One way in which something is decided at run time: a branch of an `if`, or one of a few values. */
export interface Branch {
  readonly decision: object;
  /** The index of a value, or the condition of a branch. */
  readonly option: number | object;
  /** How many ways there are. */
  readonly options: number;
}

export interface SparkSetting {
  readonly key: string;
  /** What the user calls it: the key, a flag such as `--executor-memory`, or a field such as `executor.memory`. */
  readonly name: string;
  readonly keyAt: Span;
  /** The text that Spark receives; undefined if it cannot be read statically. */
  readonly text: string | undefined;
  /** Why it cannot be read. */
  readonly why?: Unknown;
  /** It is made only in these branches, where it has this text. The setting before it holds in the others. */
  readonly maybe?: { readonly text: string | undefined; readonly when: readonly Branch[] };
  readonly at: Span;
  /** A "line" is the rest of one in a properties file. A "number" needs quotes to be a text, and a "numeric" cannot be one. */
  readonly form?: "line" | "number" | "numeric";
  /** It is a request of a resource profile, where a bare size is MiB. */
  readonly inProfile?: boolean;
  /** A program sets it only if nothing beneath has: `setIfMissing`. */
  readonly ifMissing?: boolean;
  /** It is a program's, so spark-submit's own checks never see it. */
  readonly inProgram?: boolean;
}

export type SparkLayer = Layer<SparkSetting>;

/** The most settings that are copied beneath others, in one cluster or program. Past it, the copies are unknown. */
export const MOST_COPIED_SETTINGS = 500_000;

/** The end of a key may be unknown, and still be none that sizes anything. */
export const SIZES_NOTHING = /^(\w+:)?spark\.(?!executor\.|driver\.|task\.|kubernetes\.)\w+\./;

/** A value of a document, a program or a command line as the text that Spark gets. */
export function toSetting(key: string, keyAt: Span, written: Node | Word, name = key): SparkSetting {
  const [node, at] = "pieces" in written ? [wordToNode(written), spanIn(written)] : [written, written];
  const setting = { key, name, keyAt, at };
  if (node.kind === "scalar" && typeof node.value === "string") return { ...setting, text: node.value };
  if (node.kind === "scalar" && node.value !== null) {
    // YAML 1.1 has more spellings of a number than Spark does. JSON's 2.0 is the integer 2, and a program's is not.
    const text = typeof node.value === "number" && !Number.isFinite(node.value) ? textOf(node) : String(node.value);
    return { ...setting, text: node.isFloat && Number.isInteger(node.value) ? `${text}.0` : text, form: "number" };
  }
  // Of a master URL, the start is enough to say which manager it is.
  const text = key === KEY.master ? /^(spark:\/\/|k8s:\/\/|local\[)/.exec(toWord(node).text)?.[0] : undefined;
  return { ...setting, text, why: node.kind === "unknown" ? node : unknownAt(node, "it is no text or number") };
}

/** The setting that an entry stands for. A value that is one of a few gives one for each, and a null gives none. */
export function toSettings(
  key: string,
  entry: Entry,
  name = key,
  convert = (value: Node): Node | Word => value,
): SparkSetting[] {
  return splitChoices(entry.value).flatMap(({ value, when }) =>
    scalarValue(value) === null ? [] : onlyWhen(toSetting(key, entry.key, convert(value), name), when),
  );
}

/** The keys of a mapping. */
export function settingsIn(mapping: Node | undefined): SparkSetting[] {
  return entriesOf(mapping).flatMap((entry) => toSettings(entry.name, entry));
}

export function allSettings(layers: readonly SparkLayer[]): SparkSetting[] {
  return layers.flatMap(({ settings }) => settings);
}

export function lastSetting(layers: readonly SparkLayer[], wanted: string): SparkSetting | undefined {
  return allSettings(layers).findLast(({ key }) => key === wanted);
}

/** Why a layer is open, where a value or a word that cannot be read may hold any setting. */
export function explainOpen(unread: Node | Word): string {
  const node = "pieces" in unread ? wordToNode(unread) : unread;
  const written = quote(clip(textOf(node).replace(/^["']|["']$/g, ""), 40));
  if (node.kind !== "unknown") return `${written} may hold more settings`;
  return explainUnknown(
    node.word && !written.includes("\n") ? `the settings in ${written}` : "some of its settings",
    node,
  );
}

/** A setting as a message names it: `spark.task.cpus (4)`. */
export function shown({ name, text = "" }: SparkSetting): string {
  return `${clip(name)} (${clip(text)})`;
}

/** Whether a value comes from a variable or a parameter, which may have other uses. */
export function standsApart({ keyAt, at, inProfile }: SparkSetting): boolean {
  if (inProfile || at === keyAt) return false;
  const between = at.file === keyAt.file && at.start >= keyAt.end && at.file.text.slice(keyAt.end, at.start);
  return between === false || between.length > 200 || !/^[\s"'\\=:,-]*(value[\s"'=:]+)?$/.test(between);
}

/** A fix that gives a setting another value, if the file spells the present one out beside its key. */
export function rewrite(setting: SparkSetting, text: string, safety: "safe" | "unsafe"): Fix | undefined {
  const { at, form } = setting;
  const [written, description] = [textOf(at), `write ${text}`];
  if (standsApart(setting) || (form === "numeric" && !/^\d+$/.test(text))) return undefined;
  if (written === setting.text) return replaceWith(at, form === "number" ? `"${text}"` : text, description, safety);
  if (!/^["']/.test(written) || written.slice(1, -1) !== setting.text) return undefined;
  return replaceWith(spanOf(at.file, at.start + 1, at.end - 1), text, description, safety);
}

/** What can turn out in more ways than this is simply unknown. */
const MOST_RUNS = 32;

/** Says whether one run of a program takes all of some branches. */
type Run = (branches: readonly Branch[]) => boolean;

/** Every way to decide some branches, or none if there are too many. Some of the ways may never occur. */
export function possibleRuns(branches: readonly Branch[]): Run[] {
  const decisions = new Map<object, { readonly seen: Set<unknown>; readonly options: number }>();
  for (const { decision, option, options } of branches)
    decisions.set(decision, { seen: (decisions.get(decision)?.seen ?? new Set()).add(option), options });
  let runs = [new Map<object, unknown>()];
  for (const [decision, { seen, options }] of decisions) {
    const ways = seen.size < options ? [...seen, undefined] : [...seen];
    if (runs.length * ways.length > MOST_RUNS) return [];
    runs = runs.flatMap((run) => ways.map((way) => new Map(run).set(decision, way)));
  }
  return runs.map((run) => (taken) => taken.every(({ decision, option }) => run.get(decision) === option));
}

/** A value, or each of the few that it can be with the branch that leads to it. */
export function splitChoices(node: Node): { readonly value: Node; readonly when: readonly Branch[] }[] {
  if (node.kind !== "unknown" || !node.choices) return [{ value: node, when: [] }];
  const [decision, options] = [node.decidedBy ?? node, node.choices.length];
  return node.choices.flatMap((choice, option) =>
    splitChoices(choice).map(({ value, when }) => ({ value, when: [{ decision, option, options }, ...when] })),
  );
}

/** A setting that is made only in some branches. */
export function onlyWhen(setting: SparkSetting, when: readonly Branch[]): SparkSetting {
  if (when.length === 0) return setting;
  const { text, keyAt, why = unknownAt(keyAt, "it depends on a condition"), maybe } = setting;
  const made = { text: maybe?.text ?? text, when: [...(maybe?.when ?? []), ...when] };
  return { ...setting, text: undefined, why, maybe: made };
}

/** A setting as it is where it is made. */
export function asMade(setting: SparkSetting): SparkSetting {
  return setting.maybe ? { ...setting, text: setting.maybe.text, maybe: undefined } : setting;
}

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
