// The table of a job's settings. The rows by hand follow `Job.__init__` of dask_jobqueue/core.py.
import { isUnfilled } from "../../../../formats/prepare.js";
import type { Recorder } from "../../../../model/fact.js";
import { checkSettings } from "../../../../settings/check.js";
import { refine, type Setting } from "../../../../settings/table.js";
import { entriesOf, mappingOf, scalarValue } from "../../../../value/node.js";
import { parseBytes } from "../../launch/values.js";
import { DURATION, findTinySize, generatedRows, SIZE, SIZE_WORDS } from "../../tables.js";
import { JOBQUEUE_JOB } from "../../topics.js";
import type { JobqueueJob } from "./job.js";

/** Dask takes hyphens and underscores in a key for the same. */
function spellBothWays<Row>(rows: Readonly<Record<string, Row>>): Record<string, Row> {
  const pairs = Object.entries(rows).map(([name, row]) => [name.replaceAll("-", "_"), row] as const);
  return { ...rows, ...Object.fromEntries(pairs) };
}

export const JOB_ROWS = spellBothWays(
  refine(generatedRows("jobqueue"), {
    fields: {
      // The threads are rounded down, so a fraction of a core gets as far as the batch system.
      cores: { type: "number", above: 0 },
      processes: { type: "integer", above: 0 },
      memory: { ...SIZE, validate: (at) => findTinySize(at, parseBytes(String(scalarValue(at))), "job's memory") },
      "death-timeout": { ...DURATION, also: [false], readBy: "the worker" },
      "header-skip": {},
    },
  }).fields,
);

/** A text that goes into a directive as it is. The job may skip that line. */
function forSbatch(name: string, pattern: RegExp, example: string): Setting {
  const unit = {
    name,
    parse: (text: string) => (pattern.test(text) ? 0 : undefined),
    help: () => `write one such as ${example}`,
  };
  return { unit, tolerated: "sbatch refuses the job" };
}

const BY_SYSTEM: Readonly<Record<string, Setting["fields"]>> = {
  slurm: spellBothWays({
    "job-cpu": forSbatch("a whole number", /^\d+$/, "4"),
    "job-mem": forSbatch("a whole number with K, M, G or T", /^\d+([KMGT]i?B?)?$/i, "16G"),
    walltime: forSbatch("minutes, or [days-]hours:minutes:seconds", /^(-1|[\d:-]+|unlimited|infinite)$/i, "01:30:00"),
  }),
  lsf: { mem: { type: "number", help: (text) => `write ${parseBytes(text) ?? "a number"}, or leave it to memory` } },
  htcondor: { disk: SIZE },
};

const AS_THREADS = "set cores and processes; each process gets an equal share of the cores as threads";
/** Keys that other Dask tools have, with what does their work here. */
const BORROWED = spellBothWays({
  resources: 'put them in worker-extra-args, as in ["--resources", "GPU=1"]',
  nthreads: AS_THREADS,
  threads: AS_THREADS,
  "memory-limit": "set memory, which is the total of one job",
  "extra-args": "write worker-extra-args",
});

/** Checks a job's settings, and records it for the rules. The keys of a call are checked by the table of its class. */
export function recordJob(job: JobqueueJob, recorder: Recorder): void {
  const { block, source, system } = job;
  recorder.record(JOBQUEUE_JOB, job);
  const table = {
    readBy: "dask-jobqueue",
    title: block.name,
    rules: { key: "dask-jobqueue-ignored", other: "dask-jobqueue-values" },
    onUnknown: "ignores",
    partial: true,
    // A block with another name may be for a class of another package, with keys of its own.
    subject: block.name.endsWith(system || "/") ? SIZE_WORDS : undefined,
    fields: { ...JOB_ROWS, ...BY_SYSTEM[system] },
    ...(source === "config" ? { misplaced: BORROWED } : { open: true }),
  } as const;
  const known = entriesOf(block.value).filter((entry) => !isUnfilled(entry));
  checkSettings(mappingOf(block.value, known, []), table, recorder);
}
