// Rules on `scale()` and `adapt()`.
import { ADAPT_BOUNDS, ADAPT_DURATION, ADAPT_UNBOUNDED, type AdaptBounds } from "../../../formats/topics.js";
import { parseDuration } from "../../../model/duration.js";
import type { Rule } from "../../../model/finding.js";
import type { Span } from "../../../model/source.js";
import { plural, quote } from "../../../model/wording.js";
import { describe, type Entry, scalarValue, valueSpan } from "../../../value/node.js";
import type { Resizing } from "../clusters/cluster.js";
import { RESIZING } from "../topics.js";

export const daskAdaptBounds: Rule<AdaptBounds> = {
  id: "dask-adapt-bounds",
  on: ADAPT_BOUNDS,
  severity: "error",
  summary: "An adaptive minimum above the maximum",
  explanation:
    "Dask 2026.8.0 does not compare the two. It lowers its target to the maximum and then raises it to the " +
    "minimum, so the minimum wins and the pool stays above its maximum for good.",
  *check({ minimum, maximum, unit = "workers" }) {
    if (minimum.value <= maximum.value) return;
    yield {
      at: minimum.at,
      message: `the minimum (${minimum.value}) is above the maximum (${maximum.value}), so Dask would keep ${minimum.value} ${unit}`,
      related: [{ at: maximum.at, message: "this is never obeyed" }],
      help: "swap the two, or raise the maximum",
    };
  },
};

export const daskAdaptUnbounded: Rule<Span> = {
  id: "dask-adapt-unbounded",
  on: ADAPT_UNBOUNDED,
  severity: "warning",
  summary: "Adaptive scaling with no maximum",
  explanation:
    "Dask 2026.8.0 sizes the pool by its backlog, in one step, and takes no account of resources: 1000 tasks that " +
    "no worker could run asked for 50 workers. Only the maximum bounds the cost.",
  check: (at) => [
    { at, message: "this pool adapts with no maximum, so it can grow without limit", help: "set a maximum" },
  ],
};

export const daskAdaptDuration: Rule<Entry> = {
  id: "dask-adapt-duration",
  on: ADAPT_DURATION,
  severity: "error",
  fixable: "unsafe",
  summary: "An adaptive interval, target duration or start-up delay that Dask refuses or misreads",
  explanation:
    "Dask 2026.8.0 reads one number and one unit, and seconds if there is no unit. It refuses 1h30m, reads .5s as " +
    "1.5 seconds, takes an interval of 0 to mean no adapting at all, and divides by the target duration.",
  *check(entry) {
    const value = scalarValue(entry.value);
    const seconds = parseDuration(value);
    const at = valueSpan(entry);
    const name = quote(entry.name);
    if (seconds === undefined) {
      const message = `${name} must be a duration, but it is ${describe(entry.value)}`;
      yield { at, message, help: "write one number and one unit, such as 500ms, 5s or 90m" };
    } else if (typeof value === "string" && value.trim().startsWith(".")) {
      const message = `Dask reads ${quote(value)} as ${quote(`1${value.trim()}`)}`;
      yield { at, message, severity: "warning", help: `write 0${value.trim()}` };
    } else if (seconds === 0 && entry.name === "interval") {
      yield {
        at,
        message: "an interval of 0 turns adapting off",
        severity: "warning",
        help: "write a duration such as 1s",
      };
    } else if (seconds === 0 && entry.name.startsWith("target")) {
      yield { at, message: `${name} is 0, and Dask divides by it`, help: "write a duration such as 5s" };
    }
  },
};

export const adaptBelowJob: Rule<Resizing> = {
  id: "dask-adapt-below-job",
  on: RESIZING,
  severity: "warning",
  summary: "An adaptive maximum below the workers of one batch job",
  explanation:
    "`maximum` counts worker processes, and a job starts all of its own at once. With fewer allowed than that, the " +
    "cluster submits a job, finds too many workers and cancels it, over and over. `maximum_cores` and `maximum_memory` " +
    "are divided by a whole job's, and the result is then taken for workers. Checked against dask-jobqueue 0.9.0 and " +
    "distributed 2026.8.0.",
  *check(resizing) {
    if (resizing.kind !== "maximum") return;
    const { bound, workers, perJob } = resizing;
    if (workers >= perJob.value || bound.value === 0) return;
    const outcome = workers === 0 ? "no job is ever submitted" : "jobs are started and cancelled for ever";
    yield {
      at: bound.at,
      message: `${bound.name} allows ${plural(workers, "worker")}, and one job starts ${perJob.value}, so ${outcome}`,
      related: [{ at: perJob.at, message: plural(perJob.value, "process", "processes") }],
      help: `count jobs instead: write maximum_jobs=${Math.max(1, workers)}`,
    };
  },
};

export const scaling: Rule<Resizing> = {
  id: "dask-scaling",
  on: RESIZING,
  severity: "error",
  fixable: "unsafe",
  summary:
    "A `scale()` or `adapt()` with a wrong argument or that cannot work out its workers, or a wait for more than it gives",
  explanation:
    "To scale by cores or by memory, a dask-jobqueue cluster looks at its own call's `cores` or `memory`, and fails if " +
    "only the config has them. `wait_for_workers(n)` blocks until n workers are connected, so a cluster that never has " +
    "that many hangs there; that is a warning, since others may join it. Checked against dask-jobqueue 0.9.0 and " +
    "distributed 2026.8.0.",
  *check(fault) {
    if (fault.kind === "unit") {
      const { name, unit, at } = fault.amount;
      const message = `the cluster was not made with a ${unit} argument, so ${name}= fails here`;
      yield { at, message, help: `pass ${unit} to the cluster, or count jobs instead` };
    }
    if (fault.kind !== "wait") return;
    const { awaited, most, cluster } = fault;
    yield {
      at: awaited.at,
      severity: "warning",
      message: `this waits for ${awaited.value} workers, but the cluster never has more than ${most}`,
      related: [{ at: cluster, message: "the cluster" }],
      help: `wait for at most ${most}, or scale the cluster further`,
    };
  },
};
