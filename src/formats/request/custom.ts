// The requests that the config's `customRequests` names in a project's own YAML or JSON.
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { refuse } from "../../carriers/unreadable.js";
import { report, REQUEST } from "../../model/fact.js";
import { markIndirect } from "../../model/indirect.js";
import type { CustomRequests } from "../../model/request.js";
import { type Located, spanOf, stem } from "../../model/source.js";
import { isSlip } from "../../model/spelling.js";
import { quote } from "../../model/wording.js";
import { parseDocuments } from "../../syntax/document.js";
import { startOf } from "../../syntax/schema.js";
import {
  entriesOf,
  type Entry,
  itemsOf,
  mappingOf,
  type Node,
  nodeAt,
  scalarOf,
  scalarValue,
  unknownAt,
} from "../../value/node.js";
import { isUnfilled } from "../prepare.js";
import type { RequestDialect } from "./dialect.js";
import { readRequest } from "./request.js";

/** The place that a path leads to. An item of a list, or a whole document, has no key. */
interface Place extends Partial<Entry> {
  readonly value: Node;
}

/** Follows a dotted path, in which `*` is every key or item. A key may have dots of its own. */
export function follow(place: Place, path: string): Place[] {
  if (path === "") return [place];
  const restAfter = (step: string): string[] =>
    [step, "*"].flatMap((one) => (`${path}.`.startsWith(`${one}.`) ? path.slice(one.length + 1) : [])).slice(0, 1);
  const inside: Place[] = [...entriesOf(place.value), ...itemsOf(place.value).map((value) => ({ value }))];
  return inside.flatMap((one, index) => restAfter(one.name ?? String(index)).flatMap((rest) => follow(one, rest)));
}

export function findRequests(documents: readonly Node[], { at }: CustomRequests): Place[] {
  return documents.flatMap((value) => follow({ value }, at.value)).filter(({ value }) => value.kind === "mapping");
}

/** The entry that a request file would have for one amount. The project's own code may convert a quoted number. */
function readAmount(request: Place, name: string, path: Located<string>, context: ReadContext): Entry[] {
  const [found] = follow(request, path.value);
  const slip = found ? undefined : entriesOf(request.value).find((entry) => isSlip(entry.name, path.value));
  if (slip)
    report(context, "custom-request-path", {
      at: slip.key,
      message: `this request has no ${quote(path.value)}, so its ${quote(name)} is not checked`,
      help: `did you mean ${quote(path.value)}?`,
    });
  const written = scalarValue(found?.value);
  if (!found || written === null) return [];
  const entry = { name, key: scalarOf(found.key ?? found.value, name), value: found.value };
  // The resource is named in the config, so no fix may put another name here.
  markIndirect(entry.key);
  if (isUnfilled(entry)) return [{ ...entry, value: unknownAt(entry.value, "it is filled in later") }];
  const isQuoted = typeof written === "string" && /^\d+(\.\d+)?$/.test(written);
  return [isQuoted ? { ...entry, value: scalarOf(entry.value, Number(written)) } : entry];
}

/** A request as a request file would have it, with each part standing where the project writes it. */
function translate(place: Place, custom: CustomRequests, amountsKey: string, context: ReadContext): Node {
  const own = nodeAt(place.value, "name");
  const named = own?.kind === "scalar" ? own : place.key;
  const at = named ?? startOf(place.value);
  const field = (name: string, value: Node): Entry => ({ name, key: scalarOf(at, name), value });
  const amounts = [...custom.resources]
    .flatMap(([name, path]) => readAmount(place, name, path, context))
    .filter(({ value }) => scalarValue(value) !== 0);
  const entries = [
    ...(named ? [field("name", scalarOf(named, String(named.value)))] : []),
    field("engine", scalarOf(at, custom.engine)),
    field(amountsKey, mappingOf(at, amounts, [])),
    ...(custom.replicas ? readAmount(place, "replicas", custom.replicas, context) : []),
  ];
  return mappingOf(spanOf(at.file, at.start, Math.max(at.end, place.value.end)), entries, []);
}

/** Undefined if the file has none of these requests. */
export async function readCustomRequests(
  all: readonly CustomRequests[],
  dialects: readonly RequestDialect[],
  context: ReadContext,
): Promise<Outcome> {
  const { documents, fault } = context.parse(parseDocuments);
  if (fault) return refuse(fault, "request", context);
  const found = all.flatMap((custom) => findRequests(documents, custom).map((place) => ({ custom, place })));
  for (const [index, { custom, place }] of found.entries()) {
    const amountsKey = dialects.find(({ engine }) => engine === custom.engine)?.amountsKey ?? "resources";
    const name = stem(context.file) + (found.length > 1 ? `#${index + 1}` : "");
    const request = await readRequest(translate(place, custom, amountsKey, context), name, dialects, context);
    if (request) context.record(REQUEST, request);
  }
  return found.length > 0 ? { kind: "request" } : undefined;
}
