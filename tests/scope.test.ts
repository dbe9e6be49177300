import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { format, lint, simulate } from "../src/index.js";
import { custom, deployment, worker, yaml } from "./support/kubernetes.js";
import { type Files, lintFiles, project, read, ROOT, rulesOf, run, wordsOf } from "./support/project.js";

const CONFIG = ".resource-lint.yaml";
const pool = (gpu: number, name = "gpu", more = "") => `name: ${name}\nresources:\n  gpu: ${gpu}\n${more}`;
const job = (gpu: number, more = {}) => ({ name: "train", resources: { gpu }, ...more });
const BROKEN = "name: gpu\nresources: {gpu: 1\n";
const localCluster = (gpu: number) =>
  `from dask.distributed import Client, LocalCluster\nclient = Client(LocalCluster(n_workers=1, resources={"gpu": ${gpu}}))\n`;

/** The findings' rules, and each request's cluster and verdict. */
async function outcome(files: Files, options = {}) {
  const result = await lintFiles(files, options);
  const rows = result.requests.map(({ cluster, verdict }) => (cluster ? `${cluster} ${verdict}` : verdict));
  return [...rulesOf(result), ...rows].join(", ");
}

describe("environments", () => {
  test.each([
    ["dev/workers/a.yaml", "prod/workers/a.yaml", "prod/jobs/t.json", "prod"],
    ["workers/development/a.yaml", "workers/production/a.yaml", "jobs/production/t.json", "production"],
    ["workers/gpu-dev.yaml", "workers/gpu.prd.yaml", "jobs/train_production.json", "prod"],
    ["envs/prod-eu/a.yaml", "envs/pre-prod/a.yaml", "envs/preprod/t.json", "preprod"],
    ["overlays/test/a.yaml", "overlays/Staging/a.yaml", "jobs/stgTrain.json", "staging"],
    ["pool-test.yaml", "pool-prod.yaml", "prod/dev-tools/t.json", "prod"],
  ])("%s does not hide that %s is too small for %s", async (large, small, request, name) => {
    expect(await outcome({ [large]: pool(8), [small]: pool(1), [request]: job(4) })).toBe(
      `unplaceable, ${name} infeasible`,
    );
  });

  test.each([
    "jobs/t.json",
    "jobs/staging_orders.json",
    "jobs/smoke-test.json",
    "devices/product.json",
    "stage-1/t.json",
  ])("workers/ beside %s stays one cluster", async (path) => {
    const { findings, requests } = await lintFiles({ "workers/a.yaml": pool(1), [path]: job(4) });
    expect(findings.map(({ message, considered }) => [message, considered])).toEqual([
      ['no worker can run "train", so it would wait for ever', undefined],
    ]);
    expect(requests[0]).not.toHaveProperty("cluster");
  });

  test("only the path below the checked directory counts", async () => {
    const files = { "examples/prod/w/a.yaml": pool(1), "examples/prod/t.json": job(4) };
    expect(await outcome(files, { paths: ["examples/prod"] })).toBe("unplaceable, infeasible");
  });

  test.each(["gpu.yaml", "workers/gpu.yaml", "shared/workers/gpu.yaml"])(
    "%s serves every environment",
    async (path) => {
      const files = { [path]: pool(8), "prod/workers/a.yaml": pool(1), "prod/t.json": job(4), "dev/t.json": job(4) };
      expect(await outcome(files)).toBe("dev feasible, prod feasible");
    },
  );

  test("an environment without pools is said to be unchecked", async () => {
    const { requests } = await lintFiles({ "dev/a.yaml": pool(8), "prod/t.json": job(4) });
    expect(requests).toMatchObject([
      { verdict: "unchecked", reasons: [expect.stringContaining('environment "prod"')] },
    ]);
  });

  const three = { "dev/a.yaml": pool(1), "staging/a.yaml": pool(2), "prod/a.yaml": pool(8) };

  test("a request of none that fits some gets one warning", async () => {
    const files = { ...three, "jobs/t.json": job(4) };
    expect(await outcome(files)).toBe("partly-placeable, dev infeasible, prod feasible, staging infeasible");
    expect((await lintFiles(files)).findings).toMatchObject([{ severity: "warning", clusters: ["dev", "staging"] }]);
  });

  test.each(["prod", "production", "envs/prd-eu"])("one that misses %s gets one error", async (folder) => {
    const files = { "dev/a.yaml": pool(1), "qa/a.yaml": pool(8), [`${folder}/a.yaml`]: pool(2), "t.json": job(4) };
    expect((await lintFiles(files)).findings).toMatchObject([
      { rule: "unplaceable", severity: "error", help: expect.stringContaining('if it runs only in "qa"') },
    ]);
  });

  test("one that fits none gets one error, which names them and their pools", async () => {
    const { findings } = await lintFiles({ ...three, "jobs/t.json": job(9) });
    expect(findings).toMatchObject([
      { rule: "unplaceable", message: expect.stringContaining('"dev", "prod" and "staging"') },
    ]);
    expect(findings[0]!.related).toHaveLength(3);
  });

  test("a team's request is judged only in the environments that the team has", async () => {
    const files = { "a/dev/w.yaml": pool(1), "a/t.json": job(1), "b/staging/w.yaml": pool(0) };
    expect(await outcome(files)).toBe("dev feasible");
  });

  test("simulate places a request of none in each", async () => {
    const { placement } = await simulate({ cwd: project({ ...three, "jobs/t.json": job(1) }) });
    expect(placement.requests.map(({ cluster, placed }) => [cluster, placed])).toEqual([
      ["dev", 1],
      ["prod", 1],
      ["staging", 1],
    ]);
  });

  test("a broken file reaches as far as a pool in its place", async () => {
    const files = { "prod/workers/a.yaml": pool(1), "prod/t.json": job(4) };
    expect(await outcome({ ...files, "dev/workers/b.yaml": BROKEN })).toBe("syntax, unplaceable, prod infeasible");
    expect(await outcome({ ...files, "prod/workers/b.yaml": BROKEN })).toBe("syntax, prod unknown");
    expect(await outcome({ ...files, "team/workers/b.yaml": BROKEN })).toBe("distant-pool, syntax, prod infeasible");
  });
});

describe("nearness", () => {
  const own = { "a/workers/w.yaml": pool(1, "small"), "a/jobs/t.json": job(4) };

  test("another team's pool turns the error into a warning, if it would do", async () => {
    expect(await outcome({ ...own, "b/w.yaml": pool(2) })).toBe("unplaceable, infeasible");
    const result = await lintFiles({ ...own, "b/w.yaml": pool(8, "large") });
    expect(result.findings).toMatchObject([
      { rule: "distant-pool", considered: expect.stringMatching(/"small".*under a\/.*"clusters"/) },
    ]);
    expect(wordsOf(result)).toContain('pool "large" can run it');
  });

  test("teams that share nothing are clusters", async () => {
    const files = { ...own, "b/w.yaml": pool(2), "b/t.json": job(2) };
    expect(await outcome(files)).toBe("unplaceable, a infeasible, b feasible");
    expect(await outcome(files, { cluster: "b" })).toBe("b feasible");
  });

  test("a pool of another engine does not stop the search", async () => {
    const files = { "a/w.yaml": `engine: spark\n${pool(1)}`, "a/t.json": job(4), "w.yaml": pool(4) };
    expect(await outcome(files)).toBe("feasible");
  });

  test("a gang that only more distant workers complete is a warning", async () => {
    const files = { "a/w.yaml": pool(1), "a/t.json": job(1, { replicas: 2, gang: true }), "b/w.yaml": pool(1) };
    expect(await outcome(files)).toBe("distant-pool, feasible");
  });
});

describe("tests and examples", () => {
  test.each(["tests/test_x.py", "src/test_x.py", "conftest.py", "examples/demo.py", "a/fixtures/x.py"])(
    "a cluster in %s hides nothing",
    async (path) => {
      const files = { "worker.yaml": pool(2), "job.json": job(8), [path]: localCluster(8) };
      expect(await outcome(files)).toBe("unplaceable, infeasible");
    },
  );

  test("their pools serve their own requests, and not another example's", async () => {
    const files = { "examples/a/w.yaml": pool(1), "examples/a/t.json": job(4), "examples/b/t.json": job(4) };
    expect(await outcome(files)).toBe("unplaceable, infeasible, unchecked");
    expect(await outcome({ "examples/workers/w.yaml": pool(4), "examples/jobs/t.json": job(4) })).toBe("feasible");
  });
});

describe("joins too weak for an error", () => {
  const start = "dask worker tcp://head:8786 --resources gpu=1\n";
  const submit = (gpu: number) =>
    `from dask.distributed import Client\nClient("tcp://head:8786").submit(abs, 1, resources={"gpu": ${gpu}})\n`;

  test.each([
    ["error", { "cluster-a/start.sh": start, "b/run.py": submit(4) }],
    ["error", { "docker/start.sh": start, "docker/smoke.py": submit(1), "b/run.py": submit(4) }],
    ["error", { "a/w.yaml": pool(1), "a/t.json": job(1), "b/t.json": job(4) }],
    ["warning", { "start.sh": start, "examples/run.py": submit(4) }],
  ])("%s for %j", async (severity, files) => {
    expect((await lintFiles(files)).findings).toMatchObject([{ rule: "unplaceable", severity }]);
  });

  const own = `${localCluster(1)}client.submit(abs, 1, resources={"gpu": 1})\n`;
  const pipeline = `on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: ${start}`;
  test.each<[string, Files]>([
    ["a sibling with jobs of its own", { "a/terraform/start.sh": start, "a/run.py": submit(1) }],
    ["a chapter", { "1-setup-gpus/start.sh": start }],
    ["one of several parts of a collection", { "db/kafka/start.sh": start, "db/redis/start.sh": start }],
    ["a retired folder", { "b/old/start.sh": start }],
    ["a copy of another project", { "tool/start.sh": start, "tool/LICENSE": "MIT" }],
    ["a program that uses them itself", { "b/other.py": own }],
    ["a pipeline", { ".github/workflows/test.yml": pipeline }],
  ])("the workers of %s are no evidence", async (_, files) => {
    const { requests, findings } = await lintFiles({ ...files, "b/run.py": submit(4) });
    expect([findings, requests.find(({ path }) => path === "b/run.py")?.verdict]).toEqual([[], "unchecked"]);
  });

  test("a test does not get the project's workers", async () => {
    expect(await outcome({ "start.sh": start, "tests/check.py": submit(1) })).toBe("unchecked");
  });

  test("a retired program is not judged on today's workers", async () => {
    expect(await outcome({ "start.sh": start, "old/run.py": submit(4) })).toBe("unchecked");
  });
});

describe("joining files", () => {
  const cluster = (replicas: number) =>
    `apiVersion: kubernetes.dask.org/v1\nkind: DaskCluster\nmetadata: {name: ml}\nspec:\n  worker:\n    replicas: ${replicas}\n` +
    "    spec: {containers: [{name: w, image: dask, args: [dask, worker, --resources, gpu=1]}]}\n" +
    "  scheduler:\n    spec: {containers: [{name: s, image: dask, args: [dask, scheduler]}]}\n" +
    "    service: {selector: {dask.org/cluster-name: ml}, ports: [{name: tcp-comm, port: 8786}]}\n";
  const autoscaler =
    "apiVersion: kubernetes.dask.org/v1\nkind: DaskAutoscaler\nmetadata: {name: ml}\nspec: {cluster: ml, minimum: 1, maximum: 9}\n";
  const capacities = async (files: Files) => {
    const { requests, findings } = await lintFiles(files);
    return [findings, requests.map(({ cluster: name, capacity }) => [name, capacity])];
  };

  test("an environment's autoscaler scales a shared cluster in that environment alone", async () => {
    const files = {
      "base/c.yaml": cluster(2),
      "prod/a.yaml": autoscaler,
      "dev/w.yaml": "resources: {x: 1}",
      "t.json": job(1),
    };
    expect(await capacities(files)).toEqual([
      [],
      [
        ["dev", 2],
        ["prod", 9],
      ],
    ]);
  });

  test("an example's autoscaler scales nothing outside it", async () => {
    const files = {
      "c.yaml": cluster(2),
      "t.json": job(1),
      "examples/c.yaml": cluster(1),
      "examples/a.yaml": autoscaler,
    };
    expect(await capacities(files)).toEqual([[], [[undefined, 2]]]);
  });

  test("pods are judged on their own team's nodes, whatever another's offer", async () => {
    const node = (zone: string) =>
      `apiVersion: v1\nkind: Node\nmetadata: {name: n, labels: {zone: ${zone}}}\nstatus: {allocatable: {cpu: "8", memory: 8Gi, pods: "110"}}\n`;
    const pods = cluster(1).replace(
      "spec: {containers: [{name: w",
      "spec: {nodeSelector: {zone: b}, containers: [{name: w",
    );
    const files = { "a/c.yaml": pods, "a/nodes.yaml": node("a"), "b/nodes.yaml": node("b") };
    expect(rulesOf(await lintFiles(files))).toEqual(["k8s-no-matching-node"]);
    expect(await outcome({ "a/c.yaml": pods, "infra/nodes.yaml": node("b") })).toBe("feasible");
  });

  test("an MPAS-Analysis run is compared with its own environment's largest host", async () => {
    const config = read(ROOT, "fixtures/rules/mpas-threads/fail/analysis.cfg");
    const files = {
      "prod/analysis.cfg": config,
      "prod/n.yaml": "resources: {cpu_cores: 1}",
      "dev/n.yaml": "resources: {cpu_cores: 9999}",
    };
    expect(rulesOf(await lintFiles(files))).toEqual(["mpas-threads"]);
  });
});

describe("links", () => {
  const compose = (gpu: number, host: string) =>
    `services:\n  ${host}:\n    image: dask\n    command: dask scheduler\n  worker:\n    image: dask\n    command: dask worker tcp://${host}:8786 --resources gpu=${gpu}\n`;
  const client = (host: string) =>
    `from dask.distributed import Client\nClient("tcp://${host}:8786").submit(abs, 1, resources={"gpu": 4})\n`;

  test.each([
    ["small", "unplaceable, infeasible"],
    ["large", "feasible"],
    ["unheard-of", "unchecked"],
  ])("a client of the scheduler %s", async (host, expected) => {
    const files = {
      "a/compose.yaml": compose(1, "small"),
      "b/compose.yaml": compose(8, "large"),
      "run.py": client(host),
    };
    expect(await outcome(files)).toBe(expected);
  });

  test.each([
    ["ml-scheduler.team.svc.cluster.local", "unplaceable, infeasible"],
    ["plain", "unplaceable, infeasible"],
    ["large", "feasible"],
  ])("a client of the Kubernetes Service %s", async (host, expected) => {
    const objects = yaml(
      custom("DaskCluster", "ml", { worker: { spec: worker(["--resources", "gpu=1"]) } }),
      deployment(worker(["tcp://plain.team.svc:8786", "--resources", "gpu=1"])),
    );
    const files = { "a/objects.yaml": objects, "b/compose.yaml": compose(8, "large"), "run.py": client(host) };
    expect(await outcome(files)).toBe(expected);
  });

  test("a client's own cluster is untouched by a bad worker file", async () => {
    const program = `${localCluster(1)}client.submit(abs, 1, resources={"gpu": 1})\n`;
    const { requests } = await lintFiles({ "demo.py": program, "bad.yaml": 'resources:\n  gpu: "two"\n' });
    expect(requests).toMatchObject([{ verdict: "feasible", pools: ["demo"] }]);
  });
});

describe("a request's own choice", () => {
  const pools = {
    "w/a.yaml": pool(8, "a100", "labels: {zone: europe, spot: true}\n"),
    "w/b.yaml": pool(1, "t4", "labels: {zone: america}\n"),
  };
  const chosen = (choice: object, gpu = 1) => lintFiles({ ...pools, "t.json": job(gpu, choice) });

  test.each([
    [{ pool: "t4" }, ["t4"]],
    [{ pool: ["t4", "a100"] }, ["a100", "t4"]],
    [{ selector: { spot: true } }, ["a100"]],
    [{ pool: ["t4", "a100"], selector: { zone: "america" } }, ["t4"]],
  ])("%j", async (choice, names) => {
    expect(await chosen(choice)).toMatchObject({ findings: [], requests: [{ pools: names }] });
  });

  test.each([
    [{ pool: "a1000" }, 1, 'did you mean "a100"'],
    [{ pool: "other" }, 1, 'choose "a100" or "t4"'],
    [{ pool: "t4" }, 4, "3 short"],
    [{ selector: { zone: "europa" } }, 1, 'did you mean "europe"'],
    [{ selector: { zones: "europe" } }, 1, 'did you mean "zone"'],
    [{ selector: { zone: "america", spot: true } }, 1, "no one pool has all"],
  ])("%j with %d is unplaceable", async (choice, gpu, words) => {
    const result = await chosen(choice, gpu);
    expect([rulesOf(result), wordsOf(result)]).toEqual([["unplaceable"], expect.stringContaining(words)]);
    expect((await simulate({ cwd: result.cwd })).placement.verdict).toBe("infeasible");
  });

  test("a name means the nearest pool that has it", async () => {
    const files = { "a/w.yaml": pool(1), "b/w.yaml": pool(8), "a/t.json": job(4, { pool: "gpu" }) };
    expect(await outcome(files)).toBe("unplaceable, infeasible");
  });

  test("a name is not blamed where there are no pools, or one cannot be read", async () => {
    const request = { "t.json": job(1, { pool: "other" }) };
    expect(await outcome(request)).toBe("unchecked");
    expect(await outcome({ ...request, ...pools, "workers/c.yaml": BROKEN })).toBe("syntax, unknown");
  });
});

describe("configured clusters", () => {
  const files = {
    [CONFIG]:
      "clusters:\n  dev: {workers: [dev.yaml], requests: [job.json]}\n  prod: {workers: [prod.yaml], requests: [job.json]}\n",
    "dev.yaml": pool(1),
    "prod.yaml": pool(4),
  };

  test("win over paths", async () => {
    const config = "clusters: {all: {workers: [dev, tests], requests: [prod]}}";
    expect(
      await outcome({ [CONFIG]: config, "dev/w.yaml": pool(1), "tests/w.yaml": pool(8), "prod/t.json": job(4) }),
    ).toBe("all feasible");
  });

  test.each(["text", "json", "sarif", "github", "markdown"] as const)("%s names the cluster", async (name) => {
    const text = await format(await lintFiles({ ...files, "job.json": job(2) }), name);
    expect(text).toMatch(/in cluster \\?"dev\\?"/);
    if (name === "markdown")
      expect(text).toMatch(/\| Cluster \|[^]*\| dev \| dask \| infeasible[^]*\| prod \| dask \| feasible/);
  });

  test.each([
    [[], [["unplaceable", ["dev", "prod"]]]],
    [["unplaceable@dev"], [["unplaceable", ["prod"]]]],
    [["unplaceable@development", "unplaceable@prod"], []],
    [["unplaceable", "unplaceable@qa"], [["unused-suppression", undefined]]],
  ])("with %j suppressed", async (ignore, expected) => {
    const { findings } = await lintFiles({ ...files, "job.json": job(8, { ignore }) });
    expect(findings.map(({ rule, clusters }) => [rule, clusters])).toEqual(expected);
  });

  test("together counts all of a cluster's files as one", async () => {
    const cards = { name: "llm", custom_resources: { "NPU/Ascend910B3/count": 4 }, replicas: 3 };
    const project = (together: boolean) => ({
      [CONFIG]: `clusters: {npu: {workers: [worker.yaml], requests: ["*.json"], together: ${together}}}`,
      "worker.yaml": "name: npu\nreplicas: 2\nresources: {cpu_cores: 192, memory_gb: 1024, NPU/Ascend910B3/count: 8}",
      "a.json": cards,
      "b.json": { ...cards, name: "vlm" },
    });
    expect(rulesOf(await lintFiles(project(false)))).toEqual([]);
    expect((await lintFiles(project(true))).findings).toMatchObject([
      { rule: "over-capacity", message: expect.stringMatching(/24.*16/) },
    ]);
  });

  test("a glob that matches nothing is an error only if it leaves no workers", async () => {
    const severities = async (workers: string) => {
      const config = `clusters: {p: {workers: [${workers}], requests: ["*.json"]}}`;
      const { findings } = await lintFiles({ [CONFIG]: config, "w/gpu.yaml": pool(2), "t.json": job(1) });
      return findings.map(({ rule, severity, path }) => [rule, severity, path]);
    };
    expect(await severities("w/*.yml")).toEqual([["cluster-glob", "error", CONFIG]]);
    expect(await severities("w/*.yml, w/*.yaml")).toEqual([["cluster-glob", "warning", CONFIG]]);
  });
});

describe("the command", () => {
  const monorepo = join(ROOT, "fixtures/examples/monorepo");

  test("--show-clusters adds them to the JSON", async () => {
    const { clusters } = JSON.parse(run(monorepo, ["--show-clusters", "-f", "json"]).stdout);
    expect(clusters.map(({ name, source }) => `${name} ${source}`)).toEqual([
      "dev environment",
      "prod environment",
      "research nearness",
      "default project",
    ]);
    expect(await lint({ cwd: monorepo })).not.toHaveProperty("clusters");
  });

  test("--cluster keeps one cluster's files and findings", async () => {
    const files = {
      "dev/w.yaml": pool(1),
      "dev/t.json": job(4),
      "dev/jobs/bad.json": '{"resources": {"gpu": 1',
      "prod/w.yaml": pool(8),
      "prod/t.json": job(4),
    };
    const cwd = project(files);
    expect(run(cwd, ["--cluster", "production"])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining("Checked 2 files"),
    });
    expect(rulesOf(await lint({ cwd, cluster: "dev" }))).toEqual(["syntax", "unplaceable"]);
    expect(run(cwd, ["--cluster", "prdo"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('did you mean "prod"'),
    });
  });

  test("after init, one file is judged as in the whole project", async () => {
    const cwd = project({ "a/prod/w/w.yaml": pool(1), "a/prod/j/t.json": job(4), "b/prod/w.yaml": pool(8) });
    run(cwd, ["init"]);
    expect(rulesOf(await lint({ cwd, paths: ["a/prod/j/t.json"] }))).toEqual(["distant-pool"]);
  });

  test.each([
    [false, { "dev/w/a.yaml": pool(8), "prod/w/a.yaml": pool(1), "prod/j/t.json": job(4), "dev/[x] y/t.json": job(1) }],
    [true, { "dev/a.yaml": pool(1), "prod/a.yaml": pool(8), "t.json": job(4) }],
    [true, { "a/w.yaml": pool(1), "a/t.json": job(4), "b/w.yaml": pool(8), "b/t.json": job(4) }],
  ])("init writes a config with the same findings (infer: %s)", async (infer, files) => {
    const cwd = project(files);
    const told = async () => (await lint({ cwd })).findings.map(({ rule, path, message }) => [rule, path, message]);
    const before = await told();
    expect(run(cwd, ["init"]).stdout).toContain("with the clusters");
    expect([before.length, await told(), read(cwd, CONFIG).includes("infer: true")]).toEqual([1, before, infer]);
  });
});
