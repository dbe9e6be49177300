import type { Rule } from "../../../model/finding.js";
import { formatBytes } from "../../../model/wording.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { describe, scalarValue, valueSpan } from "../../../value/node.js";
import { LEAST_USABLE_BYTES, parseBytes, withLikelyUnit } from "../launch/values.js";
import { bytesIn, countIn, type JobqueueJob, settingOf } from "../read/jobqueue/job.js";
import { JOBQUEUE_JOB } from "../topics.js";

export const jobqueueValues: Rule<JobqueueJob> = {
  id: "dask-jobqueue-values",
  on: JOBQUEUE_JOB,
  severity: "error",
  fixable: "unsafe",
  summary: "Cores, memory, processes or extra arguments with which dask-jobqueue starts no usable worker",
  explanation:
    "`cores` and `memory` are the totals of one job. A bare `memory: 16` is 16 bytes, and counts must not be in " +
    "quotes. `worker-extra-args`, the directives and the prologue must be lists: a string is taken one character at a " +
    "time. LSF's `mem` is a number of bytes. A call that gives only one of `cores` and `memory` gets a warning, since a " +
    "config outside the project may give the other. " +
    "Checked against dask-jobqueue as of October 2025.",
  *check(job) {
    const { cores, processes, memory, extraArgs, directives, skip, prologue } = job;
    for (const entry of [cores, processes]) {
      const value = scalarValue(entry?.value);
      // jobqueue rounds the threads down, so a fraction of a core gets as far as the batch system.
      const fraction = entry === cores && typeof value === "number" && value > 0 && Number.isFinite(value);
      if (!entry || fraction || countIn(entry) || isPlaceholder(value)) continue;
      yield {
        at: valueSpan(entry),
        message: `${entry.name} must be a whole number above 0, but it is ${describe(entry.value)}`,
        help:
          typeof value === "string" && /^[1-9]\d*$/.test(value)
            ? `write ${value} without quotes`
            : "write a number such as 4",
      };
    }
    const bytes = bytesIn(memory);
    if (memory && bytes === undefined && !isPlaceholder(scalarValue(memory.value))) {
      const message = `memory must be a size, but it is ${describe(memory.value)}`;
      yield { at: valueSpan(memory), message, help: "write a size such as 16GiB" };
    } else if (memory && bytes && bytes < LEAST_USABLE_BYTES) {
      const message = `this memory is ${formatBytes(bytes)} for the whole job, so no worker can run a task`;
      const bare = Number(scalarValue(memory.value));
      const help = bare > 0 ? `add the unit, as in ${withLikelyUnit(bare)}` : "write a size such as 16GiB";
      yield { at: valueSpan(memory), message, help };
    }
    if (extraArgs?.value.kind === "scalar" && !isPlaceholder(extraArgs.value.value)) {
      const message = `${extraArgs.name} must be a list, or the worker does not start`;
      yield { at: extraArgs.value, message, help: "put it in square brackets" };
    }
    for (const entry of [directives, skip, prologue]) {
      if (entry?.value.kind !== "scalar" || isPlaceholder(entry.value.value)) continue;
      const message = `${entry.name} must be a list, or each of its characters counts as one item`;
      yield { at: entry.value, message, help: "put it in square brackets" };
    }
    const mem = job.system === "lsf" ? settingOf(job.block, "mem")?.value : undefined;
    if (mem?.kind === "scalar" && typeof mem.value === "string" && !isPlaceholder(mem.value)) {
      const help = `write ${parseBytes(mem.value) ?? "a number"}, or leave it to memory`;
      yield { at: mem, message: `mem must be a number of bytes, but it is ${describe(mem)}`, help };
    }
    if (job.source === "call" && !cores !== !memory) {
      const [name, example] = cores ? ["memory", '"16GiB"'] : ["cores", "4"];
      const message = `${job.block.name} needs ${name} too, and no config in the project gives it`;
      yield { at: job.block.key, severity: "warning", message, help: `add the total of one job: ${name}=${example}` };
    }
  },
};
