// In: a script's text. Out: its #SBATCH or #PBS lines, and what they ask the batch system for.
import { sliceOf, UNKNOWN, type Word } from "../../model/word.js";
import type { BatchJob } from "./amounts.js";
import { pbsJob } from "./pbs.js";
import { slurmJob } from "./slurm.js";

export type BatchSystem = "slurm" | "pbs";

/** One `#SBATCH` or `#PBS` line. */
export interface Directive {
  readonly system: BatchSystem;
  /** What follows the prefix, without its comment. */
  readonly options: Word;
  /** Of its `#` in the script's text. */
  readonly offset: number;
  /** Why the batch system takes it for a comment. */
  readonly lost: "late" | "indented" | undefined;
}

const DIRECTIVE = /^([ \t]*)#(SBATCH|PBS)(?![^\s-])((?:"[^"\r\n]*"|'[^'\r\n]*'|[^#\r\n])*)/gm;

/** The first line that is neither blank nor a comment. `sbatch` and `qsub` read no further. */
export function firstCommand({ text }: Word): { readonly start: number; readonly end: number } | undefined {
  // To qsub, a line that starts with ":" is no command.
  const match = (/^#SBATCH/m.test(text) ? /^([ \t]*)([^#\s].*)/m : /^([ \t]*)([^#:\s].*)/m).exec(text);
  const start = (match?.index ?? 0) + (match?.[1]?.length ?? 0);
  return match ? { start, end: start + (match[2]?.trimEnd().length ?? 0) } : undefined;
}

/** Every line that looks like a directive. One that is late may well be part of a here-document or a string. */
export function directivesIn(script: Word): Directive[] {
  const end = firstCommand(script)?.start ?? Infinity;
  return Array.from(script.text.matchAll(DIRECTIVE), ({ index, 0: line, 1: indent = "", 2: prefix, 3: rest = "" }) => {
    const start = index + line.length - rest.length;
    return {
      system: prefix === "PBS" ? "pbs" : "slurm",
      options: sliceOf(script, start, start + rest.trimEnd().length),
      offset: index + indent.length,
      lost: index > end ? "late" : indent && prefix === "SBATCH" ? "indented" : undefined,
    };
  });
}

/** A script with both kinds of directive is taken as SLURM's. */
export function systemOf(directives: readonly Directive[]): BatchSystem {
  return directives.some(({ system }) => system === "slurm") ? "slurm" : "pbs";
}

/** The options of each part of a job that `sbatch` reads. Only a heterogeneous job has several parts. */
export function slurmComponents(directives: readonly Directive[]): Word[][] {
  const components: Word[][] = [[]];
  for (const { system, lost, options } of directives) {
    if (system !== "slurm" || lost) continue;
    if (/^\s*(het|pack)job/i.test(options.text)) components.push([]);
    else components.at(-1)?.push(options);
  }
  return components.filter(({ length }) => length > 0);
}

/** Whether some options have a word that a tool or a shell fills in, and that may so become any option. */
export function hidesOptions(options: readonly Word[]): boolean {
  return options.some(({ text }) => new RegExp(`^\\s*[${UNKNOWN}$%{<]`).test(text));
}

/** Undefined if the script has no directives, or one that may be any option. `overrides` are given to `sbatch` or `qsub`. */
export function jobOf(script: Word, overrides: readonly Word[] = []): BatchJob | undefined {
  if (!/#(SBATCH|PBS)/.test(script.text)) return undefined;
  const header = directivesIn(script).filter(({ lost }) => !lost);
  const system = systemOf(header);
  const written = header.flatMap((directive) => (directive.system === system ? directive.options : []));
  const options = [...written, ...overrides];
  if (written.length === 0 || hidesOptions(options)) return undefined;
  return system === "slurm" ? slurmJob(options) : pbsJob(options);
}
