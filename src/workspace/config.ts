import { dirname, join } from "node:path";
import type { Level, Problem } from "../model/finding.js";
import type { CustomRequests } from "../model/request.js";
import type { Located, SourceFile } from "../model/source.js";
import { nearest } from "../model/spelling.js";
import type { Version } from "../model/version.js";
import { quote } from "../model/wording.js";
import { DISK } from "./file-system.js";
import type { PathTest } from "./globs.js";

export const CONFIG_NAMES = [".resource-lint.yaml", ".resource-lint.yml"] as const;

export type Levels = ReadonlyMap<string, Level>;

export interface ClusterPattern extends Located<string> {
  readonly cluster: string;
  readonly side: "workers" | "requests";
}

export interface ClusterConfig {
  readonly name: string;
  readonly patterns: readonly ClusterPattern[];
  /** All its requests must fit at once. */
  readonly together: boolean;
  /** Within it, which pools serve which requests is still inferred. */
  readonly infer: boolean;
}

export interface Config {
  /** Absolute; undefined if there is no config file. */
  readonly path: string | undefined;
  /** What its patterns are relative to. */
  readonly directory: string;
  readonly daskLayout: string | undefined;
  readonly isIgnored: PathTest;
  /** Keys in worker and request files that are the user's own. */
  readonly extraKeys: ReadonlySet<string>;
  readonly rules: Levels;
  readonly overrides: readonly { readonly covers: PathTest; readonly rules: Levels }[];
  readonly clusters: readonly ClusterConfig[];
  readonly customRequests: readonly CustomRequests[];
  /** By engine. */
  readonly versions: ReadonlyMap<string, Version>;
}

export function findConfig(cwd: string, fs = DISK): string | undefined {
  for (let directory = cwd; ; directory = dirname(directory)) {
    const found = CONFIG_NAMES.map((name) => join(directory, name)).find((path) => fs.kindOf(path));
    if (found || dirname(directory) === directory) return found;
  }
}

/** What to say about a rule id that does not exist. */
export function unknownRule(id: string, ruleIds: readonly string[]): Pick<Problem, "message" | "help"> {
  const meant = nearest(id, ruleIds) ?? ruleIds.find((known) => id.length > 3 && known.includes(id));
  return {
    message: `there is no rule ${quote(id)}`,
    help: meant ? `did you mean ${quote(meant)}?` : "`resource-lint rules` lists them",
  };
}

/** For a run that has no config file. */
export function defaultConfig(directory: string): Config {
  return {
    path: undefined,
    directory,
    daskLayout: undefined,
    isIgnored: () => false,
    extraKeys: new Set(),
    rules: new Map(),
    overrides: [],
    clusters: [],
    customRequests: [],
    versions: new Map(),
  };
}

/** The level that the config gives a rule in a file, if it gives one. */
export function configuredLevel({ overrides, rules }: Config, rule: string, file: SourceFile): Level | undefined {
  const override = overrides.findLast((candidate) => candidate.rules.has(rule) && candidate.covers(file.absolutePath));
  return (override?.rules ?? rules).get(rule);
}
