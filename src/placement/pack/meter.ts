/** Work is counted, never timed, so that every run stops at the same point. A step takes some ten nanoseconds. */
export interface Meter {
  steps: number;
  undecided: number;
}

/** How much one search may do, in steps. */
export const WORK = { none: 0, quick: 10_000_000, full: 150_000_000 } as const;

/** Returns a function that tells how much is left of some work, from now on. */
export function startBudget(meter: Meter, work: number): () => number {
  const deadline = meter.steps + work;
  return () => Math.max(0, deadline - meter.steps);
}
