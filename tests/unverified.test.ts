import { expect, test } from "vitest";
import { format } from "../src/index.js";
import { type Files, lintFiles, project, rulesOf, run } from "./support/project.js";

const WORKER = { "w.yaml": "resources:\n  gpu: 2\n" };
const JOB = { "job.json": { name: "train", resources: { gpu: 1 } } };
const lastLine = async (files: Files) => (await format(await lintFiles(files), "text")).trimEnd().split("\n").at(-1);

test.each([
  ["job.R", 'config$spark.executor.memory <- "4g"\nsparkR.session(sparkConfig = list(spark.driver.memory = "2g"))\n'],
  ["main.tf", 'properties = {\n  "spark.executor.cores" = "4"\n}\n'],
  ["submit.go", 'args := []string{"--executor-memory", "4g"}\n'],
  ["Jenkinsfile", "sh 'dask worker tcp://x --nthreads 4'\n"],
  ["App.cs", 'builder.Config("spark.executor.instances", 2);\n'],
  ["options.rs", 'opts.insert("NPU/Ascend910B4/count", 1);\n'],
  [
    "app.yaml",
    "apiVersion: spark.stackable.tech/v1alpha1\nkind: SparkApplication\nspec:\n  executor:\n    replicas: 3\n",
  ],
  ["compute.yaml", "cloud: west\nworker_node_types:\n  - name: gpu\n    instance_type: g5.4xlarge\n"],
  ["site.xml", "<name>spark.executor.memory</name>\n<value>4g</value>\n"],
])("%s holds settings that are not read, and is listed", async (name, text) => {
  const { skipped, summary, findings } = await lintFiles({ [name]: text, ...WORKER });
  expect([skipped.map(({ path }) => path), summary.unverified, findings]).toEqual([[name], 1, []]);
});

test.each([
  ["README.md", "spark-submit --executor-memory 4g app.py\n"],
  ["guide.rst", "spark.executor.memory 4g\n"],
  ["main.go", '// spark.executor.memory=4g\nx := conf.get("spark.executor.memory", "1g")\n'],
  ["keys.go", 'const Memory = "spark.executor.memory"\n'],
])("%s sets nothing, and is not listed", async (name, text) => {
  expect((await lintFiles({ [name]: text, ...WORKER })).skipped).toEqual([]);
});

test("the last line is clean only if nothing is left unchecked", async () => {
  expect(await lastLine({ ...WORKER, ...JOB })).toBe("No problems found.");
  expect(await lastLine({ "go.sh": "spark-submit --master local[2] --driver-memory 2g a.py\n" })).toBe(
    "No problems found.",
  );
  expect(run(project(JOB)).stdout).toMatch(
    /^No errors or warnings\. Not checked: 1 request with no workers \(.*worker file.*\n.*\n.* import -o .*\n$/m,
  );
  expect(await lastLine({ ...WORKER, "a.tf": '"spark.executor.cores" = 4\n' })).toContain("1 skipped file");
});

test("--strict makes each of those an error, which can be suppressed", async () => {
  const files = { ...JOB, "a.tf": '"spark.executor.cores" = 4\n' };
  expect([run(project(files)).status, run(project(files), ["--strict"]).status]).toEqual([0, 1]);
  expect(rulesOf(await lintFiles(files, { strict: true }))).toEqual(["unverified", "unverified"]);
  const excused = {
    "job.json": { ...JOB["job.json"], ignore: ["unverified"] },
    "a.tf": `# resource-lint-disable-file unverified\n${files["a.tf"]}`,
    "old/job.json": { resources: { gpu: 1 } },
    ".resource-lint.yaml": "overrides: [{files: [old], rules: {unverified: off}}]\n",
  };
  for (const strict of [true, false]) expect((await lintFiles(excused, { strict })).findings).toEqual([]);
});

test.each([
  [{ "w.yaml": "resources:\n\tgpu: 1\n", ...JOB }, "1 request (w.yaml does not parse, so mend that file)"],
  [{ "w.yaml": "resources:\n  gpu: ${GPUS}\n", ...JOB }, "cannot be read statically, so state the value as a literal"],
  [
    {
      "w.yaml": "resources:\n  NPU/910B4/count: 1\n",
      "job.json": { "NPU/910B4/HBM": 1000, "NPU/910B4/latency": 1, "NPU/910B4/stream": 1 },
    },
    'pool "w" does not state the HBM of its NPUs, so add that to the pool',
  ],
])("the last line names the reason: %j", async (files, words) => {
  expect(await lastLine(files)).toContain(words);
});

test("a name in the last line stays text", async () => {
  const result = await lintFiles({ "w.yaml": 'name: "<b>##[error]"\nresources:\n  gpu: ${GPUS}\n', ...JOB });
  expect(await format(result, "markdown")).not.toContain("<b>");
  expect(await format(result, "github")).not.toContain("##[");
});

test("a request that is judged in two environments is counted once", async () => {
  const pools = (gpu: string) => ({ "dev/w.yaml": `resources:\n  gpu: ${gpu}\n`, "prod/w.yaml": WORKER["w.yaml"] });
  const twins = JSON.stringify([JOB["job.json"], JOB["job.json"]]);
  const text = await format(await lintFiles({ ...pools("0"), "jobs/twins.json": twins }), "text");
  expect(text).toContain("and 2 requests.\nPlacement: 0 of 2 requests can be placed, 2 only in some clusters.");
  const unknown = await lintFiles({ ...pools("2"), "jobs/job.json": { resources: { gpu: "${N}" } } });
  expect([unknown.requests.length, unknown.summary.unverified]).toEqual([2, 1]);
});

test("a bundle with more targets than the limit says so", async () => {
  const cluster = "{resources: {clusters: {c: {node_type_id: m5.large, num_workers: 1, spark_version: 13.3.x}}}}";
  const targets = Array.from({ length: 101 }, (_, index) => `  t${index}: ${cluster}\n`).join("");
  const { findings } = await lintFiles({ "databricks.yml": `bundle: {name: b}\ntargets:\n${targets}` });
  expect(findings).toMatchObject([{ severity: "warning", message: expect.stringContaining("limit of 100 targets") }]);
});
