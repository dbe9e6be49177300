// The workers that a script or a container's command starts.
import type { ScriptInput, Unreadable } from "../../carriers/input.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { copiesInJob, workersInJob } from "../../hosts/batch/workers.js";
import { GAP, NOTE, POOL } from "../../model/fact.js";
import { lineOf, type Span, spanOf, stem } from "../../model/source.js";
import { SCRIPT_EXTENSIONS } from "../../syntax/file-types.js";
import { variablesLike } from "../../syntax/shell/environment.js";
import type { Command, Environment, Script, Variable } from "../../syntax/shell/script.js";
import { PASSES_RESOURCES } from "./detect.js";
import { addLayer } from "./topics.js";
import { isScheduler, readAddresses, workerCommand } from "./worker/command.js";
import { type DaskLaunch, poolOfVariables, readLaunch, readStarter } from "./worker/launch.js";
import { RESOURCE_VARIABLE } from "./worker/resources.js";

/** Whether a command hands a worker's command line to something that we cannot follow: tmux, or a generated script. */
function hidesWorkers({ program = "", name, args, input, redirected }: Command): boolean {
  if (/^(p?grep|pkill|killall)$/.test(program) || (/^(echo|printf|cat|logger|:)$/.test(program) && !redirected))
    return false;
  const line = [name, ...args, ...(input ? [input] : [])].map(({ text }) => text).join(" ");
  return PASSES_RESOURCES.test(line) && (/dask/i.test(line) || name.value === undefined);
}

function resourceVariables(environment: Environment): Variable[] {
  return variablesLike(environment, RESOURCE_VARIABLE);
}

/** The sets of resource variables that reach other programs than a worker's command, which may start workers too. */
function otherEnvironments(script: Script, workers: readonly Command[]): Variable[][] {
  const environments = (commands: readonly Command[]): Environment[] => commands.map(({ environment }) => environment);
  const taken = new Set([...new Set(environments(workers))].flatMap(resourceVariables).map(({ at }) => at.start));
  const sets: Variable[][] = [];
  for (const environment of new Set([...environments(script.commands), script.environment])) {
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

/** What the container or the batch job around a worker's command says about it. */
function describePlace(
  source: Command,
  { container, commands }: ScriptInput,
  context: ReadContext,
): Omit<DaskLaunch, "name" | "command"> {
  const repeats = source.inLoop || source.inFunction;
  if (container) {
    const { replicas = "per-launch", image, unknownConfig } = container;
    return { copies: repeats ? "unknown" : replicas, sees: container, container, image, unknownConfig };
  }
  const job = workersInJob(source, context);
  // A job that starts its own scheduler has no workers but its own.
  const isWhole = job && !repeats && commands.some(isScheduler);
  return { copies: (isWhole && copiesInJob(source)) || "per-launch", sees: job };
}

export function read(script: ScriptInput, context: ReadContext): Outcome {
  const { container, commands } = script;
  // A pod's workers are read with the rest of its manifest.
  if (container?.pod) return undefined;
  const { file } = context;
  for (const command of commands) readStarter(command, context);
  const starts = commands.filter(workerCommand);
  const others = otherEnvironments(script, starts).flatMap((variables) => poolOfVariables(variables, context));
  const count = starts.length + others.length;
  const nameAt = (at: Span): string => (container?.name ?? stem(file)) + (count > 1 ? `:${lineOf(at)}` : "");
  for (const source of starts) {
    const command = workerCommand(source);
    if (!command) continue;
    const launch = { ...describePlace(source, script, context), name: nameAt(command.at), command, source };
    const pool = { ...readLaunch(launch, context).pool, addresses: container && readAddresses(command) };
    // --resources replaces the whole of the configuration.
    if (command.args.some(({ text }) => text.startsWith("--resources"))) context.record(POOL, pool);
    else addLayer(pool, context);
  }
  for (const pool of others) addLayer({ ...pool, name: nameAt(pool.at) }, context);
  const note = `${file.path} was read as if its lines ended in LF; Bash and sbatch do not run a script with CR or CRLF`;
  if (count > 0 && !container && SCRIPT_EXTENSIONS.includes(context.format) && file.text.includes("\r"))
    context.record(NOTE, note);
  const hidden = commands.find((one) => one.program !== "dask-mpi" && !workerCommand(one) && hidesWorkers(one));
  if (hidden) {
    const reason = `${file.path}:${lineOf(hidden.at)} starts workers in a way that cannot be followed`;
    context.record(GAP, { at: hidden.at, engine: "dask", reason });
  }
  return count > 0 || hidden || (!context.walked && !container) ? { kind: "script" } : undefined;
}
