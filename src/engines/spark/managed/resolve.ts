// Makes pools of the platforms' clusters, and submissions of their jobs.
import type { ResolveContext } from "../../../carriers/plugin.js";
import { MACHINE_NAME } from "../../../hosts/machines/topics.js";
import { checkSite } from "../../../hosts/yarn/node.js";
import { POOL } from "../../../model/fact.js";
import { append } from "../../../model/lists.js";
import { idOf, type Pool } from "../../../model/pool.js";
import type { PoolLink } from "../../../model/request.js";
import { type SourceFile, type Span, textOf } from "../../../model/source.js";
import { madeWord, spanIn, type Word } from "../../../model/word.js";
import { quote } from "../../../model/wording.js";
import { lastSetting, type SparkSetting } from "../conf/setting.js";
import { KEY } from "../conf/table.js";
import { recordDriver } from "../read/launch.js";
import type { Submission } from "../submission.js";
import { SUBMISSION } from "../topics.js";
import { findLargest, makePool, onServerless, SERVICES } from "./platforms.js";
import { DESCRIBED, type Described, type ManagedCluster, type ManagedJob, type Service } from "./topics.js";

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
