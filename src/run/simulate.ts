import type { LintResult } from "../model/report.js";
import { analyse } from "./analyse.js";
import { reportOf } from "./lint.js";
import type { LintOptions } from "./options.js";

export async function simulate(options: LintOptions = {}): Promise<LintResult> {
  return reportOf(await analyse(options));
}
