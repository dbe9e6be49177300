// What each managed platform offers to executors.
import { type Enclosure, onMachine } from "../../../hosts/container/topics.js";
import { machineOf, type Margin, sizesOf, unknownMachine } from "../../../hosts/machines/lookup.js";
import { amountIn } from "../../../hosts/yarn/node.js";
import { PROPERTIES_BY_RESOURCE } from "../../../hosts/yarn/properties.js";
import { CAVEAT } from "../../../model/caveat.js";
import { POOL, type Recorder, report } from "../../../model/fact.js";
import { idOf, type Offer, type Pool } from "../../../model/pool.js";
import type { PoolLink } from "../../../model/request.js";
import { spanOf } from "../../../model/source.js";
import { listOf } from "../../../model/wording.js";
import { explainUnknown, wordToNode } from "../../../value/node.js";
import { mergeLayers } from "../conf/merged.js";
import { shown, type SparkSetting } from "../conf/setting.js";
import { KEY } from "../conf/table.js";
import { asksForResources, EMR, type Platform, PLATFORM_LABEL, type Role, type Submission } from "../submission.js";
import { MOST_MIB } from "./apis.js";
import type { ManagedCluster, NodeGroup, Service } from "./topics.js";

interface ServiceFacts extends Pick<Submission, "manager" | "clusterMode"> {
  readonly platform: Platform;
  /** What of a machine it may keep from executors. */
  readonly margin?: Margin["memoryMiB"];
}

export const SERVICES: Readonly<Record<Service, ServiceFacts>> = {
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
export function makePool(cluster: ManagedCluster, group: NodeGroup, name: string): Pool {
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

export function onServerless(service: Service, submission: Submission, recorder: Recorder): Partial<Submission> {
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
export function findLargest(groups: readonly NodeGroup[]): Enclosure | undefined {
  const known = groups.flatMap(({ type, at }) => {
    const machine = machineOf(type?.value ?? "");
    return machine ? { machine, at } : [];
  });
  const [largest] = known.sort((a, b) => b.machine.memoryMiB - a.machine.memoryMiB);
  return largest && known.length === groups.length ? onMachine(largest.machine, largest.at) : undefined;
}
