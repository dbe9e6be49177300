// A request beside what a printout says is running: whether it has room, and what would have to go.
import { type Assessment, isStranded, type Miss } from "../model/assessment.js";
import { memoized } from "../model/lists.js";
import { type BusyWorker, hasWorkers, type Occupant, type Pool } from "../model/pool.js";
import type { Task } from "../model/request.js";
import { assessScoped } from "./assess.js";
import { fit, nearestMiss } from "./fit/fit.js";

/** A request that the empty cluster would hold. */
export interface Crowding {
  readonly assessment: Assessment;
  /** How many of its copies find room now. */
  readonly room: number;
  /** The worker that comes nearest, with what is free on it. */
  readonly miss?: Miss;
  /** The occupants whose going would make room for one copy there. None if no printout names them. */
  readonly evicted: readonly Occupant[];
}

/** One worker, with what some occupants leave of it. */
function leftBy(pool: Pool, { name, occupants }: BusyWorker): Pool {
  const resources = new Map(pool.resources);
  for (const { uses } of occupants) {
    for (const [resource, used] of uses) {
      const offer = resources.get(resource);
      if (typeof offer?.amount === "number")
        resources.set(resource, { ...offer, amount: Math.max(0, offer.amount - used) });
    }
  }
  return { ...pool, name, replicas: 1, resources, busy: undefined };
}

/** Frees the largest holders of what falls short, until the task fits. Undefined if it never does. */
function evict(task: Task, pool: Pool, worker: BusyWorker): Occupant[] | undefined {
  let staying = worker.occupants;
  for (;;) {
    const result = fit(task, leftBy(pool, { ...worker, occupants: staying }));
    if (result.kind !== "short") return worker.occupants.filter((one) => !staying.includes(one));
    const [short] = result.shortfalls;
    if (short?.kind !== "short") return undefined;
    const held = ({ uses, name, stays }: Occupant): number => (name && !stays && uses.get(short.name)) || 0;
    const [largest] = staying.toSorted((a, b) => held(b) - held(a));
    if (!largest || held(largest) <= 0) return undefined;
    staying = staying.filter((one) => one !== largest);
  }
}

/** The search for the fewest to evict looks at this many workers. */
const MOST_TRIED = 50;

/** Returns a function that judges a request on what is free now. It says nothing of one that can never run. */
export function crowdingFinder(): (assessment: Assessment) => Promise<Crowding | undefined> {
  const freeOf = memoized((pool: Pool): Pool[] => {
    const { busy = [], replicas } = pool;
    if (busy.length === 0 || !hasWorkers(pool)) return [pool];
    const idle = replicas > busy.length ? [{ ...pool, replicas: replicas - busy.length }] : [];
    return [...idle, ...busy.map((worker) => leftBy(pool, worker))];
  });
  const freeIn = memoized((pools: readonly Pool[]) => pools.flatMap(freeOf));
  const printedAmong = memoized((pools: readonly Pool[]) =>
    pools.some(({ busy }) => busy) ? pools.filter(({ busy }) => busy) : pools,
  );
  const isBusy = memoized((pools: readonly Pool[]) => pools.some(({ busy }) => busy?.length));
  return async (assessment) => {
    const { request, verdict, gaps } = assessment;
    // What waits now gains nothing from a worker file or a node group that describes the same cluster.
    const served = request.pending ? printedAmong(assessment.served) : assessment.served;
    if (request.settled || isStranded(assessment) || (verdict !== "feasible" && verdict !== "unknown"))
      return undefined;
    if (!request.pending && !isBusy(served)) return undefined;
    const [now] = await assessScoped([{ request, served: freeIn(served), gaps }]);
    if (!now || (now.verdict !== "feasible" && now.verdict !== "infeasible")) return undefined;
    const room = now.capacity ?? Infinity;
    const task = request.tasks.length === 1 ? now.miss?.task : undefined;
    if (!task) return { assessment, room, miss: now.miss, evicted: [] };
    const large = served.filter((pool) => hasWorkers(pool) && fit(task, pool).kind !== "short");
    const [fewest] = large
      .flatMap((pool) => (pool.busy ?? []).map((worker) => ({ pool, worker })))
      .slice(0, MOST_TRIED)
      .map((one) => ({ ...one, evicted: evict(task, one.pool, one.worker) ?? [] }))
      .filter(({ evicted }) => evicted.length > 0)
      .sort((a, b) => a.evicted.length - b.evicted.length);
    const miss = nearestMiss(task, fewest ? [leftBy(fewest.pool, fewest.worker)] : large.flatMap(freeOf));
    return { assessment, room, miss, evicted: fewest?.evicted ?? [] };
  };
}
