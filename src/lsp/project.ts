// A project's findings, kept published as the editor's diagnostics.
import { join, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import {
  type Connection,
  type Diagnostic,
  DiagnosticSeverity,
  type Location,
  type Position,
  type Range,
} from "vscode-languageserver/node";
import { type FSWatcher, watch } from "node:fs";
import { causeOf, UsageError } from "../model/errors.js";
import type { Finding } from "../model/finding.js";
import { groupBy } from "../model/lists.js";
import { inFile, lineSpan, positionOf, type SourceFile, type Span, textOf } from "../model/source.js";
import type { Analysis } from "../run/analyse.js";
import type { LintOptions } from "../run/options.js";
import { createSession } from "../run/session.js";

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
function listDiagnostics(findings: readonly Finding[]): Map<string, Diagnostic[]> {
  const byPath = groupBy(findings, ({ at }) => at.file.absolutePath);
  return new Map(Array.from(byPath, ([path, own]) => [path, own.map(toDiagnostic)]));
}

/** A fault in the config stops the run, and is shown at its place. Undefined if the message names none. */
function configDiagnostics({ message }: UsageError, cwd: string): Map<string, Diagnostic[]> | undefined {
  const [, path, line, column, fault = ""] = /^(.+?):(\d+):(\d+): (.*)/s.exec(message) ?? [];
  if (!path) return undefined;
  const start = { line: Number(line) - 1, character: Number(column) - 1 };
  const [range, severity] = [{ start, end: start }, DiagnosticSeverity.Error];
  return new Map([[resolve(cwd, path), [{ range, severity, source: SOURCE, message: fault }]]]);
}

/** One workspace folder, or one file outside any. It keeps its findings published. */
export interface Project {
  edit(path: string, text: string | undefined): void;
  changed(path: string): void;
  /** The latest result, with every change so far taken in. It is undefined while the config is broken. */
  analysis(): Promise<Analysis | undefined>;
  close(): void;
}

/** Changes that come within this many milliseconds of each other are analysed together. */
const SETTLE_MILLISECONDS = 10;

export function openProject(options: LintOptions & { readonly cwd: string }, connection: Connection): Project {
  const watchers = new Map<string, FSWatcher>();
  const session = createSession(options, watchDirectory);
  /** The diagnostics that the editor has, as JSON, by path. */
  let published = new Map<string, string>();
  let latest: Promise<Analysis | undefined> | undefined;
  let timer: NodeJS.Timeout | undefined;
  let complaint = "";
  let closed = false;

  function watchDirectory(directory: string): void {
    if (watchers.has(directory) || closed) return;
    try {
      const watcher = watch(directory, (_, name) => name !== ".git" && changed(join(directory, name ?? "")));
      watchers.set(directory, watcher.on("error", () => watchers.delete(directory)).unref());
    } catch {
      // The system allows no more watches. The editor may still tell of changes.
    }
  }

  function publish(byPath: ReadonlyMap<string, Diagnostic[]>): void {
    const next = new Map(Array.from(byPath, ([path, diagnostics]) => [path, JSON.stringify(diagnostics)]));
    for (const path of new Set([...published.keys(), ...next.keys()])) {
      if (published.get(path) !== next.get(path))
        void connection.sendDiagnostics({ uri: toUri(path), diagnostics: byPath.get(path) ?? [] });
    }
    published = next;
  }

  function fail(error: unknown): undefined {
    const placed = error instanceof UsageError ? configDiagnostics(error, options.cwd) : undefined;
    const message = `resource-lint: ${causeOf(error)}`;
    if (!closed) publish(placed ?? new Map());
    if (!placed && message !== complaint) void connection.sendNotification("window/showMessage", { type: 1, message });
    complaint = message;
    return undefined;
  }

  function analysis(): Promise<Analysis | undefined> {
    clearTimeout(timer);
    return (latest ??= session.analyse().then((analysed) => {
      if (!closed) publish(listDiagnostics(analysed.findings));
      return analysed;
    }, fail));
  }

  function schedule(): void {
    latest = undefined;
    clearTimeout(timer);
    timer = setTimeout(() => void analysis(), SETTLE_MILLISECONDS);
  }

  function changed(path: string): void {
    // A directory that is made anew under the same name needs a watch of its own.
    for (const [directory, watcher] of watchers.has(path) ? watchers : []) {
      if ((directory + sep).startsWith(path + sep) && watchers.delete(directory)) watcher.close();
    }
    session.changed(path);
    schedule();
  }

  schedule();
  return {
    edit(path, text) {
      session.edit(path, text);
      schedule();
    },
    changed,
    analysis,
    close() {
      closed = true;
      clearTimeout(timer);
      for (const watcher of watchers.values()) watcher.close();
      publish(new Map());
    },
  };
}
