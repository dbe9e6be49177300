import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import {
  type Diagnostic,
  DiagnosticSeverity,
  type Location,
  type Position,
  type Range,
} from "vscode-languageserver/node";
import type { UsageError } from "../model/errors.js";
import type { Finding } from "../model/finding.js";
import { groupBy } from "../model/lists.js";
import { inFile, lineSpan, positionOf, type SourceFile, type Span, textOf } from "../model/source.js";

/** Lines start at 0, and columns count UTF-16 units. */
function positionAt(file: SourceFile, offset: number): Position {
  const { line } = positionOf(file, offset);
  const whole = lineSpan(file, line);
  const length = textOf(whole).replace(/[\r\n]+$/, "").length;
  return { line: line - 1, character: Math.min(offset - whole.start, length) };
}

export function toRange(span: Span): Range {
  const { file, start, end } = inFile(span);
  return { start: positionAt(file, start), end: positionAt(file, end) };
}

export function toUri(path: string): string {
  return pathToFileURL(path).href;
}

/** Undefined for a document that is no file, such as an untitled one. */
export function toPath(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}

export function toLocation(span: Span): Location {
  return { uri: toUri(span.file.absolutePath), range: toRange(span) };
}

const SOURCE = "resource-lint";

export function toDiagnostic({ at, rule, severity, message, label, help, related = [] }: Finding): Diagnostic {
  return {
    range: toRange(at),
    severity: severity === "error" ? DiagnosticSeverity.Error : DiagnosticSeverity.Warning,
    code: rule,
    source: SOURCE,
    message: `${label ? `${message}: ${label}` : message}\nhelp: ${help}`,
    relatedInformation: related.map((line) => ({ location: toLocation(line.at), message: line.message })),
  };
}

/** By absolute path. */
export function listDiagnostics(findings: readonly Finding[]): Map<string, Diagnostic[]> {
  const byPath = groupBy(findings, ({ at }) => at.file.absolutePath);
  return new Map(Array.from(byPath, ([path, own]) => [path, own.map(toDiagnostic)]));
}

/** A fault in the config stops the run, and is shown at its place. Undefined if the message names none. */
export function configDiagnostics({ message }: UsageError, cwd: string): Map<string, Diagnostic[]> | undefined {
  const [, path, line, column, fault = ""] = /^(.+?):(\d+):(\d+): (.*)/s.exec(message) ?? [];
  if (!path) return undefined;
  const start = { line: Number(line) - 1, character: Number(column) - 1 };
  const [range, severity] = [{ start, end: start }, DiagnosticSeverity.Error];
  return new Map([[resolve(cwd, path), [{ range, severity, source: SOURCE, message: fault }]]]);
}
