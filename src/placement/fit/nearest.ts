import type { Miss, Shortfall } from "../../model/assessment.js";
import { decoyFor, mostWorkers, type Pool } from "../../model/pool.js";
import type { Task } from "../../model/request.js";
import { nearest } from "../../model/spelling.js";
import { supplyOf } from "../../model/supply.js";
import { fit } from "./fit.js";

/** Too little of a resource is nearer than a misspelt one, which is nearer than an amount of 0, and that than none. */
function distance(shortfall: Shortfall, pool: Pool, spelling: boolean): number {
  if (shortfall.kind === "short") return shortfall.offered > 0 ? 2 - shortfall.offered / shortfall.asked : 2.75;
  const { need } = shortfall;
  if (need.kind === "cards")
    return supplyOf(pool).cards.some(({ vendor, count }) => vendor === need.vendor && count !== 0) ? 2.5 : 4;
  const meant = spelling ? nearest(need.name, pool.resources.keys()) : undefined;
  if (meant !== undefined) {
    const amount = pool.resources.get(meant)?.amount;
    return typeof amount !== "number" || amount >= need.amount ? 2.25 : amount > 0 ? 2.4 : 2.9;
  }
  return decoyFor(need.name, pool) ? 3 : 4;
}

/** Comparing spellings is slow, so in a very large cluster only the first pools get it. */
const MOST_SPELT = 200;

export function nearestMiss(task: Task, pools: readonly Pool[]): Miss | undefined {
  let best: Miss | undefined;
  let least = Infinity;
  for (const [index, pool] of pools.entries()) {
    const result = fit(task, pool);
    const shortfalls = result.kind === "short" ? result.shortfalls : [];
    let total = mostWorkers(pool) === 0 ? 0.5 : 0;
    for (const shortfall of shortfalls)
      total += distance(shortfall, pool, index * shortfalls.length < MOST_SPELT && shortfalls.length < MOST_SPELT);
    if (total < least) {
      best = { task, pool, shortfalls };
      least = total;
    }
  }
  return best;
}
