// The flags that several commands share, and what they mean.
import { type Command, InvalidArgumentError, Option } from "commander";
import { UsageError } from "../model/errors.js";
import type { Level } from "../model/finding.js";
import type { Report } from "../model/report.js";
import { plural } from "../model/wording.js";
import type { LintOptions } from "../run/options.js";
import { DASK_LAYOUTS } from "../run/settings.js";
import { isTerminal, progress, readStdin, STDERR, STDOUT, write } from "./io.js";

/** The flags that `check` and `simulate` share. */
export interface RunFlags extends Pick<
  LintOptions,
  "daskLayout" | "strict" | "base" | "tracked" | "cluster" | "showClusters" | "allowEmpty"
> {
  readonly output?: string;
  readonly config?: string;
  readonly rule?: Readonly<Record<string, Level>>;
  readonly maxWarnings?: number;
  readonly request?: readonly string[];
  readonly stdinFilename?: string;
  readonly quiet?: boolean;
  readonly verbose?: boolean;
  readonly color?: boolean;
}

/** Most flags are the library's options of the same name. */
export async function lintOptionsOf<Flags extends RunFlags>(
  paths: readonly string[],
  flags: Flags,
): Promise<Flags & LintOptions> {
  const piped = paths.includes("-") || (paths.length === 0 && flags.stdinFilename !== undefined);
  if (!piped && flags.stdinFilename !== undefined) throw new UsageError("--stdin-filename needs - among the paths");
  if (paths.includes("")) throw new UsageError("a path is empty");
  return {
    ...flags,
    paths: paths.filter((path) => path !== "-"),
    stdin: piped ? { content: await readStdin(), filename: flags.stdinFilename } : undefined,
    rules: flags.rule,
    requests: flags.request,
    onProgress: flags.quiet ? undefined : progress(),
  };
}

/** A flag wins, then NO_COLOR, then FORCE_COLOR; otherwise colour is for terminals only. */
export function wantsColor({ color, output }: Pick<RunFlags, "color" | "output">): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (color !== undefined) return color;
  if (NO_COLOR || output !== undefined) return false;
  if (FORCE_COLOR) return FORCE_COLOR !== "0" && FORCE_COLOR !== "false";
  return TERM !== "dumb" && isTerminal(STDOUT);
}

/** Whether the findings fail the run. It says so if only the limit on warnings does. */
export function failsRun({ summary: { errors, warnings } }: Report, { maxWarnings = Infinity }: RunFlags): boolean {
  if (errors === 0 && warnings > maxWarnings) {
    write(STDERR, `resource-lint: ${plural(warnings, "warning")}, and --max-warnings allows ${maxWarnings}\n`);
  }
  return errors > 0 || warnings > maxWarnings;
}

function addLevel(text: string, levels: RunFlags["rule"]): RunFlags["rule"] {
  const [, id, level] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (!id || !level) throw new InvalidArgumentError("Write it as ID=off, ID=warning or ID=error.");
  // The run checks the id and the level, for the library too.
  return { ...levels, [id]: level as Level };
}

function addRequest(text: string, texts: RunFlags["request"] = []): RunFlags["request"] {
  return [...texts, text];
}

export function count(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It must be a whole number of 0 or more.");
  return Number(text);
}

export function layoutOption(): Option {
  return new Option("--dask-layout <layout>", "where resources belong in a worker file").choices(DASK_LAYOUTS);
}

export function addColorFlags(command: Command): Command {
  return command.option("--color", "use colour even off a terminal").option("--no-color", "use no colour");
}

export function addRunFlags(command: Command, formats: readonly string[]): Command {
  command
    .argument("[paths...]", "files, directories and globs; - is standard input (default: .)")
    .addOption(new Option("-f, --format <format>", "the report's format").choices(formats).default("text"))
    .option("-o, --output <file>", "write the report to a file")
    .option("-c, --config <file>", "the config (default: .resource-lint.yaml, here or above)")
    .addOption(layoutOption())
    .option("--rule <id=level>", "set a rule to off, warning or error; repeatable", addLevel)
    .option("--max-warnings <n>", "exit with 1 if there are more warnings than this", count)
    .option("--strict", "a request with no verdict, or settings that were not read, is an error")
    .option("--base <revision>", "report only what is new since HEAD left this git revision")
    .option("--tracked", "read and fix only the files that git tracks or has staged")
    .option("--cluster <name>", "only this cluster, configured or inferred")
    .option("--show-clusters", "show which pools serve which requests, and on what evidence")
    .option("--request <amounts>", "judge only this, as gpu=4,memory_gb=64 or in JSON; repeatable", addRequest)
    .option("--allow-empty", "finding nothing to check is fine")
    .option("--stdin-filename <name>", "the file that standard input stands for")
    .option("-q, --quiet", "print errors only")
    .option("-v, --verbose", "list every file, pool and request");
  return addColorFlags(command);
}
