// Finds clusters and jobs in a tree: by the shapes of the platforms' APIs, and in Airflow's operators.
import { LIMITS } from "../../../model/limits.js";
import { checkSettings } from "../../../settings/check.js";
import type { Table } from "../../../settings/table.js";
import { entriesOf, type Entry, entryAt, itemsOf, type Node, nodeAt } from "../../../value/node.js";
import { SETTING_OPTIONS } from "../read/launch.js";
import { KEY } from "../settings/keys.js";
import { addDataprocJob, readDataproc, readDataprocCluster } from "./dataproc.js";
import { readEmr } from "./emr.js";
import {
  argumentsIn,
  countIn,
  entryOf,
  field,
  layerIn,
  makeSettings,
  unreadKeys,
  unreadLayer,
  wordIn,
  wordOf,
} from "./fields.js";
import { type Found, makeLaunch, nameIn } from "./found.js";
import type { ManagedCluster, NodeGroup } from "./topics.js";

const CLUSTER_KEYS = ["spark_version", "num_workers", "autoscale", "spark_conf", "label", "cluster_name"];

/** A policy has a rule under each key, and a list of node types has no other of these keys. */
function isCluster(node: Node): boolean {
  const isValue = (key: string): boolean => /scalar|unknown/.test(nodeAt(node, key)?.kind ?? "");
  if (isValue("node_type_id")) return CLUSTER_KEYS.some((key) => entryAt(node, key));
  return isValue("spark_version") && entryAt(node, "spark_conf") !== undefined && !field(node, "image");
}

/** The sizes in Databricks' Clusters API, which has many other fields. */
const DATABRICKS: Table = {
  readBy: "Databricks",
  title: "the cluster",
  rules: { key: "spark-unknown-key", bounds: "spark-dynamic-bounds", other: "spark-value-range" },
  onUnknown: "ignores",
  partial: true,
  fields: {
    ...Object.fromEntries(["num_workers", "node_type_id", "driver_node_type_id", "spark_conf"].map((key) => [key, {}])),
    autoscale: { fields: { min_workers: { atMost: ["max_workers"] }, max_workers: {} } },
  },
};

function readCluster(node: Node, name: string, found: Found): ManagedCluster {
  checkSettings(node, DATABRICKS, found.recorder);
  const at = (entryAt(node, "node_type_id") ?? entryAt(node, "spark_conf"))?.key ?? node;
  const conf = layerIn(field(node, "sparkconf"));
  const groupOf = (role: string, count: number | undefined, ...keys: string[]): NodeGroup => {
    const type = keys.map((key) => wordIn(node, key)).find(Boolean);
    return { name: role, type, at: type?.at ?? at, count };
  };
  const count = countIn(field(node, "autoscale"), "maxworkers") ?? countIn(node, "numworkers");
  const master = conf.settings.find(({ key }) => key === KEY.master)?.text ?? "";
  const local = master.startsWith("local") || /^true$/i.test(wordIn(node, "issinglenode")?.text ?? "") || count === 0;
  const driver = groupOf(
    "driver",
    1,
    "drivernodetypeid",
    ...(field(node, "driverinstancepoolid") ? [] : ["nodetypeid"]),
  );
  const unread = unreadKeys(node);
  const cluster: ManagedCluster = {
    service: "databricks",
    name: wordIn(node, "clustername")?.value || name,
    at,
    groups: [local ? driver : groupOf("worker", count, "nodetypeid")],
    driver,
    layers: [conf, ...(unread ? [unreadLayer(unread)] : [])],
    local,
  };
  found.clusters.push(cluster);
  return cluster;
}

/** Reads a cluster of Databricks, or what holds a new one, and says whether it was that. `key` is what it stands under. */
function readDatabricks(node: Node, key: string | undefined, found: Found): boolean {
  const own = nodeAt(node, "new_cluster");
  if (own?.kind !== "mapping") {
    if (isCluster(node)) readCluster(node, key ?? nameIn(undefined, node), found);
    return isCluster(node);
  }
  const name = ["jobclusterkey", "taskkey", "taskid", "name", "runname"]
    .map((one) => wordIn(node, one)?.value)
    .find(Boolean);
  const cluster = readCluster(own, [key, name].filter(Boolean).join(" ") || nameIn(undefined, node), found);
  const list = entryAt(node, "spark_submit_task", "parameters");
  if (list) {
    const submission = makeLaunch(argumentsIn(list.value), list.key, list.value, found.recorder);
    found.jobs.push({ service: "databricks", cluster, submission });
  }
  return true;
}

/** Its arguments become spark-submit's options of the same names. Its connection holds the master. */
function readSubmit(node: Node, { value: at }: Entry, found: Found): void {
  const options = entriesOf(node).flatMap(({ name, key: keyAt, value }) => {
    const key = SETTING_OPTIONS.get(`--${name.replaceAll("_", "-")}`);
    // Airflow leaves out an argument that is None, 0 or empty.
    return key && (value.kind !== "scalar" || value.value) ? makeSettings(key, name, keyAt, value) : [];
  });
  const unread = unreadKeys(node);
  const file = wordIn(node, "application", "file");
  found.launches.push({
    name: nameIn(node, at, "taskid", "name"),
    at,
    layers: [layerIn(field(node, "conf")), { settings: options, open: unread && unreadLayer(unread).open }],
    scope: "partial",
    python: file && /\.(py|jar)$/.test(file.text) ? file.text.endsWith(".py") : undefined,
    entryPoint: { file, mainClass: wordIn(node, "javaclass", "classname")?.value },
    propertiesFile: wordIn(node, "propertiesfile"),
  });
}

/**
 * Reads the arguments of an operator that does not take an API's own objects, and says whether they were that.
 * `operator` names its class, as in the YAML of dag-factory.
 */
function readOperator(node: Node, found: Found): boolean {
  const operator = entryOf(node, "operator");
  if (!operator) return false;
  const [name, at] = [wordOf(operator.value).text, operator.value];
  if (/(Spark(Submit|Sql|JDBC)|Livy)Operator$/.test(name)) readSubmit(node, operator, found);
  else if (
    /(ClusterGenerator|Dataproc(ClusterCreate|CreateCluster)Operator)$/.test(name) &&
    !field(node, "clusterconfig")
  )
    readDataprocCluster(node, wordIn(node, "clustername"), at, found);
  else if (/Data[Pp]roc(Submit)?(Py)?Spark(Sql)?(Job)?Operator$/.test(name)) {
    const job = {
      name: wordIn(node, "taskid")?.value,
      at,
      python: name.includes("PySpark"),
      entryPoint: { file: wordIn(node, "main"), mainClass: wordIn(node, "mainclass")?.value },
      properties: field(node, "dataprocproperties", "dataprocsparkproperties", "dataprocpysparkproperties"),
    };
    addDataprocJob(job, "dataproc", wordIn(node, "clustername"), found);
  } else return false;
  return true;
}

/** Keys that say what stands under them, and not what that is called. */
const PLAIN_KEY = /^(resources|jobs|pipelines|clusters|job_clusters|tasks?|for_each_task|settings|json|default)$/;

/** Finds clusters and jobs by their shapes, however deep they stand. */
export function findIn(root: Node, found: Found): void {
  const seen = new Set<Node>();
  const visit = (node: Node, key: string | undefined, depth: number): void => {
    if (node.kind === "scalar" || seen.has(node) || depth > LIMITS.depth) return;
    seen.add(node);
    if (readOperator(node, found) || readEmr(node, found) || readDataproc(node, found)) return;
    if (readDatabricks(node, key, found)) return;
    for (const item of node.kind === "unknown" ? (node.choices ?? []) : itemsOf(node)) visit(item, key, depth + 1);
    for (const { name, value } of entriesOf(node)) visit(value, PLAIN_KEY.test(name) ? key : name, depth + 1);
  };
  visit(root, undefined, 0);
}
