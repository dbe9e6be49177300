import { argumentNodes } from "../../../carriers/kubernetes/containers.js";
import { type Index, indexObjects, type KubeObject } from "../../../carriers/kubernetes/objects.js";
import type { ResolveContext } from "../../../carriers/plugin.js";
import { POD_SET, RESIZER } from "../../../hosts/kubernetes/topics.js";
import { POOL } from "../../../model/fact.js";
import type { Adapt, Pool } from "../../../model/pool.js";
import { baseName, compareSpans, type Located } from "../../../model/source.js";
import { entryAt, itemsOf, nodeAt } from "../../../value/node.js";
import { POD_CLUSTER } from "../topics.js";
import {
  type Autoscaler,
  AUTOSCALER,
  type DaskWorkload,
  OPERATOR_OBJECT,
  type OperatorObject,
  STANDALONE_OBJECT,
  UNKNOWN_CLUSTER,
  UNSCALED_GROUP,
  WORKLOAD,
} from "./topics.js";

/** Of two autoscalers that cannot be told apart, the larger keeps every verdict on the safe side. */
function keepLarger<Key>(chosen: Map<Key, Autoscaler>, key: Key, autoscaler: Autoscaler): void {
  const reach = (one: Autoscaler): number => one.bounds?.maximum ?? Infinity;
  const rival = chosen.get(key);
  if (!rival || reach(autoscaler) > reach(rival)) chosen.set(key, autoscaler);
}

/** Follows the names by which autoscalers and worker groups refer to clusters, and says which cluster each scales. */
function linkClusters(workloads: readonly DaskWorkload[], context: ResolveContext): Map<KubeObject, Autoscaler> {
  const ofKinds = (...kinds: string[]): Index =>
    indexObjects(workloads.flatMap(({ object }) => (object && kinds.includes(object.kind) ? [object] : [])));
  const { byName: clusters, resolve } = ofKinds("DaskCluster", "DaskJob");
  const groups = ofKinds("DaskWorkerGroup").byName;
  const follow = (object: KubeObject, cluster: Located<string>): readonly KubeObject[] => {
    const targets = resolve(object, cluster.value);
    if (targets.length === 0) context.record(UNKNOWN_CLUSTER, { object, cluster, clusters, groups });
    return targets;
  };

  const byTargets = new Map<readonly KubeObject[], Autoscaler>();
  for (const each of context.facts(AUTOSCALER)) keepLarger(byTargets, follow(each.object, each.cluster), each);
  const scaled = new Map<KubeObject, Autoscaler>();
  for (const [targets, autoscaler] of byTargets) for (const target of targets) keepLarger(scaled, target, autoscaler);

  for (const { object, joins: cluster } of workloads) {
    if (!object || !cluster) continue;
    const target = follow(object, cluster).find((candidate) => scaled.has(candidate));
    const autoscaler = target && scaled.get(target);
    if (autoscaler && object.name === `${cluster.value}-default`) scaled.set(object, autoscaler);
    else if (autoscaler) context.record(UNSCALED_GROUP, { group: object, autoscaler });
  }
  return scaled;
}

/** The operator's loop wakes every 5 s, and the scheduler aims to clear its backlog in 5 s. */
const OPERATOR_LOOP = { intervalSeconds: 5, targetDurationSeconds: 5, waitCount: 1, startupSeconds: 0 } as const;

/** Multiplies one pod's workers by the number of pods. */
function scale(pool: Pool, replicas: number | undefined, autoscaler: Autoscaler | undefined): Pool {
  const perPod = pool.replicas;
  const scaled = { ...pool, replicas: perPod * (replicas ?? 1) };
  if (autoscaler?.bounds && pool.count !== "unknown") {
    const [minimum, maximum] = [autoscaler.bounds.minimum * perPod, autoscaler.bounds.maximum * perPod];
    const adapt: Adapt = {
      loop: "operator",
      minimum,
      maximum,
      ...OPERATOR_LOOP,
      workersPerPod: perPod,
      at: autoscaler.object.at,
    };
    return { ...scaled, adapt };
  }
  return autoscaler || replicas === undefined ? { ...scaled, count: "unknown" } : scaled;
}

function isComplete({ object, paths }: OperatorObject): boolean {
  return paths.every((path) => entryAt(object.node, ...path));
}

/** A patch is named where it is applied, and seldom repeats both an image and a command. */
function mayPatch({ object, paths: [pod = []] }: OperatorObject, context: ResolveContext): boolean {
  const [container] = itemsOf(nodeAt(object.node, ...pod, "containers"));
  if (!container || !nodeAt(container, "image") || argumentNodes(container).length === 0) return true;
  return context
    .search(baseName(object.at.file))
    .some(({ path }) => path !== object.at.file.path && /\.(ya?ml|sh)$/.test(path));
}

/** An object that lacks fields may be a patch if there is a whole one for it to change. */
function recordStandalone(context: ResolveContext): void {
  const objects = context.facts(OPERATOR_OBJECT);
  const whole = new Set(objects.filter(isComplete).map(({ object }) => `${object.kind}/${object.name}`));
  for (const each of objects) {
    if (isComplete(each) || !whole.has(`${each.object.kind}/${each.object.name}`) || !mayPatch(each, context))
      context.record(STANDALONE_OBJECT, each);
  }
}

/** Turns worker pods into pools for Dask's tasks, and into pod sets for the nodes. */
export function linkWorkloads(context: ResolveContext): void {
  const workloads = context.facts(WORKLOAD);
  recordStandalone(context);
  const scaled = linkClusters(workloads, context);
  const resizers = indexObjects(context.facts(RESIZER));
  // A program that makes its cluster from a manifest says how many of its pods there are.
  const taken = context.facts(POD_CLUSTER).flatMap(({ pods }) => pods?.spec ?? []);
  for (const { pods, object } of workloads) {
    if (!pods || taken.some((spec) => compareSpans(spec, pods.spec) === 0)) continue;
    const autoscaler = object && scaled.get(object);
    const resized = object && resizers.resolve(object, object.name).length > 0;
    for (const pool of pods.pools) context.record(POOL, scale(pool, resized ? undefined : pods.replicas, autoscaler));
    context.record(POD_SET, { ...pods, maximum: autoscaler?.bounds?.maximum, owner: object, queuedSingly: true });
  }
}
