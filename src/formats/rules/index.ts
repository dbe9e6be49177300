import type { AnyRule } from "../../model/finding.js";
import { cardWithoutCount } from "./resources.js";
import { conflictingAmounts } from "./resources.js";
import { customRequestPath, jobAsPool } from "./layout.js";
import { lowercaseNames } from "./resources.js";
import { memoryThresholds } from "./bounds.js";
import { misplacedKey } from "./layout.js";
import { nativeResources } from "./layout.js";
import { replicasOutOfBounds } from "./bounds.js";
import { rootLevelResources } from "./layout.js";
import { schema } from "./layout.js";
import { wrongUnit } from "./resources.js";

export const RULES: readonly AnyRule[] = [
  schema,
  rootLevelResources,
  nativeResources,
  lowercaseNames,
  memoryThresholds,
  wrongUnit,
  misplacedKey,
  cardWithoutCount,
  conflictingAmounts,
  replicasOutOfBounds,
  jobAsPool,
  customRequestPath,
];
