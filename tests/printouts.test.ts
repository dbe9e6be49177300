import { readdirSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { describe, expect, test } from "vitest";
import { importWorkers } from "../src/index.js";
import { LIMITS } from "../src/model/limits.js";
import { list, node } from "./support/kubernetes.js";
import { lintFiles, lintText, project, read, ROOT, rulesOf, run, wordsOf } from "./support/project.js";

const FOLDER = join(ROOT, "fixtures/printouts");
const printed = (name: string) => read(FOLDER, name);
const imported = async (content: string) => (await importWorkers({ cwd: project(), stdin: { content } })).text;
const verdicts = ({ requests }, path: string) =>
  requests.filter((one) => one.path === path).map(({ verdict, capacity }) => [verdict, capacity]);

const ray = (...asks: object[]) => ({ requests: asks.map((resources) => ({ engine: "ray", resources })) });
const submit = (master: string, ...sizes: string[]) =>
  sizes.map((size) => `spark-submit --master ${master} --executor-cores 2 --executor-memory ${size} a.py\n`).join("");
const executor = (memory: string, more: object) => ({
  apiVersion: "sparkoperator.k8s.io/v1beta2",
  kind: "SparkApplication",
  metadata: { name: `app-${memory}` },
  spec: { type: "Scala", driver: { cores: 1, memory: "1g" }, executor: { cores: 1, memory, ...more } },
});
const onGpu = { nodeSelector: { pool: "gpu" }, tolerations: [{ key: "gpu", operator: "Exists" }] };

describe.each<[RegExp, string, string | object]>([
  [
    /^dask/,
    "job.json",
    { requests: [{ resources: { GPU: 2 } }, { resources: { gpu: 1 } }, { resources: { gpu: 3 } }] },
  ],
  [/^ray-(?!status.txt)/, "job.json", ray({ GPU: 2, memory: 4e9 }, { GPU: 3 }, { CPU: 1 }, { ssd: 1, NPU: 1 })],
  [/^spark/, "job.sh", submit("spark://m:7077", "1g", "16g")],
  [/^yarn/, "job.sh", submit("yarn", "6g", "32g")],
  [/^kubectl/, "job.json", list(executor("4g", onGpu), executor("40g", onGpu), executor("8g", {}))],
])("%s", (names, path, job) => {
  describe.each(readdirSync(FOLDER).filter((name) => names.test(name)))("%s", (name) => {
    const text = printed(name);

    test("gives the verdicts of its import, under any name and with any line ends", async () => {
      const direct = await lintFiles({ dump: text.replaceAll("\n", "\r\n"), [path]: job }, { paths: ["dump", path] });
      const written = await imported(text);
      const committed = await lintFiles({ "workers.yaml": written, [path]: job });
      expect(verdicts(committed, path)).toEqual(verdicts(direct, path));
      expect(verdicts(direct, path).flat()).toEqual(expect.arrayContaining(["feasible", "infeasible"]));
      expect(committed.findings.filter((one) => one.path === "workers.yaml")).toEqual([]);
      expect(written).toMatch(/^# Made by: .* \| resource-lint import -o workers.yaml\n/);
      expect(written).not.toMatch(/127\.0\.0\.1|[\da-f]{16}|node-[ab]\b|[cg]pu-1/);
    });

    test("is refused if it is cut off, or printed twice", async () => {
      for (const broken of [text.slice(0, text.length * 0.55), `${text}\n${text}`]) {
        const result = await lintFiles({ dump: broken, [path]: job }, { paths: ["dump", path] });
        expect(rulesOf(result)).toContain("syntax");
        expect(rulesOf(result)).not.toContain("unplaceable");
        await expect(imported(broken)).rejects.toThrow();
      }
    });
  });
});

test("a walk takes notes that quote a printout for no error, and for no smaller cluster", async () => {
  const table = "NAME     STATUS   ROLES    AGE   VERSION\nnode-a   Ready    <none>   3d    v1.30.1\n";
  const listed = await lintFiles({ "nodes-before-upgrade.txt": table, "job.json": ray({ CPU: 1 }) });
  expect([listed.findings, listed.skipped]).toEqual([[], []]);
  expect(rulesOf(await lintFiles({ "nodes.txt": table }, { paths: ["nodes.txt"] }))).toEqual(["syntax"]);
  const text = printed("ray-status.txt");
  const files = { "workers.yaml": "engine: ray\nresources: {cpu_cores: 2}\n", "job.json": ray({ CPU: 7 }) };
  const noted = await lintFiles({ ...files, "ray-notes.txt": text.slice(0, text.length * 0.55) });
  expect(noted.findings).toEqual([]);
  expect(noted.skipped.map(({ reason }) => reason)).toEqual([expect.stringContaining("cut off")]);
  expect(noted.requests.map(({ verdict }) => verdict)).toEqual(["unknown"]);
});

test("totals rule a request out, and never in", async () => {
  const files = { "ray-status.txt": printed("ray-status.txt"), "job.json": ray({ CPU: 5 }, { CPU: 7 }) };
  const result = await lintFiles(files);
  expect(verdicts(result, "job.json").map(([verdict]) => verdict)).toEqual(["unknown", "infeasible"]);
  expect(result.requests[0]?.reasons[0]).toContain("ray status -v");
  await expect(imported(files["ray-status.txt"])).rejects.toThrow("ray status -v");
  const both = await lintFiles({ ...files, "nodes.json": printed("ray-nodes.json") });
  expect(both.requests.map(({ verdict }) => verdict)).toEqual(Array(4).fill("infeasible"));
});

test("a dead node offers nothing, and Dask's short list is refused", async () => {
  expect(await imported(printed("ray-nodes.json").replace('"Alive": true', '"Alive": false'))).not.toContain("GPU");
  expect(await imported(printed("yarn-nodes.txt"))).toMatch(/replicas: 2\n.*\n.*cpu_cores: 8\n.*memory_gb: 16\n$/);
  const short = printed("dask-scheduler-info.json").replace('"n_workers": 7', '"n_workers": 9');
  await expect(imported(short)).rejects.toThrow("n_workers=-1");
});

test.each(["kubectl-get.json", "kubectl-get.yaml"])("%s says why each pod is pending", async (name) => {
  const { findings } = await lintText(name, printed(name));
  expect(findings.map(({ rule, message }) => `${rule} ${/"(\w+)/.exec(message)?.[1]}`).sort()).toEqual([
    "no-room train",
    "unplaceable huge",
  ]);
  expect(findings.find(({ rule }) => rule === "no-room")?.help).toMatch(/^stop "serve-[\w-]+" on "gpu-1", or add/);
});

test("what a placement group has reserved is taken", async () => {
  const status = read(ROOT, "fixtures/rules/no-room/fail/ray-status.txt");
  const reserved = status.replace("2.0/2.0 GPU", "0.0/2.0 GPU (0.0 used of 2.0 reserved in placement groups)");
  expect(rulesOf(await lintText("status", reserved))).toEqual(["no-room"]);
});

describe("pods", () => {
  const pod = (name: string, cpu: number, phase: string, nodeName?: string, more: object = {}) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, ...more },
    spec: { containers: [{ name: "main", resources: { requests: { cpu: String(cpu) } } }], nodeName },
    status: { phase },
  });
  const nodes = list(node("n", { cpu: "8", memory: "8Gi" }));
  const waiting = pod("waiting", 4, "Pending");
  const daemon = { ownerReferences: [{ kind: "DaemonSet", name: "agent" }] };

  test.each<[string, object[], RegExp]>([
    ["finished ones hold nothing", [pod("done", 8, "Succeeded", "n")], /nothing that was read/],
    ["one that is starting holds its room", [pod("pulling", 6, "Pending", "n")], /stop "pulling"/],
    ["the fewest go", [pod("a", 1, "Running", "n"), pod("b", 6, "Running", "n")], /stop "b" on/],
    ["a DaemonSet's stay", [pod("agent-x", 6, "Running", "n", daemon)], /free 2 cores on "n"/],
  ])("%s", async (_, pods, words) => {
    expect(wordsOf(await lintFiles({ "nodes.json": nodes, "pods.json": list(...pods, waiting) }))).toMatch(words);
  });

  test("one on a node that is not listed leaves the cluster open", async () => {
    const pods = list(pod("a", 1, "Running", "other"), pod("huge", 99, "Pending"));
    const { findings, requests } = await lintFiles({ "nodes.json": nodes, "pods.json": pods });
    expect([findings, requests[0]?.verdict]).toEqual([[], "unknown"]);
  });

  test.each([
    ["json", (value) => JSON.stringify(value, null, 4)],
    ["yaml", (value) => stringify(value, { indentSeq: false })],
  ])("a list past the size of a file is read as %s", async (format, write) => {
    const annotations = { note: "x".repeat(LIMITS.fileBytes / 7) };
    const running = Array.from({ length: 8 }, (_, index) => pod(`p${index}`, 1, "Running", "n", { annotations }));
    const result = await lintFiles({ "nodes.json": nodes, [`pods.${format}`]: write(list(...running, waiting)) });
    expect(wordsOf(result)).toMatch(/stop "p0", "p1", "p2" and "p3" on "n"/);
  });
});

test("a worker file's taints keep pods off, with a host and without", async () => {
  for (const host of ["host: kubernetes\n", ""]) {
    const workers = `${host}machine: g5.12xlarge\nlabels: {pool: gpu}\ntaints: [gpu=yes:NoSchedule]\n`;
    const result = await lintFiles({ "workers.yaml": workers, "app.json": executor("4g", onGpu) });
    expect(result.requests.map(({ verdict }) => verdict).sort()).toEqual(["feasible", "unknown"]);
    expect(rulesOf(result)).toEqual(["k8s-no-matching-node"]);
  }
});

test("the command leaves an earlier import alone unless the new one is whole", () => {
  const [cwd, text] = [project({ "workers.yaml": "# earlier\n" }), printed("spark-master.json")];
  const cut = run(cwd, ["import", "-o", "workers.yaml"], { input: text.slice(0, 900) });
  expect([cut.status, cut.stderr, read(cwd, "workers.yaml")]).toEqual([
    2,
    expect.stringContaining("cut off"),
    "# earlier\n",
  ]);
  expect(run(cwd, ["import", "-o", "workers.yaml"], { input: text }).status).toBe(0);
  expect(read(cwd, "workers.yaml")).toContain("host: standalone");
});

test.each([
  ["job.json", ray({ GPU: 1 }), /^ray list nodes /],
  ["job.json", { resources: { gpu: 1 } }, /^python -c .*scheduler_info/],
  ["job.sh", submit("yarn", "1g"), /^yarn node -list/],
  ["job.sh", submit("spark://boss:7077", "1g"), /^curl .*http:\/\/boss:8080\/json/],
  ["job.json", executor("1g", {}), /^kubectl get nodes/],
  ["job.sbatch", "#!/bin/bash\n#SBATCH --gres=gpu:2\npython train.py\n", /^\{ scontrol show nodes/],
])("a run of %s with no workers ends with the command that gives them", (path, job, command) => {
  const last = run(project({ [path]: job }))
    .stdout.trimEnd()
    .split("\n")
    .at(-1);
  expect(last).toMatch(command);
  expect(last).toMatch(/ \| resource-lint import -o \S+$/);
});
