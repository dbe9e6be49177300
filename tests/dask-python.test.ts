import { describe, expect, it } from "vitest";
import { lintFiles, rulesOf, wordsOf } from "./support/project.js";

const IMPORTS = "import dask, os\nfrom dask.distributed import Client, LocalCluster, Worker\n";
const WORKERS = "nthreads: 8\nresources: {gpu: 2}\n";
const check = (code, files = {}) => lintFiles({ "job.py": `${IMPORTS}${code}\n`, ...files });
const withWorkers = (code) => check(code, { "workers.yaml": WORKERS });

describe("requests", () => {
  it.each([
    "Client('s:1').submit(f, R)",
    "with Client() as x:\n  x.map(f, xs, R)",
    "async def run(c):\n  await c.compute(xs, R)",
    "def run(remote: Client):\n  remote.get(graph, keys, R)",
    "class A:\n  def __init__(self):\n    self.x = Client()\n  def run(self):\n    self.x.submit(f, R)",
    "x = cluster.get_client()\nx.submit(f, R)",
    "from app import make_client\nx = make_client()\nx.submit(f, R)",
    "import dask.array as da\nda.ones(5).sum().persist(R)",
    "frame.compute(R)",
    "import xarray as xr\nxr.open_zarr(path).mean().compute(R)",
    "dask.compute(a, b, R)",
    "with dask.annotate(R):\n  pass",
    "from dask import annotate as note\nnote(R)",
    "N = 1\nNEEDS = dict(gpu=N)\ndef run():\n  client.submit(f, **{'resources': NEEDS})",
  ])("reads %j", async (code) => {
    const report = await withWorkers(code.replace(/\bR\b/, "resources={'gpu': 1}"));
    expect(report.requests).toMatchObject([{ engine: "dask", verdict: "feasible", capacity: 2 }]);
    expect(report.findings).toEqual([]);
  });

  it.each([
    "import ray\nray.init(R)\nray.get(x, R)",
    "import batch\nclient = batch.Client()\nclient.submit(f, R)",
    "from batch import Session\ndef run(client: Session):\n  client.submit(f, R)",
    "class Queue:\n  def submit(self, *args, **more): pass\nclient = Queue()\nclient.submit(f, R)",
    "from batch import engine\nengine.compute(job, R)",
    "from batch import annotate\nannotate(R)",
    "import dask.bag as db\ndb.range(5).map(f, R)",
    "def run(pool):\n  pool.map(f, R)",
    "'''client.submit(f, R)'''\n# client.submit(f, R)",
    "client.submit(f, resources=None)\nclient.submit(f, resources={})",
  ])("finds none in %j", async (code) => {
    expect((await withWorkers(code.replace(/\bR\b/g, 'resources={"GPU": 1}'))).requests).toEqual([]);
  });

  it("reports none in a file that does not import Dask, if there are no workers", async () => {
    const { requests } = await lintFiles({ "job.py": "client.submit(f, resources={'GPU': 1})\n" });
    expect(requests).toEqual([]);
  });

  it.each(["needs()", "{'gpu': count}", "{name: 1}", "{'gpu': 1, **more}"])("leaves %j unknown", async (resources) => {
    const report = await withWorkers(`client.submit(f, resources=${resources})`);
    expect(report.requests).toMatchObject([{ verdict: "unknown" }]);
    expect(report.findings).toEqual([]);
  });

  it("points at a name that no worker offers, whatever the amount", async () => {
    const { findings } = await withWorkers("client.submit(train, resources={'GPU': count})");
    expect(findings).toMatchObject([
      { rule: "unplaceable", line: 3, column: 33, message: expect.stringContaining("train") },
    ]);
  });

  it("is not rescued by allow_other_workers", async () => {
    const report = await withWorkers("client.submit(f, resources={'gpu': 4}, allow_other_workers=True)");
    expect(wordsOf(report)).toContain("despite allow_other_workers");
  });

  it("checks a shared dict once, and adds no calls together", async () => {
    const twice = "client.submit(f, resources=R)\nclient.submit(g, resources=R)";
    expect(rulesOf(await withWorkers(`R = {'gpu': '2'}\n${twice}`))).toEqual(["numeric-values"]);
    expect(rulesOf(await withWorkers(`R = {'gpu': 2}\n${twice}`))).toEqual([]);
  });
});

describe("workers", () => {
  const ask = (code) => withWorkers(`${code}\nclient.submit(f, resources={'A': 1})`);

  it.each([
    ["LocalCluster(n_workers=3, threads_per_worker=2, resources={'A': 4})", 6],
    ["Client(n_workers=2, threads_per_worker=8, resources={'A': 4})", 8],
    ["LocalCluster(resources={'A': 4})", null],
    ["x = LocalCluster(n_workers=0, threads_per_worker=1, resources={'A': 4})\nx.adapt(minimum=1, maximum=5)", 5],
    ["x = LocalCluster(n_workers=1, threads_per_worker=1, resources={'A': 4})\nx.scale(7)", 7],
    ["x = LocalCluster(n_workers=1, threads_per_worker=1, resources={'A': 4})\nx.adapt(maximum=n)", null],
    ["LocalCluster(n_workers=0, resources={'A': 4})", null],
    ["Worker(address, nthreads=2, resources={'A': 4})", 2],
    [
      "from distributed.utils_test import gen_cluster\n@gen_cluster(nthreads=[('', 1, {'resources': {'A': 1}})])\ndef f(): pass",
      null,
    ],
    ["from distributed import SSHCluster\nSSHCluster(hosts, worker_options={'resources': {'A': 1}})", null],
    [
      "from distributed import SpecCluster\nSpecCluster(worker={'cls': Worker, 'options': {'resources': {'A': 1}}})",
      null,
    ],
    ["from dask_jobqueue import SLURMCluster\nSLURMCluster(worker_extra_args=['--resources A=2'])", null],
    ["dask.config.set({'distributed.worker.resources.A': 1})", null],
    ["dask.config.set({'distributed': {'worker': {'resources': {'A': 1}}}})", null],
    ["dask.config.set(distributed__worker__resources__A=1)", null],
    [`os.environ['DASK_DISTRIBUTED__WORKER__RESOURCES'] = '{"A": 1}'`, null],
  ])("reads %j", async (code, capacity) => {
    const report = await ask(code);
    expect(report.requests).toMatchObject([{ verdict: "feasible", capacity, pools: ["job"] }]);
    expect(report.findings).toEqual([]);
  });

  it.each([
    "LocalCluster(resources=detect())",
    "LocalCluster(**options)",
    "Worker(address, resources={'A': n})",
    "worker.set_resources(A=1)",
    "worker.state.total_resources['A'] = 1",
    "from site_workers import MyWorker\nMyWorker(resources={'A': 1})",
    "from dask_jobqueue import PBSCluster\nPBSCluster(worker_extra_args=extra)",
    "from dask_jobqueue import PBSCluster\nPBSCluster(worker_extra_args=['--resources', f'A={n}'])",
    "from dask_kubernetes.operator import KubeCluster\nKubeCluster(worker_command=command)",
    "dask.config.set(load())",
    "launch(['dask', 'worker', address, '--resources', 'A=1'])",
  ])("cannot rule out %j", async (code) => {
    const report = await ask(code);
    expect(report.requests).toMatchObject([{ verdict: "unknown" }]);
    expect(report.findings).toEqual([]);
  });

  it.each([
    "LocalCluster(n_workers=n)",
    "Client(address, **options)",
    "from dask_kubernetes.operator import KubeCluster\nKubeCluster(resources={'limits': {'A': 1}})",
    "dask.config.set({'array.chunk-size': size}, scheduler='threads')",
    "'''Start the workers with --resources A=1.'''",
    "os.environ['DASK_DISTRIBUTED__WORKER__RESOURCES__A'] = '1'",
  ])("gets no A from %j", async (code) => {
    expect((await ask(code)).requests).toMatchObject([{ verdict: "infeasible" }]);
  });

  it("checks the arguments that jobqueue joins", async () => {
    const code = "from dask_jobqueue import SLURMCluster\nSLURMCluster(worker_extra_args=['--resources', 'A=1 B=2'])";
    expect((await check(code)).findings).toMatchObject([{ severity: "error", line: 4, column: 53 }]);
  });
});

it.each([
  ["LocalCluster().adapt(minimum=5, maximum=2)", ["dask-adapt-bounds"]],
  ["def grow(x):\n  x.adapt(minimum_jobs=5, maximum_jobs=2)", ["dask-adapt-bounds"]],
  ["from dask_kubernetes.operator import KubeCluster\nKubeCluster().adapt(5, 2)", ["k8s-autoscaler-bounds"]],
  ["cluster.adapt(minimum=1)", ["dask-adapt-unbounded"]],
  ["cluster.adapt(maximum=4, interval='1h30m')", ["dask-adapt-duration"]],
  ["cluster.adapt(minimum=5, maximum=limit)", []],
  ["cluster.adapt(**bounds)", []],
  ["cluster.adapt(maximum_memory='1 TB')", []],
  ["import keras\nkeras.Layer().adapt(minimum=5, maximum=2)\nlayer.adapt()", []],
])("judges the scaling in %j", async (code, rules) => {
  expect(rulesOf(await check(code))).toEqual(rules);
});

it("skips a program that it cannot follow, and obeys suppression comments", async () => {
  const broken = await check("client.submit(f, resources={'GPU': 1}\ndef f(:");
  expect([broken.skipped.length, broken.findings.length]).toEqual([1, 0]);
  const line = "client.submit(f, resources={'GPU': 1})  # resource-lint-disable-line unplaceable -- added later";
  expect((await withWorkers(line)).findings).toEqual([]);
});
