// What each platform offers: its clusters become pools, and its jobs submissions over their cluster's defaults.
import type { ResolveContext } from "../../../carriers/plugin.js";
import { type Enclosure, onMachine } from "../../../hosts/container/topics.js";
import { machineOf, type Margin, sizesOf, unknownMachine } from "../../../hosts/machines/lookup.js";
import { MACHINE_NAME } from "../../../hosts/machines/topics.js";
import { amountIn, checkSite } from "../../../hosts/yarn/node.js";
import { PROPERTIES_BY_RESOURCE } from "../../../hosts/yarn/properties.js";
import { CAVEAT } from "../../../model/caveat.js";
import { POOL, type Recorder, report } from "../../../model/fact.js";
import { append } from "../../../model/lists.js";
import { idOf, type Offer, type Pool } from "../../../model/pool.js";
import type { PoolLink } from "../../../model/request.js";
import { type SourceFile, type Span, spanOf, textOf } from "../../../model/source.js";
import { madeWord, spanIn, type Word } from "../../../model/word.js";
import { listOf, quote } from "../../../model/wording.js";
import { explainUnknown, wordToNode } from "../../../value/node.js";
import { lastSetting, mergeLayers, shown, type SparkSetting } from "../conf/setting.js";
import { KEY } from "../conf/table.js";
import { recordDriver } from "../read/launch.js";
import { asksForResources, EMR, type Platform, PLATFORM_LABEL, type Role, type Submission } from "../submission.js";
import {
  DESCRIBED,
  type Described,
  type ManagedCluster,
  type ManagedJob,
  type NodeGroup,
  type Service,
  SUBMISSION,
} from "../topics.js";
import { MOST_MIB } from "./apis.js";

interface ServiceFacts extends Pick<Submission, "manager" | "clusterMode"> {
  readonly platform: Platform;
  /** What of a machine it may keep from executors. */
  readonly margin?: Margin["memoryMiB"];
}

const SERVICES: Readonly<Record<Service, ServiceFacts>> = {
  emr: { platform: EMR, manager: "yarn", margin: ({ memoryMiB }) => Math.min(memoryMiB / 4, 8192) },
  "emr-on-eks": { platform: { name: "EMR on EKS" }, manager: "kubernetes", clusterMode: true },
  // The serverless platforms size a container as YARN does.
  "emr-serverless": { platform: { name: "EMR Serverless" }, manager: "yarn" },
  dataproc: { platform: { name: "Dataproc" }, manager: "yarn", margin: ({ memoryMiB }) => memoryMiB / 5 },
  "dataproc-serverless": { platform: { name: "Dataproc Serverless" }, manager: "yarn" },
  databricks: {
    platform: { name: "Databricks" },
    manager: "standalone",
    margin: ({ memoryMiB }) => memoryMiB - 0.8 * (0.97 * memoryMiB - 4800),
  },
};

function offerFrom({ text, keyAt }: SparkSetting): Offer {
  const amount = amountIn(text);
  return { amount: typeof amount === "number" && amount > 0 ? amount : "unknown", at: keyAt };
}

/** A node's own figure in yarn-site.xml replaces the machine's, and the scheduler's limit can only lower it. */
function underYarn(machine: Offer | undefined, limit?: SparkSetting, node?: SparkSetting): Offer | undefined {
  const [most, own] = [limit && offerFrom(limit), node ? offerFrom(node) : machine];
  if (!most || !own || typeof own.amount !== "number") return own;
  if (typeof most.amount !== "number") return most;
  const left = own.amount - (own.reserved?.amount ?? 0);
  if (most.amount >= own.amount) return own;
  return {
    ...most,
    reserved: own.reserved && most.amount > left ? { ...own.reserved, amount: most.amount - left } : undefined,
  };
}

/** Words by which a file lets a cluster have more machines than its groups state. */
const RESIZING = /(auto|managed)[-_]?scal|secondary|preemptible|fleet|InstanceGroupConfig|(add|modify)[-_]instance/i;

/** The machines of one group, as a pool. */
function makePool(cluster: ManagedCluster, group: NodeGroup, name: string): Pool {
  const { platform, manager, margin = () => 0 } = SERVICES[cluster.service];
  const { type, at, count, gpus = 0 } = group;
  const machine = type?.value === undefined ? undefined : machineOf(type.value);
  const sizes =
    machine && sizesOf(machine, at, { by: platform.name, memoryMiB: margin }, { millicores: 1000, mebibytes: 1 });
  // EMR gives YARN two vcores for each vCPU of these families.
  const doubles = cluster.service === "emr" && machine && /^m[34]\./.test(machine.name);
  const cpu = doubles ? { amount: 2 * machine.cpus, at, origin: `YARN's vcores on ${machine.name}` } : sizes?.cpu;
  const site = mergeLayers([cluster.yarn, group.yarn].flatMap((layer) => layer ?? []));
  const resources = new Map<string, Offer>();
  for (const [resource, properties] of PROPERTIES_BY_RESOURCE) {
    const whole = resource === "cpu_cores" ? cpu : sizes?.memory;
    const offer = underYarn(whole, ...properties.map(site.get));
    resources.set(resource, offer ?? { amount: "unknown", at });
  }
  const cards = gpus === "unknown" || !machine ? "unknown" : Math.max(gpus, machine.gpus);
  if (cards) resources.set("gpu", { amount: cards, at, origin: machine?.name });
  const unsized = !type
    ? `${platform.name} chooses its machine type`
    : type.value === undefined
      ? explainUnknown("its machine type", wordToNode(type))
      : unknownMachine(type.value);
  const isSized = [...PROPERTIES_BY_RESOURCE.keys()].some((one) => resources.get(one)?.amount !== "unknown");
  return {
    name,
    at,
    engine: "spark",
    host: manager === "yarn" ? "yarn" : "workers",
    labels: new Map([[PLATFORM_LABEL, platform.name]]),
    replicas: count ?? 1,
    count: count && !RESIZING.test(at.file.text + cluster.at.file.text) ? undefined : "unknown",
    nthreads: null,
    resources: isSized ? resources : new Map(),
    unknownResources: isSized ? undefined : unsized,
  };
}

const DEFAULT_CORES = 4;

/** Links a process of a serverless job to the largest worker that its platform has for its cores. */
function linkToWorker(service: Service, submission: Submission, role: Role, recorder: Recorder): PoolLink | undefined {
  const [sizes = {}, { name }] = [MOST_MIB[service], SERVICES[service].platform];
  const conf = mergeLayers(submission.layers);
  const [stated, cores] = [conf.get(`spark.${role}.cores`), conf.number(`spark.${role}.cores`, DEFAULT_CORES)];
  const tier = conf.get(`spark.dataproc.${role}.compute.tier`) ?? conf.get("dataproc.tier");
  if (cores === undefined || (tier && tier.text !== "standard") || !asksForResources(submission)) return undefined;
  const amount = sizes[cores];
  if (stated && amount === undefined) {
    const [message, help] = [`${name} has no worker for ${shown(stated)}`, `write ${listOf(Object.keys(sizes), "or")}`];
    report(recorder, "spark-value-range", { at: stated.at, message, help, severity: "warning" });
  }
  if (amount === undefined || (role === "driver" && !conf.get(KEY.driverHeap))) return undefined;
  // The caveat must not cover the start of the job, where other findings point.
  const at = spanOf(submission.at.file, submission.at.end - 1, submission.at.end);
  recorder.record(CAVEAT, { within: at, effect: "warning", condition: "by the documented sizes of its workers" });
  const resources = new Map([
    ["cpu_cores", { amount: cores, at }],
    ["memory_mb", { amount, at, origin: `the most for ${cores} cores` }],
  ]);
  const workers = { replicas: 1, count: "unknown", nthreads: null, linkedOnly: true } as const;
  const title = `${submission.name}${role === "driver" ? " driver" : ""} on ${name}`;
  const pool: Pool = { name: title, at, engine: "spark", host: "yarn", resources, ...workers };
  const hasGpus = conf.get(KEY.executorGpus) && { unknownResources: "its accelerators are not read" };
  recorder.record(POOL, { ...pool, ...hasGpus });
  return { kind: "ids", ids: [idOf(pool)], at };
}

function onServerless(service: Service, submission: Submission, recorder: Recorder): Partial<Submission> {
  if (!MOST_MIB[service]) return {};
  const own = SERVICES[service].platform;
  const reason = `the largest worker that ${own.name} has for it is not known`;
  return {
    platform: submission.python && service === "dataproc-serverless" ? { ...own, overheadFactor: 0.4 } : own,
    link: linkToWorker(service, submission, "executor", recorder) ?? { kind: "outside", reason, at: submission.at },
    driverLink: linkToWorker(service, submission, "driver", recorder),
  };
}

/** The largest of some groups' machines, if all of them are known. */
function findLargest(groups: readonly NodeGroup[]): Enclosure | undefined {
  const known = groups.flatMap(({ type, at }) => {
    const machine = machineOf(type?.value ?? "");
    return machine ? { machine, at } : [];
  });
  const [largest] = known.sort((a, b) => b.machine.memoryMiB - a.machine.memoryMiB);
  return largest && known.length === groups.length ? onMachine(largest.machine, largest.at) : undefined;
}

/** Names that cannot be read are the same if they are written alike. */
function nameOf(word: Word): string {
  return word.value ?? textOf(word.at).replace(/["'{}]/g, "");
}

/** The clusters that a job embeds or names. One that names none that can be told has the only one of its own source. */
function clustersFor(
  job: ManagedJob,
  source: Described,
  byName: ReadonlyMap<string, ManagedCluster[]>,
): ManagedCluster[] {
  const { cluster, service } = job;
  if (cluster && "service" in cluster) return [cluster];
  const own = source.clusters.filter((one) => one.service === service);
  const named = cluster ? (byName.get(`${service} ${nameOf(cluster)}`) ?? []) : [];
  const beside = named.filter((one) => own.includes(one));
  if (beside.length > 0 || (named.length > 0 && cluster?.value !== undefined))
    return beside.length > 0 ? beside : named;
  return own.length === 1 && (cluster?.value === undefined || own[0]?.id?.value === undefined) ? own : [];
}

function linkTo(pools: readonly Pool[], at: Span): PoolLink | undefined {
  return pools.length > 0 ? { kind: "ids", ids: pools.map(idOf), at } : undefined;
}

/** EMR on EKS takes a pod template from S3, to which the file of that name beside the job is copied. */
function withTemplates({ layers }: Submission, context: ResolveContext): Pick<Submission, "layers"> {
  const local = (setting: SparkSetting): SparkSetting => {
    if (!setting.key.endsWith(".podTemplateFile")) return setting;
    const parts = /[\w./-]+\.ya?ml/.exec(textOf(setting.at).replace(/^.*[${}][\w}"']*/s, ""))?.[0].split("/") ?? [];
    const endings = [2, 1].map((length) => parts.slice(-length).filter(Boolean).join("/"));
    const text = endings.find((path) => context.load(madeWord(path, setting.at)));
    return text ? { ...setting, text } : setting;
  };
  return { layers: layers.map((layer) => ({ ...layer, settings: layer.settings.map(local) })) };
}

function recordSubmission(service: Service, submission: Submission, context: ResolveContext): void {
  const { platform, manager, clusterMode } = SERVICES[service];
  context.record(SUBMISSION, {
    manager,
    platform,
    clusterMode,
    ...submission,
    ...onServerless(service, submission, context),
    ...(service === "emr-on-eks" && withTemplates(submission, context)),
  });
}

/** Makes pools of the clusters' machines, and lays each job over its cluster's defaults. */
export function linkJobs(context: ResolveContext): void {
  const all = context.facts(DESCRIBED);
  // A file that a command names is a part of that command, and no cluster or job of its own.
  const pathOf = (file?: SourceFile): string => `${file?.absolutePath}\0${file?.name}`;
  const parts = new Set(all.flatMap((source) => source.parts.map(pathOf)));
  const isPart = ({ clusters, jobs, parts: own }: Described): boolean =>
    own.length === 0 && parts.has(pathOf((clusters[0] ?? jobs[0]?.submission)?.at.file));
  const sources = all.filter((source) => !isPart(source));
  const embedded = new Set(
    sources.flatMap(({ jobs }) => jobs.map(({ cluster, submission }) => !submission.isStep && cluster)),
  );
  const byName = new Map<string, ManagedCluster[]>();
  const pools = new Map<ManagedCluster, Pool[]>();
  for (const cluster of sources.flatMap(({ clusters }) => clusters)) {
    const { service, id, name, groups } = cluster;
    if (id) append(byName, `${service} ${nameOf(id)}`, cluster);
    for (const { yarn } of [cluster, ...groups]) checkSite(yarn?.settings ?? [], true, context);
    for (const { type } of new Set([...groups, ...(cluster.masters ?? []), cluster.driver ?? []].flat()))
      if (type?.value) context.record(MACHINE_NAME, { value: type.value, at: spanIn(type) });
    const linkedOnly = service === "databricks" || embedded.has(cluster);
    const made = groups.map((group) => {
      const isFleet = groups.some((other) => other !== group && other.name === group.name);
      const title = groups.length === 1 ? name : `${name} ${group.name}${isFleet ? ` ${group.type?.value ?? ""}` : ""}`;
      return { ...makePool(cluster, group, title), linkedOnly };
    });
    for (const pool of made) context.record(POOL, pool);
    pools.set(cluster, made);
  }

  const used = new Set<ManagedCluster>();
  const placed = (submission: Submission, clusters: readonly ManagedCluster[]): Submission => {
    const [only] = clusters.length === 1 ? clusters : [];
    const layers = [...(only?.layers ?? []), ...submission.layers];
    const hasHeap = lastSetting(layers, KEY.driverHeap);
    const driver = hasHeap &&
      only?.driver && { ...makePool(only, only.driver, `${only.name} driver`), linkedOnly: true };
    if (driver) context.record(POOL, driver);
    // The jobs of a cluster that has none in sight may run their drivers on its workers.
    const hosts = only?.masters?.length ? [...only.masters, ...(used.has(only) ? [] : only.groups)] : [];
    recordDriver({ ...submission, layers }, findLargest(hosts), context);
    const own = clusters.flatMap((cluster) => pools.get(cluster) ?? []);
    const links = { link: linkTo(own, submission.at), driverLink: driver && linkTo([driver], submission.at) };
    return { ...submission, ...(only?.local && { manager: "local" }), layers, ...links };
  };
  for (const source of sources) {
    for (const job of source.jobs) {
      const { service, submission, cluster } = job;
      const clusters = clustersFor(job, source, byName);
      if (clusters[0] && clusters.length === 1 && !submission.isStep) used.add(clusters[0]);
      const name = service === "dataproc" && clusters.length === 0 && cluster && "value" in cluster && cluster.value;
      const isOther = name && [...pools.keys()].every((one) => one.service !== service || one.id?.value !== undefined);
      const reason = `no file describes its cluster ${quote(name || "")}`;
      const outside = { kind: "outside", reason, at: submission.at } as const;
      recordSubmission(service, isOther ? { ...submission, link: outside } : placed(submission, clusters), context);
    }
  }
  // A cluster's defaults are what a job that sets nothing asks for.
  for (const cluster of pools.keys()) {
    const { service, name, at } = cluster;
    if (!used.has(cluster))
      recordSubmission(service, placed({ name, at, layers: [], scope: "partial" }, [cluster]), context);
  }
}
