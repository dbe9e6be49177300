// The clusters that programs make, and how they are resized.
import type { Adapt, Pool } from "../../../model/pool.js";
import type { Request } from "../../../model/request.js";
import type { Located, Span } from "../../../model/source.js";
import type { Entry, Mapping } from "../../../value/node.js";
import type { WorkerPods } from "../kubernetes/topics.js";
import type { JobqueueJob } from "../read/jobqueue/job.js";

/** An argument of `scale()` or `adapt()`. */
export interface ScaleAmount {
  readonly name: string;
  readonly unit: "workers" | "jobs" | "cores" | "memory";
  /** Undefined if it cannot be read. Memory is in bytes. */
  readonly value: number | undefined;
  readonly at: Span;
}

interface AdaptCall {
  readonly timing: Omit<Adapt, "minimum" | "maximum">;
  readonly minimum: readonly ScaleAmount[];
  readonly maximum: readonly ScaleAmount[];
}

/** How a program resizes a cluster after making it. */
export interface Scaling {
  readonly scales: readonly ScaleAmount[];
  readonly adapts: readonly AdaptCall[];
  /** The most workers that the program waits for. */
  readonly awaited?: Located<number> | undefined;
}

/** What a cluster starts at a time: a batch job, a pod or one worker. A part that is not known is undefined. */
export interface ScaleStep {
  readonly workers: number | undefined;
  readonly cores?: number | undefined;
  readonly memory?: number | undefined;
}

/** NaN if it is not known. dask-jobqueue divides cores and memory by a job's, and `adapt()` takes that for workers. */
export function countBound(
  { unit, value = NaN }: ScaleAmount,
  step: ScaleStep,
  round: (exact: number) => number,
): number {
  if (unit === "workers") return value;
  return unit === "jobs" ? value * (step.workers ?? NaN) : round(value / (step[unit] ?? NaN));
}

/** The workers that `scale()` leads to: always whole steps. */
function workersAfter({ unit, value = NaN }: ScaleAmount, step: ScaleStep): number {
  return Math.ceil(unit === "jobs" ? value : value / (step[unit] ?? NaN)) * (step.workers ?? NaN);
}

/** How many workers a cluster has, given that it starts with `start` and may be resized afterwards. */
export function countWorkers(
  { scales, adapts }: Scaling,
  start: number | undefined,
  step: ScaleStep,
): Pick<Pool, "replicas" | "count" | "adapt"> {
  const first = Math.ceil((start ?? NaN) / (step.workers ?? NaN)) * (step.workers ?? NaN);
  const [only] = adapts;
  if (only && adapts.length === 1) {
    const minimum = Math.max(0, ...only.minimum.map((bound) => countBound(bound, step, Math.ceil)));
    const maximum = Math.min(...only.maximum.map((bound) => countBound(bound, step, Math.floor)));
    const adapt = { ...only.timing, minimum, maximum };
    if (minimum + maximum >= 0) return { replicas: Number.isNaN(first) ? minimum : first, count: undefined, adapt };
  }
  const sizes = scales.map((amount) => workersAfter(amount, step));
  const most = sizes.reduce((largest, size) => Math.max(largest, size), first);
  // A cluster that starts empty is scaled somewhere, even if we do not see where.
  if (Number.isSafeInteger(most) && most > 0 && !only) return { replicas: most, count: undefined };
  return { replicas: first || (step.workers ?? 1), count: "unknown" };
}

/** A cluster that a program makes, whose workers may also depend on the project's other files. */
interface PendingCluster {
  readonly name: string;
  readonly at: Span;
  /** The workers that it starts with; undefined if that is not known. */
  readonly start: number | undefined;
  readonly scaling: Scaling;
}

/** `SLURMCluster(…)` and its like. What it leaves out comes from a block under `jobqueue` in Dask's config. */
export interface JobqueueCluster extends PendingCluster {
  readonly job: JobqueueJob;
  /** The name of that block; undefined if it cannot be read. */
  readonly configName: string | undefined;
}

/** A `KubeCluster`. Without pods of its own it takes the worker template of Dask's config. */
export interface PodCluster extends PendingCluster {
  readonly pods: WorkerPods | undefined;
}

/** A program's own workers, to which it gives no resources. They still get those of Dask's config. */
export interface PlainCluster {
  readonly pool: Pool;
  /** For a `Client()` with no arguments, which starts them only if no scheduler is configured: its requests. */
  readonly requests?: readonly Request[];
}

/** The arguments of a call that makes a cluster. */
export interface ClusterArguments {
  readonly className: string;
  readonly given: Mapping;
}

/** What may be amiss between a client and a cluster. */
export type ClientUse =
  /** The client joins a scheduler that is already there, and is given sizes. */
  | {
      readonly kind: "sized";
      readonly keys: readonly Entry[];
      readonly joins: Span;
      readonly by: "address" | "scheduler_file";
    }
  /** The program makes a cluster, and then leaves it without work or without workers. */
  | ({ readonly className: string; readonly at: Span; readonly client: Span } & (
      { readonly kind: "not-joined"; readonly variable: string } | { readonly kind: "not-scaled" }
    ));

/** What may be amiss in how a cluster is resized. */
export type Resizing =
  /** The cluster cannot turn this amount into workers. */
  | { readonly kind: "unit"; readonly amount: ScaleAmount }
  /** The program waits for more workers than the cluster has. */
  | { readonly kind: "wait"; readonly awaited: Located<number>; readonly most: number; readonly cluster: Span }
  /** A maximum of `adapt()`, beside the workers of one job. */
  | {
      readonly kind: "maximum";
      readonly bound: ScaleAmount;
      readonly workers: number;
      readonly perJob: Located<number>;
    };
