// The flags of `ray start`, wherever the command comes from.
import type { Recorder } from "../../model/fact.js";
import type { Offer } from "../../model/pool.js";
import { embeddedFile, UNKNOWN, unknownWord, type Word, wordAt } from "../../model/word.js";
import { checkSettings } from "../../settings/check.js";
import { pairsToMapping } from "../../settings/options.js";
import { rowFor, type Table } from "../../settings/table.js";
import { parseJson } from "../../syntax/json.js";
import { type Option, readOptions } from "../../syntax/shell/options.js";
import type { Command, Environment } from "../../syntax/shell/script.js";
import { isUnknown } from "../../syntax/template.js";
import { type Entry, type Node, nodeAt, scalarOf, scalarValue, unknownAt } from "../../value/node.js";
import { flagOf, knownEntries, LEAST_BYTES, openingIn, OPTION_OF, readAmount, readResources } from "./amounts.js";
import { inBytes, layered, type NodeSize } from "./node.js";
import { START, STORE } from "./settings.js";
import { FAULTY_JSON, type FaultyJson } from "./topics.js";

/** Reads the options of one of Ray's commands, and says whether it refuses any. */
export function parseFlags(
  args: readonly Word[],
  table: Table,
  recorder: Recorder,
): ReturnType<typeof readOptions> & { readonly isRefused: boolean } {
  const takesValue = (name: string, next: Word | undefined): boolean =>
    rowFor(table, name)?.type !== "switch" && !next?.text.startsWith("--");
  const parsed = readOptions(args, { takesValue });
  const pairs = parsed.options.map(({ flag, value }) => [flag, value] as const);
  const errors = args[0] ? checkSettings(pairsToMapping(args[0].at, pairs), table, recorder) : [];
  return { ...parsed, isRefused: errors.length > 0 };
}

export function isStart({ program, args }: Command): boolean {
  return program === "ray" && args[0]?.value === "start" && !args.some(({ text }) => text === "--help");
}

/** An option as an entry, whose value is its text. */
export function toEntry({ name, flag }: Option, value: Word): Entry {
  return { name, key: scalarOf(flag.at, name), value: scalarOf(value.at, value.text) };
}

/** The JSON object in a word. An amount that a variable gives is unknown, and the rest is still read. */
export function readJson(word: Word, about: Pick<FaultyJson, "setting" | "param">, recorder: Recorder): Node {
  const file = embeddedFile(word);
  const { root } = parseJson({ ...file, text: file.text.replace(/(?<=:\s{0,9})\ufffc(?=\s*[,}])/g, "0") });
  if (root?.kind !== "mapping") {
    if (word.value !== undefined && !isUnknown(scalarOf(word.at, word.text)))
      recorder.record(FAULTY_JSON, { ...about, at: word.at, text: word.text });
    return unknownAt(word.at, "it is no plain JSON object");
  }
  const entries = root.entries.map((entry) =>
    word.text[entry.value.start] === UNKNOWN
      ? { ...entry, value: unknownAt(entry.value, "a variable gives it") }
      : entry,
  );
  return { ...root, entries };
}

/** The variables of a job: those of its node, and over them the `env_vars` of its runtime environment. */
export function withRuntimeVariables(node: Environment, runtime: Node | undefined): Environment {
  const own = knownEntries(nodeAt(runtime, "env_vars")).map(({ name, key, value }) => {
    const word = isUnknown(value) ? unknownWord(value) : wordAt(String(scalarValue(value)), value);
    return [name, { name, at: key, value: word }] as const;
  });
  return new Map([...node, ...own]);
}

export function labelsIn(map: Node | undefined): Omit<NodeSize, "resources"> {
  const known = knownEntries(map).filter(({ value }) => !isUnknown(value));
  return {
    labels: new Map(known.map(({ name, value }) => [name, String(scalarValue(value))])),
    labelsOpen: openingIn(map) !== undefined || known.length < knownEntries(map).length,
  };
}

/** `a=b,c=d`, or JSON as earlier releases took it. */
function parseLabels(word: Word): Omit<NodeSize, "resources"> {
  if (word.text.startsWith("{"))
    return labelsIn(parseJson(embeddedFile(word)).root ?? unknownAt(word.at, "it is no JSON"));
  const pairs = word.text.split(",").map((pair) => pair.split("=").map((part) => part.trim()));
  const known = pairs.filter((pair): pair is [string, string] => pair.length === 2 && !pair.join().includes(UNKNOWN));
  return { labels: new Map(known), labelsOpen: known.length < pairs.length };
}

/** A map of resources that a node is given. `beside` is as for a name. */
export function sizeIn(map: Node | undefined, recorder: Recorder, beside?: (resource: string) => string): NodeSize {
  const resources = readResources(map, { of: "node", beside }, recorder);
  return { resources, open: openingIn(map) && "its resources cannot be read statically" };
}

/** What the variables that the autoscaler uses say. They win over the flags. */
export function overridesIn(environment: Environment, recorder: Recorder): NodeSize {
  const setting = "RAY_OVERRIDE_RESOURCES";
  const word = environment.get(setting)?.value;
  const size = sizeIn(word?.text ? readJson(word, { setting }, recorder) : undefined, recorder);
  return { ...size, labelsOpen: environment.has("RAY_OVERRIDE_LABELS") };
}

export function readObjectStore(
  entry: Entry | undefined,
  of: "flag" | "node",
  recorder: Recorder,
  inferred?: boolean,
): NodeSize["objectStore"] {
  const value = entry && readAmount({ entry, resource: "memory", of }, recorder).amount;
  if (!entry || typeof value !== "number") return undefined;
  // A still smaller number was meant in another unit, which has a rule of its own.
  if (value >= LEAST_BYTES) checkSettings(scalarOf(entry.value, value), { ...STORE, title: entry.name }, recorder);
  return { setting: entry.name, value, at: entry.value, spell: inBytes, inferred };
}

export const REFUSED = "ray start refuses one of its options";

/** `params` are the entries of `rayStartParams` that the flags were made of. */
export function readFlags(args: readonly Word[], recorder: Recorder, params?: ReadonlyMap<string, Entry>): NodeSize {
  const { options, unknown, isRefused } = parseFlags(args, START, recorder);
  const last = new Map(options.map((option) => [option.name, option]));
  const hidden = unknown.at(-1)?.index ?? -1;
  const resources = new Map<string, Offer>();
  for (const resource of OPTION_OF.keys()) {
    const option = last.get(flagOf(resource));
    if (!option?.value) continue;
    const { amount } = readAmount({ entry: toEntry(option, option.value), resource, of: "flag" }, recorder);
    resources.set(resource, { amount: option.index < hidden ? "unknown" : amount, at: option.flag.at });
  }
  const json = last.get("--resources")?.value;
  const about = { setting: "--resources", param: params?.get("resources") };
  const labels = last.get("--labels")?.value;
  const store = last.get("--object-store-memory");
  // Ray compares the store with the memory only if it picks the store's folder itself.
  const inferred = last.has("--plasma-directory") || hidden >= 0;
  return layered(sizeIn(json && readJson(json, about, recorder), recorder, flagOf), {
    resources,
    objectStore: store?.value && readObjectStore(toEntry(store, store.value), "flag", recorder, inferred),
    ...(labels && parseLabels(labels)),
    ...(last.has("--labels-file") && { labelsOpen: true }),
    open: hidden >= 0 ? "some arguments of ray start are known only at run time" : isRefused ? REFUSED : undefined,
  });
}

export function readStart({ args, environment }: Command, recorder: Recorder): NodeSize {
  return layered(readFlags(args.slice(1), recorder), overridesIn(environment, recorder));
}
