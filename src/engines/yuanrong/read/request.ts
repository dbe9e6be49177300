import type { ReadContext } from "../../../carriers/reader.js";
import type { RequestBody, RequestEntry } from "../../../formats/request/dialect.js";
import { invalid } from "../../../model/request.js";
import { entryAt, itemsOf, nodeAt } from "../../../value/node.js";
import { makeRequestBody, type Demand, readDemand, splitHost } from "../demand.js";
import { CUSTOM_KEYS, REQUEST_KEYS } from "../detect.js";
import { GROUP } from "../topics.js";

function findDemand({ node, bare, at }: RequestEntry): Demand {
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

export function readRequest(entry: RequestEntry, context: ReadContext): RequestBody {
  const bundles = entry.bare ? undefined : entryAt(entry.node, "bundles");
  if (!bundles) return makeRequestBody([readDemand(findDemand(entry), context)]);
  const maps = itemsOf(bundles.value).filter((item) => item.kind === "mapping");
  const body = { ...makeRequestBody(maps.map((map) => readDemand(splitHost(map, "bundle"), context))), bundled: true };
  const beside = entry.node.entries.filter((other) => other !== bundles && REQUEST_KEYS.includes(other.name));
  context.record(GROUP, { kind: "bundles", bundles, beside });
  return beside.length > 0 ? { ...body, settled: invalid("it has resources outside its bundles") } : body;
}
