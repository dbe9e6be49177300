import { describe, expect, test } from "vitest";
import { deployment, task, worker, yaml } from "./support/kubernetes.js";
import { lintFiles, rulesOf, wordsOf } from "./support/project.js";

const RESOURCES = "DASK_DISTRIBUTED__WORKER__RESOURCES";

function launch(args: string[], container: object = {}, asked: object = { GPU: 1 }) {
  return lintFiles({ "workers.yaml": yaml(deployment(worker(args, container))), "jobs.json": task(asked) });
}

describe("processes and threads", () => {
  test.each([
    [[], "6", 1, 6],
    [[], "1500m", 1, 2],
    [["--nworkers", "4"], "6", 4, 1],
    [["--nworkers", "4"], "2", 4, 2],
    [["--nworkers=auto", "--nthreads", "9"], "24", 6, 4],
    [["--nworkers", "-1"], "3", 3, 1],
    [["--nthreads", "1", "--nthreads", "5"], "2", 1, 5],
    [["--nworkers", "2"], undefined, 2, null],
    [["--nworkers", "auto"], undefined, null, null],
  ])("%j with a CPU limit of %s", async (args, cpu, replicas, nthreads) => {
    const { pools } = await launch(args, { resources: { limits: { cpu } } });
    expect(pools).toMatchObject([{ replicas, nthreads, engine: "dask" }]);
  });

  test("dask-cuda starts a process for each GPU, and its own options pass", async () => {
    const args = ["dask", "cuda", "worker", "--rmm-pool-size", "10GB", "--resources", "GPU=1"];
    const result = await launch([], { args, resources: { limits: { "nvidia.com/gpu": 4 } } });
    expect(result).toMatchObject({ findings: [], pools: [{ replicas: 4, nthreads: 1 }], requests: [{ capacity: 4 }] });
  });
});

describe("resources", () => {
  test("every process gets the whole of --resources, read as Python reads numbers", async () => {
    const result = await launch(["--nworkers", "2", "--nthreads", "8", "--resources", "GPU=2, a.b/c=010 MEM=1_0e9"]);
    expect(result.pools[0]?.resources).toEqual({ GPU: 2, "a.b/c": 10, MEM: 1e10 });
    expect(result.requests[0]?.capacity).toBe(4);
  });

  test("a dict keeps its case, and an empty flag falls back to it", async () => {
    const result = await launch(["--resources", ""], { env: [{ name: RESOURCES, value: "{'GPU': 1, 'ssd': 2.5,}" }] });
    expect(result).toMatchObject({ findings: [], pools: [{ resources: { GPU: 1, ssd: 2.5 } }] });
  });

  test("an unplaceable request points at the lower-cased variable", async () => {
    const result = await launch([], { env: [{ name: `${RESOURCES}__LICENSE`, value: "1" }] }, { LICENSE: 1 });
    expect(rulesOf(result)).toEqual(["unplaceable", "dask-env-lowercased"]);
    expect(result.findings[0]?.related[0]?.message).toContain("lower-cases");
  });

  test("a device limit is pointed out, unless the name is only misspelt", async () => {
    const limited = { resources: { limits: { "nvidia.com/gpu": 1 } } };
    expect(wordsOf(await launch([], limited))).toContain("nvidia.com/gpu limit is not a Dask resource");
    expect(wordsOf(await launch(["--resources", "gpu=1"], limited))).toContain('ask for "gpu"');
  });

  test.each([
    ["envFrom", [], { envFrom: [{ configMapRef: { name: "dask" } }] }],
    ["valueFrom", [], { env: [{ name: RESOURCES, valueFrom: { secretKeyRef: { name: "a", key: "b" } } }] }],
    ["a mounted config", [], { volumeMounts: [{ name: "config", mountPath: "/etc/dask" }] }],
    ["DASK_CONFIG", [], { env: [{ name: "DASK_CONFIG", value: "/config" }] }],
    ["a preload", ["--resources", "ssd=1", "--preload", "setup.py"], {}],
    ["an unknown amount", ["--resources", "GPU=$(CARDS)"], {}],
    ["unknown arguments", [], { command: ["sh", "-c"], args: ["dask worker $SCHEDULER $EXTRA"] }],
  ])("%s leaves the verdict unknown", async (_, args, container) => {
    expect(await launch(args, container)).toMatchObject({ findings: [], requests: [{ verdict: "unknown" }] });
  });

  test.each([
    ["--resources beside envFrom", ["--resources", "ssd=1"], { envFrom: [{ configMapRef: { name: "dask" } }] }],
    ["an unrelated valueFrom", [], { env: [{ name: "TOKEN", valueFrom: { secretKeyRef: { name: "a", key: "b" } } }] }],
    ["an unknown name and address", ["$(ADDRESS)", "--name", "$(DASK_WORKER_NAME)"], {}],
  ])("%s leaves no doubt", async (_, args, container) => {
    expect(rulesOf(await launch(args, container))).toEqual(["unplaceable"]);
  });

  test.each([
    [["--resources", "GPU=4GB"], {}, "dask-resources-flag"],
    [["--resources GPU=1"], {}, "dask-worker-arguments"],
    [["--resources", "ssd=1", "GPU=1"], {}, "dask-worker-arguments"],
    [["--resources", "GPU=nan"], {}, "numeric-values"],
    [[], { env: [{ name: RESOURCES, value: `{"GPU": "1"}` }] }, "numeric-values"],
  ])("%j %j has one finding and makes the request invalid", async (args, container, rule) => {
    const result = await launch(args, container);
    expect(rulesOf(result)).toEqual([rule]);
    expect(result.requests[0]?.verdict).toBe("invalid");
  });
});

test.each([
  [["--memory-limit", "-1"], "dask-memory-limit-unit"],
  [["--memory-limit", "1Ei"], "dask-worker-values"],
  [["--nworkers", "0"], "dask-worker-values"],
  [["scheduler:8786", "--", "--nthreads", "4"], "dask-worker-arguments"],
  [["--nthreads"], "dask-worker-arguments"],
  [["--dashboard=true"], "dask-worker-arguments"],
  [["--contact-address", "tcp://worker:9000"], "dask-worker-arguments"],
])("the worker refuses %j", async (args, rule) => {
  expect(rulesOf(await launch(["--resources", "GPU=1", ...args]))).toEqual([rule]);
});

test.each([
  [["--resources", "GPU=yes,GPU=nan,GPU=2"], "{}"],
  [[], `{"GPU": "yes", "GPU": None, "GPU": 2}`],
])("only the last amount of a name is read: %j %s", async (args, value) => {
  const result = await launch(args, { env: [{ name: RESOURCES, value }] });
  expect(rulesOf(result)).toEqual(["dask-resources-replaced", "dask-resources-replaced"]);
  expect(result.pools[0]?.resources).toEqual({ GPU: 2 });
});

test("twins in a dict fold into the first", async () => {
  const result = await launch([], { env: [{ name: RESOURCES, value: `{"a_b": 2.5, "a-b": 1}` }] }, { a_b: 1 });
  expect(rulesOf(result)).toEqual(["dask-resources-replaced"]);
  expect(result.pools[0]?.resources).toEqual({ a_b: 2.5 });
});
