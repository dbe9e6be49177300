import type { Assessment, ScopedRequest } from "../../model/assessment.js";
import type { Plan, PlannedPool, PlanVerdict, Questions } from "../../model/planning.js";
import { memoized } from "../../model/lists.js";
import { hasWorkers, mostWorkers, type Pool } from "../../model/pool.js";
import type { PoolUse } from "../../model/simulation.js";
import { formatNumber, plural, quote } from "../../model/wording.js";
import { quoteNames, withPools, type Workload } from "../workload.js";
import { explainer } from "../explain/leftover.js";
import { type Labeller, listByRequest } from "../explain/listing.js";
import { measureUsage } from "../explain/usage.js";
import { type Fit, fit } from "../fit/fit.js";
import { doubtsAbout, hopefulProblem, sureProblem, verified } from "../pack/certainty.js";
import { hostsOf } from "../pack/footprint.js";
import { isGroup, type PackingProblem, resized, wantedCopies } from "../pack/job.js";
import { WORK } from "../pack/meter.js";
import { pack } from "../pack/pack.js";
import { buildFleet } from "./build.js";
import { cheapestFleet } from "./cheapest.js";
import { costOf, reaches, roundedUp } from "./program.js";

/** A pool with all the workers that a plan may give it, whatever it has today. */
function atItsLimit(pool: Pool, keep: boolean): Pool {
  const minReplicas = Math.max(pool.minReplicas ?? 0, keep ? (workersToday(pool) ?? pool.adapt?.minimum ?? 0) : 0);
  const replicas = Math.max(minReplicas, pool.maxReplicas ?? Infinity);
  return { ...pool, replicas, minReplicas, adapt: undefined, count: undefined };
}

/** The workers up to a pool's floor are paid for in any case, so the search sees them as a pool that costs nothing. */
function splitAtFloor(pool: Pool): Pool[] {
  const { minReplicas = 0, replicas } = pool;
  const owned = { ...pool, replicas: minReplicas, cost: 0 };
  return minReplicas === 0 ? [pool] : [owned, { ...pool, replicas: replicas - minReplicas, minReplicas: 0 }];
}

function workersToday(pool: Pool): number | null {
  return mostWorkers(pool) === Infinity || (pool.count === "unknown" && !pool.adapt) ? null : mostWorkers(pool);
}

/** Whether some pool could run each of a request's tasks, if it had workers. */
function assessProspect({ request, verdict, served, gaps }: Assessment): "runs" | "never" | "unknown" {
  if (request.settled) return verdict === "infeasible" ? "never" : "unknown";
  if (wantedCopies(request) < request.replicas) return "never";
  if (verdict === "invalid" || verdict === "unchecked") return "unknown";
  const pools = served.filter(hasWorkers);
  const misses = request.tasks.filter((task) => !pools.some((pool) => fit(task, pool).kind === "fits"));
  if (misses.length === 0) return "runs";
  return gaps.length === 0 && misses.some((task) => pools.every((pool) => fit(task, pool).kind === "short"))
    ? "never"
    : "unknown";
}

function whyNever({ request, served, reasons }: Assessment, { quoted }: Labeller): string {
  const name = quoted(request);
  if (request.settled) return `${name} cannot run on any fleet${reasons[0] ? `: ${reasons[0]}` : ""}`;
  if (wantedCopies(request) < request.replicas)
    return `the settings of ${name} allow only ${plural(wantedCopies(request), "copy", "copies")} at once`;
  const barred = served.find((pool) => request.tasks.every((task) => fit(task, pool).kind === "fits"));
  if (barred) return `${name} needs pool ${quote(barred.name)}, whose max_replicas is 0`;
  return `no pool's worker can run ${name}, however many there are${reasons[0] ? `: ${reasons[0]}` : ""}`;
}

/** Why the largest fleet that the limits allow is too small. */
async function whyTooSmall(problem: PackingProblem, lose: number, label: Labeller): Promise<string> {
  const { answer, packing } = await pack(problem, WORK.quick);
  const job = problem.jobs.find((it) => packing.placed.get(it) !== it.units);
  if (answer !== "impossible" || !job) {
    return `with every pool at its max_replicas, ${lose > 0 ? `some loss of ${plural(lose, "worker")} leaves too little room` : "not everything fits"}`;
  }
  return `with every pool at its max_replicas, ${label.quoted(job.request)} finds no room: ${explainer(problem, packing)(job).reasons.join("; ")}`;
}

/** `uses` are those of the parts of one pool, which has `workers` in all. */
function findBindingResource(uses: readonly PoolUse[], workers: number): PlannedPool["binding"] {
  const [fullest] = (uses[0]?.resources ?? [])
    .map(({ name, each }, at) => ({
      name,
      used: tidy(uses.reduce((sum, { resources }) => sum + (resources[at]?.used ?? 0), 0)),
      total: tidy(each * workers),
    }))
    .filter(({ used }) => used > 0)
    .sort((a, b) => b.used / b.total - a.used / a.total);
  return fullest ?? null;
}

/** A strict spread can need more workers than any resource does. */
function spreadNotes({ cluster, jobs }: PackingProblem, lose: number, { quoted }: Labeller): string[] {
  return jobs.flatMap(({ request, units, pieces: [piece, other] }) => {
    if (!piece || other || request.strategy !== "STRICT_SPREAD" || isGroup(request) || units < 2) return [];
    const workers = hostsOf(cluster, piece.shape).reduce((sum, host) => sum + host.workers, 0);
    return workers > units + lose
      ? []
      : [`STRICT_SPREAD binds: ${quoted(request)} needs ${formatNumber(units)} different workers`];
  });
}

/** Equal for a pool and the request for the pods that run its workers. */
const originOf = ({ name, at }: Pick<Pool, "name" | "at">): string => `${at.file.path}\0${name}`;

function podsNote({ pool, today, workers }: PlannedPool): string[] {
  if (today === workers) return [];
  return [
    `the nodes are planned for today's pods of pool ${quote(pool)}; --replicas can give it ${formatNumber(workers)}`,
  ];
}

const tidy = (cost: number): number => Number(formatNumber(cost));

/** How many workers of each pool place all of a cluster's requests at the lowest cost, after any loss of `lose`. */
export async function planFor(
  { pools: all, taking, label, progress }: Workload,
  { lose = 0, keep = false }: Questions,
  measure: Plan["measure"],
): Promise<Plan> {
  progress({ activity: "Planning" });
  const pods = new Set(taking.map(({ request }) => originOf(request)));
  const inUse = new Set([...new Set(taking.map(({ served }) => served))].flat());
  // Pods that no request runs on are load, and not a fleet to be cut to nothing.
  const present = all.filter((pool) => inUse.has(pool) || !pods.has(originOf(pool)));
  const { pools, requests } = withPools({ pools: present, requests: taking }, (pool) => atItsLimit(pool, keep));
  const todays = new Map(pools.map((pool, at) => [pool, workersToday(present[at] ?? pool)]));
  const unpriced =
    measure === "cost" ? pools.filter(({ cost }) => cost === undefined).map((pool) => label.pool(pool)) : [];
  const todayCost = [...todays].reduce<number | null>(
    (sum, [pool, workers]) => (sum === null || workers === null ? null : tidy(sum + workers * costOf({ pool }))),
    unpriced.length > 0 ? null : 0,
  );
  const none = (verdict: PlanVerdict, reasons: readonly string[], lowerBound: number | null = null): Plan => ({
    verdict,
    measure,
    unpriced,
    cost: null,
    lowerBound,
    todayCost,
    lose,
    pools: [],
    assignments: [],
    reasons,
  });
  const prospects = requests.map(assessProspect);
  const [runnable = [], never = [], unjudged = []] = (["runs", "never", "unknown"] as const).map((own) =>
    requests.filter((_, at) => prospects[at] === own),
  );
  if (never.length > 0)
    return none(
      "infeasible",
      never.slice(0, 10).map((assessment) => whyNever(assessment, label)),
    );
  const leftOut =
    unjudged.length > 0
      ? [
          `${quoteNames(unjudged, label)} could not be judged, and ${unjudged.length === 1 ? "has" : "have"} no part in the plan`,
        ]
      : [];
  if (runnable.length === 0 && unjudged.length > 0) return none("unknown", leftOut);

  const partsOf = memoized(splitAtFloor);
  const split = withPools({ pools, requests: runnable }, partsOf);
  const floorCost = pools.reduce((sum, pool) => sum + (pool.minReplicas ?? 0) * costOf({ pool }), 0);
  const problem = sureProblem(split.pools, split.requests);
  if (unpriced.length > 0) {
    const isHopeless = (await boundAtBest(hopefulProblem(pools, runnable))) === Infinity;
    return isHopeless ? none("infeasible", [await whyTooSmall(problem, lose, label)]) : none("unknown", leftOut);
  }
  const { hosts } = problem.cluster;
  const wholes = new Map(pools.flatMap((pool) => partsOf(pool).map((part) => [part, pool])));
  const today = hosts.map(({ pool }) => {
    const whole = wholes.get(pool) ?? pool;
    return pool.minReplicas || Math.max(0, (todays.get(whole) ?? Infinity) - (whole.minReplicas ?? 0));
  });
  const allowed = hosts.every(({ workers, index }) => (today[index] ?? 0) <= workers && today[index] !== Infinity);
  const { fleet, packing, bound } = await cheapestFleet(problem, lose, allowed ? today : undefined, progress);
  // What the sure reading proves is no proof if the pools may hold more than can be read.
  const doubts = [
    ...doubtsAbout(pools, runnable),
    ...(mayHoldMore(pools, runnable) ? ["some pools may suit more of the requests than can be read"] : []),
  ].slice(0, 3);
  const proved =
    floorCost + (doubts.length === 0 ? bound : await boundAtBest(hopefulProblem(split.pools, split.requests)));
  const assignments = fleet && packing && verified(packing, fleet);
  if (!fleet || !packing || !assignments) {
    if (proved === Infinity) return none("infeasible", [await whyTooSmall(problem, lose, label)]);
    const failure =
      bound === Infinity
        ? await whyTooSmall(problem, lose, label)
        : "the search ran out of steps before it found a fleet or proved that there is none";
    return none("unknown", [failure, ...doubts, ...leftOut], tidy(proved));
  }

  const planned = resized(problem, fleet);
  const usage = measureUsage(planned, packing.allocation, label);
  const indexes = new Map(hosts.map(({ pool, index }) => [pool, index]));
  const countOf = (part: Pool | undefined): number => (part && fleet[indexes.get(part) ?? -1]) ?? 0;
  const rowOf = (pool: Pool): PlannedPool => {
    const { minReplicas = 0, maxReplicas } = pool;
    const [first, second] = partsOf(pool);
    const workers = Math.max(minReplicas, countOf(first) + countOf(second));
    const uses = partsOf(pool).flatMap((part) => usage[indexes.get(part) ?? -1] ?? []);
    return {
      ...label.pool(pool),
      workers,
      today: todays.get(pool) ?? null,
      costEach: costOf({ pool }),
      ...(minReplicas > 0 && { minReplicas }),
      ...(maxReplicas !== undefined && { maxReplicas }),
      binding: findBindingResource(uses, workers),
    };
  };
  const rows = pools.map(rowOf);
  const cost = rows.reduce((sum, { workers, costEach }) => sum + workers * costEach, 0);
  const joined = assignments.map((one) => {
    const pool = wholes.get(one.pool) ?? one.pool;
    const [first] = partsOf(pool);
    return { ...one, pool, worker: one.worker + (one.pool === first ? 0 : countOf(first)) };
  });
  const listings = listByRequest(joined, label);
  const optimal = reaches(cost, proved);
  return {
    verdict: unjudged.length > 0 ? "unknown" : optimal ? "optimal" : "feasible",
    measure,
    unpriced,
    cost: tidy(cost),
    lowerBound: tidy(optimal ? cost : proved),
    todayCost,
    lose,
    pools: rows,
    assignments: runnable.flatMap(({ request }) => listings.get(request)?.assignments ?? []),
    reasons: [
      ...leftOut,
      ...(optimal ? [] : doubts.map((doubt) => `fewer workers may do: ${doubt}`)),
      ...pools
        .filter((pool) => pods.has(originOf(pool)))
        .map(rowOf)
        .flatMap(podsNote),
      ...spreadNotes(planned, lose, label).slice(0, 3),
    ],
  };
}

const MOST_PAIRS = 200_000;

/** Whether some pool leaves it open if, or how often, it runs some task. */
function mayHoldMore(pools: readonly Pool[], requests: readonly ScopedRequest[]): boolean {
  const isOpen = (result: Fit): boolean =>
    result.kind === "fits" ? result.takes.some(({ doubtful }) => doubtful) : result.kind !== "short";
  if (pools.length * requests.length > MOST_PAIRS) return true;
  return requests.some(({ request, served }) =>
    request.tasks.some((task) => served.some((pool) => hasWorkers(pool) && isOpen(fit(task, pool)))),
  );
}

async function boundAtBest(hopeful: PackingProblem): Promise<number> {
  const { bound } = await buildFleet(hopeful, WORK.none);
  return bound < Infinity ? roundedUp(hopeful, bound) : bound;
}
