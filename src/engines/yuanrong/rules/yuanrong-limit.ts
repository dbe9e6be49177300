import type { Rule } from "../../../model/finding.js";
import { formatNumber } from "../../../model/wording.js";
import { valueSpan } from "../../../value/node.js";
import { isLimitRefused, type Limit } from "../limit.js";
import { LIMIT } from "../topics.js";
import { CHECKED } from "../verified-version.js";

export const yuanrongLimit: Rule<Limit> = {
  id: "yuanrong-limit",
  on: LIMIT,
  severity: "error",
  summary: "A `cpu_limit` or `mem_limit` below the amount that the function asks for",
  explanation:
    "A limit caps what a function's container may use, and 0 stands for the amount that it asks for. Python's " +
    "`options()` and C++'s `Options()` throw if a limit is negative or below that amount, which is 500 if it is " +
    `not set. ${CHECKED}`,
  *check(subject) {
    if (!isLimitRefused(subject)) return;
    const { kind, entry, limit, asked, askedAt } = subject;
    const floor =
      asked === undefined || limit < 0 ? "0" : `${askedAt ? "" : "the default "}${kind} (${formatNumber(asked)})`;
    yield {
      at: valueSpan(entry),
      message: `${entry.name} (${formatNumber(limit)}) is below ${floor}`,
      label: "openYuanrong refuses the options",
      related: askedAt && limit > 0 ? [{ at: askedAt, message: "the function asks for this" }] : [],
      help: `set it to at least ${asked === undefined ? kind : formatNumber(asked)}, or remove it`,
    };
  },
};
