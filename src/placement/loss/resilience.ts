import type { Assessment } from "../../model/assessment.js";
import { totalReplicas } from "../../model/assignment.js";
import { groupBy } from "../../model/lists.js";
import type { PoolLoss, Resilience } from "../../model/planning.js";
import { waitingIn } from "../explain/listing.js";
import { copiesPlaced, countLeft, type Packing } from "../pack/allocation.js";
import { type Fullest, fullest } from "../pack/pack.js";
import { type PackingProblem, type Scenario, workersIn } from "../pack/problem.js";
import type { Placed } from "../place.js";
import { type Meter, startBudget, WORK } from "../search.js";
import {
  isUnjudged,
  judgeTogether,
  listDoubts,
  quoteNames,
  withPools,
  withWorkers,
  type Workload,
} from "../workload.js";
import {
  type FailedLoss,
  failedLosses,
  listLosses,
  type LossSearch,
  remember,
  startLossSearch,
  tryLoss,
} from "./losses.js";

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
