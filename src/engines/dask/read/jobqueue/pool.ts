import type { StepContext } from "../../../../carriers/reader.js";
import type { Offer, Pool } from "../../../../model/pool.js";
import { joinWords, madeWord, type Word } from "../../../../model/word.js";
import { parseShellText } from "../../../../syntax/shell/parse.js";
import { scalarValue } from "../../../../value/node.js";
import { type WorkerCommand, workerCommand } from "../../launch/command.js";
import { readLaunch } from "../../launch/read.js";
import { JOB_WORKERS, JOBQUEUE_JOB } from "../../topics.js";
import { countIn, type JobqueueJob, processesOf, settingOf, wordsOf } from "./job.js";
const DEFAULT_COMMAND = "distributed.cli.dask_worker";

/** The job's script as `Job.__init__` of dask_jobqueue/core.py writes it, as far as it bears on the workers. */
function scriptOf(job: JobqueueJob, withPrologue: boolean): Word {
  const at = job.block.key;
  const module = scalarValue(job.workerCommand?.value) ?? DEFAULT_COMMAND;
  const [cores, processes] = [countIn(job.cores), processesOf(job)];
  const threads = cores && processes ? Math.floor(cores / processes) : '"$UNKNOWN"';
  const words = [madeWord(`python -m ${String(module)} scheduler:8786 --nthreads ${threads}`, at)];
  if (module === DEFAULT_COMMAND) {
    words.push(madeWord(`--nworkers ${processes ?? '"$UNKNOWN"'}`, (job.processes ?? job.cores)?.value ?? at));
    const nanny = job.source === "config" ? undefined : settingOf(job.block, "nanny");
    if (nanny && scalarValue(nanny.value) === false) words.push(madeWord("--no-nanny", nanny.key));
  }
  const line = joinWords([...words, ...wordsOf(job.extraArgs)], " ", at);
  return joinWords([...(withPrologue ? wordsOf(job.prologue) : []), line], "\n", at);
}

async function commandOf(job: JobqueueJob, withPrologue: boolean): Promise<WorkerCommand | undefined> {
  const script = await parseShellText(scriptOf(job, withPrologue));
  return "commands" in script ? script.commands.map(workerCommand).findLast(Boolean) : undefined;
}

/** Why a job's workers may have resources that its command line does not show. */
function unknownConfigOf({ prologue, source, extraArgs }: JobqueueJob, whole: boolean): string | undefined {
  if (!whole || (prologue && prologue.value.kind !== "sequence")) return "its job-script-prologue cannot be followed";
  return source === "open-call" && !extraArgs ? "some of its settings cannot be read" : undefined;
}

/** Records a job, and gives the workers of one. */
export async function readJob(job: JobqueueJob, context: StepContext): Promise<Pool> {
  const { name, key: at } = job.block;
  context.record(JOBQUEUE_JOB, job);
  const whole = await commandOf(job, true);
  const command = whole ?? (await commandOf(job, false));
  if (!command) {
    const unknownResources = "its worker's command line cannot be followed";
    const resources = new Map<string, Offer>();
    return {
      name,
      at,
      engine: "dask",
      replicas: 1,
      count: "unknown",
      nthreads: "unknown",
      resources,
      unknownResources,
    };
  }
  const unknownConfig = unknownConfigOf(job, whole !== undefined);
  const launch = { name, command, copies: "per-launch", splitBy: "joined-list", unknownConfig } as const;
  // dask-jobqueue writes the option for the processes itself, as the installed Dask takes it.
  const { pool, ...shape } = readLaunch({ ...launch, generated: true }, context);
  context.record(JOB_WORKERS, { job, shape });
  return { ...pool, at };
}
