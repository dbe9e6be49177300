import type { ReadContext } from "../../carriers/reader.js";
import type { RequestBody, RequestEntry } from "../../formats/request/dialect.js";
import { SCHEMA_FAULTS } from "../../formats/topics.js";
import { type Recorder, reportAll } from "../../model/fact.js";
import type { Offer } from "../../model/pool.js";
import { invalid } from "../../model/request.js";
import { entriesOf, entryAt, itemsOf, type Node } from "../../value/node.js";
import { checkName, readAmount } from "./amounts.js";
import { checked, type Demand, toTask } from "./demand.js";
import { findBundleFaults } from "./options.js";

/** The names that worker files have for Ray's own resources, each with what one of it is to Ray. */
const ALIASES: ReadonlyMap<string, readonly [resource: string, scale: number]> = new Map([
  ["cpu_cores", ["CPU", 1]],
  ["memory_gb", ["memory", 2 ** 30]],
  ["memory_mb", ["memory", 2 ** 20]],
]);

function demandIn(map: Node, recorder: Recorder): Demand {
  const asks = new Map<string, Offer>();
  for (const entry of entriesOf(map)) {
    const { name, key: at } = entry;
    const [resource, scale] = ALIASES.get(name) ?? [name, 1];
    const { amount } = readAmount(entry, name, "request", recorder);
    // Worker files count their cards under `gpu`.
    if (name !== "gpu") checkName(entry, recorder);
    asks.set(resource, { amount: typeof amount === "number" ? amount * scale : amount, at });
  }
  return { at: map, asks };
}

/** `resources` is a task's, under the names of a bundle. */
export function readRequest({ node, at }: RequestEntry, context: ReadContext): RequestBody {
  const [resources, bundles] = [entryAt(node, "resources"), entryAt(node, "bundles")];
  if (resources && bundles) {
    const message = `a placement group cannot have "resources" beside its bundles`;
    context.record(SCHEMA_FAULTS, [{ at: resources.key, message, help: "put the amounts in each bundle" }]);
    return { tasks: [], settled: invalid("it has resources outside its bundles") };
  }
  return checked(context, (recorder) => {
    if (bundles) {
      const maps = itemsOf(bundles.value).filter((item) => item.kind === "mapping");
      // The schema has refused anything else.
      if (maps.length > 0 && maps.length === itemsOf(bundles.value).length)
        reportAll(recorder, "ray-placement-group", findBundleFaults(bundles.value));
      return { tasks: maps.map((map) => toTask(demandIn(map, recorder))), bundled: true };
    }
    const stated = resources ? demandIn(resources.value, recorder).asks : [];
    const asks = new Map<string, Offer>([["CPU", { amount: 1, at, origin: "Ray's default" }], ...stated]);
    return { tasks: [toTask({ at, asks })] };
  });
}
