import { type CardGroup, supplyOf } from "../../model/supply.js";
import { timesWithin } from "../fit/division.js";
import type { CardDemand, CardOption } from "./card-layout.js";
import type { PackingCluster, PackingHost } from "./cluster.js";
import { addTo, type PackingJob } from "./job.js";
import { holdsMix, type Mix, roomForKind } from "./kinds.js";
import { EMPTY, withHeld } from "./load.js";
import type { WorkerTable } from "./worker-table.js";

/** The cards of a worker that is being filled. Unlike `layOutCards`, it never moves what it has placed. */
export interface CardRack {
  /** By group: the cards that hold nothing. */
  readonly idle: number[];
  readonly streams: readonly number[];
  /** What is left of each card that is shared. */
  readonly shared: { readonly group: number; share: number; streams: number }[];
}

/** A worker with more is left to the searches that treat equal cards as one. */
const MOST_SHARED = 256;

function emptyRack(groups: readonly CardGroup[]): CardRack {
  return {
    idle: groups.map(({ count }) => Number(count) || 0),
    streams: groups.map(({ streams }) => Number(streams) || 0),
    shared: [],
  };
}

/** Takes up to `wanted` copies, of a share only as many as go on the fullest card that has room. */
function takeOption({ idle, streams, shared }: CardRack, option: CardOption, wanted: number): number {
  const { group, whole } = option;
  const unopened = idle[group] ?? 0;
  if (whole > 0) {
    const copies = Math.min(wanted, Math.floor(unopened / whole));
    idle[group] = unopened - copies * whole;
    return copies;
  }
  let best: CardRack["shared"][number] | undefined;
  for (const card of shared) {
    if (card.group !== group || card.share < option.share || card.streams < option.streams) continue;
    if (!best || card.share < best.share) best = card;
  }
  if (!best) {
    if (unopened < 1 || shared.length >= MOST_SHARED) return 0;
    idle[group] = unopened - 1;
    shared.push((best = { group, share: 1 + 1e-12, streams: streams[group] ?? 0 }));
  }
  const copies = Math.min(wanted, timesWithin(best.share, option.share), timesWithin(best.streams, option.streams));
  best.share -= copies * option.share;
  best.streams -= copies * option.streams;
  return copies;
}

function takeDemand(rack: CardRack, { options }: CardDemand, wanted: number): number {
  let left = wanted;
  for (const option of options) {
    for (let taken; left > 0 && (taken = takeOption(rack, option, left)) > 0;) left -= taken;
  }
  return wanted - left;
}

/** Gives cards to as many as it can of `wanted` pieces, each of which makes all the demands. Returns how many. */
function takeCards(rack: CardRack, demands: readonly CardDemand[], wanted: number): number {
  const [only] = demands;
  if (only?.count === 1 && demands.length === 1) return takeDemand(rack, only, wanted);
  for (let pieces = wanted; pieces > 0; pieces = Math.floor(pieces / 2)) {
    const trial = { ...rack, idle: [...rack.idle], shared: rack.shared.map((card) => ({ ...card })) };
    if (demands.some((demand) => takeDemand(trial, demand, demand.count * pieces) < demand.count * pieces)) continue;
    Object.assign(rack, trial);
    return pieces;
  }
  return 0;
}

/** For each kind of piece, how many are still to be placed, and how much placing one is worth. */
export interface RemainingDemand {
  readonly cluster: PackingCluster;
  readonly left: Float64Array;
  readonly prices: Float64Array;
  readonly random: () => number;
}

/** What one worker could hold, and the sum of its prices. */
export interface Filling {
  readonly table: WorkerTable;
  /** The number of pieces for each row of the table. */
  readonly counts: ReadonlyMap<number, number>;
  readonly value: number;
}

const FULL_WITH_SLACK = 1 + 1e-12;
/** How far chance may raise a price: in a worker's first filling, and in the others. */
const NOISE = { first: 0.02, later: 0.2 } as const;
/** A piece of which many fit is taken this part of them at a time. */
const BATCH = 1 / 6;

/** Takes next, again and again, the piece with the best price over the largest share that it takes of the free room. */
function fillOnce({ cluster, left, prices, random }: RemainingDemand, table: WorkerTable, noise: number): Filling {
  const { eligibles, width, shares, most, host } = table;
  const free = new Float64Array(width).fill(FULL_WITH_SLACK);
  const inverse = new Float64Array(width);
  const rows: number[] = [];
  const bids: number[] = [];
  const wanted: number[] = [];
  for (let row = 0, eligible; (eligible = eligibles[row]); row++) {
    const { index } = eligible.kind;
    const count = Math.min(left[index] ?? 0, most[row] ?? 0);
    if (count < 1) continue;
    rows.push(row);
    bids.push((prices[index] ?? 0) * (1 + noise * random()));
    wanted.push(count);
  }
  const counts = new Map<number, number>();
  const ofJob = new Map<PackingJob, number>();
  let rack: CardRack | undefined;
  let value = 0;
  let looks = eligibles.length;
  for (let open = rows.length; open > 0;) {
    for (let at = 0; at < width; at++) inverse[at] = 1 / Math.max(free[at] ?? 0, 1e-300);
    let [best, bestBid, bestShare, kept] = [-1, -1, 1, 0];
    looks += open + 20;
    for (let at = 0; at < open; at++) {
      const row = rows[at] ?? 0;
      let share = 1e-300;
      for (let dimension = 0; dimension < width; dimension++) {
        const part = (shares[row * width + dimension] ?? 0) * (inverse[dimension] ?? 0);
        if (part > share) share = part;
      }
      if (share > 1 || wanted[at] === 0) continue;
      const bid = bids[at] ?? 0;
      if (bid * bestShare > bestBid * share) [best, bestBid, bestShare] = [kept, bid, share];
      rows[kept] = row;
      bids[kept] = bid;
      wanted[kept++] = wanted[at] ?? 0;
    }
    open = kept;
    const row = rows[best] ?? -1;
    const eligible = eligibles[row];
    if (!eligible) break;
    const { job } = eligible.kind.piece;
    const { cards } = eligible.footprint;
    let count = Math.min(wanted[best] ?? 0, Math.max(1, Math.floor(BATCH / bestShare)));
    if (job.apart) count = Math.min(count, job.units - (ofJob.get(job) ?? 0));
    if (cards.length > 0) count = takeCards((rack ??= emptyRack(supplyOf(host.pool).cards)), cards, count);
    wanted[best] = count > 0 ? (wanted[best] ?? 0) - count : 0;
    if (job.apart) addTo(ofJob, job, count);
    addTo(counts, row, count);
    value += count * (prices[eligible.kind.index] ?? 0);
    for (let at = 0; at < width; at++) free[at] = (free[at] ?? 0) - count * (shares[row * width + at] ?? 0);
  }
  cluster.meter.steps += 100 + (looks * (width + 2)) / 3;
  return { table, counts, value };
}

/** The most valuable of some fillings of one worker, each with its own noise on the prices. */
export function fillWorker(demand: RemainingDemand, table: WorkerTable, tries: number): Filling {
  let best = fillOnce(demand, table, NOISE.first);
  for (let attempt = 1; attempt < tries && best.counts.size > 0; attempt++) {
    const filling = fillOnce(demand, table, NOISE.later);
    if (filling.value > best.value) best = filling;
  }
  return best;
}

export function proposedMix({ table: { eligibles }, counts }: Filling): Mix {
  return [...counts].flatMap(([row, count]) => {
    const eligible = eligibles[row];
    return eligible ? [{ eligible, count }] : [];
  });
}

/** As much of a filling as the exact checks of rounding and of cards let a worker hold. */
export function checkedMix(cluster: PackingCluster, filling: Filling): Mix {
  const [{ host }, mix] = [filling.table, proposedMix(filling)];
  return holdsMix(cluster, host, mix) ? mix : trimmed(cluster, host, mix);
}

function trimmed(cluster: PackingCluster, host: PackingHost, mix: Mix): Mix {
  let load = EMPTY;
  return mix.flatMap(({ eligible, count: wanted }) => {
    const count = roomForKind(cluster, host, load, eligible, wanted);
    if (count < 1) return [];
    load = withHeld(load, { piece: eligible.kind.piece, footprint: eligible.footprint, count });
    return [{ eligible, count }];
  });
}
