import { execFileSync } from "node:child_process";
import { chmodSync, lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fix, lint, type LintResult } from "../src/index.js";
import { type Files, project, read, run } from "./support/project.js";
import { fuzzing } from "./support/spans.js";

async function fixed(files: Files, unsafe = false): Promise<Record<string, string>> {
  const cwd = project(files);
  await fix({ cwd, unsafe, paths: Object.keys(files) });
  return Object.fromEntries(Object.keys(files).map((path) => [path, read(cwd, path)]));
}

describe("safe fixes", () => {
  test.each([
    ['gpu: "2"  # two', "gpu: 2  # two"],
    ["memory_gb: '64GB'", "memory_gb: 64"],
    ["memory_gb: 64 G", "memory_gb: 64"],
    ["bytes: 100e9", "bytes: 100.0e+9"],
    ['slots: "010"', "slots: 10"],
    ...[
      "memory_gb: 512MB",
      "memory_gb: 64GiB",
      "memory: 64GB",
      "gpu: yes",
      "gpu: 1,000",
      "gpu: !!str 2",
      'gpu: &n "2"',
      "GPU-a: 1",
    ].map((line) => [line, line]),
  ])("%s becomes %s", async (before, after) => {
    expect(await fixed({ "w.yaml": `resources:\n  ${before}\n` })).toEqual({ "w.yaml": `resources:\n  ${after}\n` });
  });

  test("chip patterns and amounts in JSON", async () => {
    const before = '[{"NPU/^Ascend9.*/count": "1"}, {"NPU/Ascend310|Ascend910/count": 1}]';
    expect(await fixed({ "r.json": before })).toEqual({
      "r.json": '[{"NPU/Ascend9.*/count": 1}, {"NPU/(Ascend310|Ascend910)/count": 1}]',
    });
  });
});

describe("renames", () => {
  test("change every worker and request together, keeping quotes", async () => {
    const files = {
      "a.yaml": "resources: {'Memory-GB': 1}",
      "b.yaml": "resources:\n  Memory-GB: 2",
      "r.json": '{"resources": {"Memory-GB": 1}}',
    };
    expect(await fixed(files, true)).toEqual({
      "a.yaml": "resources: {'memory_gb': 1}",
      "b.yaml": "resources:\n  memory_gb: 2",
      "r.json": '{"resources": {"memory_gb": 1}}',
    });
  });

  test("bring pools that spell a name otherwise into line, whatever their comments say", async () => {
    const pools = (...names) =>
      Object.fromEntries(names.map((name, index) => [`w${index}.yaml`, `# A GPU node\nresources: {${name}: 1}`]));
    expect(await fixed(pools("gpu", "GPU", "Gpu", "gpus"), true)).toEqual(pools("gpu", "gpu", "gpu", "gpu"));
  });

  test.each([
    [{ "a.yaml": "resources: {a-b: 1, a_b: 2}" }],
    [{ "a.yaml": "resources: {GPU: 1}", "b.yaml": "resources: {gpu: 2}", "job.go": 'need("GPU")' }],
    [{ "a.yaml": "resources: {licence: 1}", "b.yaml": "resources: {license: 2}" }],
    [{ "a.yaml": "resources: {a-b: 1, a b: 2}" }],
    [{ "a.yaml": "resources: {1-0: 1}" }],
    [{ "a.yaml": "resources: {GPU: 1}", "r.json": '{"resources": {"\\u0047PU": 1}}' }],
    [{ "a.yaml": "resources: {GPU: 1}", "r.json": '{"resources": {"GPU": 1, "gpu": 1}}' }],
  ])("are not made in %j", async (files) => {
    expect(await fixed(files, true)).toEqual(files);
  });
});

test.each([
  [
    "w.yaml",
    "# top\ndistributed:\n  worker: # why\n    resources: # what\n      gpu: 2 # two\n",
    "# top\n# why\nresources: # what\n  gpu: 2 # two\n",
  ],
  [
    "w.yaml",
    "distributed:\n  worker:\n    resources:\n      gpu: 2\n  version: 2\nname: a",
    "distributed:\n  version: 2\nresources:\n  gpu: 2\nname: a",
  ],
  [
    "w.yaml",
    "worker:\r\n  memory: {}\r\n  resources: {gpu: 2}\r\n",
    "worker:\r\n  memory: {}\r\nresources: {gpu: 2}\r\n",
  ],
  ["w.yaml", "workers:\n  - worker:\n      resources:\n        gpu: 2\n", "workers:\n  - resources:\n      gpu: 2\n"],
  ["w.yaml", "custom_resources:\n  gpu: 2\n", "resources:\n  gpu: 2\n"],
  ["dask.yaml", "name: a\nresources:\n  gpu: 2\n", "name: a\ndistributed:\n  worker:\n    resources:\n      gpu: 2\n"],
  [
    "dask.yaml",
    "resources:\n  gpu: 2\ndistributed:\n    version: 2\n",
    "distributed:\n    version: 2\n    worker:\n      resources:\n        gpu: 2\n",
  ],
  [
    "dask.yaml",
    "distributed:\n  Worker:\n    resources:\n      gpu: 2\n",
    "distributed:\n  worker:\n    resources:\n      gpu: 2\n",
  ],
  ["dask.yaml", "distributed.worker.resources:\n  gpu: 2\n", "distributed:\n  worker:\n    resources:\n      gpu: 2\n"],
  [
    "w.yaml",
    "resources: {gpu: 1}\nworker:\n  resources: {gpu: 2}\n",
    "resources: {gpu: 1}\nworker:\n  resources: {gpu: 2}\n",
  ],
])("moving the block in %s: %j", async (path, before, after) => {
  expect(await fixed({ [path]: before })).toEqual({ [path]: before });
  expect(await fixed({ [path]: before }, true)).toEqual({ [path]: after });
});

describe("the command", () => {
  const before = '\ufeffresources:\r\n  gpu: "2" # é\r\n  ssd: 1';
  const after = "\ufeffresources:\r\n  gpu: 2 # é\r\n  ssd: 1";

  test("keeps the byte-order mark, line ends, mode and link, and leaves nothing behind", () => {
    const cwd = project({ "real/w.yaml": before });
    chmodSync(join(cwd, "real/w.yaml"), 0o640);
    symlinkSync("real/w.yaml", join(cwd, "link.yaml"));
    expect(run(cwd, ["link.yaml", "--fix"]).status).toBe(0);
    expect([read(cwd, "real/w.yaml"), statSync(join(cwd, "real/w.yaml")).mode & 0o777]).toEqual([after, 0o640]);
    expect([lstatSync(join(cwd, "link.yaml")).isSymbolicLink(), readdirSync(join(cwd, "real"))]).toEqual([
      true,
      ["w.yaml"],
    ]);
  });

  test("--diff writes nothing, and prints a patch that applies", () => {
    const cwd = project({ "w.yaml": before });
    const { stdout, status } = run(cwd, ["--diff"]);
    expect([status, read(cwd, "w.yaml")]).toEqual([1, before]);
    execFileSync("git", ["apply", "--whitespace=nowarn"], { cwd, input: stdout });
    expect(read(cwd, "w.yaml")).toBe(after);
  });

  test("a suppressed finding is not fixed", async () => {
    const files = { "w.yaml": 'resources:\n  gpu: "2" # resource-lint-disable-line numeric-values\n' };
    expect(await fixed(files)).toEqual(files);
  });
});

test("fixing twice equals fixing once, and no fix adds an error", async () => {
  const name = fc.constantFrom("gpu", "GPU", "memory_gb", "memory-gb", "Memory GB", "ssd", "on-call", "NPU/A/count");
  const amount = fc.constantFrom("1", "2.5", '"2"', '"64GB"', '"1e3"', "1e3", "true", "-1", '"x"');
  const pairs = fc.array(fc.tuple(name, amount), { minLength: 1, maxLength: 4 });
  const parents = fc.constantFrom(
    ["resources"],
    ["custom_resources"],
    ["worker", "resources"],
    ["distributed", "worker", "resources"],
    ["distributed", "resources"],
  );
  const worker = fc
    .tuple(parents, pairs, fc.constantFrom("", "name: a # n\n", "nthreads: 2\n"), fc.constantFrom("\n", "\r\n"))
    .map(([keys, entries, extra, end]) => {
      const lines = [
        ...keys.map((key, depth) => `${"  ".repeat(depth)}${key}: # ${key}`),
        ...entries.map(([key, value]) => `${"  ".repeat(keys.length)}${key}: ${value}`),
      ];
      return `${lines.join("\n")}\n${extra}`.replaceAll("\n", end);
    });
  const request = pairs.map(
    (entries) => `{"engine": "dask", "resources": {${entries.map(([key, value]) => `"${key}": ${value}`).join(", ")}}}`,
  );
  // A request that was invalid gets its verdict once it is mended, and that verdict may be bad news.
  const errors = ({ findings }: LintResult) =>
    findings.filter(({ severity, rule }) => severity === "error" && rule !== "unplaceable").length;
  await fc.assert(
    fc.asyncProperty(worker, worker, request, fc.boolean(), async (root, native, job, unsafe) => {
      const cwd = project({ "w.yaml": root, "dask.yaml": native, "job.json": job });
      const original = await lint({ cwd });
      const once = await fix({ cwd, unsafe });
      expect((await fix({ cwd, unsafe })).changes).toEqual([]);
      expect(errors(once.result)).toBeLessThanOrEqual(errors(original));
      if (original.requests[0]?.verdict === "feasible") expect(once.result.requests[0]?.verdict).not.toBe("infeasible");
      for (const { before, after } of once.changes)
        expect(after.match(/#.*/g)?.sort()).toEqual(before.match(/#.*/g)?.sort());
    }),
    fuzzing(50),
  );
});
