// Compares the timeline with a real adaptive Dask cluster on loopback; see docs/simulate.md.
// Usage, after a build: PYTHON=python3 node conformance/adaptive/compare.js
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { simulate } from "../../dist/index.js";

const CASE = { tasks: 24, duration: 10, threads: 2, maximum: 4, interval: 1, waitCount: 3 };
const FIGURES = ["makespanSeconds", "maxWaitSeconds", "peakWorkers", "workerSeconds", "endSeconds"];

function runReal() {
  const script = fileURLToPath(new URL("cluster.py", import.meta.url));
  const output = execFileSync(process.env.PYTHON ?? "python3", [script, JSON.stringify(CASE)], { encoding: "utf8" });
  return JSON.parse(output);
}

async function runSimulated(startupSeconds) {
  const { tasks, duration, threads, maximum, interval, waitCount } = CASE;
  const cwd = mkdtempSync(join(tmpdir(), "resource-lint-"));
  try {
    const adapt = `{maximum: ${maximum}, interval: ${interval}s, wait_count: ${waitCount}, startup: ${startupSeconds.toFixed(2)}s}`;
    const worker = `replicas: 0\nnthreads: ${threads}\nresources: {slot: ${threads}}\nadapt: ${adapt}\n`;
    writeFileSync(join(cwd, "workers.yaml"), worker);
    writeFileSync(join(cwd, "jobs.json"), JSON.stringify({ resources: { slot: 1 }, replicas: tasks, duration }));
    return (await simulate({ cwd, paths: ["workers.yaml", "jobs.json"], config: false })).timeline;
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

const real = runReal();
const simulated = await runSimulated(real.startupSeconds);
console.log(`distributed ${real.version}; workers took ${real.startupSeconds.toFixed(2)} s to start in the warm-up`);
console.log(`in the measured run, the first worker joined after ${real.firstWorkerSeconds.toFixed(2)} s`);
const rounded = (value) => Number(value.toFixed(1));
console.table(
  Object.fromEntries(FIGURES.map((name) => [name, { real: rounded(real[name]), simulated: rounded(simulated[name]) }])),
);
