import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type Files, lintFiles, rulesOf, wordsOf } from "./support/project.js";
import { fuzzing } from "./support/spans.js";

const POOL = { "worker.yaml": "name: gpu\nreplicas: 2\nresources:\n  gpu: 2\n  ssd: 1\n" };

describe("a slip is named", () => {
  test.each([
    ["job.json", "{'name':'t','resources':{'gpu':8}}", "syntax", "double quotes"],
    ["train.json", "{name: 't', resources: {gpu: 8}}", "syntax", "double quotes"],
    ["train.json", '{"name":"t","gpu":8,"replicas":2}', "schema", 'put it under "resources"'],
    ["train.json", '{"name":"t","ssd":1,"replicas":2}', "schema", 'put it under "resources"'],
    ["jobs/a.json", '{"name":"t","image":"x","command":"y","resources":{"gpu":1}}', "schema", "extraKeys"],
    ["train.json", '{"name":"t","resources":[{"gpu":1}]}', "schema", "square brackets"],
    ["train.json", '{"name":"t","resources":[{"name":"gpu","amount":1}]}', "schema", "write a mapping"],
    ["train.json", '{"name":"t","resources":[["gpu",1]]}', "schema", "write a mapping"],
    ["workers/a.yaml", "name: a\nresources:\n\u00a0\u00a0gpu: 2", "root-level-resources", "plain spaces"],
    ["npu.yaml", "resources: {cpu: 192, NPU/Ascend910B4/count: 8}", "wrong-unit", "write 192000"],
    ["spark-defaults.conf", "<<<<<<< HEAD\nspark.executor.cores 2\n=======\n>>>>>>> b\n", "syntax", "merge conflict"],
    ["job.json", '{"name":"t","resources":{"limits":{"nvidia.com/gpu":1}}}', "numeric-values", "Kubernetes"],
    ["all.json", '{"jobs":[{"name":"t","resources":{"gpu":1}}]}', "schema", 'write "requests"'],
    ["all.yaml", "jobs:\n- name: t\n  resources: {gpu: 1}", "schema", 'write "requests"'],
    ["jobs.yaml", "- name: t\n  resources: {gpu: 1}", "schema", '"requests:"'],
    [
      "workers/a.yaml",
      "name: a\nnthreads: 8\nresources:\ngpu: 2",
      "root-level-resources",
      'indent it under "resources"',
    ],
    ["a100.yaml", "resources:\n  gpu: 2\nmemory_gb: 64", "root-level-resources", 'indent it under "resources"'],
    ["a100.yaml", "name: a\nreplicas: 2\ngpu: 2", "root-level-resources", 'add "resources:"'],
    ["a100.yaml", "resources:\n  - gpu: 2", "schema", 'remove each "- "'],
    ["a100.yaml", "resources:\n  gpu:2", "schema", "a space is missing"],
    ["a100.yaml", "resources:\n  ssd: 1\n  gpu:2", "syntax", "a space is missing"],
    ["a100.yaml", "resources:\n  gpu:2\n  ssd: 1", "syntax", "a space is missing"],
    ["a100.yaml", "resources: {ssd: 1, gpu:2}", "numeric-values", "a space is missing"],
    ["a100.yaml", "resources:\n  gpu: 1\n  name: a", "numeric-values", "move it out"],
    ["a100.yaml", "resources:\n<<<<<<< HEAD\n  gpu: 1\n=======\n  gpu: 2\n>>>>>>> b\n", "syntax", "merge conflict"],
    ["pool.yaml", "name: a\nresources:\n  limits:\n    nvidia.com/gpu: 2", "numeric-values", "Kubernetes"],
    ["all.yaml", "pools:\n- name: a\n  resources: {gpu: 1}", "schema", '"workers"'],
    ["all.yaml", "worker:\n- name: a\n  resources: {gpu: 1}", "schema", '"workers"'],
  ])("%s: %j", async (path, text, rule, words) => {
    const result = await lintFiles({ ...POOL, [path]: text, "ok.json": { resources: { gpu: 1 } } });
    expect([...new Set(rulesOf(result))]).toEqual([rule]);
    expect(wordsOf(result)).toContain(words);
  });
});

test.each([
  ["train.json", '{"gpu": 8}'],
  ["train.json", '{"ssd": 1}'],
  ["infer.json", '{"cpu": 1000, "memory": 1024}'],
  ["jobs/a.json", '{"cpu": 1000, "memory": 1024, "image": "x"}'],
  ["workers/a.yaml", "replicas: 2\nresources:\n  limits: {cpu: 1}"],
  ["serve.yaml", "image: x\nresources:\n  gpu: 1"],
  ["sizes.yaml", "small:\n  replicas: 1\n  resources: {gpu: 1}"],
])("%s may be another tool's, so it is skipped until it is named: %j", async (path, text) => {
  const walked = await lintFiles({ ...POOL, [path]: text });
  expect(walked).toMatchObject({ findings: [], skipped: [{ path, reason: expect.stringContaining("name it") }] });
  const named = await lintFiles({ ...POOL, [path]: text }, { paths: [path] });
  expect([named.skipped, rulesOf(named).includes("unrecognized-file")]).toEqual([[], false]);
});

test.each([
  ["jobs/a.json", '{"name": "a", "spec": {"resources": {"gpu": 9}}}'],
  ["jobs/a.json5", "{name: 'a', resources: {gpu: 9}}"],
  ["jobs.jsonc", '{"resources": {"gpu": 9}}'],
  ["workers/a.json", '{"name": "a", "resources": {"gpu": 9}}'],
  ["workers/a.toml", "[resources]\ngpu = 4"],
  ["workers/a.yaml", "name = a\nresources = {gpu = 4}"],
  ["workers/a100", "resources:\n  gpu: 4"],
])("%s is in a form that is not read, so it is listed: %j", async (path, text) => {
  expect(await lintFiles({ ...POOL, [path]: text })).toMatchObject({ findings: [], skipped: [{ path }] });
});

test.each([
  ["jobs/Snakefile.smk", "rule a:\n  resources: gpu=1"],
  ["snake/config.yaml", "resources:\n  mem_mb: 4000\n  runtime: 2h"],
  ["profiles/slurm/config.yaml", "resources:\n  mem_mb: 4000\n  gpu: 1"],
  ["values.yaml", "resources:\n  gpu: 1\nreplicas: 2"],
  ["values-gpu.yaml", "resources:\n  limits: {gpu: 1}"],
  ["sky.yaml", "name: a\nresources:\n  accelerators: A100\n  gpu: 1"],
  ["train.yaml", "gpu: 0\nlr: 0.1\nepochs: 10"],
  ["train.json", '{"model": "resnet", "gpu": 0, "epochs": 10}'],
  ["jobs/nightly.yml", "jobs:\n- job: build\n  steps: []\nresources:\n  repositories: []"],
  ["jobs/etl.json", '{"name": "etl", "schedule": "daily", "retries": 2}'],
  ["tasks/a.json", '{"name": "a", "resources": ["a.png"]}'],
  ["workers/wrangler.yaml", "name: edge\nmain: index.js"],
])("beside a pool, %s is still left alone", async (path, text) => {
  const result = await lintFiles({ ...POOL, [path]: text });
  expect(result).toMatchObject({ findings: [], skipped: [], files: [{ path: "worker.yaml" }] });
});

describe("a mutant keeps its meaning, or gets a finding or a skipped line", () => {
  const amounts = fc.shuffledSubarray(["gpu", "memory_gb", "ssd", "licence"], { minLength: 1 });
  const OFFERS = { "base.yaml": "replicas: 9\nresources: {gpu: 4, memory_gb: 4, ssd: 4, licence: 4}" };

  async function check(path: string, valid: string, mutant: string): Promise<void> {
    const seen = async (text: string) => {
      const { pools, requests, findings, skipped } = await lintFiles({ ...OFFERS, [path]: text });
      const meaning = [pools.map((one) => [one.replicas, one.resources]), requests.map((one) => one.capacity)];
      return { meaning, said: [...findings, ...skipped].some((one) => one.path === path) };
    };
    const [before, after] = [await seen(valid), await seen(mutant)];
    expect(before.said).toBe(false);
    if (!after.said) expect(after.meaning, mutant).toEqual(before.meaning);
  }

  test("of a worker file", async () => {
    const slips = fc.constantFrom<(text: string) => string>(
      (text) => text.replace(/^ +/gm, ""),
      (text) => text.replace(/^ +(\w+: 2\n)$(?!\s*\S)/m, "$1"),
      (text) => text.replace(/^( +)(\w+: 2)$/gm, "$1- $2"),
      (text) => text.replace(/: 2$/gm, "=2"),
      (text) => text.replace(/: 2$/gm, ":2"),
      (text) => text.replace(/: 2$/m, " 2"),
      (text) => text.replace(/^ +/gm, "\t"),
      (text) => text.replace("resources:", "resources"),
      (text) => text.replace("resources:", "resource:"),
      (text) => text.replace("resources:", "Resources:"),
      (text) => text.replace(/ *resources:\n/, "").replace(/^ {2}(\w+: 2)$/gm, "$1"),
      (text) => text.replace(/( *)resources:\n/, "$1resources:\n$1 limits:\n"),
      (text) => text.replace("workers:", "pools:"),
      (text) => text.replace("workers:", "worker:"),
      (text) => text.replace("workers:", "nodes:"),
      (text) => text.replace("workers:\n", ""),
      (text) => text.replace("- ", "  "),
      (text) => `image: x\n${text}`,
      (text) => `owner: me\nteam: us\n${text}`,
    );
    const path = fc.constantFrom("worker.yaml", "workers/a.yml", "a100.yaml", "conf/big.yaml");
    const keys = fc.subarray(["name: a", "replicas: 3", "nthreads: 8"]);
    await fc.assert(
      fc.asyncProperty(path, keys, amounts, fc.boolean(), slips, (file, own, names, listed, slip) => {
        const lines = [...own, "resources:", ...names.map((name) => `  ${name}: 2`)];
        const text = `${listed ? `workers:\n- ${lines.join("\n  ")}` : lines.join("\n")}\n`;
        return check(file, text, slip(text));
      }),
      fuzzing(100),
    );
  });

  test("of a request file", async () => {
    const slips = fc.constantFrom<(text: string) => string>(
      (text) => text.replaceAll('"', "'"),
      (text) => text.replace(/"(\w+)":/g, "$1:"),
      (text) => text.replace(/"(\w+)"/g, "“$1”"),
      (text) => text.replace(":2}", ":2,}"),
      (text) => text.slice(0, -1),
      (text) => `// a job\n${text}`,
      (text) => text.replace(/"resources":(\{.*?\})/, '"resources":[$1]'),
      (text) => text.replace(/"resources":\{(.*?)\}/, "$1"),
      (text) => text.replace(/"resources":(\{.*?\})/, '"resources":{"limits":$1}'),
      (text) => text.replace(/"resources":\{"(\w+)".*?\}/, '"resources":"$1=2"'),
      (text) => text.replace(/"resources":\{"(\w+)".*?\}/, '"resources":["$1"]'),
      (text) => text.replace('"resources"', '"resource"'),
      (text) => text.replace('"resources"', '"needs"'),
      (text) => text.replace('"requests"', '"jobs"'),
      (text) => text.replace('"requests"', '"request"'),
      (text) => text.replace('"requests"', '"items"'),
      (text) => text.replace(/\[(.*)\]\}$/, "$1}"),
      (text) => text.replace(/\[(.*)\]\}$/, '{"a":$1}}'),
      (text) => text.replace('"resources"', '"image":"x","command":"y","resources"'),
    );
    const path = fc.constantFrom("job.json", "jobs/a.json", "requests.json", "train.json");
    const keys = fc.constantFrom({}, { name: "a" }, { name: "a", replicas: 3 });
    const wrap = fc.constantFrom<(request: object) => object>(
      (one) => one,
      (one) => [one],
      (one) => ({ requests: [one] }),
    );
    await fc.assert(
      fc.asyncProperty(path, keys, amounts, wrap, slips, (file, own, names, around, slip) => {
        const text = JSON.stringify(around({ ...own, resources: Object.fromEntries(names.map((name) => [name, 2])) }));
        return check(file, text, slip(text));
      }),
      fuzzing(100),
    );
  });
});

describe("a user's own keys", () => {
  const files: Files = {
    "a100.yaml": "image: x\ndescription: d\nx-a: 1\nadapt: {maximum: 2, team: a}\nresources: {gpu: 1, team: 3}",
    "train.json": { image: "x", command: ["y"], "x-b": {}, description: "d", resources: { gpu: 1, team: 3 } },
  };

  test("are accepted once the config lists them, and stay resources under resources", async () => {
    const result = await lintFiles({ ...files, ".resource-lint.yaml": "extraKeys: [image, command, team, resources]" });
    expect(result).toMatchObject({ findings: [], skipped: [], requests: [{ verdict: "feasible", capacity: 2 }] });
    expect(result.pools[0]?.resources).toEqual({ gpu: 1, team: 3 });
  });

  test("in a bare map, a number is still a resource", async () => {
    const requests = [{ pool: 3 }, { cost: 1, description: 2 }, { cost: 1, description: "d" }];
    const files = { "w.yaml": "resources: {pool: 2, cost: 1, description: 1}", "r.json": { requests } };
    const result = await lintFiles(files, { paths: Object.keys(files) });
    expect(result.requests.map(({ verdict }) => verdict)).toEqual(["infeasible", "infeasible", "feasible"]);
  });
});

describe.each(["{{X}}", "{{ x.y }}", "{X}", "${X}", "__X__", '"{{X}}"', '"${X}"'])("the placeholder %s", (mark) => {
  const verdicts = async (files: Files) => {
    const result = await lintFiles(files);
    return [...rulesOf(result), ...result.skipped, ...result.requests.map(({ verdict }) => verdict)];
  };

  test("in a worker file leaves the other values known", async () => {
    const worker = `name: ${mark}\nreplicas: ${mark}\nadapt:\n  maximum: ${mark}\n  startup: ${mark}\nworker:\n  memory:\n    spill: ${mark}\nresources:\n  gpu: ${mark}\n  ssd: 1\n`;
    const requests = [{ gpu: 1 }, { ssd: 1 }, { ssd: 2 }].map((resources) => ({ resources }));
    const expected = ["unplaceable", "unknown", "feasible", "infeasible"];
    expect(await verdicts({ "a.yaml": worker, "r.json": { requests } })).toEqual(expected);
  });

  test("in a Dask config is no error", async () => {
    const config = `distributed:\n  worker:\n    memory:\n      target: ${mark}\n    resources:\n      gpu: ${mark}\n`;
    expect(await verdicts({ "dask.yaml": config, "r.json": { resources: { gpu: 1 } } })).toEqual(["unknown"]);
  });

  test("in a jobqueue config leaves the other values checked", async () => {
    const config = `jobqueue:\n  slurm:\n    cores: ${mark}\n    memory: ${mark}\n    processes: 0\n`;
    expect(await verdicts({ "jobqueue.yaml": config })).toEqual(["dask-jobqueue-values"]);
  });

  // `${X}` is MPAS-Analysis's own way to name another option.
  test.skipIf(mark.includes("$"))("in an MPAS-Analysis config leaves the other values checked", async () => {
    const config = `[execute]\nparallelTaskCount = ${mark}\n[regionalTSDiagrams]\ndaskThreads = many\n`;
    expect(await verdicts({ "run.cfg": config })).toEqual(["mpas-type", "unknown", "unknown"]);
  });

  test("in a request file leaves the other values known", async () => {
    const requests = [
      `{"resources": {"gpu": ${mark}}}`,
      `{"resources": {"gpu": ${mark}, "ssd": 2}}`,
      `{"replicas": ${mark}, "resources": {"gpu": 1}}`,
      `{"cpu": ${mark}}`,
      `{"executor": {"cores": ${mark}}, "task": {"cpus": 2}}`,
      `{"engine": ${mark}, "resources": {"gpu": 9}}`,
    ];
    const files = {
      "a.yaml": "resources: {gpu: 2, ssd: 1, cpu_cores: 4}",
      "r.json": `{"requests": [${requests.join()}]}`,
    };
    expect(await verdicts(files)).toEqual([
      "unplaceable",
      "unknown",
      "infeasible",
      "feasible",
      "unknown",
      "unknown",
      "unknown",
    ]);
  });
});

test.each([
  ["spark-defaults.conf", "spark.executor.memory=heap_goes_here", 'sed "s/heap_goes_here/$1/" spark-defaults.conf'],
  ["spark-defaults.conf", "spark.executor.memory HEAPg", 'sed -i -e "s|HEAP|$1|g" "$CONF"'],
  [
    "w.yaml",
    "replicas: 2\nresources:\n  gpu: GPU_COUNT",
    `python -c 'print(open("w.yaml").read().replace("GPU_COUNT", "2"))'`,
  ],
  ["job.json", '{"name": "a", "resources": {"gpu": "GPU_COUNT"}}', "perl -pe s/GPU_COUNT/2/ job.json"],
])("a bare word in %s is an error, unless a script replaces it", async (path, text, script) => {
  expect((await lintFiles({ [path]: text, "notes.md": text })).summary.errors).toBe(1);
  expect(await lintFiles({ [path]: text, "fill.sh": script })).toMatchObject({ findings: [], files: [{ path }] });
});

test("a placeholder in a resource's name leaves a miss unknown", async () => {
  const files = { "a.yaml": "resources:\n  NPU/${MODEL}/count: 8", "r.json": { "NPU/Ascend9.{2}/count": 1 } };
  expect(await lintFiles(files)).toMatchObject({ findings: [], requests: [{ verdict: "unknown" }] });
});

describe("advice", () => {
  const CARDS = "resources: {cpu_cores: 8, memory_gb: 64, NPU/Ascend910B4/count: 8}";
  test.each([
    [CARDS, '{"name": "a", "cpu": "500m"}', "write 500", '{"cpu": 500}'],
    [CARDS, '{"name": "a", "memory": "4Gi"}', "write 4096", '{"memory": 4096}'],
    [CARDS, '{"custom_resources": {"NPU": 1}}', '"NPU/Ascend910B4/count"', '{"NPU/Ascend910B4/count": 1}'],
    [
      CARDS,
      '{"custom_resources": {"huawei.com/Ascend910": 1}}',
      '"NPU/Ascend910B4/count"',
      '{"NPU/Ascend910B4/count": 1}',
    ],
    [CARDS, '{"bundles": [{"cpu": 1000}]}', '"CPU"', '{"bundles": [{"CPU": 1000}]}'],
  ])("on %s, %s is told %s", async (worker, before, advice, after) => {
    const check = (text: string) =>
      lintFiles({ "w.yaml": worker, "job.json": text }, { paths: ["w.yaml", "job.json"] });
    for (const { help } of (await check(before)).findings) expect(help).toContain(advice);
    expect(rulesOf(await check(before))).not.toEqual([]);
    expect(await check(after)).toMatchObject({ findings: [], requests: [{ verdict: "feasible" }] });
  });

  test.each([
    ["GPU", "gpu"],
    ["local-ssd", "local_ssd"],
  ])("a pool's %s and a request's %s are mended the same way", async (offered, asked) => {
    const { findings } = await lintFiles({
      "w.yaml": `resources: {${offered}: 1}`,
      "r.json": { resources: { [asked]: 1 } },
    });
    expect(findings.map(({ help }) => help.includes(`write "${asked}"`))).toEqual([true, true]);
  });

  test("our own durations may have several units", async () => {
    const files = {
      "w.yaml": "adapt: {maximum: 1, startup: 1m30s}\nresources: {gpu: 1}",
      "r.json": { at: "1h 5m", duration: "1h30m", resources: { gpu: 1 } },
    };
    expect(rulesOf(await lintFiles(files))).toEqual([]);
  });
});

test.each([
  ["w.yaml", "resources:\n  ssd: 1\n  ssd: 1", 0],
  ["w.yaml", "resources:\n  ssd: 1\n  ssd: 2", 1],
  ["w.yaml", "description: a\ndescription: b\nresources: {ssd: 1}", 0],
  ["dask.yaml", "distributed:\n  worker:\n    resources: {ssd: 1, ssd: 2}", 1],
  ["dask.yaml", "distributed:\n  worker:\n    daemon: true\n    daemon: false", 0],
  ["dask.yaml", "distributed:\n  admin: {log-length: 1}\n  admin: {pdb-on-err: true}", 1],
  ["spark-defaults.conf", "spark.executor.memory 2g\nspark.ui.enabled false\nspark.ui.enabled true", 0],
  ["spark-defaults.conf", "spark.executor.memory 2g\nspark.executor.memory 2g", 0],
  ["spark-defaults.conf", "spark.executor.memory 2g\nspark.executor.memory 4g", 1],
])("repeated keys in %s: %j", async (path, text, count) => {
  expect(rulesOf(await lintFiles({ [path]: text }))).toEqual(Array(count).fill("duplicate-key"));
});

test("the note on Dask's layout is not for other engines' runs", async () => {
  const notes = async (job: object) => (await lintFiles({ ...POOL, "job.json": job })).notes.join();
  expect(await notes({ resources: { gpu: 1 } })).toContain("export");
  expect(await notes({ custom_resources: { ssd: 1 } })).not.toContain("export");
});

test.each([
  [["workers/a.yaml", "workers/b.yaml"], "name: gpu\nresources: {gpu: 1}", 1],
  [["dev/a.yaml", "prod/a.yaml", "a.yaml"], "name: gpu\nresources: {gpu: 1}", 0],
  [["gpu-dev.yaml", "gpu-prod.yaml"], "name: gpu\nresources: {gpu: 1}", 0],
  [["vision/a.yaml", "speech/a.yaml"], "name: gpu\nresources: {gpu: 1}", 0],
  [["workers/gpu.yaml", "pools/gpu.yaml"], "resources: {gpu: 1}", 0],
  [["jobs/a.json", "jobs/b.json"], '{"name": "t", "resources": {"gpu": 1}}', 1],
  [["vision/a.json", "speech/a.json"], '{"name": "t", "resources": {"gpu": 1}}', 0],
])("repeated names in %j", async (paths, text, count) => {
  const result = await lintFiles(Object.fromEntries(paths.map((path) => [path, text])));
  expect(rulesOf(result)).toEqual(Array(count).fill("duplicate-name"));
});
