// From the text of a masked template to a tree in which each placeholder, and nothing else, is unknown.
import { memoized } from "../../model/lists.js";
import type { SourceFile } from "../../model/source.js";
import { UNKNOWN, unknownWord, type Word, wordAt } from "../../model/word.js";
import { isPlaceholder } from "../../syntax/template.js";
import { entriesOf, itemsOf, type Node, nodeAt, scalarValue, unknownAt } from "../../value/node.js";

/** Stands where a template may put whole entries, items or lines. */
export const HOLE = UNKNOWN + UNKNOWN;

const FILLED_IN = "it is filled in later";
const VARIABLE = /^\$(?:\w+|\{[^{}]*\})$/;
const NO_BEARING = /^(labels|selector|ports|annotations|volumeMounts|imagePullSecrets|\w*[sS]ecurityContext|\w+Probe)$/;

/** Makes each placeholder of some trees an `Unknown`, and opens each mapping that has one in a key. */
export function markUnknowns(documents: readonly Node[]): Node[] {
  const mark: (node: Node) => Node = memoized((node: Node): Node => {
    if (node.kind === "sequence") return { ...node, items: node.items.map(mark) };
    if (node.kind === "mapping") {
      const opening = node.entries.find(({ name }) => name.includes(UNKNOWN));
      const entries = node.entries.flatMap((entry) =>
        entry.name === HOLE ? [] : { ...entry, value: mark(entry.value) },
      );
      return { ...node, entries, open: node.open ?? (opening && unknownAt(opening.key, FILLED_IN)) };
    }
    const text = scalarValue(node);
    if (typeof text !== "string" || !(text.includes(UNKNOWN) || VARIABLE.test(text))) return node;
    return { ...unknownAt(node, FILLED_IN), word: { ...wordAt(text, node), spreads: text === HOLE } };
  });
  return documents.map(mark);
}

/** The documents of a file, with an `Unknown` for each stretch of its text that is not known. */
export function withUnknowns(documents: readonly Node[], { text }: SourceFile): readonly Node[] {
  return text.includes(UNKNOWN) ? markUnknowns(documents) : documents;
}

/** Whether a value may turn out to hold more settings than it shows, where that could bear on resources. */
export function hasHole(node: Node | undefined): boolean {
  if (!node || node.kind === "scalar") return false;
  if (node.kind === "unknown") return node.word?.spreads === true;
  return (
    node.open !== undefined ||
    itemsOf(node).some(hasHole) ||
    entriesOf(node).some(({ name, value }) => isPlaceholder(name) || (!NO_BEARING.test(name) && hasHole(value)))
  );
}

/** A text as far as it is known, with the place of each character. Undefined for a value that is no text. */
export function knownWord(node: Node | undefined): Word | undefined {
  if (node?.kind === "unknown") return node.word ?? unknownWord(node);
  return node?.kind === "scalar" && typeof node.value === "string"
    ? (node.word ?? wordAt(node.value, node))
    : undefined;
}

/** As `stringAt`, but an unknown value gives what is known of its text, so that it is not taken for a missing one. */
export function textAt(node: Node | undefined, ...path: readonly string[]): string | undefined {
  const value = path.length > 0 ? nodeAt(node, ...path) : node;
  if (value?.kind === "unknown") return value.word?.text ?? UNKNOWN;
  return value?.kind === "scalar" && typeof value.value === "string" ? value.value : undefined;
}
