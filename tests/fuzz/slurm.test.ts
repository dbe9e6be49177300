import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { mutated } from "../support/mutate.js";
import { lintFiles, lintText, read, ROOT, wordsOf } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const sample = (name: string) => read(join(ROOT, "fixtures/conformance/slurm"), name);
const SCONTROL = sample("scontrol-show-partitions.txt") + sample("scontrol-show-nodes.txt");
const JOBS = [
  "#!/bin/bash\n#SBATCH -p gpu,batch -N 2-4 -n 8 -c 16\n#SBATCH --mem-per-cpu=9G -t 1-12 -C 'milan|ssd'\nsrun -N 5 x\n",
  "sbatch -p gpu --gres=gpu:a100:8 --mem=600G --wrap=x\nsrun --gpus=12 -p gpu x\nsalloc --ntasks-per-node=64\n",
];

it.each([
  ["slurm.conf", `${sample("slurm.conf")}Include slurm.conf\nName=gpu Type=t4 File=/dev/nvidia[0-3]\n`],
  ["scontrol.txt", SCONTROL],
  ["sinfo.txt", sample("sinfo.txt")],
])("reads any %s and any job without a crash", { timeout: 0 }, async (name, text) => {
  const property = fc.asyncProperty(mutated([text]), mutated(JOBS), async (site, job) => {
    const result = await lintFiles({ [name]: site, "job.sh": job });
    expectSpansInside(result);
    const findings = result.findings.filter(({ rule }) => rule === "unplaceable");
    expect(wordsOf({ findings })).not.toMatch(/NaN|undefined|Infinity/);
  });
  await fc.assert(property, fuzzing(50));
});

it("never takes a part of scontrol's nodes for a smaller site", { timeout: 0 }, async () => {
  const sizes = async (text: string) =>
    (await lintText("slurm.txt", text)).pools.map(({ replicas, resources }) => [replicas, resources]);
  const whole = await sizes(SCONTROL);
  const property = fc.asyncProperty(
    fc.integer({ min: SCONTROL.indexOf("NodeName"), max: SCONTROL.length }),
    async (end) => {
      expect([whole, []]).toContainEqual(await sizes(SCONTROL.slice(0, end)));
    },
  );
  await fc.assert(property, fuzzing(40));
});
