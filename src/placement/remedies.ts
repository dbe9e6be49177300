// The changes to pools and to requests that let everything fit. Each is confirmed by a placement that the verifier has passed.
import type { Assessment, KnownNeed, ScopedRequest } from "../model/assessment.js";
import { totalReplicas } from "../model/assignment.js";
import { highest } from "../model/lists.js";
import { hasWorkers, mostWorkers, type Pool } from "../model/pool.js";
import {
  type CardNeed,
  type CardUse,
  type HeapSizing,
  type HostNeed,
  type Need,
  needsOn,
  type Request,
} from "../model/request.js";
import type { Remedy, Suggestion, TimelineScore } from "../model/simulation.js";
import { supplyOf } from "../model/supply.js";
import { tidyAmount } from "./explain/listing.js";
import { fit } from "./fit/fit.js";
import {
  busyRuns,
  copiesPlaced,
  copyAllocation,
  countLeft,
  EMPTY,
  type Packing,
  runsOf,
  shortJobs,
} from "./pack/allocation.js";
import { topUp } from "./pack/greedy.js";
import { pack, UNBOUNDED_COPIES } from "./pack/pack.js";
import { buildProblem, isGroup, isLarge, type PackingJob, type PackingProblem, type Scenario } from "./pack/problem.js";
import { verified } from "./pack/verify.js";
import type { Placed } from "./place.js";
import { replay } from "./replay/replay.js";
import { buildTimeline, type Replayed } from "./replay/timeline.js";
import { largestPassing, leastPassing, WORK } from "./search.js";
import { isRefuted, takesPart, withNeeds, withPools, withWorkers, type Workload } from "./workload.js";

/** The requests that should fit, and those of them that do not. */
interface Shortage extends Scenario {
  readonly left: readonly ScopedRequest[];
  /** What is left of the work for all the searches. Once it is spent, only first fit confirms a remedy. */
  readonly budget: { steps: number };
}

function changedPool(pool: Pool, remedy: Remedy): Pool {
  if (remedy.kind === "add-workers") {
    const added = remedy.pools.find((growth) => growth.pool === pool)?.added;
    return added ? withWorkers(pool, Math.max(mostWorkers(pool), +hasWorkers(pool)) + added) : pool;
  }
  if (!("pool" in remedy) || remedy.pool !== pool) return pool;
  const { amount } = remedy;
  if (remedy.kind === "raise-threads") return { ...pool, nthreads: amount };
  return { ...pool, resources: new Map(pool.resources).set(remedy.name, { at: pool.at, amount }) };
}

function changedRequest(request: Request, remedy: Remedy): Request {
  if (remedy.kind === "ask-for-less") return remedy.request === request ? remedy.smaller : request;
  const cut = remedy.kind === "run-fewer" ? remedy.cuts.find((own) => own.request === request) : undefined;
  return cut ? { ...request, replicas: cut.replicas } : request;
}

function withRemedy<Scoped extends ScopedRequest>(scenario: Scenario<Scoped>, remedy: Remedy): Scenario<Scoped> {
  const { pools, requests } = withPools(scenario, (pool) => changedPool(pool, remedy));
  return {
    pools,
    requests: requests.map((scoped) => ({ ...scoped, request: changedRequest(scoped.request, remedy) })),
  };
}

/** Whether everything fits after a remedy, whatever the unknown values turn out to be. */
async function cures(shortage: Shortage, remedy: Remedy): Promise<boolean> {
  const problem = buildProblem(withRemedy(shortage, remedy), "sure");
  const { answer, packing } = await pack(problem, shortage.budget.steps > 0 ? WORK.quick : WORK.none);
  const fits = answer === "fits" && verified(packing) !== undefined;
  shortage.budget.steps -= problem.cluster.meter.steps;
  return fits;
}

/** The first of some remedies that cures, where later ones cure more easily. */
async function firstCure(shortage: Shortage, remedies: readonly Remedy[]): Promise<Remedy[]> {
  const count = await leastPassing(remedies.length, async (at) => cures(shortage, remedies[at - 1] as Remedy));
  return count === undefined ? [] : remedies.slice(count - 1, count);
}

/** The gap between neighbouring amounts that people write, near `amount`, in the style of `original`. */
function stepNear(amount: number, original: number): number {
  if (!Number.isInteger(original))
    return amount <= 0.1 ? 0.01 : amount <= 2 ? 0.05 : amount <= 10 ? 0.5 : stepNear(amount, 1);
  if (original % 16 === 0 && original % 100 !== 0) return Math.max(1, 2 ** (Math.floor(Math.log2(amount)) - 4));
  return Math.max(1, 10 ** (Math.floor(Math.log10(amount)) - 1));
}

/** Round amounts below an original, nearest first: 7936, 7680 and so on below 8192, and 3900 below 4000. */
function amountsBelow(original: number, least = 0): number[] {
  const amounts: number[] = [];
  for (let amount = original; ; amounts.push(amount)) {
    const step = stepNear(amount * (1 - 1e-9), original);
    amount = tidyAmount((Math.ceil(amount / step - 1e-6) - 1) * step);
    if (!(amount > 0 && amount >= least)) return amounts;
  }
}

/** Round amounts above an original, nearest first. A worker of many times the size is no remedy that anyone can use. */
function amountsAbove(original: number): number[] {
  const amounts: number[] = [];
  for (let amount = Math.floor(original); amount < Math.max(original + 16, original * 8); amounts.push(amount)) {
    const step = stepNear(Math.max(1, amount), Math.floor(original));
    amount = (Math.floor(amount / step) + 1) * step;
  }
  return amounts;
}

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

async function growOnePool(shortage: Shortage): Promise<Remedy[]> {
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
function growSeveralPools(problem: PackingProblem, { allocation: full, placed }: Packing): Remedy[] {
  const allocation = copyAllocation(full);
  const { hosts } = problem.cluster;
  for (const host of hosts.filter(({ pool }) => roomToGrow(pool) > 0))
    runsOf(allocation, host).push({ start: host.workers, workers: roomToGrow(host.pool), load: EMPTY });
  const packing = topUp(problem.jobs, { allocation, placed });
  const grown = hosts.map((host) =>
    Math.max(
      host.workers,
      highest(busyRuns(allocation, host), (run) => run.start + run.workers),
    ),
  );
  const pools = hosts
    .map(({ pool, workers, index }) => ({ pool, added: (grown[index] ?? 0) - workers }))
    .filter(({ added }) => added > 0);
  return pools.length > 0 && countLeft(problem, packing) === 0 && verified(packing, grown)
    ? [{ kind: "add-workers", pools }]
    : [];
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

async function enlargeWorkers(shortage: Shortage): Promise<Remedy[]> {
  const raises = shortage.pools
    .filter(hasWorkers)
    .slice(0, MOST_POOLS * 3)
    .flatMap((pool) => raisable(pool, shortage.left));
  for (const raise of raises.slice(0, MOST_POOLS * 4).filter(({ amount }) => amount < UNBOUNDED_COPIES)) {
    const larger = amountsAbove(raise.amount).map((amount) => ({ ...raise, amount }));
    const found = await firstCure(shortage, larger);
    if (found.length > 0) return found;
  }
  return [];
}

const MOST_REQUESTS = 3;

/** A smaller amount for one need. With a heap, each kind of host works its own amount out from that. */
interface Cut {
  readonly change: (need: KnownNeed) => KnownNeed;
  readonly heapMiB?: number;
}

function memoryWith({ fixedMiB, overhead }: HeapSizing, heapMiB: number): number {
  return heapMiB + fixedMiB + (overhead ? Math.max(Math.floor(overhead.factor * heapMiB), overhead.leastMiB) : 0);
}

function heapCuts({ amount }: HostNeed, sizing: HeapSizing): Cut[] {
  const heap = largestPassing(Math.floor(amount), (heapMiB) => memoryWith(sizing, heapMiB) <= amount);
  const heaps = amountsBelow(Math.ceil(heap / 1024) * 1024, sizing.leastMiB).filter(
    (size) => size < heap && size % (size > 4096 ? 1024 : 256) === 0,
  );
  return heaps.map((heapMiB) => ({
    heapMiB,
    change: (need) => {
      if (need.kind !== "memory") return need;
      const smaller = need.heap ? memoryWith(need.heap, heapMiB) : need.amount - heap + heapMiB;
      return { ...need, amount: smaller, upTo: need.upTo && need.upTo - need.amount + smaller };
    },
  }));
}

function cardCuts({ use }: CardNeed): Cut[] {
  const uses: CardUse[] =
    use.kind === "slice"
      ? amountsBelow(use.hbmMB).map((hbmMB) => ({ ...use, hbmMB }))
      : use.kind === "whole"
        ? amountsBelow(use.count).map((count) => ({ ...use, count }))
        : amountsBelow(use.share).map((share) => ({ ...use, share }));
  return uses.map((smaller) => ({ change: (need) => (need.kind === "cards" ? { ...need, use: smaller } : need) }));
}

/** The round amounts that the user could write for a need, largest first. */
function listCuts(need: Need, { details }: Request): Cut[] {
  if (need.kind === "memory" && need.heap) return heapCuts(need, need.heap);
  if (need.kind === "unknown" || need.origin !== undefined) return [];
  if (need.kind === "cards") return cardCuts(need);
  if (need.amount > Number.MAX_SAFE_INTEGER) return [];
  const tasks = details?.tasksPerExecutor;
  // An executor has whole cores, and keeps enough of everything for one task.
  const least = tasks === undefined ? 0 : need.kind === "memory" ? 512 : need.amount / (Number(tasks) || 1);
  const isWritable = (amount: number): boolean =>
    need.kind !== "cpu" || amount % (tasks !== undefined ? 1000 : amount > 2000 ? 500 : 50) === 0;
  return amountsBelow(need.amount, least)
    .filter(isWritable)
    .map((amount) => ({ change: (own) => (own.kind === "cards" ? own : { ...own, amount, upTo: undefined }) }));
}

/** The smallest cut to each amount of a request that lets everything fit. */
async function askForLess(shortage: Shortage, { request, served }: ScopedRequest): Promise<Remedy[]> {
  const [task] = request.tasks;
  const [pool] = served;
  if (!task || !pool || isGroup(request) || request.coordinator) return [];
  const remedies: Remedy[] = [];
  for (const [index, need] of needsOn(task, pool).slice(0, 8).entries()) {
    if (need.kind === "unknown") continue;
    const candidates = listCuts(need, request).map(({ change, heapMiB }): Remedy => {
      const changed = (needs: readonly Need[]): Need[] =>
        needs.map((own, at) => (at === index && own.kind === need.kind ? change(own) : own));
      const smaller = { ...request, tasks: [withNeeds(task, changed)] };
      return { kind: "ask-for-less", request, smaller, need: change(need), heapMiB };
    });
    remedies.push(...(await firstCure(shortage, candidates)));
  }
  return remedies;
}

/** Keeps what a packing has placed, and as much of a gang as fits beside that. It never drops a coordinator. */
async function runFewer(problem: PackingProblem, packing: Packing, shortage: Shortage): Promise<Remedy[]> {
  const [{ jobs }, short] = [problem, shortJobs(problem, packing)];
  if (short.length > MOST_REQUESTS || short.some(({ request }) => request.coordinator)) return [];
  const counts = new Map(short.map((job) => [job.request, copiesPlaced(packing, job)]));
  const remedy = (): Remedy => ({
    kind: "run-fewer",
    cuts: Array.from(counts, ([request, replicas]) => ({ request, replicas })),
  });
  for (const { request, units, copiesPerUnit } of short.filter(({ allOrNone }) => allOrNone)) {
    const all = units * copiesPerUnit;
    const cut = await leastPassing(all - 1, (fewer) => (counts.set(request, all - fewer), cures(shortage, remedy())));
    counts.set(request, all - (cut ?? all));
  }
  const isGone = ({ request }: PackingJob): boolean => counts.get(request) === 0;
  // A driver with no executors does nothing.
  const idles = ({ request }: PackingJob): boolean =>
    jobs.some((other) => other.request.coordinator && other.request.at === request.at);
  if (jobs.every(isGone) || short.some((job) => isGone(job) && idles(job))) return [];
  // With no gang among the cuts, the verified packing itself confirms them.
  return short.every(({ allOrNone }) => !allOrNone) || (await cures(shortage, remedy())) ? [remedy()] : [];
}

/** All the replays that confirm one cluster's remedies. */
const MOST_WORK = 4 * WORK.full;

function scoreReplay(replayed: Replayed): TimelineScore {
  const { neverRan, makespanSeconds, maxWaitSeconds } = buildTimeline([replayed]);
  return { neverRan, makespanSeconds, maxWaitSeconds };
}

function helps({ remedy, stillUnplaced }: Suggestion, before: TimelineScore, after: TimelineScore): boolean {
  if (before.neverRan > 0) return after.neverRan < before.neverRan && after.neverRan <= totalReplicas(stillUnplaced);
  // Where everything runs in turn, leaving work out saves time and mends nothing.
  if (after.neverRan > 0 || remedy.kind === "run-fewer") return false;
  return (after.makespanSeconds - before.makespanSeconds || after.maxWaitSeconds - before.maxWaitSeconds) < 0;
}

/** The suggestions that make the timeline better. An autoscaler may never ask for the workers that one allows. */
async function confirmedOverTime(
  { pools, taking, label, progress }: Workload,
  today: Replayed,
  suggestions: readonly Suggestion[],
): Promise<Suggestion[]> {
  const before = scoreReplay(today);
  const confirmed: Suggestion[] = [];
  for (const [done, suggestion] of suggestions.slice(0, MOST_WORK / (today.history.steps + 1)).entries()) {
    progress({ activity: "Replaying remedy", done, total: suggestions.length });
    // The remedy has been seen to place every request that it does not name.
    const mended = taking.map((it): Assessment =>
      suggestion.stillUnplaced.includes(it.request) ? it : { ...it, verdict: "feasible" },
    );
    const changed = withRemedy({ pools, requests: mended }, suggestion.remedy);
    const after = scoreReplay({ label, history: await replay(changed.pools, changed.requests.filter(takesPart)) });
    if (helps(suggestion, before, after)) confirmed.push({ ...suggestion, effect: { before, after } });
  }
  return confirmed;
}

const MOST_SUSPECTS = 6;
const ENOUGH_CUTS = 2;
const MOST_ADMITTED = 5;

/** Searching for the smallest change means many simulations, which only a small problem can afford. */
function isSmall(problem: PackingProblem): boolean {
  return !isLarge(problem) && problem.jobs.length <= 200;
}

async function forShortage({ problem, packing }: Placed, shortage: Shortage): Promise<Remedy[]> {
  if (!isSmall(problem)) return growSeveralPools(problem, packing);
  const { requests, left, budget } = shortage;
  const growth = await growOnePool(shortage);
  const remedies = [
    ...(growth.length > 0 ? growth : growSeveralPools(problem, packing)),
    ...(budget.steps > 0 ? await enlargeWorkers(shortage) : []),
  ];
  const cuts: Remedy[] = [];
  for (const request of [...new Set([...left, ...requests])].slice(0, MOST_SUSPECTS)) {
    if (cuts.length < ENOUGH_CUTS && budget.steps > 0) cuts.push(...(await askForLess(shortage, request)));
  }
  return [...remedies, ...cuts, ...(await runFewer(problem, packing, shortage))];
}

/** For a request that no worker can run: the changes that let it join the others. */
async function admit(others: Shortage, request: ScopedRequest): Promise<Remedy[]> {
  const shortage = { ...others, requests: [...others.requests, request], left: [request] };
  const cuts = await askForLess(shortage, request);
  return [...(await growOnePool(shortage)), ...cuts, ...(await enlargeWorkers(shortage))];
}

async function atOnce({ pools, taking, label: { cluster } }: Workload, placed: Placed): Promise<Suggestion[]> {
  const { problem, packing, joint } = placed;
  const apart = taking.filter((it) => it.verdict !== "feasible" || isRefuted(it));
  const suggest = (remedies: readonly Remedy[], mended?: Assessment): Suggestion[] => {
    const stillUnplaced = apart.filter((assessment) => assessment !== mended).map(({ request }) => request);
    return remedies.map((remedy) => ({ remedy, stillUnplaced, cluster }));
  };
  const left = shortJobs(problem, packing);
  const shortage = { pools, requests: problem.jobs, left, budget: { steps: 2 * WORK.full } };
  // A load that may already fit needs no remedy.
  if (left.length > 0) return joint.verdict === "infeasible" ? suggest(await forShortage(placed, shortage)) : [];
  const hopeless = apart.filter(
    ({ request, verdict }) => verdict === "infeasible" && !request.settled && !request.judge,
  );
  const suggestions: Suggestion[] = [];
  for (const assessment of isSmall(problem) ? hopeless.slice(0, MOST_ADMITTED) : []) {
    suggestions.push(...suggest(await admit(shortage, assessment), assessment));
  }
  return suggestions;
}

/** The changes that would let a cluster's requests fit. With a timeline, only those that it confirms. */
export async function remediesFor(
  workload: Workload,
  placed: Placed,
  replayed: Replayed | undefined,
): Promise<Suggestion[]> {
  const { taking, progress } = workload;
  if (placed.placement.verdict !== "infeasible") return [];
  const timed = replayed && taking.some(({ request }) => request.durationSeconds !== undefined) ? replayed : undefined;
  const today = timed && scoreReplay(timed);
  if (today?.neverRan === 0 && today.maxWaitSeconds === 0) return [];
  progress({ activity: "Looking for remedies" });
  const suggestions = await atOnce(workload, placed);
  return timed ? confirmedOverTime(workload, timed, suggestions) : suggestions;
}
