// Rules about the sizes of heaps and containers.
import type { Problem, Rule } from "../../../model/finding.js";
import type { Pool } from "../../../model/pool.js";
import { type HostNeed, needsOn } from "../../../model/request.js";
import { clip } from "../../../model/wording.js";
import { type Application, isUnmeasured, type SparkValue, unlessSet } from "../settings/application.js";
import { isBare } from "../settings/grammar.js";
import { KEY, LEAST_HEAP_MIB } from "../settings/keys.js";
import { leastHeapMiB } from "../settings/settings.js";
import { rewrite, shown } from "../settings/setting.js";
import { APPLICATION, JUDGED_APPLICATION, type JudgedApplication, VALUE } from "../topics.js";
import { onApplications, onValues } from "./certainty.js";

/** Below this, a bare amount beside the heap was surely not meant as MiB. */
const FEW_MIB = 32;

/** Whether a bare size is so small that its unit must have been left out. */
function lacksUnit({ setting, spec, text, value, fault }: SparkValue): boolean {
  if (spec?.type !== "size" || !isBare(text) || value === undefined || Number(text) === 0) return false;
  if (setting.key === KEY.heap || setting.key === KEY.driverHeap) return fault === "small";
  return spec.bare === "b" ? value === 0 : value <= FEW_MIB;
}

/** On the cluster, YARN and Kubernetes read a driver's bare memory as MiB, and nothing reads it as bytes. */
function isContainerSize({ setting, text, application }: SparkValue): boolean {
  const { clusterMode, manager } = application;
  const asMiB = setting.key === KEY.driverHeap && clusterMode !== false && manager !== "standalone";
  return asMiB && isBare(text) && Number(text) >= LEAST_HEAP_MIB;
}

function describeProblem(value: SparkValue): Problem {
  const { setting, spec, text = "", fault, application } = value;
  const number = Number(text);
  const inBytes = spec?.type === "size" && spec.bare === "b";
  const isHeap = fault === "small";
  const fatal = isHeap
    ? !isUnmeasured(value)
    : setting.key === KEY.offHeapSize && application.settings.flag(KEY.offHeap);
  const meant = number < (inBytes ? 256 : LEAST_HEAP_MIB) ? `${number}g` : `${number}m`;
  const outcome = isHeap ? `, and Spark needs a heap of at least ${LEAST_HEAP_MIB} MiB` : "";
  const unit = inBytes ? "bytes" : "MiB";
  const where = setting.inProfile ? "in a profile" : "here";
  const inMiB = setting.form === "numeric" ? String(number * 1024) : undefined;
  return {
    at: setting.at,
    message: `${clip(setting.name)} is ${number} ${unit}: a bare number ${where} is ${unit}, not ${meant.endsWith("g") ? "GB" : "MiB"}${outcome}`,
    help: inMiB
      ? `for ${number} GB, write ${inMiB}`
      : `add the unit, as in ${setting.form === "number" ? `"${meant}"` : meant}`,
    severity: fatal ? undefined : "warning",
    fix: rewrite(setting, inMiB ?? meant, "unsafe"),
  };
}

export const memoryUnit: Rule<SparkValue> = onValues({
  id: "spark-memory-unit",
  on: VALUE,
  severity: "error",
  fixable: "unsafe",
  summary: "A memory size whose unit was left out",
  explanation:
    "In a resource profile a bare number is MiB, although guides use it for GB: with a memory of 8 the executors die " +
    "and are relaunched for ever. In settings, a bare heap or off-heap size is bytes, so `spark.executor.memory 4096` " +
    "fails at start-up. A bare overhead is MiB, and a tiny one is a warning. Checked against Spark 4.1.2.",
  *check(value) {
    if (lacksUnit(value) && !isContainerSize(value)) yield describeProblem(value);
  },
});

/** The heap is measured when a SparkContext starts, and these examples of Spark's start none. */
const NO_CONTEXT = /^org\.apache\.spark\.examples\.(DriverSubmissionTest|Local\w+)$/;

export const memoryMinimum: Rule<SparkValue> = onValues({
  id: "spark-memory-minimum",
  on: VALUE,
  severity: "error",
  summary: "A driver or executor heap below 450 MiB",
  explanation:
    "Spark reserves 300 MiB of each heap and refuses to start with less than one and a half times that. A resource " +
    "profile skips the check, and its executors die one after another instead. " +
    "`spark.testing.reservedMemory` replaces the 300 MiB. Checked against Spark 4.1.2.",
  *check(value) {
    if (value.fault !== "small" || lacksUnit(value) || NO_CONTEXT.test(value.application.entryPoint?.mainClass ?? ""))
      return;
    const least = Math.max(
      1,
      leastHeapMiB((key) => value.application.settings.get(key)),
    );
    yield {
      at: value.setting.at,
      message: `${shown(value.setting)} is below the ${least} MiB that Spark needs`,
      help: `write ${Math.max(512, least)}m or more`,
      severity: isUnmeasured(value) ? "warning" : undefined,
    };
  },
});

export const offHeap: Rule<Application> = onApplications({
  id: "spark-off-heap",
  on: APPLICATION,
  severity: "error",
  summary: "Off-heap memory that is turned on without a size",
  explanation:
    "With `spark.memory.offHeap.enabled`, Spark refuses to start unless `spark.memory.offHeap.size` is at least 1 MiB. " +
    "Without it a size does nothing, even in a profile; where it is set to false, a profile's size is a warning. " +
    "Checked against Spark 4.1.2.",
  *check(application) {
    const { settings } = application;
    const enabled = settings.get(KEY.offHeap);
    const size = settings.get(KEY.offHeapSize);
    const mebibytes = settings.number(KEY.offHeapSize);
    if (!enabled || mebibytes === undefined || (size && lacksUnit({ ...settings.read(size), application }))) return;
    if (settings.flag(KEY.offHeap) && mebibytes === 0) {
      yield* unlessSet(application, KEY.offHeapSize, {
        at: (size ?? enabled).at,
        message: `off-heap memory is on, but ${size ? `${shown(size)} is below 1 MiB` : "it has no size"}`,
        help: `set ${size?.name ?? KEY.offHeapSize} to a size such as 1g, or turn off-heap memory off`,
      });
    } else if (settings.flag(KEY.offHeap) === false && size?.inProfile && mebibytes > 0) {
      yield {
        at: size.at,
        severity: "warning",
        message: `${shown(size)} does nothing while off-heap memory is off`,
        help: `set ${KEY.offHeap} to true, or remove the size`,
        related: [{ at: enabled.at, message: "turned off here" }],
      };
    }
  },
});

/** The default that limits a need on a pool which states none, in the need's own unit. */
function defaultLimit({ kind }: HostNeed, { host, assumedLimit }: Pool): number {
  return (host === "yarn" ? assumedLimit?.[kind === "memory" ? "memoryMiB" : "millicores"] : undefined) ?? Infinity;
}

export const yarnDefaultLimit: Rule<JudgedApplication> = {
  id: "spark-yarn-default-limit",
  on: JUDGED_APPLICATION,
  severity: "warning",
  crossFile: true,
  summary: "An executor above the 8192 MB or 4 vcores that YARN allows a container by default",
  explanation:
    'Where `yarn.scheduler.maximum-allocation-mb` is not set, Spark stops with "Required executor memory is above the ' +
    'max threshold (8192 MB)", however large the nodes are. Vcores have such a limit too. A file that is not in the ' +
    "project may raise them, so this is a warning. The defaults are Hadoop 3.4.2's, and the check Spark 4.1.2's.",
  *check({ application, assessment: { request, served, gaps } }) {
    const [[task], [pool]] = [request.tasks, served];
    if (application.manager !== "yarn" || application.platform || gaps.length > 0 || !task || !pool) return;
    for (const need of needsOn(task, pool)) {
      if (need.kind !== "memory" && need.kind !== "cpu") continue;
      if (served.some((other) => need.amount <= defaultLimit(need, other))) continue;
      const [scale, unit, key] = need.kind === "cpu" ? [1000, "vcores", "vcores"] : [1, "MB", "mb"];
      const [amount, origin] = [need.amount / scale, need.origin ? ` (${need.origin})` : ""];
      yield {
        at: need.at,
        message: `YARN refuses a container of ${amount} ${unit}${origin} unless its limit of ${defaultLimit(need, pool) / scale} is raised`,
        help: `set yarn.scheduler.maximum-allocation-${key} to ${amount} or more, or make the executor smaller`,
        related: [{ at: pool.at, message: "this does not raise it" }],
      };
    }
  },
};
