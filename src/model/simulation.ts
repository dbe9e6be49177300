import type { KnownNeed } from "./assessment.js";
import type { PlacementVerdict, PoolLabel, ReportAssignment, RequestCopies } from "./assignment.js";
import { hasFleet, type Plan, type Resilience, type SinceBase } from "./planning.js";
import type { Pool } from "./pool.js";
import type { LintResult } from "./report.js";
import type { Request } from "./request.js";

/**
 * "total": there is too little of a resource. "fragmentation": there is enough, but not on one worker. "request": it
 * cannot run so many copies even alone. "unknown": it could not be judged.
 */
export type Cause = "total" | "fragmentation" | "request" | "unknown";

export interface Unplaced extends RequestCopies {
  readonly cause: Cause;
  readonly reasons: readonly string[];
}

/** Workers `first` to `last`, both included. */
export type WorkerRange = readonly [first: number, last: number];

export interface Headroom {
  /** How many more copies fit beside everything else. Null is no limit if it is exact, and otherwise unknown. */
  readonly headroom: number | null;
  /** It is proved that no more do. */
  readonly headroomExact: boolean;
}

export interface RequestOutcome extends RequestCopies, Partial<Headroom> {
  readonly placed: number;
  readonly where: readonly (PoolLabel & { readonly ranges: readonly WorkerRange[] })[];
  /** Spark: the tasks that one executor runs at once. */
  readonly tasksPerExecutor?: number;
  /** Spark's dynamic allocation: the executors that it may ask for, and those that fit beside everything else. */
  readonly growth?: { readonly maximum: number | null; readonly reaches: number | null; readonly exact: boolean };
}

export interface ResourceUse {
  readonly name: string;
  /** What one worker has. */
  readonly each: number;
  readonly used: number;
  /** On all the pool's workers; if they are unbounded, on those in use. */
  readonly total: number;
  /** Free on busy workers that no request can use any more. */
  readonly stranded: number;
}

/** `cards` consecutive cards of a worker, from number `card`, each of which several copies may share. */
export interface SharedCards {
  readonly card: number;
  readonly cards: number;
  /** Null for a plain `gpu` or `npu`. */
  readonly model: string | null;
  /** The part of each that is free, from 0 to 1. */
  readonly free: number;
  /** Null if the pool does not state its cards' memory. */
  readonly freeMB: number | null;
}

/** Copies of one request on a worker. */
export interface Holding extends RequestCopies {
  readonly bundle?: number;
  /** What they take of the worker, in the order of the pool's `resources`. */
  readonly uses: readonly number[];
}

/** Workers that hold the same. */
export interface WorkerGroup {
  readonly ranges: readonly WorkerRange[];
  readonly workers: number;
  readonly holds: readonly Holding[];
  readonly sharedCards: readonly SharedCards[];
}

export interface PoolUse extends PoolLabel {
  /** Null if it adapts without a maximum. */
  readonly workers: number | null;
  readonly adapts: boolean;
  readonly busyWorkers: number;
  readonly resources: readonly ResourceUse[];
  readonly groups: readonly WorkerGroup[];
}

export interface Placement {
  readonly verdict: PlacementVerdict;
  /** Why the verdict is unknown, and what it leaves out. */
  readonly reasons: readonly string[];
  /** Whether taking the requests in order, each on the first worker with room, places them all. */
  readonly firstComeFits: boolean;
  /** What that would leave waiting, of the requests that can run. */
  readonly firstComeWaiting: readonly RequestCopies[];
  readonly assignments: readonly ReportAssignment[];
  readonly unplaced: readonly Unplaced[];
  /** It is proved that no placement leaves fewer replicas over. */
  readonly leastUnplaced: number;
  /** Changes that were each confirmed by simulating again. Any one of them is enough, unless it says otherwise. */
  readonly remedies: readonly string[];
  readonly requests: readonly RequestOutcome[];
  readonly usage: readonly PoolUse[];
  /** Only if `lose` was asked. */
  readonly resilience?: Resilience;
}

/** A count that holds from each time until the next. */
export type Series = readonly (readonly [seconds: number, count: number])[];

export interface RequestHistory extends RequestCopies {
  readonly neverRan: number;
  readonly atSeconds: number;
  /** When its first and its last copy started; null if none did. */
  readonly startSeconds: number | null;
  readonly lastStartSeconds: number | null;
  /** Null if no copy ends. */
  readonly endSeconds: number | null;
  readonly maxWaitSeconds: number;
}

export type NoteKind =
  | "never-ran"
  | "scaling-lag"
  | "idle-workers"
  | "held-by-maximum"
  | "above-maximum"
  | "uneven-load"
  | "resource-blind"
  | "no-duration"
  | "unknown"
  | "cut-short";

export interface TimelineNote {
  readonly kind: NoteKind;
  readonly message: string;
  readonly cluster?: string;
}

export interface PoolHistory extends PoolLabel {
  /** Connected workers, and those of them that hold work. */
  readonly workers: Series;
  readonly busy: Series;
}

export interface Timeline {
  /** From 0 until the last copy ends. */
  readonly makespanSeconds: number;
  /** Until the pools have stopped changing as well. */
  readonly endSeconds: number;
  readonly peakWorkers: number;
  readonly workerSeconds: number;
  readonly maxWaitSeconds: number;
  readonly meanWaitSeconds: number;
  /** Copies that never started. */
  readonly neverRan: number;
  readonly workers: Series;
  readonly running: Series;
  readonly waiting: Series;
  readonly pools: readonly PoolHistory[];
  readonly requests: readonly RequestHistory[];
  readonly notes: readonly TimelineNote[];
}

export interface Simulation {
  readonly placement: Placement;
  /** Only where some request has a duration. */
  readonly timeline?: Timeline;
  /** Only if it was asked for. */
  readonly plan?: Plan;
  /** The changes to the files under which all of it holds, in words. */
  readonly whatIf?: readonly string[];
  /** Only with a base revision. */
  readonly sinceBase?: SinceBase;
}

export type SimulationResult = LintResult & Simulation;

/** Whether something was left unplaced or, with durations, never ran. */
export function leavesWork({ placement, timeline }: Simulation): boolean {
  return timeline ? timeline.neverRan > 0 : placement.unplaced.length > 0;
}

/**
 * Whether the answer to the main question is no: is it no worse than the base, is there a plan, or else does
 * everything run and survive the loss?
 */
export function fails(simulation: Simulation): boolean {
  if (simulation.sinceBase) return simulation.sinceBase.worse;
  if (simulation.plan) return !hasFleet(simulation.plan);
  return leavesWork(simulation) || (simulation.placement.resilience?.verdict ?? "feasible") !== "feasible";
}

/** `0.25s`, `1m 30s`, `2h 5m`. */
export function formatSeconds(seconds: number): string {
  if (seconds < 59.95) return `${Number(seconds.toPrecision(3))}s`;
  const whole = Math.round(seconds);
  const [large, small, size, part] =
    whole < 3600
      ? (["m", "s", 60, 1] as const)
      : whole < 172_800
        ? (["h", "m", 3600, 60] as const)
        : (["d", "h", 86_400, 3600] as const);
  const rest = Math.floor((whole % size) / part);
  return `${Math.floor(whole / size)}${large}${rest > 0 ? ` ${rest}${small}` : ""}`;
}

/** A change to the pools or the requests that was confirmed by placing everything again. */
export type Remedy =
  | { readonly kind: "add-workers"; readonly pools: readonly { readonly pool: Pool; readonly added: number }[] }
  | { readonly kind: "raise-resource"; readonly pool: Pool; readonly name: string; readonly amount: number }
  | { readonly kind: "raise-threads"; readonly pool: Pool; readonly amount: number }
  /** `smaller` is the request after the change, and `need` has its new amount or, with `heapMiB`, follows from that. */
  | {
      readonly kind: "ask-for-less";
      readonly request: Request;
      readonly smaller: Request;
      readonly need: KnownNeed;
      readonly heapMiB?: number;
    }
  /** A request with no replicas is left out. */
  | { readonly kind: "run-fewer"; readonly cuts: readonly { readonly request: Request; readonly replicas: number }[] };

/** What a remedy is judged by where requests have durations. */
export type TimelineScore = Pick<Timeline, "neverRan" | "makespanSeconds" | "maxWaitSeconds">;

export interface Suggestion {
  readonly remedy: Remedy;
  /** The requests that it does not help. */
  readonly stillUnplaced: readonly Request[];
  readonly effect?: { readonly before: TimelineScore; readonly after: TimelineScore };
  readonly cluster?: string;
}

/** A placement whose remedies are not yet put into words. */
export interface RawPlacement extends Omit<Placement, "remedies"> {
  readonly remedies: readonly Suggestion[];
}
