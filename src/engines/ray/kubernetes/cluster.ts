// A RayCluster's spec, wherever it stands: each group is a pool for Ray, and a set of pods for Kubernetes.
import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import { labelsIn } from "../../../hosts/kubernetes/pods.js";
import { BOOLEAN, listSchema, objectSchema, type Schema, STRING } from "../../../hosts/kubernetes/schema/schema.js";
import { conforms } from "../../../hosts/kubernetes/schema/walk.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { GAP, POOL, type Recorder } from "../../../model/fact.js";
import { idOf, type Pool } from "../../../model/pool.js";
import type { Span } from "../../../model/source.js";
import { isUnknown } from "../../../syntax/template.js";
import { entryAt, itemsOf, type Node, nodeAt, scalarValue, stringAt } from "../../../value/node.js";
import { countAt, statedAt } from "../amounts.js";
import { ENGINE } from "../detect.js";
import { autoscaled, toPool } from "../node.js";
import { BOUNDS, UNBOUNDED_GROUP } from "../topics.js";
import { type Group, readSize } from "./size.js";

const STRINGS: Schema = { type: "mapping", each: { ...STRING, readBy: "KubeRay's schema" } };
const COUNT: Schema = { type: "count" };
const IN_POD = "move it under template.spec";
const IN_CONTAINER = "move it to the resources of the first container; a group's own are Ray's, such as CPU and GPU";

const SIZES = {
  rayStartParams: STRINGS,
  labels: STRINGS,
  resources: { fields: {}, open: true, misplaced: { limits: IN_CONTAINER, requests: IN_CONTAINER } },
  template: {},
} satisfies Record<string, Schema>;
const MISPLACED = { containers: IN_POD, nodeSelector: IN_POD, tolerations: IN_POD, affinity: IN_POD };

const WORKER_GROUP = objectSchema(
  { ...SIZES, groupName: STRING, replicas: COUNT, minReplicas: COUNT, maxReplicas: COUNT, numOfHosts: COUNT },
  { misplaced: MISPLACED, title: "a worker group" },
);

const CLUSTER_SPEC = objectSchema({
  headGroupSpec: objectSchema(SIZES, { misplaced: MISPLACED }),
  workerGroupSpecs: listSchema(WORKER_GROUP),
  enableInTreeAutoscaling: BOOLEAN,
});

// A RayCluster's spec, wherever it stands: each group is a pool for Ray, and a set of pods for Kubernetes.

/** What the schema puts in for a missing `maxReplicas`. */
const NO_MAXIMUM = 2 ** 31 - 1;

export interface RayCluster {
  readonly name: string;
  readonly at: Span;
  readonly spec: Node;
  readonly owner?: KubeObject;
  /** A chart has defaults for its pods that are not laid under them. */
  readonly partial?: boolean;
}

/** The operator brings `replicas` within the bounds, and each replica is `numOfHosts` pods. */
function countPods(group: Group, recorder: Recorder): Pick<Pool, "replicas" | "count" | "adapt"> {
  const { block, name, at } = group;
  if (group.head) return { replicas: 1 };
  const keys = ["replicas", "minReplicas", "maxReplicas", "numOfHosts"];
  const [replicas, minimum, maximum, hosts] = keys.map((key) => countAt(block, key));
  if (minimum && maximum) {
    const outcome = "KubeRay refuses the cluster";
    recorder.record(BOUNDS, { minimum, maximum, outcome, replicas: group.autoscaled ? undefined : replicas });
  }
  const [least, most] = [minimum?.value ?? 0, maximum && maximum.value < NO_MAXIMUM ? maximum.value : Infinity];
  if (keys.some((key) => statedAt(block, key) && !countAt(block, key)) || least > most)
    return { replicas: 1, count: "unknown" };
  if (scalarValue(nodeAt(block, "suspend")) === true) return { replicas: 0 };
  const each = hosts?.value ?? 1;
  const pods = Math.min(most, Math.max(least, replicas?.value ?? 0)) * each;
  if (!group.autoscaled || each === 0) return { replicas: pods };
  if (!maximum) recorder.record(UNBOUNDED_GROUP, { name, at });
  return { replicas: pods, adapt: autoscaled(least * each, most * each, maximum?.at ?? at, each) };
}

function listGroups({ spec }: RayCluster): Group[] {
  const shared = { autoscaled: scalarValue(nodeAt(spec, "enableInTreeAutoscaling")) === true };
  const head = entryAt(spec, "headGroupSpec");
  const workers = itemsOf(nodeAt(spec, "workerGroupSpecs")).map((block, index) => ({
    name: stringAt(block, "groupName") ?? `group-${index + 1}`,
    at: nodeAt(block, "groupName") ?? block,
    block,
    head: false,
    ...shared,
  }));
  return head ? [{ name: "head", at: head.key, block: head.value, head: true, ...shared }, ...workers] : workers;
}

/** Returns the `idOf` of its pools. */
export async function readCluster(cluster: RayCluster, recorder: Recorder): Promise<string[]> {
  const { spec, owner, partial } = cluster;
  const refused = !conforms(spec, CLUSTER_SPEC, "the cluster's spec", recorder);
  const addresses = [stringAt(spec, "headGroupSpec", "headService", "metadata", "name") ?? `${cluster.name}-head-svc`];
  const groups = listGroups(cluster);
  const mayScale = isUnknown(nodeAt(spec, "enableInTreeAutoscaling"));
  const ids: string[] = [];
  for (const group of groups) {
    const { at, block, head } = group;
    const name = `${cluster.name}/${group.name}`;
    const pod = nodeAt(block, "template", "spec");
    const size = await readSize(group, recorder);
    const count = { ...countPods(group, recorder), ...(mayScale && !head && { count: "unknown" as const }) };
    const open = size.open ?? (itemsOf(nodeAt(pod, "containers")).length > 0 ? undefined : "it has no container");
    const pool = { ...toPool({ ...size, name, open }), ...count, addresses };
    recorder.record(POOL, pool);
    ids.push(idOf(pool));
    if (!pod) continue;
    const labels = labelsIn(nodeAt(block, "template", "metadata"))
      .set("ray.io/cluster", cluster.name)
      .set("ray.io/node-type", head ? "head" : "worker")
      .set("ray.io/group", head ? "headgroup" : group.name);
    const replicas = count.count ? undefined : count.replicas;
    const maximum = count.adapt?.maximum === Infinity ? Math.max(1, count.replicas) : count.adapt?.maximum;
    const pods = { name, at, spec: pod, replicas, maximum, owner, labels, refused, partial };
    recorder.record(POD_SET, { ...pods, coordinator: head, group: spec });
  }
  if (!groups[0]?.head || isUnknown(nodeAt(spec, "workerGroupSpecs"))) {
    const reason = `not all the groups of ${cluster.name} are in ${cluster.at.file.path}`;
    recorder.record(GAP, { at: cluster.at, engine: ENGINE, addresses, reason });
    return [];
  }
  return ids;
}
