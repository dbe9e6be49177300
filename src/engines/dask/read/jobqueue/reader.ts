import type { Outcome, ReadContext } from "../../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../../carriers/topics.js";
import { POOL } from "../../../../model/fact.js";
import { entriesOf, type Entry, type Node, nodeAt } from "../../../../value/node.js";
import { parseYaml } from "../../../../syntax/yaml/parse.js";
import { hasJobqueueKey, SYSTEM } from "../../detect.js";
import { JOBQUEUE_BLOCK, JOBQUEUE_JOB } from "../../topics.js";
import { jobOf, type JobqueueJob } from "./job.js";
import { readJob } from "./pool.js";

async function readJobs(jobs: readonly JobqueueJob[], context: ReadContext): Promise<Outcome> {
  for (const job of jobs) {
    // A block with only a queue or a wall time leaves the workers to the code that makes the cluster.
    if (job.cores || job.processes || job.extraArgs) context.record(POOL, await readJob(job, context));
    else context.record(JOBQUEUE_JOB, job);
  }
  return { kind: "dask-jobqueue" };
}

const SYSTEM_NAME = new RegExp(`^${SYSTEM}$`);

/** A block with a name of its own mostly has the system in it, as in "gpu-slurm". */
function configJob(block: Entry): JobqueueJob {
  return jobOf(block, new RegExp(SYSTEM).exec(block.name)?.[0] ?? "", "config");
}

/** Sites such as NCAR keep the blocks under each machine's name, and copy one machine's to `jobqueue` at run time. */
function machineJobs(root: Node | undefined): JobqueueJob[] {
  return entriesOf(root).flatMap(({ name: machine, value }) => {
    const blocks = entriesOf(value).filter(({ name }) => SYSTEM_NAME.test(name));
    const jobs = blocks.map((block) => jobOf({ ...block, name: `${machine}.${block.name}` }, block.name, "config"));
    return jobs.filter(({ cores, memory, processes }) => cores && memory && processes);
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
