import { ADAPT_DURATION } from "../../../formats/topics.js";
import { parseDuration } from "../../../model/duration.js";
import type { Rule } from "../../../model/finding.js";
import { quote } from "../../../model/wording.js";
import { describe, type Entry, scalarValue, valueSpan } from "../../../value/node.js";

export const daskAdaptDuration: Rule<Entry> = {
  id: "dask-adapt-duration",
  on: ADAPT_DURATION,
  severity: "error",
  fixable: "unsafe",
  summary: "An adaptive interval, target duration or start-up delay that Dask refuses or misreads",
  explanation:
    "Dask 2026.8.0 reads one number and one unit, and seconds if there is no unit. It refuses 1h30m, reads .5s as " +
    "1.5 seconds, takes an interval of 0 to mean no adapting at all, and divides by the target duration.",
  *check(entry) {
    const value = scalarValue(entry.value);
    const seconds = parseDuration(value);
    const at = valueSpan(entry);
    const name = quote(entry.name);
    if (seconds === undefined) {
      const message = `${name} must be a duration, but it is ${describe(entry.value)}`;
      yield { at, message, help: "write one number and one unit, such as 500ms, 5s or 90m" };
    } else if (typeof value === "string" && value.trim().startsWith(".")) {
      const message = `Dask reads ${quote(value)} as ${quote(`1${value.trim()}`)}`;
      yield { at, message, severity: "warning", help: `write 0${value.trim()}` };
    } else if (seconds === 0 && entry.name === "interval") {
      yield {
        at,
        message: "an interval of 0 turns adapting off",
        severity: "warning",
        help: "write a duration such as 1s",
      };
    } else if (seconds === 0 && entry.name.startsWith("target")) {
      yield { at, message: `${name} is 0, and Dask divides by it`, help: "write a duration such as 5s" };
    }
  },
};
