// A job of dask-jobqueue: its settings, their table, and the script that starts its workers.
import { isEmpty } from "../../../carriers/helm/values.js";
import { isUnfilled } from "../../../formats/prepare.js";
import { type Recorder, report, reportAll } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import type { Pool } from "../../../model/pool.js";
import { joinWords, madeWord, UNKNOWN, unknownWord, type Word } from "../../../model/word.js";
import { formatBytes, plural } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import { forKeys, type Setting, type Table } from "../../../settings/table.js";
import { parseShellText } from "../../../syntax/shell/parse.js";
import { asUnknown } from "../../../syntax/template.js";
import {
  asCount,
  entriesOf,
  type Entry,
  explainUnknown,
  mappingOf,
  type Node,
  scalarValue,
  statedAt,
  unknownAt,
} from "../../../value/node.js";
import { toWord } from "../../../value/program.js";
import {
  bytesIn,
  DURATION,
  findTinySize,
  generatedRows,
  LEAST_USABLE_BYTES,
  parseBytes,
  processesFor,
  SIZE,
  SIZE_WORDS,
  spellBothWays,
} from "../tables.js";
import { type LaunchContext, type WorkerCommand, workerCommand } from "../worker/command.js";
import { blankPool, readLaunch, type Shape } from "../worker/launch.js";

/** The settings of a job: a block under `jobqueue`, or a cluster's arguments. */
export interface Job extends Entry {
  /** Its batch system, in lower case; empty if nothing says which. */
  readonly system: string;
  /** A "call" has all the settings that the project shows. An "open-call" may have more, as a "config" may. */
  readonly source: "config" | "call" | "open-call";
}

/** A setting that is not null. Dask takes hyphens and underscores in a key for the same. */
export function findSetting({ value }: Pick<Job, "value">, name: string): Entry | undefined {
  const entry = statedAt(value, name, name.replaceAll("-", "_"));
  const isOpen = entry && /^(cores|memory|processes|mem|ncpus|job-cpu|job-mem)$/.test(name) && isUnfilled(entry);
  return isOpen ? { ...entry, value: unknownAt(entry.value, "it is filled in later") } : entry;
}

/** The settings that are lists. The former name of each counts only while it is empty. */
const LISTS = {
  arguments: ["worker-extra-args", "extra"],
  prologue: ["job-script-prologue", "env-extra"],
  directives: ["job-extra-directives", "job-extra"],
  skip: ["job-directives-skip", "header-skip"],
} as const;

/** Those of a list's names that are not empty, of which the first counts. */
export function findList(job: Pick<Job, "value">, list: keyof typeof LISTS): Entry[] {
  return LISTS[list].flatMap((name) => findSetting(job, name) ?? []).filter(({ value }) => !isEmpty(value));
}

/** A value as it goes into the job's script. The shell splits one that is unknown into any number of words. */
export function wordIn(node: Node): Word {
  const word = toWord(node);
  const reason = node.kind === "unknown" ? node : undefined;
  return word.text === UNKNOWN ? unknownWord(node, true, reason) : word;
}

/** The items of a list. Anything but a list may stand for any items. */
export function listWords(job: Pick<Job, "value">, list: keyof typeof LISTS): Word[] {
  const value = findList(job, list)[0]?.value;
  if (value?.kind !== "sequence") return value ? [unknownWord(value, true, asUnknown(value))] : [];
  return [...value.items, ...(value.open ? [value.open] : [])].map(wordIn);
}

/** A call's job, with what it leaves out taken from its block of the config. */
export function overConfig(job: Job, config: Entry | "unknown" | undefined): Job {
  if (config === "unknown") return { ...job, source: "open-call" };
  // Arguments that cannot be read may replace any of the config's settings.
  if (!config || job.source === "open-call") return job;
  const own = entriesOf(job.value).filter(({ value }) => scalarValue(value) !== null);
  const rest = entriesOf(config.value).filter(({ name }) => !findSetting(job, name.replaceAll("_", "-")));
  return { ...job, value: mappingOf(job.value, [...own, ...rest], []) };
}

/** What a job has in all. A part that cannot be read is undefined. Memory is in bytes. */
export function measureJob(job: Job): Record<"cores" | "memory" | "workers", number | undefined> {
  const [stated, processes] = [findSetting(job, "cores"), findSetting(job, "processes")];
  const cores = asCount(stated?.value)?.value || undefined;
  const byDefault = cores && job.source !== "open-call" ? processesFor(cores) : undefined;
  const workers = processes ? asCount(processes.value)?.value || undefined : byDefault;
  return { cores, memory: bytesIn(findSetting(job, "memory")?.value), workers };
}

function describeList(name: string): [string, Setting] {
  const message = `${name} must be a list, or each of its characters counts as one item`;
  const help = "put it in square brackets";
  return [name, { validate: (at) => (scalarValue(at) ? [{ at, message, help }] : []) }];
}

/** The rows by hand follow `Job.__init__` of dask_jobqueue/core.py. */
export const JOB_ROWS = spellBothWays({
  ...generatedRows("jobqueue").fields,
  ...Object.fromEntries(Object.values(LISTS).flat().map(describeList)),
  // The threads are rounded down, so a fraction of a core gets as far as the batch system.
  cores: { type: "number", above: 0 },
  processes: { type: "integer", above: 0 },
  memory: { ...SIZE, validate: (at) => findTinySize(at, "the job's workers never run a task") },
  "death-timeout": { ...DURATION, also: [false], readBy: "the worker" },
} satisfies Setting["fields"]);

/** A text that goes into a directive as it is. The job may skip that line. */
function forSbatch(name: string, pattern: RegExp, example: string): Setting {
  const parse = (text: string): number | undefined => (pattern.test(text) ? 0 : undefined);
  return { unit: { name, parse, help: () => `write one such as ${example}` }, tolerated: "sbatch refuses the job" };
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

/** Keys that other Dask tools have, with what does their work here. */
const BORROWED = spellBothWays({
  resources: 'put them in worker-extra-args, as in ["--resources", "GPU=1"]',
  ...forKeys("nthreads threads", "set cores and processes; each process gets an equal share of the cores as threads"),
  "memory-limit": "set memory, which is the total of one job",
  "extra-args": "write worker-extra-args",
});

/** About what a worker uses before it runs any task. */
const IDLE_WORKER_BYTES = 100e6;

function* findUnevenShares(job: Job): Iterable<Problem> {
  const { cores, memory = 0, workers = 1 } = measureJob(job);
  const [coresAt, memoryAt, at] = ["cores", "memory", "processes"].map((name) => findSetting(job, name)?.value);
  if (memoryAt && workers > 1 && memory >= LEAST_USABLE_BYTES && memory / workers < IDLE_WORKER_BYTES) {
    const message = `memory is the whole job's, so each of its ${workers} processes gets only ${formatBytes(memory / workers)}`;
    yield { at: memoryAt, message, help: "write the total for all the processes, or start fewer" };
  }
  if (!coresAt || !at || !cores || cores % workers === 0) return;
  const threads = Math.floor(cores / workers);
  const message =
    threads === 0
      ? `${workers} processes on ${plural(cores, "core")} get 0 threads each, so they size themselves to the node`
      : `${workers} processes of ${plural(threads, "thread")} leave ${cores % workers} of ${cores} cores idle`;
  const help = `choose processes that divide ${cores}, or set cores to ${workers * Math.max(1, threads)}`;
  yield { at, message, related: [{ at: coresAt, message: "the job's cores" }], help };
}

/** Checks a job's settings. The keys of a call are checked by the table of its class. */
export function checkJob(job: Job, recorder: Recorder): void {
  const { name, key, value, source, system } = job;
  const table: Table = {
    readBy: "dask-jobqueue",
    title: name,
    rules: { key: "dask-jobqueue-ignored", other: "dask-jobqueue-values" },
    onUnknown: "ignores",
    partial: true,
    // A block with another name may be for a class of another package, with keys of its own.
    subject: name.endsWith(system || "/") ? SIZE_WORDS : undefined,
    fields: { ...JOB_ROWS, ...BY_SYSTEM[system] },
    ...(source === "config" ? { misplaced: BORROWED } : { open: true }),
  };
  const known = entriesOf(value).filter((entry) => !isUnfilled(entry));
  checkSettings(mappingOf(value, known, []), table, recorder);
  reportAll(recorder, "dask-jobqueue-processes", findUnevenShares(job));
  const [cores, memory] = [findSetting(job, "cores"), findSetting(job, "memory")];
  if (source === "call" && !cores !== !memory) {
    const [missing, example] = cores ? ["memory", '"16GiB"'] : ["cores", "4"];
    const message = `${name} needs ${missing} too, and no config in the project gives it`;
    const help = `add the total of one job: ${missing}=${example}`;
    report(recorder, "dask-jobqueue-values", { at: key, severity: "warning", message, help });
  }
  for (const list of ["arguments", "prologue", "directives", "skip"] as const) {
    const [current, former] = findList(job, list);
    if (!current || !former) continue;
    const message = `${former.name} is ignored, because ${current.name} is set`;
    const related = [{ at: current.key, message: "only this counts" }];
    const help = `move its items into ${current.name}`;
    report(recorder, "dask-jobqueue-ignored", { at: former.key, message, related, help });
  }
}

const DEFAULT_COMMAND = "distributed.cli.dask_worker";

/** The worker's command in the script that `Job.__init__` writes, as far as that bears on the workers. */
async function parseCommand(job: Job, prologue: readonly Word[]): Promise<WorkerCommand | undefined> {
  const [own, nanny] = [findSetting(job, "worker-command"), findSetting(job, "nanny")];
  const module = own ? wordIn(own.value).text : DEFAULT_COMMAND;
  const { cores, workers } = measureJob(job);
  const threads = cores && workers ? Math.floor(cores / workers) : '"$UNKNOWN"';
  const words = [madeWord(`python -m ${module} scheduler:8786 --nthreads ${threads}`, job.key)];
  if (module === DEFAULT_COMMAND) {
    const at = statedAt(job.value, "processes", "cores")?.value ?? job.key;
    words.push(madeWord(`--nworkers ${workers ?? '"$UNKNOWN"'}`, at));
    if (job.source !== "config" && nanny && scalarValue(nanny.value) === false)
      words.push(madeWord("--no-nanny", nanny.key));
  }
  const line = joinWords([...words, ...listWords(job, "arguments")], " ", job.key);
  const script = await parseShellText(joinWords([...prologue, line], "\n", job.key));
  const command = "commands" in script ? script.commands.map(workerCommand).findLast(Boolean) : undefined;
  return command && { ...command, splitBy: "joined-list" };
}

/** Why a job's workers may have resources that its command line does not show. */
function whyUnknown(job: Job): string | undefined {
  const prologue = findList(job, "prologue")[0]?.value;
  if (prologue && prologue.kind !== "sequence") return explainUnknown("its job-script-prologue", prologue);
  if (job.source !== "open-call" || findList(job, "arguments").length > 0) return undefined;
  return explainUnknown("some of its settings", job.value.kind === "mapping" ? job.value.open : undefined);
}

/** The workers of one job. */
export async function readJobWorkers(
  job: Job,
  context: LaunchContext,
): Promise<Partial<Shape> & { readonly pool: Pool }> {
  const { name, key: at } = job;
  const whole = await parseCommand(job, listWords(job, "prologue"));
  const command = whole ?? (await parseCommand(job, []));
  if (!command)
    return { pool: { ...blankPool(at), name, unknownResources: "its worker's command line cannot be followed" } };
  const unknownConfig = whole ? whyUnknown(job) : "its job-script-prologue cannot be followed";
  const { pool, ...shape } = readLaunch({ name, command, copies: "per-launch", unknownConfig }, context);
  return { ...shape, pool: { ...pool, at } };
}
