// Rules on the calls that make clusters and clients.
import type { Problem, Rule } from "../../../model/finding.js";
import { listOf, plural } from "../../../model/wording.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { type Entry, entryAt, scalarValue, stringAt } from "../../../value/node.js";
import type { ClientUse, ClusterArguments } from "../clusters/cluster.js";
import { CLIENT_USE, CLUSTER_ARGUMENTS } from "../topics.js";

/** What a class takes and then ignores or misreads. Its table has what it refuses. */
function findMisread({ name, key, value }: Entry, { className, given }: ClusterArguments): Problem | undefined {
  const written = scalarValue(value);
  if (className === "KubeCluster") {
    const spec = entryAt(given, "custom_cluster_spec");
    const isLost = spec && scalarValue(spec.value) !== null && /^(n_workers|resources|worker_command)$/.test(name);
    if (isLost)
      return { at: key, message: `${name} is ignored beside custom_cluster_spec`, help: "set it in the spec" };
  }
  if (!/^(Local|Client)/.test(className)) return undefined;
  if (name === "nthreads")
    return {
      at: key,
      message: "nthreads is ignored, because the cluster sets it itself",
      help: "write threads_per_worker",
    };
  if (name === "processes" && typeof written === "number" && written > 1) {
    const message = `processes only says whether workers are processes, so ${written} is taken for True`;
    return { at: value, message, help: `write n_workers=${written}` };
  }
  const devices = stringAt(given, "CUDA_VISIBLE_DEVICES");
  const gpus = devices && !isPlaceholder(devices) ? devices.split(",").length : Infinity;
  if (name !== "n_workers" || typeof written !== "number" || written <= gpus) return undefined;
  const message = `${written} workers for ${plural(gpus, "visible GPU")}, where each expects one of its own`;
  return { at: value, message, help: `write ${gpus}, or leave n_workers out` };
}

export const clusterArguments: Rule<ClusterArguments> = {
  id: "dask-cluster-arguments",
  on: CLUSTER_ARGUMENTS,
  severity: "error",
  fixable: "unsafe",
  summary: "A size that a cluster's class refuses, ignores or misreads",
  explanation:
    "Each of Dask's cluster classes has its own names for workers, threads and memory, and fails on another's: " +
    "`LocalCluster` has no `memory`, and `SLURMCluster` no `memory_limit` or `resources`. An argument that is near no known one may be newer, and is a warning. What is accepted and does " +
    "something else is a warning: `LocalCluster` overwrites `nthreads` and takes `processes` for a switch, and " +
    "`KubeCluster` drops its sizes beside `custom_cluster_spec`. Checked against distributed 2026.8.0 and " +
    "dask-jobqueue 0.9.0; dask-kubernetes and dask-cuda were only read.",
  *check(call) {
    for (const entry of call.given.entries) {
      const problem = scalarValue(entry.value) === null ? undefined : findMisread(entry, call);
      if (problem) yield { ...problem, severity: "warning" };
    }
  },
};

export const clientSizes: Rule<ClientUse> = {
  id: "dask-client-sizes",
  on: CLIENT_USE,
  severity: "error",
  summary: "Sizes for workers, given to a `Client` that joins a running cluster",
  explanation:
    "`Client` hands `n_workers`, `memory_limit` and the like to the `LocalCluster` that it starts when it has nothing " +
    "to join. Beside an address or a cluster object it raises ValueError. Beside `scheduler_file` it drops them without " +
    "a word, which is a warning. Checked against distributed 2026.8.0.",
  *check(use) {
    if (use.kind !== "sized") return;
    const { keys, joins, by } = use;
    const [first] = keys;
    if (!first) return;
    const names = listOf(keys.map(({ name }) => name));
    const verb = by === "address" ? "refuses" : "ignores";
    yield {
      at: first.key,
      severity: by === "address" ? undefined : "warning",
      message: `a client that joins a running cluster ${verb} ${names}`,
      related: [{ at: joins, message: "it joins this" }],
      help: `remove ${keys.length > 1 ? "them" : "it"}, and size the workers where they are started`,
    };
  },
};

export const clusterUnused: Rule<ClientUse> = {
  id: "dask-cluster-unused",
  on: CLIENT_USE,
  severity: "warning",
  summary: "A cluster that the program's client does not join, or that is never given workers",
  explanation:
    "A `Client` with no address starts a local cluster of its own, whatever other cluster the program has made. A " +
    "dask-jobqueue cluster submits no job until `n_workers`, `scale()` or `adapt()` asks for one, so tasks wait for " +
    "ever. Checked against distributed 2026.8.0 and dask-jobqueue 0.9.0.",
  *check(cluster) {
    if (cluster.kind === "sized") return;
    const { className, at, client } = cluster;
    yield cluster.kind === "not-joined"
      ? {
          at: client,
          message: `this client starts workers of its own, so those of the ${className} get no task`,
          related: [{ at, message: "no client joins this cluster" }],
          help: `write Client(${cluster.variable})`,
        }
      : {
          at,
          message: `this ${className} is never scaled, so it has no workers and its tasks wait for ever`,
          related: [{ at: client, message: "its client" }],
          help: "call scale() or adapt() on it",
        };
  },
};
