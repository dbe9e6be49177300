// A discrete-event replay: requests arrive, queue, run and end, while adaptive pools follow their autoscalers.
import type { Assessment } from "../../model/assessment.js";
import { lowest, sum } from "../../model/lists.js";
import type { Progress } from "../../model/planning.js";
import type { Pool } from "../../model/pool.js";
import { formatSeconds } from "../../model/simulation.js";
import {
  busyRuns,
  countWorkers,
  EMPTY,
  heldIn,
  mayTake,
  put,
  release,
  type Reservation,
  runsOf,
  startAllocation,
} from "../pack/allocation.js";
import { buildCluster, footprintOn, type PackingHost, type TaskShape } from "../pack/cluster.js";
import { placeJob } from "../pack/greedy.js";
import { pack } from "../pack/pack.js";
import { buildJob, type PackingJob } from "../pack/problem.js";
import { WORK } from "../search.js";
import { isUnjudged } from "../workload.js";
import {
  type Backlog,
  connect,
  type Fleet,
  instant,
  nextSeconds,
  nextTickSeconds,
  observe,
  plannedIn,
  record,
  type ReplaySubmission,
  schedule,
  startFleet,
  tick,
  type Trace,
  wake,
  type World,
} from "./fleet.js";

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

type Queue = Map<TaskShape | ReplaySubmission, Lane>;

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
    if (!cluster.servedSet(submission.served).pools.has(fleet.host.pool)) continue;
    count(fleet.queued, submission, copies * submission.request.tasks.length);
    if (submission.job?.pieces.some(({ shape }) => footprintOn(cluster, shape, fleet.host))) fleet.runnable += copies;
  }
  cluster.meter.steps += world.adaptive.length * 5;
}

/** One piece with no rule about where its copies go. */
function isSimple({ pieces, allOrNone, request }: PackingJob): boolean {
  return pieces.length === 1 && !allOrNone && request.mostCopies === undefined && pieces[0]?.mostPerWorker === Infinity;
}

function enqueue(world: World, queue: Queue, submission: ReplaySubmission): void {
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
    const { tasks, times } = held.piece.shape;
    if (fleet) count(fleet.running, submission, sign * workers * held.count * tasks.length * times);
  }
}

function start(world: World, submission: ReplaySubmission, copies: number, reservations: readonly Reservation[]): void {
  const { seconds, totals } = world;
  addWaiting(world, submission, -copies);
  account(world, submission, reservations, 1);
  totals.running += copies;
  submission.running += copies;
  submission.started += copies;
  submission.waitedSeconds += copies * (seconds - submission.atSeconds);
  submission.firstStartSeconds ??= seconds;
  submission.lastStartSeconds = seconds;
  if (submission.durationSeconds === Infinity) return;
  schedule(world.work, seconds + submission.durationSeconds, () => {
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
    if (fleet) fleet.busy = countWorkers(busyRuns(world.allocation, host));
    world.allocation.cluster.meter.steps += runsOf(world.allocation, host).length;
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
  const few = sum(freed, (host) => runsOf(allocation, host).length) <= FEW_RUNS;
  const rooms = few ? freed.flatMap((host) => runsOf(allocation, host).map(({ load }) => ({ host, load }))) : [];
  const mayStart = ({ key, fresh }: Lane): boolean =>
    fresh || (few && "asks" in key ? rooms.some(({ host, load }) => mayTake(key, host, load)) : freed.length > 0);
  allocation.cluster.meter.steps += queue.size * 3;
  return [...queue.values()].filter(mayStart).sort((a, b) => orderOf(b) - orderOf(a));
}

/** Starts what fits, oldest first. A request that finds no room does not hold up those behind it. */
function serve(world: World, queue: Queue): void {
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
    const reservations: Reservation[] = [];
    const units =
      wanted > 0 ? placeJob(allocation, job, wanted, { hosts, preferences: true, idleFirst }, reservations) : 0;
    if (units > 0) start(world, submission, units * job.copiesPerUnit, reservations);
    for (const { host } of reservations) touched.add(host);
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
async function rescue(world: World, queue: Queue): Promise<boolean> {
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
    start(world, submission, copies, reservations);
    recount(world, hosts);
    if (submission.waiting === 0) queue.delete(key);
    return true;
  }
  return false;
}

/** The record of one cluster's replay. */
export interface History {
  readonly submissions: readonly ReplaySubmission[];
  readonly fleets: readonly Fleet[];
  readonly traces: Readonly<Record<keyof World["totals"], Trace>>;
  readonly endSeconds: number;
  readonly steps: number;
  /** True if the replay ran out of steps before it ended. */
  readonly cutShort: boolean;
}

const MOST_STEPS = 600_000_000;
const STEPS_PER_REPORT = 5_000_000;
const STEPS_PER_MOMENT = 500;

const isScaled = ({ host }: Fleet): boolean => (host.pool.adapt?.loop ?? "other") !== "other";

function buildWorld(pools: readonly Pool[], assessments: readonly Assessment[]): World {
  const cluster = buildCluster(pools, assessments, "sure");
  const fleets = cluster.hosts.map(startFleet);
  const world: World = {
    allocation: { ...startAllocation(cluster), runs: cluster.hosts.map(() => []), hurryAfter: Infinity },
    fleets,
    adaptive: fleets.filter(isScaled),
    work: [],
    launches: [],
    seconds: 0,
    freed: new Set(),
    totals: { waiting: 0, running: 0, connected: 0 },
  };
  for (const fleet of fleets) connect(world, fleet, isScaled(fleet) ? fleet.host.pool.replicas : fleet.host.workers);
  return world;
}

function listSubmissions({ allocation }: World, assessments: readonly Assessment[]): ReplaySubmission[] {
  const arrivals = assessments.toSorted((a, b) => (a.request.startSeconds ?? 0) - (b.request.startSeconds ?? 0));
  const orders = new Map(arrivals.map((assessment, order) => [assessment, order]));
  return assessments.map((assessment) => {
    const { request, served, verdict } = assessment;
    return {
      request,
      served,
      // Only the workers that can be read take part.
      gaps: [],
      verdict,
      job: verdict === "feasible" ? buildJob(allocation.cluster, assessment) : undefined,
      atSeconds: instant(request.startSeconds ?? 0),
      durationSeconds: request.durationSeconds ?? Infinity,
      order: orders.get(assessment) ?? 0,
      waiting: 0,
      running: 0,
      started: 0,
      waitedSeconds: 0,
    };
  });
}

/** Everything that happens at one moment. Returns whether a pool grew. */
function step(world: World, queue: Queue): boolean {
  const { work, launches, seconds } = world;
  if (Math.min(nextSeconds(work), nextSeconds(launches)) <= seconds) {
    for (const agenda of [work, launches]) while (nextSeconds(agenda) <= seconds) agenda.pop()?.happen();
    serve(world, queue);
    for (const fleet of world.adaptive) wake(world, fleet);
  }
  let grew = false;
  for (const fleet of world.adaptive) if (nextTickSeconds(fleet) <= seconds) grew = tick(world, fleet) > 0 || grew;
  return grew;
}

export async function replay(
  pools: readonly Pool[],
  assessments: readonly Assessment[],
  progress?: Progress,
): Promise<History> {
  const world = buildWorld(pools, assessments);
  const { work, launches, totals, fleets, adaptive } = world;
  const { meter } = world.allocation.cluster;
  const submissions = listSubmissions(world, assessments);
  const queue: Queue = new Map();
  // A request that no worker can run still sits in the scheduler's backlog. One that cannot be judged is left out.
  for (const submission of submissions.filter((one) => !isUnjudged(one)).sort((a, b) => b.order - a.order))
    work.push({ seconds: submission.atSeconds, happen: () => enqueue(world, queue, submission) });
  const traces = { waiting: [], running: [], connected: [] };
  const history = (cutShort: boolean): History => ({
    submissions,
    fleets,
    traces,
    endSeconds: world.seconds,
    steps: meter.steps,
    cutShort,
  });
  let reported = 0;
  const growths = new Set<string>();
  let rescuedAt = "";
  while (meter.steps < MOST_STEPS) {
    const worked = nextSeconds(work) <= world.seconds;
    const grew = step(world, queue);
    if (worked || work.length > 0) {
      for (const { seen } of adaptive) seen.idleWorkerSeconds = 0;
      growths.clear();
      rescuedAt = "";
    }
    const sizes = (): string => adaptive.map((fleet) => `${fleet.connected}/${plannedIn(fleet)}`).join();
    if (totals.running === 0 && queue.size > 0 && rescuedAt !== (rescuedAt = `=${sizes()}`)) {
      if (await rescue(world, queue)) for (const fleet of adaptive) wake(world, fleet);
    }
    for (const name of ["waiting", "running", "connected"] as const) record(traces[name], world.seconds, totals[name]);
    for (const fleet of fleets)
      for (const name of ["connected", "busy"] as const) record(fleet.traces[name], world.seconds, fleet[name]);
    if (meter.steps > reported + STEPS_PER_REPORT) {
      reported = meter.steps;
      progress?.({ activity: `Replaying the timeline, at ${formatSeconds(world.seconds)}` });
    }
    // With work that can never start, Dask's rule may grow and shrink a pool for ever.
    const repeats = grew && work.length === 0 && growths.size === growths.add(sizes()).size;
    const next = Math.min(lowest(adaptive, nextTickSeconds), nextSeconds(work), nextSeconds(launches));
    if (next === Infinity || repeats) return history(false);
    if (next > world.seconds) for (const fleet of fleets) observe(world, fleet, next - world.seconds);
    world.seconds = Math.max(world.seconds, next);
    meter.steps += STEPS_PER_MOMENT + fleets.length * 2;
  }
  return history(true);
}
