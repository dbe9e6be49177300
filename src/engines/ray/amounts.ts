import { numberWithUnit } from "../../formats/amounts.js";
import { AMOUNT } from "../../formats/topics.js";
import type { Recorder } from "../../model/fact.js";
import type { Offer } from "../../model/pool.js";
import { type Node, scalarValue } from "../../value/node.js";
import { RAY_AMOUNT, type RayAmount, RESOURCE_NAME, type ResourceName } from "./topics.js";
import { isUnknown, knownEntries } from "./values.js";

/** Resources that are counted in devices, of which one may be shared and several may not. */
export const ACCELERATOR = /^(GPU|NPU|TPU|HPU|RBLN|neuron_cores)$/;

/** Ray counts in ten-thousandths. */
export const PRECISION = 0.0001;

/** Python's `int()`, which `ray start` applies to its flags. */
const INTEGER = /^\s*[-+]?\d+(_\d+)*\s*$/;

function numberIn({ entry, of }: RayAmount): number | undefined {
  const value = scalarValue(entry.value);
  if (of === "flag") return INTEGER.test(String(value)) ? Number(String(value).replaceAll("_", "")) : undefined;
  // In Python, a boolean is a number.
  return typeof value === "number" || typeof value === "boolean" ? Number(value) : undefined;
}

/** Why Ray refuses an amount, if it does. "number" is left to the rule for every engine's amounts. */
export function faultOf(amount: RayAmount): "number" | "text" | "whole" | "precision" | "devices" | undefined {
  const { entry, resource, of } = amount;
  const number = numberIn(amount);
  if (number === undefined)
    return of === "flag" || numberWithUnit(String(scalarValue(entry.value)))?.unit ? "text" : "number";
  if (number < 0 || !Number.isFinite(number)) return of === "flag" ? "text" : "number";
  if (Number.isInteger(number) || (resource === "memory" && number >= PRECISION)) return undefined;
  if (of !== "request") return "whole";
  if (number < PRECISION) return "precision";
  return number > 1 && ACCELERATOR.test(resource) ? "devices" : undefined;
}

export function amountIn(amount: RayAmount): Offer["amount"] {
  if (amount.entry.unknown || isUnknown(amount.entry.value)) return "unknown";
  return faultOf(amount) ? "unusable" : (numberIn(amount) ?? "unusable");
}

/** Records an amount for the rules, and returns it. */
export function readAmount(amount: RayAmount, recorder: Recorder): Offer["amount"] {
  const value = amountIn(amount);
  if (value === "unknown") return value;
  if (faultOf(amount) === "number") recorder.record(AMOUNT, amount.entry);
  else recorder.record(RAY_AMOUNT, amount);
  return value;
}

/** Records the names and amounts of a map of resources, and returns them. */
export function readResources(
  map: Node | undefined,
  { of, beside }: Pick<RayAmount, "of"> & Pick<ResourceName, "beside">,
  recorder: Recorder,
): Map<string, Offer> {
  return new Map(
    knownEntries(map).map((entry) => {
      const { name, key: at } = entry;
      recorder.record(RESOURCE_NAME, { name, at, beside });
      return [name, { amount: readAmount({ entry, resource: name, of }, recorder), at }];
    }),
  );
}

/** The options and flags that stand for Ray's own resources. */
export const OPTION_OF: ReadonlyMap<string, string> = new Map([
  ["CPU", "num_cpus"],
  ["GPU", "num_gpus"],
  ["memory", "memory"],
]);

export function optionOf(resource: string): string {
  return OPTION_OF.get(resource) ?? resource;
}

export function flagOf(resource: string): string {
  return `--${optionOf(resource).replace("_", "-")}`;
}
