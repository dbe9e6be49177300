// The Dask operator's objects, and the plain workloads that run `dask worker` or `dask scheduler`.
import { argumentNodes, podCommands } from "../../../carriers/kubernetes/containers.js";
import { type Index, indexObjects, type KubeObject, mayBePatch } from "../../../carriers/kubernetes/objects.js";
import { findPods } from "../../../carriers/kubernetes/workloads.js";
import { recordLaunches } from "../../../carriers/launches.js";
import type { ResolveContext } from "../../../carriers/plugin.js";
import type { ReadContext } from "../../../carriers/reader.js";
import { hasHole } from "../../../carriers/templates/unknowns.js";
import type { ObjectReader } from "../../../hosts/kubernetes/claims.js";
import { labelsIn, type PodSet, podSetsIn } from "../../../hosts/kubernetes/pods.js";
import {
  containerSchema,
  KUBERNETES,
  listSchema,
  podSchema,
  readPodCount,
  SPREAD,
  STRING,
} from "../../../hosts/kubernetes/schema.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { GAP, type Recorder, report, UNHEARD } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { baseName, type Located } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import type { Fact } from "../../../model/topic.js";
import { quote } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import { forKeys, refine, type Setting } from "../../../settings/table.js";
import { holdsPlaceholder, isPlaceholder, isUnknown } from "../../../syntax/template.js";
import { entryAt, itemsOf, type Node, nodeAt, scalarValue, stringAt } from "../../../value/node.js";
import { OPERATOR_KIND } from "../detect.js";
import { AUTOSCALER, countAt, generatedRows } from "../tables.js";
import { OPERATOR_OBJECT } from "../topics.js";
import { isScheduler, workerCommand } from "../worker/command.js";
import { findWorkers, recordWorkload } from "./pods.js";

function without(schema: Setting, keys: string, others?: Setting["misplaced"]): Setting {
  const tooNew = forKeys(keys, "remove it; the operator's schema has only the fields of Kubernetes 1.21");
  return { ...schema, misplaced: { ...schema.misplaced, ...tooNew, ...others } };
}

/** The operator's schemas are the same from late 2022 to release 2025.4.3, and hold the pod of Kubernetes 1.21. */
const CONTAINER = without(containerSchema({ ...STRING, readBy: "the Dask operator's schema" }), "resizePolicy", {
  restartPolicy: "make the sidecar one of containers; the operator's schema has no native sidecars",
});
const OLD_SPREAD = without(SPREAD, "minDomains matchLabelKeys nodeAffinityPolicy nodeTaintsPolicy");
const POD = refine(
  without(podSchema(CONTAINER), "schedulingGates resourceClaims", {
    resources: "move it to a container; the operator's schema has none for a whole pod",
  }),
  { fields: { topologySpreadConstraints: listSchema(OLD_SPREAD) } },
);

const IN_POD = {
  resources: "move it to a container under spec",
  ...forKeys("containers nodeSelector tolerations affinity", "move it under spec"),
};
const WORKER: Setting = {
  subject: /replica|workers|count|cpu|mem|thread/i,
  misplaced: { ...IN_POD, ...forKeys("minReplicas maxReplicas", "bounds belong in a DaskAutoscaler") },
  fields: { replicas: { type: "count" } },
};
const GROUP_SPEC = { misplaced: { replicas: "move it under worker" }, fields: { worker: WORKER } };
const CLUSTER_SPEC = { ...GROUP_SPEC, fields: { worker: WORKER, scheduler: { misplaced: IN_POD } } };

const JOB_SPEC = {
  fields: { cluster: { fields: { spec: CLUSTER_SPEC } }, job: { required: ["spec"], readBy: "the operator" } },
};

/** Each kind's rows for its `spec`, and where in that it keeps its worker block. */
const KINDS: ReadonlyMap<string, readonly [Setting, ...string[]]> = new Map([
  ["DaskCluster", [CLUSTER_SPEC, "worker"]],
  ["DaskWorkerGroup", [GROUP_SPEC, "worker"]],
  ["DaskJob", [JOB_SPEC, "cluster", "spec", "worker"]],
  ["DaskAutoscaler", [{ ...AUTOSCALER, readBy: "Kubernetes" }]],
]);

const MISSING = "k8s-missing-field";

/** Checks an object's own fields, and returns the errors. One that is `layered` may be a patch, and so lacks nothing. */
function checkObject({ kind, name, node }: KubeObject, layered: boolean, recorder: Recorder): Fact[] {
  const spec = entryAt(node, "spec");
  // Until May 2022, a cluster or a group stated its image and its replicas directly, and had no pod.
  if (spec && !entryAt(spec.value, "worker") && entryAt(spec.value, "image")) {
    const message = `${kind} ${quote(name)} has the shape that the operator took in early 2022, so Kubernetes refuses it`;
    const help = `put replicas under spec.worker, and the image and resources in a container under spec.worker.spec${kind === "DaskCluster" ? "; describe the scheduler likewise" : ""}`;
    return layered ? [] : [report(recorder, MISSING, { at: spec.key, message, help })];
  }
  const rules = { ...KUBERNETES.rules, missing: MISSING };
  const rows = refine(generatedRows(kind), {
    fields: { spec: { ...KINDS.get(kind)?.[0], title: `the ${kind}'s spec` } },
  });
  const table = { ...rows, ...KUBERNETES, title: kind, required: ["spec"], open: true, rules, layered };
  return checkSettings(node, table, recorder);
}

/** The 63 characters of a service's name, less "-scheduler". */
const LONGEST_NAME = 53;

/** Follows `validation.py` of dask-kubernetes. A name with braces is filled in first. */
export function checkClusterName(at: Node | undefined, recorder: Recorder): void {
  const name = scalarValue(at);
  if (!at || typeof name !== "string" || holdsPlaceholder(name)) return;
  const message = `the operator refuses the cluster name ${quote(name)}, so no worker starts`;
  const example =
    name
      .match(/[a-z\d]+/gi)
      ?.join("-")
      .toLowerCase() ?? "dask";
  const long = { label: `${name.length} characters`, help: `shorten it to ${LONGEST_NAME} characters` };
  const odd = { help: `use lower-case letters, digits and inner hyphens, as in ${quote(example)}` };
  if (name.length > LONGEST_NAME || !/^[a-z\d]([-a-z\d]*[a-z\d])?$/.test(name))
    report(recorder, "k8s-cluster-name", { at, message, ...(name.length > LONGEST_NAME ? long : odd) });
}

async function readOperatorObject(object: KubeObject, context: ReadContext): Promise<void> {
  const { kind, node, at } = object;
  const [, ...path] = KINDS.get(kind) ?? [];
  context.record(OPERATOR_OBJECT, object);
  const refused = checkObject(object, true, context).length > 0;
  if (kind === "DaskAutoscaler") return;
  const isGroup = kind === "DaskWorkerGroup";
  if (!isGroup) checkClusterName(nodeAt(node, "metadata", "name"), context);
  const cluster = isGroup ? (findClusterName(object)?.value ?? "") : object.name;
  const podsIn = (block: Node | undefined, name: string, component: string): PodSet | undefined => {
    const spec = nodeAt(block, "spec");
    const labels = labelsIn(nodeAt(node, "metadata"), nodeAt(block, "metadata"));
    labels.set("dask.org/cluster-name", cluster).set("dask.org/component", component);
    if (component === "worker") labels.set("dask.org/workergroup-name", name);
    return spec && { name, at, spec, replicas: 1, owner: object, labels, schema: POD, refused, queuedSingly: true };
  };
  for (const [block, role, component] of [
    [entryAt(node, "spec", ...path.slice(0, -1), "scheduler"), "scheduler", "scheduler"],
    [entryAt(node, "spec", "job"), "runner", "job-runner"],
  ] as const) {
    const single = podsIn(block?.value, `${object.name}-${role}`, component);
    if (block && single) context.record(POD_SET, { ...single, at: block.key, coordinator: true });
  }
  // The operator gives a job's runner the address of its cluster.
  const commands = (await podCommands(nodeAt(node, "spec", "job", "spec"), "")).map(({ command }) => command);
  const link = { kind: "address", host: `${cluster}-scheduler`, at } as const;
  recordLaunches({ commands, environment: new Map() }, context, undefined, { link, place: "remote" });
  const block = nodeAt(node, "spec", ...path);
  const workers = podsIn(block, isGroup ? object.name : `${object.name}-default`, "worker");
  const own = { replicas: countAt(block, "replicas", 1), addresses: [`${cluster}-scheduler`], surelyWorker: true };
  if (workers) await recordWorkload({ ...workers, ...own }, context);
  else context.record(GAP, { at, engine: "dask", reason: "it has no worker pod" });
}

/** Dask Gateway has a DaskCluster of its own, in another API group. */
function isOperatorObject({ kind, node }: KubeObject): boolean {
  return KINDS.has(kind) && (stringAt(node, "apiVersion")?.startsWith("kubernetes.dask.org/") ?? true);
}

/** The worker's program at the start of an item, a value or a command; not a name or a label such as `app: dask-worker`. */
const WORKER_COMMAND =
  /(?:(?:^|[[,;&]|(?:command|args):)[ \t"'-]{0,60}|exec |bin\/)dask(?:[-\s"',]{1,60}cuda)?[-\s"',]{1,60}worker(?![\w-])|cli\.dask_worker/m;

async function runsDask(object: KubeObject): Promise<boolean> {
  for (const { spec } of findPods(object)) {
    const commands = await podCommands(spec, "dask");
    if (commands.some(({ command }) => workerCommand(command) ?? isScheduler(command))) return true;
  }
  return false;
}

async function readWorkload(object: KubeObject, context: ReadContext): Promise<void> {
  for (const { count, ...set } of podSetsIn(object)) {
    const isUnusable = count && readPodCount(count.value, count.name, 1, context) === undefined;
    const hasWorkers = await recordWorkload({ ...set, refused: isUnusable && !isUnknown(count.value) }, context);
    if (!hasWorkers && (await findWorkers(set.spec)).length === 0)
      context.record(POD_SET, { ...set, coordinator: true });
  }
}

function isDefaultGroup(object: KubeObject): boolean {
  return object.name === `${findClusterName(object)?.value}-default`;
}

export const daskObjects: ObjectReader = {
  kind: "kubernetes",
  owns: (object) => isOperatorObject(object) || runsDask(object),
  ownsText: (text) => OPERATOR_KIND.test(text) || WORKER_COMMAND.test(text),
  // A cluster owns its autoscaler and its further groups, which say more than it does.
  addsToOwner: (object) =>
    object.kind === "DaskAutoscaler" || (object.kind === "DaskWorkerGroup" && !isDefaultGroup(object)),
  takesTemplate: (object) =>
    (isOperatorObject(object) || object.node.file.layering !== undefined) && !hasHole(object.node),
  read: (object, context) => (isOperatorObject(object) ? readOperatorObject : readWorkload)(object, context),
};

/** A patch is named where it is applied, and seldom repeats both an image and a command. */
function mayPatch({ kind, node, at }: KubeObject, context: ResolveContext): boolean {
  const [, ...path] = KINDS.get(kind) ?? [];
  const [container] = itemsOf(nodeAt(node, "spec", ...path, "spec", "containers"));
  if (!container || !nodeAt(container, "image") || argumentNodes(container).length === 0) return true;
  return context
    .search(baseName(at.file))
    .some((other) => other.path !== at.file.path && /\.(ya?ml|sh)$/.test(other.path));
}

/** An object that lacks fields may be a patch if there is a whole one for it to change. */
function checkMissingFields(objects: readonly KubeObject[], context: ResolveContext): void {
  const lacking = new Set(
    objects.filter((one) => checkObject(one, false, UNHEARD).some(({ topic }) => topic.rule === MISSING)),
  );
  const whole = new Set(objects.flatMap((one) => (lacking.has(one) ? [] : `${one.kind}/${one.name}`)));
  for (const object of lacking) {
    const isPatch =
      mayBePatch(object.at.file) || (whole.has(`${object.kind}/${object.name}`) && mayPatch(object, context));
    if (!isPatch) checkObject(object, false, context);
  }
}

/** The cluster that an autoscaler or a worker group names. */
function findClusterName({ node }: KubeObject): Located<string> | undefined {
  const [value, at] = [stringAt(node, "spec", "cluster"), nodeAt(node, "spec", "cluster")];
  return value !== undefined && at && !isPlaceholder(value) ? { value, at } : undefined;
}

function describeUnknownCluster(
  object: KubeObject,
  { value: name, at }: Located<string>,
  clusters: Index["byName"],
  groups: Index["byName"],
): Problem {
  const outcome = object.kind === "DaskAutoscaler" ? "nothing is scaled" : "these workers find no scheduler";
  const elsewhere = clusters.get(name)?.[0];
  if (elsewhere) {
    const message = `there is no cluster ${quote(name)} in the namespace ${quote(object.namespace ?? "")}, so ${outcome}`;
    const related = [{ at: elsewhere.at, message: `this one is in ${quote(elsewhere.namespace ?? "")}` }];
    return { at, message, related, help: "put both in one namespace" };
  }
  const [owner, [only, other]] = [name.replace(/-default$/, ""), clusters.keys()];
  const meant = clusters.has(owner) ? owner : (nearest(name, clusters.keys()) ?? (other ? undefined : only));
  const target = clusters.get(meant ?? "")?.[0];
  const isGroup = groups.has(name) || clusters.has(owner);
  return {
    at,
    message: `${isGroup ? `${quote(name)} is a worker group and not a cluster` : `no cluster is named ${quote(name)}`}, so ${outcome}`,
    related: target && [{ at: target.at, message: `the cluster ${quote(target.name)}` }],
    help: meant ? `write ${quote(meant)}` : "write the name of a DaskCluster or DaskJob",
  };
}

/** Of two autoscalers that cannot be told apart, the larger keeps every verdict on the safe side. */
function keepLarger<Key>(chosen: Map<Key, KubeObject>, key: Key, autoscaler: KubeObject): void {
  const reach = ({ node }: KubeObject): number => countAt(nodeAt(node, "spec"), "maximum") ?? Infinity;
  const rival = chosen.get(key);
  if (!rival || reach(autoscaler) > reach(rival)) chosen.set(key, autoscaler);
}

/** Follows the names by which autoscalers and worker groups refer to clusters, and gives the autoscaler of each that has one. */
export function linkObjects(context: ResolveContext): Map<KubeObject, KubeObject> {
  const objects = context.facts(OPERATOR_OBJECT);
  checkMissingFields(objects, context);
  const ofKinds = (...kinds: string[]): KubeObject[] => objects.filter(({ kind }) => kinds.includes(kind));
  const { byName: clusters, resolve } = indexObjects(ofKinds("DaskCluster", "DaskJob"));
  const groups = indexObjects(ofKinds("DaskWorkerGroup")).byName;
  const follow = (object: KubeObject): readonly KubeObject[] => {
    const name = findClusterName(object);
    const targets = name ? resolve(object, name.value) : [];
    if (name && targets.length === 0 && clusters.size > 0)
      report(context, "k8s-unknown-cluster", describeUnknownCluster(object, name, clusters, groups));
    return targets;
  };
  const [byTargets, scaled] = [new Map<readonly KubeObject[], KubeObject>(), new Map<KubeObject, KubeObject>()];
  for (const autoscaler of ofKinds("DaskAutoscaler")) keepLarger(byTargets, follow(autoscaler), autoscaler);
  for (const [targets, autoscaler] of byTargets) for (const target of targets) keepLarger(scaled, target, autoscaler);
  for (const group of ofKinds("DaskWorkerGroup")) {
    const target = follow(group).find((candidate) => scaled.has(candidate));
    const autoscaler = target && scaled.get(target);
    const name = autoscaler && findClusterName(autoscaler);
    if (name && isDefaultGroup(group)) scaled.set(group, autoscaler);
    else if (name)
      report(context, "k8s-unscaled-group", {
        at: group.at,
        message: `the autoscaler will never scale the worker group ${quote(group.name)}`,
        related: [{ at: name.at, message: `it scales only ${quote(`${name.value}-default`)}` }],
        help: "set the group's replicas for its peak load, or give these workers a cluster and an autoscaler of their own",
      });
  }
  return scaled;
}
