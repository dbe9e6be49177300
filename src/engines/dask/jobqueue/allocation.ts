// What a job of dask-jobqueue asks of its batch system, and whether that agrees with its workers.
import { reportAll } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import type { Pool } from "../../../model/pool.js";
import { type Located, textOf } from "../../../model/source.js";
import { madeWord, UNKNOWN, type Word } from "../../../model/word.js";
import { formatBytes, plural } from "../../../model/wording.js";
import { bytesOf, countOf, lastMatch } from "../../../syntax/batch/amounts.js";
import { resourceList } from "../../../syntax/batch/pbs.js";
import { memoryOptions, slurmOptions } from "../../../syntax/batch/slurm.js";
import { bytesIn, LEAST_USABLE_BYTES } from "../tables.js";
import type { LaunchContext } from "../worker/command.js";
import type { Shape } from "../worker/launch.js";
import { checkJob, findList, findSetting, type Job, listWords, measureJob, readJobWorkers, wordIn } from "./job.js";

/** What the job's header asks for, where a setting says so apart from `cores` and `memory`. */
interface JobAllocation {
  readonly cpus?: Located<number>;
  /** In bytes, for the job's first node. */
  readonly memory?: Located<number>;
  readonly nodes?: Located<number>;
  /** A fault of the header that makes its memory beside the point. */
  readonly fault?: Problem;
}

function textIn(job: Job, name: string): Located<string> | undefined {
  const at = findSetting(job, name)?.value;
  return at && { value: wordIn(at).text, at };
}

/** Whether dask-jobqueue leaves out a line that it would write; undefined if that cannot be known. */
function skips(job: Job, line: string): boolean | undefined {
  const texts = listWords(job, "skip");
  if (texts.some(({ value }) => value !== undefined && line.includes(value))) return true;
  return texts.every(({ value }) => value !== undefined && !/^(--)?mem=./.test(value)) ? false : undefined;
}

/** Two directives for memory that exclude each other. The first may be the one that dask-jobqueue writes. */
function describeClash({ source, key }: Job, first: Located<string>, { value, at }: Located<string>): Problem {
  const written = first.value.startsWith("--");
  const skip = source === "config" ? 'job-directives-skip: ["--mem="]' : 'job_directives_skip=["--mem="]';
  return {
    at,
    // The call, or a config that is not in the project, may skip the directive.
    severity: written || (source === "call" && at.file === key.file) ? "error" : "warning",
    message: `sbatch refuses ${value} beside ${written ? first.value : "--mem"}, so no job starts`,
    related: [{ at: first.at, message: written ? "the other" : "dask-jobqueue writes this as --mem" }],
    help: written ? "keep one of the two" : `remove ${value}, or add ${skip}`,
  };
}

const ONE_TASK = /(--n?tasks(-per-node)?[= ]|(^|\s)-n ?)1(?!\S)/g;
/** More tasks, or the whole node, bring CPUs that the directives do not count. */
const MORE_CPUS = /--(exclusive|ntasks|tasks-per|cpus-per-gpu|mincpus)|(^|\s)-n/;

function slurm(job: Job, directives: readonly Word[]): JobAllocation {
  const options = slurmOptions(directives);
  const writes = (option: string): true | undefined => skips(job, `#SBATCH ${option}=`) === false || undefined;
  const perTask = countOf(options.cpusPerTask ?? (writes("--cpus-per-task") && textIn(job, "job-cpu")));
  const more = directives.some(({ text }) => MORE_CPUS.test(text.replace(ONE_TASK, "")));
  const cpus = more ? NaN : (perTask?.value ?? measureJob(job).cores ?? NaN);
  const { memory: whole, memoryPerCpu: perCpu, memoryPerGpu: perGpu } = options;
  const own = !whole && writes("--mem") && (findSetting(job, "job-mem") ?? findSetting(job, "memory"));
  const [first, second] = [...(own ? [{ value: own.name, at: own.key }] : []), ...memoryOptions(options)];
  const stated = perCpu ?? whole ?? (writes("--mem") && textIn(job, "job-mem"));
  const memory = bytesOf(stated, 2 ** 20, perCpu ? cpus : 1);
  return {
    cpus: more ? undefined : perTask,
    // A size of 0 is all of the node's memory.
    memory: memory?.value === 0 || perGpu ? memory && { ...memory, value: NaN } : memory,
    nodes: countOf(options.nodes),
    fault: first && second && describeClash(job, first, second),
  };
}

/** The directives that `SLURMJob.__init__` of dask_jobqueue/slurm.py writes, as far as they decide where a job runs. */
export function writeSlurmHeader(job: Job): Word[] {
  const line = (option: string, given: Located<string> | undefined): Word[] => {
    const isSkipped = given && skips(job, `#SBATCH ${option}${given.value}`);
    return !given || isSkipped ? [] : [madeWord(option + (isSkipped === false ? given.value : UNKNOWN), given.at)];
  };
  const [memory, bytes = NaN] = [textIn(job, "memory"), measureJob(job).memory];
  const rounded = bytes >= 2 ** 30 ? `${Math.ceil(bytes / 2 ** 30)}G` : `${Math.ceil(bytes / 2 ** 20)}M`;
  return [
    ...line("-p ", textIn(job, "queue")),
    ...line("-n ", { value: "1", at: job.key }),
    ...line("--cpus-per-task=", textIn(job, "job-cpu") ?? textIn(job, "cores")),
    ...line("--mem=", textIn(job, "job-mem") ?? (memory && { ...memory, value: bytes ? rounded : UNKNOWN })),
    ...line("-t ", textIn(job, "walltime") ?? (job.source === "call" ? { value: "00:30:00", at: job.key } : undefined)),
    ...listWords(job, "directives"),
  ];
}

function pbs(_: Job, directives: readonly Word[], spec: Word | undefined): JobAllocation {
  const resource = resourceList(directives, spec);
  const nodes = countOf(resource("select|nodes"));
  // Chunks may share a node, so with several the size of one says little.
  if (nodes && nodes.value !== 1) return { nodes, memory: { ...nodes, value: NaN } };
  const cpus = countOf(resource("ncpus|ppn"));
  return { cpus, memory: bytesOf(resource("mem"), 1) ?? bytesOf(resource("pmem"), 1, cpus?.value ?? NaN) };
}

/** SGE's memory is for each slot, and a job with no parallel environment has one. */
function sge(job: Job, directives: readonly Word[], spec: Word | undefined, threads: number): JobAllocation {
  const resource = resourceList(directives, spec);
  const lines = [...(spec ? [spec] : []), ...directives];
  const cpus = countOf(lastMatch(lines, /(?:^|\s)-pe\s+\S+\s+(\S+)/));
  const sized = lines.some(({ text }) => /-pe\b|cpu|proc|slot|core|excl|thread|node|\ufffc/i.test(text));
  const oneSlot = !sized && lines.length > 0 && job.source === "call";
  const slots = cpus?.value ?? (oneSlot || measureJob(job).cores === 1 ? 1 : NaN);
  const [memory] = ["m_mem_free", "h_vmem", "h_rss", "h_data", "mem_free", "mem_req", "mfree", "mem", "rmem"]
    .flatMap((name) => bytesOf(resource(name), 1, slots) ?? [])
    .sort((a, b) => b.value - a.value);
  const at = oneSlot && threads > 1 ? findSetting(job, "cores")?.value : undefined;
  const message = `the job's workers run ${threads} threads, but SGE gives a job one slot unless it asks for more`;
  const help = `add your site's parallel environment to job_extra_directives, as in "-pe smp ${threads}"`;
  return { cpus, memory, fault: at && { at, message, help } };
}

/** LSF's `mem` is in bytes, and a site may apply it to each slot. */
function lsf(job: Job, directives: readonly Word[]): JobAllocation {
  const has = (pattern: RegExp): boolean => directives.some(({ text }) => pattern.test(text));
  const cpus = countOf(lastMatch(directives, /(?:^|\s)-n\s*(\S+)/) ?? textIn(job, "ncpus"));
  const written = skips(job, "#BSUB -M ") === false ? textIn(job, "mem") : undefined;
  const slots = has(/(^|\s)-M/) ? NaN : (cpus?.value ?? measureJob(job).cores ?? NaN);
  return { cpus: has(/affinity|(^|\s)-x\b/) ? undefined : cpus, memory: bytesOf(written, 1, slots) };
}

const SYSTEMS: Readonly<Record<string, typeof sge>> = { slurm, pbs, moab: pbs, sge, lsf };

function* compareMemory(job: Job, { memory, processes }: Partial<Shape>, given?: Located<number>): Iterable<Problem> {
  const [at, count = NaN] = [findSetting(job, "memory")?.value, processes?.value];
  const stated = at && { value: bytesIn(at) ?? NaN, at };
  const used = memory?.at ? { value: (memory.value?.bytes ?? NaN) * count, at: memory.at } : stated;
  const allowed = given ?? stated;
  if (!used || !allowed) return;
  const [wanted, available] = [formatBytes(used.value), formatBytes(allowed.value)];
  const places = { at: used.at, related: [{ at: allowed.at, message: "what the job asks for" }] };
  if (given && /slurm|pbs|moab/.test(job.system) && count > 1 && given.value >= used.value * Math.max(4, count / 2)) {
    const message = `the job asks for ${available}, but its ${count} processes share only ${wanted}`;
    const help = "memory is the total of one job, not of each process: raise it, or ask for less";
    yield { ...places, message, help };
  }
  // A size that was converted by hand may be a little off.
  if (!(used.value > allowed.value * 1.001) || allowed.value < (given ? 1 : LEAST_USABLE_BYTES)) return;
  const help = memory?.at
    ? "remove --memory-limit; dask-jobqueue gives each process its share of memory"
    : `ask for at least ${wanted}, or lower memory; otherwise the job is killed before Dask spills`;
  const message = `the job's workers may use ${wanted}, but it asks the batch system for only ${available}`;
  yield { ...places, message, help };
}

/** Programs that run a command on all the nodes of a job. */
const SPREADS = /\b(srun|mpirun|mpiexec|aprun|pbsdsh|ibrun)\b/;

function* compareWithHeader(job: Job, shape: Partial<Shape>): Iterable<Problem> {
  const [directives, spec] = [listWords(job, "directives"), findSetting(job, "resource-spec")];
  const system = SYSTEMS[job.system];
  // A directive that cannot be read may change any of the others.
  if (!system || directives.some(({ text }) => text.trimStart().startsWith(UNKNOWN))) return;
  const threads = Number(shape.threads?.value) * Number(shape.processes?.value);
  const { cpus, memory, nodes, fault } = system(job, directives, spec && wordIn(spec.value), threads);
  const starters = [findSetting(job, "python"), findList(job, "prologue")[0]];
  if (nodes && nodes.value > 1 && !starters.some((entry) => entry && SPREADS.test(textOf(entry.value)))) {
    const message = `each job asks for ${nodes.value} nodes, and starts its workers on only the first`;
    yield { at: nodes.at, message, help: "ask for one node, and scale the cluster to more jobs" };
  }
  const at = findSetting(job, "cores")?.value;
  if (at && cpus && threads > cpus.value) {
    const message = `the job's workers run ${threads} threads, but it asks the batch system for only ${plural(cpus.value, "CPU")}`;
    const related = [{ at: cpus.at, message: "what the job asks for" }];
    yield { at, message, related, help: `ask for ${threads} CPUs, or set cores to ${cpus.value}` };
  }
  yield* fault ? [fault] : compareMemory(job, shape, memory);
}

/** Checks a job in full, and gives the workers of one. */
export async function readJob(job: Job, context: LaunchContext): Promise<Pool> {
  checkJob(job, context);
  const { pool, ...shape } = await readJobWorkers(job, context);
  if (shape.processes) reportAll(context, "dask-jobqueue-directives", compareWithHeader(job, shape));
  return pool;
}
