import { expect, test } from "vitest";
import { lint, simulate } from "../src/index.js";
import { deployment, node, worker, yaml } from "./support/kubernetes.js";
import { type Files, lintFiles, project, read, rulesOf, run } from "./support/project.js";

const pool = (gpu: number) => `resources: {gpu: ${gpu}, cpu_cores: 4, memory_gb: 16}\n`;
const job = (gpu: number, name = "train") => ({ name, resources: { gpu } });
const PROJECT: Files = {
  "workers/a.yaml": pool(1),
  "workers/nodes.yaml": yaml(node("n", { cpu: "4", memory: "16Gi" })),
  "jobs/other.json": job(9, "other"),
  "dask.yaml": "distributed:\n  worker:\n    memory: {target: 7}\n",
};

test.each<[string, Files[string]]>([
  ["jobs/t.json", job(8)],
  ["jobs/t.json", { pool: "b", resources: { gpu: 1 } }],
  ["src/t.py", 'from distributed import Client\nClient("tcp://s:8786").submit(f, resources={"gpu": 8})\n'],
  ["src/t.py", "import ray\nray.init(address='auto')\n@ray.remote(num_cpus=64)\ndef f(): pass\nf.remote()\n"],
  ["conf/spark-defaults.conf", "spark.master spark://m:7077\nspark.executor.cores 64\n"],
  ["bin/t.sh", "spark-submit --master spark://m:7077 --executor-cores 64 app.py\n"],
  ["k8s/t.yaml", yaml(deployment(worker([], { resources: { requests: { cpu: "64" } } })))],
])("%s by itself gets its findings of the whole project, and no others: %j", async (path, content) => {
  const cwd = project({ ...PROJECT, [path]: content });
  const [whole, alone] = [await lint({ cwd }), await lint({ cwd, paths: [path] })];
  expect(rulesOf(alone)).toEqual(["unplaceable"]);
  expect(alone.findings).toEqual(whole.findings.filter((finding) => finding.path === path));
  expect([alone.files, alone.requests]).toMatchObject([[{ path }], [{ path }]]);
});

test("a directory, standard input and a simulation get the workers too", async () => {
  const cwd = project(PROJECT);
  expect(rulesOf(await lint({ cwd, paths: ["jobs"] }))).toEqual(["unplaceable"]);
  const stdin = { content: JSON.stringify(job(1)), filename: "jobs/other.json" };
  expect(await simulate({ cwd, stdin })).toMatchObject({ findings: [], placement: { verdict: "feasible" } });
});

test("pods that no node would take are reported", async () => {
  const files = { ...PROJECT, "t.yaml": yaml(deployment(worker([], {}, { nodeSelector: { zone: "a" } }))) };
  expect(rulesOf(await lintFiles(files, { paths: ["t.yaml"] }))).toEqual(["k8s-no-matching-node"]);
});

test("a directory's pods get everybody's nodes, and not those of a project beside it", async () => {
  const pods = yaml(deployment(worker([], { resources: { requests: { cpu: "64" } } })));
  const rulesWith = async (path: string) =>
    rulesOf(await lintFiles({ "app/t.yaml": pods, [path]: yaml(node("n", { cpu: "4" })) }, { paths: ["app"] }));
  expect([await rulesWith("infra/nodes.yaml"), await rulesWith("shop/nodes.yaml")]).toEqual([["unplaceable"], []]);
});

test("a request keeps its environment", async () => {
  const files = { "dev/a.yaml": pool(8), "prod/a.yaml": pool(1), "prod/jobs/t.json": job(4) };
  expect((await lintFiles(files, { paths: ["prod/jobs/t.json"] })).findings).toMatchObject([{ clusters: ["prod"] }]);
});

test("workers that are given are the only ones, though another request has none", async () => {
  const conf = "spark.master spark://m:7077\nspark.executor.cores 2\n";
  const files = { "a.yaml": `engine: dask\n${pool(1)}`, "b.yaml": pool(8), "t.json": job(4), "s.conf": conf };
  const { requests } = await lintFiles(files, { paths: ["a.yaml", "t.json", "s.conf"] });
  expect(requests.map(({ verdict }) => verdict)).toEqual(["feasible", "infeasible"]);
});

test("ignored workers are not used, and broken ones leave the verdict open", async () => {
  const files = { "t.json": job(4), "old/a.yaml": pool(1), ".resource-lint.yaml": "ignore: [old]\n" };
  const verdictIn = async (all: Files) => (await lintFiles(all, { paths: ["t.json"] })).requests[0]?.verdict;
  expect(await verdictIn(files)).toBe("unchecked");
  expect(await verdictIn({ ...files, "workers.yaml": "resources: {gpu: 1\n" })).toBe("unknown");
});

test("a fix leaves the workers' files alone", () => {
  const text = "resources: {GPU: 8}\n";
  const cwd = project({ "workers.yaml": text, "t.json": { resources: { gpu: 1 } } });
  run(cwd, ["t.json", "--fix", "--unsafe-fixes"]);
  expect(read(cwd, "workers.yaml")).toBe(text);
});
