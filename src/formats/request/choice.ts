import type { LabelRequirement } from "../../model/constraints.js";
import type { PoolChoice } from "../../model/request.js";
import { entriesOf, itemsOf, type Mapping, nodeAt, scalarValue } from "../../value/node.js";

/** The pools that a request names, and the labels that it selects. */
export function choiceOf(request: Mapping): PoolChoice | undefined {
  const pool = nodeAt(request, "pool");
  const pools = (pool?.kind === "scalar" ? [pool] : itemsOf(pool)).flatMap((at) => {
    const value = scalarValue(at);
    return typeof value === "string" ? { value, at } : [];
  });
  const selector = entriesOf(nodeAt(request, "selector")).map(({ name, key, value }): LabelRequirement => ({
    key: name,
    operator: "In",
    values: [String(scalarValue(value))],
    at: key,
  }));
  return pools.length + selector.length > 0 ? { pools, selector } : undefined;
}
