// Where an application may run, and what its processes need there.
import type { Constraints } from "../../model/constraints.js";
import type { Gap, HostKind, Pool } from "../../model/pool.js";
import type { ChipMatcher, Need, PoolLink, Request, Task } from "../../model/request.js";
import { isTestFile } from "../../model/source.js";
import { clip, quote } from "../../model/wording.js";
import { explainUnknown } from "../../value/node.js";
import { describeHeapSizing, computeMemory, type Process } from "./memory.js";
import type { Application } from "./settings/application.js";
import { KEY } from "./settings/keys.js";
import { type Manager, masterHost, type PodResource, type Role, type SparkSetting } from "./settings/setting.js";

export const EMR = { name: "EMR", overheadFactor: 0.1875 };

/** The cluster managers that an application may run under, of those that have pools of their own. */
function managedHosts({ manager, platform, at }: Application): HostKind[] {
  const hosts = (["kubernetes", "yarn", "standalone"] as const).filter((host) => (manager ?? host) === host);
  // With no master a session runs locally, as that of a test does. No managed platform uses a project's own workers.
  const isElsewhere = platform !== undefined || (!manager && isTestFile(at.file));
  return hosts.filter((host) => host !== "standalone" || !isElsewhere);
}

/**
 * The manager that counts an application's memory on a kind of host. With no master stated, a manager's own pool
 * says which it is; a master that cannot be read leaves the size of a container open.
 */
function managerOn({ manager, conf }: Application, host: HostKind): Manager | undefined {
  const isManager = host === "kubernetes" || host === "yarn";
  return manager ?? (host === "standalone" || (isManager && conf.lacks(KEY.master)) ? host : undefined);
}

/** The stated manager, or else the one that all the pools which could run it belong to. */
export function likelyManager(application: Application, pools: readonly (Pool | Gap)[]): Manager | undefined {
  if (application.manager) return application.manager;
  const candidates = pools.filter(
    ({ host = "workers", engine }) => host !== "workers" || (engine ?? "spark") === "spark",
  );
  const [only, ...others] = new Set(candidates.map(({ host = "workers" }) => managerOn(application, host)));
  return others.length === 0 ? only : undefined;
}

/** What says where an application runs: its source, or the host in its master's URL. */
export function findLink({ link, conf }: Application): PoolLink | undefined {
  const master = conf.get(KEY.master);
  const host = master?.text?.startsWith("spark://") ? masterHost(master.text) : undefined;
  return link ?? (master && host ? { kind: "address", host, at: master.at } : undefined);
}

/** A managed platform's nodes have its name under this label. */
export const PLATFORM_LABEL = "platform";

/** Where an application may run. On Kubernetes, its pod's selectors and tolerations then take the place of these. */
export function allowedHosts(application: Application): Request["hosts"] {
  const { platform } = application;
  const constraintsOn = (host: HostKind): Constraints =>
    platform && host === "yarn"
      ? { selectors: [[[{ key: PLATFORM_LABEL, operator: "In", values: [platform.name] }]]] }
      : { tolerations: [{}] };
  return Object.fromEntries(
    ["workers" as const, ...managedHosts(application)].map((host) => [host, constraintsOn(host)]),
  );
}

const ANY_MODEL: ChipMatcher = { source: ".+", matchesAll: true, matches: () => true };

function unknown({ settings, at }: Application, what: string, setting?: SparkSetting): Need {
  const reason = setting?.why ? explainUnknown(clip(setting.name), setting.why) : settings.open;
  return { kind: "unknown", at, reason: reason ?? `${what} cannot be read statically` };
}

function cpuNeed(application: Application, process: Process, manager: Manager | undefined): Need {
  const { settings } = application;
  const podKey = `spark.kubernetes.${process}.request.cores`;
  const keys = [...(manager === "kubernetes" ? [podKey] : []), `spark.${process}.cores`];
  // An executor with no stated cores gets all of a standalone worker's, and is of use only if a task fits in them.
  if (process === "executor") keys.push(KEY.taskCpus);
  const setting = keys.map((key) => settings.get(key)).find(Boolean);
  const cores = setting ? settings.valueOf(setting) : 1;
  if (cores === undefined) return unknown(application, clip(setting?.name ?? ""), setting);
  return { kind: "cpu", amount: cores * 1000, at: (setting ?? application).at };
}

function memoryNeeds(application: Application, process: Process, manager: Manager | undefined, host: HostKind): Need[] {
  const { platform, settings } = application;
  // Left to itself, a platform gives a process a size that fits the machines.
  const isSized = [...settings.all.keys()].some((key) => key.includes(process) && /memory/i.test(key));
  if (platform && manager !== "kubernetes" && !isSized && !settings.open && !settings.get(KEY.offHeapSize)) return [];
  const { least, most, origin, at } = computeMemory(application, process, manager);
  const sum = origin.includes("+") ? origin : undefined;
  const heap =
    manager && (sum ?? host === "standalone") ? describeHeapSizing(application, process, manager) : undefined;
  const need: Need = { kind: "memory", amount: least, upTo: most, origin: sum, at, heap };
  if (most !== undefined) return [need];
  const isCause = ({ key, why }: SparkSetting): boolean => why !== undefined && /memory/i.test(key);
  const causes = [...settings.all.values()].filter(isCause);
  return [need, unknown(application, "its memory", causes.find(({ key }) => key.includes(process)) ?? causes[0])];
}

export function deviceNeed({ name, amount: count, at }: PodResource, vendor: string | undefined, host: HostKind): Need {
  if (host === "yarn") return { kind: "unknown", at, reason: `YARN finds each node's ${quote(name)} at run time` };
  if (host === "kubernetes") {
    return { kind: "named", name: vendor ? `${vendor}/${name}` : name, anyVendor: !vendor, amount: count, at };
  }
  if (name !== "gpu" && name !== "npu") return { kind: "named", name, amount: count, at };
  return { kind: "cards", vendor: name === "gpu" ? "GPU" : "NPU", chip: ANY_MODEL, use: { kind: "whole", count }, at };
}

function deviceNeeds(application: Application, role: Role, host: HostKind): Need[] {
  const { settings, resources, podResources } = application;
  // A platform's nodes have the devices of their machine type, as a worker does.
  if (application.platform && host === "yarn") host = "workers";
  const needs = new Map<string, Need>();
  for (const { name, amount: setting, vendor } of resources[role].values()) {
    if (!setting) continue;
    const amount = settings.valueOf(setting);
    if (amount === undefined) needs.set(name, unknown(application, clip(setting.name), setting));
    else if (amount > 0) needs.set(name, deviceNeed({ name, amount, at: setting.at }, vendor?.text, host));
  }
  const extra = podResources?.[role];
  if (extra) {
    // The operator writes its amount over the one that Spark put in the pod.
    const slash = extra.name.lastIndexOf("/");
    const name = extra.name.slice(slash + 1);
    needs.set(name, deviceNeed({ ...extra, name }, extra.name.slice(0, Math.max(0, slash)), host));
  }
  return [...needs.values()];
}

function statedNeeds(application: Application, process: Process, host: HostKind): Need[] {
  const manager = managerOn(application, host);
  return [
    cpuNeed(application, process, manager),
    ...memoryNeeds(application, process, manager, host),
    ...(process === "yarn.am" ? [] : deviceNeeds(application, process, host)),
    ...(application.settings.open ? [unknown(application, "")] : []),
  ];
}

/** What a need of an application's own settings takes for granted, if anything. */
function ownAssumption(application: Application, process: Process, host: HostKind, need: Need): string | undefined {
  const { scope, manager, settings, operatorSpec } = application;
  if (host === "standalone" && !manager && scope === "partial") return "if it runs on the standalone cluster";
  if (need.kind !== "memory") return undefined;
  const [heap, least] = [`spark.${process}.memory`, `spark.${process}.minMemoryOverhead`];
  const mayBeSet = scope === "partial" ? !operatorSpec : scope === "defaults" && host === "standalone";
  if (mayBeSet && !settings.get(heap))
    return `if nothing else sets ${heap}, whose default is ${process === "yarn.am" ? "512m" : "1g"}`;
  const isNew = need.heap?.overhead && settings.get(least) && !application.sparkVersion();
  return isNew ? `from Spark 4.0, which reads ${least}` : undefined;
}

function isAsLarge(other: Need, need: Need): boolean {
  if (other.kind === "cards" && need.kind === "cards") return other.at === need.at;
  return other.kind === need.kind && "amount" in other && "amount" in need && other.amount >= need.amount;
}

/** A need is an assumption unless one of the sources that were taken together on a guess has it by itself. */
function computeNeeds(application: Application, process: Process, host: HostKind): Need[] {
  const { inference, manager } = application;
  const parts = inference?.parts.filter((part) => (part.manager ?? manager) === manager) ?? [];
  const sure = parts.flatMap((part) => computeNeeds(part, process, host)).filter(({ assumption }) => !assumption);
  return statedNeeds(application, process, host).map((need) => {
    if (sure.some((other) => isAsLarge(other, need))) return need;
    const assumption = ownAssumption(application, process, host, need) ?? inference?.condition;
    return assumption ? { ...need, assumption } : need;
  });
}

/** What one process needs of a worker, on each kind of host that may run it. */
export function makeTask(application: Application, process: Process): Task {
  const managed = managedHosts(application).map((host) => [host, computeNeeds(application, process, host)] as const);
  return {
    at: application.at,
    needs: computeNeeds(application, process, "workers"),
    needsByHost: Object.fromEntries(managed),
  };
}
