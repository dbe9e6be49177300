import type { Pool } from "../../model/pool.js";
import type { Topic } from "../../model/topic.js";
import type { Entry } from "../../value/node.js";
import type {
  ClientUse,
  ClusterArguments,
  JobqueueCluster,
  PlainCluster,
  PodCluster,
  Resizing,
} from "./clusters/cluster.js";
import type { WorkerPods } from "./kubernetes/topics.js";
import type { ParsedDaskLaunch } from "./launch/launch.js";
import type { JobqueueJob, JobWorkers } from "./read/jobqueue/job.js";

/** A worker's command line with its variables, right or wrong. */
export const LAUNCH: Topic<ParsedDaskLaunch> = { name: "dask launch" };

export const JOBQUEUE_JOB: Topic<JobqueueJob> = { name: "dask jobqueue job" };

/** Pools whose resources come through Dask's configuration, where they add to those of the other layers. */
export const LAYERS: Topic<Pool> = { name: "dask config layers", shared: true };

/** A job's settings, with the workers that its script starts. */
export const JOB_WORKERS: Topic<JobWorkers> = { name: "dask job workers" };
export const CLUSTER_ARGUMENTS: Topic<ClusterArguments> = { name: "dask cluster arguments" };
export const CLIENT_USE: Topic<ClientUse> = { name: "dask client use" };

/** A block under `jobqueue` in Dask's config. */
export const JOBQUEUE_BLOCK: Topic<Entry> = { name: "dask jobqueue block", shared: true };
export const JOBQUEUE_CLUSTER: Topic<JobqueueCluster> = { name: "dask jobqueue cluster", shared: true };
export const POD_CLUSTER: Topic<PodCluster> = { name: "dask pod cluster", shared: true };
export const PLAIN_CLUSTER: Topic<PlainCluster> = { name: "dask plain cluster", shared: true };
/** A worker pod that clusters are made from: a classic `KubeCluster`'s, in its own file or Dask's config, or a gateway's. */
export const POD_TEMPLATE: Topic<{ readonly pods: WorkerPods; readonly inConfig: boolean }> = {
  name: "dask pod template",
  shared: true,
};

export const RESIZING: Topic<Resizing> = { name: "dask resizing" };
/** A worker's setting in `dask.config.set`, named by its whole dotted path. */
export const CONFIG_SETTING: Topic<Entry> = { name: "dask config setting" };
