import type { ReadContext } from "../../../carriers/reader.js";
import { readAmount } from "../../../formats/amounts.js";
import { recordName } from "../../../formats/names.js";
import type { RequestBody, RequestEntry } from "../../../formats/request/dialect.js";
import { invalid, type Need } from "../../../model/request.js";
import type { Span } from "../../../model/source.js";
import { looksLikeTriplet } from "../../../model/triplet.js";
import { quote } from "../../../model/wording.js";
import { type Mapping, nodeAt } from "../../../value/node.js";

/** Reads the `resources` of one Dask task. `unread` are its further needs, whose amounts are not written out. */
export function readTask(
  resources: Mapping | undefined,
  at: Span,
  context: ReadContext,
  unread: readonly Need[] = [],
): RequestBody {
  const needs: Need[] = [];
  let settled: RequestBody["settled"];
  for (const entry of resources?.entries ?? []) {
    if (resources && !looksLikeTriplet(entry.name)) recordName(entry, resources, "request", context);
    if (entry.unknown) {
      const reason = `its amount of ${quote(entry.name)} cannot be read statically`;
      // Whatever the amount is, the worker has to declare the name.
      needs.push(
        { kind: "named", name: entry.name, amount: 0, at: entry.key },
        { kind: "unknown", at: entry.value, reason },
      );
      continue;
    }
    const amount = readAmount(entry, "request", context);
    if (amount === undefined) settled ??= invalid(`the amount of ${quote(entry.name)} is unusable`);
    else needs.push({ kind: "named", name: entry.name, amount, at: entry.key });
  }
  return { tasks: [{ at, needs: needs.concat(unread), threaded: true }], settled };
}

export function readRequest({ node, bare, at }: RequestEntry, context: ReadContext): RequestBody {
  const resources = bare ? node : nodeAt(node, "resources");
  return readTask(resources?.kind === "mapping" ? resources : undefined, at, context);
}
