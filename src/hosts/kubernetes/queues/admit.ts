// Takes each workload that names a queue through Kueue or Volcano, before the nodes are asked for room.
import { readQuantities } from "../../../carriers/kubernetes/amounts.js";
import { isNear, type KubeObject, mayBePatch } from "../../../carriers/kubernetes/objects.js";
import type { ResolveContext } from "../../../carriers/plugin.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import { report } from "../../../model/fact.js";
import { append } from "../../../model/lists.js";
import { quote } from "../../../model/wording.js";
import { nodeAt, numberAt } from "../../../value/node.js";
import { type Admission, namespaceOf, type PodSet } from "../pods.js";
import { type Directory, findQueue, openDirectory, type QueueChoice } from "./find.js";
import { type Ask, askOf, assignFlavors, findShortage, type Refusal } from "./kueue.js";

/** The pods of a set that a queue must admit at once. Kueue takes all that are asked for, and Volcano their minimum. */
function countAtOnce({ owner, least, replicas = 1 }: PodSet, { system, whole }: QueueChoice): number {
  if (!whole) return Math.min(1, replicas);
  if (system === "Volcano" || owner?.kind === "LeaderWorkerSet") return least ?? replicas;
  const fewest = Number(
    textAt(owner?.node, "metadata", "annotations", "kueue.x-k8s.io/job-min-parallelism") ?? replicas,
  );
  return Math.min(fewest || 1, replicas);
}

/** A resource that `capability` leaves out has no bound, nor has CPU or memory of 0. */
function exceedCapability(asks: readonly Ask[], queue: KubeObject): Refusal[] {
  const singly = asks.map((ask) => [{ ...ask, count: 1 }]);
  return [...readQuantities(nodeAt(queue.node, "spec", "capability")).values()].flatMap(({ name, value, at }) => {
    if (typeof value !== "number" || (value === 0 && /^(cpu|memory)$/.test(name))) return [];
    const ceiling = { value, at, setting: "capability" };
    return [asks, ...singly].map((some) => findShortage(some, name, ceiling, queue)).find(Boolean) ?? [];
  });
}

/** A workload's queue, with the LocalQueue or PodGroup that leads there. */
function followChoice(
  { kind, name }: QueueChoice,
  pods: PodSet,
  { follow, find }: Directory,
): Record<"first" | "queue", KubeObject | undefined> {
  const first = follow(kind, name, { at: pods.at, namespace: namespaceOf(pods) });
  if (!first || kind === "Queue") return { first, queue: first };
  const queue =
    kind === "PodGroup"
      ? follow("Queue", nodeAt(first.node, "spec", "queue"), first)
      : find("ClusterQueue", nodeAt(first.node, "spec", "clusterQueue"), first);
  return { first, queue };
}

/** What has to be so for a queue to judge some pods as they were read, if the files leave that open. */
function findCondition(pods: PodSet, first: KubeObject, queue: KubeObject, system: string): string | undefined {
  if ([pods, first, queue].some(({ at }) => mayBePatch(at.file))) return "unless what it patches changes that";
  if (system === "Volcano" && pods.request) return "if its PodGroup counts all of this";
  const isStated =
    first === queue ? queue.name !== "default" : first.namespace && first.namespace === namespaceOf(pods);
  return isStated || isNear(first, pods)
    ? undefined
    : `if the ${first.kind} ${quote(first.name)} of ${first.at.file.path} is meant`;
}

/** Reports the workloads that their queues would never admit, and gives the pods of the others what a queue adds. */
export function passQueues(admissions: readonly Admission[], context: ResolveContext): Map<Admission, Admission> {
  const directory = openDirectory(context);
  const workloads = new Map<object, { admission: Admission; choice: QueueChoice }[]>();
  for (const admission of admissions) {
    const { pods, unusable } = admission;
    const choice = pods.pending || pods.replicas === 0 || unusable ? undefined : findQueue(pods);
    if (choice) append(workloads, (choice.whole && pods.owner?.node) || pods, { admission, choice });
  }
  const passed = new Map<Admission, Admission>();
  for (const members of workloads.values()) {
    const [leader] = members;
    if (!leader) continue;
    const [choice, pods] = [leader.choice, leader.admission.pods];
    const { first, queue } = followChoice(choice, pods, directory);
    const minMember = numberAt(first?.node, "spec", "minMember");
    const asks = members.map(({ admission }) =>
      askOf(admission, minMember ? Math.min(minMember, pods.replicas ?? 1) : countAtOnce(admission.pods, choice)),
    );
    const assigned = queue && choice.system === "Kueue" ? assignFlavors(asks, queue, directory, context) : undefined;
    const doubt = first && queue && findCondition(pods, first, queue, choice.system);
    const refusals = assigned?.refusals ?? (queue ? exceedCapability(asks, queue) : []);
    for (const { condition = doubt, ...problem } of refusals) {
      const hedged = { ...problem, message: `${problem.message} (${condition})`, severity: "warning" } as const;
      report(context, "k8s-queue", condition ? hedged : problem);
    }
    for (const ask of asks) {
      const { admission, count } = ask;
      const isGang = choice.system === "Volcano" && (choice.whole || minMember !== undefined);
      passed.set(admission, {
        ...admission,
        pods: isGang ? { ...admission.pods, gang: true, least: count } : admission.pods,
        unusable: !doubt && refusals.some(({ condition }) => !condition) ? "its queue would never admit it" : undefined,
        queued: queue && refusals.length === 0 ? (assigned ? assigned.addedTo(ask) : {}) : undefined,
      });
    }
  }
  return passed;
}
