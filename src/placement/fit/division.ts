import { sum } from "../../model/lists.js";

/** The slack that engines other than Dask get, so that ten tenths fill a whole. */
export const TOLERANCE = 1e-9;

/** How many times an amount goes into a total. */
export function timesWithin(total: number, amount: number): number {
  return amount <= 0 ? Infinity : Math.floor(total / amount + TOLERANCE);
}

/**
 * How many times Dask can subtract an amount from a total: in floats, with no tolerance, so 0.05 fits 1 only 19 times.
 * Between two powers of two every subtraction rounds alike, so each such stretch is crossed in one jump.
 */
export function timesSubtracted(total: number, amount: number): number {
  if (amount <= 0) return Infinity;
  if (Number.isSafeInteger(total) && Number.isSafeInteger(amount)) return Math.floor(total / amount);
  let times = 0;
  let left = total;
  while (left >= amount) {
    const once = left - amount;
    // The amount is too small for the total to notice, so the total never runs out.
    if (once === left) return Infinity;
    const step = left - once;
    let power = 2 ** Math.floor(Math.log2(left));
    if (power > left) power /= 2;
    // A tie rounds to even, so the first step of a stretch may differ from the rest.
    const steady = once - (once - amount) === step;
    const jump = steady ? Math.max(1, Math.floor((left - power) / step) - 2) : 1;
    times += jump;
    left = jump === 1 ? once : left - jump * step;
  }
  return times;
}

export type RoomAnswer = "fits" | "full" | "undecided";
const MOST_SUBTRACTIONS = 10_000;

/** Whether Dask can subtract several amounts, smallest first or largest first. The order can decide whether the last fits. */
export function subtractsAll(total: number, timesByAmount: ReadonlyMap<number, number>): RoomAnswer {
  const rising = [...timesByAmount].sort(([a], [b]) => a - b);
  const [first] = rising;
  if (!first || sum(rising, ([amount, times]) => amount * times) < total * (1 - TOLERANCE)) return "fits";
  if (rising.length === 1) return timesSubtracted(total, first[0]) >= first[1] ? "fits" : "full";
  if (Number.isSafeInteger(total) && rising.every(([amount]) => Number.isInteger(amount)))
    return sum(rising, ([amount, times]) => amount * times) <= total ? "fits" : "full";
  const tasks = sum(rising, ([, times]) => times);
  if (tasks > MOST_SUBTRACTIONS) return "undecided";
  const amounts = rising.flatMap(([amount, times]) => new Array<number>(times).fill(amount));
  const starts = (order: readonly number[]): boolean => order.reduce((left, amount) => left - amount, total) >= 0;
  return starts(amounts) || starts(amounts.toReversed()) ? "fits" : tasks === 2 ? "full" : "undecided";
}
