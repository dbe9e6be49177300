import type { Pool } from "../../../model/pool.js";
import type { Request } from "../../../model/request.js";
import type { Located, Span } from "../../../model/source.js";
import type { Entry, Mapping } from "../../../value/node.js";
import type { WorkerPods } from "../kubernetes/topics.js";
import type { JobqueueJob } from "../read/jobqueue/job.js";
import type { ScaleAmount, Scaling } from "./scaling.js";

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
  readonly family: "local" | "cuda" | "jobqueue" | "operator";
  readonly given: Mapping;
}

/** The sizes in a call of `Client` that joins a scheduler which is already there. */
export interface ClientSizes {
  readonly keys: readonly Entry[];
  readonly joins: Span;
  readonly by: "address" | "scheduler_file";
}

/** A cluster that the program makes and then leaves without work, or without workers. */
export type UnusedCluster = { readonly className: string; readonly at: Span; readonly client: Span } & (
  { readonly fault: "not-joined"; readonly variable: string } | { readonly fault: "not-scaled" }
);

/** A maximum of `adapt()`, beside the workers of one job. */
export interface JobMaximum {
  readonly bound: ScaleAmount;
  readonly workers: number;
  readonly perJob: Located<number>;
}

/** An amount that the cluster cannot turn into workers, or a wait for more workers than it has. */
export type ScalingFault =
  | { readonly kind: "unit"; readonly amount: ScaleAmount }
  | { readonly kind: "wait"; readonly awaited: Located<number>; readonly most: number; readonly cluster: Span };
