import { FRACTIONAL_OFFER } from "../../formats/topics.js";
import type { Rule } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import { type Entry, scalarValue } from "../../value/node.js";

export const wholeDevices: Rule<Entry> = {
  id: "whole-devices",
  on: FRACTIONAL_OFFER,
  severity: "warning",
  summary: "A fractional number of cards on a worker",
  explanation:
    "A worker has whole devices. Dask 2026.8.0 accepts the fraction, but a task that asks for one card never runs " +
    "on half of one. To share a card, let the requests ask for fractions.",
  *check({ name, value }) {
    const count = scalarValue(value);
    if (typeof count !== "number" || Number.isInteger(count) || !/^[gn]pu(\/.*\/count)?$/i.test(name)) return;
    yield {
      at: value,
      message: `${quote(name)} counts whole devices, but it is ${count}`,
      help: "write the number of cards here, and a fraction in the requests that share one",
    };
  },
};
