import type { AnyRule } from "../../model/finding.js";
import { clusterGlob } from "./cluster-glob.js";
import { distantPool } from "./distant-pool.js";
import { misspeltResource } from "./misspelt-resource.js";
import { overCapacity } from "./over-capacity.js";
import { partlyPlaceable } from "./partly-placeable.js";
import { reservedMargin } from "./reserved-margin.js";
import { suspiciousUnits } from "./suspicious-units.js";
import { unknownPool } from "./unknown-pool.js";
import { unplaceable } from "./unplaceable.js";

export const RULES: readonly AnyRule[] = [
  suspiciousUnits,
  unplaceable,
  reservedMargin,
  distantPool,
  partlyPlaceable,
  unknownPool,
  misspeltResource,
  clusterGlob,
  overCapacity,
];
