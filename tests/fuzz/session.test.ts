import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { lint } from "../../src/index.js";
import { proveFixes } from "../../src/run/lint.js";
import { reportOf } from "../../src/run/result.js";
import { createSession } from "../../src/run/session.js";
import { put } from "../support/git.js";
import { deployment, worker, yaml } from "../support/kubernetes.js";
import { project } from "../support/project.js";

/** Files that bear on each other: by placement, by reference, by import and through the search for a name. */
const VERSIONS: Record<string, string[]> = {
  "w.yaml": ["resources:\n  GPU: 2\n", "resources:\n  GPU: 8\n", "resources:\n  GPU: [\n"],
  "prod/w.yaml": ["resources:\n  gpu: 1\n", "resources:\n  gpu: 4\n"],
  "job.json": ['{"resources": {"GPU": 4}}', '{"resources": {"gpu": 2}}', '{"resources": {'],
  "go.sh": [
    "spark-submit --properties-file job.cnf --executor-cores 2 a.py\n",
    "spark-submit --executor-memory ${MEM:-1m} a.py\n",
  ],
  "job.cnf": ["spark.task.cpus 4\n", "spark.task.cpus 1\n"],
  "run.py": ["import dask\nfrom sizes import N\ndask.annotate(resources={'gpu': N})\n"],
  "sizes.py": ["N = 1\n", "N = 99\n"],
  "notes.txt": ["GPU\n", "nothing\n"],
  "set.sh": ["export MEM=4g\n", "true\n"],
  ".resource-lint.yaml": ["rules: {unplaceable: warning}\n", "ignore: [prod]\n"],
  ".gitignore": ["w.yaml\n", "\n"],
};

const pods = (args: string[]) => yaml(deployment(worker(args)));
const sized = (cpu: unknown) => yaml({ worker: { resources: { limits: { cpu } } } });

/** Files that are laid over each other. */
const LAYERS: Record<string, string[]> = {
  "base/w.yaml": [pods(["--resources", "gpu=8"]), pods(["--nthreads", "1.5"]), "kind: Deployment\nspec: ["],
  "base/kustomization.yaml": ["resources: [w.yaml]\n", "resources: []\n"],
  "prod/kustomization.yaml": ["resources: [../base]\npatches: [{path: p.yaml}]\n", "resources: [../base]\n"],
  "prod/p.yaml": [pods(["--resources", "gpu=1"]), pods(["--resources", "gpu=6"])],
  "job.json": ['{"resources": {"gpu": 4}}'],
  "dask/values.yaml": ["worker: {threads_per_worker: 2}\n", "worker: {replicas: 2}\n"],
  "dask/values-dev.yaml": [sized("500m"), sized(2)],
  "dask/values-common.yaml": ["worker: {threads_per_worker: 3}\n"],
  "go.sh": ["helm install a dask/dask -f dask/values-dev.yaml\n", "helm install a ./dask --set worker.replicas=5\n"],
  "dask/Chart.yaml": ["name: ml\n"],
};

test.each([
  ["files", VERSIONS],
  ["layers", LAYERS],
])("after any edits of %s, a session's result is a cold run's", async (_, versions) => {
  const step = fc.record({
    path: fc.constantFrom(...Object.keys(versions)),
    version: fc.nat(2),
    action: fc.constantFrom("type", "type", "save", "save", "close", "delete"),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 12 }), async (steps) => {
    const disk = new Map(
      Object.entries(versions)
        .slice(0, 7)
        .map(([path, texts]) => [path, texts[0]!]),
    );
    const buffers = new Map<string, string>();
    const cwd = project(Object.fromEntries(disk));
    const session = createSession({ cwd });
    await session.analyse();
    for (const { path, version, action } of steps) {
      const text = versions[path]![version % versions[path]!.length]!;
      // Git reads .gitignore from the disk, so it counts once it is saved.
      if (action === "type" && path !== ".gitignore") buffers.set(path, text);
      else if (action === "close") buffers.delete(path);
      else if (action === "delete" && disk.delete(path)) rmSync(join(cwd, path));
      else if (action === "save") put(cwd, { [path]: disk.set(path, text).get(path)! });
      if (action === "type" || action === "close") session.edit(join(cwd, path), buffers.get(path));
      else session.changed(join(cwd, path));
      const cold = await lint({ cwd: project(Object.fromEntries([...disk, ...buffers])), allowEmpty: true });
      expect(JSON.stringify(reportOf(await proveFixes(await session.analyse())))).toBe(JSON.stringify(cold));
    }
  });
  await fc.assert(property, { seed: 16, numRuns: Number(process.env.FUZZ_RUNS ?? 15) });
});
