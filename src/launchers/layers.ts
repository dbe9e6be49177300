// The layers of a command's settings: its arguments, Hydra's overrides, and the configs that it names.
import { posix } from "node:path";
import type { StepContext } from "../carriers/reader.js";
import { loadPart } from "../carriers/referred.js";
import { type SourceFile, spanOf, textOf } from "../model/source.js";
import { madeWord, sliceOf, splitAssignment, UNKNOWN, type Word } from "../model/word.js";
import { clip } from "../model/wording.js";
import { parseDocuments } from "../syntax/document.js";
import { parseOnce } from "../syntax/parse-once.js";
import { scanArguments } from "../syntax/shell/options.js";
import { entriesOf, itemsOf, nodeAt, scalarOf, scalarValue, wordToNode } from "../value/node.js";
import { toWord } from "../value/program.js";
import { type Layer, layerSettings, type Setting, type Settings, toKey, treeLayer } from "./settings.js";
import type { Launcher } from "./table.js";

export interface Arguments {
  readonly stated: ReadonlyMap<string, Setting>;
  /** Why it may have more than those. */
  readonly open: string | undefined;
  /** The script that a launcher starts, with its own arguments. */
  readonly rest: readonly Word[];
}

const SWITCH = /^-(m|-(module|standalone|no[-_]\w+|use[-_]\w+|multi[-_]gpu|cpu|tpu|debug|quiet))$/;
const SCRIPT_ARGUMENTS = /^"?\$\{?[@*]/;

/** Reads `--key value`, `--key=value` and Hydra's `key=value`. */
export function readArguments(args: readonly Word[], stopAtOperand = false): Arguments {
  const stated = new Map<string, Setting>();
  let open: string | undefined;
  const takesValue = (name: string, next: Word | undefined): boolean =>
    !SWITCH.test(name) && next !== undefined && !/^-\D|\.py$/.test(next.text);
  for (const argument of scanArguments(args, { takesValue, stopAtOperand })) {
    if (argument.kind === "rest") return { stated, open, rest: argument.words };
    const pair = argument.kind === "option" ? argument.option : splitAssignment(argument.word);
    if (pair && argument.kind !== "unknown") {
      const { text: name, at } = "flag" in pair ? pair.flag : pair.name;
      stated.set(toKey(name), { name, value: pair.value ? wordToNode(pair.value) : scalarOf(at, true) });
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
export function readSettings(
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
