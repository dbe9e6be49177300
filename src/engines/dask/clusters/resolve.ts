// Completes the clusters that programs make with the project's config files.
import { sep } from "node:path";
import type { ResolveContext } from "../../../carriers/plugin.js";
import { ADAPT_BOUNDS, DASK_CONFIG } from "../../../formats/topics.js";
import { SLURM_JOB } from "../../../hosts/batch/topics.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { CAVEAT } from "../../../model/caveat.js";
import { GAP, POOL, type Recorder, REQUEST } from "../../../model/fact.js";
import { mostWorkers, type Offer, type Pool } from "../../../model/pool.js";
import { compareSpans, isTestFile, type Span } from "../../../model/source.js";
import type { Node } from "../../../value/node.js";
import type { WorkerPods } from "../kubernetes/topics.js";
import { writeSlurmHeader } from "../read/jobqueue/allocation.js";
import { bytesIn, countIn, countProcesses, type JobqueueJob, overConfig } from "../read/jobqueue/job.js";
import { readJob } from "../read/jobqueue/reader.js";
import {
  JOBQUEUE_BLOCK,
  JOBQUEUE_CLUSTER,
  LAYERS,
  PLAIN_CLUSTER,
  POD_CLUSTER,
  POD_TEMPLATE,
  RESIZING,
} from "../topics.js";
import {
  countBound,
  countWorkers,
  type JobqueueCluster,
  type PodCluster,
  type ScaleStep,
  type Scaling,
} from "./cluster.js";

/** Records a wait for more workers than a cluster's only pool can have. */
export function recordAwaited({ awaited }: Scaling, pool: Pool, recorder: Recorder): void {
  const most = pool.count ? Infinity : Math.max(pool.replicas, mostWorkers(pool));
  if (awaited && awaited.value > most) recorder.record(RESIZING, { kind: "wait", awaited, most, cluster: pool.at });
}

function sharedDepth(a: Span, b: Span): number {
  const [first = [], second = []] = [a, b].map(({ file }) => file.absolutePath.split(sep).slice(0, -1));
  const depth = first.findIndex((part, index) => part !== second[index]);
  return depth < 0 ? first.length : depth;
}

/** Of some config files' settings, those in the folders nearest to a program. A test's serve only tests. */
function nearestTo<Setting>(at: Span, settings: readonly Setting[], placeOf: (one: Setting) => Span): Setting[] {
  const usable = settings.filter((one) => isTestFile(at.file) || !isTestFile(placeOf(one).file));
  const deepest = usable.reduce((most, one) => Math.max(most, sharedDepth(at, placeOf(one))), 0);
  return usable.filter((one) => sharedDepth(at, placeOf(one)) === deepest);
}

/** The pools that stand for Dask's own configuration: its files, its variables and `dask.config.set`. */
function configPools({ facts }: ResolveContext): Pool[] {
  const files = new Set(facts(DASK_CONFIG).flatMap(({ root, native }) => (native ? root.file : [])));
  const pools = [...facts(LAYERS), ...facts(POOL).filter(({ at }) => files.has(at.file))];
  return pools.filter(({ resources, unknownResources }) => resources.size > 0 || unknownResources);
}

/** Workers with no resources of their own take the configured ones. Any config may apply, so the largest counts. */
function withConfig(pool: Pool, configs: readonly Pool[]): Pool {
  const layers = configs.filter(({ at }) => at.file === pool.at.file || !isTestFile(at.file));
  if (pool.resources.size > 0 || layers.length === 0) return pool;
  const resources = new Map<string, Offer>();
  for (const [name, offer] of layers.flatMap((layer) => [...layer.resources])) {
    if (!(Number(resources.get(name)?.amount) >= Number(offer.amount))) resources.set(name, offer);
  }
  const unknownResources = [pool, ...layers].find((each) => each.unknownResources)?.unknownResources;
  // For other requests, the config is a pool already.
  return { ...pool, resources, unknownResources, linkedOnly: true };
}

function recordBounds({ scaling }: JobqueueCluster, job: JobqueueJob, step: ScaleStep, context: Recorder): void {
  const perJob = step.workers && { value: step.workers, at: (job.processes ?? job.cores)?.value ?? job.block.key };
  for (const { minimum, maximum } of scaling.adapts) {
    for (const bound of maximum) {
      const workers = countBound(bound, step, Math.floor);
      if (perJob && workers >= 0) context.record(RESIZING, { kind: "maximum", bound, workers, perJob });
      // Bounds in one unit were compared as they are written.
      for (const least of minimum.filter(({ unit }) => unit !== bound.unit)) {
        const value = countBound(least, step, Math.ceil);
        if (value + workers >= 0)
          context.record(ADAPT_BOUNDS, { minimum: { value, at: least.at }, maximum: { value: workers, at: bound.at } });
      }
    }
  }
}

async function jobqueuePool(cluster: JobqueueCluster, context: ResolveContext): Promise<Pool> {
  const { name, at, configName, scaling, start } = cluster;
  const named = context.facts(JOBQUEUE_BLOCK).filter((block) => block.name === configName);
  const blocks = nearestTo(at, named, ({ key }) => key);
  const job = overConfig(cluster.job, configName === undefined || blocks.length > 1 ? "unknown" : blocks[0]);
  const pool = await readJob(job, context);
  if (job.system === "slurm") {
    const [options, open] = [writeSlurmHeader(job), job.source !== "call"];
    context.record(SLURM_JOB, { name, at, source: "library", options, open });
  }
  const step = { workers: countProcesses(job), cores: countIn(job.cores), memory: bytesIn(job.memory) };
  recordBounds(cluster, job, step, context);
  const sized = { ...pool, name, at, ...countWorkers(scaling, start, step) };
  recordAwaited(scaling, sized, context);
  return sized;
}

/** Records the pods that a cluster asks of the nodes, and gives the pools of its workers. */
function podPools({ name, at, start, scaling }: PodCluster, pods: WorkerPods, context: Recorder): Pool[] {
  const { replicas, count, adapt } = countWorkers(scaling, start, { workers: 1 });
  const maximum = adapt && Number.isFinite(adapt.maximum) ? adapt.maximum : undefined;
  const known = count === undefined && (!adapt || replicas > 0);
  context.record(POD_SET, { ...pods, name, at, replicas: known ? replicas : undefined, maximum });
  return pods.pools.map((pool, index) => {
    const times = (amount: number): number => amount * pool.replicas;
    const bounds = adapt && { minimum: times(adapt.minimum), maximum: times(adapt.maximum) };
    const scaled = adapt && !pool.count ? { ...adapt, ...bounds, workersPerPod: pool.replicas } : undefined;
    const own = { name: index === 0 ? name : `${name}/${index + 1}`, at };
    return { ...pool, ...own, replicas: times(replicas), count: pool.count ?? count, adapt: scaled };
  });
}

function recordPods(configs: readonly Pool[], context: ResolveContext): void {
  const templates = context.facts(POD_TEMPLATE);
  const used: Node[] = [];
  const configured = templates.filter(({ inConfig }) => inConfig);
  for (const cluster of context.facts(POD_CLUSTER)) {
    const [only, rival] = nearestTo(cluster.at, configured, ({ pods }) => pods.at);
    const pods = cluster.pods ?? (rival ? undefined : only?.pods);
    if (!pods) continue;
    used.push(pods.spec);
    for (const pool of podPools(cluster, pods, context)) context.record(POOL, withConfig(pool, configs));
  }
  for (const { pods } of templates) {
    if (used.some((spec) => compareSpans(spec, pods.spec) === 0)) continue;
    const cluster = { ...pods, pods, start: undefined, scaling: { scales: [], adapts: [] } };
    for (const pool of podPools(cluster, pods, context)) context.record(POOL, pool);
  }
}

/** Completes the clusters that programs make with the project's config files, and turns them into pools. */
export async function resolveClusters(context: ResolveContext): Promise<void> {
  const { facts } = context;
  const configs = configPools(context);
  for (const cluster of facts(JOBQUEUE_CLUSTER))
    context.record(POOL, withConfig(await jobqueuePool(cluster, context), configs));
  recordPods(configs, context);
  const elsewhere =
    [...facts(POOL), ...facts(GAP)].some(({ engine, host }) => (engine ?? "dask") === "dask" && !host) ||
    facts(JOBQUEUE_CLUSTER).length + facts(POD_CLUSTER).length + facts(POD_TEMPLATE).length > 0;
  for (const { pool, requests } of facts(PLAIN_CLUSTER)) {
    // Beside other workers, a client with no arguments may well be meant to join those.
    const joinsOthers = requests && elsewhere;
    if (!joinsOthers) context.record(POOL, withConfig(pool, configs));
    if (requests && !joinsOthers)
      context.record(CAVEAT, {
        within: pool.at,
        effect: "warning",
        condition: "unless a scheduler's address is configured",
      });
    for (const request of requests ?? [])
      context.record(REQUEST, joinsOthers ? { ...request, link: undefined } : request);
  }
}
