// Makes a worker or request file's trees ready for the schema, and advises on the keys that it does not know.
import type { ReadContext } from "../carriers/reader.js";
import { isFilledIn } from "../carriers/variables.js";
import { type Recorder, report } from "../model/fact.js";
import type { Problem } from "../model/finding.js";
import { type SourceFile, textOf } from "../model/source.js";
import { fold, nearest } from "../model/spelling.js";
import { listOf, quote } from "../model/wording.js";
import { holdsPlaceholder } from "../syntax/template.js";
import {
  type Duplicate,
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  type Node,
  scalarValue,
  unknownAt,
} from "../value/node.js";
import { usableAmount } from "./amounts.js";
import { isTypicalName, mayBeNumber } from "./evidence.js";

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

const OWN_KEY = `for a key of your own, start it with "x-" or add it to extraKeys in the config`;

const COPIES = "(replica|worker|instance|node|copy|copie|task|job|machine)s?";

/** What other tools call our keys, as folded names. Of the keys that a name may stand for, the first known one is meant. */
const SYNONYMS: readonly (readonly [key: string, names: RegExp])[] = [
  ["replicas", new RegExp(`^(count|number|num|n|size|quantity|scale|parallelism|(n|num|numberof)?${COPIES}(count)?)$`)],
  ["minimum", new RegExp(`^min(imum)?(size|count|${COPIES})?$`)],
  ["maximum", new RegExp(`^max(imum)?(size|count|${COPIES})?$`)],
  ["min_replicas", new RegExp(`^min(imum)?(size|count|${COPIES})?$`)],
  ["max_replicas", new RegExp(`^max(imum)?(size|count|${COPIES})?$`)],
  ["nthreads", /^(num)?threads?(count|perworker)?$/],
  ["adapt", /^(adaptive|autoscal(e|er|ing)|scaling)$/],
  ["machine", /^(machine|instance|node|vm)(type|size)$/],
  ["cost", /^(hourly)?(price|cost)(perhour)?$/],
  ["labels", /^tags$/],
  ["selector", /^(node|label)selector$/],
  ["at", /^(start|starttime|startat)$/],
  ["duration", /^(time|walltime)$/],
  ["startup", /^(startup|start|boot)(time|delay)$/],
  ["cores", /^cpus?$/],
  ["cpus", /^cores?$/],
];

const COUNTS = /^(replicas|minimum|maximum|min_replicas|max_replicas|nthreads|cost|cores|cpus)$/;

function synonymHelp({ name, value }: Entry, known: readonly string[]): string | undefined {
  const suits = (key: string): boolean => known.includes(key) && (!COUNTS.test(key) || mayBeNumber(value));
  const meant = SYNONYMS.find(([key, names]) => suits(key) && names.test(fold(name)));
  return meant && `did you mean ${quote(meant[0])}?`;
}

/** Help for an unknown key that is no misspelling. */
export function unknownKeyHelp(entry: Entry, known: readonly string[]): string | undefined {
  if (nearest(entry.name, known)) return undefined;
  return synonymHelp(entry, known) ?? `${OWN_KEY}; the keys here are ${listOf(known, "and", 30)}`;
}

/** Help for an unknown key of a pool or a request, which may be a resource that belongs under `home`. */
export function strayKeyHelp(entry: Entry, known: readonly string[], home: string): string | undefined {
  const { name, value } = entry;
  if (isTypicalName(name)) return `put it under ${quote(home)}`;
  if (typeof scalarValue(value) !== "number" || nearest(name, known)) return unknownKeyHelp(entry, known);
  if (known.includes("adapt") && synonymHelp(entry, ["minimum"])) return `put it under "adapt", as "minimum"`;
  return synonymHelp(entry, known) ?? `if it is a resource, put it under ${quote(home)}; ${OWN_KEY}`;
}

/** Reports the keys of a pool or a request that are indented once too often, and so stand among its resources. */
export function checkMisplacedKeys(root: Node, resources: Node | undefined, recorder: Recorder): void {
  for (const { name, key: at, value } of entriesOf(resources)) {
    if (!/^(replicas|min_replicas|max_replicas|nthreads|duration)$/.test(name) || entryAt(root, name)) continue;
    const message = `${quote(name)} stands under "resources", so it is taken for a resource`;
    if (usableAmount(value) !== undefined)
      report(recorder, "misplaced-key", { at, message, help: `move it out, beside "name" and "resources"` });
  }
}
