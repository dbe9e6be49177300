import { fillWorker, type RemainingDemand, checkedMix } from "./fill-worker.js";
import type { PackingProblem } from "./job.js";
import type { Mix, PieceKind, WorkerBlock } from "./kinds.js";
import { startBudget, WORK } from "./meter.js";
import type { WorkerTable } from "./worker-table.js";

/** Numbers from 0 to 1. The sequence is the same on every run, so the searches that use it are too. */
function seededRandom(): () => number {
  let state = 0x2545f491;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 1) / 2 ** 31;
  };
}

/** Some workers with what they hold, and by kind what found no room. */
interface Round {
  readonly blocks: readonly WorkerBlock[];
  readonly left: Float64Array;
}

/** Each worker keeps the best of this many fillings. */
const TRIES = 4;
/** About how much dearer a kind becomes after a round that placed none of it. */
const RAISE = 0.3;

/** Each kind's share of the whole cluster's resources. A kind that takes nothing scarce still has a price. */
function sharePrices(kinds: readonly PieceKind[]): Float64Array {
  const least = (kinds[0]?.size || 1) / 1e4;
  return Float64Array.from(kinds, ({ size }) => Math.max(size, least));
}

/** Subtracts the pieces that a block of workers holds from those that are left. */
export function subtractBlock(left: Float64Array, { mix, workers }: WorkerBlock): void {
  for (const { eligible, count } of mix) {
    const { index } = eligible.kind;
    left[index] = Math.max(0, (left[index] ?? 0) - count * workers);
  }
}

/** How many workers take one mix in a row: a part of what it could serve, so that counts stay counts. */
export function countRepeats(mix: Mix, left: Float64Array): number {
  const times = mix.reduce(
    (least, { eligible, count }) => Math.min(least, (left[eligible.kind.index] ?? 0) / count),
    Infinity,
  );
  return Math.max(1, Math.floor(times / 3));
}

/** Adds, by kind, the pieces that some empty workers of a host could hold. */
function addPlaces(places: Float64Array, { eligibles, most }: WorkerTable, workers: number): void {
  for (const [row, { kind }] of eligibles.entries()) {
    places[kind.index] = (places[kind.index] ?? 0) + ((most[row] ?? 0) * workers || 0);
  }
}

/** A round that takes longer is given up, and what it has not reached is left over. */
const MOST_WORK = 4 * WORK.full;

/** Fills the workers one at a time. A kind that is running out of workers that could take it bids higher. */
function fillInTurn(start: RemainingDemand, tables: readonly WorkerTable[]): Round {
  const demand = { ...start, left: start.left.slice(), prices: start.prices.slice() };
  const { left, prices, cluster } = demand;
  const remaining = startBudget(cluster.meter, MOST_WORK);
  const places = new Float64Array(left.length);
  for (const table of tables) addPlaces(places, table, table.host.workers);
  const blocks: WorkerBlock[] = [];
  for (const table of tables) {
    const { host } = table;
    let unused = host.workers;
    while (unused > 0 && remaining() > 0) {
      for (let at = 0; at < left.length; at++) {
        const strain = Math.min(1, (left[at] ?? 0) / (places[at] || 1));
        prices[at] = (start.prices[at] ?? 0) * (1 + 4 * strain * strain * strain * strain);
      }
      const mix = checkedMix(cluster, fillWorker(demand, table, TRIES));
      if (mix.length === 0) break;
      const block = { host, mix, workers: Math.min(Math.ceil(unused / 4), countRepeats(mix, left)) };
      blocks.push(block);
      subtractBlock(left, block);
      addPlaces(places, table, -block.workers);
      unused -= block.workers;
      cluster.meter.steps += 300 + left.length * 3;
    }
    if (unused < Infinity) addPlaces(places, table, -unused);
  }
  return { blocks, left };
}

/** The hosts that can run least go first, so that the others keep their room for what only they can run. */
function narrowestFirst(tables: readonly WorkerTable[]): WorkerTable[] {
  const reach = ({ eligibles }: WorkerTable): number =>
    eligibles.reduce((sum, { kind }) => sum + kind.size * kind.count, 0);
  return tables.toSorted(
    (a, b) => +(a.host.workers === Infinity) - +(b.host.workers === Infinity) || reach(a) - reach(b),
  );
}

export const isDone = ({ left }: Round): boolean => left.every((count) => count === 0);

/**
 * Fills all the workers again and again, each time with higher prices for what was left over. It ends with a round
 * that leaves nothing, after `most` rounds, or when the work is spent.
 */
export function* roundsByPrice(
  start: RemainingDemand,
  tables: readonly WorkerTable[],
  work: number,
  most: number,
): Generator<Round> {
  const remaining = startBudget(start.cluster.meter, work);
  const prices = start.prices.slice();
  const ordered = narrowestFirst(tables);
  for (let turn = 0; turn === 0 || (turn < most && remaining() > 0); turn++) {
    const round = fillInTurn({ ...start, prices }, ordered);
    yield round;
    if (isDone(round)) return;
    for (const [at, count] of round.left.entries()) {
      const rise = count > 0 ? RAISE * (0.2 + count / (start.left[at] ?? 1)) * (0.5 + start.random()) : 0;
      prices[at] = Math.min(1e100, (prices[at] ?? 0) * (1 + rise));
    }
  }
}

export function initialDemand({ cluster }: PackingProblem, kinds: readonly PieceKind[]): RemainingDemand {
  return {
    cluster,
    left: Float64Array.from(kinds, ({ count }) => count),
    prices: sharePrices(kinds),
    random: seededRandom(),
  };
}
