import { UsageError } from "../model/errors.js";
import { compareText } from "../model/lists.js";
import type { LintResult } from "../model/report.js";
import { applyEdits, type Change, hardLinkWarning, writeChanges } from "../workspace/write.js";
import { analyse } from "./analyse.js";
import { provenEdits } from "./fixes/gate.js";
import { proveFixes } from "./lint.js";
import type { LintOptions } from "./options.js";
import { reportOf } from "./result.js";

export interface FixOptions extends LintOptions {
  /** Also make the changes that a running cluster could notice. */
  readonly unsafe?: boolean;
  /** Work the changes out, and write nothing. */
  readonly dryRun?: boolean;
}

export interface FixResult {
  readonly changes: readonly Change[];
  /** What is left after the changes; in a dry run, the files as they stand. */
  readonly result: LintResult;
  /** What the user should know about the writing, such as that it splits a hard link. */
  readonly warnings: readonly string[];
}

/** One fix can uncover another: a moved block's names are then renamed. */
const MOST_PASSES = 100;

/** Applies the fixes that pass the gate until none is left, so that a second run changes nothing. */
export async function fix(options: FixOptions = {}): Promise<FixResult> {
  if (options.stdin && !options.dryRun) throw new UsageError("standard input cannot be fixed in place; use --diff");
  if (options.requests?.length) throw new UsageError("--request only asks a question, so it cannot be used with fixes");
  const original = await analyse(options);
  const changes = new Map<string, Change>();
  let current = original;
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    const wanted = current.findings.filter(({ fix }) => fix && (fix.safe || options.unsafe));
    const batch = await provenEdits(current, wanted);
    if (batch.size === 0) break;
    for (const { file, edits } of batch.values()) {
      const { path, absolutePath } = file;
      const before = changes.get(absolutePath)?.before ?? applyEdits(file, []);
      changes.set(absolutePath, { path, absolutePath, before, after: applyEdits(file, edits) });
    }
    current = await analyse(options, new Map(Array.from(changes, ([path, { after }]) => [path, Buffer.from(after)])));
  }
  const made = [...changes.values()]
    .filter(({ before, after }) => before !== after)
    .sort((a, b) => compareText(a.path, b.path));
  const warnings = made.flatMap((change) => hardLinkWarning(change) ?? []);
  if (!options.dryRun) writeChanges(made);
  const result = reportOf(await proveFixes(options.dryRun ? original : current));
  return { changes: made, warnings, result };
}
