// `ray start` and `ray job submit`, in whatever carries a command.
import { partsIn as wordsIn } from "../../model/word.js";
import type { ScriptInput, Unreadable } from "../../carriers/input.js";
import { findProgram, type Found, importedProgram, linkTo, recordLaunches } from "../../carriers/launches.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { workersInJob } from "../../hosts/batch/workers.js";
import { GAP, POOL, REQUEST, UNHEARD } from "../../model/fact.js";
import type { Offer, Pool } from "../../model/pool.js";
import { lineOf, spanOf, stem, textOf } from "../../model/source.js";
import { madeWord } from "../../model/word.js";
import type { Allocation } from "../../syntax/batch/amounts.js";
import type { Command } from "../../syntax/shell/script.js";
import { readJson, withNumbers } from "./amounts.js";
import { ENGINE } from "./detect.js";
import {
  isStart,
  layered,
  type NodeSize,
  parseFlags,
  readStart,
  recordNodeUsage,
  toEntries,
  toPool,
  withRuntimeVariables,
} from "./node.js";
import { parseDestination, readEntryPoint } from "./options.js";
import { SUBMIT } from "./settings.js";

function isHead({ args }: Command): boolean {
  return args.some(({ text }) => text === "--head");
}

/** Programs that may run a command on many machines. */
const FANS_OUT = /^(srun|mpirun|mpiexec|pdsh|pssh|parallel|xargs|jsrun|aprun|blaunch)$/;

/** A cluster has one head. A script that starts it says how many workers there are, and any other may be run again. */
function countNodes(command: Command, starts: readonly Command[], { container }: ScriptInput): Partial<Pool> {
  if (isHead(command)) return {};
  const { inLoop, inFunction, inCondition, wrappers } = command;
  if (inLoop || inFunction || wrappers.some((wrapper) => FANS_OUT.test(wrapper))) return { count: "unknown" };
  if (container) return container.replicas === undefined ? { count: "unknown" } : { replicas: container.replicas };
  return !inCondition && starts.some((one) => isHead(one) && !one.inCondition) ? {} : { count: "per-launch" };
}

/** Ray finds only the job's GPUs. It may count every CPU of the machine, though it can use only the job's. */
function sizeOfJob({ cpus, gpus }: Allocation = {}): NodeSize {
  const resources = new Map<string, Offer>();
  if (cpus) resources.set("CPU", { amount: cpus.value, at: cpus.at, assumption: "if Ray counts only its job's CPUs" });
  if (gpus) resources.set("GPU", { amount: gpus.value, at: gpus.at });
  return { resources };
}

/** The program that `ray job submit`, `ray submit`, `ray exec` or `serve run` sends to a cluster. */
function findSent({ program, args, environment }: Command): Found | undefined {
  const verb = `${program} ${args[0]?.text}`;
  if (/^serve (run|deploy)$/.test(verb)) {
    const target = args.slice(1).find(({ text }) => /^[\w.]+:\w+$|\.ya?ml$/.test(text) && !/:\d/.test(text));
    return target && (target.text.includes(":") ? importedProgram(target) : { by: "path", target });
  }
  if (verb === "ray symmetric-run") return findProgram(args);
  const words = verb === "ray exec" ? args.flatMap((word) => wordsIn(word, /\S+/g)) : args;
  const found = /^ray (job|submit|exec)$/.test(verb) ? findProgram(words) : undefined;
  if (!found) return undefined;
  const workersIn = args.find(({ text }) => /\.ya?ml$/.test(text));
  if (verb !== "ray job") return { ...found, environment: new Map(), place: "remote", workersIn };
  const { options } = parseFlags(args.slice(2, args.indexOf(found.target)), SUBMIT, UNHEARD);
  const [address, json] = ["--address", "--runtime-env-json"].map(
    (flag) => options.findLast(({ name }) => name === flag)?.value,
  );
  const runtime = json && readJson(json, "--runtime-env-json", UNHEARD);
  const link = linkTo(address ?? environment.get("RAY_ADDRESS")?.value);
  return { ...found, link, environment: withRuntimeVariables(new Map(), runtime) };
}

/** `ray symmetric-run` starts a node on each machine with the flags of `ray start`, and runs what follows `--` on one. */
function asStart(command: Command): Command {
  const [verb, ...rest] = command.args;
  if (command.program !== "ray" || verb?.text !== "symmetric-run") return command;
  const end = rest.findIndex(({ text }) => text === "--");
  const flags = rest
    .slice(0, end < 0 ? undefined : end)
    .filter(({ text }, index) => !text.startsWith("--min-nodes") && rest[index - 1]?.text !== "--min-nodes");
  return { ...command, args: [madeWord("start", verb.at), ...flags] };
}

function readNodes(script: ScriptInput, context: ReadContext): boolean {
  const { container } = script;
  const starts = script.commands.map(asStart).filter(isStart);
  // A head that offers nothing leaves its node to a worker.
  const sharesNode = starts.some((one) => isHead(one) && /--num-[cg]pus.0\b/.test(textOf(one.at)));
  for (const command of starts) {
    const size = readStart(command, context);
    recordNodeUsage(size, { at: command.at, command, container }, context);
    const name = (container?.name ?? stem(context.file)) + (starts.length > 1 ? `:${lineOf(command.at)}` : "");
    const job = container ? undefined : workersInJob(command, context, sharesNode ? 0 : 1);
    const pool = toPool({ ...layered(sizeOfJob(job), size), name, at: command.name.at, head: isHead(command) });
    const count = job?.nodes && !isHead(command) ? { replicas: job.nodes } : countNodes(command, starts, script);
    context.record(POOL, { ...pool, addresses: container?.hostNames, ...count });
  }
  return starts.length > 0;
}

function readSubmission(command: Command, context: ReadContext): boolean {
  const { program, args, environment, name } = command;
  if (program !== "ray" || args[0]?.value !== "job" || args[1]?.value !== "submit") return false;
  const { options } = parseFlags(args.slice(2), SUBMIT, context);
  const settings = toEntries(options).map((entry) => ({ ...entry, value: withNumbers(entry.value) }));
  const body = readEntryPoint(settings, name.at, context);
  if (!body) return false;
  const address = options.findLast((one) => one.name === "--address")?.value ?? environment.get("RAY_ADDRESS")?.value;
  const request = { name: `${stem(context.file)}:${lineOf(name.at)}`, at: name.at, engine: ENGINE, replicas: 1 };
  context.record(REQUEST, { ...request, ...body, ...(address && parseDestination(address)) });
  return true;
}

export function readUnreadable(why: Unreadable, context: ReadContext): Outcome {
  const { file } = context;
  if (/\bray\W+start\b/.test(file.text))
    context.record(GAP, { at: spanOf(file, 0), engine: ENGINE, reason: `${file.path} cannot be followed` });
  return "skipped" in why ? why : undefined;
}

export function read(script: ScriptInput, context: ReadContext): Outcome {
  recordLaunches(script, context, findSent);
  const submissions = script.commands.filter((command) => readSubmission(command, context));
  return readNodes(script, context) || submissions.length > 0 ? { kind: "script" } : undefined;
}
