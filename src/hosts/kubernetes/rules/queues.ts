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

const queueNamespace: RuleInfo = {
  id: "k8s-queue-namespace",
  severity: "error",
  crossFile: true,
  summary: "A ClusterQueue that is closed to a workload's namespace",
  explanation:
    "In Kueue 0.19, a missing `namespaceSelector` selects no namespace, and `{}` selects all. Of a selector, only " +
    "conditions on `kubernetes.io/metadata.name` are checked.",
};

const queueResource: RuleInfo = {
  id: "k8s-queue-resource",
  severity: "error",
  crossFile: true,
  summary: "A resource that a workload asks for and its ClusterQueue does not cover",
  explanation:
    "Kueue 0.19 admits a workload only if `coveredResources` has everything that its pods request, `ephemeral-storage` " +
    "included. There is no finding if a Configuration in the project excludes, transforms or ignores the resource.",
};

const queueFlavor: RuleInfo = {
  id: "k8s-queue-flavor",
  severity: "error",
  crossFile: true,
  summary: "Pods that no flavor of their ClusterQueue takes, or a flavor that no listed node has",
  explanation:
    "Kueue 0.19 gives pods a flavor only if they tolerate its `nodeTaints` and their selectors agree with its " +
    "`nodeLabels`. It then has them select those labels. A flavor that matches no node is a warning, because a node " +
    "pool that has scaled to zero is missing from `kubectl get nodes`.",
};

const queueQuota: RuleInfo = {
  id: "k8s-queue-quota",
  severity: "error",
  crossFile: true,
  summary: "A workload that needs more at once than its queue could ever give",
  explanation:
    "Kueue 0.19 admits a job whole, with all the pods of one role in one flavor. The most that it can get is the " +
    "`nominalQuota` and what the cohort lends, within `borrowingLimit` and `lendingLimit`. Volcano (August 2026) " +
    "starts a job only if its `minAvailable` pods are within the queue's `capability`. Both leave it waiting for ever.",
};

export const QUEUE_RULES = [unknownQueue, queueNamespace, queueResource, queueFlavor, queueQuota];
