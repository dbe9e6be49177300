// A RayCluster's spec, wherever it stands: each group is a pool for Ray, and a set of pods for Kubernetes.
import generated from "../../../../tables/kuberay.json";
import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import { labelsIn } from "../../../hosts/kubernetes/pods.js";
import { conforms, KUBERNETES } from "../../../hosts/kubernetes/schema.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { GAP, POOL, type Recorder, report } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { idOf, type Pool } from "../../../model/pool.js";
import { parseQuantity } from "../../../model/quantity.js";
import type { Span } from "../../../model/source.js";
import { quote } from "../../../model/wording.js";
import { forKeys, refine, type Setting } from "../../../settings/table.js";
import { assemble, pathAt, withValue } from "../../../syntax/edit.js";
import { isPlaceholder, isUnknown } from "../../../syntax/template.js";
import { entryAt, itemsOf, type Node, nodeAt, scalarValue, statedAt, stringAt } from "../../../value/node.js";
import { countAt, openingIn } from "../amounts.js";
import { ENGINE } from "../detect.js";
import { autoscaled, toPool } from "../node.js";
import { DEFINITION } from "../topics.js";
import { type Group, readSize } from "./size.js";

/* The keys are generated, and the rest follows `ValidateRayClusterSpec` of the operator. */

const { tables } = generated;

const IN_CONTAINER = "move it to the resources of the first container; a group's own are Ray's, such as CPU and GPU";
const STRINGS: Setting = { each: { readBy: "KubeRay's schema" } };

/** `updateRayStartParamsResources` skips what it cannot parse. */
function checkQuantity(at: Node): Problem[] {
  const text = String(scalarValue(at));
  if (parseQuantity(text) !== undefined) return [];
  const message = `${quote(text)} is no quantity, so KubeRay leaves this resource out`;
  return [{ at, severity: "warning", message, help: 'write it like "4", "500m" or "8Gi"' }];
}

const GROUP = {
  partial: false,
  misplaced: forKeys("containers nodeSelector tolerations affinity", "move it under template.spec"),
  fields: {
    rayStartParams: STRINGS,
    labels: STRINGS,
    resources: {
      matching: [[/^/, { type: "string", readBy: "KubeRay's schema", validate: checkQuantity }]],
      misplaced: { limits: IN_CONTAINER, requests: IN_CONTAINER },
    },
  },
} as const satisfies Setting;

const COUNT: Setting = { type: "count" };

const CLUSTER = refine(tables["cluster"], {
  fields: {
    // Earlier releases had `replicas` for the head.
    headGroupSpec: refine(tables["head"], { ...GROUP, matching: [[/^replicas$/, {}]] }),
    workerGroupSpecs: {
      type: "list",
      each: refine(tables["worker"], {
        ...GROUP,
        title: "a worker group",
        rules: { ...KUBERNETES.rules, bounds: "ray-bounds" },
        fields: {
          ...GROUP.fields,
          ...forKeys("replicas maxReplicas numOfHosts idleTimeoutSeconds", COUNT),
          minReplicas: { ...COUNT, atMost: ["maxReplicas"], readBy: "KubeRay" },
        },
      }),
    },
    autoscalerOptions: refine(tables["autoscaler"], { fields: { idleTimeoutSeconds: COUNT } }),
  },
});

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
  const [least, most] = [minimum?.value ?? 0, maximum && maximum.value < NO_MAXIMUM ? maximum.value : Infinity];
  if (openingIn(block) || keys.some((key) => statedAt(block, key) && !countAt(block, key)) || least > most)
    return { replicas: 1, count: "unknown" };
  // An autoscaler is left to raise a group to its minimum.
  const bound = replicas && (replicas.value > most ? maximum : replicas.value < least && !group.autoscaled && minimum);
  const key = bound === maximum ? "maxReplicas" : "minReplicas";
  if (bound)
    report(recorder, "ray-bounds", {
      at: replicas.at,
      severity: "warning",
      message: `replicas is ${replicas.value}, but KubeRay starts ${bound.value}`,
      related: [{ at: bound.at, message: `${key} is obeyed` }],
      help: `write ${bound.value}, or set ${key} to ${replicas.value}`,
    });
  const suspend = nodeAt(block, "suspend");
  if (suspend && scalarValue(suspend) === true) {
    const message = "KubeRay refuses a suspended group under the autoscaler";
    if (group.autoscaled)
      report(recorder, "ray-conflict", { at: suspend, message, help: "set maxReplicas to 0 instead" });
    return { replicas: 0 };
  }
  const each = hosts?.value ?? 1;
  const pods = Math.min(most, Math.max(least, replicas?.value ?? 0)) * each;
  if (!group.autoscaled || each === 0) return { replicas: pods };
  const message = `group ${quote(name)} is autoscaled with no maximum, so it can grow without limit`;
  if (!maximum) report(recorder, "ray-unbounded", { at, message, help: "set maxReplicas to 1 or more" });
  return { replicas: pods, adapt: autoscaled(least * each, most * each, maximum?.at ?? at, each) };
}

/** The operator adds the autoscaler's container to the head's pod, as `BuildAutoscalerContainer` has it. */
function withAutoscaler(pod: Node, spec: Node): Node {
  const [at, containers] = [entryAt(spec, "enableInTreeAutoscaling")?.key, nodeAt(pod, "containers")];
  if (!at || containers?.kind !== "sequence") return pod;
  const size = { cpu: "500m", memory: "512Mi" };
  const resources = statedAt(nodeAt(spec, "autoscalerOptions"), "resources")?.value ?? { limits: size, requests: size };
  const autoscaler = assemble({ name: "autoscaler", resources }, at);
  return withValue(pod, pathAt(at, "containers", containers.items.length), autoscaler) ?? pod;
}

function listGroups({ spec, owner }: RayCluster): Group[] {
  const shared = { autoscaled: scalarValue(nodeAt(spec, "enableInTreeAutoscaling")) === true, owner: owner?.node };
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
  const refused = !conforms(spec, CLUSTER, "the cluster's spec", recorder);
  const addresses = [stringAt(spec, "headGroupSpec", "headService", "metadata", "name") ?? `${cluster.name}-head-svc`];
  const groups = listGroups(cluster);
  const mayScale = isUnknown(nodeAt(spec, "enableInTreeAutoscaling"));
  const ids: string[] = [];
  for (const group of groups) {
    const { at, block, head } = group;
    const name = `${cluster.name}/${group.name}`;
    recorder.record(DEFINITION, { kind: "worker group", value: group.name, at });
    const first = groups.find((other) => other.name === group.name && other.head === head);
    if (first && first !== group && !isPlaceholder(group.name))
      report(recorder, "ray-conflict", {
        at,
        severity: "warning",
        message: `two groups are named ${quote(group.name)}, so KubeRay cannot tell their pods apart`,
        related: [{ at: first.at, message: "the other one" }],
        help: "give each group a name of its own",
      });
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
    const whole = head && group.autoscaled ? withAutoscaler(pod, spec) : pod;
    const pods = { name, at, spec: whole, replicas, maximum, owner, labels, refused, partial };
    recorder.record(POD_SET, { ...pods, least: count.adapt?.minimum, coordinator: head, group: spec });
  }
  if (!groups[0]?.head || isUnknown(nodeAt(spec, "workerGroupSpecs"))) {
    const reason = `not all the groups of ${cluster.name} are in ${cluster.at.file.path}`;
    recorder.record(GAP, { at: cluster.at, engine: ENGINE, addresses, reason });
    return [];
  }
  return ids;
}
