// What all the searches share: a budget of steps, and bisection.

/** Work is counted, never timed, so that every run stops at the same point. A step takes some ten nanoseconds. */
export interface Meter {
  steps: number;
  /** How often a worker was taken for full without a proof. */
  undecided: number;
}

/** How much one search may do, in steps. */
export const WORK = { none: 0, quick: 10_000_000, full: 150_000_000 } as const;

/** Returns a function that tells how much is left of some work, from now on. */
export function startBudget(meter: Meter, work: number): () => number {
  const deadline = meter.steps + work;
  return () => Math.max(0, deadline - meter.steps);
}

/** The largest whole number up to `most` that passes, where smaller numbers pass more easily; 0 if none does. */
export function largestPassing(most: number, passes: (count: number) => boolean): number {
  if (passes(most)) return most;
  let [low, high] = [0, Math.min(most - 1, Number.MAX_SAFE_INTEGER)];
  while (low < high) {
    const middle = low + Math.ceil((high - low) / 2);
    if (passes(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The least whole number from 1 to `most` that passes, where larger ones pass more easily. Small ones are tried first. */
export async function leastPassing(
  most: number,
  passes: (count: number) => Promise<boolean>,
): Promise<number | undefined> {
  if (most < 1 || !(await passes(most))) return undefined;
  let [low, high] = [0, most];
  while (low + 1 < high) {
    const middle = Math.min(low * 2 + 1, Math.floor((low + high) / 2));
    if (await passes(middle)) high = middle;
    else low = middle;
  }
  return high;
}
