import type { AnyRule } from "../../../model/finding.js";
import { rayAmount, rayMemoryUnit, rayResourceName, rayResourcesJson } from "./amounts.js";
import { rayAutoscalerCpu, rayBounds, rayContainerLimit, rayUnbounded, rayUnmappedAccelerator } from "./nodes.js";
import { rayBundleFit, rayConflict, rayOption, rayPlacementGroup } from "./requests.js";

export const RULES: readonly AnyRule[] = [
  rayOption,
  rayAmount,
  rayMemoryUnit,
  rayResourceName,
  rayResourcesJson,
  rayPlacementGroup,
  rayBundleFit,
  rayConflict,
  rayContainerLimit,
  rayUnmappedAccelerator,
  rayAutoscalerCpu,
  rayBounds,
  rayUnbounded,
];
