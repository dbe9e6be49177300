import type { Problem } from "../model/finding.js";
import { type Span, spanOf } from "../model/source.js";
import { nearest } from "../model/spelling.js";
import { listOf, quote } from "../model/wording.js";
import {
  describe,
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  type Node,
  scalarValue,
  toPlain,
  valueSpan,
} from "../value/node.js";
import { describeCharacter, TYPOGRAPHIC_QUOTE } from "./faults.js";

/** The parts of a JSON Schema that messages are made from. */
interface Schema {
  readonly title?: string;
  readonly type?: string | readonly string[];
  readonly enum?: readonly unknown[];
  readonly minimum?: number;
  readonly properties?: Readonly<Record<string, unknown>>;
}

interface SchemaError {
  readonly keyword: string;
  readonly instancePath: string;
  readonly params: { readonly additionalProperty?: string; readonly missingProperty?: string };
  readonly parentSchema?: Schema;
}

/** A validator that the build compiled from schemas/. */
export interface Validator {
  (data: unknown): boolean;
  readonly errors?: readonly SchemaError[] | null;
}

/** A format's own help for a key that its schema does not know, or null if another rule reports the key. */
export type StrayKey = (entry: Entry, isRoot: boolean, known: readonly string[]) => string | null | undefined;

const TYPES: Readonly<Record<string, string>> = {
  object: "a mapping",
  array: "a list",
  string: "text",
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
};

function choices(schema: Schema): string[] {
  return (schema.enum ?? []).filter((choice) => typeof choice === "string");
}

function expected(schema: Schema): string {
  if (schema.title && schema.type !== "object") return schema.title;
  if (schema.enum) return listOf(choices(schema).map(quote), "or");
  const types = [schema.type ?? []].flat().map((type) => TYPES[type] ?? type);
  return listOf(types, "or") + (schema.minimum === undefined ? "" : ` of ${schema.minimum} or more`);
}

interface SchemaPlace {
  readonly node: Node;
  readonly name: string;
  readonly at: Span;
}

/** Finds entries by name, indexing each mapping once, so that many errors in one large mapping stay cheap. */
function entryFinder(): (node: Node, name: string) => Entry | undefined {
  const indexes = new Map<Node, Map<string, Entry>>();
  return (node, name) => {
    const index = indexes.get(node) ?? new Map(entriesOf(node).map((entry) => [entry.name, entry]));
    indexes.set(node, index);
    return index.get(name);
  };
}

/** Where to point at a whole value: at its first key, or its bracket. */
export function startOf(node: Node): Span {
  if (node.kind === "scalar") return node;
  // Merged entries are written elsewhere.
  return (
    entriesOf(node).find(({ key }) => key.start >= node.start)?.key ?? spanOf(node.file, node.start, node.start + 1)
  );
}

function unknownKey(
  entry: Entry,
  known: readonly string[],
  ownHelp: string | undefined,
  isSet: (key: string) => boolean,
): Problem {
  const odd = (TYPOGRAPHIC_QUOTE.exec(entry.name) ?? /\p{C}|\u00a0/u.exec(entry.name))?.[0];
  const meant = nearest(entry.name, known);
  const help = meant ? `did you mean ${quote(meant)}?` : `the keys here are ${listOf(known, "and", 20)}`;
  const message = `unknown key ${quote(entry.name)}${odd ? `, which holds ${describeCharacter(odd)}` : ""}`;
  // Renaming it would repeat a key.
  const twin = known.find((key) => (ownHelp ?? help) === `did you mean ${quote(key)}?` && isSet(key));
  return { at: entry.key, message, help: twin ? `remove it: ${quote(twin)} is set already` : (ownHelp ?? help) };
}

/** How to mend a list or a text that was meant as a mapping. */
function mappingHelp(node: Node): string | undefined {
  const [first] = itemsOf(node);
  if (first?.kind === "mapping" && !entryAt(first, "name"))
    return node.file.text[node.start] === "[" ? "remove the square brackets, and join the pairs" : `remove each "- "`;
  const [, key, sign, value = "1"] =
    /^([\w./-]+)(?:([:=]) ?([^\s,]+)|$)/.exec(String(scalarValue(first ?? node) ?? "")) ?? [];
  if (!key || (!sign && !first)) return undefined;
  const pair =
    node.file.text[node.start] === '"' || /\.json$/i.test(node.file.path) ? `{"${key}": ${value}}` : `${key}: ${value}`;
  return sign === ":" && !first && node.kind === "scalar" && node.plain
    ? `a space is missing after the colon: write ${pair}`
    : `write each as a key and a value: ${pair}`;
}

function wrongValue({ node, name, at }: SchemaPlace, schema: Schema): Problem {
  const value = scalarValue(node);
  const wanted = expected(schema);
  let help = `write ${wanted}`;
  if (schema.type === "array" && node.kind === "mapping")
    help = `write a list: "- " before each item, or square brackets around them`;
  else if (schema.type === "object") help = mappingHelp(node) ?? help;
  else if (typeof value === "string") {
    const meant = nearest(value, choices(schema));
    if (meant) help = `did you mean ${quote(meant)}?`;
    else if (TYPOGRAPHIC_QUOTE.test(value)) help = "remove the typographic quotes";
    else if (/^\d+,\d+/.test(value)) help = "write a decimal point in place of the decimal comma";
    else if (/^(\d+|true|false)$/.test(value) && node.kind === "scalar" && !node.plain) help = "remove the quotes";
  } else if (schema.type === "string" && !schema.enum && value !== undefined && value !== null) {
    help = "put it in quotes";
  }
  return { at, message: `${name} must be ${wanted}, but it is ${describe(node)}`, help };
}

/** Validates a tree, and words each fault once, at its own key or value. `name` is what to call the tree itself. */
export function schemaProblems(validate: Validator, root: Node, name: string, stray?: StrayKey): Problem[] {
  if (validate(toPlain(root))) return [];
  const find = entryFinder();
  const problems: Problem[] = [];
  const reported = new Set<string>();
  for (const { keyword, instancePath, params, parentSchema = {} } of validate.errors ?? []) {
    if (keyword === "if") continue;
    let place: SchemaPlace = { node: root, name, at: startOf(root) };
    for (const step of instancePath.split("/").slice(1)) {
      const entry = find(place.node, step.replaceAll("~1", "/").replaceAll("~0", "~"));
      const item = itemsOf(place.node)[Number(step)];
      if (entry) place = { node: entry.value, name: quote(entry.name), at: valueSpan(entry) };
      else if (item) place = { node: item, name: `each item of ${place.name}`, at: startOf(item) };
    }
    const known = Object.keys(parentSchema.properties ?? {}).filter((key) => key !== "$schema");
    const { additionalProperty, missingProperty } = params;
    if (additionalProperty !== undefined) {
      const entry = find(place.node, additionalProperty);
      const help = entry && stray?.(entry, instancePath === "", known);
      const isSet = (key: string): boolean => find(place.node, key) !== undefined;
      if (entry && help !== null) problems.push(unknownKey(entry, known, help, isSet));
    } else if (missingProperty !== undefined) {
      // An unknown value is left out of what is validated.
      if (find(place.node, missingProperty)) continue;
      // A misspelling of the key already has its finding.
      if (entriesOf(place.node).some((entry) => nearest(entry.name, known) === missingProperty)) continue;
      const message = `${place.name} has no ${quote(missingProperty)}`;
      problems.push({ at: place.at, message, help: `add ${quote(missingProperty)}` });
    } else if (place.node.kind !== "unknown" && !reported.has(instancePath)) {
      reported.add(instancePath);
      problems.push(wrongValue(place, parentSchema));
    }
  }
  return problems;
}
