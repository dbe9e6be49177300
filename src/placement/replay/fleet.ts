import { type Adapt, mostWorkers } from "../../model/pool.js";
import { raiseCeilings, runsOf } from "../pack/allocation.js";
import type { PackingHost } from "../pack/cluster.js";
import { EMPTY } from "../pack/load.js";
import { type Fleet, instant, plannedIn, type World } from "./state.js";
import { adaptiveTarget, bounded, FRESH, intervalOf, scalingStep, type SchedulerLoad } from "./scaling.js";

export function buildFleet(host: PackingHost): Fleet {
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
    seen: {
      lagSeconds: 0,
      heldSeconds: 0,
      mostWanted: 0,
      aboveSeconds: 0,
      starvedSeconds: 0,
      uselessWorkers: 0,
      unevenSeconds: 0,
      unevenWorkerSeconds: 0,
      workerSeconds: 0,
      idleWorkerSeconds: 0,
      peak: 0,
    },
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
  world.launches.add(world.seconds + startupSeconds, () => {
    if (batch.workers === 0) return;
    fleet.starting.shift();
    connect(world, fleet, batch.workers);
  });
}

/** The operator asks a scheduler that counts every group's workers, and applies the answer to one group. */
function workloadOf(world: World, fleet: Fleet, adapt: Adapt): SchedulerLoad {
  const { engine } = fleet.host.pool;
  const isPeer = ({ host: { pool } }: Fleet): boolean => !pool.adapt && pool.engine === engine;
  const counted = [fleet, ...(adapt.loop === "operator" ? world.fleets.filter(isPeer) : [])];
  const sum = (of: (member: Fleet) => number): number => counted.reduce((total, member) => total + of(member), 0);
  return {
    tasks: fleet.queued.tasks + sum(({ running }) => running.tasks),
    taskSeconds: fleet.queued.taskSeconds + sum(({ running }) => running.taskSeconds),
    workers: sum(({ connected }) => connected),
    idleWorkers: sum(({ connected, busy }) => connected - busy),
    threads: sum(({ connected, threads }) => connected * threads),
  };
}

/** Workers, before the bounds. The operator takes the scheduler's count of workers for a count of pods. */
function wantedBy(world: World, fleet: Fleet, adapt: Adapt): number {
  return adaptiveTarget(workloadOf(world, fleet, adapt), adapt.targetDurationSeconds) * (adapt.workersPerPod ?? 1);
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
