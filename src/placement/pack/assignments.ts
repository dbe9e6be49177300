import { hasWorkers, mostWorkers, type Pool } from "../../model/pool.js";
import { type Request, serves } from "../../model/request.js";
import { type CardGroup, supplyOf } from "../../model/supply.js";
import type { CardChoice } from "../fit/cards.js";
import { timesSubtracted } from "../fit/division.js";
import { fit } from "../fit/fit.js";
import type { Allocation, WorkerRun } from "./allocation.js";
import { type CardSlot, layOutCards } from "./card-layout.js";
import type { PackingHost } from "./cluster.js";
import { cardDemands, EMPTY, type Held, mergedIn } from "./load.js";

/** Copies of one task on a worker. */
export interface AssignedItem {
  readonly request: Request;
  /** Which of the request's tasks. */
  readonly bundle: number;
  readonly replicas: number;
  /** For each of its card needs, in their order; then for the cards that it takes by name. */
  readonly cards: readonly (readonly CardSlot[])[];
}

/** Consecutive workers of a pool, and what each of them holds. */
export interface WorkerAssignment {
  readonly pool: Pool;
  readonly worker: number;
  readonly workers: number;
  readonly items: readonly AssignedItem[];
}

/** For each entry of one worker's load, the cards of each of its demands. */
export function cardsOf(
  { cluster }: Allocation,
  host: PackingHost,
  held: readonly Held[],
): { part: number; slots: readonly CardSlot[] }[][] {
  const demands = held.map(cardDemands);
  const all = demands.flat();
  const layout = all.length > 0 ? layOutCards(supplyOf(host.pool).cards, all, cluster.meter) : "full";
  return demands.map((own) =>
    own.map((demand) => ({ part: demand.part, slots: typeof layout === "string" ? [] : (layout.get(demand) ?? []) })),
  );
}

function itemsOf(allocation: Allocation, host: PackingHost, run: WorkerRun): AssignedItem[] {
  const held = mergedIn(run.load);
  const cards = cardsOf(allocation, host, held);
  return held.flatMap(({ piece, count }, index) =>
    piece.shape.parts.map(({ times }, part) => ({
      request: piece.job.request,
      bundle: piece.bundle + part,
      replicas: count * times,
      cards: (cards[index] ?? []).filter((demand) => demand.part === part).map(({ slots }) => slots),
    })),
  );
}

/** By pool, then by worker. */
export function listAssignments(allocation: Allocation): WorkerAssignment[] {
  return allocation.cluster.hosts.flatMap((host) =>
    (allocation.runs[host.index] ?? [])
      .filter(({ load }) => load !== EMPTY)
      .map((run) => ({
        pool: host.pool,
        worker: run.start,
        workers: run.workers,
        items: itemsOf(allocation, host, run),
      })),
  );
}

// A second opinion on a placement. It shares `fit` with the packer, and none of the packer's bookkeeping.

const SLACK = 1 + 4e-9;
const MOST_SUBTRACTIONS = 100_000;

/** What one item does to each of some consecutive cards. */
interface CardLoad {
  readonly group: CardGroup;
  readonly from: number;
  readonly to: number;
  readonly share: number;
  readonly streams: number;
}

function cardLoads(
  pool: Pool,
  item: AssignedItem,
  { need: { use }, groups }: CardChoice,
  at: number,
): CardLoad[] | undefined {
  const exclusive = use.kind === "whole" ? use.count : use.kind === "slice" && use.streams > 1 ? 1 : 0;
  const loads: CardLoad[] = [];
  let served = 0;
  for (const { option, card, cards, each } of item.cards[at] ?? []) {
    const group = supplyOf(pool).cards[option.group];
    if (!group || !groups.includes(group) || card + cards > Number(group.count) || cards % (exclusive || 1)) return;
    const share = use.kind === "share" ? use.share : use.kind === "slice" ? use.hbmMB / Number(group.hbmMB) : 1;
    const streams = use.kind === "slice" ? use.streams * each : 0;
    loads.push({ group, from: card, to: card + cards, share: (exclusive ? 1 : share) * each, streams });
    served += (cards * each) / (exclusive || 1);
  }
  return served === item.replicas ? loads : undefined;
}

function cardsHold(loads: readonly CardLoad[]): boolean {
  return loads.every(({ group, from }) => {
    const here = loads.filter((load) => load.group === group && load.from <= from && from < load.to);
    const streams = here.reduce((sum, load) => sum + load.streams, 0);
    return here.reduce((sum, { share }) => sum + share, 0) <= SLACK && !(streams > Number(group.streams) * SLACK);
  });
}

/** Whether Dask's float subtraction lets the tasks start, smallest first or largest first. */
function daskStarts(total: number, takes: readonly (readonly [amount: number, times: number])[]): boolean {
  const sum = takes.reduce((all, [amount, times]) => all + amount * times, 0);
  if (sum < total * (1 - 5e-10)) return true;
  if (Number.isSafeInteger(total) && takes.every(([amount]) => Number.isInteger(amount))) return sum <= total;
  const tasks = takes.reduce((all, [, times]) => all + times, 0);
  const amounts = new Set(takes.map(([amount]) => amount));
  if (amounts.size === 1) return timesSubtracted(total, takes[0]?.[0] ?? 0) >= tasks;
  if (tasks > MOST_SUBTRACTIONS) return false;
  const rising = takes.flatMap(([amount, times]) => new Array<number>(times).fill(amount)).sort((a, b) => a - b);
  return [rising, rising.toReversed()].some((order) => order.reduce((left, amount) => left - amount, total) >= 0);
}

function workerHolds({ pool, items }: WorkerAssignment): boolean {
  const sums = new Map<string, { used: number; total: number }>();
  const add = (key: string, amount: number, total: number): void =>
    void sums.set(key, { used: (sums.get(key)?.used ?? 0) + amount, total });
  const subtracted = new Map<string, [number, number][]>();
  const loads: CardLoad[] = [];
  for (const item of items) {
    const task = item.request.tasks[item.bundle];
    const result = task && serves(pool, item.request) ? fit(task, pool) : undefined;
    if (!task || result?.kind !== "fits" || item.replicas > (task.mostPerWorker ?? Infinity)) return false;
    if (task.threaded) add("threads", item.replicas, pool.nthreads === "unknown" ? 1 : (pool.nthreads ?? Infinity));
    let cardTakes = 0;
    for (const take of result.takes) {
      if (take.kind === "cards") {
        const own = cardLoads(pool, item, take, cardTakes++);
        if (!own) return false;
        loads.push(...own);
        continue;
      }
      add(`=${take.resource}`, take.amount * item.replicas, Number(pool.resources.get(take.resource)?.amount));
      if (take.need.kind !== "named") add(take.need.kind, take.amount * item.replicas, take.total);
      const term: [number, number] = [take.amount, item.replicas];
      if (!task.threaded || take.amount === 0 || subtracted.get(take.resource)?.push(term)) continue;
      subtracted.set(take.resource, [term]);
    }
  }
  for (const { group, from, to, share } of loads) add(`=${group.name}`, (to - from) * share, countedAs(pool, group));
  return (
    cardsHold(loads) &&
    [...sums.values()].every(({ used, total }) => used <= total * SLACK) &&
    [...subtracted].every(([name, takes]) => daskStarts(Number(pool.resources.get(name)?.amount), takes))
  );
}

function countedAs(pool: Pool, group: CardGroup): number {
  return Number(pool.resources.get(group.name)?.amount);
}

/** Whether a request has the copies that are claimed for it, laid out as its strategy demands. */
function requestHolds(
  request: Request,
  copies: number,
  homes: readonly (readonly [WorkerAssignment, AssignedItem[]])[],
): boolean {
  const { tasks, strategy } = request;
  const group = request.bundled === true || tasks.length > 1;
  const totals = tasks.map(() => 0);
  for (const [{ workers }, items] of homes) {
    for (const { bundle, replicas } of items) totals[bundle] = (totals[bundle] ?? 0) + workers * replicas;
    const held = items.reduce((sum, { replicas }) => sum + replicas, 0);
    // By König's theorem, no more bundles on a worker than there are copies means that each copy's can be kept apart.
    if (strategy === "STRICT_SPREAD" && held > (group ? copies : 1)) return false;
    const whole = group ? items.every(({ replicas }) => replicas * tasks.length === held) : held === copies;
    if (strategy === "STRICT_PACK" && !whole) return false;
  }
  const gang = request.gang === true || strategy?.startsWith("STRICT") === true;
  const wanted = Math.min(request.replicas, request.mostCopies ?? Infinity);
  return totals.every((total) => total === copies) && copies <= wanted && (!gang || copies === 0 || copies === wanted);
}

/**
 * Whether the assignments, in the order of their workers, place exactly the claimed copies and overfill nothing.
 * `sizes` stands in for the pools' own numbers of workers.
 */
export function verify(
  assignments: readonly WorkerAssignment[],
  claimed: ReadonlyMap<Request, number>,
  sizes?: ReadonlyMap<Pool, number>,
): boolean {
  const next = new Map<Pool, number>();
  const homes = new Map<Request, Map<WorkerAssignment, AssignedItem[]>>();
  for (const assignment of assignments) {
    const { pool, worker, workers, items } = assignment;
    const available = sizes?.get(pool) ?? Math.max(mostWorkers(pool), +hasWorkers(pool));
    if (worker < (next.get(pool) ?? 0) || worker + workers > available || !workerHolds(assignment)) return false;
    next.set(pool, worker + workers);
    for (const item of items) {
      const own = homes.get(item.request) ?? new Map<WorkerAssignment, AssignedItem[]>();
      if (!own.get(assignment)?.push(item)) own.set(assignment, [item]);
      homes.set(item.request, own);
    }
  }
  return (
    [...homes.keys()].every((request) => claimed.has(request)) &&
    [...claimed].every(([request, copies]) => requestHolds(request, copies, [...(homes.get(request) ?? [])]))
  );
}
