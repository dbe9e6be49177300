// In: the reported findings. Out: the same, with the fixes that may be tried at the gate.
import type { Finding } from "../../model/finding.js";
import { indirectSpans } from "../../model/indirect.js";
import type { Report } from "../../model/report.js";
import { type RenameScope, withRenames } from "./renames.js";
import { editCheck, soundFiles, touching } from "./writable.js";

interface FixScope extends Omit<RenameScope, "check"> {
  readonly files: Report["files"];
}

export function withFixes(findings: readonly Finding[], scope: FixScope): readonly Finding[] {
  const check = editCheck(soundFiles(scope.files, scope.found));
  const isIndirect = touching(indirectSpans);
  const harmless = findings.map((finding) =>
    finding.fix?.edits.some((edit) => check(edit) ?? isIndirect(edit.at)) ? { ...finding, fix: undefined } : finding,
  );
  return withRenames(harmless, { ...scope, check });
}
