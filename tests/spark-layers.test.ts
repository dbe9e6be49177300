import { describe, expect, test } from "vitest";
import { type Files, lintFiles, wordsOf } from "./support/project.js";

const WORKERS = { "workers.yaml": "resources: {cpu_cores: 8, memory_gb: 4}\n" };
const IMPORTS = "import os\nfrom pyspark import SparkConf, SparkContext\nfrom pyspark.sql import SparkSession\n";
const session = (calls: string) => `${IMPORTS}spark = SparkSession.builder${calls}.getOrCreate()\n`;
const heap = (size: string) => `.config("spark.executor.memory", "${size}")`;

async function found(files: Files) {
  const { findings } = await lintFiles(files);
  return findings.map(({ severity, rule, path }) => `${severity} ${rule} ${path}`);
}

describe("the nearest spark-defaults.conf", () => {
  test("is one request with the launch that completes it", async () => {
    const result = await lintFiles({
      "spark-defaults.conf": "spark.executor.cores 1\nspark.executor.resource.gpu.amount 1\n",
      "go.sh": "spark-submit --conf spark.task.resource.gpu.amount=1 fit.py\n",
    });
    expect(result).toMatchObject({ findings: [], requests: [{ name: "fit.py", tasksPerExecutor: 1 }] });
  });

  test("makes a fault that needs both files a warning, and one that SPARK_CONF_DIR links an error", async () => {
    const launch = "spark-submit --conf spark.task.cpus=4 a.py\n";
    const defaults = { "conf/spark-defaults.conf": "spark.executor.cores 2\n" };
    const near = await lintFiles({ ...defaults, "jobs/go.sh": launch });
    expect(near.findings).toMatchObject([{ severity: "warning", related: [{ path: "conf/spark-defaults.conf" }] }]);
    expect(wordsOf(near)).toContain("if conf/spark-defaults.conf applies");
    expect(await found({ ...defaults, "go.sh": `SPARK_CONF_DIR=conf ${launch}` })).toEqual([
      "error spark-task-cpus go.sh",
    ]);
  });

  test.each([
    ["spark.executor.memory 1.5g", "--executor-cores 2", ["error spark-invalid-value conf/spark-defaults.conf"]],
    ["spark.executor.memory 1.5g", "--executor-memory 2g", ["error spark-invalid-value conf/spark-defaults.conf"]],
    ["spark.executor.memory 8g", "--executor-cores 2", ["error unplaceable conf/spark-defaults.conf"]],
    ["spark.executor.memory 8g", "--executor-memory 2g", []],
    ["spark.executor.cores 2", "--executor-memory 8g", ["error unplaceable go.sh"]],
    ["spark.executor.memoryOverhead 3g", "--master yarn --executor-memory 2g", ["warning unplaceable go.sh"]],
    [
      "spark.executor.memory 8g",
      "--master local[2] --driver-memory 2g",
      ["error unplaceable conf/spark-defaults.conf"],
    ],
  ])("%s under %s gives %j", async (line, options, expected) => {
    const files = { "conf/spark-defaults.conf": `${line}\n`, "go.sh": `spark-submit ${options} a.jar\n`, ...WORKERS };
    expect(await found(files)).toEqual(expected);
  });

  test.each([
    ["other/conf/spark-defaults.conf", ""],
    ["team/conf/job.conf", ""],
    ["team/conf/spark-defaults.conf", "--properties-file own.conf"],
  ])("%s is not under a launch with %j", async (path, options) => {
    const launch = `spark-submit ${options} --conf spark.task.cpus=4 a.py\n`;
    expect(await found({ [path]: "spark.executor.cores 2\n", "team/go.sh": launch, "team/own.conf": "" })).toEqual([]);
  });
});

describe("a program", () => {
  test("over its launch over the defaults is one request", async () => {
    const { requests } = await lintFiles({
      "conf/spark-defaults.conf": "spark.master yarn\nspark.task.cpus 2\nspark.executor.cores 2\n",
      "go.sh": "spark-submit --executor-cores 6 jobs/etl.py\n",
      "jobs/etl.py": session(heap("8g")),
    });
    expect(requests).toMatchObject([{ path: "go.sh", tasksPerExecutor: 3, containerMemoryMiB: 9011 }]);
  });

  test.each([
    ["--executor-memory 8g", heap("2g"), ["warning spark-overridden-launch jobs/etl.py"]],
    ["--executor-memory 2048m", heap("2g"), []],
    ["--master yarn", '.master("local[*]")', ["warning spark-overridden-launch jobs/etl.py"]],
    ["--master spark://$HOST:7077", '.master("spark://head:7077")', []],
    ["--master yarn", '.master(os.environ["M"])', []],
    ["", '.config("spark.driver.memory", "8g")', ["warning spark-set-too-late jobs/etl.py"]],
    ["--driver-memory 8G", '.config("spark.driver.memory", "8g")', []],
    ["--master spark://head:7077", heap("8g"), ["error unplaceable jobs/etl.py"]],
    [
      "--executor-memory 2g",
      '.config(conf=SparkConf().setIfMissing("spark.executor.memory", "3g"))',
      ["warning spark-overridden-launch jobs/etl.py"],
    ],
    ["--master yarn", '.config("spark.driver.cores", "0.5")', []],
  ])("launched with %j that sets %s gives %j", async (options, calls, expected) => {
    for (const path of ["jobs/etl.py", "/opt/spark/jobs/etl.py"]) {
      const files = { "go.sh": `spark-submit ${options} ${path}\n`, "jobs/etl.py": session(calls), ...WORKERS };
      expect(await found(files)).toEqual(expected);
    }
  });

  test("that only its file's name links to a launch gives a warning, and none if two have that name", async () => {
    const files = {
      "go.sh": "spark-submit --executor-cores 2 s3://bucket/etl.py\n",
      "a/etl.py": session('.config("spark.task.cpus", 4)'),
    };
    expect(await found(files)).toEqual(["warning spark-task-cpus a/etl.py"]);
    expect(await found({ ...files, "b/etl.py": files["a/etl.py"] })).toEqual([]);
  });

  test.each([
    [session('.master("spark://head:7077")'), [1024]],
    [`${IMPORTS}SparkContext("spark://head:7077", "count")\n`, [1024]],
    [session('.master("local[*]")'), []],
    [
      `${IMPORTS}os.environ["PYSPARK_SUBMIT_ARGS"] = "--master yarn --executor-memory 8g pyspark-shell"\n${session("")}`,
      [9011],
    ],
    [
      `${IMPORTS}SparkContext.setSystemProperty("spark.executor.memory", "2g")\nSparkContext("spark://h:7077")\n`,
      [2048],
    ],
  ])("%j asks for executors of %j", async (text, sizes) => {
    const { requests } = await lintFiles({ "job.py": text });
    expect(requests.map(({ containerMemoryMiB }) => containerMemoryMiB)).toEqual(sizes);
  });

  test.each([
    [session(""), "", ["warning spark-set-too-late job.py"]],
    [`${IMPORTS}sc = SparkContext()\n`, "", ["warning spark-set-too-late job.py"]],
    [session(""), "spark.stop()\n", []],
    [session(heap("8g")), "", []],
  ])("that makes a sized session after %j and %j gives %j", async (first, between, expected) => {
    expect(await found({ "job.py": first + between + session(heap("8g")) })).toEqual(expected);
  });

  test("goes over the SparkApplication that starts it", async () => {
    const spec = { type: "Python", mainApplicationFile: "local:///opt/jobs/etl.py", executor: { memory: "8g" } };
    const files = { "app.json": { kind: "SparkApplication", spec }, "jobs/etl.py": session(heap("2g")) };
    expect(await found(files)).toEqual(["warning spark-overridden-launch jobs/etl.py"]);
  });

  test("in a test gets its faults as warnings, and no advice", async () => {
    const advised = session(`.master("local[2]")${heap("8g")}.config("spark.executor.memmory", "1g")`);
    expect(await found({ "job.py": advised })).toHaveLength(2);
    expect(await found({ "tests/test_job.py": advised })).toEqual([]);
    expect(await found({ "tests/test_job.py": session(heap("1.5g")) })).toEqual([
      "warning spark-invalid-value tests/test_job.py",
    ]);
  });

  test("with a profile of task requests alone runs them on whichever executors it is given", async () => {
    const text =
      'from pyspark.resource import *\nResourceProfileBuilder().require(TaskResourceRequests().cpus(3).resource("gpu", 1))\n';
    expect(await found({ "train.py": text })).toEqual([]);
    expect(await found({ "train.py": text + session('.master("yarn")') })).toEqual([]);
  });
});

describe("a launch", () => {
  test.each([
    ["SPARK_EXECUTOR_MEMORY=8g spark-submit --master spark://h:7077 a.py", "error unplaceable"],
    ["export MASTER=yarn\nspark-submit --executor-memory 4g a.py", "error unplaceable"],
    ["start-thriftserver.sh --executor-memory 8g", "error unplaceable"],
    ["run-example --executor-memory 8g SparkPi 10", "error unplaceable"],
    ["spark-submit –executor-memory 2g a.py", "error spark-submit-option"],
    ["spark-submit --conf spark.executor.cores=2 spark.executor.memory=2g a.py", "error spark-submit-option"],
    ['spark-submit "$DIR"/a.jar --executor-memory 2g', "warning spark-submit-option"],
    ["spark-submit a.jar --master yarn", "warning spark-submit-option"],
  ])("%s gives %s", async (line, finding) => {
    expect(await found({ "go.sh": `${line}\n`, ...WORKERS })).toEqual([`${finding} go.sh`]);
  });
});

describe("the least heap", () => {
  test.each([
    ["1048576", []],
    ["314572800", ["error spark-memory-minimum spark-defaults.conf"]],
  ])("follows a reserved memory of %s", async (bytes, expected) => {
    const text = `spark.testing.reservedMemory ${bytes}\nspark.executor.memory 300m\n`;
    expect(await found({ "spark-defaults.conf": text })).toEqual(expected);
  });
});

describe("versions", () => {
  const sources: [string, (version: string) => Files][] = [
    ["a pin", (version) => ({ "requirements.txt": `pyspark==${version}\n` })],
    ["the config", (version) => ({ ".resource-lint.yaml": `versions: {spark: "${version}"}\n` })],
  ];

  test.each(sources)("from %s decide whether shuffle tracking is on by default", async (_, stating) => {
    const defaults = { "spark-defaults.conf": "spark.dynamicAllocation.enabled true\n" };
    expect(await found({ ...defaults, ...stating("3.3.2") })).toEqual([
      "error spark-dynamic-shuffle spark-defaults.conf",
    ]);
    expect(await found({ ...defaults, ...stating("3.5.1") })).toEqual([]);
  });

  test.each([
    ["", "warning"],
    ["spark.kubernetes.container.image apache/spark:3.5.1", "warning"],
    ["spark.kubernetes.container.image apache/spark:4.1.0-java21", "error"],
  ])("a value that only Spark 4.1 refuses is, with %j, a %s", async (line, severity) => {
    const result = await lintFiles({ "spark-defaults.conf": `spark.decommission.enabled yes\n${line}\n` });
    expect(result.findings).toMatchObject([{ severity }]);
    expect(wordsOf(result).includes("Spark 4.1")).toBe(severity === "warning");
  });

  test.each([
    ["3.5.1", 1408],
    ["4.0.0", 2048],
  ])("a SparkApplication on %s with a least overhead of 1g takes %i", async (sparkVersion, size) => {
    const spec = { type: "Scala", sparkVersion, sparkConf: { "spark.executor.minMemoryOverhead": "1g" } };
    const { requests } = await lintFiles({ "app.json": { kind: "SparkApplication", spec } });
    expect(requests[0]).toMatchObject({ containerMemoryMiB: size });
  });

  test("EMR's overhead factor counts on YARN", async () => {
    const text = "spark.master yarn\nspark.executor.memory 11000m\nspark.yarn.executor.memoryOverheadFactor 0.1875\n";
    expect((await lintFiles({ "spark-defaults.conf": text })).requests).toMatchObject([{ containerMemoryMiB: 13_062 }]);
  });
});

test.each([
  ["--executor-memory 99g $OPTS a.jar", "unknown"],
  ["$OPTS --executor-memory 99g a.jar", "infeasible"],
  ["--executor-memory 99g $JAR input", "infeasible"],
])("judges spark-submit %s on YARN as %s", async (words, verdict) => {
  const limit = "<name>yarn.scheduler.maximum-allocation-mb</name><value>8192</value>";
  const site = `<configuration><property>${limit}</property></configuration>`;
  const { requests } = await lintFiles({ "run.sh": `spark-submit --master yarn ${words}`, "yarn-site.xml": site });
  expect(requests).toMatchObject([{ verdict }]);
});

test("a local master is not given --executor-memory, so a small one is no error", async () => {
  const { findings } = await lintFiles({ "run.sh": "spark-submit --master local --executor-memory 256m a.jar" });
  expect(findings).toMatchObject([{ rule: "spark-memory-minimum", severity: "warning" }]);
});
