// What kubectl prints of a running cluster: its pods, and the description of its nodes. Pods on a node take its room,
// and those that wait for one are requests.
import type { Unreadable } from "../../carriers/input.js";
import { inPoolUnits } from "../../carriers/kubernetes/amounts.js";
import type { KubeObject, Manifest } from "../../carriers/kubernetes/objects.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { SYNTAX_FAULT } from "../../carriers/topics.js";
import { POOL } from "../../model/fact.js";
import { append } from "../../model/lists.js";
import type { Occupant, Pool } from "../../model/pool.js";
import { parseQuantity } from "../../model/quantity.js";
import { inFile, type SourceFile, type Span, spanOf } from "../../model/source.js";
import { clip, quote } from "../../model/wording.js";
import { assemble } from "../../syntax/edit.js";
import {
  entriesOf,
  fail,
  itemsOf,
  mappingOf,
  type Node,
  nodeAt,
  scalarOf,
  stringAt,
  toPlain,
} from "../../value/node.js";
import { cutOff, inUse, type Line, linesOf, mixedUp, readPrintout } from "../printout.js";
import { entryOf } from "./build.js";
import { NODES } from "./claims.js";
import { readNode } from "./nodes.js";
import { isLive, type PodSet, podSetsIn } from "./pods.js";
import { measurePod, POD_SLOTS, resourceOf, sumDemand } from "./size.js";
import { BOUND_POD, PENDING_POD } from "./topics.js";

const KIND = "kubernetes-pods";

export function readUnreadable(why: Unreadable, context: ReadContext): Outcome {
  if (!("fault" in why) || !/^(\{\s*"|)apiVersion"?: "?v1"?,?\s+"?items/.test(context.file.text)) return undefined;
  context.record(SYNTAX_FAULT, why.fault);
  return { kind: KIND };
}

function readOccupant({ name, at, node }: KubeObject, spec: Node): Occupant {
  const uses = new Map<string, number>();
  for (const need of sumDemand(spec, measurePod(spec), at))
    if ("amount" in need) uses.set(resourceOf(need) ?? "", need.amount);
  const [owner] = itemsOf(nodeAt(node, "metadata", "ownerReferences"));
  return { name, at: inFile(at), uses, stays: /^(DaemonSet|Node)$/.test(stringAt(owner, "kind") ?? "") };
}

export function read({ objects, owned }: Manifest, context: ReadContext): Outcome {
  const pods = [...objects, ...owned].filter(isLive);
  for (const pod of pods) {
    const spec = nodeAt(pod.node, "spec");
    const node = stringAt(spec, "nodeName");
    const isLeaving = stringAt(pod.node, "metadata", "deletionTimestamp") !== undefined;
    if (!spec || /^(Succeeded|Failed)$/.test(stringAt(pod.node, "status", "phase") ?? "")) continue;
    if (node) context.record(BOUND_POD, { node, isLeaving, occupant: readOccupant(pod, spec) });
    else if (!isLeaving && stringAt(pod.node, "status", "phase") === "Pending") context.record(PENDING_POD, pod);
  }
  return pods.length > 0 ? { kind: KIND } : undefined;
}

const PLACING = /^(nodeSelector|affinity|tolerations|topologySpreadConstraints|scheduler|scheduling|resource|overhead)/;

/** The pods of one owner that ask for the same are one set. */
function likenessOf({ name, namespace, node, at }: KubeObject): string {
  const spec = nodeAt(node, "spec");
  const [owner] = itemsOf(nodeAt(node, "metadata", "ownerReferences"));
  const sizes = ["initContainers", "containers"].flatMap((key) =>
    itemsOf(nodeAt(spec, key)).map((one) => nodeAt(one, "resources")),
  );
  const placing = entriesOf(spec).flatMap((entry) => (PLACING.test(entry.name) ? entry.value : []));
  const family = stringAt(owner, "name") ?? stringAt(node, "metadata", "generateName") ?? name;
  return JSON.stringify([at.file.path, namespace, family, [...sizes, ...placing].map((one) => one && toPlain(one))]);
}

export function groupPending(pending: readonly KubeObject[]): PodSet[] {
  const groups = new Map<string, KubeObject[]>();
  for (const pod of pending) append(groups, likenessOf(pod), pod);
  return [...groups.values()].flatMap(([first, ...rest]) => {
    const conditions = itemsOf(nodeAt(first?.node, "status", "conditions"));
    const said = stringAt(
      conditions.find((one) => stringAt(one, "type") === "PodScheduled"),
      "message",
    );
    const unseen = "pods that are not listed may take the room, so pipe in kubectl get nodes,pods -A -o json";
    const waits = { otherCause: said ? `${unseen}; the scheduler said: ${clip(said, 300)}` : unseen };
    return (first ? podSetsIn(first) : []).map((pods) => ({
      ...pods,
      replicas: rest.length + 1,
      pending: waits,
      group: {},
    }));
  });
}

const HEADING =
  /^(Name|Roles|Labels|Annotations|CreationTimestamp|Taints|Unschedulable|Lease|Conditions|Addresses|Capacity|Allocatable|System Info|PodCIDRs?|ProviderID|Non-terminated Pods|Allocated resources|Events):\s*(.*)$/;

/** The lines under each heading, from the rest of its own line on. */
type Sections = Map<string, Line[]>;

function splitNodes(file: SourceFile): Sections[] {
  const nodes: Sections[] = [];
  let [lines, last]: [Line[], string] = [[], ""];
  for (const line of linesOf(file)) {
    const [, heading, rest = ""] = HEADING.exec(line.text) ?? [];
    // An annotation may hold any text, and kubectl indents it.
    const isQuoted =
      last === "Annotations" && heading !== "CreationTimestamp" && /[ \t]/.test(file.text[line.start - 1] ?? "");
    if (!heading || isQuoted) {
      lines.push(line);
      continue;
    }
    if (heading === "Name") nodes.push(new Map());
    if (nodes.at(-1)?.has(heading)) mixedUp(line);
    lines = rest && rest !== "<none>" ? [{ ...line, start: line.end - rest.length, text: rest }] : [];
    nodes.at(-1)?.set((last = heading), lines);
  }
  return nodes;
}

function amountIn(name: string, text: string | undefined, at: Span): [string, number] {
  return [name, inPoolUnits(name, parseQuantity(text ?? "") ?? mixedUp(at))];
}

/** The table of pods has only CPU and memory. Their devices are in the node's totals. */
function readOccupants(sections: Sections, title: Line): Occupant[] {
  const pods = (sections.get("Non-terminated Pods") ?? []).flatMap((line): Occupant | [] => {
    const [, name, cpu, memory] = /^\S+\s+(\S+)\s+(\S+) \(\d+%\)\s+\S+ \(\d+%\)\s+(\S+) \(/.exec(line.text) ?? [];
    if (!name) return [];
    const uses = new Map([amountIn("cpu", cpu, line), amountIn("memory", memory, line), [POD_SLOTS, 1]]);
    return { name, at: line, uses };
  });
  const totals = (sections.get("Allocated resources") ?? []).flatMap((line) => {
    const [, name, amount] = /^([a-z]\S*)\s+(\d\S*)/.exec(line.text) ?? [];
    return name && !pods[0]?.uses.has(name) ? [amountIn(name, amount, line)] : [];
  });
  return [...pods, ...inUse(title, totals)];
}

function readDescribed(sections: Sections, mustEnd: boolean, file: SourceFile): Pool {
  const under = (heading: string): Line[] => sections.get(heading) ?? [];
  const [title = cutOff(file, "a node has no name")] = under("Name");
  const pairs = (heading: string, pattern: RegExp): Node => {
    const entries = under(heading).map((line) => {
      const [, key = mixedUp(line), value = ""] = pattern.exec(line.text) ?? [];
      return entryOf(key, scalarOf(line, value));
    });
    return mappingOf(title, entries, []);
  };
  // The events may be turned off, and a description that was trimmed by hand has no addresses either.
  const last = under(sections.has("Addresses") ? "Allocated resources" : "Allocatable");
  const hasEnd = sections.has("Events") || (!mustEnd && last.some(({ text }) => /^(memory\s|pods:)/.test(text)));
  if (!hasEnd || under("Allocatable").length === 0)
    mixedUp(title, `the description of ${quote(title.text)} stops short`);
  const taints = under("Taints").map((line) => (/^[^=:\s]+(=[^:]*)?:\w+$/.test(line.text) ? line.text : mixedUp(line)));
  const status = under("Conditions").flatMap(({ text }) => /^Ready\s+(\w+)/.exec(text)?.[1] ?? [])[0];
  const unschedulable = scalarOf(title, under("Unschedulable")[0]?.text === "true");
  const [labels, allocatable] = [pairs("Labels", /^([^=\s]+)=(\S*)$/), pairs("Allocatable", /^(\S+):\s+(\S+)$/)];
  const conditions = [{ type: "Ready", status }];
  const node = assemble(
    { metadata: { labels }, spec: { taints, unschedulable }, status: { allocatable, conditions } },
    title,
  );
  const pool = readNode({ name: title.text, at: title, node });
  return { ...pool, busy: [{ name: title.text, occupants: readOccupants(sections, title) }] };
}

export function readDescription(context: ReadContext): Outcome {
  // A saved list of the nodes' names says nothing of their sizes, and so hides none.
  if (context.walked && !/^\s*Name: /m.test(context.file.text)) return undefined;
  return readPrintout({ kind: "kubernetes-nodes", workers: NODES }, context, () => {
    const nodes = splitNodes(context.file);
    if (nodes.length === 0)
      fail(spanOf(context.file, 0), "this table has no sizes", "run kubectl get nodes,pods -A -o json");
    const mustEnd = nodes.some((sections) => sections.has("Events"));
    const pools = nodes.map((sections) => readDescribed(sections, mustEnd, context.file));
    const names = new Set<string>();
    for (const { name, at } of pools)
      if (names.size === names.add(name).size) mixedUp(at, `it lists ${quote(name)} twice`);
    for (const pool of pools) context.record(POOL, pool);
  });
}
