import { type Span, textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import type { Word } from "../../../model/word.js";
import { type Option, readOptions } from "../../../syntax/shell/options.js";
import type { Command } from "../../../syntax/shell/script.js";
import { KEY } from "../settings/keys.js";

/** The arguments of spark-submit, or of one of the shells that wrap it. */
export interface SparkLaunch {
  /** Those that Spark itself reads. */
  readonly options: readonly Option[];
  /** The application's file, and the arguments that go to it. */
  readonly application: Word | undefined;
  readonly rest: readonly Word[];
  /** A word that may hold further options. */
  readonly unknown: Word | undefined;
  /** The last such word, which may set again what stands before its index. */
  readonly overrider?: { readonly word: Word; readonly index: number };
}

export const LAUNCHER =
  /^(spark[23]?-(submit|shell|sql)|pyspark[23]?|sparkR|run-example|start-(thriftserver|connect-server)\.sh)$/;

/** The options that stand for a setting. They win over `--conf`, wherever they stand. */
export const SETTING_OPTIONS: ReadonlyMap<string, string> = new Map([
  ["--master", KEY.master],
  ["--deploy-mode", KEY.deployMode],
  ["--driver-memory", KEY.driverHeap],
  ["--driver-cores", "spark.driver.cores"],
  ["--driver-java-options", "spark.driver.extraJavaOptions"],
  ["--executor-memory", KEY.heap],
  ["--executor-cores", KEY.cores],
  ["--total-executor-cores", KEY.coresMax],
  ["--num-executors", KEY.instances],
]);

const OTHER_VALUES =
  /^--(archives|class|driver-class-path|driver-library-path|exclude-packages|files|jars|keytab|kill|name|packages|principal|(extra-)?properties-file|proxy-user|py-files|queue|remote|repositories|status)$/;
const SWITCHES = /^(--(help|load-spark-defaults|supervise|verbose|version)|-[hv])$/;

export function isConfOption(name: string): boolean {
  return name === "--conf" || name === "-c";
}

function takesValue(name: string): boolean {
  return SETTING_OPTIONS.has(name) || isConfOption(name) || OTHER_VALUES.test(name);
}

function isSparkOption(name: string): boolean {
  return takesValue(name) || SWITCHES.test(name);
}

/** The resource option that an unknown one is a near miss of. Distributions add options of their own. */
function meantOption(name: string): string | undefined {
  return isSparkOption(name) ? undefined : nearest(name, [...SETTING_OPTIONS.keys(), "--conf"]);
}

type OptionFault =
  | { readonly kind: "misspelt"; readonly meant: string }
  | { readonly kind: "no-value" }
  | { readonly kind: "no-pair"; readonly text: string; readonly at: Span };

/** Why spark-submit stops at an option, if it does. */
export function findOptionFault({ name, value }: Option): OptionFault | undefined {
  const meant = meantOption(name);
  if (meant) return { kind: "misspelt", meant };
  if (!value) return SETTING_OPTIONS.has(name) || isConfOption(name) ? { kind: "no-value" } : undefined;
  const { value: text, at } = value;
  return isConfOption(name) && text !== undefined && !text.includes("=") ? { kind: "no-pair", text, at } : undefined;
}

/** Why the word that spark-submit takes for the application is none, if it is not. */
export function findStrayWord({ application }: SparkLaunch): "dash" | "setting" | undefined {
  const text = application?.text ?? "";
  return /^[\u2010-\u2015\u2212]-?\w/.test(text) ? "dash" : /^spark\.[\w.]+=/.test(text) ? "setting" : undefined;
}

export function isBroken(launch: SparkLaunch): boolean {
  return launch.options.some(findOptionFault) || findStrayWord(launch) !== undefined;
}

export function readLaunch({ program, args }: Command): SparkLaunch {
  const submits = /-submit$|^run-example$/.test(program ?? "");
  const syntax = {
    takesValue: (name: string) => takesValue(name) || meantOption(name) !== undefined,
    stopAtOperand: submits,
  };
  const { options, operands, unknown } = readOptions(args, syntax);
  const [first] = unknown;
  if (!submits) return { options, application: undefined, rest: [], unknown: first?.word, overrider: unknown.at(-1) };
  // An unquoted variable may be the application itself, and then the options after it are not Spark's.
  const foreign = first && options.find(({ name, index }) => index > first.index && !isSparkOption(name));
  const own = foreign ? options.filter(({ index }) => index < foreign.index) : options;
  const isLast = first !== undefined && first.index > (own.at(-1)?.index ?? -1);
  const isLone = isLast && unknown.length === 1 && !/[@*]/.test(textOf(first.word.at));
  if (isLone && (foreign || operands.length === 0)) {
    return { options: own, application: first.word, rest: [], unknown: undefined };
  }
  const [application, ...rest] = foreign ? [] : operands;
  // Before an operand that is no application's file, a lone variable is that file.
  const isFile = isLone && application?.value !== undefined && !/\.(jar|py|r)$/i.test(application.value);
  return { options: own, application, rest, unknown: first?.word, overrider: isFile ? undefined : unknown.at(-1) };
}
