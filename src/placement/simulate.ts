import type { Assessment } from "../model/assessment.js";
import type { Plan, Progress, Questions } from "../model/planning.js";
import type { Pool } from "../model/pool.js";
import type { RawPlacement } from "../model/remedy.js";
import type { Timeline } from "../model/simulation.js";
import { plural } from "../model/wording.js";
import { labeller } from "./explain/listing.js";
import { withHeadroom } from "./headroom.js";
import { resilienceOf } from "./loss/resilience.js";
import { mergePlacements, mergePlans } from "./merge.js";
import { place } from "./place.js";
import { remediesFor } from "./remedies/find.js";
import { replay } from "./replay/replay.js";
import { type Replayed, timelineOf } from "./replay/timeline.js";
import { caveats } from "./verdict.js";
import { takesPart } from "./workload.js";

/** Pools and the requests that may use them. Clusters share nothing. */
interface AssessedCluster {
  readonly name?: string;
  readonly pools: readonly Pool[];
  readonly assessments: readonly Assessment[];
}

interface Asked extends Questions {
  /** False where nobody will read them. */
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
    ...(lose !== undefined && { resilience: await resilienceOf(workload, placed, lose) }),
  };
  // A plan would take all the workers away from requests that take no part in placing, as MPAS-Analysis's.
  const isBeyondPlans = taking.length === 0 && assessments.some(({ request }) => request.replicas > 0);
  const plan =
    questions.plan && !isBeyondPlans
      ? await (await import("./plan/plan.js")).planFor(workload, lose ?? 0, measure)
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
    ...(timed && { timeline: timelineOf(answers.flatMap(({ replayed }) => replayed ?? [])) }),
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
