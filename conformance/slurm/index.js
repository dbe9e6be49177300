// Compares resource-lint with a real slurmctld: which jobs start, which are refused, and which wait for ever.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { lint } from "../../dist/index.js";
import { once, pick } from "../choices.js";

const SITE = readFileSync(new URL("../../fixtures/conformance/slurm/slurm.conf", import.meta.url), "utf8");
const CONTROLLER = fileURLToPath(new URL("controller.sh", import.meta.url));

/** It needs no slurmd and no munge. Each node has a port of its own, on which nothing listens. */
function configFor(directory) {
  let port = 17000;
  const nodes = SITE.replace(/^NodeName=(?!DEFAULT)\S+/gm, (name) => {
    const [, first = 1, last = 1] = /\[(\d+)-(\d+)\]/.exec(name) ?? [];
    const ports = Array.from({ length: last - first + 1 }, () => ++port);
    return `${name} State=IDLE NodeAddr=${ports.map(() => "127.0.0.1")} Port=${ports[0]}-${port}`;
  });
  return `ClusterName=conformance
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser=root
SlurmdTimeout=0
MailProg=/bin/true
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
StateSaveLocation=${directory}
SlurmctldPidFile=${directory}/pid
${nodes}`;
}

const options = fc.tuple(
  pick("-p batch", "-p debug", "-p himem", "-p gpu", "-p gpu", "-p debug,batch", "-p himem,gpu", undefined),
  once(2, pick("-N 1", "-N 2", "-N 3", "-N 5", "--nodes=2-6")),
  once(3, pick("-n 2", "-n 8", "-n 40", "-n 100")),
  once(4, pick("--ntasks-per-node=4", "--ntasks-per-node=20", "--ntasks-per-node=48")),
  once(3, pick("-c 2", "-c 8", "-c 20", "-c 40")),
  once(2, pick("--mem=0", "--mem=125G", "--mem=128G", "--mem=600G", "--mem-per-cpu=3900", "--mem-per-cpu=16G")),
  once(3, pick("-t 20", "-t 45:00", "-t 1-12", "-t 72:00:00")),
  once(3, pick("--gres=gpu:2", "--gres=gpu:v100:2", "--gpus=3", "--gpus=9", "--gpus=a100:8", "--gpus-per-node=4")),
  once(5, pick("-C milan", "-C skylake", '-C "milan&ssd"', '-C "skylake|milan"', "-C icelake")),
);

function realOutcome(path) {
  if (!existsSync(`${path}.state`)) return { outcome: "refused", said: readFileSync(`${path}.said`, "utf8").trim() };
  const said = readFileSync(`${path}.state`, "utf8").trim();
  return { outcome: said.startsWith("PENDING") ? "pending" : "starts", said };
}

async function ourOutcome(cwd, paths) {
  const { findings, requests } = await lint({ cwd, paths, config: false });
  const stranded = findings.find(({ rule }) => rule === "unplaceable");
  if (stranded) return stranded.message.includes("refuse") ? "refused" : "pending";
  return requests[0]?.verdict === "feasible" ? "starts" : "unknown";
}

export async function compare({ cases, seed }) {
  const version = execFileSync("slurmctld", ["-V"], { encoding: "utf8" }).trim();
  const directory = mkdtempSync(join(tmpdir(), "slurm-"));
  try {
    writeFileSync(join(directory, "slurm.conf"), configFor(directory));
    const jobs = fc.sample(options, { numRuns: cases, seed }).map((one) => one.filter(Boolean).join(" "));
    for (const [index, job] of jobs.entries())
      writeFileSync(join(directory, `${index}.sbatch`), `#!/bin/bash\n#SBATCH -J job ${job}\nsrun ./work\n`);
    execFileSync("unshare", ["--net", "bash", CONTROLLER, directory], { stdio: "inherit" });
    const disagreements = [];
    for (const [index, job] of jobs.entries()) {
      const real = realOutcome(join(directory, `${index}.sbatch`));
      for (const site of [["slurm.conf"], ["nodes.txt", "partitions.txt"]]) {
        const ours = await ourOutcome(directory, [...site, `${index}.sbatch`]);
        if (ours !== real.outcome && disagreements.at(-1)?.job !== job)
          disagreements.push({ job, site, ours, ...real });
      }
    }
    return { version, total: jobs.length, disagreements };
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}
