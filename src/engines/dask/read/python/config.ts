import { WORKER_MEMORY } from "../../../../formats/topics.js";
import { isTestFile } from "../../../../model/source.js";
import type { Call } from "../../../../syntax/python/module.js";
import { isPlaceholder } from "../../../../syntax/template.js";
import { entriesOf, type Entry, mappingOf, type Node, scalarValue } from "../../../../value/node.js";
import { CONFIG_SETTING } from "../../topics.js";
import type { DaskProgram } from "./program.js";
import { nodeOf, treeOf } from "./tree.js";

const MEMORY = "distributed.worker.memory";

/** The settings of a `dask.config.set(…)` by their dotted paths, down to those of a worker's memory. */
function flatten(node: Node, above: string): Entry[] {
  return entriesOf(node).flatMap((entry) => {
    const name = above + entry.name.replaceAll("__", ".").replaceAll("_", "-");
    const isSection = entry.value.kind === "mapping" && `${MEMORY}.`.startsWith(`${name}.`);
    return isSection ? flatten(entry.value, `${name}.`) : { ...entry, name };
  });
}

/** Gives the worker settings in a program's `dask.config.set(…)` the rules that they get in a config file. */
export function readWorkerConfig(calls: readonly Call[], { module, context }: DaskProgram): boolean {
  if (isTestFile(context.file)) return false;
  // Settings that follow one another add up.
  const thresholds = new Map<unknown, Entry[]>();
  let found = false;
  for (const call of calls) {
    const given = [...call.args.slice(0, 1).map((argument) => nodeOf(module, argument)), treeOf(module, call)];
    for (const entry of given.flatMap((node) => flatten(node, ""))) {
      if (!/^(distributed\.)?worker/.test(entry.name) || isPlaceholder(entry.name)) continue;
      found = true;
      context.record(CONFIG_SETTING, entry);
      if (!entry.name.startsWith(`${MEMORY}.`)) continue;
      const own = { ...entry, name: entry.name.slice(MEMORY.length + 1) };
      if (!thresholds.get(call.block)?.push(own)) thresholds.set(call.block, [own]);
    }
  }
  for (const entries of thresholds.values()) {
    const [first] = entries;
    if (first && !entries.some(({ value }) => isPlaceholder(scalarValue(value))))
      context.record(WORKER_MEMORY, mappingOf(first.key, entries, []));
  }
  return found;
}
