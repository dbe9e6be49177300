import { isLarge, isOverfull } from "./bounds.js";
import { isDone, initialDemand, roundsByPrice } from "./by-price.js";
import { packByWorker, packWith } from "./formulation.js";
import { copiesPlaced, firstCome, isComplete, largestFirst, type Packing } from "./greedy.js";
import type { PackingProblem } from "./job.js";
import { assignPieces, groupIntoKinds } from "./kinds.js";
import { byPatterns, measureSpare } from "./patterns.js";
import { bySums } from "./sums.js";
import { affordsTables, buildTables } from "./worker-table.js";

export interface Decision {
  /** "impossible" is proved. */
  readonly answer: "fits" | "impossible" | "undecided";
  /** Complete if it fits, and otherwise the fullest that the first attempts met. */
  readonly packing: Packing;
  /** The packing that results from taking the requests in order. */
  readonly firstCome: Packing;
}

type Outcome = Packing | "impossible" | "undecided";

/** The searches for a problem that first fit and the cheap bounds leave open, cheapest first. */
function* searches(problem: PackingProblem, work: number): Generator<Outcome | Promise<Outcome>> {
  const kinds = groupIntoKinds(problem);
  if (!affordsTables(problem, kinds, work)) return;
  const tables = buildTables(problem, kinds);
  for (const round of roundsByPrice(initialDemand(problem, kinds), tables, work / 2, 10 * kinds.length)) {
    if (isDone(round)) yield assignPieces(problem, kinds, round.blocks) ?? "undecided";
  }
  if (isLarge(problem)) return;
  const patterns = byPatterns(problem, kinds, work, measureSpare(problem));
  if (patterns) yield packWith(patterns, problem, kinds, work);
  yield packWith(bySums(tables, kinds), problem, kinds, work);
  yield packByWorker(problem, kinds, work / 3);
}

/** Decides whether everything fits at once, by the cheapest means that settles it. */
export async function pack(problem: PackingProblem, work: number): Promise<Decision> {
  const first = firstCome(problem);
  let packing = first;
  const decided = (answer: Decision["answer"]): Decision => ({ answer, packing, firstCome: first });
  if (isComplete(problem, packing)) return decided("fits");
  if (isOverfull(problem)) return decided("impossible");
  const attempt = largestFirst(problem);
  if (copiesPlaced(attempt) > copiesPlaced(packing)) packing = attempt;
  if (isComplete(problem, packing)) return decided("fits");
  if (work === 0) return decided("undecided");
  for (const search of searches(problem, work)) {
    const outcome = await search;
    if (outcome === "impossible") return decided(outcome);
    if (outcome === "undecided") continue;
    packing = outcome;
    return decided("fits");
  }
  return decided("undecided");
}
