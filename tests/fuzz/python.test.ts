import fc from "fast-check";
import { expect, it } from "vitest";
import { evaluatePython } from "../support/python.js";
import { fuzzing } from "../support/spans.js";

const ATOMS = `a b self.a 1 2. 1j None "é😀" b"x" r'\\d' f"{a}{b!r}" "\\N{BULLET}" [] dict() ... (yield)`.split(" ");
const EXPRESSIONS = [
  ...["%.m(%)", "f(k=%, **%)", "f(*%, %)", "{%: %, **a}", "dict(%, k=%)", "[%, *%]", "(% + %)", "(% ** -%)", "(%)[%]"],
  ...["(% if a else %)", "(lambda a=%: %)", "[% for a in %]", "(a := % or %)", "(% \\\r\n @ %)"],
];
const STATEMENTS = [
  "a = %",
  "b = a = %",
  "a, b = %, 1",
  "self.a = %",
  "a[1] += %",
  "use(%)",
  "global a",
  "from a import *",
];
const BLOCKS = [
  "if 1:",
  "for b in a:",
  "def f(a: b):",
  "class C:",
  "with (a as b):",
  "with(a) as b.c:",
  "@a\ndef f():",
];

const fill = (form, parts) => form.replace(/%/g, () => `(${parts.pop() ?? "a"})`);
const { expression } = fc.letrec((tie) => ({
  expression: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...ATOMS),
    fc
      .tuple(fc.constantFrom(...EXPRESSIONS), tie("expression"), tie("expression"))
      .map(([form, ...parts]) => fill(form, parts)),
  ),
}));
const statement = fc
  .tuple(fc.option(fc.constantFrom(...BLOCKS), { freq: 2 }), fc.constantFrom(...STATEMENTS), expression)
  .map(([block, form, value]) => (block ? `${block}\n  ` : "") + fill(form, [value]));
const program = fc.array(statement, { maxLength: 6 }).map((lines) => lines.join("\n"));
const damaged = fc
  .tuple(program, fc.nat(200), fc.string({ maxLength: 2 }))
  .map(([text, at, inserted]) => text.slice(0, at) + inserted + text.slice(at + 1));

it("reads any program without a crash, and keeps every span inside the file", { timeout: 0 }, () => {
  const property = fc.property(fc.oneof(program, damaged), (text) => {
    const read = evaluatePython(text);
    if ("skipped" in read) throw new Error(read.skipped);
    const spans = read.calls.flatMap((call) => [
      call,
      ...call.args.items,
      ...call.keywords.entries.map(({ value }) => value),
    ]);
    const outside = ({ start, end }) => !(0 <= start && start <= end && end <= text.length);
    expect([...spans, ...read.texts].filter(outside)).toEqual([]);
  });
  fc.assert(property, fuzzing(600));
});
