// Draws a finding with the lines that it points into.
import { memoized } from "../model/lists.js";
import { cellKey, type LintResult, type ReportLocation } from "../model/report.js";
import { LINE_BREAK } from "../model/source.js";
import type { Cause } from "./causes.js";
import { displayWidth, type Palette, printable } from "./terminal.js";

/** A line of a file, as code points where columns and string offsets differ. */
type Line = string | readonly string[];

/** Looks up the lines that findings point into, splitting each file and each line once. */
export function lineFinder(
  sources: LintResult["sources"] | undefined,
): (path: string, line: number) => Line | undefined {
  const toLine = (text: string): Line => (/[\ud800-\udbff]/.test(text) ? Array.from(text) : text);
  const linesOf = memoized((path: string) => sources?.get(path)?.split(LINE_BREAK).map(toLine));
  return (path, line) => linesOf(path)?.[line - 1];
}

/** The text between two offsets in code points. */
export function cut(line: Line, start: number, end: number): string {
  return typeof line === "string" ? line.slice(start, end) : line.slice(start, end).join("");
}

/** Of a long line, this much is shown on each side of the marked text, and this much of that text. */
const CONTEXT = 60;
const MOST_MARKED = 80;

function excerpt(line: Line, at: ReportLocation): { text: string; indent: number; width: number } {
  const show = (from: number, to: number): string => printable(cut(line, from, to).replaceAll("\t", "    "));
  const start = at.column - 1;
  const end = Math.min(at.endLine === at.line ? at.endColumn - 1 : line.length, start + MOST_MARKED);
  const long = line.length > 2 * CONTEXT;
  const from = long ? Math.max(0, start - CONTEXT) : 0;
  const to = long ? end + CONTEXT : line.length;
  const before = (from > 0 ? "…" : "") + show(from, start);
  const marked = show(start, end);
  const text = before + marked + show(end, to) + (to < line.length ? "…" : "");
  return { text, indent: displayWidth(before), width: Math.max(1, displayWidth(marked)) };
}

/** Makes a function that draws a finding with its code frames. */
export function findingPainter(sources: LintResult["sources"] | undefined, paint: Palette): (finding: Cause) => string {
  const lineAt = lineFinder(sources);
  return (finding) => {
    const tint = finding.severity === "error" ? paint.red : paint.yellow;
    const digits = String(Math.max(...[finding, ...finding.related].map((at) => (at.cell ?? at).line))).length;
    const margin = " ".repeat(digits + 1);
    const bar = paint.blue(`${margin} |`);
    const lines = [
      `${paint.bold(tint(`${finding.severity}[${finding.rule}]`))}${paint.bold(`: ${printable(finding.message)}`)}`,
    ];
    let drawn: { path: string; line: number; text: string } | undefined;
    const frame = (inFile: ReportLocation, mark: string, label: string, colour: Palette["red"]): void => {
      const { path, cell } = inFile;
      const at = cell ? { ...cell, path: cellKey(path, cell.number) } : inFile;
      const place = `${margin}${paint.blue("-->")} ${printable(path)}:${inFile.line}:${inFile.column}${cell ? ` (cell ${cell.number})` : ""}`;
      const line = lineAt(at.path, at.line);
      if (line === undefined) {
        lines.push(place, `${bar} ${printable(label)}`.trimEnd());
        return;
      }
      const { text, indent, width } = excerpt(line, at);
      // A second mark on the same line goes right under the first.
      if (drawn?.path === at.path && drawn.line === at.line && drawn.text === text) lines.pop();
      else lines.push(place, bar, `${paint.blue(`${String(at.line).padStart(digits + 1)} |`)} ${text}`.trimEnd());
      drawn = { ...at, text };
      lines.push(`${bar} ${" ".repeat(indent)}${colour(`${mark.repeat(width)} ${printable(label)}`.trimEnd())}`, bar);
    };
    frame(finding, "^", finding.label ?? "", tint);
    for (const related of finding.related) frame(related, "-", related.message, paint.cyan);
    const remark = (title: string, text: string): string =>
      `${margin} ${paint.blue("=")} ${paint.bold(title)}: ${printable(text)}`;
    lines.push(remark("help", finding.help));
    if (finding.considered) lines.push(remark("considered", finding.considered));
    lines.push(...finding.also.map((place) => remark("also", place)));
    return lines.join("\n");
  };
}
