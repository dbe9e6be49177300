import { plural } from "../../model/wording.js";
import { type Config, type Setting, settingOf } from "./config.js";
import { parseBoolean, parseInteger } from "./options.js";

/** Why a figure cannot be given. */
export interface Doubt {
  readonly verdict: "unknown" | "invalid";
  readonly reason: string;
}

/** How the tasks of one section run. */
export interface Run {
  readonly atOnce: number;
  readonly idleSlots: number;
  readonly summary: string;
  /** Each task's Dask threads, if it has that option. */
  readonly threads?: { readonly count: number; readonly setting: Setting };
}

/** Reads settings, and keeps the first doubt; a fault counts for more than an unknown. */
class Figures {
  doubt: Doubt | undefined;

  constructor(private readonly config: Config) {}

  read<Value>(setting: Setting | undefined, parse: (text: string) => Value | undefined, otherwise: Value): Value {
    if (!setting) return otherwise;
    const { name, value } = setting;
    const parsed = value.kind === "text" ? parse(value.text) : undefined;
    if (parsed !== undefined) return parsed;
    if (value.kind === "unknown" || value.kind === "missing") {
      this.doubt ??= { verdict: "unknown", reason: `${name} depends on the environment or on another file` };
    } else if (this.doubt?.verdict !== "invalid") {
      this.doubt = { verdict: "invalid", reason: `${name} is unusable` };
    }
    return otherwise;
  }

  get<Value>(
    section: string,
    name: Setting["name"],
    parse: (text: string) => Value | undefined,
    otherwise: Value,
  ): Value {
    return this.read(settingOf(this.config, section, name), parse, otherwise);
  }
}

function parsePositive(text: string): number | undefined {
  const count = parseInteger(text);
  return count !== undefined && count > 0 && Number.isFinite(count) ? count : undefined;
}

interface TaskSize {
  readonly noun: string;
  readonly slots: number;
  /** Only the tasks that use Dask have threads, and lower their slots to the pool's size. */
  readonly usesDask: boolean;
}

function taskOf(section: string, figures: Figures): TaskSize {
  const isShared = section === "execute" || section === "climatology";
  if (isShared && figures.get("climatology", "useNcclimo", parseBoolean, true)) {
    const isParallel = figures.get("execute", "ncclimoParallelMode", (mode) => /^(bck|mpi)$/.test(mode), false);
    const slots = isParallel ? figures.get("execute", "ncclimoThreads", parsePositive, 1) : 1;
    return { noun: isParallel || section !== "execute" ? "ncclimo task" : "task", slots, usesDask: false };
  }
  const usesDask = section === "climatology" || section === "regionalTSDiagrams";
  return { noun: "task", slots: figures.get(section, "subprocessCount", parsePositive, 1), usesDask };
}

function describeRun(pool: number, { noun, slots, usesDask }: TaskSize, atOnce: number, idleSlots: number): string {
  if (pool <= 1) return "tasks run one by one, since parallelTaskCount is 1 or less";
  if (slots > pool) {
    const fate = usesDask ? `are lowered to the pool's ${pool}` : `exceed the pool's ${pool}, so it runs alone`;
    return `1 ${noun} at once: its ${slots} slots ${fate}`;
  }
  const idle = idleSlots > 0 ? plural(idleSlots, "slot") : "no slot";
  return `${plural(atOnce, noun)} at once, each taking ${slots} of ${pool} slots; ${idle} idle`;
}

/** Mirrors the run loop: a task starts if it fits in the free slots, or if nothing else is running. */
export function runOf(config: Config, section: string): Run | Doubt {
  const figures = new Figures(config);
  const poolSetting = settingOf(config, "execute", "parallelTaskCount");
  const pool = figures.read(poolSetting, parseInteger, 1);
  const task = taskOf(section, figures);
  if (figures.doubt) return figures.doubt;
  const setting = task.usesDask ? settingOf(config, section, "daskThreads") : undefined;
  // Unknown threads leave the number of tasks known.
  const threads = new Figures(config);
  const count = threads.read(setting, parsePositive, 0);
  if (threads.doubt?.verdict === "invalid") return threads.doubt;
  const atOnce = Math.max(1, Math.floor(pool / task.slots));
  const idleSlots = Math.max(0, pool - atOnce * task.slots);
  const summary = poolSetting?.option
    ? describeRun(pool, task, atOnce, idleSlots)
    : "tasks run one by one, unless another file raises parallelTaskCount from its default of 1";
  return { atOnce, idleSlots, summary, threads: setting && count > 0 ? { count, setting } : undefined };
}
