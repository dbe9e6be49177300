// Amounts, units and durations, as our own formats write them.
import { parseDuration } from "../model/duration.js";
import type { Recorder } from "../model/fact.js";
import { type Fix, replaceWith } from "../model/finding.js";
import { type Entry, type Node, scalarValue, standsAlone } from "../value/node.js";
import { AMOUNT, type AmountEntry, FRACTIONAL_OFFER, type Mention, NUMBER } from "./topics.js";

/** Undefined for a string, a boolean, null, and a number that is negative or not finite. */
export function usableAmount(node: Node): number | undefined {
  const value = scalarValue(node);
  return typeof value === "number" && Number.isFinite(value) && value >= 0 ? value : undefined;
}

/** Records a resource's amount, and returns it if it is usable. */
export function readAmount(entry: AmountEntry, side: Mention["side"], recorder: Recorder): number | undefined {
  const amount = usableAmount(entry.value);
  recorder.record(AMOUNT, entry);
  if (amount === undefined) return undefined;
  recorder.record(NUMBER, entry.value);
  if (side === "worker" && !Number.isInteger(amount)) recorder.record(FRACTIONAL_OFFER, entry);
  return amount;
}

const NUMBER_AND_UNIT = /^\+?(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?)(\d+))? ?([a-z]*)$/i;

/** The number in a text, spelt so that JSON, PyYAML and Python all read it alike, and the unit after it. */
export function numberWithUnit(text: string): { readonly number: string; readonly unit: string } | undefined {
  const match = text.length < 100 ? NUMBER_AND_UNIT.exec(text.trim()) : null;
  if (!match) return undefined;
  const [, whole = "", fraction, sign, exponent, unit = ""] = match;
  const decimals = fraction || exponent ? `.${fraction || 0}` : "";
  const number = (whole.replace(/^0+/, "") || "0") + decimals + (exponent ? `e${sign || "+"}${exponent}` : "");
  return Number.isFinite(Number(number)) ? { number, unit } : undefined;
}

/** The fix that puts a bare number in place of an entry's value, if nothing else is written between it and its key. */
export function writeNumber(entry: Entry, number: string, safety: "safe" | "unsafe"): Fix | undefined {
  return standsAlone(entry) ? replaceWith(entry.value, number, `write ${number}`, safety) : undefined;
}

/** Each unit in MB or in millicores. Sizes are binary, as everywhere in our formats. */
const SIZES = { kb: 2 ** -10, mb: 1, gb: 2 ** 10, tb: 2 ** 20, pb: 2 ** 30 };
const CPUS = { millicores: 1, cores: 1000 };

/** The unit that an amount is taken in, in lower case: "gb" for `memory_gb`. */
export function unitOf({ name, unit }: AmountEntry): string | undefined {
  return (unit ?? (name.endsWith("/HBM") ? "mb" : /[-_ ]([kmgtp]i?b|cores)$/i.exec(name)?.[1]))?.toLowerCase();
}

/** An amount that is written in one unit, in another. Undefined if they measure different things. */
export function convert(amount: number, from: string, to: string): number | undefined {
  const isCpu = Object.hasOwn(CPUS, to);
  const scales: Readonly<Record<string, number>> = isCpu ? CPUS : SIZES;
  const scaleOf = (unit: string): number | undefined => {
    const lower = unit.toLowerCase();
    const name = isCpu
      ? lower.replace(/^m$/, "millicores").replace(/^(v?cpus?|core)$/, "cores")
      : lower.replace(/^([kmgtp])i?b?$/, "$1b");
    return Object.hasOwn(scales, name) ? scales[name] : undefined;
  };
  const [source, target] = [scaleOf(from), scaleOf(to)];
  return source && target ? (amount * source) / target : undefined;
}

export function unitName(unit: string): string {
  return unit.endsWith("cores") ? unit : unit.toUpperCase().replace("I", "i");
}

/** The seconds in a duration of several units, such as 1h30m. Dask has no such form, so only our own keys take it. */
export function parseCompoundDuration(value: unknown): number | undefined {
  if (typeof value !== "string" || !/^(\d+(\.\d+)? ?[a-z]+ ?){2,}$/.test(value)) return undefined;
  const parts = Array.from(value.matchAll(/[\d.]+ ?[a-z]+/g), ([part]) => parseDuration(part) ?? NaN);
  return parseDuration(parts.reduce((sum, part) => sum + part, 0));
}

export function parseOwnDuration(value: unknown): number | undefined {
  return parseDuration(value) ?? parseCompoundDuration(value);
}
