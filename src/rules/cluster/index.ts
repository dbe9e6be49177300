import { noRoom, pendingWithRoom } from "./capacity.js";
import type { AnyRule } from "../../model/finding.js";
import { clusterGlob, duplicateName, misspeltResource, unknownPool } from "./names.js";
import { distantPool, partlyPlaceable, reservedMargin, unplaceable } from "./unplaceable.js";
import { overCapacity, suspiciousUnits } from "./capacity.js";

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
