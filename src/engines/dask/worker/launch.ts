// One place that starts workers: the processes that it comes to, their pool, and what they take of what they run in.
import { recordUsage, type Usage } from "../../../hosts/batch/topics.js";
import { type ContainerLimits, ENCLOSED, type UsedAmount } from "../../../hosts/container/topics.js";
import { type Recorder, reportAll } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import type { Pool } from "../../../model/pool.js";
import type { Located, Span } from "../../../model/source.js";
import { spanIn, type Word } from "../../../model/word.js";
import { checkSettings } from "../../../settings/check.js";
import { optionsToMapping } from "../../../settings/options.js";
import { refine } from "../../../settings/table.js";
import { pythonInt } from "../../../syntax/python/numbers.js";
import type { Command, Variable } from "../../../syntax/shell/script.js";
import { type MemoryLimit, parseMemoryLimit, processesFor, spellMemory } from "../tables.js";
import {
  COMMANDS,
  findDatedOptions,
  type LaunchContext,
  parseArguments,
  toMapping,
  unseenCommand,
  type WorkerArguments,
  type WorkerCommand,
} from "./command.js";
import { readOffers } from "./resources.js";

/** A line of a script, a container, or a job of dask-jobqueue. */
export interface DaskLaunch {
  /** The pool's name. */
  readonly name: string;
  readonly command: WorkerCommand;
  /** How often the command runs at once. "per-launch" is once, by a script that may itself be run many times. */
  readonly copies: number | "per-launch" | "unknown";
  /** The limits of the container or the batch job that it runs in, which are all that it sees. */
  readonly sees?: Pick<ContainerLimits, "cpus" | "gpus">;
  readonly container?: ContainerLimits;
  /** The command of a script that it comes from, which may run in a batch job. */
  readonly source?: Command;
  /** Why variables or config files that cannot be read may give it resources: "it has envFrom". */
  readonly unknownConfig?: string;
  /** Its container's image, whose tag may say which Dask it is. */
  readonly image?: Located<string>;
  /** How to change `--nthreads`, where a tool writes that. */
  readonly threadsHelp?: string;
}

/** A size, and where it is written if it is. Its value is undefined if it cannot be known. */
interface Sized<Value> {
  readonly value: Value | undefined;
  readonly at?: Span;
}

/** The processes that one run of the command starts, and what each has. */
export interface Shape {
  readonly processes: Sized<number>;
  readonly threads: Sized<number>;
  readonly memory: Sized<MemoryLimit>;
}

/** A pool of which nothing is known yet. */
export function blankPool(at: Span): Pool {
  return { name: "", at, engine: "dask", replicas: 1, count: "unknown", nthreads: "unknown", resources: new Map() };
}

/** Dask rounds its cgroup's quota up. */
function countCpus(limits: DaskLaunch["sees"]): number | undefined {
  return limits?.cpus && Math.ceil(limits.cpus.value);
}

function countProcesses(text: string, cpus: number | undefined): number | undefined {
  if (text === "auto") return cpus && processesFor(cpus);
  const written = pythonInt(text);
  return written !== undefined && written < 0 ? cpus && cpus + 1 + written : written;
}

/** Works out processes and threads as `main` of distributed/cli/dask_worker.py does. */
function workOutShape(command: WorkerCommand, { last, opaque }: WorkerArguments, sees?: DaskLaunch["sees"]): Shape {
  const [cuda, cpus] = [command.program === "cuda", countCpus(sees)];
  const [nthreads, memory] = ["--nthreads", "--memory-limit"].map((name) => last.get(name)?.value);
  const workers = (last.get("--nworkers") ?? last.get("--nprocs"))?.value;
  // An option that is not written out may still be inside a word that cannot be read.
  const orDefault = (word: Word | undefined, fallback: string): string => word?.text ?? (opaque ? "?" : fallback);
  const visible = command.environment.get("CUDA_VISIBLE_DEVICES")?.value;
  const gpus = visible ? visible.value?.split(",").length : sees?.gpus?.value;
  const counted = cuda ? gpus : countProcesses(orDefault(workers, "1"), cpus);
  const processes = Number(counted) > 0 ? counted : undefined;
  let threads = workers?.text === "auto" ? 0 : pythonInt(orDefault(nthreads, cuda ? "1" : "0"));
  // With fewer CPUs than processes the share is 0, which each process takes to mean all of them.
  if (threads === 0) threads = cpus && processes && (Math.floor(cpus / processes) || cpus);
  return {
    processes: { value: processes, at: workers?.at },
    threads: { value: Number(threads) > 0 ? threads : undefined, at: nthreads?.at },
    memory: { value: parseMemoryLimit(orDefault(memory, "auto")), at: memory?.at },
  };
}

function checkOptions(
  { command, container, threadsHelp }: DaskLaunch,
  args: WorkerArguments,
  recorder: Recorder,
): void {
  const cpus = command.program === "worker" && countCpus(container);
  // With `auto` the threads are worked out anew, and a count of processes below zero is taken from the CPUs.
  const least = args.last.get("--nworkers")?.value?.text === "auto" ? undefined : 0;
  const threads = { least, ...(threadsHelp && { help: () => threadsHelp }) };
  const fields = { "--nthreads": threads, ...(cpus && { "--nworkers": { least: -cpus } }) };
  checkSettings(toMapping(command, args), refine(COMMANDS[command.program], { fields }), recorder);
}

function* findConflicts({ strays, last }: WorkerArguments, { processes }: Shape): Iterable<Problem> {
  // Loose words in a row come from one missing pair of quotes, and `--resources GPU = 1` has a finding for its value.
  const isRefused = /^[^=\ufffc]+=?$/.test(last.get("--resources")?.value?.text ?? "");
  for (const [index, { isLoose, problem }] of strays.entries())
    if (!isLoose || !(isRefused || index > 0)) yield problem;
  for (const option of [last.has("--nanny") ? undefined : last.get("--no-nanny"), last.get("--listen-address")]) {
    if (!option || !processes.at || !(Number(processes.value) > 1)) continue;
    const message = `${option.name} allows only one process, so the worker does not start`;
    const related = [{ at: processes.at, message: `${processes.value} processes` }];
    yield { at: option.flag.at, message, related, help: `remove ${option.name}, or set --nworkers to 1` };
  }
}

/** A container is often given a thread or two beyond its CPUs, for tasks that wait. */
const SPARE_THREADS = 2;

/**
 * Records what workers take of their machine, and of the container or batch job that they may run in. Outside a
 * container, only what is stated counts: Dask's defaults follow whatever the job confines it to.
 */
export function recordShape({ processes, threads, memory }: Shape, place: Usage, recorder: Recorder): void {
  const [limit, cpus, count] = [memory.value, countCpus(place.container), processes.value ?? 1];
  // Only a call of a class has no command.
  const isCall = !place.command && !place.container;
  const [threadsName, memoryName] = isCall ? ["threads_per_worker", "memory_limit"] : ["--nthreads", "--memory-limit"];
  const inferred = limit !== undefined && limit.bytes === undefined && limit.fraction === undefined;
  const fraction = inferred ? Math.min(1, Number(threads.value) / Number(cpus)) : limit?.fraction;
  const bytes = limit?.bytes ?? Number(fraction) * Number(place.container?.memoryBytes?.value);
  const spell = (mib: number): string => (isCall ? `"${spellMemory(mib)}"` : spellMemory(mib));
  const at = memory.at ?? processes.at;
  const size = bytes && at ? { setting: memoryName, value: bytes, at, spell, cappedBy: "Dask", inferred } : undefined;
  // Each process has at least one thread.
  const bare = processes.value && processes.at ? { value: 1, at: processes.at } : undefined;
  const each = threads.value && threads.at ? { value: threads.value, at: threads.at } : bare;
  // Too many threads are what makes the default limits of several processes add up to too much.
  const isLeft = Number(each?.value) * count <= Number(cpus) + SPARE_THREADS || (size && inferred && count > 1);
  const counted = processes.value ? { value: count, at: processes.at ?? place.at } : undefined;
  const used = each && !isLeft ? { setting: threadsName, ...each } : undefined;
  recordUsage({ ...place, processes: counted, memory: size, cpus: used }, recorder);
  if (!limit?.fraction || !at || size) return;
  const share = { setting: memoryName, value: limit.fraction, at, spell: (percent: number) => `${percent / 100}` };
  const within = { kind: "machine", has: "together they can have", limits: { share: { value: 1, at } } } as const;
  recorder.record(ENCLOSED, { processes: counted, share, within });
}

/** dask-cuda starts a process for each device that is listed. Any other worker uses the GPUs that it offers. */
function findGpus({ program, environment }: WorkerCommand, { resources }: Pool): UsedAmount | undefined {
  const visible = program === "cuda" && environment.get("CUDA_VISIBLE_DEVICES")?.value;
  if (visible) return { setting: "the GPUs of each process", value: 1, at: spanIn(visible) };
  const [name, offer] = [...resources].find(([key]) => /^gpus?$/i.test(key)) ?? [];
  return typeof offer?.amount === "number"
    ? { setting: `the resource ${name}`, value: offer.amount, at: offer.at }
    : undefined;
}

/** Checks a launch, and says what workers it starts. One worker of the pool is one process. The caller adds it to the run. */
export function readLaunch(launch: DaskLaunch, context: LaunchContext): Shape & { readonly pool: Pool } {
  const { name, command, copies, source, container } = launch;
  const args = parseArguments(command);
  const shape = workOutShape(command, args, launch.sees);
  const offers = readOffers(command, args, launch.unknownConfig, context);
  reportAll(context, "dask-worker-arguments", findConflicts(args, shape));
  reportAll(context, "dask-removed-option", findDatedOptions(command, args, launch.image, context));
  checkOptions(launch, args, context);
  const processes = shape.processes.value;
  const size = {
    replicas: (typeof copies === "number" ? copies : 1) * (processes ?? 1),
    count: processes === undefined ? "unknown" : typeof copies === "number" ? undefined : copies,
    nthreads: shape.threads.value ?? "unknown",
  } as const;
  const pool = { ...blankPool(command.at), name, ...size, ...offers };
  if (source ?? container)
    recordShape(shape, { at: command.at, command: source, container, gpus: findGpus(command, pool) }, context);
  return { ...shape, pool };
}

/** Checks a command that starts workers elsewhere. dask-mpi makes a worker of each rank but the scheduler's. */
export function readStarter(source: Command, recorder: Recorder): void {
  const { program, args, at } = source;
  const isSsh = program === "dask-ssh" || (program === "dask" && args[0]?.text === "ssh");
  const table = isSsh ? COMMANDS.ssh : program === "dask-mpi" && COMMANDS.mpi;
  if (table) checkSettings(optionsToMapping(at, args, table), table, recorder);
  if (program !== "dask-mpi") return;
  const command = { ...source, program: "worker" } as const;
  const idleTasks = args.some(({ text }) => text === "--no-scheduler") ? 0 : 1;
  const shape = { ...workOutShape(command, parseArguments(command)), processes: { value: undefined } };
  recordShape(shape, { at, command: source, idleTasks }, recorder);
}

/** The workers that get some variables and are started in a way that we do not see, such as by a Python program. */
export function poolOfVariables(variables: readonly Variable[], context: LaunchContext): Pool | [] {
  const environment = new Map(variables.map((variable) => [variable.name, variable]));
  const command = variables[0] && unseenCommand(variables[0].at, environment);
  return command ? readLaunch({ name: "", command, copies: "unknown" }, context).pool : [];
}
