import fc from "fast-check";
import { expect, it } from "vitest";
import { mutated } from "../support/mutate.js";
import { lintText, wordsOf } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const SAMPLES = [
  "#!/bin/bash\n#SBATCH -N 2-4 -n 8\n#SBATCH -c 2 # each\n#SBATCH --mem-per-cpu=1G\n#SBATCH --gres=gpu:a100:1\nsrun -n 8 --mem=2G dask worker h:1 --nthreads $SLURM_NTASKS --memory-limit 4GB --resources GPU=2\n",
  "#PBS -l select=2:ncpus=4:mpiprocs=2:mem=8gb\n#PBS -l place=scatter\nexport SPARK_WORKER_MEMORY=9g\nmpirun -ppn 2 start-worker.sh spark://h:1 -c $NCPUS\n#PBS -l ngpus=1\n",
  "set -e\n#SBATCH --mem=1.5G\nsbatch <<E\n#!/bin/sh\n#SBATCH -c 1\nspark-submit --master local[4] a.jar\nE\n",
];

it("reads any job script without a crash, and says only what it can count", { timeout: 0 }, async () => {
  const property = fc.asyncProperty(mutated(SAMPLES), async (text) => {
    const result = await lintText("run.sbatch", text);
    expectSpansInside(result);
    const findings = result.findings.filter(({ rule }) => rule.startsWith("batch-"));
    expect(wordsOf({ findings })).not.toMatch(/NaN|undefined|Infinity/);
  });
  await fc.assert(property, fuzzing(120));
});

it("finds too many threads or too much memory exactly when a node has them", { timeout: 0 }, async () => {
  const small = fc.integer({ min: 1, max: 6 });
  const sizes = fc.record({
    nodes: small,
    tasks: small,
    cpus: small,
    memory: small,
    workers: small,
    threads: small,
    limit: small,
  });
  const property = fc.asyncProperty(sizes, fc.nat(2), fc.boolean(), async (size, form, launched) => {
    const { nodes, tasks, cpus, memory, workers, threads, limit } = size;
    const [header, launcher] = [
      [`#SBATCH -N ${nodes} --ntasks-per-node=${tasks} -c ${cpus} --mem-per-cpu=${memory}G`, "srun"],
      [
        `#SBATCH --nodes ${nodes}\n#SBATCH --tasks-per-node ${tasks}\n#SBATCH --cpus-per-task=${cpus}\n#SBATCH --mem=${tasks * cpus * memory * 1024}`,
        `srun -n ${nodes * tasks}`,
      ],
      [
        `#PBS -l select=${nodes}:ncpus=${tasks * cpus}:mpiprocs=${tasks}:mem=${tasks * cpus * memory}gb,place=scatter`,
        "mpirun",
      ],
    ][form];
    const worker = `dask worker h:1 --nworkers ${workers} --nthreads ${threads} --memory-limit ${limit}GiB`;
    const { findings } = await lintText("run.sh", `#!/bin/bash\n${header}\n${launched ? launcher : ""} ${worker}\n`);
    const processes = workers * (launched ? tasks : 1);
    const excesses = [processes * threads > tasks * cpus, processes * limit > tasks * cpus * memory];
    expect([/CPU/, /GiB/].map((unit) => findings.some(({ message }) => unit.test(message)))).toEqual(excesses);
  });
  await fc.assert(property, fuzzing(200));
});
