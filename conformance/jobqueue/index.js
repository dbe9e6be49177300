// Compares resource-lint with the job scripts that the real dask-jobqueue writes, and with the sizes that it scales to.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { lint } from "../../dist/index.js";
import { generate } from "./generate.js";

function keywords(values) {
  const literal = (value) => (value === false ? "False" : JSON.stringify(value));
  return Object.entries(values)
    .map(([name, value]) => `${name}=${literal(value)}`)
    .join(", ");
}

async function lintCase({ className, system, arguments: given, config, method, amounts }, cwd) {
  const code = `cluster = ${className}(${keywords(given)})\ncluster.${method}(${keywords(amounts)})\n`;
  writeFileSync(join(cwd, "cluster.py"), `from dask_jobqueue import ${className}\n${code}`);
  writeFileSync(join(cwd, "jobqueue.yaml"), `jobqueue:\n  ${system}: ${JSON.stringify(config)}\n`);
  const alone = await lint({ cwd, paths: ["jobqueue.yaml"], config: false, allowEmpty: true });
  return { ...(await lint({ cwd, config: false })), alone };
}

/** What a script's header asks for, by the batch systems' manuals: the last directive wins, and units are binary. */
function allocationIn(header) {
  const last = (pattern) => [...header.join("\n").matchAll(pattern)].at(-1);
  const bytes = (match) => match && match[1] * 1024 ** ("KMG".indexOf((match[2] || "M").toUpperCase()) + 1);
  const cpus = Number(last(/(?:--cpus-per-task=|SBATCH -c |ncpus=|ppn=|-pe \w+ |BSUB -n )(\d+)/g)?.[1]);
  const whole = bytes(last(/\bmem=(\d+)([kmg]?)/gi));
  const each = bytes(last(/(?:--mem-per-cpu|m_mem_free|h_vmem)=(\d+)([kmg]?)/gi));
  return { cpus, memory: each ? each * cpus : whole, clash: whole !== undefined && each !== undefined };
}

function differences(real, { findings, pools, alone }) {
  const has = (list, pattern) => list.some(({ message }) => pattern.test(message));
  // The config file is also checked by itself, whatever a call then replaces in it.
  const saysIf = (isSo, pattern) => has(findings, pattern) === isSo || (!isSo && has(alone.findings, pattern));
  const errors = findings.filter(({ severity, rule }) => severity === "error" && !/directives|bounds/.test(rule));
  // dask-jobqueue writes a script for 16 bytes too.
  const isUnusable = real.refused !== undefined || real.memory < 1e6;
  if (isUnusable || errors.length > 0) return isUnusable === errors.length > 0 ? [] : ["refusal"];
  const pool = pools.find(({ path }) => path === "cluster.py");
  const { cpus, memory, clash } = allocationIn(real.header);
  const agreements = {
    threads: (pool.nthreads ?? 0) === real.nthreads,
    resources: isDeepStrictEqual({ ...pool.resources }, real.resources),
    size: real.adapt ? isDeepStrictEqual(pool.adapt, real.adapt) : pool.replicas === real.replicas,
    "crossed bounds": saysIf(real.adapt?.minimum > real.adapt?.maximum, /is above the maximum/),
    "maximum below one job": saysIf(real.adapt?.maximum < real.processes, /one job starts/),
    "memory directives": saysIf(clash, /sbatch refuses/),
    // With no threads the worker counts the CPUs itself, and a size of 0 is all of a node's memory.
    cpus: real.nthreads === 0 || saysIf(real.nthreads * real.processes > cpus, /threads, but/),
    memory: clash || saysIf(memory > 0 && real.memory > memory * 1.002, /may use/),
  };
  return Object.keys(agreements).filter((kind) => !agreements[kind]);
}

export async function compare({ cases, seed }) {
  const generated = generate(cases, seed);
  const engine = fileURLToPath(new URL("engine.py", import.meta.url));
  const options = { input: JSON.stringify(generated), maxBuffer: Infinity };
  const { version, dask, results } = JSON.parse(execFileSync(process.env.PYTHON ?? "python3", [engine], options));
  const root = mkdtempSync(join(tmpdir(), "resource-lint-jobqueue-"));
  try {
    // Whether a removed option is an error depends on the version of Dask.
    writeFileSync(join(root, "requirements.txt"), `dask==${dask}\n`);
    const disagreements = [];
    for (const [index, real] of results.entries()) {
      const ours = await lintCase(generated[index], root);
      const kinds = differences(real, ours);
      const pool = ours.pools.find(({ path }) => path === "cluster.py");
      const said = ours.findings.map(({ message }) => message);
      if (kinds.length > 0) disagreements.push({ kinds, ...generated[index], real, pool, said });
    }
    return { version: `dask-jobqueue ${version}`, total: cases, disagreements };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
