import type { Pool } from "../../model/pool.js";
import type { CardUse } from "../../model/request.js";
import { type CardGroup, supplyOf } from "../../model/supply.js";
import { TOLERANCE } from "../fit/division.js";
import { fit, type Take } from "../fit/fit.js";
import type { CardDemand, CardOption } from "./card-layout.js";
import {
  dimensionOf,
  type Measure,
  type PackingCluster,
  type PackingHost,
  type ShapeFootprint,
  type TaskShape,
} from "./cluster.js";
import { addTo } from "./job.js";

/** The cards that a resource counts. A plain `gpu` beside named models counts them all, if it is large enough to. */
export function cardsCountedBy(pool: Pool, name: string): CardGroup[] {
  const { cards } = supplyOf(pool);
  const own = cards.filter((group) => group.name === name);
  if (own.length > 0 || !/^(gpu|npu|GPU|NPU)$/.test(name)) return own;
  const models = cards.filter(({ vendor }) => vendor === name.toUpperCase());
  const count = models.reduce((sum, group) => sum + Number(group.count), 0);
  return count === pool.resources.get(name)?.amount ? models : [];
}

function optionOn(pool: Pool, group: CardGroup, use: CardUse): CardOption {
  const index = supplyOf(pool).cards.indexOf(group);
  if (use.kind === "whole") return { group: index, whole: use.count, share: 0, streams: 0 };
  if (use.kind === "share") return { group: index, whole: 0, share: use.share, streams: 0 };
  if (use.streams > 1) return { group: index, whole: 1, share: 0, streams: 0 };
  return { group: index, whole: 0, share: use.hbmMB / Number(group.hbmMB), streams: use.streams };
}

/** Adds what one take uses up, and returns the cards that it needs. */
function draw(
  cluster: PackingCluster,
  pool: Pool,
  take: Take,
  add: (of: Measure, amount: number) => void,
): CardDemand[] {
  if (take.kind === "cards") {
    if (take.doubtful && cluster.outlook === "hopeful") return [];
    const { vendor, use } = take.need;
    const options = take.groups.map((group) => optionOn(pool, group, use));
    const cards = options.reduce((least, { whole, share }) => Math.min(least, whole + share), Infinity);
    add(vendor, cards);
    for (const name of [vendor, vendor.toLowerCase(), take.groups[0]?.name ?? ""].filter(isFirst)) {
      const counted = cardsCountedBy(pool, name);
      if (take.groups.every((group) => counted.includes(group))) add(`=${name}`, cards);
    }
    return [{ count: 1, options }];
  }
  const { need, resource } = take;
  if (need.kind !== "named") {
    const amount = (cluster.outlook === "sure" ? need.upTo : undefined) ?? need.amount;
    add(need.kind, amount);
    add(`=${resource}`, amount / (supplyOf(pool)[need.kind]?.scale ?? 1));
    return [];
  }
  add(`=${resource}`, need.amount);
  const groups = cluster.tracksCards && need.amount >= 1 ? cardsCountedBy(pool, resource) : [];
  if (groups.length === 0 || (cluster.outlook === "hopeful" && pool.unknownResources !== undefined)) return [];
  const options = groups.map((group) => optionOn(pool, group, { kind: "whole", count: 1 }));
  return [{ count: Math.floor(need.amount), options }];
}

function isFirst(name: string, index: number, names: readonly string[]): boolean {
  return names.indexOf(name) === index;
}

function measureOn(cluster: PackingCluster, shape: TaskShape, host: PackingHost): ShapeFootprint | null {
  const { pool } = host;
  const sums = new Map<Measure, number>();
  const subtractions: ShapeFootprint["subtractions"][number][] = [];
  const cards: ShapeFootprint["cards"][number][] = [];
  for (const [part, { task, times }] of shape.parts.entries()) {
    const result = fit(task, pool);
    if (result.kind === "short" || times > (task.mostPerWorker ?? Infinity)) return null;
    if (result.kind !== "fits" && cluster.outlook === "sure") return null;
    const takes = result.kind === "fits" ? result.takes : [];
    for (const take of takes.toSorted((a, b) => +(b.kind === "cards") - +(a.kind === "cards"))) {
      const demands = draw(cluster, pool, take, (measure, amount) => addTo(sums, measure, amount * times));
      for (const { count, options } of demands) cards.push({ part, count: count * times, options });
      if (task.threaded && take.kind === "amount" && take.amount > 0) {
        subtractions.push({ dimension: dimensionOf(cluster, host, `=${take.resource}`), amount: take.amount, times });
      }
    }
  }
  for (const { column, amount } of shape.asks)
    sums.set(column.measure, Math.max(amount, sums.get(column.measure) ?? 0));
  const amounts: ShapeFootprint["amounts"][number][] = [];
  for (const [measure, amount] of sums) {
    const dimension = dimensionOf(cluster, host, measure);
    if (!Number.isSafeInteger(amount)) host.inexact[dimension] = true;
    amounts.push({ dimension, amount });
  }
  for (const { dimension, amount } of subtractions) if (!Number.isSafeInteger(amount)) host.inexact[dimension] = true;
  const open = cluster.outlook === "hopeful" && pool.unknownResources !== undefined;
  return { amounts, subtractions, cards: open ? [] : cards };
}

/** The amounts that a shape takes of one worker of a host, or null if it cannot run there. */
export function footprintOn(cluster: PackingCluster, shape: TaskShape, host: PackingHost): ShapeFootprint | null {
  if (!shape.served.has(host.pool)) return null;
  for (const { column, amount } of shape.asks) {
    if ((column.totals[host.index] ?? 0) * (1 + TOLERANCE) < amount) return null;
  }
  let footprint = shape.footprints.get(host.index);
  if (footprint === undefined) shape.footprints.set(host.index, (footprint = measureOn(cluster, shape, host)));
  return footprint;
}

export function hostsOf(cluster: PackingCluster, shape: TaskShape): PackingHost[] {
  return cluster.hosts.filter((host) => footprintOn(cluster, shape, host));
}
