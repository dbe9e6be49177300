import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import type { PodSet } from "../../../hosts/kubernetes/pods.js";
import type { Pool } from "../../../model/pool.js";
import type { Located } from "../../../model/source.js";
import type { Topic } from "../../../model/topic.js";
import type { Node } from "../../../value/node.js";

/** Identical pods that run Dask workers. */
export interface WorkerPods extends PodSet {
  /** The workers of one pod. */
  readonly pools: readonly Pool[];
}

/** Worker pods, with the object that asks for them. Helm values have no object, and an incomplete object no pods. */
export interface DaskWorkload {
  readonly pods: WorkerPods | undefined;
  readonly object?: KubeObject;
  /** For a DaskWorkerGroup: the cluster that it joins. */
  readonly joins?: Located<string>;
}

export interface Autoscaler {
  readonly object: KubeObject;
  readonly cluster: Located<string>;
  /** Undefined if they are unusable. */
  readonly bounds: { readonly minimum: number; readonly maximum: number } | undefined;
}

/** The least and the most pods that the operator is told to keep. */
export interface AutoscalerBounds {
  readonly minimum: Located<number>;
  readonly maximum: Located<number>;
}

/** A worker block as it is written, and with what it inherits. */
export interface HelmWorker {
  readonly written: Node;
  readonly merged: Node;
}

/** One of `additional_worker_groups`, with the block that it inherits from. */
export interface HelmGroup {
  readonly group: Node;
  readonly worker: Node;
  readonly defaultReplicas: number;
}

/** An object of the operator, with the paths of the fields that it must have. */
export interface OperatorObject {
  readonly object: KubeObject;
  readonly paths: readonly (readonly string[])[];
}

/** A name that leads to no cluster, with the clusters and worker groups that there are. */
export interface UnknownCluster {
  readonly object: KubeObject;
  readonly cluster: Located<string>;
  readonly clusters: ReadonlyMap<string, readonly KubeObject[]>;
  readonly groups: ReadonlyMap<string, readonly KubeObject[]>;
}

/** A worker group of a cluster whose autoscaler scales only another. */
export interface UnscaledGroup {
  readonly group: KubeObject;
  readonly autoscaler: Autoscaler;
}

export const OPERATOR_OBJECT: Topic<OperatorObject> = { name: "dask operator object", shared: true };
export const WORKLOAD: Topic<DaskWorkload> = { name: "dask workload", shared: true };
export const AUTOSCALER: Topic<Autoscaler> = { name: "dask autoscaler", shared: true };

export const AUTOSCALER_BOUNDS: Topic<AutoscalerBounds> = { name: "dask autoscaler bounds" };
/** A DaskCluster or DaskJob. */
export const OPERATOR_CLUSTER: Topic<KubeObject> = { name: "dask operator cluster" };
/** An object that is no patch for another one of the run. */
export const STANDALONE_OBJECT: Topic<OperatorObject> = { name: "dask standalone object" };
export const UNKNOWN_CLUSTER: Topic<UnknownCluster> = { name: "dask unknown cluster" };
export const UNSCALED_GROUP: Topic<UnscaledGroup> = { name: "dask unscaled group" };
export const HELM_WORKER: Topic<HelmWorker> = { name: "dask helm worker" };
export const HELM_GROUP: Topic<HelmGroup> = { name: "dask helm group" };
