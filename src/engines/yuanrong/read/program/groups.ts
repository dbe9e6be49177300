import type { ReadContext } from "../../../../carriers/reader.js";
import type { RequestBody } from "../../../../formats/request/dialect.js";
import { type Need, STRATEGIES } from "../../../../model/request.js";
import type { Call, Expression, Module } from "../../../../syntax/python/module.js";
import { resolve } from "../../../../syntax/python/names.js";
import { argumentOf, itemsOf, valueOf } from "../../../../syntax/python/values.js";
import { makeRequestBody, readDemand, splitHost, type TaskNeeds } from "../../demand.js";
import { STRATEGY } from "../../topics.js";
import { literalOf, mapOf } from "./maps.js";

const MOST_REPEATED_BUNDLES = 10_000;

/** One `create_resource_group(bundles, name, strategy)`. */
export interface ProgramGroup {
  readonly call: Call;
  readonly name: string | undefined;
  /** Undefined if their number is not known. A bundle that is repeated is the same object each time. */
  readonly bundles: readonly TaskNeeds[] | undefined;
  readonly body: RequestBody;
}

/** A list of bundles, or one that is multiplied, as in `[bundle] * 4`. */
function bundlesOf(module: Module, expression: Expression): { items: readonly Expression[]; times: unknown } {
  const origin = resolve(expression);
  const [list, count] = origin.kind === "operation" && origin.operator === "*" ? origin.operands : [];
  const items = itemsOf(module, list ?? origin);
  return items?.length ? { items, times: list ? literalOf(module, count) : 1 } : { items: [expression], times: 1 };
}

/** Undefined if it cannot be read. openYuanrong takes a name that it does not know for no strategy, which binds as little as PACK. */
function readStrategy(module: Module, call: Call, context: ReadContext): RequestBody["strategy"] {
  const written = argumentOf(module, call, "strategy", 2);
  if (!written) return "PACK";
  const at = valueOf(module, written);
  if (at.kind !== "scalar") return undefined;
  if (typeof at.value === "string") context.record(STRATEGY, { value: at.value, at });
  return STRATEGIES.find((known) => known === at.value) ?? "PACK";
}

export function readGroup(module: Module, call: Call, context: ReadContext): ProgramGroup | undefined {
  const written = argumentOf(module, call, "bundles", 0);
  if (!written) return undefined;
  const { items, times } = bundlesOf(module, written);
  const isList = items[0] !== written;
  const once = items.map((item): TaskNeeds => {
    const map = mapOf(module, item);
    return readDemand(splitHost(isList ? map : { ...map, entries: [], partial: true }, "bundle"), context);
  });
  const repeats = typeof times === "number" && Number.isInteger(times) && times > 0 ? times : Infinity;
  const isCounted = repeats === 1 || repeats * once.length <= MOST_REPEATED_BUNDLES;
  const bundles = isCounted ? Array.from({ length: repeats }, () => once).flat() : once;
  const strategy = readStrategy(module, call, context);
  const reason = isCounted ? "its strategy cannot be read" : "its number of bundles cannot be read";
  const doubt: Need[] = isCounted && strategy ? [] : [{ kind: "unknown", at: call, reason }];
  const given = literalOf(module, argumentOf(module, call, "name", 1));
  const name = typeof given === "string" && given !== "" ? given : undefined;
  const readings = bundles.map((reading) => ({ ...reading, needs: [...reading.needs, ...doubt] }));
  const body = { ...makeRequestBody(readings), bundled: true, strategy, ...(name && { name }) };
  return { call, name, bundles: isCounted && isList ? bundles : undefined, body };
}
