import { expect, test } from "vitest";
import { lintFiles } from "./support/project.js";

async function said(name: string, text: string): Promise<string[]> {
  const { findings } = await lintFiles({ [name]: text });
  return findings.map(({ severity, rule }) => `${severity} ${rule}`);
}

test.each([
  ["ray start --head --port=6379 --block -vv --include-dashboard=false --redis-port 1", []],
  ["ray start --head --num_gpus=1", ["error ray-option"]],
  ["ray start --head --object-store-memory=50000000", ["error ray-amount"]],
  ["ray start --head --gpus 1", ["error ray-option"]],
  ["ray start --head --brand-new=1", ["warning ray-option"]],
  ["ray job submit --entrypoint-num-gpu 1 -- python a.py", ["error ray-option"]],
  ["ray job submit --no-wait -- python a.py --adress x", []],
  ["docker run -m 1g img ray start --head --object-store-memory 2000000000", ["error k8s-memory-limit"]],
  ["docker run --cpus 2 img dask worker s:1 --nworkers 2 --nthreads 4 --memory-limit 1GB", ["warning host-limit"]],
  ["docker run --cpus 2 img yr start --master -s values.cpu_num=8000", ["warning host-limit"]],
])("%s", async (line, expected) => {
  expect(await said("run.sh", `${line}\n`)).toEqual(expected);
});

const deployment = (options: string): string => `@serve.deployment(${options})\nclass A: pass`;

test.each([
  ["ray.init(num_cpu=2)", ["error ray-option"]],
  ['ray.init(address="auto", ignore_reinit_error=True, _temp_dir="/x")', []],
  ['ray.init(num_cpus=2, object_store_memory="2GB")', ["error ray-amount"]],
  ["@ray.remote(max_restart=1)\nclass A: pass", ["error ray-option"]],
  ['actor.work.options(concurrency_group="io", num_returns=2).remote()', []],
  [deployment("num_replica=2"), ["error ray-option"]],
  [deployment("num_gpus=1"), ["error ray-option"]],
  [deployment('num_replicas="auto", autoscaling_config={"min_replicas": 2}'), []],
  [deployment('autoscaling_config={"min_replicas": 2, **more}'), []],
  [deployment('autoscaling_config={"max_replica": 4}'), ["warning ray-option"]],
  [deployment('autoscaling_config={"initial_replicas": 5, "max_replicas": 4}'), ["error ray-bounds"]],
  [
    deployment("autoscaling_config=serve.config.AutoscalingConfig(min_replicas=3, max_replicas=2)"),
    ["error ray-bounds"],
  ],
  [deployment('max_replicas_per_node=1, placement_group_bundles=[{"CPU": 1}]'), ["error ray-conflict"]],
])("%s", async (code, expected) => {
  expect(await said("app.py", `import ray\nfrom ray import serve\n${code}\n`)).toEqual(expected);
});

test.each([
  ["head", "{node_config: {InstanceType: m5.large}, min_workers: 2}", []],
  ["YOUR_HEAD", "{node_config: {}}", []],
  ["haed", "{node_config: {InstanceType: m5.large}}", ["error ray-option"]],
  ["head", "{node_config: {InstanceTyp: m5.large}}", ["error ray-option"]],
  ["head", "{node_config: {InstanceType: m5.large}, resources: {GPU: 1}}", ["warning host-limit"]],
  ["head", "{node_config: {}, min_workers: 2, max_workers: 1}", ["error ray-bounds"]],
])("a launcher with the head %s and the worker %s", async (head, worker, expected) => {
  const types = `available_node_types:\n  head: {node_config: {}}\n  worker: ${worker}\n`;
  const text = `cluster_name: c\nprovider: {type: aws}\nhead_node_type: ${head}\n${types}`;
  expect(await said("cluster.yaml", text)).toEqual(expected);
});

test.each([
  ['rayStartParams: {block: "true", metrics-export-port: "8080"}', []],
  ['rayStartParams: {num-gpu: "1"}', ["error ray-option"]],
  ['rayStartParams: {object-store-memory: "9000000000"}', ["error k8s-memory-limit"]],
  ['resources: {memory: "4GB"}', ["warning k8s-field-value"]],
  ["minReplicas: 3, maxReplicas: 2", ["error ray-bounds"]],
  ["numOfHost: 2", ["error k8s-unknown-field"]],
])("a KubeRay group with %s", async (fields, expected) => {
  const template = "template: {spec: {containers: [{name: r, resources: {limits: {cpu: 1, memory: 2Gi}}}]}}";
  const spec = `  headGroupSpec: {${template}}\n  workerGroupSpecs: [{groupName: g, ${fields}, ${template}}]\n`;
  const text = `apiVersion: ray.io/v1\nkind: RayCluster\nmetadata: {name: c}\nspec:\n${spec}`;
  expect(await said("cluster.yaml", text)).toEqual(expected);
});

test("the chart ignores a misspelt value", async () => {
  expect(await said("values.yaml", "worker:\n  groupName: g\n  maxReplica: 9\n")).toEqual(["warning ray-option"]);
});

test.each([
  ["Translator", []],
  ["Summariser", []],
  ["Translater", ["ray-option"]],
])("a Serve config that names %s", async (name, expected) => {
  const { findings } = await lintFiles({
    "app.py": "from ray import serve\n@serve.deployment\nclass Translator: pass\napp = Translator.bind()\n",
    "serve.yaml": `applications:\n- import_path: app:app\n  deployments:\n  - {name: ${name}, num_replicas: 2}\n`,
  });
  expect(findings.map(({ rule }) => rule)).toEqual(expected);
});
