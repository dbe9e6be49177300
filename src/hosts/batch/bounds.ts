import type { Located } from "../../model/source.js";
import { UNKNOWN } from "../../model/word.js";
import { type Allocation, type BatchJob, countOf, lastMatch, times } from "../../syntax/batch/amounts.js";
import { slurmOptions, stepLimits } from "../../syntax/batch/slurm.js";
import type { Launcher } from "../../syntax/shell/script.js";
import type { JobUsage } from "./topics.js";

/** A part of a job, and the copies of a command that have to share it. */
interface Bound {
  readonly scope: "task" | "step" | "node" | "job";
  readonly allocation: Allocation;
  /** At least this many; undefined for one. */
  readonly copies: Located<number> | undefined;
}

/** What a launcher says about its tasks. A count that cannot be read is NaN. */
interface Spread {
  readonly tasks?: Located<number> | undefined;
  readonly perNode?: Located<number> | undefined;
  readonly nodes?: number | undefined;
  /** It picks nodes or lays tasks out, so the job's own count of tasks may not hold. */
  readonly placed: boolean;
}

export function spreadOf({ program, options }: Launcher): Spread {
  if (program === "srun") {
    const { tasks, tasksPerNode, nodes } = slurmOptions([options]);
    const placed =
      nodes !== undefined || /(^|\s)(-[wrxc]|--(nodelist|relative|exclude|cpus-per|ntasks-per))/.test(options.text);
    return { tasks: countOf(tasks), perNode: countOf(tasksPerNode), nodes: countOf(nodes)?.value, placed };
  }
  // jsrun counts sets of resources, and belongs to another batch system.
  if (program === "jsrun") return { placed: true };
  const count = (names: string): Located<number> | undefined =>
    countOf(lastMatch([options], new RegExp(String.raw`(?:^|\s)--?(?:${names})[= ](\S+)`)));
  const placed = /(^|\s)--?(H\b|f\b|host|machine|map-by|pernode|npersocket)/.test(options.text);
  return { tasks: count("np?"), perNode: count("ppn|npernode|N"), placed };
}

/** The fewest copies that a launcher starts in all, and on its fullest node. */
function copiesOf(launcher: Launcher, job: BatchJob, idle: number): Record<"total" | "node", Bound["copies"]> {
  const { tasks: stated, perNode, nodes = job.nodes, placed } = spreadOf(launcher);
  const hidden = launcher.options.text
    .split(" ")
    .some((word, index, words) => word === UNKNOWN && !words[index - 1]?.startsWith("-"));
  const tasks = hidden ? undefined : (stated ?? perNode ?? (placed ? undefined : job.tasks));
  const total = tasks && times({ value: tasks.value - idle, at: tasks.at }, 1);
  const onNode = stated || !perNode ? Math.ceil((total?.value ?? NaN) / (nodes ?? NaN)) : total?.value;
  return { total, node: total && times({ value: onNode ?? NaN, at: total.at }, 1) };
}

/** What bounds the processes of a command in a job, the narrowest first. */
export function boundsOf({
  command: { job, launcher, sideBySide, inCondition },
  idleTasks = 0,
}: Pick<JobUsage, "command" | "idleTasks">): Bound[] {
  // Under a condition, it may be that only one rank runs the command.
  const copies = inCondition
    ? undefined
    : launcher
      ? copiesOf(launcher, job, idleTasks)
      : { node: sideBySide, total: sideBySide };
  const step = launcher?.program === "srun" ? stepLimits(slurmOptions([launcher.options])) : undefined;
  return [
    { scope: "task", allocation: step?.task ?? {}, copies: undefined },
    { scope: "step", allocation: step?.node ?? {}, copies: copies?.node },
    { scope: "node", allocation: job.node, copies: copies?.node },
    { scope: "job", allocation: job.total, copies: copies?.total },
  ];
}
