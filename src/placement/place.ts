// Places all the replicas of one cluster's requests at once, and measures the room that is left for more.
import { sum } from "../model/lists.js";
import type { Request } from "../model/request.js";
import type { Headroom, RawPlacement, RequestOutcome, Unplaced } from "../model/simulation.js";
import { formatNumber, listOf, plural } from "../model/wording.js";
import { explainer } from "./explain/leftover.js";
import { type Labeller, listByRequest, measureUsage, waitingIn } from "./explain/listing.js";
import { copiesLeft, copiesPlaced, countLeft, type Packing, shortJobs, startAllocation } from "./pack/allocation.js";
import { copyCounter, type Decision, type Fullest, fullest, pack } from "./pack/pack.js";
import { buildJob, buildProblem, type PackingProblem, wantedCopies } from "./pack/problem.js";
import { verified } from "./pack/verify.js";
import { startBudget, WORK } from "./search.js";
import { isRefuted, isUnjudged, type JointJudgement, judgeTogether, listDoubts, type Workload } from "./workload.js";

/** One cluster's requests, placed at once. */
export interface Placed {
  readonly problem: PackingProblem;
  readonly packing: Packing;
  /** About the requests that can each run. */
  readonly joint: JointJudgement;
  readonly placement: RawPlacement;
}

const OWN_VERDICTS = {
  infeasible: "no worker can run it",
  invalid: "it is invalid",
  unknown: "it is not known whether a worker can run it",
  unchecked: "it was not checked",
} as const;

function listUnplaced(problem: PackingProblem, packing: Packing, { taking, label }: Workload): Unplaced[] {
  const jobs = new Map(problem.jobs.map((job) => [job.request, job]));
  let explain: ReturnType<typeof explainer> | undefined;
  return taking.flatMap(({ request, verdict, reasons: [first, ...rest] }): Unplaced[] => {
    const job = jobs.get(request);
    const [placed, wanted] = [job ? copiesPlaced(packing, job) : 0, wantedCopies(request)];
    if (placed === request.replicas) return [];
    const row = { ...label.request(request), replicas: request.replicas - placed };
    if (verdict !== "feasible") {
      const reasons = [first === undefined ? OWN_VERDICTS[verdict] : `${OWN_VERDICTS[verdict]}: ${first}`, ...rest];
      return [{ ...row, cause: verdict === "infeasible" ? "request" : "unknown", reasons }];
    }
    const capped =
      wanted < request.replicas ? [`its own settings allow only ${plural(wanted, "copy", "copies")} at once`] : [];
    if (!job || placed === wanted) return [{ ...row, cause: "request", reasons: capped }];
    const { cause, reasons } = (explain ??= explainer(problem, packing))(job);
    return [{ ...row, cause, reasons: [...reasons, ...capped] }];
  });
}

/** The fullest packing of the requests that can each run, and what is proved about them. */
async function search(
  { pools, runnable, label, progress }: Workload,
  problem: PackingProblem,
  { answer, packing }: Decision,
): Promise<Fullest & Pick<Placed, "joint">> {
  const scenario = { pools, requests: runnable };
  if (answer === "fits") return { packing, leastLeft: 0, joint: await judgeTogether(scenario, answer, label) };
  progress({ activity: "Looking for the fullest placement" });
  const found = await fullest(problem, { packing, leastLeft: +(answer === "impossible") }, WORK.full);
  const settled = countLeft(problem, found.packing) === 0 ? "fits" : found.leastLeft > 0 ? "impossible" : answer;
  const joint = await judgeTogether(scenario, settled, label);
  const leastLeft = joint.verdict !== "infeasible" ? 0 : listDoubts(scenario, label).length > 0 ? 1 : found.leastLeft;
  return { packing: found.packing, leastLeft, joint };
}

function noteFirstCome(problem: PackingProblem, packing: Packing, { quoted }: Labeller): string[] {
  const waiting = shortJobs(problem, packing).map(
    (job) => `${formatNumber(copiesLeft(packing, job))} × ${quoted(job.request)}`,
  );
  const note = `a fit exists, but first-come placement misses it, so a real scheduler may leave ${listOf(waiting, "and", 4)} waiting`;
  return waiting.length > 0 ? [note] : [];
}

const UNVERIFIED: JointJudgement = {
  verdict: "unknown",
  reasons: ["the placement that was found failed its check, and is not shown"],
};

export async function place(workload: Workload): Promise<Placed> {
  const { pools, taking, runnable, label } = workload;
  const problem = buildProblem({ pools, requests: runnable }, "sure");
  const decision = await pack(problem, WORK.full);
  const found = await search(workload, problem, decision);
  const assignments = verified(found.packing);
  const packing = assignments ? found.packing : { allocation: startAllocation(problem.cluster), placed: new Map() };
  const joint = assignments ? found.joint : UNVERIFIED;
  const unplaced = listUnplaced(problem, packing, workload);
  const refuted = taking.filter(isRefuted);
  const hopeless = sum(
    refuted,
    ({ request, verdict }) => request.replicas - (verdict === "feasible" ? wantedCopies(request) : 0),
  );
  const listings = listByRequest(assignments ?? [], label);
  const placed = new Map(problem.jobs.map((job) => [job.request, copiesPlaced(packing, job)]));
  const firstComeWaiting = waitingIn(problem, decision.firstCome, label);
  const fits = joint.verdict === "feasible";
  const placement: RawPlacement = {
    verdict: refuted.length > 0 ? "infeasible" : fits && unplaced.length > 0 ? "unknown" : joint.verdict,
    reasons: fits ? noteFirstCome(problem, decision.firstCome, label) : refuted.length > 0 ? [] : joint.reasons,
    firstComeFits: firstComeWaiting.length + unplaced.length === 0,
    firstComeWaiting,
    assignments: taking.flatMap(({ request }) => listings.get(request)?.assignments ?? []),
    unplaced,
    leastUnplaced: hopeless + (assignments ? found.leastLeft : 0),
    remedies: [],
    requests: taking.map(({ request }) => ({
      ...label.request(request),
      replicas: request.replicas,
      placed: placed.get(request) ?? 0,
      where: listings.get(request)?.where ?? [],
      ...(typeof request.details?.tasksPerExecutor === "number" && {
        tasksPerExecutor: request.details.tasksPerExecutor,
      }),
    })),
    usage: measureUsage(problem, packing.allocation, label),
  };
  return { problem, packing, joint, placement };
}

const UNKNOWN: Headroom = { headroom: null, headroomExact: false };
const NONE: Headroom = { headroom: 0, headroomExact: true };

/** How many more copies of each request fit beside everything that is placed. Unless `asked`, only as far as elastic ones grow. */
async function measureHeadroom(
  { pools, taking, runnable, label, progress }: Workload,
  { problem, packing, joint }: Placed,
  asked: boolean,
): Promise<Map<Request, Headroom>> {
  const { cluster } = problem;
  const found = new Map(taking.filter(({ verdict }) => verdict === "infeasible").map(({ request }) => [request, NONE]));
  const jobs = problem.jobs.filter(({ request }) => asked || request.elastic);
  if (joint.verdict === "unknown" || jobs.length === 0) return found;
  const certain = !taking.some(isUnjudged) && listDoubts({ pools, requests: runnable }, label).length === 0;
  // What is left over takes no room, so one request's shortage says nothing of another's headroom.
  const kept = problem.jobs.map((job) =>
    copiesLeft(packing, job) > 0 ? buildJob(cluster, job, copiesPlaced(packing, job)) : job,
  );
  const countCopies = copyCounter({ cluster, jobs: kept.filter(({ units }) => units > 0) }, packing.allocation);
  const remaining = startBudget(cluster.meter, 3 * WORK.full);
  for (const [done, job] of jobs.entries()) {
    progress({ activity: "Measuring the headroom of request", done, total: jobs.length });
    const { replicas, growsTo = Infinity, mostCopies = Infinity } = job.request;
    const isShort = copiesLeft(packing, job) > 0;
    const limit = isShort ? 0 : Math.max(0, Math.min(asked ? Infinity : growsTo, mostCopies) - replicas);
    const { copies, proved } = await countCopies(job, limit, remaining() / (jobs.length - done));
    const headroomExact = copies >= limit || (proved && certain);
    found.set(job.request, { headroom: copies < Infinity ? copies : null, headroomExact });
  }
  return found;
}

/** The placement's requests with how far each elastic one can grow and, if it is `asked` for, the headroom of all. */
export async function withHeadroom(workload: Workload, placed: Placed, asked: boolean): Promise<RequestOutcome[]> {
  const found = await measureHeadroom(workload, placed, asked);
  const finite = (count: number): number | null => (count < Infinity ? count : null);
  return placed.placement.requests.map((outcome, at) => {
    const { request, verdict, unchecked = [] } = workload.taking[at] ?? {};
    const measured = (request && found.get(request)) ?? UNKNOWN;
    // Pools that state no CPU or memory have a limit all the same.
    const room = measured.headroom === null && unchecked.length > 0 ? UNKNOWN : measured;
    const maximum = request?.growsTo ?? Infinity;
    const reaches = Math.min(maximum, outcome.placed + (room.headroom ?? Infinity));
    const growth = {
      maximum: finite(maximum),
      reaches: finite(reaches),
      exact: room.headroomExact || reaches === maximum,
    };
    return {
      ...outcome,
      ...(asked && room),
      ...(request?.elastic && verdict === "feasible" && room !== UNKNOWN && { growth }),
    };
  });
}
