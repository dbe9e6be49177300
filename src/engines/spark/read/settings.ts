// Makes settings of values, of variables and of the requests of a profile.
import { type Span, textOf } from "../../../model/source.js";
import { spanIn, type Word } from "../../../model/word.js";
import type { Environment } from "../../../syntax/shell/script.js";
import { entriesOf, type Node, wordToNode } from "../../../value/node.js";
import { KEY } from "../settings/keys.js";
import {
  type CustomResource,
  parseManager,
  masterStart,
  type Profile,
  type SparkSetting,
} from "../settings/setting.js";

/** A JSON or YAML value as the text that Spark would get. Anything but a scalar is unknown. */
export function writtenAs(node: Node): WrittenValue {
  if (node.kind === "unknown") return { text: undefined, why: node, at: node, form: "text" };
  if (node.kind !== "scalar" || node.value === null) return { text: undefined, at: node, form: "text" };
  if (typeof node.value === "string") return { text: node.value, at: node, form: "text" };
  // YAML 1.1 has more spellings of a number than Spark does, and JSON's 2.0 is the integer 2.
  const text = typeof node.value === "number" && !Number.isFinite(node.value) ? textOf(node) : String(node.value);
  return { text, at: node, form: "number" };
}

/** A mapping of `spark.*` keys. */
export function settingsIn(mapping: Node | undefined): SparkSetting[] {
  return entriesOf(mapping).map(({ name, key, value }) => ({ ...writtenAs(value), key: name, name, keyAt: key }));
}

/** spark-submit falls back on these where no option, `--conf` or properties file sets the key. */
export const LAUNCH_VARIABLES: ReadonlyMap<string, string> = new Map([
  ["MASTER", KEY.master],
  ["SPARK_DRIVER_MEMORY", KEY.driverHeap],
  ["SPARK_EXECUTOR_MEMORY", KEY.heap],
  ["SPARK_EXECUTOR_CORES", KEY.cores],
]);

/** The end of a key may be unknown, and still be none that sizes anything. */
export const SIZES_NOTHING = /^(\w+:)?spark\.(?!executor\.|driver\.|task\.|kubernetes\.)\w+\./;

/** The text of a value, or why it has none. Of a master URL, the start is enough. */
export function readText(key: string, word: Word): Pick<SparkSetting, "text" | "why"> {
  const text = word.value ?? (key === KEY.master ? masterStart(word.text) : undefined);
  const node = text === undefined ? wordToNode(word) : undefined;
  return { text, why: node?.kind === "unknown" ? node : undefined };
}

/** The settings that some variables stand for, by the key of each. An empty variable is one to be filled in. */
export function settingsFrom(environment: Environment, keys: Iterable<readonly [string, string]>): SparkSetting[] {
  return [...keys].flatMap(([name, key]) => {
    const variable = environment.get(name);
    if (!variable || variable.value.text === "") return [];
    const at = spanIn(variable.value);
    // A value that stands further off comes from another variable, which may have other uses.
    const gap = at.file === variable.at.file ? at.start - variable.at.end : -1;
    const form = gap >= 0 && gap <= 3 ? "text" : "variable";
    return { key, name, keyAt: variable.at, ...readText(key, variable.value), at, form };
  });
}

/** What a launcher takes from its environment. MASTER is a common name, and counts only if it holds a master URL. */
export function launchVariables(environment: Environment): SparkSetting[] {
  return settingsFrom(environment, LAUNCH_VARIABLES).filter(
    ({ key, text }) => key !== KEY.master || parseManager(text ?? ""),
  );
}

/** A value as its source gives it. */
export type WrittenValue = Pick<SparkSetting, "text" | "why" | "at" | "form">;

/** One executor or task request of a resource profile. */
export interface ProfileRequest {
  readonly side: "executor" | "task";
  readonly name: string;
  readonly at: Span;
  readonly amount: WrittenValue;
  readonly discoveryScript?: WrittenValue;
  readonly vendor?: WrittenValue;
}

/** Spark's own names, and those that its guides use for them. */
export const BUILT_IN: Readonly<Record<ProfileRequest["side"], ReadonlyMap<string, string>>> = {
  executor: new Map([
    ["cores", KEY.cores],
    ["memory", KEY.heap],
    ["memoryOverhead", KEY.overhead],
    ["pyspark.memory", KEY.pysparkMemory],
    ["pysparkMemory", KEY.pysparkMemory],
    ["offHeap", KEY.offHeapSize],
    ["offHeapMemory", KEY.offHeapSize],
  ]),
  task: new Map([["cpus", KEY.taskCpus]]),
};

/** Of requests with one name the last counts. Any name that is not built in is a custom resource. */
export function makeProfile(requests: readonly ProfileRequest[], open?: string): Profile {
  const settings = new Map<string, SparkSetting>();
  const custom = { executor: new Map<string, CustomResource>(), task: new Map<string, CustomResource>() };
  for (const { side, name, at, amount, discoveryScript, vendor } of requests) {
    const setting = (key: string, written: WrittenValue): SparkSetting => {
      return { ...written, key, name: `the ${side}'s ${name}`, keyAt: at, inProfile: true };
    };
    const key = BUILT_IN[side].get(name);
    const prefix = `spark.${side}.resource.${name}`;
    if (key) settings.set(key, setting(key, amount));
    else {
      custom[side].set(name, {
        name,
        at,
        amount: setting(`${prefix}.amount`, amount),
        discoveryScript: discoveryScript && setting(`${prefix}.discoveryScript`, discoveryScript),
        vendor: vendor && setting(`${prefix}.vendor`, vendor),
      });
    }
  }
  return {
    settings: [...settings.values()],
    executor: [...custom.executor.values()],
    task: [...custom.task.values()],
    taskOnly: !open && requests.every(({ side }) => side === "task"),
    open,
  };
}
