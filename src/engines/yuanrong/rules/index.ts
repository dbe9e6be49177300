import type { AnyRule } from "../../../model/finding.js";
import { yuanrongBundleIndex, yuanrongBundles, yuanrongFunctionGroup, yuanrongStrategy } from "./groups.js";
import {
  yuanrongCollection,
  yuanrongCustomResources,
  yuanrongIgnoredSetting,
  yuanrongNodeAmount,
  yuanrongOverride,
  yuanrongSharedMemory,
} from "./nodes.js";
import {
  yuanrongDisk,
  yuanrongDiskSize,
  yuanrongHostName,
  yuanrongLimit,
  yuanrongRange,
  yuanrongService,
} from "./requests.js";
import {
  countExclusive,
  tripletAmount,
  tripletBroad,
  tripletFormat,
  tripletIncomplete,
  tripletRegex,
  yuanrongLiteralModel,
} from "./triplets.js";

export const RULES: readonly AnyRule[] = [
  tripletFormat,
  tripletRegex,
  tripletBroad,
  tripletAmount,
  countExclusive,
  tripletIncomplete,
  yuanrongRange,
  yuanrongLimit,
  yuanrongDisk,
  yuanrongDiskSize,
  yuanrongBundles,
  yuanrongBundleIndex,
  yuanrongStrategy,
  yuanrongFunctionGroup,
  yuanrongHostName,
  yuanrongLiteralModel,
  yuanrongService,
  yuanrongNodeAmount,
  yuanrongSharedMemory,
  yuanrongCollection,
  yuanrongCustomResources,
  yuanrongIgnoredSetting,
  yuanrongOverride,
];
