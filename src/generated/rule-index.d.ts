// The build makes rule-index.js from the engines' rules, so that a run can look one up without loading it.
import type { RuleInfo } from "../model/finding.js";

export const RULE_INDEX: readonly Pick<RuleInfo, "id" | "crossFile">[];
