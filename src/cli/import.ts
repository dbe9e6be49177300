import type { Command } from "commander";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { UsageError } from "../model/errors.js";
import { printable } from "../report/terminal.js";
import { lintOptionsOf, type RunFlags } from "./flags.js";
import { deliver, isTerminal, STDERR, STDIN, write } from "./io.js";

async function run(files: string[], flags: RunFlags): Promise<void> {
  if (files.length === 0 && isTerminal(STDIN)) throw new UsageError("pipe in what the cluster prints, or name a file");
  const { importWorkers } = await import("../run/import.js");
  const options = await lintOptionsOf(files.length > 0 ? files : ["-"], flags);
  const output = flags.output === "-" ? undefined : flags.output;
  const imported = await importWorkers({ ...options, config: false, output }).catch((error: unknown) => {
    throw error instanceof UsageError ? new UsageError(`nothing was imported: ${error.message}`) : error;
  });
  const { writeChanges } = await import("../workspace/write.js");
  deliver(imported.text, output, imported.files, (path, after) => {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return writeFileSync(path, after);
    // An earlier import is replaced in one step, so that a full disk leaves it whole.
    writeChanges([{ path, absolutePath: path, before: readFileSync(path, "utf8"), after }]);
  });
  if (!flags.quiet) for (const note of imported.notes) write(STDERR, `note: ${printable(note)}\n`);
}

export function addImport(program: Command): void {
  program
    .command("import")
    .description("turn what a cluster prints into a worker file")
    .argument("[files...]", "printouts, or other files that describe a cluster (default: standard input)")
    .option("-o, --output <file>", "write to a file")
    .option("-q, --quiet", "print no notes")
    .action(run);
}
