import { supplyOf } from "../../model/supply.js";
import type { Formulation } from "./formulation.js";
import type { PieceKind } from "./kinds.js";
import type { Term } from "./solver.js";
import type { WorkerTable } from "./worker-table.js";

/** By row of a table: the part of a worker that a piece counts for. No worker holds more than 1 in all. */
type Weights = readonly number[];

const LARGEST_DIVISOR = 5;
const MARGIN = 1e-7;

/**
 * Fekete and Schepers' dual-feasible function: only `times` shares above 1/(times + 1) fit together, so each counts
 * for 1/times, while smaller shares count for nothing.
 */
function rounded(share: number, times: number): number {
  const parts = share * (times + 1);
  return Math.abs(parts - Math.round(parts)) < MARGIN ? share * (1 - MARGIN) : Math.floor(parts) / times;
}

/** Some weights as they are, and rounded in each way that makes one of them heavier. */
function withRoundings(weigh: (round: (share: number) => number) => Weights): Weights[] {
  const plain = weigh((share) => share);
  const others = Array.from({ length: LARGEST_DIVISOR }, (_, at) => weigh((share) => rounded(share, at + 1)));
  return [plain, ...others.filter((weights) => weights.some((weight, row) => weight > (plain[row] ?? 0) * 1.01))];
}

function cardWeights({ host, eligibles }: WorkerTable): Weights[] {
  return supplyOf(host.pool).cards.flatMap(({ count }, group) =>
    withRoundings((round) =>
      eligibles.map(({ footprint }) =>
        footprint.cards.reduce((sum, demand) => {
          const [only, other] = demand.options;
          return only?.group === group && !other
            ? sum + (demand.count * (only.whole + round(only.share))) / Number(count)
            : sum;
        }, 0),
      ),
    ),
  );
}

function listWeights(table: WorkerTable): Weights[] {
  const { eligibles, width, shares } = table;
  const sizes = Array.from({ length: width }, (_, dimension) =>
    withRoundings((round) => eligibles.map((_, row) => round(shares[row * width + dimension] ?? 0))),
  );
  const apart = [...new Set(eligibles.map(({ kind }) => kind.piece.job))].filter((job) => job.apart);
  const spreads = apart.map((job) => eligibles.map(({ kind }) => (kind.piece.job === job ? 1 / job.units : 0)));
  return [...sizes.flat(), ...cardWeights(table), ...spreads];
}

/**
 * Pools the room of each host's workers, and lets pieces be split among hosts. It allows more than truly fits, so it
 * gives bounds and proofs, and no placement.
 */
export function bySums(tables: readonly WorkerTable[], kinds: readonly PieceKind[]): Formulation {
  const weighed = tables.map((table) => ({ table, weights: listWeights(table) }));
  return {
    complete: true,
    size: tables.reduce((sum, { eligibles }) => sum + eligibles.length, 0),
    addTo: ({ variables, constraints }, workersOf) => {
      const room = kinds.map((): Term[] => []);
      for (const { table, weights } of weighed) {
        const workers: Term = [workersOf(table.host), -1 - 1e-8];
        const first = variables.length;
        for (const [row, { kind }] of table.eligibles.entries()) {
          const most = table.most[row] ?? 0;
          const variable = variables.push({ most: most > 0 ? kind.count : 0, gain: 0, fractional: true }) - 1;
          room[kind.index]?.push([variable, 1]);
          const heaviest = weights.reduce((largest, own) => Math.max(largest, own[row] ?? 0), 0);
          if (most > 0 && (most < kind.count ? most * heaviest < 0.9 : heaviest < 1e-4)) {
            constraints.push({
              terms: [
                [variable, 1],
                [workers[0], -most],
              ],
              most: 0,
            });
          }
        }
        for (const own of weights) {
          const terms = own.flatMap((weight, row): Term[] => (weight > 1e-8 ? [[first + row, weight]] : []));
          if (terms.length > 0) constraints.push({ terms: [...terms, workers], most: 0 });
        }
      }
      return { room };
    },
  };
}
