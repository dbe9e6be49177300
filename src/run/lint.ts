import type { LintResult } from "../model/report.js";
import { analyse } from "./analyse.js";
import type { LintOptions } from "./options.js";
import { reportOf } from "./result.js";

/** Lints files, and gives each request its verdict. Rejects with a UsageError if the run cannot be done as asked. */
export async function lint(options: LintOptions = {}): Promise<LintResult> {
  return reportOf(await analyse(options));
}
