// First fit, in the order of the requests or by their size.
import { highest, memoized, sum } from "../../model/lists.js";
import { TOLERANCE } from "../fit/division.js";
import { largestPassing } from "../search.js";
import {
  type Allocation,
  countHeld,
  countWorkers,
  EMPTY,
  freeIn,
  mayTake,
  type Packing,
  put,
  release,
  type Reservation,
  roomFor,
  runsOf,
  startAllocation,
} from "./allocation.js";
import { type Column, footprintOn, type PackingHost, type TaskShape, totalOn } from "./cluster.js";
import { type JobPiece, type PackingJob, type PackingProblem, sumDemand } from "./problem.js";

interface RoomSearch {
  /** The most pieces of the job that one worker may hold. */
  readonly mostOfJob?: number;
  /** True if all the pieces must go on one worker. */
  readonly together?: boolean;
  readonly idleOnly?: boolean;
}

interface PlacementPolicy {
  /** In the order in which to try them. By default, all in their own order. */
  readonly hosts?: readonly PackingHost[];
  /** PACK and SPREAD are only wishes, which are followed if this is set. */
  readonly preferences?: boolean;
  readonly idleFirst?: boolean;
  readonly sizeOf?: (shape: TaskShape) => number;
}

const HURRIED_RUNS = 32;

/** Adds to `reservations`, and returns how many found no room. */
function placePiece(
  allocation: Allocation,
  piece: JobPiece,
  units: number,
  policy: PlacementPolicy,
  reservations: Reservation[],
): number {
  const { cluster } = allocation;
  const { shape, job } = piece;
  const { hosts = cluster.hosts, preferences } = policy;
  const limits = shape.asks.map(({ column, amount }) => {
    const ceiling = allocation.ceilings.get(column) ?? column.totals.slice();
    allocation.ceilings.set(column, ceiling);
    return { column, ceiling, least: amount * (1 - TOLERANCE) };
  });
  let left = units;
  const fillHost = (host: PackingHost, { mostOfJob, together, idleOnly }: RoomSearch): void => {
    const runs = runsOf(allocation, host);
    const from = cluster.meter.steps > allocation.hurryAfter ? Math.max(0, runs.length - HURRIED_RUNS) : 0;
    for (let index = from, run; left > 0 && (run = runs[index]); index++, cluster.meter.steps++) {
      if ((idleOnly && run.load !== EMPTY) || !mayTake(shape, host, run.load)) continue;
      const footprint = footprintOn(cluster, shape, host);
      if (!footprint) return;
      const allowed = mostOfJob === undefined ? left : Math.min(left, mostOfJob - countHeld(run.load, job));
      const count = roomFor(cluster, host, run.load, { piece, footprint, count: allowed });
      if (count < (together ? left : 1)) continue;
      const workers = Math.min(run.workers, Math.floor(left / count));
      const reservation = { host, start: run.start, workers, held: { piece, footprint, count } };
      put(allocation, reservation);
      reservations.push(reservation);
      left -= workers * count;
    }
    for (const { column, ceiling } of left > 0 && from === 0 ? limits : [])
      ceiling[host.index] = highest(runs, ({ load }) => freeIn(column, host, load)) + totalOn(column, host) * TOLERANCE;
  };
  const attempt = (search: RoomSearch): void => {
    for (let at = 0, host: PackingHost | undefined; left > 0 && (host = hosts[at]); at++) {
      const { index } = host;
      if (limits.every(({ ceiling, least }) => (ceiling[index] ?? 0) >= least)) fillHost(host, search);
    }
  };
  const evenShare = (count: number): number => {
    let workers = 0;
    for (const host of hosts)
      if (workers < count && footprintOn(cluster, shape, host)) workers += countWorkers(runsOf(allocation, host));
    return Math.max(1, Math.floor(count / Math.max(1, workers)));
  };
  const { strategy } = job.request;
  if (preferences && strategy === "PACK") attempt({ together: true });
  if (preferences && strategy === "SPREAD") {
    const share = evenShare(units * job.pieces.length);
    for (const mostOfJob of [share, share + 1, share * 2 + 2]) attempt({ mostOfJob });
  } else if (policy.idleFirst && !strategy) attempt({ idleOnly: true, mostOfJob: evenShare(units) });
  // Where no worker holds more bundles than there are copies, they can be dealt out with each copy's kept apart.
  attempt(job.apart ? { mostOfJob: units } : {});
  return left;
}

/** Places as many of a job's units as it can, up to `wanted`, and returns their number. It fills `reservations`. */
export function placeJob(
  allocation: Allocation,
  job: PackingJob,
  wanted: number,
  policy: PlacementPolicy = {},
  reservations: Reservation[] = [],
): number {
  const { sizeOf } = policy;
  const [only, other] = job.pieces;
  if (only && !other && !job.allOrNone) return wanted - placePiece(allocation, only, wanted, policy, reservations);
  const pieces = sizeOf ? job.pieces.toSorted((a, b) => sizeOf(b.shape) - sizeOf(a.shape)) : job.pieces;
  const fits = (units: number): boolean => {
    for (let reservation; (reservation = reservations.pop());) release(allocation, reservation);
    return units === 0 || pieces.every((piece) => placePiece(allocation, piece, units, policy, reservations) === 0);
  };
  if (fits(wanted)) return wanted;
  const units = job.allOrNone || wanted === 1 || !fits(1) ? 0 : largestPassing(wanted - 1, fits);
  // The last trial may have been another, so the reservations are made again.
  fits(units);
  return units;
}

/** Places each job in its turn: all its units, or those that are `wanted`. */
export function placeAll(
  { cluster, jobs }: PackingProblem,
  policy: PlacementPolicy,
  wanted?: Packing["placed"],
): Packing {
  const allocation = startAllocation(cluster);
  cluster.meter.steps += jobs.length * (200 + cluster.hosts.length);
  return {
    allocation,
    placed: new Map(jobs.map((job) => [job, placeJob(allocation, job, wanted?.get(job) ?? job.units, policy)])),
  };
}

/** Adds to a packing whatever else still fits. */
export function topUp(jobs: readonly PackingJob[], { allocation, placed }: Packing): Packing {
  const more = (job: PackingJob, units = placed.get(job) ?? 0): number =>
    units < job.units ? units + placeJob(allocation, job, job.units - units) : units;
  return { allocation, placed: new Map(jobs.map((job) => [job, more(job)])) };
}

interface Scarcity {
  readonly sizeOf: (shape: TaskShape) => number;
  readonly worth: (host: PackingHost) => number;
}

/** Sizes that weigh each measure by how scarce it is. */
export function weighByScarcity({ cluster: { hosts }, jobs }: PackingProblem): Scarcity {
  const finite = (amount: number): number => (amount < Infinity ? amount : 0);
  const prices = new Map<Column, number>();
  for (const [column, demand] of sumDemand(jobs)) {
    const supply = finite(sum(hosts, (host) => finite(totalOn(column, host)) * host.workers || 0));
    prices.set(column, supply > 0 ? Math.min(1, demand / supply) / supply : 1e-6 / demand);
  }
  const worths = hosts.map((host) => sum(prices, ([column, price]) => finite(totalOn(column, host)) * price));
  return {
    sizeOf: memoized(({ asks }) => sum(asks, ({ column, amount }) => amount * (prices.get(column) ?? 0))),
    worth: ({ index }) => worths[index] ?? 0,
  };
}

/**
 * Places the jobs by their size, on the least valuable workers that will do. Coordinators come before all else, since
 * the others cannot run without them.
 */
export function placeBySize(
  problem: PackingProblem,
  first: "largest" | "smallest",
  { sizeOf, worth } = weighByScarcity(problem),
  wanted?: Packing["placed"],
): Packing {
  const rank = memoized(
    ({ pieces }: PackingJob) => (first === "largest" ? -1 : 1) * highest(pieces, ({ shape }) => sizeOf(shape)),
  );
  const jobs = problem.jobs.toSorted((a, b) => +!a.request.coordinator - +!b.request.coordinator || rank(a) - rank(b));
  const hosts = problem.cluster.hosts.toSorted((a, b) => worth(a) - worth(b));
  return placeAll({ ...problem, jobs }, { hosts, sizeOf }, wanted);
}
