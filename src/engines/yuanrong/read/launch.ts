// The yr start commands of a script.
import type { ScriptInput, Unreadable } from "../../../carriers/input.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { GAP, type Recorder } from "../../../model/fact.js";
import { lineOf, type Span, spanOf, stem } from "../../../model/source.js";
import { embeddedFile, sliceOf, splitAssignment, type Word } from "../../../model/word.js";
import { type Option, readOptions } from "../../../syntax/shell/options.js";
import type { Command } from "../../../syntax/shell/script.js";
import { parseTomlText } from "../../../syntax/toml.js";
import { scalarOf, unknownAt } from "../../../value/node.js";
import { ENGINE } from "../detect.js";
import {
  keyOf,
  labelsKey,
  MERGE_KEY,
  type NodeSetting,
  SETTING_NAMES,
  type SettingName,
  settingsIn,
} from "../node/settings.js";
import { FAULTY_OVERRIDE, LAUNCHES, type NodeLaunch } from "../topics.js";
import { recordSettings } from "./config.js";

/** A setting that a command line gives as plain text, or that cannot be read if `text` is undefined. */
function textSetting(name: string, keyAt: Span, text: string | undefined, valueAt: Span): NodeSetting {
  return {
    name,
    key: scalarOf(keyAt, name),
    value: text === undefined ? unknownAt(valueAt, "it is known only at run time") : scalarOf(valueAt, text),
  };
}

/** What one `-s KEY=VALUE` sets; undefined if it may set any resource. */
async function readOverride(word: Word, context: Recorder): Promise<readonly NodeSetting[] | undefined> {
  if (word.value !== undefined) {
    const { root, fault } = await parseTomlText(embeddedFile(word));
    if (root) return [...settingsIn(root).values()];
    context.record(FAULTY_OVERRIDE, { kind: "broken", word, fault });
  }
  const parts = splitAssignment(word);
  const name = parts?.name.value?.trim();
  if (!parts || name === undefined) return undefined;
  const isTable = SETTING_NAMES.some((known) => keyOf(known).startsWith(`${name}.`));
  return isTable ? undefined : [textSetting(name, parts.name.at, undefined, parts.value.at)];
}

const SWITCH = /^(-[evh]|--(master|verbose|version|help|function.proxy.merge.process.enable|enable.runtime.launcher))$/;
const OLDER_LETTERS: ReadonlyMap<string, SettingName> = new Map([
  ["-c", "cpu_num"],
  ["-m", "memory_num"],
  ["-s", "shared_memory_num"],
]);

/** The older `yr` has a flag for each setting, and gives other meanings to `-c` and `-s`. */
function olderSetting({ name, flag, value }: Option): NodeSetting | undefined {
  const isBound = /^--(min|max)_instance_(cpu|memory)_size$/.test(name);
  const other = isBound ? `function_proxy.args.${name.slice(2)}` : name === "--labels" && labelsKey();
  if (other && value) return textSetting(other, flag.at, value.value, value.at);
  const byLetter = name === "-m" || /^\d+$/.test(value?.text ?? "") ? OLDER_LETTERS.get(name) : undefined;
  const setting = byLetter ?? SETTING_NAMES.find((known) => name === `--${known}`);
  if (!setting) return undefined;
  const isSwitch = setting === "gpu_collection_enable" && !/^(true|false)$/.test(value?.text ?? "");
  return textSetting(keyOf(setting), flag.at, isSwitch ? undefined : value?.value, value?.at ?? flag.at);
}

/** `-sKEY=VALUE` is `-s KEY=VALUE`. */
function detach(word: Word): Word[] {
  return /^-s[a-z_]+\./.test(word.text) ? [sliceOf(word, 0, 2), sliceOf(word, 2)] : [word];
}

async function readLaunch(command: Command, context: ReadContext): Promise<Omit<NodeLaunch, "name"> | undefined> {
  const takesValue = (name: string): boolean => !SWITCH.test(name) && name !== "--gpu_collection_enable";
  const { options, operands, unknown } = readOptions(command.args.flatMap(detach), { takesValue });
  if (operands[0]?.value !== "start" || options.some(({ name }) => name === "-h" || name === "--help"))
    return undefined;
  const settings = new Map<string, NodeSetting>();
  let open = unknown.length > 0;
  let config: Word | undefined;
  for (const option of options) {
    const { name, flag, value } = option;
    const older = olderSetting(option);
    if (older) settings.set(older.name, older);
    else if (name === "-c" || name === "--config") config = value;
    else if (name.includes("merge")) settings.set(MERGE_KEY, textSetting(MERGE_KEY, flag.at, "true", flag.at));
    else if ((name === "-s" || name === "--set") && value) {
      const overrides = await readOverride(value, context);
      open ||= !overrides;
      for (const setting of overrides ?? []) {
        const first = settings.get(setting.name);
        if (first) context.record(FAULTY_OVERRIDE, { kind: "repeated", first, setting });
        settings.set(setting.name, setting);
      }
    }
  }
  recordSettings(settings, context);
  const master = options.some(({ name }) => name === "--master");
  const reason = `some arguments of yr start in ${context.file.path} are known only at run time`;
  return {
    at: command.name.at,
    settings: [...settings.values()],
    master,
    config,
    command,
    open: open ? reason : undefined,
  };
}

export function readUnreadable(why: Unreadable, context: ReadContext): Outcome {
  const { file } = context;
  context.record(GAP, { at: spanOf(file, 0), engine: ENGINE, reason: `${file.path} cannot be followed` });
  return "skipped" in why ? why : undefined;
}

export async function read(script: ScriptInput, context: ReadContext): Promise<Outcome> {
  const launches: Omit<NodeLaunch, "name">[] = [];
  for (const command of script.commands) {
    const launch = command.program === "yr" ? await readLaunch(command, context) : undefined;
    if (launch) launches.push(launch);
  }
  for (const launch of launches) {
    const name = stem(context.file) + (launches.length > 1 ? `:${lineOf(launch.at)}` : "");
    context.record(LAUNCHES, { ...launch, name, container: script.container });
  }
  return launches.length > 0 ? { kind: "script" } : undefined;
}
