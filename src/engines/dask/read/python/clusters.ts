// The cluster classes whose arguments are known, but for those of Kubernetes.
import { recordUsage } from "../../../../hosts/batch/topics.js";
import { REQUEST } from "../../../../model/fact.js";
import type { Pool } from "../../../../model/pool.js";
import type { Need } from "../../../../model/request.js";
import { isTestFile, lineOf, type Span, stem } from "../../../../model/source.js";
import { isPlaceholder } from "../../../../syntax/template.js";
import {
  entriesOf,
  entryAt,
  explainUnknown,
  itemsOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  stringAt,
} from "../../../../value/node.js";
import { countWorkers } from "../../clusters/cluster.js";
import { recordAwaited } from "../../clusters/resolve.js";
import { parseBytes, spellMemory } from "../../launch/values.js";
import { JOBQUEUE_CLUSTER, RESIZING } from "../../topics.js";
import { listWords, makeJob, wordIn } from "../jobqueue/job.js";
import { checkArguments } from "./arguments.js";
import { SIZE_KEYWORDS } from "./clients.js";
import {
  blankPool,
  type ClusterCall,
  countAt,
  type MadeWorkers,
  readMemoryLimit,
  readOffers,
  toWorkers,
} from "./pools.js";
import { type DaskProgram, statedArgument } from "./program.js";
import { readCount } from "./scaling.js";

/** With these, workers that are started elsewhere can join the cluster, or its own are of another class. */
const OPENS_UP = ["scheduler_port", "host", "ip", "interface", "worker_class", "scheduler_kwargs", "plugins"];

/** `LocalCluster`, `LocalCUDACluster`, and a `Client` that starts the former. */
export function readLocal(cluster: ClusterCall, program: DaskProgram): MadeWorkers | undefined {
  const { call, className, at, given, scaling } = cluster;
  const { context } = program;
  const cuda = className === "LocalCUDACluster";
  checkArguments(className, call, program);
  const memory = readMemoryLimit(given, context, countAt(given, "n_workers"));

  const argument = (keyword: string, position: number): Node | undefined =>
    statedArgument(call, keyword, className === "LocalCluster" ? position : undefined);
  const [workers, threads] = [argument("n_workers", 1), argument("threads_per_worker", 2)];
  const cores = threads ? readCount(threads)?.value : cuda && !given.open ? 1 : undefined;
  const devices = cuda ? stringAt(given, "CUDA_VISIBLE_DEVICES") : undefined;
  const gpus = devices && !isPlaceholder(devices) ? devices.split(",").length : undefined;
  const inProcess = scalarValue(entryAt(given, "processes")?.value) === false && !threads;
  const start = workers ? readCount(workers)?.value : (gpus ?? (inProcess ? 1 : undefined));
  const size = countWorkers(scaling, start, { workers: 1, cores, memory });
  const pool = { ...blankPool(at), ...size, nthreads: cores || ("unknown" as const) };
  const valueAt = (name: string): Span => entryAt(given, name)?.value ?? at;
  recordUsage(
    {
      at,
      processes: start ? { value: start, at: valueAt("n_workers") } : undefined,
      cpus:
        start !== 0 && (threads ?? workers)
          ? {
              setting: "threads_per_worker",
              value: cores ?? 1,
              at: valueAt(threads ? "threads_per_worker" : "n_workers"),
            }
          : undefined,
      memory:
        memory && start !== 0
          ? {
              setting: "memory_limit",
              value: memory,
              at: valueAt("memory_limit"),
              spell: (mib) => `"${spellMemory(mib)}"`,
            }
          : undefined,
      gpus:
        cuda && start
          ? {
              setting: "the GPUs of each process",
              value: 1,
              at: valueAt(workers ? "n_workers" : "CUDA_VISIBLE_DEVICES"),
            }
          : undefined,
    },
    context,
  );

  const offers = readOffers(nodeAt(given, "resources"), context);
  if (!OPENS_UP.some((name) => entryAt(given, name))) recordAwaited(scaling, pool, context);
  if (offers) return toWorkers({ ...pool, ...offers }, call, context);
  const joinable = OPENS_UP.some((name) => entryAt(given, name)) || (start === 0 && size.count === "unknown");
  const extended = entriesOf(given).some(({ name }) => /^(preload|env|config|worker_kwargs)/.test(name));
  if (given.open || joinable || extended) return undefined;
  const sized = entriesOf(given).some(({ name }) => SIZE_KEYWORDS.includes(name));
  return { ...toWorkers(pool, call, context), implicit: className === "Client" && !sized };
}

/** Whether a call's lists give its workers resources, or may. */
export function jobResources({ given, at }: ClusterCall): "given" | "unknown" | undefined {
  const { extraArgs, prologue } = makeJob({ name: "", key: scalarOf(at, ""), value: given }, "", "call");
  const words = [...listWords(extraArgs), ...listWords(prologue).filter(({ text }) => text.includes("DASK_"))];
  if (words.some(({ text }) => /resources/i.test(text))) return "given";
  return words.some(({ spreads }) => spreads) || (prologue && prologue.value.kind !== "sequence")
    ? "unknown"
    : undefined;
}

/**
 * A dask-jobqueue cluster. A class of another package may give its jobs any defaults, so only the resources that its
 * call names are taken from it.
 */
export function readJobqueue(cluster: ClusterCall, isDasks: boolean, program: DaskProgram): MadeWorkers | undefined {
  const { call, className, at, given, scaling } = cluster;
  const { context, understood } = program;
  const isTest = isTestFile(call.file);
  if ((isTest || !isDasks) && jobResources(cluster) !== "given") return undefined;
  if (isDasks) checkArguments(className, call, program);
  const system = isDasks ? className.replace("Cluster", "").toLowerCase() : "";
  const whole = isDasks && !given.open && !program.configuresJobs && !entryAt(given, "job_cls");
  const job = makeJob(
    { name: className, key: scalarOf(at, className), value: given },
    system,
    whole ? "call" : "open-call",
  );
  const lists = [job.extraArgs, job.prologue].flatMap((entry) => itemsOf(entry?.value));
  understood.push(...lists.flatMap((item) => [item, ...wordIn(item).pieces.map((piece) => piece.at)]));
  for (const amount of [
    ...scaling.scales,
    ...scaling.adapts.flatMap(({ minimum, maximum }) => [...minimum, ...maximum]),
  ]) {
    const isSize = amount.unit === "cores" || amount.unit === "memory";
    if (isDasks && !given.open && isSize && amount.value !== undefined && !entryAt(given, amount.unit))
      context.record(RESIZING, { kind: "unit", amount });
  }
  const written = entryAt(given, "config_name") ? stringAt(given, "config_name") : system;
  const configName = isPlaceholder(written) ? undefined : written;
  const start =
    (call.args.items[0] ?? call.args.open ?? given.open) ? countAt(given, "n_workers") : countAt(given, "n_workers", 0);
  const record = (name: string): void =>
    void context.record(JOBQUEUE_CLUSTER, { name, at, job, configName, start, scaling });
  return { at, owner: call, record };
}

/** The resources in a call's `worker_options`; "unknown" if they may hold some that cannot be read. */
function readOptionOffers({ given }: ClusterCall, { context }: DaskProgram): Partial<Pool> | "unknown" {
  const options = nodeAt(given, "worker_options");
  const resources = nodeAt(options, "resources");
  if (resources) return readOffers(resources, context) ?? {};
  return (options ? options.kind !== "mapping" || options.open : given.open) ? "unknown" : {};
}

function madeWith(cluster: ClusterCall, size: Partial<Pool>, program: DaskProgram): MadeWorkers | undefined {
  const offers = readOptionOffers(cluster, program);
  const extended = ["worker_class", "worker_module", "worker_env", "environ"].some((key) =>
    entryAt(cluster.given, key),
  );
  if (offers === "unknown" || (extended && !offers.resources)) return undefined;
  return toWorkers({ ...blankPool(cluster.at), ...size, ...offers }, cluster.call, program.context);
}

/** The first host runs the scheduler, and each of the others some workers. */
export function readSsh(cluster: ClusterCall, program: DaskProgram): MadeWorkers | undefined {
  const options = nodeAt(cluster.given, "worker_options");
  checkArguments("worker_options", cluster.call, program);
  readMemoryLimit(options, program.context);
  const list = statedArgument(cluster.call, "hosts", 0);
  const hosts = list?.kind === "sequence" && !list.open ? list.items.length : 0;
  const each = countAt(options, "n_workers", countAt(options, "nprocs", 1));
  const size = hosts > 1 && each ? { replicas: (hosts - 1) * each, count: undefined } : {};
  return madeWith(cluster, { ...size, nthreads: countAt(options, "nthreads") || "unknown" }, program);
}

/** Coiled's `n_workers` may also be the bounds to adapt between, and its default is not known. */
export function readCoiled(cluster: ClusterCall, program: DaskProgram): MadeWorkers | undefined {
  const { given, scaling } = cluster;
  const options = nodeAt(given, "worker_options");
  checkArguments("worker_options", cluster.call, program);
  readMemoryLimit(options, program.context);
  const threads = countAt(options, "nthreads", countAt(given, "worker_cpu"));
  const size = countWorkers(scaling, countAt(given, "n_workers"), { workers: 1 });
  return madeWith(cluster, { ...size, nthreads: threads || "unknown" }, program);
}

/** What one of dask-yarn's containers asks for. A size that the call leaves out is the config's, which is not known. */
function readContainer({ given, at }: ClusterCall, role: string): Need[] {
  const [cores, memory] = ["vcores", "memory"].map((name) => nodeAt(given, `${role}_${name}`));
  const needs: Need[] = [];
  const count = countAt(given, `${role}_vcores`);
  const written = scalarValue(memory);
  // A number is in MiB.
  const mib = typeof written === "string" ? (parseBytes(written) ?? NaN) / 2 ** 20 : Number(written ?? NaN);
  if (cores && count) needs.push({ kind: "cpu", amount: count * 1000, at: cores });
  if (memory && mib > 0) needs.push({ kind: "memory", amount: Math.ceil(mib), at: memory, origin: String(written) });
  if (!memory && role === "worker")
    needs.push({ kind: "unknown", at, reason: "it takes worker_memory from Dask's yarn config, which is not read" });
  const unread = [!count && cores, !(mib > 0) && memory].find(Boolean);
  if (!unread) return needs;
  const reason = unread.kind === "unknown" ? explainUnknown("its size", unread) : "its size is not one that YARN takes";
  return [...needs, { kind: "unknown", at: unread, reason }];
}

/** dask-yarn runs each worker, and its scheduler, in a container of YARN's. */
export function readYarn(cluster: ClusterCall, program: DaskProgram): MadeWorkers | undefined {
  const { call, at, given, scaling } = cluster;
  const cores = countAt(given, "worker_vcores");
  checkArguments("YarnCluster", call, program);
  const size = countWorkers(scaling, countAt(given, "n_workers", 0), { workers: 1, cores });
  const most = size.adapt && Number.isFinite(size.adapt.maximum) ? size.adapt.maximum : size.replicas;
  for (const role of ["worker", "scheduler"]) {
    const needs = readContainer(cluster, role);
    if (needs.length === 0) continue;
    program.context.record(REQUEST, {
      name: `${stem(call.file)}:${lineOf(at)} ${role}`,
      at,
      engine: "dask",
      tasks: [{ at, needs }],
      replicas: role === "worker" ? most || 1 : 1,
      hosts: { yarn: {} },
      onlyIfServed: true,
      consequence: "YARN would refuse the application",
    });
  }
  return madeWith(cluster, { ...size, nthreads: cores || "unknown" }, program);
}

/** A gateway's administrator chooses its options, but mostly keeps the server's own name for a worker's cores. */
export function readGateway({ call, at, given, scaling }: ClusterCall, { context }: DaskProgram): MadeWorkers {
  const cores = countAt(given, "worker_cores");
  const size = countWorkers(scaling, 0, { workers: 1, cores });
  const unknownResources = "its gateway decides what its workers offer";
  const pool = {
    ...blankPool(at),
    ...size,
    nthreads: cores || ("unknown" as const),
    unknownResources,
    linkedOnly: true,
  };
  return { ...toWorkers(pool, call, context), onDemand: size.count === "unknown" };
}
