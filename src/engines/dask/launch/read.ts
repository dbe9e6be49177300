// Turns a launch into a pool, and records it for the rules and for the container or batch job around it.
import type { ReadContext, StepContext } from "../../../carriers/reader.js";
import { recordUsage, type Usage } from "../../../hosts/batch/topics.js";
import { CONTAINER_MEMORY } from "../../../hosts/container/topics.js";
import type { Recorder } from "../../../model/fact.js";
import type { Pool } from "../../../model/pool.js";
import type { Span } from "../../../model/source.js";
import { spanIn } from "../../../model/word.js";
import type { Command, Environment } from "../../../syntax/shell/script.js";
import { LAUNCH } from "../topics.js";
import { daskVersion } from "../version.js";
import { lastOption, NWORKERS, parseArguments, REMOVED, type WorkerCommand } from "./command.js";
import { type DaskLaunch, type ParsedDaskLaunch, type Shape, workOutShape } from "./launch.js";
import { listOffers, recordOffered } from "./offers.js";
import { readEnvironment, readResourcesFlag } from "./resources.js";
import { spellMemory } from "./values.js";

/** What Dask lets one process use, before it is capped at the container's limit. */
function bytesPerProcess(
  { memoryLimit, threads }: Shape,
  cpus: number | undefined,
  container: number,
): number | undefined {
  if (memoryLimit?.kind === "bytes") return memoryLimit.bytes;
  if (memoryLimit?.kind === "fraction") return memoryLimit.fraction * container;
  return memoryLimit?.kind === "auto" && threads && cpus ? container * Math.min(1, threads / cpus) : undefined;
}

/** Records the memory of a launch's processes beside the limit of their container. */
function recordMemory({ cpus, memoryBytes: limit }: DaskLaunch, shape: Shape, recorder: Recorder): void {
  const { processes, processesAt, memoryLimitAt } = shape;
  const value = limit && bytesPerProcess(shape, cpus, limit.value);
  const at = memoryLimitAt ?? processesAt;
  if (!limit || !value || !at) return;
  recorder.record(CONTAINER_MEMORY, {
    setting: "--memory-limit",
    each: { value, at },
    processes: processes === undefined ? undefined : { value: processes, at: processesAt ?? at },
    limit,
    cappedBy: "Dask",
    inferred: shape.memoryLimit?.kind === "auto",
    spell: spellMemory,
  });
}

interface LaunchedWorkers extends Shape {
  /** One worker of the pool is one process. The caller adds it to the run. */
  readonly pool: Pool;
}

/** Records a launch, and says what workers it starts. */
export function readLaunch(launch: DaskLaunch, context: StepContext): LaunchedWorkers {
  const args = parseArguments(launch.command);
  const flag = lastOption(args, "--resources")?.value;
  // An empty value falls back to the configuration.
  const items = flag?.text ? readResourcesFlag(flag) : undefined;
  const dated = [...args.options.keys()].some((name) => REMOVED.has(name) || name === NWORKERS.name);
  const version = dated ? daskVersion(launch.command.at, context, launch.image) : undefined;
  const environment = readEnvironment(launch.command.environment);
  const parsed: ParsedDaskLaunch = { ...launch, args, items, environment, version };
  context.record(LAUNCH, parsed);
  recordOffered(parsed, context);

  const shape = workOutShape(parsed);
  recordMemory(launch, shape, context);
  const { copies } = launch;
  const count = shape.processes === undefined ? "unknown" : typeof copies === "number" ? undefined : copies;
  const pool: Pool = {
    name: launch.name,
    at: launch.command.at,
    engine: "dask",
    replicas: (typeof copies === "number" ? copies : 1) * (shape.processes ?? 1),
    ...(count && { count }),
    nthreads: shape.threads ?? "unknown",
    ...listOffers(parsed),
  };
  return { ...shape, pool };
}

/** Only what the command states counts: Dask's defaults follow whatever the job confines it to. */
function describeUsage(
  command: Command,
  { processes, processesAt, threads, threadsAt, memoryLimit, memoryLimitAt }: Shape,
): Usage {
  const bytes = memoryLimit?.kind === "bytes" ? memoryLimit.bytes : undefined;
  // Each process has at least one thread.
  const bare = processes && processesAt ? { setting: "--nthreads", value: 1, at: processesAt } : undefined;
  return {
    at: command.at,
    command,
    processes: processes ? { value: processes, at: processesAt ?? command.name.at } : undefined,
    cpus: threads && threadsAt ? { setting: "--nthreads", value: threads, at: threadsAt } : bare,
    memory:
      bytes && memoryLimitAt
        ? { setting: "--memory-limit", value: bytes, at: memoryLimitAt, spell: spellMemory }
        : undefined,
  };
}

/** Records what a worker's command takes of the batch job that it may run in. */
export function recordWorkerUsage(
  source: Command,
  command: WorkerCommand,
  workers: LaunchedWorkers,
  recorder: Recorder,
): void {
  const usage = describeUsage(source, workers);
  const visible = command.program === "cuda" ? command.environment.get("CUDA_VISIBLE_DEVICES")?.value : undefined;
  const [name, offer] = [...workers.pool.resources].find(([key]) => /^gpus?$/i.test(key)) ?? [];
  const offered =
    typeof offer?.amount === "number"
      ? { setting: `the resource ${name}`, value: offer.amount, at: offer.at }
      : undefined;
  // dask-cuda starts a process for each device that is listed.
  const listed = visible && { setting: "the GPUs of each process", value: 1, at: spanIn(visible) };
  recordUsage({ ...usage, gpus: listed ?? offered }, recorder);
}

/** dask-mpi takes a worker's size options. It makes a worker of each rank but the scheduler's. */
export function recordMpiUsage(source: Command, recorder: Recorder): void {
  const command = { ...source, program: "worker" } as const;
  const idleTasks = source.args.some(({ text }) => text === "--no-scheduler") ? 0 : 1;
  const args = parseArguments(command);
  const shape = { ...workOutShape({ command, args }), processes: undefined };
  recordUsage({ ...describeUsage(source, shape), idleTasks }, recorder);
}

/** Dask's variables for a worker's resources, and near misses of them. */
export const RESOURCE_VARIABLE = /^DASK_+(DISTRIBUTED|WORKER)[\w.]{0,12}RESOURCE/i;

/** The workers that get some variables and are started in a way that we do not see, such as by a Python program. */
export function poolOfVariables(name: string, at: Span, environment: Environment, context: ReadContext): Pool {
  const command = { program: "worker", at, args: [], environment, sourced: undefined } as const;
  return readLaunch({ name, command, copies: "unknown" }, context).pool;
}
