import type { Rule } from "../../../model/finding.js";
import { isAtLeast } from "../../../model/version.js";
import { lastOption, NEW_COMMAND_LINE, NWORKERS, REMOVED } from "../launch/arguments.js";
import type { ParsedDaskLaunch } from "../launch/launch.js";
import { LAUNCH } from "../topics.js";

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
