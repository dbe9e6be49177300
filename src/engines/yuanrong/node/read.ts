// A node's config.toml, and the `yr start` commands of a script.
import type { ScriptInput, Unreadable } from "../../../carriers/input.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { SYNTAX_FAULT } from "../../../carriers/topics.js";
import { refuse } from "../../../carriers/unreadable.js";
import { GAP, type Recorder, report } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { lineOf, type Span, spanOf, stem } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { embeddedFile, sliceOf, splitAssignment, type Word } from "../../../model/word.js";
import { quote } from "../../../model/wording.js";
import { type Option, readOptions } from "../../../syntax/shell/options.js";
import type { Command } from "../../../syntax/shell/script.js";
import { parseToml, parseTomlText } from "../../../syntax/toml.js";
import { entriesOf, type Entry, type Mapping, nodeAt, scalarOf, unknownAt } from "../../../value/node.js";
import { ENGINE } from "../detect.js";
import { CONFIGS, LAUNCHES, type NodeLayer } from "../topics.js";
import { checkNodeSettings, keyOf, MERGE_KEY, SETTING_NAMES, settingsIn } from "./settings.js";

const KIND = "yuanrong-config";

function isConfig(root: Mapping): boolean {
  if (["function_agent", "function_proxy"].some((name) => nodeAt(root, name)?.kind === "mapping")) return true;
  return entriesOf(nodeAt(root, "values")).some(({ name }) => nearest(name, SETTING_NAMES) !== undefined);
}

export async function readConfig(context: ReadContext): Promise<Outcome> {
  const { file } = context;
  const { root, fault } = await context.parse(parseToml);
  if (fault) {
    if (!/^[ \t]*\[?(values|function_agent|function_proxy)[.\]]/m.test(file.text)) return undefined;
    context.record(GAP, { at: fault.at, engine: ENGINE, reason: `${file.path} cannot be read` });
    return refuse(fault, KIND, context);
  }
  if (!isConfig(root)) return undefined;
  const message = "yr cannot read a file that starts with a byte-order mark";
  if (file.bom) context.record(SYNTAX_FAULT, { at: spanOf(file, 0), message, help: "save it as UTF-8 without a BOM" });
  const settings = settingsIn(root);
  checkNodeSettings(new Map(settings.map((setting) => [setting.name, setting])), context);
  const at = settings.find(({ name }) => name === keyOf("cpu_num"))?.key ?? root.entries[0]?.key ?? root;
  context.record(CONFIGS, { name: stem(file), at, settings });
  return { kind: KIND };
}

/** A setting that a command line gives as plain text, or that cannot be read if `text` is undefined. */
function textSetting(name: string, keyAt: Span, text: string | undefined, valueAt: Span): Entry {
  const value = text === undefined ? unknownAt(valueAt, "it is known only at run time") : scalarOf(valueAt, text);
  return { name, key: scalarOf(keyAt, name), value };
}

/** The usual cause is text with no quotes left around it once the shell has taken its own. */
function advice(text: string, fault: Problem): string {
  const [, key, value] = /^([\w.-]+)=([^"'[\s].{0,80})$/.exec(text) ?? [];
  if (!key || !value || value.includes("'") || /^[\d,]+$/.test(value)) return fault.help;
  if (value.startsWith("{") && !value.includes('":'))
    return `${fault.help}; inside single quotes, the shell keeps them`;
  return `text needs quotes of its own, inside the shell's: -s '${key}=${JSON.stringify(value)}'`;
}

/** What one `-s KEY=VALUE` sets; undefined if it may set any resource. */
async function readOverride(word: Word, context: Recorder): Promise<readonly Entry[] | undefined> {
  if (word.value !== undefined) {
    const { root, fault } = await parseTomlText(embeddedFile(word));
    if (root) return settingsIn(root);
    const message = `yr start refuses ${quote(word.text)}, which is not a TOML key and value`;
    report(context, "yuanrong-override", { at: word.at, message, help: advice(word.text, fault) });
  }
  const parts = splitAssignment(word);
  const name = parts?.name.value?.trim();
  if (!parts || name === undefined) return undefined;
  const isTable = SETTING_NAMES.some((known) => keyOf(known).startsWith(`${name}.`));
  return isTable ? undefined : [textSetting(name, parts.name.at, undefined, parts.value.at)];
}

const SWITCH = /^(-[evh]|--(master|verbose|version|help|function.proxy.merge.process.enable|enable.runtime.launcher))$/;
const OLDER_LETTERS: Readonly<Record<string, string>> = {
  "-c": "cpu_num",
  "-m": "memory_num",
  "-s": "shared_memory_num",
};

/** The older `yr` has a flag for each setting, and gives other meanings to `-c` and `-s`. A misspelt flag keeps its name. */
function olderSetting({ name, flag, value }: Option): Entry | undefined {
  const byLetter = name === "-m" || /^\d+$/.test(value?.text ?? "") ? OLDER_LETTERS[name] : undefined;
  const setting =
    byLetter ?? (name === "--labels" ? "INIT_LABELS" : SETTING_NAMES.find((known) => name === `--${known}`));
  if (!setting) return nearest(name, SETTING_NAMES) ? textSetting(name, flag.at, undefined, flag.at) : undefined;
  const isSwitch = setting === "gpu_collection_enable" && !/^(true|false)$/.test(value?.text ?? "");
  return textSetting(keyOf(setting), flag.at, isSwitch ? undefined : value?.value, value?.at ?? flag.at);
}

/** `-sKEY=VALUE` is `-s KEY=VALUE`. */
function detach(word: Word): Word[] {
  return /^-s[a-z_]+\./.test(word.text) ? [sliceOf(word, 0, 2), sliceOf(word, 2)] : [word];
}

async function readLaunch(command: Command, context: ReadContext): Promise<Omit<NodeLayer, "name"> | undefined> {
  const takesValue = (name: string): boolean => !SWITCH.test(name) && name !== "--gpu_collection_enable";
  const { options, operands, unknown } = readOptions(command.args.flatMap(detach), { takesValue });
  if (operands[0]?.value !== "start" || options.some(({ name }) => name === "-h" || name === "--help"))
    return undefined;
  const settings = new Map<string, Entry>();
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
        const message = `yr start refuses a second ${quote(setting.name)}`;
        const related = first && [{ at: first.key, message: "first set here" }];
        if (related) report(context, "yuanrong-override", { at: setting.key, message, related, help: "keep one" });
        settings.set(setting.name, setting);
      }
    }
  }
  checkNodeSettings(settings, context);
  const master = options.some(({ name }) => name === "--master");
  const reason = open ? `some arguments of yr start in ${context.file.path} are known only at run time` : undefined;
  return { at: command.name.at, settings: [...settings.values()], master, config, command, open: reason };
}

export function readUnreadable(why: Unreadable, context: ReadContext): Outcome {
  const { file } = context;
  context.record(GAP, { at: spanOf(file, 0), engine: ENGINE, reason: `${file.path} cannot be followed` });
  return "skipped" in why ? why : undefined;
}

export async function read(script: ScriptInput, context: ReadContext): Promise<Outcome> {
  const launches: Omit<NodeLayer, "name">[] = [];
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
