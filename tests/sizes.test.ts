import { describe, expect, it } from "vitest";
import { LARGEST } from "../src/hosts/container/excess.js";
import { MACHINES } from "../src/hosts/machines/lookup.js";
import { marks } from "./support/findings.js";
import { lintFiles, rulesOf } from "./support/project.js";

const deployment = (fields: string, args = "dask, worker", spec = "") => `apiVersion: apps/v1
kind: Deployment
metadata: { name: workers }
spec:
  replicas: 1
  template:
    metadata: { labels: { app: workers } }
    spec:
      containers: [{ name: worker, args: [${args}], resources: { ${fields} } }]
      ${spec}
`;
const node = (name: string, sizes: string, zone = "a") => `apiVersion: v1
kind: Node
metadata: { name: ${name}, labels: { zone: ${zone} } }
status: { allocatable: { ${sizes} } }
`;

describe("a size that no machine has", () => {
  it("is beyond every type of the table", () => {
    const most = (machines, key) => Math.max(...machines.map((machine) => machine[key]));
    const withGpus = MACHINES.filter(({ gpus }) => gpus > 0);
    for (const key of ["cpus", "memoryMiB", "gpus"]) expect(LARGEST.any[key]).toBe(most(MACHINES, key));
    expect(LARGEST.withGpus.memoryMiB).toBe(most(withGpus, "memoryMiB"));
    expect(LARGEST.withGpus.cpus).toBeGreaterThan(most(withGpus, "cpus"));
  });

  it.each([
    ["a.sh", "dask worker tcp://hub:8786 --nthreads 4000"],
    ["a.sh", "dask worker tcp://hub:8786 --nworkers 8 --memory-limit 16000GB"],
    ["a.py", "from dask.distributed import LocalCluster\nLocalCluster(n_workers=2, threads_per_worker=3200)"],
    ["a.py", "from dask_jobqueue import SLURMCluster\nSLURMCluster(cores=3600, memory='100GB')"],
    ["a.py", "from dask_jobqueue import PBSCluster\nPBSCluster(cores=3600, memory='100GB')"],
    ["a.sh", "ray start --head --num-gpus 100"],
    ["a.sh", `ray start --head --resources '{"TPU": 400}'`],
    ["a.py", "import ray\nray.init(num_gpus=100)"],
    ["a.py", "import ray\n@ray.remote(num_gpus=100)\ndef f(): pass\nf.remote()"],
    ["a.sh", "spark-submit --master yarn --executor-cores 4000 a.py"],
    ["a.sh", "spark-submit --master k8s://https://k --executor-memory 51200g a.py"],
    [
      "yarn-site.xml",
      "<configuration><property><name>yarn.nodemanager.resource.cpu-vcores</name><value>3200</value></property></configuration>",
    ],
    [
      "a.yaml",
      "cluster_name: a\nprovider: { type: gcp }\nhead_node_type: h\navailable_node_types:\n  h: { resources: { GPU: 100 }, node_config: {} }",
    ],
    ["spark-env.sh", "SPARK_WORKER_CORES=3200"],
    ["a.py", "import yr\no = yr.InvokeOptions(memory=64000000)\n@yr.invoke(invoke_options=o)\ndef f(): pass"],
    ["a.sh", "torchrun --nproc_per_node 800 train.py"],
    ["a.sh", "#!/bin/bash\n#SBATCH --gres=gpu:200\nsrun a"],
    ["a.sh", "#!/bin/bash\n#SBATCH --cpus-per-task=1600\n#SBATCH --gpus-per-node=4\nsrun a"],
    ["a.sh", "#!/bin/bash\n#PBS -l select=2:ncpus=3600\nmpirun a"],
    ["a.sh", "docker run --memory 64000g daskdev/dask dask worker tcp://hub:8786"],
    ["compose.yaml", "services:\n  w:\n    image: a\n    command: dask worker tcp://hub:8786\n    cpus: 4000"],
    ["a.yaml", deployment("limits: { nvidia.com/gpu: 100 }")],
    ["a.yaml", deployment("limits: { aws.amazon.com/neuron: 100 }")],
    ["a.yaml", deployment("requests: { memory: 65536Gi }")],
    ["a.yaml", deployment("requests: { cpu: 500, memory: 1Gi }")],
    ["a.yaml", deployment("limits: { cpu: 500m, memory: 512Gi }")],
    ["a.sh", "spark-submit --master yarn --executor-cores 2 --executor-memory 512g a.py"],
    ["values.yaml", "image: spark-ui\nresources: { requests: { cpu: 500, memory: 1Gi } }"],
  ])("is reported once in %s: %s", async (path, text) => {
    expect(rulesOf(await lintFiles({ [path]: `${text}\n` }))).toEqual(["oversized"]);
  });

  it.each([
    ["a.sh", "#!/bin/bash\n#SBATCH --ntasks=4096\n#SBATCH --gpus=512\n#SBATCH --mem-per-cpu=16G\nsrun a"],
    ["a.sh", "#!/bin/bash\n#SBATCH --gpus-per-node=8 --gpus-per-task=8 --gres=gpu:8\nsrun a"],
    ["a.sh", "#!/bin/bash\n#SBATCH -c 1 --mem=900G\nsrun a"],
    ["a.yaml", deployment("limits: { cpu: 1, memory: 200Gi, nvidia.com/gpu: 2 }")],
    ["a.sh", "torchrun --nproc_per_node 32 train.py"],
    ["a.sh", "#!/bin/bash\n#PBS -l ncpus=4800,mem=190TB,ngpus=64\nmpirun a"],
    ["a.yaml", deployment("limits: { nvidia.com/gpu.shared: 56 }")],
  ])("is not a whole job's, or a count of shares, in %s: %s", async (path, text) => {
    expect(rulesOf(await lintFiles({ [path]: `${text}\n` }))).toEqual([]);
  });
});

describe("a pod's node", () => {
  const nodes = node("n", "cpu: 8, memory: 30Gi, pods: 110, nvidia.com/gpu: 1");
  it.each([
    [deployment("requests: { memory: 4Gi }, limits: { memory: 400Gi }"), ["host-limit"]],
    [deployment("requests: { memory: 4Gi }, limits: { memory: 32Gi }"), []],
    [deployment("", "dask, worker, --memory-limit, 400GB"), ["host-limit"]],
    [deployment("limits: { memory: 8Gi }", "dask, worker, --memory-limit, 400GB"), ["k8s-memory-limit"]],
    [deployment("limits: { nvidia.com/gpu: 100 }"), ["unplaceable"]],
  ])("bounds what is in the pod: %#", async (workers, rules) => {
    expect(rulesOf(await lintFiles({ "nodes.yaml": nodes, "workers.yaml": workers }))).toEqual(rules);
  });

  it("holds fewer pods of a spread beside a pod that is pinned to it", async () => {
    const spread =
      "topologySpreadConstraints: [{ maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: { matchLabels: { app: workers } } }]";
    const lint = (place: string) =>
      lintFiles({
        "nodes.yaml": `${node("a", "cpu: 4, pods: 4")}---\n${node("b", "cpu: 8, pods: 110", "b")}`,
        "dask.yaml": `${deployment("", "dask, worker", spread).replace("replicas: 1", "replicas: 9")}---
${deployment("requests: { cpu: 1 }", "dask, scheduler", place).replaceAll("workers", "scheduler")}`,
      });
    expect(rulesOf(await lint("nodeSelector: { zone: a }"))).toEqual(["over-capacity"]);
    expect(rulesOf(await lint("nodeSelector: { zone: b }"))).toEqual([]);
    expect((await lint("")).requests).toContainEqual(expect.objectContaining({ name: "workers", verdict: "unknown" }));
  });
});

describe("sizes beside an engine", () => {
  const found = async (text: string) => marks(await lintFiles({ "values.yaml": `image: spark-ui\n${text}\n` }));

  it.each([
    ["resources: { limits: { memoy: 1Gi } }", "memoy"],
    ["resources: { limit: { memory: 1Gi } }", "limit"],
    ["ui: { resources: { requests: { cpu: 500Mi } } }", "500Mi"],
    ["resources: { requests: { cpu: 3 }, limits: { cpu: 1 } }", "3"],
    ["resources: { limits: { memory: 4GB } }", "4GB"],
    ["resources: { limits: { nvidia.com/gpu: 100 } }", "nvidia.com/gpu", "oversized"],
    ["extra: { nvidia.com/gup: 1 }", "nvidia.com/gup", "misspelt-device"],
    ["resources: { limits: { nvidia/gpu: 1 } }", "nvidia/gpu", "misspelt-device"],
    ["autoscaling: { minReplicas: 5, maxReplicas: 2 }", "5", "size-slip"],
    ["autoscaling: { minReplics: 1, maxReplicas: 2 }", "minReplics"],
    ["autoscaling: { minReplicas: 1, mxaReplicas: 2 }", "mxaReplicas"],
    ["replics: 2", "replics", "size-slip"],
    ["limits: { workerMemoy: 4G }", "workerMemoy", "size-slip"],
    ["pool: { min_workers: 5, max_workers: 2 }", "5", "size-slip"],
    ["pool:\r\n  min_workers: 5\r  max_workers: 2", "5", "size-slip"],
    ["pools:\n  - max_workers: 2\n    labels: { a: b }\n    min_workers: 5", "5", "size-slip"],
    ["kubespawner_override: { mem_limit: 4Gi }", "4Gi"],
    ["kubespawner_override: { cpu_guarantee: 4, cpu_limit: 2 }", "4"],
    ["singleuser: { memory: { guarantee: 4 } }", "4"],
  ])("finds the slip in %j", async (text, at, rule = "pod-settings") => {
    expect(await found(text)).toEqual([`warning ${rule} values.yaml: ${at}`]);
  });

  it.each([
    "resources: { limits: { cpu: 5000, memory: 500, gpu: 1 } }",
    "resources: { requests: { nvidia.com/gpu: 1, memory: '<size>' } }",
    "deploy: { resources: { limits: { memory: 512m } } }",
    "pool: { minSize: 1, maxSize: 0 }",
    "pools:\n  - max_workers: 2\n  - min_workers: 5",
    "a: { max_workers: 2 }\nb: { min_workers: 5 }",
    "a:\n  max_workers: 2\nb:\n  min_workers: 5",
    "replica: 2\nworker: 1\ncup: 4",
  ])("leaves to the chart %j", async (text) => {
    expect(await found(text)).toEqual([]);
  });

  it("finds them in the values of a project's own chart, and in its templates", async () => {
    const result = await lintFiles({
      "Chart.yaml": "name: own\n",
      "values.yaml": "image: daskdev/dask\nui: { resources: { requests: { cpu: 3 }, limits: { cpu: 1 } } }\n",
      "templates/workers.yaml": deployment("", "dask, worker")
        .replace("replicas: 1", "replics: 1")
        .replace("name: worker,", "name: worker, image: '{{ .Values.image }}',"),
    });
    expect(marks(result).map((mark) => mark.replace(/^\S+ \S+ /, ""))).toEqual([
      "templates/workers.yaml: replics",
      "values.yaml: 3",
    ]);
  });

  it("offers no safe fix, since a chart may want the value as it is", async () => {
    const { findings } = await lintFiles({
      "values.yaml": "image: spark-ui\nresources: { limits: { memory: 4GB } }\n",
    });
    expect(findings.map(({ fix }) => fix?.safe ?? false)).toEqual([false]);
  });

  it("leaves another tool's values alone", async () => {
    const text = "image: nginx\nresources: { limits: { memory: 512m } }\ninstanceType: m5.xlare\n";
    expect(rulesOf(await lintFiles({ "values.yaml": text }))).toEqual([]);
  });

  it("reads ParallelCluster's queues", async () => {
    const text = "Scheduling:\n  SlurmQueues:\n    - ComputeResources:\n        - InstanceType: c5.2xlarge\n";
    const lint = async (more: string, type = "2xlarge") =>
      rulesOf(await lintFiles({ "cluster.yaml": `${text.replace("2xlarge", type)}          ${more}\n` }));
    expect(await lint("MinCount: 4\n          MaxCount: 2")).toEqual(["size-slip"]);
    expect(await lint("MaxCount: 2", "2xlarg")).toEqual(["unknown-machine-type"]);
  });
});

describe("a Compose project with an engine", () => {
  const lint = async (master: string, other = "") =>
    marks(
      await lintFiles({
        "compose.yaml": `services:
  master: { image: spark, environment: { SPARK_MODE: master, ${master} } }
  worker: { image: spark, environment: { SPARK_MODE: worker } }
  second: { image: spark, environment: { SPARK_MODE: worker } }
  database: { image: postgres, ${other} }\n`,
      }),
    );

  it("is refused for the sizes of any service", async () => {
    expect(await lint("", "mem_limit: 1Gi")).toEqual(["error compose-resources compose.yaml: 1Gi"]);
  });

  it("gives a daemon a heap that Java takes", async () => {
    for (const heap of ["1Gi", "2GB", "1.5g", "512"])
      expect(await lint(`SPARK_DAEMON_MEMORY: ${heap}`)).toEqual([`error spark-worker-value compose.yaml: ${heap}`]);
    for (const heap of ["1G", "512m", "1073741824"]) expect(await lint(`SPARK_DAEMON_MEMORY: ${heap}`)).toEqual([]);
  });
});

describe("a batch job's directives", () => {
  it.each([
    ["#SBATCH --gres=gup:2", ["batch-misspelt-option"]],
    ["#PBS -l select=1:ncpsu=4:mem=8gb", ["batch-misspelt-option"]],
    ["#PBS -l nodes=1:ppn=4,vmem=8gb,jobfs=1gb,storage=a+b", []],
    ["#SBATCH -N 1\nsrun --cpsu-per-task=4 ./step", ["batch-misspelt-option"]],
    ["#SBATCH -N 1\nsrun --cpu-bind=cores --cpu_bind=v --exact --mpi=pmix --tasks=1 --gpu-bind=none ./step", []],
    ["#SBATCH --mem=64", ["batch-memory-directive"]],
    ["#SBATCH --mem=0", []],
    ["#SBATCH --mem=500", []],
    ["#SBATCH --mem=500 --gres=gpu:1", ["batch-memory-directive"]],
    ["#PBS -l mem=64", ["batch-memory-directive"]],
  ])("%s gives %j", async (line, rules) => {
    expect(rulesOf(await lintFiles({ "job.sh": `#!/bin/bash\n${line}\n./run\n` }))).toEqual(rules);
  });
});

describe("a node group in Terraform", () => {
  const module = (group: string) =>
    `module "eks" {\n source = "terraform-aws-modules/eks/aws"\n eks_managed_node_groups = {\n a = {\n${group}\n}\n}\n}\n`;
  it.each([
    [module("max_sie = 3"), ["node-group-setting"]],
    [module('instance_typs = ["m5.large"]'), ["node-group-setting"]],
    [module("min_size = 1\nmax_size = 2\ndesired_size = 3"), ["node-group-bounds"]],
    [module("min_size = 0\nmax_size = 2\ndisk_size = 30\ninstance_tags = {}"), []],
    ['resource "google_container_node_pool" "a" {\n autoscaling {\n max_node_cont = 2\n}\n}\n', ["node-group-setting"]],
  ])("%j gives %j", async (text, rules) => {
    expect(rulesOf(await lintFiles({ "main.tf": text }))).toEqual(rules);
  });
});
