import type { ScopedRequest } from "../../model/assessment.js";
import { hasWorkers, mostWorkers, type Pool } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import type { Remedy } from "../../model/simulation.js";
import { sureProblem, verified } from "../pack/certainty.js";
import { WORK } from "../pack/meter.js";
import { pack } from "../pack/pack.js";
import { type Scenario, withPools, withWorkers } from "../workload.js";

/** The requests that should fit, and those of them that do not. */
export interface Shortage extends Scenario {
  readonly left: readonly ScopedRequest[];
  /** What is left of the work for all the searches. Once it is spent, only first fit confirms a remedy. */
  readonly budget: { steps: number };
}

function changedPool(pool: Pool, remedy: Remedy): Pool {
  if (remedy.kind === "add-workers") {
    const added = remedy.pools.find((growth) => growth.pool === pool)?.added;
    return added ? withWorkers(pool, Math.max(mostWorkers(pool), +hasWorkers(pool)) + added) : pool;
  }
  if (!("pool" in remedy) || remedy.pool !== pool) return pool;
  const { amount } = remedy;
  if (remedy.kind === "raise-threads") return { ...pool, nthreads: amount };
  return { ...pool, resources: new Map(pool.resources).set(remedy.name, { at: pool.at, amount }) };
}

function changedRequest(request: Request, remedy: Remedy): Request {
  if (remedy.kind === "ask-for-less") return remedy.request === request ? remedy.smaller : request;
  const cut = remedy.kind === "run-fewer" ? remedy.cuts.find((own) => own.request === request) : undefined;
  return cut ? { ...request, replicas: cut.replicas } : request;
}

export function withRemedy<Scoped extends ScopedRequest>(scenario: Scenario<Scoped>, remedy: Remedy): Scenario<Scoped> {
  const { pools, requests } = withPools(scenario, (pool) => changedPool(pool, remedy));
  return {
    pools,
    requests: requests.map((scoped) => ({ ...scoped, request: changedRequest(scoped.request, remedy) })),
  };
}

/** Whether everything fits after a remedy, whatever the unknown values turn out to be. */
export async function cures(shortage: Shortage, remedy: Remedy): Promise<boolean> {
  const { pools, requests } = withRemedy(shortage, remedy);
  const problem = sureProblem(pools, requests);
  const { answer, packing } = await pack(problem, shortage.budget.steps > 0 ? WORK.quick : WORK.none);
  const fits = answer === "fits" && verified(packing) !== undefined;
  shortage.budget.steps -= problem.cluster.meter.steps;
  return fits;
}

/** The least whole number from 1 to `most` that passes, where larger ones pass more easily. */
export async function leastPassing(
  most: number,
  passes: (value: number) => Promise<boolean>,
): Promise<number | undefined> {
  if (most < 1 || !(await passes(most))) return undefined;
  let low = 0;
  let high = most;
  while (low + 1 < high) {
    const middle = Math.min(low * 2 + 1, Math.floor((low + high) / 2));
    if (await passes(middle)) high = middle;
    else low = middle;
  }
  return high;
}

/** The first of some remedies that cures, where later ones cure more easily. */
export async function firstCure(shortage: Shortage, remedies: readonly Remedy[]): Promise<Remedy[]> {
  const slice = (count: number): Remedy[] => remedies.slice(count - 1, count);
  const count = await leastPassing(remedies.length, async (at) => {
    const [remedy] = slice(at);
    return remedy !== undefined && cures(shortage, remedy);
  });
  return count === undefined ? [] : slice(count);
}

/** The gap between neighbouring amounts that people write, near `amount`, in the style of `original`. */
function stepNear(amount: number, original: number): number {
  if (!Number.isInteger(original))
    return amount <= 0.1 ? 0.01 : amount <= 2 ? 0.05 : amount <= 10 ? 0.5 : stepNear(amount, 1);
  if (original % 16 === 0 && original % 100 !== 0) return Math.max(1, 2 ** (Math.floor(Math.log2(amount)) - 4));
  return Math.max(1, 10 ** (Math.floor(Math.log10(amount)) - 1));
}

const tidy = (amount: number): number => Number(amount.toPrecision(12));

/** Round amounts below an original, nearest first: 7936, 7680 and so on below 8192, and 3900 below 4000. */
export function amountsBelow(original: number, least = 0): number[] {
  const amounts: number[] = [];
  for (let amount = original; ; amounts.push(amount)) {
    const step = stepNear(amount * (1 - 1e-9), original);
    amount = tidy((Math.ceil(amount / step - 1e-6) - 1) * step);
    if (!(amount > 0 && amount >= least)) return amounts;
  }
}

/** Round amounts above an original, nearest first. A worker of many times the size is no remedy that anyone can use. */
export function amountsAbove(original: number): number[] {
  const amounts: number[] = [];
  for (let amount = Math.floor(original); amount < Math.max(original + 16, original * 8); amounts.push(amount)) {
    const step = stepNear(Math.max(1, amount), Math.floor(original));
    amount = (Math.floor(amount / step) + 1) * step;
  }
  return amounts;
}
