import { dirname, resolve, sep } from "node:path";
import { UsageError } from "../model/errors.js";
import { memoized } from "../model/lists.js";
import type { LintResult } from "../model/report.js";
import { jsonReport } from "../report/json.js";
import { loadPalette } from "../report/terminal.js";
import { textReport } from "../report/text.js";
import { displayPath } from "../workspace/files.js";
import { repositoryOf } from "../workspace/git.js";
import { allRules } from "./plugins.js";

export const FORMATS = ["text", "json", "sarif", "github", "markdown"] as const;
export type Format = (typeof FORMATS)[number];

/** They apply to `text`; `quiet` also leaves warnings out of `github`, and `verbose` keeps like findings apart in `markdown`. */
export interface FormatOptions {
  readonly color?: boolean;
  readonly quiet?: boolean;
  readonly verbose?: boolean;
}

/** GitHub resolves paths from the repository's root: that of the working directory, or else the file's own. */
function fromRepositoryRoot(result: LintResult): LintResult {
  const { cwd, findings, skipped, sources = [] } = result;
  if (cwd === undefined) return result;
  const own = repositoryOf(cwd);
  const rebase = memoized((path: string): string => {
    const absolute = resolve(cwd, path);
    const root = own !== undefined && absolute.startsWith(own + sep) ? own : repositoryOf(dirname(absolute));
    return displayPath(root ?? own ?? cwd, absolute);
  });
  const move = <Place extends { readonly path: string }>(at: Place): Place => ({ ...at, path: rebase(at.path) });
  return {
    ...result,
    findings: findings.map((finding) => ({
      ...move(finding),
      related: finding.related.map(move),
      fix: finding.fix && { ...finding.fix, edits: finding.fix.edits.map(move) },
    })),
    skipped: skipped.map(move),
    sources: new Map(Array.from(sources, ([path, text]) => [rebase(path), text])),
  };
}

/** A result as the command prints it. */
export async function format(result: LintResult, name: Format, options: FormatOptions = {}): Promise<string> {
  const { color = false, quiet, verbose } = options;
  if (name === "text") return textReport(result, { paint: await loadPalette(color), quiet, verbose });
  if (name === "json") return jsonReport(result);
  if (name === "sarif")
    return (await import("../report/sarif.js")).sarifReport(fromRepositoryRoot(result), await allRules());
  if (name === "markdown") return (await import("../report/markdown.js")).markdownReport(result, verbose);
  if (name !== "github") throw new UsageError(`the format must be one of ${FORMATS.join(", ")}`);
  const { githubReport } = await import("../report/github.js");
  return githubReport(fromRepositoryRoot(result).findings.filter(({ severity }) => !quiet || severity === "error"));
}
