// Reads the directives of a job script and the commands that submit jobs, and puts what a file starts into its jobs.
import type { ScriptInput } from "../../carriers/input.js";
import type { ResolveContext } from "../../carriers/plugin.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { append } from "../../model/lists.js";
import { baseName, type SourceFile, spanOf } from "../../model/source.js";
import { joinWords, madeWord, partsIn, spanIn, trimWord, unknownWord, type Word } from "../../model/word.js";
import { type BatchJob, bytesOf, countOf } from "../../syntax/batch/amounts.js";
import { directivesIn, firstCommand, jobOf, slurmComponents, systemOf } from "../../syntax/batch/directives.js";
import { resourceList } from "../../syntax/batch/pbs.js";
import { SCRIPT_EXTENSIONS } from "../../syntax/file-types.js";
import { variablesLike } from "../../syntax/shell/environment.js";
import { readSubmission } from "../../syntax/shell/job.js";
import type { Command, Submission } from "../../syntax/shell/script.js";
import { textRanges } from "../../syntax/shell/tree.js";
import { describeSizes, ON_ONE_MACHINE, type Use } from "../container/topics.js";
import {
  FILE_USAGE,
  JOB_SCRIPT,
  JOB_USAGE,
  type JobUsage,
  SCRIPT_USAGE,
  SLURM_JOB,
  type SlurmJob,
  SUBMIT_COMMAND,
} from "./topics.js";

/** The engines say whether a script that cannot be followed is worth a mention. */
export function readUnreadable(): Outcome {
  return undefined;
}

/** With these, a script's `srun` runs inside an allocation, or may. */
const IN_ALLOCATION = /#\s*SBATCH|\$\{?SLURM_|\bsalloc |--jobid/;

/** The jobs of one `sbatch` or `salloc`. */
function submittedJobs({ name, options, script, inline }: Submission, { environment }: Command): SlurmJob[] {
  const source = name.text.endsWith("salloc") ? "salloc" : "sbatch";
  // Such a variable overrides a directive.
  const isSteered = variablesLike(environment, /^(SBATCH|SALLOC)_(PART|TIME|MEM|G|CONS|CLUS)/).length > 0;
  const flags = isSteered ? [...options, unknownWord(name.at)] : options;
  const job = { name: source, at: name.at, source, options: flags } as const;
  if (!inline) return [source === "sbatch" ? { ...job, script, open: true } : job];
  const [first = [], ...others] = slurmComponents(directivesIn(inline));
  return [[...first, ...flags], ...others].map((own) => ({ ...job, options: own }));
}

/** The jobs that a script's commands put to Slurm. A step is compared with its job instead. */
function readSlurmCommands(commands: readonly Command[], context: ReadContext): SlurmJob[] {
  const jobs: SlurmJob[] = [];
  const seen = new Set<object>();
  const isFirst = (one: object): boolean => seen.size < seen.add(one).size;
  const isInside = IN_ALLOCATION.test(context.file.text) || /^(sbatch|slurm)$/.test(context.format);
  for (const command of commands) {
    const { program, name, args, submission, launcher, job, inCondition } = command;
    if (program === "sbatch" || program === "salloc") jobs.push(...submittedJobs(readSubmission(name, args), command));
    if (submission && isFirst(submission)) jobs.push(...submittedJobs(submission, command));
    if (launcher?.program !== "srun" || !launcher.options.text || !isFirst(launcher)) continue;
    const { at } = launcher.options;
    if (job) context.record(SCRIPT_USAGE, { at, isStep: true, command: { job, launcher, inCondition } });
    else if (!submission && !isInside)
      jobs.push({ name: "srun", at, source: "srun", options: partsIn(launcher.options, /-\S+( [^\s-]\S*)?|\S+/g) });
  }
  return jobs;
}

/** What PBS must find on one node. Without `select`, only `ppn` and the `gpus` beside it are for each. */
function measureChunk(directives: readonly Word[]): Use {
  const resource = resourceList(directives);
  const [cpus, gpus] = (resource("select") ? ["ncpus", "ngpus"] : ["ppn", "gpus"]).map((one) => countOf(resource(one)));
  return describeSizes({ cpus, gpus, memory: resource("select") && bytesOf(resource("mem"), 1) });
}

export async function read({ commands }: ScriptInput, context: ReadContext): Promise<Outcome> {
  for (const { program, args } of commands)
    if (program === "sbatch" || program === "qsub") context.record(SUBMIT_COMMAND, args);
  const { file, format } = context;
  const jobs = readSlurmCommands(commands, context);
  for (const job of jobs) context.record(SLURM_JOB, job);
  if (!SCRIPT_EXTENSIONS.includes(format)) return undefined;
  const script = madeWord(file.text, spanOf(file, 0, file.text.length));
  const lines = directivesIn(script);
  const texts = lines.some(({ lost }) => lost === "late") ? await textRanges(file.text) : [];
  const own = lines.filter(({ offset }) => !texts.some(({ pos, end }) => pos <= offset && offset < end));
  const header = own.filter(({ lost }) => !lost);
  const system = systemOf(header.length > 0 ? header : own);
  const directives = own.filter((directive) => directive.system === system);
  if (directives.length === 0) return jobs.length > 0 && !context.walked ? { kind: "script", partly: true } : undefined;
  for (const options of slurmComponents(directives))
    context.record(SLURM_JOB, {
      name: baseName(file),
      at: spanIn(trimWord(options[0] ?? script)),
      source: "directives",
      options,
    });
  if (system === "pbs") context.record(ON_ONE_MACHINE, measureChunk(header.map(({ options }) => options)));
  const first = firstCommand(script);
  const steps = commands.flatMap(({ launcher }) => (launcher?.program === "srun" ? launcher.options : []));
  context.record(JOB_SCRIPT, { directives, steps, firstCommand: first && spanOf(file, first.start, first.end) });
  return { kind: "script", partly: true };
}

function lastPart({ text }: Word): string {
  return text.slice(text.lastIndexOf("/") + 1);
}

/** By job script: the options of each command of the project that submits it. */
function submissionsOf(scripts: readonly SourceFile[], context: ResolveContext): Map<string, Word[][]> {
  const names = new Set(scripts.map(baseName));
  const submissions = new Map<string, Word[][]>();
  for (const args of context.facts(SUBMIT_COMMAND)) {
    const index = args.findIndex((word) => names.has(lastPart(word)));
    const path = args[index];
    const file = path && context.load(path);
    if (file) append(submissions, file.absolutePath, index > 0 ? [joinWords(args.slice(0, index), " ", path.at)] : []);
  }
  return submissions;
}

/** The job that a script gets with these options. Undefined if they change a variable whose old value it was read with. */
function submittedJob(script: SourceFile, written: BatchJob, options: readonly Word[]): BatchJob | undefined {
  if (options.length === 0) return written;
  const job = jobOf(madeWord(script.text, spanOf(script, 0, script.text.length)), options);
  const isStale = Object.entries(written.variables).some(
    ([name, variable]) => variable && variable.value !== job?.variables[name]?.value && script.text.includes(name),
  );
  return isStale ? undefined : job;
}

/** Puts what a file starts into the jobs that run the file. */
function* startedUsage(context: ResolveContext): Iterable<[script: SourceFile, usage: JobUsage]> {
  for (const usage of context.facts(FILE_USAGE)) {
    for (const { command: outer } of context.launchesOf(usage.at.file)) {
      if (!outer?.job) continue;
      // A program that a launcher starts may do different things on each rank, as a script may under a condition.
      const { launcher = outer.launcher, inCondition = true } = usage.command ?? {};
      const command = { ...outer, job: outer.job, launcher, inCondition: inCondition || outer.inCondition };
      yield [outer.at.file, { ...usage, command }];
    }
  }
}

/** Records what each job starts, under each allocation that the job is submitted with. */
export function resolveJobs(context: ResolveContext): void {
  const own = context.facts(SCRIPT_USAGE).map((usage) => [usage.at.file, usage] as const);
  const all = [...own, ...startedUsage(context)];
  const submissions = submissionsOf(
    all.map(([script]) => script),
    context,
  );
  for (const [script, usage] of all) {
    for (const options of submissions.get(script.absolutePath) ?? [[]]) {
      const job = submittedJob(script, usage.command.job, options);
      if (job) context.record(JOB_USAGE, { ...usage, command: { ...usage.command, job } });
    }
  }
}
