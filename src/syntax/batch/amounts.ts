import type { Located } from "../../model/source.js";
import { spanIn, type Word } from "../../model/word.js";

/** What a job is given. An amount that the directives leave to the site is undefined. */
export interface Allocation {
  readonly cpus?: Located<number> | undefined;
  /** In bytes. */
  readonly memory?: Located<number> | undefined;
  readonly gpus?: Located<number> | undefined;
}

/** What a job script's directives ask for. */
export interface BatchJob {
  /** The most that it has on any one node. */
  readonly node: Allocation;
  readonly total: Allocation;
  /** The most nodes that it may get. */
  readonly nodes: number | undefined;
  /** How many copies of a program `srun` or `mpirun` starts, unless it is told otherwise. */
  readonly tasks: Located<number> | undefined;
  /** The most tasks that one `srun` may start. */
  readonly mostTasks?: Located<number> | undefined;
  /** Zero, if the job counts out its CPUs and asks for no GPU. One that takes whole nodes may get theirs. */
  readonly noGpus?: Located<0> | undefined;
  /** What the batch system exports. Each stands at the whole of its option, so that no fix takes it for the value. */
  readonly variables: Readonly<Record<string, Located<number | string> | undefined>>;
}

/** What the first group of a pattern matches in the last directive that has it. The place is the whole option. */
export function lastMatch(words: readonly Word[], pattern: RegExp): Located<string> | undefined {
  const word = words.findLast(({ text }) => pattern.test(text));
  const match = word && [...word.text.matchAll(new RegExp(pattern, "g"))].at(-1);
  const start = match ? match.index + match[0].search(/[\w-]/) : 0;
  return match ? { value: match[1] ?? "", at: spanIn(word, start, match.index + match[0].length) } : undefined;
}

/** The value is NaN if it cannot be read. */
export function countOf(written: Located<string> | undefined): Located<number> | undefined {
  return written && { value: /^\d+$/.test(written.value) ? Number(written.value) : NaN, at: written.at };
}

/** Batch systems count in powers of 1024. The value is NaN if it cannot be read. */
export function bytesOf(
  written: Located<string> | undefined,
  bareUnit: number,
  times = 1,
): Located<number> | undefined {
  const [, number, unit] = /^(\d+(?:\.\d+)?)\s?([kmgt]?)i?b?$/i.exec(written?.value ?? "") ?? [];
  const size = unit ? 1024 ** ("kmgt".indexOf(unit.toLowerCase()) + 1) : bareUnit;
  return written && { value: Number(number) * size * times, at: written.at };
}

/** A multiple of an amount, if both are known. Batch systems take 0 to mean no limit. */
export function times(amount: Located<number> | undefined, factor: number | undefined): Located<number> | undefined {
  const value = (amount?.value ?? NaN) * (factor ?? NaN);
  return amount && value > 0 && Number.isFinite(value) ? { value, at: amount.at } : undefined;
}
