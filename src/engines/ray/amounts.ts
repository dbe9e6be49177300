// Ray takes the same amounts and options from Python, YAML and JSON, so all are read from one kind of tree.
import { numberWithUnit } from "../../formats/amounts.js";
import { AMOUNT } from "../../formats/topics.js";
import type { Recorder } from "../../model/fact.js";
import type { Offer } from "../../model/pool.js";
import type { Located } from "../../model/source.js";
import { asUnknown, isPlaceholder, isUnknown } from "../../syntax/template.js";
import { entriesOf, type Entry, entryAt, type Node, scalarValue, type Unknown } from "../../value/node.js";
import { RAY_AMOUNT, type RayAmount, RESOURCE_NAME, type ResourceName } from "./topics.js";

/** Why a mapping may have more keys than can be read, if it may. */
export function openingIn(node: Node | undefined): Unknown | undefined {
  if (node?.kind !== "mapping") return asUnknown(node);
  return node.open ?? asUnknown(node.entries.find(({ name }) => isPlaceholder(name))?.key);
}

export function knownEntries(node: Node | undefined): Entry[] {
  return entriesOf(node).filter(({ name }) => !isPlaceholder(name));
}

/** An entry whose value is not null, which Ray takes for left out. */
export function statedAt(node: Node | undefined, key: string): Entry | undefined {
  const entry = entryAt(node, key);
  return entry && scalarValue(entry.value) !== null ? entry : undefined;
}

/** A whole number of 0 or more. */
export function countAt(node: Node | undefined, key: string): (Located<number> & { readonly key: string }) | undefined {
  const at = statedAt(node, key)?.value;
  const value = scalarValue(at);
  return at && typeof value === "number" && Number.isSafeInteger(value) && value >= 0 ? { value, at, key } : undefined;
}

/** Resources that are counted in devices, of which one may be shared and several may not. */
export const ACCELERATOR = /^(GPU|NPU|TPU|HPU|RBLN|neuron_cores)$/;

/** Ray counts in ten-thousandths. */
export const PRECISION = 0.0001;

/** No Python process is this small. */
export const LEAST_BYTES = 1e6;

/** Python's `int()`, which `ray start` applies to its flags. */
const INTEGER = /^\s*[-+]?\d+(_\d+)*\s*$/;

function numberIn({ entry, of }: RayAmount): number | undefined {
  const value = scalarValue(entry.value);
  if (of === "flag") return INTEGER.test(String(value)) ? Number(String(value).replaceAll("_", "")) : undefined;
  // In Python, a boolean is a number.
  return typeof value === "number" || typeof value === "boolean" ? Number(value) : undefined;
}

/** Why Ray refuses an amount, if it does. "number" is left to the rule for every engine's amounts. */
export function findFault(amount: RayAmount): "number" | "text" | "whole" | "precision" | "devices" | undefined {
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

/** An amount at its key, with the reason if it is unknown. */
export interface Stated extends Offer {
  readonly unknown?: Unknown;
}

export function amountIn(amount: RayAmount): Stated {
  const { key: at, value } = amount.entry;
  if (isUnknown(value)) return { amount: "unknown", at, unknown: asUnknown(value) };
  return { amount: findFault(amount) ? "unusable" : (numberIn(amount) ?? "unusable"), at };
}

/** Records an amount for the rules, and returns it. */
export function readAmount(amount: RayAmount, recorder: Recorder): Stated {
  const stated = amountIn(amount);
  if (stated.amount === "unknown") return stated;
  if (findFault(amount) === "number") recorder.record(AMOUNT, amount.entry);
  else recorder.record(RAY_AMOUNT, amount);
  return stated;
}

/** Records the names and amounts of a map of resources, and returns them. */
export function readResources(
  map: Node | undefined,
  { of, beside }: Pick<RayAmount, "of"> & Pick<ResourceName, "beside">,
  recorder: Recorder,
): Map<string, Stated> {
  return new Map(
    knownEntries(map).map((entry) => {
      const { name, key: at } = entry;
      recorder.record(RESOURCE_NAME, { name, at, beside });
      return [name, readAmount({ entry, resource: name, of }, recorder)];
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
