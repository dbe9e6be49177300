import { POOL_KEYS } from "../../generated/worker-schema.js";
import type { SourceFile } from "../../model/source.js";
import { looksLikeTriplet } from "../../model/triplet.js";
import { isTemplate } from "../../syntax/template.js";
import { marginKeys, parseYaml } from "../../syntax/yaml/parse.js";
import {
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  type Node,
  nodeAt,
  numberAt,
  scalarValue,
  stringAt,
} from "../../value/node.js";
import { isNamedLikeWorkers, isOtherToolsName } from "../detect.js";
import {
  FOREIGN_KEY,
  hasForeignResources,
  hasOtherToolsResources,
  isAmounts,
  isKnownKey,
  isLeaf,
  isTypicalName,
} from "../evidence.js";
import {
  type FileMatch,
  matchAny,
  matchBrokenText,
  type MatchContext,
  matchUnlisted,
  membersOf,
  type Recogniser,
  type Shape,
  strongest,
} from "../match.js";
import { findBlocks, namesResources, THRESHOLDS } from "./blocks.js";
import { hostOf, PARTITION_KEYS } from "./host.js";
import { daskDirectory, hasDaskName, whyNative } from "./layout.js";

/** Other tools have a `host` and a `partition` too, so a host's keys speak for a file only beside one of our hosts. */
const OWN_KEYS = POOL_KEYS.filter((key) => !["host", "taints", ...PARTITION_KEYS].includes(key));
const ROOT_KEYS = [...OWN_KEYS, "workers", "scheduler"];
const NEUTRAL_KEYS = ["description", "labels", "cost", "taints"];
const DISTRIBUTED_SECTION =
  /^(workers?|scheduler|nanny|client|deploy|adaptive|comm|diagnostics|dashboard|admin|rmm|p2p)$/i;
/** Root keys of Dask's config that other tools use too, so they count only in a file with one of Dask's names. */
const DASK_SECTION =
  /^(distributed|array|dataframe|optimization|tokenize|temporary[-_]directory|gateway|labextension|allowed-failures|logging)$/;

/** Whether a document holds settings that only Dask has. */
export function isDaskConfig(root: Node): boolean {
  if (!entriesOf(root).some(({ name }) => name === "jobqueue" || name.startsWith("distributed"))) return false;
  const sections = entriesOf(nodeAt(root, "distributed"));
  return (
    sections.some(({ name, value }) => DISTRIBUTED_SECTION.test(name) && value.kind === "mapping") ||
    (sections.length > 0 && numberAt(root, "distributed", "version") === 2) ||
    nodeAt(root, "jobqueue")?.kind === "mapping" ||
    entriesOf(root).some(({ name }) => /^distributed\.(worker|scheduler)/.test(name))
  );
}

/** Whether a document is a config that Dask would load from this path. */
function isLoadedByDask(root: Node, explicit: boolean): boolean {
  if (daskDirectory(root.file)) return true;
  if (!hasDaskName(root.file)) return false;
  const keys = entriesOf(root).map(({ name }) => name);
  return (explicit || keys.some((key) => DASK_SECTION.test(key))) && !keys.some((key) => FOREIGN_KEY.test(key));
}

/** `resources` is all that speaks for the file, and what it holds is not what a pool would. */
function isUnsigned(node: Node): boolean {
  const resources = nodeAt(node, "resources");
  if (entryAt(node, "nthreads") || entryAt(node, "replicas") || isNamedLikeWorkers(node.file)) return false;
  const amounts = entriesOf(resources);
  const hasText = amounts.some(({ value }) => value.kind !== "unknown" && typeof scalarValue(value) !== "number");
  if (hasOtherToolsResources(resources))
    return hasText || /(^|[/_.-])(config|cluster|profiles?)[/_.-]/i.test(node.file.projectPath);
  return hasText && entriesOf(node).length === 1 && !amounts.some(({ name }) => isTypicalName(name));
}

/** Other tools have a `machine` too, so its value must look like a cloud's type, or the file's name say what it is. */
function namesMachine(node: Node): boolean {
  const type = stringAt(node, "machine");
  const isCloudType = /^([a-z]\d[a-z-]*\.\w+|[a-z]\d[a-z]?-[a-z]+(-\w+)*|Standard_\w+)$/.test(type ?? "");
  return isCloudType || (type !== undefined && isNamedLikeWorkers(node.file));
}

function isPool(node: Node, anchored: ReadonlySet<Node>, explicit: boolean): boolean {
  const entries = entriesOf(node).filter(({ name }) => !NEUTRAL_KEYS.includes(name) && !name.startsWith("x-"));
  const resources = nodeAt(node, "resources");
  if (entries.length === 0 || entryAt(node, "apiVersion") || hasForeignResources(resources)) return false;
  if (hostOf(node) && (isAmounts(resources) || namesMachine(node))) return true;
  if (!explicit && isUnsigned(node)) return false;
  const foreign = entries.filter(
    ({ name, value }) => !isKnownKey(name, ROOT_KEYS) && !namesResources(name) && !anchored.has(value),
  );
  const ours = entries.length - foreign.length;
  const otherTool = isOtherToolsName(node.file) || foreign.some(({ name }) => FOREIGN_KEY.test(name));
  if (foreign.length === 0 && !otherTool && (explicit || isAmounts(resources) || namesMachine(node))) return true;

  const amounts = findBlocks(node, false)
    .map(({ entry }) => entry.value)
    .find(isAmounts);
  const names = entriesOf(amounts).map(({ name }) => name);
  const memory = nodeAt(node, "worker", "memory");
  const onlyOurs = !!entryAt(node, "nthreads") || Object.keys(THRESHOLDS).some((name) => entryAt(memory, name));
  if (names.some(looksLikeTriplet) || (amounts && onlyOurs && foreign.length <= ours)) return true;
  if (otherTool) return false;
  if (explicit) return !!amounts || (foreign.length <= ours && (onlyOurs || !!resources));
  const named = isNamedLikeWorkers(node.file);
  if (amounts)
    return foreign.length === 0 || (foreign.length <= ours && (named || (ours > 1 && names.some(isTypicalName))));
  if (foreign.length > 0) return false;
  return (
    (onlyOurs && (ours > 1 || named)) ||
    (named && (resources ? resources.kind !== "sequence" : !!entryAt(node, "replicas") && ours > 1))
  );
}

/** `explicit`: the user named the file, so less evidence will do. */
function isWorkerDocument(root: Node, anchored: ReadonlySet<Node>, explicit: boolean): boolean {
  if (root.kind === "sequence")
    return (
      (explicit || isNamedLikeWorkers(root.file)) && root.items.some((item) => isAmounts(nodeAt(item, "resources")))
    );
  const workers = nodeAt(root, "workers");
  if (workers && !isLeaf(workers) && !entryAt(root, "apiVersion")) {
    const pools = workers.kind === "mapping" ? workers.entries.map(({ value }) => value) : itemsOf(workers);
    const foreign = entriesOf(root).filter(({ name, value }) => !isKnownKey(name, ROOT_KEYS) && !anchored.has(value));
    if (foreign.length <= 1 && pools.some((pool) => isPool(pool, anchored, false))) return true;
    if (!explicit) return false;
  }
  return isPool(root, anchored, explicit);
}

const POOL: Shape = { keys: ROOT_KEYS, telling: /^(nthreads|adapt|max_replicas)$/ };

/** The root key that holds a document's pools: `workers`, or what was written for it. */
export function poolList(root: Node): Entry | undefined {
  if (entryAt(root, "resources") ?? entryAt(root, "distributed", "worker")) return undefined;
  const isMeant = ({ name, value }: Entry): boolean =>
    (/(pools?|workers?|nodes|groups|machines|hosts)$/i.test(name) || isKnownKey(name, ["workers"])) &&
    !name.startsWith("x-") &&
    membersOf(value).some((member) => entryAt(member, "resources"));
  return entryAt(root, "workers") ?? entriesOf(root).find(isMeant);
}

/** How much a document looks like a worker file. `explicit`: the user named the file, so a doubt is settled. */
function matchPools(root: Node, matching: MatchContext, explicit: boolean): FileMatch {
  const { anchored, named } = matching;
  if (isWorkerDocument(root, anchored, explicit)) return "ours";
  if (isOtherToolsName(root.file)) return undefined;
  const list = poolList(root);
  let match = list ? undefined : matchUnlisted(root, POOL, matching);
  if (list) {
    const others = entriesOf(root).filter(
      (one) => one !== list && !isKnownKey(one.name, ROOT_KEYS) && !anchored.has(one.value),
    );
    // A list that has lost its dash is its one pool.
    const pools = matchAny([...membersOf(list.value), list.value], POOL, matching);
    // An amount that has lost all its indent stands beside the list.
    match = (others.length > 3 ? undefined : pools) ?? (matchAny([root], POOL, matching) && "may");
    // Many tools have nodes and groups.
    const isNamedSo = named || /pool|worker/i.test(list.name) || isKnownKey(list.name, ["workers"]);
    if (match && (others.length > 0 || !isNamedSo)) match = "may";
  }
  return match && explicit ? "ours" : match;
}

/** Whether a file that does not parse looks like a worker file or a Dask config, by its name or by its keys. */
function isBrokenWorkerFile(file: SourceFile): boolean {
  if (daskDirectory(file)) return true;
  const keys = marginKeys(file);
  if (isOtherToolsName(file) || keys.some((key) => FOREIGN_KEY.test(key))) return false;
  if (/^[ \t]+(limits|requests|repositories):/m.test(file.text) && !keys.includes("distributed")) return false;
  const ours = keys.filter((key) => isKnownKey(key, ROOT_KEYS) || namesResources(key) || key === "jobqueue");
  if (hasDaskName(file) || isNamedLikeWorkers(file)) {
    return ours.length * 2 >= keys.length || keys.includes("distributed") || keys.includes("jobqueue");
  }
  if (/^distributed:\s+(worker|scheduler|version):/m.test(file.text) || keys.includes("jobqueue")) return true;
  const amounts =
    /resources["']?:?(?:[ \t]*#.{0,200})?[\s{[-]{1,200}["']?[\w/.-]{1,80}["']?[ \t:=]{0,80}[[{"'$]{0,4}[\d{]/.test(
      file.text.replace(/^[<=>]{7}.*/gm, ""),
    );
  const others = keys.filter((key) => !ours.includes(key) && !isTypicalName(key));
  const hasResources = ours.length > 0 || /^resources\s/m.test(file.text);
  return ours.length >= others.length * 2 && (keys.includes("nthreads") || (hasResources && amounts));
}

export const WORKER_FILE: Recogniser = {
  keys: [...POOL_KEYS, "workers"],
  isNamedSo: isNamedLikeWorkers,
  parse: (context) => context.parse(parseYaml),
  match(documents, matching, { file, walked, workerLayout }) {
    if (documents.length === 0)
      return whyNative(file, workerLayout) && (!walked || daskDirectory(file)) ? "ours" : undefined;
    const matches = documents.map((root) =>
      isDaskConfig(root) || isLoadedByDask(root, !walked) ? "ours" : matchPools(root, matching, !walked),
    );
    // In another syntax, such as `gpu = 2`, the whole file is one text to YAML.
    const isText = !matches.includes("ours") && matching.named && documents[0]?.kind === "scalar";
    return isText ? matchBrokenText(file, matching) : strongest(matches);
  },
  matchBroken(matching, { file, walked }) {
    if (!walked || isBrokenWorkerFile(file)) return "ours";
    const mayBeOurs = /^(\W{0,8}resources\b|workers:)/m.test(file.text) && !isOtherToolsName(file) && !isTemplate(file);
    return mayBeOurs ? matchBrokenText(file, matching) : undefined;
  },
};
