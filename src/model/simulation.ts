import type { LintResult } from "./report.js";

export type PlacementVerdict = "feasible" | "infeasible" | "unknown";

/** A request, told apart from others of its name by where it is written. */
export interface RequestLabel {
  readonly request: string;
  readonly path: string;
  readonly line: number;
  /** The config's cluster in which it was placed. */
  readonly cluster?: string;
}

/** `replicas` copies on each of `workers` consecutive workers of a pool, from index `worker`. */
export interface ReportAssignment extends RequestLabel {
  readonly pool: string;
  readonly poolPath: string;
  readonly worker: number;
  readonly workers: number;
  readonly replicas: number;
  /** The cards that these copies use on each worker, numbered from 0 in the order of the pool's models. */
  readonly cards: readonly number[];
  /** For a resource group: the index of the bundle. */
  readonly bundle?: number;
}

/**
 * "total": there is too little of a resource. "fragmentation": there is enough, but not on one worker. "request": it
 * cannot run so many copies even alone. "unknown": it could not be judged.
 */
export type Cause = "total" | "fragmentation" | "request" | "unknown";

export interface Unplaced extends RequestLabel {
  readonly replicas: number;
  readonly cause: Cause;
  readonly reasons: readonly string[];
}

/** Workers `first` to `last`, both included. */
export type WorkerRange = readonly [first: number, last: number];

export interface RequestOutcome extends RequestLabel {
  readonly replicas: number;
  readonly placed: number;
  readonly where: readonly { readonly pool: string; readonly ranges: readonly WorkerRange[] }[];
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

/** Workers that hold the same. */
export interface WorkerGroup {
  readonly ranges: readonly WorkerRange[];
  readonly workers: number;
  /** `uses` is what those copies take of one worker, in the order of the pool's `resources`. */
  readonly holds: readonly {
    readonly request: string;
    readonly bundle?: number;
    readonly replicas: number;
    readonly uses: readonly number[];
  }[];
}

export interface PoolUse {
  readonly pool: string;
  readonly cluster?: string;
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
  readonly assignments: readonly ReportAssignment[];
  readonly unplaced: readonly Unplaced[];
  /** Changes that were each confirmed by simulating again. Any one of them is enough, unless it says otherwise. */
  readonly remedies: readonly string[];
  readonly requests: readonly RequestOutcome[];
  readonly usage: readonly PoolUse[];
}

/** A count that holds from each time until the next. */
export type Series = readonly (readonly [seconds: number, count: number])[];

export interface RequestHistory extends RequestLabel {
  readonly replicas: number;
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
  readonly requests: readonly RequestHistory[];
  readonly notes: readonly TimelineNote[];
}

export interface Simulation {
  readonly placement: Placement;
  /** Only where some request has a duration. */
  readonly timeline?: Timeline;
}

export type SimulationResult = LintResult & Simulation;

/** Whether something was left unplaced or, with durations, never ran. */
export function leavesWork({ placement, timeline }: Simulation): boolean {
  return timeline ? timeline.neverRan > 0 : placement.unplaced.length > 0;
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
