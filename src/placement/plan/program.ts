import type { WorkerCounts } from "../loss/losses.js";
import type { PackingHost } from "../pack/cluster.js";
import { type Formulation, requireAll } from "../pack/formulation.js";
import { sumDemand } from "../pack/greedy.js";
import type { PackingProblem } from "../pack/job.js";
import type { PieceKind } from "../pack/kinds.js";
import type { IntegerProgram, Term } from "../pack/solver.js";
import type { WorkerTable } from "../pack/worker-table.js";

/** Plans are made only where every pool has a cost, or where none has and so workers are counted. */
export function costOf({ pool }: Pick<PackingHost, "pool">): number {
  return pool.cost ?? 1;
}

export function fleetCost({ cluster }: PackingProblem, fleet: WorkerCounts): number {
  return cluster.hosts.reduce((sum, host) => sum + (costOf(host) * (fleet[host.index] ?? 0) || 0), 0);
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
export function reaches(cost: number, bound: number): boolean {
  return cost <= bound * (1 + 1e-9);
}

/** What the scarcest measure costs, where each unit of it is bought as cheaply as any host sells it. */
export function boundByTotals({ cluster, jobs }: PackingProblem): number {
  let bound = 0;
  for (const [{ totals }, demand] of sumDemand(jobs)) {
    const price = cluster.hosts.reduce(
      (least, host) => (totals[host.index] ? Math.min(least, costOf(host) / (totals[host.index] ?? 1)) : least),
      Infinity,
    );
    bound = Math.max(bound, demand * price);
  }
  return bound;
}

/** A fleet has a worker for each kind even after a loss, so it has one to lose that costs at least this. */
export function leastSpareCost(tables: readonly WorkerTable[]): number {
  const cheapest = new Map<PieceKind, number>();
  for (const { host, eligibles } of tables) {
    for (const { kind } of eligibles) cheapest.set(kind, Math.min(costOf(host), cheapest.get(kind) ?? Infinity));
  }
  return [...cheapest.values()].reduce((most, cost) => Math.max(most, cost), 0);
}

/** The choice of a fleet as an integer program. Its first variables count each host's workers. */
export interface FleetProgram {
  readonly program: IntegerProgram;
  /** The cost that a gain of -1 stands for. */
  readonly unit: number;
}

/** `most` bounds each host's workers. */
export function fleetProgram({ cluster: { hosts } }: PackingProblem, most: WorkerCounts): FleetProgram {
  const unit = hosts.reduce((least, host) => Math.min(least, costOf(host) || Infinity), Number.MAX_VALUE);
  const variables = hosts.map((host) => ({ most: most[host.index] ?? 0, gain: -costOf(host) / unit }));
  return { program: { variables, constraints: [] }, unit };
}

/** Demands that everything has a place after a loss. A pool that has fewer workers than it is to lose, loses all. */
export function requireFit(
  { program }: FleetProgram,
  formulation: Formulation,
  kinds: readonly PieceKind[],
  loss: WorkerCounts = [],
): void {
  const { variables, constraints } = program;
  const remaining = ({ index }: PackingHost): number => {
    const [lost = 0, most = 0] = [loss[index], variables[index]?.most];
    if (lost === 0) return index;
    const workers = variables.push({ most, gain: 0, fractional: true }) - 1;
    const survives = variables.push({ most: 1, gain: 0 }) - 1;
    constraints.push(
      {
        terms: [
          [workers, 1],
          [index, -1],
          [survives, lost],
        ],
        most: 0,
      },
      {
        terms: [
          [workers, 1],
          [survives, -Math.max(0, most - lost)],
        ],
        most: 0,
      },
    );
    return workers;
  };
  requireAll(program, formulation.addTo(program, remaining), kinds);
}

/** Rules out a fleet and, with it, every fleet that has no more workers in any pool. */
export function ruleOut({ program: { variables, constraints } }: FleetProgram, fleet: WorkerCounts): void {
  const terms = fleet.flatMap((workers, index): Term[] => {
    if (workers >= (variables[index]?.most ?? 0)) return [];
    const larger = variables.push({ most: 1, gain: 0 }) - 1;
    constraints.push({
      terms: [
        [index, 1],
        [larger, -(workers + 1)],
      ],
      least: 0,
    });
    return [[larger, 1]];
  });
  constraints.push({ terms, least: 1 });
}
