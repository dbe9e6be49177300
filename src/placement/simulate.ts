// Places and replays each cluster, and makes one report of their answers, in which the worst verdict counts.
import type { Assessment } from "../model/assessment.js";
import { type PlacementVerdict, totalReplicas } from "../model/assignment.js";
import type { Plan, PlanVerdict, Progress, Questions, Resilience } from "../model/planning.js";
import type { Pool } from "../model/pool.js";
import type { RawPlacement, Timeline } from "../model/simulation.js";
import { formatNumber, plural } from "../model/wording.js";
import { labeller } from "./explain/listing.js";
import { withHeadroom } from "./headroom.js";
import { judgeResilience } from "./loss/resilience.js";
import { place } from "./place.js";
import { remediesFor } from "./remedies/find.js";
import { replay } from "./replay/replay.js";
import { type Replayed, buildTimeline } from "./replay/timeline.js";
import { caveats, takesPart } from "./workload.js";

type ClusterNames = readonly (string | undefined)[];

function worstVerdict<Verdict extends PlanVerdict>(
  all: readonly { readonly verdict: Verdict }[],
  best: Verdict,
): Verdict {
  const order: readonly PlanVerdict[] = ["infeasible", "unknown", "feasible", "optimal"];
  return all.reduce((worst, { verdict }) => (order.indexOf(verdict) < order.indexOf(worst) ? verdict : worst), best);
}

function mergeReasons(all: readonly { readonly reasons: readonly string[] }[], names: ClusterNames): string[] {
  return all.flatMap(({ reasons }, at) =>
    reasons.map((reason) =>
      names.length > 1 && names[at] !== undefined ? `in cluster ${names[at]}: ${reason}` : reason,
    ),
  );
}

function mergeResilience(all: readonly Resilience[], names: ClusterNames, lose: number): Resilience {
  const verdict = worstVerdict<PlacementVerdict>(all, "feasible");
  const [worst] = all
    .filter((it) => it.verdict === verdict)
    .sort((a, b) => totalReplicas(b.waiting) - totalReplicas(a.waiting));
  return {
    lose,
    verdict,
    worst: [],
    waiting: [],
    ...worst,
    pools: all.flatMap(({ pools }) => pools).sort((a, b) => totalReplicas(b.waiting) - totalReplicas(a.waiting)),
    reasons: mergeReasons(all, names),
    ...(all.length > 1 && { clusters: all }),
  };
}

function mergePlacements(all: readonly RawPlacement[], names: ClusterNames, lose: number | undefined): RawPlacement {
  return {
    verdict: worstVerdict<PlacementVerdict>(all, "feasible"),
    reasons: mergeReasons(all, names),
    firstComeFits: all.every(({ firstComeFits }) => firstComeFits),
    firstComeWaiting: all.flatMap(({ firstComeWaiting }) => firstComeWaiting),
    assignments: all.flatMap(({ assignments }) => assignments),
    unplaced: all.flatMap(({ unplaced }) => unplaced),
    leastUnplaced: all.reduce((sum, { leastUnplaced }) => sum + leastUnplaced, 0),
    remedies: all.flatMap(({ remedies }) => remedies),
    requests: all.flatMap(({ requests }) => requests),
    usage: all.flatMap(({ usage }) => usage),
    ...(lose !== undefined && {
      resilience: mergeResilience(
        all.flatMap(({ resilience }) => resilience ?? []),
        names,
        lose,
      ),
    }),
  };
}

function mergePlans(all: readonly Plan[], names: ClusterNames, lose: number, measure: Plan["measure"]): Plan {
  const total = (field: "cost" | "lowerBound" | "todayCost"): number | null =>
    all.some((plan) => plan[field] === null)
      ? null
      : Number(formatNumber(all.reduce((sum, plan) => sum + (plan[field] ?? 0), 0)));
  return {
    verdict: worstVerdict<PlanVerdict>(all, "optimal"),
    measure,
    unpriced: all.flatMap(({ unpriced }) => unpriced),
    cost: total("cost"),
    lowerBound: total("lowerBound"),
    todayCost: total("todayCost"),
    lose,
    pools: all.flatMap(({ pools }) => pools),
    assignments: all.flatMap(({ assignments }) => assignments),
    reasons: mergeReasons(all, names),
  };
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

interface ClusterAnswers {
  readonly placement: RawPlacement;
  readonly replayed?: Replayed;
  readonly plan?: Plan;
}

async function answer(
  { name, pools, assessments }: AssessedCluster,
  questions: Asked,
  timed: boolean,
  measure: Plan["measure"],
  progress: Progress,
): Promise<ClusterAnswers> {
  const taking = assessments.filter(takesPart);
  const runnable = taking.filter(({ verdict }) => verdict === "feasible");
  const label = labeller(
    name,
    assessments.map(({ request }) => request),
  );
  const workload = { pools, taking, runnable, label, progress };
  progress({ activity: `Placing ${plural(taking.length, "request")}` });
  const placed = await place(workload);
  const replayed = timed ? { label, history: await replay(pools, taking, progress) } : undefined;
  const { lose } = questions;
  const placement = {
    ...placed.placement,
    reasons: [...placed.placement.reasons, ...caveats(assessments, label)],
    // A plan is the better remedy.
    remedies: questions.plan || questions.remedies === false ? [] : await remediesFor(workload, placed, replayed),
    requests: await withHeadroom(workload, placed, questions.headroom === true),
    ...(lose !== undefined && { resilience: await judgeResilience(workload, placed, lose) }),
  };
  // A plan would take all the workers away from requests that take no part in placing, as MPAS-Analysis's.
  const isBeyondPlans = taking.length === 0 && assessments.some(({ request }) => request.replicas > 0);
  const plan =
    questions.plan && !isBeyondPlans
      ? await (await import("./plan/plan.js")).planFor(workload, questions, measure)
      : undefined;
  return { placement, replayed, plan };
}

/** Places each cluster's requests together, replays them over time where they have durations, and answers the questions. */
export async function simulateClusters(
  clusters: readonly AssessedCluster[],
  questions: Asked = {},
  progress: Progress = () => undefined,
): Promise<{ readonly placement: RawPlacement; readonly timeline?: Timeline; readonly plan?: Plan }> {
  const busy = clusters.filter(({ assessments }) => assessments.length > 0);
  const timed = busy.some(({ assessments }) =>
    assessments.some((it) => takesPart(it) && it.request.durationSeconds !== undefined),
  );
  const measure = busy.some(({ pools }) => pools.some(({ cost }) => cost !== undefined)) ? "cost" : "workers";
  const answers: ClusterAnswers[] = [];
  for (const cluster of busy) answers.push(await answer(cluster, questions, timed, measure, progress));
  const names = busy.map(({ name }) => name);
  const { lose, plan } = questions;
  return {
    placement: mergePlacements(
      answers.map(({ placement }) => placement),
      names,
      lose,
    ),
    ...(timed && { timeline: buildTimeline(answers.flatMap(({ replayed }) => replayed ?? [])) }),
    ...(plan && {
      plan: mergePlans(
        answers.flatMap((it) => it.plan ?? []),
        names.filter((_, at) => answers[at]?.plan),
        lose ?? 0,
        measure,
      ),
    }),
  };
}
