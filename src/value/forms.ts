// A value that is one of a few literals is judged for each. This file lists the forms that a tree with such values takes.
import { inFile, lineOf } from "../model/source.js";
import { listOf } from "../model/wording.js";
import { describe, type Node } from "./node.js";

/** One way in which the `choices` in some trees may turn out. */
export interface Form {
  /** For the `form` of a request or a pool. Undefined if there is nothing to choose. */
  readonly label: string | undefined;
  /** A tree with this form's values in place of its choices. A tree that has none comes back as it is. */
  readonly choose: <Tree extends Node>(tree: Tree) => Tree extends { kind: "unknown" } ? Node : Tree;
}

/** With more forms than this, the values stay unknown. */
const MOST_FORMS = 16;

/** For each decision, which of its choices is taken, and the first value that this gives. */
type Chosen = ReadonlyMap<object, { readonly index: number; readonly value: Node }>;

/** Values with one decision, or with the very same choices, go in step. */
function decisionBehind(node: Node): object | undefined {
  return node.kind === "unknown" && node.choices?.length ? (node.decidedBy ?? node.choices) : undefined;
}

function chosenFor(node: Node, chosen: Chosen): Node | undefined {
  const decision = decisionBehind(node);
  return decision && node.kind === "unknown" ? node.choices?.[chosen.get(decision)?.index ?? -1] : undefined;
}

function childrenOf(node: Node): readonly Node[] {
  if (node.kind === "mapping") return [...node.entries.map(({ value }) => value), ...(node.open ? [node.open] : [])];
  return node.kind === "sequence" ? node.items : [];
}

function firstUndecided(trees: readonly Node[], chosen: Chosen): Node | undefined {
  const pending = new Set(trees);
  for (const node of pending) {
    const [decision, value] = [decisionBehind(node), chosenFor(node, chosen)];
    if (decision && !chosen.has(decision)) return node;
    for (const child of value ? [value] : childrenOf(node)) pending.add(child);
  }
  return undefined;
}

function substitute(node: Node, chosen: Chosen): Node {
  if (node.kind === "unknown") {
    const value = chosenFor(node, chosen);
    return value ? substitute(value, chosen) : node;
  }
  const before = childrenOf(node);
  const after = before.map((child) => substitute(child, chosen));
  if (node.kind === "scalar" || after.every((child, index) => child === before[index])) return node;
  if (node.kind === "sequence") return { ...node, items: after };
  const entries = node.entries.map((entry, index) => {
    const value = after[index] ?? entry.value;
    return value === entry.value ? entry : { name: entry.name, key: entry.key, value };
  });
  // The choices of `open` are the further keys that an `if` may add.
  const more = after[entries.length];
  if (more?.kind !== "mapping") return { ...node, entries };
  return { ...node, entries: [...entries, ...more.entries], open: more.open };
}

function makeForm(chosen: Chosen): Form {
  const values = Array.from(chosen.values(), ({ value }) => `${describe(value)} from line ${lineOf(inFile(value))}`);
  const choose = (tree: Node): Node => (chosen.size > 0 ? substitute(tree, chosen) : tree);
  return { label: chosen.size > 0 ? listOf(values) : undefined, choose: choose as Form["choose"] };
}

/** A mapping without the keys that have no bearing on a request or a pool, so that their choices make no forms. */
export function withKeys(node: Node, names: readonly string[]): Node {
  return node.kind === "mapping" ? { ...node, entries: node.entries.filter(({ name }) => names.includes(name)) } : node;
}

/** The form that chooses nothing. */
export const AS_WRITTEN = makeForm(new Map());

/**
 * The forms that some trees take together: at least one. Pass only the trees that bear on the request or the pool.
 * Separate choices are combined in every way, so some forms may be ones that the program never takes.
 */
export function formsOf(trees: readonly Node[]): Form[] {
  const finished: Chosen[] = [];
  const pending: Chosen[] = [new Map()];
  for (let chosen; (chosen = pending.shift());) {
    const node = firstUndecided(trees, chosen);
    const decision = node && decisionBehind(node);
    if (!decision || node.kind !== "unknown") finished.push(chosen);
    else
      for (const [index, value] of node.choices?.entries() ?? [])
        pending.push(new Map(chosen).set(decision, { index, value }));
    if (finished.length + pending.length > MOST_FORMS) return [AS_WRITTEN];
  }
  const forms = finished.map(makeForm);
  // Two mappings on one line are described alike, and ids are made from labels.
  const isAmbiguous = new Set(forms.map(({ label }) => label)).size < forms.length;
  return isAmbiguous ? forms.map((form, index) => ({ ...form, label: `${form.label} (choice ${index + 1})` })) : forms;
}
