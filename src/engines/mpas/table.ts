// The table of the task and thread options. MPAS-Analysis converts them with `int()` and `getboolean()`, and checks no range.
import type { Recorder } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { checkSettings } from "../../settings/check.js";
import type { Setting } from "../../settings/table.js";
import { type IniOption, valueAt } from "../../syntax/ini.js";
import { pythonInt } from "../../syntax/python/numbers.js";
import { type Node, scalarOf, scalarValue } from "../../value/node.js";
import { type OptionName, parseBoolean } from "./config.js";

const MONTHS = 12;

function warnIf(holds: (count: number) => boolean, message: string, help: string): Setting["validate"] {
  return (at: Node): Problem[] =>
    holds(pythonInt(String(scalarValue(at))) ?? 1) ? [{ at, severity: "warning", message, help }] : [];
}

const SLOTS: Setting = {
  type: "integer",
  least: 1,
  outcome: "a parallel run starts tasks without limit, then crashes",
};

const ROWS: Readonly<Record<OptionName, Setting>> = {
  parallelTaskCount: {
    type: "integer",
    validate: warnIf((count) => count < 1, "parallelTaskCount is below 1, so tasks run one by one", "write 1 or more"),
  },
  subprocessCount: SLOTS,
  daskThreads: { type: "integer", least: 1, outcome: "the task's thread pool cannot start" },
  ncclimoThreads: {
    ...SLOTS,
    validate: warnIf(
      (count) => MONTHS % count !== 0,
      `these ncclimo threads do not divide the ${MONTHS} months evenly`,
      "use 1, 2, 3, 4, 6 or 12",
    ),
  },
  ncclimoParallelMode: { oneOf: ["serial", "bck", "mpi"], tolerated: "it is counted as serial" },
  useNcclimo: {
    unit: { name: "True or False", parse: (text) => (parseBoolean(text) === undefined ? undefined : 0), help: String },
  },
};

/** Checks an option's value, with its references filled in, and says whether it has an error. */
export function checkOption(name: OptionName, option: IniOption, text: string, recorder: Recorder): boolean {
  // The lines below it have a finding of their own, if they are options.
  if (name === "ncclimoParallelMode" && option.lines.length > 1) return false;
  const help = (): string => {
    if (option.lines.length > 1) return "the indented line below continues this value; remove its indentation";
    if (/[#;]/.test(text)) return "there are no inline comments; give the comment a line of its own";
    if (/^["'“‘]/.test(text)) return "remove the quotes";
    const whole = /^(\d+)[.,]0*$/.exec(text)?.[1];
    if (whole && !text.endsWith(",000")) return `write ${whole}`;
    return name === "useNcclimo" ? "write True or False" : "write a whole number, such as 4";
  };
  const rules = { range: "mpas-range", other: "mpas-type" };
  const table = { readBy: "MPAS-Analysis", rules, converts: true, title: name, help, ...ROWS[name] };
  return checkSettings(scalarOf(valueAt(option), text.replaceAll("\n", " ")), table, recorder).length > 0;
}
