// The jobs in Dask's config, and the workers that a job's script starts.
import type { Outcome, ReadContext, StepContext } from "../../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../../carriers/topics.js";
import { POOL } from "../../../../model/fact.js";
import type { Offer, Pool } from "../../../../model/pool.js";
import { joinWords, madeWord, type Word } from "../../../../model/word.js";
import { parseShellText } from "../../../../syntax/shell/parse.js";
import { parseYaml } from "../../../../syntax/yaml/parse.js";
import { entriesOf, type Entry, type Node, nodeAt, scalarValue } from "../../../../value/node.js";
import { hasJobqueueKey, SYSTEM } from "../../detect.js";
import { type WorkerCommand, workerCommand } from "../../launch/command.js";
import { readLaunch } from "../../launch/read.js";
import { JOB_WORKERS, JOBQUEUE_BLOCK } from "../../topics.js";
import { countIn, countProcesses, findSetting, type JobqueueJob, listWords, makeJob, wordIn } from "./job.js";
import { JOB_ROWS, recordJob } from "./table.js";

const DEFAULT_COMMAND = "distributed.cli.dask_worker";

/** The job's script as `Job.__init__` of dask_jobqueue/core.py writes it, as far as it bears on the workers. */
function writeScript(job: JobqueueJob, withPrologue: boolean): Word {
  const at = job.block.key;
  const module = job.workerCommand ? wordIn(job.workerCommand.value).text : DEFAULT_COMMAND;
  const [cores, processes] = [countIn(job.cores), countProcesses(job)];
  const threads = cores && processes ? Math.floor(cores / processes) : '"$UNKNOWN"';
  const words = [madeWord(`python -m ${module} scheduler:8786 --nthreads ${threads}`, at)];
  if (module === DEFAULT_COMMAND) {
    words.push(madeWord(`--nworkers ${processes ?? '"$UNKNOWN"'}`, (job.processes ?? job.cores)?.value ?? at));
    const nanny = job.source === "config" ? undefined : findSetting(job.block, "nanny");
    if (nanny && scalarValue(nanny.value) === false) words.push(madeWord("--no-nanny", nanny.key));
  }
  const line = joinWords([...words, ...listWords(job.extraArgs)], " ", at);
  return joinWords([...(withPrologue ? listWords(job.prologue) : []), line], "\n", at);
}

async function parseCommand(job: JobqueueJob, withPrologue: boolean): Promise<WorkerCommand | undefined> {
  const script = await parseShellText(writeScript(job, withPrologue));
  return "commands" in script ? script.commands.map(workerCommand).findLast(Boolean) : undefined;
}

/** Why a job's workers may have resources that its command line does not show. */
function whyUnknown({ prologue, source, extraArgs }: JobqueueJob, whole: boolean): string | undefined {
  if (!whole || (prologue && prologue.value.kind !== "sequence")) return "its job-script-prologue cannot be followed";
  return source === "open-call" && !extraArgs ? "some of its settings cannot be read" : undefined;
}

/** Records a job, and gives the workers of one. */
export async function readJob(job: JobqueueJob, context: StepContext): Promise<Pool> {
  const { name, key: at } = job.block;
  recordJob(job, context);
  const whole = await parseCommand(job, true);
  const command = whole ?? (await parseCommand(job, false));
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
  const unknownConfig = whyUnknown(job, whole !== undefined);
  const launch = { name, command, copies: "per-launch", splitBy: "joined-list", unknownConfig } as const;
  // dask-jobqueue writes the option for the processes itself, as the installed Dask takes it.
  const { pool, ...shape } = readLaunch({ ...launch, generated: true }, context);
  context.record(JOB_WORKERS, { job, shape });
  return { ...pool, at };
}

async function readJobs(jobs: readonly JobqueueJob[], context: ReadContext): Promise<Outcome> {
  for (const job of jobs) {
    // A block with only a queue or a wall time leaves the workers to the code that makes the cluster.
    if (job.cores || job.processes || job.extraArgs) context.record(POOL, await readJob(job, context));
    else recordJob(job, context);
  }
  return { kind: "dask-jobqueue" };
}

const SYSTEM_NAME = new RegExp(`^${SYSTEM}$`);

/** A block with a name of its own mostly has the system in it, as in "gpu-slurm". */
function configJob(block: Entry): JobqueueJob {
  return makeJob(block, new RegExp(SYSTEM).exec(block.name)?.[0] ?? "", "config");
}

/** Sites such as NCAR keep the blocks under each machine's name, and copy one machine's to `jobqueue` at run time. */
function machineJobs(root: Node | undefined): JobqueueJob[] {
  return entriesOf(root).flatMap(({ name: machine, value }) => {
    const blocks = entriesOf(value).filter(({ name }) => SYSTEM_NAME.test(name));
    const jobs = blocks.map((block) => makeJob({ ...block, name: `${machine}.${block.name}` }, block.name, "config"));
    // Other tools have sizes for a batch system too, and not these keys beside them.
    return jobs.filter(({ block, cores, memory, processes }) => {
      const sizes = [cores, memory, processes].filter(Boolean).length;
      const own = entriesOf(block.value).filter(({ name }) => /[-_]/.test(name) && Object.hasOwn(JOB_ROWS, name));
      return sizes === 3 || (sizes > 0 && own.length > 1);
    });
  });
}

/** The `jobqueue` block of a Dask config. The worker reader takes the rest of the file, and its syntax. */
export function read(context: ReadContext): Outcome | Promise<Outcome> {
  const standard = hasJobqueueKey(context.file.text);
  const {
    documents: [root],
    duplicates,
  } = context.parse(parseYaml);
  const blocks = entriesOf(nodeAt(root, "jobqueue")).filter(({ value }) => value.kind === "mapping");
  const jobs = standard ? blocks.map(configJob) : machineJobs(root);
  if (jobs.length === 0) return undefined;
  // The worker reader does not know a file without `jobqueue` for Dask's.
  if (!standard) context.record(DUPLICATE_KEYS, duplicates);
  for (const block of blocks) context.record(JOBQUEUE_BLOCK, block);
  return readJobs(jobs, context);
}
