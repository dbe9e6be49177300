import { describe, expect, test } from "vitest";
import { type Files, lintFiles } from "./support/project.js";

async function found(files: Files): Promise<string[]> {
  return (await lintFiles(files)).findings.map(({ severity, rule }) => `${severity} ${rule}`);
}

const RAY = `import sys, ray
from ray import train, tune
from ray.rllib.algorithms.ppo import PPOConfig
from ray.serve.llm import LLMConfig
from codeflare_sdk import ClusterConfiguration
class Work:
    def __call__(self, batch): return batch
rows = ray.data.range(9)
`;

test.each<[string, ...string[]]>([
  ["rows.map_batches(Work, num_gpu=1)", "error ray-option"],
  ["rows.map(Work, concurency=2)", "error ray-option"],
  ["rows.map(Work, concurrency=(4, 2))", "error ray-bounds"],
  ["rows.map(Work, concurrency=(2, 4), batch_size=8, max_restarts=1, num_proc=3)"],
  ['ray.data.read_csv("in", ray_remote_args={"num_gpus": 1.5})', "error ray-amount"],
  ["ray.data.ActorPoolStrategy(min_size=4, max_size=2)", "error ray-bounds"],
  ["ray.data.ActorPoolStrategy(size=4, max_size=8)", "error ray-conflict"],
  ["train.ScalingConfig(num_worker=2)", "error ray-option"],
  ["train.ScalingConfig(num_workers=2, gpus_per_worker=1)", "error ray-option"],
  ['train.ScalingConfig(use_gpu=True, resources_per_worker={"GPU": 0})'],
  ['train.ScalingConfig(use_gpu=True, use_tpu=False, resources_per_worker={"CPU": 2}, label_selector={"a": "b"})'],
  ['tune.run(Work, resource_per_trial={"cpu": 1})', "error ray-option"],
  ['tune.with_resources(Work, {"gup": 1})', "warning ray-resource-name"],
  ['tune.with_resources(Work, {"memory_gb": 1, "vgpu": 1, "NPU": 1, "TPU": 1, "DPU": 1, "CPX": 1})'],
  ["PPOConfig().env_runners(num_env_runner=2)", "error ray-option"],
  ["PPOConfig().env_runners(num_envs_per_env_runner=2).rollouts(num_rollout_workers=1, num_envs_per_worker=2)"],
  ['tune.run("PPO", config={"num_learner": 2})', "warning ray-option"],
  ['LLMConfig(engine_kwargs={"tensor_paralel_size": 2})', "error ray-option"],
  ['LLMConfig(deployment_config={"autoscaling_config": {"min_replicas": 3, "max_replicas": 2}})', "error ray-bounds"],
  ['LLMConfig(deployment_config={"placement_group_strategy": "PACK"})', "error ray-option"],
  ['ClusterConfiguration(name="a", num_worker=2)', "error ray-option"],
  ['ClusterConfiguration(name="a", enable_autoscaling=True, min_workers=3, max_workers=2)', "error ray-bounds"],
  ['ClusterConfiguration(name="a", enable_autoscaling=True, min_workers=1, max_workers=2)'],
  ['ClusterConfiguration(name="a", min_cpus=1, max_cpus=2, min_memory=4, max_memory=4, num_gpus=0, instascale=False)'],
  ["ray.init(object_store_memory=4GB)", "error syntax"],
  ['print "ray.init(object_store_memory=4GB)"'],
])("Ray: %s", async (line, ...expected) => {
  expect(await found({ "job.py": `${RAY}${line}\n` })).toEqual(expected);
});

test.each([
  ['"PPO", config={"num_workers": 1, "num_gpus": 1}', "warning"],
  ['"PPO", config={"num_gpus": 1, "enable_rl_module_and_learner": False}', "error"],
  ['"A3C", config={"num_gpus": 1}', "error"],
])("RLlib's num_gpus counts for sure only on the old API stack: %s", async (given, severity) => {
  const text = `import ray\nfrom ray import tune\nray.init(num_cpus=8, num_gpus=0)\ntune.run(${given})\n`;
  expect(await found({ "job.py": text })).toEqual([`${severity} unplaceable`]);
});

describe("a RayCluster in a dict", () => {
  const cluster = (group: string, limits = '{"cpu": "2"}') => `import os
pod = {"spec": {"containers": [{"name": "ray", "resources": {"limits": ${limits}}}]}}
body = {"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": {"name": "a"}, "spec": {
    "headGroupSpec": {"rayStartParams": {}, "template": pod},
    "workerGroupSpecs": [{"groupName": "w", "template": pod, ${group}}]}}
`;

  test.each<[string, ...string[]]>([
    [cluster('"replicas": 2, "minReplicas": 3, "maxReplicas": 1'), "error ray-bounds"],
    [cluster('"rayStartParams": {"num-cpu": "1"}'), "error ray-option"],
    [`${cluster('"minReplicas": 3, "maxReplicas": 1')}import api\napi.create(body=body)\n`, "error ray-bounds"],
    [cluster('"replicas": 1', '{"cup": "2"}'), "error k8s-resource-name"],
    [cluster('"minReplicas": 3, "maxReplicas": int(os.environ["N"]), **eval(os.environ["MORE"])')],
    [`${cluster('"minReplicas": 3, "maxReplicas": 1')}body["spec"]["workerGroupSpecs"][0]["maxReplicas"] = 4\n`],
  ])("is checked as a manifest is: %#", async (text, ...expected) => {
    expect(await found({ "make.py": text })).toEqual(expected);
  });
});

const DASK = `import sys, coiled
from dask.distributed import Client, LocalCluster
from dask_cloudprovider.aws import EC2Cluster, FargateCluster
from dask_jobqueue import SLURMCluster
`;

test.each<[string, ...string[]]>([
  ["FargateCluster(worker_cpu=1024, worker_mem=4096, n_workers=2)"],
  ["FargateCluster(worker_cpu=4, worker_mem=4096)", "error dask-cluster-arguments"],
  ["FargateCluster(worker_cpu=1024, worker_mem=16384)", "error dask-cluster-arguments"],
  ['FargateCluster(worker_mem="16GB")', "error dask-cluster-arguments"],
  ["FargateCluster(worker_cpus=1024)", "error dask-cluster-arguments"],
  ['EC2Cluster(instance_type="m5.large", worker_instance_type="m5.large")', "error dask-cluster-arguments"],
  ['EC2Cluster(instance_type="m5.larg")', "warning unknown-machine-type"],
  ['EC2Cluster(instance_type="m5.large", region="x", worker_options={"nthreads": 2, "memory_limit": "7GB"})'],
  ['EC2Cluster(instance_type="m5.large", worker_options={"memory_limit": "70GB"})', "warning host-limit"],
  ['coiled.Cluster(n_workers=[2, 10], worker_memory=["8GiB", "16 GiB"], region="x")'],
  ["coiled.Cluster(n_worker=2)", "error dask-cluster-arguments"],
  ["coiled.Cluster(n_workers=[10, 2])", "error dask-cluster-arguments"],
  ["coiled.Cluster(worker_memory=16)", "error dask-cluster-arguments"],
  ['coiled.Cluster(worker_cpu=4, worker_vm_types=["m5.large"])', "error dask-cluster-arguments"],
  ['LocalCluster(memory_limit="4" if sys.argv[1] else "4GB")', "warning dask-memory-limit-unit"],
  ['SLURMCluster(cores=2, memory="4" if sys.argv[1] else "4GB")', "warning dask-jobqueue-values"],
])("Dask: %s", async (line, ...expected) => {
  expect(await found({ "job.py": `${DASK}${line}\n` })).toEqual(expected);
});

test.each<[string, ...string[]]>([
  ["ecs: {worker_cpu: 4096, worker_mem: 16384}"],
  ["ecs: {worker_mem: 16GB}", "error dask-cluster-arguments"],
  ["ecs: {worker_mme: 16384}", "warning dask-config-key"],
  ["gcp: {machine_type: n1-standad-4}", "warning unknown-machine-type"],
])("dask-cloudprovider's config: %s", async (block, ...expected) => {
  expect(await found({ "cloudprovider.yaml": `cloudprovider:\n  ${block}\n` })).toEqual(expected);
});

describe("a cluster argument that is one of a few literals", () => {
  const verdict = async (amount: number) => {
    const extra = '["--resources", "GPU=1"] if sys.argv[1] else ["--resources", "GPU=2"]';
    const made = `cluster = SLURMCluster(cores=1, memory="4GB", n_workers=1, worker_extra_args=${extra})`;
    const text = `${DASK}${made}\nClient(cluster).submit(print, resources={"GPU": ${amount}})\n`;
    return (await lintFiles({ "job.py": text })).requests.map((one) => one.verdict);
  };

  test.each([
    [1, "feasible"],
    [2, "unknown"],
    [3, "infeasible"],
  ])("gives a task of %d GPUs a verdict where they agree", async (amount, expected) => {
    expect(await verdict(amount)).toEqual([expected]);
  });

  test.each([
    ['"8GB" if sys.argv[1] else "16GB"', "feasible"],
    ['"8GB" if sys.argv[1] else "160GB"', "unknown"],
    ['"80GB" if sys.argv[1] else "160GB"', "infeasible"],
  ])("is put to Slurm with each: %s", async (memory, expected) => {
    const site = "NodeName=n1 CPUs=8 RealMemory=32000\nPartitionName=all Nodes=n1 Default=YES\n";
    const { requests } = await lintFiles({
      "slurm.conf": site,
      "job.py": `${DASK}SLURMCluster(cores=2, memory=${memory})\n`,
    });
    expect(requests.map((one) => one.verdict)).toEqual([expected]);
  });
});

test("an actor that names only memory holds no CPU", async () => {
  const actors = "@ray.remote(memory=2**20)\nclass Light: pass\nall = [Light.remote() for _ in range(4)]\nprint(all)\n";
  expect(await found({ "job.py": `import ray\nray.init(num_cpus=1)\n${actors}` })).toEqual([]);
});

test("a worker group of a KubeCluster takes the cluster's command", async () => {
  const cluster = 'cluster = KubeCluster(name="a", n_workers=2, worker_command="dask-worker --resources GPU=1")';
  const text = `from dask_kubernetes.operator import KubeCluster\n${cluster}\ncluster.add_worker_group(name="b")\n`;
  const { pools } = await lintFiles({ "job.py": text });
  expect(pools).toMatchObject([2, 3].map((replicas) => ({ replicas, resources: { GPU: 1 } })));
});

test("a worker in a batch job has the job's CPUs and GPUs", async () => {
  const header =
    "#!/bin/bash\n#SBATCH -N 3 --ntasks-per-node=1 --cpus-per-task=8 --gpus-per-node=4\ndask scheduler &\n";
  const poolOf = async (line: string) => (await lintFiles({ "job.sh": `${header}${line}\n` })).pools[0];
  expect(await poolOf("srun dask worker head:8786 --nworkers 2")).toMatchObject({ replicas: 6, nthreads: 4 });
  expect(await poolOf("srun dask cuda worker head:8786")).toMatchObject({ replicas: 12, nthreads: 1 });
});

test.each([
  ["dask worker head:8786 --resources $(cat gpus)", /because .* \(start\.sh:2\)/],
  ["dask worker head:8786 $EXTRA", /because .*EXTRA.* \(start\.sh:2\)/],
  ["ray start --head --num-gpus 0 $EXTRA", /because .*EXTRA.* \(start\.sh:2\)/],
])("an unknown verdict says why and where: %s", async (line, reason) => {
  const request = { engine: line.split(" ")[0], resources: { ssd: 1 } };
  const { requests } = await lintFiles({ "start.sh": `#!/bin/sh\n${line}\n`, "job.json": request });
  expect(requests[0].reasons.join()).toMatch(reason);
});

test.each<[string, ...string[]]>([["MEMORY_LIMT", "warning misspelt-variable"], ["MEMORY_LIMITS"], ["MMEMORY_LIMIT"]])(
  "$%s beside a MEMORY_LIMIT that is used elsewhere",
  async (name, ...expected) => {
    const start = (variable: string) => `dask-cuda-worker head:8786 --memory-limit $${variable}\n`;
    expect(await found({ "start.sh": `#!/bin/sh\nMEMORY_LIMIT=8GB\n${start("MEMORY_LIMIT")}${start(name)}` })).toEqual(
      expected,
    );
  },
);

test("workers whose options cannot be read say why and where", async () => {
  const text = `${DASK}client = Client(LocalCluster(**eval(sys.argv[1])))\nclient.submit(print, resources={"ssd": 1})\n`;
  expect((await lintFiles({ "job.py": text })).requests[0].reasons.join()).toMatch(/because .* \(job\.py:5\)/);
});

test("a gateway's option that its handler reads under another spelling", async () => {
  const config = `from dask_gateway_server.options import Options, Float
def handle(options):
    return {"worker_cores": options.worker_cores}
c.Backend.cluster_options = Options(Float("worker_cors", 1, min=1, max=4), handler=handle)
`;
  expect(await found({ "dask_gateway_config.py": config })).toEqual(["warning dask-gateway-key"]);
});
