// Launches in whatever carries a command. Their settings come in layers: arguments, Hydra's overrides, and configs.
import { posix } from "node:path";
import type { ScriptInput } from "../carriers/input.js";
import { linkTo } from "../carriers/launches.js";
import type { Outcome, ReadContext, StepContext } from "../carriers/reader.js";
import { loadPart } from "../carriers/referred.js";
import { type SourceFile, spanOf, textOf } from "../model/source.js";
import { madeWord, sliceOf, splitAssignment, UNKNOWN, type Word } from "../model/word.js";
import { clip, quote } from "../model/wording.js";
import { parseDocuments } from "../syntax/document.js";
import { parseOnce } from "../syntax/parse-once.js";
import { scanArguments } from "../syntax/shell/options.js";
import type { Command } from "../syntax/shell/script.js";
import { programOf } from "../syntax/shell/wrappers.js";
import { entriesOf, itemsOf, nodeAt, scalarOf, scalarValue, wordToNode } from "../value/node.js";
import { toWord } from "../value/program.js";
import {
  COUNT,
  type Layer,
  layerSettings,
  product,
  reportSlips,
  type Setting,
  type Settings,
  toKey,
  treeLayer,
} from "./settings.js";
import { siteOf } from "./sites.js";
import { type Launcher, LAUNCHERS } from "./table.js";
import { type Demand, type Devices, type Division, LAUNCH, NPUS_AS_GPUS, type Site, UNKNOWN_COUNT } from "./topics.js";

interface Arguments {
  readonly stated: ReadonlyMap<string, Setting>;
  /** Why it may have more than those. */
  readonly open: string | undefined;
  /** The script that a launcher starts, with its own arguments. */
  readonly rest: readonly Word[];
}

const SWITCH = /^-(m|-(module|standalone|no[-_]\w+|use[-_]\w+|multi[-_]gpu|cpu|tpu|debug|quiet))$/;
const SCRIPT_ARGUMENTS = /^"?\$\{?[@*]/;

/** Reads `--key value`, `--key=value` and Hydra's `key=value`. */
function readArguments(args: readonly Word[], stopAtOperand = false): Arguments {
  const stated = new Map<string, Setting>();
  let open: string | undefined;
  const takesValue = (name: string, next: Word | undefined): boolean =>
    !SWITCH.test(name) && next !== undefined && !/^-\D|\.py$/.test(next.text);
  for (const argument of scanArguments(args, { takesValue, stopAtOperand })) {
    if (argument.kind === "rest") return { stated, open, rest: argument.words };
    const pair = argument.kind === "option" ? argument.option : splitAssignment(argument.word);
    if (pair && argument.kind !== "unknown") {
      const { text: name, at } = "flag" in pair ? pair.flag : pair.name;
      stated.set(toKey(name), { name, nameAt: at, value: pair.value ? wordToNode(pair.value) : scalarOf(at, true) });
    } else if (argument.kind === "unknown") {
      const written = clip(textOf(argument.word.at), 30);
      for (const [key, one] of stated) stated.set(key, { ...one, assumption: `unless ${written} changes that` });
      // A script's own arguments are for overrides, and it is meant to run without any.
      if (!SCRIPT_ARGUMENTS.test(written)) open = `${written} may set it`;
    }
  }
  return { stated, open, rest: [] };
}

/** What a command says, and the configs that have been found for it so far. */
interface Composition extends Pick<Arguments, "stated"> {
  readonly row: Launcher | undefined;
  readonly context: StepContext;
  readonly layers: Layer[];
  readonly paths: string[];
  open?: string;
}

/** A path whose start is unknown, as in `$ROOT/configs/a.yaml`, is looked for from the project's folders. */
function loadConfig(path: Word, context: StepContext): SourceFile | undefined {
  const isRooted = path.text.lastIndexOf(UNKNOWN) === 0 && path.text[1] === "/";
  return loadPart(path, context) ?? (isRooted ? loadPart(sliceOf(path, 2), context) : undefined);
}

const MOST_CONFIGS = 50;

/** Adds a config and those in its `defaults` list, which Hydra lays in order, with the config itself last or at `_self_`. */
function compose(file: SourceFile, prefix: string, into: Composition): void {
  const [tree] = parseOnce(parseDocuments, file).documents;
  if (tree?.kind !== "mapping" || into.paths.push(file.absolutePath) > MOST_CONFIGS) {
    into.open = `${file.path} cannot be read`;
    return;
  }
  const base = /^#\s*@package _global_/m.test(file.text) ? "" : prefix;
  const defaults = itemsOf(nodeAt(tree, "defaults"));
  if (!defaults.some((item) => scalarValue(item) === "_self_")) into.layers.push(treeLayer(tree, base));
  for (const item of defaults.toReversed()) {
    const [entry] = entriesOf(item);
    const [group = "", target] = entry?.name.replace(/^optional /, "").split("@") ?? [];
    const under = target ?? group.replaceAll("/", ".");
    const choice = into.stated.get(base + under)?.value ?? entry?.value ?? item;
    const name = scalarValue(choice);
    if (name === "_self_") into.layers.push(treeLayer(tree, base));
    if (name === "_self_" || name === null || /hydra\//.test(group)) continue;
    const path = posix.join(group, `${String(name).replace(/\.yaml$/, "")}.yaml`);
    const part = loadPart(madeWord(path, spanOf(file, 0)), into.context);
    if (part) compose(part, under && under !== "_here_" ? `${base}${under}.` : base, into);
    else if (!into.row?.ownConfigs?.test(String(name))) into.open = `a config that ${file.path} names is not at hand`;
  }
}

/** The config of a Hydra program: the one that the command names, or else the one in its `@hydra.main`. */
function findHydraConfig(program: Word, { stated, context }: Composition): { name?: string; file?: SourceFile } {
  const source = program.text.endsWith(".py") ? program.text : `${program.text.replaceAll(".", "/")}.py`;
  const own = loadConfig(madeWord(source, program.at), context);
  const main = /@hydra\.main\(([^()]*)\)/.exec(own?.text ?? "")?.[1] ?? "";
  const option = (key: string, short: string): string | undefined => {
    const value = (stated.get(key) ?? stated.get(short))?.value;
    return value ? toWord(value).text : new RegExp(`${key} *= *["']([^"']*)`).exec(main)?.[1];
  };
  const [name, folder] = [option("config_name", "cn")?.replace(/\.yaml$/, ""), option("config_path", "cp")];
  // A relative folder starts at the program's own. Without the program, the usual ones are tried.
  const from = own && !folder?.includes(UNKNOWN) ? spanOf(own, 0) : program.at;
  const folders =
    name === undefined ? [] : [folder ?? ["configs", "config", "conf"], option("config_dir", "cd") ?? []].flat();
  return { name, file: folders.flatMap((one) => loadConfig(madeWord(`${one}/${name}.yaml`, from), context) ?? [])[0] };
}

/** The settings of a command. `row` is its launcher, if its program says which that is. */
function readSettings(
  program: Word,
  { stated, open }: Arguments,
  row: Launcher | undefined,
  context: StepContext,
): { readonly settings: Settings; readonly configs: readonly string[] } {
  const configs: Composition = { stated, row, context, layers: [(key) => stated.get(key)], paths: [] };
  const named = stated.get(row?.configOption ?? (row ? "" : "config"))?.value;
  const usesHydra = !named && (!row || row.ownConfigs);
  const { name, file } = usesHydra
    ? findHydraConfig(program, configs)
    : { name: named && toWord(named).text, file: named && loadConfig(toWord(named), context) };
  if (file) compose(file, "", configs);
  else if (name ? !row?.ownConfigs?.test(name) : !row) configs.open = "its config is not at hand";
  return { settings: layerSettings(configs.layers, program.at, open ?? configs.open), configs: configs.paths };
}

/** Their counts size machines, jobs and containers, or are only text. */
const NO_LAUNCHER =
  /^(echo|printf|cat|[ep]?grep|pkill|sed|awk|log\w*|sbatch|salloc|srun|qsub|bsub|docker|podman|kubectl|helm|gcloud|az|aws|eksctl|terraform|minikube|kind|pip3?|pytest|export|local)$/;

/** Programs that use no device. Beside any other, a launch may not be all that its devices are for. */
const CHORES =
  /^(echo|printf|cd|ls|cp|mv|rm|mkdir|cat|tee|sleep|date|hostname|head|tail|grep|sed|awk|cut|tr|pwd|env|which|module|ml|conda|source|\.|pip3?|git|curl|wget|scontrol|nvidia-smi|npu-smi|ray|ulimit|wait|set|export|dirname|test|\[)$/;

/** What `ray job submit` runs, and where. Undefined for any other command. */
function unwrapSubmission({ program, args, environment }: Command): { words: readonly Word[]; site: Site } | undefined {
  if (program !== "ray" || args[0]?.text !== "job" || args[1]?.text !== "submit") return undefined;
  const { stated, rest } = readArguments(args.slice(2), true);
  const given = stated.get("address")?.value;
  const address = given ? toWord(given) : environment.get("RAY_ADDRESS")?.value;
  const isLocal = !address || /^(\w+:\/\/)?(auto|localhost|127\.0\.0\.1|0\.0\.0\.0)\b/.test(address.text);
  const sent = isLocal ? {} : { link: linkTo(address), ifUnlinked: "if that address is the project's cluster" };
  return { words: rest, site: { sent } };
}

/** The words from the script or the module on, where a Python interpreter comes first. */
function withoutInterpreter(words: readonly Word[]): readonly Word[] {
  if (!/^python[\d.]*$/.test((words[0] && programOf(words[0])) ?? "")) return words;
  return words.slice(words.findIndex(({ text }, index) => index > 0 && !text.startsWith("-")));
}

/** The row that a command's program names, and the arguments that are left for it. */
function findRow(words: readonly Word[], image = ""): { row?: Launcher; args: readonly Word[] } {
  const [first, ...args] = words;
  const line = `${[first && programOf(first), ...args.slice(0, 2).map(({ text }) => text)].join(" ")} `;
  for (const row of LAUNCHERS) {
    const start = row.command?.exec(line)?.[0];
    if (start) return { row, args: words.slice(start.split(" ").length - 1) };
  }
  // The arguments of an image's entry point start with an option or with the model.
  const isArgument = first && !/\.(py|sh)$/.test(first.text) && /^[-\ufffc]|\//.test(first.text);
  const row = isArgument ? LAUNCHERS.find((one) => one.image?.test(image)) : undefined;
  const hasOptions = words.some(({ text }) => /^--(model|tensor|pipeline|data|served)|^-tp/.test(text));
  return row && hasOptions ? { row, args: first?.text === UNKNOWN ? args : words } : { args };
}

/** What must divide in the script that a launcher starts on each device. */
function scriptDivisions({ rest, open }: Arguments, { devices, nodes }: Demand): Division[] {
  const { stated, open: hidden = open } = readArguments(rest.slice(1));
  const settings = layerSettings([(key) => stated.get(key)], devices.at, hidden);
  const row = LAUNCHERS.find(({ divisions, keys }) => divisions && keys && settings.find(keys));
  return row?.divisions?.(settings, nodes ? product(devices, nodes) : devices) ?? [];
}

function recordAscendNode(
  { program, args, environment }: Command,
  { container }: ScriptInput,
  context: ReadContext,
): false {
  const gpus = program === "ray" ? readArguments(args).stated.get("num_gpus")?.value : undefined;
  const evidence = container?.devices?.get("NPU")?.at ?? environment.get("ASCEND_RT_VISIBLE_DEVICES")?.at;
  const mayHaveBoth = environment.has("CUDA_VISIBLE_DEVICES") || args.some(({ text }) => text.includes("NPU"));
  if (gpus && scalarValue(gpus) !== "0" && evidence && !mayHaveBoth)
    context.record(NPUS_AS_GPUS, { gpus: toWord(gpus), evidence });
  return false;
}

/** The most slots that a host has in the hostfile that a launch names. */
function readHostfile({ find }: Settings, context: ReadContext): Devices | undefined {
  const path = find("hostfile H")?.value;
  const file = path && context.load(toWord(path));
  const [most] = [...(file?.text.matchAll(/(?<=^[^#\s]+\s+slots=)\d+/gm) ?? [])].sort(
    (a, b) => Number(b[0]) - Number(a[0]),
  );
  return (
    file &&
    most && { value: Number(most[0]), at: spanOf(file, most.index, most.index + most[0].length), source: "hostfile" }
  );
}

/** Returns whether the command is a launch, or is listed as a possible one. */
function readCommand(command: Command, script: ScriptInput, context: ReadContext, given?: Site): boolean {
  if (command.args[0]?.text === "start") return recordAscendNode(command, script, context);
  const submission = unwrapSubmission(command);
  const words = withoutInterpreter(submission?.words ?? [command.name, ...command.args]);
  const [program] = words;
  const name = program && programOf(program);
  if (!program || NO_LAUNCHER.test(name ?? "") || context.vocabulary.isEngineWord("programs", name ?? "")) return false;
  if (words.some(({ text }) => text === "--help" || text === "--version")) return false;
  const { row: named, args } = findRow(words, script.container?.image?.value);
  const parsed = readArguments(args, named?.startsScript);
  const isPython = program !== command.name || command.wrappers.at(-1) === "python" || name?.endsWith(".py");
  const { settings, configs } = readSettings(program, parsed, named, context);
  const row = named ?? LAUNCHERS.find(({ keys, demand }) => isPython && demand && keys && settings.find(keys));
  const demand = row?.demand?.(settings);
  if (row && demand) {
    const divisions = [...(demand.divisions ?? []), ...scriptDivisions(parsed, demand)];
    const alone = script.commands.every((one) => one === command || CHORES.test(one.program ?? ""));
    const site = { ...siteOf(command, script.container, alone), ...(given ?? submission?.site) };
    const visible = readHostfile(settings, context) ?? demand.visible;
    context.record(LAUNCH, { ...demand, divisions, visible, title: row.title, at: program.at, site, configs });
    reportSlips([...parsed.stated.values()], settings, row.title, context);
  }
  const isCount = ({ value }: Setting): boolean => /^[1-9\ufffc]/.test(toWord(value).text);
  const count = [...parsed.stated].find(([key, setting]) => COUNT.test(key) && isCount(setting))?.[1];
  if (row || !count) return row !== undefined;
  const reason = `${quote(count.name)} looks like a count of devices or nodes, and its program is no known launcher`;
  context.record(UNKNOWN_COUNT, { at: count.value, reason, inCommand: true });
  return true;
}

/** `site` is what the holder of the script knows about where it runs, as a RayJob does. */
export function read(script: ScriptInput, context: ReadContext, site?: Site): Outcome {
  const launches = script.commands.filter((command) => readCommand(command, script, context, site));
  return launches.length > 0 ? { kind: "script", partly: true } : undefined;
}
