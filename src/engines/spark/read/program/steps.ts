import { textOf } from "../../../../model/source.js";
import { historyOf, type ObjectHistory, type ObjectStep } from "../../../../syntax/python/changes.js";
import type { Expression, Module } from "../../../../syntax/python/module.js";
import { isNamed, resolve } from "../../../../syntax/python/names.js";
import { valueOf } from "../../../../syntax/python/values.js";
import { KEY } from "../../settings/keys.js";
import type { WrittenValue } from "../settings.js";

/** Matches the name of one of Spark's classes, or of their members, in any of its languages. */
export function sparkName(name: string): RegExp {
  return new RegExp(`^((pyspark|org\\.apache\\.spark)\\.[\\w.]*)?(${name})$`);
}

/** Whether it is Scala, Java or Kotlin, and not Python. */
export function isJvm(module: Module): boolean {
  return "language" in module;
}

/** Whether a JVM program's object comes from elsewhere, as a parameter does. */
function isForeign(module: Module, object: Expression): boolean {
  return isJvm(module) && (object.kind === "call" ? object.args[0]?.kind === "operation" : object.kind === "name");
}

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

/** What a program does to a builder: an object whose methods change it and return it. */
interface BuilderHistory extends ObjectHistory {
  readonly steps: readonly Extract<ObjectStep, { kind: "call" }>[];
}

/** The calls of the methods that `fluent` matches. Nothing else changes a builder. */
export function stepsOn(module: Module, builder: Expression, fluent: RegExp): BuilderHistory {
  const { steps, escapes } = historyOf(module, builder, fluent);
  const calls = steps.filter((step) => step.kind === "call");
  return {
    steps: calls.filter(({ member, method }) => !member && fluent.test(method)),
    escapes: escapes || isForeign(module, builder),
  };
}

/** An argument as the text that Spark gets. */
export function writtenIn(module: Module, argument: Expression): WrittenValue {
  const origin = resolve(argument);
  if (origin.kind === "attribute" && isNamed(origin, CONSTANT))
    return { text: CONSTANTS.get(origin.name), at: argument, form: "variable" };
  const node = valueOf(module, argument);
  if (node.kind !== "scalar" || node.value === null) return { text: undefined, at: argument, form: "text" };
  const isText = typeof node.value === "string";
  const form = node.start !== argument.start ? "variable" : isText ? "text" : "number";
  // The float 2.0 prints with its point.
  const text = !isText && /^\d+\.0*$/.test(textOf(node)) ? `${node.value}.0` : String(node.value);
  return { text, at: node, form };
}
