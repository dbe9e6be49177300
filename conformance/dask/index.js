// Compares resource-lint with real Dask: what workers advertise, whether a task runs, and how many run at once.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { lint } from "../../dist/index.js";
import { generate } from "./generate.js";

const VERDICTS = { runs: "feasible", pending: "infeasible", error: "invalid" };
/** Errors about files that Dask starts with all the same. */
const TOLERATED = ["numeric-values", "native-resources"];

function write({ workers, request, inPython }, directory) {
  mkdirSync(directory);
  const resources = JSON.stringify(request);
  if (inPython) {
    const code = `from dask.distributed import Client\nClient("tcp://127.0.0.1:8786").submit(print, resources=${resources})\n`;
    writeFileSync(join(directory, "job.py"), code);
  } else {
    writeFileSync(join(directory, "job.json"), `{"name": "job", "engine": "dask", "resources": ${resources}}`);
  }
  const written = workers.map(({ text, extension, nthreads }, index) => {
    const path = join(directory, `worker${index}.${extension}`);
    writeFileSync(path, text);
    return { path, nthreads };
  });
  return { directory, request, workers: written };
}

/** How our reading of one worker's file differs from Dask's. `real` is null if Dask refused the file. */
function compareWorker(real, pool, errors) {
  const fatal = errors.find((rule) => !TOLERATED.includes(rule));
  if (!real) return errors.length > 0 ? undefined : "Dask refuses a worker that has no error";
  if (fatal) return `${fatal} on a worker that Dask starts`;
  const hasBadAmount = Object.values(real.resources).includes(null);
  if (errors.includes("native-resources"))
    return Object.keys(real.resources).length > 0 ? "native-resources" : undefined;
  if (hasBadAmount !== errors.includes("numeric-values")) return "numeric-values";
  const read = Object.entries(pool?.resources ?? {});
  const text = (entries) => entries.map(String).sort();
  if (!isDeepStrictEqual(text(read), text(Object.entries(real.resources)))) return "advertised resources";
  return pool && (pool.nthreads !== real.nthreads || pool.replicas !== real.replicas)
    ? "threads or processes"
    : undefined;
}

function compareRequest(real, ours, request, hasMisplacedBlock) {
  if (!ours) return "the request was not found";
  // A worker that Dask refuses has its own error, and requests are judged as if that were mended.
  if (real.pools.includes(null)) return undefined;
  // So has an unusable amount, which leaves the outcome open.
  const hasBadAmount = real.pools.some((pool) => Object.keys(request).some((name) => pool.resources[name] === null));
  const isOpen = hasBadAmount || hasMisplacedBlock;
  if (isOpen && ours.verdict === "invalid") return undefined;
  // Nothing in the files says whether a script's variables and a config file reach the same worker.
  if (ours.verdict === "unknown" && ours.reasons.join().includes("layers")) return undefined;
  if (ours.verdict === "unchecked") return real.outcome === "pending" ? undefined : "verdict";
  if (ours.verdict !== VERDICTS[real.outcome]) return "verdict";
  if (real.outcome !== "runs" || (isOpen && ours.capacity === null)) return undefined;
  return ours.capacity === real.concurrency ? undefined : "concurrency";
}

async function differences({ directory, workers, request }, real) {
  const report = await lint({ cwd: directory, daskLayout: "native", config: false });
  const kinds = [];
  let hasMisplacedBlock = false;
  for (const [index, worker] of workers.entries()) {
    const isHere = ({ path }) => path === basename(worker.path);
    const errors = report.findings
      .filter((finding) => isHere(finding) && finding.severity === "error")
      .map(({ rule }) => rule);
    hasMisplacedBlock ||= errors.includes("native-resources");
    kinds.push(compareWorker(real.pools[index], report.pools.find(isHere), errors));
  }
  kinds.push(compareRequest(real, report.requests[0], request, hasMisplacedBlock));
  const { verdict, capacity } = report.requests[0] ?? {};
  return {
    kinds: kinds.filter(Boolean),
    ours: { pools: report.pools.map(({ resources }) => resources), verdict, capacity },
  };
}

export async function compare({ cases, seed }) {
  const root = mkdtempSync(join(tmpdir(), "resource-lint-dask-"));
  try {
    const generated = generate(cases, seed);
    const written = generated.map((each, index) => write(each, join(root, String(index))));
    const output = execFileSync(
      process.env.PYTHON ?? "python3",
      [fileURLToPath(new URL("engine.py", import.meta.url))],
      {
        input: JSON.stringify(written),
        env: { ...process.env, DASK_TEMPORARY_DIRECTORY: root },
        maxBuffer: Infinity,
      },
    );
    const { version, results } = JSON.parse(output);
    const disagreements = [];
    for (const [index, real] of results.entries()) {
      // Whether a removed option is an error depends on the version of Dask.
      writeFileSync(join(written[index].directory, "requirements.txt"), `dask==${version}\n`);
      const { kinds, ours } = await differences(written[index], real);
      const { workers, request } = generated[index];
      if (kinds.length > 0)
        disagreements.push({ kinds, workers: workers.map(({ text }) => text), request, real, ours });
    }
    return { version: `Dask ${version}`, total: cases, disagreements };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
