// How amounts reach Dask's and Ray's requests in Python.
import { describe, expect, test } from "vitest";
import { judgeProgram } from "../conformance/values/python-verdicts.js";
import { lint } from "../src/index.js";
import { lintFiles, project, read, ROOT, rulesOf } from "./support/project.js";

test("generated programs give the amount that python3 gave, or stay unknown as they were", async () => {
  const outcomes = [];
  const sample = JSON.parse(read(ROOT, "fixtures/conformance/python-values.json"));
  for (const program of sample) {
    const outcome = await judgeProgram(lint, project(program.files), program);
    if (outcome !== "known" && outcome !== program.outcome) outcomes.push({ routes: program.routes, outcome });
  }
  expect(outcomes).toEqual([]);
  expect(new Set(sample.map(({ outcome }: { outcome: string }) => outcome))).toEqual(new Set(["known", "unknown"]));
});

const DASK = 'import json, sys\nfrom dask.distributed import Client, LocalCluster\nclient = Client("tcp://s:8786")\n';
const RAY = "import json, sys, ray\n@ray.remote\ndef train(): pass\n";
const WORKERS = { "worker.yaml": "resources:\n  gpu: 2\n", "up.sh": "ray start --head --num-cpus 4 --num-gpus 2\n" };

async function verdictsOf(program: string, more = {}) {
  const { requests } = await lintFiles({ ...WORKERS, "job.py": `${program}\n`, ...more });
  return requests.map(({ verdict }) => verdict);
}

describe.each([
  ["Dask", (amount: string) => `${DASK}client.submit(print, resources={"gpu": ${amount}})`],
  ["Ray", (amount: string) => `${RAY}train.options(num_gpus=${amount}).remote()`],
])("%s", (_, ask) => {
  test.each([
    ["1 if sys.argv else 2", "feasible"],
    ["4 if sys.argv else 8", "infeasible"],
    ["1 if sys.argv else 8", "unknown"],
  ])("%s is %s", async (amount, verdict) => {
    expect(await verdictsOf(ask(amount))).toEqual([verdict]);
  });

  test("an unknown verdict says why and where", async () => {
    const { requests } = await lintFiles({ ...WORKERS, "job.py": ask("json.load(sys.stdin)") });
    expect(requests[0]?.reasons[0]).toMatch(/cannot be read statically, because .*load.* \(job\.py:4\)/);
  });
});

test.each([
  `${DASK}client.submit(print, **json.load(sys.stdin))`,
  `${DASK}import dask\nwith dask.annotate(**json.load(sys.stdin)): pass`,
  `${DASK}def send(**options):\n    client.submit(print, **options)`,
  `${DASK}import tenacity\ntenacity.retry(client.submit)(print, resources=json.load(sys.stdin))`,
  `${RAY}train.options(**json.load(sys.stdin)).remote()`,
  "from elsewhere import train\ntrain.options(num_gpus=1).remote()",
])("keywords that cannot be read make an unknown request: %s", async (program) => {
  expect(await verdictsOf(program)).toEqual(["unknown"]);
});

test("a function gives one request for each amount that it is called with", async () => {
  const send = 'def send(n):\n    client.submit(print, resources={"gpu": n})\n';
  expect(await verdictsOf(`${DASK}${send}send(8)\nsend(1)`)).toEqual(["infeasible", "feasible"]);
  const fixed = 'def send():\n    client.submit(print, resources={"gpu": 1})\n';
  expect(await verdictsOf(`${DASK}${fixed}send()\nsend()`)).toEqual(["feasible"]);
});

test("an imported module's own requests and workers count once", async () => {
  const module = `${DASK}LocalCluster(resources={"gpu": 1})\nclient.submit(print, resources={"gpu": 1})\n`;
  const job = 'from shared import client\nclient.submit(print, resources={"gpu": 1})\n';
  const { requests, pools } = await lintFiles({ "shared.py": module, "job.py": job });
  expect([requests.length, pools.length]).toEqual([2, 1]);
});

test("an object that may not be a Dask client gets at most a warning", async () => {
  const job = 'from elsewhere import backend\nbackend.submit(print, resources={"gpu": 8})\n';
  const { findings } = await lintFiles({ ...WORKERS, "job.py": job });
  expect(findings.map(({ severity }) => severity)).toEqual(["warning"]);
});

test.each([
  ["2 if sys.argv else 4", "feasible"],
  ["1 if sys.argv else 4", "unknown"],
])("a worker with %s is judged for each", async (amount, verdict) => {
  const cluster = `cluster = LocalCluster(n_workers=1, resources={"gpu": ${amount}})`;
  expect(await verdictsOf(`${DASK}${cluster}\nClient(cluster).submit(print, resources={"gpu": 2})`)).toEqual([verdict]);
  expect(
    await verdictsOf(`${RAY}ray.init(num_cpus=4, num_gpus=${amount})\ntrain.options(num_gpus=2).remote()`),
  ).toEqual([verdict]);
});

test("a fault that two forms share is reported once", async () => {
  const job = `${DASK}client.submit(print, resources={"gpu": 1 if sys.argv else 2, "ssd": "1"})\n`;
  expect(rulesOf(await lintFiles({ "job.py": job }))).toEqual(["numeric-values"]);
});

test("workers that cannot be read are a gap, so that no job is blamed", async () => {
  const start = "import json, sys\nfrom distributed import Nanny\nNanny(**json.load(sys.stdin))\n";
  const job = `${DASK}client.submit(print, resources={"gpu": 8})`;
  expect(await verdictsOf(job, { "start.py": start })).toEqual(["unknown"]);
});

test.each([
  `${DASK}getattr(client, sys.argv[1])(print, resources={"gpu": 8})`,
  `${DASK}def go(send): send(print, resources={"gpu": 8})`,
  `${DASK}for each in [Client(a) for a in sys.argv]: each.map(print, [], resources={"gpu": 8})`,
  `${RAY}getattr(train, sys.argv[1])(num_gpus=8).remote()`,
])("a call that may hold a request is listed at its line: %s", async (program) => {
  const { skipped } = await lintFiles({ ...WORKERS, "job.py": program });
  expect(skipped).toMatchObject([{ path: "job.py", line: 4 }]);
});
