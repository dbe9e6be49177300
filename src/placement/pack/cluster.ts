import type { ScopedRequest } from "../../model/assessment.js";
import { hasWorkers, mostWorkers, type Offer, offerOf, type Pool, type Vendor } from "../../model/pool.js";
import { fixedNeeds, type Task } from "../../model/request.js";
import { supplyOf } from "../../model/supply.js";
import type { CardDemand } from "./card-layout.js";
import type { Meter } from "./meter.js";

/**
 * How to read what is unknown. A placement holds whatever the truth is only if it is "sure", and a proof that there is
 * none holds only if it is "hopeful".
 */
export type Outlook = "sure" | "hopeful";

/** Something of which a worker has a limited amount: a resource by its name, or a supply by its meaning. */
export type Measure = `=${string}` | "cpu" | "memory" | "threads" | Vendor | `${Vendor} HBM`;

/** A pool, with its measures numbered in the order in which they are first asked for. */
export interface PackingHost {
  readonly index: number;
  readonly pool: Pool;
  /** Infinity if there is no limit. */
  readonly workers: number;
  readonly dimensions: Map<Measure, number>;
  readonly totals: number[];
  /** Dimensions whose sums may be rounded. */
  readonly inexact: boolean[];
}

/** One measure across all the hosts, for scans that touch no objects. */
export interface Column {
  readonly measure: Measure;
  readonly dimensions: Int32Array;
  readonly totals: Float64Array;
}

/** Some copies of a task. */
export interface TaskCopies {
  readonly task: Task;
  readonly times: number;
}

/** The least that a shape takes of a measure, on whichever host. */
export interface Ask {
  readonly column: Column;
  readonly amount: number;
}

/** What a shape takes of one worker of a host. */
export interface ShapeFootprint {
  readonly amounts: readonly { readonly dimension: number; readonly amount: number }[];
  /** The amounts that Dask takes by float subtraction. */
  readonly subtractions: readonly { readonly dimension: number; readonly amount: number; readonly times: number }[];
  readonly cards: readonly (CardDemand & { readonly part: number })[];
}

/** What goes on one worker in one go. Requests that ask for the same of the same pools share a shape. */
export interface TaskShape {
  readonly id: number;
  readonly served: ReadonlySet<Pool>;
  readonly parts: readonly TaskCopies[];
  readonly asks: readonly Ask[];
  /** The shape's footprint on each host that has been tried. It is null where the shape cannot run. */
  readonly footprints: Map<number, ShapeFootprint | null>;
}

/** A list of served pools, in a form that is quick to search and to compare. */
interface ServedSet {
  readonly id: number;
  readonly pools: ReadonlySet<Pool>;
}

export interface PackingCluster {
  readonly outlook: Outlook;
  readonly hosts: readonly PackingHost[];
  /** Some request may take cards, so a GPU that is taken by name must take its card too. */
  readonly tracksCards: boolean;
  readonly columns: Map<Measure, Column>;
  readonly shapes: Map<string, TaskShape>;
  /** The sets of served hosts, found either by a request's list of pools or by the hosts in it. */
  readonly servedSets: Map<readonly Pool[] | string, ServedSet>;
  readonly meter: Meter;
}

function workersOf(pool: Pool, outlook: Outlook): number {
  if (pool.adapt || !pool.count) return mostWorkers(pool);
  return outlook === "hopeful" ? Infinity : Math.max(1, pool.replicas);
}

export function buildCluster(
  pools: readonly Pool[],
  requests: readonly ScopedRequest[],
  outlook: Outlook,
): PackingCluster {
  const hosts = pools.filter(hasWorkers).map((pool, index): PackingHost => {
    return { index, pool, workers: workersOf(pool, outlook), dimensions: new Map(), totals: [], inexact: [] };
  });
  const tracksCards = requests.some(({ request }) =>
    request.tasks.some((task) => fixedNeeds(task)?.some(({ kind }) => kind === "cards") ?? true),
  );
  return {
    outlook,
    hosts,
    tracksCards,
    columns: new Map(),
    shapes: new Map(),
    servedSets: new Map(),
    meter: { steps: 0, undecided: 0 },
  };
}

export function servedSetOf({ servedSets, hosts }: PackingCluster, served: readonly Pool[]): ServedSet {
  let set = servedSets.get(served);
  if (!set) {
    const pools = new Set(served);
    const members = hosts.map(({ pool }) => +pools.has(pool)).join("");
    set = servedSets.get(members) ?? { id: servedSets.size, pools };
    servedSets.set(served, set).set(members, set);
  }
  return set;
}

function totalOf(pool: Pool, measure: Measure, outlook: Outlook): number {
  const hopeful = outlook === "hopeful";
  const read = (amount: Offer["amount"]): number => (typeof amount === "number" ? amount : hopeful ? Infinity : 0);
  if (measure === "threads")
    return pool.nthreads === "unknown" ? (hopeful ? Infinity : 1) : (pool.nthreads ?? Infinity);
  if (hopeful && pool.unknownResources !== undefined) return Infinity;
  if (measure.startsWith("=")) return read(offerOf(pool, measure.slice(1))?.amount ?? 0);
  if (measure === "cpu" || measure === "memory") {
    const supply = supplyOf(pool)[measure];
    return supply ? read((hopeful ? supply.upTo : undefined) ?? supply.amount) : Infinity;
  }
  const vendor = measure.startsWith("GPU") ? "GPU" : "NPU";
  if (hopeful && pool.unknownCards?.[vendor]) return Infinity;
  return supplyOf(pool)
    .cards.filter((group) => group.vendor === vendor && group.count !== 0)
    .reduce((sum, { count, hbmMB }) => sum + (read(count) * (measure === vendor ? 1 : read(hbmMB)) || 0), 0);
}

export function dimensionOf(cluster: PackingCluster, host: PackingHost, measure: Measure): number {
  let dimension = host.dimensions.get(measure);
  if (dimension === undefined) {
    const total = totalOf(host.pool, measure, cluster.outlook);
    dimension = host.totals.push(total) - 1;
    host.inexact.push(!Number.isSafeInteger(total));
    host.dimensions.set(measure, dimension);
  }
  return dimension;
}

export function columnOf(cluster: PackingCluster, measure: Measure): Column {
  let column = cluster.columns.get(measure);
  if (!column) {
    const { length } = cluster.hosts;
    column = { measure, dimensions: new Int32Array(length).fill(-1), totals: new Float64Array(length) };
    for (const host of cluster.hosts) {
      const total = totalOf(host.pool, measure, cluster.outlook);
      column.totals[host.index] = total;
      if (total > 0) column.dimensions[host.index] = dimensionOf(cluster, host, measure);
    }
    cluster.columns.set(measure, column);
  }
  return column;
}

/** What all the workers of some hosts have of a measure. */
export function supplyIn(column: Column, hosts: readonly PackingHost[]): number {
  let supply = 0;
  for (const { index, workers } of hosts) supply += (column.totals[index] ?? 0) * workers || 0;
  return supply;
}
