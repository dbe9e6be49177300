// A tree whose unknown parts are each one of a few literals, as the few trees that it can be.
import { lineOf } from "../model/source.js";
import type { Node, Unknown } from "./node.js";

/** A value with more combinations than this is simply unknown. */
const MAX_CHOICES = 16;

/** Every way to take one of each list. */
function combine(lists: readonly (readonly Node[])[]): Node[][] | undefined {
  const count = lists.reduce((product, { length }) => product * length, 1);
  if (count > MAX_CHOICES) return undefined;
  return Array.from({ length: count }, (_, index) => {
    let rest = index;
    return lists.flatMap((list) => {
      const chosen = list[rest % list.length];
      rest = Math.floor(rest / list.length);
      return chosen ?? [];
    });
  });
}

function expand(node: Node): readonly Node[] {
  if (node.kind === "scalar") return [node];
  if (node.kind === "unknown") return node.choices?.flatMap(expand) ?? [node];
  if (node.kind === "sequence") return combine(node.items.map(expand))?.map((items) => ({ ...node, items })) ?? [node];
  const withValues = (values: readonly Node[]): Node => ({
    ...node,
    entries: node.entries.map((entry, index) => ({ ...entry, value: values[index] ?? entry.value })),
  });
  return combine(node.entries.map(({ value }) => expand(value)))?.map(withValues) ?? [node];
}

/**
 * The trees that one can be, or none if it has no choices or too many. Parts are taken to vary on their own, so some
 * of the trees may never occur: only what holds for all of them is a fact.
 */
export function expandChoices(node: Node): readonly Node[] {
  const all = expand(node);
  return all.length > 1 && all.length <= MAX_CHOICES ? all : [];
}

/** The reason for an unknown verdict: `its amount of "gpu" cannot be read statically, because … (job.py:4)`. */
export function explainUnknown(subject: string, unknown: Unknown): string {
  const place = unknown.cause ?? unknown;
  return `${subject} cannot be read statically, because ${unknown.why} (${place.file.path}:${lineOf(place)})`;
}
