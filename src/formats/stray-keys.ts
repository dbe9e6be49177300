import { type Recorder, report } from "../model/fact.js";
import { fold, nearest } from "../model/spelling.js";
import { listOf, quote } from "../model/wording.js";
import { entriesOf, type Entry, entryAt, type Node, scalarValue } from "../value/node.js";
import { usableAmount } from "./amounts.js";
import { isTypicalName, mayBeNumber } from "./evidence.js";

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
