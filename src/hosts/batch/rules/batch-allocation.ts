import type { Problem, Rule } from "../../../model/finding.js";
import { formatBytes, plural } from "../../../model/wording.js";
import { type Bound, boundsOf } from "../bounds.js";
import { JOB_USAGE, type JobUsage } from "../topics.js";

/** `unit` is what a setting is spelt in. */
const RESOURCES = [
  { name: "memory", unit: 2 ** 20, show: formatBytes },
  { name: "cpus", unit: 1, show: (count: number) => plural(count, "CPU") },
  { name: "gpus", unit: 1, show: (count: number) => plural(count, "GPU") },
] as const;

const OWNERS = { task: "srun gives each task", step: "srun gives its step", node: "the job has", job: "the job has" };

function excess(usage: JobUsage, resource: (typeof RESOURCES)[number], bound: Bound): Problem | undefined {
  const { name, unit, show } = resource;
  const [each, limit] = [usage[name], bound.allocation[name]];
  const counts = [usage.processes, bound.copies].flatMap((count) => (count && count.value > 1 ? count : []));
  const count = counts.reduce((product, { value }) => product * value, 1);
  // A size that was converted by hand may be a little off.
  if (!each || !limit || each.value * count <= limit.value * 1.001) return undefined;
  const wanted =
    count > 1
      ? `${count} processes with ${show(each.value)} each may use ${show(each.value * count)}`
      : `${each.setting} comes to ${show(each.value)}`;
  const where = bound.scope !== "job" && bound.scope !== "task" && usage.command.job.nodes !== 1 ? " on a node" : "";
  const fitting = Math.floor(limit.value / count / unit);
  const fewer = fitting > 0 ? `set ${each.setting} to ${(each.spell ?? String)(fitting)}` : "start fewer processes";
  return {
    at: each.at,
    message: `${wanted}, but ${OWNERS[bound.scope]} only ${show(limit.value)}${where}`,
    related: [
      ...(limit.at.start === each.at.start && limit.at.file === each.at.file
        ? []
        : [{ at: limit.at, message: "the allocation" }]),
      ...counts.flatMap(({ at, value }) => (at === each.at ? [] : { at, message: `a factor of ${value}` })),
    ],
    help: `${fewer}, or ask for ${show(each.value * count)}${where}`,
  };
}

export const batchAllocation: Rule<JobUsage> = {
  id: "batch-allocation",
  on: JOB_USAGE,
  severity: "warning",
  summary: "Processes that are told to use more memory, CPUs or GPUs than their batch job asks for",
  explanation:
    "An engine takes the sizes on its command line on trust. A job whose processes outgrow its memory is killed " +
    "before the engine spills or holds work back, surplus threads take turns on the job's CPUs, and surplus GPUs do " +
    "not exist. Each size is multiplied by the command's processes, and by the tasks that `srun` or `mpirun` starts. " +
    "It is a warning because options that are typed after `sbatch` or `qsub`, and a site's own rules, can change " +
    "the allocation. What the directives do not state is unknown.",
  crossFile: true,
  *check(usage) {
    const bounds = boundsOf(usage);
    for (const resource of RESOURCES) {
      const problem = bounds.map((bound) => excess(usage, resource, bound)).find(Boolean);
      if (problem) yield problem;
    }
  },
};
