// The shell commands of a notebook, with the variables that `%env` gives them.
import { type Span, textOf } from "../../model/source.js";
import { joinWords, sliceOf, unknownWord, type Word, verbatimWord } from "../../model/word.js";
import { parseShellText } from "../../syntax/shell/parse.js";
import type { ParsedScript, Variable } from "../../syntax/shell/script.js";
import type { Expression, Item } from "../../value/code.js";
import { type Mapping, nodeAt, scalarOf } from "../../value/node.js";
import { isNamed, originOf, toWord } from "../../value/program.js";
import type { OtherShells } from "../python/program.js";
import type { Magic } from "./magics.js";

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
export function standInsFor(magics: readonly Magic[]): Map<number, Expression> {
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

export function shellsOf(magics: readonly Magic[]): OtherShells {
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
