// A worker's command line: the programs that start one, how click sorts its arguments, and what it refuses of them.
import type { StepContext } from "../../../carriers/reader.js";
import type { Problem } from "../../../model/finding.js";
import type { Pool } from "../../../model/pool.js";
import { parseQuantity } from "../../../model/quantity.js";
import { type Located, type Span, spanOf, textOf } from "../../../model/source.js";
import { imageVersion, isAtLeast, type Version, type Versioned } from "../../../model/version.js";
import { sliceOf, trimWord, type Word } from "../../../model/word.js";
import { clip, quote } from "../../../model/wording.js";
import { pairsToMapping } from "../../../settings/options.js";
import { forKeys, refine, rowFor, type Setting, type Table, type Unit } from "../../../settings/table.js";
import { pythonInt } from "../../../syntax/python/numbers.js";
import { type Option, type OptionSyntax, scanArguments } from "../../../syntax/shell/options.js";
import type { Command, Environment } from "../../../syntax/shell/script.js";
import { type Mapping, unknownAt } from "../../../value/node.js";
import { describeDevices, DURATION, generatedRows, MEMORY_LIMIT, SIZE_WORDS } from "../tables.js";

/** A command line that starts Dask workers. */
export interface WorkerCommand extends Pick<Command, "args" | "environment" | "sourced"> {
  /** "cuda" is dask-cuda's worker, which starts one process for each GPU and has options of its own. */
  readonly program: "worker" | "cuda";
  /** It has a name that releases before 2022.10.0 know too, such as `dask-worker`. */
  readonly oldName?: boolean;
  /** The words that name the program. */
  readonly at: Span;
  /** How the words came to be split, if not by a shell alone. That decides how a wrong split is mended. */
  readonly splitBy?: "list" | "joined-list";
}

const PROGRAMS: readonly (readonly [WorkerCommand["program"], ...string[]])[] = [
  ["worker", "dask", "worker"],
  ["worker", "dask-worker"],
  ["worker", "distributed.cli.dask_worker"],
  ["cuda", "dask", "cuda", "worker"],
  ["cuda", "dask-cuda-worker"],
  ["cuda", "dask_cuda.cli", "worker"],
  ["cuda", "dask_cuda.cli.dask_cuda_worker"],
];

/** The workers that a command starts, if it starts any. */
export function workerCommand({ program, name, args, environment, sourced }: Command): WorkerCommand | undefined {
  const match = PROGRAMS.find(
    ([, first, ...rest]) => program === first && rest.every((text, index) => args[index]?.text === text),
  );
  if (!match || args.some(({ text }) => text === "--help" || text === "--version")) return undefined;
  const subcommands = match.length - 2;
  const last = args[subcommands - 1]?.at ?? name.at;
  const adjacent = last.file === name.at.file && last.start >= name.at.end && last.start - name.at.end < 8;
  const at = adjacent ? spanOf(last.file, name.at.start, last.end) : name.at;
  return { program: match[0], oldName: program !== "dask", at, args: args.slice(subcommands), environment, sourced };
}

/** Stands for workers that get some variables and are started in a way that we do not see. */
export function unseenCommand(at: Span, environment: Environment): WorkerCommand {
  return { program: "worker", at, args: [], environment, sourced: undefined };
}

/** The whole number that comes nearest to what a CPU amount such as `1.5` or `500m` asks for. */
export function roundUpCpus(text: string): number {
  return Math.max(1, Math.ceil(parseQuantity(text) ?? 1));
}

/** Other releases have other options, so one that is near none of these counts only if it is about a size. */
function commandTable(name: string, title: string, rows: Setting): Table {
  const rules = { key: "dask-worker-arguments", conflict: "dask-worker-arguments", other: "dask-worker-values" };
  // These are the names that other tools, or Dask's Python classes, have for an option.
  const borrowed = {
    ...forKeys("--threads --threads-per-worker", "write --nthreads"),
    "--memory": "write --memory-limit",
  };
  const help = (text: string): string => `write a whole number of threads, such as ${roundUpCpus(text)}`;
  const fields = { "--nthreads": { least: 0, help }, "--memory-limit": MEMORY_LIMIT, ...rows.fields };
  const dialect = { readBy: "Dask", title, noun: "option", converts: true, partial: true, subject: SIZE_WORDS, rules };
  return refine(generatedRows(name), { ...dialect, ...rows, fields, misplaced: { ...borrowed, ...rows.misplaced } });
}

const PROCESSES: Unit = {
  name: "auto or a whole number other than 0",
  parse: (text) => pythonInt(text) || undefined,
  help: (text) => `write a whole number of processes, such as ${roundUpCpus(text)}`,
};

/** The rows by hand follow `main` of distributed/cli/dask_worker.py. */
export const COMMANDS = {
  worker: commandTable("worker", "dask worker", {
    subject: /^/,
    misplaced: { "--processes": "write --nworkers" },
    fields: {
      "--nworkers": { also: ["auto"], unit: PROCESSES },
      ...forKeys("--death-timeout --lifetime --lifetime-stagger", DURATION),
      ...forKeys("--host --worker-port", { excludes: ["--listen-address"] }),
      "--contact-address": { needs: ["--listen-address"] },
    },
  }),
  cuda: commandTable("cuda", "dask cuda worker", {
    misplaced: forKeys("--nworkers --nprocs", "remove it; dask-cuda starts one process for each visible GPU"),
    fields: { "--death-timeout": DURATION, ...describeDevices((name) => `--${name.replaceAll("_", "-")}`) },
  }),
  mpi: commandTable("mpi", "dask-mpi", {}),
  ssh: commandTable("ssh", "dask ssh", { others: ["--nprocs"] }),
};

/** The release that brought the `dask worker` command, and dropped the options of `REMOVED`. */
const NEW_COMMAND_LINE = "2022.10.0";
const NWORKERS_SINCE = "2022.2.0";

/** Options of earlier releases, with what took their place. */
const REMOVED: ReadonlyMap<string, { readonly valued: boolean; readonly successor?: string }> = new Map([
  ["--nprocs", { valued: true, successor: "--nworkers" }],
  ["--bokeh", { valued: false, successor: "--dashboard" }],
  ["--no-bokeh", { valued: false, successor: "--no-dashboard" }],
  ["--bokeh-port", { valued: true, successor: "--dashboard-address" }],
  ["--bokeh-prefix", { valued: true, successor: "--dashboard-prefix" }],
  ["--reconnect", { valued: false }],
  ["--no-reconnect", { valued: false }],
]);

/** A word that the worker has no use for. */
interface Stray {
  readonly problem: Problem;
  /** It is no option, and may only have been left outside a pair of quotes. */
  readonly isLoose?: boolean;
  /** The part of it that was meant for `--resources`. */
  readonly resources?: Word;
}

export interface WorkerArguments {
  /** Every use of an option that it knows, in order. */
  readonly options: readonly Option[];
  /** The worker takes the last of each name. */
  readonly last: ReadonlyMap<string, Option>;
  /** Options that its table lacks. */
  readonly unknown: readonly Word[];
  readonly strays: readonly Stray[];
  /** A word that cannot be read and may hold any options. */
  readonly opaque: Word | undefined;
  /** The scheduler's. */
  readonly address: Word | undefined;
}

/** Whether an unknown word is the scheduler's address and so holds no options, by its known parts or by its name. */
function isAddress({ text, at, spreads }: Word): boolean {
  if (text.startsWith("-") || text.includes(":")) return !text.startsWith("-");
  if (/arg|opt|flag|param|extra|[@*]/i.test(textOf(at))) return false;
  return !spreads || /sched|addr|host|master|head|ur[il]|ip\b/i.test(textOf(at));
}

function describeExtra({ text, at }: Word): Stray {
  const message = `dask worker has no use for the argument ${quote(text)}, so it does not start`;
  const help = "remove it, or put the option that it belongs to before it; only the scheduler's address stands alone";
  return { problem: { at, message, help }, isLoose: true };
}

/** A `name=number` that was meant to be part of the value of `--resources`. */
function describeLooseResource(word: Word, after: Word, { splitBy }: WorkerCommand): Stray {
  const { text, at } = word;
  const joined = quote(`${after.text},${text}`.replace(/,+/g, ","));
  const why = splitBy === "joined-list" ? "; the items are joined into a shell line without quotes" : "";
  const message = `${quote(text)} is a separate argument and no part of --resources, so the worker does not start`;
  const help = `separate the resources with commas: ${joined}${why}`;
  return { problem: { at, message, help }, isLoose: true, resources: word };
}

/** An option and its value in one argument. */
function describeFused(word: Word, option: string, valued: boolean, { splitBy }: WorkerCommand): Stray {
  const value = trimWord(sliceOf(word, word.text.indexOf(option) + option.length));
  const split = splitBy === "list" ? "make them separate items of the list" : "take the option out of the quotes";
  const help = valued && !/\s|["']/.test(value.text) ? `write ${option}=${clip(value.text)}, or ${split}` : split;
  const message = `${quote(word.text)} reaches the worker as one argument, so it does not start`;
  return { problem: { at: word.at, message, help }, resources: option === "--resources" ? value : undefined };
}

function describeWrongValue({ text, at }: Word, { name, value }: Option): Problem {
  if (!value)
    return { at, message: `${name} has no value, so the worker does not start`, help: "put the value after it" };
  const message = `${quote(text)} gives a value to an option that takes none, so the worker does not start`;
  return { at, message, help: `write ${name} alone, or its opposite` };
}

/** Sorts a command's words as click does for the worker. */
export function parseArguments(command: WorkerCommand): WorkerArguments {
  const table = COMMANDS[command.program];
  const isValued = (name: string): boolean | undefined => {
    const row = rowFor(table, name);
    return row ? row.type !== "switch" : table.misplaced?.[name] ? undefined : REMOVED.get(name)?.valued;
  };
  const fusedIn = (text: string): string | undefined => {
    const name = /^\s*(--[a-z-]+)\s/.exec(text)?.[1] ?? "";
    return rowFor(table, name) && name;
  };
  const click: OptionSyntax = {
    splitsAtEquals: ({ text }) => text.startsWith("--"),
    // An unknown option takes a word that looks like its value, so that one mistake gives one finding.
    takesValue: (name, next) => isValued(name) ?? !(fusedIn(name) || next?.spreads || next?.text.startsWith("-")),
  };
  const [options, unknown, strays]: [Option[], Word[], Stray[]] = [[], [], []];
  let [opaque, address, resources]: (Word | undefined)[] = [];
  for (const argument of scanArguments(command.args, click)) {
    if (argument.kind === "rest") {
      // At most the scheduler's address may follow `--`.
      opaque ??= argument.words.find(({ spreads }) => spreads);
      strays.push(...argument.words.slice(address ? 0 : 1).map(describeExtra));
      break;
    }
    const { word } = argument;
    const option = argument.kind === "option" ? argument.option : undefined;
    const [valued, fused, after] = [option && isValued(option.name), fusedIn(word.text), resources];
    resources = option?.name === "--resources" ? option.value : undefined;
    if (option && valued === (option.value !== undefined)) options.push(option);
    else if (option && valued !== undefined) strays.push({ problem: describeWrongValue(word, option) });
    else if (fused) strays.push(describeFused(word, fused, isValued(fused) === true, command));
    else if (after && /^[^-][^\s=:]*=|^=/.test(word.text)) {
      strays.push(describeLooseResource(word, after, command));
      resources = after;
    } else if (!option && word.value === undefined) {
      if (!address && isAddress(word)) address = word;
      else opaque ??= word;
    } else if (word.text.startsWith("-")) unknown.push(option?.flag ?? word);
    else if (!address) address = word;
    else if (command.program === "worker") strays.push(describeExtra(word));
  }
  const last = new Map(options.map((option) => [option.name, option]));
  // A preload module may define options and arguments of its own, and an opaque word may name one.
  const open = opaque !== undefined || last.has("--preload");
  const certain = strays.filter((stray) => !open || !stray.isLoose || stray.resources);
  return { options, last, unknown: open ? [] : unknown, strays: certain, opaque, address };
}

export type LaunchContext = Pick<StepContext, "record" | "versionOf">;

const DASK: Versioned = { engine: "dask", packages: ["distributed", "dask", "dask-core"] };

/** The Dask in an image. Another's image says so only if its tag is a date, as Dask's own versions are. */
function versionIn(image: Located<string> | undefined): Version | undefined {
  const dated = imageVersion(image, /dask|pangeo/);
  if (dated && /^20\d\d\./.test(dated.text)) return dated;
  const rapids = imageVersion(image, /rapidsai/);
  if (!rapids) return imageVersion(image, /(^|\/)dask(dev)?\/dask(-notebook)?$/);
  // A RAPIDS release is named for its year and month, and pins the Dask of the month before.
  const [year = 0, month = 1] = rapids.text.split(".").map(Number);
  return { ...rapids, text: year === 0 ? "2021.4" : `${2000 + year}.${month - 1}` };
}

/** The options that the Dask which runs a command does not have. An image that is built has that from its Dockerfile. */
export function* findDatedOptions(
  { at: { file }, oldName, splitBy }: WorkerCommand,
  { last }: WorkerArguments,
  image: Located<string> | undefined,
  context: LaunchContext,
): Iterable<Problem> {
  for (const {
    name,
    flag: { at },
  } of last.values()) {
    const removed = REMOVED.get(name);
    // dask-jobqueue writes the option for the processes itself, as the installed Dask takes it.
    if (!removed && (name !== "--nworkers" || splitBy === "joined-list")) continue;
    const version = context.versionOf(DASK, image?.at.file ?? file, versionIn(image));
    const related = version && [{ at: version.at, message: "the version of Dask" }];
    const help = removed?.successor ? `write ${removed.successor}` : "remove it";
    if (!removed && version && !isAtLeast(version, NWORKERS_SINCE)) {
      const message = `Dask ${version.text} has no --nworkers, so the worker does not start`;
      const advice = `write --nprocs, or use Dask ${NWORKERS_SINCE} or later`;
      yield { at, severity: "warning", message, related, help: advice };
    } else if (removed && !version && oldName) {
      const message = `from Dask ${NEW_COMMAND_LINE} the worker has no ${name}, and does not start with it`;
      yield { at, severity: "warning", message, help: `${help}, or pin the older Dask that you run` };
    } else if (removed && (!version || isAtLeast(version, NEW_COMMAND_LINE)))
      yield { at, message: `dask worker no longer has ${name}, so it does not start`, related, help };
  }
}

/** The host name in a scheduler's address, unless it is unknown or means this machine. */
export function hostIn(address: string): string | undefined {
  const host = /^(?:\w+:\/\/)?([a-z\d][\w.-]*)(?::[\d\ufffc]+)?\/?$/i.exec(address)?.[1];
  return host && !/^(localhost|127\.[\d.]+|0\.0\.0\.0)$/.test(host) ? host : undefined;
}

/** The host names of the scheduler that a worker joins, by which its clients reach it too. */
export function readAddresses(command: WorkerCommand): Pool["addresses"] {
  const address = parseArguments(command).address ?? command.environment.get("DASK_SCHEDULER_ADDRESS")?.value;
  const host = address && hostIn(address.text);
  // A Service also answers to its bare name.
  return host ? [...new Set([host, host.replace(/\.[^.]+\.svc(\..*)?$/, "")])] : undefined;
}

/** The options that today's worker still has, as its table checks them. */
export function toMapping({ at }: WorkerCommand, { last, unknown, opaque }: WorkerArguments): Mapping {
  const given = [...last.values()].flatMap(({ name, flag, value }) =>
    REMOVED.has(name) ? [] : [[flag, value] as const],
  );
  const mapping = pairsToMapping(at, [...given, ...unknown.map((flag) => [flag, undefined] as const)]);
  return { ...mapping, open: opaque && unknownAt(opaque.at, "it may hold further options") };
}

export function isScheduler({ program, args }: Command): boolean {
  return /^(dask[- ]|distributed\.cli\.dask_)scheduler\b/.test(`${program} ${args[0]?.text}`);
}
