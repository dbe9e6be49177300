// The program behind action.yml.
import { appendFileSync, existsSync, statSync } from "node:fs";
import { isAbsolute, posix, resolve } from "node:path";
import { Command } from "commander";
import { UsageError } from "../model/errors.js";
import type { LintResult } from "../model/report.js";
import { fails } from "../model/simulation.js";
import { quote } from "../model/wording.js";
import { plainSummary, stepAnnotation } from "../report/github.js";
import { format } from "../run/format.js";
import { lint } from "../run/lint.js";
import { findConfig } from "../workspace/config.js";
import { displayPath } from "../workspace/files.js";
import { failsRun, lintOptionsOf } from "./flags.js";
import { deliver, STDOUT, write } from "./io.js";
import { addSimulateFlags, type SimulateFlags } from "./simulate.js";

/** What action.yml hands over in the environment. Paths are absolute, but for those to check. */
interface ActionInputs {
  readonly simulates: boolean;
  readonly workspace: string;
  /** From the repository's root. */
  readonly paths: readonly string[];
  readonly config: string | false;
  readonly flags: SimulateFlags;
  readonly sarifFile: string | undefined;
  readonly htmlFile: string | undefined;
}

/** Inputs that are the command's flags of the same name. */
const SWITCHES = ["strict", "tracked", "show-clusters", "allow-empty", "plan", "keep", "headroom"];
const VALUES = ["base", "cluster", "max-warnings", "dask-layout", "lose", "scale"];
const LISTS = { rules: "rule", replicas: "replicas" };
const SIMULATE_ONLY = ["plan", "keep", "headroom", "lose", "scale", "replicas", "html-file"];

function input(name: string): string {
  return process.env[`INPUT_${name.toUpperCase().replaceAll("-", "_")}`]?.trim() ?? "";
}

function isOn(name: string): boolean {
  if (!/^(true|false|)$/i.test(input(name)))
    throw new UsageError(`${name} must be true or false, not ${quote(input(name))}`);
  return input(name).toLowerCase() === "true";
}

/** Words apart by blanks, with quotes around one that holds a blank. */
function words(text: string): string[] {
  return Array.from(text.matchAll(/"([^"]+)"|'([^']+)'|\S+/g), ([word, double, single]) => double ?? single ?? word);
}

function flagsOf(): SimulateFlags {
  const command = addSimulateFlags(new Command()).exitOverride();
  command.configureOutput({
    outputError(text) {
      throw new UsageError(text.replace(/^error: option '--([\w-]+)[^']*'/, "the input $1:").trim());
    },
  });
  const argv = [
    ...SWITCHES.filter(isOn).map((name) => `--${name}`),
    ...VALUES.filter(input).map((name) => `--${name}=${input(name)}`),
    ...Object.entries(LISTS).flatMap(([name, flag]) => words(input(name)).map((word) => `--${flag}=${word}`)),
    ...(input("request").match(/\S.*/g) ?? []).map((line) => `--request=${line}`),
  ];
  return command.parse(argv, { from: "user" }).opts();
}

function actionInputs(): ActionInputs {
  const workspace = resolve(process.env.GITHUB_WORKSPACE ?? ".");
  const directory = resolve(workspace, input("working-directory"));
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`working-directory ${quote(input("working-directory"))} is not a directory`);
  const command = input("command") || "check";
  if (command !== "check" && command !== "simulate")
    throw new UsageError(`command must be check or simulate, not ${quote(command)}`);
  const idle = command === "check" && SIMULATE_ONLY.find((name) => !/^(false|)$/i.test(input(name)));
  if (idle) throw new UsageError(`${idle} needs command: simulate`);
  const file = (name: string): string | undefined => {
    if (/[\r\n]/.test(input(name))) throw new UsageError(`${name} must be one path`);
    return input(name) ? resolve(directory, input(name)) : undefined;
  };
  // GitHub places annotations and SARIF results by their paths from the repository's root, so the run starts there.
  const prefix = displayPath(workspace, directory);
  const paths = (input("paths") || ".")
    .split(/\r?\n/)
    .flatMap((line) => (line.trim() !== "" && existsSync(resolve(directory, line.trim())) ? line.trim() : words(line)));
  return {
    simulates: command === "simulate",
    workspace,
    paths: paths.map((path) => (isAbsolute(path) ? path : posix.join(prefix, path))),
    config: file("config") ?? findConfig(directory) ?? false,
    flags: flagsOf(),
    sarifFile: file("sarif-file"),
    htmlFile: file("html-file"),
  };
}

function append(variable: string, text: string): void {
  const path = process.env[variable];
  if (path) appendFileSync(path, text);
}

function setOutputs(outputs: Readonly<Record<string, string | number>>): void {
  for (const [name, value] of Object.entries(outputs)) append("GITHUB_OUTPUT", `${name}=${value}\n`);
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
  const result = await simulate(options);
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
