// `ray start` and `ray job submit`, in whatever carries a command.
import type { ScriptInput, Unreadable } from "../../../carriers/input.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { GAP, POOL, REQUEST } from "../../../model/fact.js";
import type { Pool } from "../../../model/pool.js";
import { lineOf, spanOf, stem } from "../../../model/source.js";
import type { Command } from "../../../syntax/shell/script.js";
import { type Entry, scalarOf } from "../../../value/node.js";
import { ENGINE } from "../detect.js";
import { parseDestination, readEntryPoint } from "../options.js";
import { recordNodeUsage, toPool } from "../node.js";
import { SUBMIT } from "../settings.js";
import { isStart, parseFlags, readJson, readStart, toEntry } from "../start.js";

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

function readNodes(script: ScriptInput, context: ReadContext): boolean {
  const { container } = script;
  const starts = script.commands.filter(isStart);
  for (const command of starts) {
    const size = readStart(command, context);
    recordNodeUsage(size, { at: command.at, command, container }, context);
    const name = (container?.name ?? stem(context.file)) + (starts.length > 1 ? `:${lineOf(command.at)}` : "");
    const pool = toPool({ ...size, name, at: command.name.at, head: isHead(command) });
    context.record(POOL, { ...pool, addresses: container?.hostNames, ...countNodes(command, starts, script) });
  }
  return starts.length > 0;
}

function readSubmission(command: Command, context: ReadContext): boolean {
  const { program, args, environment, name } = command;
  if (program !== "ray" || args[0]?.value !== "job" || args[1]?.value !== "submit") return false;
  const { options } = parseFlags(args.slice(2), SUBMIT, context);
  const entries = options.flatMap((option): Entry | [] => {
    const key = /^--entrypoint-(num-cpus|num-gpus|memory|resources)$/.exec(option.name)?.[1]?.replace("-", "_");
    const { value: word } = option;
    if (!key || !word) return [];
    const entry = { ...toEntry(option, word), name: key };
    if (key === "resources") return { ...entry, value: readJson(word, { setting: option.name }, context) };
    return word.text.trim() && Number.isFinite(Number(word.text))
      ? { ...entry, value: scalarOf(word.at, Number(word.text)) }
      : entry;
  });
  const body = readEntryPoint(entries, name.at, context);
  if (!body) return false;
  const address = options.findLast((one) => one.name === "--address")?.value ?? environment.get("RAY_ADDRESS")?.value;
  context.record(REQUEST, {
    name: `${stem(context.file)}:${lineOf(name.at)}`,
    at: name.at,
    engine: ENGINE,
    replicas: 1,
    ...body,
    ...(address && parseDestination(address)),
  });
  return true;
}

export function readUnreadable(why: Unreadable, context: ReadContext): Outcome {
  const { file } = context;
  if (/\bray\W+start\b/.test(file.text))
    context.record(GAP, { at: spanOf(file, 0), engine: ENGINE, reason: `${file.path} cannot be followed` });
  return "skipped" in why ? why : undefined;
}

export function read(script: ScriptInput, context: ReadContext): Outcome {
  const submissions = script.commands.filter((command) => readSubmission(command, context));
  return readNodes(script, context) || submissions.length > 0 ? { kind: "script" } : undefined;
}
