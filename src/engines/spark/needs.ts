import type { Pool } from "../../model/pool.js";
import type { ChipMatcher, Need } from "../../model/request.js";
import { clip, quote } from "../../model/wording.js";
import { footprintOf, heapWithin, type Process } from "./memory.js";
import { managerOfPool, managerOn, yarnPools } from "./pools.js";
import type { Application } from "./settings/application.js";
import { KEY, LEAST_HEAP_MIB } from "./settings/keys.js";
import type { Manager, PodResource, Role } from "./settings/setting.js";

const ANY_MODEL: ChipMatcher = { source: ".+", matchesAll: true, matches: () => true };

function unknown({ settings, at }: Application, what: string): Need {
  return { kind: "unknown", at, reason: settings.open ?? `${what} cannot be read statically` };
}

function cpuNeed(application: Application, process: Process, manager: Manager | undefined): Need {
  const { settings } = application;
  const podKey = `spark.kubernetes.${process}.request.cores`;
  const keys = [...(manager === "kubernetes" ? [podKey] : []), `spark.${process}.cores`];
  // An executor with no stated cores gets all of a standalone worker's, and is of use only if a task fits in them.
  if (process === "executor") keys.push(KEY.taskCpus);
  const setting = keys.map((key) => settings.get(key)).find(Boolean);
  const cores = setting ? settings.valueOf(setting) : 1;
  if (cores === undefined) return unknown(application, clip(setting?.name ?? ""));
  return { kind: "cpu", amount: cores * 1000, at: (setting ?? application).at };
}

function memoryNeeds(application: Application, process: Process, manager: Manager | undefined, pool: Pool): Need[] {
  const { least, most, origin, at } = footprintOf(application, process, manager);
  const sum = origin.includes("+") ? origin : undefined;
  const key = `spark.${process}.memory`;
  const lower = (room: number): string | undefined => {
    const heap = sum && manager ? heapWithin(application, process, manager, room) : 0;
    return heap < LEAST_HEAP_MIB ? undefined : `lower ${application.settings.get(key)?.name ?? key} to ${heap}m`;
  };
  const needs: Need[] = [{ kind: "memory", amount: least, upTo: most, origin: sum, at, lower }];
  const limit = yarnPools.get(pool)?.assumedMostMiB ?? Infinity;
  if (most === undefined) needs.push(unknown(application, "its memory"));
  else if (most > limit) {
    const reason = `yarn.scheduler.maximum-allocation-mb is not set, and YARN's default of ${limit} is below its ${most} MiB`;
    needs.push({ kind: "unknown", at, reason });
  }
  return needs;
}

function deviceNeed({ name, amount: count, at }: PodResource, vendor: string | undefined, pool: Pool): Need {
  const manager = managerOfPool(pool);
  if (manager === "yarn") return { kind: "unknown", at, reason: `YARN finds each node's ${quote(name)} at run time` };
  if (manager === "kubernetes") {
    const offered = [...pool.resources.keys()].find((key) => key.endsWith(`/${name}`));
    return { kind: "named", name: vendor ? `${vendor}/${name}` : (offered ?? name), amount: count, at };
  }
  if (name !== "gpu" && name !== "npu") return { kind: "named", name, amount: count, at };
  return { kind: "cards", vendor: name === "gpu" ? "GPU" : "NPU", chip: ANY_MODEL, use: { kind: "whole", count }, at };
}

function deviceNeeds(application: Application, role: Role, pool: Pool): Need[] {
  const { settings, resources, podResources } = application;
  const needs = new Map<string, Need>();
  for (const { name, amount: setting, vendor } of resources[role].values()) {
    if (!setting) continue;
    const amount = settings.valueOf(setting);
    if (amount === undefined) needs.set(name, unknown(application, clip(setting.name)));
    else if (amount > 0) needs.set(name, deviceNeed({ name, amount, at: setting.at }, vendor?.text, pool));
  }
  const extra = podResources?.[role];
  if (extra) {
    // The operator writes its amount over the one that Spark put in the pod.
    const slash = extra.name.lastIndexOf("/");
    const name = extra.name.slice(slash + 1);
    needs.set(name, deviceNeed({ ...extra, name }, extra.name.slice(0, Math.max(0, slash)), pool));
  }
  return [...needs.values()];
}

/** What one process needs of one of a pool's workers. */
export function needsOf(application: Application, process: Process, pool: Pool): Need[] {
  const manager = managerOn(application, pool);
  return [
    cpuNeed(application, process, manager),
    ...memoryNeeds(application, process, manager, pool),
    ...(process === "yarn.am" ? [] : deviceNeeds(application, process, pool)),
    ...(application.settings.open ? [unknown(application, "")] : []),
  ];
}
