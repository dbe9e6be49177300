import { describe, expect, test } from "vitest";
import { lintFiles, lintText, rulesOf, wordsOf } from "./support/project.js";

const NESTED = "distributed:\n  worker:\n    resources:\n      gpu: 2\n";
const JOB = { name: "train", resources: { gpu: 1 } };

describe("shapes", () => {
  test("one pool has defaults for all but its resources", async () => {
    const { pools } = await lintText("pools/a100.yaml", "resources:\n  gpu: 0\n  nvme_storage_tb: 2.5\n");
    const resources = { gpu: 0, nvme_storage_tb: 2.5 };
    expect(pools).toEqual([
      { name: "a100", path: "pools/a100.yaml", line: 1, engine: null, replicas: 1, nthreads: null, resources },
    ]);
  });

  test("a list and several documents give several pools, each at its own line", async () => {
    const text =
      "workers:\n  - &a {name: a, resources: {gpu: 1}}\n  - <<: *a\n    name: b\n    replicas: 3\n---\nresources: {ssd: 1}\n---\n";
    const { pools, findings } = await lintText("all.yaml", text);
    expect(findings).toEqual([]);
    expect(pools.map(({ name, line, replicas, resources }) => [name, line, replicas, resources])).toEqual([
      ["a", 2, 1, { gpu: 1 }],
      ["b", 4, 3, { gpu: 1 }],
      ["all#3", 7, 1, { ssd: 1 }],
    ]);
  });

  test("a written key beats a merged one, and an earlier alias a later one", async () => {
    const text = "x-a: &a {gpu: 1, ssd: 1}\nx-b: &b {gpu: 2, ssd: 2, tpu: 2}\nresources:\n  gpu: 3\n  <<: [*a, *b]\n";
    const { pools, findings } = await lintText("w.yaml", text);
    expect([findings, pools[0]?.resources]).toEqual([[], { gpu: 3, ssd: 1, tpu: 2 }]);
  });

  test("a fault in an anchored block is reported once", async () => {
    const text = 'workers:\n  - resources: &r {gpu: "1"}\n  - resources: *r\n';
    expect(rulesOf(await lintText("w.yaml", text))).toEqual(["numeric-values"]);
  });

  test("version, resources and thresholds stand together", async () => {
    const text =
      "distributed:\n  version: 2\n  \nresources:\n  gpu: 1\n  \nworker:\n  memory:\n    target: 0.6\n    terminate: 0.95\n";
    expect(await lintFiles({ "w.yaml": text })).toMatchObject({ findings: [], files: [{ kind: "worker" }] });
  });
});

test.each([
  ["1.0e+3", 1000],
  ["1.e+3", 1000],
  ["!!float 1e3", 1000],
  ["0x10", 16],
  ["0b11", 3],
  ["1_000", 1000],
  ["+1", 1],
  [".5", 0.5],
  ["010.5", 10.5],
  ["010", 8],
  ["1:30", 90],
  ...["1e3", "1e+3", "1.0e3", "08", "0o10", "0:30", "+.5", "y", "inf", "2024-01-01", "yes", "~", ".nan", "!!str 1"].map(
    (text) => [text, null],
  ),
])("PyYAML reads %s as %s", async (text, amount) => {
  const result = await lintText("w.yaml", `resources:\n  slots: ${text}\n`);
  expect(result.pools[0]?.resources).toEqual({ slots: amount });
  expect(rulesOf(result).includes("numeric-values")).toBe(amount === null);
});

describe("layouts", () => {
  test.each([
    "dask.yaml",
    "conf/distributed.yml",
    "jobqueue.YAML",
    ".config/dask/gpu.yaml",
    "etc/dask/a.yaml",
    ".dask/a.yml",
  ])("%s is native", async (path) => {
    const result = await lintFiles({ [path]: `array: {chunk-size: 1MiB}\n${NESTED}`, "job.json": JOB });
    expect(result).toMatchObject({ findings: [], requests: [{ verdict: "feasible", capacity: 2 }], notes: [] });
  });

  test("the option and the config choose for every file", async () => {
    expect(rulesOf(await lintFiles({ "w.yaml": NESTED }, { daskLayout: "native" }))).toEqual([]);
    expect(rulesOf(await lintFiles({ "w.yaml": NESTED, ".resource-lint.yaml": "daskLayout: native" }))).toEqual([]);
    expect(rulesOf(await lintFiles({ "dask.yaml": NESTED }, { daskLayout: "root" }))).toEqual(["root-level-resources"]);
  });

  test("a request that depends on a misplaced block is invalid, and gets no finding", async () => {
    const result = await lintFiles({ "w.yaml": NESTED, "job.json": JOB });
    expect([rulesOf(result), result.requests[0]?.verdict]).toEqual([["root-level-resources"], "invalid"]);
    expect(wordsOf(result)).toContain("--dask-layout native");
  });

  test("the note about export stands only while no layout is chosen", async () => {
    const files = { "w.yaml": "resources: {gpu: 1}" };
    expect((await lintFiles(files)).notes.join()).toContain("export");
    expect((await lintFiles(files, { daskLayout: "root" })).notes).toEqual([]);
  });

  test("a Dask config without resources is no pool, so it strands no request", async () => {
    const result = await lintFiles({ "dask.yaml": "distributed:\n  worker:\n    daemon: false\n", "job.json": JOB });
    expect(result).toMatchObject({ findings: [], pools: [], requests: [{ verdict: "unchecked" }] });
  });

  test("files in one of Dask's directories add up, so a request that spans them is not refused", async () => {
    const files = {
      "etc/dask/a.yaml": NESTED,
      "etc/dask/b.yaml": NESTED.replace("gpu", "ssd"),
      "job.json": { resources: { gpu: 1, ssd: 1 } },
    };
    expect(await lintFiles(files)).toMatchObject({ findings: [], requests: [{ verdict: "unknown" }] });
  });

  test("a blank worker section is a warning, and resources that are no mapping an error", async () => {
    const severity = async (text: string) =>
      (await lintText("dask.yaml", text)).findings.map((finding) => finding.severity);
    expect(await severity("distributed:\n  worker:\n")).toEqual(["warning"]);
    expect(await severity("distributed:\n  worker:\n    resources: [gpu]\n")).toEqual(["error"]);
  });
});

describe("in a walk", () => {
  test.each([
    ["kustomization.yaml", "resources:\n  - deployment.yaml\n"],
    ["base/k.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nresources: [a.yaml]\n"],
    ["values.yaml", "replicas: 2\nresources:\n  cpu: 1\n  memory: 2\n"],
    ["chart/values-prod.yaml", "worker:\n  replicas: 2\n  resources: {limits: {cpu: 1}}\n"],
    ["workers/prod.yaml", "image: app\nreplicas: 2\nresources:\n  requests: {cpu: 100m}\n"],
    ["sizes.yaml", "resources:\n  cpu: 500m\n  memory: 1Gi\n"],
    ["compose.yaml", "services:\n  w:\n    deploy:\n      resources: {limits: {cpus: 1}}\n"],
    ["azure-pipelines.yml", "trigger: [main]\nresources:\n  repositories: [{repository: a}]\n"],
    ["pipeline.yml", "resources:\n  - name: repo\n    type: git\n"],
    ["sky.yaml", "name: train\nresources:\n  accelerators: A100:8\n  cpus: 4\n"],
    ["profile/config.yaml", "cores: 8\nlatency-wait: 60\nresources:\n  mem_mb: 1000\n"],
    [".github/workflows/dask.yml", "on: push\njobs: {}\n"],
    ["ci/dask.yaml", "name: dask\nchannels: [conda-forge]\ndependencies: [dask]\n"],
    ["train.yaml", "distributed:\n  backend: nccl\nworkers: 4\n"],
    ["broken.yaml", "title: [\nresources:\n  - a\n"],
    ["postman.json", '{"requests": [{"name": "a", "url": "/", "method": "GET"}]}'],
    ["ecs.json", '[{"name": "web", "image": "nginx", "cpu": 256, "memory": 512, "essential": true}]'],
    ["arm.json", '{"$schema": "x", "resources": [{"type": "vm"}]}'],
    ["en.json", '{"resources": {"title": "Resources"}}'],
    ["sizes.json", '{"image": "web", "cpu": 2, "memory": 4}'],
    ["tsconfig.json", '{\n  // comment\n  "compilerOptions": {}\n}'],
    ["limits.yaml", "requests:\n  cpu: 1\n  memory: 2\n"],
  ])("%s is left alone", async (path, text) => {
    expect(await lintFiles({ [path]: text })).toMatchObject({ findings: [], files: [], skipped: [] });
  });

  test.each([
    ["gpu.yaml", "name: a\nreplicas: 2\ncolour: red\nresources:\n  gpu: 1\n", "schema"],
    ["gpu.yaml", "resouces:\n  gpu: 1\n", "root-level-resources"],
    ["gpu.yaml", "resources:\n  gpu: two\n", "numeric-values"],
    ["gpu.yaml", "resources:\n  gpu: 1\n   ssd: 2\n", "syntax"],
    ["workers/a.yaml", "name: [\n", "syntax"],
    ["workers/a.yaml", "name: a\nresources:\n", "schema"],
    ["job.json", '{"requests": [{"name": "a", "resources": {"gpu": 1}', "syntax"],
    ["job.json", '{"request": [{"name": "a", "resources": {"gpu": 1}}]}', "schema"],
    ["jobs.yaml", "requests:\n  - resources: {gpu: 1e-3}\n", "numeric-values"],
  ])("a faulty %s is reported: %j", async (path, text, rule) => {
    expect(rulesOf(await lintFiles({ [path]: text }))).toEqual([rule]);
  });
});
