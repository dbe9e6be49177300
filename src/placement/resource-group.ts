import type { Assessment, ScopedRequest } from "../model/assessment.js";
import type { Pool } from "../model/pool.js";
import type { Request } from "../model/request.js";
import { formatNumber, plural } from "../model/wording.js";
import { describeExcess } from "./explain/measures.js";
import { timesWithin } from "./fit/division.js";
import { emptyAllocation } from "./pack/allocation.js";
import { totalsOf } from "./pack/bounds.js";
import { verified } from "./pack/certainty.js";
import { buildCluster, type Outlook, type PackingCluster, supplyIn } from "./pack/cluster.js";
import { footprintOn } from "./pack/footprint.js";
import { UNBOUNDED_COPIES, sumDemand, MAX_GREEDY_STEPS, placeJob } from "./pack/greedy.js";
import { buildJob, type PackingProblem, buildProblem } from "./pack/job.js";
import { EMPTY, roomFor } from "./pack/load.js";
import { WORK } from "./pack/meter.js";
import { type Decision, pack } from "./pack/pack.js";

/** A cache: groups that share a list of pools share the work of measuring it. */
const clusters = new WeakMap<readonly Pool[], Record<Outlook, PackingCluster>>();

function clustersOf(served: readonly Pool[]): Record<Outlook, PackingCluster> {
  const build = (outlook: Outlook): PackingCluster => ({ ...buildCluster(served, [], outlook), tracksCards: true });
  const known = clusters.get(served) ?? { sure: build("sure"), hopeful: build("hopeful") };
  clusters.set(served, known);
  return known;
}

function copiesOf(cluster: PackingCluster, scoped: ScopedRequest, replicas: number): PackingProblem {
  const { request } = scoped;
  const binding = request.strategy?.startsWith("STRICT") ? request.strategy : undefined;
  return buildProblem(cluster, [
    { ...scoped, request: { ...request, replicas, mostCopies: undefined, strategy: binding } },
  ]);
}

/** The most copies that surely fit, and whether one more is proved not to. */
async function mostCopies(
  cluster: PackingCluster,
  scoped: ScopedRequest,
): Promise<{ copies: number; proved: boolean }> {
  const job = { ...buildJob(cluster, scoped, 1), allOrNone: false };
  const bounds = Array.from(sumDemand([job]), ([column, demand]) =>
    timesWithin(supplyIn(column, cluster.hosts), demand),
  );
  const most = bounds.reduce((least, bound) => (bound < least ? bound : least), UNBOUNDED_COPIES);
  const policy = { hosts: cluster.hosts, preferences: false };
  let low = Math.max(1, placeJob(emptyAllocation(cluster, MAX_GREEDY_STEPS), job, most, policy).units);
  if (low === UNBOUNDED_COPIES) return { copies: Infinity, proved: true };
  let high = Infinity;
  let proved = false;
  for (let stride = 1; low + 1 < high; stride *= 2) {
    if (low >= UNBOUNDED_COPIES) return { copies: Infinity, proved: true };
    const copies = high === Infinity ? low + stride : Math.floor((low + high) / 2);
    const { answer } = await pack(copiesOf(cluster, scoped, copies), WORK.quick);
    if (answer === "fits") low = copies;
    else [high, proved] = [copies, answer === "impossible"];
  }
  return { copies: low, proved };
}

function poolsFor({ cluster, jobs }: PackingProblem): Pool[] {
  const pieces = jobs.flatMap((job) => job.pieces);
  const usable = cluster.hosts.filter((host) =>
    pieces.some((piece) => {
      const footprint = footprintOn(cluster, piece.shape, host);
      return footprint && roomFor(cluster, host, EMPTY, { piece, footprint, count: 1 }) > 0;
    }),
  );
  return usable.map(({ pool }) => pool);
}

function whyNot(problem: PackingProblem, request: Request): string {
  const bundles = plural(request.tasks.length, "bundle");
  if (request.strategy === "STRICT_PACK") return `STRICT_PACK needs one worker for all ${bundles}, and none holds them`;
  if (request.strategy === "STRICT_SPREAD") {
    const usable = new Set(poolsFor(problem));
    const workers = problem.cluster.hosts.reduce((sum, host) => sum + (usable.has(host.pool) ? host.workers : 0), 0);
    const lack = workers < request.tasks.length ? `only ${formatNumber(workers)} can run one` : "too few suit them";
    return `STRICT_SPREAD needs a worker for each of its ${bundles}, and ${lack}`;
  }
  const { excessesFor } = totalsOf(problem);
  const [excess] = problem.jobs.flatMap(({ pieces }) => pieces).flatMap(({ shape }) => excessesFor(shape));
  return excess
    ? describeExcess(excess, "its bundles")
    : `its ${bundles} each fit a worker, but no arrangement holds them all: the room is split among the workers`;
}

/** Whether the bundles of a resource group, each of which fits some worker, fit together. */
export async function judgeGroup(
  scoped: ScopedRequest,
): Promise<Pick<Assessment, "verdict" | "capacity" | "pools" | "reasons">> {
  const { request, served } = scoped;
  const { sure, hopeful } = clustersOf(served);
  const hopeFor = (copies: number, work: number): Promise<Decision> => pack(copiesOf(hopeful, scoped, copies), work);
  const one = copiesOf(sure, scoped, 1);
  const { answer, packing } = await pack(one, WORK.full);
  if (answer === "fits" && verified(packing)) {
    const { copies, proved } = await mostCopies(sure, scoped);
    // The capacity of workers that a script starts is that of one launch.
    const perLaunch = served.some(({ count }) => count === "per-launch");
    const exact =
      proved && (copies === Infinity || perLaunch || (await hopeFor(copies + 1, WORK.quick)).answer === "impossible");
    const reasons = exact ? [] : [`at least ${plural(copies, "copy fits", "copies fit")} at once`];
    return { verdict: "feasible", capacity: exact ? copies : null, pools: poolsFor(one), reasons };
  }
  if (answer !== "impossible") {
    const reasons = [`the search for a way to place its ${request.tasks.length} bundles together ran out of steps`];
    return { verdict: "unknown", capacity: null, pools: [], reasons };
  }
  const reason = whyNot(one, request);
  return (await hopeFor(1, WORK.full)).answer === "impossible"
    ? { verdict: "infeasible", capacity: 0, pools: [], reasons: [reason] }
    : {
        verdict: "unknown",
        capacity: null,
        pools: [],
        reasons: [`${reason}, but there may be more room than can be read`],
      };
}
