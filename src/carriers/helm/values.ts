// The values of a chart, as a carrier yields them and as Helm's templates test them.
import { parseYaml } from "../../syntax/yaml/parse.js";
import { merge } from "../../value/merge.js";
import { entriesOf, itemsOf, type Node } from "../../value/node.js";
import type { Carried } from "../input.js";
import type { ReadContext } from "../reader.js";
import { withUnknowns } from "../templates/unknowns.js";

/** What Helm's `default`, `if` and `merge` take for missing. */
export function isEmpty(node: Node | undefined): boolean {
  if (node?.kind === "scalar") return !node.value;
  if (node?.kind === "unknown" || node?.open) return false;
  return entriesOf(node).length + itemsOf(node).length === 0;
}

/** Helm's `merge`: what `block` leaves out or leaves empty comes from `defaults`, at any depth. */
export function withDefaults(block: Node, defaults: Node | undefined): Node {
  const effect = (value: Node): "ignore" | undefined => (value !== block && isEmpty(value) ? "ignore" : undefined);
  return merge(defaults, block, { effect, standsAt: "upper" }) ?? block;
}

export function extract(context: ReadContext): Carried[] {
  const { documents, duplicates, fault } = context.parse(parseYaml);
  if (fault) return [{ kind: "values", unreadable: { fault } }];
  return withUnknowns(documents.slice(0, 1), context.file).map((document) => ({
    kind: "values",
    input: { document, duplicates },
  }));
}
