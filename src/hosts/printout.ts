// What the readers of printouts share: refusing one that is not whole, and making pools of its workers.
import type { Outcome, ReadContext } from "../carriers/reader.js";
import { SYNTAX_FAULT } from "../carriers/topics.js";
import { GAP, POOL } from "../model/fact.js";
import { append } from "../model/lists.js";
import type { Gap, Occupant, Pool } from "../model/pool.js";
import { type SourceFile, type Span, spanOf, textOf } from "../model/source.js";
import { quote } from "../model/wording.js";
import { attempt } from "../syntax/faults.js";
import { parseLiteral } from "../syntax/literal.js";
import { fail, type Node, nodeAt, numberAt } from "../value/node.js";

interface Printout {
  /** What the report calls the file. */
  readonly kind: string;
  readonly workers: Pick<Gap, "engine" | "host">;
}

/** Runs a reader, which records nothing until it has read all. If it fails, the cluster is unknown, and never smaller. */
export function readPrintout({ kind, workers }: Printout, context: ReadContext, read: () => void): Outcome {
  const fault = attempt(read)?.problem;
  if (!fault) return { kind };
  const [{ at, help }, message] = [fault, `the printout was not read: ${fault.message}`];
  context.record(GAP, { ...workers, at, reason: `${context.file.path} is not a whole printout` });
  // Notes and logs quote printouts in part, which is no fault of theirs.
  if (context.walked && /\.(txt|out|log)$/i.test(context.file.path)) return { skipped: message };
  context.record(SYNTAX_FAULT, { at, message, help: help || "print it again, whole and by itself" });
  return { kind };
}

export function cutOff(file: SourceFile, what: string): never {
  fail(spanOf(file, file.text.trimEnd().length), `it is cut off: ${what}`, "");
}

export function mixedUp(at: Span, what = `${quote(textOf(at))} does not belong here`): never {
  fail(at, `it is cut off, or mixed up with other text: ${what}`, "");
}

export interface Line extends Span {
  /** Without the space around it, which pasting changes. */
  readonly text: string;
}

/** The lines that are not blank, and no shell's prompt. */
export function linesOf(file: SourceFile): Line[] {
  // A web page turns spaces into non-breaking ones.
  return Array.from(file.text.replaceAll("\u00a0", " ").matchAll(/\S(?:.*\S)?/g), ({ 0: text, index }) => ({
    ...spanOf(file, index, index + text.length),
    text,
  })).filter(({ text }) => !/^(\S*[$%]( |$)|```)/.test(text));
}

/** The one value that a file holds, as JSON or as Python prints it. */
export function parsePrinted(file: SourceFile): Node {
  const root = parseLiteral(spanOf(file, Math.max(0, file.text.search(/^[ \t]*[[{]/m)), file.text.length));
  const [more] = linesOf({ ...file, text: file.text.slice(root.end) });
  if (more) mixedUp(spanOf(file, root.end + more.start, root.end + more.end), "more follows its last bracket");
  return root;
}

/** An amount that every such printout has. */
export function amountAt(node: Node, ...path: string[]): number {
  const amount = numberAt(node, ...path) ?? NaN;
  const at = nodeAt(node, ...path) ?? spanOf(node.file, node.start, node.start + 1);
  return amount >= 0 && amount < Infinity ? amount : mixedUp(at, `${quote(path.join("."))} is no amount`);
}

/** One worker as a pool, with what runs on it. Its `name` is that of its group, and its `id` its own. */
export interface Worker {
  readonly id: string;
  readonly pool: Pool;
  readonly occupants?: readonly Occupant[];
}

/** Records like workers as one pool. With none, it records an empty pool, as the printout says that nothing can run. */
export function recordWorkers(workers: readonly Worker[], of: Printout, context: ReadContext): Pool[] {
  const [groups, ids, names] = [new Map<string, Worker[]>(), new Set<string>(), new Map<string, number>()];
  for (const worker of workers) {
    const { name, nthreads, resources, labels = [], at } = worker.pool;
    if (ids.size === ids.add(worker.id).size) mixedUp(at, `it lists ${quote(worker.id)} twice`);
    const amounts = Array.from(resources, ([resource, { amount }]) => [resource, amount]);
    append(groups, JSON.stringify([name, nthreads, amounts.sort(), [...labels].sort()]), worker);
  }
  const pools = Array.from(groups.values()).flatMap((group): Pool | [] => {
    const pool = group[0]?.pool;
    if (!pool) return [];
    const count = (names.get(pool.name) ?? 0) + 1;
    names.set(pool.name, count);
    const busy = group.flatMap(({ id, occupants }) => (occupants?.length ? { name: id, occupants } : []));
    return { ...pool, name: count > 1 ? `${pool.name}-${count}` : pool.name, replicas: group.length, busy };
  });
  const at = spanOf(context.file, 0, 1);
  if (pools.length === 0)
    pools.push({ ...of.workers, name: "no live node", at, replicas: 0, nthreads: null, resources: new Map() });
  for (const pool of pools) context.record(POOL, pool);
  return pools;
}

/** What is in use on a worker, where the printout does not say by whom. */
export function inUse(at: Span, used: Iterable<readonly [resource: string, amount: number]>): Occupant[] {
  const uses = new Map([...used].filter(([, amount]) => amount > 0));
  return uses.size > 0 ? [{ at, uses }] : [];
}
