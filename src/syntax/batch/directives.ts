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
  // PBS lets a script start with ":" in place of a shebang.
  const from = /^:[ \t]*\r?\n/.exec(text)?.[0].length ?? 0;
  const match = /^([ \t]*)([^#\s].*)/m.exec(text.slice(from));
  const start = from + (match?.index ?? 0) + (match?.[1]?.length ?? 0);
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

/** Undefined if the script has no directives, or one that may be any option. `overrides` are given to `sbatch` or `qsub`. */
export function jobOf(script: Word, overrides: readonly Word[] = []): BatchJob | undefined {
  if (!/#(SBATCH|PBS)/.test(script.text)) return undefined;
  const header = directivesIn(script).filter(({ lost }) => !lost);
  const system = systemOf(header);
  const written = header.flatMap((directive) => (directive.system === system ? directive.options : []));
  const options = [...written, ...overrides];
  if (written.length === 0 || options.some(({ text }) => new RegExp(`^\\s*[${UNKNOWN}$%{<]`).test(text)))
    return undefined;
  return system === "slurm" ? slurmJob(options) : pbsJob(options);
}
