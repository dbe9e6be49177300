import { type Span, spanOf } from "../../../model/source.js";
import { entriesOf, mappingOf, type Node, scalarOf } from "../../../value/node.js";

/** What a tool makes a pod of: values that the user wrote, among keys and texts of its own. Undefined is left out. */
export type NodeParts = Node | string | undefined | readonly NodeParts[] | { readonly [name: string]: NodeParts };

function isNode(parts: NodeParts): parts is Node {
  return typeof parts === "object" && "file" in parts && "start" in parts && typeof parts.start === "number";
}

/** Makes one tree of the parts. The tool's own stand at `at`, and its key for a user's value at that value. */
export function assemble(parts: NodeParts, at: Span): Node {
  if (typeof parts !== "object") return scalarOf(at, parts ?? null);
  if (isNode(parts)) return parts;
  const place = spanOf(at.file, at.start, at.end);
  const all: [string, NodeParts][] = Object.entries(parts);
  const entries = all.flatMap(([name, part]) =>
    part === undefined ? [] : { name, key: scalarOf(isNode(part) ? part : at, name), value: assemble(part, at) },
  );
  if (Array.isArray(parts)) return { ...place, kind: "sequence", items: entries.map(({ value }) => value) };
  return mappingOf(place, entries, []);
}

/** A mapping's entries as parts. The Kubernetes client takes `node_selector` for `nodeSelector`. */
export function toParts(node: Node | undefined): Record<string, Node> {
  const camelCase = (name: string): string => name.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(entriesOf(node).map(({ name, value }) => [camelCase(name), value]));
}
