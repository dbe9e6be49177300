import { type Command, Option } from "commander";
import { EXPORT_FORMS, type ExportForm } from "../engines/dask/export-forms.js";
import { PLAIN } from "../report/terminal.js";
import { findingsText } from "../report/text.js";
import { lintOptionsOf, type RunFlags } from "./flags.js";
import { deliver, STDERR, write } from "./io.js";
import { layoutOption } from "./flags.js";

interface ExportFlags extends RunFlags {
  readonly to: ExportForm;
  readonly pool?: string;
}

async function run(file: string, flags: ExportFlags): Promise<void> {
  const { exportWorker } = await import("../run/export.js");
  const outcome = await exportWorker(await lintOptionsOf([file], flags), flags.to, flags.pool);
  if ("findings" in outcome) {
    const findings = await findingsText(outcome, { paint: PLAIN, quiet: true });
    write(STDERR, `${findings}resource-lint: nothing was exported, since the file has errors\n`);
    process.exitCode = 1;
    return;
  }
  deliver(outcome.text, flags.output, [{ path: file, kind: "worker" }]);
  if (!flags.quiet) for (const note of outcome.notes) write(STDERR, `note: ${note}\n`);
}

export function addExport(program: Command): void {
  program
    .command("export")
    .description("turn a worker file into what Dask reads")
    .argument("<file>", "the worker file; - is standard input")
    .addOption(
      new Option("--to <form>", "arguments, a native config, or environment variables")
        .choices(EXPORT_FORMS)
        .makeOptionMandatory(),
    )
    .option("--pool <name>", "the pool, if the file has several")
    .option("-o, --output <file>", "write to a file")
    .option("-c, --config <file>", "the config (default: .resource-lint.yaml, here or above)")
    .addOption(layoutOption())
    .option("-q, --quiet", "print no notes")
    .action(run);
}
