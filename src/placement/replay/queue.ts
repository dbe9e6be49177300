import { mayTake, put, release, type Reservation, runsOf } from "../pack/allocation.js";
import { type PackingHost, servedSetOf, type TaskShape } from "../pack/cluster.js";
import { footprintOn } from "../pack/footprint.js";
import { placeJob } from "../pack/greedy.js";
import { buildJob, type PackingJob } from "../pack/job.js";
import { EMPTY, heldIn } from "../pack/load.js";
import { WORK } from "../pack/meter.js";
import { pack } from "../pack/pack.js";
import type { Backlog, ReplaySubmission, World } from "./state.js";

/** Dask's default target duration: a task with no end then asks for one thread. */
const ENDLESS_TASK_SECONDS = 5;

/** Submissions that can stand in for each other, so that if the first finds no room none does. */
interface Lane {
  readonly key: TaskShape | ReplaySubmission;
  readonly submissions: ReplaySubmission[];
  head: number;
  /** True until this work has been tried on every host. */
  fresh: boolean;
}

export type Queue = Map<TaskShape | ReplaySubmission, Lane>;

function count(backlog: Backlog, { durationSeconds }: ReplaySubmission, tasks: number): void {
  backlog.tasks += tasks;
  const each = durationSeconds < Infinity ? durationSeconds : ENDLESS_TASK_SECONDS;
  backlog.taskSeconds = backlog.tasks > 0 ? backlog.taskSeconds + each * tasks : 0;
}

function addWaiting(world: World, submission: ReplaySubmission, copies: number): void {
  const { cluster } = world.allocation;
  submission.waiting += copies;
  world.totals.waiting += copies;
  for (const fleet of world.adaptive) {
    if (!servedSetOf(cluster, submission.served).pools.has(fleet.host.pool)) continue;
    count(fleet.queued, submission, copies * submission.request.tasks.length);
    if (submission.job?.pieces.some(({ shape }) => footprintOn(cluster, shape, fleet.host))) fleet.runnable += copies;
  }
  cluster.meter.steps += world.adaptive.length * 5;
}

/** One piece with no rule about where its copies go. */
function isSimple({ pieces, allOrNone, request }: PackingJob): boolean {
  return pieces.length === 1 && !allOrNone && request.mostCopies === undefined && pieces[0]?.mostPerWorker === Infinity;
}

export function enqueue(world: World, queue: Queue, submission: ReplaySubmission): void {
  addWaiting(world, submission, submission.request.replicas);
  const { job } = submission;
  if (!job) return;
  const key = (isSimple(job) ? job.pieces[0]?.shape : undefined) ?? submission;
  if (!queue.get(key)?.submissions.push(submission))
    queue.set(key, { key, submissions: [submission], head: 0, fresh: true });
}

function account(world: World, submission: ReplaySubmission, reservations: readonly Reservation[], sign: 1 | -1): void {
  for (const { host, workers, held } of reservations) {
    const fleet = world.fleets[host.index];
    const tasks = held.piece.shape.parts.reduce((sum, { times }) => sum + times, 0);
    if (fleet) count(fleet.running, submission, sign * workers * held.count * tasks);
  }
}

function start(
  world: World,
  submission: ReplaySubmission,
  copies: number,
  reservations: readonly Reservation[],
  touched: Set<PackingHost>,
): void {
  const { seconds, totals } = world;
  addWaiting(world, submission, -copies);
  account(world, submission, reservations, 1);
  for (const { host } of reservations) touched.add(host);
  totals.running += copies;
  submission.running += copies;
  submission.started += copies;
  submission.waitedSeconds += copies * (seconds - submission.atSeconds);
  submission.firstStartSeconds ??= seconds;
  submission.lastStartSeconds = seconds;
  if (submission.durationSeconds === Infinity) return;
  world.work.add(seconds + submission.durationSeconds, () => {
    account(world, submission, reservations, -1);
    totals.running -= copies;
    submission.running -= copies;
    for (const reservation of reservations.toReversed()) {
      release(world.allocation, reservation);
      world.freed.add(reservation.host);
    }
  });
}

function recount(world: World, hosts: Iterable<PackingHost>): void {
  for (const host of hosts) {
    const fleet = world.fleets[host.index];
    const runs = runsOf(world.allocation, host);
    if (fleet) fleet.busy = runs.reduce((sum, { workers, load }) => sum + (load === EMPTY ? 0 : workers), 0);
    world.allocation.cluster.meter.steps += runs.length;
  }
}

const headOf = (lane: Lane): ReplaySubmission | undefined => lane.submissions[lane.head];

function startable({ request, waiting, running }: ReplaySubmission, job: PackingJob): number {
  return Math.floor(Math.min(waiting, (request.mostCopies ?? Infinity) - running) / job.copiesPerUnit);
}

const orderOf = (lane: Lane): number => headOf(lane)?.order ?? -1;

/** With more runs than this, a look at each costs more than it saves. */
const FEW_RUNS = 32;

/** The lanes that are new or that the freed room may help, oldest last. */
function lanesToTry({ allocation }: World, queue: Queue, freed: readonly PackingHost[]): Lane[] {
  const few = freed.reduce((sum, host) => sum + runsOf(allocation, host).length, 0) <= FEW_RUNS;
  const rooms = few ? freed.flatMap((host) => runsOf(allocation, host).map(({ load }) => ({ host, load }))) : [];
  const mayStart = ({ key }: Lane): boolean => {
    if (!few || !("asks" in key)) return freed.length > 0;
    for (const { host, load } of rooms) if (mayTake(key, host, load)) return true;
    return false;
  };
  const lanes: Lane[] = [];
  for (const lane of queue.values()) if (lane.fresh || mayStart(lane)) lanes.push(lane);
  allocation.cluster.meter.steps += queue.size * 3;
  return lanes.sort((a, b) => orderOf(b) - orderOf(a));
}

/** Starts what fits, oldest first. A request that finds no room does not hold up those behind it. */
export function serve(world: World, queue: Queue): void {
  const { allocation } = world;
  const freed = [...world.freed].sort((a, b) => a.index - b.index);
  const touched = new Set(freed);
  world.freed.clear();
  const lanes = lanesToTry(world, queue, freed);
  for (let lane; (lane = lanes.pop());) {
    const submission = headOf(lane);
    const job = submission?.job;
    if (!submission || !job) continue;
    const hosts = lane.fresh || !isSimple(job) ? allocation.cluster.hosts : freed;
    // Dask gives a task to the least busy worker, which decides whether any is idle enough to be retired.
    const idleFirst = world.adaptive.length > 0 && submission.request.tasks[0]?.threaded === true;
    const wanted = startable(submission, job);
    allocation.cluster.meter.steps += 10 + hosts.length;
    const { units, reservations } =
      wanted > 0
        ? placeJob(allocation, job, wanted, { hosts, preferences: true, idleFirst })
        : { units: 0, reservations: [] };
    if (units > 0) start(world, submission, units * job.copiesPerUnit, reservations, touched);
    if (submission.waiting > 0) lane.fresh = false;
    else if (++lane.head === lane.submissions.length) queue.delete(lane.key);
    else {
      const order = orderOf(lane);
      lanes.splice(lanes.findLastIndex((other) => orderOf(other) > order) + 1, 0, lane);
    }
  }
  recount(world, touched);
}

/** First fit can miss a gang's only layout. On an idle cluster, the full search gets a try before it is given up. */
export async function rescue(world: World, queue: Queue): Promise<boolean> {
  const { allocation, fleets } = world;
  const hosts = fleets.map(({ host, connected }) => ({ ...host, workers: connected }));
  const cluster = { ...allocation.cluster, hosts };
  for (const [key, lane] of world.totals.running === 0 ? queue : []) {
    const submission = headOf(lane);
    if (!submission?.job || submission.job.pieces.length === 1 || startable(submission, submission.job) < 1) continue;
    const copies = submission.job.allOrNone ? startable(submission, submission.job) : 1;
    const { answer, packing } = await pack({ cluster, jobs: [buildJob(cluster, submission, copies)] }, WORK.full);
    if (answer !== "fits") continue;
    const reservations: Reservation[] = [];
    for (const fleet of fleets) {
      const { host, connected } = fleet;
      allocation.runs[host.index] = connected > 0 ? [{ start: 0, workers: connected, load: EMPTY }] : [];
      fleet.nextWorker = connected;
      for (const { start: first, workers, load } of packing.allocation.runs[host.index] ?? []) {
        for (const held of heldIn(load)) reservations.push({ host, start: first, workers, held });
      }
    }
    for (const reservation of reservations) put(allocation, reservation);
    const touched = new Set<PackingHost>();
    start(world, submission, copies, reservations, touched);
    recount(world, touched);
    if (submission.waiting === 0) queue.delete(key);
    return true;
  }
  return false;
}
