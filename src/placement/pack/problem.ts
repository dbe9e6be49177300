// The requests as the packer sees them, and the totals that can prove that they do not fit.
import type { ScopedRequest } from "../../model/assessment.js";
import { addTo, lowest, memoized, sum } from "../../model/lists.js";
import type { Pool } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import { TOLERANCE } from "../fit/division.js";
import {
  buildCluster,
  type Column,
  footprintOn,
  type Outlook,
  type PackingCluster,
  type PackingHost,
  shapeOf,
  supplyIn,
  type TaskShape,
  totalOn,
} from "./cluster.js";

/** A request, cut into the pieces that are placed one at a time. */
export interface PackingJob extends ScopedRequest {
  /** Units to place. A unit is one of each piece. */
  readonly units: number;
  /** Copies of the request in one unit: 1, or all of them under STRICT_PACK. */
  readonly copiesPerUnit: number;
  readonly allOrNone: boolean;
  /** No two bundles of one copy may share a worker. */
  readonly apart: boolean;
  readonly pieces: readonly JobPiece[];
}

export interface JobPiece {
  readonly job: PackingJob;
  readonly shape: TaskShape;
  /** The task of the request that its shape's first task is. */
  readonly bundle: number;
  /** The most that one worker takes. */
  readonly mostPerWorker: number;
}

/** Jobs to place together on a cluster. */
export interface PackingProblem {
  readonly cluster: PackingCluster;
  readonly jobs: readonly PackingJob[];
}

export const isStrict = ({ strategy }: Request): boolean => strategy === "STRICT_PACK" || strategy === "STRICT_SPREAD";
export const isGang = (request: Request): boolean => request.gang === true || isStrict(request);
export const isGroup = ({ bundled, tasks }: Request): boolean => bundled === true || tasks.length > 1;

/** The copies that its engine would start. */
export const wantedCopies = ({ replicas, mostCopies }: Request): number => Math.min(replicas, mostCopies ?? Infinity);

export function buildJob(
  cluster: PackingCluster,
  scoped: ScopedRequest,
  copies = wantedCopies(scoped.request),
): PackingJob {
  const { request, served, gaps } = scoped;
  const { strategy, tasks } = request;
  const group = isGroup(request);
  const copiesPerUnit = strategy === "STRICT_PACK" && !group ? Math.max(1, copies) : 1;
  const [units, apart] = [copies / copiesPerUnit, strategy === "STRICT_SPREAD" && tasks.length > 1];
  const pieces: JobPiece[] = [];
  const job = { request, served, gaps, units, copiesPerUnit, allOrNone: isGang(request), apart, pieces };
  for (const [bundle, cut] of (strategy === "STRICT_PACK" ? [tasks] : tasks.map((task) => [task])).entries()) {
    const mostPerWorker =
      strategy === "STRICT_SPREAD" && !group ? 1 : lowest(cut, (task) => task.mostPerWorker ?? Infinity);
    pieces.push({ job, shape: shapeOf(cluster, served, cut, copiesPerUnit), bundle, mostPerWorker });
  }
  return job;
}

/** At best a gap has room for all that it may run, so a hopeful problem leaves those requests out. */
export function problemOn(cluster: PackingCluster, requests: readonly ScopedRequest[]): PackingProblem {
  const needy = cluster.outlook === "hopeful" ? requests.filter(({ gaps }) => gaps.length === 0) : requests;
  return { cluster, jobs: needy.map((scoped) => buildJob(cluster, scoped)).filter(({ units }) => units > 0) };
}

/** Pools, and requests that refer to them. */
export interface Scenario<Scoped extends ScopedRequest = ScopedRequest> {
  readonly pools: readonly Pool[];
  readonly requests: readonly Scoped[];
}

export function buildProblem({ pools, requests }: Scenario, outlook: Outlook): PackingProblem {
  return problemOn(buildCluster(pools, requests, outlook), requests);
}

/** Workers, by host. */
export type WorkerCounts = readonly number[];

export const workersIn = ({ cluster }: PackingProblem): number[] => cluster.hosts.map(({ workers }) => workers);

/** The same jobs on other numbers of workers. What has been measured of the hosts still holds. */
export function resized({ cluster, jobs }: PackingProblem, workers: WorkerCounts): PackingProblem {
  const hosts = cluster.hosts.map((host) => ({ ...host, workers: workers[host.index] ?? 0 }));
  return { jobs, cluster: { ...cluster, hosts } };
}

export const piecesIn = ({ jobs }: PackingProblem): JobPiece[] => jobs.flatMap(({ pieces }) => pieces);

export function sumDemand(jobs: readonly PackingJob[]): Map<Column, number> {
  const demand = new Map<Column, number>();
  for (const { pieces, units } of jobs)
    for (const { shape } of pieces) for (const { column, amount } of shape.asks) addTo(demand, column, amount * units);
  return demand;
}

/** Above this many pairs of a piece and a host, nothing looks at each pair. */
const MOST_PAIRS = 40_000;

export function isLarge({ cluster, jobs }: PackingProblem): boolean {
  const pieces = sum(jobs, (job) => job.pieces.length);
  return pieces > 2000 || pieces * cluster.hosts.filter(({ workers }) => workers > 0).length > MOST_PAIRS;
}

/** Requests that can run only on some hosts ask for more of a measure than those hosts have. */
export interface Excess {
  readonly column: Column;
  readonly demand: number;
  readonly supply: number;
  readonly hosts: readonly PackingHost[];
}

/** Worst first. Of two that are as bad, the one under the user's own name for it comes first. */
function excessesOn(hosts: readonly PackingHost[], demands: ReadonlyMap<Column, number>): Excess[] {
  const strain = ({ demand, supply, column }: Excess): number =>
    (demand / supply) * (column.measure.startsWith("=") ? 1 + TOLERANCE : 1);
  return Array.from(demands, ([column, demand]) => ({ column, demand, supply: supplyIn(column, hosts), hosts }))
    .filter(({ demand, supply }) => demand > supply * (Number.isSafeInteger(demand) ? 1 + 1e-15 : 1 + 2 * TOLERANCE))
    .sort((a, b) => strain(b) - strain(a) || 0);
}

/** With more sets of hosts than this, none is compared with the others. */
const MOST_REACHES = 1000;

/** What the totals say about a problem. */
interface Totals {
  /** The hosts of a shape. In a large problem: all that serve it and have some of each measure that it asks for. */
  readonly hostsFor: (shape: TaskShape) => readonly PackingHost[];
  /** What runs out on those hosts, or failing that on all the hosts that are of any use. */
  readonly excessesFor: (shape: TaskShape) => readonly Excess[];
}

export function totalsOf(problem: PackingProblem): Totals {
  const { cluster, jobs } = problem;
  // A reach is some hosts, with what is asked by the shapes that can run on just these.
  const reachWith = memoized((flags: string) => ({
    hosts: cluster.hosts.filter(({ index }) => flags[index] === "1"),
    bits: BigInt(`0b0${flags}`),
    demands: new Map<Column, number>(),
  }));
  type Reach = ReturnType<typeof reachWith>;
  const reachWhere = (suits: (host: PackingHost) => unknown): Reach =>
    reachWith(cluster.hosts.map((host) => (suits(host) ? 1 : 0)).join(""));
  const allColumns = [...cluster.columns.values()];
  const roughly = memoized((served: ReadonlySet<Pool>) =>
    memoized((indexes: string) => {
      const columns = indexes.match(/\d+/g)?.flatMap((index) => allColumns[Number(index)] ?? []) ?? [];
      return reachWhere((host) => served.has(host.pool) && columns.every((column) => totalOn(column, host)));
    }),
  );
  const large = isLarge(problem);
  const reachOf = memoized((shape: TaskShape) =>
    large
      ? roughly(shape.served)(shape.asks.map(({ column }) => column.index).join())
      : reachWhere((host) => footprintOn(cluster, shape, host)),
  );
  const reaches = new Set<Reach>();
  for (const { shape, job } of piecesIn(problem)) {
    reaches.add(reachOf(shape));
    for (const { column, amount } of shape.asks) addTo(reachOf(shape).demands, column, amount * job.units);
  }
  const useful = new Set([...reaches].flatMap(({ hosts }) => hosts));
  const overall = excessesOn(
    cluster.hosts.filter((host) => useful.has(host)),
    sumDemand(jobs),
  );
  const excessesIn = memoized((reach: Reach) => {
    const demands = new Map<Column, number>();
    for (const other of reaches.size > MOST_REACHES ? [reach] : reaches)
      if ((other.bits | reach.bits) === reach.bits)
        for (const [column, demand] of other.demands) addTo(demands, column, demand);
    return [...excessesOn(reach.hosts, demands), ...overall];
  });
  return { hostsFor: (shape) => reachOf(shape).hosts, excessesFor: (shape) => excessesIn(reachOf(shape)) };
}

export function listExcesses(problem: PackingProblem): Excess[] {
  const { excessesFor } = totalsOf(problem);
  return [...new Set([...new Set(piecesIn(problem).map(({ shape }) => excessesFor(shape)))].flat())];
}
