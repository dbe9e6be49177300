// spark-submit and the shells that wrap it: their options as settings, and the programs that they start.
import type { ScriptInput } from "../../../carriers/input.js";
import { type Found, LAUNCHED, placeOf, recordLaunches } from "../../../carriers/launches.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../carriers/topics.js";
import { ENCLOSED, type Enclosure, inContainer } from "../../../hosts/container/topics.js";
import { type Recorder, report, UNHEARD } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { stem, textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import {
  joinWords,
  madeWord,
  replaceIn,
  spanIn,
  splitAssignment,
  UNKNOWN,
  unknownWord,
  type Word,
} from "../../../model/word.js";
import { clip, quote } from "../../../model/wording.js";
import { duplicatesAmong } from "../../../syntax/duplicates.js";
import { type Option, readOptions } from "../../../syntax/shell/options.js";
import { parseShellText } from "../../../syntax/shell/parse.js";
import type { Command, Environment } from "../../../syntax/shell/script.js";
import { type Node, unknownAt } from "../../../value/node.js";
import { toWord } from "../../../value/program.js";
import {
  explainOpen,
  mergeLayers,
  onlyWhen,
  type SparkLayer,
  type SparkSetting,
  toSetting,
  usedAmount,
} from "../conf/setting.js";
import { KEY } from "../conf/table.js";
import { parseManager, sparkVersionIn, type Submission, withVariables } from "../submission.js";
import { SUBMISSION } from "../topics.js";

export const LAUNCHER =
  /^(spark[23]?-(submit|shell|sql)|pyspark[23]?|sparkR|run-example|start-(thriftserver|connect-server)\.sh)$/;

/** The options that stand for a setting. They win over `--conf`, wherever they stand. */
export const SETTING_OPTIONS: ReadonlyMap<string, string> = new Map([
  ["--master", KEY.master],
  ["--deploy-mode", KEY.deployMode],
  ["--driver-memory", KEY.driverHeap],
  ["--driver-cores", KEY.driverCores],
  ["--driver-java-options", "spark.driver.extraJavaOptions"],
  ["--executor-memory", KEY.heap],
  ["--executor-cores", KEY.cores],
  ["--total-executor-cores", KEY.coresMax],
  ["--num-executors", KEY.instances],
]);

/** spark-submit falls back on these where no option, `--conf` or properties file sets the key. */
export const LAUNCH_VARIABLES: ReadonlyMap<string, string> = new Map([
  ["MASTER", KEY.master],
  ["SPARK_DRIVER_MEMORY", KEY.driverHeap],
  ["SPARK_EXECUTOR_MEMORY", KEY.heap],
  ["SPARK_EXECUTOR_CORES", KEY.cores],
]);

export const CONF_OPTION = /^(--conf|-c)$/;
const WITH_VALUE =
  /^--(archives|class|driver-class-path|driver-library-path|exclude-packages|files|jars|keytab|kill|name|packages|principal|(extra-)?properties-file|proxy-user|py-files|queue|remote|repositories|status)$/;
const SWITCH = /^(--(help|load-spark-defaults|supervise|verbose|version)|-[hv])$/;

function isSparkOption(name: string): boolean {
  return SETTING_OPTIONS.has(name) || [CONF_OPTION, WITH_VALUE, SWITCH].some((pattern) => pattern.test(name));
}

/** The resource option that an unknown one is a near miss of. Distributions add options of their own. */
function meantOption(name: string): string | undefined {
  return isSparkOption(name) ? undefined : nearest(name, [...SETTING_OPTIONS.keys(), "--conf"]);
}

interface Arguments {
  /** Those that Spark itself reads. */
  readonly options: readonly Option[];
  /** The application's file, and the arguments that go to it. */
  readonly file?: Word;
  readonly args: readonly Word[];
  /** A word that may hold further options. */
  readonly unknown?: Word;
  /** The last such word, which may set again what stands before its index. */
  readonly overrider?: { readonly word: Word; readonly index: number };
}

type Launcher = Pick<Command, "program" | "name" | "args" | "environment">;

function sortArguments({ program = "", args: words }: Launcher): Arguments {
  const submits = /-submit$|^run-example$/.test(program);
  const takesValue = (name: string): boolean => !SWITCH.test(name) && isSparkOption(meantOption(name) ?? name);
  const { options, operands, unknown } = readOptions(words, { takesValue, stopAtOperand: submits });
  const [first] = unknown;
  if (!submits) return { options, args: [], unknown: first?.word, overrider: unknown.at(-1) };
  // An unquoted variable may be the application itself, and then the options after it are not Spark's.
  const foreign = first && options.find(({ name, index }) => index > first.index && !isSparkOption(name));
  const own = foreign ? options.filter(({ index }) => index < foreign.index) : options;
  const isLast = first !== undefined && first.index > (own.at(-1)?.index ?? -1);
  const isLone = isLast && unknown.length === 1 && !/[@*]/.test(textOf(first.word.at));
  if (isLone && (foreign || operands.length === 0)) return { options: own, file: first.word, args: [] };
  const [file, ...args] = foreign ? [] : operands;
  // Before an operand that is no application's file, a lone variable is that file.
  const isFile = isLone && file?.value !== undefined && !/\.(jar|py|r)$/i.test(file.value);
  return { options: own, file, args, unknown: first?.word, overrider: isFile ? undefined : unknown.at(-1) };
}

function optionValue({ options }: Arguments, name: string): Word | undefined {
  return options.findLast((option) => option.name === name)?.value;
}

/** Why spark-submit stops at a command line. */
function* findRefusals({ options, file }: Arguments): Iterable<Problem> {
  for (const { name, flag, value } of options) {
    const meant = meantOption(name);
    if (meant) yield { at: flag.at, message: `Spark has no option ${quote(name)}`, help: `did you mean ${meant}?` };
    else if (!value && (SETTING_OPTIONS.has(name) || CONF_OPTION.test(name)))
      yield { at: flag.at, message: `${name} has no value`, help: "give it one, or remove it" };
    else if (CONF_OPTION.test(name) && value?.value?.includes("=") === false) {
      const help = "join the key and the value with =, and no blanks around it";
      yield { at: value.at, message: `${name} takes KEY=VALUE, but got ${quote(value.text)}`, help };
    }
  }
  const [stray, dash] = /^(?:([\u2010-\u2015\u2212])-?\w|spark\.[\w.]+=)/.exec(file?.text ?? "") ?? [];
  if (!file || !stray) return;
  const cause = dash ? "starts with a typographic dash" : "has no --conf of its own";
  const help = dash ? "start it with two plain hyphens" : "put --conf before each setting";
  yield { at: file.at, message: `${quote(file.text)} ${cause}, so Spark takes it for the application`, help };
}

function* findLateOption(launch: Arguments): Iterable<Problem> {
  const { file, args } = launch;
  const late = args.find(({ text }, index) => {
    const next = args[index + 1]?.text ?? "";
    if (text === "--master") return !optionValue(launch, text) && /^(yarn|spark:|k8s:)/.test(next);
    return CONF_OPTION.test(text)
      ? next.startsWith("spark.")
      : /^--(executor-|driver-(memory|cores)|num-executors|total-executor)/.test(text);
  });
  if (!late || !file || !/\.(jar|py|r)$/i.test(file.text)) return;
  const message = `${quote(late.text)} comes after the application, so it goes to the application and not to Spark`;
  yield { at: late.at, severity: "warning", message, help: `move it before ${quote(file.value ?? textOf(file.at))}` };
}

const SIZE_KEY = /^spark\.(driver|executor)\.(memory(Overhead)?|cores|instances|resource\.\w+\.amount)$/;

/** What a launcher's options set. It is open if its words may hold more. */
function readOptionLayer(launch: Arguments, recorder: Recorder): SparkLayer {
  const [confs, flags]: [SparkSetting[], SparkSetting[]] = [[], []];
  const { overrider } = launch;
  let unknown = launch.unknown;
  const why =
    overrider && unknownAt(overrider.word.at, `${quote(clip(textOf(overrider.word.at), 40))} may set it again`);
  for (const { name, flag, value, index } of launch.options) {
    const pair = value && (CONF_OPTION.test(name) ? splitAssignment(value) : { name: flag, value });
    const key = CONF_OPTION.test(name) ? pair?.name.value : SETTING_OPTIONS.get(name);
    if (CONF_OPTION.test(name) && key === undefined) unknown ??= value;
    if (!pair || key === undefined) continue;
    const setting = toSetting(key, spanIn(pair.name), pair.value, pair.name.text);
    // A size that a later word may override holds only if it does not. Its own text is still checked.
    const mayBeLost = why && index < overrider.index && SIZE_KEY.test(key) && setting.text !== undefined;
    (pair.name === flag ? flags : confs).push(
      mayBeLost ? onlyWhen({ ...setting, why }, [{ decision: why, option: why, options: 2 }]) : setting,
    );
  }
  // A script's caller may override what the script sets.
  const repeated = [confs, flags].flatMap(duplicatesAmong);
  recorder.record(
    DUPLICATE_KEYS,
    repeated.filter(({ lost, winner }) => lost.key.file.path === winner.key.file.path),
  );
  unknown ??= optionValue(launch, "--extra-properties-file");
  return { settings: [...confs, ...flags], open: unknown && explainOpen(unknown) };
}

/** The settings that some variables stand for, by the key of each. An empty variable is one to be filled in. */
export function settingsFrom(environment: Environment, keys: Iterable<readonly [string, string]>): SparkSetting[] {
  return [...keys].flatMap(([name, key]) => {
    const variable = environment.get(name);
    return variable?.value.text ? toSetting(key, variable.at, variable.value, name) : [];
  });
}

/** What a launcher takes from its environment. MASTER is a common name, and counts only if it holds a master URL. */
export function launchVariables(environment: Environment): SparkSetting[] {
  return settingsFrom(environment, LAUNCH_VARIABLES).filter(
    ({ key, text }) => key !== KEY.master || parseManager(text),
  );
}

/** What PYSPARK_SUBMIT_ARGS sets: PySpark splits it as a shell would, and passes it to spark-submit. */
export async function submitArguments(value: Word | undefined): Promise<SparkLayer> {
  const script = value && (await parseShellText(joinWords([madeWord("pyspark", value.at), value], " ", value.at)));
  const [command] = !script || "skipped" in script ? [] : script.commands;
  if (!command) return { settings: [] };
  const { layers, broken } = readSubmission(command, UNHEARD);
  return { settings: layers[0]?.settings ?? [], open: broken ? "its command line has an error" : layers[0]?.open };
}

/** The submission that a launcher's command line makes. Reports what is wrong with it as a command line. */
export function readSubmission(command: Launcher, recorder: Recorder): Submission {
  const { program = "", name, environment } = command;
  const launch = sortArguments(command);
  const refusals = [...findRefusals(launch)];
  for (const problem of [...refusals, ...findLateOption(launch)]) report(recorder, "spark-submit-option", problem);
  const [{ file, args }, layer] = [launch, readOptionLayer(launch, recorder)];
  const [propertiesFile, mainClass] = [optionValue(launch, "--properties-file"), optionValue(launch, "--class")];
  const [folder, fileName = ""] = [environment.get("SPARK_CONF_DIR")?.value, file?.text.split("/").at(-1)];
  const isJvm = /\.(jar|r)$/i.test(fileName) || /-(shell|sql)$/.test(program) || mainClass;
  return {
    name:
      optionValue(launch, "--name")?.value || (fileName && !fileName.includes(UNKNOWN) ? fileName : stem(name.at.file)),
    at: name.at,
    layers: [refusals[0] ? { ...layer, open: "its command line has an error" } : layer],
    environment: { settings: launchVariables(environment) },
    scope: propertiesFile && !launch.options.some((one) => one.name === "--load-spark-defaults") ? "whole" : "partial",
    python: program.startsWith("pyspark") || fileName.endsWith(".py") || (isJvm ? false : undefined),
    file,
    args,
    mainClass,
    propertiesFile,
    defaultsFile: folder && joinWords([folder, madeWord("spark-defaults.conf", folder.at)], "/", folder.at),
    broken: refusals.length > 0,
  };
}

/** What a template or a platform fills in. */
const PLACEHOLDER = /\{\{[^]{0,300}?\}\}|\{%[^]{0,300}?%\}|\$\{(?!spark\.)[^{}]*\}|\$\(?[A-Za-z_]\w*\)?|<[\w -]+>/g;

/** A value of a document or a program as text. Placeholders are unknown, and so is a list or a mapping. */
export function wordOf(node: Node): Word {
  if (node.kind === "mapping" || node.kind === "sequence") return unknownWord(node, true);
  const word = node.kind === "unknown" ? (node.word ?? unknownWord(node, false, node)) : toWord(node);
  const filled = replaceIn(word, PLACEHOLDER, ({ 0: { length }, index }) =>
    unknownWord(spanIn(word, index, index + length), false, { why: "it is filled in later" }),
  );
  return { ...filled, spreads: word.spreads };
}

/** The arguments in a list. What cannot be read of the list may be any number of them. */
export function argumentsIn(list: Node | undefined): Word[] {
  if (list?.kind !== "sequence") return list?.kind === "unknown" ? [unknownWord(list, true, list)] : [];
  return [...list.items.map(wordOf), ...argumentsIn(list.open), ...(list.after ?? []).map(wordOf)];
}

/** The program that a submission starts, as an edge of the graph. */
function findProgram({ at, file, mainClass, args, isStep }: Submission): Found | undefined {
  const edge = { at, args, link: undefined, configures: true };
  if (file && (file.text.endsWith(".py") || isStep)) return { ...edge, by: "path", target: file };
  return mainClass?.value ? { ...edge, by: "class", target: mainClass } : undefined;
}

/** Records that an operator, a platform or a program has the submission's own program run elsewhere. */
export function recordLaunch(submission: Submission, recorder: Recorder, environment: Environment = new Map()): void {
  const program = findProgram(submission);
  if (program) recorder.record(LAUNCHED, { at: submission.at, environment, place: "remote", ...program });
}

/** In client mode the driver runs where it is launched, and its heap may grow to the size that it is given. */
export function recordDriver(submission: Submission, within: Enclosure | undefined, recorder: Recorder): void {
  const conf = within && mergeLayers(withVariables(submission));
  const heap = conf && (conf.get(KEY.deployMode)?.text ?? "client") === "client" && usedAmount(conf, KEY.driverHeap);
  if (within && heap) recorder.record(ENCLOSED, { memory: { ...heap, inferred: true }, within });
}

function spellLaunch({ at, args, environment }: Command): string {
  const words = [...args, environment.get("SPARK_CONF_DIR")?.value, ...launchVariables(environment)];
  return JSON.stringify([at.file.path, at.start, words.map((word) => word?.text)]);
}

export function read(script: ScriptInput, context: ReadContext): Outcome {
  const { commands, container } = script;
  const all = commands.filter(({ program = "" }) => LAUNCHER.test(program));
  // A function or a loop may reach one launch many times with the same words.
  const launches = [...new Map(all.map((command) => [spellLaunch(command), command])).values()];
  recordLaunches({ ...script, commands: launches }, context, (command) =>
    findProgram(readSubmission(command, UNHEARD)),
  );
  for (const command of launches) {
    const submission = readSubmission(command, context);
    // A container that `docker run` starts is on the same machine.
    const isHere =
      container && !container.pod && !container.services && !command.job && !command.wrappers.includes("ssh");
    const localByDefault = isHere || !placeOf(command, container);
    context.record(SUBMISSION, { ...submission, command, version: sparkVersionIn(container?.image), localByDefault });
    recordDriver(submission, container && inContainer(container), context);
  }
  return launches.length > 0 ? { kind: "script" } : undefined;
}
