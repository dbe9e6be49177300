import { resolve } from "node:path";
import { type Command, Option } from "commander";
import type { LintResult } from "../model/report.js";
import { plural } from "../model/wording.js";
import { printable } from "../report/terminal.js";
import { type Format, format, FORMATS } from "../run/format.js";
import { lint } from "../run/lint.js";
import type { LintOptions } from "../run/options.js";
import { addRunFlags, failsRun, lintOptionsOf, type RunFlags, wantsColor } from "./flags.js";
import { deliver, isTerminal, STDERR, STDOUT, write } from "./io.js";

interface CheckFlags extends RunFlags {
  readonly format: Format;
  readonly fix?: boolean;
  readonly unsafeFixes?: boolean;
  readonly diff?: boolean;
  readonly lsp?: boolean;
}

/** With --diff, standard output is the patch, unless a machine format has it. */
function patchHasStdout({ diff, format: name, output }: CheckFlags): boolean {
  return diff === true && (name === "text" || output !== undefined);
}

async function lintAndFix(options: LintOptions, flags: CheckFlags): Promise<LintResult> {
  if (!flags.fix && !flags.unsafeFixes && !flags.diff) return lint(options);
  const [{ fix }, { diffReport }] = await Promise.all([import("../run/fix.js"), import("../report/diff.js")]);
  const { changes, result, warnings } = await fix({ ...options, unsafe: flags.unsafeFixes, dryRun: flags.diff });
  const descriptor = patchHasStdout(flags) ? STDOUT : STDERR;
  if (flags.diff) write(descriptor, await diffReport(changes, isTerminal(descriptor)));
  for (const warning of warnings) write(STDERR, `warning: ${printable(warning)}\n`);
  if (!flags.quiet && (flags.diff || changes.length > 0))
    write(STDERR, `${flags.diff ? "Would fix" : "Fixed"} ${plural(changes.length, "file")}.\n`);
  return result;
}

/** It ends only with the process, which the server stops when the editor goes. */
async function serveEditor({ config, daskLayout, rule, strict }: CheckFlags): Promise<never> {
  const { serve } = await import("../lsp/server.js");
  serve(process.stdin, process.stdout, { config: config && resolve(config), daskLayout, rules: rule, strict });
  return new Promise(() => {});
}

async function check(paths: readonly string[], flags: CheckFlags): Promise<void> {
  if (flags.lsp) return serveEditor(flags);
  const result = await lintAndFix(await lintOptionsOf(paths, flags), flags);
  const displaced = patchHasStdout(flags) && flags.output === undefined;
  if (!displaced) {
    const color = flags.format === "text" && wantsColor(flags);
    deliver(await format(result, flags.format, { ...flags, color }), flags.output, result.files);
  }
  // A run never ends in silence, even when its report goes elsewhere or has no summary of its own.
  if (!flags.quiet && (displaced || flags.output !== undefined || flags.format === "github"))
    write(STDERR, (await import("../report/github.js")).plainSummary(result));
  process.exitCode = failsRun(result, flags) ? 1 : 0;
}

export function addCheck(program: Command): void {
  const command = program
    .command("check", { isDefault: true })
    .description("lint files, and check that each request fits the workers");
  addRunFlags(command, FORMATS)
    .option("--fix", "make the changes that keep the author's meaning")
    .option("--unsafe-fixes", "also rename resources and move blocks")
    .option("--diff", "print the changes as a patch, and write nothing")
    .option("--lsp", "be a language server, on standard input and output")
    // Editors add these two.
    .addOption(new Option("--stdio").hideHelp())
    .addOption(new Option("--clientProcessId <id>").hideHelp())
    .action(check);
}
