// The pools as the packer sees them, and what a task takes of each.
import type { ScopedRequest } from "../../model/assessment.js";
import { addTo, highest, lowest, memoized, sum } from "../../model/lists.js";
import { hasWorkers, mostWorkers, type Offer, offerOf, type Pool, type Vendor } from "../../model/pool.js";
import { fixedNeeds, type Need, needsOn, type Task } from "../../model/request.js";
import { type CardGroup, type HostSupply, supplyOf } from "../../model/supply.js";
import { type CardDemand, leastCardsOf, optionOn } from "../fit/cards.js";
import { TOLERANCE } from "../fit/division.js";
import { fit, type Take } from "../fit/fit.js";
import type { Meter } from "../search.js";

/**
 * How to read what is unknown. A placement holds whatever the truth is only if it is "sure", and a proof that there is
 * none holds only if it is "hopeful".
 */
export type Outlook = "sure" | "hopeful";

/** Something of which a worker has a limited amount: a resource by its name, or a supply by its meaning. */
export type Measure = `=${string}` | "cpu" | "memory" | "threads" | Vendor | `${Vendor} HBM`;

export interface PackingHost {
  readonly index: number;
  readonly pool: Pool;
  /** Infinity if there is no limit. */
  readonly workers: number;
}

/** One measure across all the hosts. */
export interface Column {
  readonly index: number;
  readonly measure: Measure;
  /** By host: what one worker has. */
  readonly totals: Float64Array;
  /** Its sums may be rounded. */
  inexact: boolean;
}

/** An amount of a measure. */
export interface Ask {
  readonly column: Column;
  readonly amount: number;
}

/** What goes on one worker in one go. Requests that ask for the same of the same pools share a shape. */
export interface TaskShape {
  readonly id: number;
  readonly served: ReadonlySet<Pool>;
  readonly tasks: readonly Task[];
  /** The copies of each task. */
  readonly times: number;
  /** The least that it takes, on whichever host. */
  readonly asks: readonly Ask[];
  /** By the index of each host that has been tried. It is null where the shape cannot run. */
  readonly footprints: Map<number, Footprint | null>;
}

/** What a shape takes of one worker of a host. */
export interface Footprint {
  readonly amounts: readonly Ask[];
  /** Each amount that Dask takes by float subtraction, once for each of the shape's copies. */
  readonly subtractions: readonly Ask[];
  /** `task` counts the shape's tasks. */
  readonly cards: readonly (CardDemand & { readonly task: number })[];
}

export interface PackingCluster {
  readonly outlook: Outlook;
  readonly hosts: readonly PackingHost[];
  /** Some request may take cards, so a GPU that is taken by name must take its card too. */
  readonly tracksCards: boolean;
  readonly columns: Map<Measure, Column>;
  readonly shapes: Map<string, TaskShape>;
  /** A list of served pools as a set. Lists that hold the same hosts get the same one. */
  readonly servedSet: (served: readonly Pool[]) => { readonly id: number; readonly pools: ReadonlySet<Pool> };
  /** The resource under which every pool states its CPU or its memory, if they agree. */
  readonly commonSupply: (kind: "cpu" | "memory") => HostSupply | undefined;
  /** In MB. Infinity if a card's size is not known. */
  readonly largestCard: (vendor: Vendor) => number;
  readonly meter: Meter;
}

export function buildCluster(
  all: readonly Pool[],
  requests: readonly ScopedRequest[],
  outlook: Outlook,
): PackingCluster {
  const pools = all.filter(hasWorkers);
  const workersOf = (pool: Pool): number =>
    pool.adapt || !pool.count ? mostWorkers(pool) : outlook === "hopeful" ? Infinity : Math.max(1, pool.replicas);
  const mayTakeCards = (task: Task): boolean => fixedNeeds(task)?.some(({ kind }) => kind === "cards") ?? true;
  let sets = 0;
  const setOf = memoized((members: string) => ({
    id: sets++,
    pools: new Set(pools.filter((_, at) => members[at] === "1")),
  }));
  return {
    outlook,
    hosts: pools.map((pool, index) => ({ index, pool, workers: workersOf(pool) })),
    tracksCards: requests.some(({ request }) => request.tasks.some(mayTakeCards)),
    columns: new Map(),
    shapes: new Map(),
    servedSet: memoized((served) => {
      const members = new Set(served);
      return setOf(pools.map((pool) => +members.has(pool)).join(""));
    }),
    commonSupply: memoized((kind) => {
      const [first, ...rest] = pools.map((pool) => supplyOf(pool)[kind]);
      return rest.every((other) => other?.name === first?.name && other?.scale === first?.scale) ? first : undefined;
    }),
    largestCard: memoized((vendor) => {
      const cards = pools.flatMap((pool) => supplyOf(pool).cards).filter((group) => group.vendor === vendor);
      if (cards.length === 0 || pools.some((pool) => pool.unknownCards ?? pool.unknownResources)) return Infinity;
      return highest(cards, ({ hbmMB }) => (typeof hbmMB === "number" ? hbmMB : Infinity)) || Infinity;
    }),
    meter: { steps: 0, undecided: 0 },
  };
}

function measureTotal(pool: Pool, measure: Measure, hopeful: boolean): number {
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
  const groups = supplyOf(pool).cards.filter((group) => group.vendor === vendor);
  return sum(groups, ({ count, hbmMB }) => read(count) * (measure === vendor ? 1 : read(hbmMB)) || 0);
}

function makeAsk({ columns, hosts, outlook }: PackingCluster, measure: Measure, amount: number): Ask {
  let column = columns.get(measure);
  if (!column) {
    const totals = Float64Array.from(hosts, ({ pool }) => measureTotal(pool, measure, outlook === "hopeful"));
    const inexact = totals.some((total) => total < Infinity && !Number.isSafeInteger(total));
    columns.set(measure, (column = { index: columns.size, measure, totals, inexact }));
  }
  column.inexact ||= !Number.isSafeInteger(amount);
  return { column, amount };
}

export const totalOn = ({ totals }: Column, { index }: PackingHost): number => totals[index] ?? 0;

/** What all the workers of some hosts have of a measure. */
export function supplyIn(column: Column, hosts: readonly PackingHost[]): number {
  return sum(hosts, (host) => totalOn(column, host) * host.workers || 0);
}

/** What some needs take on any host. `supplyFor` says under which resource CPU and memory are stated. */
function sumNeeds(
  cluster: PackingCluster,
  needs: readonly Need[],
  supplyFor = cluster.commonSupply,
): Map<Measure, number> {
  const amounts = new Map<Measure, number>();
  for (const need of needs) {
    if (need.kind === "named") addTo(amounts, `=${need.name}`, need.amount);
    else if (need.kind === "cards") {
      const { use, vendor } = need;
      if (use.kind === "slice") addTo(amounts, `${vendor} HBM`, use.hbmMB);
      // A slice takes at least its part of the largest card that there is.
      if (use.kind === "slice") addTo(amounts, vendor, use.streams > 1 ? 1 : use.hbmMB / cluster.largestCard(vendor));
      else addTo(amounts, vendor, use.kind === "whole" ? use.count : use.share);
    } else if (need.kind !== "unknown") {
      const amount = (cluster.outlook === "sure" ? need.upTo : undefined) ?? need.amount;
      const supply = supplyFor(need.kind);
      if (supply) addTo(amounts, `=${supply.name}`, amount / supply.scale);
      addTo(amounts, need.kind, amount);
    }
  }
  return amounts;
}

function describeNeed(need: Need): string {
  if (need.kind === "named") return `${need.name.length}=${need.name}${need.amount}`;
  if (need.kind === "cards") return JSON.stringify([need.vendor, need.chip.source, need.use]);
  return need.kind === "unknown" ? "?" : `${need.kind}${need.amount}-${need.upTo}-${need.toStart}`;
}

export function shapeOf(
  cluster: PackingCluster,
  pools: readonly Pool[],
  tasks: readonly Task[],
  times: number,
): TaskShape {
  const { id: servedId, pools: served } = cluster.servedSet(pools);
  const id = cluster.shapes.size;
  // Needs that depend on the host cannot be compared, so their shape is its own.
  const parts = tasks.map(
    (task) => `${task.threaded},${task.mostPerWorker},${fixedNeeds(task)?.map(describeNeed).join() ?? `#${id}`}`,
  );
  const signature = `${servedId}|${times}|${parts.join("|")}`;
  const known = cluster.shapes.get(signature);
  if (known) return known;
  const sums = new Map<Measure, number>();
  for (const task of tasks) {
    const fixed = fixedNeeds(task);
    const each = (fixed ? [fixed] : Array.from(served, (pool) => needsOn(task, pool))).map((needs) =>
      sumNeeds(cluster, needs),
    );
    for (const measure of each[0]?.keys() ?? [])
      addTo(sums, measure, times * lowest(each, (amounts) => amounts.get(measure) ?? 0));
    if (task.threaded) addTo(sums, "threads", times);
  }
  const asks = Array.from(sums, ([measure, amount]) => makeAsk(cluster, measure, amount));
  const shape = { id, served, tasks, times, asks, footprints: new Map() };
  cluster.shapes.set(signature, shape);
  return shape;
}

/** The cards that a resource counts. A plain `gpu` beside named models counts them all, if it is large enough to. */
export function cardsCountedBy(pool: Pool, name: string): CardGroup[] {
  const { cards } = supplyOf(pool);
  const own = cards.filter((group) => group.name === name);
  if (own.length > 0 || !/^(gpu|npu|GPU|NPU)$/.test(name)) return own;
  const models = cards.filter(({ vendor }) => vendor === name.toUpperCase());
  return sum(models, ({ count }) => Number(count)) === pool.resources.get(name)?.amount ? models : [];
}

/** What one take uses up, and the cards that it needs. */
function measureTake(cluster: PackingCluster, pool: Pool, take: Take): [Iterable<[Measure, number]>, CardDemand?] {
  if (take.kind === "amount") {
    const { need, resource } = take;
    const amounts = sumNeeds(cluster, [need], (kind) => supplyOf(pool)[kind]);
    const groups =
      cluster.tracksCards && need.kind === "named" && need.amount >= 1 ? cardsCountedBy(pool, resource) : [];
    const options = groups.map((group) => optionOn(group, { kind: "whole", count: 1 }));
    return groups.length > 0 ? [amounts, { count: Math.floor(need.amount), options }] : [amounts];
  }
  const { need, options, doubtful } = take;
  if (doubtful && cluster.outlook === "hopeful") return [[]];
  const amounts = new Map<Measure, number>([[need.vendor, leastCardsOf(take)]]);
  for (const name of [need.vendor, need.vendor.toLowerCase(), options[0]?.group.name ?? ""]) {
    const counted = cardsCountedBy(pool, name);
    if (options.every(({ group }) => counted.includes(group))) amounts.set(`=${name}`, leastCardsOf(take));
  }
  return [amounts, { count: 1, options }];
}

function measureFootprint(cluster: PackingCluster, { tasks, times, asks }: TaskShape, pool: Pool): Footprint | null {
  const sums = new Map<Measure, number>();
  const subtractions: Ask[] = [];
  const cards: Footprint["cards"][number][] = [];
  const isOpen = cluster.outlook === "hopeful" && pool.unknownResources !== undefined;
  for (const [index, task] of tasks.entries()) {
    const result = fit(task, pool);
    if (result.kind === "short" || times > (task.mostPerWorker ?? Infinity)) return null;
    if (result.kind !== "fits" && cluster.outlook === "sure") return null;
    const takes = result.kind === "fits" ? result.takes : [];
    for (const take of takes.toSorted((a, b) => +(b.kind === "cards") - +(a.kind === "cards"))) {
      const [amounts, demand] = measureTake(cluster, pool, take);
      for (const [measure, amount] of amounts) addTo(sums, measure, amount * times);
      if (demand && !isOpen) cards.push({ task: index, count: demand.count * times, options: demand.options });
      if (task.threaded && take.kind === "amount" && take.amount > 0)
        subtractions.push(makeAsk(cluster, `=${take.resource}`, take.amount));
    }
  }
  for (const { column, amount } of asks) sums.set(column.measure, Math.max(amount, sums.get(column.measure) ?? 0));
  return { amounts: Array.from(sums, ([measure, amount]) => makeAsk(cluster, measure, amount)), subtractions, cards };
}

/** What a shape takes of one worker of a host, or null if it cannot run there. */
export function footprintOn(cluster: PackingCluster, shape: TaskShape, host: PackingHost): Footprint | null {
  if (!shape.served.has(host.pool)) return null;
  for (const { column, amount } of shape.asks) if (totalOn(column, host) * (1 + TOLERANCE) < amount) return null;
  let footprint = shape.footprints.get(host.index);
  if (footprint === undefined)
    shape.footprints.set(host.index, (footprint = measureFootprint(cluster, shape, host.pool)));
  return footprint;
}

export const amountIn = (asks: readonly Ask[], column: Column | undefined): number =>
  asks.find((ask) => ask.column === column)?.amount ?? 0;
