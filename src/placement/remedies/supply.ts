// Remedies that change the pools.
import type { ScopedRequest } from "../../model/assessment.js";
import { hasWorkers, mostWorkers, type Pool } from "../../model/pool.js";
import type { Remedy } from "../../model/simulation.js";
import { needsOn } from "../../model/request.js";
import { supplyOf } from "../../model/supply.js";
import { fit } from "../fit/fit.js";
import { copyAllocation, runsOf } from "../pack/allocation.js";
import { verified } from "../pack/certainty.js";
import { UNBOUNDED_COPIES, isComplete, type Packing, MAX_GREEDY_STEPS, placeJob } from "../pack/greedy.js";
import type { PackingProblem } from "../pack/job.js";
import { EMPTY } from "../pack/load.js";
import { amountsAbove, cures, firstCure, leastPassing, type Shortage } from "./shortage.js";

const MOST_POOLS = 3;

function runsAny(pool: Pool, requests: readonly ScopedRequest[]): boolean {
  return requests.some(
    ({ request, served }) => served.includes(pool) && request.tasks.some((task) => fit(task, pool).kind === "fits"),
  );
}

/** How many workers a pool may gain. */
function roomToGrow(pool: Pool): number {
  return mostWorkers(pool) === Infinity
    ? 0
    : Math.min(UNBOUNDED_COPIES, (pool.maxReplicas ?? Infinity) - mostWorkers(pool));
}

export async function growOnePool(shortage: Shortage): Promise<Remedy[]> {
  const { pools, requests, left } = shortage;
  const growable = pools.filter((pool) => roomToGrow(pool) > 0 && runsAny(pool, requests));
  // More room for the other requests can make room for these, so every pool is a candidate.
  const candidates = growable.toSorted((a, b) => +runsAny(b, left) - +runsAny(a, left)).slice(0, MOST_POOLS * 3);
  const found: { pool: Pool; added: number }[] = [];
  for (const pool of candidates) {
    const added = await leastPassing(roomToGrow(pool), (count) =>
      cures(shortage, { kind: "add-workers", pools: [{ pool, added: count }] }),
    );
    if (added !== undefined && found.push({ pool, added }) === MOST_POOLS) break;
  }
  const arePriced = found.every(({ pool }) => pool.cost !== undefined);
  const costOf = ({ pool, added }: (typeof found)[number]): number => added * (arePriced ? (pool.cost ?? 1) : 1);
  return found.sort((a, b) => costOf(a) - costOf(b)).map((growth) => ({ kind: "add-workers", pools: [growth] }));
}

/** Places what a packing left over with workers to spare in every pool, and reads off what it took. */
export function growSeveralPools(problem: PackingProblem, { allocation: full, placed }: Packing): Remedy[] {
  const allocation = copyAllocation(full, MAX_GREEDY_STEPS);
  const { hosts } = problem.cluster;
  const missing = problem.jobs.filter((job) => placed.get(job) !== job.units);
  const roomy = hosts.filter(({ pool }) => roomToGrow(pool) > 0);
  for (const host of roomy)
    runsOf(allocation, host).push({ start: host.workers, workers: roomToGrow(host.pool), load: EMPTY });
  const all = new Map(placed);
  for (const job of missing) {
    const before = placed.get(job) ?? 0;
    all.set(job, before + placeJob(allocation, job, job.units - before, { hosts, preferences: false }).units);
  }
  const added = new Map<Pool, number>();
  for (const host of roomy) {
    const last = runsOf(allocation, host).findLast(({ load }) => load !== EMPTY);
    if (last && last.start + last.workers > host.workers)
      added.set(host.pool, last.start + last.workers - host.workers);
  }
  const packing = { allocation, placed: all };
  const grown = hosts.map(({ pool, workers }) => workers + (added.get(pool) ?? 0));
  if (added.size === 0 || !isComplete(problem, packing) || !verified(packing, grown)) return [];
  return [{ kind: "add-workers", pools: Array.from(added, ([pool, count]) => ({ pool, added: count })) }];
}

type Raise = Extract<Remedy, { kind: "raise-resource" | "raise-threads" }>;

/** The numbers in a pool's file that make each of its workers larger, with their present amounts. */
function raisable(pool: Pool, left: readonly ScopedRequest[]): Raise[] {
  const tasks = left.filter(({ served }) => served.includes(pool)).flatMap(({ request }) => request.tasks);
  const names = tasks
    .flatMap((task) => needsOn(task, pool))
    .flatMap((need) => {
      if (need.kind === "named") return need.name;
      return need.kind === "cpu" || need.kind === "memory" ? (supplyOf(pool)[need.kind]?.name ?? []) : [];
    });
  // An engine's own file may state these in other units, or not at all.
  const raises = [...new Set(pool.freeNames ? names : [])].flatMap((name): Raise[] => {
    const amount = pool.resources.get(name)?.amount;
    return typeof amount === "number" ? [{ kind: "raise-resource", pool, name, amount }] : [];
  });
  if (typeof pool.nthreads !== "number" || !tasks.some(({ threaded }) => threaded)) return raises;
  return [{ kind: "raise-threads", pool, amount: pool.nthreads }, ...raises];
}

export async function enlargeWorkers(shortage: Shortage): Promise<Remedy[]> {
  const raises = shortage.pools
    .filter(hasWorkers)
    .slice(0, MOST_POOLS * 3)
    .flatMap((pool) => raisable(pool, shortage.left));
  for (const raise of raises.slice(0, MOST_POOLS * 4).filter(({ amount }) => amount < UNBOUNDED_COPIES)) {
    const found = await firstCure(
      shortage,
      amountsAbove(raise.amount).map((amount) => ({ ...raise, amount })),
    );
    if (found.length > 0) return found;
  }
  return [];
}
