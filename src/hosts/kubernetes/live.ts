// Pods as `kubectl get pods` prints them. Those on a node take its room, and those that wait for one are requests.
import type { Unreadable } from "../../carriers/input.js";
import type { KubeObject, Manifest } from "../../carriers/kubernetes/objects.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { SYNTAX_FAULT } from "../../carriers/topics.js";
import { append } from "../../model/lists.js";
import type { Occupant } from "../../model/pool.js";
import { inFile } from "../../model/source.js";
import { clip } from "../../model/wording.js";
import { entriesOf, itemsOf, type Node, nodeAt, stringAt, toPlain } from "../../value/node.js";
import { isLive, type PodSet, podSetsIn } from "./pods.js";
import { measurePod, resourceOf, sumDemand } from "./size.js";
import { BOUND_POD, PENDING_POD } from "./topics.js";

const KIND = "kubernetes-pods";

export function readUnreadable(why: Unreadable, context: ReadContext): Outcome {
  if (!("fault" in why) || !/^(\{\s*"|)apiVersion"?: "?v1"?,?\s+"?items/.test(context.file.text)) return undefined;
  context.record(SYNTAX_FAULT, why.fault);
  return { kind: KIND };
}

function readOccupant({ name, at, node }: KubeObject, spec: Node): Occupant {
  const uses = new Map<string, number>();
  for (const need of sumDemand(spec, measurePod(spec), at))
    if ("amount" in need) uses.set(resourceOf(need) ?? "", need.amount);
  const [owner] = itemsOf(nodeAt(node, "metadata", "ownerReferences"));
  return { name, at: inFile(at), uses, stays: /^(DaemonSet|Node)$/.test(stringAt(owner, "kind") ?? "") };
}

export function read({ objects, owned }: Manifest, context: ReadContext): Outcome {
  const pods = [...objects, ...owned].filter(isLive);
  for (const pod of pods) {
    const spec = nodeAt(pod.node, "spec");
    const node = stringAt(spec, "nodeName");
    const isLeaving = stringAt(pod.node, "metadata", "deletionTimestamp") !== undefined;
    if (!spec || /^(Succeeded|Failed)$/.test(stringAt(pod.node, "status", "phase") ?? "")) continue;
    if (node) context.record(BOUND_POD, { node, isLeaving, occupant: readOccupant(pod, spec) });
    else if (!isLeaving && stringAt(pod.node, "status", "phase") === "Pending") context.record(PENDING_POD, pod);
  }
  return pods.length > 0 ? { kind: KIND } : undefined;
}

const PLACING = /^(nodeSelector|affinity|tolerations|topologySpreadConstraints|scheduler|scheduling|resource|overhead)/;

/** The pods of one owner that ask for the same are one set. */
function likenessOf({ name, namespace, node, at }: KubeObject): string {
  const spec = nodeAt(node, "spec");
  const [owner] = itemsOf(nodeAt(node, "metadata", "ownerReferences"));
  const sizes = ["initContainers", "containers"].flatMap((key) =>
    itemsOf(nodeAt(spec, key)).map((one) => nodeAt(one, "resources")),
  );
  const placing = entriesOf(spec).flatMap((entry) => (PLACING.test(entry.name) ? entry.value : []));
  const family = stringAt(owner, "name") ?? stringAt(node, "metadata", "generateName") ?? name;
  return JSON.stringify([at.file.path, namespace, family, [...sizes, ...placing].map((one) => one && toPlain(one))]);
}

export function groupPending(pending: readonly KubeObject[]): PodSet[] {
  const groups = new Map<string, KubeObject[]>();
  for (const pod of pending) append(groups, likenessOf(pod), pod);
  return [...groups.values()].flatMap(([first, ...rest]) => {
    const conditions = itemsOf(nodeAt(first?.node, "status", "conditions"));
    const said = stringAt(
      conditions.find((one) => stringAt(one, "type") === "PodScheduled"),
      "message",
    );
    const unseen = "pods that are not listed may take the room, so pipe in kubectl get nodes,pods -A -o json";
    const waits = { otherCause: said ? `${unseen}; the scheduler said: ${clip(said, 300)}` : unseen };
    return (first ? podSetsIn(first) : []).map((pods) => ({
      ...pods,
      replicas: rest.length + 1,
      pending: waits,
      group: {},
    }));
  });
}
