import type { Rule } from "../../../model/finding.js";
import { compareSpans } from "../../../model/source.js";
import { bytesOf } from "../../../syntax/batch/amounts.js";
import { memoryOptions, slurmOptions } from "../../../syntax/batch/slurm.js";
import { JOB_SCRIPT, type JobScript } from "../topics.js";

export const memoryDirective: Rule<JobScript> = {
  id: "batch-memory-directive",
  on: JOB_SCRIPT,
  severity: "warning",
  fixable: "unsafe",
  summary: "Directives for memory that sbatch refuses",
  explanation:
    "`--mem`, `--mem-per-cpu` and `--mem-per-gpu` exclude each other. Each takes a whole number with K, M, G or T, " +
    "which are powers of 1024, so `1.5G` and `4GiB` are refused. Checked against sbatch 22.05. It is a warning " +
    "because the project does not say which version a site runs.",
  *check({ directives }) {
    const options = slurmOptions(directives.flatMap((one) => (one.system === "slurm" && !one.lost ? one.options : [])));
    const [first, second] = memoryOptions(options).sort((a, b) => compareSpans(a.at, b.at));
    if (first && second) {
      const message = `sbatch refuses ${second.value} beside ${first.value}`;
      yield { at: second.at, message, related: [{ at: first.at, message: "the other" }], help: "keep one of the two" };
    }
    for (const size of [options.memory, options.memoryPerCpu, options.memoryPerGpu]) {
      const mib = Math.ceil((bytesOf(size, 2 ** 20)?.value ?? NaN) / 2 ** 20);
      if (!size || !mib || !/[.i]/i.test(size.value)) continue;
      const help = `write ${mib % 1024 ? `${mib}M` : `${mib / 1024}G`}`;
      yield { at: size.at, message: `sbatch refuses ${size.value}: a size is a whole number with K, M, G or T`, help };
    }
  },
};
