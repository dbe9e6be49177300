import { type Problem, replaceWith, type Rule } from "../../../model/finding.js";
import { quote } from "../../../model/wording.js";
import { describe, type Entry, entryAt, type Node, scalarValue, standsAlone, valueSpan } from "../../../syntax/tree.js";
import { numberIn } from "./numeric-values.js";

/** Dask's defaults, in the order in which they should take effect. */
export const THRESHOLDS = { target: 0.6, spill: 0.7, pause: 0.8, terminate: 0.95 } as const;

function valueProblem(entry: Entry): Problem | undefined {
  const value = scalarValue(entry.value);
  const at = valueSpan(entry);
  const name = quote(entry.name);
  if (value === false || (typeof value === "number" && value > 0 && value <= 1)) return undefined;
  if (value === 0) {
    const effect = { pause: "pauses", terminate: "is restarted" }[entry.name];
    const message = effect ? `${name} is 0, so the worker ${effect} at once` : `${name} is 0, which is no threshold`;
    return { at, message, severity: effect ? "error" : "warning", help: "write false to turn it off" };
  }
  const message = `${name} must be a fraction from 0 to 1, or false, but it is ${describe(entry.value)}`;
  const quoted = typeof value === "string" ? numberIn(value) : undefined;
  if (quoted && !quoted.unit && Number(quoted.number) > 0 && Number(quoted.number) <= 1) {
    const help = `write ${quoted.number}`;
    return { at, message, help, fix: standsAlone(entry) ? replaceWith(at, quoted.number, help, "safe") : undefined };
  }
  const percent = parseFloat(String(value));
  if (/^\d+,\d+$/.test(String(value))) return { at, message, help: "write a decimal point for the decimal comma" };
  const help =
    percent > 1 && percent <= 100 ? `for ${percent}%, write ${percent / 100}` : "write a fraction such as 0.8";
  return { at, message, help };
}

function orderProblem(memory: Node): Problem | undefined {
  const levels = Object.entries(THRESHOLDS).flatMap(([name, fallback]) => {
    const entry = entryAt(memory, name);
    const value = entry ? scalarValue(entry.value) : fallback;
    const text = `${quote(name)} (${value}${entry ? "" : " by default"})`;
    return typeof value === "number" ? [{ entry, value, text }] : [];
  });
  for (const [index, later] of levels.entries()) {
    const earlier = levels[index - 1];
    const entry = later.entry ?? earlier?.entry;
    if (!earlier || !entry || earlier.value <= later.value) continue;
    return {
      at: entry.value,
      severity: "warning",
      message: `${later.text} is below ${earlier.text}, so it takes effect first`,
      related: earlier.entry && later.entry ? [{ at: earlier.entry.value, message: "this should be the lower" }] : [],
      help: "let the thresholds rise: target, spill, pause, terminate",
    };
  }
  return undefined;
}

export const memoryThresholds: Rule<Node> = {
  id: "memory-thresholds",
  severity: "error",
  fixable: "safe",
  summary: "A memory threshold of the wrong type or range (an error), or out of order (a warning)",
  explanation:
    "Each threshold is a fraction of the worker's memory limit, or false. Dask 2026.8.0 checks neither range nor " +
    "order: with target: 60 it never spills, with pause below spill it stops working before it frees memory, and " +
    "a quoted number crashes its start-up.",
  check(memory) {
    const entries = Object.keys(THRESHOLDS).flatMap((name) => entryAt(memory, name) ?? []);
    const problems = entries.flatMap((entry) => valueProblem(entry) ?? []);
    return problems.length > 0 ? problems : [orderProblem(memory) ?? []].flat();
  },
};
