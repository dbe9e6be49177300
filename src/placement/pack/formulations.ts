// The two ways to tell the solver what workers can hold: by their pooled room, and by every way to fill one.
import { highest, sum } from "../../model/lists.js";
import { supplyOf } from "../../model/supply.js";
import { type CardDemand, leastCardsOf } from "../fit/cards.js";
import { TOLERANCE } from "../fit/division.js";
import { startBudget } from "../search.js";
import { countHeld, EMPTY, type Load, withHeld } from "./allocation.js";
import { amountIn, type Ask, type PackingCluster, type PackingHost, supplyIn, totalOn } from "./cluster.js";
import {
  type KindHeld,
  type PieceKind,
  roomForKind,
  type TabledProblem,
  withCount,
  type WorkerBlock,
  type WorkerTable,
} from "./kinds.js";
import { sumDemand } from "./problem.js";
import { addVariable, capSum, type IntegerProgram, type Term } from "./solver.js";

export interface Formulation {
  /** True if it allows every placement that there is, so that its bounds are proofs. */
  readonly complete: boolean;
  /** How many variables one placement has. */
  readonly size: number;
  /**
   * Adds one placement to a program, in which `workersOf` gives the variable that counts a host's workers. Returns, for
   * each kind, the terms whose sum is the number of pieces that have room.
   */
  readonly addTo: (program: IntegerProgram, workersOf: (host: PackingHost) => number) => Term[][];
  /** The workers of a solution, if the formulation knows them. `values` end with those of the placement. */
  readonly blocksIn?: (values: readonly number[]) => WorkerBlock[];
}

/** Adds a placement on the workers that the hosts have, or on a part of them. */
export function onPresentWorkers({ addTo: add }: Formulation, program: IntegerProgram, part = 1): Term[][] {
  return add(program, ({ workers }) => addVariable(program, { most: workers * part, fractional: true }));
}

export function requireAll(program: IntegerProgram, room: readonly Term[][], kinds: readonly PieceKind[]): void {
  for (const { index, count } of kinds) program.constraints.push({ terms: room[index] ?? [], least: count });
}

/** Each is, by row of a table, the part of a worker that a piece counts for. No worker holds more than 1 in all. */
function listWeights({ host, rows, width, shares }: WorkerTable): number[][] {
  const sizes = Array.from({ length: width }, (_, measure) => rows.map((_, row) => shares[row * width + measure] ?? 0));
  const cards = supplyOf(host.pool).cards.map((group) => {
    const weigh = (demand: CardDemand): number =>
      demand.options.every((option) => option.group === group)
        ? (demand.count * leastCardsOf(demand)) / Number(group.count)
        : 0;
    return rows.map(({ footprint }) => sum(footprint.cards, weigh));
  });
  const apart = [...new Set(rows.map(({ piece }) => piece.job))].filter((job) => job.apart);
  return [...sizes, ...cards, ...apart.map((job) => rows.map(({ piece }) => (piece.job === job ? 1 / job.units : 0)))];
}

/**
 * Pools the room of each host's workers, and lets pieces be split among hosts. It allows more than truly fits, so it
 * gives bounds and proofs, and no placement.
 */
export function bySums({ tables, kinds }: TabledProblem): Formulation {
  const weighed = tables.map((table) => ({ ...table, weights: listWeights(table) }));
  const addTo: Formulation["addTo"] = (program, workersOf) => {
    const room = kinds.map((): Term[] => []);
    for (const { host, rows, weights } of weighed) {
      const workers = workersOf(host);
      const first = program.variables.length;
      for (const [row, { kind, count: most }] of rows.entries()) {
        const pieces = addVariable(program, { most: kind.count, fractional: true });
        room[kind.index]?.push([pieces, 1]);
        const heaviest = highest(weights, (own) => own[row] ?? 0);
        if (most < kind.count ? most * heaviest < 0.9 : heaviest < 1e-4) capSum(program, [pieces, 1], [workers, -most]);
      }
      for (const own of weights) {
        const terms = own.flatMap((weight, row): Term[] => (weight > 1e-8 ? [[first + row, weight]] : []));
        if (terms.length > 0) capSum(program, ...terms, [workers, -1 - 1e-8]);
      }
    }
    return room;
  };
  return { complete: true, size: sum(tables, ({ rows }) => rows.length), addTo };
}

const STEPS_PER_TRY = 20;

/** Each way to fill a worker so that nothing more fits and no more than `spare` is wasted, for as long as `goesOn`. */
function listPatterns(
  cluster: PackingCluster,
  { host, rows }: WorkerTable,
  spare: readonly Ask[],
  patterns: WorkerBlock[],
  goesOn: () => boolean,
): boolean {
  // Where demand nearly meets supply, every worker must be nearly full. `reach` is what the rows from each on could add.
  const floors = spare.flatMap(({ column, amount }) => {
    const reach = [0];
    for (const { kind, footprint } of rows.toReversed())
      reach.unshift((reach[0] ?? 0) + amountIn(footprint.amounts, column) * kind.count);
    return totalOn(column, host) > amount ? { index: column.index, least: totalOn(column, host) - amount, reach } : [];
  });
  const isShort = (position: number, { used }: Load): boolean =>
    floors.some(({ index, least, reach }) => (used[index] ?? 0) + (reach[position] ?? 0) < least);
  const mix: KindHeld[] = [];
  const roomAt = (row: KindHeld, load: Load, wanted: number): number => {
    cluster.meter.steps += STEPS_PER_TRY;
    return roomForKind(cluster, host, load, row, wanted);
  };
  const extend = (from: number, load: Load): boolean => {
    let grew = false;
    for (let position = from, row; (row = rows[position]); position++) {
      if (isShort(position, load)) return true;
      const room = roomAt(row, load, row.kind.count);
      for (let count = room; count >= (position === rows.length - 1 ? Math.max(1, room) : 1); count--) {
        const held = withCount(row, count);
        grew = mix.push(held) > 0;
        if (!extend(position + 1, withHeld(load, held))) return false;
        mix.pop();
      }
    }
    cluster.meter.steps += STEPS_PER_TRY;
    const takesMore = (row: KindHeld): boolean =>
      countHeld(load, row.piece) < row.kind.count && roomAt(row, load, 1) > 0;
    if (!grew && load !== EMPTY && !isShort(rows.length, load) && !rows.slice(0, from).some(takesMore))
      patterns.push({ host, workers: 1, mix: [...mix] });
    return goesOn();
  };
  return extend(0, EMPTY);
}

/**
 * Counts the workers that follow each way to fill one, if those can be listed. It is exact, and its size does not
 * depend on the number of workers. If it `placesAll` on the present workers, it leaves out the ways that waste too much.
 */
export function byPatterns(
  { cluster, jobs, kinds, tables }: TabledProblem,
  work: number,
  placesAll = false,
): Formulation | undefined {
  const { undecided } = cluster.meter;
  const remaining = startBudget(cluster.meter, work / 5);
  const spare = Array.from(placesAll ? sumDemand(jobs) : [], ([column, demand]) => ({
    column,
    amount: supplyIn(column, cluster.hosts) * (1 + 4 * TOLERANCE) - demand,
  }));
  const patterns: WorkerBlock[] = [];
  const goesOn = (): boolean => remaining() > 0 && patterns.length <= work / 25_000;
  if (!tables.every((table) => listPatterns(cluster, table, spare, patterns, goesOn))) return undefined;
  const addTo: Formulation["addTo"] = (program, workersOf) => {
    const room = kinds.map((): Term[] => []);
    const uses = new Map(tables.map(({ host }): [PackingHost, Term[]] => [host, [[workersOf(host), -1]]]));
    for (const { host, mix } of patterns) {
      const useful = highest(mix, ({ kind, count }) => Math.ceil(kind.count / count));
      const workers = addVariable(program, { most: Math.min(host.workers, useful) });
      uses.get(host)?.push([workers, 1]);
      for (const { kind, count } of mix) room[kind.index]?.push([workers, count]);
    }
    for (const terms of uses.values()) capSum(program, ...terms);
    return room;
  };
  const blocksIn = (values: readonly number[]): WorkerBlock[] =>
    patterns
      .map((one, at) => ({ ...one, workers: values.at(at - patterns.length) ?? 0 }))
      .filter(({ workers }) => workers > 0);
  return { complete: cluster.meter.undecided === undecided, size: patterns.length, addTo, blocksIn };
}
