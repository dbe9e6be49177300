// The tables of the classes and functions that take workers' sizes as keyword arguments.
import type { Problem } from "../../../model/finding.js";
import { isTestFile, type Span } from "../../../model/source.js";
import { plural } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import { forKeys, refine, rowFor, type Setting } from "../../../settings/table.js";
import { isUnknown } from "../../../syntax/template.js";
import { asCount, type Node, nodeAt, scalarValue, statedAt } from "../../../value/node.js";
import { describeDevices, DURATION, generatedRows, MEMORY_LIMIT, SIZE, SIZE_WORDS } from "../tables.js";
import type { DaskProgram } from "./program.js";

/** What people call each size, in this class or that. */
const SIZES = [
  /^(n_?workers?|num_workers|workers|replicas|n_?procs|n_processes|n_jobs)$/,
  /^((n_?|num_)?threads(_per_workers?)?|(n_|num_|worker_)?(cores|cpus)|cpu)$/,
  /^((max_|worker_)?mem(ory)?(_limit|_per_worker)?)$/,
  /^(worker_)?resources?$/,
  /^(job_cpu|job_mem|ncpus|resource_spec)$/,
];

interface Arguments extends Setting {
  /** How it takes each of `SIZES`. */
  readonly advice?: readonly string[];
}

function warn(at: Span, message: string, help: string): Problem {
  return { at, severity: "warning", message, help };
}

/** What `LocalCluster` and dask-cuda's take, and then ignore or misread. */
function* findMisread(given: Node): Iterable<Problem> {
  const threads = statedAt(given, "nthreads");
  const [processes, workers] = ["processes", "n_workers"].map((name) => asCount(nodeAt(given, name)));
  if (threads)
    yield warn(threads.key, "nthreads is ignored, because the cluster sets it itself", "write threads_per_worker");
  if (processes && processes.value > 1) {
    const message = `processes only says whether workers are processes, so ${processes.value} is taken for True`;
    yield warn(processes.at, message, `write n_workers=${processes.value}`);
  }
  const gpus = countDevices(given) ?? Infinity;
  if (!workers || workers.value <= gpus) return;
  const message = `${workers.value} workers for ${plural(gpus, "visible GPU")}, where each expects one of its own`;
  yield warn(workers.at, message, `write ${gpus}, or leave n_workers out`);
}

/** The GPUs that a `LocalCUDACluster` is given, as a text or a list. */
export function countDevices(given: Node): number | undefined {
  const devices = nodeAt(given, "CUDA_VISIBLE_DEVICES");
  if (devices?.kind === "sequence") return devices.open ? undefined : devices.items.length;
  return statedAt(given, "CUDA_VISIBLE_DEVICES") && !isUnknown(devices)
    ? String(scalarValue(devices)).split(",").length
    : undefined;
}

function findLostBesideSpec(given: Node): Problem[] {
  const names = statedAt(given, "custom_cluster_spec") ? ["n_workers", "resources", "worker_command"] : [];
  const lost = names.flatMap((name) => statedAt(given, name) ?? []);
  return lost.map(({ name, key }) => warn(key, `${name} is ignored beside custom_cluster_spec`, "set it in the spec"));
}

const NUMBER: Setting = { type: "number", least: 0 };
const WORKER: Arguments = refine(generatedRows("Worker", "Nanny"), {
  advice: ["start one for each process", "write nthreads", "write memory_limit", "write resources"],
  fields: {
    nthreads: NUMBER,
    memory_limit: MEMORY_LIMIT,
    ...forKeys("death_timeout lifetime lifetime_stagger", DURATION),
  },
});
const LOCAL: Arguments = refine(refine(WORKER, generatedRows("LocalCluster")), {
  advice: ["n_workers", "threads_per_worker", "memory_limit", "resources"].map((name) => `write ${name}`),
  fields: { n_workers: { type: "integer" }, threads_per_worker: NUMBER },
  validate: findMisread,
});
const CUDA = { ...forKeys("n_workers threads_per_worker", { least: 1 }), ...describeDevices(String) };
const IN_RESOURCES = 'write resources={"limits": {"cpu": …, "memory": …}}';
const POD_ADVICE = ["write n_workers", IN_RESOURCES, IN_RESOURCES, IN_RESOURCES];
const JOB_ADVICE = [
  "write n_workers",
  "write cores, the total of one job",
  "write memory, the total of one job",
  'write worker_extra_args=["--resources", "GPU=1"]',
  "set cores and memory, or add to job_extra_directives",
];

function countedArguments(...names: readonly string[]): Arguments {
  return refine(generatedRows(...names), { advice: POD_ADVICE, fields: { n_workers: { type: "count" } } });
}

const SCALING = { rules: { other: "dask-scaling" } };

/** `Adaptive` keeps what it does not know for `workers_to_close`, so a misspelt bound bounds nothing. */
const ADAPT = refine(generatedRows("adapt"), {
  ...SCALING,
  onUnknown: "ignores",
  subject: /^(min|max)/,
  fields: { ...forKeys("minimum maximum", NUMBER), ...forKeys("minimum_memory maximum_memory", SIZE) },
});

const TABLES: Readonly<Record<string, Arguments>> = {
  ...forKeys("Worker Nanny", WORKER),
  LocalCluster: LOCAL,
  Client: refine(LOCAL, generatedRows("Client")),
  LocalCUDACluster: refine(refine(LOCAL, generatedRows("LocalCUDACluster")), { fields: CUDA }),
  KubeCluster: { ...countedArguments("KubeCluster", "Cluster"), validate: findLostBesideSpec },
  make_pod_spec: generatedRows("make_pod_spec"),
  YarnCluster: refine(generatedRows("YarnCluster"), { fields: forKeys("worker_memory scheduler_memory", SIZE) }),
  worker_options: { ...WORKER, others: ["n_workers", "nprocs"] },
  adapt: ADAPT,
  // `HelmCluster` calls its count `n_workers`.
  scale: refine(generatedRows("scale"), {
    ...SCALING,
    fields: { ...forKeys("n n_workers jobs cores", NUMBER), memory: SIZE },
  }),
};

/** Checks a call of one of Dask's own classes, functions or methods. Tests pass wrong arguments on purpose. */
export function checkArguments(name: string, keywords: Node, { context, file }: DaskProgram, own?: Setting): void {
  const given = name === "worker_options" ? nodeAt(keywords, name) : keywords;
  if (given?.kind !== "mapping" || isTestFile(file)) return;
  // The rest make pods, or are dask-jobqueue's classes, whose sizes are checked with what the config adds to them.
  const rows: Arguments = own ??
    TABLES[name] ?? { ...countedArguments(name), ...(name.endsWith("Cluster") && { advice: JOB_ADVICE }) };
  // A class of the user's own may take any argument.
  const open = !own && [given, keywords].some((one) => statedAt(one, "worker_class", "job_cls", "Adaptive"));
  const misplaced = given.entries.flatMap(({ name: key }) => {
    const isTaken = open || rowFor(rows, key) || rows.others?.includes(key);
    const help = !isTaken && rows.advice?.[SIZES.findIndex((names) => names.test(key))];
    return help ? [[key, help] as const] : [];
  });
  const dialect = { readBy: "Dask", title: name, noun: "argument", partial: true, subject: SIZE_WORDS };
  const here = { open, misplaced: { ...rows.misplaced, ...Object.fromEntries(misplaced) } };
  checkSettings(given, { ...dialect, rules: { other: "dask-cluster-arguments" }, ...rows, ...here }, context);
}
