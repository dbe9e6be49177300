import { describe, expect, test } from "vitest";
import { fix } from "../src/index.js";
import { lintFiles, project, read, rulesOf, run } from "./support/project.js";

const WORKER = { "w.yaml": "resources:\n  gpu: 1\n" };
const CLIENT = 'from dask.distributed import Client\nclient = Client("tcp://scheduler:8786")';
const TOO_MANY = 'client.submit(f, resources={"gpu": 2})';

function notebook(cells: string[], more = {}) {
  const code = (text: string) => ({ cell_type: "code", source: text.split(/(?<=\n)/), outputs: [], ...more });
  return { cells: [{ cell_type: "markdown", source: [TOO_MANY] }, ...cells.map(code)], nbformat: 4 };
}

const check = (...cells: string[]) => lintFiles({ ...WORKER, "n.ipynb": notebook(cells) });

describe.each([
  ["indented", (json) => JSON.stringify(json, undefined, 1)],
  ["on one line", (json) => JSON.stringify(json)],
  [
    "with CRLF and escapes",
    (json) => JSON.stringify(json, undefined, 1).replaceAll("\n", "\r\n").replace("é", "\\u00e9"),
  ],
])("a notebook that is %s", (_, write) => {
  test("has findings at the exact text, which name the cell and show its code", async () => {
    const text = write(notebook([CLIENT, `x = "é😀"\n${TOO_MANY}`]));
    const { findings } = await lintFiles({ ...WORKER, "n.ipynb": text });
    const [{ line, column, endColumn, cell }] = findings;
    expect([...text.split("\n")[line - 1]].slice(column - 1, endColumn - 1).join("")).toBe('\\"gpu\\"');
    expect(cell).toMatchObject({ number: 3, line: 2, column: 29 });
    const { stdout } = run(project({ ...WORKER, "n.ipynb": text }));
    expect(stdout).toContain(`n.ipynb:${line}:${column} (cell 3)`);
    expect(stdout).toContain(`2 | ${TOO_MANY}\n`);
  });

  test("takes suppression comments, for their own line only", async () => {
    const cells = [
      CLIENT,
      `${TOO_MANY}  # resource-lint-disable-line`,
      `# resource-lint-disable-next-line unplaceable\n${TOO_MANY}\n${TOO_MANY}`,
    ];
    const { findings } = await lintFiles({ ...WORKER, "n.ipynb": write(notebook(cells)) });
    expect(findings.map(({ cell }) => [cell.number, cell.line])).toEqual([[4, 3]]);
    const whole = await lintFiles({
      ...WORKER,
      "n.ipynb": write(notebook([...cells.slice(0, 1), TOO_MANY, "# resource-lint-disable-file"])),
    });
    expect(whole.findings).toEqual([]);
  });

  test("is still JSON after a fix that writes quotes", async () => {
    const session = (size: string) =>
      `from pyspark.sql import SparkSession\nSparkSession.builder.config("spark.executor.memory", ${size})`;
    const cwd = project({ "n.ipynb": write(notebook([session("4")])) });
    await fix({ cwd, unsafe: true });
    expect(read(cwd, "n.ipynb")).toBe(write(notebook([session('"4g"')])));
  });
});

test.each([
  "%matplotlib inline\n%load_ext autoreload",
  "!pip install 'dask[complete]' \\\n  bokeh",
  "files = !ls (\nif files:\n    !echo it's {files}\n    %cd ..",
  "client?\n??client",
  "pip install dask",
  "%%sql\nSELECT 'it FROM (t",
  "SELECT * FROM (t",
  'text = """\n!not a command\n%nor this"""',
  "n = (7\n     % 2)",
])("%j does not stop the parse", async (cell) => {
  expect(rulesOf(await check(CLIENT, cell, TOO_MANY))).toEqual(["unplaceable"]);
});

test.each([
  `%%time\n${TOO_MANY}`,
  `%time r = ${TOO_MANY}`,
  `r = %time ${TOO_MANY}`,
  `  x = 1\n  ${TOO_MANY}`,
  `!ls\n${TOO_MANY}`,
])("%j is read as Python", async (cell) => expect(rulesOf(await check(CLIENT, cell))).toEqual(["unplaceable"]));

test("a request that an open bracket swallows is listed as skipped", async () => {
  const { skipped } = await check(CLIENT, `kubectl get pods (\n${TOO_MANY}`);
  expect(skipped.map(({ reason }) => reason)).toEqual(["this statement does not read as Python 3"]);
});

test("a needed statement that does not parse leaves its names unknown", async () => {
  const result = await check(CLIENT, "n = 2", "n = = 1", 'client.submit(f, resources={"gpu": n})');
  expect([result.findings, result.requests[0].verdict]).toEqual([[], "unknown"]);
});

test("the latest assignment before a use counts", async () => {
  const use = 'client.submit(f, resources={"gpu": n})';
  const { requests } = await check(
    CLIENT,
    "n = 1",
    use,
    "n = 2",
    `[${use} for _ in x]`,
    "n = 1",
    // A function that is never called sees the last value.
    `def go():\n  ${use}`,
    "n = 3",
  );
  expect(requests.map(({ verdict }) => verdict)).toEqual(["feasible", "infeasible", "infeasible"]);
});

test.each([
  [["!dask worker s:1 --resources tpu=3"]],
  [["count = 3", "!dask worker s:1 --resources tpu={count}"]],
  [["count = 3", "!dask worker s:1 --resources tpu=$count"]],
  [["%%bash --bg\nN=3\ndask worker s:1 --resources tpu=$N"]],
  [["%%sh\ndask worker s:1 --resources tpu=3"]],
  [["%env DASK_DISTRIBUTED__WORKER__RESOURCES__tpu=3", "!dask worker s:1"]],
  [["%%writefile start.sh\ndask worker s:1 --resources tpu=3"]],
  [["%%writefile pool.yaml\nresources:\n  tpu: 3"]],
])("%j makes one pool", async (cells) => {
  const { pools } = await lintFiles({ "n.ipynb": notebook(cells) });
  expect(pools.map(({ resources }) => resources)).toEqual([{ tpu: 3 }]);
});

test.each([
  '%%configure -f\n{"executorCores": 2, "conf": {"spark.task.cpus": "4"}}',
  '%%configure -f {"executorCores": 2,\n"conf": {"spark.executor.cores": 8, "spark.task.cpus": 4}}',
])("%j is a Spark application", async (cell) => {
  expect(rulesOf(await lintFiles({ "n.ipynb": notebook([cell]) }))).toEqual(["spark-task-cpus"]);
});

test("outputs are not read, and do not count toward the size limit", async () => {
  const outputs = [{ text: [TOO_MANY], source: [TOO_MANY], data: "A".repeat(4_000_000) }];
  const { findings } = await lintFiles({ ...WORKER, "n.ipynb": notebook([CLIENT, TOO_MANY], { outputs }) });
  expect(findings.map(({ cell }) => cell.number)).toEqual([3]);
});

test("a notebook of format 3 is read", async () => {
  const json = { worksheets: [{ cells: [{ cell_type: "code", input: `${CLIENT}\n${TOO_MANY}` }] }] };
  expect(rulesOf(await lintFiles({ ...WORKER, "n.ipynb": json }))).toEqual(["unplaceable"]);
});

test("a notebook that is not JSON is listed as skipped", async () => {
  const { skipped } = await lintFiles({ "n.ipynb": JSON.stringify(notebook([CLIENT, TOO_MANY])).slice(0, -9) });
  expect(skipped).toEqual([{ path: "n.ipynb", reason: "it is not a notebook in valid JSON" }]);
});

test("a Databricks source notebook's %sh cells are read", async () => {
  const text =
    "# Databricks notebook source\n# MAGIC %sh\n# MAGIC dask worker s:1 \\\n# MAGIC   --resources tpu=3\n\n# COMMAND ----------\n";
  expect((await lintFiles({ "n.py": text })).pools.map(({ resources }) => resources)).toEqual([{ tpu: 3 }]);
});

test("%env gives PySpark its arguments", async () => {
  const source = "%env PYSPARK_SUBMIT_ARGS=--master yarn --executor-memory 100m pyspark-shell";
  const { findings } = await lintFiles({ "a.ipynb": { cells: [{ cell_type: "code", source }], nbformat: 4 } });
  expect(findings).toMatchObject([{ rule: "spark-memory-minimum" }]);
});

test("a default that papermill may replace is unknown, if the project runs it so", async () => {
  const json = notebook(["gpus = 8", `${CLIENT}\nclient.submit(f, resources={"gpu": gpus})`]);
  Object.assign(json.cells[1], { metadata: { tags: ["parameters"] } });
  const lint = async (more = {}) => (await lintFiles({ ...WORKER, "n.ipynb": json, ...more })).requests[0]?.verdict;
  expect(await lint()).toBe("infeasible");
  expect(await lint({ "run.sh": "papermill n.ipynb out.ipynb -p gpus 1\n" })).toBe("unknown");
});
