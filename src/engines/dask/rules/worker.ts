// Rules on a worker's command line.
import type { Problem, Rule, RuleInfo } from "../../../model/finding.js";
import { isAtLeast } from "../../../model/version.js";
import { clip, formatBytes, quote } from "../../../model/wording.js";
import { pythonFloat } from "../../../syntax/python/numbers.js";
import {
  isKnown,
  lastOption,
  NEW_COMMAND_LINE,
  NWORKERS,
  quoteWord,
  REMOVED,
  shown,
  type StrayArgument,
} from "../launch/command.js";
import { type ParsedDaskLaunch, workOutShape } from "../launch/launch.js";
import { LEAST_USABLE_BYTES, parseMemoryLimit, withLikelyUnit } from "../launch/values.js";
import { LAUNCH } from "../topics.js";

function describe(stray: StrayArgument, launch: ParsedDaskLaunch): Problem {
  const { at, text } = stray.word;
  const word = quoteWord(stray.word);
  switch (stray.kind) {
    case "fused": {
      const rest = clip(shown(text.trim().slice(stray.option.length).trim()));
      const split =
        launch.splitBy === "list" ? "make them separate items of the list" : "take the option out of the quotes";
      const help = stray.valued && !/\s|["']/.test(rest) ? `write ${stray.option}=${rest}, or ${split}` : split;
      return { at, message: `${word} reaches the worker as one argument, so it does not start`, help };
    }
    case "resource": {
      const joined = quote(shown(`${stray.after.text},${text}`).replace(/,+/g, ","));
      const why = launch.splitBy === "joined-list" ? "; the items are joined into a shell line without quotes" : "";
      const message = `${word} is a separate argument and no part of --resources, so the worker does not start`;
      return { at, message, help: `separate the resources with commas: ${joined}${why}` };
    }
    case "extra":
      return {
        at,
        message: `dask worker has no use for the argument ${word}, so it does not start`,
        help: "remove it, or put the option that it belongs to before it; only the scheduler's address stands alone",
      };
    case "no-value":
      return { at, message: `${text} has no value, so the worker does not start`, help: "put the value after it" };
    case "switch-value":
      return {
        at,
        message: `${word} gives a value to an option that takes none, so the worker does not start`,
        help: `write ${text.slice(0, text.indexOf("="))} alone, or its opposite`,
      };
  }
}

function* conflicts(launch: ParsedDaskLaunch): Iterable<Problem> {
  const { args } = launch;
  const { processes = 1, processesAt } = workOutShape(launch);
  const related = processesAt ? [{ at: processesAt, message: `${processes} processes` }] : [];
  const noNanny = lastOption(args, "--no-nanny");
  const listen = lastOption(args, "--listen-address");
  for (const option of [args.options.has("--nanny") ? undefined : noNanny, listen]) {
    if (!option || processes < 2) continue;
    const message = `${option.name} allows only one process, so the worker does not start`;
    yield { at: option.flag.at, message, related, help: `remove ${option.name}, or set --nworkers to 1` };
  }
}

export const workerArguments: Rule<ParsedDaskLaunch> = {
  id: "dask-worker-arguments",
  on: LAUNCH,
  severity: "error",
  fixable: "unsafe",
  summary: "An unknown option, a stray argument or a pair of options that `dask worker` refuses",
  explanation:
    "`dask worker` exits on an option that it does not know, and takes one argument besides its options: the " +
    "scheduler's address. `--resources` takes one argument, so in `--resources A=1 B=2` the `B=2` is left over. " +
    "Nothing splits the items of a container's `args`, so the item `--resources GPU=1` is an unknown option. " +
    "dask-jobqueue does the opposite: it joins `worker-extra-args` into a shell line without quotes. `--no-nanny` and " +
    "`--listen-address` allow only one process. With `--preload`, unknown options are left to the module. " +
    "An option that is near no known one may be newer, and is a warning. `dask cuda worker`, `dask ssh` and `dask-mpi` " +
    "are checked likewise. " +
    "Checked against distributed 2026.8.0.",
  *check(launch) {
    // `--resources GPU = 1` leaves strays behind a value that has its own finding.
    const badValue = launch.items?.some(({ kind }) => kind === "refused");
    let previous: StrayArgument | undefined;
    for (const stray of launch.args.strays) {
      const loose = stray.kind === "resource" || stray.kind === "extra";
      // Loose words in a row come from one missing pair of quotes.
      if (!loose || !(badValue || previous)) yield describe(stray, launch);
      previous = stray;
    }
    if (launch.command.program === "worker") yield* conflicts(launch);
  },
};

export const workerValues: RuleInfo = {
  id: "dask-worker-values",
  severity: "error",
  fixable: "unsafe",
  summary: "A thread count, process count, memory limit or duration that `dask worker` refuses",
  explanation:
    "`--nthreads` and `--nworkers` take whole numbers, so `1.5` and `500m` stop the worker. `--memory-limit` takes a " +
    "size, a fraction, 0 or `auto`, but not `50%` or `none`. A duration is one number and one unit: `1h30m` is " +
    "refused. The Dask Helm chart passes `resources.limits.cpu` on as `--nthreads` unless `threads_per_worker` is " +
    "set, so a limit of `500m` makes every worker pod crash. Checked against distributed 2026.8.0 and the chart " +
    "for Dask 2025.11.0.",
};

export const removedOption: Rule<ParsedDaskLaunch> = {
  id: "dask-removed-option",
  on: LAUNCH,
  severity: "error",
  fixable: "unsafe",
  summary: "An option that this version of `dask worker` does not have, such as `--nprocs`",
  explanation:
    "`--nprocs` became `--nworkers`, the `--bokeh` options became `--dashboard` options, and `--reconnect` is gone. " +
    "Today's worker exits on each of them. Checked against distributed 2026.8.0, and against its history for the dates.",
  versions:
    "An error from Dask 2022.10.0, and no finding before that. With no version known, it is an error in `dask worker`, " +
    "which is no older, and a warning in `dask-worker`. " +
    "Before 2022.2.0, `--nworkers` is a warning.",
  *check({ args, command, version, generated }) {
    const related = version ? [{ at: version.at, message: "the version of Dask" }] : [];
    const early = version && !generated && !isAtLeast(version, NWORKERS.since) && lastOption(args, NWORKERS.name);
    if (early) {
      const message = `Dask ${version.text} has no --nworkers, so the worker does not start`;
      const help = `write --nprocs, or use Dask ${NWORKERS.since} or later`;
      yield { at: early.flag.at, severity: "warning", message, related, help };
    }
    if (version && !isAtLeast(version, NEW_COMMAND_LINE)) return;
    for (const [name, { successor }] of REMOVED) {
      const option = lastOption(args, name);
      if (!option) continue;
      const help = successor ? `write ${successor}` : "remove it";
      if (!version && command.oldName) {
        const message = `from Dask ${NEW_COMMAND_LINE} the worker has no ${name}, and does not start with it`;
        yield { at: option.flag.at, severity: "warning", message, help: `${help}, or pin the older Dask that you run` };
      } else {
        yield { at: option.flag.at, message: `dask worker no longer has ${name}, so it does not start`, related, help };
      }
    }
  },
};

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
