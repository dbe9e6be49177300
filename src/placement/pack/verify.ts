// A packing as plain assignments, and a second opinion on them. That shares fit/ with the packer, and none of its bookkeeping.
import { totalReplicas } from "../../model/assignment.js";
import { addTo, append, groupBy, sum } from "../../model/lists.js";
import { hasWorkers, mostWorkers, type Pool } from "../../model/pool.js";
import { type Request, serves } from "../../model/request.js";
import { type CardChoice, type CardDemand, type CardRack, type CardSlot, layOutCards } from "../fit/cards.js";
import { subtractsAll } from "../fit/division.js";
import { fit } from "../fit/fit.js";
import type { Meter } from "../search.js";
import { busyRuns, cardDemands, copiesPlaced, type Held, mergedIn, type Packing } from "./allocation.js";
import { isGang, isGroup, wantedCopies, type WorkerCounts } from "./problem.js";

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

/** For each entry of one worker's load, an item for each of its tasks. */
export function listItems(held: readonly Held[], meter: Meter): AssignedItem[][] {
  const demands = held.map(cardDemands);
  const layout = demands.some((own) => own.length > 0) ? layOutCards(demands.flat(), meter) : "full";
  const slotsOf = (demand: CardDemand): CardSlot[] => (typeof layout === "string" ? [] : (layout.get(demand) ?? []));
  return held.map(({ piece: { job, shape, bundle }, count }, index) =>
    shape.tasks.map((_, task) => ({
      request: job.request,
      bundle: bundle + task,
      replicas: count * shape.times,
      cards: (demands[index] ?? []).filter((demand) => demand.task === task).map(slotsOf),
    })),
  );
}

/** The assignments of a packing, by pool and worker, if the verifier agrees. `fleet` replaces the pools' own numbers of workers. */
export function verified(packing: Packing, fleet?: WorkerCounts): WorkerAssignment[] | undefined {
  const { hosts, meter } = packing.allocation.cluster;
  const assignments = hosts.flatMap((host) =>
    busyRuns(packing.allocation, host).map(({ start, workers, load }) => {
      return { pool: host.pool, worker: start, workers, items: listItems(mergedIn(load), meter).flat() };
    }),
  );
  const claimed = new Map(Array.from(packing.placed.keys(), (job) => [job.request, copiesPlaced(packing, job)]));
  const sizes = fleet && new Map(hosts.map(({ pool, index }) => [pool, fleet[index] ?? 0]));
  meter.steps += sum(assignments, ({ items }) => items.length * 400);
  return verify(assignments, claimed, sizes) ? assignments : undefined;
}

const SLACK = 1 + 4e-9;

/** What some copies take of each of some consecutive cards. */
type CardLoad = CardRack[number];

/** What one need of an item takes of the cards in its slots; undefined if those do not serve all its copies. */
function listCardLoads(slots: readonly CardSlot[], { options }: CardChoice, replicas: number): CardLoad[] | undefined {
  const loads: CardLoad[] = [];
  let served = 0;
  for (const {
    option: { group },
    card,
    cards,
    each,
  } of slots) {
    const needed = options.find((option) => option.group === group);
    if (!needed || card + cards > Number(group.count) || cards % needed.cards) return undefined;
    loads.push({ group, card, cards, share: needed.share * each, streams: needed.streams * each });
    served += (cards / needed.cards) * each;
  }
  return served === replicas ? loads : undefined;
}

function workerHolds({ pool, items }: WorkerAssignment): boolean {
  const sums = new Map<string, { used: number; total: number }>();
  const add = (key: string, amount: number, total: number): void =>
    void sums.set(key, { used: (sums.get(key)?.used ?? 0) + amount, total });
  const totalOf = (name: string): number => Number(pool.resources.get(name)?.amount);
  const subtracted = new Map<string, Map<number, number>>();
  const loads: CardLoad[] = [];
  for (const { request, bundle, replicas, cards } of items) {
    const task = request.tasks[bundle];
    const result = task && serves(pool, request) ? fit(task, pool) : undefined;
    if (!task || result?.kind !== "fits" || replicas > (task.mostPerWorker ?? Infinity)) return false;
    if (task.threaded) add("threads", replicas, pool.nthreads === "unknown" ? 1 : (pool.nthreads ?? Infinity));
    for (const [at, choice] of result.takes.filter((take) => take.kind === "cards").entries()) {
      const own = listCardLoads(cards[at] ?? [], choice, replicas);
      if (!own) return false;
      loads.push(...own);
    }
    for (const { need, resource, amount, total } of result.takes.filter((take) => take.kind === "amount")) {
      add(`=${resource}`, amount * replicas, totalOf(resource));
      if (need.kind !== "named") add(need.kind, amount * replicas, total);
      const times = subtracted.get(resource) ?? new Map<number, number>();
      if (task.threaded && amount > 0) addTo(times, amount, replicas);
      subtracted.set(resource, times);
    }
  }
  const cardHolds = ({ group, card }: CardLoad): boolean => {
    const here = loads.filter((load) => load.group === group && load.card <= card && card < load.card + load.cards);
    return (
      sum(here, ({ share }) => share) <= SLACK && !(sum(here, ({ streams }) => streams) > Number(group.streams) * SLACK)
    );
  };
  for (const { group, cards, share } of loads) add(`=${group.name}`, cards * share, totalOf(group.name));
  return (
    loads.every(cardHolds) &&
    [...sums.values()].every(({ used, total }) => used <= total * SLACK) &&
    [...subtracted].every(([name, times]) => subtractsAll(totalOf(name), times) === "fits")
  );
}

/** Whether a request has the copies that are claimed for it, laid out as its strategy demands. `homes` hold only its items. */
function requestHolds(request: Request, copies: number, homes: readonly WorkerAssignment[]): boolean {
  const { tasks, strategy } = request;
  const totals = tasks.map(() => 0);
  for (const { workers, items } of homes) {
    for (const { bundle, replicas } of items) totals[bundle] = (totals[bundle] ?? 0) + workers * replicas;
    const held = totalReplicas(items);
    // By König's theorem, no more bundles on a worker than there are copies means that each copy's can be kept apart.
    if (strategy === "STRICT_SPREAD" && held > (isGroup(request) ? copies : 1)) return false;
    const whole = isGroup(request) ? items.every(({ replicas }) => replicas * tasks.length === held) : held === copies;
    if (strategy === "STRICT_PACK" && !whole) return false;
  }
  const wanted = wantedCopies(request);
  return (
    totals.every((total) => total === copies) &&
    (copies === wanted || copies === 0 || (copies < wanted && !isGang(request)))
  );
}

/** Whether the assignments, in the order of their workers, place exactly the claimed copies and overfill nothing. */
export function verify(
  assignments: readonly WorkerAssignment[],
  claimed: ReadonlyMap<Request, number>,
  sizes?: ReadonlyMap<Pool, number>,
): boolean {
  const next = new Map<Pool, number>();
  const homes = new Map<Request, WorkerAssignment[]>();
  for (const assignment of assignments) {
    const { pool, worker, workers } = assignment;
    const available = sizes?.get(pool) ?? Math.max(mostWorkers(pool), +hasWorkers(pool));
    if (worker < (next.get(pool) ?? 0) || worker + workers > available || !workerHolds(assignment)) return false;
    next.set(pool, worker + workers);
    for (const [request, items] of groupBy(assignment.items, (item) => item.request))
      append(homes, request, { ...assignment, items });
  }
  return (
    [...homes.keys()].every((request) => claimed.has(request)) &&
    [...claimed].every(([request, copies]) => requestHolds(request, copies, homes.get(request) ?? []))
  );
}
