// Which queue some pods wait in, and which object a queue's name means.
import { isInGroup } from "../../../carriers/kubernetes/objects.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import { type Node, nodeAt, scalarOf, stringAt } from "../../../value/node.js";
import type { PodSet } from "../pods.js";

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
