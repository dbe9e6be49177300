import { expect, test } from "vitest";
import { type Files, project, run } from "./support/project.js";

function outcome(files: Files): string[] {
  const { findings, skipped } = JSON.parse(run(project(files), ["--format", "json", "--allow-empty"]).stdout);
  return [...findings.map(({ severity, rule }) => `${severity} ${rule}`), ...skipped.map(() => "skipped")];
}

const ERROR = ["error unplaceable"];
const WARNING = ["warning unplaceable"];

const START = `import sys, ray
from ray import serve, tune
from ray.rllib.algorithms.ppo import PPO, PPOConfig
from ray.serve.llm import LLMConfig
ray.init(num_cpus=8, num_gpus=2)
class Work:
    def __call__(self, batch): return batch
`;
const ROWS = `ray.data.read_csv("in")`;
const engine = (decorator: string, options: string) =>
  `from vllm import LLM\n@${decorator}\nclass Model:\n    def __init__(self):\n        self.llm = LLM("m", ${options})`;
const HOLDS = `serve.deployment(ray_actor_options={"num_gpus": 1}`;
const ON_RAY = `tensor_parallel_size=2, distributed_executor_backend="ray"`;

test.each<[string, string[]]>([
  [`${ROWS}.map_batches(Work, concurrency=7)`, []],
  [`${ROWS}.map_batches(Work, concurrency=8)`, WARNING],
  [`${ROWS}.map_batches(lambda batch: batch, concurrency=80)`, []],
  [`${ROWS}.map_batches(Work, concurrency=(1, 80))`, []],
  [`${ROWS}.map_batches(Work, concurrency=2, num_gpus=4)`, ERROR],
  [`${ROWS}.map(Work, compute=ray.data.ActorPoolStrategy(size=3), num_gpus=1)`, WARNING],
  [`${ROWS}.map(Work, concurrency=4).map(Work, concurrency=4)`, WARNING],
  [`${ROWS}.map(Work, concurrency=4).materialize().map(Work, concurrency=4)`, []],
  [`tune.Tuner("PPO", param_space=PPOConfig().env_runners(num_env_runners=7))`, []],
  [`tune.Tuner("PPO", param_space=PPOConfig().env_runners(num_env_runners=8).to_dict())`, ERROR],
  [`PPOConfig().env_runners(num_env_runners=8).build()`, []],
  [`c = PPOConfig()\nc.learners(num_learners=3, num_gpus_per_learner=1)\nc.build_algo()`, ERROR],
  [`c = PPOConfig().env_runners(num_env_runners=80)\nif sys.argv[1]: c.num_env_runners = 1\nc.build()`, []],
  [`c = PPOConfig().env_runners(num_env_runners=80)\nc.update_from_dict(eval(sys.argv[1]))\nc.build()`, []],
  [`c = PPOConfig()\nc.build()\nc.env_runners(num_env_runners=80)`, []],
  [`PPO(config={"num_workers": 12})`, ERROR],
  [`tune.run(PPO, config={"num_workers": 2, "num_gpus": 1, "num_gpus_per_worker": 1})`, ERROR],
  [`tune.run("PPO", config={"num_workers": tune.grid_search([1, 2])})`, []],
  [`tune.run(lambda config: 0, config={"num_workers": 80})`, []],
  [`LLMConfig(engine_kwargs=dict(tensor_parallel_size=2))`, []],
  [`LLMConfig(accelerator_type="L4", engine_kwargs=dict(tensor_parallel_size=2, pipeline_parallel_size=2))`, ERROR],
  [`LLMConfig(deployment_config={"num_replicas": 3})`, ["warning over-capacity"]],
  [engine(`${HOLDS})`, ON_RAY), ERROR],
  [engine("serve.deployment", ON_RAY), []],
  [engine("ray.remote(num_gpus=2)", "tensor_parallel_size=2"), []],
  [engine("ray.remote(num_gpus=1)", ON_RAY.replace("ray", "mp")), ["warning ray-conflict"]],
  [engine(`${HOLDS}, placement_group_bundles=[{"CPU": 1, "GPU": 1}, {"GPU": 1}])`, ON_RAY), ["warning ray-conflict"]],
])("%s", (code, expected) => {
  expect(outcome({ "job.py": `${START}${code}\n` })).toEqual(expected);
});

test.each<[string, string[]]>([
  ["model:\n  ray_actor_options: {num_gpus: 2}\n  own_key: 1", []],
  ["models:\n  - ray_actor_options: {num_gpus: 4}", WARNING],
  ["model_loading_config: {model_id: m}\nengine_kwargs: {tensor_parallel_size: 4}", WARNING],
  ["num_replicas: 3\nray_actor_options: {num_gpus: 1}", ["warning over-capacity"]],
  ["cartpole:\n  run: PPO\n  config:\n    num_workers: 8", WARNING],
])("%s", (text, expected) => {
  expect(outcome({ "own.yaml": `${text}\n`, "up.sh": "ray start --head --num-cpus=8 --num-gpus=2\n" })).toEqual(
    expected,
  );
});

test.each<[string, string[]]>([
  [`num_workers=2, worker_extended_resource_requests={"huawei.com/Ascend910": 8}`, []],
  [`min_cpus=1, max_cpus=2, min_memory=4, max_memory=4, num_gpus=1`, []],
  [`num_workers=int(sys.argv[1]), worker_cpu_limits=sys.argv[2], worker_tolerations=[V1Toleration(key="a")]`, []],
  [`worker_memory_requests=16, worker_memory_limits="8Gi"`, ["error k8s-request-limit"]],
  [`worker_cpu_requests=4`, ["warning k8s-request-limit"]],
  [`**eval(sys.argv[1])`, ["skipped"]],
])("a CodeFlare cluster with %s", (options, expected) => {
  const imports =
    "import sys\nfrom codeflare_sdk import ClusterConfiguration\nfrom kubernetes.client import V1Toleration";
  expect(outcome({ "up.py": `${imports}\nClusterConfiguration(name="a", ${options})\n` })).toEqual(expected);
});
