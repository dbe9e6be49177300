// The program behind action.yml.
import { appendFileSync } from "node:fs";
import type { LintResult } from "../model/report.js";
import { fails } from "../model/simulation.js";
import { plainSummary, stepAnnotation } from "../report/github.js";
import { format } from "../run/format.js";
import { lint } from "../run/lint.js";
import { displayPath } from "../workspace/files.js";
import { type ActionInputs, actionInputs } from "./action-inputs.js";
import { failsRun, lintOptionsOf } from "./flags.js";
import { deliver, STDOUT, write } from "./io.js";

function append(variable: string, text: string): void {
  const path = process.env[variable];
  if (path) appendFileSync(path, text);
}

function setOutputs(outputs: Readonly<Record<string, string | number>>): void {
  append(
    "GITHUB_OUTPUT",
    Object.entries(outputs)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(""),
  );
}

/** Writes what both commands have in common, and says whether the findings fail the step. */
async function publish(result: LintResult, { flags, sarifFile, workspace }: ActionInputs): Promise<boolean> {
  write(STDOUT, await format(result, "github"));
  if (sarifFile) deliver(await format(result, "sarif"), sarifFile, result.files);
  const { errors, warnings, unverified } = result.summary;
  setOutputs({ errors, warnings, unverified, "sarif-file": sarifFile ? displayPath(workspace, sarifFile) : "" });
  return failsRun(result, flags);
}

async function run(): Promise<number> {
  const inputs = actionInputs();
  const { flags, paths, config, workspace: cwd, htmlFile } = inputs;
  const options = { ...(await lintOptionsOf([], flags)), cwd, paths, config };
  if (!inputs.simulates) {
    const result = await lint(options);
    const failed = await publish(result, inputs);
    write(STDOUT, plainSummary(result));
    append("GITHUB_STEP_SUMMARY", await format(result, "markdown"));
    return failed ? 1 : 0;
  }
  const { formatSimulation, simulate } = await import("../run/simulate.js");
  const { simulationSummary } = await import("../report/simulation/text.js");
  const { plan, keep, lose, headroom, scale, replicas } = flags;
  const result = await simulate({ ...options, plan, keep, lose, headroom, scale, replicas });
  const failed = await publish(result, inputs);
  write(STDOUT, stepAnnotation("notice", simulationSummary(result).trim()));
  append("GITHUB_STEP_SUMMARY", await formatSimulation(result, "markdown"));
  if (htmlFile) deliver(await formatSimulation(result, "html"), htmlFile, result.files);
  return failed || fails(result) ? 1 : 0;
}

function complain(error: unknown): number {
  write(STDOUT, stepAnnotation("error", error instanceof Error ? error.message : String(error)));
  return 2;
}

void run()
  .catch(complain)
  .then((status) => {
    setOutputs({ "exit-code": status });
    process.exitCode = status;
  });
