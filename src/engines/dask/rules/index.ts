// Dask's rules. The readers and their tables report most of them, so only those on worker files have a check.
import {
  ADAPT_BOUNDS,
  ADAPT_DURATION,
  ADAPT_UNBOUNDED,
  type AdaptBounds,
  DASK_CONFIG,
} from "../../../formats/topics.js";
import { parseDuration } from "../../../model/duration.js";
import type { AnyRule, Rule } from "../../../model/finding.js";
import type { Span } from "../../../model/source.js";
import { quote } from "../../../model/wording.js";
import { describe, type Entry, scalarValue, valueSpan } from "../../../value/node.js";
import { findIgnoredKeys } from "../keys.js";

const RESOURCES_VARIABLE = "DASK_DISTRIBUTED__WORKER__RESOURCES";

const daskAdaptBounds: Rule<AdaptBounds> = {
  id: "dask-adapt-bounds",
  on: ADAPT_BOUNDS,
  severity: "error",
  summary: "An adaptive minimum above the maximum",
  explanation:
    "Dask 2026.8.0 does not compare the two. It lowers its target to the maximum and then raises it to the " +
    "minimum, so the minimum wins and the pool stays above its maximum for good.",
  *check({ minimum, maximum, unit = "workers" }) {
    if (minimum.value <= maximum.value) return;
    yield {
      at: minimum.at,
      message: `the minimum (${minimum.value}) is above the maximum (${maximum.value}), so Dask would keep ${minimum.value} ${unit}`,
      related: [{ at: maximum.at, message: "this is never obeyed" }],
      help: "swap the two, or raise the maximum",
    };
  },
};

const daskAdaptUnbounded: Rule<Span> = {
  id: "dask-adapt-unbounded",
  on: ADAPT_UNBOUNDED,
  severity: "warning",
  summary: "Adaptive scaling with no maximum",
  explanation:
    "Dask 2026.8.0 sizes the pool by its backlog, in one step, and takes no account of resources: 1000 tasks that " +
    "no worker could run asked for 50 workers. Only the maximum bounds the cost.",
  check: (at) => [
    { at, message: "this pool adapts with no maximum, so it can grow without limit", help: "set a maximum" },
  ],
};

const daskAdaptDuration: Rule<Entry> = {
  id: "dask-adapt-duration",
  on: ADAPT_DURATION,
  severity: "error",
  fixable: "unsafe",
  summary: "An adaptive interval, target duration or start-up delay that Dask refuses or misreads",
  explanation:
    "Dask 2026.8.0 reads one number and one unit, and seconds if there is no unit. It refuses 1h30m, reads .5s as " +
    "1.5 seconds, takes an interval of 0 to mean no adapting at all, and divides by the target duration.",
  *check(entry) {
    const value = scalarValue(entry.value);
    const seconds = parseDuration(value);
    const at = valueSpan(entry);
    const name = quote(entry.name);
    if (seconds === undefined) {
      const message = `${name} must be a duration, but it is ${describe(entry.value)}`;
      yield { at, message, help: "write one number and one unit, such as 500ms, 5s or 90m" };
    } else if (typeof value === "string" && value.trim().startsWith(".")) {
      const message = `Dask reads ${quote(value)} as ${quote(`1${value.trim()}`)}`;
      yield { at, message, severity: "warning", help: `write 0${value.trim()}` };
    } else if (seconds === 0 && entry.name === "interval") {
      yield {
        at,
        message: "an interval of 0 turns adapting off",
        severity: "warning",
        help: "write a duration such as 1s",
      };
    } else if (seconds === 0 && entry.name.startsWith("target")) {
      yield { at, message: `${name} is 0, and Dask divides by it`, help: "write a duration such as 5s" };
    }
  },
};

export const RULES: readonly AnyRule[] = [
  daskAdaptBounds,
  daskAdaptUnbounded,
  daskAdaptDuration,
  {
    id: "dask-worker-arguments",
    severity: "error",
    fixable: "unsafe",
    summary: "An unknown option, a stray argument or a pair of options that `dask worker` refuses",
    explanation:
      "`dask worker` exits on an option that it does not know, and takes one argument besides its options: the " +
      "scheduler's address. `--resources` takes one argument, so in `--resources A=1 B=2` the `B=2` is left over. " +
      "Nothing splits the items of a container's `args`, so the item `--resources GPU=1` is an unknown option. " +
      "dask-jobqueue does the opposite: it joins `worker-extra-args` into a shell line without quotes. `--no-nanny` and " +
      "`--listen-address` allow only one process. With `--preload`, unknown options are left to the module. " +
      "An option that is near no known one may be newer, and is a warning. `dask cuda worker`, `dask ssh` and `dask-mpi` " +
      "are checked likewise. " +
      "Checked against distributed 2026.8.0.",
  },
  {
    id: "dask-worker-values",
    severity: "error",
    fixable: "unsafe",
    summary: "A thread count, process count, memory limit or duration that `dask worker` refuses",
    explanation:
      "`--nthreads` and `--nworkers` take whole numbers, so `1.5` and `500m` stop the worker. `--memory-limit` takes a " +
      "size, a fraction, 0 or `auto`, but not `50%` or `none`. A duration is one number and one unit: `1h30m` is " +
      "refused. The Dask Helm chart passes `resources.limits.cpu` on as `--nthreads` unless `threads_per_worker` is " +
      "set, so a limit of `500m` makes every worker pod crash. Checked against distributed 2026.8.0 and the chart " +
      "for Dask 2025.11.0.",
  },
  {
    id: "dask-removed-option",
    severity: "error",
    fixable: "unsafe",
    summary: "An option that this version of `dask worker` does not have, such as `--nprocs`",
    explanation:
      "`--nprocs` became `--nworkers`, the `--bokeh` options became `--dashboard` options, and `--reconnect` is gone. " +
      "Today's worker exits on each of them. Checked against distributed 2026.8.0, and against its history for the dates.",
    versions:
      "An error from Dask 2022.10.0, and no finding before that. With no version known, it is an error in `dask worker`, " +
      "which is no older, and a warning in `dask-worker`. " +
      "Before 2022.2.0, `--nworkers` is a warning.",
  },
  {
    id: "dask-resources-flag",
    severity: "error",
    fixable: "unsafe",
    summary: "A `--resources` value that is not a list of `name=number` items",
    explanation:
      "The worker splits the value at commas and whitespace, splits each item at `=`, and reads the amount with " +
      "Python's `float`. It exits on `GPU`, `GPU = 1`, `MEM=4GB` and `A=1;B=1`. No shell reads a container's `args`, so " +
      "quote characters inside an item reach the worker and stop it too. Checked against distributed 2026.8.0.",
  },
  {
    id: "dask-resources-replaced",
    severity: "warning",
    summary: "A worker's resource that another one, or a later `--resources`, replaces",
    explanation:
      "Nothing adds up. Of several `--resources` options the worker keeps the last, of a name that is repeated inside " +
      "one it keeps the last, and the option replaces every resource from variables and config files. In a variable's dict, " +
      "of names that differ only in hyphens and underscores it keeps the first. " +
      "Checked against distributed 2026.8.0.",
  },
  {
    id: "dask-memory-limit-unit",
    severity: "error",
    fixable: "unsafe",
    summary: "A `--memory-limit` or `memory_limit` that is only a few bytes, or that means all the memory",
    explanation:
      "A bare number above 1 is bytes, so with `--memory-limit 4` the worker is over its limit from the start and runs " +
      "no task. A bare number up to 1 is a share of the machine's memory, so `1` is all of it and not 1 GB; that is a " +
      "warning. No limit is written as 0: with `-1` every task fails. Checked against distributed 2026.8.0.",
  },
  {
    id: "dask-env-resources",
    severity: "error",
    summary: "A resources variable that does not give Dask a mapping of names to amounts",
    explanation:
      `Dask reads \`${RESOURCES_VARIABLE}\` as a Python literal, and the worker does not start unless that is a dict: ` +
      "the `GPU=1` of `--resources` is not one, and neither is `{GPU: 1}`. In a variable for one resource, a dot or a " +
      "double underscore in the name starts a nested mapping, so the resource is lost. Checked against dask 2026.8.0.",
  },
  {
    id: "dask-env-lowercased",
    severity: "warning",
    summary: "A resource whose name has capitals in a variable's name, where Dask lower-cases it",
    explanation:
      `Dask lower-cases the names of its variables, so \`${RESOURCES_VARIABLE}__GPU=1\` offers \`gpu\`. The scheduler ` +
      "compares names exactly, and a task that asks for `GPU` waits for ever. Names inside a dict value keep their " +
      "case, as do those of `--resources`. Checked against dask 2026.8.0.",
  },
  {
    id: "dask-env-ignored",
    severity: "warning",
    fixable: "unsafe",
    summary: "A variable that looks as if it set a resource, and that Dask does not read",
    explanation:
      `Dask turns each double underscore of a variable's name into a level of its configuration, and finds resources ` +
      `only under \`${RESOURCES_VARIABLE}\`. With single underscores, or with a level left out, the variable sets a key ` +
      "that nothing reads. Checked against dask 2026.8.0.",
  },
  {
    id: "dask-jobqueue-values",
    severity: "error",
    fixable: "unsafe",
    summary: "Cores, memory, processes or extra arguments with which dask-jobqueue starts no usable worker",
    explanation:
      "`cores` and `memory` are the totals of one job. A bare `memory: 16` is 16 bytes, and counts must not be in " +
      "quotes. `worker-extra-args`, the directives and the prologue must be lists: a string is taken one character at a " +
      "time. LSF's `mem` is a number of bytes. A call that gives only one of `cores` and `memory` gets a warning, since a " +
      "config outside the project may give the other. " +
      "Checked against dask-jobqueue as of October 2025.",
  },
  {
    id: "dask-jobqueue-processes",
    severity: "warning",
    summary: "A job whose processes do not divide its cores, or get too little of its memory",
    explanation:
      "Each process gets `cores / processes` threads, rounded down, so 10 cores in 4 processes leave 2 idle. With more " +
      "processes than cores that is `--nthreads 0`, and the worker then counts the CPUs itself, which may be all of " +
      "the node's. `memory` is divided in the same way, and a share under 100 MB is too little to run a task. " +
      "Checked against dask-jobqueue as of October 2025.",
  },
  {
    id: "dask-jobqueue-ignored",
    severity: "warning",
    fixable: "unsafe",
    summary: "A key about a job's workers that dask-jobqueue does not read",
    explanation:
      "dask-jobqueue looks up the keys that it knows and passes over the rest, and it has no `resources` key. `extra` is " +
      "the old name of `worker-extra-args`, and counts only while that is empty. Checked against dask-jobqueue as of " +
      "October 2025.",
  },
  {
    id: "dask-jobqueue-directives",
    severity: "warning",
    summary: "A job's cores or memory that disagree with its batch directives",
    explanation:
      "`cores` and `memory` size the workers. `job_cpu`, `job_mem`, `resource_spec`, `ncpus`, `mem` and " +
      "`job_extra_directives` change only what the batch system is asked for, so the workers can outgrow their job, or use little of it. " +
      "The workers run on the job's first node alone. An SGE job gets one slot unless it names a parallel environment, " +
      "and its memory is for each slot. `memory` becomes SLURM's `--mem`, which excludes `--mem-per-cpu` and " +
      "`--mem-per-gpu`; that is an error where the call itself shows it. Checked against the scripts that " +
      "dask-jobqueue 0.9.0 writes; no batch system was run.",
  },
  {
    id: "dask-adapt-below-job",
    severity: "warning",
    summary: "An adaptive maximum below the workers of one batch job",
    explanation:
      "`maximum` counts worker processes, and a job starts all of its own at once. With fewer allowed than that, the " +
      "cluster submits a job, finds too many workers and cancels it, over and over. `maximum_cores` and `maximum_memory` " +
      "are divided by a whole job's, and the result is then taken for workers. Checked against dask-jobqueue 0.9.0 and " +
      "distributed 2026.8.0.",
  },
  {
    id: "dask-cluster-arguments",
    severity: "error",
    fixable: "unsafe",
    summary: "A size that a cluster's class refuses, ignores or misreads",
    explanation:
      "Each of Dask's cluster classes has its own names for workers, threads and memory, and fails on another's: " +
      "`LocalCluster` has no `memory`, and `SLURMCluster` no `memory_limit` or `resources`. An argument that is near no known one may be newer, and is a warning. What is accepted and does " +
      "something else is a warning: `LocalCluster` overwrites `nthreads` and takes `processes` for a switch, and " +
      "`KubeCluster` drops its sizes beside `custom_cluster_spec`. Fargate has only some pairs of CPU units and " +
      "memory. Checked against distributed 2026.8.0 and dask-jobqueue 0.9.0; the other packages were only read.",
  },
  {
    id: "dask-client-sizes",
    severity: "error",
    summary: "Sizes for workers, given to a `Client` that joins a running cluster",
    explanation:
      "`Client` hands `n_workers`, `memory_limit` and the like to the `LocalCluster` that it starts when it has nothing " +
      "to join. Beside an address or a cluster object it raises ValueError. Beside `scheduler_file` it drops them without " +
      "a word, which is a warning. Checked against distributed 2026.8.0.",
  },
  {
    id: "dask-cluster-unused",
    severity: "warning",
    summary: "A cluster that the program's client does not join, or that is never given workers",
    explanation:
      "A `Client` with no address starts a local cluster of its own, whatever other cluster the program has made. A " +
      "dask-jobqueue cluster submits no job until `n_workers`, `scale()` or `adapt()` asks for one, so tasks wait for " +
      "ever. Checked against distributed 2026.8.0 and dask-jobqueue 0.9.0.",
  },
  {
    id: "dask-scaling",
    severity: "error",
    fixable: "unsafe",
    summary:
      "A `scale()` or `adapt()` with a wrong argument or that cannot work out its workers, or a wait for more than it gives",
    explanation:
      "To scale by cores or by memory, a dask-jobqueue cluster looks at its own call's `cores` or `memory`, and fails if " +
      "only the config has them. `wait_for_workers(n)` blocks until n workers are connected, so a cluster that never has " +
      "that many hangs there; that is a warning, since others may join it. Checked against dask-jobqueue 0.9.0 and " +
      "distributed 2026.8.0.",
  },
  {
    id: "dask-config-set",
    severity: "warning",
    fixable: "unsafe",
    summary: "A worker's size or memory in `dask.config.set`, under a key that Dask does not read",
    explanation:
      "`dask.config.set` stores any key without complaint. There is none for a worker's memory limit or threads, which " +
      "are arguments of the cluster, and the memory thresholds are only under `distributed.worker.memory`. Checked " +
      "against distributed 2026.8.0.",
  },
  {
    id: "dask-config-key",
    severity: "warning",
    fixable: "unsafe",
    summary: "A worker, memory or adaptive key that is misspelt, or a section that sits where Dask does not look",
    explanation:
      "Dask 2026.8.0 loads any key without complaint, and reads only the exact nested paths that it knows, so a " +
      "setting under distributed.workers, or a dashboard section outside distributed, changes nothing. Hyphens and " +
      "underscores are alike. Old root-level names such as allowed-failures still work, and other tools' sections " +
      "are left alone. The fix is unsafe because the setting then takes effect.",
    on: DASK_CONFIG,
    check: findIgnoredKeys,
  },
  {
    id: "dask-gateway-key",
    severity: "warning",
    fixable: "unsafe",
    summary: "A size in dask-gateway's Helm values or Python config under a name that it does not read",
    explanation:
      "The chart takes sizes from `gateway.backend.worker` and `gateway.backend.scheduler`, as `cores` and `memory` with " +
      "a `request` and a `limit` each. The names of the server's own settings, such as `worker_cores`, are no keys of " +
      "it. Older charts pass over such a key, so workers keep 1 core and 2 GiB; newer ones refuse the values. Under daskhub they all belong in `dask-gateway`. Follows the " +
      "chart's templates and schema, which were read and not run.",
  },
  {
    id: "dask-gateway-size",
    severity: "error",
    fixable: "unsafe",
    summary: "Cores or memory in dask-gateway's Helm values or Python config with which no worker starts",
    explanation:
      "These are not Kubernetes quantities. Cores are a plain number, so `500m` and a number in quotes are refused. Memory " +
      "is bytes, or a number with `K`, `M`, `G` or `T`, so `4Gi` and `4GB` are refused. Kubernetes refuses a request above " +
      "its limit. A limit below the default request, of 1 core and 2 GiB, is a warning, since another values file may " +
      "lower that. An option's default must lie between its `min` and `max`. Follows the source of dask-gateway-server, which was read and not run.",
  },
  {
    id: "dask-gateway-cap",
    severity: "warning",
    summary: "A dask-gateway cap on each cluster that leaves no room for a worker",
    explanation:
      "`cluster_max_cores` and `cluster_max_memory` count the scheduler too. If it and one worker do not fit, the " +
      "gateway starts the cluster with a limit of 0 workers, or not at all. Follows the source of dask-gateway-server, " +
      "which was read and not run.",
  },
];

export const KUBERNETES_RULES: readonly AnyRule[] = [
  {
    id: "k8s-missing-field",
    severity: "error",
    crossFile: true,
    summary: "An object of the Dask operator without its pods, its cluster or its bounds",
    explanation:
      "The operator's schemas require a worker block with a pod `spec`, a scheduler with its `spec` and `service`, a DaskJob's `job`, the `cluster` of a DaskWorkerGroup, and the " +
      "`cluster`, `minimum` and `maximum` of a DaskAutoscaler. An object is taken for a Kustomize patch, and left " +
      "alone, if its path has `patch`, `overlays/` or `components/` in it. So is one that shares its kind and name with a " +
      "complete one, unless it has a whole container and no other file names its own. Follows the schemas of kubernetes.dask.org/v1.",
  },
  {
    id: "k8s-cluster-name",
    severity: "error",
    summary: "A DaskCluster or DaskJob whose name the operator refuses",
    explanation:
      "The operator starts a cluster only if its name is at most 53 lower-case letters, digits and inner hyphens. It " +
      "refuses dots, although its own error message allows them. A DaskJob's cluster takes the job's name. Follows " +
      "`validation.py` of dask-kubernetes as of July 2025.",
  },
  {
    id: "k8s-autoscaler-bounds",
    severity: "error",
    summary: "A DaskAutoscaler whose minimum is above its maximum",
    explanation:
      "Nothing compares the two bounds. The operator raises its target to `minimum` and then lowers it to `maximum`, " +
      "so the cluster stays at the maximum and never scales. Dask's own `adapt()` does the opposite. Follows " +
      "`controller.py` of dask-kubernetes as of July 2025.",
  },
  {
    id: "k8s-unknown-cluster",
    severity: "warning",
    fixable: "unsafe",
    crossFile: true,
    summary: "A DaskAutoscaler or DaskWorkerGroup that names none of the clusters in the run",
    explanation:
      "`spec.cluster` is the name of a DaskCluster or DaskJob in the same namespace, and never that of a worker group. " +
      "With a wrong name an autoscaler scales nothing, and a group's workers find no scheduler. It is a warning because " +
      "the cluster may be made elsewhere, and it is silent in a run that has no cluster at all. Follows `controller.py` " +
      "of dask-kubernetes as of July 2025.",
  },
  {
    id: "k8s-unscaled-group",
    severity: "warning",
    crossFile: true,
    summary: "A DaskWorkerGroup that its cluster's autoscaler will never scale",
    explanation:
      "A DaskAutoscaler resizes only the group `<cluster>-default`. Other groups keep their `replicas`, and a backlog of " +
      "tasks that need their resources only adds default workers, which cannot run them. Follows `controller.py` of " +
      "dask-kubernetes as of July 2025.",
  },
  {
    id: "dask-helm-ignored",
    severity: "warning",
    fixable: "unsafe",
    summary: "A worker setting that the Dask Helm chart does not use",
    explanation:
      "The chart writes `--nthreads` and `--memory-limit` only if `resources.limits` has something in it. Without " +
      "limits, `threads_per_worker` and `default_resources` do nothing, and each worker sizes itself to its whole node. " +
      "Helm also passes over a misspelt key in silence. Checked against the chart for Dask 2025.11.0.",
  },
  {
    id: "dask-helm-inherited",
    severity: "warning",
    fixable: "unsafe",
    summary: "An empty value in a Helm worker group, which inherits and does not clear",
    explanation:
      "The chart fills each of `additional_worker_groups` from `worker`, and Helm takes 0, null and an empty list for missing. " +
      "So `replicas: 0` starts as many pods as the main group has, `nvidia.com/gpu: 0` keeps its GPU, and `extraArgs: []` keeps the main group's " +
      "`--resources`. Checked against the chart for Dask 2025.11.0.",
  },
];
