import { expect } from "vitest";
import type { LintResult } from "../../src/index.js";

/** Property tests use one seed, and run briefly unless FUZZ_RUNS asks for more. */
export function fuzzing(runs: number): { seed: number; numRuns: number } {
  return { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? runs) };
}

/** Every finding, related place and edit lies inside its file. */
export function expectSpansInside({ findings, sources }: LintResult): void {
  for (const at of findings.flatMap((finding) => [finding, ...finding.related, ...(finding.fix?.edits ?? [])])) {
    const lines = sources.get(at.path)!.split(/\r\n?|\n/);
    const inside = (line: number, column: number) =>
      column >= 1 && column <= Array.from(lines[line - 1] ?? "").length + 1 && line <= lines.length;
    const ordered = at.line < at.endLine || (at.line === at.endLine && at.column <= at.endColumn);
    expect(inside(at.line, at.column) && inside(at.endLine, at.endColumn) && ordered, JSON.stringify(at)).toBe(true);
  }
}
