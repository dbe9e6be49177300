// Data as Python prints it, which is JSON with other quotes and words, with tuples, and with the odd object's repr.
import { LIMITS } from "../model/limits.js";
import { type Span, spanOf } from "../model/source.js";
import { quote } from "../model/wording.js";
import { type Entry, fail, mappingOf, type Node, scalarOf } from "../value/node.js";
import { tooDeep } from "./faults.js";

const TOKEN =
  /\s*(?:([ub]?(?:"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'))|([-+\w.]+|<[^<>\n]*>)|([^]?))/y;
const NUMBER = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const WORDS = new Map([
  ["true", true],
  ["false", false],
  ["none", null],
  ["null", null],
]);
const CLOSERS = new Map([
  ["{", "}"],
  ["[", "]"],
  ["(", ")"],
]);

function unquote(token: string): string {
  return token
    .slice(/^[ub]/.test(token) ? 2 : 1, -1)
    .replace(
      /\\(?:u([\da-f]{4})|x([\da-f]{2})|(["'\\/]))/gi,
      (_, wide?: string, narrow?: string, own?: string) =>
        own ?? String.fromCharCode(parseInt(wide ?? narrow ?? "", 16)),
    );
}

/** The value at the start of a span; its `end` says where the rest begins. It throws a SyntaxFault. */
export function parseLiteral({ file, start: from, end: limit }: Span): Node {
  const text = file.text.slice(0, limit);
  let [start, end] = [from, from];
  let token = "";
  let kind: "text" | "word" | "sign" = "sign";

  function advance(): void {
    TOKEN.lastIndex = end;
    const [, quoted, word, sign = ""] = TOKEN.exec(text) ?? [];
    token = quoted ?? word ?? sign;
    kind = quoted ? "text" : word ? "word" : "sign";
    [start, end] = [TOKEN.lastIndex - token.length, TOKEN.lastIndex];
  }

  function unexpected(): never {
    const isCut =
      token === "" || (/["']/.test(token) && kind === "sign" && !text.slice(start).trimEnd().includes("\n"));
    if (isCut) fail(spanOf(file, text.trimEnd().length), "it is cut off before its last bracket", "");
    fail(spanOf(file, start, end), `${quote(token)} cannot stand here`, "");
  }

  function takes(sign: string): boolean {
    const found = token === sign;
    if (found) advance();
    return found;
  }

  function collection(closer: string, depth: number): Node {
    const opened = start;
    if (depth > LIMITS.depth) tooDeep(spanOf(file, start, end));
    const [items, entries]: [Node[], Entry[]] = [[], []];
    for (advance(); token !== closer;) {
      const item = value(depth + 1);
      if (closer === "}") {
        const name = item.kind === "scalar" ? String(item.value) : text.slice(item.start, item.end);
        if (!takes(":")) unexpected();
        entries.push({ name, key: scalarOf(item, name), value: value(depth + 1) });
      } else items.push(closer === ")" && takes("=") ? value(depth + 1) : item);
      if (!takes(",") && token !== closer) unexpected();
    }
    const at = spanOf(file, opened, end);
    advance();
    return closer === "}" ? mappingOf(at, entries, []) : { kind: "sequence", ...at, items };
  }

  function value(depth: number): Node {
    const closer = CLOSERS.get(token);
    if (closer) return collection(closer, depth);
    if (kind === "sign") unexpected();
    const [at, written, isText] = [spanOf(file, start, end), token, kind === "text"];
    // pprint breaks a long text into parts.
    let joined = "";
    for (; isText && kind === "text"; advance()) joined += unquote(token);
    if (isText) return scalarOf(at, joined);
    advance();
    if (token === "(") {
      // Such as np.float64(2.0).
      const call = collection(")", depth);
      return (call.kind === "sequence" && call.items.length === 1 && call.items[0]) || call;
    }
    const word = WORDS.get(written.toLowerCase());
    return scalarOf(at, NUMBER.test(written) ? Number(written) : word === undefined ? written : word);
  }

  advance();
  return value(0);
}
