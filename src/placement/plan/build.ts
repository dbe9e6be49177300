// Builds a cheap fleet together with its packing, with no thought of losses.
import type { Progress } from "../../model/planning.js";
import { formatNumber } from "../../model/wording.js";
import type { WorkerCounts } from "../loss/losses.js";
import { busyWorkers } from "../pack/allocation.js";
import { isLarge } from "../pack/bounds.js";
import { subtractBlock, initialDemand, countRepeats, roundsByPrice } from "../pack/by-price.js";
import type { PackingHost } from "../pack/cluster.js";
import { type CoverTask, dive } from "./columns.js";
import { type Filling, fillWorker, checkedMix, proposedMix } from "../pack/fill-worker.js";
import { bySize, isComplete, type Packing, placeAll, weighByScarcity } from "../pack/greedy.js";
import { type PackingProblem, resized } from "../pack/job.js";
import {
  assignPieces,
  type FillPattern,
  groupIntoKinds,
  type Mix,
  type PieceKind,
  type WorkerBlock,
} from "../pack/kinds.js";
import { startBudget, WORK } from "../pack/meter.js";
import { pack } from "../pack/pack.js";
import { relaxed, solve } from "../pack/solver.js";
import { bySums } from "../pack/sums.js";
import { buildTables, type WorkerTable } from "../pack/worker-table.js";
import { boundByTotals, costOf, fleetCost, fleetProgram, reaches, requireFit, roundedUp } from "./program.js";

export interface BuiltFleet {
  /** Undefined if none was found. */
  readonly packing?: Packing;
  /** No fleet costs less; Infinity if none holds everything. */
  readonly bound: number;
}

const costOfBlocks = (blocks: readonly WorkerBlock[]): number =>
  blocks.reduce((sum, block) => sum + costOf(block.host) * block.workers, 0);

/** Buys next, again and again, the worker that holds most for its cost. Undefined if the pools' limits stop it. */
function buyGreedily({ demand: start, tables }: CoverTask, work: number): WorkerBlock[] | undefined {
  const demand = { ...start, left: start.left.slice() };
  const { cluster, left } = demand;
  const remaining = startBudget(cluster.meter, work);
  const unused = new Map(tables.map((table) => [table, table.host.workers]));
  const blocks: WorkerBlock[] = [];
  let best: WorkerBlock[] | undefined;
  const offer = (fleet: WorkerBlock[]): void =>
    void (best = !best || costOfBlocks(fleet) < costOfBlocks(best) ? fleet : best);
  for (let pieces; (pieces = left.reduce((sum, count) => sum + count, 0)) > 0;) {
    const fillings = tables
      .filter((table) => unused.get(table))
      .map((table) => fillWorker(demand, table, 3))
      .filter(({ counts }) => counts.size > 0);
    // The worker that gives most for its cost need not be the cheapest that holds all the rest.
    for (const filling of fillings) {
      const holdsRest = (mix: Mix): boolean => mix.reduce((sum, { count }) => sum + count, 0) === pieces;
      const mix = holdsRest(proposedMix(filling)) ? checkedMix(cluster, filling) : [];
      if (holdsRest(mix)) offer([...blocks, { host: filling.table.host, mix, workers: 1 }]);
    }
    const ratio = ({ value, table }: Filling): number => value / (costOf(table.host) || 1e-12);
    const [chosen] = fillings.sort((a, b) => ratio(b) - ratio(a));
    const mix = chosen ? checkedMix(cluster, chosen) : [];
    if (!chosen || mix.length === 0 || remaining() === 0) return best;
    const available = unused.get(chosen.table) ?? 0;
    const block = { host: chosen.table.host, mix, workers: Math.min(available, countRepeats(mix, left)) };
    unused.set(chosen.table, available - block.workers);
    blocks.push(block);
    subtractBlock(left, block);
  }
  offer(blocks);
  return best;
}

/** Largest first, on the workers that give most for their cost. It needs no look at every pair of kind and host. */
function packByValue(problem: PackingProblem): Packing | undefined {
  const { sizeOf, worth } = weighByScarcity(
    resized(
      problem,
      problem.cluster.hosts.map(() => 1),
    ),
  );
  const ratio = (host: PackingHost): number => worth(host) / (costOf(host) || 1e-12);
  const hosts = problem.cluster.hosts.toSorted((a, b) => ratio(b) - ratio(a) || costOf(a) - costOf(b));
  const packing = placeAll(problem, bySize(problem.jobs, sizeOf, "largest"), { hosts, preferences: false, sizeOf });
  return isComplete(problem, packing) ? packing : undefined;
}

/** The sums' cheapest fleet, in fractions of workers, and what each kind costs in it. */
async function estimate(
  problem: PackingProblem,
  tables: readonly WorkerTable[],
  kinds: readonly PieceKind[],
): Promise<{ bound: number; fleet?: WorkerCounts; prices?: Float64Array }> {
  const { hosts, meter } = problem.cluster;
  const choice = fleetProgram(
    problem,
    hosts.map(({ workers }) => workers),
  );
  requireFit(choice, bySums(tables, kinds), kinds);
  const { bound, values, prices } = await solve(relaxed(choice.program), 4 * WORK.full, meter);
  const own =
    prices && values && Float64Array.from(prices.slice(-kinds.length), (price) => Math.max(0, price) * choice.unit);
  return { bound: Math.max(0, -bound * choice.unit), fleet: values?.slice(0, hosts.length), prices: own };
}

/** `problem` has the most workers that each pool may have. */
export async function buildFleet(problem: PackingProblem, work: number, progress?: Progress): Promise<BuiltFleet> {
  let bound = boundByTotals(problem);
  let packing = packByValue(problem);
  const cost = (): number => (packing ? fleetCost(problem, busyWorkers(packing.allocation)) : Infinity);
  const isBest = (): boolean => packing !== undefined && reaches(cost(), roundedUp(problem, bound));
  if (!packing) {
    const decision = await pack(problem, WORK.full);
    if (decision.answer === "impossible") return { bound: Infinity };
    if (decision.answer === "fits") packing = decision.packing;
  }
  const kinds = groupIntoKinds(problem);
  if (isBest() || isLarge(problem)) return { packing, bound };
  const tables = buildTables(problem, kinds);
  const sums = await estimate(problem, tables, kinds);
  bound = Math.max(bound, sums.bound);
  if (!sums.fleet || !sums.prices || work === 0 || isBest()) return { packing, bound };
  const offer = (blocks: readonly WorkerBlock[]): void => {
    const cheaper = costOfBlocks(blocks) < cost() ? assignPieces(problem, kinds, blocks) : undefined;
    packing = cheaper ?? packing;
    progress?.({
      activity: `Planning: the best fleet so far comes to ${formatNumber(cost())}, and none to less than ${Number(bound.toPrecision(4))}`,
    });
  };
  // A kind that the sums place for nothing, in room that is there anyway, must still be chosen some time.
  const floor = (bound || 1) / kinds.reduce((sum, { count }) => sum + count, 0) / 20;
  const prices = sums.prices.map((price) => price + floor);
  const demand = { ...initialDemand(problem, kinds), prices };
  const task = { demand, tables, costOf };
  const guessed = tables.map((table) => ({
    ...table,
    host: { ...table.host, workers: Math.ceil((sums.fleet?.[table.host.index] ?? 0) - 1e-6) },
  }));
  const known: FillPattern[] = [];
  for (const { blocks, left } of roundsByPrice(demand, guessed, work / 10, 6)) {
    known.push(...blocks);
    const rest = tables.map((table) => {
      const used = blocks.reduce((sum, { host, workers }) => sum + (host.index === table.host.index ? workers : 0), 0);
      return { ...table, host: { ...table.host, workers: table.host.workers - used } };
    });
    const bought = buyGreedily({ ...task, tables: rest, demand: { ...demand, left } }, work / 10);
    if (bought) offer([...blocks, ...bought]);
    known.push(...(bought ?? []));
  }
  for await (const { blocks, rest } of isBest() ? [] : dive(task, known, work)) {
    const bought = buyGreedily(rest, work / 20);
    if (bought) offer([...blocks, ...bought]);
    if (isBest()) break;
  }
  return { packing, bound };
}
