import type { Assessment } from "../../model/assessment.js";
import type { Rule } from "../../model/finding.js";
import { ASSESSMENT } from "../topics.js";
import { otherEnvironments, strandedProblem } from "./stranded.js";

export const unplaceable: Rule<Assessment> = {
  id: "unplaceable",
  on: ASSESSMENT,
  severity: "error",
  fixable: "unsafe",
  crossFile: true,
  summary: "A request that no worker can ever run, or a gang that cannot all run",
  explanation:
    "One worker must offer everything that a request asks for, under exactly those names: nothing pools across " +
    "workers, and one card's memory does not pool with another's. Dask 2026.8.0 keeps such a task in the state " +
    "no-worker for ever, and a standalone Spark 4.1.2 waits too, both with no error. If a pool's resources cannot " +
    "be read, the verdict is unknown and there is no finding. A request of no environment gets it if it fits none, or misses prod.",
  *check(assessment) {
    const { distant, elsewhere, missesProduction } = assessment;
    const problem = !distant && (!elsewhere || missesProduction) && strandedProblem(assessment);
    if (!problem) return;
    yield elsewhere ? { ...problem, help: `${problem.help}; ${otherEnvironments(assessment).help}` } : problem;
  },
};
