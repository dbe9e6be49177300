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

/** The chosen value for each list of choices. Unknowns that share a list are one value. */
type Chosen = ReadonlyMap<readonly Node[], Node>;

function childrenOf(node: Node): readonly Node[] {
  if (node.kind === "mapping") return node.entries.map(({ value }) => value);
  return node.kind === "sequence" ? node.items : [];
}

function firstOpenChoice(trees: readonly Node[], chosen: Chosen): readonly Node[] | undefined {
  const pending = new Set(trees);
  for (const node of pending) {
    const choices = node.kind === "unknown" && node.choices?.length ? node.choices : undefined;
    const value = choices && chosen.get(choices);
    if (choices && !value) return choices;
    for (const child of value ? [value] : childrenOf(node)) pending.add(child);
  }
  return undefined;
}

function substitute(node: Node, chosen: Chosen): Node {
  if (node.kind === "unknown") {
    const value = node.choices && chosen.get(node.choices);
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
  return { ...node, entries };
}

function makeForm(chosen: Chosen): Form {
  const values = Array.from(chosen.values(), (value) => `${describe(value)} from line ${lineOf(inFile(value))}`);
  const choose = (tree: Node): Node => (chosen.size > 0 ? substitute(tree, chosen) : tree);
  return { label: chosen.size > 0 ? listOf(values) : undefined, choose: choose as Form["choose"] };
}

/**
 * The forms that some trees take together: at least one. Pass only the trees that bear on the request or the pool.
 * Separate choices are combined in every way, so some forms may be ones that the program never takes.
 */
export function formsOf(trees: readonly Node[]): Form[] {
  const finished: Chosen[] = [];
  const pending: Chosen[] = [new Map()];
  for (let chosen; (chosen = pending.shift());) {
    const choices = firstOpenChoice(trees, chosen);
    if (!choices) finished.push(chosen);
    else for (const value of choices) pending.push(new Map(chosen).set(choices, value));
    if (finished.length + pending.length > MOST_FORMS) return [makeForm(new Map())];
  }
  const forms = finished.map(makeForm);
  // Two mappings on one line are described alike, and ids are made from labels.
  const isAmbiguous = new Set(forms.map(({ label }) => label)).size < forms.length;
  return isAmbiguous ? forms.map((form, index) => ({ ...form, label: `${form.label} (choice ${index + 1})` })) : forms;
}
