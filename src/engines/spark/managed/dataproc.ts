// The shapes of Dataproc's API: clusters, jobs, batches and workflow templates.
import { PROPERTY_NAMES } from "../../../hosts/yarn/properties.js";
import { report } from "../../../model/fact.js";
import { type Span, textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { unknownWord, type Word } from "../../../model/word.js";
import { quote } from "../../../model/wording.js";
import { entriesOf, type Entry, type Node } from "../../../value/node.js";
import { isResourceKey } from "../conf/table.js";
import { wordOf } from "../read/launch.js";
import type { Submission } from "../submission.js";
import type { ManagedCluster, ManagedJob, NodeGroup, Service } from "../topics.js";
import { checkFields } from "./apis.js";
import { countIn, entryOf, field, type Found, layerIn, listIn, nameIn, programIn, wordIn } from "./fields.js";

function gpusIn(accelerators: readonly Node[]): NodeGroup["gpus"] {
  const counts = accelerators.map((one) =>
    one.kind === "mapping" && !field(one, "acceleratorcount", "count") ? 1 : countIn(one, "acceleratorcount", "count"),
  );
  return counts.includes(undefined) ? "unknown" : counts.reduce<number>((sum, count = 0) => sum + count, 0);
}

/** One role's machines, from the API's `workerConfig` or from options such as `--worker-machine-type`. */
function readGroups(config: Node, role: string, at: Span): NodeGroup[] {
  const own = field(config, `${role}config`);
  const flexible = listIn(field(own, "instanceflexibilitypolicy"), "instanceselectionlist");
  const types = [
    ...listIn(own, "machinetypeuri"),
    ...flexible.flatMap((selection) => listIn(selection, "machinetypes")),
    ...listIn(config, `${role}machinetype`, `${role}machinetypes`),
    ...(own && own.kind !== "mapping" ? [own] : []),
  ].map(wordOf);
  const count = countIn(own, "numinstances") ?? countIn(config, `num${role}s`);
  const accelerators = own
    ? listIn(own, "accelerators")
    : listIn(config, `${role}accelerator`, `${role}acceleratortype`);
  const group = { name: role.replace("yw", "y w"), count, gpus: gpusIn(accelerators) };
  return types.length > 0
    ? types.map((type) => ({ ...group, type, at: type.at }))
    : [{ ...group, type: undefined, at }];
}

/** A project's own wrapper has its own name for a cluster's properties, which only Dataproc writes with this prefix. */
function prefixedIn(node: Node | undefined): Entry | undefined {
  return entriesOf(node).find(({ value }) => entriesOf(value).some(({ name }) => name.startsWith("spark:spark.")));
}

/** A cluster's property starts with the name of the file that it goes to, and a job's with none. */
function checkPrefixes(properties: Node | undefined, isCluster: boolean, { recorder }: Found): void {
  for (const { name, key: at } of entriesOf(properties)) {
    const [, prefix = "", key = ""] = /^(?:([\w-]+):)?(.*)$/s.exec(name) ?? [];
    const file = isResourceKey(key) ? "spark" : isCluster && PROPERTY_NAMES.includes(key) ? "yarn" : undefined;
    const meant = isCluster ? `${file}:${key}` : key;
    // Hive has Spark's keys in a file of its own.
    if (!file || name === meant || (prefix && !nearest(prefix, ["spark", "yarn"]))) continue;
    const message = `Dataproc does not apply ${quote(name)} as a ${isCluster ? "cluster" : "job"}'s property`;
    report(recorder, "spark-unknown-key", { at, message, help: `did you mean ${quote(meant)}?` });
  }
}

/** `config` is the API's, or holds the options of `gcloud` or the arguments of Airflow's `ClusterGenerator`. */
export function readDataprocCluster(config: Node, id: Word | undefined, at: Span, found: Found): ManagedCluster {
  const properties = field(field(config, "softwareconfig") ?? config, "properties") ?? prefixedIn(config)?.value;
  const [layer, yarn] = [layerIn(properties, /^spark:/), layerIn(properties, /^yarn:/)];
  const workers = readGroups(config, "worker", at);
  const isAlone =
    field(config, "singlenode") !== undefined ||
    workers[0]?.count === 0 ||
    entriesOf(properties).some(({ name, value }) => name.endsWith(".allow.zero.workers") && /true/.test(textOf(value)));
  // Secondary workers are like the primary ones, but for what they state themselves.
  const secondary = readGroups(config, "secondaryworker", at).flatMap((group) =>
    group.type ? group : group.gpus ? workers.map((worker) => ({ ...worker, ...group, type: worker.type })) : [],
  );
  const masters = readGroups(config, "master", at);
  const groups = [...(isAlone ? masters : workers), ...secondary];
  checkPrefixes(properties, true, found);
  checkFields(config, "Dataproc", found);
  const name = id?.value || nameIn(undefined, at);
  const cluster: ManagedCluster = { service: "dataproc", name, id, at, groups, masters, layers: [layer], yarn };
  found.clusters.push(cluster);
  return cluster;
}

interface DataprocJob extends Pick<Submission, "at" | "python" | "file" | "mainClass" | "args"> {
  readonly name: string | undefined;
  readonly properties: Node | undefined;
}

export function addDataprocJob(job: DataprocJob, service: Service, cluster: ManagedJob["cluster"], found: Found): void {
  const { properties, at, file } = job;
  const name = job.name || file?.value?.replace(/.*\//, "") || nameIn(undefined, at);
  if (service === "dataproc") checkPrefixes(properties, false, found);
  // A batch takes a cluster's form of a key too.
  const prefix = service === "dataproc" ? /^(?=spark\.)/ : /^(spark|dataproc):|^(?=(spark|dataproc)\.)/;
  found.jobs.push({
    service,
    cluster,
    submission: { ...job, name, layers: [layerIn(properties, prefix)], scope: "partial" },
  });
}

const KINDS = ["spark", "pyspark", "sparksql", "sparkr"];

function readJob(node: Node, embedded: ManagedJob["cluster"], found: Found): boolean {
  const entry = entryOf(node, ...KINDS.flatMap((kind) => [`${kind}job`, `${kind}batch`]));
  const program = programIn(entry?.value);
  if (!entry || !(program.file ?? field(entry.value, "mainclass", "querylist", "jarfileuris"))) return false;
  const isBatch = /batch$/i.test(entry.name);
  const properties = field(isBatch ? field(node, "runtimeconfig") : entry.value, "properties");
  const job = {
    ...program,
    name: wordIn(node, "stepid")?.value,
    at: entry.key,
    python: /^py/i.test(entry.name),
    properties,
  };
  const cluster = embedded ?? wordIn(field(node, "placement"), "clustername");
  addDataprocJob(job, isBatch ? "dataproc-serverless" : "dataproc", isBatch ? undefined : cluster, found);
  return true;
}

/** Other tools have a `workerConfig` too. */
function isConfig(node: Node | undefined): node is Node {
  const roles = ["workerconfig", "masterconfig"].map((role) => field(node, role));
  const hasProperties = prefixedIn(field(node, "softwareconfig") ?? node) !== undefined;
  return hasProperties || roles.some((role) => field(role, "machinetypeuri", "numinstances"));
}

function readCluster(node: Node | undefined, found: Found): ManagedCluster | undefined {
  const config = [field(node, "config", "clusterconfig"), node].find(isConfig);
  const at =
    entryOf(node, "clustername") ??
    entryOf(config, "workerconfig", "masterconfig", "softwareconfig") ??
    prefixedIn(config);
  return config && at && readDataprocCluster(config, wordIn(node, "clustername"), at.key, found);
}

/** Reads a value that has the shape of a part of Dataproc's API, and says whether it has. */
export function readDataproc(node: Node, found: Found): boolean {
  const placement = field(node, "placement");
  if (!placement || !field(node, "jobs"))
    return readCluster(node, found) !== undefined || readJob(node, undefined, found);
  // A workflow template makes its own cluster, or selects one by its labels.
  const cluster = readCluster(field(placement, "managedcluster"), found) ?? unknownWord(placement);
  return listIn(node, "jobs").filter((job) => readJob(job, cluster, found)).length > 0 || "service" in cluster;
}
