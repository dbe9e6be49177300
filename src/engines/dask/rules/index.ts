import type { AnyRule } from "../../../model/finding.js";
import { adaptBelowJob, daskAdaptBounds, daskAdaptDuration, daskAdaptUnbounded, scaling } from "./scaling.js";
import { clientSizes, clusterArguments, clusterUnused } from "./clusters.js";
import { configSet, daskConfigKey } from "./config.js";
import { envIgnored, envLowercased, envResources, resourcesFlag, resourcesReplaced } from "./resources.js";
import { jobqueueDirectives, jobqueueIgnored, jobqueueProcesses, jobqueueValues } from "./jobqueue.js";
import { memoryLimitUnit, removedOption, workerArguments, workerValues } from "./worker.js";

export const RULES: readonly AnyRule[] = [
  daskAdaptBounds,
  daskAdaptUnbounded,
  daskAdaptDuration,
  workerArguments,
  workerValues,
  removedOption,
  resourcesFlag,
  resourcesReplaced,
  memoryLimitUnit,
  envResources,
  envLowercased,
  envIgnored,
  jobqueueValues,
  jobqueueProcesses,
  jobqueueIgnored,
  jobqueueDirectives,
  adaptBelowJob,
  clusterArguments,
  clientSizes,
  clusterUnused,
  scaling,
  configSet,
  daskConfigKey,
];
