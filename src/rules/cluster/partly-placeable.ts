import type { Assessment } from "../../model/assessment.js";
import type { Rule } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import { ASSESSMENT } from "../topics.js";
import { otherEnvironments, strandedProblem } from "./stranded.js";

export const partlyPlaceable: Rule<Assessment> = {
  id: "partly-placeable",
  on: ASSESSMENT,
  severity: "warning",
  crossFile: true,
  summary: "A request of no environment that fits some environments, and misses others than prod",
  explanation:
    "A request whose path names no environment is judged in each. This one would wait for ever in some, which is a " +
    "fault only if it is run there. Where it fits none, or misses prod, the finding is unplaceable. Put it under an environment's " +
    'directory, or list it under "clusters" in the config, to say where it runs.',
  *check(assessment) {
    const { request, elsewhere, missesProduction } = assessment;
    const problem = elsewhere && !missesProduction && strandedProblem(assessment);
    if (!problem) return;
    const { names, isSure, help } = otherEnvironments(assessment);
    // What it lacks may differ between environments, so the one finding stands at its name.
    const lack = problem.label && problem.at !== request.at ? [{ at: problem.at, message: problem.label }] : [];
    yield {
      at: request.at,
      message: `${quote(request.name)} ${isSure ? "fits" : "may fit"} in ${names}, but elsewhere it cannot run`,
      label: lack.length > 0 ? undefined : problem.label,
      related: [...lack, ...(problem.related ?? [])],
      help: `${problem.help}; ${help}`,
      considered: problem.considered,
    };
  },
};
