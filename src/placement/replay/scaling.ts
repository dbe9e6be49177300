// The two autoscalers, as functions of what they can see. Checked against distributed 2026.8.0 and dask-kubernetes.
import type { Adapt } from "../../model/pool.js";

/** All that Dask's scheduler looks at. What the tasks ask for is not part of it. */
interface SchedulerLoad {
  /** Running and waiting, and the sum of their durations. */
  readonly tasks: number;
  readonly taskSeconds: number;
  readonly workers: number;
  readonly idleWorkers: number;
  readonly threads: number;
}

/** Mirrors Scheduler.adaptive_target, without its rule about stored results. */
export function adaptiveTarget(workload: SchedulerLoad, targetDurationSeconds: number): number {
  const { tasks, taskSeconds, workers, idleWorkers, threads } = workload;
  const wanted = tasks > 0 ? Math.min(tasks, Math.ceil(taskSeconds / targetDurationSeconds - 1e-9) || 0) : 0;
  if (workers === 0) return tasks > 0 ? Math.max(1, wanted) : 0;
  const target = Math.ceil((wanted * workers) / threads);
  return target >= workers ? target : workers - idleWorkers;
}

/** Where the bounds conflict, Dask's loop obeys the minimum and the operator's the maximum. */
export function bounded(target: number, { loop, minimum, maximum }: Adapt): number {
  return loop === "dask" ? Math.max(minimum, Math.min(maximum, target)) : Math.min(maximum, Math.max(minimum, target));
}

/** What an autoscaler remembers between its ticks. */
export interface AutoscalerState {
  /** Workers that were first nominated for removal on one tick. */
  readonly nominated: readonly { readonly tick: number; readonly workers: number }[];
  readonly restsUntilTick: number;
}

export const FRESH: AutoscalerState = { nominated: [], restsUntilTick: 0 };

interface Tick {
  readonly tick: number;
  /** Within the bounds. */
  readonly target: number;
  /** Connected or starting. */
  readonly planned: number;
  /** Idle or starting. */
  readonly removable: number;
}

interface ScalingStep {
  /** Workers to add; negative to remove. */
  readonly change: number;
  readonly memory: AutoscalerState;
  /** When to look again if nothing else happens; Infinity if there is no need. */
  readonly nextTick: number;
}

/** Mirrors AdaptiveCore.recommendations: growth at once, removal after `wait_count` nominations in a row. */
function daskStep(
  { waitCount }: Adapt,
  memory: AutoscalerState,
  { tick, target, planned, removable }: Tick,
): ScalingStep {
  if (target >= planned)
    return { change: target - planned, memory: FRESH, nextTick: target > planned ? tick + 1 : Infinity };
  let unwanted = Math.min(planned - target, removable);
  const nominated = [];
  let change = 0;
  for (const earlier of [...memory.nominated, { tick, workers: Infinity }]) {
    const workers = Math.min(unwanted, earlier.workers);
    unwanted -= workers;
    if (tick - earlier.tick + 1 >= waitCount) change -= workers;
    else if (workers > 0) nominated.push({ tick: earlier.tick, workers });
  }
  const nextTick = change < 0 ? tick + 1 : (nominated[0]?.tick ?? Infinity) + Math.ceil(waitCount) - 1;
  return { change, memory: { ...memory, nominated }, nextTick };
}

const OPERATOR_INTERVAL_SECONDS = 5;
const OPERATOR_COOLDOWN_TICKS = 3;

/** Mirrors the operator's daskautoscaler_adapt: a shrink removes at most a quarter, and every change starts a rest. */
function operatorStep(
  { workersPerPod = 1 }: Adapt,
  memory: AutoscalerState,
  { tick, target, planned, removable }: Tick,
): ScalingStep {
  if (tick < memory.restsUntilTick) return { change: 0, memory, nextTick: memory.restsUntilTick };
  const pods = (workers: number): number => Math.floor(workers / workersPerPod);
  const change =
    Math.max(pods(target) - pods(planned), -Math.max(1, pods(planned / 4)), -pods(removable)) * workersPerPod;
  if (!change) return { change: 0, memory, nextTick: Infinity };
  const restsUntilTick = tick + OPERATOR_COOLDOWN_TICKS;
  return { change, memory: { ...memory, restsUntilTick }, nextTick: restsUntilTick };
}

export function scalingStep(adapt: Adapt, memory: AutoscalerState, tick: Tick): ScalingStep {
  const step = adapt.loop === "dask" ? daskStep(adapt, memory, tick) : operatorStep(adapt, memory, tick);
  // The workers that a pool starts with live for at least one interval.
  return tick.tick === 0 && step.change < 0 ? { change: 0, memory, nextTick: 1 } : step;
}

/** 0 turns Dask's loop off. */
export function intervalOf(adapt: Adapt): number {
  return adapt.loop === "operator" ? OPERATOR_INTERVAL_SECONDS : adapt.intervalSeconds;
}
