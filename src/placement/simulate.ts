// Places and replays each cluster, makes one report of their answers, and compares that with a base revision's.
import type { Assessment } from "../model/assessment.js";
import { type RequestLabel, totalReplicas } from "../model/assignment.js";
import { sum } from "../model/lists.js";
import {
  hasFleet,
  type LeftOverChange,
  type Movement,
  type Plan,
  type PlanVerdict,
  type Progress,
  type Questions,
  type Resilience,
  type SinceBase,
} from "../model/planning.js";
import type { Pool } from "../model/pool.js";
import type { RawPlacement, Simulation, Timeline } from "../model/simulation.js";
import { formatNumber, plural } from "../model/wording.js";
import { labeller } from "./explain/listing.js";
import { judgeResilience, mostWaitingFirst } from "./losses.js";
import { place, withHeadroom } from "./place.js";
import { remediesFor } from "./remedies.js";
import { replay } from "./replay/replay.js";
import { buildTimeline, type Replayed } from "./replay/timeline.js";
import { caveats, takesPart } from "./workload.js";

const WORST_FIRST: readonly PlanVerdict[] = ["infeasible", "unknown", "feasible", "optimal"];

/** Joins the answers of some clusters. Their lists run on, and the worst verdict counts. */
function merge<Answer extends Pick<Plan, "verdict" | "reasons">>(
  none: Answer,
  all: readonly (readonly [cluster: string | undefined, Answer])[],
): Answer {
  const lists = Object.entries(none).flatMap(([key, value]) =>
    Array.isArray(value) ? [[key, all.flatMap(([, answer]) => answer[key as keyof Answer])] as const] : [],
  );
  const reasons = all.flatMap(([cluster, answer]) =>
    answer.reasons.map((reason) =>
      all.length > 1 && cluster !== undefined ? `in cluster ${cluster}: ${reason}` : reason,
    ),
  );
  const verdict = WORST_FIRST.find((worst) => all.some(([, answer]) => answer.verdict === worst)) ?? none.verdict;
  return { ...none, ...Object.fromEntries(lists), verdict, reasons };
}

const NO_PLACEMENT: RawPlacement = {
  verdict: "feasible",
  reasons: [],
  firstComeFits: true,
  firstComeWaiting: [],
  assignments: [],
  unplaced: [],
  leastUnplaced: 0,
  remedies: [],
  requests: [],
  usage: [],
};

function mergeResilience(all: readonly Resilience[], lose: number): Resilience {
  const none: Resilience = { lose, verdict: "feasible", worst: [], waiting: [], pools: [], reasons: [] };
  const { verdict, pools, reasons } = merge(
    none,
    all.map((one) => [one.cluster, one]),
  );
  const [worst] = all.filter((one) => one.verdict === verdict).sort(mostWaitingFirst);
  return {
    ...none,
    ...worst,
    pools: pools.toSorted(mostWaitingFirst),
    reasons,
    ...(all.length > 1 && { clusters: all }),
  };
}

function mergePlans(
  all: readonly (readonly [string | undefined, Plan])[],
  lose: number,
  measure: Plan["measure"],
): Plan {
  const total = (field: "cost" | "lowerBound" | "todayCost"): number | null =>
    all.some(([, plan]) => plan[field] === null)
      ? null
      : Number(formatNumber(sum(all, ([, plan]) => plan[field] ?? 0)));
  const costs = { cost: total("cost"), lowerBound: total("lowerBound"), todayCost: total("todayCost") };
  return merge<Plan>(
    { verdict: "optimal", measure, unpriced: [], ...costs, lose, pools: [], assignments: [], reasons: [] },
    all,
  );
}

/** Pools and the requests that may use them. Clusters share nothing. */
interface AssessedCluster {
  readonly name?: string;
  readonly pools: readonly Pool[];
  readonly assessments: readonly Assessment[];
}

interface Asked extends Questions {
  /** Set this to false to skip the search for remedies, where nobody will read them. */
  readonly remedies?: boolean;
}

/** Places each cluster's requests together, replays them over time where they have durations, and answers the questions. */
export async function simulateClusters(
  clusters: readonly AssessedCluster[],
  questions: Asked = {},
  progress: Progress = () => undefined,
): Promise<{ readonly placement: RawPlacement; readonly timeline?: Timeline; readonly plan?: Plan }> {
  const { lose, plan, headroom = false, remedies = true } = questions;
  const busy = clusters.filter(({ assessments }) => assessments.length > 0);
  const timed = busy.some(({ assessments }) =>
    assessments.some((it) => takesPart(it) && it.request.durationSeconds !== undefined),
  );
  const measure = busy.some(({ pools }) => pools.some(({ cost }) => cost !== undefined)) ? "cost" : "workers";
  const placements: [string | undefined, RawPlacement][] = [];
  const plans: [string | undefined, Plan][] = [];
  const losses: Resilience[] = [];
  const replays: Replayed[] = [];
  for (const { name, pools, assessments } of busy) {
    const taking = assessments.filter(takesPart);
    const label = labeller(name, assessments);
    const workload = {
      pools,
      taking,
      runnable: taking.filter(({ verdict }) => verdict === "feasible"),
      label,
      progress,
    };
    progress({ activity: `Placing ${plural(taking.length, "request")}` });
    const placed = await place(workload);
    if (timed) replays.push({ label, history: await replay(pools, taking, progress) });
    const reasons = [...placed.placement.reasons, ...caveats(assessments, label)];
    // A plan is the better remedy.
    const cures = remedies && !plan ? await remediesFor(workload, placed, replays.at(-1)) : [];
    const requests = await withHeadroom(workload, placed, headroom);
    placements.push([name, { ...placed.placement, reasons, remedies: cures, requests }]);
    if (lose !== undefined) losses.push(await judgeResilience(workload, placed, lose));
    // A plan would take all the workers away from requests that take no part in placing, as MPAS-Analysis's.
    if (plan && (taking.length > 0 || assessments.every(({ request }) => request.replicas === 0)))
      plans.push([name, await (await import("./plan/plan.js")).planFor(workload, questions, measure)]);
  }
  const placement = {
    ...merge(NO_PLACEMENT, placements),
    firstComeFits: placements.every(([, one]) => one.firstComeFits),
    leastUnplaced: sum(placements, ([, one]) => one.leastUnplaced),
    ...(lose !== undefined && { resilience: mergeResilience(losses, lose) }),
  };
  return {
    placement,
    ...(timed && { timeline: buildTimeline(replays) }),
    ...(plan && { plan: mergePlans(plans, lose ?? 0, measure) }),
  };
}

interface Side extends Pick<Simulation, "timeline" | "plan"> {
  readonly placement: Omit<Simulation["placement"], "remedies">;
}

type Counted = RequestLabel & { readonly replicas: number };

/** With durations, work that only waits for its turn is not left over. */
function leftOverIn({ placement, timeline }: Side): readonly Counted[] {
  if (!timeline) return placement.unplaced;
  return timeline.requests.flatMap((row) => (row.neverRan > 0 ? { ...row, replicas: row.neverRan } : []));
}

function waitingAfterLoss({ placement: { resilience } }: Side): readonly Counted[] {
  return resilience ? (resilience.clusters ?? [resilience]).flatMap(({ waiting }) => waiting) : [];
}

/** The rows of both sides, added up by a key. */
function paired(
  before: readonly Counted[],
  after: readonly Counted[],
  keyOf: (row: Counted) => string | undefined,
): LeftOverChange[] {
  const pairs = new Map<string | undefined, LeftOverChange>();
  const add = (row: Counted, side: "before" | "after"): void => {
    const { request, path, cluster = null } = row;
    const pair = pairs.get(keyOf(row)) ?? { request, path, cluster, before: 0, after: 0 };
    pairs.set(keyOf(row), { ...pair, [side]: pair[side] + row.replicas });
  };
  for (const row of after) add(row, "after");
  for (const row of before) add(row, "before");
  return [...pairs.values()];
}

export function sinceBase(before: Side, after: Side): SinceBase {
  const [then, now] = [before, after].map(({ placement }) => new Set(placement.requests.map((row) => row.cluster)));
  // An inferred cluster's name may change with other files, so those that only one side has count as one.
  const clusterOf = ({ cluster }: Counted): string | undefined =>
    then?.has(cluster) && now?.has(cluster) ? cluster : undefined;
  // A gain in one cluster makes up for no loss in another.
  const grew = (rowsOf: (side: Side) => readonly Counted[]): boolean =>
    paired(rowsOf(before), rowsOf(after), clusterOf).some((pair) => pair.after > pair.before);
  const [lossBefore, lossAfter] = [before, after].map(({ placement }) => placement.resilience?.verdict);
  const lessResilient = (lossBefore === "feasible" && lossAfter !== "feasible") || grew(waitingAfterLoss);
  const lostItsPlan = before.plan !== undefined && hasFleet(before.plan);
  const isComparable = !before.plan?.cost || before.plan.measure === after.plan?.measure;
  const movement = (rowsOf: typeof leftOverIn): Movement => ({
    before: totalReplicas(rowsOf(before)),
    after: totalReplicas(rowsOf(after)),
  });
  const requests = paired(leftOverIn(before), leftOverIn(after), (row) => `${clusterOf(row)}\0${row.request}`);
  return {
    worse: after.plan ? !hasFleet(after.plan) && (lostItsPlan || grew(leftOverIn)) : grew(leftOverIn) || lessResilient,
    leftOver: movement(leftOverIn),
    requests: requests.filter((one) => one.before !== one.after),
    ...(lossAfter && { waitingAfterLoss: movement(waitingAfterLoss) }),
    ...(after.plan && isComparable && { planCost: { before: before.plan?.cost ?? null, after: after.plan.cost } }),
  };
}
