import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import type { ReadContext } from "../../../carriers/reader.js";
import { labelsIn, type PodSet } from "../../../hosts/kubernetes/pods.js";
import { conforms, readPodCount } from "../../../hosts/kubernetes/schema.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { GAP } from "../../../model/fact.js";
import type { Located } from "../../../model/source.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { entryAt, type Node, nodeAt, stringAt } from "../../../value/node.js";
import { readPods } from "./pods.js";
import { OPERATOR_POD, OPERATOR_SPECS } from "./schema.js";
import { AUTOSCALER, AUTOSCALER_BOUNDS, OPERATOR_CLUSTER, OPERATOR_OBJECT, WORKLOAD } from "./topics.js";

/** Where each of the operator's kinds keeps its worker block. */
const WORKER_PATHS: ReadonlyMap<string, readonly string[]> = new Map([
  ["DaskCluster", ["spec", "worker"]],
  ["DaskWorkerGroup", ["spec", "worker"]],
  ["DaskJob", ["spec", "cluster", "spec", "worker"]],
]);

/** Dask Gateway has a DaskCluster of its own, in another API group. */
export function isOperatorObject({ kind, node }: KubeObject): boolean {
  const ours = stringAt(node, "apiVersion")?.startsWith("kubernetes.dask.org/") ?? true;
  return ours && (WORKER_PATHS.has(kind) || kind === "DaskAutoscaler");
}

/** A cluster owns its autoscaler and its further groups, which say more than it does. */
export function addsToOwner({ kind, node }: KubeObject): boolean {
  const isDefault = stringAt(node, "metadata", "name") === `${stringAt(node, "spec", "cluster")}-default`;
  return kind === "DaskAutoscaler" || (kind === "DaskWorkerGroup" && !isDefault);
}

/** Until May 2022, a cluster or a group stated its image and its replicas directly, and had no pod. */
export function hasEarlyShape({ node }: KubeObject): boolean {
  return !entryAt(node, "spec", "worker") && entryAt(node, "spec", "image") !== undefined;
}

function readClusterName({ node }: KubeObject): Located<string> | undefined {
  const [value, at] = [stringAt(node, "spec", "cluster"), nodeAt(node, "spec", "cluster")];
  return value !== undefined && at && !isPlaceholder(value) ? { value, at } : undefined;
}

function readAutoscaler(object: KubeObject, context: ReadContext): void {
  const paths = ["cluster", "minimum", "maximum"].map((key) => ["spec", key]);
  context.record(OPERATOR_OBJECT, { object, paths });
  const [minimum, maximum] = ["minimum", "maximum"].map((key) => {
    const at = nodeAt(object.node, "spec", key);
    const value = readPodCount(at, key, undefined, context);
    return at && value !== undefined ? { value, at } : undefined;
  });
  if (minimum && maximum) context.record(AUTOSCALER_BOUNDS, { minimum, maximum });
  const cluster = readClusterName(object);
  const bounds = minimum && maximum && { minimum: minimum.value, maximum: maximum.value };
  if (cluster) context.record(AUTOSCALER, { object, cluster, bounds });
}

/** Reads a DaskCluster, DaskWorkerGroup, DaskJob or DaskAutoscaler. */
export async function readOperatorObject(object: KubeObject, context: ReadContext): Promise<void> {
  const path = WORKER_PATHS.get(object.kind);
  if (!path) return readAutoscaler(object, context);
  const { kind, node, at } = object;
  const isGroup = kind === "DaskWorkerGroup";
  const scheduler = [...path.slice(0, -1), "scheduler"];
  const others = isGroup
    ? [["spec", "cluster"]]
    : [
        [...scheduler, "spec"],
        [...scheduler, "service"],
      ];
  const paths = [[...path, "spec"], ...others, ...(kind === "DaskJob" ? [["spec", "job", "spec"]] : [])];
  context.record(OPERATOR_OBJECT, { object, paths });
  if (!isGroup) context.record(OPERATOR_CLUSTER, object);
  const refused =
    !hasEarlyShape(object) && !conforms(nodeAt(node, "spec"), OPERATOR_SPECS.get(kind) ?? {}, "spec", context);
  const cluster = isGroup ? (readClusterName(object)?.value ?? "") : object.name;
  const podsIn = (block: Node | undefined, name: string, component: string): PodSet | undefined => {
    const spec = nodeAt(block, "spec");
    const labels = labelsIn(nodeAt(node, "metadata"), nodeAt(block, "metadata"));
    labels.set("dask.org/cluster-name", cluster).set("dask.org/component", component);
    if (component === "worker") labels.set("dask.org/workergroup-name", name);
    return (
      spec && { name, at, spec, replicas: 1, owner: object, labels, schema: OPERATOR_POD, refused, queuedSingly: true }
    );
  };
  for (const [block, suffix, component] of [
    [scheduler, "scheduler", "scheduler"],
    [["spec", "job"], "runner", "job-runner"],
  ] as const) {
    const single = podsIn(nodeAt(node, ...block), `${object.name}-${suffix}`, component);
    if (single) context.record(POD_SET, { ...single, at: entryAt(node, ...block)?.key ?? at, coordinator: true });
  }

  const replicas = readPodCount(nodeAt(node, ...path, "replicas"), "replicas", 1, context);
  const workers = podsIn(nodeAt(node, ...path), isGroup ? object.name : `${object.name}-default`, "worker");
  const addresses = [`${cluster}-scheduler`];
  const pods = workers && (await readPods({ ...workers, replicas, addresses, surelyWorker: true }, context));
  if (!pods) context.record(GAP, { at, engine: "dask", reason: "it has no worker pod" });
  context.record(WORKLOAD, { pods, object, joins: isGroup ? readClusterName(object) : undefined });
}
