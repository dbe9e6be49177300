import type { Amounts } from "../../carriers/kubernetes/amounts.js";
import type { KubeObject } from "../../carriers/kubernetes/objects.js";
import type { Occupant } from "../../model/pool.js";
import type { Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { ContainerLimits, Use } from "../container/topics.js";
import type { PodSet } from "./pods.js";

/** Each is checked as the API server would, and becomes a request for the nodes. */
export const POD_SET: Topic<PodSet> = { name: "kubernetes pod set", shared: true, asks: true };
/** A workload. It has pod sets if it asks for an accelerator, names a queue, or starts a pool or a request. */
export const WORKLOAD_OBJECT: Topic<KubeObject> = { name: "kubernetes workload", shared: true, asks: true };
/** The queues, flavors and cohorts of Kueue, and the queues and pod groups of Volcano. */
export const QUEUE_OBJECT: Topic<KubeObject> = { name: "kubernetes queue object", shared: true };
/** A printed pod that waits for a node. */
export const PENDING_POD: Topic<KubeObject> = { name: "kubernetes pending pod", shared: true };
/** A printed pod that holds room on a node. */
export const BOUND_POD: Topic<{ readonly node: string; readonly occupant: Occupant; readonly isLeaving: boolean }> = {
  name: "kubernetes bound pod",
  shared: true,
};
/** HorizontalPodAutoscalers and KEDA ScaledObjects, each under the name of the workload that it resizes. */
export const RESIZER: Topic<KubeObject> = { name: "kubernetes resizer", shared: true };
/** LimitRanges, ResourceQuotas, RuntimeClasses and DaemonSets. */
export const CLUSTER_OBJECT: Topic<KubeObject> = { name: "kubernetes cluster object", shared: true };
/** A file with a LimitRange that cannot be read, and that may give any container its defaults. */
export const UNREAD_LIMIT_RANGE: Topic<{ readonly at: Span }> = { name: "kubernetes unread limit range", shared: true };

export const RESOURCES_BLOCK: Topic<Amounts> = { name: "kubernetes resources block" };

/** What the processes of a pod's container are told to use, with that container's limits. */
export interface PodUsage {
  readonly use: Use;
  readonly limits: ContainerLimits;
}

export const POD_USAGE: Topic<PodUsage> = { name: "kubernetes pod usage", shared: true };
