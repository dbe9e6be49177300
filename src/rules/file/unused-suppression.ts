import type { Rule } from "../../model/finding.js";
import { nearest } from "../../model/spelling.js";
import { quote } from "../../model/wording.js";
import { IDLE_SUPPRESSION, type IdleSuppression } from "../topics.js";

export const unusedSuppression: Rule<IdleSuppression> = {
  id: "unused-suppression",
  on: IDLE_SUPPRESSION,
  severity: "warning",
  fixable: "unsafe",
  summary: "A suppression that suppresses nothing",
  explanation:
    "A stale suppression hides the next real finding at that place, and a misspelt one never worked. There is no " +
    "warning for a rule that is turned off, nor for one that compares files when the run had nothing to compare.",
  *check({ rule, at, known }) {
    if (rule === null || known.includes(rule)) {
      const message = `there is no ${rule === null ? "" : `${quote(rule)} `}finding here to suppress`;
      yield { at, message, help: "remove the suppression" };
      return;
    }
    const meant = nearest(rule, known);
    const help = meant ? `did you mean ${quote(meant)}?` : "`resource-lint rules` lists the ids";
    yield { at, message: `there is no rule ${quote(rule)}, so this suppresses nothing`, help };
  },
};
