// How many tasks and executors an application runs.
import { type Application, requested, type RequestedDevice, usesContainers } from "./settings/application.js";
import { KEY } from "./settings/keys.js";
import { isBefore, type SparkSetting } from "./settings/setting.js";

/** How many tasks one of an executor's resources has room for. */
export interface SlotLimit {
  /** "cores", or a custom resource's name. */
  readonly name: string;
  readonly tasks: number;
  readonly perExecutor: number;
  readonly perTask: number;
  /** Absent for cores. */
  readonly resource?: RequestedDevice;
}

interface Slots {
  readonly limits: readonly SlotLimit[];
  /** The one with room for the fewest tasks. */
  readonly limiting: SlotLimit;
}

/** Undefined on standalone without the key, where an executor takes all of a worker's free cores. */
function executorCores({ settings, manager, localCores }: Application): number | undefined {
  return manager === "local" ? localCores : settings.number(KEY.cores, usesContainers(manager) ? 1 : undefined);
}

/** Whether Spark takes a task amount. Only a task-only profile on static executors may lie between 0.5 and 1. */
export function isTaskAmount({ profile, dynamic, sparkVersion }: Application, amount: number): boolean {
  if (amount % 1 === 0 || amount <= 0.5) return true;
  return amount < 1 && profile?.taskOnly === true && dynamic !== true && !isBefore(sparkVersion(), "4.0");
}

/** Fractions of different devices are not added up: two GPUs hold four tasks of 0.4, not five. */
export function tasksOnDevices(devices: number, perTask: number): number {
  return perTask < 1 ? devices * Math.floor(1 / perTask) : Math.floor(devices / perTask);
}

/** The tasks that one executor runs at once; undefined if that is unknown, or if it runs none. */
export function countSlots(application: Application): Slots | undefined {
  const { settings, resources } = application;
  const cores = executorCores(application);
  const cpus = settings.number(KEY.taskCpus);
  if (cores === undefined || cpus === undefined || settings.open) return undefined;
  const limits: SlotLimit[] = [
    { name: "cores", tasks: Math.floor(cores / cpus + 1e-9), perExecutor: cores, perTask: cpus },
  ];
  const offered = new Map(requested(application, "executor").map((resource) => [resource.name, resource]));
  for (const { name, amount } of resources.task.values()) {
    const perTask = settings.valueOf(amount);
    if (perTask === undefined) return undefined;
    if (!(perTask > 0)) continue;
    const resource = offered.get(name);
    if (!resource || !isTaskAmount(application, perTask)) return undefined;
    limits.push({
      name,
      tasks: tasksOnDevices(resource.count, perTask),
      perExecutor: resource.count,
      perTask,
      resource,
    });
  }
  const limiting = limits.reduce((least, limit) => (limit.tasks < least.tasks ? limit : least));
  return limiting.tasks > 0 ? { limits, limiting } : undefined;
}

/** The executors asked for at the start, where the settings name a number. */
export function startingCount({ conf, dynamic, manager }: Application): number | undefined {
  // Standalone ignores `instances` unless allocation is dynamic.
  const keys = dynamic ? STARTING_KEYS : manager === "standalone" ? [] : [KEY.instances];
  const most = Math.max(0, ...keys.map((key) => conf.valueOf(conf.get(key)) ?? 0));
  return most > 0 ? most : undefined;
}

const STARTING_KEYS = [KEY.minExecutors, KEY.initialExecutors, KEY.instances];

/** What an application may hold in all, where that is less than one executor needs. */
export function starvedOfCores(application: Application): { readonly most: number; readonly key: string } | undefined {
  const { settings, manager } = application;
  const most = manager === "standalone" || manager === undefined ? settings.number(KEY.coresMax) : undefined;
  if (most === undefined) return undefined;
  const key = settings.lacks(KEY.cores) ? KEY.taskCpus : KEY.cores;
  return most < (settings.number(key) ?? 0) ? { most, key } : undefined;
}

/** The setting that loads NVIDIA's RAPIDS plugin, if the plugin will run queries on a GPU. */
export function rapidsPlugin({ conf }: Application): SparkSetting | undefined {
  const plugins = conf.get(KEY.plugins);
  const says = (key: string, usual: string): boolean => !conf.get(key) || conf.get(key)?.text?.toLowerCase() === usual;
  const isOn = says("spark.rapids.sql.enabled", "true") && says("spark.rapids.sql.mode", "executeongpu");
  return isOn && plugins?.text?.includes("com.nvidia.spark.SQLPlugin") ? plugins : undefined;
}
