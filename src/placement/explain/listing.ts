import {
  type PoolLabel,
  poolLabelOf,
  type ReportAssignment,
  type RequestCopies,
  type RequestLabel,
  requestLabelOf,
  requestNamer,
} from "../../model/assignment.js";
import type { Pool } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import type { RequestOutcome, SharedCards, WorkerRange } from "../../model/simulation.js";
import { supplyOf } from "../../model/supply.js";
import { quote } from "../../model/wording.js";
import type { AssignedItem, WorkerAssignment } from "../pack/assignments.js";
import type { CardSlot } from "../pack/card-layout.js";
import type { Packing } from "../pack/greedy.js";
import { isGroup, type PackingProblem } from "../pack/job.js";

/** A worker's cards are numbered from 0, in the order of its pool's models. */
function firstCardOf(pool: Pool, group: number): number {
  return supplyOf(pool)
    .cards.slice(0, group)
    .reduce((sum, { count }) => sum + (Number(count) || 0), 0);
}

/** What is free of the cards that one worker's slots share. */
export function listSharedCards(pool: Pool, slots: readonly CardSlot[]): SharedCards[] {
  return supplyOf(pool).cards.flatMap(({ model, hbmMB }, group) => {
    const own = slots.filter(({ option }) => option.group === group && option.whole === 0);
    const edges = [...new Set(own.flatMap(({ card, cards }) => [card, card + cards]))].sort((a, b) => a - b);
    return edges.flatMap((from, at) => {
      const here = own.filter(({ card, cards }) => card <= from && from < card + cards);
      const free = Math.max(
        0,
        here.reduce((left, { option, each }) => left - option.share * each, 1),
      );
      const freeMB = typeof hbmMB === "number" ? Math.round(free * hbmMB) : null;
      const cards = (edges[at + 1] ?? from) - from;
      return here.length > 0
        ? [{ card: firstCardOf(pool, group) + from, cards, model, free: Number(free.toFixed(9)), freeMB }]
        : [];
    });
  });
}

/** How the rows of one cluster's report refer to its requests and pools. */
export interface Labeller {
  readonly cluster: string | undefined;
  readonly request: (request: Request) => RequestLabel;
  readonly pool: (pool: Pool) => PoolLabel;
  /** For a sentence: in quotes, with its place if it has a namesake. */
  readonly quoted: (request: Request) => string;
}

export function labeller(cluster: string | undefined, requests: readonly Request[]): Labeller {
  const labels = new Map(requests.map((request) => [request, requestLabelOf(request, cluster)]));
  const name = requestNamer([...labels.values()]);
  const labelOf = (request: Request): RequestLabel => labels.get(request) ?? requestLabelOf(request, cluster);
  return {
    cluster,
    request: labelOf,
    pool: (pool) => poolLabelOf(pool, cluster),
    quoted: (request) => quote(request.name) + name(labelOf(request)).slice(request.name.length),
  };
}

/** The copies of each request that a packing leaves waiting. */
export function waitingIn({ jobs }: PackingProblem, { placed }: Packing, label: Labeller): RequestCopies[] {
  return jobs.flatMap((job) => {
    const replicas = (job.units - (placed.get(job) ?? 0)) * job.copiesPerUnit;
    return replicas > 0 ? [{ ...label.request(job.request), replicas }] : [];
  });
}

const MOST_CARDS_LISTED = 1024;

function cardNumbers(pool: Pool, { cards: slots }: AssignedItem): number[] {
  const numbers = new Set<number>();
  for (const { option, card, cards } of slots.flat()) {
    const before = firstCardOf(pool, option.group);
    for (let at = 0; at < cards && numbers.size < MOST_CARDS_LISTED; at++) numbers.add(before + card + at);
  }
  return [...numbers].sort((a, b) => a - b);
}

/** Adds a range to ranges that are in order, joining it to the last if they touch. */
export function extend(ranges: WorkerRange[], first: number, workers: number): void {
  const last = ranges.at(-1);
  if (last && last[1] + 1 >= first) ranges[ranges.length - 1] = [last[0], Math.max(last[1], first + workers - 1)];
  else ranges.push([first, first + workers - 1]);
}

export interface Listing {
  readonly assignments: readonly ReportAssignment[];
  readonly where: RequestOutcome["where"];
}

/** Where each request is, with neighbouring workers that hold the same of it joined. */
export function listByRequest(assignments: readonly WorkerAssignment[], label: Labeller): Map<Request, Listing> {
  const found = new Map<Request, { bundles: ReportAssignment[][]; ranges: Map<Pool, WorkerRange[]> }>();
  for (const { pool, worker, workers, items } of assignments) {
    for (const item of items) {
      const { request, bundle, replicas } = item;
      const own = found.get(request) ?? { bundles: [], ranges: new Map<Pool, WorkerRange[]>() };
      const ranges = own.ranges.get(pool) ?? [];
      const rows = (own.bundles[bundle] ??= []);
      const cards = cardNumbers(pool, item);
      const last = rows.at(-1);
      const poolPath = pool.at.file.path;
      const adjoins =
        ranges.length > 0 &&
        last?.pool === pool.name &&
        last.poolPath === poolPath &&
        last.worker + last.workers === worker;
      if (adjoins && last.replicas === replicas && last.cards.join() === cards.join()) {
        rows[rows.length - 1] = { ...last, workers: last.workers + workers };
      } else {
        const row = { ...label.request(request), ...label.pool(pool), worker, workers, replicas, cards };
        rows.push(isGroup(request) ? { ...row, bundle } : row);
      }
      extend(ranges, worker, workers);
      own.ranges.set(pool, ranges);
      found.set(request, own);
    }
  }
  return new Map(
    Array.from(found, ([request, { bundles, ranges }]) => [
      request,
      {
        assignments: bundles.flat(),
        where: Array.from(ranges, ([pool, own]) => ({ ...label.pool(pool), ranges: own })),
      },
    ]),
  );
}
