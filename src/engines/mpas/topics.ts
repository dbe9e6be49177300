import type { Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";

/** How the tasks of one section run. */
export interface MpasRun {
  readonly section: Span;
  readonly atOnce: number;
  /** Where `parallelTaskCount` is written. */
  readonly slotsAt: Span | undefined;
  /** Each task's Dask threads, if it has that option. They have no place if they are the default. */
  readonly threads?: { readonly count: number; readonly at: Span | undefined };
}

export const RUN: Topic<MpasRun> = { name: "mpas run", shared: true };
/** The absolute path of a config whose runs have been compared with a batch job. */
export const CONFIG_IN_JOB: Topic<string> = { name: "mpas config in a job", shared: true };
