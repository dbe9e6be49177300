// IPython's additions to Python: `!command`, `%line` magics and `%%cell` magics.
import { type Cell, type SourceFile, type Span, spanOf } from "../../model/source.js";
import { logicalLineEnd } from "../../syntax/python/lines.js";

export interface Magic {
  /** "!" for a shell line; otherwise without its percent signs. */
  readonly name: string;
  /** The rest of its line. */
  readonly line: Span;
  /** The rest of the cell, for a cell magic. */
  readonly body?: Span;
  /** For a line magic: the offset of the name that stands for it in the Python. */
  readonly standIn?: number;
}

export interface SplitCell {
  /** As long as the cell, with everything that is not Python blanked. */
  readonly python: string;
  readonly magics: readonly Magic[];
}

/** Cell magics whose body is still Python. */
const WRAPS_PYTHON = /^(time|timeit|capture|prun|memit|px|local|python3?|cache|ipytest)$/;
/** Databricks writes a cell's language with one percent sign. */
const CELL_MAGIC = /^(?:[ \t]*(?:#.*)?\r?\n)*?[ \t]*(?:%%|%(?=(?:sh|sql|scala|md|r|fs|python)\b))([\w.!-]+)[ \t]*(.*)/d;
const LINE_MAGIC = /([ \t]*)((?:[\w.]+[ \t]*(?:,[ \t]*[\w.]+[ \t]*)*=[ \t]*)?)(?:!!?|%([\w.]+)|(?=\?))[ \t]*/y;
/** A request for help, and the magics that people write without their percent sign. */
const BARE_MAGIC = /([ \t]*)(?:[\w.*]+\?\??[ \t]*$|(?:pip|conda|mamba|cd|ls|cat|mkdir|rm|cp|mv) +[\w/~$-])/my;
const REST_OF_LINE = /(?:\\\r?\n|[^\n])*/y;

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

function blank(text: string): string {
  return text.replace(/[^\n]/g, " ");
}

/** Tells a cell's Python from its magics. `isDialect` knows the engines' own names for Python. */
export function splitCell(file: SourceFile, cell: Cell, isDialect: (name: string) => boolean): SplitCell {
  const text = file.text.slice(cell.start, cell.end);
  const span = (start: number, end: number): Span => spanOf(file, cell.start + start, cell.start + end);
  const magics: Magic[] = [];
  let python = "";
  const opening = CELL_MAGIC.exec(text);
  if (opening) {
    const { 0: head, 1: name = "", indices } = opening;
    const body = span(text.indexOf("\n", head.length) + 1, text.length);
    if (!WRAPS_PYTHON.test(name) && !isDialect(name)) {
      return { python: blank(text), magics: [{ name, line: span(indices?.[2]?.[0] ?? 0, head.length), body }] };
    }
    python = blank(head);
  } else if (!cell.language.includes("python") && !isDialect(cell.language)) {
    return { python: blank(text), magics: [{ name: cell.language, line: span(0, 0), body: span(0, text.length) }] };
  }
  for (let offset = python.length; offset < text.length;) {
    const found = matchAt(LINE_MAGIC, text, offset) ?? matchAt(BARE_MAGIC, text, offset);
    let end = logicalLineEnd(text, offset);
    if (!found) python += text.slice(offset, end);
    else {
      const [head, indent = "", target = "", name = head.includes("!") ? "!" : ""] = found;
      const rest = offset + head.length;
      // A name that is not set anywhere keeps the place of the statement or of the value.
      if (/^time(it)?$/.test(name) && /\w/.test(text.charAt(rest))) {
        python += (indent + (target || "_;")).padEnd(head.length) + text.slice(rest, end);
      } else {
        end = rest + (matchAt(REST_OF_LINE, text, rest)?.[0].length ?? 0);
        magics.push({
          name,
          line: span(rest, text[end - 1] === "\r" ? Math.max(rest, end - 1) : end),
          standIn: cell.start + offset + indent.length + target.length,
        });
        python += `${`${indent}${target}_`.padEnd(end - offset)}\n`;
        end++;
      }
    }
    offset = end;
  }
  return { python, magics };
}
