import type { AST } from "toml-eslint-parser";
import type { Problem } from "../model/finding.js";
import { LIMITS } from "../model/limits.js";
import { type SourceFile, type Span, spanOf } from "../model/source.js";
import { attempt, describeCharacter, tooDeep, TYPOGRAPHIC_QUOTE } from "./faults.js";
import { type Entry, type Mapping, type Node, type Scalar, scalarOf } from "../value/node.js";

type TomlFile =
  { readonly root: Mapping; readonly fault?: undefined } | { readonly root?: undefined; readonly fault: Problem };

/** A table that later lines may add to. */
interface Table {
  readonly node: Mapping & { readonly entries: Entry[] };
  readonly depth: number;
  /** For an array of tables, its last one. */
  readonly tables: Map<string, Table>;
  readonly arrays: Map<string, Node[]>;
}

function build(program: AST.TOMLProgram, file: SourceFile): Mapping {
  const place = ({ range }: AST.TOMLNode): Span => spanOf(file, range[0], range[1]);

  function newTable(at: Span, depth: number): Table {
    if (depth > LIMITS.depth) tooDeep(at);
    return { node: { ...at, kind: "mapping", entries: [] }, depth, tables: new Map(), arrays: new Map() };
  }

  function keysOf({ keys }: AST.TOMLKey): Scalar[] {
    return keys.map((key) => scalarOf(place(key), key.type === "TOMLBare" ? key.name : key.value));
  }

  function add(table: Table, key: Scalar, value: Node): void {
    table.node.entries.push({ name: String(key.value), key, value });
  }

  function descend(table: Table, key: Scalar): Table {
    const known = table.tables.get(String(key.value));
    if (known) return known;
    const child = newTable(key, table.depth + 1);
    table.tables.set(String(key.value), child);
    add(table, key, child.node);
    return child;
  }

  function append(table: Table, key: Scalar): Table {
    const name = String(key.value);
    const child = newTable(key, table.depth + 2);
    if (!table.arrays.get(name)?.push(child.node)) {
      const items = [child.node];
      table.arrays.set(name, items);
      add(table, key, { ...key, kind: "sequence", items });
    }
    table.tables.set(name, child);
    return child;
  }

  function valueOf(node: AST.TOMLContentNode, depth: number): Node {
    const at = place(node);
    if (node.type === "TOMLInlineTable") return fill(newTable(at, depth), node.body);
    if (node.type === "TOMLValue") {
      return scalarOf(at, "datetime" in node ? node.datetime : node.value);
    }
    if (depth > LIMITS.depth) tooDeep(at);
    return { ...at, kind: "sequence", items: node.elements.map((item) => valueOf(item, depth + 1)) };
  }

  function fill(table: Table, body: readonly (AST.TOMLKeyValue | AST.TOMLTable)[]): Mapping {
    for (const item of body) {
      const keys = keysOf(item.key);
      const last = keys.pop();
      const parent = keys.reduce(descend, table);
      if (!last) continue;
      if (item.type === "TOMLKeyValue") add(parent, last, valueOf(item.value, parent.depth + 1));
      else fill(item.kind === "array" ? append(parent, last) : descend(parent, last), item.body);
    }
    return table.node;
  }

  return fill(newTable(place(program), 0), program.body[0].body);
}

/** The parser's messages, by their first words, in ours. */
const WORDINGS: readonly (readonly [RegExp, string, string])[] = [
  [/^Unterminated string/, "a string is never closed", "add the closing quote"],
  [/^Unterminated/, "a bracket is never closed", `add the missing "]" or "}"`],
  [/^Defining a key/, "this key or table is defined twice, which TOML forbids", "remove one, or merge the two"],
  [/^Expected equal|^Empty bare|^Keys|^Consecutive/, "this is not a key followed by =", "write it as key = value"],
  [/^Unspecified|^The key, equals/, "the value is missing", "write it after the =, on the same line"],
  [/^Must be a newline/, "more text follows the value", "put text in double quotes, and each key on its own line"],
  [/^Expected comma/, "a comma is missing", "add the comma"],
  [/^Leading zeros/, "a TOML number cannot start with 0", "remove the leading zero"],
  [/^Trailing comma/, "an inline table allows no trailing comma", "remove the comma"],
  [/^No newlines/, "an inline table must be on one line", "join its lines, or use a [table] header"],
  [/escape/, "this string holds an invalid escape", "write a backslash twice, or use single quotes"],
];

function explain(file: SourceFile, index: number, message: string): Problem {
  const { text } = file;
  const start = Math.min(index, Math.max(0, text.trimEnd().length - 1));
  const [character = ""] = text.slice(start, start + 2);
  const at = spanOf(file, start, start + character.length);
  if (TYPOGRAPHIC_QUOTE.test(character)) {
    return { at, message: `TOML cannot hold ${describeCharacter(character)} here`, help: `use the straight quote "` };
  }
  if (/[^\s!-~]|\u00a0/.test(character)) {
    return {
      at,
      message: `TOML cannot hold ${describeCharacter(character)} here`,
      help: "remove it, or quote the text",
    };
  }
  if (/^\d,\d/.test(text.slice(Math.max(0, start - 1), start + 2))) {
    return { at, message: "a number is written with a comma", help: "use a decimal point, and no thousands separator" };
  }
  const [, ours = "this is not a TOML key or value", help = "write key = value, with text in double quotes"] =
    WORDINGS.find(([theirs]) => theirs.test(message)) ?? [];
  return { at, message: ours, help };
}

/** The parser takes about a kilobyte for each key, value and comment. */
const MOST_ITEMS = 100_000;

function excessItem(text: string): number | undefined {
  let left = MOST_ITEMS;
  for (const { index } of text.matchAll(/#.*|[=[{.,]/g)) if (--left < 0) return index;
  return undefined;
}

/** Reads TOML 1.0, as Python's tomllib does, from a file or an embedded text. `text` has the file's offsets. */
export async function parseTomlText(file: SourceFile, text = file.text): Promise<TomlFile> {
  const excess = excessItem(text);
  if (excess !== undefined) {
    const message = `this TOML is past the limit of ${MOST_ITEMS} keys, values and comments`;
    return { fault: { at: spanOf(file, excess, excess + 1), message, help: "shorten it" } };
  }
  const { parseTOML, ParseError } = await import("toml-eslint-parser");
  try {
    const program = parseTOML(text, { tomlVersion: "1.0" });
    const root = attempt(() => build(program, file));
    return "problem" in root ? { fault: root.problem } : { root };
  } catch (error) {
    if (error instanceof ParseError) return { fault: explain(file, error.index, error.message) };
    if (!(error instanceof RangeError)) throw error;
    return {
      fault: {
        at: spanOf(file, 0, 0),
        message: "a value is too long or too deeply nested for the limit of Node's stack",
        help: "simplify it",
      },
    };
  }
}

export function parseToml(file: SourceFile): Promise<TomlFile> {
  // Python turns a lone CR into a line end as it reads a file.
  return parseTomlText(file, file.text.replace(/\r(?!\n)/g, "\n"));
}
