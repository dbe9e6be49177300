import { lineSpan, positionOf, type SourceFile, type Span, spanOf, textOf } from "../model/source.js";
import type { Suppression } from "../model/suppression.js";

const DIRECTIVE = /(?:#|<!--|\/[/*])[ \t]*resource-lint-disable-(next-line|line|file)(?![\w-])([^\r\n]{0,1000})/g;

/** Whether a comment can open after this text: it follows a blank, outside quotes. */
function opensComment(before: string): boolean {
  if (before.length > 10_000) return true;
  return /(^|[\s>;)])$/.test(before) && !/(^|[\s:=([{,])["']/.test(before.replace(/"(?:[^"\\]|\\.)*"|'[^']*'/g, "_"));
}

/** The next line that is neither blank nor a comment, with the lines that continue it. A batch directive counts. */
function nextLines(file: SourceFile, line: number): Span {
  const text = (number: number): string => textOf(lineSpan(file, number));
  let first = line + 1;
  while (first < line + 100 && /^\s*(#(?!SBATCH|PBS)|<!--|\/\/|$)/.test(text(first))) first++;
  let last = first;
  while (/\\\r?\n$/.test(text(last))) last++;
  return spanOf(file, lineSpan(file, first).start, lineSpan(file, last).end);
}

/** The suppressions in a file's comments. */
export function suppressionsIn(file: SourceFile): Suppression[] {
  if (!file.text.includes("resource-lint-disable-")) return [];
  const suppressions: Suppression[] = [];
  for (const match of file.text.matchAll(DIRECTIVE)) {
    const [whole, scope, rest = ""] = match;
    const { line } = positionOf(file, match.index);
    const own = lineSpan(file, line);
    if (!opensComment(file.text.slice(own.start, match.index))) continue;
    const within =
      scope === "file" ? spanOf(file, 0, file.text.length + 1) : scope === "line" ? own : nextLines(file, line);
    const start = match.index + whole.length - rest.length;
    const rules = [...rest.replace(/(^|\s)--.*|(-->|\*\/).*/, "").matchAll(/[^\s,]+/g)];
    if (rules.length === 0) suppressions.push({ rule: null, at: spanOf(file, match.index, start), within });
    for (const { 0: rule, index } of rules) {
      suppressions.push({ rule, at: spanOf(file, start + index, start + index + rule.length), within });
    }
  }
  return suppressions;
}
