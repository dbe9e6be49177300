// One place that starts workers, and the processes that it comes to.
import type { ContainerLimits } from "../../../hosts/container/topics.js";
import type { Located, Span } from "../../../model/source.js";
import type { Version } from "../../../model/version.js";
import { pythonInt } from "../../../syntax/python/numbers.js";
import type { Command } from "../../../syntax/shell/script.js";
import { isKnown, lastOption, type WorkerArguments, type WorkerCommand } from "./command.js";
import type { ResourcesItem, WorkerEnvironment } from "./resources.js";
import { type MemoryLimit, parseMemoryLimit, processesFor } from "./values.js";

/** One place that starts Dask workers: a line of a script, a container, a batch job. */
export interface DaskLaunch {
  /** The pool's name. */
  readonly name: string;
  readonly command: WorkerCommand;

  /** How often the command runs at once. "per-launch" is once, by a script that may itself be run many times. */
  readonly copies: number | "per-launch" | "unknown";
  /** The CPUs that the process sees, where a limit says so. */
  readonly cpus?: number | undefined;
  /** The GPUs that it sees, which is how many processes dask-cuda starts. */
  readonly gpus?: number | undefined;
  /** Why variables or config files that cannot be read may give it resources: "it has envFrom". */
  readonly unknownConfig?: string | undefined;
  readonly container?: ContainerLimits | undefined;
  /** The command of a script that it comes from, which may run in a batch job. */
  readonly source?: Command;
  /** Its container's image, whose tag may say which Dask it is. */
  readonly image?: Located<string> | undefined;
  /** How the words came to be split, which decides how a wrong split is mended. By default, "shell". */
  readonly splitBy?: "shell" | "list" | "joined-list";
  /** What the user calls an option, where that is an argument in Python: `--memory-limit` → "memory_limit". */
  readonly names?: ReadonlyMap<string, string>;
  /** A tool writes its `--nworkers`, under the name that its own version of Dask takes. */
  readonly generated?: boolean;
  /** Advice on where an option's value is set, for options that a tool writes: `--nthreads` → "set threads_per_worker". */
  readonly advice?: ReadonlyMap<string, string>;
}

/** What the rules look at. */
export interface ParsedDaskLaunch extends DaskLaunch {
  readonly args: WorkerArguments;
  /** The items of the `--resources` that counts; undefined if there is none, so that the configuration applies. */
  readonly items: readonly ResourcesItem[] | undefined;
  readonly environment: WorkerEnvironment;
  /** Looked up only if it has an option that some versions lack. */
  readonly version: Version | undefined;
}

/** The processes that one run of the command starts. A part that cannot be known is undefined. */
export interface Shape {
  readonly processes: number | undefined;
  /** Of each process. */
  readonly threads: number | undefined;
  /** Of each process. */
  readonly memoryLimit: MemoryLimit | undefined;
  readonly processesAt: Span | undefined;
  readonly threadsAt: Span | undefined;
  readonly memoryLimitAt: Span | undefined;
}

type SizedLaunch = Pick<ParsedDaskLaunch, "command" | "args" | "cpus" | "gpus">;

function cudaProcesses({ command, gpus }: SizedLaunch): number | undefined {
  const visible = command.environment.get("CUDA_VISIBLE_DEVICES")?.value;
  if (!visible) return gpus;
  return isKnown(visible) ? visible.text.split(",").length : undefined;
}

function countProcesses(text: string, cpus: number | undefined): number | undefined {
  if (text === "auto") return cpus && processesFor(cpus);
  const written = pythonInt(text);
  return written !== undefined && written < 0 ? cpus && cpus + 1 + written : written;
}

/** Works out processes and threads as `main` of distributed/cli/dask_worker.py does. */
export function workOutShape(launch: SizedLaunch): Shape {
  const { args, cpus } = launch;
  const cuda = launch.command.program === "cuda";
  const workers = (lastOption(args, "--nworkers") ?? lastOption(args, "--nprocs"))?.value;
  const nthreads = lastOption(args, "--nthreads")?.value;
  const memory = lastOption(args, "--memory-limit")?.value;
  // An option that is not written out may still be inside a word that cannot be read.
  const orDefault = (text: string | undefined, fallback: string): string => text ?? (args.opaque ? "?" : fallback);

  const counted = cuda ? cudaProcesses(launch) : countProcesses(orDefault(workers?.text, "1"), cpus);
  const processes = counted !== undefined && counted > 0 ? counted : undefined;
  let threads = workers?.text === "auto" ? 0 : pythonInt(orDefault(nthreads?.text, cuda ? "1" : "0"));
  // With fewer CPUs than processes the share is 0, which each process takes to mean all of them.
  if (threads === 0) threads = cpus && processes && (Math.floor(cpus / processes) || cpus);
  return {
    processes,
    threads: threads !== undefined && threads > 0 ? threads : undefined,
    memoryLimit: memory && !isKnown(memory) ? undefined : parseMemoryLimit(orDefault(memory?.text, "auto")),
    processesAt: workers?.at,
    threadsAt: nthreads?.at,
    memoryLimitAt: memory?.at,
  };
}
