// The record of which worker holds which pieces, and how many more one can take.
import { addTo, highest, sum } from "../../model/lists.js";
import { layOutCards } from "../fit/cards.js";
import { type RoomAnswer, subtractsAll, TOLERANCE } from "../fit/division.js";
import { largestPassing } from "../search.js";
import {
  amountIn,
  type Ask,
  type Column,
  type Footprint,
  footprintOn,
  type PackingCluster,
  type PackingHost,
  type TaskShape,
  totalOn,
} from "./cluster.js";
import type { JobPiece, PackingJob, PackingProblem } from "./problem.js";

export interface Held {
  readonly piece: JobPiece;
  readonly footprint: Footprint;
  readonly count: number;
}

/** What one worker holds: a list of changes, newest first, whose tail other workers may share. */
export interface Load {
  /** By column. A missing entry is 0. */
  readonly used: readonly number[];
  readonly last?: { readonly held: Held; readonly sign: 1 | -1; readonly before: Load };
  /** How many changes the list has, and how many of them are still held. */
  readonly changes: number;
  readonly size: number;
}

export const EMPTY: Load = { used: [], changes: 0, size: 0 };

function changed(before: Load, held: Held, sign: 1 | -1): Load {
  const used = before.used.slice();
  for (const { column, amount } of held.footprint.amounts)
    used[column.index] = (used[column.index] ?? 0) + sign * amount * held.count;
  return { used, last: { held, sign, before }, changes: before.changes + 1, size: before.size + sign };
}

export const withHeld = (before: Load, held: Held): Load => changed(before, held, 1);

/** Oldest first. */
export function heldIn(load: Load): Held[] {
  const held: Held[] = [];
  let gone: Set<Held> | undefined;
  for (let link = load.last; link; link = link.before.last) {
    if (link.sign < 0) (gone ??= new Set()).add(link.held);
    else if (!gone?.has(link.held)) held.push(link.held);
  }
  return held.reverse();
}

function withoutHeld(load: Load, gone: Held): Load {
  if (load.size === 1) return EMPTY;
  if (load.last?.held === gone) return load.last.before;
  const next = changed(load, gone, -1);
  // Adding the list up again now and then keeps it short, and keeps rounding from building up.
  return next.changes > 2 * next.size ? heldIn(next).reduce(withHeld, EMPTY) : next;
}

/** One entry for each piece, in the order of their shapes, so that equal loads get the same cards. */
export function mergedIn(load: Load): Held[] {
  const merged = new Map<JobPiece, Held>();
  for (const held of heldIn(load))
    merged.set(held.piece, { ...held, count: held.count + (merged.get(held.piece)?.count ?? 0) });
  return [...merged.values()].sort((a, b) => a.piece.shape.id - b.piece.shape.id);
}

export function countHeld(load: Load, owner: JobPiece | PackingJob): number {
  return sum(heldIn(load), ({ piece, count }) => (piece === owner || piece.job === owner ? count : 0));
}

export function freeIn(column: Column, host: PackingHost, { used }: Load): number {
  return totalOn(column, host) - (used[column.index] ?? 0);
}

/** A quick look that never says no to a shape that fits. */
export function mayTake({ asks }: TaskShape, host: PackingHost, { used }: Load): boolean {
  for (const { column, amount } of asks)
    if (totalOn(column, host) * (1 + TOLERANCE) - (used[column.index] ?? 0) < amount) return false;
  return true;
}

export function cardDemands({ footprint, count }: Held): Footprint["cards"] {
  return footprint.cards.map(({ task, options, count: each }) => ({ task, options, count: each * count }));
}

/** Whether the amounts of a measure that fill a worker to the brim fit, once their rounding is known. */
function holdsAtBrim(held: readonly Held[], column: Column, total: number, used: number): RoomAnswer {
  const subtracted = new Map<number, number>();
  for (const { piece, footprint, count } of held)
    for (const ask of footprint.subtractions)
      if (ask.column === column) addTo(subtracted, ask.amount, piece.shape.times * count);
  const largest = highest(held, ({ footprint }) => amountIn(footprint.amounts, column));
  return used > total * (1 + 1e-13) + largest * TOLERANCE ? "full" : subtractsAll(total, subtracted);
}

/** The checks that sums cannot make of what is `added` to a load: rounding at the brim, and the layout of cards. */
export function holdsWith({ meter }: PackingCluster, host: PackingHost, before: Load, added: readonly Held[]): boolean {
  const load = added.reduce(withHeld, before);
  const held = heldIn(load);
  meter.steps += held.length * 10;
  const answers: unknown[] = [];
  for (const column of new Set(added.flatMap(({ footprint }) => footprint.amounts.map((ask) => ask.column)))) {
    const [total, used = 0] = [totalOn(column, host), load.used[column.index]];
    if (used > total * (column.inexact ? 1 - TOLERANCE : 1))
      answers.push(column.inexact ? holdsAtBrim(held, column, total, used) : "full");
  }
  if (!answers.includes("full") && added.some(({ footprint }) => footprint.cards.length > 0))
    answers.push(layOutCards(held.flatMap(cardDemands), meter));
  if (answers.includes("full")) return false;
  if (answers.includes("undecided")) meter.undecided++;
  return !answers.includes("undecided");
}

/** How many of `wanted.count` more a worker surely takes. The meter counts each time that it might take more. */
export function roomFor(cluster: PackingCluster, host: PackingHost, load: Load, wanted: Held): number {
  const { piece, footprint } = wanted;
  let most = Math.min(
    wanted.count,
    piece.mostPerWorker < Infinity ? piece.mostPerWorker - countHeld(load, piece) : Infinity,
  );
  for (const { column, amount } of footprint.amounts) {
    const slack = column.inexact ? totalOn(column, host) * TOLERANCE : 0;
    most = Math.min(most, Math.floor((freeIn(column, host, load) + slack) / amount));
  }
  if (!(most >= 1)) return 0;
  const reachesBrim = ({ column, amount }: Ask): boolean =>
    column.inexact && (load.used[column.index] ?? 0) + most * amount > totalOn(column, host) * (1 - TOLERANCE);
  if (footprint.cards.length === 0 && !footprint.amounts.some(reachesBrim)) return most;
  return largestPassing(most, (count) => holdsWith(cluster, host, load, [{ piece, footprint, count }]));
}

/** The same for a piece whose footprint is not at hand. */
export function roomForPiece(
  cluster: PackingCluster,
  host: PackingHost,
  load: Load,
  piece: JobPiece,
  count: number,
): number {
  const footprint = mayTake(piece.shape, host, load) && footprintOn(cluster, piece.shape, host);
  return footprint ? roomFor(cluster, host, load, { piece, footprint, count }) : 0;
}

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

export interface Allocation {
  readonly cluster: PackingCluster;
  /** The runs of workers of each host. A host that has none yet is empty. */
  readonly runs: (WorkerRun[] | undefined)[];
  /** By host: no worker has more than this free. */
  readonly ceilings: Map<Column, Float64Array>;
  /** Once the meter is past this, only a host's last runs are searched, which keeps a huge input linear. */
  readonly hurryAfter: number;
}

const STEPS_BEFORE_HURRY = 50_000_000;

export function startAllocation(cluster: PackingCluster, runs: Allocation["runs"] = []): Allocation {
  return { cluster, runs, ceilings: new Map(), hurryAfter: cluster.meter.steps + STEPS_BEFORE_HURRY };
}

/** One that can be added to without changing the original. */
export function copyAllocation({ cluster, runs }: Allocation): Allocation {
  cluster.meter.steps += sum(runs, (own) => 5 + (own?.length ?? 0));
  return startAllocation(
    cluster,
    runs.map((own) => own?.slice()),
  );
}

export function runsOf(allocation: Allocation, host: PackingHost): WorkerRun[] {
  return (allocation.runs[host.index] ??= host.workers > 0 ? [{ start: 0, workers: host.workers, load: EMPTY }] : []);
}

export function busyRuns({ runs }: Allocation, { index }: PackingHost): WorkerRun[] {
  return runs[index]?.filter(({ load }) => load !== EMPTY) ?? [];
}

export const countWorkers = (runs: readonly { readonly workers: number }[]): number =>
  sum(runs, ({ workers }) => workers);

/** By host. */
export function busyWorkers(allocation: Allocation): number[] {
  return allocation.cluster.hosts.map((host) => countWorkers(busyRuns(allocation, host)));
}

/** To be called when a host gains room. */
export function raiseCeilings(allocation: Allocation, host: PackingHost): void {
  for (const [column, ceiling] of allocation.ceilings) ceiling[host.index] = totalOn(column, host);
}

/** Makes a run start at a worker, and returns its position. */
function splitAt(runs: WorkerRun[], worker: number): number {
  const position = largestPassing(runs.length, (count) => (runs[count - 1]?.start ?? -1) < worker);
  const run = runs[position - 1];
  if (run && run.start + run.workers > worker) {
    const head = worker - run.start;
    runs.splice(position - 1, 1, { ...run, workers: head }, { ...run, start: worker, workers: run.workers - head });
  }
  return position;
}

/** Changes the loads of a reservation's workers, and joins the neighbours that then hold the same. */
function change(allocation: Allocation, { host, start, workers }: Reservation, next: (load: Load) => Load): void {
  const runs = runsOf(allocation, host);
  const [from, to] = [splitAt(runs, start), splitAt(runs, start + workers)];
  for (let index = from, run; index < to && (run = runs[index]); index++)
    runs[index] = { ...run, load: next(run.load) };
  allocation.cluster.meter.steps += 20 * (to - from);
  for (let index = to; index >= from; index--) {
    const [left, right] = [runs[index - 1], runs[index]];
    if (left && left.load === right?.load && left.start + left.workers === right.start)
      runs.splice(index - 1, 2, { ...left, workers: left.workers + right.workers });
  }
}

export function put(allocation: Allocation, reservation: Reservation): void {
  change(allocation, reservation, (load) => withHeld(load, reservation.held));
}

export function release(allocation: Allocation, reservation: Reservation): void {
  change(allocation, reservation, (load) => withoutHeld(load, reservation.held));
  raiseCeilings(allocation, reservation.host);
}

/** A placement of some or all of a problem's jobs. */
export interface Packing {
  readonly allocation: Allocation;
  /** Units placed, by job. */
  readonly placed: ReadonlyMap<PackingJob, number>;
}

export const copiesPlaced = ({ placed }: Packing, job: PackingJob): number =>
  (placed.get(job) ?? 0) * job.copiesPerUnit;
export const copiesLeft = (packing: Packing, job: PackingJob): number =>
  job.units * job.copiesPerUnit - copiesPlaced(packing, job);
export const countLeft = ({ jobs }: PackingProblem, packing: Packing): number =>
  sum(jobs, (job) => copiesLeft(packing, job));

/** The jobs of which something is left over. */
export function shortJobs({ jobs }: PackingProblem, { placed }: Packing): PackingJob[] {
  return jobs.filter((job) => placed.get(job) !== job.units);
}
