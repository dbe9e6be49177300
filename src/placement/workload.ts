// The requests that are placed together, changed copies of them, and the verdict that a search allows on them.
import type { Assessment, ScopedRequest } from "../model/assessment.js";
import type { PlacementVerdict } from "../model/assignment.js";
import type { Progress } from "../model/planning.js";
import { hasWorkers, type Pool } from "../model/pool.js";
import { listOf } from "../model/wording.js";
import type { Labeller } from "./explain/listing.js";
import { cannotFit, doubtsAbout, mayHideCards } from "./pack/certainty.js";
import { wantedCopies } from "./pack/job.js";
import { WORK } from "./pack/meter.js";
import type { Decision } from "./pack/pack.js";

/** One cluster's pools, and the requests that are placed on them together. */
export interface Workload {
  readonly pools: readonly Pool[];
  /** The requests that have something to place. */
  readonly taking: readonly Assessment[];
  /** The requests among `taking` that can each run by themselves. */
  readonly runnable: readonly Assessment[];
  readonly label: Labeller;
  readonly progress: Progress;
}

/** A request whose verdict does not depend on pools has nothing to place, unless that verdict is a bad one. */
export function takesPart({ request, verdict }: Assessment): boolean {
  return request.replicas > 0 && !(request.settled && verdict === "feasible");
}

/** Whether some of a request's replicas could not run even if it were alone. */
export function isRefuted({ request, verdict }: Assessment): boolean {
  return verdict === "infeasible" || (verdict === "feasible" && wantedCopies(request) < request.replicas);
}

export function quoteNames(requests: readonly ScopedRequest[], { quoted }: Labeller): string {
  return listOf(requests.map(({ request }) => quoted(request)));
}

/** Pools, and requests that refer to them. */
export interface Scenario<Scoped extends ScopedRequest = ScopedRequest> {
  readonly pools: readonly Pool[];
  readonly requests: readonly Scoped[];
}

/** A pool that holds this many workers at the most: for one that adapts, its new maximum. */
export function withWorkers(pool: Pool, workers: number): Pool {
  const { adapt } = pool;
  if (!adapt) return { ...pool, replicas: workers };
  return {
    ...pool,
    replicas: Math.min(pool.replicas, workers),
    adapt: { ...adapt, minimum: Math.min(adapt.minimum, workers), maximum: workers },
  };
}

/** Replaces each pool with one or several, also in what each request is served by. Lists that were shared stay shared. */
export function withPools<Scoped extends ScopedRequest>(
  { pools, requests }: Scenario<Scoped>,
  change: (pool: Pool) => Pool | Pool[],
): Scenario<Scoped> {
  const changed = new Map(pools.map((pool) => [pool, change(pool)]));
  const lists = new Map<readonly Pool[], readonly Pool[]>();
  const servedBy = (before: readonly Pool[]): readonly Pool[] => {
    const served = lists.get(before) ?? before.flatMap((pool) => changed.get(pool) ?? pool);
    lists.set(before, served);
    return served;
  };
  return {
    pools: [...changed.values()].flat(),
    requests: requests.map((scoped) => ({ ...scoped, served: servedBy(scoped.served) })),
  };
}

export interface JointJudgement {
  readonly verdict: PlacementVerdict;
  readonly reasons: readonly string[];
}

const looseAmong = (runnable: readonly Assessment[]): Assessment[] =>
  runnable.length > 1 ? runnable.filter(({ request }) => request.independent) : [];

/** Why more may fit than the sure reading of the files allows. */
export function listDoubts({ pools, requests }: Scenario<Assessment>, label: Labeller): string[] {
  const doubts = doubtsAbout(pools, requests);
  const vague = requests.filter(({ capacity }) => capacity === null);
  if (doubts.length === 0 && vague.length > 0)
    doubts.push(`it is not known how many copies of ${quoteNames(vague, label)} the pools hold`);
  if (doubts.length === 0 && pools.some(mayHideCards)) doubts.push("more of the pools' cards may suit than is known");
  const loose = looseAmong(requests);
  if (loose.length > 0) doubts.push(`nothing says that ${quoteNames(loose, label)} must run beside the other requests`);
  return doubts;
}

const OUT_OF_STEPS = "the search ran out of steps before it found a fit or proved that there is none";

/** The verdict on requests that can each run. A failure counts only if no unknown value could undo it. */
export async function judgeTogether(
  scenario: Scenario<Assessment>,
  answer: Decision["answer"],
  label: Labeller,
): Promise<JointJudgement> {
  if (answer === "fits") return { verdict: "feasible", reasons: [] };
  const doubts = listDoubts(scenario, label);
  if (answer === "undecided") return { verdict: "unknown", reasons: [OUT_OF_STEPS, ...doubts] };
  if (doubts.length === 0) return { verdict: "infeasible", reasons: [] };
  const { pools, requests } = scenario;
  const loose = looseAmong(requests);
  const bound = loose.length > 0 ? requests.filter(({ request }) => !request.independent) : requests;
  const alone = loose
    .filter(({ request }) => request.replicas > 1 || pools.some((pool) => !hasWorkers(pool)))
    .slice(0, 20);
  for (const some of [bound, ...alone.map((request) => [request])]) {
    if (await cannotFit(pools, some, WORK.full)) return { verdict: "infeasible", reasons: [] };
  }
  return { verdict: "unknown", reasons: doubts };
}

/** Sentences on the requests and resources that a verdict leaves out. */
export function caveats(assessments: readonly Assessment[], label: Labeller): string[] {
  const lists: [Assessment[], (listed: string) => string][] = [
    [
      assessments.filter((it) => takesPart(it) && it.verdict !== "feasible" && it.verdict !== "infeasible"),
      (listed) => `${listed} could not be judged, and took no part`,
    ],
    [
      assessments.filter((it) => it.request.replicas > 0 && !takesPart(it)),
      (listed) => `${listed} took no part, since pools do not decide how such a request runs`,
    ],
    [
      assessments.filter(({ unchecked }) => unchecked?.includes("cpu") === true),
      (listed) => `CPU was not checked for ${listed}: a pool states none`,
    ],
    [
      assessments.filter(({ unchecked }) => unchecked?.includes("memory") === true),
      (listed) => `memory was not checked for ${listed}: a pool states none`,
    ],
  ];
  return lists.flatMap(([requests, say]) => (requests.length > 0 ? [say(quoteNames(requests, label))] : []));
}
