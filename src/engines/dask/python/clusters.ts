// The cluster classes whose arguments are known, but for those of Kubernetes.
import type { ReadContext } from "../../../carriers/reader.js";
import { recordName } from "../../../formats/names.js";
import { report, REQUEST, UNHEARD } from "../../../model/fact.js";
import type { Pool } from "../../../model/pool.js";
import type { Need } from "../../../model/request.js";
import { isTestFile, lineOf, stem } from "../../../model/source.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { partsIn } from "../../../value/calls.js";
import { formsOf, withKeys } from "../../../value/forms.js";
import {
  asCount,
  type Call,
  entryAt,
  explainUnknown,
  type Mapping,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  statedAt,
  stringAt,
} from "../../../value/node.js";
import { alternativesOf } from "../../../value/program.js";
import { findList, type Job, listWords, wordIn } from "../jobqueue/job.js";
import { checkAwaited, countWorkers } from "../resolve.js";
import { bytesIn, countAt, parseMemoryLimit } from "../tables.js";
import { blankPool, recordShape } from "../worker/launch.js";
import { readOffer } from "../worker/resources.js";
import { checkArguments, countDevices } from "./arguments.js";
import { type ClusterCall, type DaskProgram, findSizes, type Made, statedArgument } from "./program.js";

type Offers = Pick<Pool, "resources" | "unknownResources">;

function readDict(given: Node, context: ReadContext): Offers {
  if (given.kind === "unknown")
    return { resources: new Map(), unknownResources: explainUnknown("its resources", given) };
  if (given.kind !== "mapping") return { resources: new Map(), unknownResources: "its resources are no dict" };
  for (const entry of given.entries) recordName(entry, given, "worker", context);
  const resources = new Map(
    given.entries.map((entry) => [entry.name, { amount: readOffer(entry, context), at: entry.key }]),
  );
  return { resources, unknownResources: given.open && explainUnknown("some of its resources", given.open) };
}

/** What a worker's `resources` gives it. Undefined for None, which leaves that to the configuration. */
export function readResources(given: Node | undefined, context: ReadContext): Offers | undefined {
  if (!given || scalarValue(given) === null) return undefined;
  // Each of the few dicts that it may be goes to the rules.
  for (const one of alternativesOf(given)) readDict(one, context);
  return readDict(given, { ...context, ...UNHEARD });
}

/** Workers whose pool is complete. Those of a cluster that have no resources matter only to the requests that are sent to it. */
export function toMade(pool: Pool, owner?: Call): Made {
  const isPlain = owner !== undefined && pool.resources.size === 0 && !pool.unknownResources;
  const onDemand = isPlain && (isTestFile(pool.at.file) || pool.count === "unknown");
  return { cluster: { name: "", at: pool.at, pool }, owner, isComplete: !isPlain, onDemand };
}

/** With these, workers that are started elsewhere can join the cluster, or its own are of another class. */
const OPENS_UP = ["scheduler_port", "host", "ip", "interface", "worker_class", "scheduler_kwargs", "plugins"];

/** `LocalCluster`, `LocalCUDACluster`, and a `Client` that starts the former. */
export function readLocal(
  { call, className, at, given, scaling }: ClusterCall,
  program: DaskProgram,
): Made | undefined {
  const { context } = program;
  const cuda = className === "LocalCUDACluster";
  checkArguments(className, given, program);
  const [workers, threads] = ["n_workers", "threads_per_worker"].map((name, index) =>
    statedArgument({ ...call, keywords: given }, name, className === "LocalCluster" ? index + 1 : undefined),
  );
  const cores = threads ? asCount(threads)?.value : cuda && !given.open ? 1 : undefined;
  const inProcess = scalarValue(nodeAt(given, "processes")) === false;
  const start = workers
    ? asCount(workers)?.value
    : ((cuda ? countDevices(given) : undefined) ?? (inProcess ? 1 : undefined));
  const limit = isTestFile(call.file) ? undefined : statedAt(given, "memory_limit")?.value;
  const memory = { value: limit && parseMemoryLimit(String(scalarValue(limit))), at: limit };
  const devicesAt = cuda && start ? (workers ?? nodeAt(given, "CUDA_VISIBLE_DEVICES")) : undefined;
  const gpus = devicesAt && { setting: "the GPUs of each process", value: 1, at: devicesAt };
  const shape = { processes: { value: start, at: workers }, threads: { value: cores, at: threads }, memory };
  if (start !== 0) recordShape(shape, { at, gpus }, context);

  const size = countWorkers({ start, scaling }, { workers: 1, cores, memory: memory.value?.bytes || undefined });
  const pool = { ...blankPool(at), ...size, nthreads: cores || ("unknown" as const) };
  const isOpen = OPENS_UP.some((name) => entryAt(given, name));
  if (!isOpen) checkAwaited(scaling, pool, context);
  const offers = readResources(nodeAt(given, "resources"), context);
  if (offers) return toMade({ ...pool, ...offers }, call);
  const isExtended = given.entries.some(({ name }) => /^(preload|env|config|worker_kwargs)/.test(name));
  if (given.open || isOpen || isExtended || (start === 0 && size.count === "unknown")) return undefined;
  return { ...toMade(pool, call), isBare: className === "Client" && findSizes(call).length === 0 };
}

/** Whether a call's lists give its jobs' workers resources, or may. */
export function findJobResources(value: Mapping): "given" | "unknown" | undefined {
  const words = [
    ...listWords({ value }, "arguments"),
    ...listWords({ value }, "prologue").filter(({ text }) => text.includes("DASK_")),
  ];
  if (words.some(({ text }) => /resources/i.test(text))) return "given";
  const [prologue] = findList({ value }, "prologue");
  return words.some(({ spreads }) => spreads) || (prologue && prologue.value.kind !== "sequence")
    ? "unknown"
    : undefined;
}

/**
 * A dask-jobqueue cluster. A class of another package may give its jobs any defaults, so only the resources that its
 * call names are taken from it.
 */
export function readJobqueue(
  { call, className, at, given, scaling }: ClusterCall,
  isDasks: boolean,
  program: DaskProgram,
): Made {
  if (isDasks) checkArguments(className, given, program);
  const system = isDasks ? className.replace("Cluster", "").toLowerCase() : "";
  const isWhole = isDasks && !given.open && !program.configuresJobs && !entryAt(given, "job_cls");
  const key = scalarOf(at, className);
  const job: Job = { name: className, key, value: given, system, source: isWhole ? "call" : "open-call" };
  const items = [...findList(job, "arguments"), ...findList(job, "prologue")].flatMap(({ value }) => partsIn(value));
  program.understood.push(...items.flatMap((item) => [item, ...wordIn(item).pieces.map((piece) => piece.at)]));
  const amounts = [...scaling.scales, ...scaling.adapts.flatMap(({ minimum, maximum }) => [...minimum, ...maximum])];
  for (const { name, unit, value, at: written } of isDasks && !given.open ? amounts : []) {
    if (!/cores|memory/.test(unit) || Number.isNaN(value) || entryAt(given, unit)) continue;
    const message = `the cluster was not made with a ${unit} argument, so ${name}= fails here`;
    const help = `pass ${unit} to the cluster, or count jobs instead`;
    report(program.context, "dask-scaling", { at: written, message, help });
  }
  const written = entryAt(given, "config_name") ? stringAt(given, "config_name") : system;
  const start = countAt(given, "n_workers", (call.args.items[0] ?? call.args.open ?? given.open) ? undefined : 0);
  const configName = isPlaceholder(written) ? undefined : written;
  return { cluster: { name: "", at, job, configName, start, scaling }, owner: call };
}

/** With these, a cluster's workers may have resources beside those of its `worker_options`. */
const EXTENDS_WORKERS = /^(worker_(class|module|env|extra_args)|environ(ment)?|env_vars)$/;

type WorkerSize = Partial<Pool> & { readonly threads?: number };

/** A cluster that hands `worker_options` to each `Worker`. Undefined if they may hold resources that cannot be read. */
function readWithOptions({ call, at, given }: ClusterCall, size: WorkerSize, program: DaskProgram): Made | undefined {
  checkArguments("worker_options", given, program);
  const options = nodeAt(given, "worker_options");
  const offers = readResources(nodeAt(options, "resources"), program.context);
  const isHidden = options ? options.kind !== "mapping" || options.open : given.open;
  if (!offers && (isHidden || given.entries.some(({ name }) => EXTENDS_WORKERS.test(name)))) return undefined;
  const { threads, ...count } = size;
  const nthreads = countAt(options, "nthreads", threads) || "unknown";
  return toMade({ ...blankPool(at), ...count, nthreads, ...offers }, call);
}

/** The first host runs the scheduler, and each of the others some workers. */
export function readSsh(cluster: ClusterCall, program: DaskProgram): Made | undefined {
  const [options, list] = [nodeAt(cluster.given, "worker_options"), statedArgument(cluster.call, "hosts", 0)];
  const hosts = list?.kind === "sequence" && !list.open ? list.items.length : 0;
  const replicas = (hosts - 1) * Number(countAt(options, "n_workers", countAt(options, "nprocs", 1)));
  return readWithOptions(cluster, replicas > 0 ? { replicas, count: undefined } : {}, program);
}

/** Coiled and dask-cloudprovider start one worker on each machine or in each task. With GPUs, dask-cuda starts one for each. */
export async function readCloud(cluster: ClusterCall, table: string, program: DaskProgram): Promise<Made | undefined> {
  const { given, scaling } = cluster;
  const { describeCloudClass, readMachine } = await import("../cloud.js");
  checkArguments(table, given, program, describeCloudClass(table));
  const machine = readMachine(given, program.context);
  const hasGpus = machine?.gpus || statedAt(given, "worker_gpu", "ngpus", "worker_ngpus");
  // ECS counts 1024 units to a CPU.
  const cpus =
    machine?.cpus ?? Math.floor(Number(countAt(given, "worker_cpu")) / (/ECS|Fargate/.test(table) ? 1024 : 1));
  const size = countWorkers({ start: countAt(given, "n_workers"), scaling });
  const threads = countAt(given, "worker_nthreads", cpus);
  return readWithOptions(cluster, hasGpus ? {} : { ...size, threads }, program);
}

/** What one of dask-yarn's containers asks for. A size that the call leaves out is the config's, which is not known. */
function readContainer(cores: Node | undefined, memory: Node | undefined): Need[] {
  const [count, written] = [asCount(cores)?.value, scalarValue(memory)];
  // A number is in MiB.
  const mib = Number(bytesIn(memory)) / (typeof written === "string" ? 2 ** 20 : 1);
  const needs: Need[] = [];
  if (cores && count) needs.push({ kind: "cpu", amount: count * 1000, at: cores });
  if (memory && mib > 0) needs.push({ kind: "memory", amount: Math.ceil(mib), at: memory, origin: String(written) });
  const at = [!count && cores, !(mib > 0) && memory].find(Boolean);
  if (!at) return needs;
  const reason = at.kind === "unknown" ? explainUnknown("its size", at) : "its size is not one that YARN takes";
  return [...needs, { kind: "unknown", at, reason }];
}

/** dask-yarn runs each worker, and its scheduler, in a container of YARN's. */
export function readYarn(cluster: ClusterCall, program: DaskProgram): Made | undefined {
  const { call, at, given, scaling } = cluster;
  const cores = countAt(given, "worker_vcores");
  checkArguments("YarnCluster", given, program);
  const size = countWorkers({ start: countAt(given, "n_workers", 0), scaling }, { workers: 1, cores });
  const most = size.adapt && Number.isFinite(size.adapt.maximum) ? size.adapt.maximum : size.replicas;
  const common = { at, engine: "dask", hosts: { yarn: {} }, onlyIfServed: true };
  const consequence = "YARN would refuse the application";
  const reason = "it takes worker_memory from Dask's yarn config, which is not read";
  // In local mode, the scheduler runs in the program itself.
  for (const role of stringAt(given, "deploy_mode") === "local" ? ["worker"] : ["worker", "scheduler"]) {
    const [name, keys] = [`${stem(call.file)}:${lineOf(at)} ${role}`, [`${role}_vcores`, `${role}_memory`]];
    const request = { ...common, name, consequence, replicas: role === "worker" ? most || 1 : 1 };
    for (const { label: form, choose } of formsOf([withKeys(given, keys)])) {
      const [vcores, memory] = keys.map((key) => nodeAt(choose(given), key));
      const needs = readContainer(vcores, memory);
      if (!memory && role === "worker") needs.push({ kind: "unknown", at, reason });
      if (needs.length > 0) program.context.record(REQUEST, { ...request, form, tasks: [{ at, needs }] });
    }
  }
  return readWithOptions(cluster, { ...size, threads: cores }, program);
}

/** A gateway's administrator chooses its options, but mostly keeps the server's own name for a worker's cores. */
export function readGateway({ call, at, given, scaling }: ClusterCall): Made {
  const cores = countAt(given, "worker_cores");
  const size = countWorkers({ start: 0, scaling }, { workers: 1, cores });
  const own = { unknownResources: "its gateway decides what its workers offer", linkedOnly: true };
  const made = toMade({ ...blankPool(at), ...size, ...own, nthreads: cores || "unknown" }, call);
  return { ...made, onDemand: size.count === "unknown" };
}
