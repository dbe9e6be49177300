import type { AnyRule } from "../../model/finding.js";
import { brokenContinuation, duplicateKey, syntax } from "./syntax.js";
import { duplicateName, underscoreNames } from "./names.js";
import { numericValues, surprisingNumber, wholeDevices } from "./numeric-values.js";
import { unrecognizedFile, unusedSuppression, unverified } from "./unverified.js";

export const RULES: readonly AnyRule[] = [
  syntax,
  brokenContinuation,
  unrecognizedFile,
  duplicateKey,
  duplicateName,
  numericValues,
  surprisingNumber,
  underscoreNames,
  wholeDevices,
  unusedSuppression,
  unverified,
];
