// What the loss of some workers does to a placement: which losses could be the worst, and what each leaves waiting.
import type { Assessment } from "../model/assessment.js";
import { totalReplicas } from "../model/assignment.js";
import { groupBy, sum } from "../model/lists.js";
import type { PoolLoss, Progress, Resilience } from "../model/planning.js";
import { waitingIn } from "./explain/listing.js";
import { describeOptions } from "./fit/cards.js";
import { busyWorkers, copiesPlaced, countLeft, type Packing } from "./pack/allocation.js";
import { footprintOn, type PackingCluster, type PackingHost, type TaskShape, totalOn } from "./pack/cluster.js";
import { weighByScarcity } from "./pack/greedy.js";
import { type Decision, type Fullest, fullest, pack } from "./pack/pack.js";
import { type PackingProblem, resized, type Scenario, type WorkerCounts, workersIn } from "./pack/problem.js";
import { verified } from "./pack/verify.js";
import type { Placed } from "./place.js";
import { type Meter, startBudget, WORK } from "./search.js";
import {
  isUnjudged,
  judgeTogether,
  listDoubts,
  quoteNames,
  withPools,
  withWorkers,
  type Workload,
} from "./workload.js";

/** All that matters about a host in one problem: what each shape takes of it, and how much it has of that. */
interface Profile {
  /** One entry for each shape, which is undefined if the shape cannot run on the host. */
  readonly takes: readonly (string | undefined)[];
  readonly totals: ReadonlyMap<string, number>;
}

function profileHost(cluster: PackingCluster, host: PackingHost, shapes: readonly TaskShape[]): Profile {
  cluster.meter.steps += shapes.length * 300;
  const totals = new Map<string, number>();
  const takes = shapes.map((shape) => {
    const footprint = footprintOn(cluster, shape, host);
    if (!footprint) return undefined;
    for (const { column } of footprint.amounts) totals.set(column.measure, totalOn(column, host));
    for (const { group } of footprint.cards.flatMap(({ options }) => options))
      totals.set(`${group.name} cards`, Number(group.count)).set(`${group.name} streams`, Number(group.streams));
    const amounts = footprint.amounts.map(({ column, amount }) => `${column.index}:${amount}`);
    return [...amounts.sort(), ...footprint.cards.map((demand) => `${demand.count} ${describeOptions(demand)}`)].join();
  });
  return { takes, totals };
}

/** Hosts whose workers can stand in for each other. */
export interface HostClass {
  readonly hosts: PackingHost[];
  /** The other classes of which one worker holds whatever one of these can. */
  readonly betters: HostClass[];
}

/** Beyond these, comparing the hosts costs more than it saves. */
const MOST = { pairs: 500_000, classes: 100 } as const;

export function groupAlikeHosts({ cluster, jobs }: PackingProblem): HostClass[] {
  const shapes = [...new Set(jobs.flatMap(({ pieces }) => pieces.map(({ shape }) => shape)))];
  const hosts = cluster.hosts.filter(({ workers }) => workers > 0);
  if (shapes.length * hosts.length > MOST.pairs) return hosts.map((host) => ({ hosts: [host], betters: [] }));
  const classes = new Map<string, HostClass & Profile>();
  for (const host of hosts) {
    const profile = profileHost(cluster, host, shapes);
    const key = `${profile.takes.join(";")} ${[...profile.totals].map(String).sort().join(";")}`;
    if (!classes.get(key)?.hosts.push(host)) classes.set(key, { ...profile, hosts: [host], betters: [] });
  }
  const all = [...classes.values()];
  const holdsAllOf = (better: Profile, worse: Profile): boolean =>
    worse.takes.every((take, at) => take === undefined || take === better.takes[at]) &&
    [...worse.totals].every(([measure, total]) => total <= (better.totals.get(measure) ?? 0));
  for (const own of all.length <= MOST.classes ? all : []) {
    own.betters.push(...all.filter((other) => other !== own && holdsAllOf(other, own)));
  }
  return all;
}

/** A loss after which no fit was found. */
export interface FailedLoss {
  readonly loss: WorkerCounts;
  /** The problem on the workers that remain. */
  readonly rest: PackingProblem;
  readonly decision: Decision;
}

/** Tries the losses of one problem's workers, on fleets of any size. It remembers what was enough. */
export interface LossSearch {
  readonly problem: PackingProblem;
  /** A class comes after its betters, and otherwise the one with the most valuable workers first. */
  readonly classes: readonly HostClass[];
  /** Verified packings, by the workers that they keep busy. */
  readonly enough: Map<WorkerCounts, Packing>;
}

export function startLossSearch(
  problem: PackingProblem,
  classes: readonly HostClass[] = groupAlikeHosts(problem),
): LossSearch {
  const { worth } = weighByScarcity(problem);
  const worthOf = ({ hosts: [host] }: HostClass): number => (host ? worth(host) : 0);
  const waiting = classes.toSorted((a, b) => worthOf(b) - worthOf(a));
  const ordered = new Set<HostClass>();
  for (const own of waiting)
    for (const next of [...own.betters.toSorted((a, b) => a.betters.length - b.betters.length), own]) ordered.add(next);
  return { problem, classes: [...ordered], enough: new Map() };
}

/**
 * Every loss of `lose` workers that could be the worst, the most valuable first. A worker is lost only once all the
 * better ones are, since losing one of those instead is at least as bad.
 */
function* listLosses({ classes }: LossSearch, fleet: WorkerCounts, lose: number): Generator<WorkerCounts> {
  const mortal = (host: PackingHost): number => (fleet[host.index] === Infinity ? 0 : (fleet[host.index] ?? 0));
  const sizes = new Map(classes.map((own) => [own, sum(own.hosts, mortal)]));
  const lost = new Map<HostClass, number>();
  const tails = [0];
  for (const own of classes.toReversed()) tails.push((tails.at(-1) ?? 0) + (sizes.get(own) ?? 0));
  const spread = (): WorkerCounts => {
    const loss = fleet.map(() => 0);
    for (const [{ hosts }, count] of lost) {
      hosts.reduce((left, host) => left - (loss[host.index] = Math.min(left, mortal(host))), count);
    }
    return loss;
  };
  function* from(first: number, left: number): Generator<WorkerCounts, void, void> {
    if (left === 0) return yield spread();
    for (let at = first, own; (own = classes[at]); at++) {
      if (own.betters.some((better) => (lost.get(better) ?? 0) < (sizes.get(better) ?? 0))) continue;
      const fewest = Math.max(1, left - (tails[classes.length - at - 1] ?? 0));
      for (let count = Math.min(left, sizes.get(own) ?? 0); count >= fewest; count--) {
        lost.set(own, count);
        let any = false;
        for (const loss of from(at + 1, left - count)) {
          any = true;
          yield loss;
        }
        if (!any) break;
      }
      lost.delete(own);
    }
  }
  yield* from(0, Math.min(lose, tails.at(-1) ?? 0));
}

export function remember({ enough }: LossSearch, packing: Packing): WorkerCounts {
  const busy = busyWorkers(packing.allocation);
  enough.set(busy, packing);
  return busy;
}

/** A known packing that needs no more workers than a fleet has. */
export function packingWithin({ enough }: LossSearch, fleet: WorkerCounts): Packing | undefined {
  for (const [busy, packing] of enough) if (busy.every((count, at) => count <= (fleet[at] ?? 0))) return packing;
  return undefined;
}

/** Tries one loss. Returns undefined if everything fits what remains of the fleet. */
async function tryLoss(
  search: LossSearch,
  fleet: WorkerCounts,
  loss: WorkerCounts,
  work: number,
): Promise<FailedLoss | undefined> {
  const workers = fleet.map((count, at) => Math.max(0, count - (loss[at] ?? 0)));
  search.problem.cluster.meter.steps += 100 + fleet.length * (search.enough.size + 10);
  if (packingWithin(search, workers)) return undefined;
  const rest = resized(search.problem, workers);
  const decision = await pack(rest, work);
  if (decision.answer !== "fits") return { loss, rest, decision };
  if (!verified(decision.packing, workers)) return { loss, rest, decision: { ...decision, answer: "undecided" } };
  remember(search, decision.packing);
  return undefined;
}

/** The losses that a fleet is not seen to survive. It ends with "out of steps" if some were not tried. */
export async function* failedLosses(
  search: LossSearch,
  fleet: WorkerCounts,
  lose: number,
  work: number,
  progress?: Progress,
): AsyncGenerator<FailedLoss | "out of steps", void, void> {
  const remaining = startBudget(search.problem.cluster.meter, work);
  // One placement settles all, if there is room to lose as many from every pool at once.
  const fromEach = fleet.map(() => lose);
  if (lose > 0 && search.classes.length > 1 && !(await tryLoss(search, fleet, fromEach, work / 40))) return;
  let done = 0;
  for (const loss of listLosses(search, fleet, lose)) {
    if (done > 0 && remaining() === 0) return yield "out of steps";
    progress?.({ activity: "Trying loss", done: done++ });
    const failed = await tryLoss(search, fleet, loss, Math.min(WORK.full, lose > 0 ? work / 4 : work));
    if (failed) yield failed;
  }
}

/** All the searches for one cluster's losses, and then as much again to see what each would leave waiting. */
const MOST_WORK = 4 * WORK.full;
const MOST_FAILURES = 200;

interface Damage extends FailedLoss, Fullest {
  readonly waiting: number;
}

async function measureDamage(failed: FailedLoss, work: number, known?: Fullest): Promise<Damage> {
  const { packing, answer } = failed.decision;
  const found = await fullest(failed.rest, known ?? { packing, leastLeft: +(answer === "impossible") }, work);
  return { ...failed, ...found, waiting: countLeft(failed.rest, found.packing) };
}

export const mostWaitingFirst = (a: Pick<PoolLoss, "waiting">, b: typeof a): number =>
  totalReplicas(b.waiting) - totalReplicas(a.waiting);

/** The loss that leaves most waiting. A quick placement after each tells which need a closer look. */
async function findWorstLoss(failures: readonly FailedLoss[], meter: Meter): Promise<Damage | undefined> {
  const rough: Damage[] = [];
  for (const failed of failures) rough.push(await measureDamage(failed, WORK.none));
  const remaining = startBudget(meter, MOST_WORK);
  const compare = (a: Damage, b: Damage): number => +(b.leastLeft > 0) - +(a.leastLeft > 0) || b.waiting - a.waiting;
  let worst: Damage | undefined;
  for (const estimate of rough.sort((a, b) => b.leastLeft - a.leastLeft || compare(a, b))) {
    if (worst && (compare(estimate, worst) >= 0 || remaining() === 0)) continue;
    const damage = await measureDamage(estimate, WORK.full / 2, estimate);
    if (damage.waiting > 0 && (!worst || compare(damage, worst) < 0)) worst = damage;
  }
  return worst;
}

/** Each pool whose own loss leaves more waiting than the packing `before` does. Pools that are alike are tried once. */
async function findFragilePools(
  search: LossSearch,
  lose: number,
  before: Packing,
  { pools, runnable, label, progress }: Workload,
): Promise<{ readonly losses: PoolLoss[]; readonly complete: boolean }> {
  const fleet = workersIn(search.problem);
  const remaining = startBudget(search.problem.cluster.meter, 2 * MOST_WORK);
  const isCertain = listDoubts({ pools, requests: runnable }, label).length === 0;
  const waitingBefore = countLeft(search.problem, before);
  const losses: PoolLoss[] = [];
  for (const [done, { hosts }] of search.classes.entries()) {
    progress({ activity: "Trying the loss in pool", done, total: search.classes.length });
    if (remaining() === 0) return { losses, complete: false };
    const work = Math.min(WORK.full / 2, remaining() / 2 / (search.classes.length - done));
    const mortal = hosts.filter(({ workers }) => workers < Infinity);
    for (const [workers, alike] of groupBy(mortal, (host) => Math.min(lose, host.workers))) {
      const loss = fleet.map((_, at) => (at === alike[0]?.index ? workers : 0));
      const failed = await tryLoss(search, fleet, loss, work);
      const damage = failed && (await measureDamage(failed, work));
      if (!damage || damage.waiting <= waitingBefore) continue;
      const waiting = damage.rest.jobs.flatMap((job) => {
        const replicas = copiesPlaced(before, job) - copiesPlaced(damage.packing, job);
        return replicas > 0 ? { ...label.request(job.request), replicas } : [];
      });
      const proved = isCertain && damage.leastLeft > waitingBefore;
      for (const { pool } of alike) losses.push({ ...label.pool(pool), workers, waiting, proved });
    }
  }
  return { losses, complete: true };
}

/** A pool of which there may be more workers than can be read has that doubt after a loss too. */
function afterLoss({ pools, runnable }: Workload, { cluster }: PackingProblem): Scenario<Assessment> {
  const remaining = new Map(cluster.hosts.map(({ pool, workers }) => [pool, workers]));
  return withPools({ pools, requests: runnable }, (pool) => {
    const workers = remaining.get(pool);
    return workers === undefined || (pool.count && !pool.adapt) ? pool : withWorkers(pool, workers);
  });
}

/** Whether everything still fits after every loss of some workers, and which loss is the worst. */
export async function judgeResilience(
  workload: Workload,
  { problem, packing, joint, placement }: Placed,
  lose: number,
): Promise<Resilience> {
  const { label, progress } = workload;
  const { hosts, meter } = problem.cluster;
  const fleet = workersIn(problem);
  const search = startLossSearch(problem);
  if (joint.verdict === "feasible") remember(search, packing);
  const failures: FailedLoss[] = [];
  let complete = true;
  for await (const failed of failedLosses(search, fleet, lose, MOST_WORK, progress)) {
    complete = failed !== "out of steps" && failures.push(failed) < MOST_FAILURES;
    if (!complete) break;
  }
  progress({ activity: "Looking for the worst loss" });
  const worst = await findWorstLoss(failures, meter);
  const fragile = worst && lose > 0 ? await findFragilePools(search, lose, packing, workload) : undefined;
  const [loss = []] = worst ? [worst.loss] : listLosses(search, fleet, lose);
  const answer = worst ? (worst.leastLeft > 0 ? "impossible" : "undecided") : "fits";
  const judged = await judgeTogether(afterLoss(workload, worst?.rest ?? problem), answer, label);
  const doubtful = judged.verdict === "feasible" && (!complete || placement.verdict === "unknown");
  const verdict = placement.verdict === "infeasible" ? "infeasible" : doubtful ? "unknown" : judged.verdict;
  const unjudged = workload.taking.filter(isUnjudged);
  const hopeless = workload.taking.filter((it) => it.verdict === "infeasible");
  const reasons = [
    ...(placement.verdict === "infeasible" ? ["not everything fits even before the loss"] : judged.reasons),
    ...(complete && fragile?.complete !== false ? [] : ["the search ran out of steps before it had tried every loss"]),
    ...(unjudged.length > 0 ? [`${quoteNames(unjudged, label)} could not be judged`] : []),
  ];
  return {
    lose,
    verdict,
    worst: hosts.flatMap(({ pool, index }) => (loss[index] ? [{ ...label.pool(pool), workers: loss[index] }] : [])),
    waiting: [
      ...(worst ? waitingIn(worst.rest, worst.packing, label) : []),
      ...hopeless.map(({ request }) => ({ ...label.request(request), replicas: request.replicas })),
    ],
    pools: fragile?.losses.sort(mostWaitingFirst) ?? [],
    reasons,
    ...(label.cluster !== undefined && { cluster: label.cluster }),
  };
}
