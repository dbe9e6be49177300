// Splits a program into its top-level statements, without parsing them.
import { logicalLineEnd } from "./lines.js";

/** A half-open range of offsets. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

export interface Statement extends Range {
  /** Its logical lines, without their indentation. Blank lines, comments and docstrings are left out. */
  readonly lines: readonly Range[];
  /** The name of the function or class, if it is one. */
  readonly defines: string | undefined;
  /** For a member of a class that `withMembers` has taken apart: that class, from its keyword to its end. */
  readonly owner?: Range & { readonly name: string };
}

const INDENT = /[ \t\f]*/y;
const DOCSTRING = /r?"""[^]*?"""[ \t\r]*\n/y;
const CLAUSE = /(?:else|elif|except|finally)\b/y;
const DEFINITION = /(?:async[ \t]+)?(?:def|class)[ \t]+([\p{L}\p{N}_]+)/uy;

export function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

/** The statements of a file, or of one cell. IPython lets a whole cell be indented. */
export function outline(code: string, { start, end }: Range, owner?: Statement["owner"]): Statement[] {
  const text = code.slice(0, end);
  const statements: (Pick<Statement, "start" | "owner"> & {
    end: number;
    lines: Range[];
    defines: string | undefined;
  })[] = [];
  let margin: number | undefined;
  let decorated = false;
  for (let offset = start, next; offset < end; offset = next) {
    INDENT.lastIndex = offset;
    INDENT.test(text);
    const first = INDENT.lastIndex;
    next = logicalLineEnd(text, first);
    if ("#\r\n".includes(text.charAt(first))) continue;
    margin ??= first - offset;
    let current = statements.at(-1);
    if (!current || (first - offset <= margin && !matchAt(CLAUSE, text, first))) {
      if (!current || !decorated)
        statements.push((current = { start: offset, end, lines: [], defines: undefined, owner }));
      decorated = text[first] === "@";
      current.defines = matchAt(DEFINITION, text, first)?.[1];
    }
    const isDocstring =
      (text[first] === '"' || text[first] === "r") && matchAt(DOCSTRING, text, first) && DOCSTRING.lastIndex === next;
    if (!isDocstring) current.lines.push({ start: first, end: next });
    current.end = next;
  }
  return statements;
}

/** A class as its decorators, its first line and each of its members. Any other statement stays whole. */
export function withMembers(code: string, statement: Statement): Statement[] {
  const { start, end, lines, defines: name } = statement;
  const index = lines.findIndex((line) => code[line.start] !== "@");
  const head = lines[index];
  if (!name || !head || head.end === end || !code.startsWith("class", head.start)) return [statement];
  // What marks a whole class as expected to fail has to be read with it.
  if (/fail/i.test(code.slice(start, head.start))) return [statement];
  const owner = { start: head.start, end, name };
  return [
    ...(index > 0 ? [{ start, end: head.start, lines: lines.slice(0, index), defines: undefined }] : []),
    { ...head, lines: [], defines: name },
    ...outline(code, { start: head.end, end }, owner),
  ];
}
