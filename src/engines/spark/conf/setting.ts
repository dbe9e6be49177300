// One `spark.*` key with its value, as every source gives it, and the branches of a program in which it is set.
import { type Fix, replaceWith } from "../../../model/finding.js";
import type { Layer } from "../../../model/layers.js";
import { type Span, spanOf, textOf } from "../../../model/source.js";
import { spanIn, type Word } from "../../../model/word.js";
import { clip, quote } from "../../../model/wording.js";
import {
  entriesOf,
  type Entry,
  scalarValue,
  explainUnknown,
  type Node,
  type Unknown,
  unknownAt,
  wordToNode,
} from "../../../value/node.js";
import { toWord } from "../../../value/program.js";
import { KEY } from "./table.js";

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
  // Quotes around a number could end the string that holds its document.
  if (form === "number" && at.file.origin) return undefined;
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
