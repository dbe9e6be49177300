import type { Assessment, ScopedRequest } from "../model/assessment.js";
import { append, highest, memoized, sum } from "../model/lists.js";
import { idOf, type Offer, type Pool } from "../model/pool.js";
import type { Hold, Need, Request } from "../model/request.js";
import { explainer, type LeftoverCause } from "./explain/leftover.js";
import { copiesPlaced, shortJobs } from "./pack/allocation.js";
import { buildCluster, type PackingCluster } from "./pack/cluster.js";
import { groupIntoKinds } from "./pack/kinds.js";
import { isOverfull, pack } from "./pack/pack.js";
import { isGang, problemOn, type Scenario, wantedCopies } from "./pack/problem.js";
import { WORK } from "./search.js";
import { poolsInUse, withNeeds, withPools } from "./workload.js";

/** Requests that can each run, and are proved not to fit at once. */
export interface Overflow extends LeftoverCause {
  readonly requests: readonly Request[];
  /** The first that finds no room when they are placed in order, and how many of its copies do. */
  readonly first: Request;
  readonly placed: number;
  /** When they overlap, if not from the start. */
  readonly atSeconds: number;
  /** They are parts of one application, which gives up no room while the rest waits. */
  readonly isHeld?: boolean;
  /** They would fit, if this platform kept nothing of its machines. */
  readonly keptBy?: string;
}

export function hasMargin({ resources }: Pool): boolean {
  return [...resources.values()].some(({ reserved }) => reserved);
}

/** A pool whose platform keeps all that it may, or nothing. */
export function keeping(share: 0 | 1, pool: Pool): Pool {
  const left = ({ amount, reserved, ...rest }: Offer): Offer => ({
    ...rest,
    amount: typeof amount === "number" ? amount - share * (reserved?.amount ?? 0) : amount,
  });
  return { ...pool, resources: new Map(Array.from(pool.resources, ([name, offer]) => [name, left(offer)])) };
}

const startOf = ({ request }: ScopedRequest): number => request.startSeconds ?? 0;
const endOf = (scoped: ScopedRequest): number => startOf(scoped) + (scoped.request.durationSeconds ?? Infinity);

/** The sets of requests that are meant to run at one moment, leaving out those that are part of a larger one. */
function* concurrent(requests: readonly ScopedRequest[]): Generator<ScopedRequest[]> {
  const starts = [...new Set(requests.map(startOf))].sort((a, b) => a - b);
  const ends = requests.map(endOf).sort((a, b) => a - b);
  const hasEnded = (end: number, seconds: number): boolean => end <= seconds * (1 + 1e-12);
  let ended = 0;
  for (const [at, seconds] of starts.entries()) {
    while (hasEnded(ends[ended] ?? NaN, seconds)) ended++;
    if (at + 1 < starts.length && !hasEnded(ends[ended] ?? Infinity, starts[at + 1] ?? 0)) continue;
    yield requests.filter((request) => startOf(request) <= seconds && !hasEnded(endOf(request), seconds));
  }
}

/** With more kinds of request than this a search is too slow for a linter, so only the bounds are asked. */
const MOST_KINDS = 100;

async function findOverflow(
  cluster: PackingCluster,
  scoped: readonly ScopedRequest[],
  work: number,
): Promise<Overflow | "fits" | undefined> {
  const problem = problemOn(cluster, scoped);
  if (work > 0 && groupIntoKinds(problem).length > MOST_KINDS && !isOverfull(problem)) return undefined;
  const { answer, packing } = await pack(problem, work);
  const [job] = shortJobs(problem, packing);
  if (answer !== "impossible" || !job) return answer === "fits" ? answer : undefined;
  const requests = scoped.map(({ request }) => request);
  const [placed, atSeconds] = [copiesPlaced(packing, job), highest(scoped, startOf)];
  return { ...explainer(problem, packing)(job), requests, first: job.request, placed, atSeconds };
}

/** Requests that one file's search may look at in all, and how many of its moments get the exact search. */
const MOST_LOOKS = 2_000_000;
const MOST_SEARCHES = 5;

/** A gang that cannot all run is unplaceable, which is another finding. */
function isRunnable({ request, verdict, capacity }: Assessment): boolean {
  return verdict === "feasible" && !request.settled && !(isGang(request) && request.replicas > (capacity ?? Infinity));
}

/** Its `capacity` counts CPUs that its scheduler does not, so only `findHeldOverflows` can judge it. */
function isCpuShared({ request }: Assessment): boolean {
  return request.holds?.every(({ withoutCpu }) => withoutCpu) === true && request.holds.length > 0;
}

/** A request as it is for one of its stretches. */
function during({ from = 0, to = Infinity, withoutCpu, once }: Hold, assessment: Assessment): Assessment {
  const { tasks, replicas } = assessment.request;
  const counted = (needs: readonly Need[]): Need[] => needs.filter(({ kind }) => kind !== "cpu");
  const lighter = tasks.map((task) => withNeeds(task, counted));
  const stretch = { startSeconds: from, durationSeconds: to - from + 0.5, replicas: once ? 1 : replicas };
  return { ...assessment, request: { ...assessment.request, ...stretch, tasks: withoutCpu ? lighter : tasks } };
}

/** For each run of an application, the first moment at which what it holds is proved not to fit. */
export async function* findHeldOverflows(assessments: readonly Assessment[]): AsyncGenerator<Overflow> {
  const runs = new Map<string, Assessment[]>();
  for (const one of assessments.filter(isRunnable))
    for (const hold of one.request.holds ?? []) append(runs, hold.run, during(hold, one));
  const isBounded = memoized((served: readonly Pool[]) => served.every(({ count, adapt }) => adapt ?? !count));
  for (const members of runs.values()) {
    // What started first has its room, and a driver starts before its executors.
    const rank = ({ request }: Assessment): number => (request.coordinator ? -1 : (request.startSeconds ?? 0));
    let moments = 0;
    for (const all of concurrent(members.filter(({ served }) => isBounded(served)).sort((a, b) => rank(a) - rank(b)))) {
      // One request may be in a moment twice: for two of its stretches, or as a task that starts itself.
      const requests = [...new Map(all.map((one) => [idOf(one.request), one])).values()];
      if (sum(requests, ({ request }) => request.replicas) < 2) continue;
      const pools = [...poolsInUse(requests)];
      const work = moments++ < MOST_SEARCHES ? WORK.quick : WORK.none;
      const search = (some: Scenario): ReturnType<typeof findOverflow> =>
        findOverflow(buildCluster(some.pools, some.requests, "hopeful"), some.requests, work);
      const keptBy = pools.flatMap(({ resources }) => [...resources.values()]).find(({ reserved }) => reserved)
        ?.reserved?.by;
      const sure = await search({ pools, requests });
      const found =
        keptBy && sure === "fits" ? await search(withPools({ pools, requests }, (pool) => keeping(1, pool))) : sure;
      if (typeof found !== "object") continue;
      yield { ...found, atSeconds: 0, isHeld: true, keptBy: found === sure ? undefined : keptBy };
      break;
    }
  }
}

/** Returns a function that looks for an overflow among some of a cluster's requests. It is sure of what it finds. */
export function overflowFinder(
  pools: readonly Pool[],
  all: readonly Assessment[],
): (assessments: readonly Assessment[]) => Promise<Overflow | undefined> {
  let cluster: PackingCluster | undefined;
  const search = (requests: readonly ScopedRequest[], work: number): ReturnType<typeof findOverflow> =>
    findOverflow((cluster ??= buildCluster(pools, all, "hopeful")), requests, work);
  return async (assessments) => {
    const runnable = assessments.filter(isRunnable);
    for (const assessment of runnable) {
      const { request, capacity } = assessment;
      if (request.replicas <= (capacity ?? 1)) continue;
      const alone = isCpuShared(assessment) ? undefined : await search([assessment], WORK.quick);
      if (typeof alone === "object") return { ...alone, placed: capacity ?? alone.placed };
      const [placed, reasons] = [wantedCopies(request), ["its own settings allow no more"]];
      if (placed < request.replicas)
        return { cause: "request", reasons, requests: [request], first: request, placed, atSeconds: 0 };
    }
    const bound = runnable.filter((one) => !one.request.independent && !isCpuShared(one));
    const staggered = bound.some((request) => startOf(request) > 0);
    if (bound.length < 2 || (staggered && (await search(bound, WORK.none)) === "fits")) return undefined;
    let moments = 0;
    for (const requests of concurrent(bound)) {
      const found = requests.length > 1 && (await search(requests, moments < MOST_SEARCHES ? WORK.quick : WORK.none));
      if (typeof found === "object") return found;
      if (++moments * bound.length > MOST_LOOKS) break;
    }
    return undefined;
  };
}
