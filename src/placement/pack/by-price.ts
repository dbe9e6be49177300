// Filling by price: each worker takes the kinds that are worth most for their room, and what is left over gets dearer.
import { addTo, lowest, memoized, sum } from "../../model/lists.js";
import { supplyOf } from "../../model/supply.js";
import { type CardRack, emptyRack, takeCards } from "../fit/cards.js";
import { largestPassing, startBudget, WORK } from "../search.js";
import { cardDemands, EMPTY, holdsWith, withHeld } from "./allocation.js";
import {
  type KindHeld,
  roomForKind,
  type TabledProblem,
  withCount,
  type WorkerBlock,
  type WorkerTable,
} from "./kinds.js";
import { workersIn } from "./problem.js";

/** A packing in the making. */
export interface Draft {
  readonly problem: TabledProblem;
  readonly blocks: WorkerBlock[];
  /** By kind: the pieces that are still to be placed, and what placing one is worth. */
  readonly left: Float64Array;
  readonly prices: Float64Array;
  /** By host: the workers that hold nothing yet. */
  readonly unused: number[];
  /** Numbers from 0 to 1. The sequence is the same on every run, so the searches that use it are too. */
  readonly random: () => number;
}

/** A kind's first price is its share of the whole cluster's resources. One that takes nothing scarce still has a price. */
export function startDraft(problem: TabledProblem): Draft {
  const { kinds } = problem;
  let state = 0x2545f491;
  const random = (): number => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 1) / 2 ** 31;
  };
  const prices = Float64Array.from(kinds, ({ size }) => Math.max(size, (kinds[0]?.size || 1) / 1e4));
  return {
    problem,
    blocks: [],
    left: Float64Array.from(kinds, ({ count }) => count),
    prices,
    unused: workersIn(problem),
    random,
  };
}

export function copyDraft(draft: Draft): Draft {
  const { blocks, left, prices, unused } = draft;
  return { ...draft, blocks: blocks.slice(), left: left.slice(), prices: prices.slice(), unused: unused.slice() };
}

export const isDone = ({ left }: Draft): boolean => left.every((count) => count === 0);

export function addBlock({ blocks, left, unused }: Draft, block: WorkerBlock): void {
  const { host, mix, workers } = block;
  blocks.push(block);
  unused[host.index] = (unused[host.index] ?? 0) - workers;
  for (const { kind, count } of mix) left[kind.index] = Math.max(0, (left[kind.index] ?? 0) - count * workers);
}

/** Gives a mix to a part of the workers that it could fill, so that counts stay counts. Returns their number. */
export function repeatMix(draft: Draft, filled: WorkerBlock, most: number): number {
  const times = lowest(filled.mix, ({ kind, count }) => (draft.left[kind.index] ?? 0) / count);
  const workers = Math.min(most, Math.max(1, Math.floor(times / 3)));
  addBlock(draft, { ...filled, workers });
  return workers;
}

export function valueOf({ mix }: WorkerBlock, prices: Float64Array): number {
  return sum(mix, ({ kind, count }) => count * (prices[kind.index] ?? 0));
}

/** Gives cards to as many as it can of some pieces, and returns how many. It never moves what it has placed. */
function giveCards(rack: CardRack, row: KindHeld, wanted: number): number {
  const [only, other] = row.footprint.cards;
  if (only?.count === 1 && !other) return wanted - takeCards(rack, { count: wanted, options: only.options });
  const takeAll = (from: CardRack, count: number): boolean =>
    cardDemands(withCount(row, count)).every((demand) => takeCards(from, demand) === 0);
  const count = largestPassing(wanted, (some) => takeAll([...rack], some));
  takeAll(rack, count);
  return count;
}

const FULL_WITH_SLACK = 1 + 1e-12;
/** A piece of which many fit is taken this part of them at a time. */
const BATCH = 1 / 6;

/** Takes next, again and again, the piece with the best price over the largest share that it takes of the free room. */
function fillOnce({ problem, left, prices, random }: Draft, table: WorkerTable, noise: number): WorkerBlock {
  const { rows, width, shares, host } = table;
  const free = new Float64Array(width).fill(FULL_WITH_SLACK);
  const inverse = new Float64Array(width);
  const open: { readonly row: KindHeld; readonly offset: number; readonly bid: number; wanted: number }[] = [];
  for (let at = 0, row; (row = rows[at]); at++) {
    const wanted = Math.min(left[row.kind.index] ?? 0, row.count);
    if (wanted >= 1)
      open.push({ row, offset: at * width, bid: (prices[row.kind.index] ?? 0) * (1 + noise * random()), wanted });
  }
  const counts = new Map<KindHeld, number>();
  const rack = emptyRack(supplyOf(host.pool).cards);
  let looks = rows.length;
  for (let live = open.length; live > 0;) {
    for (let at = 0; at < width; at++) inverse[at] = 1 / Math.max(free[at] ?? 0, 1e-300);
    let bestShare = 1;
    let kept = 0;
    let best: (typeof open)[number] | undefined;
    looks += live + 20;
    for (let at = 0, one; at < live && (one = open[at]); at++) {
      let share = 1e-300;
      for (let measure = 0; measure < width; measure++) {
        const part = (shares[one.offset + measure] ?? 0) * (inverse[measure] ?? 0);
        if (part > share) share = part;
      }
      if (share > 1 || one.wanted === 0) continue;
      if (kept++ < at) open[kept - 1] = one;
      if (best && one.bid * bestShare <= best.bid * share) continue;
      best = one;
      bestShare = share;
    }
    live = kept;
    if (!best) break;
    const { row, offset } = best;
    const { job } = row.piece;
    let count = Math.min(best.wanted, Math.max(1, Math.floor(BATCH / bestShare)));
    if (job.apart)
      count = Math.min(count, job.units - sum(counts, ([{ piece }, held]) => (piece.job === job ? held : 0)));
    if (count > 0 && row.footprint.cards.length > 0) count = giveCards(rack, row, count);
    best.wanted = count > 0 ? best.wanted - count : 0;
    addTo(counts, row, count);
    for (let at = 0; at < width; at++) free[at] = (free[at] ?? 0) - count * (shares[offset + at] ?? 0);
  }
  problem.cluster.meter.steps += 100 + (looks * (width + 2)) / 3;
  return { host, workers: 1, mix: Array.from(counts, ([row, count]) => withCount(row, count)) };
}

/** How far chance may raise a price: in a worker's first filling, and in the others. */
const NOISE = { first: 0.02, later: 0.2 } as const;

/** The most valuable of some fillings of one worker, each with its own noise on the prices. It is yet to be `checked`. */
export function fillWorker(draft: Draft, table: WorkerTable, tries: number): WorkerBlock {
  let best = fillOnce(draft, table, NOISE.first);
  for (let attempt = 1; attempt < tries && best.mix.length > 0; attempt++) {
    const filled = fillOnce(draft, table, NOISE.later);
    if (valueOf(filled, draft.prices) > valueOf(best, draft.prices)) best = filled;
  }
  return best;
}

/** As much of a filling as the exact checks of rounding and of cards let a worker hold. */
export function checked({ problem: { cluster } }: Draft, filled: WorkerBlock): WorkerBlock {
  cluster.meter.steps += 50 * filled.mix.length;
  if (holdsWith(cluster, filled.host, EMPTY, filled.mix)) return filled;
  let load = EMPTY;
  const mix = filled.mix.flatMap((row) => {
    const held = withCount(row, roomForKind(cluster, filled.host, load, row, row.count));
    if (held.count > 0) load = withHeld(load, held);
    return held.count > 0 ? held : [];
  });
  return { ...filled, mix };
}

/** Each worker keeps the best of this many fillings. */
const TRIES = 4;
/** A round that takes longer is given up, and what it has not reached is left over. */
const MOST_WORK = 4 * WORK.full;

/** Fills the workers one at a time. A kind that is running out of workers that could take it bids higher. */
function fillInTurn(start: Draft, tables: readonly WorkerTable[]): Draft {
  const draft = copyDraft(start);
  const { left, prices, unused } = draft;
  const { meter } = draft.problem.cluster;
  const remaining = startBudget(meter, MOST_WORK);
  const unusedOf = ({ host }: WorkerTable): number => unused[host.index] ?? 0;
  // By kind: the pieces that the workers still to come could hold.
  const places = new Float64Array(left.length);
  const addPlaces = ({ rows }: WorkerTable, workers: number): void => {
    for (const { kind, count } of rows) places[kind.index] = (places[kind.index] ?? 0) + (count * workers || 0);
  };
  for (const table of tables) addPlaces(table, unusedOf(table));
  for (const table of tables) {
    while (unusedOf(table) > 0 && remaining() > 0) {
      for (let at = 0; at < left.length; at++) {
        const strain = Math.min(1, (left[at] ?? 0) / (places[at] || 1));
        prices[at] = (start.prices[at] ?? 0) * (1 + 4 * strain * strain * strain * strain);
      }
      const filled = checked(draft, fillWorker(draft, table, TRIES));
      if (filled.mix.length === 0) break;
      addPlaces(table, -repeatMix(draft, filled, Math.ceil(unusedOf(table) / 4)));
      meter.steps += 300 + left.length * 3;
    }
    if (unusedOf(table) < Infinity) addPlaces(table, -unusedOf(table));
  }
  return draft;
}

/** About how much dearer a kind becomes after a round that placed none of it. */
const RAISE = 0.3;

/**
 * Fills all the workers again and again, each time with higher prices for what was left over. It ends with a round
 * that leaves nothing, after `most` rounds, or when the work is spent.
 */
export function* roundsByPrice(start: Draft, work: number, most: number): Generator<Draft> {
  const remaining = startBudget(start.problem.cluster.meter, work);
  const prices = start.prices.slice();
  // The hosts that can run least go first, so that the others keep their room for what only they can run.
  const reach = memoized(({ rows }: WorkerTable) => sum(rows, ({ kind }) => kind.size * kind.count));
  const isEndless = ({ host }: WorkerTable): number => +(start.unused[host.index] === Infinity);
  const tables = start.problem.tables.toSorted((a, b) => isEndless(a) - isEndless(b) || reach(a) - reach(b));
  for (let turn = 0; turn === 0 || (turn < most && remaining() > 0); turn++) {
    const round = fillInTurn({ ...start, prices }, tables);
    yield round;
    if (isDone(round)) return;
    for (const [at, count] of round.left.entries()) {
      const rise = count > 0 ? RAISE * (0.2 + count / (start.left[at] ?? 1)) * (0.5 + start.random()) : 0;
      prices[at] = Math.min(1e100, (prices[at] ?? 0) * (1 + rise));
    }
  }
}
