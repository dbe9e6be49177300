import type { Assessment } from "../../model/assessment.js";
import { groupBy, memoized, sum } from "../../model/lists.js";
import type { Plan, PlannedPool, PlanVerdict, Questions } from "../../model/planning.js";
import { hasWorkers, mostWorkers, type Pool } from "../../model/pool.js";
import type { PoolUse } from "../../model/simulation.js";
import { formatNumber, plural, quote } from "../../model/wording.js";
import { explainer } from "../explain/leftover.js";
import { type Labeller, listByRequest, measureUsage } from "../explain/listing.js";
import { fit, type Fit } from "../fit/fit.js";
import { countWorkers, shortJobs } from "../pack/allocation.js";
import { footprintOn } from "../pack/cluster.js";
import { pack } from "../pack/pack.js";
import { buildProblem, isGroup, type PackingProblem, resized, type Scenario, wantedCopies } from "../pack/problem.js";
import { verified } from "../pack/verify.js";
import { WORK } from "../search.js";
import { doubtsAbout, poolsInUse, quoteNames, withPools, type Workload } from "../workload.js";
import { buildFleet, costOf, reaches, roundedUp } from "./build.js";
import { cheapestFleet } from "./cheapest.js";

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
  const [job] = shortJobs(problem, packing);
  const lead = "with every pool at its max_replicas";
  if (answer === "impossible" && job)
    return `${lead}, ${label.quoted(job.request)} finds no room: ${explainer(problem, packing)(job).reasons.join("; ")}`;
  return `${lead}, ${lose > 0 ? `some loss of ${plural(lose, "worker")} leaves too little room` : "not everything fits"}`;
}

/** `uses` are those of the parts of one pool, which has `workers` in all. */
function findBindingResource(uses: readonly PoolUse[], workers: number): PlannedPool["binding"] {
  const [fullest] = (uses[0]?.resources ?? [])
    .map(({ name, each }, at) => ({
      name,
      used: tidy(sum(uses, (use) => use.resources[at]?.used ?? 0)),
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
    const workers = countWorkers(cluster.hosts.filter((host) => footprintOn(cluster, piece.shape, host)));
    return workers > units + lose
      ? []
      : `STRICT_SPREAD binds: ${quoted(request)} needs ${formatNumber(units)} different workers`;
  });
}

/** Equal for a pool and the request for the pods that run its workers. */
const originOf = ({ name, at }: Pick<Pool, "name" | "at">): string => `${at.file.path}\0${name}`;

const OUT_OF_STEPS = "the search ran out of steps before it found a fleet or proved that there is none";

const tidy = (cost: number): number => Number(formatNumber(cost));

/** How many workers of each pool place all of a cluster's requests at the lowest cost, after any loss of `lose`. */
export async function planFor(
  { pools: all, taking, label, progress }: Workload,
  { lose = 0, keep = false }: Questions,
  measure: Plan["measure"],
): Promise<Plan> {
  progress({ activity: "Planning" });
  const pods = new Set(taking.map(({ request }) => originOf(request)));
  const inUse = poolsInUse(taking);
  // Pods that no request runs on are load, and not a fleet to be cut to nothing.
  const present = all.filter((pool) => inUse.has(pool) || !pods.has(originOf(pool)));
  const { pools, requests } = withPools({ pools: present, requests: taking }, (pool) => atItsLimit(pool, keep));
  const todays = new Map(pools.map((pool, at) => [pool, workersToday(present[at] ?? pool)]));
  const unpriced =
    measure === "cost" ? pools.filter(({ cost }) => cost === undefined).map((pool) => label.pool(pool)) : [];
  const isTodayKnown = unpriced.length === 0 && ![...todays.values()].includes(null);
  const todayCost = isTodayKnown ? tidy(sum(todays, ([pool, workers]) => (workers ?? 0) * costOf({ pool }))) : null;
  const none = (verdict: PlanVerdict, reasons: readonly string[], lowerBound: number | null = null): Plan => {
    return { verdict, measure, unpriced, cost: null, lowerBound, todayCost, lose, pools: [], assignments: [], reasons };
  };
  const {
    runs: runnable = [],
    never = [],
    unknown: unjudged = [],
  } = Object.fromEntries(groupBy(requests, assessProspect));
  const hopeless = never.slice(0, 10).map((assessment) => whyNever(assessment, label));
  if (hopeless.length > 0) return none("infeasible", hopeless);
  const lack = `could not be judged, and ${unjudged.length === 1 ? "has" : "have"} no part in the plan`;
  const leftOut = unjudged.length > 0 ? [`${quoteNames(unjudged, label)} ${lack}`] : [];
  if (runnable.length === 0 && unjudged.length > 0) return none("unknown", leftOut);

  const partsOf = memoized(splitAtFloor);
  const split = withPools({ pools, requests: runnable }, partsOf);
  const floorCost = sum(pools, (pool) => (pool.minReplicas ?? 0) * costOf({ pool }));
  const problem = buildProblem(split, "sure");
  if (unpriced.length > 0) {
    const isHopeless = (await boundAtBest(split)) === Infinity;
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
  const doubts = listPlanDoubts({ pools, requests: runnable }).slice(0, 3);
  const proved = floorCost + (doubts.length === 0 ? bound : await boundAtBest(split));
  const assignments = fleet && packing && verified(packing, fleet);
  if (!fleet || !packing || !assignments) {
    const failure = Math.max(bound, proved) === Infinity ? await whyTooSmall(problem, lose, label) : OUT_OF_STEPS;
    return proved === Infinity
      ? none("infeasible", [failure])
      : none("unknown", [failure, ...doubts, ...leftOut], tidy(proved));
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
  const cost = sum(rows, ({ workers, costEach }) => workers * costEach);
  const joined = assignments.map((one) => {
    const pool = wholes.get(one.pool) ?? one.pool;
    const [first] = partsOf(pool);
    return { ...one, pool, worker: one.worker + (one.pool === first ? 0 : countOf(first)) };
  });
  const listings = listByRequest(joined, label);
  const optimal = reaches(cost, proved);
  const resizedPods = rows.filter(
    ({ today, workers }, at) => today !== workers && pools[at] && pods.has(originOf(pools[at])),
  );
  const reasons = [
    ...leftOut,
    ...(optimal ? [] : doubts.map((doubt) => `fewer workers may do: ${doubt}`)),
    ...resizedPods.map(
      ({ pool, workers }) =>
        `the nodes are planned for today's pods of pool ${quote(pool)}; --replicas can give it ${formatNumber(workers)}`,
    ),
    ...spreadNotes(planned, lose, label).slice(0, 3),
  ];
  return {
    ...none(unjudged.length > 0 ? "unknown" : optimal ? "optimal" : "feasible", reasons, tidy(optimal ? cost : proved)),
    cost: tidy(cost),
    pools: rows,
    assignments: runnable.flatMap(({ request }) => listings.get(request)?.assignments ?? []),
  };
}

const MOST_PAIRS = 200_000;

/** A plan may buy any pool, so each that leaves it open if, or how often, it runs some task is a doubt too. */
function listPlanDoubts({ pools, requests }: Scenario): string[] {
  const isOpen = (result: Fit): boolean =>
    result.kind === "fits" ? result.takes.some(({ doubtful }) => doubtful) : result.kind !== "short";
  const mayHoldMore =
    pools.length * requests.length > MOST_PAIRS ||
    requests.some(({ request, served }) =>
      request.tasks.some((task) => served.some((pool) => hasWorkers(pool) && isOpen(fit(task, pool)))),
    );
  return [
    ...doubtsAbout({ pools, requests }),
    ...(mayHoldMore ? ["some pools may suit more of the requests than can be read"] : []),
  ];
}

async function boundAtBest(scenario: Scenario): Promise<number> {
  const hopeful = buildProblem(scenario, "hopeful");
  return roundedUp(hopeful, (await buildFleet(hopeful, WORK.none)).bound);
}
