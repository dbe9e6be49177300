// How many tasks each section of a config runs at once, and whether their threads suit the machine that runs them.
import type { ScriptInput } from "../../carriers/input.js";
import type { ReviewContext } from "../../carriers/plugin.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { SYNTAX_FAULT } from "../../carriers/topics.js";
import { boundsOf } from "../../hosts/batch/workers.js";
import { NOTE, type Recorder, report, REQUEST } from "../../model/fact.js";
import { hasWorkers, type Pool } from "../../model/pool.js";
import { invalid, type Request } from "../../model/request.js";
import type { Located, Span } from "../../model/source.js";
import { supplyOf } from "../../model/supply.js";
import { clip, plural, quote } from "../../model/wording.js";
import { type IniFile, type IniSection, parseIni, valueAt } from "../../syntax/ini.js";
import { pythonInt } from "../../syntax/python/numbers.js";
import { TEMPLATE_REASON } from "../../syntax/template.js";
import {
  isConfig,
  loadFaults,
  makeConfig,
  type MpasConfig,
  type MpasSetting,
  OPTION_NAMES,
  type OptionName,
  optionNamed,
  parseBoolean,
  readSetting,
} from "./config.js";
import { checkOptions, describeHomes } from "./options.js";
import { CONFIG_IN_JOB, type MpasRun, RUN } from "./topics.js";

function parsePositive(text: string): number | undefined {
  const count = pythonInt(text);
  return count !== undefined && count > 0 && Number.isFinite(count) ? count : undefined;
}

interface PlannedRun {
  readonly settled: NonNullable<Request["settled"]>;
  /** Undefined if the number of tasks cannot be worked out. */
  readonly run?: MpasRun;
  readonly idleSlots?: number;
}

/** Mirrors the run loop: a task starts if it fits in the free slots, or if nothing else is running. */
function planRun(config: MpasConfig, { name: section, at }: IniSection): PlannedRun {
  const unread: MpasSetting[] = [];
  const read = <Value>(
    home: string,
    name: OptionName,
    parse: (text: string) => Value | undefined,
  ): Value | undefined => {
    const setting = readSetting(config, home, name);
    const value = setting?.value.kind === "text" ? parse(setting.value.text) : undefined;
    if (setting && value === undefined) unread.push(setting);
    return value;
  };
  const pool = read("execute", "parallelTaskCount", pythonInt) ?? 1;
  const byNcclimo =
    /^(execute|climatology)$/.test(section) && read("climatology", "useNcclimo", parseBoolean) !== false;
  const isParallel = byNcclimo && read("execute", "ncclimoParallelMode", (mode) => /^(bck|mpi)$/.test(mode));
  const slots =
    (byNcclimo
      ? isParallel && read("execute", "ncclimoThreads", parsePositive)
      : read(section, "subprocessCount", parsePositive)) || 1;
  // Only the tasks that use Dask have threads, and lower their slots to the pool's size.
  const usesDask = !byNcclimo && /^(climatology|regionalTSDiagrams)$/.test(section);
  const count = usesDask ? read(section, "daskThreads", parsePositive) : undefined;
  // Unknown threads leave the number of tasks known.
  const isUnknown = ({ value }: MpasSetting): boolean => value.kind === "unknown" || value.kind === "missing";
  const blocking = unread.filter(({ name }) => name !== "daskThreads");
  const unusable = (blocking.length > 0 ? blocking : unread).find((one) => !isUnknown(one));
  if (unusable) return { settled: invalid(`${unusable.name} is unusable`) };
  const reasons = blocking.map(({ name }) => `${name} depends on the environment, a placeholder or another file`);
  if (reasons.length > 0) return { settled: { verdict: "unknown", reasons: reasons.slice(0, 1) } };
  const placeOf = (home: string, name: OptionName): Span | undefined => {
    const option = readSetting(config, home, name)?.option;
    return option && valueAt(option);
  };
  const [atOnce, slotsAt] = [Math.max(1, Math.floor(pool / slots)), placeOf("execute", "parallelTaskCount")];
  const idleSlots = Math.max(0, pool - atOnce * slots);
  const noun = byNcclimo && (isParallel || section !== "execute") ? "ncclimo task" : "task";
  const fate = usesDask ? `are lowered to the pool's ${pool}` : `exceed the pool's ${pool}, so it runs alone`;
  let summary = `${plural(atOnce, noun)} at once, each taking ${slots} of ${pool} slots; ${idleSlots > 0 ? plural(idleSlots, "slot") : "no slot"} idle`;
  if (!slotsAt) summary = "tasks run one by one, unless another file raises parallelTaskCount from its default of 1";
  else if (pool <= 1) summary = "tasks run one by one, since parallelTaskCount is 1 or less";
  else if (slots > pool) summary = `1 ${noun} at once: its ${slots} slots ${fate}`;
  const run = {
    section: at,
    atOnce,
    slotsAt,
    threads: count ? { count, at: placeOf(section, "daskThreads") } : undefined,
  };
  return { settled: { verdict: "feasible", capacity: atOnce, reasons: [summary] }, run, idleSlots };
}

/** Nearly every file has a [climatology] for its years, and an [execute]; they count once they set one of our options. */
function listRequests(config: MpasConfig): IniSection[] {
  const setsOption = (section: string): boolean =>
    OPTION_NAMES.some((name) => name !== "mapMpiTasks" && readSetting(config, section, name)?.option);
  return [...config.ini.sections.values()].filter(({ name }) =>
    /^(execute|climatology)$/.test(name) ? setsOption(name) : config.readers.has(name),
  );
}

/** A file in another syntax has a fault on every line, and these are enough to show it. */
const MOST_FAULTS = 20;

export function read(context: ReadContext): Outcome {
  const { file } = context;
  const ini = context.parse(parseIni);
  if (!isConfig(ini)) return undefined;
  // A placeholder in a value only makes that value unknown. One that starts a line may add or remove any lines.
  if (/^[ \t]*\{[{%]/m.test(file.text)) return { skipped: TEMPLATE_REASON };
  const [config, faults, [loose]] = [makeConfig(ini), loadFaults(ini, file), ini.sectionless];
  for (const fault of faults.slice(0, MOST_FAULTS)) context.record(SYNTAX_FAULT, fault);
  if (loose) {
    const [message, help] = [
      `${quote(loose.name)} comes before any section`,
      `put it under ${describeHomes(optionNamed(loose.name))}`,
    ];
    report(context, "mpas-no-section", { at: loose.key, message, label: "MPAS-Analysis cannot load the file", help });
  }
  const refused: PlannedRun | undefined =
    loose || faults.length > 0 ? { settled: invalid("MPAS-Analysis cannot load the file") } : undefined;
  if (!refused) checkOptions(config, context);
  for (const section of listRequests(config)) {
    const [{ name, at }, { settled, run, idleSlots }] = [section, refused ?? planRun(config, section)];
    context.record(REQUEST, { name, at, engine: "mpas", tasks: [], replicas: 1, independent: true, settled });
    if (run) context.record(RUN, run);
    if (run && (!context.walked || idleSlots))
      context.record(NOTE, `${file.path} [${clip(name)}]: ${settled.reasons[0]}`);
  }
  return { kind: "mpas-config" };
}

/** `host` is what has the cores, as a message names it. */
function checkThreads(
  { section, atOnce, threads }: MpasRun,
  host: string,
  cores: Located<number>,
  recorder: Recorder,
): void {
  if (!threads || atOnce * threads.count <= cores.value || (!threads.at && atOnce === 1)) return;
  const fitting = Math.floor(cores.value / atOnce);
  const each = `${plural(threads.count, "thread")}${threads.at ? "" : " (the default)"}`;
  const fewer = `raise subprocessCount until at most ${plural(Math.floor(cores.value), "task")} can run at once`;
  report(recorder, "mpas-threads", {
    at: threads.at ?? section,
    message: `${plural(atOnce, "task")} of ${each} would run ${atOnce * threads.count} threads on ${plural(cores.value, "core")}`,
    related: [{ at: cores.at, message: `${host} has ${plural(cores.value, "core")}` }],
    help: fitting > 0 ? `set daskThreads = ${fitting}` : `set daskThreads = 1, and ${fewer}`,
  });
}

/** Options override one by one, and the last file wins. */
function layOver(files: readonly IniFile[]): IniFile {
  const sections = new Map<string, IniSection>();
  for (const section of files.flatMap((file) => [...file.sections.values()]))
    sections.set(section.name, {
      ...section,
      options: new Map([...(sections.get(section.name)?.options ?? []), ...section.options]),
    });
  return { sections, sectionless: [], faults: [] };
}

/** Compares each run of `mpas_analysis` in a batch job with the job's CPUs. All its tasks run on one node. */
export function readJob({ commands }: ScriptInput, context: ReadContext): Outcome {
  for (const command of commands) {
    const { program, args, job } = command;
    if (program !== "mpas_analysis" || !job) continue;
    const [cpus] = boundsOf({ command: { ...command, job } }).flatMap(({ allocation }) => allocation.cpus ?? []);
    // Only the files after the last one that cannot be read are sure to hold.
    const named = args
      .filter(({ text, value }) => value === undefined || /\.cfg$|^config\./.test(text))
      .map((path) => context.load(path));
    const files = named.slice(named.lastIndexOf(undefined) + 1).flatMap((file) => file ?? []);
    if (!cpus) continue;
    for (const { absolutePath } of files) context.record(CONFIG_IN_JOB, absolutePath);
    const config = makeConfig(layOver(files.map(parseIni)));
    const runs = listRequests(config).flatMap((section) => planRun(config, section).run ?? []);
    const crowded = runs.find(({ atOnce }) => atOnce > cpus.value);
    if (!crowded?.slotsAt) for (const run of runs) checkThreads(run, "the job that runs it", cpus, context);
    else
      report(context, "mpas-threads", {
        at: crowded.slotsAt,
        message: `${plural(crowded.atOnce, "task")} would run at once on ${plural(cpus.value, "core")}`,
        related: [{ at: cpus.at, message: `the job that runs it has ${plural(cpus.value, "core")}` }],
        help: `set parallelTaskCount = ${Math.floor(cpus.value)}, or ask for more CPUs`,
      });
  }
  return undefined;
}

/** Nothing says which worker a run outside a batch job is started on, so it is compared with the largest. */
export function review(cluster: ReviewContext): void {
  const served = new Map(cluster.assessments.map(({ request, served: pools }) => [request.at, pools]));
  const inJobs = new Set(cluster.facts(CONFIG_IN_JOB));
  const coresOf = (pool: Pool): number => (hasWorkers(pool) && Number(supplyOf(pool).cpu?.amount) / 1000) || 0;
  for (const run of cluster.facts(RUN).filter(({ section }) => !inJobs.has(section.file.absolutePath))) {
    const [pool] = served.get(run.section)?.toSorted((a, b) => coresOf(b) - coresOf(a)) ?? [];
    const at = pool && coresOf(pool) >= 1 && supplyOf(pool).cpu?.at;
    if (at) checkThreads(run, `a worker of pool ${quote(pool.name)}`, { value: coresOf(pool), at }, cluster);
  }
}
