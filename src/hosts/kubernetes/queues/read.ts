// The objects of Kueue and Volcano, and the workloads that are requests whatever they run.
import { readAmounts, allAmounts } from "../../../carriers/kubernetes/amounts.js";
import { containersOf, isInGroup, type KubeObject } from "../../../carriers/kubernetes/objects.js";
import { deviceKind } from "../../../model/devices.js";
import { nodeAt } from "../../../value/node.js";
import type { ObjectReader } from "../claims.js";
import { QUEUE_KINDS } from "../detect.js";
import { isLive, type PodSet, podSetsIn } from "../pods.js";
import { QUEUE_OBJECT, WORKLOAD_OBJECT } from "../topics.js";
import { findQueue } from "./find.js";

function asksForAccelerator({ spec }: PodSet): boolean {
  return containersOf(spec)
    .flatMap((container) => allAmounts(readAmounts(nodeAt(container, "resources"))))
    .some(({ name, value }) => value !== 0 && (deviceKind(name) ?? /^nvidia\.com\/|\/v?gpu|^gpu\./.test(name)));
}

/** Whether a workload asks for an accelerator or names a queue. */
export function isRequest(object: KubeObject): boolean {
  return !isLive(object) && podSetsIn(object).some((pods) => asksForAccelerator(pods) || findQueue(pods));
}

function isQueueObject(object: KubeObject): boolean {
  return Object.entries(QUEUE_KINDS).some(([group, kinds]) => isInGroup(object, group) && kinds.includes(object.kind));
}

export const queuesAndRequests: ObjectReader = {
  kind: "kubernetes",
  owns: (object) => isQueueObject(object) || isRequest(object),
  ownsText: (text) => /^[^#\n]*(kueue\.x-k8s\.io\/|volcano\.sh\/|\/gpu["']?: *["']?[1-9])/m.test(text),
  read: (object, context) => void context.record(isQueueObject(object) ? QUEUE_OBJECT : WORKLOAD_OBJECT, object),
};
