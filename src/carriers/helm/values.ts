import { type Duplicate, entriesOf, itemsOf, mappingOf, type Node } from "../../value/node.js";

/** A document that may be a chart's values. Values do not name their chart, so each reader looks for its own keys. */
export interface HelmValues {
  readonly document: Node;
  readonly duplicates: readonly Duplicate[];
}

/** What Helm's `default`, `if` and `merge` take for missing. */
export function isEmpty(node: Node | undefined): boolean {
  if (node?.kind === "scalar") return !node.value;
  return entriesOf(node).length + itemsOf(node).length === 0;
}

/** Helm's `merge`: what `block` leaves out or leaves empty comes from `defaults`, at any depth. */
export function merge(block: Node, defaults: Node | undefined): Node {
  if (block.kind !== "mapping" || defaults?.kind !== "mapping") return isEmpty(block) && defaults ? defaults : block;
  const inherited = new Map(defaults.entries.map((entry) => [entry.name, entry]));
  const own = block.entries.map((entry) => {
    const base = inherited.get(entry.name);
    return base && isEmpty(entry.value) ? base : { ...entry, value: merge(entry.value, base?.value) };
  });
  return mappingOf(block, [...defaults.entries, ...own], []);
}
