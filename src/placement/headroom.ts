import type { Request } from "../model/request.js";
import type { Headroom, RequestOutcome } from "../model/simulation.js";
import { TOLERANCE } from "./fit/division.js";
import { copyAllocation } from "./pack/allocation.js";
import { verified } from "./pack/certainty.js";
import { type Column, supplyIn } from "./pack/cluster.js";
import { UNBOUNDED_COPIES, sumDemand, MAX_GREEDY_STEPS, placeJob } from "./pack/greedy.js";
import { isGroup, buildJob, type PackingJob, type PackingProblem } from "./pack/job.js";
import { startBudget, WORK } from "./pack/meter.js";
import { pack } from "./pack/pack.js";
import type { Placed } from "./place.js";
import { listDoubts, type Workload } from "./workload.js";

/** All the searches for one cluster's headroom. */
const MOST_WORK = 3 * WORK.full;

const UNKNOWN: Headroom = { headroom: null, headroomExact: false };
const NONE: Headroom = { headroom: 0, headroomExact: true };

/** What is left over takes no room, so one request's shortage says nothing of another's headroom. */
function placedPart({ problem: { cluster, jobs }, packing }: Placed): PackingProblem {
  const kept = jobs.flatMap((job) => {
    const units = packing.placed.get(job) ?? 0;
    return units === job.units ? job : units > 0 ? buildJob(cluster, job, units * job.copiesPerUnit) : [];
  });
  return { cluster, jobs: kept };
}

/** The most further copies that the totals of a job's hosts allow. */
function mostByTotals(job: PackingJob, demands: ReadonlyMap<Column, number>, { cluster }: PackingProblem): number {
  let most = UNBOUNDED_COPIES;
  for (const [column, each] of sumDemand([{ ...job, units: 1 / job.copiesPerUnit }])) {
    const spare = supplyIn(column, cluster.hosts) * (1 + 2 * TOLERANCE) - (demands.get(column) ?? 0);
    most = Math.min(most, Math.floor(spare / each));
  }
  return Math.max(0, most);
}

/** How many more copies fit with everything else left where it is. */
function mostInPlace(job: PackingJob, most: number, { packing: { allocation } }: Placed): number {
  if (most === 0 || (job.request.strategy === "STRICT_PACK" && !isGroup(job.request))) return 0;
  const policy = { hosts: allocation.cluster.hosts, preferences: false };
  return placeJob(copyAllocation(allocation, MAX_GREEDY_STEPS), { ...job, allOrNone: false }, most, policy).units;
}

/** Narrows the answer down from what fits in place to what the totals allow, by placing everything anew. */
async function search(
  job: PackingJob,
  most: number,
  placed: Placed,
  work: number,
): Promise<{ copies: number; proved: boolean }> {
  const { cluster, jobs } = placed.problem;
  const remaining = startBudget(cluster.meter, work);
  let [low, high, proved] = [mostInPlace(job, most, placed), most, true];
  for (let turn = 0; low < high && remaining() > jobs.length * 1000; turn++) {
    // Most often the answer is one of the two ends.
    const copies = turn === 0 ? low + 1 : turn === 1 ? high : Math.ceil((low + high) / 2);
    const larger = buildJob(cluster, { ...job, request: { ...job.request, replicas: job.request.replicas + copies } });
    const { answer, packing } = await pack(
      { cluster, jobs: jobs.with(jobs.indexOf(job), larger) },
      Math.min(WORK.full, remaining() / 4),
    );
    if (answer === "fits" && verified(packing)) low = copies;
    else [high, proved] = [copies - 1, answer === "impossible"];
  }
  return { copies: low, proved: proved && low === high };
}

/** For each of some jobs, how many more copies fit beside everything that is placed. `limitOf` gives the most that matter. */
async function measureHeadroom(
  workload: Workload,
  placed: Placed,
  jobs: readonly PackingJob[],
  limitOf: (request: Request) => number,
): Promise<Map<Request, Headroom>> {
  const { pools, taking, runnable, label, progress } = workload;
  const { packing, joint } = placed;
  const problem = placedPart(placed);
  const hopeless = taking.filter(({ verdict }) => verdict === "infeasible");
  const found = new Map(hopeless.map(({ request }) => [request, NONE]));
  if (joint.verdict === "unknown") return found;
  const isAllJudged = runnable.length + hopeless.length === taking.length;
  const certain = isAllJudged && listDoubts({ pools, requests: runnable }, label).length === 0;
  const demands = sumDemand(problem.jobs);
  const remaining = startBudget(problem.cluster.meter, MOST_WORK);
  for (const [done, job] of jobs.entries()) {
    progress({ activity: "Measuring the headroom of request", done, total: jobs.length });
    const { request } = job;
    if (packing.placed.get(job) !== job.units) {
      found.set(request, NONE);
      continue;
    }
    const limit = Math.max(0, Math.min(limitOf(request), request.mostCopies ?? Infinity) - request.replicas);
    const most = Math.min(limit, mostByTotals(job, demands, problem));
    const { copies, proved } = await search(job, most, { ...placed, problem }, remaining() / (jobs.length - done));
    const headroom = copies >= UNBOUNDED_COPIES ? null : copies;
    found.set(request, { headroom, headroomExact: headroom === null || copies === limit || (proved && certain) });
  }
  return found;
}

/** The placement's requests with how far each elastic one can grow and, if it is `asked` for, the headroom of all. */
export async function withHeadroom(
  workload: Workload,
  placed: Placed,
  asked: boolean,
): Promise<readonly RequestOutcome[]> {
  const { jobs } = placed.problem;
  const wanted = asked ? jobs : jobs.filter(({ request }) => request.elastic);
  if (!asked && wanted.length === 0) return placed.placement.requests;
  const found = await measureHeadroom(workload, placed, wanted, ({ growsTo = Infinity }) =>
    asked ? Infinity : growsTo,
  );
  return placed.placement.requests.map((outcome, at) => {
    const { request, verdict, unchecked = [] } = workload.taking[at] ?? {};
    const measured = (request && found.get(request)) ?? UNKNOWN;
    // Pools that state no CPU or memory have a limit all the same.
    const room = measured.headroom === null && unchecked.length > 0 ? UNKNOWN : measured;
    const grows = request?.elastic && verdict === "feasible" && room !== UNKNOWN;
    return { ...outcome, ...(asked && room), ...(grows && { growth: describeGrowth(request, outcome.placed, room) }) };
  });
}

function describeGrowth(
  { growsTo = Infinity }: Request,
  placed: number,
  { headroom, headroomExact }: Headroom,
): RequestOutcome["growth"] {
  const reaches = Math.min(growsTo, placed + (headroom ?? Infinity));
  return {
    maximum: growsTo < Infinity ? growsTo : null,
    reaches: reaches < Infinity ? reaches : null,
    exact: headroomExact || reaches === growsTo,
  };
}
