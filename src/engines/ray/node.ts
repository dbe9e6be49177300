// A Ray node: what `ray start` and its like tell it, and its pool. Every reader of nodes ends here.
import { recordUsage, type Usage } from "../../hosts/batch/topics.js";
import { findExcess } from "../../hosts/container/excess.js";
import { inContainer, type Use, type UsedAmount } from "../../hosts/container/topics.js";
import { type Recorder, reportAll } from "../../model/fact.js";
import type { Adapt, Offer, Pool } from "../../model/pool.js";
import { type Span, textOf } from "../../model/source.js";
import { embeddedFile, UNKNOWN, unknownWord, type Word, wordAt } from "../../model/word.js";
import { checkSettings } from "../../settings/check.js";
import { pairsToMapping } from "../../settings/options.js";
import { rowFor, type Table } from "../../settings/table.js";
import { parseJson } from "../../syntax/json.js";
import { type Option, readOptions } from "../../syntax/shell/options.js";
import type { Command, Environment } from "../../syntax/shell/script.js";
import { isUnknown } from "../../syntax/template.js";
import {
  type Entry,
  entryAt,
  explainUnknown,
  mappingOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  unknownAt,
  wordToNode,
} from "../../value/node.js";
import {
  ACCELERATOR,
  knownEntries,
  LEAST_BYTES,
  openingIn,
  optionOf,
  readAmount,
  readJson,
  readResources,
  readSizes,
  type Spelling,
  TYPE_PREFIX,
} from "./amounts.js";
import { ENGINE } from "./detect.js";
import { START, STORE } from "./settings.js";

/** What a node is told that it has. It detects the rest. */
export interface NodeSize {
  readonly resources: ReadonlyMap<string, Offer>;
  readonly objectStore?: UsedAmount | undefined;
  readonly labels?: ReadonlyMap<string, string>;
  /** Why it may be told more than can be read. */
  readonly open?: string;
  readonly labelsOpen?: boolean;
}

export interface RayNode extends NodeSize, Pick<Pool, "name" | "at"> {
  readonly head: boolean;
  /** It is known to have no accelerator beside those that it states. */
  readonly noOtherDevices?: boolean;
}

const FIXED_NAMES = { cpu: { CPU: 1000 }, memory: { memory: 2 ** -20 } };

/** Each node has a resource for its address, and a TPU's has some for its slice. */
const ADDRESS = String.raw`node:(?!__internal_head__$).*`;
const DEVICES = String.raw`TPU.*|HPU|RBLN|neuron_cores`;

/** Later sizes win, name by name. */
export function layered(...sizes: readonly NodeSize[]): NodeSize {
  return {
    resources: new Map(sizes.flatMap(({ resources }) => [...resources])),
    objectStore: sizes.findLast(({ objectStore }) => objectStore)?.objectStore,
    labels: new Map(sizes.flatMap(({ labels }) => [...(labels ?? [])])),
    open: sizes.findLast(({ open }) => open)?.open,
    labelsOpen: sizes.some(({ labelsOpen }) => labelsOpen),
  };
}

/** A pool of one such node. */
export function toPool({ name, at, head, labels, open, labelsOpen, ...node }: RayNode): Pool {
  const resources = new Map(node.resources);
  // Ray looks for one kind of accelerator on a node, and a stated one will do.
  const isStated = [...resources].some(([key, { amount }]) => ACCELERATOR.test(key) && Number(amount) > 0);
  const noOtherDevices = node.noOtherDevices === true || isStated;
  const hasNoGpus = node.noOtherDevices === true || Number(resources.get("NPU")?.amount) > 0;
  for (const own of ["CPU", "GPU", "memory"]) {
    if (!resources.has(own))
      resources.set(own, { amount: own === "GPU" && hasNoGpus ? 0 : "unknown", at, detected: true });
  }
  if (head) resources.set("node:__internal_head__", { amount: 1, at });
  const types = [...resources.keys()].filter((key) => key.startsWith(TYPE_PREFIX));
  const has = (device: RegExp): boolean => [...resources].some(([key, { amount }]) => device.test(key) && amount !== 0);
  const hasDevices = !noOtherDevices || has(ACCELERATOR);
  const detected = [ADDRESS];
  if (!noOtherDevices) detected.push(DEVICES);
  else if (has(/^TPU$/)) detected.push("TPU-.*");
  if (hasDevices && types.length === 0) detected.push(`${TYPE_PREFIX}.*`);
  const ownLabels = hasDevices ? /^ray\.io\// : /^ray\.io\/(?!accelerator-type$|tpu-)/;
  return {
    name,
    at,
    engine: ENGINE,
    replicas: 1,
    nthreads: null,
    resources,
    labels: labels?.size ? labels : undefined,
    fixedNames: FIXED_NAMES,
    cardModel: types.length === 1 ? types[0]?.slice(TYPE_PREFIX.length) : undefined,
    detects: { resources: new RegExp(`^(?:${detected.join("|")})$`), labels: open || labelsOpen ? /^/ : ownLabels },
    unknownCards:
      noOtherDevices || resources.has("NPU")
        ? undefined
        : { NPU: `pool "${name}" detects its NPUs only when it starts` },
    unknownResources: open,
  };
}

/** The bounds of Ray's autoscaler, whose timing is not modelled. */
export function autoscaled(minimum: number, maximum: number, at: Span, workersPerPod = 1): Adapt {
  const timing = { intervalSeconds: 0, targetDurationSeconds: 0, waitCount: 0, startupSeconds: 0 };
  return { loop: "other", minimum, maximum, at, workersPerPod, ...timing };
}

function inBytes(mib: number): string {
  return String(mib * 2 ** 20);
}

/** What a node is told that it has. */
export function describeUse({ resources, objectStore }: NodeSize): Use {
  const used = new Map<string, UsedAmount>();
  for (const [name, { amount, at }] of resources) {
    const setting = /^\W{0,2}?([\w-]+)\W{0,2}$/.exec(textOf(at))?.[1] ?? name;
    if (typeof amount === "number") used.set(name, { setting, value: amount, at });
  }
  const memory = used.get("memory");
  return {
    cpus: used.get("CPU"),
    gpus: used.get("GPU"),
    devices: used,
    // It is only what tasks may reserve, and they may never use it all.
    memory: memory && { ...memory, inferred: true, spell: inBytes },
    objectStore: objectStore ?? used.get("object_store_memory"),
  };
}

/** Records what a node is told, for the container and the batch job that it may run in. */
export function recordNodeUsage(size: NodeSize, { container, ...place }: Usage, recorder: Recorder): void {
  const { memory, objectStore, ...counts } = describeUse(size);
  // A node's CPUs and accelerators in its container have a rule of Ray's own.
  if (container) reportAll(recorder, "ray-container-limit", findExcess(counts, inContainer(container)));
  recordUsage({ ...place, ...(!container && counts), container, memory, objectStore }, recorder);
}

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

/** The last of each option that has a value, as entries. */
export function toEntries(options: readonly Option[]): Entry[] {
  const entries = options.flatMap(({ name, flag, value }) =>
    value ? { name, key: scalarOf(flag.at, name), value: wordToNode(value) } : [],
  );
  return [...new Map(entries.map((entry) => [entry.name, entry])).values()];
}

/** The variables of a job: those of its node, and over them the `env_vars` of its runtime environment. */
export function withRuntimeVariables(node: Environment, runtime: Node | undefined): Environment {
  const own = knownEntries(nodeAt(runtime, "env_vars")).map(({ name, key, value }) => {
    const word = isUnknown(value) ? unknownWord(value) : wordAt(String(scalarValue(value)), value);
    return [name, { name, at: key, value: word }] as const;
  });
  return new Map([...node, ...own]);
}

export function readLabels(map: Node | undefined): Omit<NodeSize, "resources"> {
  const known = knownEntries(map).filter(({ value }) => !isUnknown(value));
  return {
    labels: new Map(known.map(({ name, value }) => [name, String(scalarValue(value))])),
    labelsOpen: openingIn(map) !== undefined || known.length < knownEntries(map).length,
  };
}

/** `a=b,c=d`, or JSON as earlier releases took it. */
function parseLabels(word: Word): Omit<NodeSize, "resources"> {
  if (word.text.startsWith("{"))
    return readLabels(parseJson(embeddedFile(word)).root ?? unknownAt(word.at, "it is no JSON"));
  const pairs = word.text.split(",").map((pair) => pair.split("=").map((part) => part.trim()));
  const known = pairs.filter((pair): pair is [string, string] => pair.length === 2 && !pair.join().includes(UNKNOWN));
  return { labels: new Map(known), labelsOpen: known.length < pairs.length };
}

/** A map of resources that a node is given. */
export function sizeIn(map: Node | undefined, recorder: Recorder, beside?: Spelling): NodeSize {
  const resources = readResources(map, "node", recorder, beside);
  return { resources, open: openingIn(map) && explainUnknown("its resources", openingIn(map)) };
}

/** What the variables that the autoscaler uses say. They win over the flags. */
export function overridesIn(environment: Environment, recorder: Recorder): NodeSize {
  const setting = "RAY_OVERRIDE_RESOURCES";
  const word = environment.get(setting)?.value;
  const size = sizeIn(word?.text ? readJson(word, setting, recorder) : undefined, recorder);
  return { ...size, labelsOpen: environment.has("RAY_OVERRIDE_LABELS") };
}

export function readObjectStore(
  entry: Entry | undefined,
  of: "flag" | "node",
  recorder: Recorder,
  inferred?: boolean,
): NodeSize["objectStore"] {
  const value = entry && readAmount(entry, "memory", of, recorder).amount;
  if (!entry || typeof value !== "number") return undefined;
  // A still smaller number was meant in another unit, which has a rule of its own.
  if (value >= LEAST_BYTES) checkSettings(scalarOf(entry.value, value), { ...STORE, title: entry.name }, recorder);
  return { setting: entry.name, value, at: entry.value, spell: inBytes, inferred };
}

export const REFUSED = "ray start refuses one of its options";

const flagOf: Spelling = (resource) => `--${optionOf(resource).replace("_", "-")}`;

/** `param` is the entry of `rayStartParams` that `--resources` was made of. */
export function readFlags(args: readonly Word[], recorder: Recorder, param?: Entry): NodeSize {
  const { options, unknown, isRefused } = parseFlags(args, START, recorder);
  const last = new Map(options.map((option) => [option.name, option]));
  const [hidden, flags] = [unknown.at(-1), args[0] && mappingOf(args[0].at, toEntries(options), [])];
  const resources = readSizes(flags, "flag", recorder, flagOf);
  // A word that cannot be read may hold an option again.
  for (const [resource, { at }] of resources)
    if (Number(last.get(flagOf(resource))?.index) < Number(hidden?.index))
      resources.set(resource, { amount: "unknown", at });
  const [json, labels] = [last.get("--resources")?.value, last.get("--labels")?.value];
  // Ray compares the store with the memory only if it picks the store's folder itself.
  const inferred = last.has("--plasma-directory") || hidden !== undefined;
  return layered(sizeIn(json && readJson(json, param ?? "--resources", recorder), recorder, flagOf), {
    resources,
    objectStore: readObjectStore(entryAt(flags, "--object-store-memory"), "flag", recorder, inferred),
    ...(labels && parseLabels(labels)),
    ...(last.has("--labels-file") && { labelsOpen: true }),
    open: hidden
      ? explainUnknown("some arguments of ray start", wordToNode(hidden.word))
      : isRefused
        ? REFUSED
        : undefined,
  });
}

export function readStart({ args, environment }: Command, recorder: Recorder): NodeSize {
  return layered(readFlags(args.slice(1), recorder), overridesIn(environment, recorder));
}
