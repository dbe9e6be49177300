import type { Assessment } from "../../model/assessment.js";
import type { Rule } from "../../model/finding.js";
import { hasWorkers } from "../../model/pool.js";
import { quote } from "../../model/wording.js";
import { fit } from "../../placement/fit/fit.js";
import { amountOf, shownAmounts } from "../../placement/fit/outcome.js";
import { hasMargin, keeping } from "../../placement/overlap.js";
import { askForLess } from "../explain/miss.js";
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

export const distantPool: Rule<Assessment> = {
  id: "distant-pool",
  on: ASSESSMENT,
  severity: "warning",
  crossFile: true,
  summary: "A request that only a pool in another part of the project can run",
  explanation:
    "Where nothing says which pools serve a request, it gets those under the nearest directory above it that has any " +
    "for its engine. None of them can run this one, and a pool elsewhere can, or may. If that pool is another team's, " +
    'the request waits for ever. If it is meant, say so with "pool" in the request or "clusters" in the config.',
  *check(assessment) {
    const { request, distant, elsewhere, served } = assessment;
    const problem = distant && !elsewhere && strandedProblem(assessment);
    if (!problem) return;
    const pool = distant.pools.find((one) => !served.includes(one));
    const gap = distant.gaps.at(-1);
    const other = pool
      ? { at: pool.at, message: `pool ${quote(pool.name)} can run it` }
      : gap && { at: gap.at, message: "these workers may run it" };
    const mean = pool ? `if pool ${quote(pool.name)} is meant` : `if other workers are meant (${distant.reasons[0]})`;
    yield {
      ...problem,
      message: `no pool near ${quote(request.name)} can run it, though one elsewhere ${pool ? "can" : "may"}`,
      related: [...(problem.related ?? []), ...(other ? [other] : [])],
      help: `${problem.help}; or, ${mean}, say so with "pool" in the request or "clusters" in the config`,
    };
  },
};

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

export const reservedMargin: Rule<Assessment> = {
  id: "reserved-margin",
  on: ASSESSMENT,
  severity: "warning",
  crossFile: true,
  summary: "A request that fits a machine only if the platform keeps nothing of it",
  explanation:
    "A machine type's size is the whole machine. The operating system, the kubelet, EMR, Dataproc and Databricks " +
    "each keep a part, which depends on versions and settings that no file shows. A request above the machine's size " +
    "is `unplaceable`. One that needs some of the part that may be kept gets this warning.",
  *check({ request, served, gaps, verdict }) {
    if (request.settled || gaps.length > 0 || verdict === "infeasible" || !served.some(hasMargin)) return;
    const pools = served.filter(hasWorkers);
    for (const task of request.tasks) {
      const fits = pools.map((pool) => ({ pool, result: fit(task, keeping(1, pool)) }));
      if (fits.some(({ result }) => result.kind !== "short")) continue;
      const { pool, result } = fits.find((one) => fit(task, keeping(0, one.pool)).kind !== "short") ?? {};
      const shortfall = result?.kind === "short" ? result.shortfalls[0] : undefined;
      if (!pool || shortfall?.kind !== "short") continue;
      const { need, name, at } = shortfall;
      const { origin, reserved } = pool.resources.get(name) ?? {};
      const { asked, offered } = shownAmounts(shortfall);
      yield {
        at: need.at,
        message: `${quote(request.name)} needs so much of a machine that it may never start`,
        label: `needs ${amountOf(shortfall, asked)}${need.origin ? ` (${need.origin})` : ""}`,
        related: [
          {
            at,
            message: `${reserved?.by} may leave only ${amountOf(shortfall, offered)} on a worker of pool ${quote(pool.name)} (${origin})`,
          },
        ],
        help: [askForLess(shortfall, pool) ?? [], "use a larger machine type"].flat().join(", or "),
      };
      return;
    }
  },
};
