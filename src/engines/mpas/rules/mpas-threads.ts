import type { Rule } from "../../../model/finding.js";
import type { Span } from "../../../model/source.js";
import { plural, quote } from "../../../model/wording.js";
import { type IniSection, valueAt } from "../../../syntax/ini.js";
import { CHECKED } from "../options.js";
import type { Run } from "../slots.js";

/** A worker on which MPAS-Analysis may be run. */
export interface Host {
  readonly name: string;
  readonly cores: number;
  readonly at: Span;
}

export const mpasThreads: Rule<{ readonly section: IniSection; readonly run: Run; readonly host: Host }> = {
  id: "mpas-threads",
  severity: "warning",
  summary: "Tasks that run at once, times their `daskThreads`, exceed a worker's cores",
  explanation:
    "Each running task starts `daskThreads` threads. MPAS-Analysis caps one task's threads at the host's logical " +
    "CPUs, ignoring batch and container limits, and nothing caps the sum. Too many slow the run down, and can " +
    `exhaust the node's threads. With several pools, the one with the most cores is used. ${CHECKED}`,
  crossFile: true,
  *check({ section, run: { atOnce, threads }, host }) {
    if (!threads || atOnce * threads.count <= host.cores) return;
    const { option } = threads.setting;
    if (!option && atOnce === 1) return;
    const fitting = Math.floor(host.cores / atOnce);
    const each = `${plural(threads.count, "thread")}${option ? "" : " (the default)"}`;
    const fewer = `raise subprocessCount until at most ${plural(Math.floor(host.cores), "task")} can run at once`;
    yield {
      at: option ? valueAt(option) : section.at,
      message: `${plural(atOnce, "task")} of ${each} would run ${atOnce * threads.count} threads on ${plural(host.cores, "core")}`,
      related: [{ at: host.at, message: `a worker of pool ${quote(host.name)} has ${plural(host.cores, "core")}` }],
      help: fitting > 0 ? `set daskThreads = ${fitting}` : `set daskThreads = 1, and ${fewer}`,
    };
  },
};
