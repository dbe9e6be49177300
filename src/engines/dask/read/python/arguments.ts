// The tables of the classes and functions that take workers' sizes as keyword arguments.
import { isTestFile } from "../../../../model/source.js";
import { checkSettings } from "../../../../settings/check.js";
import { refine, type Setting, type Table } from "../../../../settings/table.js";
import { type Call, entryAt, type Mapping, nodeAt } from "../../../../value/node.js";
import { deviceSize, DURATION, generatedRows, SIZE, SIZE_WORDS } from "../../tables.js";
import { CLUSTER_ARGUMENTS } from "../../topics.js";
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

const NUMBER: Setting = { type: "number", least: 0 };
const WORKER: Arguments = refine(generatedRows("Worker", "Nanny"), {
  advice: ["start one for each process", "write nthreads", "write memory_limit", "write resources"],
  fields: { nthreads: NUMBER, death_timeout: DURATION, lifetime: DURATION, lifetime_stagger: DURATION },
});
const LOCAL: Arguments = refine(refine(WORKER, generatedRows("LocalCluster")), {
  advice: ["n_workers", "threads_per_worker", "memory_limit", "resources"].map((name) => `write ${name}`),
  fields: { n_workers: { type: "integer" }, threads_per_worker: NUMBER },
});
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

/** `Adaptive` keeps what it does not know for `workers_to_close`, so a misspelt bound bounds nothing. */
const ADAPT = refine(generatedRows("adapt"), {
  onUnknown: "ignores",
  subject: /^(min|max)/,
  fields: { minimum: NUMBER, maximum: NUMBER, minimum_memory: SIZE, maximum_memory: SIZE },
});

const TABLES: ReadonlyMap<string, Arguments> = new Map<string, Arguments>([
  ["Worker", WORKER],
  ["Nanny", WORKER],
  ["LocalCluster", LOCAL],
  ["Client", refine(LOCAL, generatedRows("Client"))],
  [
    "LocalCUDACluster",
    // These follow its `__init__`, and `RMMSetup`.
    refine(refine(LOCAL, generatedRows("LocalCUDACluster")), {
      fields: {
        n_workers: { least: 1 },
        threads_per_worker: { least: 1 },
        device_memory_limit: deviceSize("device_memory_limit"),
        rmm_pool_size: { ...deviceSize("rmm_pool_size"), atMost: ["rmm_maximum_pool_size"] },
        rmm_maximum_pool_size: deviceSize("rmm_maximum_pool_size"),
        rmm_release_threshold: { ...deviceSize("rmm_release_threshold"), needs: ["rmm_async"] },
        rmm_managed_memory: { also: [false], excludes: ["rmm_async"] },
        rmm_async: { also: [false] },
      },
    }),
  ],
  ["KubeCluster", countedArguments("KubeCluster", "Cluster")],
  ["make_cluster_spec", countedArguments("make_cluster_spec")],
  ["make_worker_spec", countedArguments("make_worker_spec")],
  ["add_worker_group", countedArguments("add_worker_group")],
  ["make_pod_spec", generatedRows("make_pod_spec")],
  ["YarnCluster", refine(generatedRows("YarnCluster"), { fields: { worker_memory: SIZE, scheduler_memory: SIZE } })],
  ["worker_options", { ...WORKER, others: ["n_workers", "nprocs"] }],
  ["adapt", ADAPT],
  // `HelmCluster` calls its count `n_workers`.
  [
    "scale",
    refine(generatedRows("scale"), {
      fields: { n: NUMBER, n_workers: NUMBER, jobs: NUMBER, cores: NUMBER, memory: SIZE },
    }),
  ],
]);

function tableFor(name: string, given: Mapping, { keywords }: Call): Table {
  // Any other is one of dask-jobqueue's classes, whose sizes are checked with what the config adds to them.
  const rows = TABLES.get(name) ?? { ...countedArguments(name), advice: JOB_ADVICE };
  // A class of the user's own may take any argument.
  const open = ["worker_class", "job_cls", "Adaptive"].some((key) => entryAt(given, key) ?? entryAt(keywords, key));
  const misplaced = given.entries.flatMap(({ name: key }) => {
    const isTaken = open || Object.hasOwn(rows.fields ?? {}, key) || rows.others?.includes(key);
    const help = !isTaken && rows.advice?.[SIZES.findIndex((names) => names.test(key))];
    return help ? [[key, help] as const] : [];
  });
  const rules = { other: /^(adapt|scale)$/.test(name) ? "dask-scaling" : "dask-cluster-arguments" };
  const dialect = { readBy: "Dask", noun: "argument", partial: true, subject: SIZE_WORDS, rules };
  return { ...dialect, ...rows, title: name, open, misplaced: Object.fromEntries(misplaced) };
}

/** Checks a call of one of Dask's own classes, functions or methods. Tests pass wrong arguments on purpose. */
export function checkArguments(name: string, call: Call, { context }: DaskProgram): void {
  const given = name === "worker_options" ? nodeAt(call.keywords, name) : call.keywords;
  if (given?.kind !== "mapping" || isTestFile(call.file)) return;
  checkSettings(given, tableFor(name, given, call), context);
  context.record(CLUSTER_ARGUMENTS, { className: name, given });
}
