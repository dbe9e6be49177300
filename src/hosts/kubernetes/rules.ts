// What the rules for pods, namespaces and queues say of themselves. Each finding is made where it is known.
import type { AnyRule } from "../../model/finding.js";

export const RULES: readonly AnyRule[] = [
  {
    id: "k8s-pod-resources",
    severity: "error",
    summary: "Resources for a whole pod that are below its containers', or hugepages by themselves",
    explanation:
      "A pod's own `resources` may name only `cpu`, `memory` and hugepages. Its requests must cover what its containers " +
      "request together, and no container may have a limit above the pod's. Hugepages need CPU or memory beside them. Checked against Kubernetes 1.34.3.",
  },
  {
    id: "k8s-field-type",
    severity: "error",
    fixable: "safe",
    summary: "A number where Kubernetes or an operator wants a string, or another value of the wrong type",
    explanation:
      "The API server converts nothing. Arguments, variables, `nodeSelector` values and a SparkApplication's " +
      "`sparkConf`, `coreLimit` and `memoryOverhead` must be strings, and `replicas`, `cores` and `instances` whole " +
      "numbers. The Dask operator takes amounts only as strings, so `cpu: 2` needs quotes there, although a plain pod " +
      "accepts it. Checked against Kubernetes 1.34.3, with the " +
      "schemas of the Dask operator 2025.4.3 and the Spark operator 2.5.",
  },
  {
    id: "k8s-field-value",
    severity: "error",
    fixable: "unsafe",
    summary: "A kind, toleration, selector, affinity, spread constraint or count that the API server refuses",
    explanation:
      "Kinds, operators and effects are spelt exactly, as in `RayJob` and `NoSchedule`. `Exists` takes no value, and `In` needs some. An " +
      "affinity term needs its `topologyKey`, and a label has a fixed syntax. A SparkApplication's `cores` and " +
      "`instances` are at least 1, and it has a `nodeSelector` either for the whole or for its roles. Checked against " +
      "Kubernetes 1.34.3, with the schema of the Spark operator 2.5; the last follows the source of its releases 1.1 and 2.5.",
  },
  {
    id: "k8s-unknown-field",
    severity: "error",
    fixable: "unsafe",
    summary: "A misspelt or misplaced field for resources or scheduling, or one that an operator's schema lacks",
    explanation:
      "`kubectl` refuses a field that the schema does not have, and other clients drop it with what it says. Only a " +
      "misspelling of a field that bears on size or placement is reported, or a key that is known to belong elsewhere, " +
      "such as `resources` under a SparkApplication's `executor`. The Dask operator's schema has the pod of Kubernetes " +
      "1.21 in every release up to 2025.4.3, so it lacks native sidecars and `resources` for a whole pod. Checked " +
      "against Kubernetes 1.34.3.",
  },
  {
    id: "k8s-limit-range",
    severity: "error",
    crossFile: true,
    summary: "A pod that its namespace's LimitRange refuses",
    explanation:
      "A LimitRange gives a container the limits and requests that it does not state, and then holds containers and " +
      "pods to its `min`, `max` and `maxLimitRequestRatio`. A request above a default limit is refused, which is how a " +
      "Spark driver with one core and no `coreLimit` fails under a default of 500m. It is a warning where the files do " +
      "not say that both are in one namespace. It needs no list of nodes. Checked against Kubernetes 1.34.3.",
  },
  {
    id: "k8s-quota",
    severity: "error",
    crossFile: true,
    summary: "Pods that their namespace's ResourceQuota refuses",
    explanation:
      "Under a quota on CPU or memory, every container must state that request or limit, or get it from a LimitRange. " +
      "Spark sets no CPU limit unless it is told to. Pods past the quota are never created, and only the controller's " +
      "events or the driver's log say so. The namespace is taken as empty, but for the driver or scheduler and the " +
      "workloads of the same file. It is a warning if only an autoscaler's maximum, another workload or its `status.used` passes the " +
      "quota, or if the files do not say that both are in one namespace. Checked against Kubernetes 1.34.3.",
  },
  {
    id: "k8s-no-matching-node",
    severity: "warning",
    crossFile: true,
    summary: "Pods that selectors, taints or cordons keep off every listed node",
    explanation:
      "A pod goes only to a node that its `nodeSelector` and required node affinity select, whose `NoSchedule` and " +
      "`NoExecute` taints it tolerates, and that is ready and not cordoned. Asking for a GPU does not tolerate a GPU " +
      "node's taint, unless the cluster has an admission plugin for that. It is a warning, and the pods' verdict is " +
      "`unknown`, because a node pool that has scaled to zero is missing from `kubectl get nodes`. Checked against " +
      "Kubernetes 1.34.3.",
  },
  {
    id: "k8s-unknown-queue",
    severity: "warning",
    crossFile: true,
    summary: "A queue or a flavor that is not among those that the project defines",
    explanation:
      "Kueue 0.19 looks for a workload's LocalQueue in the workload's own namespace, and a ClusterQueue with a missing " +
      "ResourceFlavor admits nothing. Volcano refuses a Job whose queue is missing. It is a warning because the object " +
      "may be made elsewhere, and a project that defines none of its kind gets no finding.",
  },
  {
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
  },
  {
    id: "pod-settings",
    severity: "warning",
    fixable: "unsafe",
    weak: true,
    summary: "A slip in the sizes or counts that a chart, an operator or a pod beside an engine is given",
    explanation:
      "In a YAML or JSON file that names an engine, each `resources` block is checked as a pod's, whoever reads it. So " +
      "are the spelling of devices and of bounds such as `minSize`, and the sizes that JupyterHub's KubeSpawner " +
      "gives its pods. A chart may convert a value or lay another over it, so these are warnings, and outside a " +
      "Kubernetes object a bare number may be in any unit.",
  },
];
