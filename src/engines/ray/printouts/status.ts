// `ray status`: the cluster's totals, what is pending, and with -v each node. Both autoscalers print much the same.
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import {
  cutOff,
  inUse,
  type Line,
  linesOf,
  mixedUp,
  readPrintout,
  recordWorkers,
  type Worker,
} from "../../../hosts/printout.js";
import { GAP, REQUEST } from "../../../model/fact.js";
import { idOf, type Offer } from "../../../model/pool.js";
import { type Request, STRATEGIES, type Task } from "../../../model/request.js";
import type { SourceFile } from "../../../model/source.js";
import { plural } from "../../../model/wording.js";
import { parseLiteral } from "../../../syntax/literal.js";
import { entriesOf, scalarValue } from "../../../value/node.js";
import { toTask } from "../demand.js";
import { ENGINE } from "../detect.js";
import { PRINTED_NODES } from "../topics.js";
import { parseAmount, printedPool, RAY_PRINTOUT } from "./nodes.js";

const HEADING =
  /^(?:(?:Total|Pending) (?=\w+:))?(Active|Healthy|Idle|Pending|Recent failures|Usage|Demands|Constraints|From request_resources|Activity):$/;
const USAGE = /^(\S+)\/(\S+) (.+?)(?: \((\S+) used of (\S+) reserved in placement groups\))?$/;
const TASKS = /^\{.*\}: (\d+)\+ pending tasks\/actors(?: \((\d+)\+ using placement groups\))?$/;
const GROUPS = /^\{.*\} \* \d+ \((\w+)\): (\d+)\+ pending placement groups$/;
/** A group of more bundles than this is judged by that many of them. */
const MOST_BUNDLES = 10_000;

/** The cluster's part of the text, or a node's: its first line, and the lines under each heading. */
interface Block {
  readonly title: Line;
  readonly under: Map<string, Line[]>;
}

function splitBlocks(file: SourceFile): Block[] {
  const blocks: Block[] = [];
  let lines: Line[] = [];
  for (const line of linesOf(file)) {
    const heading = HEADING.exec(line.text)?.[1];
    const block = blocks.at(-1);
    const isTitle = /^=+ Autoscaler status/.test(line.text);
    if ((isTitle && block) || (heading && block?.under.has(heading))) mixedUp(line);
    if (isTitle || line.text.startsWith("Node: ")) blocks.push({ title: line, under: new Map([["", (lines = [])]]) });
    else if (heading) block?.under.set(heading, (lines = []));
    else if (!/^(-+|Resources|Node status)$/.test(line.text)) lines.push(line);
  }
  return blocks;
}

/** Without the line that says that there are none. */
function listed({ under }: Block, ...headings: string[]): Line[] {
  return headings.flatMap((heading) => under.get(heading) ?? []).filter(({ text }) => !/^\(no.*\)$/.test(text));
}

function readUsage(block: Block, name: string, id: string): Worker {
  const [offers, used] = [new Map<string, Offer>(), new Map<string, number>()];
  for (const line of listed(block, "Usage")) {
    const [, taken = "", total = "", resource, usedOfGroups = "0", reserved = "0"] = USAGE.exec(line.text) ?? [];
    if (!resource || offers.has(resource)) mixedUp(line);
    const amount = (text: string): number => parseAmount(text, line);
    offers.set(resource, { amount: amount(total), at: line });
    // What a placement group has reserved is taken, whether or not it is used.
    used.set(resource, amount(taken) - amount(usedOfGroups) + amount(reserved));
  }
  return { id, pool: printedPool(name, block.title, offers), occupants: inUse(block.title, used) };
}

function readNode(block: Block): Worker {
  const [, id = "", type = ""] = /^Node: (\S*) *(?:\((.*)\))?/.exec(block.title.text) ?? [];
  const own = block.under.get("")?.find(({ text }) => text.startsWith("Id: "));
  return readUsage(block, /^(node_[\da-f]+|[\d.]*)$/.test(type) ? "ray" : type, own?.text.slice("Id: ".length) ?? id);
}

/** The nodes must add up to the cluster, or a line of theirs is lost. */
function checkSums(nodes: readonly Worker[], cluster: Worker): void {
  for (const [name, { amount, at }] of cluster.pool.resources) {
    const sum = nodes.reduce((all, { pool }) => all + Number(pool.resources.get(name)?.amount ?? 0), 0);
    if (Math.abs(sum - Number(amount)) > Number(amount) * (name.endsWith("memory") ? 0.02 : 1e-9))
      mixedUp(at, "the nodes do not add up to this total");
  }
}

function readBundle(line: Line, offset: number): Task {
  const map = parseLiteral({ ...line, start: line.start + offset });
  const asks = entriesOf(map).map(({ name, key, value }) => {
    return [name, { amount: parseAmount(String(scalarValue(value)), value), at: key }] as const;
  });
  return toTask({ at: map, asks: new Map(asks) });
}

function readDemand(line: Line): Request | [] {
  const pending = { otherCause: "a label selector or a node affinity, which Ray does not print, may hold it" };
  const base = { name: line.text.slice(0, line.text.lastIndexOf(": ")), at: line, engine: ENGINE, pending };
  const [, count, inGroups = 0] = TASKS.exec(line.text) ?? [];
  if (count) {
    // Those in a placement group wait for room in its bundles, which are not printed.
    const replicas = Number(count) - Number(inGroups);
    return replicas > 0 ? { ...base, replicas, tasks: [readBundle(line, 0)] } : [];
  }
  const [, written, groups] = GROUPS.exec(line.text) ?? mixedUp(line);
  const tasks = [...line.text.matchAll(/\{[^{}]*\} \* (\d+)/g)].flatMap(({ index, 1: times }) => {
    const task = readBundle(line, index);
    return Array.from({ length: Math.min(Number(times), MOST_BUNDLES) }, () => task);
  });
  const strategy = STRATEGIES.find((one) => one === written);
  return { ...base, replicas: Number(groups), tasks, bundled: true, strategy };
}

export function read(context: ReadContext): Outcome {
  const { file } = context;
  return readPrintout(RAY_PRINTOUT, context, () => {
    const [cluster, ...blocks] = splitBlocks(file);
    if (!cluster?.under.has("Usage") || !cluster.under.get("Demands")?.length)
      cutOff(file, "it ends before its demands");
    const count = listed(cluster, "Active", "Healthy", "Idle").reduce(
      (sum, line) => sum + Number(/^(\d+) \S/.exec(line.text)?.[1] ?? mixedUp(line)),
      0,
    );
    const totals = readUsage(cluster, count === 1 ? "ray" : `all ${count} nodes together`, "the cluster");
    const nodes = blocks.map(readNode);
    // The first autoscaler counts an idle node among the active ones too, in some releases.
    const idle = listed(cluster, "Idle").reduce((sum, { text }) => sum + parseInt(text), 0);
    if (nodes.length > 0 && nodes.length < count - idle)
      cutOff(file, `it counts ${plural(count, "node")} and lists ${nodes.length}`);
    if (nodes.length > 0) checkSums(nodes, totals);
    const demands = listed(cluster, "Demands")
      .filter(({ text }) => !text.endsWith("from request_resources()"))
      .flatMap(readDemand);

    const bound = { ...totals, pool: { ...totals.pool, totals: count > 1 ? "ray status -v" : undefined } };
    const pools = recordWorkers(nodes.length > 0 || count === 0 ? nodes : [bound], RAY_PRINTOUT, context);
    context.record(PRINTED_NODES, pools);
    const [starting] = listed(cluster, "Pending");
    if (starting)
      context.record(GAP, { at: starting, engine: ENGINE, reason: "the autoscaler is still starting nodes" });
    const ids = pools.map(idOf);
    for (const request of demands)
      context.record(REQUEST, starting ? request : { ...request, link: { kind: "ids", ids, at: request.at } });
  });
}
