// Changed copies of a tree, in which what is not changed keeps its place.
import { memoized } from "../model/lists.js";
import type { Span } from "../model/source.js";
import { entriesOf, itemsOf, mappingOf, type Node, nodeAt, type Scalar, scalarOf } from "../value/node.js";

export function sequenceOf({ file, start, end }: Span, items: readonly Node[]): Node {
  return { kind: "sequence", file, start, end, items };
}

/** What a tool makes an object of: values that the user wrote, among keys and values of its own. Undefined is left out. */
export type Parts = Node | string | number | undefined | readonly Parts[] | { readonly [name: string]: Parts };

function isNode(parts: Parts): parts is Node {
  return typeof parts === "object" && "file" in parts && "start" in parts && typeof parts.start === "number";
}

/** Makes one tree of the parts. The tool's own stand at `at`, and its key for a user's value at that value. */
export function assemble(parts: Parts, at: Span): Node {
  if (typeof parts !== "object") return scalarOf(at, parts ?? null);
  if (isNode(parts)) return parts;
  const all: [string, Parts][] = Object.entries(parts);
  const entries = all.flatMap(([name, part]) =>
    part === undefined ? [] : { name, key: scalarOf(isNode(part) ? part : at, name), value: assemble(part, at) },
  );
  const values = entries.map(({ value }) => value);
  return Array.isArray(parts) ? sequenceOf(at, values) : mappingOf(at, entries, []);
}

/** A path of keys and list indices that is not spelt out step by step. */
export function pathAt(at: Span, ...steps: readonly (string | number)[]): Scalar[] {
  return steps.map((step) => scalarOf(at, step));
}

/** A tree with the value at a path set, or with undefined removed. A step that is a number is a list's index. */
export function withValue(node: Node | undefined, path: readonly Scalar[], value: Node | undefined): Node | undefined {
  const [step, ...rest] = path;
  if (!step) return value;
  if (typeof step.value === "number") {
    const items = [...itemsOf(node)];
    const item = withValue(items[step.value], rest, value);
    while (items.length < step.value) items.push(scalarOf(step, null));
    items.splice(step.value, 1, ...(item ? [item] : []));
    return sequenceOf(node?.kind === "sequence" ? node : step, items);
  }
  const name = String(step.value);
  const inner = withValue(nodeAt(node, name), rest, value);
  const entries = [...entriesOf(node)];
  const index = entries.findIndex((entry) => entry.name === name);
  const key = (rest.length > 0 && entries[index]?.key) || step;
  entries.splice(index < 0 ? entries.length : index, 1, ...(inner ? [{ name, key, value: inner }] : []));
  return mappingOf(node?.kind === "mapping" ? node : step, entries, []);
}

/** Returns a function that copies a tree to other places. An alias stays the node that it refers to. */
export function mover(place: (span: Span) => Span): (node: Node) => Node {
  const placed = <Part extends Span>(part: Part): Part => {
    const { file, start, end } = place(part);
    return { ...part, file, start, end };
  };
  const move: (node: Node) => Node = memoized((node: Node): Node => {
    if (node.kind === "sequence") return { ...placed(node), items: node.items.map(move) };
    if (node.kind !== "mapping") return placed(node);
    return {
      ...placed(node),
      entries: node.entries.map((entry) => ({ ...entry, key: placed(entry.key), value: move(entry.value) })),
    };
  });
  return move;
}
