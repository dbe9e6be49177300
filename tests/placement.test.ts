import { describe, expect, test } from "vitest";
import { lintFiles, rulesOf, wordsOf } from "./support/project.js";

async function place(pools: string[], request: object) {
  const files = Object.fromEntries(pools.map((text, index) => [`p${index}.yaml`, text]));
  const result = await lintFiles({ ...files, "job.json": request }, { paths: [".", "job.json"] });
  return { ...result.requests[0]!, rules: rulesOf(result), words: wordsOf(result) };
}

describe("request shapes", () => {
  const one = { name: "a", resources: { gpu: 1 } };
  test.each([[one], [[one]], [{ $schema: "x", requests: [one] }], [{ gpu: 1 }]])("%j", async (request) => {
    expect(await place(["resources: {gpu: 2}"], request)).toMatchObject({
      engine: "dask",
      verdict: "feasible",
      capacity: 2,
      rules: [],
    });
  });

  test("YAML under a requests key", async () => {
    const result = await lintFiles({
      "w.yaml": "resources: {gpu: 2}",
      "jobs.yaml": "requests:\n  - resources: {gpu: 0.5}\n",
    });
    expect(result.requests).toMatchObject([{ name: "jobs", line: 2, capacity: 4 }]);
  });

  test("a key of another engine is not dropped in silence", async () => {
    expect(await place(["resources: {gpu: 2}"], { engine: "dask", cpu: 1000 })).toMatchObject({
      verdict: "invalid",
      rules: ["schema"],
    });
  });
});

describe("Dask", () => {
  test.each([
    ["resources: {gpu: 1}", { gpu: 0.05 }, 19],
    ["resources: {gpu: 0.3}", { gpu: 0.1 }, 2],
    ["replicas: 3\nnthreads: 2\nresources: {gpu: 8}", { gpu: 1 }, 6],
    ["resources: {gpu: 0}", { gpu: 0 }, null],
    ["replicas: 0\nadapt: {maximum: 5}\nresources: {gpu: 2}", { gpu: 1 }, 10],
    ["adapt: {minimum: 1}\nresources: {gpu: 2}", { gpu: 1 }, null],
    ["resources: {bytes: 1.0e+300}", { bytes: 1e-9 }, null],
    ["nthreads: 4\nresources: {bytes: 1.0e+300}", { bytes: 1e-9 }, 4],
    ["resources: {__proto__: 4, constructor: 2}", JSON.parse('{"__proto__": 1, "constructor": 1}'), 2],
  ])("%j runs %j %s times at once", async (pool, resources, capacity) => {
    expect(await place([pool], { resources })).toMatchObject({ verdict: "feasible", capacity });
  });

  test("a string on one worker spoils the name everywhere", async () => {
    expect(await place(['resources: {gpu: "1"}', "resources: {gpu: 2}"], { resources: { gpu: 1 } })).toMatchObject({
      verdict: "invalid",
      rules: ["numeric-values"],
    });
  });

  test("a pool that names another engine does not serve it", async () => {
    expect(await place(["engine: spark\nresources: {gpu: 2}"], { resources: { gpu: 1 } })).toMatchObject({
      verdict: "unchecked",
      rules: [],
    });
  });

  test("a broken worker file leaves it unknown", async () => {
    expect(await place(["resources: {gpu: 2", "resources: {ssd: 1}"], { resources: { gpu: 1 } })).toMatchObject({
      verdict: "unknown",
      rules: ["syntax"],
    });
  });

  test.each([
    ["STRICT_PACK", 2, []],
    ["STRICT_PACK", 3, ["unplaceable"]],
    ["STRICT_SPREAD", 3, []],
    ["STRICT_SPREAD", 4, ["unplaceable"]],
  ])("%s of %i on three workers of two cards", async (strategy, replicas, rules) => {
    expect(
      await place(["replicas: 3\nresources: {gpu: 2}"], { resources: { gpu: 1 }, strategy, replicas }),
    ).toMatchObject({ verdict: "feasible", rules });
  });
});

describe("openYuanrong", () => {
  const npu = "resources: {NPU/Ascend910B4/count: 8, NPU/Ascend910B4/HBM: 32768, NPU/Ascend310/count: 2}";
  const slice = (HBM: number, stream: number) => ({
    "NPU/Ascend9.*/HBM": HBM,
    "NPU/Ascend9.*/stream": stream,
    "NPU/Ascend9.*/latency": 50,
  });

  test.each([
    [npu, { "NPU/Ascend910B4/count": 3 }, "feasible", 2],
    [npu, { "NPU/Ascend.*/count": 2 }, "feasible", 5],
    [npu, { "NPU/Ascend.*/count": 9 }, "infeasible", 0],
    [npu, { "NPU/Ascend910B4/count": 0.4 }, "feasible", 16],
    [npu, slice(10_000, 1), "feasible", 24],
    [npu, slice(10_000, 2), "feasible", 8],
    [npu, slice(100, 1), "feasible", 880],
    [npu, slice(40_000, 1), "infeasible", 0],
    [npu, { "NPU/Ascend910B4/count": 5, "NPU/Ascend9.*/count": 4 }, "infeasible", 0],
    ["resources: {NPU/Ascend910/count: 1}", slice(1000, 1), "unknown", null],
    ["resources: {gpu: 2}", { "GPU/.+/count": 1 }, "feasible", 2],
    ["resources: {gpu: 2}", { "GPU/A100/count": 1 }, "unknown", null],
    ["resources: {gpu: 2}", { "GPU/A100/count": 3 }, "infeasible", 0],
    ["resources: {cpu_cores: 4, memory_gb: 1}", { cpu: 1000 }, "feasible", 2],
    [
      "resources: {cpu_num: 4000, memory_num: 8192, shared_memory_num: 4096}",
      { cpu: 300, memory: 1024 },
      "feasible",
      4,
    ],
    ["resources: {cpu_cores: 4, ssd: 1}", { cpu: 300, ssd: 0.1, absent: 0 }, "feasible", 10],
  ])("%s and %j: %s", async (pool, request, verdict, capacity) => {
    expect(await place([pool], request)).toMatchObject({ engine: "yuanrong", verdict, capacity });
  });

  test("a dimension that the pool does not state is named as unchecked", async () => {
    expect((await place(["resources: {cpu_cores: 4}"], { cpu: 1000 })).reasons.join()).toContain(
      "memory was not checked",
    );
  });

  test("cpu: 2 meant as cores", async () => {
    const result = await place(["resources: {cpu: 2}"], { cpu: 1000 });
    expect(result.rules).toEqual(["unplaceable", "suspicious-units"]);
    expect(result.words).toContain("cpu_cores: 2");
  });
});
