import type { ScriptInput } from "../../../carriers/input.js";
import { placeOf, recordLaunches } from "../../../carriers/launches.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../carriers/topics.js";
import { ENCLOSED, type Enclosure, inContainer } from "../../../hosts/container/topics.js";
import type { Recorder } from "../../../model/fact.js";
import type { Layer } from "../../../model/layers.js";
import { type SourceFile, stem, textOf } from "../../../model/source.js";
import { joinWords, madeWord, spanIn, splitAssignment, UNKNOWN, type Word } from "../../../model/word.js";
import { clip, quote } from "../../../model/wording.js";
import { duplicatesAmong } from "../../../syntax/duplicates.js";
import { parseShellText } from "../../../syntax/shell/parse.js";
import type { Command } from "../../../syntax/shell/script.js";
import { unknownAt } from "../../../value/node.js";
import { onlyWhen } from "../alternatives.js";
import { MIB, spellSize } from "../settings/grammar.js";
import { KEY } from "../settings/keys.js";
import { type SparkSetting, sparkVersionIn, type Submission } from "../settings/setting.js";
import { mergeLayers } from "../settings/settings.js";
import { LAUNCH, SUBMISSION } from "../topics.js";
import { isBroken, isConfOption, LAUNCHER, readLaunch, SETTING_OPTIONS, type SparkLaunch } from "./launch.js";
import { launchVariables, readText } from "./settings.js";

function makeSetting(key: string, name: Word, value: Word, { at: command }: Command): SparkSetting {
  const at = spanIn(value);
  const inPlace = at.start >= command.start && at.end <= command.end;
  return {
    key,
    name: name.text,
    keyAt: spanIn(name),
    ...readText(key, value),
    at,
    form: inPlace ? "text" : "variable",
  };
}

function optionValue({ options }: SparkLaunch, name: string): Word | undefined {
  return options.findLast((option) => option.name === name)?.value;
}

function isPython({ program }: Command, launch: SparkLaunch): boolean | undefined {
  const file = launch.application?.text ?? "";
  if (program?.startsWith("pyspark") || file.endsWith(".py")) return true;
  return /\.(jar|r)$/i.test(file) || /-(shell|sql)$/.test(program ?? "") || optionValue(launch, "--class")
    ? false
    : undefined;
}

function chooseName(launch: SparkLaunch, script: SourceFile): string {
  const file = launch.application?.text.split("/").at(-1);
  return optionValue(launch, "--name")?.value || (file && !file.includes(UNKNOWN) ? file : stem(script));
}

const SIZE_KEY = /^spark\.(driver|executor)\.(memory(Overhead)?|cores|instances|resource\.\w+\.amount)$/;

/** What a launcher's options set. `open` if its words may hold more. */
function readOptionLayer(launch: SparkLaunch, command: Command, recorder?: Recorder): Layer<SparkSetting> {
  const confs: SparkSetting[] = [];
  const flags: SparkSetting[] = [];
  let unknown = launch.unknown;
  const { overrider } = launch;
  const why =
    overrider && unknownAt(overrider.word.at, `${quote(clip(textOf(overrider.word.at), 40))} may set it again`);
  // A size that a later word may override holds only if it does not. Its own text is still checked.
  const read = (key: string, name: Word, value: Word, index: number): SparkSetting => {
    const setting = makeSetting(key, name, value, command);
    const mayBeLost = why && index < overrider.index && SIZE_KEY.test(key) && setting.text !== undefined;
    return mayBeLost ? onlyWhen({ ...setting, why }, [{ decision: why, option: why, options: 2 }]) : setting;
  };
  for (const { name, flag, value, index } of launch.options) {
    const key = SETTING_OPTIONS.get(name);
    if (key && value) flags.push(read(key, flag, value, index));
    if (!isConfOption(name) || !value) continue;
    const pair = splitAssignment(value);
    if (pair?.name.value !== undefined) confs.push(read(pair.name.value, pair.name, pair.value, index));
    else unknown ??= value;
  }
  recorder?.record(DUPLICATE_KEYS, [...duplicatesAmong(confs), ...duplicatesAmong(flags)]);
  unknown ??= optionValue(launch, "--extra-properties-file");
  const open = isBroken(launch)
    ? "its command line has an error"
    : unknown && `${quote(clip(textOf(unknown.at), 40))} may hold more settings`;
  return { settings: [...confs, ...flags], open };
}

/** What PYSPARK_SUBMIT_ARGS sets: PySpark splits it as a shell would, and passes it to spark-submit. */
export async function submitArguments(value: Word | undefined): Promise<Layer<SparkSetting>> {
  if (!value) return { settings: [] };
  const script = await parseShellText(joinWords([madeWord("pyspark", value.at), value], " ", value.at));
  const [command] = "skipped" in script ? [] : script.commands;
  return command ? readOptionLayer(readLaunch(command), { ...command, at: value.at }) : { settings: [] };
}

/** The submission that a launcher's command line makes. Records what is wrong with it as a command line. */
export function readSubmission(command: Command, recorder: Recorder): Submission {
  const launch = readLaunch(command);
  recorder.record(LAUNCH, launch);
  const path = optionValue(launch, "--properties-file");
  const replacesDefaults = path && !launch.options.some(({ name }) => name === "--load-spark-defaults");
  const folder = command.environment.get("SPARK_CONF_DIR")?.value;
  return {
    name: chooseName(launch, command.at.file),
    at: command.name.at,
    command,
    layers: [readOptionLayer(launch, command, recorder)],
    environment: { settings: launchVariables(command.environment) },
    scope: replacesDefaults ? "whole" : "partial",
    python: isPython(command, launch),
    entryPoint: { file: launch.application, mainClass: optionValue(launch, "--class")?.value },
    propertiesFile: path,
    defaultsFile: folder && joinWords([folder, madeWord("spark-defaults.conf", folder.at)], "/", folder.at),
    broken: isBroken(launch),
  };
}

/** In client mode the driver runs where it is launched, and its heap may grow to the size that it is given. */
export function recordDriver(
  { layers, environment }: Submission,
  within: Enclosure | undefined,
  recorder: Recorder,
): void {
  const conf = within && mergeLayers([...(environment ? [environment] : []), ...layers], false, []);
  const heap = conf?.get(KEY.driverHeap);
  const mebibytes = conf?.valueOf(heap);
  if (!within || !heap || !mebibytes || (conf?.get(KEY.deployMode)?.text ?? "client") !== "client") return;
  const memory = { setting: heap.name, value: mebibytes * MIB, at: heap.at, inferred: true, spell: spellSize };
  recorder.record(ENCLOSED, { memory, within });
}

/** Spark's own scripts, and those that sites provide under names such as `spark-start`. */
function startsUnsizedWorkers({ program = "", args, environment }: Command): boolean {
  const isSized =
    [...environment.keys()].some((name) => /^SPARK_WORKER_(MEMORY|CORES)$/.test(name)) ||
    args.some(({ text }) => text.startsWith("-"));
  return /^(spark[-_]start|start[-_](spark|all|workers?|slaves?))\b/.test(program) && !isSized;
}

function spellLaunch({ at, args, environment }: Command): string {
  const variables = launchVariables(environment).map(({ text }) => text);
  const words = [...args, environment.get("SPARK_CONF_DIR")?.value].map((word) => word?.text);
  return JSON.stringify([at.file.path, at.start, words, variables]);
}

export function read(script: ScriptInput, context: ReadContext): Outcome {
  const all = script.commands.filter(({ program }) => LAUNCHER.test(program ?? ""));
  // A function or a loop may reach one launch many times with the same words.
  const launches = [...new Map(all.map((command) => [spellLaunch(command), command])).values()];
  recordLaunches({ ...script, commands: launches }, context, (command) => {
    const { application: target, rest: args } = readLaunch(command);
    return target?.text.endsWith(".py") ? { by: "path", target, args, link: undefined, configures: true } : undefined;
  });
  const version = sparkVersionIn(script.container?.image);
  const besideWorkers = script.commands.some(startsUnsizedWorkers);
  for (const command of launches) {
    const submission = readSubmission(command, context);
    context.record(SUBMISSION, {
      ...submission,
      version,
      besideWorkers,
      localByDefault: !placeOf(command, script.container),
    });
    recordDriver(submission, script.container && inContainer(script.container), context);
  }
  return launches.length > 0 ? { kind: "script" } : undefined;
}
