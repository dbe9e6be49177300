import type { ReadContext } from "../../carriers/reader.js";
import { highest } from "../../model/lists.js";
import type { SourceFile } from "../../model/source.js";
import { looksLikeTriplet } from "../../model/triplet.js";
import { parseJson, parseJsonTemplate } from "../../syntax/json.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import { entriesOf, type Entry, entryAt, itemsOf, type Node, nodeAt, scalarValue, stringAt } from "../../value/node.js";
import { isNamedLikeJobs, isNamedLikeRequests, isNamedLikeWorkers } from "../detect.js";
import { hasForeignResources, isAmounts, isKnownKey, isLeaf, isTypicalName, mayBeNumber } from "../evidence.js";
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
import { mayHoldPlaceholders, type Parsed } from "../prepare.js";
import { poolList } from "../worker/recognise.js";
import { REQUEST_KEYS } from "../../generated/request-schema.js";

const ALSO_IN_BARE_MAPS = ["cpu", "memory", "description", "pool", "selector"];
export const AMOUNT_KEYS = ["resources", "custom_resources", "customResources"];
const SPARK_KEYS = ["executor", "task", "executorResources", "taskResources"];
const SPARK_FIELD = /^(cores|cpus|memory|memoryOverhead|offHeap|resources|gpu|fpga)$/;

/** Whether an entry of a bare map is about the request. With a number, `pool` and its like are resources. */
export function isAnnotation({ name, value }: Entry): boolean {
  if (/^(description|pool|selector)$/.test(name)) return typeof scalarValue(value) !== "number";
  return name === "$schema" || name === "ignore" || name.startsWith("x-");
}

/** Whether a request is nothing but its map of resources. */
export function isBare(node: Node): boolean {
  const entries = entriesOf(node).filter((entry) => !isAnnotation(entry));
  const isResource = ({ name, value }: Entry): boolean =>
    isLeaf(value) && (ALSO_IN_BARE_MAPS.includes(name) || !REQUEST_KEYS.includes(name));
  return entries.length > 0 && entries.every(isResource);
}

/** How surely an entry asks for resources: 2 is something that only a request has. */
function weight({ name, value }: Entry): number {
  if (looksLikeTriplet(name)) return isLeaf(value) ? 2 : 0;
  if (name === "cpu" || name === "memory")
    return value.kind === "unknown" || typeof scalarValue(value) === "number" ? 1 : 0;
  if (name === "bundles") return itemsOf(value).some(isAmounts) ? 1 : 0;
  if (name === "conf") return entriesOf(value).some((setting) => setting.name.startsWith("spark.")) ? 1 : 0;
  if (value.kind !== "mapping") return 0;
  const sizes = value.entries.filter((field) => SPARK_FIELD.test(field.name));
  if (SPARK_KEYS.includes(name)) return +(sizes.length * 2 >= Math.max(1, value.entries.length));
  if (!isKnownKey(name, AMOUNT_KEYS) || !isAmounts(value)) return 0;
  return value.entries.some((resource) => looksLikeTriplet(resource.name)) ? 2 : 1;
}

function isRequest(node: Node, listed: boolean, explicit: boolean): boolean {
  const entries = entriesOf(node).filter((entry) => !isAnnotation(entry));
  const evidence = highest(entries, weight);
  if (entriesOf(node).length === 0 || entryAt(node, "apiVersion") || hasForeignResources(nodeAt(node, "resources")))
    return false;
  if (isBare(node)) {
    const numbers = entries.filter(({ value }) => mayBeNumber(value)).length;
    const typical = entries.some(({ name }) => isTypicalName(name) || name === "cpu" || name === "memory");
    if (evidence === 2 || (explicit && (typical || numbers * 2 >= entries.length))) return true;
    return listed && typical && numbers === entries.length;
  }
  const foreign = entries.filter(({ name }) => !isKnownKey(name, REQUEST_KEYS) && !looksLikeTriplet(name)).length;
  const ours = entries.length - foreign;
  if (evidence === 2) return foreign <= ours + 1;
  if (explicit) return evidence > 0 ? foreign <= ours : foreign === 0;
  const typical = entriesOf(nodeAt(node, "resources")).some(({ name }) => isTypicalName(name));
  return evidence > 0 && (foreign === 0 || ((listed || typical) && foreign < ours));
}

/** The root key that holds a document's requests: `requests`, or what was written for it. */
export function requestList(root: Node): Entry | undefined {
  const isMeant = ({ name, value }: Entry): boolean => {
    if (name.startsWith("x-")) return false;
    if (isKnownKey(name, ["requests"])) return !isLeaf(value);
    const isNamedSo = /^(reqs?|(\w+_)?(jobs?|tasks|requests)|workloads)$/i.test(name);
    return isNamedSo && [value, ...membersOf(value)].some((one) => entriesOf(one).some(weight));
  };
  return entryAt(root, "requests") ?? (entriesOf(root).some(weight) ? undefined : entriesOf(root).find(isMeant));
}

/** `explicit`: the user named the file, so less evidence will do. */
function isRequestDocument(root: Node, explicit: boolean): boolean {
  if (stringAt(root, "$schema")?.endsWith("request.schema.json")) return true;
  const list = requestList(root);
  if (list && isKnownKey(list.name, ["requests"])) {
    const items = list.value.kind === "sequence" ? list.value.items : [list.value];
    if (items.some((item) => isRequest(item, true, explicit && list.value.kind === "sequence"))) return true;
    const alone = entriesOf(root).every(({ name }) => name === list.name || name === "$schema");
    return explicit && alone && !items.some((item) => entryAt(item, "url") ?? entryAt(item, "method"));
  }
  if (root.kind !== "sequence") return isRequest(root, false, explicit);
  return root.items.some((item) => isRequest(item, false, explicit));
}

const REQUEST: Shape = {
  keys: REQUEST_KEYS,
  telling: /^(gang|custom_resources|executorResources|taskResources)$/,
  asking: /^(cpu|memory|executor|bundles)$/,
};

/** How much a document looks like a request file. `explicit`: the user named the file, so a doubt is settled. */
function matchRequests(root: Node, matching: MatchContext, explicit: boolean): FileMatch {
  if (isRequestDocument(root, explicit)) return "ours";
  const list = requestList(root);
  const named = matching.named || list?.name === "requests";
  const ofEach = (nodes: readonly Node[]): FileMatch => matchAny(nodes, REQUEST, { ...matching, named });
  let match: FileMatch;
  if (list) {
    // A Kubernetes `requests` is a mapping of amounts.
    const single = entriesOf(list.value).some(({ value }) => !isLeaf(value)) ? [list.value] : [];
    const members = [...single, ...membersOf(list.value)];
    match = members.some((member) => isRequest(member, false, false)) ? "ours" : ofEach(members);
    const others = entriesOf(root).filter(
      (entry) => entry !== list && !isAnnotation(entry) && !matching.anchored.has(entry.value),
    );
    if (match && others.length > 0) match = others.length > 2 ? undefined : "may";
  } else if (root.kind === "sequence") match = ofEach(root.items);
  else match = matchUnlisted(root, REQUEST, matching);
  return match && explicit ? "ours" : match;
}

const BROKEN_AMOUNT =
  /(?:esources["'“”]?\s*:\s*\{?\s*["'“”]?[\w/.*+-]+|cpu|memory|cores|count|HBM)["'“”]?\s*:?\s*["'“”]?[\d.{$]/;

/** Whether a file that does not parse looks like a request file, by its name or by its keys. */
function isBrokenRequestFile(file: SourceFile): boolean {
  const head = file.text.slice(0, 20_000);
  const keys = head.match(/(?<=(?:^|[\s{,])["'“”]?)[\w$][\w$/.*+-]{0,60}(?=["'“”]?[ \t]*:)/g) ?? ([] as string[]);
  const ours = keys.filter(
    (key) => key === "requests" || REQUEST_KEYS.includes(key) || isTypicalName(key) || SPARK_FIELD.test(key),
  );
  if (keys.length === 0) return /(^|[/.])requests\.json$/i.test(file.path);
  const asks = ours.some((key) => key !== "name" && key !== "$schema" && key !== "task");
  if (!asks || keys.includes("apiVersion") || keys.includes("limits") || keys.includes("url")) return false;
  const amounts = BROKEN_AMOUNT.test(head);
  return ours.length * 2 >= keys.length && (amounts || isNamedLikeRequests(file) || keys[0] === "requests");
}

/** In YAML, whatever stands under no list of requests is a pool. */
function mayHoldList(root: Node, walked: boolean): boolean {
  if (root.kind === "sequence") return isNamedLikeJobs(root.file) && !isNamedLikeWorkers(root.file);
  const list = requestList(root);
  // A Kubernetes `requests: {cpu: 1}` is a mapping of amounts.
  return (
    !!list && (!walked || list.value.kind === "sequence" || entriesOf(list.value).some(({ value }) => !isLeaf(value)))
  );
}

const POOL_PLACE = /(^|\/)(workers?|pools?)(\/[^/]+|\.json)$/i;
const JSON_WORKERS = "it looks like a worker file, and those are YAML; rename it to .yaml, which takes JSON as it is";

/** Whether a JSON document describes pools. */
function isPoolsInJson(root: Node, { named }: MatchContext, walked: boolean): boolean {
  const hasAmounts = (node: Node): boolean => isAmounts(nodeAt(node, "resources"));
  if (itemsOf(poolList(root)?.value).some(hasAmounts)) return true;
  return walked && !named && hasAmounts(root) && (POOL_PLACE.test(root.file.path) || !!entryAt(root, "nthreads"));
}

function parse(context: ReadContext): Parsed {
  if (context.format !== "json") return context.parse(parseYaml);
  const strict = context.parse(parseJson);
  const filled = strict.fault && mayHoldPlaceholders(context.file) ? parseJsonTemplate(context.file) : strict;
  if (filled.fault) return { documents: [], duplicates: [], anchored: new Set(), fault: filled.fault };
  return { documents: [filled.root], duplicates: filled.duplicates, anchored: new Set() };
}

export const REQUEST_FILE: Recogniser = {
  keys: [...REQUEST_KEYS, "requests"],
  isNamedSo: isNamedLikeJobs,
  parse,
  match(documents, matching, { format, walked }) {
    const isJson = format === "json";
    if (isJson && documents.some((root) => isPoolsInJson(root, matching, walked))) return { skipped: JSON_WORKERS };
    const roots = documents.filter((root) => isJson || mayHoldList(root, walked));
    return strongest(roots.map((root) => matchRequests(root, matching, !walked)));
  },
  matchBroken(matching, { file, format, walked }) {
    if (format !== "json" && !/^\W{0,3}requests\b/m.test(file.text)) return undefined;
    return !walked || isBrokenRequestFile(file) ? "ours" : matchBrokenText(file, matching);
  },
};
