// What a program puts into Dask's configuration or into the environment.
import { WORKER_MEMORY } from "../../../formats/topics.js";
import { reportAll } from "../../../model/fact.js";
import { append } from "../../../model/lists.js";
import type { Pool } from "../../../model/pool.js";
import { isTestFile } from "../../../model/source.js";
import { spanIn, wordAt } from "../../../model/word.js";
import type { Variable } from "../../../syntax/shell/script.js";
import { isPlaceholder, isUnknown } from "../../../syntax/template.js";
import { calleeSpan, distinctCalls, partsIn } from "../../../value/calls.js";
import { type Call, entriesOf, type Entry, mappingOf, type Node, scalarValue } from "../../../value/node.js";
import { toWord } from "../../../value/program.js";
import { SETS_RESOURCES } from "../detect.js";
import { findIgnoredPath } from "../keys.js";
import { blankPool, poolOfVariables } from "../worker/launch.js";
import { RESOURCE_VARIABLE } from "../worker/resources.js";
import { readResources } from "./clusters.js";
import { calledName, daskName, type DaskProgram } from "./program.js";

const MEMORY = "distributed.worker.memory";
const RESOURCES = "distributed.worker.resources";

/** The settings of a `dask.config.set(…)` by their dotted paths, down to those of one section. */
function flatten(node: Node, section: string, above = ""): Entry[] {
  return entriesOf(node).flatMap((entry) => {
    const name = above + entry.name.replaceAll("__", ".");
    const isSection = entry.value.kind === "mapping" && `${section}.`.startsWith(`${name}.`);
    return isSection ? flatten(entry.value, section, `${name}.`) : { ...entry, name };
  });
}

/** Whether settings may hold resources that cannot be read. */
function hidesResources(node: Node, above = ""): boolean {
  if (node.kind !== "mapping" || node.open) return true;
  return node.entries.some(({ name, value }) => {
    const path = `${above}${name.replaceAll("__", ".")}.`;
    return `${RESOURCES}.`.startsWith(path) && hidesResources(value, path);
  });
}

function settingsIn({ args, keywords }: Call): Node[] {
  const first = args.items[0] ?? args.open;
  return first ? [first, keywords] : [keywords];
}

/** Gives the worker settings in a program's `dask.config.set(…)` the rules that they get in a config file. */
function readWorkerConfig(calls: readonly Call[], { context }: DaskProgram): boolean {
  if (isTestFile(context.file)) return false;
  // Settings that follow one another add up.
  const thresholds = new Map<unknown, Entry[]>();
  let found = false;
  for (const call of calls) {
    for (const entry of settingsIn(call).flatMap((node) => flatten(node, MEMORY))) {
      const name = entry.name.replaceAll("_", "-");
      if (!/^(distributed\.)?worker/.test(name) || isPlaceholder(name)) continue;
      found = true;
      reportAll(context, "dask-config-set", findIgnoredPath({ ...entry, name }));
      if (name.startsWith(`${MEMORY}.`))
        append(thresholds, call.conditions.at(-1), { ...entry, name: name.slice(MEMORY.length + 1) });
    }
  }
  for (const entries of thresholds.values()) {
    const [first] = entries;
    if (first && !entries.some(({ value }) => isUnknown(value)))
      context.record(WORKER_MEMORY, mappingOf(first.key, entries, []));
  }
  return found;
}

/** The workers that get the resources which one `dask.config.set(…)` sets. */
function readConfiguredPool(call: Call, { context, understood }: DaskProgram): Pool | [] {
  const settings = settingsIn(call);
  for (const part of settings.flatMap(partsIn)) understood.push(...entriesOf(part).map(({ key }) => key));
  const entries = settings
    .flatMap((node) => flatten(node, RESOURCES))
    .filter(({ name }) => name.startsWith(`${RESOURCES}.`))
    .map((entry) => ({ ...entry, name: entry.name.slice(RESOURCES.length + 1) }));
  const at = calleeSpan(call);
  return entries.length > 0 ? { ...blankPool(at), ...readResources(mappingOf(at, entries, []), context) } : [];
}

/** Every `holder[key] = value`, `{key: value}` and `setdefault(key, value)`, with what stands for where it is stored. */
function* findStores({ ownCalls, changes, file }: DaskProgram): Iterable<readonly [unknown, Node, Node]> {
  for (const change of changes) {
    if (change.kind === "item" && change.at.file === file) yield [change.conditions.at(-1), change.key, change.value];
  }
  for (const call of ownCalls) {
    const [key, value] = call.args.items;
    if (key && value && /^(setdefault|putenv|setenv)$/.test(calledName(call)))
      yield [call.conditions.at(-1), key, value];
    for (const part of [call.args, call.keywords].flatMap(partsIn))
      for (const entry of entriesOf(part)) yield [part.start, entry.key, entry.value];
  }
}

function readVariables(program: DaskProgram): Pool[] {
  if (!/DASK_/i.test(program.file.text)) return [];
  const environments = new Map<unknown, Variable[]>();
  for (const [holder, key, value] of findStores(program)) {
    const name = String(scalarValue(key));
    if (!RESOURCE_VARIABLE.test(name)) continue;
    program.understood.push(key);
    append(environments, holder, { name, at: spanIn(wordAt(name, key)), value: toWord(value) });
  }
  return [...environments.values()].flatMap((variables) => poolOfVariables(variables, program.context));
}

/** Functions that pass no text on to a shell or to Dask's configuration, up to the bracket or argument before a text. */
const ONLY_READS = /\b(get|getenv|add_argument|option|print|debug|info|warn|warning|error)\([^()]*$/;

/** Call it last, since any text about resources that no reader has understood by then may start workers. */
export function readSettings(program: DaskProgram): { readonly layers: Pool[]; readonly configures: boolean } {
  const { ownCalls, texts, file, understood } = program;
  const all = ownCalls.filter(({ callee }) => /^dask\.config\.(set|update_defaults)$/.test(daskName(callee) ?? ""));
  const calls = distinctCalls(all);
  const configures = readWorkerConfig(calls, program);
  const layers = [...readVariables(program), ...calls.flatMap((call) => readConfiguredPool(call, program))];
  for (const call of calls) {
    const cause = settingsIn(call).find((node) => hidesResources(node));
    if (cause) program.unreadable.push({ at: calleeSpan(call), cause });
  }
  const rest = texts.filter(({ value, start, end, file: own }) => {
    if (own !== file || !SETS_RESOURCES.test(String(value))) return false;
    if (understood.some((span) => span.file === file && span.start < end && start < span.end)) return false;
    return !ONLY_READS.test(file.text.slice(Math.max(0, start - 300), start));
  });
  program.unreadable.push(...rest.map((at) => ({ at })));
  return { layers, configures };
}
