import type { ScopedRequest } from "../../model/assessment.js";
import type { Pool } from "../../model/pool.js";
import { fixedNeeds, needsOn } from "../../model/request.js";
import { compareSpans } from "../../model/source.js";
import { type CardGroup, supplyOf } from "../../model/supply.js";
import { quote } from "../../model/wording.js";
import { doubtAboutResources } from "../fit/outcome.js";
import { listAssignments, verify, type WorkerAssignment } from "./assignments.js";
import { buildCluster } from "./cluster.js";
import type { Packing } from "./greedy.js";
import { type PackingProblem, buildProblem } from "./job.js";
import { pack } from "./pack.js";

/** The assignments of a packing, if the verifier agrees with it. `workers`, by host, replaces the pools' own numbers. */
export function verified({ allocation, placed }: Packing, workers?: readonly number[]): WorkerAssignment[] | undefined {
  const { hosts, meter } = allocation.cluster;
  const assignments = listAssignments(allocation);
  const claimed = new Map(Array.from(placed, ([job, units]) => [job.request, units * job.copiesPerUnit]));
  const sizes = workers && new Map(hosts.map(({ pool, index }) => [pool, workers[index] ?? 0]));
  meter.steps += assignments.reduce((sum, { items }) => sum + items.length * 400, 0);
  return verify(assignments, claimed, sizes) ? assignments : undefined;
}

export function sureProblem(pools: readonly Pool[], requests: readonly ScopedRequest[]): PackingProblem {
  return buildProblem(buildCluster(pools, requests, "sure"), requests);
}

export function hopefulProblem(pools: readonly Pool[], requests: readonly ScopedRequest[]): PackingProblem {
  return buildProblem(buildCluster(pools, requests, "hopeful"), requests);
}

/** Whether the requests cannot fit at once, whatever the unknown values turn out to be. */
export async function cannotFit(
  pools: readonly Pool[],
  requests: readonly ScopedRequest[],
  work: number,
): Promise<boolean> {
  return (await pack(hopefulProblem(pools, requests), work)).answer === "impossible";
}

/** Whether cards that are not known to suit a request may stand beside those that are. */
export function mayHideCards(pool: Pool): boolean {
  const { cards } = supplyOf(pool);
  const isStated = ({ model, count, hbmMB, streams }: CardGroup): boolean =>
    model !== null && [count, hbmMB, streams].every((amount) => typeof amount === "number");
  return pool.unknownCards !== undefined || (cards.length > 1 && !cards.every(isStated));
}

function doubtAbout(pool: Pool, threaded: boolean): string | undefined {
  const name = `pool ${quote(pool.name)}`;
  if (pool.unknownResources !== undefined) return doubtAboutResources(pool)?.reason;
  if (!pool.adapt && pool.count === "per-launch")
    return `${name} is one launch of a script, which may be run many times`;
  if (!pool.adapt && pool.count === "unknown") return `the number of workers in ${name} cannot be read statically`;
  if (threaded && pool.nthreads === "unknown") return `the threads of ${name} cannot be read statically`;
  if (supplyOf(pool).memory?.upTo !== undefined) return `${name} may not set its shared memory aside`;
  return undefined;
}

/** Why the pools may hold more than is sure, beside what each request's own assessment says. */
export function doubtsAbout(pools: readonly Pool[], requests: readonly ScopedRequest[]): string[] {
  const threaded = requests.some(({ request }) => request.tasks.some((task) => task.threaded));
  const inUse = new Set([...new Set(requests.map(({ served }) => served))].flat());
  const gaps = [...new Set(requests.map((scoped) => scoped.gaps))].flat();
  const located = [
    ...pools.filter((pool) => inUse.has(pool)).map((pool) => ({ at: pool.at, reason: doubtAbout(pool, threaded) })),
    ...gaps,
  ];
  const doubts = new Set(located.sort((a, b) => compareSpans(a.at, b.at)).flatMap(({ reason }) => reason ?? []));
  for (const { request } of requests) {
    const mayShrink = request.tasks.some((task) =>
      (fixedNeeds(task) ? pools.slice(0, 1) : pools).some((pool) =>
        needsOn(task, pool).some((need) => "upTo" in need && (need.upTo ?? 0) > need.amount),
      ),
    );
    if (mayShrink) doubts.add(`${quote(request.name)} may take less than the most that it could`);
  }
  return [...doubts];
}
