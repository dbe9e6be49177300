import { baseName, type Cell, type SourceFile, type Span, spanOf, textOf } from "../../model/source.js";
import { embeddedFile, joinWords, sliceOf, unknownWord, verbatimWord, type Word } from "../../model/word.js";
import { extensionOf, hasShellShebang } from "../../syntax/file-types.js";
import { logicalLineEnd } from "../../syntax/python/lines.js";
import { parseShellText } from "../../syntax/shell/parse.js";
import type { ParsedScript, Variable } from "../../syntax/shell/script.js";
import type { Expression, Item } from "../../value/code.js";
import { type Mapping, nodeAt, scalarOf } from "../../value/node.js";
import { isNamed, originOf, toWord } from "../../value/program.js";
import type { Carried, InputKind } from "../input.js";
import { textWithImports } from "../python/modules.js";
import { extractProgram, type OtherShells } from "../python/program.js";
import type { ReadContext } from "../reader.js";

// IPython's additions to Python: `!command`, `%line` magics and `%%cell` magics.

interface Magic {
  /** "!" for a shell line; otherwise without its percent signs. */
  readonly name: string;
  /** The rest of its line. */
  readonly line: Span;
  /** The rest of the cell, for a cell magic. */
  readonly body?: Span;
  /** For a line magic: the offset of the name that stands for it in the Python. */
  readonly standIn?: number;
}

interface SplitCell {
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

// The shell commands of a notebook, with the variables that `%env` gives them.

/** IPython fills in `$name` and `{expression}`. `$$` and doubled braces stand for one. */
const FIELD = /\$\$|\{\{|\}\}|\$(\w+)|(?<!\$)\{([^{}]*)\}/g;

/** A variable, or an attribute of one, as code. */
function reference(path: string, at: Span): Item {
  const [first = "", ...rest] = path.split(".");
  const name: Expression = { ...at, kind: "name", name: first };
  const value = rest.reduce(
    (object: Expression, part): Expression => ({ ...at, kind: "member", object, name: part, nameAt: at }),
    name,
  );
  return { key: scalarOf(at, path), value };
}

/** The calls that stand for magics in the Python. Each is given the variables that its line names, as they are then. */
function standInsFor(magics: readonly Magic[]): Map<number, Expression> {
  const calls = new Map<number, Expression>();
  for (const { name, line, standIn } of magics) {
    const paths = new Set(textOf(line).match(/(?<=\$)\w+|(?<=\{ *)[\w.]+(?= *\})/g));
    // `%run` runs a file in the notebook's own variables.
    const callee: Expression = { ...line, kind: "name", name: name === "run" ? "exec" : "__magic__" };
    const items = name === "run" ? [] : Array.from(paths, (path) => reference(path, line));
    if (standIn !== undefined && (name === "run" || items.length > 0))
      calls.set(standIn, { ...line, kind: "call", callee, items });
  }
  return calls;
}

/** A magic's line with Python's values in it. IPython leaves the whole line alone if a field is not Python. */
function filledIn(line: Span, values: Mapping | undefined): Word {
  const word = verbatimWord(line);
  const fields = [...word.text.matchAll(FIELD)];
  if (fields.some(([, , expression]) => expression !== undefined && /^\s*($|\\?["'][^"']*["']\s*:)/.test(expression)))
    return word;
  const parts: Word[] = [];
  let from = 0;
  for (const { 0: field, 1: variable, 2: expression, index } of fields) {
    const name = variable ?? expression?.trim();
    const value = name === undefined ? undefined : nodeAt(values, name);
    // What Python has not set is left for the shell.
    if (variable && (!value || originOf(value)?.kind === "name")) continue;
    parts.push(sliceOf(word, from, name === undefined ? index + 1 : index));
    from = index + field.length;
    if (name === undefined) continue;
    const { at } = sliceOf(word, index, from);
    parts.push(
      value && (value.kind === "scalar" || (value.kind === "unknown" && value.word)) ? toWord(value) : unknownWord(at),
    );
  }
  return joinWords([...parts, sliceOf(word, from)], "", line);
}

/** The text that a magic hands to a shell. */
function shellText({ name, line, body }: Magic, values: Mapping | undefined): Word | undefined {
  if (!body) return /^(!|sx|system)$/.test(name) ? filledIn(line, values) : undefined;
  const shell = name === "script" ? /\S*$/.exec(textOf(line).replace(/ -.*/, "").trim())?.[0] : name;
  if (!/(^|\/)((ba|z)?sh|!|sx|system)$/.test(shell ?? "")) return undefined;
  // In Databricks, the first command may follow `%sh` on its line.
  return verbatimWord(name === "sh" && /^\w/.test(textOf(line)) ? { ...body, start: line.start } : body);
}

/** `%env NAME=value` or `%env NAME value`. Quotes become part of the value. */
function variableOf({ name, line }: Magic, values: Mapping | undefined): Variable | undefined {
  const word = /^(set_)?env$/.test(name) ? filledIn(line, values) : undefined;
  const [head, variable] = /^([\w.-]+)(?: *= *| +(?=\S))/.exec(word?.text ?? "") ?? [];
  if (!word || !head || !variable) return undefined;
  const value = sliceOf(word, head.length, Math.max(head.length, word.text.trimEnd().length));
  return { name: variable, at: sliceOf(word, 0, variable.length).at, value };
}

function shellsOf(magics: readonly Magic[]): OtherShells {
  return async (program) => {
    const calls = program?.calls.filter(({ callee }) => isNamed(callee, /^__magic__$/)) ?? [];
    const byLine = new Map<number, Mapping[]>();
    for (const { start, keywords } of calls) byLine.set(start, [...(byLine.get(start) ?? []), keywords]);
    const scripts: ParsedScript[] = [];
    let environment = new Map<string, Variable>();
    let isShared = false;
    // A line in a loop runs once for each round.
    const rounds = magics.flatMap((magic) =>
      (byLine.get(magic.line.start) ?? [undefined]).map((values) => ({ magic, values })),
    );
    for (const { magic, values } of rounds) {
      const variable = variableOf(magic, values);
      if (variable) environment = (isShared ? new Map(environment) : environment).set(variable.name, variable);
      const text = shellText(magic, values);
      if (text) scripts.push(await parseShellText(text, environment));
      isShared = text !== undefined || (isShared && !variable);
    }
    return { scripts, environment };
  };
}

function source(text: Span, format: string, name?: string): Carried {
  return { kind: "source", file: { ...embeddedFile(verbatimWord(text)), name }, format, walked: true };
}

/** A cell that is a file of another format. */
function sourceOf({ name, line, body }: Magic): Carried[] {
  if (!body) return [];
  // The JSON may start on the magic's own line.
  const brace = textOf(line).indexOf("{");
  if (name === "configure") return [source(brace < 0 ? body : { ...body, start: line.start + brace }, "livy")];
  if (name === "scala") return [source(body, name)];
  if (name !== "writefile" && name !== "file") return [];
  const path = /([^\s/"']*)["']?\s*$/.exec(textOf(line))?.[1] ?? "";
  return [source(body, hasShellShebang(textOf(body)) ? "sh" : extensionOf(path), path)];
}

/** A number or a size that a line gives to a variable. */
const DEFAULT = /(?<=^\w+(?: *: *\w+)? *= *)(["']?)\d[\w.]*\1/gm;

/** Puts stand-ins in place of the defaults of a notebook that the project runs with papermill. */
function withoutDefaults(code: string, inserted: Map<number, Expression>, context: ReadContext): string {
  const { file } = context;
  const cell = file.cells?.find(({ hasParameters }) => hasParameters);
  if (!cell || !context.search(baseName(file)).some(({ path, text }) => path !== file.path && /papermill/i.test(text)))
    return code;
  return code.replace(DEFAULT, (value: string, _: string, start: number) => {
    if (start < cell.start || start >= cell.end) return value;
    const at = spanOf(file, start, start + value.length);
    inserted.set(start, { ...at, kind: "other", what: "what papermill passes", parts: [], binds: [] });
    return "_".padEnd(value.length);
  });
}

export async function extract(context: ReadContext, kinds: readonly InputKind[]): Promise<Carried[]> {
  const { file } = context;
  const { cells } = file;
  if (!cells) return kinds.map((kind) => ({ kind, unreadable: { skipped: "it is not a notebook in valid JSON" } }));
  const isDialect = (name: string): boolean => context.vocabulary.isEngineWord("pythonCells", name);
  const split = cells.map((cell) => splitCell(file, cell, isDialect));
  const magics = split.flatMap((cell) => cell.magics);
  const code = split.map(({ python }) => python).join("");
  const inserted = standInsFor(magics);
  const notebook = { text: withoutDefaults(code, inserted, context), inserted };
  const text = textWithImports(context);
  const carried =
    kinds.length > 0 || text !== file.text
      ? await extractProgram(context, kinds, text, shellsOf(magics), notebook)
      : [];
  return carried.concat(magics.flatMap(sourceOf));
}
