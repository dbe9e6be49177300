// Whether everything fits at once and, where it does not, the placement that leaves least over.
import { groupBy, lowest, memoized, sum } from "../../model/lists.js";
import { TOLERANCE } from "../fit/division.js";
import { leastPassing, startBudget, WORK } from "../search.js";
import { type Allocation, copyAllocation, countLeft, EMPTY, type Packing, roomForPiece } from "./allocation.js";
import { type Draft, isDone, roundsByPrice, startDraft } from "./by-price.js";
import { amountIn, type PackingCluster, supplyIn, type TaskShape, totalOn } from "./cluster.js";
import { byPatterns, bySums, type Formulation, onPresentWorkers, requireAll } from "./formulations.js";
import { placeAll, placeBySize, placeJob, topUp } from "./greedy.js";
import { assignPieces, groupIntoKinds, STEPS_PER_ROW, type TabledProblem, tabulate } from "./kinds.js";
import {
  buildJob,
  type Excess,
  isGroup,
  isLarge,
  isStrict,
  type JobPiece,
  listExcesses,
  type PackingJob,
  type PackingProblem,
  piecesIn,
  sumDemand,
} from "./problem.js";
import { addVariable, emptyProgram, relaxed, type Solution, solve, type Term } from "./solver.js";
import { verified } from "./verify.js";

/** Whether some pieces outnumber the places that empty workers have for them. */
function outnumbers(
  cluster: PackingCluster,
  pieces: readonly JobPiece[],
  count: number,
  mostPerWorker = Infinity,
): boolean {
  const { undecided } = cluster.meter;
  let places = 0;
  for (const host of cluster.hosts) {
    const each = sum(pieces, (piece) => roomForPiece(cluster, host, EMPTY, piece, count));
    if ((places += Math.min(each, mostPerWorker) * host.workers || 0) >= count) return false;
  }
  return cluster.meter.undecided === undecided;
}

const MOST_SUMS = 1_000_000;

/** Whether, for some size, the pieces of that size or more outnumber the times that it goes into the workers. */
function tooManyLarge(problem: PackingProblem): boolean {
  const { hosts } = problem.cluster;
  const asks = piecesIn(problem).flatMap(({ shape, job }) => shape.asks.map((ask) => ({ ...ask, units: job.units })));
  const stride = Math.ceil((asks.length * hosts.length) / MOST_SUMS);
  return [...groupBy(asks, ({ column }) => column)].some(([column, own]) => {
    let pieces = 0;
    const places = (amount: number): number =>
      sum(hosts, (host) => Math.floor((totalOn(column, host) / amount) * (1 + 2 * TOLERANCE)) * host.workers || 0);
    return own
      .sort((a, b) => b.amount - a.amount)
      .some(({ amount, units }, at) => (pieces += units) > 0 && at % stride === 0 && pieces > places(amount));
  });
}

/** Cheap proofs that no placement exists. False proves nothing. */
export function isOverfull(problem: PackingProblem): boolean {
  const { cluster, jobs } = problem;
  return (
    listExcesses(problem).length > 0 ||
    tooManyLarge(problem) ||
    jobs.some(({ apart, pieces, units }) => apart && outnumbers(cluster, pieces, units * pieces.length, units)) ||
    groupIntoKinds(problem).some(({ piece, count }) => outnumbers(cluster, [piece], count))
  );
}

export interface Decision {
  /** "impossible" is proved. */
  readonly answer: "fits" | "impossible" | "undecided";
  /** Complete if it fits, and otherwise the fullest that the first attempts met. */
  readonly packing: Packing;
  /** As a scheduler would place them: each request in its turn, on the first worker with room. */
  readonly firstCome: Packing;
}

/** The searches for a problem that first fit and the cheap bounds leave open, cheapest first. */
async function search(untabled: PackingProblem, work: number): Promise<Packing | "impossible" | undefined> {
  const kinds = groupIntoKinds(untabled);
  if (kinds.length * untabled.cluster.hosts.length * STEPS_PER_ROW > work) return undefined;
  const problem = tabulate(untabled, kinds);
  for (const round of roundsByPrice(startDraft(problem), work / 2, 10 * kinds.length))
    if (isDone(round)) return assignPieces(problem, round.blocks);
  if (isLarge(problem)) return undefined;
  for (const formulation of [byPatterns(problem, work, true) ?? [], bySums(problem)].flat()) {
    const program = emptyProgram();
    requireAll(program, onPresentWorkers(formulation, program), kinds);
    const { values, bound } = await solve(program, work, problem.cluster.meter);
    if (bound === -Infinity && formulation.complete) return "impossible";
    if (values && formulation.blocksIn) return assignPieces(problem, formulation.blocksIn(values));
  }
  return undefined;
}

/** Decides whether everything fits at once, by the cheapest means that settles it. */
export async function pack(problem: PackingProblem, work: number): Promise<Decision> {
  const firstCome = placeAll(problem, { preferences: true });
  if (countLeft(problem, firstCome) === 0) return { answer: "fits", packing: firstCome, firstCome };
  if (isOverfull(problem)) return { answer: "impossible", packing: firstCome, firstCome };
  const largest = placeBySize(problem, "largest");
  const found = countLeft(problem, largest) === 0 ? largest : await search(problem, work);
  if (typeof found === "object") return { answer: "fits", packing: found, firstCome };
  const packing = countLeft(problem, largest) < countLeft(problem, firstCome) ? largest : firstCome;
  return { answer: found ?? "undecided", packing, firstCome };
}

export interface Fullest {
  readonly packing: Packing;
  /** No placement that keeps the coordinators leaves fewer copies over. */
  readonly leastLeft: number;
}

/** The fewest copies that must go to undo an excess, if the largest go first. */
function fewestToDrop({ jobs }: PackingProblem, { column, demand, supply, hosts }: Excess): number {
  const isThere = ({ served }: TaskShape): boolean => hosts.length > 50 || hosts.some(({ pool }) => served.has(pool));
  const sizes = jobs.map(({ pieces, units, copiesPerUnit }) => ({
    copies: units * copiesPerUnit,
    size: sum(pieces, ({ shape }) => (isThere(shape) ? amountIn(shape.asks, column) : 0)) / copiesPerUnit,
  }));
  let [over, dropped] = [demand - supply * (1 + 2 * TOLERANCE), 0];
  for (const { copies, size } of sizes.sort((a, b) => b.size - a.size)) {
    const gone = over > 0 && size > 0 ? Math.min(copies, Math.ceil(over / size)) : 0;
    [over, dropped] = [over - gone * size, dropped + gone];
  }
  return dropped;
}

/** Up to this many variables, a relaxation is worth solving in whole copies. */
const SMALL_PROGRAM = 300;

/** Asks the solver which units to place on a part of the workers, so that they are as many copies as can be. */
async function select(
  { cluster, jobs, kinds }: TabledProblem,
  formulation: Formulation,
  kept: Packing,
  part: number,
  work: number,
): Promise<Solution & { readonly placed?: Packing["placed"] }> {
  const program = emptyProgram();
  const stepOf = (job: PackingJob): number => (job.allOrNone ? job.units : 1);
  const choiceFor = memoized((job: PackingJob) => {
    const [step, least] = [stepOf(job), job.request.coordinator ? (kept.placed.get(job) ?? 0) : 0];
    return addVariable(program, { least: least / step, most: job.units / step, gain: step * job.copiesPerUnit });
  });
  jobs.forEach(choiceFor);
  const room = onPresentWorkers(formulation, program, part);
  for (const { pieces, index } of kinds) {
    const takes = Array.from(
      groupBy(pieces, ({ job }) => job),
      ([job, own]): Term => [choiceFor(job), -stepOf(job) * own.length],
    );
    program.constraints.push({ terms: [...(room[index] ?? []), ...takes], least: 0 });
  }
  const whole = formulation.blocksIn !== undefined || formulation.size <= SMALL_PROGRAM;
  const { values, bound } = await solve(whole ? program : relaxed(program), work, cluster.meter);
  const placed =
    values && new Map(jobs.map((job) => [job, Math.floor((values[choiceFor(job)] ?? 0) + 1e-6) * stepOf(job)]));
  return {
    values,
    placed,
    bound: formulation.complete && bound >= 0 ? Math.floor(bound * (1 + 1e-9) + 1e-3) : Infinity,
  };
}

/** The units that keep their place when some pieces of each kind found none. The last jobs give way first. */
function keptUnits({ problem, left }: Draft, wanted: Packing["placed"]): Packing["placed"] {
  const placed = new Map(wanted);
  for (const { pieces, index } of problem.kinds) {
    let short = (left[index] ?? 0) - sum(pieces, ({ job }) => (wanted.get(job) ?? 0) - (placed.get(job) ?? 0));
    for (const { job } of pieces.toReversed().sort((a, b) => +a.job.allOrNone - +b.job.allOrNone)) {
      const units = placed.get(job) ?? 0;
      const cut = short <= 0 ? 0 : job.allOrNone ? units : Math.min(units, short);
      placed.set(job, units - cut);
      short -= cut;
    }
  }
  return placed;
}

/** The same copies, on the least valuable workers that will do, so that what is free is the most useful room. */
function tidy(problem: PackingProblem, packing: Packing): Packing {
  // The preferences of a request that has any are worth more than tidiness.
  if (problem.cluster.hosts.length < 2 || problem.jobs.some(({ request }) => request.strategy && !isStrict(request)))
    return packing;
  const attempt = placeBySize(problem, "largest", undefined, packing.placed);
  return problem.jobs.every((job) => attempt.placed.get(job) === packing.placed.get(job)) ? attempt : packing;
}

/** The sums allow more than fits, so the copies that they choose are tried for ever smaller parts of the workers. */
const PARTS = [1, 0.995, 0.98, 0.95];

/** Improves on a packing, and on what is proved of how much any must leave over. */
export async function fullest(untabled: PackingProblem, known: Fullest, work: number): Promise<Fullest> {
  const { jobs } = untabled;
  const wanted = sum(jobs, (job) => job.units * job.copiesPerUnit);
  let best = known.packing;
  let leastLeft = Math.max(
    known.leastLeft,
    ...listExcesses(untabled)
      .slice(0, 20)
      .map((excess) => fewestToDrop(untabled, excess)),
  );
  const coordinators = ({ placed }: Packing): number =>
    sum(placed, ([job, units]) => (job.request.coordinator ? units : 0));
  const consider = (packing: Packing | undefined): void => {
    if (
      packing &&
      (coordinators(packing) - coordinators(best) || countLeft(untabled, best) - countLeft(untabled, packing)) > 0
    )
      best = packing;
  };
  const isSettled = (): boolean => countLeft(untabled, best) <= leastLeft;
  if (!isLarge(untabled)) consider(placeBySize(untabled, "largest"));
  const smallest = placeBySize(untabled, "smallest");
  consider(smallest);
  if (isLarge(untabled) || work === 0) return { packing: best, leastLeft };
  const problem = tabulate(untabled);
  const ask = async (formulation: Formulation, part: number): ReturnType<typeof select> => {
    const selection = await select(problem, formulation, best, part, work / 4);
    if (part === 1) leastLeft = Math.max(leastLeft, wanted - selection.bound);
    return selection;
  };
  const patterns = isSettled() ? undefined : byPatterns(problem, work / 2);
  const exact = patterns && (await ask(patterns, 1));
  if (exact?.values && patterns?.blocksIn)
    consider(assignPieces(problem, patterns.blocksIn(exact.values), exact.placed));
  const draft = startDraft(problem);
  for (const part of PARTS) {
    const placed = isSettled() ? undefined : (await ask(bySums(problem), part)).placed;
    if (!placed || countLeft(problem, { ...best, placed }) >= countLeft(problem, best)) break;
    const left = Float64Array.from(problem.kinds, ({ pieces }) => sum(pieces, ({ job }) => placed.get(job) ?? 0));
    for (const round of roundsByPrice({ ...draft, left }, work / 4, 200)) {
      const packing = assignPieces(problem, round.blocks, keptUnits(round, placed));
      consider(packing && topUp([...smallest.placed.keys()], packing));
      if (isSettled()) break;
    }
  }
  return { packing: tidy(problem, best), leastLeft };
}

/** A request that fits this many times is taken to fit without limit. */
export const UNBOUNDED_COPIES = 2 ** 40;

/**
 * Returns a function that says how many more copies of a job, up to a limit, fit beside all that an allocation holds, and
 * whether it is proved that no more do. The answer lies between what fits in place and what the totals allow.
 */
export function copyCounter(
  { cluster, jobs }: PackingProblem,
  allocation: Allocation,
): (job: PackingJob, limit: number, work: number) => Promise<{ copies: number; proved: boolean }> {
  const demands = sumDemand(jobs);
  return async (job, limit, work) => {
    const { request } = job;
    const byTotals = lowest(sumDemand([{ ...job, units: 1 / job.copiesPerUnit }]), ([column, each]) =>
      Math.floor((supplyIn(column, cluster.hosts) * (1 + 2 * TOLERANCE) - (demands.get(column) ?? 0)) / each),
    );
    const most = Math.max(0, Math.min(limit, byTotals, UNBOUNDED_COPIES));
    const isOnePiece = request.strategy === "STRICT_PACK" && !isGroup(request);
    const inPlace =
      most === 0 || isOnePiece ? 0 : placeJob(copyAllocation(allocation), { ...job, allOrNone: false }, most);
    const remaining = startBudget(cluster.meter, work);
    let proved = true;
    const isTooMany = memoized(async (more: number) => {
      const larger = buildJob(cluster, {
        ...job,
        request: { ...request, replicas: request.replicas + inPlace + more },
      });
      const problem = { cluster, jobs: jobs.with(jobs.indexOf(job), larger) };
      const decision =
        remaining() > jobs.length * 1000 ? await pack(problem, Math.min(WORK.full, remaining() / 4)) : undefined;
      if (decision?.answer === "fits" && verified(decision.packing)) return false;
      proved = decision?.answer === "impossible";
      return true;
    });
    // Most often nothing more fits than does in place.
    const tooMany = most > inPlace && (await isTooMany(1)) ? 1 : await leastPassing(most - inPlace, isTooMany);
    const copies = tooMany === undefined ? most : inPlace + tooMany - 1;
    return { copies: copies < UNBOUNDED_COPIES ? copies : Infinity, proved };
  };
}
