import type { ScopedRequest } from "../../model/assessment.js";
import type { Pool, Vendor } from "../../model/pool.js";
import { type CardNeed, fixedNeeds, type Need, needsOn, type Request, type Task } from "../../model/request.js";
import { supplyOf } from "../../model/supply.js";
import {
  columnOf,
  type Measure,
  type PackingCluster,
  servedSetOf,
  type TaskCopies,
  type TaskShape,
} from "./cluster.js";

export function addTo<Key>(sums: Map<Key, number>, key: Key, amount: number): void {
  if (amount > 0) sums.set(key, (sums.get(key) ?? 0) + amount);
}

const commonNames = new WeakMap<PackingCluster, Map<string, { name: string; scale: number } | undefined>>();

/** The resource under which every pool states its CPU or its memory, if they agree. */
function commonName(cluster: PackingCluster, kind: "cpu" | "memory"): { name: string; scale: number } | undefined {
  const known = commonNames.get(cluster) ?? new Map<string, { name: string; scale: number } | undefined>();
  if (!known.has(kind)) {
    const [first, ...rest] = cluster.hosts.map(({ pool }) => supplyOf(pool)[kind]);
    const agree = rest.every((other) => other?.name === first?.name && other?.scale === first?.scale);
    commonNames.set(cluster, known.set(kind, agree ? first : undefined));
  }
  return known.get(kind);
}

const largestCards = new WeakMap<PackingCluster["columns"], Record<Vendor, number>>();

/** The least that a need takes of a worker's cards: a slice takes its part of the largest card that there is. */
function leastCards({ hosts, columns }: PackingCluster, { use, vendor }: CardNeed): number {
  if (use.kind !== "slice") return use.kind === "whole" ? use.count : use.share;
  if (use.streams > 1) return 1;
  let largest = largestCards.get(columns);
  if (!largest) {
    largestCards.set(columns, (largest = { NPU: 0, GPU: 0 }));
    for (const { vendor: own, hbmMB } of hosts.flatMap(({ pool }) => supplyOf(pool).cards)) {
      largest[own] = Math.max(largest[own], typeof hbmMB === "number" ? hbmMB : Infinity);
    }
  }
  return largest[vendor] > 0 && !hosts.some(({ pool }) => pool.unknownCards ?? pool.unknownResources)
    ? use.hbmMB / largest[vendor]
    : 0;
}

function sumAmounts(cluster: PackingCluster, needs: readonly Need[]): Map<Measure, number> {
  const amounts = new Map<Measure, number>();
  for (const need of needs) {
    if (need.kind === "named") addTo(amounts, `=${need.name}`, need.amount);
    else if (need.kind === "cards") {
      const { use, vendor } = need;
      if (use.kind === "slice") addTo(amounts, `${vendor} HBM`, use.hbmMB);
      addTo(amounts, vendor, leastCards(cluster, need));
    } else if (need.kind !== "unknown") {
      const amount = (cluster.outlook === "sure" ? need.upTo : undefined) ?? need.amount;
      const common = commonName(cluster, need.kind);
      if (common) addTo(amounts, `=${common.name}`, amount / common.scale);
      addTo(amounts, need.kind, amount);
    }
  }
  return amounts;
}

function leastAmounts(cluster: PackingCluster, served: ReadonlySet<Pool>, task: Task): Map<Measure, number> {
  const needs = fixedNeeds(task);
  if (needs) return sumAmounts(cluster, needs);
  let least: Map<Measure, number> | undefined;
  for (const { pool } of cluster.hosts) {
    if (!served.has(pool)) continue;
    const here = sumAmounts(cluster, needsOn(task, pool));
    least ??= here;
    for (const [measure, amount] of least) least.set(measure, Math.min(amount, here.get(measure) ?? 0));
  }
  return least ?? new Map<Measure, number>();
}

function describeNeed(need: Need): string {
  if (need.kind === "named") return `${need.name.length}=${need.name}${need.amount}`;
  if (need.kind === "cards") return JSON.stringify([need.vendor, need.chip.source, need.use]);
  return need.kind === "unknown" ? "?" : `${need.kind}${need.amount}-${need.upTo}-${need.toStart}`;
}

/** A text that equal shapes share. It is undefined if the shape depends on the host, and so cannot be compared. */
function signatureOf(servedId: number, parts: readonly TaskCopies[]): string | undefined {
  let signature = String(servedId);
  for (const { task, times } of parts) {
    const needs = fixedNeeds(task);
    if (!needs) return undefined;
    signature += `|${times},${task.threaded},${task.mostPerWorker},${needs.map(describeNeed).join()}`;
  }
  return signature;
}

function internShape(cluster: PackingCluster, served: readonly Pool[], parts: readonly TaskCopies[]): TaskShape {
  const id = cluster.shapes.size;
  const { id: servedId, pools } = servedSetOf(cluster, served);
  const signature = signatureOf(servedId, parts) ?? `#${id}`;
  let shape = cluster.shapes.get(signature);
  if (!shape) {
    const sums = new Map<Measure, number>();
    for (const { task, times } of parts) {
      for (const [measure, amount] of leastAmounts(cluster, pools, task)) addTo(sums, measure, amount * times);
      if (task.threaded) addTo(sums, "threads", times);
    }
    const asks = Array.from(sums, ([measure, amount]) => ({ column: columnOf(cluster, measure), amount }));
    shape = { id, served: pools, parts, asks, footprints: new Map() };
    cluster.shapes.set(signature, shape);
  }
  return shape;
}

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
  /** The task of the request that its first part is. */
  readonly bundle: number;
  /** The most that one worker takes. */
  readonly mostPerWorker: number;
}

export function isGang({ gang, strategy }: Request): boolean {
  return gang === true || strategy === "STRICT_PACK" || strategy === "STRICT_SPREAD";
}

export function isGroup({ bundled, tasks }: Request): boolean {
  return bundled === true || tasks.length > 1;
}

/** The copies that its engine would start. */
export function wantedCopies({ replicas, mostCopies }: Request): number {
  return Math.min(replicas, mostCopies ?? Infinity);
}

export function buildJob(
  cluster: PackingCluster,
  { request, served, gaps }: ScopedRequest,
  copies = wantedCopies(request),
): PackingJob {
  const { strategy, tasks } = request;
  const group = isGroup(request);
  const copiesPerUnit = strategy === "STRICT_PACK" && !group ? Math.max(1, copies) : 1;
  const pieces: JobPiece[] = [];
  const apart = strategy === "STRICT_SPREAD" && tasks.length > 1;
  const job = {
    request,
    served,
    gaps,
    units: copies / copiesPerUnit,
    copiesPerUnit,
    allOrNone: isGang(request),
    apart,
    pieces,
  };
  const parts = tasks.map((task): TaskCopies => ({ task, times: copiesPerUnit }));
  const cuts = strategy === "STRICT_PACK" ? [parts] : parts.map((part) => [part]);
  for (const [bundle, cut] of cuts.entries()) {
    const own = cut.reduce((least, { task }) => Math.min(least, task.mostPerWorker ?? Infinity), Infinity);
    const mostPerWorker = strategy === "STRICT_SPREAD" && !group ? 1 : own;
    pieces.push({ job, shape: internShape(cluster, served, cut), bundle, mostPerWorker });
  }
  return job;
}

/** Jobs to place together on a cluster. */
export interface PackingProblem {
  readonly cluster: PackingCluster;
  readonly jobs: readonly PackingJob[];
}

/** At best a gap has room for all that it may run, so a hopeful problem leaves those requests out. */
export function buildProblem(cluster: PackingCluster, requests: readonly ScopedRequest[]): PackingProblem {
  const needy = cluster.outlook === "hopeful" ? requests.filter(({ gaps }) => gaps.length === 0) : requests;
  return { cluster, jobs: needy.map((scoped) => buildJob(cluster, scoped)).filter(({ units }) => units > 0) };
}

/** The same jobs on other numbers of workers, by host. What has been measured of the hosts still holds. */
export function resized({ cluster, jobs }: PackingProblem, workers: readonly number[]): PackingProblem {
  return {
    jobs,
    cluster: { ...cluster, hosts: cluster.hosts.map((host) => ({ ...host, workers: workers[host.index] ?? 0 })) },
  };
}

export function copiesIn(jobs: readonly PackingJob[]): number {
  return jobs.reduce((sum, job) => sum + job.units * job.copiesPerUnit, 0);
}
