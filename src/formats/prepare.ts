import type { ReadContext } from "../carriers/reader.js";
import { isFilledIn } from "../carriers/variables.js";
import type { Problem } from "../model/finding.js";
import { type SourceFile, textOf } from "../model/source.js";
import { holdsPlaceholder } from "../syntax/template.js";
import { type Duplicate, type Entry, itemsOf, type Node, scalarValue, unknownAt } from "../value/node.js";

/** A parsed worker or request file. */
export interface Documents {
  readonly documents: readonly Node[];
  readonly duplicates: readonly Duplicate[];
  readonly anchored: ReadonlySet<Node>;
}

export interface Parsed extends Documents {
  readonly fault?: Problem;
}

/** Under these keys the names are the user's, or an engine's. */
const FREE_BLOCK = /^(\w*resources|conf|labels|selector|bundles|distributed)$/i;
/** Any text will do for these. Spark's `conf` has references of its own. */
const FREE_TEXT = /^(name|description|conf|discoveryScript|\$schema|x-.*)$/;

/** A value such as `GPU_COUNT` or `gpus_here`, which a script may replace. */
const BARE_WORD = /(?<!name"?): *"?(?:[A-Z][A-Z\d_]{3}|[a-z]+_[a-z])/;
const COUNT_KEY = /^(replicas|nthreads|cpus?|memory|cores|minimum|maximum)$/;

export function mayHoldPlaceholders({ text }: SourceFile): boolean {
  return /\{\{|\{[A-Za-z_]\w*\}|\$(?!schema)|%|__|\ufffc/.test(text) || BARE_WORD.test(text);
}

/** To YAML, `{{X}}` and `{X}` are mappings. `resources: {gpu}` is likelier a slip. */
function isBraced({ name }: Entry, node: Node): boolean {
  const text = node.kind === "mapping" && node.entries.length === 1 ? textOf(node) : "";
  return /^\{\{.*\}\}$/.test(text) || (FREE_BLOCK.test(name) ? /^\{[A-Z_\d]{4,}\}$/ : /^\{[A-Za-z_]\w*\}$/).test(text);
}

/** Whether an entry's value is a placeholder, or a list with one. */
export function isUnfilled(entry: Entry): boolean {
  const isText = (node: Node): boolean => node.kind === "scalar" && holdsPlaceholder(String(node.value));
  const values = [entry.value, ...itemsOf(entry.value)];
  return values.some((node) => isBraced(entry, node) || (!FREE_TEXT.test(entry.name) && isText(node)));
}

/**
 * Makes a file's trees ready for the schema. The config's `extraKeys` get names that start with `x-`, and an entry
 * with a placeholder in it is unknown. `ownKeys` are the format's, which stay what they are.
 */
export function prepare(parsed: Documents, ownKeys: readonly string[], context: ReadContext): Documents {
  const { file, vocabulary } = context;
  const { extraKeys } = vocabulary;
  if (extraKeys.size === 0 && !mayHoldPlaceholders(file)) return parsed;
  const done = new Map<Node, Node>();
  const revise = (entry: Entry, parent: string): Entry => {
    const { name, value } = entry;
    if (extraKeys.has(name) && !ownKeys.includes(name) && !FREE_BLOCK.test(parent))
      return { ...entry, name: `x-${name}` };
    const word = parent.endsWith("esources") || COUNT_KEY.test(name) ? scalarValue(value) : undefined;
    const isReplaced = typeof word === "string" && BARE_WORD.test(`:${word}`) && isFilledIn(word, file, context);
    if (holdsPlaceholder(name) || isUnfilled(entry) || isReplaced) {
      const place = unknownAt(value, "it is filled in later");
      done.set(value, place);
      return { ...entry, value: place };
    }
    return name === "conf" ? entry : { ...entry, value: visit(value, name) };
  };
  const visit = (node: Node, parent: string): Node => {
    let revised = done.get(node) ?? node;
    if (done.has(node)) return revised;
    if (node.kind === "mapping") revised = { ...node, entries: node.entries.map((entry) => revise(entry, parent)) };
    if (node.kind === "sequence") revised = { ...node, items: node.items.map((item) => visit(item, parent)) };
    done.set(node, revised);
    return revised;
  };
  const documents = parsed.documents.map((root) => visit(root, ""));
  const duplicates = parsed.duplicates.filter(
    ({ lost, parents = [] }) => ![lost.name, ...parents].some((name) => extraKeys.has(name)),
  );
  return { documents, duplicates, anchored: new Set(Array.from(parsed.anchored, (node) => done.get(node) ?? node)) };
}

/** In our own formats every key concerns resources or placement, but for the user's own. */
export function ownDuplicates({ duplicates }: Documents): Duplicate[] {
  const isOwn = ({ lost, parents = [] }: Duplicate): boolean =>
    ![lost.name, ...parents].some((name) => /^(description|conf|distributed|x-.*)$/.test(name));
  return duplicates.map((one) => (isOwn(one) ? { ...one, parents: ["resources"] } : one));
}
