import { TOLERANCE } from "../fit/division.js";
import type { PackingHost } from "./cluster.js";
import type { Packing } from "./greedy.js";
import type { PackingJob, PackingProblem } from "./job.js";
import {
  assignPieces,
  type EligibleKind,
  eligibleKindsOn,
  holdsMix,
  type PieceKind,
  type WorkerBlock,
} from "./kinds.js";
import { type IntegerProgram, type LinearConstraint, solve, type Term } from "./solver.js";

/** One placement within an integer program. */
export interface Copy {
  /** For each kind, the terms whose sum is the number of pieces that have room. */
  readonly room: readonly Term[][];
  /** The workers of a solution, if the formulation knows them. */
  readonly blocksOf?: (values: readonly number[]) => WorkerBlock[];
}

/** A way to tell the solver what workers can hold. */
export interface Formulation {
  /** True if the formulation allows every placement that there is, so that its bounds are proofs. */
  readonly complete: boolean;
  /** How many variables one copy has. */
  readonly size: number;
  /** `workers` gives the variable that counts a host's workers. */
  readonly addTo: (program: IntegerProgram, workers: (host: PackingHost) => number) => Copy;
}

export function emptyProgram(): IntegerProgram {
  return { variables: [], constraints: [] };
}

/** Adds a placement on the workers that the hosts have, or on a part of them. */
export function onPresentWorkers(formulation: Formulation, program: IntegerProgram, part = 1): Copy {
  return formulation.addTo(
    program,
    ({ workers }) => program.variables.push({ most: workers * part, gain: 0, fractional: true }) - 1,
  );
}

export function requireAll(program: IntegerProgram, { room }: Copy, kinds: readonly PieceKind[]): void {
  for (const { index, count } of kinds) program.constraints.push({ terms: room[index] ?? [], least: count });
}

/** Asks the solver for a place for every piece. */
export async function packWith(
  formulation: Formulation,
  problem: PackingProblem,
  kinds: readonly PieceKind[],
  work: number,
): Promise<Packing | "impossible" | "undecided"> {
  const program = emptyProgram();
  const copy = onPresentWorkers(formulation, program);
  requireAll(program, copy, kinds);
  const { values, bound } = await solve(program, work, problem.cluster.meter);
  if (bound === -Infinity && formulation.complete) return "impossible";
  const blocks = values && copy.blocksOf?.(values);
  return (blocks && assignPieces(problem, kinds, blocks)) ?? "undecided";
}

interface ListedWorker {
  readonly host: PackingHost;
  readonly eligibles: readonly EligibleKind[];
}

/** Every worker that could be of use, one by one; undefined if there are more than `most`. */
function listWorkers(
  { cluster }: PackingProblem,
  kinds: readonly PieceKind[],
  most: number,
): ListedWorker[] | undefined {
  const workers: ListedWorker[] = [];
  for (const host of cluster.hosts) {
    const eligibles = eligibleKindsOn(cluster, host, kinds);
    const useful = Math.min(
      host.workers,
      eligibles.reduce((sum, { kind }) => sum + kind.count, 0),
    );
    if (workers.length + useful > most) return undefined;
    for (let worker = 0; worker < useful; worker++) workers.push({ host, eligibles });
  }
  return workers;
}

/**
 * One variable for each kind on each worker. It sees only sums, not single cards or rounding, so "impossible" is a
 * proof, and a solution is tried on real workers before it counts.
 */
export async function packByWorker(
  problem: PackingProblem,
  kinds: readonly PieceKind[],
  work: number,
): Promise<Packing | "impossible" | "undecided"> {
  const workers = listWorkers(problem, kinds, work / 100_000 / kinds.length);
  if (!workers) return "undecided";
  const program: IntegerProgram = { variables: [], constraints: [] };
  const demands = new Map(kinds.map((kind): [PieceKind, LinearConstraint] => [kind, { terms: [], least: kind.count }]));
  const firsts = workers.map(({ host, eligibles }) => {
    const first = program.variables.length;
    const limits = new Map<number | PackingJob, LinearConstraint>();
    const limit = (key: number | PackingJob, most: number, term: [number, number]): void => {
      if (!limits.get(key)?.terms.push(term)) limits.set(key, { terms: [term], most });
    };
    for (const { kind, footprint } of eligibles) {
      const { job, mostPerWorker } = kind.piece;
      const variable = program.variables.push({ most: Math.min(kind.count, mostPerWorker), gain: 0 }) - 1;
      demands.get(kind)?.terms.push([variable, 1]);
      if (job.apart) limit(job, job.units, [variable, 1]);
      for (const { dimension, amount } of footprint.amounts) {
        const share = amount / (host.totals[dimension] ?? 0);
        if (share > 1e-8) limit(dimension, 1 + 10 * TOLERANCE, [variable, share]);
      }
    }
    for (const constraint of limits.values()) program.constraints.push(constraint);
    return first;
  });
  for (const demand of demands.values()) program.constraints.push({ ...demand, most: demand.least });
  const { values, bound } = await solve(program, work, problem.cluster.meter);
  if (!values) return bound === -Infinity ? "impossible" : "undecided";
  const blocks = workers.map(({ host, eligibles }, worker) => {
    const mix = eligibles.map((eligible, at) => ({ eligible, count: values[(firsts[worker] ?? 0) + at] ?? 0 }));
    return { host, workers: 1, mix: mix.filter(({ count }) => count > 0) };
  });
  const holds = blocks.every(({ host, mix }) => holdsMix(problem.cluster, host, mix));
  return (holds ? assignPieces(problem, kinds, blocks) : undefined) ?? "undecided";
}
