import { describe, expect, it } from "vitest";
import { type Files, lintFiles, rulesOf, wordsOf } from "./support/project.js";

const script = (prefix: string) => (directives: string, body: string) =>
  `#!/bin/bash\n${directives.replace(/(^| )(?=-)/g, `\n${prefix} `).trimStart()}\n${body}\n`;
const [slurm, pbs] = [script("#SBATCH"), script("#PBS")];
const WORKER = "dask worker tcp://head:8786";
const SPARK = "export SPARK_WORKER_MEMORY=40g SPARK_WORKER_CORES=8";

async function messages(files: Files | string): Promise<string[]> {
  const { findings } = await lintFiles(typeof files === "string" ? { "run.job": files } : files);
  return findings.map(({ message }) => message);
}

describe("a job's allocation", () => {
  it.each([
    [
      slurm("--mem=16G", `${WORKER} --nworkers 4 --memory-limit 8GiB`),
      "4 processes with 8 GiB each may use 32 GiB, but the job has only 16 GiB",
    ],
    [slurm("-c 4 --mem-per-cpu=2000", `${WORKER} --memory-limit 8GiB`), "only 7.81 GiB"],
    [slurm("-c4", `${WORKER} --nworkers 2 --nthreads 4`), "may use 8 CPUs, but the job has only 4 CPUs"],
    [
      slurm("-N 2 -n 8 --mem=16G", `srun ${WORKER} --memory-limit 8GiB`),
      "may use 32 GiB, but the job has only 16 GiB on a node",
    ],
    [slurm("-n 8 -c 2", `srun ${WORKER} --nthreads 4`), "may use 32 CPUs, but the job has only 16 CPUs"],
    [slurm("-c 16", `srun -n1 -c2 ${WORKER} --nthreads 4`), "srun gives each task only 2 CPUs"],
    [slurm("--mem=64G", `srun --mem=4G bash -c "${WORKER} --memory-limit 8GiB"`), "srun gives its step only 4 GiB"],
    [
      slurm("--gres=gpu:a100:2", `${WORKER} --nworkers 4 --resources GPU=1`),
      "may use 4 GPUs, but the job has only 2 GPUs",
    ],
    [slurm("--gpus-per-node=2", "CUDA_VISIBLE_DEVICES=0,1,2,3 dask cuda worker head:8786"), "may use 4 GPUs"],
    [slurm("--gres=gpu:4 --mem=64G", "dask cuda worker head:8786 --memory-limit 32GiB"), "may use 128 GiB"],
    [slurm("--gpus=2 --mem-per-gpu=8G", `${WORKER} --memory-limit 32GiB`), "only 16 GiB"],
    [slurm("--mem=32G", `${SPARK}\nstart-worker.sh spark://head:7077`), "SPARK_WORKER_MEMORY comes to 40 GiB"],
    [slurm("-c 4", `${SPARK}\nspark-start`), "SPARK_WORKER_CORES comes to 8 CPUs"],
    [
      slurm("--mem=8G", "spark-submit --master local[2] --driver-memory 32g app.jar"),
      "--driver-memory comes to 32 GiB",
    ],
    [slurm("-c 4", "spark-submit --master local[16] app.jar"), "--master comes to 16 CPUs"],
    [
      slurm("-N 2 --mem=16G", "spark-start\nspark-submit --master $URL --executor-memory 60g app.jar"),
      'no worker can run "app.jar"',
    ],
    [
      slurm("-N 2 --gres=gpu:4", 'srun -N1 -n1 -w "$head" ray start --head --num-gpus 8'),
      "comes to 8 GPUs, but the job has only 4 GPUs",
    ],
    [slurm("--mem=8G", "ray start --head --object-store-memory 17179869184"), "comes to 16 GiB"],
    [slurm("-N 1 -n 4 -c 2", "srun ray start --address=head:6379 --num-cpus $SLURM_CPUS_ON_NODE"), "may use 32 CPUs"],
    [slurm("-c 4", `for i in 1 2 3; do ${WORKER} --nthreads 2 & done`), "3 processes with 2 CPUs each"],
    [
      slurm("-c 4", `for i in $(seq $SLURM_CPUS_PER_TASK); do\n${WORKER} --nthreads 2 &\ndone`),
      "4 processes with 2 CPUs each",
    ],
    [slurm("-c 4", `for i in {0..7}; do ${WORKER} --nthreads 1 & done`), "8 processes with 1 CPU each"],
    [slurm("-c 4", "yr start --master -s values.cpu_num=8000"), "cpu_num comes to 8 CPUs"],
    [
      pbs("-l select=2:ncpus=8:mpiprocs=4:mem=16gb", `mpirun ${WORKER} --memory-limit 8GiB`),
      "8 processes with 8 GiB each",
    ],
    [pbs("-l nodes=2:ppn=4", `${WORKER} --nthreads 8`), "only 4 CPUs on a node"],
    [pbs("-l ncpus=48,mem=32GB", "mpirun -np 5 dask-mpi --memory-limit 16GiB"), "4 processes with 16 GiB each"],
    [`#!/bin/bash\nM=4G\nsbatch <<END\n${slurm("--mem=$M", `${WORKER} --memory-limit 8GiB`)}END\n`, "only 4 GiB"],
  ])("bounds %j", async (text, message) => {
    expect(await messages(text)).toEqual([expect.stringContaining(message)]);
  });

  it.each([
    slurm("--time=10", `${WORKER} --nthreads 64 --memory-limit 900GB --resources GPU=8`),
    slurm("--mem=0 -c 1 --exclusive", `${WORKER} --nthreads 64 --memory-limit 900GB`),
    slurm("-N 2 --ntasks-per-node=1", `srun ${WORKER} --nthreads 64`),
    slurm("-N 1 -n 6", `${WORKER} --nworkers 6 --nthreads 4`),
    slurm("--mem=4G", `${WORKER} --memory-limit "4 GiB"`),
    slurm("--mem=$MEMORY", `${WORKER} --memory-limit 8GiB`),
    slurm("--mem=4G --mem=8G", `${WORKER} --memory-limit 8GiB`),
    slurm("--mem=8G #--mem=4G", `${WORKER} --memory-limit 8GiB`),
    slurm("-n 8 --mem=8G", `srun ${WORKER} --memory-limit 8GiB`),
    slurm("-N 1 -n 8 --mem=8G", `srun -n 1 ${WORKER} --memory-limit 8GiB`),
    slurm("-N 1 -n 8 --mem=8G", `srun -n $N ${WORKER} --memory-limit 8GiB`),
    slurm("-N 1 -n 8 --mem=8G", `srun $FLAGS ${WORKER} --memory-limit 8GiB`),
    slurm("-c 4", `for i in 1 2 3; do ${WORKER} --nthreads 4; done`),
    slurm("-c 4", `for i in 1 2 3; do ${WORKER} --nthreads 4 & wait; done`),
    slurm("-N 3 -c 4", `for host in a b c; do ssh $host ${WORKER} --nthreads 4 & done`),
    slurm("--mem=16G", "spark-submit --master $URL --executor-memory 60g app.jar"),
    slurm("-N 1 -n 4 -c 2", `${WORKER} --nthreads 8`),
    slurm("-c 8 -n 2", `srun -n 8 -c 2 bash -c '${WORKER} --nthreads $SLURM_CPUS_PER_TASK'`),
    slurm("--mem=1G", `sbatch --mem=8G --wrap "${WORKER} --memory-limit 8GiB"`),
    slurm("--mem=1G", "spark-submit --master yarn --deploy-mode cluster --driver-memory 8g app.jar"),
    `#!/bin/bash\n#SBATCH --mem=1G\n#SBATCH hetjob\n#SBATCH -c 2\nsrun ${WORKER} --memory-limit 8GiB\n`,
    `#!/bin/bash\n##SBATCH --mem=1G\n# SBATCH --mem=1G\n${WORKER} --memory-limit 8GiB\n`,
    pbs("-l select=1:ncpus=1+2:ncpus=36", `mpirun ${WORKER} --nthreads 36`),
  ])("has nothing against %j", async (text) => {
    expect(await messages(text)).toEqual([]);
  });

  it("bounds the scripts and programs that the job starts, and no others", async () => {
    const cluster = 'from dask.distributed import LocalCluster\nLocalCluster(n_workers=4, memory_limit="8GiB")\n';
    const { findings } = await lintFiles({
      "run.sbatch": slurm(
        "-N 1 -n 2 -c 8 --mem=16G",
        "python -u local.py\nsrun ./worker.sh\npython session.py\npython tune.py",
      ),
      "local.py": cluster,
      "other/local.py": cluster,
      "tune.py": "import ray\nray.init(num_cpus=64)\n",
      "worker.sh": `${WORKER} --nthreads 16\n`,
      "session.py":
        'from pyspark.sql import SparkSession\nSparkSession.builder.master("local[2]").config("spark.driver.memory", "20g").getOrCreate()\n',
    });
    expect(findings.map(({ path, help }) => [path, help])).toEqual([
      ["local.py", 'set memory_limit to "4GiB", or ask for 32 GiB'],
      ["session.py", "set spark.driver.memory to 16g, or ask for 20 GiB"],
      ["tune.py", "set num_cpus to 16, or ask for 64 CPUs"],
      ["worker.sh", "set --nthreads to 8, or ask for 32 CPUs"],
    ]);
  });

  it("gives SLURM's variables their values, and never fixes a directive through one", async () => {
    const text = slurm(
      "-c 6 --mem=4096",
      `${WORKER} --nthreads $((SLURM_CPUS_PER_TASK / 2)) --memory-limit $SLURM_MEM_PER_NODE`,
    );
    const result = await lintFiles({ "run.slurm": text });
    expect(result.pools[0].nthreads).toBe(3);
    expect(result.findings.map(({ rule, fix }) => [rule, Boolean(fix)])).toEqual([["dask-memory-limit-unit", false]]);
  });

  it("lays MPAS-Analysis's configs over each other, and prefers the job to a pool", async () => {
    const result = await lintFiles({
      "run.pbs": pbs("-l select=1:ncpus=16", "python -m mpas_analysis machine.cfg run.cfg"),
      "machine.cfg": "[execute]\nparallelTaskCount = 8\n",
      "run.cfg": "[regionalTSDiagrams]\nsubprocessCount = 2\ndaskThreads = 8\n",
      "node.yaml": "resources:\n  cpu_cores: 4\n",
    });
    expect(result.findings.filter(({ rule }) => rule === "mpas-threads").map(({ message }) => message)).toEqual([
      "4 tasks of 8 threads would run 32 threads on 16 cores",
    ]);
  });
});

describe("lost directives", () => {
  it.each([
    ["#!/bin/sh\ncd $PBS_O_WORKDIR\n#PBS -l select=2:ncpus=4\n", "error", "qsub ignores this directive"],
    ["#!/bin/bash\r\nN=2\r\n#SBATCH -N 2\r\n", "error", "a command comes first"],
    ["#!/bin/bash\n#SBATCH -N 2\nmodule purge\n#SBATCH --mem=4G\n", "warning", "a command comes first"],
    ["#!/bin/bash\n  #SBATCH -N 2\ntrue\n", "warning", "indented"],
  ])("are found in %j", async (text, severity, words) => {
    const result = await lintFiles({ "run.sh": text });
    expect(result.findings).toMatchObject([{ rule: "batch-lost-directive", severity }]);
    expect(wordsOf(result)).toContain(words);
  });

  it.each([
    "#!/bin/bash\ncat > job.sh <<END\n#!/bin/bash\n#SBATCH -N 2\nEND\n",
    "#!/bin/bash\r\ntrue\r\ncat > job.sh <<'END'\r\n#SBATCH -N 2\r\nEND\r\n",
    '#!/bin/bash\nHEADER="#!/bin/bash\n#SBATCH -N 2\n"\n',
    "#!/bin/bash\n{{ setup }}\n#SBATCH -N 2\n",
    "#!/bin/bash\ntrue\n#SBATCH --job-name=a\n",
    "#!/bin/bash\n#SBATCH -N 2\ntrue\n#SBATCH -N 4\n",
    "#!/bin/bash\nTBG_gpus=4\n#SBATCH --nodes=!TBG_nodes\n#SBATCH --mem=0\n",
    "#!/bin/bash\nsed 1,3d $0 | sbatch\nexit\n#SBATCH -N 2\n",
    "#!/bin/bash\ntrue\n#!/bin/bash\n#SBATCH -N 2\n",
    ":\n#PBS -l nodes=2\ntrue\n",
  ])("are not found in %j", async (text) => {
    expect(rulesOf(await lintFiles({ "run.sh": text }))).toEqual([]);
  });

  it("can be suppressed among the directives", async () => {
    const text = "#!/bin/bash\ntrue\n# resource-lint-disable-next-line batch-lost-directive\n#SBATCH -N 2\n";
    expect(await messages(text)).toEqual([]);
  });
});

it("still lists a job script whose settings no engine reads", async () => {
  const { skipped } = await lintFiles({ "run.sh": slurm("-c 4", "python -c 'SLURMCluster(cores=4)'") });
  expect(skipped.map(({ path }) => path)).toEqual(["run.sh"]);
});
