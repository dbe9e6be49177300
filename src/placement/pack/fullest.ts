// Where not everything fits: the placement that leaves least over, and how little any could.
import { TOLERANCE } from "../fit/division.js";
import { type Excess, isLarge, totalsOf } from "./bounds.js";
import { initialDemand, roundsByPrice } from "./by-price.js";
import { emptyProgram, type Formulation, onPresentWorkers } from "./formulation.js";
import { bySize, copiesPlaced, largestFirst, type Packing, placeAll, placeJob, weighByScarcity } from "./greedy.js";
import { copiesIn, type PackingJob, type PackingProblem } from "./job.js";
import { assignPieces, groupIntoKinds, type PieceKind, type WorkerBlock } from "./kinds.js";
import { byPatterns } from "./patterns.js";
import { relaxed, solve } from "./solver.js";
import { bySums } from "./sums.js";
import { buildTables } from "./worker-table.js";

export interface Fullest {
  readonly packing: Packing;
  /** No placement that keeps the coordinators leaves fewer copies over. */
  readonly leastLeft: number;
}

function coordinatorsIn({ placed }: Packing): number {
  let count = 0;
  for (const [job, units] of placed) if (job.request.coordinator) count += units;
  return count;
}

/** The fewest copies that must go to undo the worst excess, if the largest go first. */
function leastLeftByTotals(problem: PackingProblem): number {
  const { excessesFor } = totalsOf(problem);
  const excesses = new Set(problem.jobs.flatMap(({ pieces }) => pieces.flatMap(({ shape }) => excessesFor(shape))));
  const fewestFor = ({ column, demand, supply, hosts }: Excess): number => {
    const members = new Set(hosts.map(({ pool }) => pool));
    const sizes = problem.jobs.map((job) => {
      const asks = job.pieces
        .filter(({ shape }) => hosts.length > 50 || [...members].some((pool) => shape.served.has(pool)))
        .flatMap(({ shape }) => shape.asks);
      return {
        job,
        size: asks.reduce((sum, ask) => sum + (ask.column === column ? ask.amount : 0), 0) / job.copiesPerUnit,
      };
    });
    let [over, copies] = [demand - supply * (1 + 2 * TOLERANCE), 0];
    for (const { job, size } of sizes.sort((a, b) => b.size - a.size)) {
      if (over <= 0 || size === 0) break;
      const gone = Math.min(job.units * job.copiesPerUnit, Math.ceil(over / size));
      [over, copies] = [over - gone * size, copies + gone];
    }
    return copies;
  };
  return Math.max(0, ...[...excesses].slice(0, 20).map(fewestFor));
}

interface Selection {
  /** Units by job. */
  readonly placed?: ReadonlyMap<PackingJob, number>;
  readonly blocks?: readonly WorkerBlock[];
  readonly mostCopies: number;
}

/** Up to this many variables, a relaxation is worth solving in whole copies. */
const SMALL_PROGRAM = 300;

/** Asks the solver which copies to place on a part of the workers, so that they are as many as can be. */
async function select(
  problem: PackingProblem,
  kinds: readonly PieceKind[],
  formulation: Formulation,
  kept: Packing,
  part: number,
  work: number,
): Promise<Selection> {
  const program = emptyProgram();
  const { room, blocksOf } = onPresentWorkers(formulation, program, part);
  const choices = new Map(
    problem.jobs.map((job) => {
      const step = job.allOrNone ? job.units : 1;
      const least = job.request.coordinator ? (kept.placed.get(job) ?? 0) / step : 0;
      const variable = program.variables.push({ least, most: job.units / step, gain: step * job.copiesPerUnit }) - 1;
      return [job, { variable, step }];
    }),
  );
  for (const { pieces, index } of kinds) {
    const takes = new Map<number, number>();
    for (const { variable, step } of pieces.flatMap(({ job }) => choices.get(job) ?? [])) {
      takes.set(variable, (takes.get(variable) ?? 0) - step);
    }
    program.constraints.push({ terms: [...(room[index] ?? []), ...takes], least: 0 });
  }
  const whole = blocksOf !== undefined || formulation.size <= SMALL_PROGRAM;
  const { values, bound } = await solve(whole ? program : relaxed(program), work, problem.cluster.meter);
  const mostCopies = formulation.complete && bound >= 0 ? Math.floor(bound * (1 + 1e-9) + 1e-3) : Infinity;
  if (!values) return { mostCopies };
  const placed = new Map(
    Array.from(choices, ([job, { variable, step }]) => [job, Math.floor((values[variable] ?? 0) + 1e-6) * step]),
  );
  return { placed, blocks: blocksOf?.(values), mostCopies };
}

function piecesByKind(kinds: readonly PieceKind[], placed: ReadonlyMap<PackingJob, number>): Float64Array {
  return Float64Array.from(kinds, ({ pieces }) => pieces.reduce((sum, { job }) => sum + (placed.get(job) ?? 0), 0));
}

/** The units that keep their place when some pieces of each kind found none. The last jobs give way first. */
function without(
  kinds: readonly PieceKind[],
  wanted: ReadonlyMap<PackingJob, number>,
  missing: Float64Array,
): Map<PackingJob, number> {
  const placed = new Map(wanted);
  for (const { pieces, index } of kinds) {
    let short = pieces.reduce(
      (sum, { job }) => sum - (wanted.get(job) ?? 0) + (placed.get(job) ?? 0),
      missing[index] ?? 0,
    );
    for (const { job } of pieces.toReversed().sort((a, b) => +a.job.allOrNone - +b.job.allOrNone)) {
      const units = placed.get(job) ?? 0;
      const cut = short <= 0 ? 0 : job.allOrNone ? units : Math.min(units, short);
      placed.set(job, units - cut);
      short -= cut;
    }
  }
  return placed;
}

/** Adds whatever else still fits. */
function toppedUp(jobs: readonly PackingJob[], { allocation, placed }: Packing): Packing {
  const policy = { hosts: allocation.cluster.hosts, preferences: false };
  const more = (job: PackingJob, units = placed.get(job) ?? 0): number =>
    units < job.units ? units + placeJob(allocation, job, job.units - units, policy).units : units;
  return { allocation, placed: new Map(jobs.map((job) => [job, more(job)])) };
}

/** The same copies, on the least valuable workers that will do, so that what is free is the most useful room. */
function tidied({ cluster, jobs }: PackingProblem, packing: Packing): Packing {
  // The preferences of a request that has any are worth more than tidiness.
  if (cluster.hosts.length < 2 || jobs.some(({ request }) => request.strategy?.startsWith("STRICT") === false))
    return packing;
  const attempt = largestFirst({ cluster, jobs }, packing.placed);
  return jobs.every((job) => attempt.placed.get(job) === packing.placed.get(job)) ? attempt : packing;
}

/** The sums allow more than fits, so the copies that they choose are tried for ever smaller parts of the workers. */
const PARTS = [1, 0.995, 0.98, 0.95];

/** `leastLeft` is what is already proved. */
export async function fullest(problem: PackingProblem, known: Fullest, work: number): Promise<Fullest> {
  const { cluster } = problem;
  const wanted = copiesIn(problem.jobs);
  const { sizeOf, worth } = weighByScarcity(problem);
  const smallest = bySize(problem.jobs, sizeOf, "smallest");
  let best = known.packing;
  let leastLeft = Math.max(known.leastLeft, leastLeftByTotals(problem));
  const consider = (packing: Packing | undefined): void => {
    if (packing && (coordinatorsIn(packing) - coordinatorsIn(best) || copiesPlaced(packing) - copiesPlaced(best)) > 0)
      best = packing;
  };
  const isSettled = (): boolean => wanted - copiesPlaced(best) <= leastLeft;
  const large = isLarge(problem);
  if (!large) consider(largestFirst(problem));
  consider(
    placeAll(problem, smallest, {
      hosts: cluster.hosts.toSorted((a, b) => worth(a) - worth(b)),
      preferences: false,
      sizeOf,
    }),
  );
  if (large || work === 0) return { packing: best, leastLeft };
  const kinds = groupIntoKinds(problem);
  const ask = async (formulation: Formulation, part: number): Promise<Selection> => {
    const selection = await select(problem, kinds, formulation, best, part, work / 4);
    if (part === 1) leastLeft = Math.max(leastLeft, wanted - selection.mostCopies);
    return selection;
  };
  const patterns = isSettled() ? undefined : byPatterns(problem, kinds, work / 2);
  if (patterns) {
    const { placed, blocks } = await ask(patterns, 1);
    if (blocks) consider(assignPieces(problem, kinds, blocks, placed));
  }
  const tables = isSettled() ? [] : buildTables(problem, kinds);
  const demand = initialDemand(problem, kinds);
  for (const part of PARTS) {
    const { placed } = isSettled() ? { placed: undefined } : await ask(bySums(tables, kinds), part);
    if (!placed || [...placed].reduce((sum, [job, units]) => sum + units * job.copiesPerUnit, 0) <= copiesPlaced(best))
      break;
    for (const { blocks, left } of roundsByPrice(
      { ...demand, left: piecesByKind(kinds, placed) },
      tables,
      work / 4,
      200,
    )) {
      const packing = assignPieces(problem, kinds, blocks, without(kinds, placed, left));
      consider(packing && toppedUp(smallest, packing));
      if (isSettled()) break;
    }
  }
  return { packing: tidied(problem, best), leastLeft };
}
