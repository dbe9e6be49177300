import { RULES } from "../engines/registry.js";
import { UsageError } from "../model/errors.js";
import type { LintResult } from "../model/report.js";
import { githubReport } from "../report/github.js";
import { jsonReport } from "../report/json.js";
import { markdownReport } from "../report/markdown.js";
import { sarifReport } from "../report/sarif.js";
import { paletteOf } from "../report/terminal.js";
import { textReport } from "../report/text.js";

export const FORMATS = ["text", "json", "sarif", "github", "markdown"] as const;
export type Format = (typeof FORMATS)[number];

/** They apply to `text`; `quiet` also leaves warnings out of `github`. */
export interface FormatOptions {
  readonly color?: boolean;
  readonly quiet?: boolean;
  readonly verbose?: boolean;
}

/** A result as the command prints it. */
export async function format(result: LintResult, name: Format, options: FormatOptions = {}): Promise<string> {
  const { color = false, quiet, verbose } = options;
  if (name === "text") return textReport(result, { paint: await paletteOf(color), quiet, verbose });
  if (name === "json") return jsonReport(result);
  if (name === "sarif") return sarifReport(result, RULES);
  if (name === "markdown") return markdownReport(result);
  if (name !== "github") throw new UsageError(`the format must be one of ${FORMATS.join(", ")}`);
  return githubReport({
    ...result,
    findings: result.findings.filter(({ severity }) => !quiet || severity === "error"),
  });
}
