// The search for the cheapest fleet that holds everything after any loss of some workers.
import type { Progress } from "../../model/planning.js";
import {
  groupAlikeHosts,
  type FailedLoss,
  failedLosses,
  type HostClass,
  type LossSearch,
  startLossSearch,
  packingWithin,
  remember,
  type WorkerCounts,
} from "../loss/losses.js";
import { compacted } from "../pack/allocation.js";
import { isLarge } from "../pack/bounds.js";
import { verified } from "../pack/certainty.js";
import type { PackingHost } from "../pack/cluster.js";
import type { Packing } from "../pack/greedy.js";
import { type PackingProblem, resized } from "../pack/job.js";
import { groupIntoKinds } from "../pack/kinds.js";
import { startBudget, WORK } from "../pack/meter.js";
import { byPatterns } from "../pack/patterns.js";
import { solve } from "../pack/solver.js";
import { bySums } from "../pack/sums.js";
import { buildTables } from "../pack/worker-table.js";
import { buildFleet } from "./build.js";
import { costOf, fleetCost, fleetProgram, leastSpareCost, reaches, requireFit, roundedUp, ruleOut } from "./program.js";

export interface Cheapest {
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
  const most = problem.cluster.hosts.map(({ workers }) => workers);
  const spared = (fleet: WorkerCounts): WorkerCounts =>
    fleet.map((count, at) => (count > 0 ? Math.min(most[at] ?? 0, count + lose) : 0));
  let fleet = spared(base);
  for (let repair = 0; repair < MOST_REPAIRS; repair++) {
    const failed = await firstFailure(search, fleet, 2 * WORK.full);
    if (typeof failed !== "object") return failed ? undefined : fleet;
    // A pool is at its limit, so others must take over what it loses.
    const { packing, bound } = await buildFleet(
      resized(
        problem,
        most.map((count, at) => count - (failed.loss[at] ?? 0)),
      ),
      WORK.quick,
    );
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

/** The most variables of a program that the solver is given. */
const MOST_VARIABLES = { patterns: 6000, sums: 700 } as const;
const MOST_PROPOSALS = 300;

/**
 * The solver proposes the cheapest fleet that it knows no fault of. If a loss defeats that fleet, the program learns
 * the loss, or at least that fleet, and proposes again. The first fleet that survives is the cheapest.
 */
async function improved(search: PlanSearch, known: Cheapest, work: number): Promise<Cheapest> {
  const { problem, lose, progress } = search;
  const { hosts, meter } = problem.cluster;
  const remaining = startBudget(meter, work);
  const kinds = groupIntoKinds(problem);
  const patterns = byPatterns(problem, kinds, WORK.full);
  const formulation = patterns?.complete ? patterns : bySums(buildTables(problem, kinds), kinds);
  let room = (formulation === patterns ? MOST_VARIABLES.patterns : MOST_VARIABLES.sums) - formulation.size;
  if (room < 0) return known;
  let { fleet, bound } = known;
  const ceiling = fleet ? fleetCost(problem, fleet) : Infinity;
  const pieces = kinds.reduce((sum, { count }) => sum + count, lose);
  const choice = fleetProgram(
    problem,
    hosts.map((host) =>
      Math.min(host.workers, pieces, Math.floor(ceiling / costOf(host) + 1e-6) || (costOf(host) ? 0 : pieces)),
    ),
  );
  requireFit(choice, formulation, kinds);
  const learnt = new Set([hosts.map(() => 0).join()]);
  let proving = true;
  for (let done = 0; done < MOST_PROPOSALS && remaining() > 0; done++) {
    progress({ activity: "Planning: trying fleet", done });
    const solution = await solve(choice.program, Math.min(WORK.full, remaining()), meter);
    if (proving) bound = Math.max(bound, Math.min(ceiling, roundedUp(problem, -solution.bound * choice.unit)));
    // The solver has no reason to take workers that cost nothing, and they can only help.
    const proposal = solution.values
      ?.slice(0, hosts.length)
      .map((count, at) => (hosts[at]?.pool.cost === 0 ? (choice.program.variables[at]?.most ?? count) : count));
    if (!proposal || reaches(ceiling, fleetCost(problem, proposal))) break;
    const failed = await firstFailure(search, proposal, lose > 0 ? WORK.full : WORK.full / 5);
    if (!failed) {
      fleet = proposal;
      break;
    }
    if (typeof failed === "object" && room >= formulation.size && learnt.size < learnt.add(failed.loss.join()).size) {
      requireFit(choice, formulation, kinds, failed.loss);
      room -= formulation.size;
    } else {
      ruleOut(choice, proposal);
      proving &&= typeof failed === "object" && failed.decision.answer === "impossible";
    }
  }
  return { fleet, bound };
}

/** A pool without a limit makes those needless that cost as much and hold no more. */
function withoutNeedless(problem: PackingProblem, classes: readonly HostClass[]): PackingProblem {
  const workers = problem.cluster.hosts.map((host) => host.workers);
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
  const large = isLarge(problem);
  const spare = lose > 0 && !large ? lose * leastSpareCost(buildTables(problem, groupIntoKinds(problem))) : 0;
  const base = built.packing && verified(built.packing) && remember(search, built.packing);
  progress({ activity: "Planning: looking for workers to do without" });
  const spared = base && (await withSpares(search, base));
  if (spared === "none") return { bound: Infinity };
  let bound = roundedUp(problem, built.bound + spare);
  let fleet = spared && (await trimmed(search, spared, bound, lose > 0 ? 2 * WORK.full : WORK.full / 2));
  if (!large && !(fleet && reaches(fleetCost(problem, fleet), bound))) {
    const better = await improved(search, { fleet, bound }, 2 * WORK.full);
    bound = better.bound;
    if (better.fleet && better.fleet !== fleet) fleet = await trimmed(search, better.fleet, bound, WORK.full / 2);
  }
  const isAsCheap = today && (!fleet || reaches(fleetCost(problem, today), fleetCost(problem, fleet)));
  if (isAsCheap && !(await firstFailure(search, today, WORK.full)))
    fleet = await trimmed(search, today, bound, WORK.full / 2);
  const packing = fleet && packingWithin(search, fleet);
  if (!fleet || !packing) return { bound };
  return {
    fleet,
    bound,
    packing: { ...packing, allocation: compacted(packing.allocation, resized(problem, fleet).cluster) },
  };
}
