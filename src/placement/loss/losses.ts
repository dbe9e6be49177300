import { sum } from "../../model/lists.js";
import type { Progress } from "../../model/planning.js";
import { describeOptions } from "../fit/cards.js";
import { busyWorkers, type Packing } from "../pack/allocation.js";
import { footprintOn, type PackingCluster, type PackingHost, type TaskShape, totalOn } from "../pack/cluster.js";
import { weighByScarcity } from "../pack/greedy.js";
import { type Decision, pack } from "../pack/pack.js";
import { type PackingProblem, resized, type WorkerCounts } from "../pack/problem.js";
import { verified } from "../pack/verify.js";
import { startBudget, WORK } from "../search.js";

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
export function* listLosses({ classes }: LossSearch, fleet: WorkerCounts, lose: number): Generator<WorkerCounts> {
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
export async function tryLoss(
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
