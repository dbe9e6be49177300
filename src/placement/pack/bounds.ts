import type { Pool } from "../../model/pool.js";
import { TOLERANCE } from "../fit/division.js";
import { type Column, type PackingHost, supplyIn, type TaskShape } from "./cluster.js";
import { footprintOn } from "./footprint.js";
import { sumDemand } from "./greedy.js";
import { addTo, type JobPiece, type PackingProblem } from "./job.js";
import { EMPTY, roomFor } from "./load.js";

/** Requests that can run only on some hosts ask for more of a measure than those hosts have. */
export interface Excess {
  readonly column: Column;
  readonly demand: number;
  readonly supply: number;
  readonly hosts: readonly PackingHost[];
}

/** Above this many pairs of a piece and a host, nothing looks at each pair. */
const MOST_PAIRS = 40_000;

export function isLarge({ cluster, jobs }: PackingProblem): boolean {
  const pieces = jobs.reduce((sum, job) => sum + job.pieces.length, 0);
  return pieces > 2000 || pieces * cluster.hosts.filter(({ workers }) => workers > 0).length > MOST_PAIRS;
}

/** Worst first. Of two that are as bad, the one under the user's own name for it comes first. */
function excessesOn(hosts: readonly PackingHost[], demands: ReadonlyMap<Column, number>): Excess[] {
  const strain = ({ demand, supply, column }: Excess): number =>
    (demand / supply) * (column.measure.startsWith("=") ? 1 + TOLERANCE : 1);
  return Array.from(demands, ([column, demand]) => ({ column, demand, supply: supplyIn(column, hosts), hosts }))
    .filter(({ demand, supply }) => demand > supply * (Number.isSafeInteger(demand) ? 1 + 1e-15 : 1 + 2 * TOLERANCE))
    .sort((a, b) => strain(b) - strain(a) || 0);
}

/** Some hosts, and what is asked by the shapes that can run on just these. */
interface Reach {
  readonly hosts: readonly PackingHost[];
  readonly bits: bigint;
  readonly demands: Map<Column, number>;
  excesses?: readonly Excess[];
}

/** With more reaches than this, none is compared with the others. */
const MOST_REACHES = 1000;

/** What the totals say about a problem. */
export interface Totals {
  /** The hosts of a shape. In a large problem: all that serve it and have some of each measure that it asks for. */
  readonly hostsFor: (shape: TaskShape) => readonly PackingHost[];
  /** What runs out on those hosts, or failing that on all the hosts that are of any use. */
  readonly excessesFor: (shape: TaskShape) => readonly Excess[];
}

export function totalsOf(problem: PackingProblem): Totals {
  const { cluster, jobs } = problem;
  const large = isLarge(problem);
  const reaches = new Map<string, Reach>();
  const known = new Map<ReadonlySet<Pool>, Map<string | TaskShape, Reach>>();
  const reachOf = (shape: TaskShape): Reach => {
    const { served, asks } = shape;
    const key = large ? asks.map(({ column }) => column.measure).join("\n") : shape;
    const alike = known.get(served) ?? new Map<string | TaskShape, Reach>();
    let reach = alike.get(key);
    if (reach) return reach;
    const suits = (host: PackingHost): boolean =>
      large
        ? served.has(host.pool) && asks.every(({ column }) => column.totals[host.index])
        : footprintOn(cluster, shape, host) !== null;
    const flags = cluster.hosts.map((host) => +suits(host));
    const members = flags.join("");
    reach = reaches.get(members) ?? {
      hosts: cluster.hosts.filter(({ index }) => flags[index]),
      bits: BigInt(`0b0${members}`),
      demands: new Map(),
    };
    reaches.set(members, reach);
    known.set(served, alike.set(key, reach));
    return reach;
  };
  for (const { shape, job } of jobs.flatMap(({ pieces }) => pieces)) {
    for (const { column, amount } of shape.asks) addTo(reachOf(shape).demands, column, amount * job.units);
  }
  const useful = new Set([...reaches.values()].flatMap(({ hosts }) => hosts));
  const overall = excessesOn(
    cluster.hosts.filter((host) => useful.has(host)),
    sumDemand(jobs),
  );
  const within = (reach: Reach): Excess[] => {
    const demands = new Map<Column, number>();
    for (const other of reaches.size > MOST_REACHES ? [reach] : reaches.values()) {
      if ((other.bits | reach.bits) === reach.bits)
        for (const [column, demand] of other.demands) addTo(demands, column, demand);
    }
    return excessesOn(reach.hosts, demands);
  };
  return {
    hostsFor: (shape) => reachOf(shape).hosts,
    excessesFor: (shape) => {
      const reach = reachOf(shape);
      return (reach.excesses ??= [...within(reach), ...overall]);
    },
  };
}

/** Whether some pieces outnumber the places that empty workers have for them. */
function outnumbers(
  { cluster }: PackingProblem,
  pieces: readonly JobPiece[],
  count: number,
  mostPerWorker: number,
): boolean {
  const undecided = cluster.meter.undecided;
  let places = 0;
  for (const host of cluster.hosts) {
    let each = 0;
    for (const piece of pieces) {
      const footprint = footprintOn(cluster, piece.shape, host);
      if (footprint) each += roomFor(cluster, host, EMPTY, { piece, footprint, count });
    }
    places += Math.min(each, mostPerWorker) * host.workers || 0;
    if (places >= count) return false;
  }
  return cluster.meter.undecided === undecided;
}

const MOST_SUMS = 1_000_000;

/** Whether, for some size, the pieces of that size or more outnumber the times that it goes into the workers. */
function tooManyLarge({ cluster: { hosts }, jobs }: PackingProblem): boolean {
  const sizes = new Map<Column, Map<number, number>>();
  for (const { shape, job } of jobs.flatMap(({ pieces }) => pieces)) {
    for (const { column, amount } of shape.asks) {
      const counts = sizes.get(column) ?? new Map<number, number>();
      sizes.set(column, counts);
      addTo(counts, amount, job.units);
    }
  }
  return [...sizes].some(([{ totals }, counts]) => {
    const stride = Math.ceil((counts.size * hosts.length * sizes.size) / MOST_SUMS);
    let pieces = 0;
    return [...counts]
      .sort(([a], [b]) => b - a)
      .some(([amount, count], at) => {
        pieces += count;
        if (at % stride > 0) return false;
        const times = ({ index }: PackingHost): number =>
          Math.floor(((totals[index] ?? 0) / amount) * (1 + 2 * TOLERANCE));
        return pieces > hosts.reduce((places, host) => places + (times(host) * host.workers || 0), 0);
      });
  });
}

/** Cheap proofs that no placement exists. False proves nothing. */
export function isOverfull(problem: PackingProblem): boolean {
  const { excessesFor } = totalsOf(problem);
  const isShort = ({ shape }: JobPiece): boolean => excessesFor(shape).length > 0;
  if (problem.jobs.some(({ pieces }) => pieces.some(isShort)) || tooManyLarge(problem)) return true;
  const alike = new Map<TaskShape | JobPiece, { piece: JobPiece; count: number }>();
  for (const job of problem.jobs) {
    if (job.apart && outnumbers(problem, job.pieces, job.units * job.pieces.length, job.units)) return true;
    for (const piece of job.pieces) {
      const key = piece.mostPerWorker < Infinity ? piece : piece.shape;
      alike.set(key, { piece, count: (alike.get(key)?.count ?? 0) + job.units });
    }
  }
  for (const { piece, count } of alike.values()) {
    if (outnumbers(problem, [piece], count, Infinity)) return true;
  }
  return false;
}
