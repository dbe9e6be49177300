import type { AnyRule } from "../../../model/finding.js";
import { byteOrderMark, overriddenLaunch, setTooLate, submitOption, unknownKey } from "./sources.js";
import { coresMax, dynamicBounds, dynamicShuffle, ignoredInstances, timeouts } from "./allocation.js";
import { deployMode, localCluster, localExecutor, localResources, podCpu, podTemplate } from "./masters.js";
import { discoveryScript, profileSupport, rapidsGpu, resourceVendor, wholeGpu } from "./devices.js";
import { envAssignment, workerDiscovery, workerValue } from "./workers.js";
import { fractionalCpus, invalidValue, javaOptions, trailingComment, valueRange } from "./values.js";
import { idleResources, resourceKey, taskCpus, taskFraction, taskResource } from "./tasks.js";
import { memoryMinimum, memoryUnit, offHeap, yarnDefaultLimit } from "./memory.js";

export const RULES: readonly AnyRule[] = [
  invalidValue,
  valueRange,
  trailingComment,
  memoryUnit,
  memoryMinimum,
  fractionalCpus,
  javaOptions,
  taskCpus,
  taskFraction,
  taskResource,
  resourceKey,
  discoveryScript,
  resourceVendor,
  offHeap,
  timeouts,
  dynamicBounds,
  dynamicShuffle,
  podCpu,
  podTemplate,
  coresMax,
  localCluster,
  localResources,
  profileSupport,
  idleResources,
  unknownKey,
  byteOrderMark,
  submitOption,
  ignoredInstances,
  overriddenLaunch,
  setTooLate,
  localExecutor,
  deployMode,
  rapidsGpu,
  wholeGpu,
  envAssignment,
  workerValue,
  workerDiscovery,
  yarnDefaultLimit,
];
