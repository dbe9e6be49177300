// The options that several commands declare. flags.ts says what they mean.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Level } from "../model/finding.js";
import { DASK_LAYOUTS } from "../run/settings.js";
import type { RunFlags } from "./flags.js";

function addLevel(text: string, levels: RunFlags["rule"]): RunFlags["rule"] {
  const [, id, level] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (!id || !level) throw new InvalidArgumentError("Write it as ID=off, ID=warning or ID=error.");
  // The run checks the id and the level, for the library too.
  return { ...levels, [id]: level as Level };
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
    .option("--allow-empty", "finding nothing to check is fine")
    .option("--stdin-filename <name>", "the file that standard input stands for")
    .option("-q, --quiet", "print errors only")
    .option("-v, --verbose", "list every file, pool and request");
  return addColorFlags(command);
}
