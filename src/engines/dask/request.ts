// The `resources` of a Dask task, in a request file or a program.
import type { ReadContext } from "../../carriers/reader.js";
import { readAmount } from "../../formats/amounts.js";
import { recordName } from "../../formats/names.js";
import type { RequestBody, RequestEntry } from "../../formats/request/dialect.js";
import { invalid, type Need } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { looksLikeTriplet } from "../../model/triplet.js";
import { quote } from "../../model/wording.js";
import { entriesOf, explainUnknown, type Node, nodeAt, type Unknown } from "../../value/node.js";

export function readTask(resources: Node | undefined, at: Span, context: ReadContext): RequestBody {
  const needs: Need[] = [];
  const addUnknown = (subject: string, unknown: Unknown): number =>
    needs.push({ kind: "unknown", at: unknown, reason: explainUnknown(subject, unknown) });
  let settled: RequestBody["settled"];
  for (const entry of entriesOf(resources)) {
    const { name, key, value } = entry;
    if (resources?.kind === "mapping" && !looksLikeTriplet(name)) recordName(entry, resources, "request", context);
    // Whatever an unknown amount is, the worker has to declare the name.
    const amount = value.kind === "unknown" ? 0 : readAmount(entry, "request", context);
    if (amount === undefined) settled ??= invalid(`the amount of ${quote(name)} is unusable`);
    else needs.push({ kind: "named", name, amount, at: key });
    if (value.kind === "unknown") addUnknown(`its amount of ${quote(name)}`, value);
  }
  if (resources?.kind === "unknown") addUnknown("its resources", resources);
  if (resources?.kind === "mapping" && resources.open) addUnknown("some of its resources", resources.open);
  return { tasks: [{ at, needs, threaded: true }], settled };
}

export function readRequest({ node, bare, at }: RequestEntry, context: ReadContext): RequestBody {
  return readTask(bare ? node : nodeAt(node, "resources"), at, context);
}
