import type { Problem, Rule } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { clip, quote } from "../../../model/wording.js";
import { lastOption, type StrayArgument, SWITCHES, VALUED } from "../launch/arguments.js";
import type { ParsedDaskLaunch } from "../launch/launch.js";
import { shapeOf } from "../launch/shape.js";
import { quoteWord, shown } from "../launch/words.js";
import { LAUNCH } from "../topics.js";

/** Names that other tools, or Dask's Python classes, have for an option. */
const OTHER_NAMES: ReadonlyMap<string, string> = new Map([
  ["--threads", "--nthreads"],
  ["--threads-per-worker", "--nthreads"],
  ["--processes", "--nworkers"],
  ["--memory", "--memory-limit"],
]);

function describe(stray: StrayArgument, launch: ParsedDaskLaunch): Problem {
  const { at, text } = stray.word;
  const word = quoteWord(stray.word);
  switch (stray.kind) {
    case "unknown-option": {
      const meant = OTHER_NAMES.get(text) ?? nearest(text, [...VALUED, ...SWITCHES]);
      const help = meant ? `write ${meant}` : "remove it; `dask worker --help` lists the options";
      return { at, message: `dask worker has no option ${word}, so it does not start`, help };
    }
    case "fused": {
      const rest = clip(shown(text.trim().slice(stray.option.length).trim()));
      const split =
        launch.splitBy === "list" ? "make them separate items of the list" : "take the option out of the quotes";
      const help =
        VALUED.includes(stray.option) && !/\s|["']/.test(rest) ? `write ${stray.option}=${rest}, or ${split}` : split;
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
  const { processes = 1, processesAt } = shapeOf(launch);
  const related = processesAt ? [{ at: processesAt, message: `${processes} processes` }] : [];
  const noNanny = lastOption(args, "--no-nanny");
  const listen = lastOption(args, "--listen-address");
  for (const option of [args.options.has("--nanny") ? undefined : noNanny, listen]) {
    if (!option || processes < 2) continue;
    const message = `${option.name} allows only one process, so the worker does not start`;
    yield { at: option.flag.at, message, related, help: `remove ${option.name}, or set --nworkers to 1` };
  }
  const clash = lastOption(args, "--host") ?? lastOption(args, "--worker-port");
  if (listen && clash) {
    const message = `${clash.name} cannot stand beside --listen-address, so the worker does not start`;
    yield { at: clash.flag.at, message, help: "remove it; --listen-address gives both the host and the port" };
  }
  const contact = lastOption(args, "--contact-address");
  if (contact && !listen && !args.opaque) {
    const message = "--contact-address needs --listen-address, so the worker does not start";
    yield { at: contact.flag.at, message, help: "add --listen-address" };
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
