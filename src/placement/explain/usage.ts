import type { PoolUse, ResourceUse, WorkerGroup, WorkerRange } from "../../model/simulation.js";
import { supplyOf } from "../../model/supply.js";
import { TOLERANCE } from "../fit/division.js";
import { type Allocation, mayTake, type WorkerRun } from "../pack/allocation.js";
import { cardsOf } from "../pack/assignments.js";
import type { CardSlot } from "../pack/card-layout.js";
import type { PackingHost } from "../pack/cluster.js";
import { cardsCountedBy, footprintOn } from "../pack/footprint.js";
import { isGroup, type JobPiece, type PackingProblem } from "../pack/job.js";
import { EMPTY, type Held, mergedIn, roomFor } from "../pack/load.js";
import { extend, type Labeller, listSharedCards } from "./listing.js";

/** A resource to show, and how to read what some pieces take of it. */
interface Gauge {
  readonly name: string;
  readonly each: number;
  readonly dimension: number | undefined;
  /** The card group that it counts, if it is one of several and so has no dimension of its own. */
  readonly group?: number;
}

const MOST_GAUGES = 12;

function listGauges({ pool, dimensions }: PackingHost): Gauge[] {
  const { cards } = supplyOf(pool);
  const gauges: Gauge[] = [];
  for (const [name, { amount }] of pool.resources) {
    const dimension = dimensions.get(`=${name}`);
    const describesCards = /^[GN]PU\/.*\/(HBM|stream|latency)$/.test(name) || name === "shared_memory_num";
    if (typeof amount !== "number" || amount === 0 || (describesCards && dimension === undefined)) continue;
    const [own] = cards.length > 1 && name.includes("/") ? cardsCountedBy(pool, name) : [];
    gauges.push({ name, each: amount, dimension, group: own && cards.indexOf(own) });
  }
  const threads = dimensions.get("threads");
  if (typeof pool.nthreads === "number" && threads !== undefined) {
    gauges.push({ name: "threads", each: pool.nthreads, dimension: threads });
  }
  return gauges.length > MOST_GAUGES ? gauges.filter(({ dimension }) => dimension !== undefined) : gauges;
}

function usesOf(gauges: readonly Gauge[], held: readonly Held[], cards: readonly (readonly CardSlot[])[]): number[][] {
  return held.map(({ footprint, count }, index) => {
    const slots = cards[index] ?? [];
    return gauges.map(({ dimension, group }) => {
      if (group === undefined || slots.length === 0) {
        return (footprint.amounts.find((take) => take.dimension === dimension)?.amount ?? 0) * count;
      }
      const own = slots.filter(({ option }) => option.group === group);
      return own.reduce(
        (sum, { option, cards, each }) => sum + cards * (option.whole > 0 ? 1 : each * option.share),
        0,
      );
    });
  });
}

function tidy(amount: number): number {
  return Number.isInteger(amount) ? amount : Number(amount.toPrecision(12));
}

function isClosed(
  { cluster }: Allocation,
  host: PackingHost,
  { load }: WorkerRun,
  samples: readonly JobPiece[],
): boolean {
  return !samples.some((piece) => {
    const footprint = mayTake(piece.shape, host, load) && footprintOn(cluster, piece.shape, host);
    return (
      footprint &&
      roomFor(cluster, host, load, { piece: { ...piece, mostPerWorker: Infinity }, footprint, count: 1 }) > 0
    );
  });
}

function useOf(
  allocation: Allocation,
  host: PackingHost,
  samples: readonly JobPiece[],
  numbers: ReadonlyMap<JobPiece, number>,
  label: Labeller,
): PoolUse {
  const gauges = listGauges(host);
  const groups = new Map<
    string,
    Pick<WorkerGroup, "holds" | "sharedCards"> & { ranges: WorkerRange[]; workers: number; run: WorkerRun }
  >();
  for (const run of allocation.runs[host.index] ?? []) {
    if (run.load === EMPTY) continue;
    const held = mergedIn(run.load).sort((a, b) => (numbers.get(a.piece) ?? 0) - (numbers.get(b.piece) ?? 0));
    const key = held.map(({ piece, count }) => `${numbers.get(piece)}×${count}`).join();
    let group = groups.get(key);
    if (!group) {
      const cards = cardsOf(allocation, host, held).map((own) => own.flatMap(({ slots }) => slots));
      const uses = usesOf(gauges, held, cards);
      const holds = held.map(({ piece: { job, bundle }, count }, index) => ({
        ...label.request(job.request),
        ...(isGroup(job.request) && job.pieces.length > 1 && { bundle }),
        replicas: count * job.copiesPerUnit,
        uses: (uses[index] ?? []).map(tidy),
      }));
      groups.set(
        key,
        (group = { ranges: [], workers: 0, holds, sharedCards: listSharedCards(host.pool, cards.flat()), run }),
      );
    }
    extend(group.ranges, run.start, run.workers);
    group.workers += run.workers;
  }
  const list = Array.from(groups.values(), (group) => ({
    ...group,
    closed: isClosed(allocation, host, group.run, samples),
  }));
  const busyWorkers = list.reduce((sum, { workers }) => sum + workers, 0);
  const resources = gauges.map(({ name, each }, index): ResourceUse => {
    let used = 0;
    let stranded = 0;
    for (const { holds, workers, closed } of list) {
      const taken = holds.reduce((sum, { uses }) => sum + (uses[index] ?? 0), 0);
      used += taken * workers;
      if (closed && taken < each * (1 - TOLERANCE)) stranded += (each - taken) * workers;
    }
    const total = each * (host.workers < Infinity ? host.workers : busyWorkers);
    return { name, each, used: tidy(used), total: tidy(total), stranded: tidy(stranded) };
  });
  return {
    ...label.pool(host.pool),
    workers: host.workers < Infinity ? host.workers : null,
    adapts: host.pool.adapt !== undefined,
    busyWorkers,
    resources,
    groups: list.map(({ ranges, workers, holds, sharedCards }) => ({ ranges, workers, holds, sharedCards })),
  };
}

/** Trying every request on every worker is quadratic, so a huge problem tries only its smallest. */
const MOST_TRIES = 2_000_000;

export function measureUsage({ cluster, jobs }: PackingProblem, allocation: Allocation, label: Labeller): PoolUse[] {
  const pieces = jobs.flatMap((job) => job.pieces);
  const numbers = new Map(pieces.map((piece, index) => [piece, index]));
  const runs = allocation.runs.reduce((sum, own) => sum + (own?.length ?? 0), 1);
  const bulk = ({ shape }: JobPiece): number => shape.asks.reduce((sum, { amount }) => sum + Math.log1p(amount), 0);
  const samples = Array.from(new Map(pieces.map((piece) => [piece.shape, piece])).values(), (piece) => ({
    piece,
    size: bulk(piece),
  }))
    .sort((a, b) => a.size - b.size)
    .slice(0, Math.max(100, MOST_TRIES / runs))
    .map(({ piece }) => piece);
  return cluster.hosts.map((host) => useOf(allocation, host, samples, numbers, label));
}
