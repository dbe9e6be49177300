// Rules on nodes and on the groups that an autoscaler makes of them.
import { findExcess } from "../../../hosts/container/excess.js";
import type { Enclosed } from "../../../hosts/container/topics.js";
import type { Rule } from "../../../model/finding.js";
import { quote } from "../../../model/wording.js";
import {
  BOUNDS,
  type Bounds,
  CHECKED,
  CONTAINER_SHARE,
  FOLLOWS,
  GROUP_WITHOUT_CPU,
  type NamedGroup,
  UNBOUNDED_GROUP,
  UNMAPPED_DEVICE,
  type UnmappedDevice,
} from "../topics.js";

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

export const rayUnmappedAccelerator: Rule<UnmappedDevice> = {
  id: "ray-unmapped-accelerator",
  on: UNMAPPED_DEVICE,
  severity: "warning",
  summary: "An accelerator in a group's limits that Ray is not told of",
  explanation:
    "KubeRay counts a limit as GPUs if its name ends in `gpu` or is a MIG slice, and also knows `google.com/tpu` and " +
    "`aws.amazon.com/neuroncore`. Of any other, such as `huawei.com/Ascend910` or `nvidia.com/gpu.shared`, Ray has " +
    "only what a running node detects. The autoscaler counts neither those, nor MIG slices, nor Neuron cores, so it " +
    `does not start such a group for a task that asks for them. ${FOLLOWS}`,
  *check({ limit, resource, onlyAutoscaler }) {
    const count = resource === "neuron_cores" && !onlyAutoscaler ? "N" : limit.text;
    const param = resource === "GPU" ? `num-gpus: "${count}"` : `resources: '"{\\"${resource}\\": ${count}}"'`;
    yield {
      at: limit.key,
      message: onlyAutoscaler
        ? `Ray's autoscaler does not count ${quote(limit.name)}, so it does not start this group for a task that needs it`
        : `KubeRay does not tell Ray of ${quote(limit.name)}, so the group has only what its nodes detect`,
      help: `add ${param} to the group's rayStartParams`,
    };
  },
};

export const rayAutoscalerCpu: Rule<NamedGroup> = {
  id: "ray-autoscaler-cpu",
  on: GROUP_WITHOUT_CPU,
  severity: "error",
  summary: "A group of an autoscaled cluster that states no CPUs",
  explanation:
    "The autoscaler needs the CPUs of every group, the head included. It looks in the group's `resources`, in " +
    "`rayStartParams`, and in the limits and requests of the first container. If none has any it crashes, and no " +
    `group scales. It reads the RayCluster itself, so a LimitRange's default does not help. ${CHECKED}`,
  check: ({ name, at }) => [
    {
      at,
      message: `group ${quote(name)} states no CPUs, so the autoscaler crashes`,
      help: "give its first container a cpu limit, or set num-cpus in its rayStartParams",
    },
  ],
};

export const rayBounds: Rule<Bounds> = {
  id: "ray-bounds",
  on: BOUNDS,
  severity: "error",
  summary: "A minimum above its maximum, or fixed replicas outside the two",
  explanation:
    "KubeRay refuses a group, and Serve a deployment, whose minimum is above its maximum. `ray up` refuses a file " +
    "whose `min_workers` add up to more than the cluster's `max_workers`. Without an autoscaler, KubeRay still brings " +
    `\`replicas\` within the bounds, so the group is not the size that it says; that is a warning. ${FOLLOWS}`,
  *check({ minimum, maximum, outcome, replicas }) {
    if (minimum.value > maximum.value) {
      yield {
        at: minimum.at,
        message: `${minimum.key} (${minimum.value}) is above ${maximum.key} (${maximum.value}), so ${outcome}`,
        related: [{ at: maximum.at, message: "the maximum" }],
        help: `lower the minimum, or raise ${maximum.key} to at least ${minimum.value}`,
      };
    } else if (replicas && (replicas.value < minimum.value || replicas.value > maximum.value)) {
      const bound = replicas.value > maximum.value ? maximum : minimum;
      yield {
        at: replicas.at,
        severity: "warning",
        message: `replicas is ${replicas.value}, but KubeRay starts ${bound.value}`,
        related: [{ at: bound.at, message: `${bound.key} is obeyed` }],
        help: `write ${bound.value}, or set ${bound.key} to ${replicas.value}`,
      };
    }
  },
};

export const rayUnbounded: Rule<NamedGroup> = {
  id: "ray-unbounded",
  on: UNBOUNDED_GROUP,
  severity: "warning",
  summary: "An autoscaled group with no maximum",
  explanation:
    "A missing `maxReplicas` becomes 2147483647, and the autoscaler adds pods for as long as tasks wait. The chart " +
    `\`ray-cluster\` also takes 0 for missing. ${FOLLOWS}`,
  check: ({ name, at }) => [
    {
      at,
      message: `group ${quote(name)} is autoscaled with no maximum, so it can grow without limit`,
      help: "set maxReplicas to 1 or more",
    },
  ],
};
