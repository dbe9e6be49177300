// Checks the text of a file's sizes, whether or not a reader takes the file.
import type { Outcome, ReadContext } from "../carriers/reader.js";
import { type Recorder, reportAll } from "../model/fact.js";
import { memoized } from "../model/lists.js";
import { isTestFile, type SourceFile } from "../model/source.js";
import { LARGEST_SIZE, LONGEST } from "./index.js";
import { findLargest, mayBeOutlier } from "./outliers.js";
import { findSlips } from "./slips.js";
import { listWritten } from "./written.js";

/** A test may write a wrong size on purpose. */
const examine = memoized((file: SourceFile) => {
  const all = isTestFile(file) || file.text.length > LONGEST ? [] : listWritten(file);
  return { slips: findSlips(all), largest: findLargest(all) };
});

export function checkWrittenSizes(file: SourceFile, recorder: Recorder): void {
  const { slips, largest } = examine(file);
  reportAll(recorder, "size-slip", slips);
  if (largest) recorder.record(LARGEST_SIZE, largest);
}

/** For a file that names an engine and is nobody's. It counts as read only if it may have a finding. */
export function read({ file }: ReadContext): Outcome {
  const { slips, largest } = examine(file);
  return slips.length > 0 || (largest && mayBeOutlier(largest)) ? { kind: "sizes", partly: true } : undefined;
}
