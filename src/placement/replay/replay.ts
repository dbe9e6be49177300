import type { Assessment } from "../../model/assessment.js";
import type { Progress } from "../../model/planning.js";
import type { Pool } from "../../model/pool.js";
import { formatSeconds } from "../../model/simulation.js";
import { emptyAllocation } from "../pack/allocation.js";
import { buildCluster } from "../pack/cluster.js";
import { buildJob } from "../pack/job.js";
import { emptyAgenda, type Fleet, instant, plannedIn, type ReplaySubmission, type World } from "./state.js";
import { connect, buildFleet, nextTickSeconds, observe, tick, wake } from "./fleet.js";
import { enqueue, type Queue, rescue, serve } from "./queue.js";

export type Trace = [seconds: number, count: number][];

/** The record of one cluster's replay. */
export interface History {
  readonly submissions: readonly ReplaySubmission[];
  readonly fleets: readonly Fleet[];
  readonly traces: Readonly<Record<keyof World["totals"], Trace>>;
  /** By fleet. */
  readonly poolTraces: readonly Readonly<Record<"connected" | "busy", Trace>>[];
  readonly endSeconds: number;
  readonly steps: number;
  /** True if the replay ran out of steps before it ended. */
  readonly cutShort: boolean;
}

const MOST_STEPS = 600_000_000;
const STEPS_PER_REPORT = 5_000_000;
const STEPS_PER_MOMENT = 500;

function isScaled({ host }: { readonly host: { readonly pool: Pool } }): boolean {
  return (host.pool.adapt?.loop ?? "other") !== "other";
}

function buildWorld(pools: readonly Pool[], assessments: readonly Assessment[]): World {
  const cluster = buildCluster(pools, assessments, "sure");
  const fleets = cluster.hosts.map(buildFleet);
  const world: World = {
    allocation: { ...emptyAllocation(cluster), runs: cluster.hosts.map(() => []) },
    fleets,
    adaptive: fleets.filter(isScaled),
    work: emptyAgenda(),
    launches: emptyAgenda(),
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

export function record(trace: Trace, seconds: number, count: number): void {
  if (trace.at(-1)?.[0] === seconds) trace.pop();
  if (trace.at(-1)?.[1] !== count) trace.push([seconds, count]);
}

/** Everything that happens at one moment. Returns whether a pool grew. */
function step(world: World, queue: Queue): boolean {
  const { work, launches, seconds } = world;
  const settle = (): void => {
    work.runUntil(seconds);
    launches.runUntil(seconds);
    serve(world, queue);
    for (const fleet of world.adaptive) wake(world, fleet);
  };
  if (Math.min(work.nextSeconds(), launches.nextSeconds()) <= seconds) settle();
  let grew = false;
  for (const fleet of world.adaptive) if (nextTickSeconds(fleet) <= seconds) grew = tick(world, fleet) > 0 || grew;
  return grew;
}

/** A discrete-event replay: requests arrive, queue, run and end, while adaptive pools follow their autoscalers. */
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
  for (const submission of submissions.filter(({ verdict }) => verdict === "feasible" || verdict === "infeasible")) {
    work.add(submission.atSeconds, () => enqueue(world, queue, submission));
  }
  const traces = { waiting: [], running: [], connected: [] };
  const poolTraces = fleets.map(() => ({ connected: [], busy: [] }));
  const history = (cutShort: boolean): History => ({
    submissions,
    fleets,
    traces,
    poolTraces,
    endSeconds: world.seconds,
    steps: meter.steps,
    cutShort,
  });
  let reported = 0;
  const growths = new Set<string>();
  let rescuedAt = "";
  while (meter.steps < MOST_STEPS) {
    const worked = work.nextSeconds() <= world.seconds;
    const grew = step(world, queue);
    if (worked || work.size() > 0) {
      for (const { seen } of adaptive) seen.idleWorkerSeconds = 0;
      growths.clear();
      rescuedAt = "";
    }
    const sizes = (): string => adaptive.map((fleet) => `${fleet.connected}/${plannedIn(fleet)}`).join();
    if (totals.running === 0 && queue.size > 0 && rescuedAt !== (rescuedAt = `=${sizes()}`)) {
      if (await rescue(world, queue)) for (const fleet of adaptive) wake(world, fleet);
    }
    for (const name of ["waiting", "running", "connected"] as const) record(traces[name], world.seconds, totals[name]);
    for (const { host, connected, busy } of fleets) {
      record(poolTraces[host.index]?.connected ?? [], world.seconds, connected);
      record(poolTraces[host.index]?.busy ?? [], world.seconds, busy);
    }
    if (meter.steps > reported + STEPS_PER_REPORT) {
      reported = meter.steps;
      progress?.({ activity: `Replaying the timeline, at ${formatSeconds(world.seconds)}` });
    }
    // With work that can never start, Dask's rule may grow and shrink a pool for ever.
    const repeats = grew && work.size() === 0 && growths.size === growths.add(sizes()).size;
    const next = adaptive.reduce(
      (first, fleet) => Math.min(first, nextTickSeconds(fleet)),
      Math.min(work.nextSeconds(), launches.nextSeconds()),
    );
    if (next === Infinity || repeats) return history(false);
    if (next > world.seconds) for (const fleet of fleets) observe(world, fleet, next - world.seconds);
    world.seconds = Math.max(world.seconds, next);
    meter.steps += STEPS_PER_MOMENT + fleets.length * 2;
  }
  return history(true);
}
