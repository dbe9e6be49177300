// The checks of amounts that engines' readers share with our own formats: their units, and a worker's memory thresholds.
import type { Problem } from "../../model/finding.js";
import { formatNumber, quote } from "../../model/wording.js";
import { describe, type Entry, entryAt, type Node, nodeAt, scalarValue, valueSpan } from "../../value/node.js";
import { convert, numberWithUnit, unitName, unitOf, usableAmount, writeNumber } from "../amounts.js";
import type { AmountEntry } from "../topics.js";
import { THRESHOLDS } from "../worker/blocks.js";

/** The unit that an amount was plainly meant in, if it is not the one that it is taken in. */
function meantUnit({ name, unit, ofHost }: AmountEntry, amount: number): string | undefined {
  if (unit) return amount > (ofHost ? 256 : 64) ? undefined : unit === "MB" ? "gb" : "cores";
  // Cards have had from 8 to 192 GB, and a slice of one is seldom as small as that in MB.
  if (name.endsWith("/HBM"))
    return (amount >= 4 && amount <= 96) || [128, 141, 192].includes(amount) ? "gb" : undefined;
  if (amount >= 8000 && /(mem|memory|ram)[-_ ]gi?b$/i.test(name)) return "mb";
  return amount >= 2000 && amount % 500 === 0 && /^cpu[-_ ]cores$/i.test(name) ? "millicores" : undefined;
}

export function findWrongUnit(entry: AmountEntry): Problem[] {
  const amount = usableAmount(entry.value);
  const meant = amount && meantUnit(entry, amount);
  const unit = meant && unitOf(entry);
  const converted = unit && convert(amount, meant, unit);
  if (!converted) return [];
  const written = formatNumber(amount);
  const message = `${quote(entry.name)} is in ${unitName(unit)}, so this is ${written} ${unitName(unit)}`;
  return [
    {
      at: valueSpan(entry),
      message,
      help: `if ${written} ${unitName(meant)} was meant, write ${formatNumber(converted)}`,
    },
  ];
}

function valueProblem(entry: Entry): Problem | undefined {
  const value = scalarValue(entry.value);
  if (value === false || (typeof value === "number" && value > 0 && value <= 1)) return undefined;
  const at = valueSpan(entry);
  const name = quote(entry.name);
  if (value === 0) {
    const effect = { pause: "pauses", terminate: "is restarted" }[entry.name];
    const message = effect ? `${name} is 0, so the worker ${effect} at once` : `${name} is 0, which is no threshold`;
    return { at, message, severity: effect ? "error" : "warning", help: "write false to turn it off" };
  }
  const message = `${name} must be a fraction from 0 to 1, or false, but it is ${describe(entry.value)}`;
  const quoted = typeof value === "string" ? numberWithUnit(value) : undefined;
  if (quoted && !quoted.unit && Number(quoted.number) > 0 && Number(quoted.number) <= 1)
    return { at, message, help: `write ${quoted.number}`, fix: writeNumber(entry, quoted.number, "safe") };
  const percent = parseFloat(String(value));
  if (/^\d+,\d+$/.test(String(value))) return { at, message, help: "write a decimal point for the decimal comma" };
  const isPercent = percent > 1 && percent <= 100 && /^[\d.]+ ?%?$/.test(String(value));
  if (!isPercent) return { at, message, help: "write a fraction such as 0.8" };
  const fraction = formatNumber(percent / 100);
  return { at, message, help: `for ${percent}%, write ${fraction}`, fix: writeNumber(entry, fraction, "unsafe") };
}

export function findThresholdFaults(memory: Node): Problem[] {
  const entries = Object.keys(THRESHOLDS).flatMap((name) => entryAt(memory, name) ?? []);
  const problems = entries.flatMap((entry) => (entry.value.kind !== "unknown" && valueProblem(entry)) || []);
  // A default has no place.
  const levels = Object.entries(THRESHOLDS).flatMap(([name, byDefault]) => {
    const at = nodeAt(memory, name);
    const value = at ? scalarValue(at) : byDefault;
    return typeof value === "number" ? { at, value, text: `${quote(name)} (${value}${at ? "" : " by default"})` } : [];
  });
  for (const [index, later] of problems.length > 0 ? [] : levels.entries()) {
    const earlier = levels[index - 1];
    const at = later.at ?? earlier?.at;
    if (!at || !earlier || earlier.value <= later.value) continue;
    const message = `${later.text} is below ${earlier.text}, so it takes effect first`;
    const related = earlier.at && later.at && [{ at: earlier.at, message: "this should be the lower" }];
    return [
      { at, severity: "warning", message, related, help: "let the thresholds rise: target, spill, pause, terminate" },
    ];
  }
  return problems;
}
