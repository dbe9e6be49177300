// YARN's nodes, from `yarn node -list -showDetails` or from the resource manager's /ws/v1/cluster/nodes.
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { NODE_COMMANDS } from "../../model/cures.js";
import type { SourceFile, Span } from "../../model/source.js";
import { plural } from "../../model/wording.js";
import { fail, itemsOf, nodeAt, numberAt, stringAt } from "../../value/node.js";
import { amountAt, cutOff, inUse, linesOf, mixedUp, parsePrinted, readPrintout, recordWorkers } from "../printout.js";

interface YarnNode {
  readonly id: string;
  readonly at: Span;
  readonly state: string | undefined;
  size?: { readonly memoryMiB: number; readonly cores: number };
  usedMiB?: number;
}

function readJson(file: SourceFile): YarnNode[] {
  return itemsOf(nodeAt(parsePrinted(file), "nodes", "node")).map((node) => {
    const state = stringAt(node, "state");
    // Hadoop 2 has no total, and what is available falls below 0 where the scheduler counts only memory.
    const total = (key: string, used: string, free: string): number =>
      numberAt(node, "totalResource", key) ?? amountAt(node, used) + (numberAt(node, free) ?? amountAt(node, free));
    const size = state === "RUNNING" && {
      memoryMiB: total("memory", "usedMemoryMB", "availMemoryMB"),
      cores: total("vCores", "usedVirtualCores", "availableVirtualCores"),
    };
    const [id = String(node.start), at = node] = [stringAt(node, "id"), nodeAt(node, "id")];
    return { id, at, state, size: size || undefined, usedMiB: numberAt(node, "usedMemoryMB") };
  });
}

function readTable(file: SourceFile): YarnNode[] {
  const nodes: YarnNode[] = [];
  let count: number | undefined;
  for (const line of linesOf(file)) {
    const total = /^Total Nodes: *(\d+)$/.exec(line.text);
    if (total) count = count === undefined ? Number(total[1]) : mixedUp(line);
    const [, id, state] = /^(\S+:\d+)\s+([A-Z_]+)\s+\S+\s+\d+$/.exec(line.text) ?? [];
    if (id) nodes.push({ id, at: line, state });
    const [, which, memory, cores] =
      /^(Configured|Allocated) Resources *: *<memory:(\d+), *vCores:(\d+)[^>]*>/.exec(line.text) ?? [];
    const node = nodes.at(-1);
    if (node && which === "Allocated") node.usedMiB = Number(memory);
    else if (node && which) node.size = node.size ? mixedUp(line) : { memoryMiB: Number(memory), cores: Number(cores) };
  }
  if (nodes.length !== count) cutOff(file, `it counts ${plural(count ?? 0, "node")} and lists ${nodes.length}`);
  if (nodes[0] && !file.text.includes("Detailed Node"))
    fail(nodes[0].at, "it does not give the nodes' sizes", `run ${NODE_COMMANDS.yarn}`);
  return nodes;
}

export function read(engine: string, context: ReadContext): Outcome {
  const { file } = context;
  const workers = { engine, host: "yarn" } as const;
  const printout = { kind: "yarn-printout", workers };
  return readPrintout(printout, context, () => {
    const nodes = file.text.includes("Total Nodes:") ? readTable(file) : readJson(file);
    const running = nodes.filter(({ state }) => state === "RUNNING");
    const each = running.map(({ id, at, size, usedMiB = 0 }) => {
      if (!size) mixedUp(at, "this node has no size");
      const resources = new Map([
        ["cpu_cores", { amount: size.cores, at }],
        ["memory_mb", { amount: size.memoryMiB, at }],
      ]);
      // By default the scheduler counts only memory, so cores in use keep nothing out.
      const occupants = inUse(at, [["memory_mb", usedMiB]]);
      return { id, pool: { ...workers, name: "yarn", at, replicas: 1, nthreads: null, resources }, occupants };
    });
    recordWorkers(each, printout, context);
  });
}
