// The rules on a pool's thresholds and bounds.
import { numberWithUnit, writeNumber } from "../amounts.js";
import { WORKER_MEMORY, WRITTEN_POOL, type WrittenPool } from "../topics.js";
import { THRESHOLDS } from "../worker/blocks.js";
import type { Problem, Rule } from "../../model/finding.js";
import { formatNumber, quote } from "../../model/wording.js";
import { describe, type Entry, entryAt, type Node, nodeAt, scalarValue, valueSpan } from "../../value/node.js";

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

interface Threshold {
  readonly name: string;
  readonly value: number;
  /** Undefined for a default. */
  readonly at: Node | undefined;
}

function orderProblem(earlier: Threshold, later: Threshold): Problem | undefined {
  const at = later.at ?? earlier.at;
  if (!at || earlier.value <= later.value) return undefined;
  const text = (one: Threshold): string => `${quote(one.name)} (${one.value}${one.at ? "" : " by default"})`;
  return {
    at,
    severity: "warning",
    message: `${text(later)} is below ${text(earlier)}, so it takes effect first`,
    related: earlier.at && later.at ? [{ at: earlier.at, message: "this should be the lower" }] : [],
    help: "let the thresholds rise: target, spill, pause, terminate",
  };
}

const DEFAULTS = Object.entries(THRESHOLDS).map(([name, value]): Threshold => ({ name, value, at: undefined }));

export const memoryThresholds: Rule<Node> = {
  id: "memory-thresholds",
  on: WORKER_MEMORY,
  severity: "error",
  fixable: "safe",
  summary: "A memory threshold of the wrong type or range (an error), or out of order (a warning)",
  explanation:
    "Each threshold is a fraction of the worker's memory limit, or false. Dask 2026.8.0 checks neither range nor " +
    "order: with target: 60 it never spills, with pause below spill it stops working before it frees memory, and " +
    "a quoted number crashes its start-up.",
  check(memory) {
    const problems: Problem[] = [];
    let disorder: Problem | undefined;
    let earlier: Threshold | undefined;
    for (const fallback of DEFAULTS) {
      const entry = entryAt(memory, fallback.name);
      const problem = entry && entry.value.kind !== "unknown" && valueProblem(entry);
      if (problem) problems.push(problem);
      const value = entry ? scalarValue(entry.value) : fallback.value;
      if (typeof value !== "number") continue;
      const later = { name: fallback.name, value, at: entry?.value };
      disorder ??= earlier && orderProblem(earlier, later);
      earlier = later;
    }
    return problems.length === 0 && disorder ? [disorder] : problems;
  },
};

export const replicasOutOfBounds: Rule<WrittenPool> = {
  id: "replicas-out-of-bounds",
  on: WRITTEN_POOL,
  severity: "warning",
  summary: "A pool's replicas outside the bounds of its adapt",
  explanation:
    "With adapt, replicas is only the size at the start. The adaptive loop brings the pool within its bounds at " +
    "once, and the pool counts at its maximum, so a figure outside them is never what the cluster has.",
  check({ pool: { replicas, count, adapt }, root }) {
    const at = nodeAt(root, "replicas");
    if (!at || !adapt || count === "unknown" || adapt.minimum > adapt.maximum) return [];
    if (replicas >= adapt.minimum && replicas <= adapt.maximum) return [];
    const bound = replicas > adapt.maximum ? "maximum" : "minimum";
    return [
      {
        at,
        message: `"replicas" is ${replicas}, but the pool adapts to a ${bound} of ${adapt[bound]}`,
        related: [{ at: nodeAt(root, "adapt", bound) ?? adapt.at, message: "this is obeyed" }],
        help: `write ${adapt[bound]}, or ${bound === "maximum" ? "raise" : "lower"} the ${bound} to ${replicas}`,
      },
    ];
  },
};
