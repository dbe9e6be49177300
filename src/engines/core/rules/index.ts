import type { RuleInfo } from "../../../model/finding.js";
import { duplicateKey } from "./duplicate-key.js";
import { lowercaseNames } from "./lowercase-names.js";
import { memoryThresholds } from "./memory-thresholds.js";
import { nativeResources } from "./native-resources.js";
import { numericValues } from "./numeric-values.js";
import { overCapacity } from "./over-capacity.js";
import { rootLevelResources } from "./root-level-resources.js";
import { schema } from "./schema.js";
import { surprisingNumber } from "./surprising-number.js";
import { suspiciousUnits } from "./suspicious-units.js";
import { syntax } from "./syntax.js";
import { underscoreNames } from "./underscore-names.js";
import { unplaceable } from "./unplaceable.js";
import { unrecognizedFile } from "./unrecognized-file.js";
import { unusedSuppression } from "./unused-suppression.js";
import { wholeDevices } from "./whole-devices.js";

export const RULES: readonly RuleInfo[] = [
  syntax,
  schema,
  unrecognizedFile,
  duplicateKey,
  rootLevelResources,
  nativeResources,
  numericValues,
  surprisingNumber,
  underscoreNames,
  lowercaseNames,
  wholeDevices,
  memoryThresholds,
  suspiciousUnits,
  unplaceable,
  overCapacity,
  unusedSuppression,
];
