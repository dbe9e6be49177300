// The workers that a batch job starts have its size, and its number of nodes.
import type { Source } from "../../carriers/input.js";
import { spanOf } from "../../model/source.js";
import { joinWords, madeWord } from "../../model/word.js";
import type { Allocation } from "../../syntax/batch/amounts.js";
import { jobOf } from "../../syntax/batch/directives.js";
import type { Command } from "../../syntax/shell/script.js";
import { boundsOf, spreadOf } from "./bounds.js";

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
  const [cpus, gpus] = (["cpus", "gpus"] as const).map((key) => allocations.slice(0, 3).find((one) => one[key])?.[key]);
  const rest = job.nodes === undefined ? undefined : Math.max(1, job.nodes - taken);
  const spread = launcher && spreadOf(launcher);
  const stated = spread?.nodes ?? spread?.tasks?.value;
  const repeats = [command, outer].some((one) => one?.inLoop || one?.inFunction);
  if (repeats) return { cpus, gpus, nodes: launcher || command.wrappers.includes("ssh") ? rest : undefined };
  if (!launcher) return { cpus, gpus, nodes: command.wrappers.length > 0 ? undefined : 1 };
  // Under a condition, the first rank starts the head in its place.
  return { cpus, gpus, nodes: stated || (command.inCondition || stated !== undefined ? rest : job.nodes) };
}

/** How many copies of a command a job's launcher starts in all, if that is known. */
export function copiesInJob({ job, launcher, inLoop, inFunction, inCondition }: Command): number | undefined {
  if (!job || !launcher || inLoop || inFunction) return undefined;
  return boundsOf({ command: { job, launcher, inCondition } }).at(-1)?.copies?.value;
}
