// The sections of Dask's config that describe clusters. The worker reader takes the rest of the file, and its syntax.
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { refuse } from "../../carriers/unreadable.js";
import { POOL } from "../../model/fact.js";
import { stem } from "../../model/source.js";
import { rowFor } from "../../settings/table.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import { entriesOf, type Entry, entryAt, type Node, nodeAt, statedAt } from "../../value/node.js";
import { hasJobqueueKey, SYSTEM } from "./detect.js";
import { readJob } from "./jobqueue/allocation.js";
import { checkJob, findList, type Job, JOB_ROWS } from "./jobqueue/job.js";
import { recordWorkload } from "./kubernetes/pods.js";
import { generatedRows } from "./tables.js";
import { JOBQUEUE_BLOCK } from "./topics.js";

const CLOUD_KIND = "dask-cloudprovider";
const SYSTEM_NAME = new RegExp(`^${SYSTEM}$`);

/** Sites such as NCAR keep the blocks under each machine's name, and copy one machine's to `jobqueue` at run time. */
function findMachineJobs({ name: machine, value }: Entry): Job[] {
  return entriesOf(value).flatMap((block) => {
    // Other tools have sizes for a batch system too, and not these keys beside them.
    const sizes = ["cores", "memory", "processes"].filter((name) => statedAt(block.value, name)).length;
    const own = entriesOf(block.value).filter(({ name }) => /[-_]/.test(name) && Object.hasOwn(JOB_ROWS, name));
    const isJob = SYSTEM_NAME.test(block.name) && (sizes === 3 || (sizes > 0 && own.length > 1));
    return isJob ? { ...block, name: `${machine}.${block.name}`, system: block.name, source: "config" } : [];
  });
}

async function readJobs(root: Node | undefined, context: ReadContext): Promise<Outcome> {
  const isStandard = hasJobqueueKey(context.file.text);
  const blocks = entriesOf(nodeAt(root, "jobqueue")).filter(({ value }) => value.kind === "mapping");
  // A block with a name of its own mostly has the system in it, as in "gpu-slurm".
  const toJob = (block: Entry): Job => ({ ...block, system: block.name.match(SYSTEM)?.[0] ?? "", source: "config" });
  const jobs = isStandard ? blocks.map(toJob) : entriesOf(root).flatMap(findMachineJobs);
  if (jobs.length === 0) return undefined;
  // The worker reader does not know a file without `jobqueue` for Dask's.
  if (!isStandard) context.record(DUPLICATE_KEYS, context.parse(parseYaml).duplicates);
  for (const block of blocks) context.record(JOBQUEUE_BLOCK, block);
  for (const job of jobs) {
    // A block with only a queue or a wall time leaves the workers to the code that makes the cluster.
    const hasWorkers = statedAt(job.value, "cores", "processes") ?? findList(job, "arguments")[0];
    if (hasWorkers) context.record(POOL, await readJob(job, context));
    else checkJob(job, context);
  }
  return { kind: "dask-jobqueue" };
}

/** A pod with no `kind`, as `KubeCluster.from_yaml` takes it, or `kubernetes.worker-template` in Dask's config. */
async function readPodTemplate(root: Node | undefined, context: ReadContext): Promise<Outcome> {
  const configured = statedAt(nodeAt(root, "kubernetes"), "worker-template", "worker_template");
  const isBare = entriesOf(root).every(({ name }) => /^(metadata|spec|apiVersion)$/.test(name));
  const entry = entryAt(configured?.value ?? (isBare ? root : undefined), "spec");
  if (!entry || !nodeAt(entry.value, "containers")) return undefined;
  const pods = { name: stem(context.file), at: (configured ?? entry).key, spec: entry.value, replicas: undefined };
  const template = configured ? "config" : "file";
  const isOurs = await recordWorkload({ ...pods, surelyWorker: template === "config" }, context, template);
  return isOurs ? { kind: "kubernetes" } : undefined;
}

export async function read(context: ReadContext): Promise<Outcome> {
  const { documents, fault } = context.parse(parseYaml);
  // The worker reader does not know a file with this section alone.
  if (
    fault &&
    /^cloudprovider:\s+(ecs|ec2|gcp|azure):/m.test(context.file.text) &&
    !/^(distributed|jobqueue):/m.test(context.file.text)
  )
    return refuse(fault, CLOUD_KIND, context);
  const [root] = documents;
  const clouds = nodeAt(root, "cloudprovider");
  if (clouds) (await import("./cloud.js")).checkCloudConfig(clouds, context);
  const [jobs, pods] = [await readJobs(root, context), await readPodTemplate(root, context)];
  const isOurs = entriesOf(clouds).some(({ name }) => rowFor(generatedRows("cloudprovider"), name));
  return jobs ?? pods ?? (isOurs ? { kind: CLOUD_KIND } : undefined);
}
