// In: a script's text. Out: what its #SBATCH or #PBS lines ask the batch system for.
import { UNKNOWN, type Word } from "../../model/word.js";
import type { BatchJob } from "./amounts.js";
import { directivesIn, systemOf } from "./directives.js";
import { pbsJob } from "./pbs.js";
import { slurmJob } from "./slurm.js";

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
