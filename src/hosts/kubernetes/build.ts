// For the pod that a chart or an engine would write: each part stands where its value comes from.
import { isEmpty } from "../../carriers/helm/values.js";
import type { Span } from "../../model/source.js";
import { entriesOf, type Entry, mappingOf, type Node, scalarOf } from "../../value/node.js";

export function entryOf(name: string, value: Node): Entry {
  return { name, key: scalarOf(value, name), value };
}

/** Some fields, laid over the entries of `base`. */
export function mappingNode(
  fields: Readonly<Record<string, Node | undefined>>,
  at: Span,
  base: readonly Entry[] = [],
): Node {
  const entries = Object.entries(fields).flatMap(([name, value]) => (value ? entryOf(name, value) : []));
  return mappingOf(at, [...base, ...entries], []);
}

/** The values of a block that a chart copies into an object. It leaves out the empty ones. */
export function copiedFrom(block: Node, names: readonly string[]): Entry[] {
  return entriesOf(block).filter(({ name, value }) => names.includes(name) && !isEmpty(value));
}

/** A chart writes a count into its manifest without its quotes. */
export function unquoted(node: Node | undefined): Node | undefined {
  return node?.kind === "scalar" && /^\d+$/.test(String(node.value)) ? { ...node, value: Number(node.value) } : node;
}
