import {
  type Allocation,
  emptyAllocation,
  fill,
  release,
  type Reservation,
  type RoomSearch,
  runsOf,
} from "./allocation.js";
import { type Column, type PackingHost, supplyIn, type TaskShape } from "./cluster.js";
import { footprintOn } from "./footprint.js";
import type { JobPiece, PackingJob, PackingProblem } from "./job.js";
import { largestPassing } from "./load.js";

/** A placement of some or all of a problem's jobs. */
export interface Packing {
  readonly allocation: Allocation;
  /** Units placed, by job. */
  readonly placed: ReadonlyMap<PackingJob, number>;
}

export function copiesPlaced({ placed }: Packing): number {
  let copies = 0;
  for (const [job, units] of placed) copies += units * job.copiesPerUnit;
  return copies;
}

export function isComplete({ jobs }: PackingProblem, { placed }: Packing): boolean {
  return jobs.every((job) => placed.get(job) === job.units);
}

export interface PlacementPolicy {
  readonly hosts: readonly PackingHost[];
  /** PACK and SPREAD are only wishes, and are given up when they cost a fit. */
  readonly preferences: boolean;
  readonly idleFirst?: boolean;
  readonly sizeOf?: (shape: TaskShape) => number;
}

function evenShare(allocation: Allocation, piece: JobPiece, count: number, hosts: readonly PackingHost[]): number {
  let workers = 0;
  for (const host of hosts) {
    if (workers >= count) break;
    if (footprintOn(allocation.cluster, piece.shape, host))
      for (const run of runsOf(allocation, host)) workers += run.workers;
  }
  return Math.max(1, Math.floor(count / Math.max(1, workers)));
}

function placePiece(
  allocation: Allocation,
  piece: JobPiece,
  units: number,
  policy: PlacementPolicy,
  reservations: Reservation[],
): number {
  const { request, apart, pieces } = piece.job;
  const { hosts, preferences } = policy;
  let left = units;
  const attempt = (search: Omit<RoomSearch, "hosts">): void => {
    if (left > 0) left = fill(allocation, piece, left, { hosts, ...search }, reservations);
  };
  if (preferences && request.strategy === "PACK") attempt({ together: true });
  if (preferences && request.strategy === "SPREAD") {
    const share = evenShare(allocation, piece, units * pieces.length, hosts);
    for (const mostOfJob of [share, share + 1, share * 2 + 2]) attempt({ mostOfJob });
  } else if (policy.idleFirst && !request.strategy) {
    attempt({ idleOnly: true, mostOfJob: evenShare(allocation, piece, units, hosts) });
  }
  // Where no worker holds more bundles than there are copies, they can be dealt out with each copy's kept apart.
  attempt(apart ? { mostOfJob: units } : {});
  return left;
}

/** Places as many of a job's units as it can, up to `wanted`. */
export function placeJob(
  allocation: Allocation,
  job: PackingJob,
  wanted: number,
  policy: PlacementPolicy,
): { units: number; reservations: Reservation[] } {
  const { sizeOf } = policy;
  const reservations: Reservation[] = [];
  const [only] = job.pieces;
  if (only && job.pieces.length === 1 && !job.allOrNone) {
    return { units: wanted - placePiece(allocation, only, wanted, policy, reservations), reservations };
  }
  const pieces = sizeOf ? job.pieces.toSorted((a, b) => sizeOf(b.shape) - sizeOf(a.shape)) : job.pieces;
  const undo = (): void => {
    for (let reservation; (reservation = reservations.pop());) release(allocation, reservation);
  };
  const fits = (units: number): boolean => {
    undo();
    return pieces.every((piece) => placePiece(allocation, piece, units, policy, reservations) === 0);
  };
  if (fits(wanted)) return { units: wanted, reservations };
  const units = job.allOrNone || wanted === 1 || !fits(1) ? 0 : largestPassing(wanted - 1, fits);
  if (units > 0 && fits(units)) return { units, reservations };
  undo();
  return { units: 0, reservations };
}

/** A request that fits this many times is taken to fit without limit. */
export const UNBOUNDED_COPIES = 2 ** 40;

/** One pass of first fit gives up after this many steps. */
export const MAX_GREEDY_STEPS = 50_000_000;

export function placeAll(
  { cluster }: PackingProblem,
  jobs: readonly PackingJob[],
  policy: PlacementPolicy,
  wanted?: Packing["placed"],
): Packing {
  const allocation = emptyAllocation(cluster, MAX_GREEDY_STEPS);
  cluster.meter.steps += jobs.length * (200 + cluster.hosts.length);
  const unitsOf = (job: PackingJob): number => placeJob(allocation, job, wanted?.get(job) ?? job.units, policy).units;
  return { allocation, placed: new Map(jobs.map((job) => [job, unitsOf(job)])) };
}

/** As a scheduler would: each request in its turn, on the first worker with room. */
export function firstCome(problem: PackingProblem): Packing {
  return placeAll(problem, problem.jobs, { hosts: problem.cluster.hosts, preferences: true });
}

export function sumDemand(jobs: readonly PackingJob[]): Map<Column, number> {
  const demand = new Map<Column, number>();
  for (const { pieces, units } of jobs) {
    for (const { shape } of pieces) {
      for (const { column, amount } of shape.asks) demand.set(column, (demand.get(column) ?? 0) + amount * units);
    }
  }
  return demand;
}

/** Sizes that weigh each measure by how scarce it is. */
export function weighByScarcity({ cluster, jobs }: PackingProblem): {
  sizeOf: (shape: TaskShape) => number;
  worth: (host: PackingHost) => number;
} {
  const prices = new Map<Column, number>();
  for (const [column, demand] of sumDemand(jobs)) {
    const supply = supplyIn(
      column,
      cluster.hosts.filter((host) => column.totals[host.index] !== Infinity),
    );
    prices.set(column, supply > 0 && supply < Infinity ? Math.min(1, demand / supply) / supply : 1e-6 / demand);
  }
  const worths = cluster.hosts.map(({ index }) => {
    let worth = 0;
    for (const [{ totals }, price] of prices) worth += totals[index] === Infinity ? 0 : (totals[index] ?? 0) * price;
    return worth;
  });
  return {
    sizeOf: ({ asks }) => asks.reduce((size, { column, amount }) => size + amount * (prices.get(column) ?? 0), 0),
    worth: ({ index }) => worths[index] ?? 0,
  };
}

/** Coordinators come before all else, since the others cannot run without them. */
export function bySize(
  jobs: readonly PackingJob[],
  sizeOf: (shape: TaskShape) => number,
  order: "largest" | "smallest",
): PackingJob[] {
  const sign = order === "largest" ? 1 : -1;
  return jobs
    .map((job) => ({ job, size: job.pieces.reduce((most, { shape }) => Math.max(most, sizeOf(shape)), 0) }))
    .sort(
      (a, b) =>
        Number(b.job.request.coordinator ?? 0) - Number(a.job.request.coordinator ?? 0) || sign * (b.size - a.size),
    )
    .map(({ job }) => job);
}

/** Largest first, on the least valuable workers that will do. */
export function largestFirst(problem: PackingProblem, wanted?: Packing["placed"]): Packing {
  const { sizeOf, worth } = weighByScarcity(problem);
  const hosts = problem.cluster.hosts.toSorted((a, b) => worth(a) - worth(b));
  return placeAll(problem, bySize(problem.jobs, sizeOf, "largest"), { hosts, preferences: false, sizeOf }, wanted);
}
