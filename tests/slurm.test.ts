import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { importWorkers, type LintResult } from "../src/index.js";
import { type Files, lintFiles, project, read, ROOT, rulesOf, wordsOf } from "./support/project.js";

const CONFORMANCE = join(ROOT, "fixtures/conformance");
const [CONF, NODES, PARTITIONS, SINFO] = [
  "slurm.conf",
  "scontrol-show-nodes.txt",
  "scontrol-show-partitions.txt",
  "sinfo.txt",
].map((name) => read(CONFORMANCE, `slurm/${name}`));

const script = (options: string, body = "srun ./work") => `#!/bin/bash\n#SBATCH ${options}\n${body}\n`;

function outcomeOf({ findings, requests }: LintResult, path?: string): string {
  const finding = findings.find((one) => one.path === (path ?? one.path));
  if (finding)
    return finding.rule !== "unplaceable" ? finding.rule : /refuse/.test(finding.message) ? "refused" : "pending";
  const verdicts = requests.filter((one) => one.path === (path ?? one.path)).map(({ verdict }) => verdict);
  return verdicts.join().replaceAll("feasible", "starts") || "none";
}

const judge = async (files: Files, site: Files = { "slurm.conf": CONF }) =>
  outcomeOf(await lintFiles({ ...site, ...files }));

describe("what a real slurmctld did", () => {
  const cases = JSON.parse(read(CONFORMANCE, "slurm.json"));
  const scripts = Object.fromEntries(cases.map((one, index) => [`${index}.sbatch`, one.script]));
  const imported = async (site: Files) => ({ "workers.yaml": (await importWorkers({ cwd: project(site) })).text });

  it.each<[string, () => Files | Promise<Files>]>([
    ["slurm.conf", () => ({ "slurm.conf": CONF })],
    ["scontrol", () => ({ "nodes.txt": NODES, "partitions.txt": PARTITIONS })],
    ["sinfo", () => ({ "slurm.txt": SINFO })],
    ["the import of slurm.conf", () => imported({ "slurm.conf": CONF })],
    ["the import of scontrol", () => imported({ "slurm.txt": NODES + PARTITIONS })],
  ])("follows from %s", async (_, site) => {
    const result = await lintFiles({ ...(await site()), ...scripts });
    expect(cases.map((_, index) => outcomeOf(result, `${index}.sbatch`))).toEqual(cases.map(({ outcome }) => outcome));
    expect(new Set(rulesOf(result))).toEqual(new Set(["unplaceable"]));
  });

  it.each([
    ["-p debug -n 40", "refused"],
    ["-p debug,batch -N 5", "refused"],
    ["-p batch,nope", "refused"],
    ["-N 2 -n 40 --ntasks-per-node=4", "refused"],
    ["-N 5 -n 2", "starts"],
    ["-p gpu -N 3 --gpus=2", "refused"],
    ["-p gpu -n 1 --gpus=8", "refused"],
    ["-p gpu -n 12 --gpus-per-task=1", "refused"],
    ["-p gpu --gres=gpu:4 --cpus-per-gpu=16", "refused"],
    ["-p gpu --gres=gpu:4 --mem-per-gpu=200G", "refused"],
    ["--gres=foo:1", "refused"],
    ["-t 0", "pending"],
    ["-t 1h", "refused"],
    ["-p wide", "pending"],
    ["-p wide -N 2 --mem=60000", "pending"],
    ["-p wide -N 2 -c 20 --mem-per-cpu=3000", "pending"],
    ["-p hungry -c 32", "refused"],
    ["-p capped --mem=60000", "starts"],
    ["-p capped --mem=70000", "refused"],
    ["-p capped -c 10 --mem-per-cpu=3000", "starts"],
    ["-p capped -c 20 --mem-per-cpu=3000", "refused"],
  ])("%s: %s", async (options, outcome) => {
    const more =
      "PartitionName=wide Nodes=cpu[01-04] MinNodes=2 MaxMemPerNode=50000\nPartitionName=hungry Nodes=ALL_CPU DefMemPerCPU=8000\nPartitionName=capped Nodes=ALL_CPU MaxMemPerCPU=2000\nNodeSet=ALL_CPU Nodes=cpu[01-04]\n";
    expect(await judge({ "a.sbatch": script(options) }, { "slurm.conf": CONF + more })).toBe(outcome);
  });
});

describe("a job", () => {
  const big = script("--mem=200G");
  const cluster = (args: string) => `from dask_jobqueue import SLURMCluster\nSLURMCluster(${args})\n`;

  it.each<[string, Files, string]>([
    ["takes a flag over a directive", { "a.sbatch": big, "go.sh": "sbatch -p himem a.sbatch" }, "starts"],
    ["is broken by a flag", { "a.sbatch": script("-N 1"), "go.sh": "sbatch --parsable -N 9 a.sbatch -N 1" }, "pending"],
    ["is judged once if it has no flags", { "a.sbatch": script("-N 1"), "go.sh": "sbatch a.sbatch" }, "starts"],
    ["may have any flag", { "a.sbatch": big, "go.sh": "sbatch $FLAGS a.sbatch" }, "unknown"],
    ["may have any partition", { "a.sbatch": big, "go.sh": 'sbatch -p "$1" a.sbatch' }, "unknown"],
    [
      "may be steered by a variable",
      { "a.sbatch": big, "go.sh": "export SBATCH_PARTITION=himem\nsbatch a.sbatch" },
      "unknown",
    ],
    ["may have directives that are not seen", { "go.sh": "sbatch --mem=200G /opt/job.sh" }, "unknown"],
    ["may be given its partition", { "a.sbatch": big, "go.sh": 'sbatch -p himem "$1"' }, "unknown,unknown"],
    ["is a wrapped command", { "go.sh": 'sbatch -c 2 --wrap="grep -c 99 -p x"' }, "starts"],
    ["is a here-document", { "go.sh": `sbatch -p debug <<E\n${script("-t 60")}E\n` }, "pending"],
    ["is an srun", { "go.sh": "srun -p gpu --gres=gpu:8 --pty bash" }, "refused"],
    ["is an salloc", { "go.sh": "salloc -N 2 python run.py -N 9" }, "starts"],
    [
      "is no step of a script that a job runs",
      { "a.sbatch": script("-p gpu --gpus=1", "./b.sh"), "b.sh": "srun --gpus=1 x" },
      "starts",
    ],
    ["has components", { "a.sbatch": script("--mem=4G\n#SBATCH hetjob\n#SBATCH -p gpu --gpus=1") }, "starts,starts"],
    ["has a placeholder", { "a.sbatch": script("--mem={{memory}}") }, "unknown"],
    ["is a cluster's", { "a.py": cluster('cores=8, memory="128GB"') }, "starts"],
    ["is rounded up by dask-jobqueue", { "a.py": cluster('cores=8, memory="135GB"') }, "refused"],
    [
      "has a cluster's directives",
      { "a.py": cluster('cores=8, memory="9GB", queue="gpu", job_extra_directives=["--gres=gpu:5"]') },
      "refused",
    ],
  ])("%s", async (_, files, outcome) => {
    expect(await judge(files)).toBe(outcome);
  });

  it("is no request without a site", async () => {
    expect(await judge({ "a.sbatch": big, "go.sh": "srun -N 9 x" }, {})).toBe("none");
  });

  it("only may be past a limit that its QOS can lift", async () => {
    const { findings } = await lintFiles({ "slurm.conf": CONF, "a.sbatch": script("-t 9-0 --qos=long") });
    expect(findings).toMatchObject([{ rule: "unplaceable", severity: "warning" }]);
  });
});

describe("a site", () => {
  it("has its includes and gres.conf", async () => {
    const site = {
      "slurm.conf":
        "SlurmctldHost=head\nInclude /etc/slurm/parts/nodes.conf\nPartitionName=p \\\n Nodes=ALL Default=yes\n",
      "parts/nodes.conf": "NodeName=r[1-2]n[01-02,7] CPUs=4 Gres=gpu:2 # RealMemory=9000\n",
      "gres.conf": "Name=gpu Type=t4 File=/dev/nvidia[0-1]\n",
    };
    const options = ["-N 6 --gres=gpu:t4:2", "-N 7", "--gres=gpu:a100", "--mem=1G"];
    const outcomes = await Promise.all(options.map((one) => judge({ "a.sbatch": script(one) }, site)));
    expect(outcomes).toEqual(["starts", "pending", "refused", "refused"]);
  });

  it("refuses a job past a limit if it enforces them", async () => {
    expect(await judge({ "a.sbatch": script("-t 9-0") }, { "slurm.conf": `${CONF}EnforcePartLimits=ALL\n` })).toBe(
      "refused",
    );
  });

  it("is unknown where an include is missing", async () => {
    expect(await judge({ "a.sbatch": script("-p other") }, { "slurm.conf": `${CONF}Include more.conf\n` })).toBe(
      "unknown",
    );
  });

  it.each([
    ["IDLE+DRAIN", "pending"],
    ["DOWN*", "pending"],
    ["IDLE+CLOUD+POWERED_DOWN", "starts"],
    ["ALLOCATED", "starts"],
  ])("with a node that is %s: %s", async (state, outcome) => {
    const site = { "slurm.txt": NODES.replace("State=IDLE", `State=${state}`) + PARTITIONS };
    expect(await judge({ "a.sbatch": script("-p himem") }, site)).toBe(outcome);
  });

  it.each([
    NODES.slice(0, NODES.lastIndexOf("RealMemory") + 13),
    NODES.slice(NODES.indexOf("   RealMemory")),
    NODES.slice(0, NODES.lastIndexOf("NodeName")) + PARTITIONS,
    NODES + PARTITIONS.slice(0, -200),
    SINFO.slice(0, -40),
  ])("says that printout %# is cut off", async (text) => {
    const result = await lintFiles({ "slurm.txt": text, "a.sbatch": script("-p gpu -N 3") });
    expect([rulesOf(result), result.pools]).toEqual([["syntax"], []]);
    expect(wordsOf(result)).toContain("cut off");
  });

  it("has only limits in plain sinfo", async () => {
    const site = { "slurm.txt": "PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\nmain* up 1:00:00 2 idle n[1-2]\n" };
    expect(await judge({ "a.sbatch": script("-t 61") }, site)).toBe("pending");
    expect(await judge({ "a.sbatch": script("--gpus=9 --mem=9T") }, site)).toBe("unknown");
  });
});

describe("a step", () => {
  it.each([
    ["-N 2", "srun -N 3 x", "3 nodes, but the job has only 2 nodes"],
    ["-N 1 -n 4", "srun -n 8 x", "8 CPUs, but the job has only 4 CPUs"],
    ["-n 4 -c 2", "srun -c 4 x", "16 CPUs, but the job has only 8 CPUs"],
    ["-n 2", "srun -N 3 x", "3 nodes, but the job has only 2 nodes"],
    ["-p gpu -c 4", "srun --gres=gpu:1 x", "1 GPU, but the job has none"],
    ["--mem=4G", "srun --mem=8G x", "8 GiB, but the job has only 4 GiB"],
    ["-c 2 --mem=4G", "srun -c 2 --mem-per-cpu=4G x", "8 GiB, but the job has only 4 GiB"],
    ["-N 2 --gres=gpu:2", "srun --gres=gpu:4 x", "4 GPUs, but the job has only 2 GPUs on a node"],
    ["-n 2 --tres-per-task=cpu=2,gres/gpu:a100=1", "srun --gpus=3 x", "3 GPUs, but the job has only 2 GPUs"],
  ])("is too large for %s: %s", async (options, step, message) => {
    expect(wordsOf(await lintFiles({ "a.sbatch": script(options, step) }))).toContain(message);
  });

  it.each([
    ["-N 2", "srun -n 256 --gpus-per-node=8 x"],
    ["-N 2 --gres=gpu:2", "srun --gpus=4 x"],
    ["-n 4 --exclusive", "srun -n 8 x"],
    ["-n 4", "srun --overcommit -n 8 x"],
  ])("fits %s: %s", async (options, step) => {
    expect(await judge({ "a.sbatch": script(options, step) }, {})).toBe("none");
  });
});
