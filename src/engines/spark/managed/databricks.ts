import { entryAt, type Node, nodeAt } from "../../../value/node.js";
import { KEY } from "../settings/keys.js";
import { type Found, makeLaunch, nameIn } from "./found.js";
import type { ManagedCluster, NodeGroup } from "./topics.js";
import { argumentsIn, countIn, field, layerIn, unreadKeys, unreadLayer, wordIn } from "./fields.js";

const CLUSTER_KEYS = ["spark_version", "num_workers", "autoscale", "spark_conf", "label", "cluster_name"];

/** A policy has a rule under each key, and a list of node types has no other of these keys. */
function isCluster(node: Node): boolean {
  const isValue = (key: string): boolean => /scalar|unknown/.test(nodeAt(node, key)?.kind ?? "");
  if (isValue("node_type_id")) return CLUSTER_KEYS.some((key) => entryAt(node, key));
  return isValue("spark_version") && entryAt(node, "spark_conf") !== undefined && !field(node, "image");
}

function readCluster(node: Node, name: string, found: Found): ManagedCluster {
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
export function readDatabricks(node: Node, key: string | undefined, found: Found): boolean {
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
