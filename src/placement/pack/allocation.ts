import { TOLERANCE } from "../fit/division.js";
import type { Column, PackingCluster, PackingHost, TaskShape } from "./cluster.js";
import { footprintOn } from "./footprint.js";
import type { JobPiece } from "./job.js";
import { countHeld, EMPTY, type Held, type Load, roomFor, withHeld, withoutHeld } from "./load.js";

/** Consecutive workers of a host that hold the same. Counts stay counts: a run is split only where its workers differ. */
export interface WorkerRun {
  readonly start: number;
  readonly workers: number;
  readonly load: Load;
}

/** The same pieces on each of some consecutive workers. */
export interface Reservation {
  readonly host: PackingHost;
  readonly start: number;
  readonly workers: number;
  readonly held: Held;
}

/** The record of which worker holds which pieces. */
export interface Allocation {
  readonly cluster: PackingCluster;
  /** The runs of workers of each host. A host that has none yet is empty. */
  readonly runs: (WorkerRun[] | undefined)[];
  /** No worker of a host has more than this free. */
  readonly ceilings: Map<Column, Float64Array>;
  /** Once the meter is past this, only a host's last runs are searched, which keeps a huge input linear. */
  readonly hurryAfter: number;
}

const HURRIED_RUNS = 32;

export function emptyAllocation(cluster: PackingCluster, maxSteps = Infinity): Allocation {
  return { cluster, runs: [], ceilings: new Map(), hurryAfter: cluster.meter.steps + maxSteps };
}

export function runsOf(allocation: Allocation, host: PackingHost): WorkerRun[] {
  return (allocation.runs[host.index] ??= host.workers > 0 ? [{ start: 0, workers: host.workers, load: EMPTY }] : []);
}

/** To be called when a host gains room. */
export function raiseCeilings(allocation: Allocation, { index }: PackingHost): void {
  for (const [column, ceiling] of allocation.ceilings) ceiling[index] = column.totals[index] ?? 0;
}

/** Makes a run start at a worker, and returns its position. */
function splitAt(runs: WorkerRun[], worker: number): number {
  let low = 0;
  let high = runs.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((runs[middle]?.start ?? worker) < worker) low = middle + 1;
    else high = middle;
  }
  const run = runs[low - 1];
  if (run && run.start + run.workers > worker) {
    const head = worker - run.start;
    runs.splice(low - 1, 1, { ...run, workers: head }, { ...run, start: worker, workers: run.workers - head });
  }
  return low;
}

function change(
  allocation: Allocation,
  { host, start, workers }: Reservation,
  next: (load: Load) => Load,
): [number, number] {
  const runs = runsOf(allocation, host);
  const from = splitAt(runs, start);
  const to = splitAt(runs, start + workers);
  for (let index = from, run; index < to && (run = runs[index]); index++)
    runs[index] = { ...run, load: next(run.load) };
  allocation.cluster.meter.steps += 20 * (to - from);
  return [from, to];
}

export function put(allocation: Allocation, reservation: Reservation): void {
  change(allocation, reservation, (load) => withHeld(load, reservation.held));
}

export function release(allocation: Allocation, reservation: Reservation): void {
  const [from, to] = change(allocation, reservation, (load) => withoutHeld(load, reservation.held));
  const runs = runsOf(allocation, reservation.host);
  for (let index = to; index >= from; index--) {
    const [left, right] = [runs[index - 1], runs[index]];
    if (!left || left.load !== right?.load || left.start + left.workers !== right.start) continue;
    runs.splice(index - 1, 2, { ...left, workers: left.workers + right.workers });
  }
  raiseCeilings(allocation, reservation.host);
}

/** A quick look that never says no to a shape that fits. */
export function mayTake({ asks }: TaskShape, { index }: PackingHost, { used }: Load): boolean {
  for (const { column, amount } of asks) {
    const total = column.totals[index] ?? 0;
    if (total === 0) return false;
    const free = total * (1 + TOLERANCE) - (used[column.dimensions[index] ?? 0] ?? 0);
    if (free < amount) return false;
  }
  return true;
}

export function freeIn(column: Column, { index }: PackingHost, { used }: Load): number {
  const total = column.totals[index] ?? 0;
  return total > 0 ? total - (used[column.dimensions[index] ?? 0] ?? 0) : 0;
}

function ceilingOf(allocation: Allocation, column: Column): Float64Array {
  let ceiling = allocation.ceilings.get(column);
  if (!ceiling) allocation.ceilings.set(column, (ceiling = column.totals.slice()));
  return ceiling;
}

export interface RoomSearch {
  /** In the order in which to try them. */
  readonly hosts: readonly PackingHost[];
  /** The most pieces of the job that one worker may hold. */
  readonly mostOfJob?: number;
  /** True if all the pieces must go on one worker. */
  readonly together?: boolean;
  readonly idleOnly?: boolean;
}

function fillHost(
  allocation: Allocation,
  host: PackingHost,
  piece: JobPiece,
  wanted: number,
  search: RoomSearch,
  reservations: Reservation[],
): number {
  const { cluster } = allocation;
  const { shape, job } = piece;
  const runs = runsOf(allocation, host);
  const from = cluster.meter.steps > allocation.hurryAfter ? Math.max(0, runs.length - HURRIED_RUNS) : 0;
  let left = wanted;
  let index = from;
  for (let run; left > 0 && (run = runs[index]); index++) {
    if ((search.idleOnly && run.load !== EMPTY) || !mayTake(shape, host, run.load)) continue;
    const footprint = footprintOn(cluster, shape, host);
    if (!footprint) return left;
    const { mostOfJob } = search;
    const allowed = mostOfJob === undefined ? left : mostOfJob - countHeld(run.load, (other) => other.job === job);
    const count = roomFor(cluster, host, run.load, { piece, footprint, count: Math.min(left, allowed) });
    if (count < (search.together ? left : 1)) continue;
    const workers = Math.min(run.workers, Math.floor(left / count));
    const reservation = { host, start: run.start, workers, held: { piece, footprint, count } };
    put(allocation, reservation);
    reservations.push(reservation);
    left -= workers * count;
  }
  cluster.meter.steps += index - from;
  for (const { column } of left > 0 && from === 0 ? shape.asks : []) {
    let most = 0;
    for (const { load } of runs) most = Math.max(most, freeIn(column, host, load));
    ceilingOf(allocation, column)[host.index] = most + (column.totals[host.index] ?? 0) * TOLERANCE;
  }
  return left;
}

/** First fit. Adds to `reservations`, and returns how many found no room. */
export function fill(
  allocation: Allocation,
  piece: JobPiece,
  wanted: number,
  search: RoomSearch,
  reservations: Reservation[],
): number {
  const ceilings = piece.shape.asks.map(({ column }) => ceilingOf(allocation, column));
  const amounts = piece.shape.asks.map(({ amount }) => amount * (1 - TOLERANCE));
  let left = wanted;
  for (const host of search.hosts) {
    if (left <= 0) break;
    let ask = 0;
    while (ask < ceilings.length && (ceilings[ask]?.[host.index] ?? 0) >= (amounts[ask] ?? 0)) ask++;
    if (ask === ceilings.length) left = fillHost(allocation, host, piece, left, search, reservations);
  }
  return left;
}

/** One that can be added to without changing the original. */
export function copyAllocation({ cluster, runs }: Allocation, maxSteps = Infinity): Allocation {
  cluster.meter.steps += runs.reduce((sum, own) => sum + 5 + (own?.length ?? 0), 0);
  return { ...emptyAllocation(cluster, maxSteps), runs: runs.map((own) => own?.slice()) };
}

/** By host. */
export function busyWorkers({ cluster, runs }: Allocation): number[] {
  return cluster.hosts.map(({ index }) =>
    (runs[index] ?? []).reduce((sum, { workers, load }) => sum + (load === EMPTY ? 0 : workers), 0),
  );
}

/** The same loads on a cluster's first workers, with no idle worker between them. */
export function compacted({ runs }: Allocation, cluster: PackingCluster): Allocation {
  const closed = cluster.hosts.map(({ index, workers }) => {
    let start = 0;
    const busy = (runs[index] ?? [])
      .filter(({ load }) => load !== EMPTY)
      .map((run) => ({ ...run, start: (start += run.workers) - run.workers }));
    return start < workers ? [...busy, { start, workers: workers - start, load: EMPTY }] : busy;
  });
  return { ...emptyAllocation(cluster), runs: closed };
}
