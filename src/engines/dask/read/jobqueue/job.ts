import { isUnfilled } from "../../../../formats/prepare.js";
import { UNKNOWN, unknownWord, type Word, wordAt } from "../../../../model/word.js";
import { isPlaceholder } from "../../../../syntax/template.js";
import {
  entriesOf,
  type Entry,
  itemsOf,
  mappingOf,
  type Node,
  scalarValue,
  unknownAt,
} from "../../../../value/node.js";
import type { Shape } from "../../launch/launch.js";
import { parseBytes, processesFor } from "../../launch/values.js";

/** The settings of a job: a block under `jobqueue`, or a cluster's arguments. One that is null is undefined. */
export interface JobqueueJob {
  readonly block: Entry;
  /** Its batch system, in lower case; empty if nothing says which. */
  readonly system: string;
  /** A "call" has all the settings that the project shows. An "open-call" may have more, as a "config" may. */
  readonly source: "config" | "call" | "open-call";
  readonly cores: Entry | undefined;
  readonly memory: Entry | undefined;
  readonly processes: Entry | undefined;
  readonly workerCommand: Entry | undefined;
  /** `worker-extra-args`, or `extra` while that is empty. */
  readonly extraArgs: Entry | undefined;
  /** An `extra` that loses to `worker-extra-args`. */
  readonly shadowed: Entry | undefined;
  readonly prologue: Entry | undefined;
  readonly directives: Entry | undefined;
  /** Texts that take a generated directive out of the script. */
  readonly skip: Entry | undefined;
}

/** A job, with the processes that its script starts. */
export interface JobWorkers {
  readonly job: JobqueueJob;
  readonly shape: Shape;
}

/** A value as it goes into the job's script. The shell splits one that is unknown into any number of words. */
export function wordIn(node: Node): Word {
  if (node.kind === "scalar") return node.word ?? wordAt(String(node.value), node);
  return node.kind === "unknown" && node.word && node.word.text !== UNKNOWN ? node.word : unknownWord(node, true);
}

/** The items of a list setting. Anything but a list may stand for any items. */
export function listWords(entry: Entry | undefined): Word[] {
  if (entry?.value.kind !== "sequence") return entry ? [unknownWord(entry.key, true)] : [];
  const { items, open } = entry.value;
  return [...items, ...(open ? [open] : [])].map(wordIn);
}

function isFilled(entry: Entry | undefined): entry is Entry {
  const value = entry?.value;
  if (!value || value.kind === "scalar") return Boolean(value?.value);
  return value.kind === "unknown" || value.open !== undefined || itemsOf(value).length + entriesOf(value).length > 0;
}

const SIZES = ["cores", "memory", "processes", "mem", "ncpus", "job-cpu", "job-mem"];

/** Dask takes hyphens and underscores in a key for the same. */
export function findSetting(block: Entry, name: string): Entry | undefined {
  const matches = (entry: Entry): boolean => entry.name.replaceAll("_", "-") === name;
  const entry = entriesOf(block.value).find((one) => matches(one) && scalarValue(one.value) !== null);
  const isOpen = entry && SIZES.includes(name) && isUnfilled(entry);
  return isOpen ? { ...entry, value: unknownAt(entry.value, "it is filled in later") } : entry;
}

export function makeJob(block: Entry, system: string, source: JobqueueJob["source"]): JobqueueJob {
  const get = (name: string): Entry | undefined => findSetting(block, name);
  const [extraArgs, shadowed] = [get("worker-extra-args"), get("extra")].filter(isFilled);
  return {
    block,
    system,
    source,
    cores: get("cores"),
    memory: get("memory"),
    processes: get("processes"),
    workerCommand: get("worker-command"),
    extraArgs,
    shadowed,
    prologue: [get("job-script-prologue"), get("env-extra")].find(isFilled),
    directives: [get("job-extra-directives"), get("job-extra")].find(isFilled),
    skip: [get("job-directives-skip"), get("header-skip")].find(isFilled),
  };
}

/** A call's job, with what it leaves out taken from its block of the config. */
export function overConfig(job: JobqueueJob, config: Entry | "unknown" | undefined): JobqueueJob {
  if (config === "unknown") return { ...job, source: "open-call" };
  // Arguments that cannot be read may replace any of the config's settings.
  if (!config || job.source === "open-call") return job;
  const own = entriesOf(job.block.value).filter(({ value }) => scalarValue(value) !== null);
  const rest = entriesOf(config.value).filter(({ name }) => !findSetting(job.block, name.replaceAll("_", "-")));
  return makeJob({ ...job.block, value: mappingOf(job.block.value, [...own, ...rest], []) }, job.system, job.source);
}

/** A setting's value if it is a whole number above zero. */
export function countIn(entry: Entry | undefined): number | undefined {
  const value = scalarValue(entry?.value);
  return typeof value === "number" && Number.isSafeInteger(value) && value > 0 ? value : undefined;
}

export function bytesIn(entry: Entry | undefined): number | undefined {
  const value = scalarValue(entry?.value);
  if (typeof value === "number") return value;
  return typeof value === "string" && !isPlaceholder(value) ? parseBytes(value) : undefined;
}

/** The worker processes of one job; undefined if the file does not settle it. */
export function countProcesses({ cores, processes, source }: JobqueueJob): number | undefined {
  const count = source === "open-call" ? undefined : countIn(cores);
  return processes ? countIn(processes) : count && processesFor(count);
}
