// The requests that are placed together, changed copies of them, and the verdict that a search allows on them.
import type { Assessment, ScopedRequest } from "../model/assessment.js";
import type { PlacementVerdict } from "../model/assignment.js";
import { memoized } from "../model/lists.js";
import type { Progress } from "../model/planning.js";
import { hasWorkers, type Pool } from "../model/pool.js";
import { fixedNeeds, type Need, needsOn, type Task } from "../model/request.js";
import { compareSpans } from "../model/source.js";
import { type CardGroup, supplyOf } from "../model/supply.js";
import { listOf, quote } from "../model/wording.js";
import type { Labeller } from "./explain/listing.js";
import { doubtAboutResources } from "./fit/outcome.js";
import { type Decision, pack } from "./pack/pack.js";
import { buildProblem, type Scenario, wantedCopies } from "./pack/problem.js";
import { WORK } from "./search.js";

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

export const isUnjudged = ({ verdict }: Pick<Assessment, "verdict">): boolean =>
  verdict !== "feasible" && verdict !== "infeasible";

export function quoteNames(requests: readonly ScopedRequest[], { quoted }: Labeller): string {
  return listOf(requests.map(({ request }) => quoted(request)));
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
  const servedBy = memoized((before: readonly Pool[]) => before.flatMap((pool) => changed.get(pool) ?? pool));
  return {
    pools: [...changed.values()].flat(),
    requests: requests.map((scoped) => ({ ...scoped, served: servedBy(scoped.served) })),
  };
}

export const poolsInUse = (requests: readonly ScopedRequest[]): Set<Pool> =>
  new Set([...new Set(requests.map(({ served }) => served))].flat());

/** Whether cards that are not known to suit a request may stand beside those that are. */
function mayHideCards(pool: Pool): boolean {
  const { cards } = supplyOf(pool);
  const isStated = ({ model, count, hbmMB, streams }: CardGroup): boolean =>
    model !== null && [count, hbmMB, streams].every((amount) => typeof amount === "number");
  return pool.unknownCards !== undefined || (cards.length > 1 && !cards.every(isStated));
}

function doubtAbout(pool: Pool, threaded: boolean): string | undefined {
  const [name, count] = [`pool ${quote(pool.name)}`, pool.adapt ? undefined : pool.count];
  if (pool.unknownResources !== undefined) return doubtAboutResources(pool)?.reason;
  if (count === "per-launch") return `${name} is one launch of a script, which may be run many times`;
  if (count === "unknown") return `the number of workers in ${name} cannot be read statically`;
  if (threaded && pool.nthreads === "unknown") return `the threads of ${name} cannot be read statically`;
  return supplyOf(pool).memory?.upTo === undefined ? undefined : `${name} may not set its shared memory aside`;
}

/** Why the pools may hold more than is sure, beside what each request's own assessment says. */
export function doubtsAbout({ pools, requests }: Scenario): string[] {
  const threaded = requests.some(({ request }) => request.tasks.some((task) => task.threaded));
  const inUse = poolsInUse(requests);
  const located = [
    ...pools.filter((pool) => inUse.has(pool)).map((pool) => ({ at: pool.at, reason: doubtAbout(pool, threaded) })),
    ...[...new Set(requests.map(({ gaps }) => gaps))].flat(),
  ];
  const doubts = new Set(located.sort((a, b) => compareSpans(a.at, b.at)).flatMap(({ reason }) => reason ?? []));
  for (const { request } of requests) {
    const needs = request.tasks.flatMap((task) => fixedNeeds(task) ?? pools.flatMap((pool) => needsOn(task, pool)));
    if (needs.some((need) => "upTo" in need && (need.upTo ?? 0) > need.amount))
      doubts.add(`${quote(request.name)} may take less than the most that it could`);
  }
  return [...doubts];
}

export interface JointJudgement {
  readonly verdict: PlacementVerdict;
  readonly reasons: readonly string[];
}

const looseAmong = (runnable: readonly Assessment[]): Assessment[] =>
  runnable.length > 1 ? runnable.filter(({ request }) => request.independent) : [];

/** Why more may fit than the sure reading of the files allows. */
export function listDoubts({ pools, requests }: Scenario<Assessment>, label: Labeller): string[] {
  const doubts = doubtsAbout({ pools, requests });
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
    const atBest = await pack(buildProblem({ pools, requests: some }, "hopeful"), WORK.full);
    if (atBest.answer === "impossible") return { verdict: "infeasible", reasons: [] };
  }
  return { verdict: "unknown", reasons: doubts };
}

/** Sentences on the requests and resources that a verdict leaves out. */
export function caveats(assessments: readonly Assessment[], label: Labeller): string[] {
  const say = (matches: (one: Assessment) => unknown, sentence: (listed: string) => string): string[] =>
    assessments.some(matches) ? [sentence(quoteNames(assessments.filter(matches), label))] : [];
  const lacks = (kind: "cpu" | "memory") => (one: Assessment) => one.unchecked?.includes(kind);
  const unjudged = (one: Assessment): boolean => takesPart(one) && isUnjudged(one);
  const aside = (one: Assessment): boolean => one.request.replicas > 0 && !takesPart(one);
  return [
    ...say(unjudged, (listed) => `${listed} could not be judged, and took no part`),
    ...say(aside, (listed) => `${listed} took no part, since pools do not decide how such a request runs`),
    ...say(lacks("cpu"), (listed) => `CPU was not checked for ${listed}: a pool states none`),
    ...say(lacks("memory"), (listed) => `memory was not checked for ${listed}: a pool states none`),
  ];
}

/** A task with its needs changed in the same way on every kind of host. */
export function withNeeds(task: Task, change: (needs: readonly Need[]) => Need[]): Task {
  const byHost = Object.entries(task.needsByHost ?? {}).map(([host, needs]) => [host, change(needs)] as const);
  return { ...task, needs: change(task.needs), needsByHost: task.needsByHost && Object.fromEntries(byHost) };
}
