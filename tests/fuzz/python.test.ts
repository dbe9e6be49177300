import fc from "fast-check";
import { expect, it } from "vitest";
import { chainOf, dottedNames } from "../../src/syntax/python/names.js";
import { parsePython } from "../../src/syntax/python/parse.js";
import { dictOf, valueOf } from "../../src/syntax/python/values.js";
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
  "see(%)",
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

it("reads any program without a crash, and keeps every span inside the file", { timeout: 0 }, async () => {
  const property = fc.asyncProperty(fc.oneof(program, damaged), async (text) => {
    const module = await parsePython({ path: "a.py", absolutePath: "/a.py", text, bom: false, encoding: "utf-8" });
    if ("skipped" in module) return void expect(module.skipped).not.toBe("");
    const spans = module.calls.flatMap((call) => {
      expect(dottedNames(call.callee)).not.toContain("");
      return call.args.flatMap((each) => [
        valueOf(module, each),
        dictOf(module, each)?.mapping ?? each,
        chainOf(each).root,
      ]);
    });
    const outside = ({ start, end }) => !(0 <= start && start <= end && end <= text.length);
    expect([...spans, ...module.constants].filter(outside)).toEqual([]);
  });
  await fc.assert(property, fuzzing(600));
});
