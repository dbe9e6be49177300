// The search for the cheapest fleet that holds everything after any loss of some workers.
import { groupBy, highest, lowest, sum } from "../../model/lists.js";
import type { Progress } from "../../model/planning.js";
import {
  type FailedLoss,
  failedLosses,
  groupAlikeHosts,
  type HostClass,
  type LossSearch,
  packingWithin,
  remember,
  startLossSearch,
} from "../losses.js";
import { busyRuns, type Packing, startAllocation } from "../pack/allocation.js";
import type { PackingHost } from "../pack/cluster.js";
import { byPatterns, bySums, requireAll } from "../pack/formulations.js";
import { type TabledProblem, tabulate } from "../pack/kinds.js";
import { isLarge, type PackingProblem, resized, type WorkerCounts, workersIn } from "../pack/problem.js";
import { addVariable, capSum, type IntegerProgram, solve, type Term } from "../pack/solver.js";
import { verified } from "../pack/verify.js";
import { startBudget, WORK } from "../search.js";
import { buildFleet, chooseFleet, costOf, fleetCost, reaches, roundedUp } from "./build.js";

interface Cheapest {
  /** Undefined if none was found. */
  readonly fleet?: WorkerCounts;
  /** A packing that needs no more workers than the fleet has. */
  readonly packing?: Packing;
  /** No such fleet costs less; Infinity if there is none. */
  readonly bound: number;
}

interface PlanSearch extends LossSearch {
  readonly lose: number;
  readonly progress: Progress;
}

async function firstFailure(
  search: PlanSearch,
  fleet: WorkerCounts,
  work: number,
): Promise<FailedLoss | "out of steps" | undefined> {
  for await (const failed of failedLosses(search, fleet, search.lose, work)) return failed;
  return undefined;
}

const MOST_REPAIRS = 30;

/** Adds spare workers to a fleet until it survives every loss. "none" is proved. */
async function withSpares(search: PlanSearch, base: WorkerCounts): Promise<WorkerCounts | "none" | undefined> {
  const { problem, lose } = search;
  const most = workersIn(problem);
  const spared = (fleet: WorkerCounts): WorkerCounts =>
    fleet.map((count, at) => (count > 0 ? Math.min(most[at] ?? 0, count + lose) : 0));
  let fleet = spared(base);
  for (let repair = 0; repair < MOST_REPAIRS; repair++) {
    const failed = await firstFailure(search, fleet, 2 * WORK.full);
    if (typeof failed !== "object") return failed ? undefined : fleet;
    // A pool is at its limit, so others must take over what it loses.
    const rest = most.map((count, at) => count - (failed.loss[at] ?? 0));
    const { packing, bound } = await buildFleet(resized(problem, rest), WORK.quick);
    if (!packing || !verified(packing)) return bound === Infinity ? "none" : undefined;
    const needed = spared(remember(search, packing));
    fleet = fleet.map((count, at) => Math.max(count, needed[at] ?? 0));
  }
  return undefined;
}

/** Takes away, from the dearest pool down, the workers that a fleet can do without. */
async function trimmed(search: PlanSearch, start: WorkerCounts, bound: number, work: number): Promise<WorkerCounts> {
  const { problem } = search;
  const remaining = startBudget(problem.cluster.meter, work);
  let fleet = start;
  for (const { index } of problem.cluster.hosts.toSorted((a, b) => costOf(b) - costOf(a))) {
    for (let cut = 1; cut <= (fleet[index] ?? 0) && remaining() > 0;) {
      const smaller = fleet.with(index, (fleet[index] ?? 0) - cut);
      const holds =
        reaches(bound, fleetCost(problem, smaller)) &&
        !(await firstFailure(search, smaller, (work / 20) * (search.lose > 0 ? 8 : 1)));
      if (!holds && cut === 1) break;
      if (holds) fleet = smaller;
      cut = holds ? Math.max(1, Math.min(cut * 2, fleet[index] ?? 0)) : 1;
    }
  }
  return fleet;
}

/** Returns the variable that counts a host's workers after a loss. A pool that has fewer workers than it is to lose, loses all. */
function addSurvivors(program: IntegerProgram, { index }: PackingHost, loss: WorkerCounts): number {
  const [lost = 0, most = 0] = [loss[index], program.variables[index]?.most];
  if (lost === 0) return index;
  const workers = addVariable(program, { most, fractional: true });
  const survives = addVariable(program, { most: 1 });
  capSum(program, [workers, 1], [index, -1], [survives, lost]);
  capSum(program, [workers, 1], [survives, -Math.max(0, most - lost)]);
  return workers;
}

/** Rules out a fleet and, with it, every fleet that has no more workers in any pool. */
function ruleOut(program: IntegerProgram, fleet: WorkerCounts): void {
  const terms = fleet.flatMap((workers, index): Term[] => {
    if (workers >= (program.variables[index]?.most ?? 0)) return [];
    const larger = addVariable(program, { most: 1 });
    capSum(program, [larger, workers + 1], [index, -1]);
    return [[larger, 1]];
  });
  program.constraints.push({ terms, least: 1 });
}

/** The most variables of a program that the solver is given. */
const MOST_VARIABLES = { patterns: 6000, sums: 700 } as const;
const MOST_PROPOSALS = 300;

/**
 * The solver proposes the cheapest fleet that it knows no fault of. If a loss defeats that fleet, the program learns
 * the loss, or at least that fleet, and proposes again. The first fleet that survives is the cheapest.
 */
async function improved(search: PlanSearch, problem: TabledProblem, known: Cheapest): Promise<Cheapest> {
  const { lose, progress } = search;
  const { hosts, meter } = problem.cluster;
  const remaining = startBudget(meter, 2 * WORK.full);
  const patterns = byPatterns(problem, WORK.full);
  const formulation = patterns?.complete ? patterns : bySums(problem);
  let room = (formulation === patterns ? MOST_VARIABLES.patterns : MOST_VARIABLES.sums) - formulation.size;
  if (room < 0) return known;
  const { fleet } = known;
  let { bound } = known;
  const ceiling = fleet ? fleetCost(problem, fleet) : Infinity;
  const pieces = lose + sum(problem.kinds, ({ count }) => count);
  const most = hosts.map((host) =>
    Math.min(host.workers, pieces, costOf(host) ? Math.floor(ceiling / costOf(host) + 1e-6) : pieces),
  );
  const { program, unit } = chooseFleet(problem, formulation, most);
  const learnt = new Set([hosts.map(() => 0).join()]);
  let proving = true;
  for (let done = 0; done < MOST_PROPOSALS && remaining() > 0; done++) {
    progress({ activity: "Planning: trying fleet", done });
    const solution = await solve(program, Math.min(WORK.full, remaining()), meter);
    if (proving) bound = Math.max(bound, Math.min(ceiling, roundedUp(problem, -solution.bound * unit)));
    // The solver has no reason to take workers that cost nothing, and they can only help.
    const proposal =
      solution.values && most.map((limit, at) => (hosts[at]?.pool.cost === 0 ? limit : (solution.values?.[at] ?? 0)));
    if (!proposal || reaches(ceiling, fleetCost(problem, proposal))) break;
    const failed = await firstFailure(search, proposal, lose > 0 ? WORK.full : WORK.full / 5);
    if (!failed) return { fleet: proposal, bound };
    if (typeof failed === "object" && room >= formulation.size && learnt.size < learnt.add(failed.loss.join()).size) {
      const rest = formulation.addTo(program, (host) => addSurvivors(program, host, failed.loss));
      requireAll(program, rest, problem.kinds);
      room -= formulation.size;
    } else {
      ruleOut(program, proposal);
      proving &&= typeof failed === "object" && failed.decision.answer === "impossible";
    }
  }
  return { fleet, bound };
}

/** A pool without a limit makes those needless that cost as much and hold no more. */
function withoutNeedless(problem: PackingProblem, classes: readonly HostClass[]): PackingProblem {
  const workers = workersIn(problem);
  const cheapest = ({ hosts }: HostClass): PackingHost | undefined =>
    hosts.filter((host) => host.workers === Infinity).sort((a, b) => costOf(a) - costOf(b))[0];
  for (const own of classes) {
    const [peer, ...betters] = [own, ...own.betters].map(cheapest);
    for (const host of own.hosts) {
      const beaten = betters.some((better) => better && costOf(better) < costOf(host));
      if (beaten || (peer && peer !== host && costOf(peer) <= costOf(host))) workers[host.index] = 0;
    }
  }
  return resized(problem, workers);
}

/** A fleet has a worker for each kind even after a loss, so it has one to lose that costs at least this. */
function leastSpareCost({ tables }: TabledProblem): number {
  const prices = tables.flatMap(({ host, rows }) => rows.map(({ kind }) => ({ kind, cost: costOf(host) })));
  return highest(groupBy(prices, ({ kind }) => kind).values(), (own) => lowest(own, ({ cost }) => cost));
}

/** `largest` has the most workers that each pool may have. Of fleets that cost the same, `today` is kept. */
export async function cheapestFleet(
  largest: PackingProblem,
  lose: number,
  today: WorkerCounts | undefined,
  progress: Progress,
): Promise<Cheapest> {
  const classes = groupAlikeHosts(largest);
  const problem = withoutNeedless(largest, classes);
  const search = { ...startLossSearch(problem, classes), lose, progress };
  const built = await buildFleet(problem, 2 * WORK.full, progress);
  if (built.bound === Infinity) return { bound: Infinity };
  const tabled = isLarge(problem) ? undefined : tabulate(problem);
  const spare = tabled ? lose * leastSpareCost(tabled) : 0;
  const base = built.packing && verified(built.packing) && remember(search, built.packing);
  progress({ activity: "Planning: looking for workers to do without" });
  const spared = base && (await withSpares(search, base));
  if (spared === "none") return { bound: Infinity };
  let bound = roundedUp(problem, built.bound + spare);
  let fleet = spared && (await trimmed(search, spared, bound, lose > 0 ? 2 * WORK.full : WORK.full / 2));
  if (tabled && !(fleet && reaches(fleetCost(problem, fleet), bound))) {
    const better = await improved(search, tabled, { fleet, bound });
    bound = better.bound;
    if (better.fleet && better.fleet !== fleet) fleet = await trimmed(search, better.fleet, bound, WORK.full / 2);
  }
  const isAsCheap = today && (!fleet || reaches(fleetCost(problem, today), fleetCost(problem, fleet)));
  if (isAsCheap && !(await firstFailure(search, today, WORK.full)))
    fleet = await trimmed(search, today, bound, WORK.full / 2);
  const packing = fleet && packingWithin(search, fleet);
  if (!fleet || !packing) return { bound };
  // The loads move to the fleet's first workers, with no idle worker between them.
  const runs = problem.cluster.hosts.map((host) => {
    let end = 0;
    return busyRuns(packing.allocation, host).map((run) => ({ ...run, start: (end += run.workers) - run.workers }));
  });
  return { fleet, bound, packing: { ...packing, allocation: startAllocation(resized(problem, fleet).cluster, runs) } };
}
