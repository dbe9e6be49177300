// The rules for workloads that wait in a queue of Kueue's or Volcano's.
import type { RuleInfo } from "../../../model/finding.js";

const unknownQueue: RuleInfo = {
  id: "k8s-unknown-queue",
  severity: "warning",
  crossFile: true,
  summary: "A queue or a flavor that is not among those that the project defines",
  explanation:
    "Kueue 0.19 looks for a workload's LocalQueue in the workload's own namespace, and a ClusterQueue with a missing " +
    "ResourceFlavor admits nothing. Volcano refuses a Job whose queue is missing. It is a warning because the object " +
    "may be made elsewhere, and a project that defines none of its kind gets no finding.",
};

const queue: RuleInfo = {
  id: "k8s-queue",
  severity: "error",
  crossFile: true,
  summary: "A workload that its queue in Kueue or Volcano could never admit",
  explanation:
    "Kueue 0.19 admits a job whole. Its ClusterQueue must have a `namespaceSelector` and cover every resource that the " +
    "pods request, unless a Configuration in the project passes over it. All the pods of one role get one flavor, whose " +
    "`nodeTaints` they must tolerate and whose `nodeLabels` they must not rule out. They can have its `nominalQuota` and " +
    "what the cohort lends, within `borrowingLimit` and `lendingLimit`. Volcano (August 2026) starts a job only if its " +
    "`minAvailable` pods are within the queue's `capability`. A flavor that matches no listed node is a warning, because " +
    "a node pool that has scaled to zero is missing from `kubectl get nodes`.",
};

export const QUEUE_RULES = [unknownQueue, queue];
