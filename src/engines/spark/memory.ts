import type { HeapSizing } from "../../model/request.js";
import type { Span } from "../../model/source.js";
import { type Application, isR, usesContainers } from "./settings/application.js";
import { isBare } from "./settings/grammar.js";
import { KEY, LEAST_HEAP_MIB, LEAST_OVERHEAD_MIB } from "./settings/keys.js";
import { isBefore, type Manager, type Role } from "./settings/setting.js";
import type { SparkSettings } from "./settings/settings.js";

/** A process that takes room on a worker. In YARN's client mode an application master stands in for the driver. */
export type Process = Role | "yarn.am";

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
  readonly at: Span;
}

interface MemoryPart {
  readonly name: string;
  readonly mebibytes: number | undefined;
  /** By default it surely counts. */
  readonly counts?: "likely" | "perhaps";
}

function heapMiB(settings: SparkSettings, process: Process, manager: Manager | undefined): number | undefined {
  const key = `spark.${process}.memory`;
  const setting = settings.get(key);
  // The start-up check and standalone read a bare number as bytes, and the container's size reads it as MiB.
  const asMiB = (manager === "yarn" || manager === "kubernetes") && isBare(setting?.text);
  return asMiB ? Number(setting?.text) : settings.number(key);
}

function overheadFactor(application: Application, process: Process, manager: Manager | undefined): number | undefined {
  const { conf, python, clusterMode, platform, sparkVersion } = application;
  const key = `spark.${process}.memoryOverheadFactor`;
  if (conf.get(key) && !isBefore(sparkVersion(), "3.3")) return conf.number(key);
  const usual = (process === "executor" ? platform?.overheadFactor : undefined) ?? 0.1;
  // Only Amazon EMR's build of Spark has this key.
  if (manager !== "kubernetes") return conf.number(`spark.yarn.${process}.memoryOverheadFactor`, usual);
  // The larger default for Python and R is chosen while the driver's pod is built, so only in cluster mode.
  return conf.number(KEY.podOverheadFactor, (python || isR(application)) && clusterMode ? 0.4 : usual);
}

/** How the overhead follows from the heap, where no setting states it. */
function defaultOverhead(
  application: Application,
  process: Process,
  manager: Manager | undefined,
): HeapSizing["overhead"] {
  if (!application.settings.lacks(`spark.${process}.memoryOverhead`)) return undefined;
  const factor = overheadFactor(application, process, manager);
  const key = `spark.${process}.minMemoryOverhead`;
  const isUnread = application.conf.get(key) && isBefore(application.sparkVersion(), "4.0");
  const leastMiB = isUnread ? LEAST_OVERHEAD_MIB : application.conf.number(key, LEAST_OVERHEAD_MIB);
  return factor === undefined || leastMiB === undefined ? undefined : { factor, leastMiB };
}

function overheadMiB(application: Application, process: Process, manager: Manager | undefined): number | undefined {
  const share = defaultOverhead(application, process, manager);
  if (!share) return application.settings.number(`spark.${process}.memoryOverhead`);
  // A profile's own heap plays no part: the overhead follows the application's.
  const heap = heapMiB(application.conf, process, manager);
  return heap === undefined ? undefined : Math.max(Math.floor(share.factor * heap), share.leastMiB);
}

function executorExtras({ settings, python }: Application): MemoryPart[] {
  const enabled = settings.flag(KEY.offHeap);
  const offHeap = { name: "off-heap", mebibytes: settings.number(KEY.offHeapSize) };
  const pyspark = { name: "PySpark", mebibytes: settings.number(KEY.pysparkMemory) };
  const parts: MemoryPart[] = [];
  if (enabled) parts.push(offHeap);
  else if (enabled === undefined || (settings.lacks(KEY.offHeap) && settings.get(KEY.offHeapSize)?.inProfile)) {
    parts.push({ ...offHeap, counts: "perhaps" });
  }
  if (python || settings.get(KEY.pysparkMemory)?.inProfile) parts.push(pyspark);
  else if (python === undefined) parts.push({ ...pyspark, counts: "likely" });
  return parts.filter(({ mebibytes }) => mebibytes !== 0);
}

function total(parts: readonly MemoryPart[]): number | undefined {
  const sum = parts.reduce((sofar, { mebibytes }) => sofar + (mebibytes ?? NaN), 0);
  return Number.isNaN(sum) ? undefined : sum;
}

/** Standalone counts the heap alone, YARN and Kubernetes the whole container. With no manager it is one or the other. */
export function computeMemory(application: Application, process: Process, manager: Manager | undefined): ProcessMemory {
  const { settings } = application;
  const heap: MemoryPart = { name: "heap", mebibytes: heapMiB(settings, process, manager) };
  const beyond: MemoryPart[] =
    manager === "standalone" || manager === "local"
      ? []
      : [
          { name: "overhead", mebibytes: overheadMiB(application, process, manager) },
          ...(process === "executor" ? executorExtras(application) : []),
        ];
  const parts = [heap, ...beyond];
  const sure = manager ? parts.filter((part) => !part.counts && part.mebibytes !== undefined) : [heap];
  return {
    least: total(sure) ?? 0,
    most: total(parts),
    likely: manager && manager !== "local" ? total(parts.filter((part) => part.counts !== "perhaps")) : undefined,
    origin: sure.map(({ name, mebibytes }) => `${mebibytes} ${name}`).join(" + "),
    at: (settings.get(`spark.${process}.memory`) ?? settings.get(`spark.${process}.memoryOverhead`) ?? application).at,
  };
}

/** How the size of a process follows from its heap. */
export function describeHeapSizing(application: Application, process: Process, manager: Manager): HeapSizing {
  const { settings } = application;
  const key = `spark.${process}.memory`;
  const overhead =
    settings.get(key)?.inProfile || !usesContainers(manager)
      ? undefined
      : defaultOverhead(application, process, manager);
  const beyond = computeMemory(application, process, manager).least - (heapMiB(settings, process, manager) ?? 0);
  return {
    setting: settings.get(key)?.name ?? key,
    leastMiB: LEAST_HEAP_MIB,
    fixedMiB: beyond - (overhead ? (overheadMiB(application, process, manager) ?? 0) : 0),
    overhead,
  };
}
