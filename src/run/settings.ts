import { resolve } from "node:path";
import type { WorkerLayout } from "../carriers/reader.js";
import { RULE_IDS } from "../generated/rule-index.js";
import { UsageError } from "../model/errors.js";
import type { Level } from "../model/finding.js";
import type { SourceFile } from "../model/source.js";
import { listOf, quote } from "../model/wording.js";
import { type Config, configuredLevel, defaultConfig, findConfig, unknownRule } from "../workspace/config.js";
import { DISK, type FileSystem } from "../workspace/file-system.js";
import type { LintOptions, Variation } from "./options.js";

/** The options, checked and joined with the config. */
export interface Settings {
  readonly cwd: string;
  readonly fs: FileSystem;
  readonly config: Config;
  readonly daskLayout: WorkerLayout;
  readonly vary?: Variation;
  /** The texts of the requests that replace the project's own. */
  readonly asked?: readonly string[];
  /** The level that the user gave a rule, if any. */
  readonly levelOf: (rule: string, file: SourceFile) => Level | undefined;
}

export const DASK_LAYOUTS: readonly WorkerLayout[] = ["auto", "root", "native"];
const LEVELS: readonly Level[] = ["off", "warning", "error"];

export function requireRule(id: string): void {
  if (RULE_IDS.includes(id)) return;
  const { message, help } = unknownRule(id, RULE_IDS);
  throw new UsageError(`${message}; ${help}`);
}

function oneOf<Choice extends string>(value: string, choices: readonly Choice[], what: string): Choice {
  const choice = choices.find((candidate) => candidate === value);
  if (!choice) throw new UsageError(`${what} must be ${listOf(choices, "or")}, not ${quote(String(value))}`);
  return choice;
}

/** `given` is a path, or false for no config; by default the config is looked for from `cwd` upward. */
export async function loadConfig(cwd: string, given: LintOptions["config"], fs: FileSystem): Promise<Config> {
  const path = given ?? findConfig(cwd, fs) ?? false;
  if (path === false) return defaultConfig(cwd);
  return (await import("../workspace/config-file.js")).readConfig(resolve(cwd, path), cwd, RULE_IDS, fs);
}

export async function settingsOf(options: LintOptions, fs = DISK): Promise<Settings> {
  const cwd = resolve(options.cwd ?? ".");
  const levels = new Map<string, Level>();
  for (const [id, level] of Object.entries(options.rules ?? {})) {
    requireRule(id);
    levels.set(id, oneOf(level, LEVELS, `the level of ${quote(id)}`));
  }
  const config = await loadConfig(cwd, options.config, fs);
  // An override may exempt some files from --strict.
  const rules = new Map<string, Level>([
    ["unverified", options.strict ? "error" : (config.rules.get("unverified") ?? "off")],
  ]);
  const unverifiedLevel = (file: SourceFile): Level | undefined =>
    configuredLevel({ ...config, rules }, "unverified", file);
  return {
    cwd,
    fs: options.tracked
      ? (await import("../workspace/git.js")).trackedFiles(resolve(cwd, options.paths?.[0] ?? "."))
      : fs,
    config,
    asked: options.requests?.length
      ? options.requests.map((one) => (typeof one === "string" ? one : JSON.stringify(one)))
      : undefined,
    daskLayout: oneOf(options.daskLayout ?? config.daskLayout ?? "auto", DASK_LAYOUTS, "the Dask layout"),
    levelOf: (rule, file) =>
      levels.get(rule) ?? (rule === "unverified" ? unverifiedLevel(file) : configuredLevel(config, rule, file)),
  };
}
