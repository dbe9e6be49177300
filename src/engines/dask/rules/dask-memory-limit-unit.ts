import type { Rule } from "../../../model/finding.js";
import { formatBytes } from "../../../model/wording.js";
import { pythonFloat } from "../../../syntax/python/numbers.js";
import { lastOption } from "../launch/arguments.js";
import type { ParsedDaskLaunch } from "../launch/launch.js";
import { LEAST_USABLE_BYTES, parseMemoryLimit, withLikelyUnit } from "../launch/values.js";
import { isKnown, quoteWord } from "../launch/words.js";
import { LAUNCH } from "../topics.js";

export const memoryLimitUnit: Rule<ParsedDaskLaunch> = {
  id: "dask-memory-limit-unit",
  on: LAUNCH,
  severity: "error",
  fixable: "unsafe",
  summary: "A `--memory-limit` or `memory_limit` that is only a few bytes, or that means all the memory",
  explanation:
    "A bare number above 1 is bytes, so with `--memory-limit 4` the worker is over its limit from the start and runs " +
    "no task. A bare number up to 1 is a share of the machine's memory, so `1` is all of it and not 1 GB; that is a " +
    "warning. No limit is written as 0: with `-1` every task fails. Checked against distributed 2026.8.0.",
  *check({ args, names }) {
    const value = lastOption(args, "--memory-limit")?.value;
    const limit = value && isKnown(value) ? parseMemoryLimit(value.text) : undefined;
    if (!value || !limit) return;
    const { at } = value;
    const written = `${names?.get("--memory-limit") ?? "--memory-limit"} ${quoteWord(value)}`;
    const amount = limit.kind === "bytes" ? limit.bytes : limit.kind === "fraction" ? limit.fraction : 0;
    if (amount < 0) {
      yield { at, message: `${written} is below zero, so every task fails`, help: "write 0 for no limit" };
    } else if (limit.kind === "fraction" && value.text === "1") {
      const message = `${written} means all of the machine's memory`;
      yield { at, severity: "warning", message, help: "write 1GB for a gigabyte, or 1.0 if you mean all of it" };
    } else if (limit.kind === "bytes" && limit.bytes < LEAST_USABLE_BYTES) {
      const bare = pythonFloat(value.text);
      const help = bare ? `add the unit, as in ${withLikelyUnit(bare)}` : "write a size such as 4GiB";
      yield { at, message: `${written} is ${formatBytes(limit.bytes)}, so the worker never runs a task`, help };
    }
  },
};
