import { expect, test } from "vitest";
import { list, node, yaml } from "./support/kubernetes.js";
import { lintFiles, rulesOf } from "./support/project.js";

const HALF = { resources: { limits: { cpu: "500m" } } };

function values(worker: object, groups?: object[]) {
  return yaml({ jupyter: { enabled: false }, worker, additional_worker_groups: groups });
}

test.each([
  [{}, null],
  [{ resources: { limits: { cpu: 4 } } }, 4],
  [{ resources: { limits: { "nvidia.com/gpu": 1 } } }, 1],
  [{ ...HALF, threads_per_worker: 2 }, 2],
  [{ ...HALF, extraArgs: ["--nthreads", "3"] }, 3],
])("the threads of %j", async (worker, nthreads) => {
  const result = await lintFiles({ "values.yaml": values(worker) });
  expect(result).toMatchObject({ findings: [], pools: [{ name: "worker", replicas: 3, nthreads }] });
});

test("groups inherit deeply, and an inherited fault is reported once", async () => {
  const worker = { replicas: 2, extraArgs: ["--resources", "GPU=1"], ...HALF };
  const groups = [
    { name: "big", resources: { limits: { cpu: 8 } } },
    { name: "same", resources: { limits: { memory: "1Gi" } } },
  ];
  const result = await lintFiles({ "values.yaml": values(worker, groups) });
  expect(rulesOf(result)).toEqual(["dask-worker-values"]);
  expect(result.pools[1]).toMatchObject({ name: "big", replicas: 2, nthreads: 8, resources: { GPU: 1 } });
});

test("the pods must fit the nodes", async () => {
  const nodes = list(node("a", { cpu: "4", memory: "6Gi" }));
  const result = await lintFiles({
    "values.yaml": values({ resources: { limits: { memory: "7G" } } }),
    "nodes.json": nodes,
  });
  expect(rulesOf(result)).toEqual(["unplaceable"]);
});

test.each([
  [{ dask: { worker: HALF } }, true],
  [{ scheduler: { replicas: 1 }, worker: HALF }, true],
  [{ worker: { ...HALF, image: { repository: "ghcr.io/dask/dask" } } }, true],
  [{ worker: HALF }, false],
  [{ scheduler: {}, worker: { ...HALF, image: { repository: "celery" } } }, false],
  [{ web: {}, scheduler: {}, worker: { ...HALF, replicaCount: 2 } }, false],
  [{ image: { repository: "daskdev/dask" }, worker: HALF }, false],
])("whether a walk takes %j for the chart's", async (content, ours) => {
  expect(rulesOf(await lintFiles({ "values.yaml": yaml(content) }))).toEqual(ours ? ["dask-worker-values"] : []);
});

test("a file that is named needs only the chart's shape", async () => {
  const result = await lintFiles({ "values.yaml": yaml({ worker: HALF }) }, { paths: ["values.yaml"] });
  expect(rulesOf(result)).toEqual(["dask-worker-values"]);
});
