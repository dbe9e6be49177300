// The state of a replay, and the workers of each pool as they come and go.
import type { ScopedRequest } from "../../model/assessment.js";
import { sum } from "../../model/lists.js";
import { type Adapt, mostWorkers } from "../../model/pool.js";
import type { Verdict } from "../../model/request.js";
import { type Allocation, countWorkers, EMPTY, raiseCeilings, runsOf } from "../pack/allocation.js";
import type { PackingHost } from "../pack/cluster.js";
import type { PackingJob } from "../pack/problem.js";
import { largestPassing } from "../search.js";
import { adaptiveTarget, type AutoscalerState, bounded, FRESH, intervalOf, scalingStep } from "./scaling.js";

/** Things that will happen. The next is last, and those at one time happen in the order in which they were added. */
type Agenda = { readonly seconds: number; readonly happen: () => void }[];

/** Times are kept to the nanosecond, so that 0.1 + 0.2 and 0.3 are one moment. */
export function instant(seconds: number): number {
  return seconds < 1e6 ? Math.round(seconds * 1e9) / 1e9 : seconds;
}

export const nextSeconds = (agenda: Agenda): number => agenda.at(-1)?.seconds ?? Infinity;

export function schedule(agenda: Agenda, at: number, happen: () => void): void {
  const seconds = instant(at);
  const later = largestPassing(agenda.length, (count) => (agenda[count - 1]?.seconds ?? Infinity) > seconds);
  agenda.splice(later, 0, { seconds, happen });
}

/** One request on its way through the replay. Counts are in copies. */
export interface ReplaySubmission extends ScopedRequest {
  readonly verdict: Verdict;
  /** Undefined if no worker is known to run it. */
  readonly job: PackingJob | undefined;
  readonly atSeconds: number;
  /** Infinity if it has none. */
  readonly durationSeconds: number;
  /** The submission's place in the queue. */
  readonly order: number;
  waiting: number;
  running: number;
  started: number;
  waitedSeconds: number;
  firstStartSeconds?: number;
  lastStartSeconds?: number;
}

/** Some tasks, and the sum of their durations. */
export interface Backlog {
  tasks: number;
  taskSeconds: number;
}

/** What happened to a pool that may surprise its owner, before anything has. */
const NOTHING_SEEN = {
  /** Work that it can run waited for a tick, or for workers to start. */
  lagSeconds: 0,
  heldSeconds: 0,
  /** The most workers that the scheduler wanted while work waited. */
  mostWanted: 0,
  aboveSeconds: 0,
  /** Work waited for resources, and the scheduler saw no need for more workers. */
  starvedSeconds: 0,
  /** Workers that it started while nothing that it can run was waiting. */
  uselessWorkers: 0,
  /** Some workers were busy and others had nothing, with nothing waiting. */
  unevenSeconds: 0,
  unevenWorkerSeconds: 0,
  workerSeconds: 0,
  /** Since the last copy ended. */
  idleWorkerSeconds: 0,
  peak: 0,
};

export type Trace = [seconds: number, count: number][];

export function record(trace: Trace, seconds: number, count: number): void {
  if (trace.at(-1)?.[0] === seconds) trace.pop();
  if (trace.at(-1)?.[1] !== count) trace.push([seconds, count]);
}

/** The workers of one pool, as they come and go. */
export interface Fleet {
  readonly host: PackingHost;
  readonly threads: number;
  connected: number;
  /** Oldest first. */
  readonly starting: { workers: number }[];
  nextWorker: number;
  busy: number;
  /** The waiting tasks that its scheduler sees, how many of them it could run, and its own running ones. */
  readonly queued: Backlog;
  runnable: number;
  readonly running: Backlog;
  memory: AutoscalerState;
  lastTick: number;
  nextTick: number;
  readonly seen: typeof NOTHING_SEEN;
  readonly traces: { readonly connected: Trace; readonly busy: Trace };
}

export interface World {
  readonly allocation: Allocation;
  /** By host. */
  readonly fleets: readonly Fleet[];
  readonly adaptive: readonly Fleet[];
  /** Arrivals and endings of work, and apart from those the arrivals of workers. */
  readonly work: Agenda;
  readonly launches: Agenda;
  seconds: number;
  /** Hosts that gained room since the queue was last served. */
  readonly freed: Set<PackingHost>;
  readonly totals: { waiting: number; running: number; connected: number };
}

export function plannedIn({ connected, starting }: Fleet): number {
  return connected + countWorkers(starting);
}

export function startFleet(host: PackingHost): Fleet {
  const { pool } = host;
  return {
    host,
    // With no limit on threads Dask's rule has nothing to divide by, so such a worker counts as one.
    threads: typeof pool.nthreads === "number" ? Math.max(1, pool.nthreads) : 1,
    connected: 0,
    starting: [],
    nextWorker: 0,
    busy: 0,
    queued: { tasks: 0, taskSeconds: 0 },
    runnable: 0,
    running: { tasks: 0, taskSeconds: 0 },
    memory: FRESH,
    lastTick: -1,
    nextTick: pool.adapt && intervalOf(pool.adapt) > 0 ? 0 : Infinity,
    seen: { ...NOTHING_SEEN },
    traces: { connected: [], busy: [] },
  };
}

export function connect(world: World, fleet: Fleet, workers: number): void {
  if (workers <= 0) return;
  const runs = runsOf(world.allocation, fleet.host);
  const last = runs.at(-1);
  if (last?.load === EMPTY && last.start + last.workers === fleet.nextWorker) {
    runs[runs.length - 1] = { ...last, workers: last.workers + workers };
  } else runs.push({ start: fleet.nextWorker, workers, load: EMPTY });
  fleet.nextWorker += workers;
  fleet.connected += workers;
  world.totals.connected += workers;
  raiseCeilings(world.allocation, fleet.host);
  world.freed.add(fleet.host);
}

/** Workers that have not yet connected go first, then idle ones. */
function retire(world: World, fleet: Fleet, workers: number): void {
  let left = workers;
  for (let launch; left > 0 && (launch = fleet.starting.at(-1));) {
    const cancelled = Math.min(left, launch.workers);
    left -= cancelled;
    if ((launch.workers -= cancelled) === 0) fleet.starting.pop();
  }
  const runs = runsOf(world.allocation, fleet.host);
  for (let index = runs.length - 1, run; left > 0 && (run = runs[index]); index--) {
    if (run.load !== EMPTY) continue;
    const gone = Math.min(left, run.workers);
    runs.splice(index, 1, ...(gone < run.workers ? [{ ...run, workers: run.workers - gone }] : []));
    left -= gone;
    fleet.connected -= gone;
    world.totals.connected -= gone;
  }
}

function launch(world: World, fleet: Fleet, workers: number, { startupSeconds }: Adapt): void {
  const batch = { workers };
  fleet.starting.push(batch);
  schedule(world.launches, world.seconds + startupSeconds, () => {
    if (batch.workers === 0) return;
    fleet.starting.shift();
    connect(world, fleet, batch.workers);
  });
}

/**
 * Workers, before the bounds. The operator asks a scheduler that counts every group's workers, takes the answer for a
 * count of pods, and applies it to one group.
 */
function wantedBy(world: World, fleet: Fleet, adapt: Adapt): number {
  const { engine } = fleet.host.pool;
  const isPeer = ({ host: { pool } }: Fleet): boolean => !pool.adapt && pool.engine === engine;
  const counted = [fleet, ...(adapt.loop === "operator" ? world.fleets.filter(isPeer) : [])];
  const total = (of: (member: Fleet) => number): number => sum(counted, of);
  const load = {
    tasks: fleet.queued.tasks + total(({ running }) => running.tasks),
    taskSeconds: fleet.queued.taskSeconds + total(({ running }) => running.taskSeconds),
    workers: total(({ connected }) => connected),
    idleWorkers: total(({ connected, busy }) => connected - busy),
    threads: total(({ connected, threads }) => connected * threads),
  };
  return adaptiveTarget(load, adapt.targetDurationSeconds) * (adapt.workersPerPod ?? 1);
}

/** When its autoscaler next has something to look at. Ticks on which nothing can change are skipped. */
export function nextTickSeconds({ host: { pool }, nextTick }: Fleet): number {
  return pool.adapt && nextTick < Infinity ? instant(nextTick * intervalOf(pool.adapt)) : Infinity;
}

/** Has the autoscaler look at the first tick from now on. */
export function wake(world: World, fleet: Fleet): void {
  const interval = fleet.host.pool.adapt ? intervalOf(fleet.host.pool.adapt) : 0;
  if (interval === 0) return;
  fleet.nextTick = Math.min(fleet.nextTick, Math.max(fleet.lastTick + 1, Math.ceil(world.seconds / interval - 1e-9)));
}

/** Runs one tick of a pool's autoscaler, and returns the change in its size. */
export function tick(world: World, fleet: Fleet): number {
  const { adapt } = fleet.host.pool;
  if (!adapt) return 0;
  const planned = plannedIn(fleet);
  const wanted = wantedBy(world, fleet, adapt);
  const target = bounded(wanted, adapt);
  const view = { tick: fleet.nextTick, target, planned, removable: planned - fleet.busy };
  const { change, memory, nextTick } = scalingStep(adapt, fleet.memory, view);
  Object.assign(fleet, { memory, lastTick: fleet.nextTick, nextTick });
  if (change < 0) retire(world, fleet, -change);
  if (change > 0) launch(world, fleet, change, adapt);
  if (change > 0 && fleet.runnable === 0 && fleet.running.tasks === 0 && target > adapt.minimum) {
    fleet.seen.uselessWorkers = Math.max(fleet.seen.uselessWorkers, target);
  }
  return change;
}

/** Records what a stretch of time, in which nothing changes, means for a pool. */
export function observe(world: World, fleet: Fleet, seconds: number): void {
  const { seen, connected, busy, host } = fleet;
  const { adapt } = host.pool;
  seen.peak = Math.max(seen.peak, connected);
  if (busy > 0) seen.workerSeconds += connected * seconds;
  if (busy > 0 && busy < connected && world.totals.waiting === 0) {
    seen.unevenSeconds += seconds;
    seen.unevenWorkerSeconds += (connected - busy) * seconds;
  }
  if (!adapt) return;
  const planned = plannedIn(fleet);
  seen.idleWorkerSeconds += Math.max(0, connected - adapt.minimum) * seconds;
  if (planned > adapt.maximum) seen.aboveSeconds += seconds;
  if (fleet.runnable === 0) return;
  const wanted = wantedBy(world, fleet, adapt);
  if (planned > connected || bounded(wanted, adapt) > planned) {
    seen.lagSeconds += seconds;
    return;
  }
  if (planned >= mostWorkers(host.pool)) {
    seen.heldSeconds += seconds;
    seen.mostWanted = Math.max(seen.mostWanted, wanted);
  }
  const threadsToSpare = connected === 0 || fleet.running.tasks < connected * fleet.threads;
  if (threadsToSpare && wanted <= planned) seen.starvedSeconds += seconds;
}
