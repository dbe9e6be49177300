// Ray's rules, which its readers and their tables report.
import type { AnyRule } from "../../../model/finding.js";

const CHECKED = "Checked against Ray 2.54.0.";
const FOLLOWS = "Follows the source of Ray 2.54.0, and of KubeRay as of August 2026.";

export const RULES: readonly AnyRule[] = [
  {
    id: "ray-option",
    severity: "error",
    fixable: "unsafe",
    summary: "An option, key or node type that Ray does not have, or a value of the wrong kind",
    explanation:
      "Ray refuses an option that it does not know, such as `num_gpu` on a task or a Data step, `num_worker` in a " +
      "`ScalingConfig` or for CodeFlare, `--num-cpu` for `ray start` and " +
      "`max_worker` in the launcher's file, whose `head_node_type` must be one of its node types. A Serve config, an " +
      "`autoscaling_config` and the chart ignore an unknown key instead, which is a warning. So is a key that is near no " +
      "known one, as a newer release may have it, and a deployment, cluster or group whose name is a slip from " +
      "one in the project. `resources` and `label_selector` are maps, `accelerator_type` is " +
      "text, and a selector's condition is `a`, `!a`, `in(a,b)` or `!in(a,b)`. The keys are those of Ray 2.52.1.",
  },
  {
    id: "ray-amount",
    severity: "error",
    fixable: "unsafe",
    summary: "An amount that Ray refuses: a unit, a fraction on a node, or a fraction of several GPUs",
    explanation:
      "A node has whole amounts, and `ray start` takes only digits for `--num-cpus`, `--num-gpus` and `--memory`, so " +
      "neither `4G` nor `4e9`. Helm turns an unquoted number of a million or more into such a form. A task may ask for " +
      "a fraction of 0.0001 or more, but of an accelerator only for a share of one, or for whole ones. " +
      CHECKED,
  },
  {
    id: "ray-memory-unit",
    severity: "warning",
    fixable: "unsafe",
    summary: "A memory that was plainly meant as GB or MB",
    explanation:
      "Ray takes memory in bytes. A task with `memory=16` reserves next to nothing, so a node takes as many copies as " +
      `it has CPUs and runs out of memory. A node with \`--memory=16\` runs nothing that states its memory. ${CHECKED}`,
  },
  {
    id: "ray-resource-name",
    severity: "error",
    fixable: "unsafe",
    weak: true,
    summary: "CPU, GPU or memory among plain resources, or spelt so that it is one",
    explanation:
      "Ray refuses `CPU`, `GPU` and `memory` in the `resources` of a task, an actor, `ray.init` or `ray start`, which " +
      "have options for them. Names are case-sensitive, so `gpu`, `cpu` or `num_gpus` in such a map or in a bundle is a " +
      "plain resource: it reserves no card and no core, and a request for it waits for ever unless a node states it. " +
      `That is a warning. ${CHECKED}`,
  },
  {
    id: "ray-resources-json",
    severity: "error",
    fixable: "safe",
    summary: "Resources that are no JSON by the time that Ray reads them",
    explanation:
      "`--resources` takes a JSON object, so it needs double quotes inside and single ones around it. KubeRay writes " +
      "`rayStartParams.resources` into a shell line as it is, so there the JSON needs a further pair of quotes, or the " +
      "pod crashes as it starts. The autoscaler reads the same text without a shell, and takes only whole numbers " +
      `without a decimal point. The fix writes the form that both take. ${CHECKED}`,
  },
  {
    id: "ray-placement-group",
    severity: "error",
    fixable: "safe",
    summary: "A placement group with no bundle, an empty bundle or an unknown strategy",
    explanation:
      "A placement group is a list of one or more bundles, each of which asks for more than 0 of something. Its strategy " +
      `is PACK, SPREAD, STRICT_PACK or STRICT_SPREAD, in capitals. The fix writes them. ${CHECKED}`,
  },
  {
    id: "ray-bundle-fit",
    severity: "error",
    summary: "A task or an actor that fits no bundle of its placement group",
    explanation:
      "Inside a placement group, a task gets only what one bundle holds. It still asks for its default of 1 CPU, so a " +
      "bundle of GPUs alone runs nothing that lacks `num_cpus=0`. A Serve replica must fit the first bundle. " +
      CHECKED,
  },
  {
    id: "ray-conflict",
    severity: "error",
    summary: "Settings that Ray or KubeRay does not take together",
    explanation:
      "Serve refuses a number for `num_replicas` beside an `autoscaling_config`, and `max_replicas_per_node` beside " +
      "bundles. A `ScalingConfig` refuses `GPU` in `resources_per_worker` unless `use_gpu` is true. KubeRay refuses a " +
      "suspended group under the autoscaler. From 1.5 it also refuses `labels` in `rayStartParams`, and sizes there " +
      "beside a group's own `resources`, and its webhook refuses two groups of one name. Those depend on how it is " +
      "installed, and are warnings. So is a vLLM engine that needs more GPUs than the replica which starts it leaves " +
      `it. ${FOLLOWS}`,
  },
  {
    id: "ray-container-limit",
    severity: "warning",
    summary: "A node that is told of more CPUs or accelerators than its container has",
    explanation:
      "Ray believes `num-cpus` and `num-gpus`. With more CPUs than the limit, rounded up, its tasks are throttled. With " +
      "more GPUs, NPUs or TPUs, some tasks are given a card that is not there. Either may be meant, so this is a warning. Memory " +
      `above the limit is found by k8s-memory-limit. ${FOLLOWS}`,
  },
  {
    id: "ray-unmapped-accelerator",
    severity: "warning",
    summary: "An accelerator of a group or a node type that Ray is not told of",
    explanation:
      "KubeRay counts a limit as GPUs if its name ends in `gpu` or is a MIG slice, and also knows `google.com/tpu` and " +
      "`aws.amazon.com/neuroncore`. Of any other, such as `huawei.com/Ascend910` or `nvidia.com/gpu.shared`, Ray has " +
      "only what a running node detects. The autoscaler counts neither those, nor MIG slices, nor Neuron cores, so it " +
      `does not start such a group for a task that asks for them. Only on AWS does the launcher count the GPUs of ` +
      `a machine type. ${FOLLOWS}`,
  },
  {
    id: "ray-autoscaler-cpu",
    severity: "error",
    summary: "A group of an autoscaled cluster that states no CPUs",
    explanation:
      "The autoscaler needs the CPUs of every group, the head included. It looks in the group's `resources`, in " +
      "`rayStartParams`, and in the limits and requests of the first container. If none has any it crashes, and no " +
      `group scales. It reads the RayCluster itself, so a LimitRange's default does not help. ${CHECKED}`,
  },
  {
    id: "ray-bounds",
    severity: "error",
    summary: "A minimum above its maximum, or fixed replicas outside the two",
    explanation:
      "KubeRay refuses a group, and Serve a deployment, whose minimum is above its maximum. `ray up` refuses a file " +
      "whose `min_workers` add up to more than the cluster's `max_workers`. Defaults count: `max_replicas` is 1, and " +
      "`max_workers` is 2. Without an autoscaler, KubeRay still brings " +
      `\`replicas\` within the bounds, so the group is not the size that it says; that is a warning. ${FOLLOWS}`,
  },
  {
    id: "ray-unbounded",
    severity: "warning",
    summary: "An autoscaled group with no maximum",
    explanation:
      "A missing `maxReplicas` becomes 2147483647, and the autoscaler adds pods for as long as tasks wait. The chart " +
      `\`ray-cluster\` also takes 0 for missing. ${FOLLOWS}`,
  },
];
