// What Dask's tables share. The rows that are generated are in tables/dask.json.
import generated from "../../../tables/dask.json" with { type: "json" };
import { parseDuration } from "../../model/duration.js";
import type { Problem, Severity } from "../../model/finding.js";
import { formatBytes } from "../../model/wording.js";
import type { Setting, Unit } from "../../settings/table.js";
import { type Node, scalarValue } from "../../value/node.js";
import { LEAST_USABLE_BYTES, parseBytes, withLikelyUnit } from "./launch/values.js";

/** The keys of some generated tables together, as when one class hands its further arguments to the next. */
export function generatedRows(...names: readonly string[]): Required<Pick<Setting, "fields">> {
  return { fields: Object.fromEntries(names.flatMap((name) => Object.entries(generated.tables[name]?.fields ?? {}))) };
}

/** Keys that are about workers' sizes, by their words. */
export const SIZE_WORDS = /thread|mem|core|cpu|gpu|procs|process|workers$|replica|limit|resource|rmm/i;

const BYTES: Unit = { name: "a size", parse: parseBytes, help: () => "write a size such as 16GiB" };
export const SIZE: Setting = { unit: BYTES };
export const DURATION: Setting = {
  unit: { name: "one number and one unit", parse: parseDuration, help: () => "write a duration such as 90s or 90m" },
};

/** A size that is only a few bytes, mostly for want of a unit. */
export function findTinySize(at: Node, bytes: number | undefined, name: string, severity?: Severity): Problem[] {
  if (!bytes || bytes >= LEAST_USABLE_BYTES) return [];
  const bare = Number(scalarValue(at));
  const help = bare > 0 ? `add the unit, as in ${withLikelyUnit(bare)}` : "write a size such as 16GiB";
  return [{ at, severity, message: `this ${name} is only ${formatBytes(bytes)}`, help }];
}

/** `parse_device_bytes` of dask-cuda, which takes a number up to 1 for a share of the GPU. */
export function deviceSize(name: string): Setting {
  return {
    // A share, or 0 for no size, compares with nothing.
    unit: { ...BYTES, parse: (text) => (Number(text) <= 1 ? NaN : parseBytes(text)) },
    crossed: "RMM cannot make the pool",
    also: ["auto", "default", false],
    validate: (at) => (Number(scalarValue(at)) > 1 ? findTinySize(at, Number(scalarValue(at)), name, "warning") : []),
  };
}
