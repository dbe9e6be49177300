// Completes clusters and worker pods with the project's other files, and turns them into pools.
import { sep } from "node:path";
import { indexObjects, type KubeObject } from "../../carriers/kubernetes/objects.js";
import type { ResolveContext } from "../../carriers/plugin.js";
import { ADAPT_BOUNDS } from "../../formats/topics.js";
import { SLURM_JOB } from "../../hosts/batch/topics.js";
import { describeSizes, ON_ONE_MACHINE } from "../../hosts/container/topics.js";
import { POD_SET, RESIZER } from "../../hosts/kubernetes/topics.js";
import { CAVEAT } from "../../model/caveat.js";
import { POOL, type Recorder, report, REQUEST, UNHEARD } from "../../model/fact.js";
import { type Adapt, mostWorkers, type Offer, type Pool } from "../../model/pool.js";
import { compareSpans, isTestFile, type Located, type Span } from "../../model/source.js";
import { plural } from "../../model/wording.js";
import { nodeAt, statedAt } from "../../value/node.js";
import { readJob, writeSlurmHeader } from "./jobqueue/allocation.js";
import { findSetting, type Job, measureJob, overConfig } from "./jobqueue/job.js";
import { findConfigs } from "./layers.js";
import { countAt } from "./tables.js";
import {
  type AdaptCall,
  type Cluster,
  CLUSTER,
  JOBQUEUE_BLOCK,
  LAYERS,
  OPERATOR_OBJECT,
  type Resizable,
  type ScaleAmount,
  type Scaling,
  type WorkerPods,
  WORKLOAD,
} from "./topics.js";

type Size = Pick<Pool, "replicas" | "count" | "adapt">;

/** What a cluster starts at a time: a batch job, a pod or one worker. A part that is not known is undefined. */
type ScaleStep = Readonly<Partial<Record<"workers" | "cores" | "memory", number>>>;

/** NaN if it is not known. dask-jobqueue divides cores and memory by a job's, and `adapt()` takes that for workers. */
function countBound({ unit, value }: ScaleAmount, step: ScaleStep, round: (exact: number) => number): number {
  if (unit === "workers") return value;
  return unit === "jobs" ? value * Number(step.workers) : round(value / Number(step[unit]));
}

/** How many workers a cluster has. `scale()` always leads to whole steps. */
export function countWorkers(
  { start, scaling: { scales, adapts } }: Resizable,
  step: ScaleStep = { workers: 1 },
): Size {
  const each = Number(step.workers);
  const first = Math.ceil(Number(start) / each) * each;
  const [only] = adapts;
  if (only && adapts.length === 1) {
    const minimum = Math.max(0, ...only.minimum.map((bound) => countBound(bound, step, Math.ceil)));
    const maximum = Math.min(...only.maximum.map((bound) => countBound(bound, step, Math.floor)));
    const adapt = { ...only.timing, minimum, maximum };
    if (minimum + maximum >= 0) return { replicas: Number.isNaN(first) ? minimum : first, count: undefined, adapt };
  }
  const sizes = scales.map(({ unit, value }) => Math.ceil(unit === "jobs" ? value : value / Number(step[unit])) * each);
  const most = sizes.reduce((largest, size) => Math.max(largest, size), first);
  // A cluster that starts empty is scaled somewhere, even if we do not see where.
  if (Number.isSafeInteger(most) && most > 0 && !only) return { replicas: most, count: undefined };
  return { replicas: first || (step.workers ?? 1), count: "unknown" };
}

/** Reports a wait for more workers than a cluster's only pool can have. */
export function checkAwaited({ awaited }: Scaling, pool: Pool, recorder: Recorder): void {
  const most = pool.count ? Infinity : Math.max(pool.replicas, mostWorkers(pool));
  if (!awaited || awaited.value <= most) return;
  report(recorder, "dask-scaling", {
    at: awaited.at,
    severity: "warning",
    message: `this waits for ${awaited.value} workers, but the cluster never has more than ${most}`,
    related: [{ at: pool.at, message: "the cluster" }],
    help: `wait for at most ${most}, or scale the cluster further`,
  });
}

function checkJobBounds({ minimum, maximum }: AdaptCall, job: Job, recorder: Recorder): void {
  const [step, at] = [measureJob(job), statedAt(job.value, "processes", "cores")?.value ?? job.key];
  for (const bound of maximum) {
    const [workers, each = 0] = [countBound(bound, step, Math.floor), step.workers];
    const outcome = workers === 0 ? "no job is ever submitted" : "jobs are started and cancelled for ever";
    if (workers < each && bound.value > 0)
      report(recorder, "dask-adapt-below-job", {
        at: bound.at,
        message: `${bound.name} allows ${plural(workers, "worker")}, and one job starts ${each}, so ${outcome}`,
        related: [{ at, message: plural(each, "process", "processes") }],
        help: `count jobs instead: write maximum_jobs=${Math.max(1, workers)}`,
      });
    // Bounds in one unit were compared as they are written.
    for (const least of minimum.filter(({ unit }) => unit !== bound.unit)) {
      const value = countBound(least, step, Math.ceil);
      if (value > workers)
        recorder.record(ADAPT_BOUNDS, { minimum: { value, at: least.at }, maximum: { value: workers, at: bound.at } });
    }
  }
}

function sharedDepth(a: Span, b: Span): number {
  const [first = [], second = []] = [a, b].map(({ file }) => file.absolutePath.split(sep).slice(0, -1));
  const depth = first.findIndex((part, index) => part !== second[index]);
  return depth < 0 ? first.length : depth;
}

/** Of some config files' settings, those in the folders nearest to a program. A test's serve only tests. */
function nearestTo<Stated>(at: Span, settings: readonly Stated[], placeOf: (one: Stated) => Span): Stated[] {
  const usable = settings.filter((one) => isTestFile(at.file) || !isTestFile(placeOf(one).file));
  const deepest = usable.reduce((most, one) => Math.max(most, sharedDepth(at, placeOf(one))), 0);
  return usable.filter((one) => sharedDepth(at, placeOf(one)) === deepest);
}

/** Workers with no resources of their own take the configured ones. Any config may apply, so the largest counts. */
function withConfig(pool: Pool, configs: readonly Pool[]): Pool {
  const layers = configs.filter(({ at }) => at.file === pool.at.file || !isTestFile(at.file));
  if (pool.resources.size > 0 || layers.length === 0) return pool;
  const resources = new Map<string, Offer>();
  for (const [name, offer] of layers.flatMap((layer) => [...layer.resources]))
    if (!(Number(resources.get(name)?.amount) >= Number(offer.amount))) resources.set(name, offer);
  const unknownResources = [pool, ...layers].find((each) => each.unknownResources)?.unknownResources;
  // For other requests, the config is a pool already.
  return { ...pool, resources, unknownResources, linkedOnly: true };
}

/** Multiplies one pod's workers by the number of pods. */
function timesPods(pool: Pool, { replicas, count, adapt }: Size): Pool {
  const each = pool.replicas;
  const bounds = adapt && { minimum: adapt.minimum * each, maximum: adapt.maximum * each, workersPerPod: each };
  const scaled = adapt && !pool.count ? { ...adapt, ...bounds } : undefined;
  return { ...pool, replicas: replicas * each, count: pool.count ?? count, adapt: scaled };
}

function findPodsOf(cluster: Cluster, { facts }: ResolveContext): WorkerPods | undefined {
  if (!("pods" in cluster)) return undefined;
  const templates = cluster.pods ? [] : facts(WORKLOAD).filter(({ template }) => template === "config");
  const [only, rival] = nearestTo(cluster.at, templates, ({ pods }) => pods.at);
  return cluster.pods ?? (rival ? undefined : only?.pods);
}

/** Records what a cluster asks of its batch system or its nodes, and gives the pools of its workers. */
async function completeCluster(cluster: Cluster, context: ResolveContext): Promise<Pool[]> {
  const { name, at, form } = cluster;
  // Only the cluster as it is written has findings, since a form may combine values that never come together.
  const recorder = form ? UNHEARD : context;
  if ("pool" in cluster) return [{ ...cluster.pool, name, linkedOnly: true }];
  if ("job" in cluster) {
    const named = context.facts(JOBQUEUE_BLOCK).filter((block) => block.name === cluster.configName);
    const [block, rival] = nearestTo(at, named, ({ key }) => key);
    const job = overConfig(cluster.job, cluster.configName === undefined || rival ? "unknown" : block);
    const workers = await readJob(job, form ? { ...UNHEARD, versionOf: () => undefined } : context);
    const pool = { ...workers, name, at, ...countWorkers(cluster, measureJob(job)) };
    const submitted = { name, at, form, source: "library", open: job.source !== "call" } as const;
    if (job.system === "slurm" && !cluster.forms)
      context.record(SLURM_JOB, { ...submitted, options: writeSlurmHeader(job) });
    else {
      const { cores = 0, memory = 0 } = measureJob(job);
      const sized = (value: number, key: string): Located<number> => ({
        value,
        at: findSetting(job, key)?.value ?? at,
      });
      recorder.record(ON_ONE_MACHINE, describeSizes({ cpus: sized(cores, "cores"), memory: sized(memory, "memory") }));
    }
    for (const adapt of cluster.scaling.adapts) checkJobBounds(adapt, job, recorder);
    checkAwaited(cluster.scaling, pool, recorder);
    return [pool];
  }
  const [pods, size] = [findPodsOf(cluster, context), countWorkers(cluster)];
  if (!pods) return [];
  const replicas = size.count === undefined && (!size.adapt || size.replicas > 0) ? size.replicas : undefined;
  const maximum = size.adapt?.maximum === Infinity ? undefined : size.adapt?.maximum;
  recorder.record(POD_SET, { ...pods, name, at, replicas, maximum });
  const nameOf = (index: number): string => (index > 0 ? `${name}/${index + 1}` : name);
  return pods.pools.map((pool, index) => ({ ...timesPods(pool, size), name: nameOf(index), at }));
}

/** The operator's loop wakes every 5 s, and the scheduler aims to clear its backlog in 5 s. */
const OPERATOR_TIMING = { intervalSeconds: 5, targetDurationSeconds: 5, waitCount: 1, startupSeconds: 0 };

/** Undefined if its bounds are unusable. */
function readAutoscaler({ node, at }: KubeObject): Adapt | undefined {
  const [minimum = NaN, maximum = NaN] = ["minimum", "maximum"].map((key) => countAt(nodeAt(node, "spec"), key));
  return minimum + maximum >= 0 ? { loop: "operator", ...OPERATOR_TIMING, minimum, maximum, at } : undefined;
}

/** Turns worker pods into pools for Dask's tasks, and into pod sets for the nodes. */
async function recordWorkloads(context: ResolveContext): Promise<void> {
  const { facts } = context;
  const scaled =
    facts(OPERATOR_OBJECT).length > 0 ? (await import("./kubernetes/operator.js")).linkObjects(context) : undefined;
  const resizers = indexObjects(facts(RESIZER));
  // A program that makes its cluster from a manifest or a template says how many of its pods there are.
  const taken = facts(CLUSTER).flatMap((cluster) => findPodsOf(cluster, context)?.spec ?? []);
  for (const { pods, template } of facts(WORKLOAD)) {
    if (taken.some((spec) => compareSpans(spec, pods.spec) === 0)) continue;
    const { owner } = pods;
    const autoscaler = owner && scaled?.get(owner);
    const adapt = autoscaler && readAutoscaler(autoscaler);
    const replicas = owner && resizers.resolve(owner, owner.name).length > 0 ? undefined : pods.replicas;
    const count = !adapt && (autoscaler || replicas === undefined) ? "unknown" : undefined;
    for (const pool of pods.pools) context.record(POOL, timesPods(pool, { replicas: replicas ?? 1, count, adapt }));
    context.record(POD_SET, { ...pods, maximum: adapt?.maximum, queuedSingly: !template || undefined });
  }
}

async function recordCluster(cluster: Cluster, configs: readonly Pool[], context: ResolveContext): Promise<void> {
  const pools = await completeCluster(cluster, context);
  for (const form of cluster.forms ?? []) await recordCluster({ ...form, name: cluster.name }, configs, context);
  for (const pool of cluster.forms ? [] : pools)
    context.record(POOL, { ...withConfig(pool, configs), form: cluster.form });
}

/** The pools that stand for Dask's own configuration: its files, its variables and `dask.config.set`. */
function findConfigPools(context: ResolveContext): Pool[] {
  const files = findConfigs(context);
  const pools = [...context.facts(LAYERS), ...context.facts(POOL).filter(({ at }) => files.has(at.file))];
  return pools.filter(({ resources, unknownResources }) => resources.size > 0 || unknownResources);
}

export async function resolveClusters(context: ResolveContext): Promise<void> {
  await recordWorkloads(context);
  const configs = findConfigPools(context);
  for (const cluster of context.facts(CLUSTER))
    if (!("requests" in cluster)) await recordCluster(cluster, configs, context);
}

/** A client with no arguments starts workers only if no scheduler is configured. Near other workers, it may well join those. */
export async function resolveBareClients(context: ResolveContext): Promise<void> {
  const configs = findConfigPools(context);
  for (const cluster of context.facts(CLUSTER)) {
    if (!("requests" in cluster)) continue;
    const { pools, gaps } = context.near(cluster.at, "dask");
    const joinsOthers = pools.length + gaps.length > 0;
    for (const request of cluster.requests ?? [])
      context.record(REQUEST, joinsOthers ? { ...request, link: undefined } : request);
    if (joinsOthers) continue;
    await recordCluster(cluster, configs, context);
    const condition = "unless a scheduler's address is configured";
    context.record(CAVEAT, { within: cluster.at, effect: "warning", condition });
  }
}
