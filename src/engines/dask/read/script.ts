import type { Container, ScriptInput, Unreadable } from "../../../carriers/input.js";
import { copiesInJob } from "../../../hosts/batch/workers.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { GAP, NOTE, POOL } from "../../../model/fact.js";
import { lineOf, type Span, spanOf, stem } from "../../../model/source.js";
import { SCRIPT_EXTENSIONS } from "../../../syntax/file-types.js";
import { variablesLike } from "../../../syntax/shell/environment.js";
import type { Command, Environment, Script, Variable } from "../../../syntax/shell/script.js";
import { PASSES_RESOURCES } from "../detect.js";
import { readAddresses, type WorkerCommand, workerCommand } from "../launch/command.js";
import { checkStarter, poolOfVariables, readLaunch, recordMpiUsage, RESOURCE_VARIABLE } from "../launch/read.js";
import type { DaskLaunch } from "../launch/launch.js";
import { addLayer } from "../layers.js";

/** Programs that start nothing, whatever their arguments say. */
const ONLY_PRINTS = /^(echo|printf|cat|logger|:)$/;
const ONLY_SEARCHES = /^(p?grep|pkill|killall)$/;

/** Whether a command hands a worker's command line to something that we cannot follow: tmux, or a generated script. */
function hidesWorkers({ program = "", name, args, input, redirected }: Command): boolean {
  if (ONLY_SEARCHES.test(program) || (ONLY_PRINTS.test(program) && !redirected)) return false;
  const line = [name, ...args, ...(input ? [input] : [])].map(({ text }) => text).join(" ");
  return PASSES_RESOURCES.test(line) && (/dask/i.test(line) || name.value === undefined);
}

function resourceVariables(environment: Environment): Variable[] {
  return variablesLike(environment, RESOURCE_VARIABLE);
}

/** The sets of resource variables that reach other programs than a worker's command, which may start workers too. */
function otherEnvironments(script: Script, workers: readonly WorkerCommand[]): Variable[][] {
  const taken = new Set(
    [...new Set(workers.map(({ environment }) => environment))].flatMap(resourceVariables).map(({ at }) => at.start),
  );
  const sets: Variable[][] = [];
  for (const environment of new Set([...script.commands.map((command) => command.environment), script.environment])) {
    const variables = resourceVariables(environment);
    if (variables.every(({ at }) => taken.has(at.start))) continue;
    // A script exports its variables one by one, and only the complete set counts.
    const places = new Set(variables.map(({ at }) => at.start));
    if (sets.at(-1)?.every(({ at }) => places.has(at.start))) sets.pop();
    sets.push(variables);
    for (const place of places) taken.add(place);
  }
  return sets;
}

export function readUnreadable(why: Unreadable, context: ReadContext): Outcome {
  const { file } = context;
  context.record(GAP, { at: spanOf(file, 0), engine: "dask", reason: `${file.path} cannot be followed` });
  return "skipped" in why ? why : undefined;
}

/** What a container says about a worker that it starts. */
function launchIn(container: Container, source: Command): Omit<DaskLaunch, "name" | "command"> {
  const { replicas, cpus, gpus, image, unknownConfig } = container;
  const copies = source.inLoop || source.inFunction ? "unknown" : (replicas ?? "per-launch");
  // Dask rounds the cgroup's quota up.
  return { copies, cpus: cpus && Math.ceil(cpus.value), gpus: gpus?.value, container, image, unknownConfig };
}

/** Under a launcher, each task may see only its share of the job's GPUs. */
function gpusFor({ job, launcher }: Command): number | undefined {
  return job?.nodes === 1 && !launcher ? job.node.gpus?.value : undefined;
}

export function read(script: ScriptInput, context: ReadContext): Outcome {
  const { container } = script;
  // A pod's workers are read with the rest of its manifest.
  if (container?.pod) return undefined;
  const { file } = context;
  const workers = new Map<WorkerCommand, Command>();
  let hidden: Command | undefined;
  for (const command of script.commands) {
    const worker = workerCommand(command);
    checkStarter(command, context);
    if (worker) workers.set(worker, command);
    else if (command.program === "dask-mpi") recordMpiUsage(command, context);
    else if (!hidden && hidesWorkers(command)) hidden = command;
  }
  // A job that starts its own scheduler has no workers but its own.
  const hasScheduler = script.commands.some(({ program, args }) =>
    /^dask[- ]scheduler\b/.test(`${program} ${args[0]?.text}`),
  );
  const others = otherEnvironments(script, [...workers.keys()]);
  const count = workers.size + others.length;
  const name = container?.name ?? stem(file);
  const nameOf = (at: Span): string => (count > 1 ? `${name}:${lineOf(at)}` : name);

  for (const [command, source] of workers) {
    const launch = container
      ? launchIn(container, source)
      : { copies: (hasScheduler && copiesInJob(source)) || ("per-launch" as const), gpus: gpusFor(source) };
    const started = readLaunch({ ...launch, name: nameOf(command.at), command, source }, context);
    const pool = { ...started.pool, ...(container && readAddresses(command)) };
    // --resources replaces the whole of the configuration.
    if (command.args.some(({ text }) => text.startsWith("--resources"))) context.record(POOL, pool);
    else addLayer(pool, context);
  }
  for (const variables of others) {
    const at = variables[0]?.at ?? spanOf(file, 0);
    const environment = new Map(variables.map((variable) => [variable.name, variable]));
    addLayer(poolOfVariables(nameOf(at), at, environment, context), context);
  }
  if (count > 0 && !container && SCRIPT_EXTENSIONS.includes(context.format) && file.text.includes("\r")) {
    context.record(
      NOTE,
      `${file.path} was read as if its lines ended in LF; Bash and sbatch do not run a script with CR or CRLF`,
    );
  }
  if (hidden) {
    const reason = `${file.path}:${lineOf(hidden.at)} starts workers in a way that cannot be followed`;
    context.record(GAP, { at: hidden.at, engine: "dask", reason });
  }
  return count > 0 || hidden || (!context.walked && !container) ? { kind: "script" } : undefined;
}
