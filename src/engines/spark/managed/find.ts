// Finds clusters and jobs in a tree: by the shapes of the APIs of the platforms, of Livy and of Spark's own REST server,
// and in Airflow's operators.
import { collectObjects } from "../../../carriers/kubernetes/objects.js";
import { LAUNCHED } from "../../../carriers/launches.js";
import { LIMITS } from "../../../model/limits.js";
import type { Span } from "../../../model/source.js";
import { fold } from "../../../model/spelling.js";
import { entriesOf, entryAt, itemsOf, type Node, nodeAt, stringAt } from "../../../value/node.js";
import { allSettings } from "../conf/setting.js";
import { isSubject, KEY } from "../conf/table.js";
import { readApplication } from "../kubernetes/objects.js";
import { argumentsIn, SETTING_OPTIONS, wordOf } from "../read/launch.js";
import type { Submission } from "../submission.js";
import type { ManagedCluster, NodeGroup } from "../topics.js";
import { checkFields, checkParts } from "./apis.js";
import { addDataprocJob, readDataproc, readDataprocCluster } from "./dataproc.js";
import { readEmr } from "./emr.js";
import {
  countIn,
  field,
  type Found,
  layerIn,
  makeLaunch,
  makeSettings,
  nameIn,
  programIn,
  unreadLayer,
  wordIn,
} from "./fields.js";

const CLUSTER_KEYS = ["spark_version", "num_workers", "autoscale", "spark_conf", "label", "cluster_name"];

/** A policy has a rule under each key, and a list of node types has no other of these keys. */
function isCluster(node: Node): boolean {
  const isValue = (key: string): boolean => /scalar|unknown/.test(nodeAt(node, key)?.kind ?? "");
  if (isValue("node_type_id")) return CLUSTER_KEYS.some((key) => entryAt(node, key));
  return isValue("spark_version") && entryAt(node, "spark_conf") !== undefined && !field(node, "image");
}

function readCluster(node: Node, name: string, found: Found): ManagedCluster {
  checkFields(node, "Databricks", found);
  const at = (entryAt(node, "node_type_id") ?? entryAt(node, "spark_conf"))?.key ?? node;
  const conf = layerIn(field(node, "sparkconf"));
  const groupOf = (role: string, count: number | undefined, ...keys: string[]): NodeGroup => {
    const type = keys.map((key) => wordIn(node, key)).find(Boolean);
    return { name: role, type, at: type?.at ?? at, count };
  };
  const count = countIn(field(node, "autoscale"), "maxworkers") ?? countIn(node, "numworkers");
  const master = conf.settings.find(({ key }) => key === KEY.master)?.text ?? "";
  const local = master.startsWith("local") || /^true$/i.test(wordIn(node, "issinglenode")?.text ?? "") || count === 0;
  const fallback = field(node, "driverinstancepoolid") ? [] : ["nodetypeid"];
  const driver = groupOf("driver", 1, "drivernodetypeid", ...fallback);
  const cluster: ManagedCluster = {
    service: "databricks",
    name: wordIn(node, "clustername")?.value || name,
    at,
    groups: [local ? driver : groupOf("worker", count, "nodetypeid")],
    driver,
    layers: [conf, unreadLayer(node)],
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
  const name = ["jobclusterkey", "taskkey", "taskid", "name", "runname"].map((one) => wordIn(node, one)?.value);
  const cluster = readCluster(
    own,
    [key, name.find(Boolean)].filter(Boolean).join(" ") || nameIn(undefined, node),
    found,
  );
  const list = entryAt(node, "spark_submit_task", "parameters");
  if (list) {
    const submission = makeLaunch(argumentsIn(list.value), list.key, found.recorder);
    found.jobs.push({ service: "databricks", cluster, submission });
  }
  return true;
}

/** The keys that spark-submit's options stand for, by the names that Airflow and Livy have for those. */
const SUBMIT_KEYS = new Map(Array.from(SETTING_OPTIONS, ([option, key]) => [fold(option), key]));

/** Fields that are laid over a mapping of Spark's keys, as an operator's arguments and the body of a request are. */
function readSubmit(node: Node, at: Span): Submission {
  const options = entriesOf(node).flatMap((entry) => {
    const key = SUBMIT_KEYS.get(fold(entry.name));
    // Airflow leaves out an argument that is None, 0 or empty.
    return key && (entry.value.kind !== "scalar" || entry.value.value) ? makeSettings(key, entry, entry.name) : [];
  });
  const program = programIn(node);
  return {
    name: nameIn(node, at, "taskid", "name"),
    at,
    layers: [layerIn(field(node, "conf", "sparkproperties")), { ...unreadLayer(node), settings: options }],
    scope: "partial",
    ...program,
    python: /\.(py|jar)$/.test(program.file?.text ?? "") ? program.file?.text.endsWith(".py") : undefined,
    propertiesFile: wordIn(node, "propertiesfile"),
  };
}

/** Reads the body of a request to Livy or to a standalone master, and says whether it has anything to check. */
export function readBody(node: Node, found: Found): boolean {
  const submission = readSubmit(node, node);
  const first = allSettings(submission.layers).find(({ key }) => isSubject(key));
  // The master runs each driver that is sent to it on a worker.
  if (first) found.launch({ ...submission, at: first.keyAt, clusterMode: nodeAt(node, "sparkProperties") && true });
  if (first) checkFields(node, "Livy", found);
  return first !== undefined;
}

function isBody(node: Node, key: string | undefined): boolean {
  if (nodeAt(node, "sparkProperties")) return stringAt(node, "action") === "CreateSubmissionRequest";
  const isBatch = nodeAt(node, "className") ?? /\.(py|jar|r)$/i.test(wordIn(node, "file")?.text ?? "");
  const isSession = key === "session_configs" || /^((py)?spark3?|sparkr|sql)$/.test(stringAt(node, "kind") ?? "");
  return (
    (!!isBatch || isSession) &&
    entriesOf(node).some(({ name }) => /^((driver|executor)(Memory|Cores)|numExecutors)$/.test(name))
  );
}

/**
 * Reads the arguments of an operator that does not take an API's own objects, and says whether they were that.
 * `operator` names its class, as in the YAML of dag-factory.
 */
function readOperator(node: Node, found: Found): boolean {
  const operator = field(node, "operator");
  if (!operator) return false;
  const [name, at, cluster] = [wordOf(operator).text, operator, wordIn(node, "clustername")];
  const makesCluster = /(ClusterGenerator|Dataproc(ClusterCreate|CreateCluster)Operator)$/.test(name);
  const target = name.endsWith("SparkKubernetesOperator") && wordIn(node, "applicationfile");
  if (/(Spark(Submit|Sql|JDBC)|Livy)Operator$/.test(name)) {
    const variables = entriesOf(field(node, "envvars")).map(({ name, key, value }) => ({
      name,
      at: key,
      value: wordOf(value),
    }));
    found.launch(readSubmit(node, at), new Map(variables.map((one) => [one.name, one])));
    checkFields(node, "Airflow", found);
  } else if (target) {
    // The file is read as the manifest that it is.
    found.recorder.record(LAUNCHED, {
      at,
      by: "path",
      target,
      environment: new Map(),
      place: "remote",
      configures: true,
    });
  } else if (makesCluster && !field(node, "clusterconfig")) readDataprocCluster(node, cluster, at, found);
  else if (/Data[Pp]roc(Submit)?(Py)?Spark(Sql)?(Job)?Operator$/.test(name)) {
    const properties = field(node, "dataprocproperties", "dataprocsparkproperties", "dataprocpysparkproperties");
    const job = { name: wordIn(node, "taskid")?.value, at, python: name.includes("PySpark"), properties };
    addDataprocJob({ ...job, ...programIn(node) }, "dataproc", cluster, found);
  } else return false;
  return true;
}

/** Reads a SparkApplication that a program holds as a dict, and says whether it was one. */
function readManifest(node: Node, found: Found): boolean {
  const type = `${stringAt(node, "apiVersion")} ${stringAt(node, "kind")}`;
  const isOurs = /^spark(operator\.k8s\.io|\.apache\.org)\/.*SparkApplication$/.test(type);
  if (!isOurs || nodeAt(node, "spec")?.kind !== "mapping" || !node.file.path.endsWith(".py")) return false;
  for (const object of collectObjects([node]).objects) readApplication(object, found.recorder);
  found.other = "read";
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
    if ([readOperator, readEmr, readDataproc, readManifest].some((read) => read(node, found))) return;
    if (readDatabricks(node, key, found) || (isBody(node, key) && readBody(node, found))) return;
    for (const item of node.kind === "unknown" ? (node.choices ?? []) : itemsOf(node)) visit(item, key, depth + 1);
    for (const { name, value } of entriesOf(node)) visit(value, PLAIN_KEY.test(name) ? key : name, depth + 1);
  };
  visit(root, undefined, 0);
  checkParts(root, found);
}
