// Runs random Bash scripts and Makefiles with a stand-in for `dask`, and compares the worker that it is asked for.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { lint } from "../../dist/index.js";
import { samplePrograms } from "./script-routes.js";

const STAND_INS = {
  dask: 'echo "started $* gpu=$DASK_DISTRIBUTED__WORKER__RESOURCES__GPU"',
  pick: 'echo "$1"',
  yes_: "exit 0",
  no_: "exit 1",
};
const COMMANDS = { bash: ["bash", "start.sh"], make: ["make", "-s", "all"] };

function write(folder, files, mode) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode });
  }
}

/** The programs that start exactly one worker, each with the GPUs that it really gets. */
export function runPrograms(language, { cases, seed }, root) {
  const standIns = Object.entries(STAND_INS).map(([name, line]) => [name, `#!/bin/sh\n${line}\n`]);
  write(join(root, "bin"), Object.fromEntries(standIns), 0o755);
  const [program, ...args] = COMMANDS[language];
  const env = { PATH: `${join(root, "bin")}:${process.env.PATH}` };
  return samplePrograms(language, cases, seed).flatMap((files, index) => {
    const cwd = join(root, "run", String(index));
    write(cwd, files);
    const { stdout } = spawnSync(program, args, { cwd, env, encoding: "utf8", timeout: 5000, input: "" });
    const [started, another] = stdout.match(/^started .*/gm) ?? [];
    const gpus = Number(/ gpu=(\d+)( |$)/.exec(started ?? "")?.[1]);
    return gpus > 0 && !another ? { files, gpus } : [];
  });
}

/** The verdicts on a job that just fits the real worker, and on one that is too large for it. */
async function judge({ files, gpus }, cwd) {
  const jobs = [gpus, gpus + 1].map((gpu, index) => ({ name: `job${index}`, resources: { gpu } }));
  write(cwd, { ...files, "jobs.json": JSON.stringify(jobs), ".git/HEAD": "" });
  const { requests } = await lint({ cwd, config: false });
  return requests.map(({ verdict }) => verdict);
}

async function compareLanguage(language, options) {
  const root = mkdtempSync(join(tmpdir(), "resource-lint-values-"));
  try {
    const programs = runPrograms(language, options, root);
    const disagreements = [];
    let known = 0;
    for (const [index, program] of programs.entries()) {
      const [fits, exceeds] = await judge(program, join(root, "lint", String(index)));
      if (fits === "feasible" && exceeds === "infeasible") known++;
      else if (!/^(feasible|unknown) (infeasible|unknown)$/.test(`${fits} ${exceeds}`))
        disagreements.push({ ...program, fits, exceeds });
    }
    const [version] = execFileSync(language, ["--version"], { encoding: "utf8" }).match(/GNU \D+[\d.]+/);
    return { version, total: programs.length, known, disagreements };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

export const compareBash = (options) => compareLanguage("bash", options);
export const compareMake = (options) => compareLanguage("make", options);
