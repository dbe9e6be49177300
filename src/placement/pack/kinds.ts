// The searches beyond first fit do not tell alike pieces or alike workers apart: they count kinds, and workers that hold a mix.
import { addTo, groupBy, sum } from "../../model/lists.js";
import {
  countHeld,
  EMPTY,
  type Held,
  type Load,
  type Packing,
  put,
  type Reservation,
  roomFor,
  startAllocation,
} from "./allocation.js";
import { amountIn, footprintOn, type PackingCluster, type PackingHost, totalOn } from "./cluster.js";
import { weighByScarcity } from "./greedy.js";
import { type JobPiece, type PackingProblem, piecesIn } from "./problem.js";

/** Pieces that can stand in for each other. */
export interface PieceKind {
  readonly index: number;
  /** The first of the pieces, which stands for them all. */
  readonly piece: JobPiece;
  readonly pieces: readonly JobPiece[];
  readonly count: number;
  readonly size: number;
}

/** The largest kind comes first. */
export function groupIntoKinds(problem: PackingProblem): PieceKind[] {
  const { sizeOf } = weighByScarcity(problem);
  const numbers = new Map(problem.jobs.map((job, index) => [job, index]));
  const alike = groupBy(piecesIn(problem), (piece) =>
    piece.mostPerWorker < Infinity ? piece : `${piece.shape.id} ${piece.job.apart && numbers.get(piece.job)}`,
  );
  return [...alike.values()]
    .flatMap((pieces) => (pieces[0] ? { piece: pieces[0], pieces, size: sizeOf(pieces[0].shape) } : []))
    .sort((a, b) => b.size - a.size)
    .map((kind, index) => ({ ...kind, index, count: sum(kind.pieces, ({ job }) => job.units) }));
}

/** Some pieces of a kind on one worker. */
export interface KindHeld extends Held {
  readonly kind: PieceKind;
}

export function withCount({ kind, piece, footprint }: KindHeld, count: number): KindHeld {
  return { kind, piece, footprint, count };
}

export function roomForKind(
  cluster: PackingCluster,
  host: PackingHost,
  load: Load,
  row: KindHeld,
  wanted: number,
): number {
  const { job } = row.piece;
  return roomFor(
    cluster,
    host,
    load,
    withCount(row, job.apart ? Math.min(wanted, job.units - countHeld(load, job)) : wanted),
  );
}

/** What each kind takes of one worker of a host, in arrays that a search can scan quickly. */
export interface WorkerTable {
  readonly host: PackingHost;
  /** Each kind that it can run, with the most pieces that one worker holds. */
  readonly rows: readonly KindHeld[];
  /** How many measures can be the first to run out. */
  readonly width: number;
  /** By row and then by measure: the part of the worker that one piece takes. */
  readonly shares: Float64Array;
}

export const STEPS_PER_ROW = 300;

function buildTable(cluster: PackingCluster, host: PackingHost, kinds: readonly PieceKind[]): WorkerTable {
  cluster.meter.steps += kinds.length * STEPS_PER_ROW;
  const rows = kinds.flatMap((kind) => {
    const { undecided } = cluster.meter;
    const footprint = footprintOn(cluster, kind.piece.shape, host);
    const row = footprint && { kind, piece: kind.piece, footprint, count: kind.count };
    const room = row ? roomForKind(cluster, host, EMPTY, row, kind.count) : 0;
    return row && cluster.meter.undecided > undecided ? row : row && room > 0 ? withCount(row, room) : [];
  });
  // A measure that never fills sooner than another, as CPU under its second name, is left out.
  const covers = (a: readonly number[], b: readonly number[]): boolean =>
    b.every((share, row) => share <= (a[row] ?? 0) * (1 + 1e-14));
  let kept: number[][] = [];
  for (const column of new Set(rows.flatMap(({ footprint }) => footprint.amounts.map((ask) => ask.column)))) {
    const own = rows.map(({ footprint }) => amountIn(footprint.amounts, column) / totalOn(column, host) || 0);
    if (![[], ...kept].some((other) => covers(other, own)))
      kept = [...kept.filter((other) => !covers(own, other)), own];
  }
  return {
    host,
    rows,
    width: kept.length,
    shares: Float64Array.from(rows.flatMap((_, row) => kept.map((own) => own[row] ?? 0))),
  };
}

export interface TabledProblem extends PackingProblem {
  readonly kinds: readonly PieceKind[];
  /** Of the hosts that have workers and can run something. */
  readonly tables: readonly WorkerTable[];
}

export function tabulate({ cluster, jobs }: PackingProblem, kinds = groupIntoKinds({ cluster, jobs })): TabledProblem {
  const tables = cluster.hosts.filter(({ workers }) => workers > 0).map((host) => buildTable(cluster, host, kinds));
  return { cluster, jobs, kinds, tables: tables.filter(({ rows }) => rows.length > 0) };
}

/** Some workers of a host that each have room set aside for the same mix. */
export interface WorkerBlock {
  readonly host: PackingHost;
  readonly mix: readonly KindHeld[];
  readonly workers: number;
}

/** Assigns the pieces of each kind, or those that are `placed`, to the room that was set aside for it. Undefined if there is too little. */
export function assignPieces(
  { cluster, jobs, kinds }: TabledProblem,
  blocks: readonly WorkerBlock[],
  placed: Packing["placed"] = new Map(jobs.map((job) => [job, job.units])),
): Packing | undefined {
  const rooms = kinds.map((): Reservation[] => []);
  const taken = new Map<PackingHost, number>();
  for (const { host, workers, mix } of blocks) {
    for (const held of mix) rooms[held.kind.index]?.push({ host, start: taken.get(host) ?? 0, workers, held });
    addTo(taken, host, workers);
  }
  const allocation = startAllocation(cluster);
  for (const { index, pieces } of kinds) {
    const open = rooms[index]?.reverse() ?? [];
    for (const piece of pieces) {
      for (let left = placed.get(piece.job) ?? 0; left > 0;) {
        const room = open.pop();
        if (!room) return undefined;
        const { start, held } = room;
        const count = Math.min(left, held.count);
        const workers = Math.min(room.workers, Math.floor(left / count));
        put(allocation, { ...room, workers, held: { piece, footprint: held.footprint, count } });
        left -= workers * count;
        if (workers < room.workers) open.push({ ...room, start: start + workers, workers: room.workers - workers });
        if (count < held.count) open.push({ ...room, workers, held: { ...held, count: held.count - count } });
      }
    }
  }
  return { allocation, placed };
}
