import type { RuleInfo } from "../../../model/finding.js";
import { daskConfigKey } from "../code/rules/dask-config-key.js";
import { JOBQUEUE_RULES } from "../launch/jobqueue/reader.js";
import { LAUNCH_RULES } from "../launch/read.js";
import { daskAdaptBounds } from "./dask-adapt-bounds.js";
import { daskAdaptDuration } from "./dask-adapt-duration.js";
import { daskAdaptUnbounded } from "./dask-adapt-unbounded.js";

export const RULES: readonly RuleInfo[] = [
  daskAdaptBounds,
  daskAdaptUnbounded,
  daskAdaptDuration,
  ...LAUNCH_RULES,
  ...JOBQUEUE_RULES,
  daskConfigKey,
];
