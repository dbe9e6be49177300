// Rules on nodes and on the groups that an autoscaler makes of them.
import { findExcess } from "../../../hosts/container/excess.js";
import type { Enclosed } from "../../../hosts/container/topics.js";
import type { Rule, RuleInfo } from "../../../model/finding.js";
import { CHECKED, CONTAINER_SHARE, FOLLOWS } from "../topics.js";

export const rayContainerLimit: Rule<Enclosed> = {
  id: "ray-container-limit",
  on: CONTAINER_SHARE,
  severity: "warning",
  summary: "A node that is told of more CPUs or accelerators than its container has",
  explanation:
    "Ray believes `num-cpus` and `num-gpus`. With more CPUs than the limit, rounded up, its tasks are throttled. With " +
    "more GPUs, NPUs or TPUs, some tasks are given a card that is not there. Either may be meant, so this is a warning. Memory " +
    `above the limit is found by k8s-memory-limit. ${FOLLOWS}`,
  check: (enclosed) => findExcess(enclosed, enclosed.within),
};

export const rayUnmappedAccelerator: RuleInfo = {
  id: "ray-unmapped-accelerator",
  severity: "warning",
  summary: "An accelerator of a group or a node type that Ray is not told of",
  explanation:
    "KubeRay counts a limit as GPUs if its name ends in `gpu` or is a MIG slice, and also knows `google.com/tpu` and " +
    "`aws.amazon.com/neuroncore`. Of any other, such as `huawei.com/Ascend910` or `nvidia.com/gpu.shared`, Ray has " +
    "only what a running node detects. The autoscaler counts neither those, nor MIG slices, nor Neuron cores, so it " +
    `does not start such a group for a task that asks for them. Only on AWS does the launcher count the GPUs of ` +
    `a machine type. ${FOLLOWS}`,
};

export const rayAutoscalerCpu: RuleInfo = {
  id: "ray-autoscaler-cpu",
  severity: "error",
  summary: "A group of an autoscaled cluster that states no CPUs",
  explanation:
    "The autoscaler needs the CPUs of every group, the head included. It looks in the group's `resources`, in " +
    "`rayStartParams`, and in the limits and requests of the first container. If none has any it crashes, and no " +
    `group scales. It reads the RayCluster itself, so a LimitRange's default does not help. ${CHECKED}`,
};

export const rayBounds: RuleInfo = {
  id: "ray-bounds",
  severity: "error",
  summary: "A minimum above its maximum, or fixed replicas outside the two",
  explanation:
    "KubeRay refuses a group, and Serve a deployment, whose minimum is above its maximum. `ray up` refuses a file " +
    "whose `min_workers` add up to more than the cluster's `max_workers`. Defaults count: `max_replicas` is 1, and " +
    "`max_workers` is 2. Without an autoscaler, KubeRay still brings " +
    `\`replicas\` within the bounds, so the group is not the size that it says; that is a warning. ${FOLLOWS}`,
};

export const rayUnbounded: RuleInfo = {
  id: "ray-unbounded",
  severity: "warning",
  summary: "An autoscaled group with no maximum",
  explanation:
    "A missing `maxReplicas` becomes 2147483647, and the autoscaler adds pods for as long as tasks wait. The chart " +
    `\`ray-cluster\` also takes 0 for missing. ${FOLLOWS}`,
};
