// The body of a Livy session request, as a notebook's `%%configure` cell gives it.
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../carriers/topics.js";
import { stem } from "../../../model/source.js";
import { parseJson } from "../../../syntax/json.js";
import { entriesOf, nodeAt, stringAt } from "../../../value/node.js";
import { isResourceKey, KEY, meantKey } from "../settings/keys.js";
import { SUBMISSION } from "../topics.js";
import { settingsIn, writtenAs } from "./settings.js";

/** Livy lays these over `conf`. */
const FIELDS: ReadonlyMap<string, string> = new Map([
  ["driverMemory", KEY.driverHeap],
  ["driverCores", "spark.driver.cores"],
  ["executorMemory", KEY.heap],
  ["executorCores", KEY.cores],
  ["numExecutors", KEY.instances],
]);

export function read(context: ReadContext): Outcome {
  const parsed = context.parse(parseJson);
  if (parsed.fault) return { skipped: `its %%configure cell is not JSON: ${parsed.fault.message}` };
  const { root, duplicates } = parsed;
  const fields = entriesOf(root).flatMap(({ name, key: keyAt, value }) => {
    const key = FIELDS.get(name);
    return key ? { ...writtenAs(value), key, name, keyAt } : [];
  });
  const settings = [...settingsIn(nodeAt(root, "conf")), ...fields];
  const first = settings.find(({ key }) => isResourceKey(key) || meantKey(key));
  if (!first) return undefined;
  context.record(DUPLICATE_KEYS, duplicates);
  context.record(SUBMISSION, {
    name: stringAt(root, "name") || stem(context.file),
    at: first.keyAt,
    layers: [{ settings }],
    scope: "partial",
  });
  return { kind: "livy" };
}
