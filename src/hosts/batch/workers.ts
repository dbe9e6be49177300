// What the processes of a command have of their batch job: its size, and its number of nodes.
import type { Source } from "../../carriers/input.js";
import { type Located, spanOf } from "../../model/source.js";
import { joinWords, madeWord, UNKNOWN } from "../../model/word.js";
import { type Allocation, type BatchJob, countOf, lastMatch, times } from "../../syntax/batch/amounts.js";
import { jobOf } from "../../syntax/batch/directives.js";
import { slurmOptions, stepLimits } from "../../syntax/batch/slurm.js";
import type { Command, Launcher } from "../../syntax/shell/script.js";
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

function spreadOf({ program, options }: Launcher): Spread {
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

interface JobWorkers extends Allocation {
  /** The most nodes that the command runs on. Undefined if that is not known. */
  readonly nodes: number | undefined;
}

/** A script's own job with the options that it is submitted with, or else the job that runs the script. */
function findJob({ job }: Command, { file, launch }: Source): Command["job"] {
  const outer = launch?.command;
  if (!job || !outer || !/^(sbatch|qsub)$/.test(outer.program ?? "")) return job ?? outer?.job;
  const options = outer.args.slice(0, -1 - launch.args.length);
  return jobOf(madeWord(file.text, spanOf(file, 0, file.text.length)), [joinWords(options, " ", outer.at)]);
}

/** What a command that starts one worker on a node has of a batch job. `taken` nodes have one already. */
export function workersInJob(command: Command, source: Source, taken = 0): JobWorkers | undefined {
  const job = findJob(command, source);
  if (!job) return undefined;
  const outer = command.job ? undefined : source.launch?.command;
  const launcher = command.launcher ?? outer?.launcher;
  const allocations = boundsOf({ command: { ...command, job, launcher } }).map(({ allocation }) => allocation);
  const [cpus, memory, gpus] = (["cpus", "memory", "gpus"] as const).map(
    (key) => allocations.slice(0, 3).find((one) => one[key])?.[key],
  );
  const rest = job.nodes === undefined ? undefined : Math.max(1, job.nodes - taken);
  const spread = launcher && spreadOf(launcher);
  const stated = spread?.nodes ?? spread?.tasks?.value;
  const repeats = [command, outer].some((one) => one?.inLoop || one?.inFunction);
  if (repeats) return { cpus, memory, gpus, nodes: launcher || command.wrappers.includes("ssh") ? rest : undefined };
  if (!launcher) return { cpus, memory, gpus, nodes: command.wrappers.length > 0 ? undefined : 1 };
  // Under a condition, the first rank starts the head in its place.
  return { cpus, memory, gpus, nodes: stated || (command.inCondition || stated !== undefined ? rest : job.nodes) };
}

/** How many copies of a command a job's launcher starts in all, if that is known. */
export function copiesInJob({ job, launcher, inLoop, inFunction, inCondition }: Command): number | undefined {
  if (!job || !launcher || inLoop || inFunction) return undefined;
  return boundsOf({ command: { job, launcher, inCondition } }).at(-1)?.copies?.value;
}
