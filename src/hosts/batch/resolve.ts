import type { ResolveContext } from "../../carriers/plugin.js";
import { append } from "../../model/lists.js";
import { baseName, type SourceFile, spanOf } from "../../model/source.js";
import { joinWords, madeWord, type Word } from "../../model/word.js";
import type { BatchJob } from "../../syntax/batch/amounts.js";
import { jobOf } from "../../syntax/batch/directives.js";
import { FILE_USAGE, JOB_USAGE, type JobUsage, SCRIPT_USAGE, SUBMIT_COMMAND } from "./topics.js";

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
