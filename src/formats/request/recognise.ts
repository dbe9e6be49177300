import { REQUEST_KEYS } from "../../generated/request-schema.js";
import type { SourceFile } from "../../model/source.js";
import { looksLikeTriplet } from "../../model/triplet.js";
import { entriesOf, type Entry, entryAt, itemsOf, type Node, nodeAt, scalarValue, stringAt } from "../../value/node.js";
import { hasForeignResources, isAmounts, isKnownKey, isNumberLike, isTypicalName } from "../evidence.js";
import { isNamedLikeRequests } from "../file-names.js";
import { type Likeness, likenessOf, membersOf, type Shape, strongest, type Weighing } from "../likeness.js";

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
    value.kind === "scalar" && (ALSO_IN_BARE_MAPS.includes(name) || !REQUEST_KEYS.includes(name));
  return entries.length > 0 && entries.every(isResource);
}

/** How surely an entry asks for resources: 2 is something that only a request has. */
function weight({ name, value, unknown }: Entry): number {
  if (looksLikeTriplet(name)) return value.kind === "scalar" ? 2 : 0;
  if (name === "cpu" || name === "memory") return unknown || typeof scalarValue(value) === "number" ? 1 : 0;
  if (name === "bundles") return itemsOf(value).some(isAmounts) ? 1 : 0;
  if (name === "conf") return entriesOf(value).some((setting) => setting.name.startsWith("spark.")) ? 1 : 0;
  if (value.kind !== "mapping") return 0;
  if (SPARK_KEYS.includes(name)) {
    return value.entries.filter((field) => SPARK_FIELD.test(field.name)).length * 2 >= Math.max(1, value.entries.length)
      ? 1
      : 0;
  }
  if (!isKnownKey(name, AMOUNT_KEYS) || !isAmounts(value)) return 0;
  return value.entries.some((resource) => looksLikeTriplet(resource.name)) ? 2 : 1;
}

function isRequest(node: Node, listed: boolean, explicit: boolean): boolean {
  const entries = entriesOf(node).filter((entry) => !isAnnotation(entry));
  const evidence = entries.reduce((most, entry) => Math.max(most, weight(entry)), 0);
  if (entriesOf(node).length === 0 || entryAt(node, "apiVersion") || hasForeignResources(nodeAt(node, "resources")))
    return false;
  if (isBare(node)) {
    const numbers = entries.filter(({ value, unknown }) => unknown ?? isNumberLike(value)).length;
    const typical = entries.some(({ name }) => isTypicalName(name) || name === "cpu" || name === "memory");
    return (
      evidence === 2 ||
      (explicit && (typical || numbers * 2 >= entries.length)) ||
      (listed && typical && numbers === entries.length)
    );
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
    if (isKnownKey(name, ["requests"])) return value.kind !== "scalar";
    return (
      /^(reqs?|(\w+_)?(jobs?|tasks|requests)|workloads)$/i.test(name) &&
      [value, ...membersOf(value)].some((one) => entriesOf(one).some(weight))
    );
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
export function requestLikeness(root: Node, weighing: Weighing, explicit: boolean): Likeness {
  if (isRequestDocument(root, explicit)) return "ours";
  const list = requestList(root);
  const named = weighing.named || list?.name === "requests";
  const ofEach = (nodes: readonly Node[]): Likeness =>
    strongest(nodes.map((node) => likenessOf(node, REQUEST, { ...weighing, named })));
  let likeness: Likeness;
  if (list) {
    // A Kubernetes `requests` is a mapping of amounts.
    const single = entriesOf(list.value).some(({ value }) => value.kind !== "scalar") ? [list.value] : [];
    const members = [...single, ...membersOf(list.value)];
    likeness = members.some((member) => isRequest(member, false, false)) ? "ours" : ofEach(members);
    const others = entriesOf(root).filter(
      (entry) => entry !== list && !isAnnotation(entry) && !weighing.anchored.has(entry.value),
    );
    if (likeness && others.length > 0) likeness = others.length > 2 ? undefined : "may";
  } else if (root.kind === "sequence") likeness = ofEach(root.items);
  else {
    // Requests under a key that says nothing, or each under its own name.
    const holders = [root, ...(entriesOf(root).length === 1 ? entriesOf(root).map(({ value }) => value) : [])];
    likeness = strongest([ofEach([root]), ofEach(holders.flatMap(membersOf)) === "ours" ? "may" : undefined]);
  }
  return likeness && explicit ? "ours" : likeness;
}

/** Whether a file that does not parse looks like a request file, by its name or by its keys. */
export function isBrokenRequestFile(file: SourceFile): boolean {
  const head = file.text.slice(0, 20_000);
  const keys = Array.from(
    head.matchAll(/(?:^|[\s{,])["'“”]?([\w$][\w$/.*+-]{0,60})["'“”]?[ \t]*:/g),
    (match) => match[1] ?? "",
  );
  const ours = keys.filter(
    (key) => key === "requests" || REQUEST_KEYS.includes(key) || isTypicalName(key) || SPARK_FIELD.test(key),
  );
  if (keys.length === 0) return /(^|[/.])requests\.json$/i.test(file.path);
  const asks = ours.some((key) => key !== "name" && key !== "$schema" && key !== "task");
  if (!asks || keys.includes("apiVersion") || keys.includes("limits") || keys.includes("url")) return false;
  const amounts =
    /(?:esources["'“”]?\s*:\s*\{?\s*["'“”]?[\w/.*+-]+|cpu|memory|cores|count|HBM)["'“”]?\s*:?\s*["'“”]?[\d.{$]/.test(
      head,
    );
  return ours.length * 2 >= keys.length && (amounts || isNamedLikeRequests(file) || keys[0] === "requests");
}
