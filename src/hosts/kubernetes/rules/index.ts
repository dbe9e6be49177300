import type { AnyRule } from "../../../model/finding.js";
import { cpuUnit, memoryUnit, podResources, quantity, requestLimit, resourceName } from "./amounts.js";
import { fieldType, fieldValue, unknownField } from "./fields.js";
import { noMatchingNode } from "./k8s-no-matching-node.js";
import { limitRange, quota } from "./namespace.js";

export const RULES: readonly AnyRule[] = [
  quantity,
  memoryUnit,
  cpuUnit,
  requestLimit,
  resourceName,
  podResources,
  fieldType,
  fieldValue,
  unknownField,
  limitRange,
  quota,
  noMatchingNode,
];
