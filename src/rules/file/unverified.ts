import { cureFor } from "../../model/cures.js";
import { SKIPPED } from "../../model/fact.js";
import type { Rule } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import { UNJUDGED_REQUEST, UNREAD_FILE, type Unverified } from "../topics.js";

export const unverified: Rule<Unverified> = {
  id: "unverified",
  on: [UNREAD_FILE, SKIPPED, UNJUDGED_REQUEST],
  severity: "error",
  crossFile: true,
  summary: "A request with no verdict, or resource settings that were not read; off unless --strict is given",
  explanation:
    "A run without errors says only that nothing was found in what could be read and judged. This rule makes the " +
    "rest a finding: a request whose verdict is unknown or unchecked, and a skipped file that holds resource " +
    "settings. A request that needs no pool, as under Spark's local master, counts as checked. The rule is off " +
    "unless --strict, --rule or the config gives it a level.",
  *check({ at, reason, request, isWholeFile }) {
    const suppress = "or suppress this rule here";
    if (!request) {
      const help = `state its sizes in a worker or request file, or render it and pipe the text in, ${suppress}`;
      yield { at, message: `this ${isWholeFile ? "file" : "line"} was not read: ${reason}`, help };
    } else {
      const cure =
        request.verdict === "unchecked"
          ? "describe the workers that run it in a worker file"
          : (cureFor(reason) ?? "supply what is missing");
      yield { at, message: `${quote(request.name)} has no verdict: ${reason}`, help: `${cure}, ${suppress}` };
    }
  },
};
