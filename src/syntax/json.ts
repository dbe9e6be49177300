import { printParseErrorCode, visit } from "jsonc-parser";
import type { Problem } from "../model/finding.js";
import { LIMITS } from "../model/limits.js";
import { type SourceFile, type Span, spanOf, textOf } from "../model/source.js";
import { quote } from "../model/wording.js";
import { attempt, describeCharacter, tooDeep, TYPOGRAPHIC_QUOTE } from "./faults.js";
import { type Duplicate, type Entry, fail, mappingOf, type Node, type Scalar } from "../value/node.js";

type JsonFile =
  | { readonly root: Node; readonly duplicates: readonly Duplicate[]; readonly fault?: undefined }
  | { readonly root?: undefined; readonly fault: Problem };

function explain(code: string, at: Span): never {
  const { file } = at;
  const found = textOf(at);
  const before = file.text.slice(0, at.start).trimEnd();
  const last = spanOf(file, Math.max(0, before.length - 1), before.length);
  const odd = code === "InvalidSymbol" ? /[^\x21-\x7e]/u.exec(found) : null;
  if (odd && (odd.index === 0 || TYPOGRAPHIC_QUOTE.test(odd[0]))) {
    const help = TYPOGRAPHIC_QUOTE.test(odd[0]) ? `use the straight quote "` : "remove it, or put the text in quotes";
    fail(at, `JSON cannot hold ${describeCharacter(odd[0])} outside a string`, help);
  }
  if (code === "InvalidCommentToken" || found.startsWith("#")) fail(at, "JSON has no comments", "remove the comment");
  if (found === "") {
    if (before === "") fail(at, "the file is empty", "write a request in it, or delete it");
    fail(last, "the file ends before every bracket is closed", `add the missing "}" or "]"`);
  }
  if (before.endsWith(",") && /^[\]}]/.test(found)) fail(last, "JSON allows no trailing comma", "remove the comma");
  if (/\d,$/.test(file.text.slice(Math.max(0, at.start - 2), at.start)) && /^\d/.test(found)) {
    fail(last, "a number is written with a decimal comma", "write a decimal point, and no separator for thousands");
  }
  if (found.startsWith("'")) fail(at, "JSON strings take double quotes, not single ones", `use " in place of '`);
  if (code === "UnexpectedEndOfString") {
    if (TYPOGRAPHIC_QUOTE.test(found)) fail(at, "a string ends with a typographic quote", `use the straight quote "`);
    fail(at, "a string is never closed", "add the closing quote");
  }
  if (/Escape|Unicode/.test(code)) fail(at, "this string holds an invalid escape", "write a backslash twice: \\\\");
  if (code === "InvalidCharacter") fail(at, "this string holds a tab or control character", "write it as an escape");
  if (/^(?:-?\d+\.|[-+.]\d*\.?\d*)$/.test(found) || (/^\d/.test(found) && /\d/.test(file.text.charAt(at.start - 1)))) {
    fail(at, "this is not a JSON number", "write it like 0.5 or 12, with no leading zero or plus sign");
  }
  if (code === "InvalidSymbol") {
    const literal = /^(true|false|null|none)$/i.test(found) && found.toLowerCase().replace("none", "null");
    fail(
      at,
      `${quote(found)} is not a JSON value`,
      literal ? `write ${literal}` : "put keys and text in double quotes",
    );
  }
  if (code === "CommaExpected") {
    const typographic = TYPOGRAPHIC_QUOTE.test(before.slice(-40));
    if (typographic) fail(last, "a string is closed by a typographic quote", `use the straight quote "`);
    fail(at, `a comma is missing before ${quote(found.replaceAll('"', ""))}`, "add the comma");
  }
  if (code === "ColonExpected") fail(at, "a colon is missing after the key", "add the colon");
  if (code === "EndOfFileExpected") fail(at, "more text follows the end of the JSON value", "put the values in a list");
  const wanted = code === "PropertyNameExpected" ? "a key in double quotes" : "a value or a closing bracket";
  fail(at, `${quote(found)} cannot stand here`, `write ${wanted}`);
}

interface OpenCollection {
  readonly start: number;
  readonly entries: Entry[];
  readonly items: Node[];
  key?: Scalar;
}

/** `text` is the file's, or one as long in which each placeholder is made a string. */
function read(file: SourceFile, text = file.text): JsonFile {
  const duplicates: Duplicate[] = [];
  const outermost: OpenCollection = { start: 0, entries: [], items: [] };
  const outer: OpenCollection[] = [];
  let current = outermost;

  const scalar = (value: Scalar["value"], start: number, length: number): Scalar => {
    return { kind: "scalar", file, start, end: start + length, value, plain: typeof value !== "string" };
  };
  const add = (value: Node): void => {
    if (current.key) current.entries.push({ name: String(current.key.value), key: current.key, value });
    else current.items.push(value);
  };
  const open = (start: number): void => {
    if (outer.push(current) > LIMITS.depth) tooDeep(spanOf(file, start, start + 1));
    current = { start, entries: [], items: [] };
  };
  const close = (kind: "mapping" | "sequence", offset: number): void => {
    const { start, entries, items } = current;
    const at = spanOf(file, start, offset + 1);
    current = outer.pop() ?? outermost;
    add(kind === "mapping" ? mappingOf(at, entries, duplicates) : { kind, ...at, items });
  };

  visit(
    text,
    {
      onObjectBegin: open,
      onArrayBegin: open,
      onObjectEnd: (offset) => close("mapping", offset),
      onArrayEnd: (offset) => close("sequence", offset),
      onObjectProperty: (name, offset, length) => (current.key = scalar(name, offset, length)),
      onLiteralValue: (value: Scalar["value"], offset, length) =>
        add(
          scalar(text[offset] === file.text[offset] ? value : file.text.slice(offset, offset + length), offset, length),
        ),
      onError: (code, offset, length) =>
        explain(printParseErrorCode(code), spanOf(file, offset, Math.min(offset + length, file.text.length))),
    },
    { disallowComments: true },
  );
  const [root] = outermost.items;
  return root ? { root, duplicates } : explain("ValueExpected", spanOf(file, 0));
}

/** Reads strict JSON. */
export function parseJson(file: SourceFile): JsonFile {
  const result = attempt(() => read(file));
  return "problem" in result ? { fault: result.problem } : result;
}

const STRING_OR_PLACEHOLDER =
  /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|(?<=[:,[]\s{0,40})(?:\{\{[^{}\n]{1,200}\}\}|\$\{[^{}\n]{1,200}\}|\{[A-Za-z_]\w*\}|\$[A-Za-z_]\w*|__[A-Z][A-Z\d_]*__)/g;

/** Reads JSON in which values may be placeholders without quotes. Each becomes a string of its own text. */
export function parseJsonTemplate(file: SourceFile): JsonFile {
  const text = file.text.replace(STRING_OR_PLACEHOLDER, (found) =>
    found[0] === '"' ? found : `"${" ".repeat(found.length - 2)}"`,
  );
  const result = attempt(() => read(file, text));
  return "problem" in result ? { fault: result.problem } : result;
}
