// The settings that the arguments of a call stand for.
import type { Span } from "../../../../model/source.js";
import { splitAssignment } from "../../../../model/word.js";
import { type Call, type Node, scalarValue } from "../../../../value/node.js";
import { argumentOf, isNamed, toWord } from "../../../../value/program.js";
import { KEY } from "../../settings/keys.js";
import type { SparkSetting } from "../../settings/setting.js";
import { isConfOption, SETTING_OPTIONS } from "../launch.js";
import { readText, SIZES_NOTHING, writtenAs, type WrittenValue } from "../settings.js";
import { contains, type Effect, sparkName, unread } from "./builders.js";

const CONSTANT = sparkName("(SparkLauncher|ResourceProfile|ResourceUtils|(Executor|Task)ResourceRequest)\\.[A-Z_]+");
const CONSTANTS = new Map(
  Object.entries({
    SPARK_MASTER: KEY.master,
    DEPLOY_MODE: KEY.deployMode,
    DRIVER_MEMORY: KEY.driverHeap,
    DRIVER_EXTRA_JAVA_OPTIONS: "spark.driver.extraJavaOptions",
    DRIVER_EXTRA_CLASSPATH: "spark.driver.extraClassPath",
    EXECUTOR_MEMORY: KEY.heap,
    EXECUTOR_CORES: KEY.cores,
    EXECUTOR_EXTRA_JAVA_OPTIONS: "spark.executor.extraJavaOptions",
    EXECUTOR_EXTRA_CLASSPATH: "spark.executor.extraClassPath",
    CORES: "cores",
    CPUS: "cpus",
    MEMORY: "memory",
    OVERHEAD_MEM: "memoryOverhead",
    PYSPARK_MEM: "pyspark.memory",
    OFFHEAP_MEM: "offHeap",
    GPU: "gpu",
    FPGA: "fpga",
  }),
);

/** An argument of a call, as the text that Spark gets. */
export function readArgument(node: Node, call: Call): WrittenValue {
  if (node.kind === "unknown" && node.origin?.kind === "member" && isNamed(node, CONSTANT))
    return { text: CONSTANTS.get(node.origin.name) ?? node.origin.name, at: node, form: "variable" };
  const written = writtenAs(node);
  if (written.text === undefined) return written;
  const text =
    node.kind === "scalar" && node.isFloat && Number.isInteger(node.value) ? `${written.text}.0` : written.text;
  return { ...written, text, form: contains(call, node) ? written.form : "variable" };
}

export function makeSetting(key: string, keyAt: Span, value: Node, call: Call): SparkSetting {
  const written = readArgument(value, call);
  return { ...written, text: written.text ?? readText(key, toWord(value)).text, key, name: key, keyAt };
}

/** A key and its value. */
export function readPair(key: Node | undefined, value: Node | undefined, call: Call): Effect<SparkSetting>[] {
  if (!key) return [];
  const { text } = readArgument(key, call);
  if (text !== undefined && value) return [{ kind: "add", item: makeSetting(text, key, value, call) }];
  return SIZES_NOTHING.test(toWord(key).text) ? [] : [unread(key)];
}

/** A dict, or a list of pairs. */
export function readPairs(all: Node, call: Call): Effect<SparkSetting>[] {
  if (all.kind === "mapping") {
    // The entries that further keys could replace are unknown already.
    const known = all.entries.flatMap(({ key, value }) => readPair(key, value, call));
    return all.open ? [unread(all.open), ...known] : known;
  }
  if (all.kind !== "sequence") return [unread(all)];
  return [...all.items, ...(all.open ? [all.open] : []), ...(all.after ?? [])].flatMap((item) =>
    item.kind === "sequence" && item.items.length === 2 ? readPair(item.items[0], item.items[1], call) : unread(item),
  );
}

/** One of spark-submit's options, as a SparkLauncher takes it. */
export function readOption(call: Call): Effect<SparkSetting>[] {
  const [option = call.result, value] = call.args.items;
  const name = scalarValue(option);
  if (typeof name !== "string" || name.includes("=") || name === "--properties-file") return [unread(option)];
  const key = SETTING_OPTIONS.get(name);
  if (key && value) return [{ kind: "add", item: { ...makeSetting(key, option, value, call), name } }];
  if (!value || !isConfOption(name)) return [];
  const pair = splitAssignment(toWord(value));
  const [confKey, text] = [pair?.name.value, pair?.value.value];
  if (!confKey) return [unread(value)];
  return [{ kind: "add", item: { key: confKey, name: confKey, keyAt: value, text, at: value, form: "variable" } }];
}

/** The keys and values that some calls pass. */
export function settingsPassedTo(calls: readonly Call[]): SparkSetting[] {
  return calls
    .flatMap((call) => readPair(argumentOf(call, "key", 0), argumentOf(call, "value", 1), call))
    .flatMap((effect) => (effect.kind === "add" ? effect.item : []));
}
