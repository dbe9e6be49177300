// A worker's command line: the programs that start one, and how click sorts its arguments.
import type { Pool } from "../../../model/pool.js";
import { type Span, spanOf, textOf } from "../../../model/source.js";
import { UNKNOWN, type Word } from "../../../model/word.js";
import { quote } from "../../../model/wording.js";
import { rowFor } from "../../../settings/table.js";
import { type Option, type OptionSyntax, scanArguments } from "../../../syntax/shell/options.js";
import type { Command } from "../../../syntax/shell/script.js";
import { COMMANDS } from "./options.js";
import { hostIn } from "./values.js";

export function isKnown(word: Word): boolean {
  return word.value !== undefined;
}

/** A word's text for a message, with an ellipsis for what is unknown. */
export function shown(text: string): string {
  return text.replaceAll(UNKNOWN, "…");
}

export function quoteWord(word: Word): string {
  return quote(shown(word.text));
}

/** A command line that starts Dask workers. */
export interface WorkerCommand extends Pick<Command, "args" | "environment" | "sourced"> {
  /** "cuda" is dask-cuda's worker, which starts one process for each GPU and has options of its own. */
  readonly program: "worker" | "cuda";
  /** It has a name that releases before 2022.10.0 know too, such as `dask-worker`. */
  readonly oldName?: boolean;
  /** The words that name the program. */
  readonly at: Span;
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
  const match = PROGRAMS.find(([, first, ...rest]) => {
    return program === first && rest.every((text, index) => args[index]?.text === text);
  });
  if (!match || args.some(({ text }) => text === "--help" || text === "--version")) return undefined;
  const subcommands = match.length - 2;
  const last = args[subcommands - 1]?.at ?? name.at;
  const adjacent = last.file === name.at.file && last.start >= name.at.end && last.start - name.at.end < 8;
  const at = adjacent ? spanOf(last.file, name.at.start, last.end) : name.at;
  return { program: match[0], oldName: program !== "dask", at, args: args.slice(subcommands), environment, sourced };
}

/** The release that brought the `dask worker` command, and dropped the options of `REMOVED`. */
export const NEW_COMMAND_LINE = "2022.10.0";
export const NWORKERS = { name: "--nworkers", since: "2022.2.0" } as const;

/** Options of earlier releases, with what took their place. */
export const REMOVED: ReadonlyMap<string, { readonly valued: boolean; readonly successor?: string }> = new Map([
  ["--nprocs", { valued: true, successor: "--nworkers" }],
  ["--bokeh", { valued: false, successor: "--dashboard" }],
  ["--no-bokeh", { valued: false, successor: "--no-dashboard" }],
  ["--bokeh-port", { valued: true, successor: "--dashboard-address" }],
  ["--bokeh-prefix", { valued: true, successor: "--dashboard-prefix" }],
  ["--reconnect", { valued: false }],
  ["--no-reconnect", { valued: false }],
]);

/** A word that the worker has no use for. */
export type StrayArgument =
  | { readonly kind: "extra" | "no-value" | "switch-value"; readonly word: Word }
  /** An option and its value in one argument. */
  | { readonly kind: "fused"; readonly word: Word; readonly option: string; readonly valued?: boolean }
  /** A `name=number` that was meant to be part of the value of `--resources`. */
  | { readonly kind: "resource"; readonly word: Word; readonly after: Word };

export interface WorkerArguments {
  /** Every use of each option, in order. The worker takes the last. */
  readonly options: ReadonlyMap<string, readonly Option[]>;
  /** Options that its table lacks. */
  readonly unknown: readonly Word[];
  readonly strays: readonly StrayArgument[];
  /** A word that cannot be read and may hold any options. */
  readonly opaque: Word | undefined;
  /** The scheduler's. */
  readonly address: Word | undefined;
}

export function lastOption({ options }: Pick<WorkerArguments, "options">, name: string): Option | undefined {
  return options.get(name)?.at(-1);
}

/** Whether an unknown word is the scheduler's address and so holds no options, by its known parts or by its name. */
function isAddress(word: Word): boolean {
  if (word.text.startsWith("-")) return false;
  if (word.text.includes(":")) return true;
  const source = textOf(word.at);
  if (/arg|opt|flag|param|extra|[@*]/i.test(source)) return false;
  return !word.spreads || /sched|addr|host|master|head|ur[il]|ip\b/i.test(source);
}

/** Undefined for an option that the program has never had. */
function isValued(name: string, program: WorkerCommand["program"]): boolean | undefined {
  const row = rowFor(COMMANDS[program], name);
  return row ? row.type !== "switch" : COMMANDS[program].misplaced?.[name] ? undefined : REMOVED.get(name)?.valued;
}

/** The option at the start of an argument such as `"--nthreads 4"`. */
function fusedOption(text: string, program: WorkerCommand["program"]): string | undefined {
  const name = /^\s*(--[a-z-]+)\s/.exec(text)?.[1] ?? "";
  return rowFor(COMMANDS[program], name) && name;
}

/** Sorts a command's words as click does for the worker. */
export function parseArguments({ args, program }: WorkerCommand): WorkerArguments {
  const given = new Map<string, Option[]>();
  const strays: StrayArgument[] = [];
  let opaque: Word | undefined;
  let address: Word | undefined;
  let resources: Word | undefined;
  const unknown: Word[] = [];
  const click: OptionSyntax = {
    splitsAtEquals: ({ text }) => text.startsWith("--"),
    // An unknown option takes a word that looks like its value, so that one mistake gives one finding.
    takesValue: (name, next) =>
      isValued(name, program) ?? !(fusedOption(name, program) || next?.spreads || next?.text.startsWith("-")),
  };
  for (const argument of scanArguments(args, click)) {
    if (argument.kind === "rest") {
      // At most the scheduler's address may follow `--`.
      opaque ??= argument.words.find(({ spreads }) => spreads);
      const extra = argument.words[address ? 0 : 1];
      if (extra) strays.push({ kind: "extra", word: extra });
      break;
    }
    const { word } = argument;
    const option = argument.kind === "option" ? argument.option : undefined;
    const valued = option && isValued(option.name, program);
    const fused = fusedOption(word.text, program);
    const after = resources;
    resources = option?.name === "--resources" ? option.value : undefined;
    if (option && valued !== undefined) {
      if (valued !== (option.value !== undefined)) strays.push({ kind: valued ? "no-value" : "switch-value", word });
      else if (!given.get(option.name)?.push(option)) given.set(option.name, [option]);
    } else if (fused) {
      strays.push({ kind: "fused", word, option: fused, valued: isValued(fused, program) });
    } else if (after && /^[^-][^\s=:]*=|^=/.test(word.text)) {
      strays.push({ kind: "resource", word, after });
      resources = after;
    } else if (!option && !isKnown(word)) {
      if (!address && isAddress(word)) address = word;
      else opaque ??= word;
    } else if (word.text.startsWith("-")) {
      unknown.push(option?.flag ?? word);
    } else if (!address) {
      address = word;
    } else if (program === "worker") {
      strays.push({ kind: "extra", word });
    }
  }
  // A preload module may define options and arguments of its own, and an opaque word may name one.
  const open = opaque !== undefined || given.has("--preload");
  const certain = strays.filter(({ kind }) => !open || kind !== "extra");
  return { options: given, unknown: open ? [] : unknown, strays: certain, opaque, address };
}

/** The host name of the scheduler that a worker joins, by which its clients reach it too. */
export function readAddresses(command: WorkerCommand): Pick<Pool, "addresses"> {
  const address = parseArguments(command).address ?? command.environment.get("DASK_SCHEDULER_ADDRESS")?.value;
  const host = address && hostIn(address.text);
  // A Service also answers to its bare name.
  return host ? { addresses: [...new Set([host, host.replace(/\.[^.]+\.svc(\..*)?$/, "")])] } : {};
}
