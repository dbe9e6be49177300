// Spark's settings outside spark-submit and a session: in any text, in the APIs' bodies, and behind operators and steps.
import { describe, expect, test } from "vitest";
import { type Files, lintFiles } from "./support/project.js";

const WORKERS = { "workers.yaml": "resources: {cpu_cores: 8, memory_gb: 16}\n" };
const NODES = {
  "n.yaml": "apiVersion: v1\nkind: Node\nmetadata: {name: n}\nstatus: {allocatable: {cpu: 8, memory: 16Gi}}\n",
};
const LIMIT = "<name>yarn.scheduler.maximum-allocation-mb</name><value>8192</value>";
const YARN = { "yarn-site.xml": `<configuration><property>${LIMIT}</property></configuration>` };
const EMR = "aws emr create-cluster --release-label emr-7.1.0 --instance-type m5.xlarge --instance-count 3";
const session = (heap: string, calls = "") =>
  `import sys\nfrom pyspark.sql import SparkSession\nSparkSession.builder${calls}.config("spark.executor.memory", ${heap}).getOrCreate()\n`;

async function found(files: Files) {
  return (await lintFiles(files)).findings.map(({ severity, rule }) => `${severity} ${rule}`);
}

describe("a key that no reader follows", () => {
  test.each([
    ["config.yaml", "job:\n  spark.executor.memory: 4Gi\n", "spark-invalid-value"],
    ["config.json", '{"job": {"spark.executor.memoy": "4g"}}', "spark-unknown-key"],
    [
      "job.toml",
      '"spark.dynamicAllocation.minExecutors" = 9\n"spark.dynamicAllocation.maxExecutors" = 3\n',
      "spark-dynamic-bounds",
    ],
    ["conf.py", 'CONF = {"spark.executor.cores": 400, "spark.executor.memory": "4g"}\n', "oversized"],
    ["workflow.xml", "<name>spark.driver.memory</name>\n<value>4</value>", "spark-memory-unit"],
    ["run.template", 'ARGS=("--conf" "spark.executor.cores=1.5")\n', "spark-invalid-value"],
    ["run.sh", 'OPTS="--executor-memory 4Gi"\n./submit $OPTS\n', "spark-invalid-value"],
    ["bench.sh", "./bench.py --spark_confs spark.driver.memory=4Gi\n", "spark-invalid-value"],
    ["job.yaml", "job:\n  spark.executor.cores: 4\n  spark.task.cpus: 8\n", "spark-task-cpus"],
    ["job.R", 'conf$spark.executor.memory <- "4Gi"\n', "spark-invalid-value"],
  ])("is checked in %s", async (name, text, rule) => {
    const { findings } = await lintFiles({ [name]: text });
    expect(findings).toMatchObject([{ severity: "warning", rule, fix: null }]);
  });

  test.each([
    ["a.py", 'CONF = {"spark.driver.memory": "4" + "g", "spark.executor.memory": "%dg" % size}\n'],
    ["a.py", '# "spark.executor.memory": "4Gi"\nprint("do not write spark.executor.memory=4Gi")\n'],
    ["a.py", 'KEYS = {"spark.executor.memory": "heap", "spark.executor.cores": "cores"}\n'],
    ["a.yaml", "a:\n  spark.dynamicAllocation.minExecutors: 9\n\nb:\n  spark.dynamicAllocation.maxExecutors: 3\n"],
    ["a.sh", "./tune.py --executor-memory 4\n"],
    ["a.scala", 'key match {\n  case "spark.executor.memory" => 7\n}\n'],
    ["tests/data.py", 'CONF = {"spark.executor.memory": "4Gi"}\n'],
  ])("is left alone in %s: %s", async (name, text) => {
    expect(await found({ [name]: text })).toEqual([]);
  });

  test("gets no second finding where a reader has it", async () => {
    expect(await found({ "job.py": session('"4Gi"') })).toEqual(["error spark-invalid-value"]);
  });
});

describe("the APIs", () => {
  const rest = { action: "CreateSubmissionRequest", sparkProperties: { "spark.executor.memory": "64g" } };
  const serverless = (cpu: string, memory: string) => ({ workerConfiguration: { cpu, memory }, releaseLabel: "emr-7" });

  test.each<[Files, string[]]>([
    [
      { "go.sh": `curl -XPOST master:6066/v1/submissions/create --data '${JSON.stringify(rest)}'\n`, ...WORKERS },
      ["error unplaceable"],
    ],
    [
      { "batch.json": { file: "a.py", executorMemory: "4Gi", executorCors: 2 } },
      ["error spark-invalid-value", "warning spark-unknown-key"],
    ],
    [{ "other.json": { executorMemory: "4Gi" } }, []],
    [{ "glue.py": 'glue.create_job(GlueVersion="4.0", NumberOfWorkes=2)\n' }, ["warning spark-unknown-key"]],
    [{ "stack.yaml": "Type: AWS::Glue::Job\nProperties: {GlueVersion: '4.0', NumberOfWorkers: !Ref N}\n" }, []],
    [{ "states.json": { InstanceRole: "CORE", "InstanceCount.$": "$.count" } }, []],
    [{ "app.json": serverless("2 vCPU", "16 GB") }, []],
    [{ "app.json": serverless("2 vCPU", "32 GB") }, ["warning spark-value-range"]],
    [{ "app.json": serverless("2 vCPU", "16Gi") }, ["error spark-value-range"]],
    [{ "up.sh": "gcloud dataproc clusters create c --num-workes 2\n" }, ["warning spark-unknown-key"]],
    [
      { "up.sh": `${EMR} --managed-scaling-policy ComputeLimits='{MinimumCapacityUnits=9,MaximumCapacityUnits=4}'\n` },
      ["error spark-dynamic-bounds"],
    ],
  ])("%j gives %j", async (files, expected) => {
    expect(await found(files)).toEqual(expected);
  });
});

describe("what starts a program gives it its arguments", () => {
  const manifest = {
    kind: "SparkApplication",
    spec: { type: "Python", mainApplicationFile: "local:///opt/jobs/etl.py", arguments: ["HEAP"] },
  };
  const dataproc = `from airflow.providers.google.cloud.operators.dataproc import *
DataprocCreateClusterOperator(cluster_name="c", cluster_config={"worker_config": {"machine_type_uri": "n1-standard-4"}})
DataprocSubmitJobOperator(job={"placement": {"cluster_name": "c"}, "pyspark_job": {"main_python_file_uri": "gs://b/jobs/etl.py", "args": ["HEAP"]}})\n`;
  const submit = `from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
SparkSubmitOperator(task_id="t", application="jobs/etl.py", application_args=["HEAP"])\n`;

  test.each([
    ["dag.py", submit, WORKERS],
    ["dag.py", dataproc, {}],
    ["app.json", JSON.stringify(manifest), NODES],
    ["up.sh", `${EMR} --steps Type=Spark,Args=[s3://b/jobs/etl.py,HEAP]\n`, {}],
    ["up.sh", `${EMR} --steps Jar=command-runner.jar,Args=[python3,jobs/etl.py,HEAP]\n`, {}],
  ])("%s: %s", async (name, text, workers) => {
    const files = (heap: string) => ({
      [name]: text.replace("HEAP", heap),
      "jobs/etl.py": session("sys.argv[1]"),
      ...workers,
    });
    expect((await lintFiles(files("2g"))).requests[0]).toMatchObject({ verdict: "feasible" });
    expect(await found(files("64g"))).toEqual(["error unplaceable"]);
  });
});

describe("a launch with no master", () => {
  const inPipeline = (line: string) => ({
    ".github/workflows/a.yml": `on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: ${line}\n`,
  });

  test.each(["spark-submit etl.py", "python etl.py", "docker run image spark-submit etl.py"])(
    "is local as %s",
    async (line) => {
      const { requests } = await lintFiles({ ...inPipeline(line), "etl.py": session('"64g"'), ...YARN });
      expect(requests).toMatchObject([{ verdict: "unchecked" }]);
    },
  );

  test.each([
    ["", "feasible"],
    ["spark.kubernetes.container.image spark:4\n", "unchecked"],
  ])("is not judged on standalone workers if it names an image for pods: %j", async (image, verdict) => {
    const { requests } = await lintFiles({
      "spark-defaults.conf": `spark.executor.memory 2g\n${image}`,
      "spark-env.sh": "SPARK_WORKER_CORES=4\nSPARK_WORKER_MEMORY=8g\n",
    });
    expect(requests).toMatchObject([{ verdict }]);
  });

  test("has the platform's master in a script that a step runs", async () => {
    const step = `${EMR} --steps Jar=s3://x/script-runner.jar,Args=[s3://b/jobs/go.sh]\n`;
    const { findings } = await lintFiles({ "up.sh": step, "jobs/go.sh": "spark-submit --executor-memory 64g a.jar\n" });
    expect(findings).toMatchObject([{ rule: "unplaceable", message: expect.stringContaining("EMR") }]);
  });
});

test("the workers that a batch job starts have its size and its number of nodes", async () => {
  const { pools, requests } = await lintFiles({
    "run.sbatch": `#!/bin/bash\n#SBATCH -N 3 -c 8 --mem=32G
srun start-worker.sh $URL &
spark-submit --master $URL --executor-cores 2 --executor-memory 16g a.jar\n`,
  });
  expect(pools).toMatchObject([{ replicas: 3, resources: { cpu_cores: 8, memory_mb: 32_768 } }]);
  expect(requests).toMatchObject([{ verdict: "feasible", capacity: 6 }]);
});

describe("a pod's size", () => {
  const onKubernetes = (heap: string) => lintFiles({ "a.py": session(heap, '.master("k8s://api")'), ...NODES });

  test.each([
    ["2g", "4g", "feasible"],
    ["2g", "40g", "unknown"],
    ["32g", "40g", "infeasible"],
  ])("that is %s or %s is %s", async (first, second, verdict) => {
    expect((await onKubernetes(`"${first}" if sys.argv[1] else "${second}"`)).requests).toMatchObject([{ verdict }]);
  });

  test("that is unknown says why, and where", async () => {
    expect((await onKubernetes("choose()")).requests[0]?.reasons[0]).toMatch(
      /^spark\.executor\.memory .* because .*\(a\.py:3\)$/,
    );
  });
});

test("a JVM program sets its driver's memory too late, launched or not", async () => {
  const program = 'class App { void run() { new SparkContext(new SparkConf().set("spark.driver.memory", "4g")); } }';
  expect(await found({ "App.java": program })).toEqual(["warning spark-set-too-late"]);
});

test("on a managed platform a missing key is no finding", async () => {
  const args = "--conf,spark.task.cpus=4,--conf,spark.memory.offHeap.enabled=true,a.jar";
  expect(await found({ "go.sh": `spark-submit --master yarn ${args.replaceAll(",", " ")}\n` })).toHaveLength(2);
  expect(await found({ "up.sh": `${EMR} --steps Type=Spark,Args=[${args}]\n` })).toEqual([]);
});
