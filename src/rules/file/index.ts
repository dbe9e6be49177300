import type { AnyRule } from "../../model/finding.js";
import {
  brokenContinuation,
  duplicateKey,
  misspeltVariable,
  outlyingSize,
  sizeSlip,
  syntax,
  unrecognizedFile,
  unusedSuppression,
  unverified,
} from "./reading.js";
import { numericValues, surprisingNumber, underscoreNames, wholeDevices } from "./resources.js";

export const RULES: readonly AnyRule[] = [
  syntax,
  brokenContinuation,
  sizeSlip,
  outlyingSize,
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
