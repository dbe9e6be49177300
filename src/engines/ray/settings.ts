// The places where Ray takes settings. The keys are generated, and the rows here are what Ray checks in code.
import generated from "../../../tables/ray.json";
import type { LabelRequirement } from "../../model/constraints.js";
import type { Problem } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import { type Dialect, forKeys, refine, type Setting, type Table } from "../../settings/table.js";
import { isUnknown } from "../../syntax/template.js";
import { describe, type Node, scalarValue, valueSpan } from "../../value/node.js";
import { knownEntries } from "./amounts.js";

const { tables } = generated;

export const RAY: Dialect = {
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

/** Options that earlier releases had, none of which sizes a node. */
const RETIRED = "redis-|num-redis|(include-)?webui|include-java|storage$|dashboard-grpc-port$";

export const START = refine<Table>(tables["ray start"], {
  ...RAY,
  readBy: "ray start",
  misplaced: {
    ...forKeys("--cpu --cpus --cores --num-cores", "write --num-cpus"),
    ...forKeys("--gpu --gpus", "write --num-gpus"),
    ...forKeys("--mem --memory-limit", "write --memory"),
  },
  matching: [[new RegExp(`^--(${RETIRED})`), {}]],
});

/** KubeRay makes an option of each key. */
export const START_PARAMS: Table = {
  ...START,
  title: "rayStartParams",
  fields: Object.fromEntries(Object.keys(START.fields ?? {}).map((option) => [option.replace(/^--/, ""), {}])),
  matching: [[new RegExp(`^(${RETIRED})`), {}]],
  misplaced: { ...forKeys("cpu cpus", "write num-cpus"), ...forKeys("gpu gpus", "write num-gpus") },
};

export const SUBMIT = refine<Table>(tables["ray job submit"], { ...RAY, readBy: "ray job submit", partial: true });

/** `OBJECT_STORE_MINIMUM_MEMORY_BYTES` of ray_constants.py. */
export const STORE: Table = { ...RAY, least: 75 * 2 ** 20 };

/** What people write for an option, beyond a slip of the hand. */
const MEANT = {
  ...forKeys("cpu cpus CPU n_cpu n_cpus ncpu ncpus cores n_cores num_cores", "write num_cpus"),
  ...forKeys("gpu gpus GPU n_gpu n_gpus ngpu ngpus use_gpu use_gpus", "write num_gpus"),
  ...forKeys("tpu tpus npu npus num_tpus num_npus num_hpus", 'ask for it in resources, as in resources={"TPU": 4}'),
  custom_resources: "write resources",
};

export const INIT = refine<Table>(tables["ray.init"], {
  ...RAY,
  title: "ray.init",
  partial: true,
  misplaced: MEANT,
  fields: { memory: { until: "1.0" } },
});

/** The options that say where something can run. */
export const SIZING = ["num_cpus", "num_gpus", "memory", "resources", "accelerator_type", "label_selector"];

const LABEL = String.raw`[a-zA-Z\d](?:[\w.-]{0,61}[a-zA-Z\d])?`;
const CONDITION = new RegExp(String.raw`^(!?)(?:(?:in)?\((${LABEL}(?:, ?${LABEL})*)\)|(${LABEL})?)$`);

/** `x`, `!x`, `in(x,y)` or `!in(x,y)`. Undefined for anything that Ray refuses. */
export function parseCondition(value: Node): Pick<LabelRequirement, "operator" | "values"> | undefined {
  const text = scalarValue(value);
  const match = typeof text === "string" && text !== "!" ? CONDITION.exec(text) : null;
  return match
    ? { operator: match[1] ? "NotIn" : "In", values: match[2]?.split(/, ?/) ?? [match[3] ?? ""] }
    : undefined;
}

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
    ...forKeys("mem ram num_memory memory_gb memory_gib memory_mb memory_mib memory_limit", "write memory, in bytes"),
    ...forKeys("accelerator accelerator_model gpu_type gpu_model", "write accelerator_type"),
  },
});

/** What options are given to. Of a "remote" it is not known whether it is a task or an actor. */
export type OptionHolder = "task" | "actor" | "remote" | "replica";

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
    ...forKeys("num_cpus num_gpus memory resources accelerator_type", "move it under ray_actor_options"),
    ...forKeys("min_replicas max_replicas", "move it under autoscaling_config"),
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

const SIZE_WORDS = /cpu|gpu|tpu|memory|resources|accelerator|concurren|num_(workers|env_runners|learners)|_size$/;

/** A table of a library's, of which only the keys that are about sizes are our subject. */
function describeLibrary(name: string, rows: Setting = {}): [string, Table] {
  const keys = Object.keys(tables[name]?.fields ?? {});
  const own = keys.filter(
    (key) => SIZE_WORDS.test(key) || /^num_\w*(workers|env_runners)$|^eval\w*_num_(work|env)/.test(key),
  );
  const dialect = { ...RAY, noun: "argument", partial: true, others: keys };
  return [name, refine({ fields: forKeys(own.join(" "), {}) }, { ...dialect, ...rows })];
}

const POOL_SIZE: Setting = { type: "integer", least: 1 };
const ENGINE_SIZES = {
  fields: forKeys("tensor_parallel_size pipeline_parallel_size", { converts: true, ...POOL_SIZE }),
  readBy: "vLLM",
};

/** The keywords of Ray's libraries, by the name of the class or function. The rows by hand follow their constructors. */
export const LIBRARIES: ReadonlyMap<string, Table> = new Map([
  describeLibrary("Dataset", {
    fields: { ...forKeys("num_cpus num_gpus memory resources compute", {}), concurrency: { ascending: true } },
  }),
  describeLibrary("ActorPoolStrategy", {
    fields: {
      size: { ...POOL_SIZE, excludes: ["min_size", "max_size", "initial_size"] },
      min_size: { ...POOL_SIZE, atMost: ["initial_size", "max_size"] },
      initial_size: { atMost: ["max_size"] },
    },
  }),
  describeLibrary("ScalingConfig", {
    misplaced: {
      ...forKeys(
        "num_cpus num_gpus cpus_per_worker gpus_per_worker num_gpus_per_worker resources",
        'write resources_per_worker, a map such as {"GPU": 1}',
      ),
      ...forKeys("n_workers workers", "write num_workers"),
    },
    fields: { use_gpu: { also: [false], excludes: ["use_tpu"] }, use_tpu: { also: [false] }, placement_strategy: {} },
  }),
  describeLibrary("TuneConfig", { fields: { max_concurrent_trials: { type: "count" } } }),
  describeLibrary("run"),
  describeLibrary("AlgorithmConfig", { readBy: "RLlib", fields: forKeys("num_workers num_cpus_for_driver", {}) }),
  describeLibrary("LLMConfig", {
    readBy: "Serve",
    title: "the model",
    fields: {
      deployment_config: {
        misplaced: forKeys(
          "placement_group_bundles placement_group_strategy",
          "set the model's placement_group_config",
        ),
      },
      placement_group_config: {},
      engine_kwargs: ENGINE_SIZES,
      concurrency: { ascending: true },
    },
  }),
]);
