// What each process of an application needs of a worker, on each kind of host that may run it.
import { textAt } from "../../carriers/templates/unknowns.js";
import type { HostKind } from "../../model/pool.js";
import { ANY_CARD, type HeapSizing, type Need } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { clip, quote } from "../../model/wording.js";
import { explainUnknown, nodeAt, numberAt, unknownAt } from "../../value/node.js";
import { type Application, isR } from "./application.js";
import type { Conf, SparkSetting } from "./conf/setting.js";
import { isBare, KEY, LEAST_HEAP_MIB } from "./conf/table.js";
import { isBefore, type Manager, type Role, usesContainers } from "./submission.js";

/** A process that takes room on a worker. In YARN's client mode an application master stands in for the driver. */
export type Process = Role | "yarn.am";

const LEAST_OVERHEAD_MIB = 384;

function heapMiB(conf: Conf, process: Process, manager: Manager | undefined): number | undefined {
  const key = `spark.${process}.memory`;
  // The start-up check and standalone read a bare number as bytes, and the container's size reads it as MiB.
  return usesContainers(manager) && isBare(conf.get(key)?.text) ? Number(conf.get(key)?.text) : conf.number(key);
}

/** How the overhead follows from the heap, where no setting states it. */
function defaultOverhead(application: Application, process: Process, manager?: Manager): HeapSizing["overhead"] {
  const { conf, settings, python, clusterMode, platform, sparkVersion } = application;
  if (!settings.lacks(`spark.${process}.memoryOverhead`)) return undefined;
  const [factorKey, leastKey] = [`spark.${process}.memoryOverheadFactor`, `spark.${process}.minMemoryOverhead`];
  const usual = (process === "executor" ? platform?.overheadFactor : undefined) ?? 0.1;
  // The larger default for Python and R is chosen while the driver's pod is built, so only in cluster mode. Only Amazon
  // EMR's build of Spark has the key for YARN.
  const managers =
    manager === "kubernetes"
      ? conf.number(KEY.podOverheadFactor, (python || isR(application)) && clusterMode ? 0.4 : usual)
      : conf.number(`spark.yarn.${process}.memoryOverheadFactor`, usual);
  const factor = conf.get(factorKey) && !isBefore(sparkVersion(), "3.3") ? conf.number(factorKey) : managers;
  const isUnread = conf.get(leastKey) && isBefore(sparkVersion(), "4.0");
  const leastMiB = isUnread ? LEAST_OVERHEAD_MIB : conf.number(leastKey, LEAST_OVERHEAD_MIB);
  return factor === undefined || leastMiB === undefined ? undefined : { factor, leastMiB };
}

interface MemoryPart {
  readonly name: string;
  readonly mebibytes: number | undefined;
  /** By default it surely counts. */
  readonly counts?: "likely" | "perhaps";
}

function listExtras({ settings, python }: Application): MemoryPart[] {
  const enabled = settings.flag(KEY.offHeap);
  const offHeap = { name: "off-heap", mebibytes: settings.number(KEY.offHeapSize) };
  const pyspark = { name: "PySpark", mebibytes: settings.number(KEY.pysparkMemory) };
  const parts: MemoryPart[] = [];
  if (enabled) parts.push(offHeap);
  else if (enabled === undefined || (settings.lacks(KEY.offHeap) && settings.get(KEY.offHeapSize)?.inProfile))
    parts.push({ ...offHeap, counts: "perhaps" });
  if (python || settings.get(KEY.pysparkMemory)?.inProfile) parts.push(pyspark);
  else if (python === undefined) parts.push({ ...pyspark, counts: "likely" });
  return parts.filter(({ mebibytes }) => mebibytes !== 0);
}

function total(parts: readonly MemoryPart[]): number | undefined {
  const sum = parts.reduce((sofar, { mebibytes }) => sofar + (mebibytes ?? NaN), 0);
  return Number.isNaN(sum) ? undefined : sum;
}

/** The memory that one process takes on a worker, in MiB. */
interface ProcessMemory {
  /** What it surely takes. */
  readonly least: number;
  /** With the parts that count only under some condition; undefined if a part is unknown. */
  readonly most: number | undefined;
  /** The figure to report. */
  readonly likely: number | undefined;
  /** "7500 heap + 750 overhead". */
  readonly origin: string;
  readonly sizing: HeapSizing;
}

/** Standalone counts the heap alone, YARN and Kubernetes the whole container. With no manager it is one or the other. */
export function computeMemory(application: Application, process: Process, manager: Manager | undefined): ProcessMemory {
  const { settings, conf } = application;
  const [key, hasContainer] = [`spark.${process}.memory`, !manager || usesContainers(manager)];
  const share = hasContainer ? defaultOverhead(application, process, manager) : undefined;
  // A profile's own heap plays no part: the overhead follows the application's.
  const base = heapMiB(conf, process, manager);
  const derived = share && base !== undefined ? Math.max(Math.floor(share.factor * base), share.leastMiB) : undefined;
  const heap: MemoryPart = { name: "heap", mebibytes: heapMiB(settings, process, manager) };
  const overhead: MemoryPart = { name: "overhead", mebibytes: derived ?? settings.number(`${key}Overhead`) };
  const parts = hasContainer ? [heap, overhead, ...(process === "executor" ? listExtras(application) : [])] : [heap];
  const sure = manager ? parts.filter((part) => !part.counts && part.mebibytes !== undefined) : [heap];
  const [least, grows] = [total(sure) ?? 0, share && !settings.get(key)?.inProfile];
  return {
    least,
    most: total(parts),
    likely: manager && manager !== "local" ? total(parts.filter((part) => part.counts !== "perhaps")) : undefined,
    origin: sure.map(({ name, mebibytes }) => `${mebibytes} ${name}`).join(" + "),
    sizing: {
      setting: settings.get(key)?.name ?? key,
      leastMiB: LEAST_HEAP_MIB,
      fixedMiB: least - (heap.mebibytes ?? 0) - (grows ? (derived ?? 0) : 0),
      overhead: grows ? share : undefined,
    },
  };
}

/**
 * The manager that counts an application's memory on a kind of host. With no master stated, a manager's own pool
 * says which it is; a master that cannot be read leaves the size of a container open.
 */
export function managerOn({ manager, conf }: Application, host: HostKind): Manager | undefined {
  const isManager = host === "kubernetes" || host === "yarn";
  return manager ?? (host === "standalone" || (isManager && conf.lacks(KEY.master)) ? host : undefined);
}

/** A need that is unknown because a setting is, or else because any setting may be missing from what was read. */
function unknownNeed({ settings, at, platform }: Application, setting: SparkSetting | undefined): Need {
  if (!setting) return { kind: "unknown", at, reason: settings.open ?? `${platform?.name} chooses its heap` };
  const why = settings.read(setting).fault ? "Spark cannot parse it" : "it is filled in later";
  return { kind: "unknown", at, reason: explainUnknown(clip(setting.name), setting.why ?? unknownAt(setting.at, why)) };
}

function cpuNeed(application: Application, process: Process, manager: Manager | undefined): Need {
  const { settings } = application;
  const keys = [`spark.${process}.cores`];
  if (manager === "kubernetes") keys.unshift(`spark.kubernetes.${process}.request.cores`);
  // An executor with no stated cores gets all of a standalone worker's, and is of use only if a task fits in them.
  if (process === "executor") keys.push(KEY.taskCpus);
  const setting = keys.map(settings.get).find(Boolean);
  const cores = setting ? settings.valueOf(setting) : 1;
  if (cores === undefined) return unknownNeed(application, setting);
  return { kind: "cpu", amount: cores * 1000, at: (setting ?? application).at };
}

function memoryNeeds(application: Application, process: Process, manager: Manager | undefined, host: HostKind): Need[] {
  const { platform, settings } = application;
  const stated = [...settings.all.values()].filter(({ key }) => /memory/i.test(key));
  const own = stated.filter(({ key }) => key.includes(process));
  // Left to itself, a platform gives a process a size that fits the machines.
  if (platform && manager !== "kubernetes" && !own[0] && !settings.open && !settings.get(KEY.offHeapSize)) return [];
  const { least, most, origin, sizing } = computeMemory(application, process, manager);
  const { at } =
    settings.get(`spark.${process}.memory`) ?? settings.get(`spark.${process}.memoryOverhead`) ?? application;
  const sum = origin.includes("+") ? origin : undefined;
  const heap = manager && (sum ?? host === "standalone") ? sizing : undefined;
  const need: Need = { kind: "memory", amount: least, upTo: most, origin: sum, at, heap };
  const isCause = (one: SparkSetting): boolean => !!settings.read(one).row.unit && settings.valueOf(one) === undefined;
  return most === undefined ? [need, unknownNeed(application, [...own, ...stated].find(isCause))] : [need];
}

/** `name` is a custom resource's, and the vendor its domain on Kubernetes. */
export function deviceNeed(name: string, count: number, at: Span, host: HostKind, vendor?: string): Need {
  if (host === "yarn") return { kind: "unknown", at, reason: `YARN finds each node's ${quote(name)} at run time` };
  if (host === "kubernetes")
    return { kind: "named", name: vendor ? `${vendor}/${name}` : name, anyVendor: !vendor, amount: count, at };
  if (name !== "gpu" && name !== "npu") return { kind: "named", name, amount: count, at };
  return { kind: "cards", vendor: name === "gpu" ? "GPU" : "NPU", chip: ANY_CARD, use: { kind: "whole", count }, at };
}

function deviceNeeds(application: Application, role: Role, host: HostKind): Need[] {
  const { settings, resources, operatorSpec } = application;
  // A platform's nodes have the devices of their machine type, as a worker does.
  if (application.platform && host === "yarn") host = "workers";
  const needs = new Map<string, Need>();
  for (const { name, amount: setting, vendor } of resources[role].values()) {
    const amount = settings.valueOf(setting);
    if (setting && amount === undefined) needs.set(name, unknownNeed(application, setting));
    else if (setting && amount && amount > 0) needs.set(name, deviceNeed(name, amount, setting.at, host, vendor?.text));
  }
  // The operator writes its own field's amount over the one that Spark put in the pod.
  const gpu = nodeAt(operatorSpec, role, "gpu");
  const [, vendor, name] = /^(?:(.*)\/)?([^/]+)$/.exec(textAt(gpu, "name") ?? "") ?? [];
  const [count = 0, at] = [numberAt(gpu, "quantity"), nodeAt(gpu, "quantity")];
  if (name && at && count > 0) needs.set(name, deviceNeed(name, count, at, host, vendor));
  return [...needs.values()];
}

/** What a need of an application's own settings takes for granted, if anything. */
function findAssumption(application: Application, process: Process, host: HostKind, need: Need): string | undefined {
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
export function computeNeeds(application: Application, process: Process, host: HostKind): Need[] {
  const { inference, manager: stated } = application;
  const parts = inference?.parts.filter((part) => (part.manager ?? stated) === stated) ?? [];
  const sure = parts.flatMap((part) => computeNeeds(part, process, host)).filter(({ assumption }) => !assumption);
  const manager = managerOn(application, host);
  return [
    cpuNeed(application, process, manager),
    ...memoryNeeds(application, process, manager, host),
    ...(process === "yarn.am" ? [] : deviceNeeds(application, process, host)),
    ...(application.settings.open ? [unknownNeed(application, undefined)] : []),
  ].map((need) => {
    if (sure.some((other) => isAsLarge(other, need))) return need;
    const assumption = findAssumption(application, process, host, need) ?? inference?.condition;
    return assumption ? { ...need, assumption } : need;
  });
}
