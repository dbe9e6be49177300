// Rules on the calls that make clusters and clients.
import type { Problem, Rule } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { formatBytes, listOf, plural, quote } from "../../../model/wording.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { describe, entriesOf, type Entry, entryAt, scalarValue, stringAt } from "../../../value/node.js";
import type { ClientUse, ClusterArguments } from "../clusters/cluster.js";
import { withLikelyUnit } from "../launch/values.js";
import { CLIENT_USE, CLUSTER_ARGUMENTS } from "../topics.js";

type Family = ClusterArguments["family"];

/** What people call each size, in this class or that. */
const SIZES = [
  /^(n_?workers?|num_workers|workers|replicas|n_?procs|n_processes|n_jobs)$/,
  /^((n_?|num_)?threads(_per_workers?)?|(n_|num_|worker_)?(cores|cpus)|cpu)$/,
  /^((max_|worker_)?mem(ory)?(_limit|_per_worker)?)$/,
  /^(worker_)?resources?$/,
];

const LOCAL = ["n_workers", "threads_per_worker", "memory_limit", "resources"];
/** Each family's own argument for those sizes, in their order. */
const OWN: Readonly<Record<Family, readonly string[]>> = {
  local: LOCAL,
  cuda: LOCAL,
  jobqueue: ["n_workers", "cores", "memory", "worker_extra_args"],
  operator: ["n_workers", "resources", "resources", "resources"],
};

/** Arguments that only some of dask-jobqueue's classes take. */
const BY_SYSTEM: ReadonlyMap<string, RegExp> = new Map([
  ["job_cpu", /^SLURM/],
  ["job_mem", /^SLURM/],
  ["ncpus", /^LSF/],
  ["mem", /^LSF/],
  ["resource_spec", /^(PBS|Moab|SGE|OAR)/],
]);

/** The way to say what a refused argument was meant to. Undefined if it is not refused, or is not about a size. */
function helpFor(name: string, { className, family }: ClusterArguments): string | undefined {
  const own = [...OWN[family], ...(family === "operator" ? [] : ["processes"])];
  if (own.includes(name)) return undefined;
  const systems = family === "jobqueue" ? BY_SYSTEM.get(name) : undefined;
  if (systems) return systems.test(className) ? undefined : "set cores and memory, or add to job_extra_directives";
  const meant = OWN[family][SIZES.findIndex((names) => names.test(name))];
  if (meant === "worker_extra_args") return 'write worker_extra_args=["--resources", "GPU=1"]';
  if (meant === "resources" && family === "operator") return 'write resources={"limits": {"cpu": …, "memory": …}}';
  const right = meant ?? nearest(name, own);
  return (
    right && `write ${right}${family === "jobqueue" && meant && meant !== "n_workers" ? ", the total of one job" : ""}`
  );
}

function* localValues({ name, value }: Entry, { family, given }: ClusterArguments): Iterable<Problem> {
  const written = scalarValue(value);
  if (isPlaceholder(written)) return;
  if (/^(n_workers|threads_per_worker)$/.test(name) && typeof written === "string") {
    yield {
      at: value,
      message: `${name} must be a number, but it is ${describe(value)}`,
      help: "write a whole number",
    };
  } else if (name === "processes" && typeof written === "number" && written > 1) {
    const message = `processes only says whether workers are processes, so ${written} is taken for True`;
    yield { at: value, severity: "warning", message, help: `write n_workers=${written}` };
  }
  if (family !== "cuda") return;
  const devices = stringAt(given, "CUDA_VISIBLE_DEVICES");
  const gpus = devices && !isPlaceholder(devices) ? devices.split(",").length : Infinity;
  if (name === "n_workers" && typeof written === "number" && written > gpus) {
    const message = `${written} workers for ${plural(gpus, "visible GPU")}, where each expects one of its own`;
    yield { at: value, severity: "warning", message, help: `write ${gpus}, or leave n_workers out` };
  } else if (/^(device_memory_limit|rmm_pool_size)$/.test(name) && Number(written) > 1 && Number(written) < 1e6) {
    const message = `this ${name} is ${formatBytes(Number(written))}`;
    yield { at: value, severity: "warning", message, help: `add the unit: "${withLikelyUnit(Number(written))}"` };
  }
}

/** Why an argument that the class takes has no effect. */
function whyIgnored(name: string, { family, given }: ClusterArguments): Pick<Problem, "message" | "help"> | undefined {
  if (family === "local" && name === "nthreads")
    return { message: "nthreads is ignored, because the cluster sets it itself", help: "write threads_per_worker" };
  const spec = family === "operator" && scalarValue(entryAt(given, "custom_cluster_spec")?.value) !== null;
  if (!spec || !entryAt(given, "custom_cluster_spec") || !/^(n_workers|resources|worker_command)$/.test(name))
    return undefined;
  return { message: `${name} is ignored beside custom_cluster_spec`, help: "set it in the spec" };
}

export const clusterArguments: Rule<ClusterArguments> = {
  id: "dask-cluster-arguments",
  on: CLUSTER_ARGUMENTS,
  severity: "error",
  fixable: "unsafe",
  summary: "A size that a cluster's class refuses, ignores or misreads",
  explanation:
    "Each of Dask's cluster classes has its own names for workers, threads and memory, and fails on another's: " +
    "`LocalCluster` has no `memory`, and `SLURMCluster` no `memory_limit` or `resources`. What is accepted and does " +
    "something else is a warning: `LocalCluster` overwrites `nthreads` and takes `processes` for a switch, and " +
    "`KubeCluster` drops its sizes beside `custom_cluster_spec`. Checked against distributed 2026.8.0 and " +
    "dask-jobqueue 0.9.0; dask-kubernetes and dask-cuda were only read.",
  *check(call) {
    const { className, family, given } = call;
    // A class of the user's own may take any argument.
    const extended = entryAt(given, "worker_class") ?? entryAt(given, "job_cls");
    for (const entry of entriesOf(given)) {
      const { name, key, value } = entry;
      const ignored = whyIgnored(name, call);
      const help = extended ? undefined : helpFor(name, call);
      if (ignored && scalarValue(value) !== null) yield { at: key, severity: "warning", ...ignored };
      else if (help && !ignored)
        yield { at: key, message: `${className} has no argument ${quote(name)}, so no worker starts`, help };
      else if (family === "local" || family === "cuda") yield* localValues(entry, call);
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
