import { describe, expect, test } from "vitest";
import { lint } from "../src/index.js";
import { put, repository } from "./support/git.js";
import { custom, deployment, list, node, task, worker, yaml } from "./support/kubernetes.js";
import { type Files, lintFiles, project, read, rulesOf, run } from "./support/project.js";

const pod = (gpus: number, container: object = {}) => worker(["--resources", `gpu=${gpus}`], container);
const cluster = (gpus = 2, container: object = {}) =>
  custom("DaskCluster", "ml", { worker: { replicas: 2, spec: pod(gpus, container) } });
const patch = (stated: object) => ({ ...cluster(), spec: { worker: stated } });
const base = (...objects: object[]): Files => ({
  "base/objects.yaml": yaml(...objects),
  "base/kustomization.yaml": yaml({ resources: ["objects.yaml"] }),
});
const overlay = (name: string, fields: object = {}, files: Files = {}): Files => ({
  [`overlays/${name}/kustomization.yaml`]: yaml({ resources: ["../../base"], ...fields }),
  ...Object.fromEntries(Object.entries(files).map(([path, text]) => [`overlays/${name}/${path}`, text])),
});
const patched = (name: string, object: object): Files =>
  overlay(name, { patches: [{ path: "change.yaml" }] }, { "change.yaml": yaml(object) });
const operation = (path: string, value: unknown, kind = "DaskCluster") => ({
  target: { kind },
  patch: yaml([{ op: "replace", path, value }]),
});

describe("patches", () => {
  const TEN = yaml(patch({ replicas: 10 }));
  const OPERATIONS = [{ op: "replace", path: "/spec/worker/replicas", value: 10 }];
  const target = { group: "kubernetes.dask.org", version: "v1", kind: "DaskCluster", name: "m." };
  const transformer = { apiVersion: "builtin", kind: "PatchTransformer", metadata: { name: "t" }, patch: TEN };

  test.each<[string, object, Files]>([
    ["by path", { patches: [{ path: "p.yaml" }] }, { "p.yaml": TEN }],
    ["inline", { patches: [{ patch: TEN }] }, {}],
    ["with a target", { patches: [{ patch: TEN.replace("name: ml", "name: any"), target }] }, {}],
    ["patchesStrategicMerge", { patchesStrategicMerge: ["p.yaml"] }, { "p.yaml": TEN }],
    ["patchesStrategicMerge inline", { patchesStrategicMerge: [TEN] }, {}],
    ["patchesJson6902", { patchesJson6902: [{ path: "p.json", target }] }, { "p.json": OPERATIONS }],
    ["JSON inline", { patches: [{ patch: JSON.stringify(OPERATIONS), target }] }, {}],
    ["bases", { resources: undefined, bases: ["../../base"], patches: [{ patch: TEN }] }, {}],
    ["a transformer", { transformers: ["t.yaml"] }, { "t.yaml": yaml(transformer) }],
    [
      "a component",
      { components: ["big"] },
      { "big/kustomization.yaml": yaml({ kind: "Component", patches: [{ path: "p.yaml" }] }), "big/p.yaml": TEN },
    ],
    [
      "replicas with a configuration",
      { replicas: [{ name: "ml", count: 10 }], configurations: ["c.yaml"] },
      { "c.yaml": yaml({ replicas: [{ kind: "DaskCluster", path: "spec/worker/replicas" }] }) },
    ],
  ])("%s", async (_, fields, files) => {
    const result = await lintFiles({ ...base(cluster()), ...overlay("prod", fields, files) });
    expect(result).toMatchObject({ findings: [], skipped: [] });
    expect(result.pools).toMatchObject([{ replicas: 10, resources: { gpu: 2 }, clusters: ["prod"] }]);
  });

  test("a Deployment's containers merge by name, and a custom resource's are replaced", async () => {
    const spec = { containers: [{ name: "worker", resources: { limits: { cpu: 3 } } }] };
    const merged = await lintFiles({ ...base(deployment(pod(2))), ...patched("prod", deployment(spec, 4)) });
    expect(merged.pools).toMatchObject([{ replicas: 4, nthreads: 3, resources: { gpu: 2 } }]);
    const replaced = await lintFiles({ ...base(cluster()), ...patched("prod", patch({ spec })) });
    expect(replaced.pools.map(({ resources }) => resources)).toEqual([{}]);
  });

  test("a deleted object is gone from that overlay alone", async () => {
    const gone = { ...patch({}), $patch: "delete" };
    const result = await lintFiles({ ...base(cluster()), ...patched("dev", gone), ...overlay("prod") });
    expect(result.pools).toMatchObject([{ clusters: ["prod"] }]);
  });

  test("a SparkApplication is one request in each overlay, and its patch none", async () => {
    const application = (spec: object) => ({
      apiVersion: "sparkoperator.k8s.io/v1beta2",
      kind: "SparkApplication",
      metadata: { name: "etl" },
      spec,
    });
    const whole = {
      type: "Scala",
      mainClass: "Etl",
      mainApplicationFile: "local:///a.jar",
      sparkVersion: "4.0.0",
      driver: {},
      executor: { cores: 2, memory: "2g" },
    };
    const result = await lintFiles({
      ...base(application(whole)),
      ...overlay("dev"),
      ...patched("prod", application({ executor: { memory: "60g" } })),
      "nodes.json": list(node("a", { cpu: "8", memory: "32Gi" })),
    });
    expect(result.requests.filter(({ name }) => name === "etl")).toMatchObject([
      { cluster: "dev", verdict: "feasible" },
      { cluster: "prod", verdict: "infeasible" },
    ]);
    expect(result.findings).toMatchObject([
      { rule: "unplaceable", severity: "error", path: "overlays/prod/change.yaml" },
    ]);
  });
});

describe("findings", () => {
  const BAD = { args: ["dask", "worker", "--nthreads", "1.5"] };
  const ARGS = "/spec/worker/spec/containers/0/args";

  test("a fault in a base is one finding, whatever its overlays call the object", async () => {
    const broken = { ...cluster(), spec: { worker: cluster().spec.worker } };
    const files = {
      ...base(broken),
      ...overlay("dev", { namePrefix: "dev-" }),
      ...overlay("prod", { namePrefix: "prod-" }),
    };
    expect((await lintFiles(files)).findings).toMatchObject([
      { rule: "k8s-missing-field", path: "base/objects.yaml", clusters: ["dev", "prod"] },
    ]);
  });

  test("a fault that an overlay mends is found only in the others", async () => {
    const files = { ...base(cluster(2, BAD)), ...overlay("prod", { patches: [operation(`${ARGS}/3`, "2")] }) };
    expect(rulesOf(await lintFiles(files))).toEqual([]);
    const both = { ...files, ...overlay("dev") };
    expect((await lintFiles(both)).findings).toMatchObject([{ severity: "error", clusters: ["dev"] }]);
    expect(rulesOf(await lintFiles(both, { cluster: "prod" }))).toEqual([]);
  });

  test("a value of an inline patch is blamed where it is written", async () => {
    const cwd = project({ ...base(cluster()), ...overlay("prod", { patches: [operation(ARGS, BAD.args)] }) });
    const [{ path, line, column }] = (await lint({ cwd })).findings;
    const blamed = read(cwd, path).split("\n")[line - 1]!;
    expect(blamed.slice(column - 1)).toMatch(/^"1\.5"/);
  });

  test("a prefix does not reach a custom resource's reference, unless a configuration lists it", async () => {
    const objects = base(cluster(), custom("DaskAutoscaler", "auto", { cluster: "ml", minimum: 1, maximum: 9 }));
    expect(rulesOf(await lintFiles({ ...objects, ...overlay("prod", { namePrefix: "p-" }) }))).toEqual([
      "k8s-unknown-cluster",
    ]);
    const nameReference = [{ kind: "DaskCluster", fieldSpecs: [{ kind: "DaskAutoscaler", path: "spec/cluster" }] }];
    const taught = overlay(
      "prod",
      { namePrefix: "p-", configurations: ["c.yaml"] },
      { "c.yaml": yaml({ nameReference }) },
    );
    expect(await lintFiles({ ...objects, ...taught })).toMatchObject({
      findings: [],
      pools: [{ name: "p-ml-default", adapt: { maximum: 9 } }],
    });
  });

  test("an overlay's quota surely applies to its own pods, and to no other's", async () => {
    const quota = { apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "q" }, spec: { hard: { pods: "1" } } };
    const small = overlay("small", { namespace: "a", resources: ["../../base", "q.yaml"] }, { "q.yaml": yaml(quota) });
    const files = { ...base(deployment(pod(1), 3)), ...overlay("large", { namespace: "b" }) };
    expect(rulesOf(await lintFiles({ ...files, ...small }))).toEqual(["k8s-quota"]);
    const fits = overlay("small", {
      namespace: "a",
      resources: ["../../base", "q.yaml"],
      replicas: [{ name: "workers", count: 1 }],
    });
    expect(rulesOf(await lintFiles({ ...files, ...small, ...fits }))).toEqual([]);
  });

  test("a base's suppressions count when only an overlay is checked", async () => {
    const files = { ...base(cluster(2, BAD)), ...overlay("prod") };
    const paths = ["overlays/prod"];
    expect(rulesOf(await lintFiles(files, { paths }))).toEqual(["dask-worker-values"]);
    const text = `# resource-lint-disable-file dask-worker-values, k8s-quantity\n${yaml(cluster(2, BAD))}`;
    expect(rulesOf(await lintFiles({ ...files, "base/objects.yaml": text }, { paths }))).toEqual([]);
  });

  test("--fix mends a base once", () => {
    const files = {
      ...base(cluster(2, { resources: { limits: { memory: "4GB" } } })),
      ...overlay("dev"),
      ...overlay("prod"),
    };
    const cwd = project(files);
    run(cwd, ["--fix", "--unsafe-fixes"]);
    expect(read(cwd, "base/objects.yaml")).toBe(String(files["base/objects.yaml"]).replace("4GB", "4G"));
  });
});

describe("scope", () => {
  const ENVIRONMENTS = { ...base(cluster(8)), ...overlay("dev"), ...patched("prod", patch({ spec: pod(1) })) };

  test("overlays are environments, and their base is none", async () => {
    expect(rulesOf(await lintFiles({ ...ENVIRONMENTS, "prod/job.json": task({ gpu: 4 }) }))).toEqual(["unplaceable"]);
    expect(rulesOf(await lintFiles({ ...ENVIRONMENTS, "job.json": task({ gpu: 4 }) }))).toEqual(["unplaceable"]);
  });

  test("a kustomization that only gathers overlays leaves them their environments", async () => {
    const result = await lintFiles({
      ...ENVIRONMENTS,
      "kustomization.yaml": yaml({ resources: ["overlays/dev", "overlays/prod"] }),
    });
    expect(result.pools.map(({ clusters }) => clusters)).toEqual([["dev"], ["prod"]]);
  });

  test("a test's overlay does not take the place of what it includes", async () => {
    const own = yaml({ resources: ["../../base"], patches: [{ patch: yaml(patch({ spec: pod(8) })) }] });
    const result = await lintFiles({
      ...base(cluster()),
      "tests/e2e/kustomization.yaml": own,
      "job.json": task({ gpu: 4 }),
    });
    expect(result.findings).toMatchObject([{ rule: "unplaceable", severity: "error" }]);
  });

  test.each(["overlays/prod/kustomization.yaml", "overlays/prod/change.yaml"])(
    "%s is judged with its base, if it is named alone",
    async (path) => {
      expect(await lintFiles(ENVIRONMENTS, { paths: [path] })).toMatchObject({
        findings: [],
        pools: [{ replicas: 2, resources: { gpu: 1 } }],
      });
    },
  );

  test.each([
    ["overlays/prod/**", 1],
    ["base/objects.yaml", 8],
  ])("a configured cluster of %s", async (pattern, gpu) => {
    const { pools } = await lintFiles({
      ...ENVIRONMENTS,
      ".resource-lint.yaml": yaml({ clusters: { own: { workers: [pattern] } } }),
    });
    expect(pools.filter(({ clusters }) => clusters?.includes("own"))).toMatchObject([{ resources: { gpu } }]);
  });

  test("reports tell two overlays of one base apart", () => {
    const cwd = project({ ...base(cluster()), ...overlay("eu"), ...overlay("us"), "job.json": task({ gpu: 1 }) });
    for (const args of [["--show-clusters"], ["--show-clusters", "-f", "markdown"], ["-f", "json"], ["simulate"]])
      expect(run(cwd, args).stdout).toMatch(/overlays\/eu\/kustomization[^]*overlays\/us\/kustomization/);
  });

  test("--base blames a patch's change, and not what its base already had", async () => {
    const flawed = cluster(8, { resources: { limits: { memory: "4GB" } } });
    const cwd = repository({
      ...base(flawed),
      ...overlay("dev"),
      ...patched("prod", patch({ spec: pod(8) })),
      "prod/job.json": task({ gpu: 4 }),
    });
    put(cwd, { "overlays/prod/change.yaml": yaml(patch({ spec: pod(1) })) });
    expect(await lint({ cwd, base: "HEAD" })).toMatchObject({
      findings: [{ rule: "unplaceable", related: [{ path: "overlays/prod/change.yaml" }] }],
      changes: [{ cluster: "prod", before: { verdict: "feasible" }, after: { verdict: "infeasible" } }],
    });
  });

  test("the values of helmCharts are read", async () => {
    const helmCharts = [{ name: "dask", valuesFile: "sizes.yaml", valuesInline: { worker: { replicas: 7 } } }];
    const files = {
      ...overlay("prod"),
      "base/kustomization.yaml": yaml({ helmCharts }),
      "base/sizes.yaml": yaml({ worker: { resources: { limits: { cpu: 3 } } } }),
    };
    expect((await lintFiles(files)).pools).toMatchObject([{ replicas: 7, nthreads: 3, clusters: ["prod"] }]);
  });

  test("init writes a config that gives the same", () => {
    const cwd = project({ ...ENVIRONMENTS, "job.json": task({ gpu: 4 }), "prod/job.json": task({ gpu: 2 }) });
    const found = () =>
      JSON.parse(run(cwd, ["-f", "json"]).stdout).findings.map(({ message }: { message: string }) => message);
    const before = found();
    expect(before).toHaveLength(2);
    run(cwd, ["init"]);
    expect(found()).toEqual(before);
  });
});

describe("what cannot be followed", () => {
  const REMOTE = "https://example.com/platform//dask?ref=v1";

  test.each<[object, Files, string]>([
    [{ patches: [{ path: "gone.yaml" }] }, {}, "gone.yaml"],
    [{ patches: [{ path: "p.yaml", target: { kind: "DaskCluster" } }] }, { "p.yaml": "- op: [" }, "p.yaml"],
    [{ patches: [operation("/spec/nothing/here", 1)] }, {}, "prod/kustomization.yaml"],
    [{ resources: [REMOTE], patches: [{ patch: yaml(patch({ replicas: 1 })) }] }, {}, REMOTE],
    [{ resources: [REMOTE], patches: [operation("/spec/worker/replicas", 1)] }, {}, REMOTE],
    [{ resources: ["../../base", "more-workers.yaml"] }, {}, "more-workers.yaml"],
    [{ components: ["../../gone"] }, {}, "gone"],
    [{ replicas: [{ name: "ml", count: 3 }] }, {}, "prod/kustomization.yaml"],
    [{ transformers: ["t.yaml"] }, { "t.yaml": "apiVersion: example.com/v1\nkind: Sizer\n" }, "t.yaml"],
    [{}, { "kustomization.yaml": "resources:\n- ../../base\npatches: [" }, "prod/kustomization.yaml"],
  ])("%j is a gap", async (fields, files, named) => {
    const result = await lintFiles({
      ...base(cluster()),
      ...overlay("prod", fields, files),
      "prod/job.json": task({ gpu: 4 }),
    });
    expect(result).toMatchObject({ findings: [], requests: [{ verdict: "unknown" }] });
    expect(result.requests[0]!.reasons.join()).toContain(named);
  });

  test("other tools' remote bases and missing secrets are not", async () => {
    const resources = ["../../base", "https://example.com/dask-operator/crds", "secret.yaml"];
    const files = {
      ...base(cluster()),
      ...overlay("prod", { resources }),
      "web/kustomization.yaml": yaml({ resources: [REMOTE] }),
    };
    expect(await lintFiles({ ...files, "job.json": task({ gpu: 4 }) })).toMatchObject({
      skipped: [],
      requests: [{ verdict: "infeasible" }],
    });
  });

  test("a replacement from an unknown source leaves only its value unknown", async () => {
    const targets = [{ select: { kind: "DaskCluster" }, fieldPaths: ["spec.worker.replicas"] }];
    const replacements = [{ source: { kind: "ConfigMap", name: "generated", fieldPath: "data.N" }, targets }];
    const configMapGenerator = [{ name: "generated", envs: [".env"] }];
    const result = await lintFiles({ ...base(cluster()), ...overlay("prod", { replacements, configMapGenerator }) });
    expect(result).toMatchObject({ findings: [], pools: [{ replicas: null, resources: { gpu: 2 } }] });
  });
});

describe("a change to an object that is not there", () => {
  const workers =
    "apiVersion: apps/v1\nkind: Deployment\nmetadata: { name: workers }\nspec:\n  template: { spec: { containers: [{ args: [dask, worker] }] } }\n";
  const patch = (kind: string) => `patches: [{ patch: "{ apiVersion: v1, kind: ${kind}, metadata: { name: gone } }" }]`;
  const reasonsFor = async (change: string, other = "") => {
    const files = { "workers.yaml": workers, "other.yaml": other };
    const kustomization = `resources: [workers.yaml, other.yaml]\n${change}\n`;
    return (await lintFiles({ ...files, "kustomization.yaml": kustomization })).skipped.map(({ reason }) => reason);
  };

  test.each([
    patch("Service"),
    "replicas: [{ name: gone, count: 2 }]",
    "replacements: [{ source: { kind: Service, name: gone }, targets: [] }]",
  ])("is said to be refused: %s", async (change) => {
    expect(await reasonsFor(change)).toEqual([expect.stringContaining("so kustomize refuses it")]);
  });

  test("may be for one that is generated, or in a file that is not parsed", async () => {
    expect(await reasonsFor(`${patch("ConfigMap")}\nconfigMapGenerator: [{ name: gone }]`)).toEqual([]);
    expect(await reasonsFor(patch("Service"), "apiVersion: v1\nkind: Service\nmetadata: { name: gone }\n")).toEqual([]);
  });
});
