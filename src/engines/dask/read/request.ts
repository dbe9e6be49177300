import type { ReadContext } from "../../../carriers/reader.js";
import { readAmount } from "../../../formats/amounts.js";
import { recordName } from "../../../formats/names.js";
import type { RequestBody, RequestEntry } from "../../../formats/request/dialect.js";
import { invalid, type Need } from "../../../model/request.js";
import type { Span } from "../../../model/source.js";
import { looksLikeTriplet } from "../../../model/triplet.js";
import { quote } from "../../../model/wording.js";
import { explainUnknown, type Mapping, nodeAt } from "../../../value/node.js";

/** Reads the `resources` of one Dask task. */
export function readTask(resources: Mapping | undefined, at: Span, context: ReadContext): RequestBody {
  const needs: Need[] = [];
  let settled: RequestBody["settled"];
  for (const entry of resources?.entries ?? []) {
    if (resources && !looksLikeTriplet(entry.name)) recordName(entry, resources, "request", context);
    if (entry.value.kind === "unknown") {
      const subject = `its amount of ${quote(entry.name)}`;
      const reason =
        entry.value.kind === "unknown" ? explainUnknown(subject, entry.value) : `${subject} cannot be read statically`;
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
  const open = resources?.open;
  if (open) needs.push({ kind: "unknown", at: open, reason: explainUnknown("some of its resources", open) });
  return { tasks: [{ at, needs, threaded: true }], settled };
}

export function readRequest({ node, bare, at }: RequestEntry, context: ReadContext): RequestBody {
  const resources = bare ? node : nodeAt(node, "resources");
  return readTask(resources?.kind === "mapping" ? resources : undefined, at, context);
}
