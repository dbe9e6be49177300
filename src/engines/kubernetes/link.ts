import type { Adapt, Pool } from "../../model/pool.js";
import { needsOn } from "../../model/request.js";
import { plural } from "../../model/wording.js";
import type { LinkContext } from "../engine.js";
import { demandOf } from "./demand.js";
import { type Autoscaler, AUTOSCALERS, OPERATOR_OBJECTS, RESIZERS, type Workload, WORKLOADS } from "./facts.js";
import { type KubeObject, mayShareNamespace } from "./objects.js";
import type { WorkerPods } from "./pods.js";
import { isComplete, missingField } from "./rules/k8s-missing-field.js";
import { noMatchingNode } from "./rules/k8s-no-matching-node.js";
import { unknownCluster } from "./rules/k8s-unknown-cluster.js";
import { unscaledGroup } from "./rules/k8s-unscaled-group.js";
import { obstacleOn } from "./scheduling.js";

/** Objects by name. */
function indexOf(objects: readonly KubeObject[]): Map<string, KubeObject[]> {
  const index = new Map<string, KubeObject[]>();
  for (const object of objects) {
    const named = index.get(object.name) ?? [];
    index.set(object.name, named);
    named.push(object);
  }
  return index;
}

function folderOf({ at }: KubeObject): string {
  return at.file.path.slice(0, at.file.path.lastIndexOf("/") + 1);
}

/** The objects that a reference can mean. Where environments repeat a name, it means those nearest to it. */
function resolve(from: KubeObject, named: readonly KubeObject[] = []): readonly KubeObject[] {
  const reachable = named.filter((object) => mayShareNamespace(from, object));
  const inFile = reachable.filter(({ at }) => at.file === from.at.file);
  const inFolder = reachable.filter((object) => folderOf(object) === folderOf(from));
  return [inFile, inFolder].find((objects) => objects.length > 0) ?? reachable;
}

/** Follows the names by which autoscalers and worker groups refer to clusters, and says which cluster each scales. */
function linkClusters(workloads: readonly Workload[], context: LinkContext): Map<KubeObject, Autoscaler> {
  const ofKinds = (...kinds: string[]): KubeObject[] =>
    workloads.flatMap(({ object }) => (object && kinds.includes(object.kind) ? [object] : []));
  const clusters = indexOf(ofKinds("DaskCluster", "DaskJob"));
  const groups = indexOf(ofKinds("DaskWorkerGroup"));
  const scaled = new Map<KubeObject, Autoscaler>();
  for (const autoscaler of context.facts(AUTOSCALERS)) {
    const { object, cluster } = autoscaler;
    const targets = resolve(object, clusters.get(cluster.value));
    for (const target of targets) {
      // Of two autoscalers that cannot be told apart, the larger keeps every verdict on the safe side.
      const rival = scaled.get(target)?.bounds?.maximum ?? -1;
      if ((autoscaler.bounds?.maximum ?? Infinity) > rival) scaled.set(target, autoscaler);
    }
    if (targets.length === 0) context.check(unknownCluster, { object, cluster, clusters, groups });
  }
  for (const { object, joins: cluster } of workloads) {
    if (!object || !cluster) continue;
    const targets = resolve(object, clusters.get(cluster.value));
    const autoscaler = targets.map((target) => scaled.get(target)).find(Boolean);
    if (targets.length === 0) context.check(unknownCluster, { object, cluster, clusters, groups });
    else if (autoscaler && object.name === `${cluster.value}-default`) scaled.set(object, autoscaler);
    else if (autoscaler) context.check(unscaledGroup, { group: object, autoscaler });
  }
  return scaled;
}

/** The operator's loop wakes every 5 s, and the scheduler aims to clear its backlog in 5 s. */
const OPERATOR_LOOP = { intervalSeconds: 5, targetDurationSeconds: 5, waitCount: 1, startupSeconds: 0 } as const;

/** Multiplies one pod's workers by the number of pods. */
function scale(pool: Pool, replicas: number | undefined, autoscaler: Autoscaler | undefined): Pool {
  if (pool.placeholder) return pool;
  const perPod = pool.replicas;
  const scaled = { ...pool, replicas: perPod * (replicas ?? 1) };
  if (autoscaler?.bounds && pool.count !== "unknown") {
    const [minimum, maximum] = [autoscaler.bounds.minimum * perPod, autoscaler.bounds.maximum * perPod];
    const adapt: Adapt = { loop: "operator", minimum, maximum, ...OPERATOR_LOOP, at: autoscaler.object.at };
    return { ...scaled, adapt };
  }
  return autoscaler || replicas === undefined ? { ...scaled, count: "unknown" } : scaled;
}

/** Asks the nodes for room for the pods. */
function requestNodes(pods: WorkerPods, most: number | undefined, nodes: readonly Pool[], context: LinkContext): void {
  const { name, at, spec } = pods;
  const replicas = most ?? pods.replicas ?? 1;
  const [first] = nodes;
  if (!first || replicas === 0 || pods.pools[0]?.placeholder) return;
  const { tasks, settled } = demandOf(spec, at);
  const asked = tasks
    .flatMap((task) => needsOn(task, first))
    .flatMap((need) => (need.kind === "named" ? [need.name] : []));
  const obstacles = nodes.map((node) => obstacleOn(node, spec, asked));
  const open = new Set(nodes.filter((_, index) => !obstacles[index]));
  context.check(noMatchingNode, { pods, nodes, obstacles });
  const shutOut = { verdict: "unknown", reasons: ["none of the listed nodes would take its pods"] } as const;
  const notes = [
    ...(most === undefined ? [] : [`its autoscaler may ask for ${plural(most, "pod")}`]),
    ...(open.size > 0 && open.size < nodes.length
      ? [`selectors, taints or a cordon rule out ${plural(nodes.length - open.size, "node")}`]
      : []),
  ];
  context.addRequest({
    name,
    at,
    engine: "kubernetes",
    tasks,
    replicas,
    settled: settled ?? (open.size === 0 ? shutOut : undefined),
    runsOn: (pool) => (open.size === 0 ? pool.engine === "kubernetes" : open.has(pool)),
    onlyIfServed: true,
    consequence: "its pods would stay Pending",
    notes,
  });
}

/** An object that lacks fields is a patch if there is a whole one for it to change. */
function checkComplete(context: LinkContext): void {
  const objects = context.facts(OPERATOR_OBJECTS);
  const whole = new Set(objects.filter(isComplete).map(({ object }) => `${object.kind}/${object.name}`));
  for (const each of objects) {
    if (isComplete(each) || !whole.has(`${each.object.kind}/${each.object.name}`)) context.check(missingField, each);
  }
}

/** Turns worker pods into pools for Dask's tasks, and into requests for the nodes. */
export function linkWorkloads(context: LinkContext): void {
  const workloads = context.facts(WORKLOADS);
  const nodes = context.pools.filter(({ engine }) => engine === "kubernetes");
  checkComplete(context);
  const scaled = linkClusters(workloads, context);
  const resizers = indexOf(context.facts(RESIZERS));
  for (const { pods, object } of workloads) {
    const autoscaler = object && scaled.get(object);
    const resized = object && resolve(object, resizers.get(object.name)).length > 0;
    for (const pool of pods.pools) context.addPool(scale(pool, resized ? undefined : pods.replicas, autoscaler));
    requestNodes(pods, autoscaler?.bounds?.maximum, nodes, context);
  }
}
