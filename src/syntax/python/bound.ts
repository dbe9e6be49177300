// What a statement may bind, told from its text.
import { gather } from "../../model/lists.js";
import { STRING } from "./lines.js";
import type { Statement } from "./outline.js";

export const NAME = /(?<![\w.])[A-Za-z_\x80-\uffff][\w\x80-\uffff]*/g;
/** In a value that can be changed in place. */
export const CONTAINER = /(?<![\w\])"])[[{]|\bdict\(/;
const TARGET = /(?<![\w.])(?:self\.)?[A-Za-z_\x80-\uffff][\w\x80-\uffff]*(?![\w\x80-\uffff.[(])/g;
const NOT_CODE = new RegExp(`#.*|${STRING}`, "g");
const OTHER_TARGETS = /\bas\s+(?:\([^()]*\)|\S+)|\bfor\s[^]{0,500}?\bin\b|\bdel\s.*|^case\b[^]*|(?<!\w)\w+\s*:=/g;
const KEYWORD = /^(as|for|in|del|case|if|elif|else|while|with|try|except|not|and|or|is|lambda|None|True|False)$/;
const SIGN = /[()[\]{}]|(?:<<|>>|[=!<>])?=/g;
/** No line binds a name without one of these. */
const MAY_BIND = /[^=!<>]=(?!=)|<<=|>>=|:|\b(?:import|def|class|as|for|del)\b/;
const ANNOTATION = /^(?!(?:else|try|except|finally)\b)([\w.]+)\s*:[^;]*$/;
const MAY_SET_ATTRIBUTE = /\bself\.\w+\s*(?:[,:)\]].*|[-+*/|&^%<>]*)=|\b(?:as|del|for)\b.*\bself\./;

/** The text before a line's last assignment sign. */
function leftSide(line: string): string {
  let depth = 0;
  let end = 0;
  for (let match; (match = SIGN.exec(line));) {
    const sign = match[0];
    if (!sign.endsWith("=")) depth += "([{".includes(sign) ? 1 : -1;
    else if (depth === 0 && sign.length !== 2) end = match.index;
  }
  return line.slice(0, end);
}

function bare(line: string): string {
  return line.replace(NOT_CODE, (found) => (found.startsWith("#") ? "" : '""'));
}

function targetsOf(line: string, left = leftSide(line)): string[] {
  const targets = [left.replace(ANNOTATION, "$1"), ...(line.match(OTHER_TARGETS) ?? [])].join(" ").match(TARGET);
  return targets?.filter((name) => !KEYWORD.test(name)) ?? [];
}

/** One line that may bind names in the scope in which its statement stands. */
export interface Binder {
  readonly names: readonly string[];
  /** The line, and what it assigns without the text of its strings. Imports and definitions have neither. */
  readonly line?: string;
  readonly value?: string;
}

export function bindersOfLine(line: string): Binder[] {
  if (!MAY_BIND.test(line)) return [];
  const text = bare(line);
  const names = (/\bimport\b([^]*)/.exec(text) ?? /\b(?:def|class)\s+(\w+)/.exec(text))?.[1]?.match(NAME) ?? [];
  if (/^(?:import|from)\b[^;]*$/.test(text)) return [{ names }];
  const left = leftSide(text);
  return [
    { names },
    { names: targetsOf(text, left), line, value: text.includes(";") ? text : text.slice(left.length) },
  ];
}

export function bindersIn(code: string, statement: Statement): Binder[] {
  if (statement.defines) return [{ names: [statement.defines] }];
  return gather(statement.lines, ({ start, end }) => bindersOfLine(code.slice(start, end)));
}

export function namesBoundBy(code: string, statement: Statement): string[] {
  return bindersIn(code, statement).flatMap(({ names }) => names);
}

/** Each `self.x` that a statement may set, with the line that does and its index. */
export function attributesSetBy(code: string, statement: Statement): { name: string; line: string; index: number }[] {
  return statement.lines.flatMap(({ start, end }, index) => {
    const line = code.slice(start, end);
    if (!line.includes("self.") || !MAY_SET_ATTRIBUTE.test(line)) return [];
    return targetsOf(bare(line)).flatMap((name) => (name.startsWith("self.") ? { name, line, index } : []));
  });
}
