import { readAmount } from "../../../../formats/amounts.js";
import { recordName } from "../../../../formats/names.js";
import type { Offer, Pool } from "../../../../model/pool.js";
import type { Expression } from "../../../../syntax/python/module.js";
import { dictOf, type LiteralDict, valueOf } from "../../../../syntax/python/values.js";
import { scalarValue } from "../../../../value/node.js";
import type { DaskProgram } from "./program.js";

type WorkerOffers = Pick<Pool, "resources" | "unknownResources">;

export function offersIn({ mapping, unknown, open }: LiteralDict, { context }: DaskProgram): WorkerOffers {
  const resources = new Map<string, Offer>();
  for (const entry of mapping.entries) {
    recordName(entry, mapping, "worker", context);
    // Python compares a boolean or a negative number, and fails on anything else.
    const comparable = /^(number|boolean)$/.test(typeof scalarValue(entry.value));
    const amount = readAmount(entry, "worker", context) ?? (comparable ? "unusable" : "poisonous");
    resources.set(entry.name, { amount, at: entry.key });
  }
  for (const { key } of unknown) {
    recordName({ name: String(key.value), key }, mapping, "worker", context);
    resources.set(String(key.value), { amount: "unknown", at: key });
  }
  return { resources, ...(open && { unknownResources: "some of its resources cannot be read statically" }) };
}

/** What a worker's `resources` gives it. Undefined for None, which leaves that to the configuration. */
export function readOffers(resources: Expression, program: DaskProgram): WorkerOffers | undefined {
  const dict = dictOf(program.module, resources);
  if (dict) return offersIn(dict, program);
  const value = valueOf(program.module, resources);
  if (value.kind === "scalar" && value.value === null) return undefined;
  return { resources: new Map(), unknownResources: "its resources cannot be read statically" };
}
