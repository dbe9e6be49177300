// Rules on the jobs of dask-jobqueue.
import type { Problem, Rule } from "../../../model/finding.js";
import { type Located, textOf } from "../../../model/source.js";
import { formatBytes, plural } from "../../../model/wording.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { LEAST_USABLE_BYTES } from "../launch/values.js";
import { type JobAllocation, readAllocation } from "../read/jobqueue/allocation.js";
import {
  bytesIn,
  countIn,
  countProcesses,
  findSetting,
  type JobqueueJob,
  type JobWorkers,
} from "../read/jobqueue/job.js";
import { JOB_WORKERS, JOBQUEUE_JOB } from "../topics.js";

export const jobqueueValues: Rule<JobqueueJob> = {
  id: "dask-jobqueue-values",
  on: JOBQUEUE_JOB,
  severity: "error",
  fixable: "unsafe",
  summary: "Cores, memory, processes or extra arguments with which dask-jobqueue starts no usable worker",
  explanation:
    "`cores` and `memory` are the totals of one job. A bare `memory: 16` is 16 bytes, and counts must not be in " +
    "quotes. `worker-extra-args`, the directives and the prologue must be lists: a string is taken one character at a " +
    "time. LSF's `mem` is a number of bytes. A call that gives only one of `cores` and `memory` gets a warning, since a " +
    "config outside the project may give the other. " +
    "Checked against dask-jobqueue as of October 2025.",
  *check(job) {
    const { cores, memory, extraArgs, directives, skip, prologue } = job;
    if (extraArgs?.value.kind === "scalar" && !isPlaceholder(extraArgs.value.value)) {
      const message = `${extraArgs.name} must be a list, or the worker does not start`;
      yield { at: extraArgs.value, message, help: "put it in square brackets" };
    }
    for (const entry of [directives, skip, prologue]) {
      if (entry?.value.kind !== "scalar" || isPlaceholder(entry.value.value)) continue;
      const message = `${entry.name} must be a list, or each of its characters counts as one item`;
      yield { at: entry.value, message, help: "put it in square brackets" };
    }
    if (job.source === "call" && !cores !== !memory) {
      const [name, example] = cores ? ["memory", '"16GiB"'] : ["cores", "4"];
      const message = `${job.block.name} needs ${name} too, and no config in the project gives it`;
      yield { at: job.block.key, severity: "warning", message, help: `add the total of one job: ${name}=${example}` };
    }
  },
};

/** About what a worker uses before it runs any task. */
const IDLE_WORKER_BYTES = 100e6;

export const jobqueueProcesses: Rule<JobqueueJob> = {
  id: "dask-jobqueue-processes",
  on: JOBQUEUE_JOB,
  severity: "warning",
  summary: "A job whose processes do not divide its cores, or get too little of its memory",
  explanation:
    "Each process gets `cores / processes` threads, rounded down, so 10 cores in 4 processes leave 2 idle. With more " +
    "processes than cores that is `--nthreads 0`, and the worker then counts the CPUs itself, which may be all of " +
    "the node's. `memory` is divided in the same way, and a share under 100 MB is too little to run a task. " +
    "Checked against dask-jobqueue as of October 2025.",
  *check(job) {
    const [count = 1, total = 0] = [countProcesses(job), bytesIn(job.memory)];
    if (job.memory && count > 1 && total >= LEAST_USABLE_BYTES && total / count < IDLE_WORKER_BYTES) {
      const message = `memory is the whole job's, so each of its ${count} processes gets only ${formatBytes(total / count)}`;
      yield { at: job.memory.value, message, help: "write the total for all the processes, or start fewer" };
    }
    const [cores, processes] = [countIn(job.cores), countIn(job.processes)];
    if (!job.cores || !job.processes || !cores || !processes || cores % processes === 0) return;
    const threads = Math.floor(cores / processes);
    yield {
      at: job.processes.value,
      message:
        threads === 0
          ? `${processes} processes on ${plural(cores, "core")} get 0 threads each, so they size themselves to the node`
          : `${processes} processes of ${plural(threads, "thread")} leave ${cores % processes} of ${cores} cores idle`,
      related: [{ at: job.cores.value, message: "the job's cores" }],
      help: `choose processes that divide ${cores}, or set cores to ${processes * Math.max(1, threads)}`,
    };
  },
};

export const jobqueueIgnored: Rule<JobqueueJob> = {
  id: "dask-jobqueue-ignored",
  on: JOBQUEUE_JOB,
  severity: "warning",
  fixable: "unsafe",
  summary: "A key about a job's workers that dask-jobqueue does not read",
  explanation:
    "dask-jobqueue looks up the keys that it knows and passes over the rest, and it has no `resources` key. `extra` is " +
    "the old name of `worker-extra-args`, and counts only while that is empty. Checked against dask-jobqueue as of " +
    "October 2025.",
  *check({ shadowed, extraArgs }) {
    if (!shadowed || !extraArgs) return;
    yield {
      at: shadowed.key,
      message: `extra is ignored, because ${extraArgs.name} is set`,
      related: [{ at: extraArgs.key, message: "only this counts" }],
      help: `move its items into ${extraArgs.name}`,
    };
  },
};

/** Programs that run a command on all the nodes of a job. */
const SPREADS = /\b(srun|mpirun|mpiexec|aprun|pbsdsh|ibrun)\b/;

function describeClash(
  { source, block }: JobqueueJob,
  { first, second }: NonNullable<JobAllocation["clash"]>,
): Problem {
  const written = first.value.startsWith("--");
  const skip = source === "config" ? 'job-directives-skip: ["--mem="]' : 'job_directives_skip=["--mem="]';
  // The call, or a config that is not in the project, may skip the directive.
  const certain = written || (source === "call" && second.at.file === block.key.file);
  return {
    at: second.at,
    severity: certain ? "error" : "warning",
    message: `sbatch refuses ${second.value} beside ${written ? first.value : "--mem"}, so no job starts`,
    related: [{ at: first.at, message: written ? "the other" : "dask-jobqueue writes this as --mem" }],
    help: written ? "keep one of the two" : `remove ${second.value}, or add ${skip}`,
  };
}

function* memoryProblems({ job, shape }: JobWorkers, given: Located<number> | undefined): Iterable<Problem> {
  const { memoryLimit, memoryLimitAt, processes } = shape;
  const stated = job.memory && { value: bytesIn(job.memory) ?? NaN, at: job.memory.value };
  const each = memoryLimit?.kind === "bytes" ? memoryLimit.bytes : NaN;
  const used = memoryLimitAt ? { value: each * (processes ?? NaN), at: memoryLimitAt } : stated;
  const allowed = given ?? stated;
  const isWhole = /slurm|pbs|moab/.test(job.system);
  if (
    used &&
    given &&
    isWhole &&
    processes &&
    processes > 1 &&
    given.value >= used.value * Math.max(4, processes / 2)
  ) {
    yield {
      at: used.at,
      message: `the job asks for ${formatBytes(given.value)}, but its ${processes} processes share only ${formatBytes(used.value)}`,
      related: [{ at: given.at, message: "what the job asks for" }],
      help: "memory is the total of one job, not of each process: raise it, or ask for less",
    };
  }
  // A size that was converted by hand may be a little off.
  if (!used || !allowed || !(used.value > allowed.value * 1.001) || allowed.value === 0) return;
  if (!given && allowed.value < LEAST_USABLE_BYTES) return;
  const [wanted, available] = [formatBytes(used.value), formatBytes(allowed.value)];
  yield {
    at: used.at,
    message: `the job's workers may use ${wanted}, but it asks the batch system for only ${available}`,
    related: [{ at: allowed.at, message: "what the job asks for" }],
    help: memoryLimitAt
      ? "remove --memory-limit; dask-jobqueue gives each process its share of memory"
      : `ask for at least ${wanted}, or lower memory; otherwise the job is killed before Dask spills`,
  };
}

export const jobqueueDirectives: Rule<JobWorkers> = {
  id: "dask-jobqueue-directives",
  on: JOB_WORKERS,
  severity: "warning",
  summary: "A job's cores or memory that disagree with its batch directives",
  explanation:
    "`cores` and `memory` size the workers. `job_cpu`, `job_mem`, `resource_spec`, `ncpus`, `mem` and " +
    "`job_extra_directives` change only what the batch system is asked for, so the workers can outgrow their job, or use little of it. " +
    "The workers run on the job's first node alone. An SGE job gets one slot unless it names a parallel environment, " +
    "and its memory is for each slot. `memory` becomes SLURM's `--mem`, which excludes `--mem-per-cpu` and " +
    "`--mem-per-gpu`; that is an error where the call itself shows it. Checked against the scripts that " +
    "dask-jobqueue 0.9.0 writes; no batch system was run.",
  *check(workers) {
    const { job, shape } = workers;
    const allocation = readAllocation(job);
    if (!allocation) return;
    const { cpus, memory, nodes, clash, oneSlot } = allocation;
    const threads = (shape.threads ?? NaN) * (shape.processes ?? NaN);
    const launcher = [findSetting(job.block, "python")?.value, job.prologue?.value].map((node) => node && textOf(node));
    if (nodes && nodes.value > 1 && !SPREADS.test(launcher.join())) {
      const message = `each job asks for ${nodes.value} nodes, and starts its workers on only the first`;
      yield { at: nodes.at, message, help: "ask for one node, and scale the cluster to more jobs" };
    }
    if (job.cores && cpus && threads > cpus.value) {
      yield {
        at: job.cores.value,
        message: `the job's workers run ${threads} threads, but it asks the batch system for only ${plural(cpus.value, "CPU")}`,
        related: [{ at: cpus.at, message: "what the job asks for" }],
        help: `ask for ${threads} CPUs, or set cores to ${cpus.value}`,
      };
    }
    if (job.cores && oneSlot && threads > 1) {
      const message = `the job's workers run ${threads} threads, but SGE gives a job one slot unless it asks for more`;
      const help = `add your site's parallel environment to job_extra_directives, as in "-pe smp ${threads}"`;
      yield { at: job.cores.value, message, help };
    } else if (clash) yield describeClash(job, clash);
    else yield* memoryProblems(workers, memory);
  },
};
