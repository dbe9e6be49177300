import { invalid } from "../../model/request.js";
import { looksLikeTriplet } from "../../model/triplet.js";
import { entriesOf, entryAt, itemsOf, type Node, nodeAt } from "../../syntax/tree.js";
import type { ReadContext, RequestBody, RequestDialect, RequestEntry } from "../engine.js";
import { bodyOf, type Demand, ENGINE, readDemand, splitHost } from "./demand.js";
import { yuanrongBundles } from "./rules/yuanrong-bundles.js";

const CUSTOM_KEYS = ["custom_resources", "customResources"];
const OWN_KEYS = ["cpu", "memory", ...CUSTOM_KEYS, "bundles"];

function hasTriplet(node: Node | undefined): boolean {
  return entriesOf(node).some(({ name }) => looksLikeTriplet(name));
}

function demandOf({ node, bare, at }: RequestEntry): Demand {
  if (bare) return { ...splitHost(node, "options"), at };
  const resources = nodeAt(node, "resources");
  const mixed = resources?.kind === "mapping" ? splitHost(resources, "options") : undefined;
  const custom = CUSTOM_KEYS.map((key) => nodeAt(node, key)).filter((map) => map?.kind === "mapping");
  return {
    form: "options",
    at,
    cpu: entryAt(node, "cpu") ?? mixed?.cpu,
    memory: entryAt(node, "memory") ?? mixed?.memory,
    custom: [...(mixed?.custom ?? []), ...custom],
  };
}

function read(entry: RequestEntry, context: ReadContext): RequestBody {
  const bundles = entry.bare ? undefined : entryAt(entry.node, "bundles");
  if (!bundles) return bodyOf([readDemand(demandOf(entry), context)]);
  const maps = itemsOf(bundles.value).filter((item) => item.kind === "mapping");
  const body = { ...bodyOf(maps.map((map) => readDemand(splitHost(map, "bundle"), context))), bundled: true };
  const beside = entry.node.entries.filter((other) => other !== bundles && yuanrongRequests.keys.includes(other.name));
  const isAmbiguous = context.check(yuanrongBundles, { bundles, beside });
  return isAmbiguous ? { ...body, settled: invalid("it has resources outside its bundles") } : body;
}

export const yuanrongRequests: RequestDialect = {
  engine: ENGINE,
  keys: [...OWN_KEYS, "resources"],
  claims: ({ node }) =>
    node.entries.some(({ name }) => OWN_KEYS.includes(name)) ||
    hasTriplet(node) ||
    hasTriplet(nodeAt(node, "resources")),
  read,
};
