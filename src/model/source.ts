import { compareText, memoized } from "./lists.js";

/** One input file, decoded. */
export interface SourceFile {
  /** Relative to the working directory, with forward slashes. */
  readonly path: string;
  readonly absolutePath: string;
  /** Its path below the directory that is being checked. Only these parts say what a file is for. */
  readonly projectPath: string;
  /** The text, without its byte-order mark. */
  readonly text: string;
  readonly bom: boolean;
  /** A file that is not UTF-8 text is never written back. */
  readonly utf8: boolean;
  /** For a text embedded in a file: where a range of it is written. Its paths are then that file's. */
  readonly origin?: (start: number, end: number) => Span;
  /** For an embedded text that becomes a file, as a ConfigMap's entry does: that file's name. */
  readonly name?: string;
  /** The name of the ConfigMap that it is an entry of. */
  readonly configMap?: string;
  /** For a program that is read with what a launch gives it: tells this reading from those for other launches. */
  readonly reading?: string;
  /** True if an embedded text is added to the end of the named file, whose other lines cannot be seen. */
  readonly appended?: boolean;
  /** For the code of a notebook: the cells that it is made of. */
  readonly cells?: readonly Cell[];
  /** For a notebook on disk: the cell that holds a range of its JSON, and that range in the cell's own text. */
  readonly inCell?: (start: number, end: number) => { readonly cell: number; readonly at: Span } | undefined;
  /** How the file spells the characters of a text that is embedded in it, if not as they are. */
  readonly escape?: (text: string) => string;
  /** For a file that is read as one layer of several. Each use of it has a copy of its own. */
  readonly layering?: Layering;
}

/** One use of some files that Helm or kustomize lays over each other. */
export interface Layering {
  readonly id: string;
  /** The file whose place says which pools and requests are near: an overlay, and not its base. */
  readonly home: SourceFile;
  /** The kustomization, the overlay or the script that brings them together. */
  readonly by: SourceFile;
  /** Paths and names that may say its environment, the strongest first. */
  readonly hints: readonly string[];
  /** By the name that an object gets, the one that its file gives it. */
  readonly renamed?: ReadonlyMap<string, string>;
  /** Why the values that the layers come to may be wrong, if a layer cannot be followed. */
  readonly doubt?: string;
  /** Why there may be further objects beside its own. */
  readonly open?: string;
  /** It may never be used so: "if values.yaml is installed by itself". */
  readonly assumption?: string;
  /** Terraform works its text out, so no fix may rewrite any of it. */
  readonly isComputed?: boolean;
}

/** The unit that counts as one file: a file by itself, or all the layers that it is read with. */
export function wholeOf(file: SourceFile): SourceFile | Layering {
  return file.layering ?? file;
}

/** For reports: the overlay, kustomization or script that a span's file is read through. */
export function viaOf({ file: { path, layering } }: Span): { readonly via?: string } {
  const via = layering && [layering.home.path, layering.by.path].find((other) => other !== path);
  return via === undefined ? {} : { via };
}

export function homeOf(file: SourceFile): SourceFile {
  return file.layering?.home ?? file;
}

/** One code cell of a notebook, by its offsets in the notebook's code. It ends with a line break. */
export interface Cell {
  /** From 1, among cells of every type. */
  readonly number: number;
  /** The kernel's, in lower case. */
  readonly language: string;
  /** It has the tag by which papermill finds the variables that a launch may set. */
  readonly hasParameters?: boolean;
  readonly start: number;
  readonly end: number;
}

/** A half-open range of offsets into a file's text. */
export interface Span {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

export interface Located<Value> {
  readonly value: Value;
  readonly at: Span;
}

/** Both start at 1. Columns count Unicode code points. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

export function spanOf(file: SourceFile, start: number, end: number = start): Span {
  return { file, start, end };
}

export function textOf(span: Span): string {
  return span.file.text.slice(span.start, span.end);
}

/** Where a span stands in its file on disk, however deep its text is embedded there. */
export function inFile(span: Span): Span {
  return span.file.origin ? inFile(span.file.origin(span.start, span.end)) : span;
}

/** Orders spans by their files' paths, and then by their places. */
export function compareSpans(first: Span, second: Span): number {
  const [a, b] = [inFile(first), inFile(second)];
  return (a.file === b.file ? 0 : compareText(a.file.path, b.file.path)) || a.start - b.start;
}

export function baseName(file: SourceFile): string {
  return file.name ?? file.path.slice(file.path.lastIndexOf("/") + 1);
}

/** The file's name without its extension. */
export function stem(file: SourceFile): string {
  const name = baseName(file);
  const dot = name.lastIndexOf(".");
  return dot > 0 ? name.slice(0, dot) : name;
}

/** The line end that the file already uses. */
export function lineEnd(file: SourceFile): string {
  return /\r\n?|\n/.exec(file.text)?.[0] ?? "\n";
}

export const LINE_BREAK = /\r\n?|\n/g;

interface LineIndex {
  readonly starts: readonly number[];
  /** Offsets of the characters that take two UTF-16 units and one column. */
  readonly pairs: readonly number[];
}

const indexOf = memoized(({ text }: SourceFile): LineIndex => {
  const starts = [0];
  for (const match of text.matchAll(LINE_BREAK)) starts.push(match.index + match[0].length);
  return { starts, pairs: Array.from(text.matchAll(/[\u{10000}-\u{10ffff}]/gu), (match) => match.index) };
});

/** How many of some ascending numbers are less than a limit. */
export function countBelow(sorted: readonly number[], limit: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? limit) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function positionOf(file: SourceFile, offset: number): Position {
  // CRLF is one line end, with no place between its halves.
  if (file.text[offset] === "\n" && file.text[offset - 1] === "\r") return positionOf(file, offset - 1);
  const { starts, pairs } = indexOf(file);
  const line = countBelow(starts, offset + 1);
  const start = starts[line - 1] ?? 0;
  return { line, column: offset - start - (countBelow(pairs, offset) - countBelow(pairs, start)) + 1 };
}

/** The line on which a span starts. */
export function lineOf(span: Span): number {
  const { file, start } = inFile(span);
  return positionOf(file, start).line;
}

/** The whole of a line, with its line end. Past the last line it is empty. */
export function lineSpan(file: SourceFile, line: number): Span {
  const { starts } = indexOf(file);
  return spanOf(file, starts[line - 1] ?? file.text.length, starts[line] ?? file.text.length);
}

/** Whether a file is a test, by its name or by its folder. */
export function isTestFile({ projectPath }: SourceFile): boolean {
  return /(^|\/)((tests?|testing|e2e)\/|(test_[^/]*|[^/]*_test|conftest)\.\w+$|[^/]*(Test|Suite|Spec)\.(java|scala)$)/.test(
    projectPath,
  );
}
