// Reads a request file, and each request in it with its engine's dialect.
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { REQUEST_KEYS, validateRequest, validateRequestList } from "../../generated/request-schema.js";
import type { LabelRequirement } from "../../model/constraints.js";
import { REQUEST } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { invalid, type PoolChoice, type Request, STRATEGIES } from "../../model/request.js";
import { stem } from "../../model/source.js";
import { SUPPRESSION } from "../../model/suppression.js";
import { looksLikeTriplet } from "../../model/triplet.js";
import { quote } from "../../model/wording.js";
import { schemaProblems, startOf, type StrayKey } from "../../syntax/schema.js";
import { holdsPlaceholder } from "../../syntax/template.js";
import {
  describe,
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
} from "../../value/node.js";
import { parseOwnDuration } from "../amounts.js";
import { recordNamed } from "../names.js";
import {
  checkMisplacedKeys,
  type Documents,
  mayHoldPlaceholders,
  ownDuplicates,
  strayKeyHelp,
  unknownKeyHelp,
} from "../prepare.js";
import { NUMBER, SCHEMA_FAULTS } from "../topics.js";
import type { RequestDialect, RequestEntry } from "./dialect.js";
import { AMOUNT_KEYS, isAnnotation, isBare, requestList } from "./recognise.js";

/** The pools that a request names, and the labels that it selects. */
function readChoice(request: Mapping): PoolChoice | undefined {
  const pool = nodeAt(request, "pool");
  const pools = (pool?.kind === "scalar" ? [pool] : itemsOf(pool)).flatMap((at) => {
    const value = scalarValue(at);
    return typeof value === "string" ? { value, at } : [];
  });
  const selector = entriesOf(nodeAt(request, "selector")).map(({ name, key, value }): LabelRequirement => {
    return { key: name, operator: "In", values: [String(scalarValue(value))], at: key };
  });
  return pools.length + selector.length > 0 ? { pools, selector } : undefined;
}

/** A key of another engine would be dropped in silence. */
function foreignKeys(node: Mapping, dialect: RequestDialect, dialects: readonly RequestDialect[]): Problem[] {
  return node.entries.flatMap(({ name, key }) => {
    const owner = dialect.keys.includes(name) ? undefined : dialects.find(({ keys }) => keys.includes(name));
    if (!owner) return [];
    const message = `${quote(name)} is not read in a request for ${quote(dialect.engine)}`;
    return {
      at: key,
      message,
      help: `it is a key of ${quote(owner.engine)} requests; give each engine a request of its own`,
    };
  });
}

const strayInRequest: StrayKey = (entry, isRoot, known) => {
  const home = looksLikeTriplet(entry.name) ? "custom_resources" : "resources";
  return isRoot ? strayKeyHelp(entry, known, home) : unknownKeyHelp(entry, known);
};

function readEntry(node: Mapping, defaultName: string): RequestEntry {
  const bare = isBare(node);
  const named = nodeAt(node, "name");
  // A name that came through an alias is written somewhere else.
  const at = named && named.start >= node.start && named.end > named.start ? named : startOf(node);
  const own = bare ? { ...node, entries: node.entries.filter((entry) => !isAnnotation(entry)) } : node;
  return { node: own, bare, name: stringAt(node, "name") ?? defaultName, at };
}

/** Reads one request of a request file. The last dialect takes whatever no other claims. */
export async function readRequest(
  node: Node,
  defaultName: string,
  dialects: readonly RequestDialect[],
  context: ReadContext,
): Promise<Request | undefined> {
  if (node.kind !== "mapping") {
    const help = `write it like {"name": "train", "resources": {"gpu": 1}}`;
    const message = `a request must be a mapping, but it is ${describe(node)}`;
    context.record(SCHEMA_FAULTS, [{ at: startOf(node), message, help }]);
    return undefined;
  }
  const entry = readEntry(node, defaultName);
  const stated = stringAt(node, "engine");
  const dialect = dialects.find(({ engine }) => engine === stated) ?? dialects.find(({ claims }) => claims(entry));
  if (!dialect) return undefined;
  for (const rule of itemsOf(nodeAt(node, "ignore"))) {
    if (rule.kind === "scalar" && typeof rule.value === "string")
      context.record(SUPPRESSION, { rule: rule.value, at: rule, within: node });
  }
  const shaped = entry.bare ? { ...node, entries: node.entries.filter(isAnnotation) } : node;
  const problems = schemaProblems(validateRequest, shaped, "a request", strayInRequest);
  const faults = problems.length > 0 ? problems : foreignKeys(shaped, dialect, dialects);
  if (faults.length > 0) context.record(SCHEMA_FAULTS, faults);
  const count = nodeAt(node, "replicas");
  if (count) context.record(NUMBER, count);
  const replicas = numberAt(node, "replicas") ?? 1;
  const strategy = STRATEGIES.find((candidate) => candidate === stringAt(node, "strategy"));
  const read = await dialect.load();
  const body = read(entry, context);
  return {
    name: entry.name,
    at: entry.at,
    engine: dialect.engine,
    replicas: Number.isInteger(replicas) && replicas >= 0 ? replicas : 1,
    // A resource group's strategy binds its bundles, not its replicas.
    gang: scalarValue(nodeAt(node, "gang")) === true || (!entryAt(node, "bundles") && strategy?.startsWith("STRICT")),
    strategy,
    startSeconds: parseOwnDuration(scalarValue(nodeAt(node, "at"))),
    durationSeconds: parseOwnDuration(scalarValue(nodeAt(node, "duration"))),
    choice: readChoice(node),
    ...body,
    ...(faults.length > 0 && { settled: invalid("it does not match the request schema") }),
  };
}

function requestNodes(root: Node, { anchored }: Documents, context: ReadContext): readonly Node[] {
  if (root.kind === "sequence") {
    const help = `put "requests:" on a line above the list`;
    const problem = { at: startOf(root), message: `in YAML, a list of requests stands under "requests"`, help };
    if (context.format !== "json") context.record(SCHEMA_FAULTS, [problem]);
    return root.items;
  }
  const list = requestList(root);
  if (!list || list.value.kind === "unknown") return [root];
  const problems = schemaProblems(validateRequestList, root, "the file", (entry, _, known) => {
    if (entry === list) return `write "requests"${list.value.kind === "sequence" ? "" : ", with a list under it"}`;
    return anchored.has(entry.value) ? null : unknownKeyHelp(entry, known);
  });
  context.record(SCHEMA_FAULTS, problems);
  return itemsOf(list.value);
}

/** Placeholders in these leave the verdict on one copy as it is, or are dealt with by the engine's own reader. */
const HARMLESS = /^(name|description|replicas|at|duration|ignore|cpu|memory|x-.*)$/;

/**
 * Takes out the entries whose placeholders stand for more than an amount, such as a resource's name or a whole block.
 * `taken` gets them.
 */
function withoutUnread(node: Node, taken: Entry[], isRequest: boolean): Node {
  if (node.kind === "scalar" || node.kind === "unknown") return node;
  if (node.kind === "sequence") return { ...node, items: node.items.map((item) => withoutUnread(item, taken, false)) };
  const entries = node.entries.flatMap((entry) => {
    const { name, value } = entry;
    if (value.kind !== "unknown")
      return name.startsWith("x-") ? entry : { ...entry, value: withoutUnread(value, taken, false) };
    const isBlock =
      name === "resources" ||
      (isRequest && !HARMLESS.test(name) && (REQUEST_KEYS.includes(name) || name === "requests"));
    if (!isBlock && !holdsPlaceholder(name)) return entry;
    taken.push(entry);
    return [];
  });
  return { ...node, entries };
}

/** A request of which some entries could not be read fits no pool for certain. */
function withUnread(request: Request, [first]: readonly Entry[]): Request {
  if (!first || request.settled) return request;
  return { ...request, settled: { verdict: "unknown", reasons: [`${quote(first.name)} is or holds a placeholder`] } };
}

export async function readRequestFile(
  parsed: Documents,
  dialects: readonly RequestDialect[],
  context: ReadContext,
): Promise<Outcome> {
  context.record(DUPLICATE_KEYS, ownDuplicates(parsed));
  const isTemplated = mayHoldPlaceholders(context.file);
  const nodes = parsed.documents.flatMap((root) => requestNodes(root, parsed, context));
  for (const [index, node] of nodes.entries()) {
    const unread: Entry[] = [];
    const name = stem(context.file) + (nodes.length > 1 ? `#${index + 1}` : "");
    const request = await readRequest(isTemplated ? withoutUnread(node, unread, true) : node, name, dialects, context);
    if (request) context.record(REQUEST, withUnread(request, unread));
    if (!request || node.kind !== "mapping") continue;
    recordNamed(node, request, context);
    for (const key of AMOUNT_KEYS) checkMisplacedKeys(node, nodeAt(node, key), context);
  }
  return { kind: "request" };
}
