import { describe, expect, it } from "vitest";
import { marks } from "./support/findings.js";
import { lintFiles } from "./support/project.js";

describe("the text of a size", () => {
  const script = (line: string) => ({ "up.sh": `dask worker hub:8786 --nthreads 2\n${line}\n` });

  it.each([
    ["./submit --driver-memoy 512", "--driver-memoy"],
    ["./submit --num-gpsu=1 --mem 4", "--num-gpsu"],
    ["export TOOL_EXECUTOR_CORS=4 TOOL_MEMORY=4g", "TOOL_EXECUTOR_CORS"],
    ["helm install ui . --set ui.limits.cpu=500Mi", "500Mi"],
    ['OPTIONS="--num-executors $NUM_EXECUTOS"', "NUM_EXECUTOS"],
    ['NUM_GPUS=2; echo $NUM_GPUS\nOPTIONS="--gpus=${NUM_GPS}"', "NUM_GPS"],
    ["./submit --conf task.gup.amount=1 --conf job.gpu.amount=1", "task.gup.amount"],
    ["./submit --max-sie 3", "--max-sie"],
    ["./submit -driver-memory 4Gi", "4Gi"],
    ['docker run -d \\\n  --memory="8Gi" base', "8Gi"],
    ["export MAPRED_CONF_mapreduce_map_memory_mb=4GB", "4GB"],
    ["./submit --worker-memory 4m", "4m"],
    ["./submit --request-memory 2Gi --limit-memory 512Mi", "2Gi"],
  ])("shows the slip in %j", async (line, at) => {
    expect(marks(await lintFiles(script(line)))).toEqual([`warning size-slip up.sh: ${at}`]);
  });

  it.each([
    'N_WORKES=2; echo "$N_WORKES"',
    "# --driver-memoy 512",
    "export ENABLE_CORS=1 MEMORY=4g codes=2 threats=3 workerb=1 gps=4",
    "./submit --mem-per-cpu=500Mi",
    "./submit --rate-limt 3 --max-side 3 --memory 8Gi --worker-memory 512m",
    "export MEMORY_GB=4G",
    "./submit --request-memory 1G --limit-memory 1000Mi",
    "./submit --request-cpu 500m --limit-cpu 1",
  ])("shows none in %j", async (line) => {
    expect(marks(await lintFiles(script(line)))).toEqual([]);
  });

  it.each([
    ["flow.py", 'import ray\nworkers = {"max_replicas": 2, "min_replicas": 5}\n', ["5"]],
    ["flow.py", "import ray\nstart(\n    min_workers=5,\n    max_workers=2 * n,\n)\n", []],
    ["flow.py", "import ray\nworkers = 1\nmin_size = 999\nmax_size = 1\n", []],
    ["main.tf", 'resource "group" "dask_workers" {\n  min_size  = 3\n  max_size  = 2\n}\n', ["3"]],
    ["flow.py", 'import ray\npod(requests={"cpu": "2"}, limits={"cpu": "500m"})\n', ["2"]],
    ["flow.py", 'import ray\npod(requests={"cpu": "2"})\npod(limits={"cpu": "1"})\n', []],
    ["main.tf", 'dask = {\n  requests = {\n    cpu = "2"\n  }\n  limits = {\n    cpu = "1"\n  }\n}\n', ["2"]],
    ["a.conf", "# dask\nName=a MaxNodes=1\nName=b MinNodes=2\n", []],
    ["other.py", 'workers = {"max_replicas": 2, "min_replicas": 5}\n', []],
  ])("shows crossed bounds in %s if it names an engine: %j", async (path, text, places) => {
    const result = await lintFiles({ [path]: text }, { allowEmpty: true });
    expect(marks(result)).toEqual(places.map((at) => `warning size-slip ${path}: ${at}`));
  });

  it.each([
    ["flow.py", 'import ray\nsize = os.environ.get("WORKER_MEMOY", "4g")\n', ["WORKER_MEMOY"]],
    ["flow.py", 'import ray\n\n\ndef f():\n    """Takes memoy=4GB."""\n', []],
    ["main.tf", "# dask\nmemory = 4GB\n", ["4GB"]],
    ["main.tf", "# dask\nvalues = <<E\nmemory: 4GB\nE\n", []],
    ["a.yaml", "spark:\n  env:\n    - name: WORKER_MEMOY\n      value: 4g\n", ["WORKER_MEMOY"]],
    ["a.yaml", "dask:\n  head: { memory: 4 }\n  worker: { memory: 8G }\n", ["4"]],
    ["a.yaml", "dask:\n  weights: { memory: 4 }\n  worker: { memory: 8G }\n", []],
    ["a.xml", "<p><name>yarn.app.master.memory-mb</name>\n<value>4GB</value></p>\n", ["4GB"]],
  ])("shows names and units in %s: %j", async (path, text, places) => {
    const result = await lintFiles({ [path]: text }, { allowEmpty: true });
    expect(marks(result)).toEqual(places.map((at) => `warning size-slip ${path}: ${at}`));
  });

  it("shows them in a script that another launches with arguments", async () => {
    const result = await lintFiles({ ...script('./submit --driver-memoy 512 "$1"'), "all.sh": "bash up.sh 4\n" });
    expect(marks(result)).toEqual(["warning size-slip up.sh: --driver-memoy"]);
  });

  it("lists a command that is continued over lines as skipped, in a file that nobody reads", async () => {
    const text = "- shell: |\n    ray start --head \\\n      --num-gpus=1\n";
    const { skipped } = await lintFiles({ "playbook.yml": text }, { allowEmpty: true });
    expect(skipped.map(({ reason }) => reason)).toEqual([expect.stringContaining("a resource setting of Ray")]);
  });
});

describe("a size that dwarfs the others", () => {
  const found = async (files) => marks(await lintFiles(files, { allowEmpty: true }));
  const conf = (memory: string) => `spark.executor.memory ${memory}\nspark.executor.cores 2\nspark.driver.memory 2g\n`;
  const alone = (memory: string) => `import ray\nsize = os.environ.get("WORKER_MEMORY", "${memory}")\n`;

  it.each([
    ["spark-defaults.conf", conf("200g"), "200g"],
    ["spark-defaults.conf", conf("200g").replaceAll("\n", "\r\n"), "200g"],
    ["values.yaml", "image: spark-ui\nresources: { requests: { cpu: 25000m, memory: 512Mi } }\n", "25000m"],
    ["a.py", "import dask\nstart(cores_per_worker=100, memory='4 GB')\n", "100"],
    ["hadoop.env", "YARN_CONF_yarn_nodemanager_resource_memory___mb=819200\nMAP_MEMORY_MB=4096\n", "819200"],
    ["a.py", alone("800Gi"), "800Gi"],
  ])("is reported in %s: %j", async (path, text, at) => {
    expect(await found({ [path]: text })).toEqual([`warning outlying-size ${path}: ${at}`]);
  });

  it.each([
    ["spark-defaults.conf", conf("64g")],
    ["a.py", alone("200Gi")],
    ["a.py", "import dask\nstart(total_memory='900GB', threads=500, cores=1)\n"],
    ["a.py", "import ray\nstart(memory='200GB' if big else '1GB')\nif small:\n    start(memory='2GB')\n"],
    ["a.py", "import ray\nstart(max_tokens_per_gpu=9216, num_gpus=256, num_nodes=32, num_cpus=1)\n"],
    ["a.py", "import ray\nstart(memory='200GB', num_cpus=1, num_gpus=2)\n"],
    ["a.yaml", "dask:\n  requests: { cpu: 1, memory: 1288490188800m }\n"],
    ["slurm.conf", "NodeName=big CPUs=256\nPartitionName=all Nodes=big\n"],
    ["task.tf", "# dask\ncpu = 4096\nmemory = 512\n"],
    ["a.sh", "#!/bin/bash\n#SBATCH --cpus-per-task=96\n#SBATCH --mem=4G\nsrun a\n"],
    ["a.yaml", "kind: ResourceQuota\nname: spark\nhard: { limits.cpu: 900, limits.memory: 9Gi }\n"],
  ])("is none in %s: %j", async (path, text) => {
    expect(await found({ [path]: text })).toEqual([]);
  });

  it("is compared with other files' if it is its file's only one", async () => {
    const files = { "a.py": alone("200Gi"), "spark-defaults.conf": conf("4g") };
    expect(await found(files)).toEqual(["warning outlying-size a.py: 200Gi"]);
  });

  it.each([
    ["workers.yaml", "resources: { cpu_cores: 4, memory_gb: 256 }\n"],
    ["a.py", alone("180Gi")],
  ])("is borne out by %s", async (path, text) => {
    expect(await found({ "spark-defaults.conf": conf("200g"), [path]: text })).toEqual([]);
  });

  it("is left to placement where there are workers", async () => {
    const result = await lintFiles({
      "run.sh": "spark-submit --master spark://hub:7077 --executor-memory 200g --executor-cores 2 a.py\n",
      "workers.yaml": "resources: { cpu_cores: 4, memory_gb: 16 }\n",
    });
    expect(result.findings.map(({ rule }) => rule)).toEqual(["unplaceable"]);
  });

  it("can be suppressed, in a chart's values too", async () => {
    const values = (comment: string) => ({
      "Chart.yaml": "name: own\n",
      "values.yaml": `image: daskdev/dask\n${comment}memory: 200Gi\ncpu: 1\n`,
      "templates/workers.yaml":
        "apiVersion: v1\nkind: Pod\nmetadata: { name: w }\nspec:\n  containers: [{ name: w, args: [dask, worker] }]\n",
    });
    expect(await found(values(""))).toEqual(["warning outlying-size values.yaml: 200Gi"]);
    expect(await found(values("# resource-lint-disable-next-line outlying-size\n"))).toEqual([]);
  });
});
