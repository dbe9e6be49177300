import { describe, expect, it } from "vitest";
import { CASES } from "./support/managed.js";
import { type Files, lintFiles, project, read, rulesOf, run, wordsOf } from "./support/project.js";

function filled(files: Record<string, string>, memory: string): Files {
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [path, text.replaceAll("MEMORY", memory)]));
}

describe.each(Object.entries(CASES))("%s", (_, files) => {
  it("passes an executor that fits", async () => {
    const result = await lintFiles(filled(files, "4g"));
    expect(result.findings).toEqual([]);
    expect(result.skipped).toEqual([]);
    const executors = result.requests.filter(({ name }) => !name.endsWith(" driver"));
    expect(executors.map(({ verdict }) => verdict)).toEqual(["feasible"]);
  });

  it("points at the memory of one that does not", async () => {
    const written = filled(files, "99g");
    const { findings } = await lintFiles(written);
    expect(findings).toMatchObject([{ rule: "unplaceable" }]);
    const [{ path, line, column, endColumn }] = findings;
    const blamed = String(written[path]).split("\n")[line - 1];
    expect(blamed.slice(column - 1, endColumn - 1)).toBe("99g");
  });

  it("gives the same with CRLF", async () => {
    const entries = Object.entries(filled(files, "99g"));
    const crlf = entries.map(([path, text]) => [
      path,
      path.endsWith(".sh") ? text : `${text}`.replaceAll("\n", "\r\n"),
    ]);
    expect(rulesOf(await lintFiles(Object.fromEntries(crlf)))).toEqual(["unplaceable"]);
  });
});

const EMR = "aws emr create-cluster --release-label emr-7.1.0 --instance-type m5.xlarge --instance-count 3";
const step = (args: string) => `--steps Type=Spark,Args=[${args},etl.jar]`;

async function judge(script: string, more: Files = {}) {
  const result = await lintFiles({ "run.sh": `${script}\n`, ...more });
  return [
    ...result.requests.map(({ verdict }) => verdict),
    ...result.findings.map((one) => `${one.severity} ${one.rule}`),
  ];
}

describe("EMR", () => {
  it("checks the parameters of start-job-run", async () => {
    const driver = `{"sparkSubmitJobDriver": {"entryPoint": "tally.py", "sparkSubmitParameters": "--conf spark.executor.memory=100m"}}`;
    expect(await judge(`aws emr-containers start-job-run --name tally --job-driver '${driver}'`)).toEqual([
      "invalid",
      "error spark-memory-minimum",
    ]);
  });

  it("adds its own overhead, and warns within what it keeps of a machine", async () => {
    expect(await judge(`${EMR} ${step("--executor-memory,10g")}`)).toEqual(["feasible"]);
    expect(await judge(`${EMR} ${step("--executor-memory,11g")}`)).toEqual(["unknown", "warning reserved-margin"]);
    expect(await judge(`${EMR} ${step("--executor-memory,14g")}`)).toEqual(["infeasible", "error unplaceable"]);
  });

  it("takes YARN's sizes over the machine's", async () => {
    const site = (key: string, mib: number) =>
      `--configurations '[{"Classification":"yarn-site","Properties":{"yarn.${key}":"${mib}"}}]'`;
    const job = step("--executor-memory,14g");
    expect(await judge(`${EMR} ${site("nodemanager.resource.memory-mb", 20000)} ${job}`)).toEqual(["feasible"]);
    expect(
      await judge(`${EMR} ${site("scheduler.maximum-allocation-mb", 4096)} ${step("--executor-memory,4g")}`),
    ).toEqual(["infeasible", "error unplaceable"]);
  });

  it("misses no key that the platform may set, and finds a GPU that the machines lack", async () => {
    const dynamic = "--conf,spark.dynamicAllocation.enabled=true";
    expect(await judge(`${EMR} ${step(dynamic)}`)).toEqual(["feasible"]);
    const gpu = step("--conf,spark.executor.resource.gpu.amount=1,--conf,spark.task.resource.gpu.amount=1");
    expect(await judge(`${EMR} ${gpu}`)).toEqual(["infeasible", "error unplaceable"]);
    expect(await judge(`${EMR.replace("m5", "g5")} ${gpu}`)).toEqual(["feasible"]);
  });

  it.each(["$TYPE", "x9.huge"])("leaves a job on %s unknown", async (type) => {
    expect(await judge(`${EMR.replace("m5.xlarge", type)} ${step("--executor-memory,99g")}`)).toEqual(["unknown"]);
  });

  it("does not judge a job on another platform's cluster", async () => {
    const more = { "gcp.sh": "gcloud dataproc clusters create a --worker-machine-type n1-standard-2\n" };
    expect(await judge(`aws emr add-steps --cluster-id j-1 ${step("--executor-memory,99g")}`, more)).toEqual([
      "unchecked",
    ]);
  });

  it("only warns of what rests on a parameter's default, or on the sizes of EMR Serverless", async () => {
    for (const name of ["CloudFormation", "EMR Serverless"])
      expect((await lintFiles(filled(CASES[name], "99g"))).findings).toMatchObject([{ severity: "warning" }]);
  });

  it("takes a suppression comment", async () => {
    const comment = "# resource-lint-disable-next-line unplaceable";
    expect(await judge(`${comment}\n${EMR} ${step("--executor-memory,99g")}`)).toEqual(["infeasible"]);
  });

  it("fixes nothing by putting quotes into a quoted string", () => {
    const script = `${EMR} --configurations "[{\\"Classification\\":\\"spark-defaults\\",\\"Properties\\":{\\"spark.executor.memory\\":4096}}]"\n`;
    const directory = project({ "run.sh": script });
    expect(run(directory, ["--fix", "--unsafe-fixes"]).stdout).toContain("spark-memory");
    expect(read(directory, "run.sh")).toBe(script);
  });
});

describe("Dataproc", () => {
  const create = (name: string, type: string) =>
    `gcloud dataproc clusters create ${name} --worker-machine-type ${type}`;
  const submit = (name: string) =>
    `gcloud dataproc jobs submit pyspark etl.py --cluster ${name} --properties spark.executor.memory=20g`;

  it("judges a job on the cluster that it names, and on no other", async () => {
    const more = { "up.sh": `${create("small", "n1-standard-4")}\n${create("large", "n1-highmem-8")}\n` };
    expect(await judge(submit("small"), more)).toEqual(["infeasible", "error unplaceable"]);
    expect(await judge(submit("large"), more)).toEqual(["feasible"]);
    expect(await judge(submit("other"), more)).toEqual(["unchecked"]);
  });

  it("counts attached GPUs", async () => {
    const gpu = "--properties spark:spark.executor.resource.gpu.amount=2,spark:spark.task.resource.gpu.amount=2";
    const cluster = (count: number) =>
      `${create("a", "n1-standard-8")} --worker-accelerator type=nvidia-tesla-t4,count=${count} ${gpu}`;
    expect(await judge(cluster(2))).toEqual(["feasible"]);
    expect(await judge(cluster(1))).toEqual(["infeasible", "error unplaceable"]);
  });

  it("checks a batch's values", async () => {
    const batch = "gcloud dataproc batches submit pyspark etl.py --properties=spark.executor.memory=4.5g";
    expect(await judge(batch)).toEqual(["invalid", "error spark-invalid-value"]);
  });
});

describe("Databricks", () => {
  it("judges each target of a bundle with its own variables and overrides", async () => {
    const result = await lintFiles({
      "databricks.yml": `bundle: { name: shop }
include: [resources/*.yml]
variables: { node: { default: i3.xlarge } }
targets:
  small: { default: true }
  large: { variables: { node: i3.4xlarge } }
  lean:
    resources:
      jobs:
        etl:
          job_clusters:
            - { job_cluster_key: main, new_cluster: { spark_conf: { spark.executor.memory: 8g } } }
`,
      "resources/etl.yml": `resources:
  jobs:
    etl:
      job_clusters:
        - job_cluster_key: main
          new_cluster:
            node_type_id: \${var.node}
            num_workers: 2
            spark_conf: { spark.executor.memory: 40g }
`,
    });
    expect(Object.fromEntries(result.requests.map(({ name, verdict }) => [name, verdict]))).toEqual({
      "etl main (small)": "infeasible",
      "etl main (large)": "feasible",
      "etl main (lean)": "feasible",
    });
    expect(wordsOf(result)).toContain("i3.xlarge");
  });

  it.each([2, 0])("judges the driver on its own machine, with %d workers", async (workers) => {
    const cluster = { spark_version: "15.4.x", node_type_id: "Standard_DS3_v2", num_workers: workers };
    const result = await lintFiles({ "cluster.json": { ...cluster, spark_conf: { "spark.driver.memory": "16g" } } });
    expect(result.findings).toMatchObject([{ rule: "unplaceable", severity: "error" }]);
    expect(result.findings[0].message).toContain("driver");
  });

  it("leaves policies and lists of node types alone", async () => {
    const result = await lintFiles({
      "policy.json": { node_type_id: { type: "fixed", value: "i3.xlarge" }, spark_version: { type: "unlimited" } },
      "types.json": { node_types: [{ node_type_id: "i3.xlarge", memory_mb: 31232 }] },
    });
    expect(result.files).toEqual([]);
  });
});

describe("Airflow's SparkSubmitOperator", () => {
  const dag = (args: string) => ({
    "dag.py": `from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator as Submit\nSubmit(task_id="etl", application="etl.py", ${args})\n`,
  });

  it("lays its arguments over conf", async () => {
    const result = await lintFiles(dag(`executor_cores=1, conf={"spark.executor.cores": 4, "spark.task.cpus": 2}`));
    expect(rulesOf(result)).toEqual(["spark-task-cpus"]);
  });

  it("takes templates and unset arguments for unknown", async () => {
    const result = await lintFiles(dag(`executor_memory="{{ params.memory }}g", num_executors=None, executor_cores=0`));
    expect(result.findings).toEqual([]);
    expect(result.requests).toMatchObject([{ name: "etl" }]);
  });
});

it.each([
  [
    "aws emr create-cluster --instance-type m5.xlarge --instance-count 3 --steps Type=Spark,Args=[--driver-memory,99g,a.jar]",
    ["host-limit"],
  ],
  ["gcloud dataproc batches submit pyspark a.py --properties spark.driver.memory=99g", ["unplaceable"]],
  ["gcloud dataproc batches submit pyspark a.py --properties spark.driver.memory=20g,spark.driver.cores=8", []],
  ["gcloud dataproc clusters create c --properties yarn:yarn.nodemanager.resource.memory-mb=12g", ["spark-yarn-site"]],
])("bounds the sizes of %s", async (command, rules) => {
  expect(rulesOf(await lintFiles({ "run.sh": command }))).toEqual(rules);
});

it("judges the program of a bundle's spark_submit_task on the task's cluster", async () => {
  const result = await lintFiles({
    "databricks.yml": `bundle: {name: etl}
resources:
  jobs:
    nightly:
      tasks:
        - new_cluster: {spark_version: 13.3.x-scala2.12, node_type_id: i3.xlarge, num_workers: 2}
          spark_submit_task: {parameters: [--executor-memory, 4g, src/job.py]}
`,
    "src/job.py": `from pyspark.sql import SparkSession\nSparkSession.builder.config("spark.executor.cores", "64").getOrCreate()\n`,
  });
  expect(rulesOf(result)).toEqual(["unplaceable"]);
});
