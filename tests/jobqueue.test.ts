import { expect, test } from "vitest";
import { task, yaml } from "./support/kubernetes.js";
import { lintFiles, rulesOf } from "./support/project.js";

function job(settings: object, rest: object = {}) {
  return lintFiles({ "jobqueue.yaml": yaml({ jobqueue: { slurm: settings }, ...rest }), "jobs.json": task({ A: 1 }) });
}

const ARGS = { "worker-extra-args": ["--resources A=1"] };

test.each([
  [4, 4, 1],
  [7, 7, 1],
  [8, 4, 2],
  [24, 6, 4],
])("%i cores are %i processes of %i threads", async (cores, replicas, nthreads) => {
  const result = await job({ cores, memory: "10 GB", ...ARGS });
  expect(result).toMatchObject({
    findings: [],
    pools: [{ name: "slurm", replicas, nthreads }],
    requests: [{ capacity: replicas }],
  });
});

test.each([
  { worker_extra_args: ["--resources", "A=1,B=2"] },
  { "worker-extra-args": ["--resources", '"A=1 B=2"'] },
  { "worker-extra-args": [], extra: ["--resources=A=1,B=2"] },
  { "job-script-prologue": ["module load python", `export DASK_DISTRIBUTED__WORKER__RESOURCES='{"A": 1, "B": 2}'`] },
])("%j gives resources", async (settings) => {
  const result = await job({ cores: 1, ...settings });
  expect(result).toMatchObject({ findings: [], pools: [{ resources: { A: 1, B: 2 } }] });
});

test.each([
  { "worker-command": "my.worker" },
  { "job-script-prologue": ["source /shared/env.sh"] },
  { "worker-extra-args": ["$WORKER_ARGS"] },
])("%j leaves the verdict unknown", async (settings) => {
  expect(await job({ cores: 1, ...settings })).toMatchObject({ findings: [], requests: [{ verdict: "unknown" }] });
});

test("a block of defaults is no pool", async () => {
  expect(await job({ cores: null, memory: null, queue: "short" })).toMatchObject({ findings: [], pools: [] });
});

test("the rest of the file is still checked", async () => {
  const result = await job({ cores: 1, ...ARGS }, { distributed: { worker: { memory: { target: "high" } } } });
  expect(rulesOf(result)).toEqual(["memory-thresholds"]);
});

test("blocks under a machine's name are read, and other tools' are not", async () => {
  const { pools, files } = await lintFiles({
    "site.yaml": yaml({ alpha: { pbs: { name: "dask-worker", cores: 8, memory: "32GB", processes: 2 } } }),
    "other.yaml": yaml({ dask: true, executor: { slurm: { cores: 8, memory: 16 } } }),
  });
  expect(files).toHaveLength(1);
  expect(pools).toMatchObject([{ name: "alpha.pbs", replicas: 2, nthreads: 4 }]);
});
