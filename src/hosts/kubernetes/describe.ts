// `kubectl describe nodes`, which also says what runs on each node.
import { inPoolUnits } from "../../carriers/kubernetes/amounts.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { POOL } from "../../model/fact.js";
import type { Occupant, Pool } from "../../model/pool.js";
import { parseQuantity } from "../../model/quantity.js";
import { type SourceFile, type Span, spanOf } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { fail, mappingOf, type Node, scalarOf, treeOf } from "../../value/node.js";
import { cutOff, inUse, type Line, linesOf, mixedUp, readPrintout } from "../printout.js";
import { entryOf, mappingNode } from "./build.js";
import { NODES } from "./claims.js";
import { readNode } from "./nodes.js";
import { POD_SLOTS } from "./size.js";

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
    return {
      name,
      at: line,
      uses: new Map([amountIn("cpu", cpu, line), amountIn("memory", memory, line), [POD_SLOTS, 1]]),
    };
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
  const taints = under("Taints").map((line) => {
    const [, key, value, effect] = /^([^=:\s]+)(?:=([^:]*))?:(\w+)$/.exec(line.text) ?? mixedUp(line);
    return { key, value, effect };
  });
  const status = under("Conditions").flatMap(({ text }) => /^Ready\s+(\w+)/.exec(text)?.[1] ?? [])[0];
  const node = mappingNode(
    {
      metadata: mappingNode({ labels: pairs("Labels", /^([^=\s]+)=(\S*)$/) }, title),
      spec: treeOf({ taints, unschedulable: under("Unschedulable")[0]?.text === "true" }, title),
      status: mappingNode(
        {
          allocatable: pairs("Allocatable", /^(\S+):\s+(\S+)$/),
          conditions: treeOf([{ type: "Ready", status }], title),
        },
        title,
      ),
    },
    title,
  );
  const pool = readNode({ name: title.text, at: title, node });
  return { ...pool, busy: [{ name: title.text, occupants: readOccupants(sections, title) }] };
}

export function read(context: ReadContext): Outcome {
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
