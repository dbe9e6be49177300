import { plural } from "../../model/wording.js";
import { pythonInt } from "../../syntax/python/numbers.js";
import { type MpasConfig, type MpasSetting, parseBoolean, readSetting } from "./config.js";

/** Why the number of tasks cannot be worked out. */
export interface RunFailure {
  readonly verdict: "unknown" | "invalid";
  readonly reason: string;
}

/** How the tasks of one section run. */
export interface MpasRun {
  readonly atOnce: number;
  readonly idleSlots: number;
  readonly summary: string;
  /** Each task's Dask threads, if it has that option. */
  readonly threads?: { readonly count: number; readonly setting: MpasSetting };
}

/** Reads settings, and keeps the first failure. An invalid value takes precedence over an unknown one. */
class SettingReader {
  failure: RunFailure | undefined;

  constructor(private readonly config: MpasConfig) {}

  read<Value>(setting: MpasSetting | undefined, parse: (text: string) => Value | undefined, otherwise: Value): Value {
    if (!setting) return otherwise;
    const { name, value } = setting;
    const parsed = value.kind === "text" ? parse(value.text) : undefined;
    if (parsed !== undefined) return parsed;
    if (value.kind === "unknown" || value.kind === "missing") {
      this.failure ??= {
        verdict: "unknown",
        reason: `${name} depends on the environment, a placeholder or another file`,
      };
    } else if (this.failure?.verdict !== "invalid") {
      this.failure = { verdict: "invalid", reason: `${name} is unusable` };
    }
    return otherwise;
  }

  get<Value>(
    section: string,
    name: MpasSetting["name"],
    parse: (text: string) => Value | undefined,
    otherwise: Value,
  ): Value {
    return this.read(readSetting(this.config, section, name), parse, otherwise);
  }
}

function parsePositive(text: string): number | undefined {
  const count = pythonInt(text);
  return count !== undefined && count > 0 && Number.isFinite(count) ? count : undefined;
}

interface TaskSize {
  readonly noun: string;
  readonly slots: number;
  /** Only the tasks that use Dask have threads, and lower their slots to the pool's size. */
  readonly usesDask: boolean;
}

function sizeTask(section: string, settings: SettingReader): TaskSize {
  const isShared = section === "execute" || section === "climatology";
  if (isShared && settings.get("climatology", "useNcclimo", parseBoolean, true)) {
    const isParallel = settings.get("execute", "ncclimoParallelMode", (mode) => /^(bck|mpi)$/.test(mode), false);
    const slots = isParallel ? settings.get("execute", "ncclimoThreads", parsePositive, 1) : 1;
    return { noun: isParallel || section !== "execute" ? "ncclimo task" : "task", slots, usesDask: false };
  }
  const usesDask = section === "climatology" || section === "regionalTSDiagrams";
  return { noun: "task", slots: settings.get(section, "subprocessCount", parsePositive, 1), usesDask };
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
export function planRun(config: MpasConfig, section: string): MpasRun | RunFailure {
  const settings = new SettingReader(config);
  const poolSetting = readSetting(config, "execute", "parallelTaskCount");
  const pool = settings.read(poolSetting, pythonInt, 1);
  const task = sizeTask(section, settings);
  if (settings.failure) return settings.failure;
  const setting = task.usesDask ? readSetting(config, section, "daskThreads") : undefined;
  // Unknown threads leave the number of tasks known.
  const threads = new SettingReader(config);
  const count = threads.read(setting, parsePositive, 0);
  if (threads.failure?.verdict === "invalid") return threads.failure;
  const atOnce = Math.max(1, Math.floor(pool / task.slots));
  const idleSlots = Math.max(0, pool - atOnce * task.slots);
  const summary = poolSetting?.option
    ? describeRun(pool, task, atOnce, idleSlots)
    : "tasks run one by one, unless another file raises parallelTaskCount from its default of 1";
  return { atOnce, idleSlots, summary, threads: setting && count > 0 ? { count, setting } : undefined };
}
