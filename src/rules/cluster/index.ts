import type { AnyRule } from "../../model/finding.js";
import { noRoom, overCapacity, pendingWithRoom, suspiciousUnits } from "./capacity.js";
import { clusterGlob, duplicateName, misspeltResource, unknownPool } from "./names.js";
import { distantPool, partlyPlaceable, reservedMargin, unplaceable } from "./unplaceable.js";

export const RULES: readonly AnyRule[] = [
  suspiciousUnits,
  unplaceable,
  reservedMargin,
  distantPool,
  partlyPlaceable,
  unknownPool,
  duplicateName,
  misspeltResource,
  clusterGlob,
  overCapacity,
  noRoom,
  pendingWithRoom,
];
