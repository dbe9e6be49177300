// The places where Ray takes settings. The keys are generated, and the rows here are what Ray checks in code.
import generated from "../../../tables/ray.json";
import type { Problem } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import { type Dialect, refine, type Setting, type Table } from "../../settings/table.js";
import { isUnknown } from "../../syntax/template.js";
import { describe, type Node, scalarValue, valueSpan } from "../../value/node.js";
import { knownEntries } from "./amounts.js";
import { parseCondition, SIZING } from "./demand.js";
import type { OptionHolder } from "./topics.js";

const { tables } = generated;

const RAY: Dialect = {
  readBy: "Ray",
  rules: {
    type: "ray-amount",
    range: "ray-amount",
    bounds: "ray-bounds",
    conflict: "ray-conflict",
    other: "ray-option",
  },
  noun: "option",
  // Options that start with an underscore are internal, and change between releases.
  isForeign: (name) => /^_(?!mem)|^-v+$/.test(name),
};

/** The same advice for each of some keys. */
function advise(keys: string, help: string): Record<string, string> {
  return Object.fromEntries(keys.split(" ").map((key) => [key, help]));
}

/** Options that earlier releases had, none of which sizes a node. */
const RETIRED = "redis-|num-redis|(include-)?webui|include-java|storage$|dashboard-grpc-port$";

export const START = refine<Table>(tables["ray start"], {
  ...RAY,
  readBy: "ray start",
  misplaced: {
    ...advise("--cpu --cpus --cores --num-cores", "write --num-cpus"),
    ...advise("--gpu --gpus", "write --num-gpus"),
    ...advise("--mem --memory-limit", "write --memory"),
  },
  matching: [[new RegExp(`^--(${RETIRED})`), {}]],
});

/** KubeRay makes an option of each key. */
export const START_PARAMS: Table = {
  ...START,
  title: "rayStartParams",
  fields: Object.fromEntries(Object.keys(START.fields ?? {}).map((option) => [option.replace(/^--/, ""), {}])),
  matching: [[new RegExp(`^(${RETIRED})`), {}]],
  misplaced: { ...advise("cpu cpus", "write num-cpus"), ...advise("gpu gpus", "write num-gpus") },
};

export const SUBMIT = refine<Table>(tables["ray job submit"], { ...RAY, readBy: "ray job submit", partial: true });

/** `OBJECT_STORE_MINIMUM_MEMORY_BYTES` of ray_constants.py. */
export const STORE: Table = { ...RAY, least: 75 * 2 ** 20 };

/** What people write for an option, beyond a slip of the hand. */
const MEANT = {
  ...advise("cpu cpus CPU n_cpu n_cpus ncpu ncpus cores n_cores num_cores", "write num_cpus"),
  ...advise("gpu gpus GPU n_gpu n_gpus ngpu ngpus use_gpu use_gpus", "write num_gpus"),
  ...advise("tpu tpus npu npus num_tpus num_npus num_hpus", 'ask for it in resources, as in resources={"TPU": 4}'),
  custom_resources: "write resources",
};

export const INIT = refine<Table>(tables["ray.init"], {
  ...RAY,
  title: "ray.init",
  partial: true,
  misplaced: MEANT,
  fields: { memory: { until: "1.0" } },
});

/** A value that must be like `example`, which is written as Python and YAML both take it. */
function shapedLike(name: string, example: string, more?: (node: Node) => Problem[]): Setting {
  const isMap = example.startsWith("{");
  const validate = (at: Node): Problem[] => {
    if (isMap ? at.kind === "mapping" : typeof scalarValue(at) === "string") return more?.(at) ?? [];
    const message = `${name} must be ${isMap ? "a map" : "text"}, so Ray refuses ${describe(at)}`;
    return [{ at, message, help: `write it like ${example}` }];
  };
  return { validate, rules: { other: "ray-option" } };
}

function checkConditions(selector: Node): Problem[] {
  return knownEntries(selector).flatMap((entry) => {
    if (isUnknown(entry.value) || parseCondition(entry.value)) return [];
    const message = `Ray refuses ${describe(entry.value)} as a condition on the label ${quote(entry.name)}`;
    return { at: valueSpan(entry), message, help: 'write text of the form "a", "!a", "in(a,b)" or "!in(a,b)"' };
  });
}

const REMOTE = refine<Table>(tables["remote"], {
  ...RAY,
  fields: {
    resources: shapedLike("resources", '{"ssd": 1}'),
    label_selector: shapedLike("label_selector", '{"zone": "a"}', checkConditions),
    accelerator_type: shapedLike("accelerator_type", '"A100"'),
  },
  others: ["num_return_vals", "max_reconstructions"],
  misplaced: {
    ...MEANT,
    ...advise("mem ram num_memory memory_gb memory_gib memory_mb memory_mib memory_limit", "write memory, in bytes"),
    ...advise("accelerator accelerator_model gpu_type gpu_model", "write accelerator_type"),
  },
});

export const OPTIONS: Readonly<Record<OptionHolder, Table>> = {
  task: { ...REMOTE, title: "a task", misplaced: { ...REMOTE.misplaced, object_store_memory: "remove it" } },
  actor: { ...REMOTE, title: "an actor" },
  replica: { ...REMOTE, title: "ray_actor_options" },
  // What is not followed may be an actor's method or a handle, which have options of their own.
  remote: {
    ...REMOTE,
    partial: true,
    fields: Object.fromEntries(SIZING.map((key) => [key, REMOTE.fields?.[key] ?? {}])),
  },
};

/** `deployment` of serve/api.py, and `replicas_settings_valid` of serve/config.py. */
export const DEPLOYMENT = refine<Table>(tables["deployment"], {
  ...RAY,
  readBy: "Serve",
  title: "a deployment",
  converts: true,
  others: ["route_prefix", "max_concurrent_queries", "init_args", "init_kwargs", "is_driver_deployment"],
  misplaced: {
    ...advise("num_cpus num_gpus memory resources accelerator_type", "move it under ray_actor_options"),
    ...advise("min_replicas max_replicas", "move it under autoscaling_config"),
    replicas: "write num_replicas",
  },
  fields: {
    num_replicas: { type: "integer", least: 1, also: ["auto"], excludes: ["autoscaling_config"] },
    max_replicas_per_node: { type: "integer", least: 1, most: 100, excludes: ["placement_group_bundles"] },
    autoscaling_config: refine(tables["autoscaling"], {
      onUnknown: "ignores",
      others: ["target_num_ongoing_requests_per_replica"],
      fields: {
        min_replicas: { atMost: ["initial_replicas", "max_replicas"] },
        initial_replicas: { atMost: ["max_replicas"] },
      },
    }),
  },
});

/** With `num_replicas="auto"`, the bounds are laid over those of `AutoscalingConfig.default`. */
export const AUTO_DEPLOYMENT = refine<Table>(DEPLOYMENT, {
  ...DEPLOYMENT,
  fields: { autoscaling_config: { fields: { max_replicas: { default: 100 } } } },
});

/** The launcher's file, with the names of its node types and the keys that its provider takes for a machine type. */
export function describeLauncher(nodeTypes: readonly string[], provider: string): Table {
  const machineKey = new Map([
    ["aws", "InstanceType"],
    ["gcp", "machineType"],
  ]).get(provider);
  // `NodeTypeConfig` of autoscaler/v2 asserts the order.
  const minimum: Setting = { type: "count", atMost: ["max_workers"], readBy: "the autoscaler" };
  const machine: Setting = machineKey ? { partial: true, readBy: provider, fields: { [machineKey]: {} } } : {};
  const fields = { min_workers: minimum, node_config: machine };
  return refine(tables["launcher"], {
    ...RAY,
    readBy: "ray up",
    title: "the cluster",
    noun: "key",
    partial: true,
    fields: {
      // Before Ray 2.0 there was one kind of worker, and the launcher now drops this beside node types.
      min_workers: nodeTypes.length > 0 ? {} : minimum,
      head_node_type: {
        oneOf: nodeTypes.length > 0 ? nodeTypes : undefined,
        title: "node type",
        rules: { other: "ray-option" },
      },
      available_node_types: { each: refine(tables["node type"], { partial: false, fields }) },
    },
  });
}

/** The cluster's `max_workers` in a provider's defaults. */
export function defaultMaxWorkers(provider: string): number | undefined {
  return Number(tables["max_workers by provider"]?.fields?.[provider]?.default) || undefined;
}
