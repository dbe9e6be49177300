import type { Assessment } from "../../model/assessment.js";
import { totalReplicas } from "../../model/assignment.js";
import type { PoolLoss, Resilience } from "../../model/planning.js";
import {
  judgeTogether,
  listDoubts,
  quoteNames,
  type Scenario,
  withPools,
  withWorkers,
  type Workload,
} from "../workload.js";
import { waitingIn } from "../explain/listing.js";
import { type Fullest, fullest } from "../pack/fullest.js";
import { copiesPlaced, type Packing } from "../pack/greedy.js";
import { copiesIn, type PackingProblem } from "../pack/job.js";
import { startBudget, type Meter, WORK } from "../pack/meter.js";
import type { Placed } from "../place.js";
import {
  type FailedLoss,
  failedLosses,
  listLosses,
  type LossSearch,
  startLossSearch,
  remember,
  tryLoss,
} from "./losses.js";

/** All the searches for one cluster's losses, and then as much again to see what each would leave waiting. */
const MOST_WORK = 4 * WORK.full;
const MOST_FAILURES = 200;

interface Damage extends FailedLoss {
  readonly fullest: Fullest;
  readonly waiting: number;
}

async function measureDamage(failed: FailedLoss, work: number, known?: Fullest): Promise<Damage> {
  const { packing, answer } = failed.decision;
  const found = await fullest(failed.rest, known ?? { packing, leastLeft: +(answer === "impossible") }, work);
  return { ...failed, fullest: found, waiting: copiesIn(failed.rest.jobs) - copiesPlaced(found.packing) };
}

/** The loss that leaves most waiting. A quick placement after each tells which need a closer look. */
async function findWorstLoss(failures: readonly FailedLoss[], meter: Meter): Promise<Damage | undefined> {
  const rough: Damage[] = [];
  for (const failed of failures) rough.push(await measureDamage(failed, WORK.none));
  const remaining = startBudget(meter, MOST_WORK);
  const isProved = ({ fullest: { leastLeft } }: Damage): number => +(leastLeft > 0);
  const compare = (a: Damage, b: Damage): number => isProved(b) - isProved(a) || b.waiting - a.waiting;
  let worst: Damage | undefined;
  for (const estimate of rough.sort((a, b) => b.fullest.leastLeft - a.fullest.leastLeft || compare(a, b))) {
    if (worst && (compare(estimate, worst) >= 0 || remaining() === 0)) continue;
    const damage = await measureDamage(estimate, WORK.full / 2, estimate.fullest);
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
  const { hosts, meter } = search.problem.cluster;
  const fleet = hosts.map(({ workers }) => workers);
  const remaining = startBudget(meter, 2 * MOST_WORK);
  const isCertain = listDoubts({ pools, requests: runnable }, label).length === 0;
  const waitingBefore = copiesIn(search.problem.jobs) - copiesPlaced(before);
  const losses: PoolLoss[] = [];
  let complete = true;
  for (const [done, alike] of search.classes.entries()) {
    progress({ activity: "Trying the loss in pool", done, total: search.classes.length });
    complete = remaining() > 0;
    if (!complete) break;
    const work = Math.min(WORK.full / 2, remaining() / 2 / (search.classes.length - done));
    const damages = new Map<number, Damage | undefined>();
    for (const { pool, index, workers: all } of alike.hosts.filter(
      ({ workers }) => workers > 0 && workers < Infinity,
    )) {
      const workers = Math.min(lose, all);
      if (!damages.has(workers)) {
        const loss = fleet.map((_, at) => (at === index ? workers : 0));
        const failed = await tryLoss(search, fleet, loss, work);
        damages.set(workers, failed && (await measureDamage(failed, work)));
      }
      const damage = damages.get(workers);
      if (!damage || damage.waiting <= waitingBefore) continue;
      const waiting = damage.rest.jobs.flatMap((job) => {
        const units = (before.placed.get(job) ?? 0) - (damage.fullest.packing.placed.get(job) ?? 0);
        return units > 0 ? { ...label.request(job.request), replicas: units * job.copiesPerUnit } : [];
      });
      losses.push({
        ...label.pool(pool),
        workers,
        waiting,
        proved: isCertain && damage.fullest.leastLeft > waitingBefore,
      });
    }
  }
  return { losses: losses.sort((a, b) => totalReplicas(b.waiting) - totalReplicas(a.waiting)), complete };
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
  const fleet = hosts.map(({ workers }) => workers);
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
  const answer = worst ? (worst.fullest.leastLeft > 0 ? "impossible" : "undecided") : "fits";
  const judged = await judgeTogether(afterLoss(workload, worst?.rest ?? problem), answer, label);
  const doubtful = judged.verdict === "feasible" && (!complete || placement.verdict === "unknown");
  const verdict = placement.verdict === "infeasible" ? "infeasible" : doubtful ? "unknown" : judged.verdict;
  const unjudged = workload.taking.filter((it) => it.verdict !== "feasible" && it.verdict !== "infeasible");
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
      ...(worst ? waitingIn(worst.rest, worst.fullest.packing, label) : []),
      ...hopeless.map(({ request }) => ({ ...label.request(request), replicas: request.replicas })),
    ],
    pools: fragile?.losses ?? [],
    reasons,
    ...(label.cluster !== undefined && { cluster: label.cluster }),
  };
}
