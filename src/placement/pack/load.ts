import { supplyOf } from "../../model/supply.js";
import { timesSubtracted, TOLERANCE } from "../fit/division.js";
import { type CardDemand, layOutCards } from "./card-layout.js";
import type { PackingCluster, PackingHost, ShapeFootprint } from "./cluster.js";
import { addTo, type JobPiece } from "./job.js";

export interface Held {
  readonly piece: JobPiece;
  readonly footprint: ShapeFootprint;
  readonly count: number;
}

/** What one worker holds: a list of changes, newest first, whose tail other workers may share. */
export interface Load {
  /** The amount that is used of each dimension. A missing entry is 0. */
  readonly used: readonly number[];
  readonly last?: { readonly held: Held; readonly sign: 1 | -1; readonly before: Load };
  /** How many changes the list has, and how many of them are still held. */
  readonly changes: number;
  readonly size: number;
}

export const EMPTY: Load = { used: [], changes: 0, size: 0 };

function changed(before: Load, held: Held, sign: 1 | -1): Load {
  const used = before.used.slice();
  for (const { dimension, amount } of held.footprint.amounts) {
    while (used.length <= dimension) used.push(0);
    used[dimension] = (used[dimension] ?? 0) + sign * amount * held.count;
  }
  return { used, last: { held, sign, before }, changes: before.changes + 1, size: before.size + sign };
}

export function withHeld(before: Load, held: Held): Load {
  return changed(before, held, 1);
}

/** Oldest first. */
export function heldIn(load: Load): Held[] {
  const held: Held[] = [];
  let gone: Set<Held> | undefined;
  for (let link = load.last; link; link = link.before.last) {
    if (link.sign < 0) (gone ??= new Set()).add(link.held);
    else if (!gone?.has(link.held)) held.push(link.held);
  }
  return held.reverse();
}

/** One entry for each piece, in the order of their shapes, so that equal loads get the same cards. */
export function mergedIn(load: Load): Held[] {
  const merged = new Map<JobPiece, Held>();
  for (const held of heldIn(load))
    merged.set(held.piece, { ...held, count: held.count + (merged.get(held.piece)?.count ?? 0) });
  return [...merged.values()].sort((a, b) => a.piece.shape.id - b.piece.shape.id);
}

export function withoutHeld(load: Load, gone: Held): Load {
  if (load.size === 1) return EMPTY;
  if (load.last?.held === gone) return load.last.before;
  const next = changed(load, gone, -1);
  // Adding the list up again now and then keeps it short, and keeps rounding from building up.
  return next.changes > 2 * next.size ? heldIn(next).reduce(withHeld, EMPTY) : next;
}

export function countHeld(load: Load, matches: (piece: JobPiece) => boolean): number {
  let count = 0;
  for (let link = load.last; link; link = link.before.last) {
    if (matches(link.held.piece)) count += link.sign * link.held.count;
  }
  return count;
}

type RoomAnswer = "fits" | "full" | "undecided";
const MOST_SUBTRACTIONS = 10_000;

/** Dask subtracts in floats with no tolerance, so the order in which tasks start can decide whether the last fits. */
function subtracts(total: number, timesByAmount: ReadonlyMap<number, number>): RoomAnswer {
  const rising = [...timesByAmount].sort(([a], [b]) => a - b);
  const [first] = rising;
  if (!first) return "fits";
  if (rising.length === 1) return timesSubtracted(total, first[0]) >= first[1] ? "fits" : "full";
  if (rising.reduce((sum, [amount, times]) => sum + amount * times, 0) < total * (1 - TOLERANCE)) return "fits";
  const tasks = rising.reduce((sum, [, times]) => sum + times, 0);
  if (tasks > MOST_SUBTRACTIONS) return "undecided";
  for (const order of [rising, rising.toReversed()]) {
    let left = total;
    for (const [amount, times] of order) for (let time = 0; time < times; time++) left -= amount;
    if (left >= 0) return "fits";
  }
  return tasks === 2 ? "full" : "undecided";
}

function holdsAmount(held: readonly Held[], dimension: number, total: number, used: number): RoomAnswer {
  const subtracted = new Map<number, number>();
  let largest = 0;
  for (const { footprint, count } of held) {
    for (const take of footprint.amounts) if (take.dimension === dimension) largest = Math.max(largest, take.amount);
    for (const take of footprint.subtractions) {
      if (take.dimension === dimension) addTo(subtracted, take.amount, take.times * count);
    }
  }
  return used > total * (1 + 1e-13) + largest * TOLERANCE ? "full" : subtracts(total, subtracted);
}

export function cardDemands({ footprint, count }: Held): (CardDemand & { readonly part: number })[] {
  return footprint.cards.map((demand) => ({ ...demand, count: demand.count * count }));
}

/** The checks that sums cannot make: rounding at the brim, and the layout of cards. */
function holds(cluster: PackingCluster, host: PackingHost, load: Load, added: ShapeFootprint): boolean {
  const held = heldIn(load);
  cluster.meter.steps += held.length * 10;
  const answers = added.amounts.map(({ dimension }): RoomAnswer => {
    const [total = 0, used = 0] = [host.totals[dimension], load.used[dimension]];
    return host.inexact[dimension] && used > total * (1 - TOLERANCE)
      ? holdsAmount(held, dimension, total, used)
      : "fits";
  });
  if (added.cards.length > 0 && !answers.includes("full")) {
    const layout = layOutCards(supplyOf(host.pool).cards, held.flatMap(cardDemands), cluster.meter);
    if (typeof layout === "string") answers.push(layout);
  }
  if (answers.includes("full")) return false;
  if (answers.includes("undecided")) cluster.meter.undecided++;
  return !answers.includes("undecided");
}

/** How many of `wanted.count` more a worker surely takes. The meter counts each time that it might take more. */
export function roomFor(cluster: PackingCluster, host: PackingHost, load: Load, wanted: Held): number {
  const { piece, footprint } = wanted;
  let most = wanted.count;
  if (piece.mostPerWorker < Infinity) {
    most = Math.min(most, piece.mostPerWorker - countHeld(load, (other) => other === piece));
  }
  for (const { dimension, amount } of footprint.amounts) {
    const total = (host.totals[dimension] ?? 0) * (host.inexact[dimension] ? 1 + TOLERANCE : 1);
    most = Math.min(most, Math.floor((total - (load.used[dimension] ?? 0)) / amount));
  }
  if (!(most >= 1)) return 0;
  let delicate = footprint.cards.length > 0;
  for (const { dimension, amount } of footprint.amounts) {
    const brim = (host.totals[dimension] ?? 0) * (1 - TOLERANCE);
    delicate ||= host.inexact[dimension] === true && (load.used[dimension] ?? 0) + most * amount > brim;
  }
  if (!delicate) return most;
  return largestPassing(most, (count) => holds(cluster, host, withHeld(load, { piece, footprint, count }), footprint));
}

/** The largest whole number up to `most` that passes, where smaller numbers pass more easily; 0 if none does. */
export function largestPassing(most: number, passes: (count: number) => boolean): number {
  if (passes(most)) return most;
  let low = 0;
  let high = Math.min(most - 1, Number.MAX_SAFE_INTEGER);
  while (low < high) {
    const middle = low + Math.ceil((high - low) / 2);
    if (passes(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
