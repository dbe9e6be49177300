// Reads a worker file, or a Dask config, into its pools.
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { leaveGap, refuse } from "../../carriers/unreadable.js";
import { POOL_KEYS, validatePool, validatePoolList } from "../../generated/worker-schema.js";
import { GAP, POOL, report } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { idOf, type Offer, type Pool } from "../../model/pool.js";
import { stem } from "../../model/source.js";
import { looksLikeTriplet } from "../../model/triplet.js";
import { quote } from "../../model/wording.js";
import { schemaProblems, startOf, type StrayKey } from "../../syntax/schema.js";
import { holdsPlaceholder } from "../../syntax/template.js";
import { parseYaml, type YamlFile } from "../../syntax/yaml/parse.js";
import {
  describe,
  type Duplicate,
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  type Mapping,
  type Node,
  nodeAt,
  numberAt,
  scalarValue,
  stringAt,
  valueSpan,
} from "../../value/node.js";
import { readAmount, usableAmount } from "../amounts.js";
import { isKnownKey, isTypicalName, mayBeNumber } from "../evidence.js";
import { recordName, recordNamed } from "../names.js";
import { checkMisplacedKeys, type Documents, ownDuplicates, strayKeyHelp, unknownKeyHelp } from "../prepare.js";
import {
  type AmountEntry,
  DASK_CONFIG,
  MACHINE_POOL,
  NUMBER,
  SCHEMA_FAULTS,
  UNEXPORTED_POOL,
  WORKER_MEMORY,
  WORKER_TRIPLET,
} from "../topics.js";
import { readAdapt } from "./adapt.js";
import { findBlocks, NATIVE_PATH } from "./blocks.js";
import { checkLowerCase, checkPool, describeMissingBlock, reportStrayBlock } from "./checks.js";
import { hostOf, readHost } from "./host.js";
import { whyNative } from "./layout.js";
import { isDaskConfig, poolList } from "./recognise.js";

/** What the pools of one file share. */
interface WorkerFile {
  readonly context: ReadContext;
  /** Why it is in native layout; undefined in root layout. */
  readonly native: string | undefined;
  readonly anchored: ReadonlySet<Node>;
  /** A repeated key has discarded a block of resources. */
  readonly dropsResources: boolean;
}

/** The root keys that are ours in both layouts. */
const OWN_KEYS = ["name", "replicas", "nthreads", "engine", "adapt", "machine"];
/** These are ours too, and make no pool of a Dask config. */
const DESCRIBING_KEYS = ["description", "labels", "cost", "min_replicas", "max_replicas", "taints"];

/** Dask's loader folds names that differ only in hyphens and underscores, and keeps the first. */
function withoutFoldedNames(entries: readonly Entry[], context: ReadContext): Entry[] {
  const first = new Map<string, Entry>();
  const duplicates: Duplicate[] = [];
  for (const entry of entries) {
    const { name } = entry;
    const winner = first.get(name.includes("_") ? name.replaceAll("_", "-") : name.replaceAll("-", "_"));
    if (winner) duplicates.push({ lost: entry, winner });
    else first.set(name, entry);
  }
  context.record(DUPLICATE_KEYS, duplicates);
  return [...first.values()];
}

function readOffers(
  block: Mapping,
  { context, native }: WorkerFile,
  offers: Map<string, Offer>,
  place: "own" | "host" | "stray",
): void {
  // Triplets are openYuanrong's, so its units hold. To Dask, `cpu: 8` is as good as any amount.
  const hasCards = block.entries.some(({ name }) => looksLikeTriplet(name));
  for (const entry of native ? withoutFoldedNames(block.entries, context) : block.entries) {
    const { name, key } = entry;
    if (holdsPlaceholder(name)) continue;
    if (looksLikeTriplet(name)) context.record(WORKER_TRIPLET, entry);
    // A host names its own resources, such as ephemeral-storage.
    else if (place !== "host") {
      recordName(entry, block, "worker", context, !native);
      if (!native) checkLowerCase(entry, context);
    }
    const value = scalarValue(entry.value);
    const unit = hasCards && (/^(cpu|CPU)$/.test(name) ? "millicores" : /^[mM]emory$/.test(name) && "MB");
    const measured: AmountEntry = unit ? { ...entry, unit, ofHost: true } : entry;
    const amount = entry.value.kind === "unknown" ? "unknown" : readAmount(measured, "worker", context);
    const fault = typeof value === "number" || typeof value === "boolean" ? "unusable" : "poisonous";
    if (!offers.has(name)) offers.set(name, { at: key, amount: place === "stray" ? "unusable" : (amount ?? fault) });
  }
}

/**
 * A section of Dask's own config that is not a mapping is overwritten by the defaults at start-up, so what it holds is
 * lost. After `dask.config.refresh()` it overwrites them instead, and no worker starts.
 * Records such a section, and returns whether it makes the resources unreadable.
 */
function readNativeShape(root: Mapping, context: ReadContext): boolean {
  const sections = [2, 3].map((depth) => entryAt(root, ...NATIVE_PATH.slice(0, depth)));
  const entry = sections.find((found) => found && found.value.kind !== "mapping");
  if (!entry || entry.value.kind === "unknown") return entry !== undefined;
  const blank = scalarValue(entry.value) === null;
  const effect = blank
    ? "it sets nothing, and stops workers from starting once the config is refreshed"
    : "Dask drops it";
  const message = `${quote(entry.name)} must be a mapping, but it is ${describe(entry.value)}: ${effect}`;
  const help = entry.name === "resources" ? "list names and amounts under it, or write {}" : "remove it, or write {}";
  const harmless = blank && entry.name !== "resources";
  context.record(SCHEMA_FAULTS, [{ at: valueSpan(entry), message, help, severity: harmless ? "warning" : "error" }]);
  return !harmless;
}

/** Amounts that stand at a pool's root: any number if nothing is under `resources`, and otherwise the usual names. */
function looseAmounts(root: Mapping, home: Entry | undefined, { context, anchored }: WorkerFile): Entry[] {
  const isEmpty = !home || scalarValue(home.value) === null;
  const isResource = (name: string): boolean => isEmpty || isTypicalName(name) || context.vocabulary.offered.has(name);
  const strange = root.entries.filter(({ name, value }) => !POOL_KEYS.includes(name) && !anchored.has(value));
  return strange.filter(({ name, value }) => isResource(name) && mayBeNumber(value) && !isKnownKey(name, POOL_KEYS));
}

/** `reported` are the entries that have a finding of their own. */
function recordSchemaFaults(root: Mapping, file: WorkerFile, reported: readonly Entry[], lenient: boolean): void {
  const isOwn = ({ name }: Entry): boolean => OWN_KEYS.includes(name) || DESCRIBING_KEYS.includes(name);
  const entries = root.entries.filter(
    (entry) => (!lenient || isOwn(entry)) && (entry.value.kind === "mapping" || !reported.includes(entry)),
  );
  const stray: StrayKey = (entry, isRoot, known) => {
    if (reported.includes(entry) || (isRoot && file.anchored.has(entry.value))) return null;
    if (isRoot && /^(gang|strategy|at|duration|selector|cpu|memory|executor|bundles)$/.test(entry.name))
      return `it is a key of a request, and a request in YAML is an item of a "requests:" list`;
    return isRoot ? strayKeyHelp(entry, known, "resources") : unknownKeyHelp(entry, known);
  };
  const problems = schemaProblems(
    validatePool,
    entries.length < root.entries.length ? { ...root, entries } : root,
    "a pool",
    stray,
  );
  if (problems.length > 0) file.context.record(SCHEMA_FAULTS, problems);
}

/** Whether a block may offer more than its names say: one is a placeholder, or holds a block of its own. */
function hidesNames(block: Node | undefined): boolean {
  return entriesOf(block).some(
    ({ name, value }) =>
      value.kind === "mapping" || holdsPlaceholder(name) || (scalarValue(value) === null && /[:=]/.test(name)),
  );
}

function countAt(root: Mapping, key: string, least: number, context: ReadContext): number | "unknown" | undefined {
  const node = nodeAt(root, key);
  if (!node) return undefined;
  context.record(NUMBER, node);
  const count = numberAt(root, key) ?? NaN;
  return Number.isInteger(count) && count >= least ? count : "unknown";
}

function readLabels(root: Mapping, context: ReadContext): Pool["labels"] {
  const block = entryAt(root, "labels");
  if (!block) return undefined;
  const entries = entriesOf(block.value);
  const unread = [block, ...entries].find(({ value }) => value.kind === "unknown");
  // A request whose selector matches no pool may yet match this one.
  if (unread)
    context.record(GAP, { at: unread.key, engine: null, reason: `a label in ${context.file.path} is a placeholder` });
  return entries.length > 0
    ? new Map(entries.map(({ name, value }) => [name, String(scalarValue(value) ?? null)]))
    : undefined;
}

/** Reads one pool's mapping. A Dask config that says nothing about what workers offer is no pool. */
function readPool(root: Mapping, defaultName: string, file: WorkerFile): Pool | undefined {
  const { context, native } = file;
  const daskConfig = native !== undefined || isDaskConfig(root);
  const home = native ? entryAt(root, ...NATIVE_PATH) : entryAt(root, "resources");
  const strays = findBlocks(root, daskConfig).filter(
    ({ entry, chain }) => entry !== home && !(chain[0] && file.anchored.has(chain[0].value) && !daskConfig),
  );
  const own = root.entries.some(({ name }) => OWN_KEYS.includes(name));
  const lenient = native !== undefined || (daskConfig && !home);
  const loose = lenient || strays.length > 0 ? [] : looseAmounts(root, home, file);
  const emptied = home && loose.length > 0 && scalarValue(home.value) === null ? [home] : [];
  recordSchemaFaults(root, file, [...strays.flatMap(({ chain }) => chain), ...loose, ...emptied], lenient);
  const misshapen = native ? readNativeShape(root, context) : home !== undefined && home.value.kind !== "mapping";
  for (const stray of strays) reportStrayBlock(root, stray, native, context);
  const machine = entryAt(root, "machine");
  const missing = !home && !machine && strays.length === 0 && !native && (own || !daskConfig);
  if (missing || loose.length > 0) report(context, "root-level-resources", describeMissingBlock(root, loose));

  const resources = new Map<string, Offer>();
  if (home?.value.kind === "mapping") readOffers(home.value, file, resources, hostOf(root) ? "host" : "own");
  for (const { entry } of strays) if (entry.value.kind === "mapping") readOffers(entry.value, file, resources, "stray");
  for (const { name, key } of loose) if (!resources.has(name)) resources.set(name, { at: key, amount: "unusable" });
  const memories = [
    nodeAt(root, "distributed", "worker", "memory"),
    native ? undefined : nodeAt(root, "worker", "memory"),
  ];
  for (const memory of memories) if (memory && entriesOf(memory).length > 0) context.record(WORKER_MEMORY, memory);
  const adapt = readAdapt(root, context);
  if (daskConfig) context.record(DASK_CONFIG, { root, native: native !== undefined });

  const chosen = context.workerLayout === "native" && entryAt(root, "distributed", "worker");
  const offersSomething = native ? resources.size > 0 || misshapen : home !== undefined || strays.length > 0;
  if (!offersSomething && !own && !missing && !chosen && !file.dropsResources) return undefined;
  const replicas = countAt(root, "replicas", 0, context) ?? 1;
  const most = countAt(root, "max_replicas", 0, context);
  const least = countAt(root, "min_replicas", 0, context);
  const floor = nodeAt(root, "min_replicas");
  if (floor && Number(least) > Number(most)) {
    const message = `"min_replicas" is ${least}, which is above the "max_replicas" of ${most}`;
    context.record(SCHEMA_FAULTS, [{ at: floor, message, help: "lower the one, or raise the other" }]);
  }
  const [engine, cost] = [stringAt(root, "engine"), nodeAt(root, "cost")];
  if (cost) context.record(NUMBER, cost);
  const isUnread = missing || misshapen || hidesNames(home?.value);
  const pool: Pool = {
    name: stringAt(root, "name") ?? defaultName,
    at: startOf(root),
    // The schema has the list of engines.
    engine: engine && validatePool({ engine, resources: {} }) ? engine : null,
    replicas: replicas === "unknown" ? 1 : replicas,
    count: replicas === "unknown" || adapt === "unusable" ? "unknown" : undefined,
    nthreads: countAt(root, "nthreads", 1, context) ?? null,
    resources,
    adapt: adapt === "unusable" ? undefined : adapt,
    unknownResources: isUnread ? `the resources in ${context.file.path} cannot be read` : undefined,
    freeNames: true,
    labels: readLabels(root, context),
    ...readHost(root, context),
    cost: cost && usableAmount(cost),
    minReplicas: least === "unknown" ? undefined : least,
    maxReplicas: most === "unknown" ? undefined : most,
  };
  if (machine)
    context.record(MACHINE_POOL, { id: idOf(pool), type: stringAt(root, "machine"), at: valueSpan(machine) });
  checkMisplacedKeys(root, home?.value, context);
  checkPool(pool, root, native !== undefined, context);
  return pool;
}

/** The nodes of a document that should each be a pool. */
export function poolNodes(root: Node): readonly Node[] {
  const list = poolList(root);
  return list ? itemsOf(list.value) : [root];
}

/** Dask crashes on a key that is not a string, wherever it stands among the mappings. */
function keyFault(node: Node): Problem | undefined {
  for (const { key, name, value } of entriesOf(node)) {
    if (typeof key.value !== "string") {
      const message = `the key ${quote(name)} is not text to YAML, which crashes Dask's config loader`;
      return { at: key, message, help: "put the key in quotes" };
    }
    const fault = keyFault(value);
    if (fault) return fault;
  }
  return undefined;
}

/** What only Dask's own loader refuses. */
function nativeFault({ separators: [second], documents: [root] }: YamlFile): Problem | undefined {
  if (second) {
    const message = "a second document starts here, and Dask refuses a config file with more than one";
    return { at: second, message, help: "remove the separator, and put each pool in a file of its own" };
  }
  if (!root || root.kind === "mapping") return root && keyFault(root);
  const message = `a Dask config must be a mapping, but it is ${describe(root)}`;
  return { at: startOf(root), message, help: "write keys at the root" };
}

function readDocuments(yaml: Documents, file: WorkerFile): boolean {
  const { context } = file;
  const nodes = yaml.documents.flatMap((root) => {
    const pools = poolNodes(root);
    if (pools[0] === root || file.native) return pools;
    const problems = schemaProblems(validatePoolList, root, "the file", (entry, _, known) => {
      if (entry === poolList(root)) return `a list of pools stands under "workers"; write that`;
      return file.anchored.has(entry.value) ? null : unknownKeyHelp(entry, known);
    });
    context.record(SCHEMA_FAULTS, problems);
    if (pools.length === 0 && (problems.length > 0 || poolList(root)?.value.kind === "unknown"))
      leaveGap({ kind: "worker" }, { engine: null }, context);
    return pools;
  });
  let found = nodes.length === 0 && yaml.documents.length > 0;
  for (const [index, node] of nodes.entries()) {
    if (node.kind !== "mapping") {
      const help =
        node.kind === "sequence" ? `put a list of pools under "workers"` : `write a mapping with "resources"`;
      const message = `a pool must be a mapping, but it is ${describe(node)}`;
      context.record(SCHEMA_FAULTS, [{ at: startOf(node), message, help }]);
      leaveGap({ kind: "worker" }, { engine: null }, context);
      found = true;
      continue;
    }
    const pool = readPool(node, stem(context.file) + (nodes.length > 1 ? `#${index + 1}` : ""), file);
    if (!pool) continue;
    found = true;
    context.record(POOL, pool);
    recordNamed(node, pool, context);
    const forDask = (pool.engine ?? "dask") === "dask" && entryAt(node, "resources");
    if (!file.native && context.workerLayout === "auto" && forDask) context.record(UNEXPORTED_POOL, pool.at);
  }
  return found;
}

export function readWorkerFile(prepared: Documents, context: ReadContext): Outcome {
  const { file } = context;
  const { documents, anchored } = prepared;
  const yaml = context.parse(parseYaml);
  const native = whyNative(file, context.workerLayout);
  // To YAML, {{X}} has a mapping for a key, and it is gone before Dask loads the file.
  const inBraces = yaml.pyyamlFault && file.text.startsWith("{{", yaml.pyyamlFault.at.start - 1);
  const unparsed = yaml.fault ?? (inBraces ? undefined : yaml.pyyamlFault);
  const fault = unparsed ?? (native ? nativeFault({ ...yaml, documents }) : undefined);
  if (fault) return leaveGap(refuse(fault, "worker", context), { engine: null }, context);

  context.record(DUPLICATE_KEYS, native ? prepared.duplicates : ownDuplicates(prepared));
  const dropsResources = yaml.duplicates.some(
    ({ lost }) => lost.name === "resources" || findBlocks(lost.value, true).length > 0,
  );
  const hasPools = readDocuments(prepared, { context, native, anchored, dropsResources });
  if (!hasPools) return { kind: "dask-config" };
  return native ? { kind: "worker" } : { kind: "worker", validated: true };
}
