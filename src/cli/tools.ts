// The commands beside `check` and `simulate`: import, export, rules, explain and init.
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { type Command, Option } from "commander";
import { EXPORT_FORMS, type ExportForm } from "../engines/dask/export-forms.js";
import { causeOf, errorCode, UsageError } from "../model/errors.js";
import { listOf, quote } from "../model/wording.js";
import { jsonReport } from "../report/json.js";
import { loadPalette, PLAIN, printable } from "../report/terminal.js";
import { findingsText } from "../report/text.js";
import { allRules, ruleGroups } from "../run/plugins.js";
import { requireRule } from "../run/settings.js";
import { CONFIG_NAMES } from "../workspace/config.js";
import { addColorFlags, layoutOption, lintOptionsOf, type RunFlags, wantsColor } from "./flags.js";
import { deliver, isTerminal, STDERR, STDIN, STDOUT, write } from "./io.js";

async function runImport(files: string[], flags: RunFlags): Promise<void> {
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

interface ExportFlags extends RunFlags {
  readonly to: ExportForm;
  readonly pool?: string;
}

async function runExport(file: string, flags: ExportFlags): Promise<void> {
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

async function list(flags: RunFlags & { readonly format: string }): Promise<void> {
  const { ruleList, ruleReference } = await import("../report/rules.js");
  if (flags.format === "json") {
    const rules = (await allRules()).map(({ id, severity, summary, explanation, fixable = null }) => {
      return { id, severity, summary, explanation, fixable };
    });
    write(STDOUT, jsonReport(rules));
  } else if (flags.format === "markdown") {
    write(STDOUT, ruleReference(await ruleGroups(), (await import("../generated/examples.js")).EXAMPLES));
  } else write(STDOUT, ruleList(await ruleGroups(), await loadPalette(wantsColor(flags))));
}

async function explain(id: string, flags: RunFlags): Promise<void> {
  requireRule(id);
  const { EXAMPLES } = await import("../generated/examples.js");
  const { ruleExplanation } = await import("../report/rules.js");
  const rule = (await allRules()).find((candidate) => candidate.id === id);
  if (rule)
    write(STDOUT, ruleExplanation(rule, EXAMPLES[id] ?? { fail: [], pass: [] }, await loadPalette(wantsColor(flags))));
}

async function init(): Promise<void> {
  const name = CONFIG_NAMES.find((candidate) => existsSync(candidate)) ?? CONFIG_NAMES[0];
  try {
    writeFileSync(name, "", { flag: "wx" });
  } catch (error) {
    if (errorCode(error) === "EEXIST") throw new UsageError(`${name} already exists, and was left as it is`);
    throw new UsageError(`cannot write ${name}: ${causeOf(error)}`);
  }
  try {
    const { writeConfig } = await import("../run/init.js");
    const names = (await writeConfig(name, process.cwd())).map(quote);
    const clusters = names.length > 0 ? `, with the ${names.length > 1 ? "clusters" : "cluster"} ${listOf(names)}` : "";
    write(STDOUT, `Wrote ${name}${printable(clusters)}.\n`);
  } catch (error) {
    rmSync(name);
    throw error;
  }
}

export function addTools(program: Command): void {
  program
    .command("import")
    .description("turn what a cluster prints into a worker file")
    .argument("[files...]", "printouts, or other files that describe a cluster (default: standard input)")
    .option("-o, --output <file>", "write to a file")
    .option("-q, --quiet", "print no notes")
    .action(runImport);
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
    .action(runExport);
  addColorFlags(program.command("rules").description("list the rules"))
    .addOption(
      new Option("-f, --format <format>", "the list's format").choices(["text", "json", "markdown"]).default("text"),
    )
    .action(list);
  addColorFlags(program.command("explain").description("explain a rule, with a failing and a passing example"))
    .argument("<rule>", "the rule's id")
    .action(explain);
  program.command("init").description("write a config with the inferred clusters; overwrites nothing").action(init);
}
