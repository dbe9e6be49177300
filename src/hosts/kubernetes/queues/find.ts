// Which queue some pods wait in, and the names that lead from there to flavors and nodes.
import {
  indexObjects,
  isInGroup,
  isNear,
  type KubeObject,
  mayShareNamespace,
} from "../../../carriers/kubernetes/objects.js";
import type { ResolveContext } from "../../../carriers/plugin.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import { report } from "../../../model/fact.js";
import { memoized } from "../../../model/lists.js";
import { isSlip, nearest } from "../../../model/spelling.js";
import { listOf, quote } from "../../../model/wording.js";
import { holdsPlaceholder } from "../../../syntax/template.js";
import { type Node, nodeAt, scalarOf, stringAt } from "../../../value/node.js";
import type { PodSet } from "../pods.js";
import { QUEUE_OBJECT, WORKLOAD_OBJECT } from "../topics.js";

const KUEUE_LABEL = "kueue.x-k8s.io/queue-name";
const VOLCANO_ANNOTATION = "scheduling.volcano.sh/queue-name";

/** Kueue makes one Workload of each of these. Of a Deployment, it admits each pod by itself. */
const ADMITTED_WHOLE = /(Job|JobSet|StatefulSet|LeaderWorkerSet|Cluster|Service|Application)$/;

export interface QueueChoice {
  readonly system: "Kueue" | "Volcano";
  /** The name of a LocalQueue, or of Volcano's Queue or PodGroup. */
  readonly name: Node;
  readonly kind: "LocalQueue" | "Queue" | "PodGroup";
  /** All the pods of their workload are admitted together. */
  readonly whole: boolean;
}

function findVolcanoQueue({ owner, metadata, spec }: PodSet, job: Node | undefined): QueueChoice | undefined {
  const [own, system] = [nodeAt(job, "spec"), "Volcano" as const];
  const isJob = owner && isInGroup(owner, "batch.volcano.sh");
  const stated =
    (isJob ? (nodeAt(own, "queue") ?? scalarOf(owner.at, "default")) : undefined) ??
    nodeAt(own, "runPolicy", "schedulingPolicy", "queue") ??
    nodeAt(job, "metadata", "labels", "volcano.sh/queue-name");
  if (stated) return { system, kind: "Queue", name: stated, whole: true };
  if (stringAt(spec, "schedulerName") !== "volcano") return undefined;
  const options = nodeAt(own, "batchSchedulerOptions") ?? nodeAt(own, "template", "batchSchedulerOptions");
  const annotation = (key: string): Node | undefined =>
    nodeAt(metadata, "annotations", key) ?? nodeAt(job, "metadata", "annotations", key);
  const group = nodeAt(metadata, "annotations", "scheduling.k8s.io/group-name");
  if (group) return { system, kind: "PodGroup", name: group, whole: false };
  const name = nodeAt(options, "queue") ?? annotation(VOLCANO_ANNOTATION);
  return name && { system, kind: "Queue", name, whole: options !== undefined && !nodeAt(options, "resources") };
}

/** The queue in which the pods wait before they are placed. */
export function findQueue(pods: PodSet): QueueChoice | undefined {
  const { owner, labels, metadata, at } = pods;
  const job = owner?.kind === "CronJob" ? nodeAt(owner.node, "spec", "jobTemplate") : owner?.node;
  const [own, onPods] = [nodeAt(job, "metadata", "labels", KUEUE_LABEL), labels?.get(KUEUE_LABEL)];
  const name = own ?? nodeAt(metadata, "labels", KUEUE_LABEL) ?? (onPods ? scalarOf(at, onPods) : undefined);
  const whole = own !== undefined && !pods.queuedSingly && ADMITTED_WHOLE.test(owner?.kind ?? "");
  const choice: QueueChoice | undefined = name
    ? { system: "Kueue", kind: "LocalQueue", name, whole }
    : findVolcanoQueue(pods, job);
  return textAt(choice?.name) ? choice : undefined;
}

/** What follows if an object of each kind is missing. */
const WITHOUT: Readonly<Record<string, string>> = {
  LocalQueue: "the workload is never admitted",
  ClusterQueue: "this queue admits nothing",
  ResourceFlavor: "the whole ClusterQueue is inactive",
  Queue: "Volcano refuses the workload or never schedules it",
};

/** Where a name is used. Only LocalQueues and PodGroups have a namespace. */
type Place = Pick<KubeObject, "at" | "namespace">;

type Lookup = (kind: string, name: Node | undefined, from: Place) => KubeObject | undefined;

export interface Directory {
  readonly all: (kind: string) => readonly KubeObject[];
  /** Undefined unless the name means exactly one object. */
  readonly find: Lookup;
  /** As `find`, and reports a name that is missing beside others of its kind. */
  readonly follow: Lookup;
}

function reportMissing(from: KubeObject, all: readonly KubeObject[], context: ResolveContext): void {
  const { kind, name, node: at } = from;
  const isBeside = (one: KubeObject): boolean =>
    (from.namespace !== undefined && one.namespace === from.namespace) || isNear(one, from) || isSlip(one.name, name);
  const known = all.filter(isBeside);
  const isOpen = known.some(({ node }) => holdsPlaceholder(stringAt(node, "metadata", "name") ?? "{{"));
  // Volcano makes these two queues by itself.
  if (!WITHOUT[kind] || isOpen || (kind === "Queue" && /^(default|root)$/.test(name))) return;
  const names = [...new Set(known.filter((one) => mayShareNamespace(one, from)).map((one) => one.name))];
  const namesake = all.find((one) => one.name === name);
  if (names.length === 0 && !namesake) return;
  const meant = nearest(name, names);
  const where = from.namespace ? `the namespace ${quote(from.namespace)}` : "the project";
  report(context, "k8s-unknown-queue", {
    at,
    message: `${where} has no ${kind} ${quote(name)}; unless it is made elsewhere, ${WITHOUT[kind]}`,
    related: namesake && [{ at: namesake.at, message: `this one is in ${quote(namesake.namespace ?? "")}` }],
    help: meant
      ? `did you mean ${quote(meant)}?`
      : `add that ${kind}${names.length > 0 ? `, or choose ${listOf(names.map(quote), "or")}` : " to the namespace"}`,
  });
}

export function openDirectory(context: ResolveContext): Directory {
  const all = memoized((kind: string) => context.facts(QUEUE_OBJECT).filter((object) => object.kind === kind));
  const index = memoized((kind: string) =>
    indexObjects(all(kind).map((one) => (isNamespaced(kind) ? one : { ...one, namespace: undefined }))),
  );
  const withWorkloads = new Set(context.facts(WORKLOAD_OBJECT).map(({ at }) => at.file));
  const lookUp =
    (reports: boolean): Lookup =>
    (kind, name, place) => {
      if (name?.kind !== "scalar" || !name.value || holdsPlaceholder(String(name.value))) return undefined;
      const namespace = isNamespaced(kind) ? place.namespace : undefined;
      const from = { kind, name: String(name.value), node: name, at: place.at, namespace };
      const found = index(kind).resolve(from, from.name);
      if (reports && found.length === 0) reportMissing(from, all(kind), context);
      const [one, rival] = found;
      // One in another workload's file may be part of a sample that stands by itself.
      const isOthers = one && one.at.file !== place.at.file && withWorkloads.has(one.at.file);
      const isOnly = one?.namespace === namespace && index(kind).byName.get(from.name)?.length === 1;
      return rival || (isOthers && !isOnly) ? undefined : one;
    };
  return { all, find: lookUp(false), follow: lookUp(true) };
}

function isNamespaced(kind: string): boolean {
  return kind === "LocalQueue" || kind === "PodGroup";
}
