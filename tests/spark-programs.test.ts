import { describe, expect, test } from "vitest";
import { type Files, lintFiles, rulesOf } from "./support/project.js";

const WORKERS = { "workers.yaml": "resources: {cpu_cores: 16, memory_gb: 16}\n" };
const IMPORTS = "import os, sys\nfrom pyspark import SparkConf, SparkContext\nfrom pyspark.sql import SparkSession\n";
const HEAP = '"spark.executor.memory"';

const lintJob = (text: string, others: Files = {}) =>
  lintFiles({ "job.py": `${IMPORTS}${text.replaceAll("HEAP", HEAP)}\n`, ...WORKERS, ...others });

async function verdicts(text: string, others?: Files) {
  return (await lintJob(text, others)).requests.filter(({ path }) => path === "job.py").map(({ verdict }) => verdict);
}

describe("a builder is followed", () => {
  test.each([
    'b = SparkSession.builder\nfor k, v in {HEAP: "SIZE"}.items():\n    b = b.config(k, v)\nb.getOrCreate()',
    'c = SparkConf()\nfor k, v in [(HEAP, "99g"), (HEAP, "SIZE")]:\n    c.set(k, v)\nSparkContext(conf=c)',
    'def size(b):\n    return b.config(HEAP, "SIZE")\nsize(SparkSession.builder.config(HEAP, "8g")).getOrCreate()',
    'def make(heap):\n    return SparkSession.builder.config(HEAP, heap).getOrCreate()\nmake("SIZE")',
    'c = SparkConf().setAll({HEAP: "SIZE"}.items())\nprint(c)\nSparkSession.builder.config(conf=c).getOrCreate()',
    'from delta import configure_spark_with_delta_pip as d\nd(SparkSession.builder.config(HEAP, "SIZE")).getOrCreate()',
    'import other\nc = SparkConf().set(HEAP, "SIZE")\nSparkContext(conf=c)\nother.tune(c)',
    'b = SparkSession.builder.config(HEAP, "SIZE")\nif sys.argv[1]:\n    b = b.appName("a")\nb.getOrCreate()',
    'b = SparkSession.builder.config(HEAP, "SIZE")\nb.config(f"spark.sql.{sys.argv[1]}", 1).getOrCreate()',
    'b = SparkSession.builder\nfor k, v in load():\n    b = b.config(f"spark.hadoop.{k}", v)\nb.config(HEAP, "SIZE").getOrCreate()',
  ])("%j", async (text) => {
    expect(await verdicts(text.replace("SIZE", "4g"))).toEqual(["feasible"]);
    const large = await lintJob(text.replace("SIZE", "64g"));
    expect([large.requests.map(({ verdict }) => verdict), rulesOf(large)]).toEqual([["infeasible"], ["unplaceable"]]);
  });

  test("from another module of the project", async () => {
    const common = `${IMPORTS}def base():\n    return SparkSession.builder.config("spark.executor.cores", 2)\n`;
    const text = 'from common import base\nbase().config(HEAP, "64g").getOrCreate()';
    expect(await verdicts(text, { "common.py": common })).toEqual(["infeasible"]);
  });

  test("to each caller of the function that makes it", async () => {
    const text =
      'def make(heap):\n    SparkSession.builder.config(HEAP, heap).getOrCreate().stop()\nmake("4g")\nmake("64g")';
    expect(await verdicts(text)).toEqual(["feasible", "infeasible"]);
  });
});

describe("a value that a condition decides", () => {
  test.each([
    'SparkSession.builder.config(HEAP, "ONE" if sys.argv[1] else "TWO").getOrCreate()',
    'b = SparkSession.builder.config(HEAP, "ONE")\nif sys.argv[1]:\n    b = b.config(HEAP, "TWO")\nb.getOrCreate()',
    'c = SparkConf()\nif sys.argv[1]:\n    c.set(HEAP, "ONE")\nelse:\n    c.set(HEAP, "TWO")\nSparkContext(conf=c)',
    'c = SparkConf().set(HEAP, "ONE") if sys.argv[1] else SparkConf().set(HEAP, "TWO")\nSparkContext(conf=c)',
    'from pyspark.resource import *\ne = ExecutorResourceRequests().memory("ONE" if sys.argv[1] else "TWO")\nResourceProfileBuilder().require(e).build',
    'from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator\nSparkSubmitOperator(executor_memory="ONE" if sys.argv[1] else "TWO")',
  ])("%j", async (text) => {
    const judge = (one: string, two: string) => verdicts(text.replace("ONE", one).replace("TWO", two));
    expect(await judge("2g", "4g")).toEqual(["feasible"]);
    expect(await judge("32g", "64g")).toEqual(["infeasible"]);
    expect(await judge("4g", "64g")).toEqual(["unknown"]);
  });
});

test("an unknown verdict names the value that does not fit", async () => {
  const { requests } = await lintJob('SparkSession.builder.config(HEAP, "4g" if sys.argv[1] else "64g").getOrCreate()');
  expect(requests[0].reasons.join()).toContain("spark.executor.memory=64g");
});

test("a request that a script hands on in a variable is read once", async () => {
  const cluster = '{"node_type_id": "i3.xlarge", "num_workers": 2, "spark_conf": {"spark.executor.memory": "4g"}}';
  const script = `spec=$(cat <<EOF\n${cluster}\nEOF\n)\ndatabricks clusters create --json "$spec"\n`;
  expect(await lintFiles({ "up.sh": script })).toMatchObject({ pools: [{}], requests: [{ verdict: "feasible" }] });
});

describe("what is not understood", () => {
  test("in a script says why and where", async () => {
    const script = "heap=$(cat size.txt)\nspark-submit --executor-memory $heap a.py\n";
    const { requests } = await lintFiles({ "run.sh": script, ...WORKERS });
    expect(requests[0].reasons.join()).toMatch(/--executor-memory cannot be read statically, because .*run\.sh:1/);
  });

  test.each([
    ['import other\nc = SparkConf().set(HEAP, "64g")\nother.tune(c)\nSparkContext(conf=c)', /"tune".*job\.py:6/],
    ['c = SparkConf().set(HEAP, "64g")\nfor k, v in load():\n    c.set(k, v)\nSparkContext(conf=c)', /job\.py:\d/],
    ['c = SparkConf().set(HEAP, "64g")\neval(sys.argv[1])\nSparkContext(conf=c)', /"eval".*job\.py:5/],
    ['b = SparkSession.builder.config(HEAP, "64g")\nb._options.update(load())\nb.getOrCreate()', /job\.py:5/],
    ['c = SparkConf().set(HEAP, "64g")\nc._conf[HEAP] = "2g"\nSparkContext(conf=c)', /job\.py:5/],
    ['def tune(conf):\n    conf.set(HEAP, "64g")', /parameter/],
    ["def make(heap):\n    SparkSession.builder.config(HEAP, heap).getOrCreate()", /parameter of "make".*job\.py:\d/],
  ])("%j is unknown, and says why", async (text, reason) => {
    const { requests, findings } = await lintJob(text);
    expect([requests.map(({ verdict }) => verdict), findings]).toEqual([["unknown"], []]);
    expect(requests[0].reasons.join()).toMatch(reason);
  });

  test("a session whose settings cannot be read is listed, and one that has none is not", async () => {
    const text = "b = SparkSession.builder\nfor k, v in load().items():\n    b = b.config(k, v)\nb.getOrCreate()";
    expect((await lintJob(text)).skipped).toMatchObject([{ path: "job.py", line: 4 }]);
    const handedOver = await lintJob('import other\nother.fill(SparkSession.builder, {HEAP: "64g"}).getOrCreate()');
    expect(handedOver.skipped).toMatchObject([{ path: "job.py", line: 5 }]);
    expect((await lintJob("SparkSession.builder.config(conf=rdd.context.getConf()).getOrCreate()")).skipped).toEqual(
      [],
    );
    expect((await lintJob('def f():\n    return SparkSession.builder.config("spark.ui.port", 1)')).skipped).toEqual([]);
  });

  test.each(["$SUBMIT --executor-memory 64g a.py", "spark-submit $OPTIONS a.py", '"$START" spark://head:7077 -m 64g'])(
    "%s is listed",
    async (line) => {
      const { skipped } = await lintFiles({ "run.sh": `spark-submit --executor-memory 2g b.py\n${line}\n` });
      expect(skipped).toMatchObject([{ path: "run.sh", line: 2 }]);
    },
  );
});
