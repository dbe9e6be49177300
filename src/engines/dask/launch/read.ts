// Turns a launch into a pool, and records it for the rules and for the container or batch job around it.
import type { ReadContext, StepContext } from "../../../carriers/reader.js";
import { recordUsage, type Usage } from "../../../hosts/batch/topics.js";
import { ENCLOSED } from "../../../hosts/container/topics.js";
import type { Recorder } from "../../../model/fact.js";
import type { Pool } from "../../../model/pool.js";
import type { Span } from "../../../model/source.js";
import { spanIn } from "../../../model/word.js";
import { checkSettings } from "../../../settings/check.js";
import { optionsToMapping, pairsToMapping } from "../../../settings/options.js";
import { refine } from "../../../settings/table.js";
import type { Command, Environment } from "../../../syntax/shell/script.js";
import { unknownAt } from "../../../value/node.js";
import { LAUNCH } from "../topics.js";
import { daskVersion } from "../version.js";
import { lastOption, NWORKERS, parseArguments, REMOVED } from "./command.js";
import { type DaskLaunch, type ParsedDaskLaunch, type Shape, workOutShape } from "./launch.js";
import { listOffers, recordOffered } from "./offers.js";
import { COMMANDS } from "./options.js";
import { readEnvironment, readResourcesFlag } from "./resources.js";
import { spellMemory } from "./values.js";

interface LaunchedWorkers extends Shape {
  /** One worker of the pool is one process. The caller adds it to the run. */
  readonly pool: Pool;
}

/** Checks the options that count, which are the last of each name. */
function checkOptions({ command, args, cpus, names, advice }: ParsedDaskLaunch, recorder: Recorder): void {
  const given = [...args.options.keys()].flatMap((name) => (REMOVED.has(name) ? [] : (lastOption(args, name) ?? [])));
  const pairs = [...given, ...args.unknown.map((flag) => ({ flag, value: undefined }))];
  const mapping = pairsToMapping(
    command.at,
    pairs.map(({ flag, value }) => [flag, value]),
  );
  const help = advice?.get("--nthreads");
  const fields = {
    "--memory-limit": { title: names?.get("--memory-limit") },
    // With `auto` the threads are worked out anew, and a count of processes below zero is taken from the CPUs.
    "--nthreads": {
      least: lastOption(args, "--nworkers")?.value?.text === "auto" ? undefined : 0,
      ...(help && { help: () => help }),
    },
    ...(command.program === "worker" && cpus && { "--nworkers": { least: -cpus } }),
  };
  const open = args.opaque && unknownAt(args.opaque.at, "it may hold further options");
  checkSettings({ ...mapping, open }, refine(COMMANDS[command.program], { fields }), recorder);
}

/** Checks the options of a command that starts workers elsewhere. */
export function checkStarter({ program, args, at }: Command, recorder: Recorder): void {
  const isSsh = program === "dask-ssh" || (program === "dask" && args[0]?.text === "ssh");
  const table = isSsh ? COMMANDS.ssh : program === "dask-mpi" && COMMANDS.mpi;
  if (table) checkSettings(optionsToMapping(at, args, table), table, recorder);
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
  checkOptions(parsed, context);
  recordOffered(parsed, context);

  const shape = workOutShape(parsed);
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
  recordWorkerUsage(launch, { ...shape, pool }, context);
  return { ...shape, pool };
}

/** What Dask lets one process use, before it is capped at the container's limit. */
function bytesPerProcess({ memoryLimit, threads }: Shape, { cpus, container }: Partial<DaskLaunch>): number {
  const whole = container?.memoryBytes?.value ?? NaN;
  if (memoryLimit?.kind === "bytes") return memoryLimit.bytes;
  if (memoryLimit?.kind === "fraction") return memoryLimit.fraction * whole;
  return memoryLimit?.kind === "auto" && threads && cpus ? whole * Math.min(1, threads / cpus) : NaN;
}

/** A container is often given a thread or two beyond its CPUs, for tasks that wait. */
const SPARE_THREADS = 2;

/** Outside a container, only what the command states counts: Dask's defaults follow whatever the job confines it to. */
function describeUsage(launch: Pick<DaskLaunch, "command" | "source" | "container" | "cpus">, shape: Shape): Usage {
  const { processes, processesAt, threads, threadsAt, memoryLimit, memoryLimitAt = processesAt } = shape;
  const { command, source, container } = launch;
  const [value, inferred] = [bytesPerProcess(shape, launch), memoryLimit?.kind === "auto"];
  const size = { setting: "--memory-limit", value, spell: spellMemory, cappedBy: "Dask", inferred };
  const memory = value && memoryLimitAt ? { ...size, at: memoryLimitAt } : undefined;
  // Each process has at least one thread.
  const bare = processes && processesAt ? { setting: "--nthreads", value: 1, at: processesAt } : undefined;
  const cpus = threads && threadsAt ? { setting: "--nthreads", value: threads, at: threadsAt } : bare;
  const isModest = Number(cpus?.value) * (processes ?? 1) <= Number(launch.cpus) + SPARE_THREADS;
  return {
    at: command.at,
    command: source,
    container,
    processes: processes ? { value: processes, at: processesAt ?? source?.name.at ?? command.at } : undefined,
    memory,
    // Too many threads are what makes the default limits of several processes add up to too much.
    cpus: isModest || (memory && inferred && Number(processes) > 1) ? undefined : cpus,
  };
}

/** Records what a worker's command takes of its machine, and of the container or batch job that it may run in. */
function recordWorkerUsage(launch: DaskLaunch, workers: LaunchedWorkers, recorder: Recorder): void {
  const { command, source, container } = launch;
  const { memoryLimit, memoryLimitAt: at } = workers;
  const usage = describeUsage(launch, workers);
  if (memoryLimit?.kind === "fraction" && at && !usage.memory) {
    const share = { setting: "--memory-limit", value: memoryLimit.fraction, at, spell: (n: number) => `${n / 100}` };
    const within = { kind: "machine", has: "together they can have", limits: { share: { value: 1, at } } } as const;
    recorder.record(ENCLOSED, { processes: usage.processes, share, within });
  }
  if (!source && !container) return;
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
  recordUsage({ ...describeUsage({ command, source }, shape), idleTasks }, recorder);
}

/** Dask's variables for a worker's resources, and near misses of them. */
export const RESOURCE_VARIABLE = /^DASK_+(DISTRIBUTED|WORKER)[\w.]{0,12}RESOURCE/i;

/** The workers that get some variables and are started in a way that we do not see, such as by a Python program. */
export function poolOfVariables(name: string, at: Span, environment: Environment, context: ReadContext): Pool {
  const command = { program: "worker", at, args: [], environment, sourced: undefined } as const;
  return readLaunch({ name, command, copies: "unknown" }, context).pool;
}
