// A packing as a report's rows: where each request is, and what each pool holds.
import type { ScopedRequest } from "../../model/assessment.js";
import {
  type PoolLabel,
  poolLabelOf,
  type ReportAssignment,
  type RequestCopies,
  type RequestLabel,
  requestLabelOf,
  requestNamer,
} from "../../model/assignment.js";
import { groupBy, memoized, sum } from "../../model/lists.js";
import type { Pool } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import type {
  Placement,
  PoolUse,
  RequestOutcome,
  SharedCards,
  WorkerGroup,
  WorkerRange,
} from "../../model/simulation.js";
import { type CardGroup, supplyOf } from "../../model/supply.js";
import { quote } from "../../model/wording.js";
import type { CardSlot } from "../fit/cards.js";
import { TOLERANCE } from "../fit/division.js";
import {
  type Allocation,
  busyRuns,
  copiesLeft,
  countWorkers,
  EMPTY,
  type Held,
  type Load,
  mergedIn,
  type Packing,
  roomForPiece,
  shortJobs,
  type WorkerRun,
} from "../pack/allocation.js";
import { amountIn, cardsCountedBy, type Column, type PackingCluster } from "../pack/cluster.js";
import { isGroup, type JobPiece, type PackingProblem, piecesIn } from "../pack/problem.js";
import { type AssignedItem, listItems, type WorkerAssignment } from "../pack/verify.js";

/** How the rows of one cluster's report refer to its requests and pools. */
export interface Labeller {
  readonly cluster: string | undefined;
  readonly request: (request: Request) => RequestLabel;
  readonly pool: (pool: Pool) => PoolLabel;
  /** For a sentence: in quotes, with its place if it has a namesake. */
  readonly quoted: (request: Request) => string;
}

export function labeller(cluster: string | undefined, requests: readonly ScopedRequest[]): Labeller {
  const labelOf = memoized((request: Request) => requestLabelOf(request, cluster));
  const name = requestNamer(requests.map(({ request }) => labelOf(request)));
  const quoted = (request: Request): string => quote(request.name) + name(labelOf(request)).slice(request.name.length);
  return { cluster, request: labelOf, pool: (pool) => poolLabelOf(pool, cluster), quoted };
}

/** The copies of each request that a packing leaves waiting. */
export function waitingIn(problem: PackingProblem, packing: Packing, label: Labeller): RequestCopies[] {
  return shortJobs(problem, packing).map((job) => ({
    ...label.request(job.request),
    replicas: copiesLeft(packing, job),
  }));
}

/** A worker's cards are numbered from 0, in the order of its pool's models. */
function firstCardOf(pool: Pool, { name }: CardGroup): number {
  const { cards } = supplyOf(pool);
  const before = cards.findIndex((group) => group.name === name);
  return sum(cards.slice(0, before), ({ count }) => Number(count) || 0);
}

const MOST_CARDS_LISTED = 1024;

function cardNumbers(pool: Pool, { cards: slots }: AssignedItem): number[] {
  const numbers = new Set<number>();
  for (const { option, card, cards } of slots.flat()) {
    const first = firstCardOf(pool, option.group) + card;
    for (let at = 0; at < cards && numbers.size < MOST_CARDS_LISTED; at++) numbers.add(first + at);
  }
  return [...numbers].sort((a, b) => a - b);
}

/** Some runs of workers that are in order, with those that touch joined. */
function joinRanges(runs: readonly Pick<WorkerRun, "start" | "workers">[]): WorkerRange[] {
  const ranges: [number, number][] = [];
  for (const { start, workers } of runs) {
    const last = ranges.at(-1);
    if (last && last[1] + 1 >= start) last[1] = Math.max(last[1], start + workers - 1);
    else ranges.push([start, start + workers - 1]);
  }
  return ranges;
}

type Listing = Pick<Placement, "assignments"> & Pick<RequestOutcome, "where">;

/** Where each request is, with neighbouring workers that hold the same of it joined. */
export function listByRequest(assignments: readonly WorkerAssignment[], label: Labeller): Map<Request, Listing> {
  const all = assignments.flatMap(({ pool, worker, workers, items }) =>
    items.map((item) => ({ pool, start: worker, workers, item })),
  );
  const listings = new Map<Request, Listing>();
  for (const [request, own] of groupBy(all, ({ item }) => item.request)) {
    const rows: ReportAssignment[] = [];
    let previous: (typeof all)[number] | undefined;
    for (const one of own.toSorted((a, b) => a.item.bundle - b.item.bundle)) {
      const { pool, start: worker, workers, item } = one;
      const [cards, last, { bundle, replicas }] = [cardNumbers(pool, item), rows.at(-1), item];
      const adjoins =
        previous?.pool === pool && previous.item.bundle === bundle && previous.start + previous.workers === worker;
      if (adjoins && last?.replicas === replicas && last.cards.join() === cards.join())
        rows[rows.length - 1] = { ...last, workers: last.workers + workers };
      else
        rows.push({
          ...label.request(request),
          ...label.pool(pool),
          worker,
          workers,
          replicas,
          cards,
          ...(isGroup(request) && { bundle }),
        });
      previous = one;
    }
    const where = Array.from(
      groupBy(own, ({ pool }) => pool),
      ([pool, runs]) => ({ ...label.pool(pool), ranges: joinRanges(runs) }),
    );
    listings.set(request, { assignments: rows, where });
  }
  return listings;
}

/** What is free of the cards that one worker's slots share. */
function listSharedCards(pool: Pool, slots: readonly CardSlot[]): SharedCards[] {
  return supplyOf(pool).cards.flatMap((group) => {
    const own = slots.filter(({ option }) => option.group === group && option.share < 1);
    const edges = [...new Set(own.flatMap(({ card, cards }) => [card, card + cards]))].sort((a, b) => a - b);
    return edges.flatMap((from, at) => {
      const here = own.filter(({ card, cards }) => card <= from && from < card + cards);
      const free = Math.max(0, 1 - sum(here, ({ option, each }) => option.share * each));
      const freeMB = typeof group.hbmMB === "number" ? Math.round(free * group.hbmMB) : null;
      const [card, cards] = [firstCardOf(pool, group) + from, (edges[at + 1] ?? from) - from];
      return here.length > 0 ? { card, cards, model: group.model, free: Number(free.toFixed(9)), freeMB } : [];
    });
  });
}

/** A resource to show, and how to read what some pieces take of it. */
interface Gauge {
  readonly name: string;
  readonly each: number;
  readonly column: Column | undefined;
  /** The card group that it counts, if it is one of several and so has no column of its own. */
  readonly group?: CardGroup;
}

const MOST_GAUGES = 12;

function listGauges({ columns }: PackingCluster, pool: Pool): Gauge[] {
  const gauges: Gauge[] = [];
  for (const [name, { amount }] of pool.resources) {
    const column = columns.get(`=${name}`);
    const describesCards = /^[GN]PU\/.*\/(HBM|stream|latency)$/.test(name) || name === "shared_memory_num";
    const [group] = supplyOf(pool).cards.length > 1 && name.includes("/") ? cardsCountedBy(pool, name) : [];
    if (typeof amount === "number" && amount > 0 && (column || !describesCards))
      gauges.push({ name, each: amount, column, group });
  }
  const column = columns.get("threads");
  if (typeof pool.nthreads === "number" && column) gauges.push({ name: "threads", each: pool.nthreads, column });
  return gauges.length > MOST_GAUGES ? gauges.filter((gauge) => gauge.column) : gauges;
}

function measureUse({ column, group }: Gauge, { footprint, count }: Held, slots: readonly CardSlot[]): number {
  if (!group || slots.length === 0) return amountIn(footprint.amounts, column) * count;
  return sum(slots, ({ option, cards, each }) => (option.group === group ? cards * each * option.share : 0));
}

export const tidyAmount = (amount: number): number =>
  Number.isInteger(amount) ? amount : Number(amount.toPrecision(12));

/** Trying every request on every worker is quadratic, so a huge problem tries only its smallest. */
const MOST_TRIES = 2_000_000;

export function measureUsage(problem: PackingProblem, allocation: Allocation, label: Labeller): PoolUse[] {
  const { cluster } = problem;
  const numbers = new Map(piecesIn(problem).map((piece, index) => [piece, index]));
  const bulk = memoized(({ shape }: JobPiece) => sum(shape.asks, ({ amount }) => Math.log1p(amount)));
  const samples = [
    ...new Map(piecesIn(problem).map((piece) => [piece.shape, { ...piece, mostPerWorker: Infinity }])).values(),
  ]
    .sort((a, b) => bulk(a) - bulk(b))
    .slice(0, Math.max(100, MOST_TRIES / (1 + sum(allocation.runs, (own) => own?.length ?? 0))));
  const heldOn = (load: Load): Held[] =>
    mergedIn(load).sort((a, b) => (numbers.get(a.piece) ?? 0) - (numbers.get(b.piece) ?? 0));
  const describeLoad = ({ load }: WorkerRun): string =>
    heldOn(load)
      .map(({ piece, count }) => `${numbers.get(piece)}×${count}`)
      .join();
  return cluster.hosts.map((host) => {
    const gauges = listGauges(cluster, host.pool);
    const closed = new Set<WorkerGroup>();
    const groups = Array.from(groupBy(busyRuns(allocation, host), describeLoad).values(), (runs) => {
      const load = runs[0]?.load ?? EMPTY;
      const held = heldOn(load);
      const slots = listItems(held, cluster.meter).map((items) => items.flatMap(({ cards }) => cards.flat()));
      const holds = held.map((one, index) => ({
        ...label.request(one.piece.job.request),
        ...(one.piece.job.pieces.length > 1 && { bundle: one.piece.bundle }),
        replicas: one.count * one.piece.job.copiesPerUnit,
        uses: gauges.map((gauge) => tidyAmount(measureUse(gauge, one, slots[index] ?? []))),
      }));
      const group = {
        ranges: joinRanges(runs),
        workers: countWorkers(runs),
        holds,
        sharedCards: listSharedCards(host.pool, slots.flat()),
      };
      if (!samples.some((piece) => roomForPiece(cluster, host, load, piece, 1) > 0)) closed.add(group);
      return group;
    });
    const [workers, busyWorkers] = [host.workers < Infinity ? host.workers : null, countWorkers(groups)];
    const resources = gauges.map(({ name, each }, index) => {
      const takenOn = ({ holds }: WorkerGroup): number => sum(holds, ({ uses }) => uses[index] ?? 0);
      const used = sum(groups, (group) => takenOn(group) * group.workers);
      const stranded = sum(closed, (group) =>
        takenOn(group) < each * (1 - TOLERANCE) ? (each - takenOn(group)) * group.workers : 0,
      );
      return {
        name,
        each,
        used: tidyAmount(used),
        total: tidyAmount(each * (workers ?? busyWorkers)),
        stranded: tidyAmount(stranded),
      };
    });
    return { ...label.pool(host.pool), workers, adapts: host.pool.adapt !== undefined, busyWorkers, resources, groups };
  });
}
