import type { Located } from "../../../../model/source.js";
import { madeWord, UNKNOWN, type Word } from "../../../../model/word.js";
import { bytesOf, countOf, lastMatch } from "../../../../syntax/batch/amounts.js";
import { type ResourceList, resourceList } from "../../../../syntax/batch/pbs.js";
import { memoryOptions, slurmOptions } from "../../../../syntax/batch/slurm.js";
import type { Entry } from "../../../../value/node.js";
import { bytesIn, countIn, findSetting, type JobqueueJob, listWords, wordIn } from "./job.js";

/** What a job asks of the batch system, where a setting says so apart from `cores` and `memory`. */
export interface JobAllocation {
  readonly cpus?: Located<number> | undefined;
  /** In bytes, for the job's first node. */
  readonly memory?: Located<number> | undefined;
  readonly nodes?: Located<number> | undefined;
  /** Two SLURM directives for memory that exclude each other. The first may be the one that dask-jobqueue writes. */
  readonly clash?: { readonly first: Located<string>; readonly second: Located<string> } | undefined;
  /** An SGE job with no parallel environment, which has one slot. */
  readonly oneSlot?: boolean;
}

function textIn(entry: Entry | undefined): Located<string> | undefined {
  return entry && { value: wordIn(entry.value).text, at: entry.value };
}

/** Whether dask-jobqueue leaves out a line that it would write; undefined if that cannot be known. */
function skips({ skip }: JobqueueJob, line: string): boolean | undefined {
  const texts = listWords(skip);
  if (texts.some(({ value }) => value !== undefined && line.includes(value))) return true;
  return texts.every(({ value }) => value !== undefined && !/^(--)?mem=./.test(value)) ? false : undefined;
}

const ONE_TASK = /(--n?tasks(-per-node)?[= ]|(^|\s)-n ?)1(?!\S)/g;

function slurm(job: JobqueueJob, directives: readonly Word[]): JobAllocation {
  const options = slurmOptions(directives);
  const own = (name: string, line: string): Located<string> | undefined =>
    skips(job, line) === false ? textIn(findSetting(job.block, name)) : undefined;
  const perTask = countOf(options.cpusPerTask ?? own("job-cpu", "#SBATCH --cpus-per-task="));
  // More tasks, or the whole node, bring CPUs that the directives do not count.
  const more = directives.some(({ text }) =>
    /--(exclusive|ntasks|tasks-per|cpus-per-gpu|mincpus)|(^|\s)-n/.test(text.replace(ONE_TASK, "")),
  );
  const cpus = more ? NaN : (perTask?.value ?? countIn(job.cores) ?? NaN);
  const { memory: whole, memoryPerCpu: perCpu, memoryPerGpu: perGpu } = options;
  const generated =
    !whole && skips(job, "#SBATCH --mem=") === false && (findSetting(job.block, "job-mem") ?? job.memory);
  const [first, second] = [
    ...(generated ? [{ value: generated.name, at: generated.key }] : []),
    ...memoryOptions(options),
  ];
  const memory = perCpu ? bytesOf(perCpu, 2 ** 20, cpus) : bytesOf(whole ?? own("job-mem", "#SBATCH --mem="), 2 ** 20);
  return {
    cpus: more ? undefined : perTask,
    // A size of 0 is all of the node's memory.
    memory: memory?.value === 0 || perGpu ? memory && { ...memory, value: NaN } : memory,
    nodes: countOf(options.nodes),
    clash: first && second && { first, second },
  };
}

/** The directives that `SLURMJob.__init__` of dask_jobqueue/slurm.py writes, as far as they decide where a job runs. */
export function writeSlurmHeader(job: JobqueueJob): Word[] {
  const { block, cores, memory, source } = job;
  const line = (option: string, value: Word | undefined): Word[] => {
    const isSkipped = value && skips(job, `#SBATCH ${option}${value.text}`);
    if (!value || isSkipped) return [];
    return [madeWord(option + (isSkipped === false ? value.text : UNKNOWN), value.at)];
  };
  const given = (entry: Entry | undefined): Word | undefined => entry && { ...wordIn(entry.value), at: entry.value };
  const setting = (name: string): Word | undefined => given(findSetting(block, name));
  const byDefault = (text: string): Word | undefined => (source === "call" ? madeWord(text, block.key) : undefined);
  const bytes = bytesIn(memory) ?? NaN;
  const rounded = bytes >= 2 ** 30 ? `${Math.ceil(bytes / 2 ** 30)}G` : `${Math.ceil(bytes / 2 ** 20)}M`;
  return [
    ...line("-p ", setting("queue")),
    ...line("-n ", madeWord("1", block.key)),
    ...line("--cpus-per-task=", setting("job-cpu") ?? given(cores)),
    ...line("--mem=", setting("job-mem") ?? (memory && madeWord(bytes ? rounded : UNKNOWN, memory.value))),
    ...line("-t ", setting("walltime") ?? byDefault("00:30:00")),
    ...listWords(job.directives),
  ];
}

/** `resource-spec` and the `-l` directives. */
function readResourceList(job: JobqueueJob, directives: readonly Word[]): ResourceList {
  const spec = findSetting(job.block, "resource-spec");
  return resourceList(directives, spec && wordIn(spec.value));
}

function pbs(job: JobqueueJob, directives: readonly Word[]): JobAllocation {
  const resource = readResourceList(job, directives);
  const nodes = countOf(resource("select|nodes"));
  // Chunks may share a node, so with several the size of one says little.
  if (nodes && nodes.value !== 1) return { nodes, memory: { ...nodes, value: NaN } };
  const cpus = countOf(resource("ncpus|ppn"));
  return { cpus, memory: bytesOf(resource("mem"), 1) ?? bytesOf(resource("pmem"), 1, cpus?.value ?? NaN) };
}

/** SGE's memory is for each slot. */
function sge(job: JobqueueJob, directives: readonly Word[]): JobAllocation {
  const resource = readResourceList(job, directives);
  const spec = findSetting(job.block, "resource-spec");
  const lines = [...(spec ? [wordIn(spec.value)] : []), ...directives];
  const cpus = countOf(lastMatch(lines, /(?:^|\s)-pe\s+\S+\s+(\S+)/));
  const sized = lines.some(({ text }) => /-pe\b|cpu|proc|slot|core|excl|thread|node|\ufffc/i.test(text));
  const oneSlot = !sized && lines.length > 0 && job.source === "call";
  const slots = cpus?.value ?? (oneSlot || countIn(job.cores) === 1 ? 1 : NaN);
  const sizes = ["m_mem_free", "h_vmem", "h_rss", "h_data", "mem_free", "mem_req", "mfree", "mem", "rmem"]
    .flatMap((name) => bytesOf(resource(name), 1, slots) ?? [])
    .sort((a, b) => b.value - a.value);
  return { cpus, memory: sizes[0], oneSlot };
}

/** LSF's `mem` is in bytes, and a site may apply it to each slot. */
function lsf(job: JobqueueJob, directives: readonly Word[]): JobAllocation {
  const cpus = countOf(lastMatch(directives, /(?:^|\s)-n\s*(\S+)/) ?? textIn(findSetting(job.block, "ncpus")));
  const written = skips(job, "#BSUB -M ") === false ? textIn(findSetting(job.block, "mem")) : undefined;
  const restated = directives.some(({ text }) => /(^|\s)-M/.test(text));
  const slots = restated ? NaN : (cpus?.value ?? countIn(job.cores) ?? NaN);
  const affinity = directives.some(({ text }) => /affinity|(^|\s)-x\b/.test(text));
  return { cpus: affinity ? undefined : cpus, memory: bytesOf(written, 1, slots) };
}

const SYSTEMS = new Map([
  ["slurm", slurm],
  ["pbs", pbs],
  ["moab", pbs],
  ["sge", sge],
  ["lsf", lsf],
]);

/** Reads the header that dask-jobqueue writes for a job. Undefined if a directive that cannot be read may change it. */
export function readAllocation(job: JobqueueJob): JobAllocation | undefined {
  const directives = listWords(job.directives);
  if (directives.some(({ text }) => text.trimStart().startsWith(UNKNOWN))) return undefined;
  return SYSTEMS.get(job.system)?.(job, directives);
}
