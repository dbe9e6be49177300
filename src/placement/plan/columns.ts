// Column generation: a linear program chooses among known ways to fill a worker, and its prices suggest further ways.
import type { Model } from "highs";
import { subtractBlock } from "../pack/by-price.js";
import type { PackingHost } from "../pack/cluster.js";
import { fillWorker, type RemainingDemand, checkedMix, proposedMix } from "../pack/fill-worker.js";
import type { FillPattern, Mix, WorkerBlock } from "../pack/kinds.js";
import { startBudget } from "../pack/meter.js";
import { type IntegerProgram, type LinearConstraint, withModel } from "../pack/solver.js";
import type { WorkerTable } from "../pack/worker-table.js";

/** A way to fill a worker, and how many workers the program gives it. */
export interface Choice extends FillPattern {
  readonly workers: number;
}

export interface Cover {
  /** The ways to fill a worker, each with a count of workers that may be a fraction. */
  readonly choices: readonly Choice[];
  /** For each kind of piece, the cost of placing one more. */
  readonly prices: Float64Array;
}

export interface CoverTask {
  readonly demand: RemainingDemand;
  readonly tables: readonly WorkerTable[];
  readonly costOf: (host: PackingHost) => number;
}

/** A piece with no room costs this many times its first price, and a worker. */
const PENALTY = 5;
/** The weight of the earlier prices in their running mean. */
const SMOOTH = 0.7;
/** The most fillings that one pass tries on a host. */
const FILLS = 10;
const MOST_IDLE_PASSES = 4;

function clipped({ host, mix }: FillPattern, left: Float64Array): FillPattern {
  const kept = mix.map(({ eligible, count }) => ({ eligible, count: Math.min(count, left[eligible.kind.index] ?? 0) }));
  return { host, mix: kept.filter(({ count }) => count > 0) };
}

const valueOf = (mix: Mix, prices: Float64Array): number =>
  mix.reduce((sum, { eligible, count }) => sum + count * (prices[eligible.kind.index] ?? 0), 0);

function generate(
  model: Model,
  { demand, tables, costOf }: CoverTask,
  known: readonly FillPattern[],
  work: number,
): Cover {
  const { left, cluster } = demand;
  const kinds = left.length;
  const rows = new Map(tables.map(({ host }, at) => [host.index, kinds + at]));
  const patterns = new Map<string, FillPattern>();
  let entries = 0;
  const add = (pattern: FillPattern): boolean => {
    const { host, mix } = pattern;
    const row = rows.get(host.index);
    const key = `${row} ${mix
      .map(({ eligible, count }) => `${eligible.kind.index}:${count}`)
      .sort()
      .join()}`;
    if (row === undefined || mix.length === 0 || patterns.has(key)) return false;
    patterns.set(key, pattern);
    entries += mix.length;
    const indices = [...mix.map(({ eligible }) => eligible.kind.index), row];
    model.addCol(-costOf(host), 0, Infinity, { indices, values: [...mix.map(({ count }) => count), 1] });
    return true;
  };
  for (const pattern of known) add(clipped(pattern, left));
  const remaining = startBudget(cluster.meter, work);
  const steady = demand.prices.slice();
  for (let idle = 0; ;) {
    model.run();
    const pivots = Number(model.info.get("simplex_iteration_count"));
    cluster.meter.steps += 50_000 + entries * 20 + pivots * (1000 + entries / 4 + (kinds * kinds) / 8);
    const { rowDual, colValue } = model.getSolution();
    const prices = Float64Array.from(left, (_, at) => Math.max(0, -(rowDual[at] ?? 0)));
    if (idle === MOST_IDLE_PASSES || remaining() === 0) {
      const choices = Array.from(patterns.values(), (pattern, at) => ({
        ...pattern,
        workers: colValue[kinds + at] ?? 0,
      }));
      return { choices, prices: steady };
    }
    // The program's prices swing from pass to pass, and their running mean suggests better fillings.
    const weight = idle > 1 ? 0 : SMOOTH;
    for (const [at, price] of prices.entries()) steady[at] = weight * (steady[at] ?? 0) + (1 - weight) * price + 1e-12;
    let added = 0;
    for (const table of tables) {
      const cost = costOf(table.host) + Math.max(0, rowDual[rows.get(table.host.index) ?? -1] ?? 0);
      for (let fill = 0, misses = 0; fill < FILLS && misses < 2 + FILLS / tables.length; fill++) {
        const filling = fillWorker({ ...demand, prices: steady }, table, 3);
        const gain = valueOf(proposedMix(filling), prices) - cost * (1 + 1e-4);
        if (gain > 1e-9 && add({ host: table.host, mix: checkedMix(cluster, filling) })) added++;
        else misses++;
      }
    }
    idle = added > 0 ? 0 : idle + 1;
  }
}

/** The cheapest cover of what is left that some work finds, starting from known patterns. */
function cheapestCover(task: CoverTask, known: readonly FillPattern[], work: number): Promise<Cover> {
  const { demand, tables, costOf } = task;
  const dearest = Math.max(...tables.map(({ host }) => costOf(host)));
  const program: IntegerProgram = {
    variables: Array.from(demand.prices, (price) => ({
      most: Infinity,
      gain: -PENALTY * (price + dearest),
      fractional: true,
    })),
    constraints: [
      ...Array.from(demand.left, (least, at): LinearConstraint => ({ terms: [[at, 1]], least })),
      ...tables.map(({ host }) => ({ terms: [], most: host.workers })),
    ],
  };
  return withModel(program, (model) => {
    // New columns leave the last basis feasible, which suits the primal simplex method.
    model.options.set({ simplex_strategy: 4, presolve: "off" });
    return generate(model, task, known, work);
  });
}

/** The whole workers of a cover or, if it has few, also those that are nearest to whole. */
function rounded({ choices }: Cover): Choice[] {
  const used = choices.filter(({ workers }) => workers > 1e-6).sort((a, b) => b.workers - a.workers);
  const whole = used.filter(({ workers }) => workers > 1 - 1e-6);
  if (whole.length > used.length / 8)
    return whole.map((choice) => ({ ...choice, workers: Math.floor(choice.workers + 1e-6) }));
  const total = used.reduce((sum, { workers }) => sum + workers, 0);
  return used
    .slice(0, Math.ceil(total / 6))
    .map((choice) => ({ ...choice, workers: Math.max(1, Math.floor(choice.workers)) }));
}

/** One step of rounding a cover: the workers that are settled, and the task of placing the rest. */
interface DiveStep {
  readonly blocks: readonly WorkerBlock[];
  readonly rest: CoverTask;
}

/** Settles a cover's workers a few at a time, and covers the rest again. It ends when that finds no room. */
export async function* dive(task: CoverTask, start: readonly FillPattern[], work: number): AsyncGenerator<DiveStep> {
  const { cluster } = task.demand;
  const remaining = startBudget(cluster.meter, work);
  let step: DiveStep = { blocks: [], rest: task };
  let known = start;
  for (let share = 0.5; remaining() > 0 && step.rest.tables.length > 0; share = 0.15) {
    const cover = await cheapestCover(step.rest, known, remaining() * share);
    const { demand, tables } = step.rest;
    const left = demand.left.slice();
    const unused = new Map(tables.map(({ host }) => [host.index, host.workers]));
    const blocks = [...step.blocks];
    for (const { host, mix, workers: wanted } of rounded(cover)) {
      const workers = Math.min(wanted, unused.get(host.index) ?? 0);
      const isWanted = mix.every(({ eligible, count }) => (left[eligible.kind.index] ?? 0) >= count);
      if (workers < 1 || (!isWanted && blocks.length > step.blocks.length)) continue;
      unused.set(host.index, (unused.get(host.index) ?? 0) - workers);
      blocks.push({ host, mix, workers });
      subtractBlock(left, { host, mix, workers });
    }
    if (blocks.length === step.blocks.length) return;
    const open = tables.map((table) => ({
      ...table,
      host: { ...table.host, workers: unused.get(table.host.index) ?? 0 },
    }));
    step = {
      blocks,
      rest: {
        ...task,
        demand: { ...demand, left, prices: cover.prices },
        tables: open.filter(({ host }) => host.workers > 0),
      },
    };
    yield step;
    if (left.every((count) => count === 0)) return;
    const gain = ({ host, mix }: Choice): number => valueOf(mix, cover.prices) / (task.costOf(host) || 1e-9);
    known = cover.choices.toSorted((a, b) => b.workers - a.workers || gain(b) - gain(a)).slice(0, 3 * left.length + 50);
  }
}
