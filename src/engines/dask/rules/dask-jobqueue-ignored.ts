import type { Rule } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { quote } from "../../../model/wording.js";
import { entriesOf } from "../../../value/node.js";
import type { JobqueueJob } from "../read/jobqueue/job.js";
import { JOBQUEUE_JOB } from "../topics.js";

const SIZING_KEYS = ["cores", "memory", "processes", "worker-extra-args"];

/** Keys that other Dask tools have, with what does their work here. */
const BORROWED: ReadonlyMap<string, string> = new Map([
  ["resources", 'put them in worker-extra-args, as in ["--resources", "GPU=1"]'],
  ["nthreads", "set cores and processes; each process gets an equal share of the cores as threads"],
  ["threads", "set cores and processes; each process gets an equal share of the cores as threads"],
  ["memory-limit", "set memory, which is the total of one job"],
  ["extra-args", "write worker-extra-args"],
]);

export const jobqueueIgnored: Rule<JobqueueJob> = {
  id: "dask-jobqueue-ignored",
  on: JOBQUEUE_JOB,
  severity: "warning",
  fixable: "unsafe",
  summary: "A key about a job's workers that dask-jobqueue does not read",
  explanation:
    "dask-jobqueue looks up the keys that it knows and passes over the rest, and it has no `resources` key. `extra` is " +
    "the old name of `worker-extra-args`, and counts only while that is empty. Checked against dask-jobqueue as of " +
    "October 2025.",
  *check({ block, source, shadowed, extraArgs }) {
    if (shadowed && extraArgs) {
      yield {
        at: shadowed.key,
        message: `extra is ignored, because ${extraArgs.name} is set`,
        related: [{ at: extraArgs.key, message: "only this counts" }],
        help: `move its items into ${extraArgs.name}`,
      };
    }
    // A call refuses what it does not know, which is another rule's finding.
    for (const { name, key } of source === "config" ? entriesOf(block.value) : []) {
      const canonical = name.replaceAll("_", "-");
      if (SIZING_KEYS.includes(canonical)) continue;
      const meant = nearest(name, SIZING_KEYS);
      const help = BORROWED.get(canonical) ?? (meant && `write ${meant}`);
      if (help) yield { at: key, message: `dask-jobqueue does not read ${quote(name)}`, help };
    }
  },
};
