import type { LintResult } from "../model/report.js";
import { LINE_BREAK } from "../model/source.js";

/** A line of a file, as code points where columns and string offsets differ. */
export type Line = string | readonly string[];

/** Looks up the lines that findings point into, splitting each file and each line once. */
export function lineFinder(
  sources: LintResult["sources"] | undefined,
): (path: string, line: number) => Line | undefined {
  const files = new Map<string, Line[] | undefined>();
  return (path, line) => {
    if (!files.has(path)) {
      const lines = sources?.get(path)?.split(LINE_BREAK);
      files.set(
        path,
        lines?.map((text) => (/[\ud800-\udbff]/.test(text) ? Array.from(text) : text)),
      );
    }
    return files.get(path)?.[line - 1];
  };
}

/** The text between two offsets in code points. */
export function cut(line: Line, start: number, end: number): string {
  return typeof line === "string" ? line.slice(start, end) : line.slice(start, end).join("");
}
