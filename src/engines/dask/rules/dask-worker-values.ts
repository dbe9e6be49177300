import { parseDuration } from "../../../model/duration.js";
import type { Rule } from "../../../model/finding.js";
import { pythonFloat, pythonInt } from "../../../syntax/python/numbers.js";
import { lastOption } from "../launch/arguments.js";
import type { ParsedDaskLaunch } from "../launch/launch.js";
import { parseMemoryLimit } from "../launch/values.js";
import { isKnown, quoteWord } from "../launch/words.js";
import { LAUNCH } from "../topics.js";

interface OptionRequirement {
  readonly option: string;
  readonly takes: string;
  readonly accepts: (text: string, launch: ParsedDaskLaunch) => boolean;
  readonly help: (text: string) => string;
}

/** The whole number that comes nearest to what a CPU amount such as `1.5` or `500m` asks for. */
function roundedUp(text: string): number {
  const cpus = /^\d+m$/.test(text) ? parseInt(text) / 1000 : (pythonFloat(text) ?? 1);
  return Number.isFinite(cpus) ? Math.max(1, Math.ceil(cpus)) : 1;
}

function memoryHelp(text: string): string {
  const percent = /^(\d{1,3})%$/.exec(text)?.[1];
  if (percent) return `write the share as a fraction: ${Number(percent) / 100}`;
  if (text.toLowerCase() === "auto") return "write auto in lower case";
  return /^(none|false|off)$/i.test(text) ? "write 0 for no limit" : "write a size such as 4GiB";
}

const REQUIREMENTS: readonly OptionRequirement[] = [
  {
    option: "--nthreads",
    takes: "a whole number, 0 or more",
    accepts: (text, { args }) => {
      const threads = pythonInt(text);
      return threads !== undefined && (threads >= 0 || lastOption(args, "--nworkers")?.value?.text === "auto");
    },
    help: (text) => `write a whole number of threads, such as ${roundedUp(text)}`,
  },
  {
    option: "--nworkers",
    takes: "auto or a whole number that leaves at least one process",
    accepts: (text, { cpus = Infinity }) => {
      const count = pythonInt(text);
      return text === "auto" || (count !== undefined && count !== 0 && cpus + count >= 0);
    },
    help: (text) => `write a whole number of processes, such as ${roundedUp(text)}`,
  },
  {
    option: "--memory-limit",
    takes: "a size, a fraction, 0 or auto",
    accepts: (text) => parseMemoryLimit(text) !== undefined,
    help: memoryHelp,
  },
  ...["--death-timeout", "--lifetime", "--lifetime-stagger"].map((option) => ({
    option,
    takes: "one number and one unit",
    accepts: (text: string) => parseDuration(text) !== undefined,
    help: () => "write a duration such as 90s or 90m",
  })),
];

export const workerValues: Rule<ParsedDaskLaunch> = {
  id: "dask-worker-values",
  on: LAUNCH,
  severity: "error",
  fixable: "unsafe",
  summary: "A thread count, process count, memory limit or duration that `dask worker` refuses",
  explanation:
    "`--nthreads` and `--nworkers` take whole numbers, so `1.5` and `500m` stop the worker. `--memory-limit` takes a " +
    "size, a fraction, 0 or `auto`, but not `50%` or `none`. A duration is one number and one unit: `1h30m` is " +
    "refused. The Dask Helm chart passes `resources.limits.cpu` on as `--nthreads` unless `threads_per_worker` is " +
    "set, so a limit of `500m` makes every worker pod crash. Checked against distributed 2026.8.0 and the chart " +
    "for Dask 2025.11.0.",
  *check(launch) {
    for (const { option, takes, accepts, help } of REQUIREMENTS) {
      const value = lastOption(launch.args, option)?.value;
      if (!value || !isKnown(value) || accepts(value.text, launch)) continue;
      yield {
        at: value.at,
        message: `${launch.names?.get(option) ?? option} gets ${quoteWord(value)}, so the worker does not start`,
        label: `it takes ${takes}`,
        help: launch.advice?.get(option) ?? help(value.text),
      };
    }
  },
};
