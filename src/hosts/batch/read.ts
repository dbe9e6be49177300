import type { ScriptInput } from "../../carriers/input.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { baseName, spanOf } from "../../model/source.js";
import { madeWord, partsIn, spanIn, trimWord, unknownWord } from "../../model/word.js";
import { directivesIn, firstCommand, slurmComponents, systemOf } from "../../syntax/batch/directives.js";
import { SCRIPT_EXTENSIONS } from "../../syntax/file-types.js";
import { textRanges } from "../../syntax/shell/tree.js";
import { readSubmission } from "../../syntax/shell/job.js";
import type { Command, Submission } from "../../syntax/shell/script.js";
import { JOB_SCRIPT, SCRIPT_USAGE, SLURM_JOB, type SlurmJob, SUBMIT_COMMAND } from "./topics.js";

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
  const isSteered = [...environment.keys()].some((key) => /^(SBATCH|SALLOC)_(PART|TIME|MEM|G|CONS|CLUS)/.test(key));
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
  const first = firstCommand(script);
  context.record(JOB_SCRIPT, { directives, firstCommand: first && spanOf(file, first.start, first.end) });
  return { kind: "script", partly: true };
}
