import type { Assessment } from "../model/assessment.js";
import { totalReplicas } from "../model/assignment.js";
import type { RawPlacement, RequestOutcome, Unplaced } from "../model/simulation.js";
import type { Request } from "../model/request.js";
import { formatNumber, listOf, plural } from "../model/wording.js";
import { explainer } from "./explain/leftover.js";
import { type Labeller, listByRequest, type Listing, waitingIn } from "./explain/listing.js";
import { measureUsage } from "./explain/usage.js";
import { emptyAllocation } from "./pack/allocation.js";
import { sureProblem, verified } from "./pack/certainty.js";
import { type Fullest, fullest } from "./pack/fullest.js";
import { isComplete, type Packing } from "./pack/greedy.js";
import { type PackingProblem, wantedCopies } from "./pack/job.js";
import { WORK } from "./pack/meter.js";
import { pack } from "./pack/pack.js";
import { listDoubts, isRefuted, type JointJudgement, judgeTogether, type Workload } from "./workload.js";

const OWN_VERDICTS = {
  infeasible: "no worker can run it",
  invalid: "it is invalid",
  unknown: "it is not known whether a worker can run it",
  unchecked: "it was not checked",
} as const;

function leftOvers(
  problem: PackingProblem,
  packing: Packing,
  taking: readonly Assessment[],
  label: Labeller,
): Unplaced[] {
  const jobs = new Map(problem.jobs.map((job) => [job.request, job]));
  let explain: ReturnType<typeof explainer> | undefined;
  return taking.flatMap(({ request, verdict, reasons: own }): Unplaced[] => {
    const job = jobs.get(request);
    const placed = job ? (packing.placed.get(job) ?? 0) * job.copiesPerUnit : 0;
    if (placed === request.replicas) return [];
    const row = { ...label.request(request), replicas: request.replicas - placed };
    if (verdict !== "feasible") {
      const [first, ...rest] = own;
      const reasons = [first === undefined ? OWN_VERDICTS[verdict] : `${OWN_VERDICTS[verdict]}: ${first}`, ...rest];
      return [{ ...row, cause: verdict === "infeasible" ? "request" : "unknown", reasons }];
    }
    const wanted = wantedCopies(request);
    const capped =
      wanted < request.replicas ? [`its own settings allow only ${plural(wanted, "copy", "copies")} at once`] : [];
    if (!job || placed === wanted) return [{ ...row, cause: "request", reasons: capped }];
    const { cause, reasons } = (explain ??= explainer(problem, packing))(job);
    return [{ ...row, cause, reasons: [...reasons, ...capped] }];
  });
}

/** One cluster's requests, placed at once. */
export interface Placed {
  readonly problem: PackingProblem;
  readonly packing: Packing;
  /** About the requests that can each run. */
  readonly joint: JointJudgement;
  readonly placement: RawPlacement;
}

/** The fullest packing of the requests that can each run, and what is proved about them. */
async function search(
  { pools, runnable, label, progress }: Workload,
  problem: PackingProblem,
): Promise<Fullest & { joint: JointJudgement; first: Packing }> {
  const scenario = { pools, requests: runnable };
  const { answer, packing, firstCome: first } = await pack(problem, WORK.full);
  if (answer === "fits") return { packing, leastLeft: 0, first, joint: await judgeTogether(scenario, answer, label) };
  progress({ activity: "Looking for the fullest placement" });
  const found = await fullest(problem, { packing, leastLeft: +(answer === "impossible") }, WORK.full);
  const settled = isComplete(problem, found.packing) ? "fits" : found.leastLeft > 0 ? "impossible" : answer;
  const joint = await judgeTogether(scenario, settled, label);
  const proved = joint.verdict !== "infeasible" ? 0 : listDoubts(scenario, label).length > 0 ? 1 : found.leastLeft;
  return { packing: found.packing, leastLeft: proved, first, joint };
}

function describeOutcome(
  request: Request,
  placed: number,
  listing: Listing | undefined,
  label: Labeller,
): RequestOutcome {
  const tasks = request.details?.tasksPerExecutor;
  const { replicas } = request;
  return {
    ...label.request(request),
    replicas,
    placed,
    where: listing?.where ?? [],
    ...(typeof tasks === "number" && { tasksPerExecutor: tasks }),
  };
}

/** Places all the replicas of one cluster's requests at once. */
export async function place(workload: Workload): Promise<Placed> {
  const { pools, taking, runnable, label } = workload;
  const problem = sureProblem(pools, runnable);
  const found = await search(workload, problem);
  let { packing, joint } = found;
  const assignments = verified(packing);
  if (!assignments) {
    packing = { allocation: emptyAllocation(problem.cluster), placed: new Map() };
    joint = { verdict: "unknown", reasons: ["the placement that was found failed its check, and is not shown"] };
  }
  const unplaced = leftOvers(problem, packing, taking, label);
  const refuted = taking.filter(isRefuted);
  const hopeless = refuted.map(({ request, verdict }) => ({
    replicas: request.replicas - (verdict === "feasible" ? wantedCopies(request) : 0),
  }));
  const listings = listByRequest(assignments ?? [], label);
  const placed = new Map(Array.from(packing.placed, ([job, units]) => [job.request, units * job.copiesPerUnit]));
  const firstComeWaiting = waitingIn(problem, found.first, label);
  const missed = joint.verdict === "feasible" && firstComeWaiting.length > 0;
  const placement: RawPlacement = {
    verdict:
      refuted.length > 0
        ? "infeasible"
        : joint.verdict === "feasible" && unplaced.length > 0
          ? "unknown"
          : joint.verdict,
    reasons: [
      ...(missed ? [firstComeNote(problem, found.first, label)] : []),
      ...(refuted.length > 0 ? [] : joint.reasons),
    ],
    firstComeFits: firstComeWaiting.length + unplaced.length === 0,
    firstComeWaiting,
    assignments: taking.flatMap(({ request }) => listings.get(request)?.assignments ?? []),
    unplaced,
    leastUnplaced: totalReplicas(hopeless) + (assignments ? found.leastLeft : 0),
    remedies: [],
    requests: taking.map(({ request }) =>
      describeOutcome(request, placed.get(request) ?? 0, listings.get(request), label),
    ),
    usage: measureUsage(problem, packing.allocation, label),
  };
  return { problem, packing, joint, placement };
}

function firstComeNote({ jobs }: PackingProblem, { placed }: Packing, { quoted }: Labeller): string {
  const waiting = jobs
    .filter((job) => placed.get(job) !== job.units)
    .map((job) => `${formatNumber((job.units - (placed.get(job) ?? 0)) * job.copiesPerUnit)} × ${quoted(job.request)}`);
  return `a fit exists, but first-come placement misses it, so a real scheduler may leave ${listOf(waiting, "and", 4)} waiting`;
}
