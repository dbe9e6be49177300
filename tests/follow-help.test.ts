import { expect, test } from "vitest";
import { fix } from "../src/index.js";
import { project, read } from "./support/project.js";

/** The file after `--unsafe-fixes`. None of these changes is safe, so `--fix` must leave it alone. */
async function followed(path, text, others = {}) {
  const cwd = project({ [path]: text, ...others });
  expect((await fix({ cwd })).changes).toEqual([]);
  await fix({ cwd, unsafe: true });
  return read(cwd, path);
}

const RAY = "import ray\n@ray.remote(%)\ndef f(): pass\n";
const RAY_NODE = `ray start --address=h:6379 --resources='{"%": 1}'\n`;
const DASK = "from dask.distributed import LocalCluster\nLocalCluster(%)\n";

test.each([
  ["w.yaml", "resources: {gpu: 1}\n%: 4\n", "replcas", "replicas"],
  ["w.yaml", "resources: {gpu: 1}\nengine: %\n", "'Dask'", "'dask'"],
  ["w.yaml", "resources: {gpu: 1}\nreplicas: %\n", '"4"', "4"],
  ["w.yaml", "resources: {memory_gb: %}\n", "512MB", "0.5"],
  ["r.json", '{"name": "a", "custom_resources": {"%": 1}}', "npu/Ascend910/Count", "NPU/Ascend910/count"],
  ["a.py", RAY, "num_gpu=1", "num_gpus=1"],
  ["a.py", RAY, 'memory="4GB"', "memory=4000000000"],
  ["a.py", DASK, "memory_limit=4", 'memory_limit="4GB"'],
  ["a.sh", "dask worker s:8786 %\n", "--nthread=2", "--nthreads=2"],
  ["a.sh", "dask worker s:8786 --memory-limit %\n", "50%", "0.5"],
  ["a.sh", "dask worker s:8786 --resources %\n", '"GPU = 1"', '"GPU=1"'],
  ["a.sh", "ray start --head --resources=%\n", '{"ssd":1}', `'{"ssd": 1}'`],
  ["a.sh", `${RAY_NODE.replace("%", "disk").repeat(2)}${RAY_NODE}`, "dsik", "disk"],
  ["a.sbatch", "#!/bin/sh\n#SBATCH --mem=%\ndask worker s:8786\n", "1.5G", "1536M"],
  ["spark-defaults.conf", "spark.executor.resource.gpu.amount 1\nspark.task.resource.%.amount 1\n", "GPU", "gpu"],
])("in %s, %j with %s gets %s", async (path, frame, before, after) => {
  expect(await followed(path, frame.replace("%", before))).toBe(frame.replace("%", after));
});

test.each([
  ["an expression", "a.py", RAY.replace("%", "memory=4 * 4")],
  ["the name of a type", "w.yaml", "resources: {gpu: 1}\nname: null\n"],
  ["one of two ways out", "w.yaml", "resources: {gpu: 1}\nreplicas: 9\nadapt: {minimum: 1, maximum: 4}\n"],
  ["a name for another unit", "r.json", '{"resources": {"memory_mb": 8}}'],
])("%s is left alone", async (_, path, text) => {
  expect(await followed(path, text, { "pool.yaml": "resources: {memory_gb: 64}\n" })).toBe(text);
});
