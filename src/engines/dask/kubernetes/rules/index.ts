import type { AnyRule } from "../../../../model/finding.js";
import { helmIgnored, helmInherited } from "./helm.js";
import { autoscalerBounds, clusterName, missingField, unknownCluster, unscaledGroup } from "./operator.js";

export const RULES: readonly AnyRule[] = [
  missingField,
  clusterName,
  autoscalerBounds,
  unknownCluster,
  unscaledGroup,
  helmIgnored,
  helmInherited,
];
