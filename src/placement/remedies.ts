import { hasWorkers, mostWorkers, type Pool } from "../model/pool.js";
import type { Need, Request } from "../model/request.js";
import { clip, formatNumber, listOf, plural } from "../model/wording.js";
import { fit } from "./fit.js";
import { runsOn } from "./pack/board.js";
import { isLarge } from "./pack/bounds.js";
import { firstCome, isComplete, type Packing, placeJob } from "./pack/greedy.js";
import { isGroup, type Problem } from "./pack/job.js";
import { EMPTY } from "./pack/load.js";
import { WORK } from "./pack/pack.js";
import { sureProblem, surelyFits, verified } from "./together.js";

const MOST_POOLS = 3;
const MOST_REQUESTS = 3;
const MOST_ADDED = 2 ** 40;

/** The least whole number from 1 to `most` that passes, where larger ones pass more easily. */
async function leastPassing(most: number, passes: (value: number) => Promise<boolean>): Promise<number | undefined> {
  if (most < 1 || !(await passes(most))) return undefined;
  let low = 0;
  let high = most;
  while (low + 1 < high) {
    const middle = Math.min(low * 2 + 1, Math.floor((low + high) / 2));
    if (await passes(middle)) high = middle;
    else low = middle;
  }
  return high;
}

function grown(pool: Pool, added: number): Pool {
  if (!pool.adapt) return { ...pool, replicas: Math.max(pool.count ? 1 : 0, pool.replicas) + added };
  return { ...pool, adapt: { ...pool.adapt, maximum: mostWorkers(pool) + added } };
}

function describeGrowth(pool: Pool, added: number): string {
  if (!pool.adapt) return `add ${plural(added, "worker")} to pool ${clip(pool.name)}`;
  const bound = pool.adapt.loop === "operator" ? "the autoscaler's maximum" : "adapt.maximum";
  return `raise ${bound} to ${formatNumber(mostWorkers(pool) + added)} in pool ${clip(pool.name)}`;
}

/** What is to fit, and which of it does not. */
export interface Shortage {
  readonly pools: readonly Pool[];
  readonly requests: readonly Request[];
  readonly left: readonly Request[];
}

function runsAny(pool: Pool, requests: readonly Request[]): boolean {
  return requests.some(({ tasks }) => tasks.some((task) => fit(task, pool).kind === "fits"));
}

async function growOnePool({ pools, requests, left }: Shortage): Promise<string[]> {
  const growable = pools.filter((pool) => mostWorkers(pool) < Infinity && runsAny(pool, requests));
  // More room for the other requests can make room for these, so every pool is a candidate.
  const candidates = growable.toSorted((a, b) => +runsAny(b, left) - +runsAny(a, left)).slice(0, MOST_POOLS * 3);
  const found: { pool: Pool; added: number }[] = [];
  for (const pool of candidates) {
    const added = await leastPassing(MOST_ADDED, (count) =>
      surelyFits(pools.with(pools.indexOf(pool), grown(pool, count)), requests, WORK.quick),
    );
    if (added !== undefined && found.push({ pool, added }) === MOST_POOLS) break;
  }
  return found.sort((a, b) => a.added - b.added).map(({ pool, added }) => describeGrowth(pool, added));
}

/** Places everything with room to spare in every pool, the existing workers first, and reads off what it took. */
function growSeveralPools({ pools, requests }: Shortage): string[] {
  const problem = sureProblem(pools, requests);
  const { board, placed } = firstCome(problem);
  const { hosts } = problem.cluster;
  const missing = problem.jobs.filter((job) => placed.get(job) !== job.units);
  const roomy = hosts.filter(({ workers }) => workers < Infinity);
  for (const host of roomy) runsOn(board, host).push({ start: host.workers, workers: MOST_ADDED, load: EMPTY });
  board.ceilings.clear();
  const all = new Map(placed);
  for (const job of missing) {
    const before = placed.get(job) ?? 0;
    all.set(job, before + placeJob(board, job, job.units - before, { hosts, preferences: false }).units);
  }
  const added = new Map<Pool, number>();
  for (const host of roomy) {
    const last = runsOn(board, host).findLast(({ load }) => load !== EMPTY);
    if (last && last.start + last.workers > host.workers)
      added.set(host.pool, last.start + last.workers - host.workers);
  }
  const larger = hosts.map((host) => ({
    ...host,
    pool: added.has(host.pool) ? grown(host.pool, added.get(host.pool) ?? 0) : host.pool,
  }));
  const packing = { board: { ...board, cluster: { ...board.cluster, hosts: larger } }, placed: all };
  if (added.size === 0 || !isComplete(problem, packing) || !verified(packing)) return [];
  return [
    listOf(
      Array.from(added, ([pool, count]) => describeGrowth(pool, count)),
      "and",
      Infinity,
    ),
  ];
}

async function addThreads({ pools, requests }: Shortage): Promise<string[]> {
  const threaded = requests.filter(({ tasks }) => tasks.some((task) => task.threaded));
  const candidates = pools.filter(
    (pool) => typeof pool.nthreads === "number" && hasWorkers(pool) && runsAny(pool, threaded),
  );
  for (const pool of candidates.slice(0, MOST_POOLS)) {
    const threads = (added: number): number => Number(pool.nthreads) + added;
    const added = await leastPassing(1024, (count) =>
      surelyFits(pools.with(pools.indexOf(pool), { ...pool, nthreads: threads(count) }), requests, WORK.quick),
    );
    if (added !== undefined) return [`raise nthreads to ${threads(added)} in pool ${clip(pool.name)}`];
  }
  return [];
}

/** A need whose amount the user writes as one number. */
interface Dial {
  readonly amount: number;
  readonly unit: string;
  readonly set: (amount: number) => Need;
}

function dialOf(need: Need): Dial | undefined {
  if (need.kind === "unknown" || need.origin !== undefined) return undefined;
  if (need.kind !== "cards") {
    const unit = need.kind === "named" ? clip(need.name) : need.kind === "cpu" ? "millicores of CPU" : "MB of memory";
    return { amount: need.amount, unit, set: (amount) => ({ ...need, amount, upTo: undefined }) };
  }
  const { use, vendor, chip } = need;
  const key = `${vendor}/${clip(chip.source)}`;
  if (use.kind === "slice")
    return { amount: use.hbmMB, unit: `${key}/HBM`, set: (hbmMB) => ({ ...need, use: { ...use, hbmMB } }) };
  const set = (amount: number): Need => ({
    ...need,
    use: use.kind === "whole" ? { ...use, count: amount } : { ...use, share: amount },
  });
  return { amount: use.kind === "whole" ? use.count : use.share, unit: `${key}/count`, set };
}

/** The smallest cut to one amount of a request that lets everything fit. */
export async function askForLess(
  pools: readonly Pool[],
  requests: readonly Request[],
  request: Request,
): Promise<string[]> {
  const [task] = request.tasks;
  if (!task || isGroup(request) || typeof task.needs === "function") return [];
  const { needs } = task;
  const remedies: string[] = [];
  for (const [index, need] of needs.slice(0, 8).entries()) {
    const dial = dialOf(need);
    if (!dial || dial.amount > Number.MAX_SAFE_INTEGER) continue;
    const perUnit = Number.isInteger(dial.amount) ? 1 : 100;
    const top = Math.ceil(dial.amount * perUnit);
    const cut = await leastPassing(top - 1, (steps) => {
      const smaller = { ...request, tasks: [{ ...task, needs: needs.with(index, dial.set((top - steps) / perUnit)) }] };
      return surelyFits(pools, requests.with(requests.indexOf(request), smaller), WORK.quick);
    });
    if (cut !== undefined)
      remedies.push(`ask for at most ${formatNumber((top - cut) / perUnit)} ${dial.unit} in ${clip(request.name)}`);
  }
  return remedies;
}

/** Keeps what a packing has placed. */
async function runFewer(problem: Problem, { placed }: Packing, { pools }: Shortage): Promise<string[]> {
  const counts = problem.jobs.map((job) => ({ job, replicas: (placed.get(job) ?? 0) * job.copiesPerUnit }));
  const cuts = counts.filter(({ job }) => placed.get(job) !== job.units);
  if (cuts.length > MOST_REQUESTS || counts.every(({ replicas }) => replicas === 0)) return [];
  const fewer = counts.map(({ job, replicas }) => ({ ...job.request, replicas }));
  if (!(await surelyFits(pools, fewer, WORK.quick))) return [];
  const changes = cuts.map(({ job: { request }, replicas }) =>
    replicas > 0
      ? `lower the replicas of ${clip(request.name)} to ${formatNumber(replicas)}`
      : `run ${clip(request.name)} at another time`,
  );
  return [listOf(changes)];
}

/** Searching for the smallest change means many simulations, which only a small problem can afford. */
export function isSmall(problem: Problem): boolean {
  return !isLarge(problem) && problem.jobs.length <= 200;
}

/** Changes that each let everything fit. Each is confirmed by a placement that the verifier has passed. */
export async function findRemedies(problem: Problem, packing: Packing, shortage: Shortage): Promise<string[]> {
  if (!isSmall(problem)) return growSeveralPools(shortage);
  const { pools, requests, left } = shortage;
  const growth = await growOnePool(shortage);
  const remedies = [...(growth.length > 0 ? growth : growSeveralPools(shortage)), ...(await addThreads(shortage))];
  const suspects = [...new Set([...left, ...requests])].slice(0, MOST_REQUESTS * 2);
  const cuts: string[] = [];
  for (const request of suspects)
    if (cuts.length < MOST_REQUESTS - 1) cuts.push(...(await askForLess(pools, requests, request)));
  return [...remedies, ...cuts, ...(await runFewer(problem, packing, shortage))];
}

/** For a request that no worker can run: the growth of an empty pool, or the cut, that lets it join the others. */
export async function admit(pools: readonly Pool[], others: readonly Request[], request: Request): Promise<string[]> {
  const requests = [...others, request];
  return [
    ...(await growOnePool({ pools, requests, left: [request] })),
    ...(await askForLess(pools, requests, request)),
  ];
}
