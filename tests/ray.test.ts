import { describe, expect, test } from "vitest";
import { fix } from "../src/index.js";
import { type Files, lintFiles, project, read, ROOT, rulesOf, run, wordsOf } from "./support/project.js";

const HEAD = `ray start --head --num-cpus=4 --num-gpus=2 --memory=4000000000 --resources='{"ssd": 1}' --labels=zone=a\n`;
const JOIN = 'import ray\nray.init(address="auto")\n';

/** Each request's verdict, and each finding's severity and rule. */
async function judge(files: Files): Promise<string[]> {
  const { requests, findings } = await lintFiles(files);
  return [...requests.map(({ verdict }) => verdict), ...findings.map(({ severity, rule }) => `${severity} ${rule}`)];
}

const task = (options: string): string => `@ray.remote(${options})\ndef work():\n    pass\nwork.remote()\n`;
const FITS = ["feasible"];
const UNKNOWN = ["unknown"];
const WAITS = ["infeasible", "error unplaceable"];
/** A verdict is about one copy, and one copy of a gang fits. */
const GANG_WAITS = ["feasible", "error unplaceable"];
const MAY_WAIT = ["infeasible", "warning unplaceable"];

describe("what a program asks for", () => {
  test.each([
    ["an alias", "from ray import remote as r\n@r(num_gpus=3)\ndef f(): pass\nf.remote()", WAITS],
    ["a constant", `GPUS = 1 + 2\n${task("num_gpus=GPUS")}`, WAITS],
    ["options in a dict", `SIZE = {"num_cpus": 5}\n${task("**SIZE")}`, WAITS],
    ["an unknown amount", task("num_gpus=count()"), UNKNOWN],
    ["an unknown amount beside one that is too large", task("num_gpus=count(), num_cpus=5"), WAITS],
    ["a wrapped function", "def f(): pass\nray.remote(num_cpus=5)(f).remote()", WAITS],
    ["a wrapped class", "class A: pass\nray.remote(A).options(num_gpus=4).remote()", WAITS],
    [
      "options that may replace anything",
      "@ray.remote(num_gpus=8)\ndef f(): pass\nf.options(**more).remote()",
      UNKNOWN,
    ],
    ["None, which is the default", "@ray.remote(num_gpus=8)\ndef f(): pass\nf.options(num_gpus=None).remote()", FITS],
    ["options through a name", "@ray.remote\ndef f(): pass\ng = f.options(num_cpus=9)\ng.remote()", WAITS],
    ["a decorator that the file never starts", "@ray.remote(num_gpus=8)\nclass A:\n    pass", WAITS],
    ["an imported actor", "from models import A\nA.options(num_gpus=8).remote()", WAITS],
    ["another library's options", "reader.options(memory='4g').load()", []],
    ["a method's options", "actor.step.options(num_returns=2).remote()", []],
    ["a branch", `if has_gpus():\n    ray.remote(num_gpus=8)(f).remote()`, MAY_WAIT],
    ["the main branch", `if __name__ == "__main__":\n    ray.remote(num_gpus=8)(f).remote()`, WAITS],
    [
      "an expected failure",
      "import pytest\nwith pytest.raises(ValueError):\n    @ray.remote(num_gpus=1.5)\n    def f(): pass",
      [],
    ],
    ["a type that the node detects", task('num_gpus=1, accelerator_type="A100"'), UNKNOWN],
    ["a node's address", task('resources={"node:10.0.0.1": 0.01}'), UNKNOWN],
    ["a label that the node detects", task('label_selector={"ray.io/accelerator-type": "A100"}'), UNKNOWN],
    ["a label that it must not have", task('label_selector={"zone": "!in(a,b)"}'), WAITS],
    ["a fallback", task('label_selector={"zone": "b"}, fallback_strategy=[{"label_selector": {}}]'), UNKNOWN],
    ["a comprehension", 'ray.util.placement_group([{"GPU": 1} for _ in range(3)])', WAITS],
    ["joined bundles", 'ray.util.placement_group([{"CPU": 1}] + [{"GPU": 1}] * 2)', FITS],
    ["an unknown number of bundles", 'ray.util.placement_group([{"GPU": 1}] * n)', UNKNOWN],
    ["a bundle too large, however many", 'ray.util.placement_group([{"GPU": 3}] * n)', WAITS],
    ["bundles that are added later", 'b = []\nb.append({"CPU": 1})\nray.util.placement_group(b)', FITS],
    ["or made by a comprehension", 'ray.util.placement_group([{"GPU": 3} for _ in range(n)])', WAITS],
    ["Train's workers", "ray.train.ScalingConfig(num_workers=2, use_gpu=True)", FITS],
    ["too many of them", "ray.train.ScalingConfig(num_workers=3, use_gpu=True)", GANG_WAITS],
    ["their default CPU", "ray.train.ScalingConfig(num_workers=5)", GANG_WAITS],
    ["an unknown use_gpu", 'ray.train.ScalingConfig(use_gpu=flag, resources_per_worker={"GPU": 1})', UNKNOWN],
    ["a trial", 'ray.tune.with_resources(f, {"cpu": 1, "gpu": 0.5})', FITS],
    ["a trial's own resources", 'ray.tune.with_resources(f, {"custom_resources": {"ssd": 2}})', WAITS],
    ["a trial's bundles", 'ray.tune.PlacementGroupFactory([{}] + [{"CPU": 2}] * 3)', WAITS],
    ["a deployment", '@ray.serve.deployment(ray_actor_options={"num_gpus": 3})\nclass D: pass\napp = D.bind()', WAITS],
    ["its replicas", "@ray.serve.deployment(num_replicas=5)\nclass D: pass", ["feasible", "warning over-capacity"]],
    ["its bundles", '@ray.serve.deployment(placement_group_bundles=[{"CPU": 1}, {"GPU": 4}])\nclass D: pass', WAITS],
    ["a job", 'client.submit_job(entrypoint="x", entrypoint_num_gpus=3)', MAY_WAIT],
  ])("%s", async (_, code, expected) => {
    expect(await judge({ "start.sh": HEAD, "main.py": `${JOIN}${code}\n` })).toEqual(expected);
  });

  test("an actor that states nothing holds no CPU", async () => {
    const { requests } = await lintFiles({
      "start.sh": HEAD,
      "a.py": `${JOIN}@ray.remote\nclass A: pass\nA.remote()\n`,
    });
    expect(requests).toMatchObject([{ name: "A", verdict: "feasible", capacity: null }]);
  });

  test("each function's own definition counts", async () => {
    const inside = (name: string, cpus: number): string =>
      `def ${name}():\n    @ray.remote(num_cpus=${cpus})\n    def f(): pass\n    f.options(memory=1e9).remote()\n`;
    expect(await judge({ "start.sh": HEAD, "a.py": JOIN + inside("a", 9) + inside("b", 1) })).toEqual([
      "infeasible",
      "feasible",
      "error unplaceable",
    ]);
  });
});

describe("where a program runs", () => {
  const big = task("num_cpus=8");
  test.each([
    ["on the cluster that it starts", { "a.py": `import ray\nray.init(num_cpus=8)\n${big}` }, FITS],
    ["and on no other", { "a.py": `import ray\nray.init(num_cpus=2)\n${task("num_cpus=3")}` }, WAITS],
    ["which serves no other file", { "a.py": "import ray\nray.init(num_cpus=8)\n", "b.py": JOIN + big }, WAITS],
    [
      "but for one that it imports",
      { "a.py": "import ray, b\nray.init(num_cpus=8)\n", "b.py": `import ray\n${big}` },
      FITS,
    ],
    ["perhaps on its own machine", { "a.py": `import ray\nray.init()\n${big}` }, MAY_WAIT],
    ["at an address that no file has", { "a.py": `import ray\nray.init("ray://far:10001")\n${big}` }, MAY_WAIT],
    [
      "on one of two",
      { "a.py": `import ray\nif x:\n    ray.init(num_cpus=1)\nelse:\n    ray.init("auto")\n${big}` },
      ["unchecked"],
    ],
    ["on a test cluster", { "a.py": `import ray\nfrom ray.cluster_utils import Cluster\n${big}` }, ["unchecked"]],
    [
      "with a size that another file replaces",
      { "a.py": `${JOIN}@ray.remote(num_cpus=8)\ndef f(): pass\n`, "b.py": `${JOIN}g.options(**size).remote()\n` },
      ["infeasible", "unknown", "warning unplaceable"],
    ],
    [
      "with the size that a Serve config gives it",
      {
        "app.py": `${JOIN}@ray.serve.deployment(ray_actor_options={"num_cpus": 8})\nclass D: pass\napp = D.bind()\n`,
        "serve.yaml":
          "applications:\n- import_path: app:app\n  deployments:\n  - name: D\n    ray_actor_options: {num_cpus: '2'}\n",
      },
      FITS,
    ],
  ])("%s", async (_, files, expected) => {
    expect(await judge({ "start.sh": HEAD, ...files })).toEqual(expected);
  });

  test("each test has its own ray.init", async () => {
    const one = (cpus: number): string =>
      `def test_${cpus}():\n    ray.init(num_cpus=${cpus})\n    ray.remote(num_cpus=2)(f).remote()\n`;
    const code = `import ray\n${one(1)}${one(2)}def test_other(cluster):\n    ray.remote(num_cpus=9)(f).remote()\n`;
    expect(await judge({ "test_a.py": code })).toEqual(["infeasible", "feasible", "unchecked", "warning unplaceable"]);
  });
});

describe("ray start", () => {
  const three = `${JOIN}ray.util.placement_group([{"CPU": 1}] * 3, strategy="STRICT_SPREAD")\n`;
  const worker = "ray start --address=head:6379 --num-cpus=1";
  test.each([
    ["detects what it is not told", "ray start --head", JOIN + task("num_gpus=8"), UNKNOWN],
    ["but no plain resource", "ray start --head", JOIN + task('resources={"ssd": 1}'), WAITS],
    ["may be told more", "ray start --head $FLAGS", JOIN + task('resources={"ssd": 1}'), UNKNOWN],
    [
      "takes a variable's amount as unknown",
      String.raw`ray start --resources="{\"ssd\": $N}"`,
      JOIN + task('resources={"ssd": 9}'),
      UNKNOWN,
    ],
    [
      "obeys the override",
      `RAY_OVERRIDE_RESOURCES='{"CPU": 8}' ray start --num-cpus=1`,
      JOIN + task("num_cpus=8"),
      FITS,
    ],
    ["counts the nodes of one script", `${HEAD}${worker}`, three, WAITS],
    ["but not of a loop", `${HEAD}for h in $HOSTS; do ${worker}; done`, three, UNKNOWN],
    ["nor of a script for workers alone", worker, three, UNKNOWN],
  ])("%s", async (_, script, program, expected) => {
    expect(await judge({ "start.sh": `${script}\n`, "main.py": program })).toEqual(expected);
  });

  test("a job's entry point takes no CPU", async () => {
    const script =
      "ray start --head --num-cpus=0 --num-gpus=1\nray job submit --entrypoint-num-gpus N -- python a.py\n";
    expect(await judge({ "run.sh": script.replace("N", "1") })).toEqual(FITS);
    expect(await judge({ "run.sh": script.replace("N", "2") })).toEqual(WAITS);
  });

  test("in a Compose service it has the service's name and limits", async () => {
    const compose =
      "services:\n  head:\n    image: rayproject/ray\n    cpus: 2\n    command: ray start --head --num-cpus=4 --block\n";
    const program = `import ray\nray.init("ray://head:10001")\n${task("num_cpus=5")}`;
    expect(await judge({ "compose.yaml": compose, "main.py": program })).toEqual([
      "infeasible",
      "warning ray-container-limit",
      "error unplaceable",
    ]);
  });
});

describe("the cluster launcher", () => {
  const launcher = (provider: string, worker: string, rest = ""): string =>
    `cluster_name: c\nmax_workers: 3\nprovider: {type: ${provider}}\nhead_node_type: head\navailable_node_types:\n` +
    `  head: {node_config: {InstanceType: m5.large}, resources: {CPU: 0}}\n  worker: ${worker}\n${rest}`;
  const p3 = "{node_config: {InstanceType: p3.2xlarge}, max_workers: 9}";
  const attached =
    "{machineType: n1-standard-4, guestAccelerators: [{acceleratorType: nvidia-tesla-t4, acceleratorCount: 2}]}";
  test.each([
    ["aws", p3, task('num_cpus=8, num_gpus=1, accelerator_type="V100"'), FITS],
    ["aws", p3, task('num_gpus=1, accelerator_type="A100"'), WAITS],
    ["aws", p3, task("memory=50 * 2**30"), WAITS],
    ["aws", p3, "ray.train.ScalingConfig(num_workers=4, use_gpu=True)", GANG_WAITS],
    ["aws", "{node_config: {InstanceType: z9.huge}}", task("num_gpus=1"), UNKNOWN],
    [
      "aws",
      "{node_config: {InstanceType: m5.large}, resources: {CPU: 16}}",
      task("num_cpus=16"),
      [...FITS, "warning host-limit"],
    ],
    ["gcp", `{node_config: ${attached}}`, task("num_gpus=2"), [...FITS, "warning ray-unmapped-accelerator"]],
    ["gcp", `{node_config: ${attached}, min_workers: 1}`, task("num_gpus=3"), WAITS],
    ["azure", "{node_config: {azure_arm_parameters: {vmSize: Standard_D4s_v3}}}", task("num_cpus=5"), WAITS],
  ])("%s %s: %s", async (provider, worker, code, expected) => {
    expect(await judge({ "cluster.yaml": launcher(provider, worker), "main.py": JOIN + code })).toEqual(expected);
  });

  test("the start commands add resources", async () => {
    const commands = `worker_start_ray_commands:\n  - ray stop\n  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --resources='{"ssd":1}'\n`;
    const files = { "cluster.yaml": launcher("aws", p3, commands), "main.py": JOIN + task('resources={"ssd": 1}') };
    expect(await lintFiles(files)).toMatchObject({
      findings: [],
      pools: [{ name: "head" }, { name: "worker", adapt: { minimum: 0, maximum: 3 } }],
      requests: [{ verdict: "feasible", capacity: 3 }],
    });
  });
});

describe("KubeRay", () => {
  const pod = (resources: object): object => ({ spec: { containers: [{ name: "ray", image: "ray", resources }] } });
  const spec = (group: object, rest = {}): object => ({
    headGroupSpec: { rayStartParams: { "num-cpus": "0" }, template: pod({ limits: { cpu: 1, memory: "1Gi" } }) },
    workerGroupSpecs: [
      { groupName: "work", replicas: 2, template: pod({ limits: { cpu: "2500m", memory: "4Gi" } }), ...group },
    ],
    ...rest,
  });
  const object = (kind: string, body: object): string =>
    JSON.stringify({ apiVersion: "ray.io/v1", kind, metadata: { name: "c" }, spec: body }, undefined, 1);

  test.each([
    ["limits round up", {}, "num_cpus=3", FITS],
    ["a pod without a GPU limit has none", {}, "num_gpus=1", WAITS],
    ["its own resources come first", { resources: { CPU: "2", ssd: "1" } }, "num_cpus=3", WAITS],
    ["its labels count", { labels: { zone: "a" } }, 'label_selector={"zone": "a"}', FITS],
    ["no replicas run nothing", { replicas: 0 }, "num_cpus=1", WAITS],
    [
      "a request is the memory that is sure",
      { template: pod({ requests: { cpu: 1, memory: "1Gi" } }) },
      "memory=2e9",
      MAY_WAIT,
    ],
    ["a variable is unknown", { rayStartParams: { "num-cpus": "$CPUS" } }, "num_cpus=9", UNKNOWN],
  ])("%s", async (_, group, options, expected) => {
    expect(await judge({ "c.yaml": object("RayCluster", spec(group)), "main.py": JOIN + task(options) })).toEqual(
      expected,
    );
  });

  test("an autoscaled group counts at its maximum, times its hosts", async () => {
    const group = { replicas: 0, minReplicas: 0, maxReplicas: 3, numOfHosts: 2 };
    const files = {
      "c.yaml": object("RayCluster", spec(group, { enableInTreeAutoscaling: true })),
      "jobs.json": { requests: [{ name: "a", engine: "ray", resources: { CPU: 3 }, replicas: 12, duration: 10 }] },
    };
    expect((await lintFiles(files)).requests).toMatchObject([{ verdict: "feasible", capacity: 6 }]);
    const { timeline } = JSON.parse(run(project(files), ["simulate", "--format", "json"]).stdout);
    expect(timeline).toMatchObject({ makespanSeconds: 20 });
  });

  test("its pods must fit the Kubernetes nodes", async () => {
    const node =
      "apiVersion: v1\nkind: Node\nmetadata: {name: n}\nstatus:\n  allocatable: {cpu: 2, memory: 8Gi, pods: 110}\n";
    const result = await lintFiles({ "c.yaml": object("RayCluster", spec({})), "nodes.yaml": node });
    expect(rulesOf(result)).toEqual(["unplaceable"]);
    expect(wordsOf(result)).toContain('no worker can run "c/work", so its pods would stay Pending');
  });

  test("a job's cluster is sure only for the job's own program", async () => {
    const job = object("RayJob", { entrypoint: "python /app/main.py", entrypointNumGpus: 1, rayClusterSpec: spec({}) });
    const { findings } = await lintFiles({
      "job.yaml": job,
      "app/main.py": `import ray\nray.init()\n${task("num_cpus=4")}`,
      "other.py": JOIN + task("num_cpus=4"),
    });
    expect(findings.map(({ path, severity }) => `${path} ${severity}`)).toEqual([
      "app/main.py error",
      "job.yaml error",
    ]);
  });

  test.each([
    ["worker:\n  groupName: g\n  resources:\n    limits: {nvidia.com/gpu: 1}\n", "num_gpus=1", FITS],
    ["worker:\n  groupName: g\n", "num_cpus=2", MAY_WAIT],
    ["ray-cluster:\n  worker:\n    resources:\n      limits: {cpu: 4}\n", "num_cpus=5", WAITS],
    ["additionalWorkerGroups:\n  big:\n    replicas: 1\n    resources:\n      limits: {cpu: 8}\n", "num_cpus=8", FITS],
  ])("the chart's values %j", async (values, options, expected) => {
    expect(await judge({ "values.yaml": values, "main.py": JOIN + task(options) })).toEqual(expected);
  });

  test("another chart's worker is left alone", async () => {
    expect((await lintFiles({ "values.yaml": "worker:\n  replicas: 8\n" })).pools).toEqual([]);
  });

  test("the fix quotes the resources for the shell", async () => {
    const [bad, good] = ["fail", "pass"].map((name) =>
      read(ROOT, `fixtures/rules/ray-resources-json/${name}/cluster.yaml`),
    );
    const cwd = project({ "cluster.yaml": bad! });
    await fix({ cwd });
    expect(read(cwd, "cluster.yaml")).toBe(good);
  });
});

describe("our own files", () => {
  const workers = "name: gpu\nreplicas: 2\nresources:\n  cpu_cores: 8\n  memory_gb: 16\n  GPU/A100/count: 2\n";
  test.each([
    [{ resources: { GPU: 0.6 } }, "feasible", 4],
    [{ resources: { CPU: 0, GPU: 0.4, "accelerator_type:A100": 0.001 } }, "feasible", 8],
    [{ resources: { GPU: 1, "accelerator_type:T4": 0.001 } }, "infeasible", 0],
    [{ resources: { memory: 2 ** 33 } }, "feasible", 4],
    [{ resources: { GPU: 1.5 } }, "invalid", null],
    [{ bundles: [{ CPU: 1 }, { CPU: 1 }, { CPU: 1 }], strategy: "STRICT_SPREAD" }, "infeasible", 0],
  ])("%j is %s", async (request, verdict, capacity) => {
    const { requests } = await lintFiles({ "workers.yaml": workers, "jobs.json": { engine: "ray", ...request } });
    expect(requests).toMatchObject([{ engine: "ray", verdict, capacity }]);
  });
});
