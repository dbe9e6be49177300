import type { AnyRule } from "../../model/finding.js";
import { brokenContinuation, duplicateKey, misspeltVariable, syntax } from "./syntax.js";
import { numericValues, surprisingNumber, underscoreNames, wholeDevices } from "./resources.js";
import { unrecognizedFile, unusedSuppression, unverified } from "./unverified.js";

export const RULES: readonly AnyRule[] = [
  syntax,
  brokenContinuation,
  misspeltVariable,
  unrecognizedFile,
  duplicateKey,
  numericValues,
  surprisingNumber,
  underscoreNames,
  wholeDevices,
  unusedSuppression,
  unverified,
];
