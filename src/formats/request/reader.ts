import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { REQUEST_KEYS, validateRequestList } from "../../generated/request-schema.js";
import { REQUEST } from "../../model/fact.js";
import type { Request } from "../../model/request.js";
import { stem } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { schemaProblems, startOf } from "../../syntax/schema.js";
import { holdsPlaceholder } from "../../syntax/template.js";
import { type Entry, entryAt, itemsOf, type Node, nodeAt } from "../../value/node.js";
import { recordNamed } from "../names.js";
import { type Documents, mayHoldPlaceholders, ownDuplicates } from "../prepare.js";
import { unknownKeyHelp } from "../stray-keys.js";
import { REQUESTED_BLOCK, SCHEMA_FAULTS } from "../topics.js";
import type { RequestDialect } from "./dialect.js";
import { AMOUNT_KEYS, requestList } from "./recognise.js";
import { readRequest } from "./request.js";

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
    const request = await readRequest(
      isTemplated ? withoutUnread(node, unread, true) : node,
      stem(context.file) + (nodes.length > 1 ? `#${index + 1}` : ""),
      dialects,
      context,
    );
    if (request) context.record(REQUEST, withUnread(request, unread));
    if (!request || node.kind !== "mapping") continue;
    recordNamed(node, request, context);
    for (const key of AMOUNT_KEYS)
      if (entryAt(node, key)) context.record(REQUESTED_BLOCK, { root: node, resources: nodeAt(node, key) });
  }
  return { kind: "request" };
}
