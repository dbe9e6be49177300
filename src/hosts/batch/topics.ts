import type { Recorder } from "../../model/fact.js";
import type { Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { Word } from "../../model/word.js";
import type { Directive } from "../../syntax/batch/directives.js";
import type { Command, Submission } from "../../syntax/shell/script.js";
import { type ContainerLimits, ENCLOSED, inContainer, ON_ONE_MACHINE, type Use } from "../container/topics.js";
import { POD_USAGE } from "../kubernetes/topics.js";

/** What an engine's processes are told to use on one machine, by one command or one call. */
export interface Usage extends Use {
  /** The file that this is in may be started by a job. */
  readonly at: Span;
  /** The command that starts them, if a shell does. */
  readonly command?: Pick<Command, "job" | "launcher" | "sideBySide" | "inCondition"> | undefined;
  readonly container?: ContainerLimits | undefined;
  /** How many of a launcher's tasks start none. */
  readonly idleTasks?: number;
  /** It is the command's `srun` itself that asks, and no engine. */
  readonly isStep?: true;
}

export interface JobUsage extends Usage {
  readonly command: NonNullable<Usage["command"]> & { readonly job: NonNullable<Command["job"]> };
}

export const JOB_USAGE: Topic<JobUsage> = { name: "job usage" };
/** Usage under the directives of its own script, before the options that the script is submitted with. */
export const SCRIPT_USAGE: Topic<JobUsage> = { name: "script usage", shared: true };
/** The arguments of an `sbatch` or `qsub` command. */
export const SUBMIT_COMMAND: Topic<readonly Word[]> = { name: "submit command", shared: true };
/** Usage in a file that has no directives. It counts in each job that starts the file. */
export const FILE_USAGE: Topic<Usage> = { name: "file usage", shared: true };

/** A script's directives for one batch system. Those inside here-documents and strings are left out. */
export interface JobScript {
  readonly directives: readonly Directive[];
  readonly firstCommand: Span | undefined;
  /** The options of each `srun` in it. */
  readonly steps: readonly Word[];
}

export const JOB_SCRIPT: Topic<JobScript> = { name: "job script" };

/** A job that is put to Slurm. It is a request if the project describes a site. */
export interface SlurmJob extends Pick<Submission, "options" | "script"> {
  readonly name: string;
  readonly at: Span;
  /** As a request's. */
  readonly form?: string;
  /** "directives" give way to the commands that submit their file, and an "srun" is only a step if a job runs its file. */
  readonly source: "directives" | "sbatch" | "srun" | "salloc" | "library";
  /** It may have further options, which these override. */
  readonly open?: boolean;
}

export const SLURM_JOB: Topic<SlurmJob> = { name: "slurm job", shared: true };

/** Has an engine's processes compared with the container, the node and the batch job that they run in, and with any machine. */
export function recordUsage({ command: whole, container, ...usage }: Usage, recorder: Recorder): void {
  if (container) recorder.record(ENCLOSED, { ...usage, within: inContainer(container) });
  else recorder.record(ON_ONE_MACHINE, usage);
  if (!(usage.cpus ?? usage.memory ?? usage.objectStore ?? usage.gpus)) return;
  if (container?.boundedBy) recorder.record(POD_USAGE, { use: usage, limits: container });
  if (container && !whole?.job) return;
  const command = whole && { launcher: whole.launcher, sideBySide: whole.sideBySide, inCondition: whole.inCondition };
  if (command && whole.job) recorder.record(SCRIPT_USAGE, { ...usage, command: { ...command, job: whole.job } });
  else recorder.record(FILE_USAGE, { ...usage, command });
}
