// Ray's nodes as `ray list nodes` and `ray.nodes()` give them.
import type { ResolveContext } from "../../../carriers/plugin.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { cutOff, mixedUp, parsePrinted, readPrintout, recordWorkers, type Worker } from "../../../hosts/printout.js";
import { NODE_COMMANDS } from "../../../model/cures.js";
import { NOTE, SUPERSEDED } from "../../../model/fact.js";
import type { Offer, Pool } from "../../../model/pool.js";
import { type Span, spanOf } from "../../../model/source.js";
import { quote } from "../../../model/wording.js";
import { parseYaml } from "../../../syntax/yaml/parse.js";
import { entriesOf, fail, itemsOf, type Node, nodeAt, scalarValue, stringAt } from "../../../value/node.js";
import { ENGINE } from "../detect.js";
import { toPool } from "../node.js";
import { PRINTED_NODES } from "../topics.js";

export const RAY_PRINTOUT = { kind: "ray-printout", workers: { engine: ENGINE } };

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const HEAD = "node:__internal_head__";

/** Sizes are printed rounded. One that is not whole counts as the most that it may be, so that no request is blamed. */
export function parseAmount(text: string, at: Span): number {
  const [, number, decimals = "", unit] = /^(-?\d+(?:\.(\d+))?(?:e[-+]?\d+)?) ?((?:[KMGT]i)?B)?$/.exec(text) ?? [];
  if (!number) mixedUp(at, `${quote(text)} is no amount`);
  if (!unit) return Number(number);
  const rounding = Number(decimals) > 0 ? 0.5 / 10 ** decimals.length : 0;
  return Math.floor((Number(number) + rounding) * 1024 ** UNITS.indexOf(unit));
}

/** A node that runs has detected all that it has. Its address and its id are left out, so that like nodes are alike. */
export function printedPool(name: string, at: Span, offers: Iterable<[string, Offer]>, labels?: Pool["labels"]): Pool {
  const none = ["CPU", "GPU", "memory"].map((own): [string, Offer] => [own, { amount: 0, at }]);
  const kept = [...offers].filter(([resource]) => !/^node:(?!__)|_group_(\d+_)?[\da-f]{28,}$/.test(resource));
  const pool = toPool({ name, at, head: false, resources: new Map([...none, ...kept]), labels, noOtherDevices: true });
  // Only `ray status` has no labels, and it hides the head's resource too.
  return labels ? pool : { ...pool, detects: { resources: /^(node|accelerator_type):/, labels: /^/ } };
}

function readNode(node: Node): Worker | [] {
  const field = (listed: string, called: string): Node | undefined => nodeAt(node, listed) ?? nodeAt(node, called);
  const [at = node, resources] = [field("node_id", "NodeID"), field("resources_total", "Resources")];
  const state = scalarValue(field("state", "Alive"));
  if (state === "DEAD" || state === false) return [];
  if ((state !== "ALIVE" && state !== true) || resources?.kind !== "mapping")
    mixedUp(at, "this node has no state or no resources");
  const offers = resources.entries.map(({ name, key, value }): [string, Offer] => [
    name,
    { amount: parseAmount(String(scalarValue(value)), key), at: key },
  ]);
  const stated = entriesOf(field("labels", "Labels")).filter(({ name }) => !/^ray\.io\/node[-_]id$/.test(name));
  const labels = new Map(stated.map(({ name, value }) => [name, String(scalarValue(value))]));
  const name = labels.get("ray.io/node-group") ?? (nodeAt(resources, HEAD) ? "head" : "ray");
  return { id: String(scalarValue(at) ?? at.start), pool: printedPool(name, at, offers, labels) };
}

function parseList(context: ReadContext): readonly Node[] {
  const { file } = context;
  if (/^=+ List: /m.test(file.text)) fail(spanOf(file, 0, 1), "its table wraps the values", `run ${NODE_COMMANDS.ray}`);
  if (/^\s*\[\s*\{/m.test(file.text)) return itemsOf(parsePrinted(file));
  const { fault, documents } = context.parse(parseYaml);
  if (fault) mixedUp(fault.at, fault.message);
  // Since it has printed a node's id first, Ray has closed the document too.
  if (/^---\s+- {3}node_id:/m.test(file.text) && !/^\.\.\.\s*$/m.test(file.text))
    cutOff(file, `its last line is not "..."`);
  return documents.flatMap((root) =>
    root.kind === "sequence" ? root.items : mixedUp(root, "this is no list of nodes"),
  );
}

export function read(context: ReadContext): Outcome {
  return readPrintout(RAY_PRINTOUT, context, () => {
    const nodes = parseList(context);
    context.record(PRINTED_NODES, recordWorkers(nodes.flatMap(readNode), RAY_PRINTOUT, context));
    if (nodes.length === 100 && stringAt(nodes[0], "node_id"))
      context.record(NOTE, `${context.file.path} has 100 nodes, which is where "ray list" stops without --limit`);
  });
}

/** Two printouts in one folder show one cluster, so a list of its nodes takes the place of its totals. */
export function dropTotals(context: ResolveContext): void {
  const folderOf = ({ at }: Pool): string => at.file.path.replace(/[^/]*$/, "");
  const printed = context.facts(PRINTED_NODES).flat();
  const listed = new Set(printed.filter(({ totals }) => !totals).map(folderOf));
  for (const pool of printed) if (pool.totals && listed.has(folderOf(pool))) context.record(SUPERSEDED, pool);
}
