import { describe, expect, it } from "vitest";
import { type Files, lintFiles, rulesOf, wordsOf } from "./support/project.js";

const IMPORTS = `import dask, coiled
from dask.distributed import Adaptive, Client, LocalCluster, SSHCluster
from dask_cuda import LocalCUDACluster
from dask_gateway import Gateway
from dask_jobqueue import LSFCluster, PBSCluster, SGECluster, SLURMCluster
from dask_kubernetes import KubeCluster as Classic, make_pod_spec
from dask_kubernetes.operator import KubeCluster, make_cluster_spec
from dask_yarn import YarnCluster
`;
const check = (code: string, files: Files = {}) => lintFiles({ "run.py": `${IMPORTS}${code}\n`, ...files });
const slurm = (rest: string) => `c = SLURMCluster(cores=8, memory="16GB", ${rest})`;
const NODES = {
  "nodes.json": {
    kind: "NodeList",
    items: ["a", "b"].map((name) => ({
      metadata: { name },
      status: { allocatable: { cpu: "4", memory: "12Gi", pods: "110" } },
    })),
  },
};
const POD = `spec:
  containers:
    - name: worker
      args: [dask-worker, --nthreads, "2", --memory-limit, 7GB]
      resources: {limits: {cpu: 1, memory: 7G}}
`;

describe("a cluster's arguments", () => {
  it.each([
    ["SLURMCluster(cores=10, processes=4, memory=32)", "dask-jobqueue-processes", "dask-jobqueue-values"],
    ['SLURMCluster(cores=36, processes=36, memory="2GB")', "dask-jobqueue-processes"],
    ["SLURMCluster(cores=8)", "dask-jobqueue-values"],
    [slurm('job_extra_directives="--gres=gpu:1"'), "dask-jobqueue-values"],
    [slurm("processess=1"), "dask-cluster-arguments"],
    [slurm('resources={"GPU": 1}'), "dask-cluster-arguments"],
    [slurm('resource_spec="select=1"'), "dask-cluster-arguments"],
    [slurm("nanny=False"), "dask-worker-arguments"],
    [slurm("job_cpu=4"), "dask-jobqueue-directives"],
    [slurm("job_mem=16"), "dask-jobqueue-directives"],
    [slurm('job_extra_directives=["-N 4"]'), "dask-jobqueue-directives"],
    [slurm('job_extra=["--mem-per-cpu=1G"], header_skip=["--mem"]'), "dask-jobqueue-directives"],
    [slurm('worker_extra_args=["--memory-limit", "16GB"]'), "dask-jobqueue-directives"],
    ['PBSCluster(cores=36, memory="100GB", resource_spec=f"select=1:ncpus={n}:mem=10GB")', "dask-jobqueue-directives"],
    [
      'PBSCluster(cores=36, processes=18, memory="6GB", resource_spec="select=1:ncpus=36:mem=109G")',
      "dask-jobqueue-directives",
    ],
    ['SGECluster(cores=8, memory="8GB", resource_spec="h_vmem=8G")', "dask-jobqueue-directives"],
    ['LSFCluster(cores=2, memory="16GB", mem=16000)', "dask-jobqueue-directives"],
    [`${slurm("")}\nc.adapt(maximum_cores=16)`, "dask-adapt-below-job"],
    [`${slurm("")}\nc.adapt(minimum_jobs=3, maximum=8)`, "dask-adapt-bounds"],
    ["LocalCluster(memory_limit=4)", "dask-memory-limit-unit"],
    ['Client(memory_limit="50%")', "dask-worker-values"],
    ["Client(nthreads=4, processes=4)", "dask-cluster-arguments", "dask-cluster-arguments"],
    ['LocalCUDACluster(CUDA_VISIBLE_DEVICES="0,1", n_workers=4)', "dask-cluster-arguments"],
    ['SSHCluster(["a", "b"], worker_options={"memory_limit": 8})', "dask-memory-limit-unit"],
    ['Client(scheduler_file="s.json", memory_limit="8GB")', "dask-client-sizes"],
    ["Client(LocalCluster(), n_workers=4)", "dask-client-sizes"],
    ["c = LocalCluster()\nAdaptive(c, minimum=5, maximum=2)", "dask-adapt-bounds"],
    ["Client(n_workers=2).wait_for_workers(4)", "dask-scaling"],
    ['dask.config.set({"distributed.worker.memory.target": 60})', "memory-thresholds"],
    ['KubeCluster(name="My_Cluster")', "k8s-cluster-name"],
    ['KubeCluster(name="a", resources={"limit": {"CPU": "2"}})', "k8s-resource-name"],
    ['KubeCluster(name="a", resources={"limits": {"memory": "4GB"}})', "k8s-quantity"],
    ['KubeCluster(name="a", worker_command="dask-worker --nthreads 1.5")', "dask-worker-values"],
    ['KubeCluster(n_workers=9, custom_cluster_spec=make_cluster_spec(name="a"))', "dask-cluster-arguments"],
    ['s = make_cluster_spec(name="a", resources={"limits": {"gpu": 1}})\ns["spec"]["x"] = 1', "k8s-resource-name"],
    ['Classic(make_pod_spec("img", memory_limit="4G", memory_request="8G"))', "k8s-request-limit"],
  ])("finds the fault in %s", async (code, ...rules) => {
    expect(rulesOf(await check(code))).toEqual(rules);
  });

  it.each([
    "SLURMCluster()",
    "SLURMCluster(cores=cores, memory=f'{gb}GB', processes=n, job_cpu=2, job_extra_directives=extra)",
    "SLURMCluster(cores=8, **options)",
    slurm('job_extra_directives=["--mem-per-cpu=2G"], job_directives_skip=["--mem"]'),
    slurm('job_extra_directives=["--mem-per-gpu=20G"], job_directives_skip=skipped'),
    slurm('job_mem="0", job_extra_directives=["--exclusive", "-c 2"]'),
    slurm('python="srun python", job_extra_directives=["-N 4"]'),
    'PBSCluster(cores=36, memory="109GB", resource_spec="select=1:ncpus=36:mem=109GB")',
    'SGECluster(cores=4, memory="8GB", resource_spec="h_vmem=2G", job_extra_directives=["-pe smp 4"])',
    "LocalCluster(n_workers=0, memory_limit=None, threads_per_worker=n, processes=True)",
    "LocalCluster(memory_limit=1.0)\nLocalCluster(memory_limit=4e9)\nLocalCluster(memory_limit=f'{n}GB')",
    "def connect(address=None):\n    return Client(address, n_workers=4)",
    "c = LocalCluster()\nscaler = c.adapt(minimum=1, maximum=6)\nscaler.adapt()",
    "c = LocalCluster(n_workers=1)\ngrow(c)\nc.wait_for_workers(4)",
    'KubeCluster(name="a", env=env, worker_command=command, resources={"limits": {"memory": f"{n}Gi", **more}})',
    'KubeCluster(name="a", env={"A": "1", "B": b, **rest}, resources=resources, image=image)',
    'Classic(make_pod_spec(image, memory_limit=memory, cpu_limit=1, env={"A": "1"}, threads_per_worker=n))',
  ])("passes %s", async (code) => {
    expect(wordsOf(await check(code))).toBe("");
  });

  it("gives no advice on a test's throw-away clusters", async () => {
    const code = `${IMPORTS}LocalCluster(n_workers=0).adapt()\nSLURMCluster(cores=10, processes=4, memory="1GB")`;
    expect(await lintFiles({ "test_scaling.py": code })).toMatchObject({ findings: [], pools: [] });
  });
});

describe("a cluster's pool", () => {
  it.each([
    [`${slurm("")}\nc.scale(5)`, { replicas: 8, nthreads: 2 }],
    [`${slurm("processes=2")}\nc.scale(jobs=3)`, { replicas: 6, nthreads: 4 }],
    [`${slurm("")}\nc.adapt(minimum_jobs=1, maximum_jobs=5)`, { adapt: { minimum: 4, maximum: 20 } }],
    [`${slurm("")}\nc.scale(n)`, { replicas: null }],
    ["LocalCluster(n_workers=3, threads_per_worker=2)", { replicas: 3, nthreads: 2 }],
    ['LocalCUDACluster(CUDA_VISIBLE_DEVICES="0,1")', { replicas: 2, nthreads: 1 }],
    ['SSHCluster(["s", "a", "b"], worker_options={"n_workers": 2, "nthreads": 3})', { replicas: 4, nthreads: 3 }],
    ["coiled.Cluster(n_workers=10, worker_cpu=4)", { replicas: 10, nthreads: 4 }],
    ["c = Gateway().new_cluster(worker_cores=2)\nc.scale(6)", { replicas: 6, nthreads: 2 }],
    [
      'KubeCluster(name="a", n_workers=3, worker_command="dask-worker --nworkers 2 --resources A=1")',
      { replicas: 6, resources: { A: 1 } },
    ],
  ])("is sized by %s", async (code, pool) => {
    expect((await check(code)).pools).toMatchObject([pool]);
  });

  it("takes what a jobqueue cluster leaves out from the project's config", async () => {
    const config = "jobqueue:\n  slurm: {cores: 12, memory: 24GB, worker-extra-args: [--resources, GPU=1]}\n";
    const result = await check("c = SLURMCluster(processes=5)\nc.scale(jobs=2)", { "jobqueue.yaml": config });
    expect(rulesOf(result)).toEqual(["dask-jobqueue-processes"]);
    expect(result.pools.at(-1)).toMatchObject({ path: "run.py", replicas: 10, nthreads: 2, resources: { GPU: 1 } });
  });
});

describe("a request", () => {
  const ask = '\nclient.submit(f, resources={"GPU": 1})';
  const native = { "dask.yaml": "distributed:\n  worker:\n    resources: {GPU: 1}\n" };
  const worker = { "gpu.yaml": "resources: {GPU: 1}\n" };
  it.each<[string, string, Files]>([
    ["infeasible", "client = Client(processes=False)", {}],
    ["infeasible", "client = Client(LocalCluster())", worker],
    ["infeasible", `${slurm("n_workers=1")}\nclient = c.get_client()`, worker],
    ["feasible", "client = Client(processes=False)", native],
    ["feasible", 'dask.config.set({"distributed.worker.resources.GPU": 1})\nclient = Client(n_workers=1)', {}],
    ["feasible", "client = Client()", worker],
    ["feasible", 'client = Client(LocalCluster(resources={"GPU": 1}))', { "bad.yaml": "resources: {GPU: two}\n" }],
    ["unknown", "client = Client(LocalCluster(**options))", {}],
    ["unchecked", 'LocalCluster(n_workers=2)\nclient = Client("tcp://head:8786")', {}],
  ])("is %s after %s", async (verdict, code, files) => {
    expect((await check(code + ask, files)).requests).toMatchObject([{ verdict }]);
  });
});

it("only warns about a request on a client with no arguments, which may join a configured scheduler", async () => {
  const { findings } = await check('Client().submit(f, resources={"GPU": 1})');
  expect(findings).toMatchObject([{ rule: "unplaceable", severity: "warning" }]);
});

describe("fitting", () => {
  it.each<[string, Files]>([
    ['c = Classic.from_yaml("pod.yaml")', { "pod.yaml": POD }],
    ['c = Classic.from_yaml("pod.yaml")', { "pod.yaml": `kind: Pod\nmetadata: {name: w}\n${POD}` }],
    ["c = Classic()", { "dask.yaml": `kubernetes:\n  worker-template:\n${POD.replace(/^(?=.)/gm, "    ")}` }],
    ['c = Classic(make_pod_spec("img", memory_limit="7G"))', {}],
    ['c = KubeCluster(name="a", n_workers=1, resources={"requests": {"memory": "7G"}})', {}],
  ])("counts the pods of %s once against the nodes", async (code, files) => {
    const sized = (count: number) => check(`${code}\nc.scale(${count})`, { ...NODES, ...files });
    expect(rulesOf(await sized(2))).toEqual([]);
    const result = await sized(3);
    expect([rulesOf(result), result.requests.length]).toEqual([["over-capacity"], 1]);
  });

  it("checks a pod template that no program names", async () => {
    const result = await lintFiles({ "worker.yaml": POD.replace("7GB", "9GB, --nprocs, '1'") });
    expect(result.findings).toMatchObject([
      { rule: "k8s-memory-limit", severity: "warning" },
      { rule: "dask-removed-option", severity: "warning" },
    ]);
  });

  it("fits dask-yarn's containers to YARN's limit", async () => {
    const property = "<name>yarn.scheduler.maximum-allocation-mb</name><value>65536</value>";
    const site = { "yarn-site.xml": `<configuration><property>${property}</property></configuration>` };
    expect(rulesOf(await check('YarnCluster(n_workers=2, worker_memory="500GB")', site))).toEqual(["unplaceable"]);
    expect(rulesOf(await check('YarnCluster(n_workers=2, worker_memory="50GB")', site))).toEqual([]);
  });
});

describe("Dask's version", () => {
  it.each([
    ["--nprocs", "distributed==2021.6.0", []],
    ["--nprocs", "dask==2022.10.0", ["dask-removed-option"]],
    ["--nworkers", "dask==2021.6.0", ["dask-removed-option"]],
    ["--nworkers", "dask==2022.2.0", []],
  ])("decides on %s with %s", async (option, pin, rules) => {
    const result = await lintFiles({ "up.sh": `dask-worker head:8786 ${option} 3\n`, "requirements.txt": pin });
    expect(rulesOf(result)).toEqual(rules);
  });

  it.each([
    ["pyproject.toml", 'dask = { extras = ["complete"], version = "2021.6.0" }'],
    ["poetry.lock", '[[package]]\nname = "distributed"\nversion = "2021.6.0"'],
    ["requirements/base.txt", "distributed == 2.30.0"],
    ["requirements-dev.txt", "dask~=2021.3.0"],
  ])("is read from %s", async (path, pin) => {
    expect(rulesOf(await lintFiles({ "up.sh": "dask-worker head:8786 --nprocs 3\n", [path]: pin }))).toEqual([]);
  });

  it.each([
    ["dask worker", "error"],
    ["dask-worker", "warning"],
  ])("is at least as new as the name %s", async (command, severity) => {
    const { findings } = await lintFiles({ "up.sh": `${command} head:8786 --nprocs 3\n` });
    expect(findings).toMatchObject([{ rule: "dask-removed-option", severity }]);
  });

  it.each([
    ["ghcr.io/dask/dask:2023.5.0", 1],
    ["ghcr.io/dask/dask:2022.9.2-py3.9", 0],
    ["rapidsai/rapidsai:22.10-cuda11.5", 0],
    ["example/dask-app:1.0", 0],
  ])("is read from the image %s", async (image, errors) => {
    const spec = { containers: [{ name: "w", image, args: ["dask-worker", "--nprocs", "2"] }] };
    const result = await lintFiles({ "pod.json": { apiVersion: "v1", kind: "Pod", metadata: { name: "w" }, spec } });
    expect(result.summary.errors).toBe(errors);
  });
});

describe("dask-gateway's values", () => {
  const nested = (gateway: string) => ({ "values.yaml": `daskhub:\n  dask-gateway:\n    gateway: ${gateway}\n` });
  it.each([
    ["{worker: {cores: {request: 2}}}", "dask-gateway-key"],
    ["{backend: {cores: {request: 2}}}", "dask-gateway-key"],
    ["{backend: {worker: {resources: {limits: {cpu: 2}}}}}", "dask-gateway-key"],
    ["{backend: {worker: {memory: {limits: 8G}}}}", "dask-gateway-key"],
    ["{backend: {worker: {memory: 8G}}}", "dask-gateway-size"],
    ['{backend: {worker: {cores: {request: "4"}}}}', "dask-gateway-size"],
    ["{backend: {scheduler: {memory: {request: 4}}}}", "dask-gateway-size"],
  ])("finds the fault in %s", async (gateway, rule) => {
    expect(rulesOf(await lintFiles(nested(gateway)))).toEqual([rule]);
  });

  it("fits a worker to the nodes", async () => {
    const sized = (memory: string) =>
      lintFiles({ ...NODES, ...nested(`{backend: {worker: {cores: {request: 2}, memory: {request: ${memory}}}}}`) });
    expect(rulesOf(await sized("13G"))).toEqual(["unplaceable"]);
    const result = await sized("11G");
    expect(result.findings).toEqual([]);
    expect(result.pools).toContainEqual(expect.objectContaining({ name: "gateway-worker", nthreads: 2 }));
  });

  it("leaves another chart's gateway alone", async () => {
    const result = await lintFiles({ "values.yaml": "gateway:\n  worker:\n    resources: {limits: {cpu: 500m}}\n" });
    expect(result).toMatchObject({ findings: [], pools: [] });
  });
});
