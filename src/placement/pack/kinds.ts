import { emptyAllocation, put } from "./allocation.js";
import type { PackingCluster, PackingHost, ShapeFootprint } from "./cluster.js";
import { footprintOn } from "./footprint.js";
import { type Packing, weighByScarcity } from "./greedy.js";
import type { JobPiece, PackingJob, PackingProblem } from "./job.js";
import { countHeld, EMPTY, type Load, roomFor, withHeld } from "./load.js";

/** Pieces that can stand in for each other, so that a search need not tell them apart. */
export interface PieceKind {
  /** The kind's position in the list of kinds. */
  readonly index: number;
  /** The first of the pieces, which stands for them all. */
  readonly piece: JobPiece;
  readonly pieces: readonly JobPiece[];
  readonly count: number;
  readonly size: number;
}

/** Groups the pieces that can stand in for each other, the largest kind first. */
export function groupIntoKinds(problem: PackingProblem): PieceKind[] {
  const { sizeOf } = weighByScarcity(problem);
  const alike = new Map<JobPiece | string, [JobPiece, ...JobPiece[]]>();
  for (const [index, job] of problem.jobs.entries()) {
    for (const piece of job.pieces) {
      const key = piece.mostPerWorker < Infinity ? piece : `${piece.shape.id} ${job.apart ? index : ""}`;
      if (!alike.get(key)?.push(piece)) alike.set(key, [piece]);
    }
  }
  return Array.from(alike.values(), (pieces) => {
    const count = pieces.reduce((sum, { job }) => sum + job.units, 0);
    return { piece: pieces[0], pieces, count, size: sizeOf(pieces[0].shape) };
  })
    .sort((a, b) => b.size - a.size)
    .map((kind, index) => ({ ...kind, index }));
}

/** A kind on a host that can run it. */
export interface EligibleKind {
  readonly kind: PieceKind;
  readonly footprint: ShapeFootprint;
}

export function eligibleKindsOn(
  cluster: PackingCluster,
  host: PackingHost,
  kinds: readonly PieceKind[],
): EligibleKind[] {
  return kinds.flatMap((kind) => {
    const footprint = footprintOn(cluster, kind.piece.shape, host);
    return footprint ? [{ kind, footprint }] : [];
  });
}

export function roomForKind(
  cluster: PackingCluster,
  host: PackingHost,
  load: Load,
  eligible: EligibleKind,
  wanted: number,
): number {
  const { piece } = eligible.kind;
  const { job } = piece;
  const count = job.apart ? Math.min(wanted, job.units - countHeld(load, (other) => other.job === job)) : wanted;
  return roomFor(cluster, host, load, { piece, footprint: eligible.footprint, count });
}

/** What one worker holds. */
export type Mix = readonly { readonly eligible: EligibleKind; readonly count: number }[];

/** Whether one worker surely holds a mix. */
export function holdsMix(cluster: PackingCluster, host: PackingHost, mix: Mix): boolean {
  // The last kind's check lays out all the cards, so the others need only the cheaper checks.
  const last = mix.findLast(({ eligible }) => eligible.footprint.cards.length > 0);
  let load = EMPTY;
  for (const entry of mix) {
    const { eligible, count } = entry;
    const { kind, footprint } = eligible;
    const checked = entry === last ? eligible : { kind, footprint: { ...footprint, cards: [] } };
    if (roomForKind(cluster, host, load, checked, count) < count) return false;
    load = withHeld(load, { piece: kind.piece, footprint, count });
  }
  cluster.meter.steps += 50 * mix.length;
  return true;
}

/** A way to fill one worker. */
export interface FillPattern {
  readonly host: PackingHost;
  readonly mix: Mix;
}

/** Some workers of a host that each have room set aside for the same mix. */
export interface WorkerBlock extends FillPattern {
  readonly workers: number;
}

interface FreeRoom {
  readonly host: PackingHost;
  readonly start: number;
  readonly workers: number;
  readonly footprint: ShapeFootprint;
  readonly each: number;
}

/** Assigns the pieces of each kind to the room that was set aside for it. Undefined if there is too little. */
export function assignPieces(
  { cluster, jobs }: PackingProblem,
  kinds: readonly PieceKind[],
  blocks: readonly WorkerBlock[],
  placed: ReadonlyMap<PackingJob, number> = new Map(jobs.map((job) => [job, job.units])),
): Packing | undefined {
  const rooms = new Map(kinds.map((kind): [PieceKind, FreeRoom[]] => [kind, []]));
  const taken = new Map<number, number>();
  for (const {
    host: { index },
    workers,
    mix,
  } of blocks) {
    const host = cluster.hosts[index];
    if (!host) return undefined;
    const start = taken.get(index) ?? 0;
    taken.set(index, start + workers);
    for (const { eligible, count } of mix) {
      rooms.get(eligible.kind)?.push({ host, start, workers, footprint: eligible.footprint, each: count });
    }
  }
  const allocation = emptyAllocation(cluster);
  for (const [kind, open] of rooms) {
    open.reverse();
    for (const piece of kind.pieces) {
      for (let left = placed.get(piece.job) ?? 0; left > 0;) {
        const room = open.pop();
        if (!room) return undefined;
        const { host, start, footprint, each } = room;
        const count = Math.min(left, each);
        const workers = Math.min(room.workers, Math.floor(left / count));
        put(allocation, { host, start, workers, held: { piece, footprint, count } });
        left -= workers * count;
        if (workers < room.workers) open.push({ ...room, start: start + workers, workers: room.workers - workers });
        if (count < each) open.push({ ...room, workers, each: each - count });
      }
    }
  }
  return { allocation, placed };
}
