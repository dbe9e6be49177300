// Holds a program's verdicts to the amount that it really asks for.
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const WORKERS = {
  dask: (amount) => ["worker.yaml", `resources:\n  gpu: ${amount}\n`],
  ray: (amount) => ["start.sh", `ray start --head --num-cpus ${amount}\n`],
};

/**
 * Lints the program in `cwd` beside a worker that has just enough, and beside one that has one less. The amount is
 * "known" if it fits only the first, and "wrong" if either verdict is false. A skipped file counts as "unknown".
 */
export async function judgeProgram(lint, cwd, { engine, amount, files }) {
  const verdicts = [];
  for (const offered of [amount, amount - 1]) {
    const [path, text] = WORKERS[engine](offered);
    writeFileSync(join(cwd, path), text);
    const { requests: all, skipped } = await lint({ cwd, config: false });
    // A module that only defines a task has a request of its own, for those who start the task as it is.
    const requests = all.filter(({ path }) => path === "job.py" || !files[path].includes("@ray.remote"));
    if (requests.length === 0) return skipped.some(({ path }) => path.endsWith(".py")) ? "unknown" : "absent";
    verdicts.push(requests.map(({ verdict }) => verdict));
  }
  const [enough, short] = verdicts;
  if (enough.includes("infeasible") || short.includes("feasible") || verdicts.flat().includes("invalid"))
    return "wrong";
  return enough.includes("feasible") && short.includes("infeasible") ? "known" : "unknown";
}
