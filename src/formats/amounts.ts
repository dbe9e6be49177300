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
