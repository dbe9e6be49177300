import type { LintResult } from "../model/report.js";
import { analyse, type Analysis } from "./analyse.js";
import type { LintOptions } from "./options.js";
import { reportOf } from "./result.js";

/**
 * Drops the fixes that do not pass the gate.
 * @internal Its types would make the library's users need Node's.
 */
export async function proveFixes(analysis: Analysis): Promise<Analysis> {
  if (!analysis.findings.some(({ fix }) => fix)) return analysis;
  const { withProvenFixes } = await import("./fixes/gate.js");
  return { ...analysis, findings: await withProvenFixes(analysis, analysis.findings) };
}

/** Lints files, and gives each request its verdict. Rejects with a UsageError if the run cannot be done as asked. */
export async function lint(options: LintOptions = {}): Promise<LintResult> {
  return reportOf(await proveFixes(await analyse(options)));
}
