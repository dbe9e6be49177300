import fc from "fast-check";
import { expect, test } from "vitest";
import { custom, deployment, task, worker, yaml } from "../support/kubernetes.js";
import { mutated } from "../support/mutate.js";
import { lintFiles } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const POD = worker(["--nthreads", "1.5", "--resources", "gpu=2"], { resources: { limits: { memory: "4GB" } } });
const CLUSTER = custom("DaskCluster", "ml", { worker: { spec: POD } });
const OPERATIONS = yaml([
  { op: "add", path: "/spec/worker/spec/containers/0/args/-", value: "--nworkers=x" },
  { op: "move", from: "/spec/worker/spec/containers/0/resources", path: "/spec/worker/spec/a~1b" },
]);
const targets = [{ select: { name: "m.*" }, fieldPaths: ["spec.worker.spec.containers.[name=worker].args.5"] }];

const FILES: Record<string, string> = {
  "base/objects.yaml": yaml(CLUSTER, deployment(POD)),
  "base/kustomization.yaml": yaml({ resources: ["objects.yaml"], images: [{ name: "dask", newTag: "1" }] }),
  "prod/change.yaml": yaml(deployment({ containers: [{ name: "worker", resources: { limits: { cpu: "x" } } }] })),
  "prod/kustomization.yaml": yaml({
    resources: ["../base"],
    namePrefix: "a-",
    replicas: [{ name: "workers", count: 3 }],
    patches: [{ path: "change.yaml" }, { patch: OPERATIONS, target: { kind: "DaskCluster", labelSelector: "!a" } }],
    replacements: [{ source: { kind: "Deployment" }, targets }],
    helmCharts: [{ name: "dask", valuesInline: { worker: { threads_per_worker: 0.5 } } }],
  }),
  "dask/values.yaml": yaml({ worker: { threads_per_worker: 2, resources: { limits: { cpu: 1, memory: "4GB" } } } }),
  "dask/values-dev.yaml": yaml({ worker: { threads_per_worker: null, resources: { limits: { cpu: "500m" } } } }),
  "go.sh":
    "helm install a dask/dask -f dask/values.yaml --set 'worker.extraArgs={--resources,gpu},worker.env[1].name=a' " +
    `--set-json 'worker.resources.limits={"cpu":"1 core"}'\n`,
};

test("damaged layers crash nothing, and every finding stands in its file once", async () => {
  const damage = fc.constantFrom(...Object.keys(FILES)).chain((path) => fc.record({ [path]: mutated([FILES[path]!]) }));
  const property = fc.asyncProperty(damage, async (damaged) => {
    const result = await lintFiles({ ...FILES, ...damaged, "job.json": task({ gpu: 4 }) });
    expectSpansInside(result);
    const keys = result.findings.map(({ path, line, column, message }) => [path, line, column, message].join());
    expect(new Set(keys).size).toBe(keys.length);
  });
  await fc.assert(property, fuzzing(40));
});

test("values give the same pool however they are shared between a base and its overlay", async () => {
  const count = fc.integer({ min: 1, max: 9 });
  const sizes = fc.record({ replicas: count, cpu: count, gpu: count }, { requiredKeys: [] });
  const values = ({ replicas, cpu, gpu }: Record<string, number>) =>
    yaml({ worker: { replicas, resources: { limits: { cpu } }, extraArgs: gpu && ["--resources", `gpu=${gpu}`] } });
  const property = fc.asyncProperty(sizes, sizes, async (base, overlay) => {
    const layered = await lintFiles({ "dask/values.yaml": values(base), "dask/values-prod.yaml": values(overlay) });
    const [whole] = (await lintFiles({ "dask/values.yaml": values({ ...base, ...overlay }) })).pools;
    expect(layered.pools).toEqual([{ ...whole, via: "dask/values-prod.yaml", clusters: ["prod"] }]);
  });
  await fc.assert(property, fuzzing(40));
});
