// What Dask's readers record for the step that joins files.
import type { KubeObject } from "../../carriers/kubernetes/objects.js";
import type { PodSet } from "../../hosts/kubernetes/pods.js";
import { POOL, type Recorder } from "../../model/fact.js";
import type { Adapt, Pool } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import type { Located, Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { Entry } from "../../value/node.js";
import type { Job } from "./jobqueue/job.js";

/** An argument of `scale()` or `adapt()`. */
export interface ScaleAmount {
  readonly name: string;
  readonly unit: "workers" | "jobs" | "cores" | "memory";
  /** NaN if it cannot be read. Memory is in bytes. */
  readonly value: number;
  readonly at: Span;
}

export interface AdaptCall extends Readonly<Record<"minimum" | "maximum", readonly ScaleAmount[]>> {
  readonly timing: Omit<Adapt, "minimum" | "maximum">;
}

/** How a cluster is resized after it is made. */
export interface Scaling {
  readonly scales: readonly ScaleAmount[];
  readonly adapts: readonly AdaptCall[];
  /** The most workers that its program waits for. */
  readonly awaited?: Located<number>;
}

/** Identical pods that run Dask workers. */
export interface WorkerPods extends PodSet {
  /** The workers of one pod. */
  readonly pools: readonly Pool[];
}

/** A cluster that a program makes, whose workers may also depend on the project's other files. */
export type Cluster = Pick<Pool, "name" | "at" | "form"> & {
  /** Where its arguments are each one of a few literals: what it is with each. */
  readonly forms?: readonly Cluster[];
} &
  /** With no resources of their own, these get those of Dask's config. `requests` are those of a bare `Client()`. */
  (
    | { readonly pool: Pool; readonly requests?: readonly Request[] }
    /** What a job leaves out comes from the block of that name under `jobqueue`. It is undefined if it cannot be read. */
    | (Resizable & { readonly job: Job; readonly configName: string | undefined })
    /** A `KubeCluster` without pods of its own takes the worker template of Dask's config. */
    | (Resizable & { readonly pods: WorkerPods | undefined })
  );

export interface Resizable {
  /** The workers that it starts with; undefined if that is not known. */
  readonly start: number | undefined;
  readonly scaling: Scaling;
}

/** Worker pods that a manifest or a chart asks for, or a template that clusters are made from. */
export interface Workload {
  readonly pods: WorkerPods;
  /** A template is a gateway's, or a classic `KubeCluster`'s in its own file or in Dask's config. */
  readonly template?: "file" | "config";
}

export const CLUSTER: Topic<Cluster> = { name: "dask cluster", shared: true };
export const WORKLOAD: Topic<Workload> = { name: "dask workload", shared: true };
export const OPERATOR_OBJECT: Topic<KubeObject> = { name: "dask operator object", shared: true };
/** A block under `jobqueue` in Dask's config. */
export const JOBQUEUE_BLOCK: Topic<Entry> = { name: "dask jobqueue block", shared: true };
/** Pools whose resources come through Dask's configuration, where they add to those of the other layers. */
export const LAYERS: Topic<Pool> = { name: "dask config layers", shared: true };

export function addLayer(pool: Pool, recorder: Recorder): void {
  recorder.record(POOL, pool);
  recorder.record(LAYERS, pool);
}
