import { TOLERANCE } from "../fit/division.js";
import { type Column, type PackingHost, supplyIn } from "./cluster.js";
import type { Formulation } from "./formulation.js";
import { sumDemand } from "./greedy.js";
import type { PackingProblem } from "./job.js";
import {
  type EligibleKind,
  eligibleKindsOn,
  type FillPattern,
  type PieceKind,
  roomForKind,
  type WorkerBlock,
} from "./kinds.js";
import { EMPTY, type Load, withHeld } from "./load.js";
import type { Term } from "./solver.js";

/** Where demand nearly meets supply, every worker must be at least this full. */
interface Floor {
  readonly dimension: number;
  readonly least: number;
  /** The most that the kinds from each position on could add. */
  readonly reach: readonly number[];
}

function floorsOn(host: PackingHost, eligibles: readonly EligibleKind[], spare: ReadonlyMap<Column, number>): Floor[] {
  return [...spare].flatMap(([column, slack]) => {
    const dimension = column.dimensions[host.index] ?? -1;
    const least = (column.totals[host.index] ?? 0) - slack;
    if (!(least > 0)) return [];
    const reach = [0];
    for (const { kind, footprint } of eligibles.toReversed()) {
      const amount = footprint.amounts.find((take) => take.dimension === dimension)?.amount ?? 0;
      reach.push((reach.at(-1) ?? 0) + amount * kind.count);
    }
    return [{ dimension, least, reach: reach.reverse() }];
  });
}

const STEPS_PER_TRY = 20;

/** Every way to fill a worker so that nothing more fits, or undefined if there are too many. */
function listPatterns(
  { cluster }: PackingProblem,
  kinds: readonly PieceKind[],
  spare: ReadonlyMap<Column, number>,
  work: number,
): FillPattern[] | undefined {
  const { meter } = cluster;
  const deadline = meter.steps + work / 5;
  const most = work / 25_000;
  const patterns: FillPattern[] = [];
  for (const host of cluster.hosts.filter(({ workers }) => workers > 0)) {
    const eligibles = eligibleKindsOn(cluster, host, kinds);
    const floors = floorsOn(host, eligibles, spare);
    const counts = eligibles.map(() => 0);
    const roomAt = (position: number, eligible: EligibleKind, load: Load, wanted: number): number => {
      meter.steps += STEPS_PER_TRY;
      return roomForKind(
        cluster,
        host,
        load,
        eligible,
        Math.min(wanted, eligible.kind.count - (counts[position] ?? 0)),
      );
    };
    const isShort = (position: number, load: Load): boolean =>
      floors.some(({ dimension, least, reach }) => (load.used[dimension] ?? 0) + (reach[position] ?? 0) < least);
    const extend = (from: number, load: Load): boolean => {
      let grew = false;
      for (let position = from, eligible; (eligible = eligibles[position]); position++) {
        if (isShort(position, load)) return true;
        const room = roomAt(position, eligible, load, Infinity);
        const fewest = position === eligibles.length - 1 ? Math.max(1, room) : 1;
        for (let count = room; count >= fewest; count--) {
          grew = true;
          counts[position] = count;
          if (
            !extend(position + 1, withHeld(load, { piece: eligible.kind.piece, footprint: eligible.footprint, count }))
          ) {
            return false;
          }
        }
        counts[position] = 0;
      }
      meter.steps += STEPS_PER_TRY;
      const isFull = (): boolean =>
        eligibles.slice(0, from).every((eligible, at) => roomAt(at, eligible, load, 1) === 0);
      if (!grew && load !== EMPTY && !isShort(eligibles.length, load) && isFull()) {
        const mix = eligibles.map((eligible, position) => ({ eligible, count: counts[position] ?? 0 }));
        patterns.push({ host, mix: mix.filter(({ count }) => count > 0) });
      }
      return meter.steps < deadline && patterns.length <= most;
    };
    if (!extend(0, EMPTY)) return undefined;
  }
  return patterns;
}

/** What may go unused of each measure, where every piece is placed on the present workers. */
export function measureSpare({ cluster, jobs }: PackingProblem): Map<Column, number> {
  const spare = ([column, demand]: [Column, number]): [Column, number] => [
    column,
    supplyIn(column, cluster.hosts) * (1 + 4 * TOLERANCE) - demand,
  ];
  return new Map(Array.from(sumDemand(jobs), spare));
}

/**
 * Counts the workers that follow each way to fill one, if those can be listed. It is exact, and its size does not
 * depend on the number of workers. With `spare`, it leaves out the ways that waste more.
 */
export function byPatterns(
  problem: PackingProblem,
  kinds: readonly PieceKind[],
  work: number,
  spare: ReadonlyMap<Column, number> = new Map(),
): Formulation | undefined {
  const { meter } = problem.cluster;
  const { undecided } = meter;
  const patterns = listPatterns(problem, kinds, spare, work);
  if (!patterns) return undefined;
  return {
    complete: meter.undecided === undecided,
    size: patterns.length,
    addTo: ({ variables, constraints }, workersOf) => {
      const room = kinds.map((): Term[] => []);
      const workers = new Map<PackingHost, Term[]>();
      const first = variables.length;
      for (const { host, mix } of patterns) {
        const useful = mix.reduce(
          (most, { eligible, count }) => Math.max(most, Math.ceil(eligible.kind.count / count)),
          0,
        );
        const variable = variables.push({ most: Math.min(host.workers, useful), gain: 0 }) - 1;
        if (!workers.get(host)?.push([variable, 1])) workers.set(host, [[variable, 1]]);
        for (const { eligible, count } of mix) room[eligible.kind.index]?.push([variable, count]);
      }
      for (const [host, terms] of workers) constraints.push({ terms: [...terms, [workersOf(host), -1]], most: 0 });
      const blocksOf = (values: readonly number[]): WorkerBlock[] =>
        patterns
          .map((pattern, at) => ({ ...pattern, workers: values[first + at] ?? 0 }))
          .filter((block) => block.workers > 0);
      return { room, blocksOf };
    },
  };
}
