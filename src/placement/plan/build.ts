// Builds a cheap fleet together with its packing, with no thought of losses. A linear program chooses among known ways
// to fill a worker, and its prices suggest further ways: this is column generation.
import type { Model } from "highs";
import { highest, lowest, memoized, sum } from "../../model/lists.js";
import type { Progress } from "../../model/planning.js";
import { formatNumber } from "../../model/wording.js";
import { busyWorkers, countLeft, countWorkers, type Packing } from "../pack/allocation.js";
import {
  addBlock,
  checked,
  copyDraft,
  type Draft,
  fillWorker,
  isDone,
  repeatMix,
  roundsByPrice,
  startDraft,
  valueOf,
} from "../pack/by-price.js";
import { type PackingHost, totalOn } from "../pack/cluster.js";
import { bySums, type Formulation, requireAll } from "../pack/formulations.js";
import { placeBySize, weighByScarcity } from "../pack/greedy.js";
import {
  assignPieces,
  type TabledProblem,
  tabulate,
  withCount,
  type WorkerBlock,
  type WorkerTable,
} from "../pack/kinds.js";
import { pack } from "../pack/pack.js";
import { isLarge, type PackingProblem, resized, sumDemand, type WorkerCounts, workersIn } from "../pack/problem.js";
import { addVariable, emptyProgram, type IntegerProgram, relaxed, solve, withModel } from "../pack/solver.js";
import { startBudget, WORK } from "../search.js";

/** Plans are made only where every pool has a cost, or where none has and so workers are counted. */
export const costOf = ({ pool }: Pick<PackingHost, "pool">): number => pool.cost ?? 1;

export function fleetCost({ cluster }: PackingProblem, fleet: WorkerCounts): number {
  return sum(cluster.hosts, (host) => costOf(host) * (fleet[host.index] ?? 0) || 0);
}

const divisor = (a: number, b: number): number => (b === 0 ? a : divisor(b, a % b));

/** Every fleet's cost is a multiple of the costs' common divisor, so a bound may be raised to the next. */
export function roundedUp({ cluster }: PackingProblem, bound: number): number {
  const millionths = cluster.hosts.map((host) => costOf(host) * 1e6);
  const isWhole = (amount: number): boolean => amount < 1e15 && Math.abs(amount - Math.round(amount)) <= amount * 1e-12;
  const step = millionths.every(isWhole) ? millionths.map(Math.round).reduce(divisor, 0) / 1e6 : 0;
  return step > 0 ? Math.max(0, Math.ceil((bound * (1 - 1e-7)) / step - 1e-4)) * step : bound;
}

/** Whether a cost is as low as a bound allows. */
export const reaches = (cost: number, bound: number): boolean => cost <= bound * (1 + 1e-9);

/**
 * The choice of a fleet of at `most` some workers that holds everything. The program's first variables count each host's
 * workers, and its last constraints ask for each kind. A gain of -1 stands for a cost of `unit`.
 */
export function chooseFleet(
  { cluster: { hosts }, kinds }: TabledProblem,
  formulation: Formulation,
  most: WorkerCounts,
): { program: IntegerProgram; unit: number } {
  const unit = Math.min(
    Number.MAX_VALUE,
    lowest(hosts, (host) => costOf(host) || Infinity),
  );
  const program = emptyProgram();
  for (const host of hosts) addVariable(program, { most: most[host.index] ?? 0, gain: -costOf(host) / unit });
  const room = formulation.addTo(program, ({ index }) => index);
  requireAll(program, room, kinds);
  return { program, unit };
}

const costOfBlocks = (blocks: readonly WorkerBlock[]): number =>
  sum(blocks, ({ host, workers }) => costOf(host) * workers);
const openTables = ({ problem, unused }: Draft): WorkerTable[] =>
  problem.tables.filter(({ host }) => unused[host.index]);

/** Finishes a draft by buying, again and again, the worker that holds most for its cost. It offers each fleet that it meets. */
function buyGreedily(start: Draft, work: number, offer: (blocks: readonly WorkerBlock[]) => void): Draft {
  const draft = copyDraft(start);
  const remaining = startBudget(draft.problem.cluster.meter, work);
  const ratio = (filled: WorkerBlock): number => valueOf(filled, draft.prices) / (costOf(filled.host) || 1e-12);
  while (!isDone(draft)) {
    const fillings = openTables(draft).map((table) => fillWorker(draft, table, 3));
    // The worker that gives most for its cost need not be the cheapest that holds all the rest.
    const holdsRest = ({ mix }: WorkerBlock): boolean => sum(mix, ({ count }) => count) === sum(draft.left, Number);
    for (const last of fillings) if (holdsRest(last) && holdsRest(checked(draft, last))) offer([...draft.blocks, last]);
    const [chosen] = fillings.sort((a, b) => ratio(b) - ratio(a));
    const filled = chosen && checked(draft, chosen);
    if (!filled?.mix.length || remaining() === 0) return draft;
    repeatMix(draft, filled, draft.unused[filled.host.index] ?? 0);
  }
  offer(draft.blocks);
  return draft;
}

/** A piece with no room costs this many times its first price, and a worker. */
const PENALTY = 5;
/** The weight of the earlier prices in their running mean. */
const SMOOTH = 0.7;
/** The most fillings that one pass tries on a host. */
const FILLS = 10;
const MOST_IDLE_PASSES = 4;

/** Returns the ways to fill a worker, each with a count of workers that may be a fraction, and moves the draft's prices to theirs. */
function generateColumns(model: Model, draft: Draft, known: readonly WorkerBlock[], work: number): WorkerBlock[] {
  const { left, prices: steady } = draft;
  const { meter } = draft.problem.cluster;
  const [kinds, tables] = [left.length, openTables(draft)];
  const patterns = new Map<string, WorkerBlock>();
  let entries = 0;
  const add = (pattern: WorkerBlock): boolean => {
    const { host, mix } = pattern;
    const key = [host.index, ...mix.map(({ kind, count }) => `${kind.index}:${count}`).sort()].join();
    if (!draft.unused[host.index] || mix.length === 0 || patterns.has(key)) return false;
    patterns.set(key, pattern);
    entries += mix.length;
    const indices = [...mix.map(({ kind }) => kind.index), kinds + host.index];
    model.addCol(-costOf(host), 0, Infinity, { indices, values: [...mix.map(({ count }) => count), 1] });
    return true;
  };
  for (const pattern of known) {
    const clipped = pattern.mix.map((row) => withCount(row, Math.min(row.count, left[row.kind.index] ?? 0)));
    add({ ...pattern, mix: clipped.filter(({ count }) => count > 0) });
  }
  const remaining = startBudget(meter, work);
  for (let idle = 1; ; idle++) {
    model.run();
    const pivots = Number(model.info.get("simplex_iteration_count"));
    meter.steps += 50_000 + entries * 20 + pivots * (1000 + entries / 4 + (kinds * kinds) / 8);
    const { rowDual, colValue } = model.getSolution();
    if (idle > MOST_IDLE_PASSES || remaining() === 0)
      return Array.from(patterns.values(), (pattern, at) => ({ ...pattern, workers: colValue[kinds + at] ?? 0 }));
    const prices = left.map((_, at) => Math.max(0, -(rowDual[at] ?? 0)));
    // The program's prices swing from pass to pass, and their running mean suggests better fillings.
    const weight = idle > 2 ? 0 : SMOOTH;
    for (const [at, price] of prices.entries()) steady[at] = weight * (steady[at] ?? 0) + (1 - weight) * price + 1e-12;
    for (const table of tables) {
      const cost = costOf(table.host) + Math.max(0, rowDual[kinds + table.host.index] ?? 0);
      for (let fill = 0, misses = 0; fill < FILLS && misses < 2 + FILLS / tables.length; fill++) {
        const filled = fillWorker(draft, table, 3);
        if (valueOf(filled, prices) - cost * (1 + 1e-4) > 1e-9 && add(checked(draft, filled))) idle = 0;
        else misses++;
      }
    }
  }
}

/** The cheapest cover of what a draft leaves that some work finds, starting from known patterns. The most used come first. */
async function findCover(draft: Draft, known: readonly WorkerBlock[], work: number): Promise<WorkerBlock[]> {
  const dearest = highest(openTables(draft), ({ host }) => costOf(host));
  const program = emptyProgram();
  for (const [at, price] of draft.prices.entries()) {
    const unplaced = addVariable(program, { most: Infinity, gain: -PENALTY * (price + dearest), fractional: true });
    program.constraints.push({ terms: [[unplaced, 1]], least: draft.left[at] });
  }
  for (const most of draft.unused) program.constraints.push({ terms: [], most });
  const cover = await withModel(program, (model) => {
    // New columns leave the last basis feasible, which suits the primal simplex method.
    model.options.set({ simplex_strategy: 4, presolve: "off" });
    return generateColumns(model, draft, known, work);
  });
  const gain = memoized((one: WorkerBlock) => valueOf(one, draft.prices) / (costOf(one.host) || 1e-9));
  return cover.sort((a, b) => b.workers - a.workers || gain(b) - gain(a));
}

/** Adds the whole workers of a cover to a draft or, if it has few, also those that are nearest to whole. Returns whether it added any. */
function settle(draft: Draft, cover: readonly WorkerBlock[]): boolean {
  const used = cover.filter(({ workers }) => workers > 1e-6);
  const whole = used.filter(({ workers }) => workers > 1 - 1e-6);
  let added = false;
  for (const block of whole.length > used.length / 8 ? whole : used.slice(0, Math.ceil(countWorkers(used) / 6))) {
    const workers = Math.min(Math.max(1, Math.floor(block.workers + 1e-6)), draft.unused[block.host.index] ?? 0);
    if (workers < 1 || (added && block.mix.some(({ kind, count }) => (draft.left[kind.index] ?? 0) < count))) continue;
    addBlock(draft, { ...block, workers });
    added = true;
  }
  return added;
}

/** Largest first, on the workers that give most for their cost. It needs no look at every pair of kind and host. */
function packByValue(problem: PackingProblem): Packing {
  const { sizeOf, worth } = weighByScarcity(resized(problem, workersIn(problem).fill(1)));
  return placeBySize(problem, "largest", { sizeOf, worth: (host) => (costOf(host) || 1e-12) / (worth(host) || 1e-12) });
}

/**
 * `untabled` has the most workers that each pool may have. The packing is undefined if none was found. No fleet costs
 * less than `bound`, which is Infinity if none holds everything.
 */
export async function buildFleet(
  untabled: PackingProblem,
  work: number,
  progress?: Progress,
): Promise<{ packing?: Packing; bound: number }> {
  const { hosts, meter } = untabled.cluster;
  // What the scarcest measure costs, where each unit of it is bought as cheaply as any host sells it.
  let bound = highest(sumDemand(untabled.jobs), ([column, demand]) =>
    lowest(hosts, (host) => (totalOn(column, host) ? (demand * costOf(host)) / totalOn(column, host) : Infinity)),
  );
  let packing: Packing | undefined = packByValue(untabled);
  if (countLeft(untabled, packing) > 0) {
    const decision = await pack(untabled, WORK.full);
    if (decision.answer === "impossible") return { bound: Infinity };
    packing = decision.answer === "fits" ? decision.packing : undefined;
  }
  const cost = (): number => (packing ? fleetCost(untabled, busyWorkers(packing.allocation)) : Infinity);
  const isBest = (): boolean => packing !== undefined && reaches(cost(), roundedUp(untabled, bound));
  if (isBest() || isLarge(untabled)) return { packing, bound };
  // The cheapest pooled room, in fractions of workers, gives a bound, a first guess and what each kind costs.
  const problem = tabulate(untabled);
  const { program, unit } = chooseFleet(problem, bySums(problem), workersIn(problem));
  const { values, prices, bound: gain } = await solve(relaxed(program), 4 * WORK.full, meter);
  bound = Math.max(bound, -gain * unit);
  if (!values || !prices || work === 0 || isBest()) return { packing, bound };
  const offer = (blocks: readonly WorkerBlock[]): void => {
    if (costOfBlocks(blocks) < cost()) packing = assignPieces(problem, blocks) ?? packing;
    progress?.({
      activity: `Planning: the best fleet so far comes to ${formatNumber(cost())}, and none to less than ${Number(bound.toPrecision(4))}`,
    });
  };
  const draft = startDraft(problem);
  // A kind that the sums place for nothing, in room that is there anyway, must still be chosen some time.
  const floor = (bound || 1) / sum(draft.left, Number) / 20;
  draft.prices.set(prices.slice(-draft.left.length).map((price) => Math.max(0, price) * unit + floor));
  const guess = hosts.map(({ index }) => Math.ceil((values[index] ?? 0) - 1e-6));
  let known: WorkerBlock[] = [];
  for (const round of roundsByPrice({ ...draft, unused: guess }, work / 10, 6)) {
    const unused = round.unused.map((count, at) => count + (draft.unused[at] ?? 0) - (guess[at] ?? 0));
    known.push(...buyGreedily({ ...round, unused, prices: draft.prices }, work / 10, offer).blocks);
  }
  const remaining = startBudget(meter, work);
  for (let share = 0.5; remaining() > 0 && !isDone(draft) && !isBest(); share = 0.15) {
    const cover = await findCover(draft, known, remaining() * share);
    if (!settle(draft, cover)) break;
    buyGreedily(draft, work / 20, offer);
    known = cover.slice(0, 3 * draft.left.length + 50);
  }
  return { packing, bound };
}
