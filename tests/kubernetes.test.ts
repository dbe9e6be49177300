import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseQuantity } from "../src/model/quantity.js";
import { lint } from "../src/index.js";
import { custom, deployment, list, node, task, worker, yaml } from "./support/kubernetes.js";
import { lintFiles, lintText, ROOT, rulesOf, wordsOf } from "./support/project.js";

const GPU = ["--nthreads", "2", "--resources", "GPU=1"];

test("quantities", () => {
  const valid = { "500m": 0.5, "500M": 5e8, "1.5Gi": 1.5 * 2 ** 30, "1e9": 1e9, "1E": 1e18, "1E3": 1000, "2k": 2000 };
  for (const [text, value] of Object.entries(valid)) expect(parseQuantity(text), text).toBe(value);
  for (const text of ["1GB", "1GiB", "1g", "1K", "1 Gi", "", "Gi", "1ki"])
    expect(parseQuantity(text), text).toBe(undefined);
});

describe("the operator", () => {
  const cluster = (namespace?: string) =>
    custom("DaskCluster", "etl", { worker: { replicas: 2, spec: worker([...GPU, "--nworkers", "2"]) } }, namespace);
  const autoscaler = (minimum: number, maximum: number, namespace?: string) =>
    custom("DaskAutoscaler", "scale", { cluster: "etl", minimum, maximum }, namespace);

  test("each kind gives a pool, from a list too", async () => {
    const block = { spec: worker(GPU) };
    const group = custom("DaskWorkerGroup", "extra", { cluster: "etl", worker: block });
    const job = custom("DaskJob", "nightly", { cluster: { spec: { worker: { ...block, replicas: 3 } } } });
    const { pools, findings } = await lintFiles({ "all.yaml": yaml(list(cluster(), group), job) });
    expect(findings).toEqual([]);
    expect(pools.map(({ name, replicas }) => `${name} ${replicas}`)).toEqual([
      "etl-default 4",
      "extra 1",
      "nightly-default 3",
    ]);
  });

  test("an autoscaler in another file counts pods, at its maximum", async () => {
    const result = await lintFiles({
      "a.yaml": yaml(autoscaler(0, 5)),
      "b.yaml": yaml(cluster("prod")),
      "jobs.json": task({ GPU: 1 }),
    });
    expect(result).toMatchObject({
      findings: [],
      pools: [{ adapt: { minimum: 0, maximum: 10 } }],
      requests: [{ capacity: 10 }],
    });
  });

  test("with bounds in the wrong order, the maximum wins", async () => {
    const result = await lintFiles({ "a.yaml": yaml(cluster(), autoscaler(5, 3)), "jobs.json": task({ GPU: 1 }) });
    expect(result).toMatchObject({
      findings: [{ rule: "k8s-autoscaler-bounds", severity: "error" }],
      requests: [{ capacity: 6 }],
    });
  });

  test("environments may repeat a name", async () => {
    const { pools } = await lintFiles({
      "dev/cluster.yaml": yaml(cluster()),
      "dev/scale.yaml": yaml(autoscaler(0, 1)),
      "prod/all.yaml": yaml(cluster("a"), cluster("b"), autoscaler(0, 9, "b")),
    });
    expect(pools.map(({ adapt }) => adapt?.maximum)).toEqual([2, undefined, 18]);
  });

  test("a worker that the image starts has unknown resources", async () => {
    const hidden = custom("DaskCluster", "etl", { worker: { spec: { containers: [{ image: "team/worker" }] } } });
    const result = await lintFiles({ "a.yaml": yaml(hidden), "jobs.json": task({ GPU: 1 }) });
    expect(result).toMatchObject({ findings: [], requests: [{ verdict: "unknown" }] });
  });
});

describe("plain workloads", () => {
  test.each([
    { command: ["/opt/conda/bin/dask-worker"], args: GPU },
    { command: ["python", "-m", "distributed.cli.dask_worker"], args: GPU },
    { command: ["tini", "-g", "--", "/usr/bin/prepare.sh"], args: ["dask", "worker", ...GPU] },
    {
      command: ["bash", "-lc"],
      args: ['N=1\npip install x &&\nexec dask worker "$ADDRESS" \\\n --nthreads 2 --resources "GPU=$N"'],
    },
    { args: ["dask-worker", "--nthreads=$(T)", "--resources", "GPU=1"], env: [{ name: "T", value: "2" }] },
  ])("%j", async (container) => {
    const result = await lintFiles({ "a.yaml": yaml(deployment({ containers: [container] }, 3)) });
    expect(result).toMatchObject({ findings: [], pools: [{ replicas: 3, nthreads: 2, resources: { GPU: 1 } }] });
  });

  test("a finding inside a script stands at its own text", async () => {
    const text =
      "kind: Pod\nspec:\n  containers:\n  - command:\n    - sh\n    - -c\n    - |\n      cd /app\n      dask worker --nthreads 1.5\n";
    const { findings } = await lintText("pod.yaml", text);
    expect(findings).toMatchObject([{ rule: "dask-worker-values", line: 9, column: 30, endColumn: 33 }]);
  });

  test("each kind has its own count", async () => {
    const template = { spec: worker(GPU) };
    const { pools } = await lintFiles({
      "a.yaml": yaml(
        { kind: "StatefulSet", spec: { replicas: 2, template } },
        { kind: "Job", spec: { parallelism: 3, template } },
        { kind: "CronJob", spec: { jobTemplate: { spec: { template } } } },
        { kind: "DaemonSet", spec: { template } },
        deployment(worker(GPU), 0),
      ),
      "b.yaml": yaml({ kind: "HorizontalPodAutoscaler", spec: { scaleTargetRef: { name: "workers" } } }),
    });
    expect(pools.map(({ replicas }) => replicas)).toEqual([2, 3, 1, null, null]);
  });

  test.each([
    ["deployment/workers", []],
    ["deployment workers-old", ["unplaceable"]],
  ])("no replicas are some once kubectl scales them: %s", async (target, rules) => {
    const result = await lintFiles({
      "a.yaml": yaml(deployment(worker(GPU), 0)),
      "up.sh": `kubectl scale --replicas=3 ${target}\n`,
      "jobs.json": task({ GPU: 1 }),
    });
    expect(rulesOf(result)).toEqual(rules);
  });

  test("pods are not counted beside their owner", async () => {
    const owned = {
      kind: "Pod",
      metadata: { ownerReferences: [{ kind: "Deployment", name: "workers" }] },
      spec: worker(),
    };
    expect((await lintFiles({ "a.json": list(deployment(worker()), owned) })).pools).toHaveLength(1);
  });

  test("other manifests start no workers, even in the same file", async () => {
    const other = deployment({
      containers: [{ args: ["ping", "dask-worker"], resources: { limits: { memory: "1G" } } }],
    });
    const gateway = { apiVersion: "gateway.dask.org/v1alpha1", kind: "DaskCluster", spec: {} };
    const broken = "kind: Deployment\nmetadata:\n  name: dask-worker-proxy\n spec: [\n";
    const result = await lintFiles({
      "a.yaml": yaml(other, gateway),
      "b.yaml": yaml(other, deployment(worker())),
      "c.yaml": broken,
    });
    expect(result).toMatchObject({ findings: [], skipped: [], files: [{ path: "b.yaml" }] });
  });

  test.each([
    ["{{ .Values.replicas }}", [], 0],
    ['"${REPLICAS}"', [], 0],
    ["${REPLICAS}", [], 0],
    ["[", ["syntax"], 0],
  ])("replicas: %s blames no request", async (value, rules, skipped) => {
    const text = yaml(deployment(worker(["--resources", "$(R)"]))).replace("replicas: 1", `replicas: ${value}`);
    const result = await lintFiles({ "a.yaml": text, "jobs.json": task({ GPU: 1 }) });
    expect([rulesOf(result), result.skipped.length, result.requests[0]?.verdict]).toEqual([rules, skipped, "unknown"]);
  });
});

describe("what the API server refuses", () => {
  const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
  const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";
  const term = { matchExpressions: [{ key: "zone", operator: "In", values: ["a,b"] }] };
  const shared = (sizeLimit: string) => ({ volumes: [{ name: "shm", emptyDir: { medium: "Memory", sizeLimit } }] });

  test.each([
    [{ affinity: { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [term] } } } }, ["k8s-field-value"]],
    [{ affinity: { nodeAffinity: { [PREFERRED]: [{ weight: 1, preference: term }] } } }, []],
    [{ affinity: { [REQUIRED]: {} } }, ["k8s-unknown-field"]],
    [{ affinity: { podAntiAffinity: { [PREFERRED]: [{ weight: 1, topologyKey: "a" }] } } }, ["k8s-unknown-field"]],
    [
      { affinity: { podAffinity: { [REQUIRED]: [{ topologyKey: "a", labelSelector: { app: "a" } }] } } },
      ["k8s-unknown-field"],
    ],
    [{ taints: [] }, ["k8s-unknown-field"]],
    [shared("2GB"), ["k8s-field-value"]],
    [shared("2Gi"), []],
  ])("a pod with %j", async (spec, rules) => {
    expect(rulesOf(await lintText("a.yaml", yaml(deployment(worker([], {}, spec)))))).toEqual(rules);
  });

  test.each([
    ["nvidia.com/mig-1g.5gb", []],
    ["nvidia/com/gpu", ["k8s-resource-name"]],
    ["requests.nvidia.com/gpu", ["k8s-resource-name"]],
  ])("a limit on %s", async (name, rules) => {
    const pods = deployment(worker([], { resources: { limits: { [name]: 1 } } }));
    expect(rulesOf(await lintText("a.yaml", yaml(pods)))).toEqual(rules);
  });

  test.each([
    [{ type: "Scala", executor: { gpu: { quantity: 1 } } }, ["k8s-field-value"]],
    [{ executor: { gpu: { quantity: 1 } } }, []],
    [{ type: "Scala", executor: { sparkConf: {} } }, ["k8s-unknown-field"]],
  ])("a SparkApplication with %j", async (spec, rules) => {
    const application = { apiVersion: "sparkoperator.k8s.io/v1beta2", kind: "SparkApplication", spec };
    expect(rulesOf(await lintText("a.yaml", yaml(application)))).toEqual(rules);
  });
});

describe("nodes", () => {
  const SMALL = { cpu: "3920m", memory: "12Gi" };
  const pods = (resources: object, spec: object = {}) => yaml(deployment(worker([], { resources }, spec)));
  const SEVEN = { limits: { cpu: 1, memory: "7G" } };

  async function place(workers: string, ...nodes: object[]) {
    const result = await lintFiles({ "nodes.json": list(...nodes), "workers.yaml": workers });
    return { rules: rulesOf(result), ...result.requests[0] };
  }

  test("a node is a pool of what is allocatable", async () => {
    const { pools } = await lintFiles({
      "nodes.yaml": yaml(list(node("a", { ...SMALL, pods: "110", "nvidia.com/gpu": "2" }))),
    });
    expect(pools).toMatchObject([{ name: "a", engine: "kubernetes", replicas: 1 }]);
    expect(pools[0]?.resources).toEqual({ cpu: 3920, memory: 12_288, "nvidia.com/gpu": 2, pods: 110 });
  });

  test("without nodes, pods are no requests", async () => {
    expect((await lintFiles({ "workers.yaml": pods(SEVEN) })).requests).toEqual([]);
  });

  test.each([
    ["limits stand in for requests", pods(SEVEN), 1],
    ["requests count, not limits", pods({ ...SEVEN, requests: { memory: "4Gi" } }), 3],
    [
      "a sidecar adds",
      pods(
        { limits: { cpu: 1 } },
        { initContainers: [{ restartPolicy: "Always", resources: { requests: { cpu: 1 } } }] },
      ),
      1,
    ],
    [
      "an init container does not",
      pods({ limits: { cpu: 1 } }, { initContainers: [{ resources: { requests: { cpu: 1 } } }] }),
      3,
    ],
  ])("%s", async (_, workers, capacity) => {
    expect(await place(workers, node("a", SMALL))).toMatchObject({ rules: [], verdict: "feasible", capacity });
  });

  test.each([{ cpu: 4 }, { "nvidia.com/gpu": 1 }])("a pod with %j fits no node", async (limits) => {
    expect(await place(pods({ limits }), node("a", SMALL))).toMatchObject({
      rules: ["unplaceable"],
      verdict: "infeasible",
    });
  });

  test("a bad quantity has no second finding", async () => {
    const placed = await place(pods({ limits: { memory: "64GB" } }), node("a", SMALL));
    expect(placed).toMatchObject({ rules: ["k8s-quantity"], verdict: "invalid" });
  });

  test("cordons, taints, selectors and affinity decide which nodes count", async () => {
    const nodes = [
      node("plain", SMALL, {}, { zone: "a" }),
      node("cordoned", SMALL, { unschedulable: true }),
      node("restarting", SMALL, { taints: [{ key: "node.kubernetes.io/not-ready", effect: "NoSchedule" }] }),
      node("reserved", SMALL, { taints: [{ key: "team", value: "ml", effect: "NoSchedule" }] }, { zone: "b" }),
      node("gpu", { ...SMALL, "nvidia.com/gpu": 1 }, { taints: [{ key: "nvidia.com/gpu", effect: "NoSchedule" }] }),
    ];
    const open = async (spec: object, resources: object = SEVEN) =>
      (await place(pods(resources, spec), ...nodes)).pools;
    const terms = { nodeSelectorTerms: [{ matchExpressions: [{ key: "zone", operator: "NotIn", values: ["a"] }] }] };
    expect(await open({})).toEqual(["plain"]);
    expect(await open({ nodeSelector: { zone: "b" }, tolerations: [{ key: "team", value: "ml" }] })).toEqual([
      "reserved",
    ]);
    const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } };
    expect(await open({ affinity })).toEqual([]);
    expect(await open({ affinity, tolerations: [{ key: "team", operator: "Exists" }] })).toEqual(["reserved"]);
    const gpu = { limits: { "nvidia.com/gpu": 1 } };
    expect(await open({}, gpu)).toEqual([]);
    expect(await open({ tolerations: [{ key: "nvidia.com/gpu", operator: "Exists" }] }, gpu)).toEqual(["gpu"]);
  });

  const claim = { name: "data", persistentVolumeClaim: { claimName: "data" } };
  const near = { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: "zone", labelSelector: {} }] };
  test.each([
    { schedulerName: "volcano" },
    { runtimeClassName: "kata" },
    { schedulingGates: [{ name: "example.org/wait" }] },
    { resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "gpu" }] },
    { affinity: { podAffinity: near } },
    { volumes: [claim] },
    { nodeSelector: { zone: "$(ZONE)" } },
  ])("%j is not modelled, so a pod that fits is unknown and one that does not is unplaceable", async (spec) => {
    expect(await place(pods(SEVEN, spec), node("a", SMALL))).toMatchObject({ rules: [], verdict: "unknown" });
    expect((await place(pods({ limits: { cpu: 8 } }, spec), node("a", SMALL))).rules).toEqual(["unplaceable"]);
  });

  test("with every node ruled out, the verdict is unknown", async () => {
    const placed = await place(pods(SEVEN), node("a", SMALL, { unschedulable: true }));
    expect(placed).toMatchObject({ rules: ["k8s-no-matching-node"], verdict: "unknown" });
  });
});

test("7G pods on nodes whose capacity holds two and whose allocatable memory holds one", async () => {
  const result = await lint({ cwd: join(ROOT, "fixtures/examples/kubernetes/one-pod-per-node") });
  expect(rulesOf(result)).toEqual(["over-capacity"]);
  expect(result.requests).toMatchObject([{ replicas: 4, capacity: 2, verdict: "feasible" }]);
});

test("a shortage of memory is told in whole MB, with the need rounded up and the offer down", async () => {
  const result = await lintFiles({
    "workers.yaml": yaml(deployment(worker([], { resources: { requests: { memory: "14G" } } }))),
    "nodes.yaml": yaml(node("a", { cpu: "4", memory: "12698100Ki" })),
  });
  expect(wordsOf(result)).toContain("needs 13352 MB of memory (14G): 952 short");
  expect(wordsOf(result)).toContain("ask for at most 12400 MB of memory");
});

describe("nodes and workers", () => {
  const small = node("small", { cpu: "2", memory: "8Gi" });
  const pods = deployment(worker([], { resources: { requests: { cpu: "4" } } }));

  test("one file may hold both", async () => {
    const result = await lintFiles({ "all.yaml": yaml(small, pods) });
    expect(result.files.map(({ kind }) => kind)).toEqual(["kubernetes"]);
    expect(rulesOf(result)).toEqual(["unplaceable"]);
  });

  test("a broken node list may hold the node that the pods need", async () => {
    const broken = "kind: Node\nstatus:\n  allocatable: {cpu: 8\n";
    const result = await lintFiles({ "a.yaml": yaml(small), "b.yaml": broken, "pods.yaml": yaml(pods) });
    expect(rulesOf(result)).toEqual(["syntax"]);
    expect(result.requests.map(({ verdict }) => verdict)).toEqual(["unknown"]);
  });
});

test("a LimitRange's default CPU does not excuse hugepages alone in a workload's template", async () => {
  const limits = [{ type: "Container", default: { cpu: "2" } }];
  const range = { apiVersion: "v1", kind: "LimitRange", metadata: { name: "range" }, spec: { limits } };
  const spec = worker([], { resources: { limits: { "hugepages-2Mi": "1Gi" } } });
  const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "worker" }, spec };
  expect(rulesOf(await lintFiles({ "all.yaml": yaml(range, deployment(spec)) }))).toEqual(["k8s-pod-resources"]);
  expect(rulesOf(await lintFiles({ "all.yaml": yaml(range, pod) }))).toEqual([]);
});
