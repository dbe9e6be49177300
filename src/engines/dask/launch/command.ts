import { type Span, spanOf } from "../../../model/source.js";
import type { Word } from "./words.js";

/** A command line that starts Dask workers. */
export interface WorkerCommand {
  /** "cuda" is dask-cuda's worker, which starts one process for each GPU and has options of its own. */
  readonly program: "worker" | "cuda";
  /** The words that name the program. */
  readonly at: Span;
  readonly args: readonly Word[];
}

/** A cheap look at a text: false if it cannot hold a worker's command line. */
export function mayLaunchWorker(text: string): boolean {
  return text.includes("dask") && text.includes("worker");
}

const PROGRAMS: readonly (readonly [WorkerCommand["program"], ...string[]])[] = [
  ["worker", "dask", "worker"],
  ["worker", "dask-worker"],
  ["worker", "distributed.cli.dask_worker"],
  ["cuda", "dask", "cuda", "worker"],
  ["cuda", "dask-cuda-worker"],
  ["cuda", "dask_cuda.cli.dask_cuda_worker"],
];

/** The last part of a path, which is all that says what a program is. */
export function programName(word: Word | undefined): string {
  return word?.text.slice(word.text.lastIndexOf("/") + 1) ?? "";
}

/** The index of the word that names what runs: past `python -u -m`, if that is how the line starts. */
function skipPython(words: readonly Word[]): number {
  // The interpreter is often a variable; `-m` and the module's name still say what runs.
  if (!/^(python[\d.]*|\0)$/.test(programName(words[0]))) return 0;
  let index = 1;
  while (/^-[uOBsSEIq]+$/.test(words[index]?.text ?? "")) index++;
  return words[index]?.text === "-m" ? index + 1 : index;
}

/** Recognises a worker's command line. The first word is the program: wrappers such as `srun` are already off. */
export function workerCommand(words: readonly Word[]): WorkerCommand | undefined {
  const start = skipPython(words);
  const first = words[start];
  const match = PROGRAMS.find(([, name, ...rest]) => {
    return programName(first) === name && rest.every((text, index) => words[start + 1 + index]?.text === text);
  });
  if (!first || !match) return undefined;
  const end = start + match.length - 1;
  const args = words.slice(end);
  if (args.some(({ text }) => text === "--help" || text === "--version")) return undefined;
  const last = words[end - 1]?.at ?? first.at;
  const adjacent = last.file === first.at.file && last.start >= first.at.end && last.start - first.at.end < 20;
  return { program: match[0], at: adjacent ? spanOf(last.file, first.at.start, last.end) : first.at, args };
}
