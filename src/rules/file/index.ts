import type { AnyRule } from "../../model/finding.js";
import {
  brokenContinuation,
  duplicateKey,
  misspeltSize,
  misspeltVariable,
  syntax,
  unrecognizedFile,
  unusedSuppression,
  unverified,
} from "./reading.js";
import { numericValues, surprisingNumber, underscoreNames, wholeDevices } from "./resources.js";

export const RULES: readonly AnyRule[] = [
  syntax,
  brokenContinuation,
  misspeltSize,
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
