import { spawnSync, type SpawnSyncOptions } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { inject } from "vitest";
import { lint, type LintOptions, type LintResult } from "../../src/index.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(ROOT, "bin/resource-lint.cjs");

/** Contents by path. An object is written as JSON. */
export type Files = Record<string, string | Uint8Array | object>;

/** Writes files into a new temporary directory, and returns its path. */
export function project(files: Files = {}): string {
  const directory = mkdtempSync(join(inject("scratch"), "p"));
  for (const [path, content] of Object.entries(files)) {
    const raw = typeof content === "string" || content instanceof Uint8Array;
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), raw ? content : JSON.stringify(content, undefined, 2));
  }
  return directory;
}

export function read(directory: string, path: string): string {
  return readFileSync(join(directory, path), "utf8");
}

/** Runs the built command. */
export function run(cwd: string, args: string[] = [], options: SpawnSyncOptions = {}) {
  const env = { ...process.env, NO_COLOR: "", FORCE_COLOR: "", ...options.env };
  const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, ...args], {
    cwd,
    maxBuffer: 1 << 28,
    ...options,
    env,
  });
  return { status, stdout: String(stdout), stderr: String(stderr) };
}

/** Lints a directory of these files in this process, as a walk unless `paths` is given. */
export function lintFiles(files: Files, options: LintOptions = {}): Promise<LintResult> {
  return lint({ cwd: project(files), allowEmpty: true, ...options });
}

let empty: string | undefined;

/** Lints one text as the only file of a project. In this checkout, every run would search thousands of fixtures. */
export function lintText(
  filename: string,
  content: string | Uint8Array,
  options: LintOptions = {},
): Promise<LintResult> {
  return lint({
    cwd: (empty ??= project()),
    stdin: { filename, content },
    config: false,
    allowEmpty: true,
    ...options,
  });
}

/** The rule id of each finding, in order. */
export function rulesOf({ findings }: Pick<LintResult, "findings">): string[] {
  return findings.map(({ rule }) => rule);
}

/** Everything that the findings say, for `toContain`. */
export function wordsOf({ findings }: Pick<LintResult, "findings">): string {
  return findings
    .flatMap((one) => [one.message, one.label, ...one.related.map(({ message }) => message), one.help])
    .join("\n");
}
