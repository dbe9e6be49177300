import { cureFor } from "../../model/cures.js";
import { SKIPPED } from "../../model/fact.js";
import type { Rule } from "../../model/finding.js";
import { lineSpan, type SourceFile, spanOf, textOf } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { quote } from "../../model/wording.js";
import {
  IDLE_SUPPRESSION,
  type IdleSuppression,
  UNJUDGED_REQUEST,
  UNREAD_FILE,
  UNRECOGNIZED_FILE,
  type Unverified,
} from "../topics.js";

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

export const unrecognizedFile: Rule<SourceFile> = {
  id: "unrecognized-file",
  on: UNRECOGNIZED_FILE,
  severity: "error",
  summary: "A file named on the command line that is nothing resource-lint knows",
  explanation:
    "Passing a file that was never checked would be a silent pass. A directory walk leaves other tools' files " +
    "alone, so name the directory if it holds a mixture.",
  *check(file) {
    const binary = file.text.includes("\0");
    const what = binary ? "binary" : file.text.trim() === "" ? "empty" : "of no kind that resource-lint knows";
    yield {
      at: spanOf(file, 0, binary ? 0 : textOf(lineSpan(file, 1)).trimEnd().length),
      message: `this file is ${what}, so nothing in it was checked`,
      help:
        `a worker file is YAML with "resources" at the root, and a request file is JSON with "requests"; ` +
        "to pass over other files, name their directory",
    };
  },
};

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
