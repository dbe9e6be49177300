import fc from "fast-check";
import { expect, it } from "vitest";
import { historyOf } from "../../src/syntax/python/changes.js";
import { dottedNames, resolve } from "../../src/syntax/python/names.js";
import { parsePython } from "../../src/syntax/python/parse.js";
import { valueOf } from "../../src/syntax/python/values.js";
import { fuzzing } from "../support/spans.js";

const name = fc.constantFrom("a", "b", "c");
const fill = (forms: string[]) =>
  fc
    .tuple(fc.constantFrom(...forms), fc.array(name, { minLength: 5, maxLength: 5 }), fc.nat(9))
    .map(([form, [...names], number]) => form.replace(/%/g, () => names.pop()!).replace("0", String(number)));

const SIMPLE = [
  ...[
    "% = 0",
    "%: int = 0",
    "% = %",
    "% = % = [0]",
    "%, % = 0, {'k': %}",
    "% = {'k': 0}",
    "% = dict(k=%)",
    "% = (\n0)",
  ],
  ...["% += 0", "%['k'] = 0", "%.update(k=0)", "del %", "% = other(%)", "helper(%)", "print(%)", "% = 0; % = [%]"],
  ...["ours(%)", "ours(%, [%])", "% = ours(%)", "% = mine(0)", "%.set(%)", "% = %.set(0)", "% = %['k']", "global %"],
  ...["import %", "from lib import ours as mine", "from lib import (x,  # c\n  %)", "'''ours(%)'''", "# ours(%)\npass"],
  ...["self.% = ours(%)", "self.% = dict(k=0)", "self.% = 0", "ours(self.%)", "self.%.set(0)", "self.%.update(k=0)"],
];
const HEADS = [
  ...["if %:", "for % in %:", "def helper(x):", "def %():", "@%\ndef f(self):", "def f(self, %):", "class C:"],
  ...["with ours(0) as %:", "with pytest.raises(E):", "try:\n  pass\nexcept E as %:", "while (% := 0):"],
  ...[
    "if %:\n  % = 0\nelif %:\n  see(%)\nelse:",
    "match %:\n case 0:\n  see(%)\n case %:",
    "@mark.xfail\n@%\ndef t():",
  ],
];
const indent = (text: string) => text.replace(/^/gm, "  ");
const { statement } = fc.letrec<{ statement: string }>((tie) => ({
  statement: fc.oneof(
    { maxDepth: 2 },
    { arbitrary: fill(SIMPLE), weight: 2 },
    fc
      .tuple(fill(HEADS), fc.array(tie("statement"), { minLength: 1, maxLength: 3 }))
      .map(([head, body]) => `${head}\n${indent(body.join("\n"))}`),
  ),
}));
const method = fc
  .array(fill(SIMPLE), { minLength: 1, maxLength: 3 })
  .map((body) => `def m(self):\n${indent(body.join("\n"))}`);
const methods = fc.array(method, { minLength: 2, maxLength: 4 }).map((all) => `class K:\n${indent(all.join("\n"))}`);
const longFunction = fc
  .array(statement, { minLength: 1, maxLength: 10 })
  .map((body) => `def main(b):\n${indent(body.join("\n"))}`);
const program = fc
  .array(fc.oneof({ arbitrary: statement, weight: 6 }, methods, longFunction), { maxLength: 12, size: "max" })
  .map((lines) => `from lib import ours\n${lines.join("\n")}\n`);

/** All that a reader of `ours(…)` can learn. */
function seenIn(text: string, needed?: { words: RegExp[] }) {
  const module = parsePython({ path: "a.py", projectPath: "a.py", text } as never, { needed });
  if ("skipped" in module) return module;
  const values = (call) =>
    call.args.map((argument) => {
      const value = JSON.stringify(valueOf(module, argument), (key, part) => (key === "file" ? undefined : part));
      const origin = resolve(argument);
      return [value, origin.kind === "call" && origin.start];
    });
  const calls = module.calls.filter(({ callee }) => dottedNames(callee).includes("lib.ours"));
  return {
    imports: module.imports.toSorted(),
    calls: calls.map((call) => {
      const { steps, escapes } = historyOf(module, call, /^set$/);
      const later = steps.map(({ at, certain }) => [at.start, certain, at.kind === "call" && values(at)]);
      return [call.start, values(call), escapes, later];
    }),
  };
}

it("learns from the chosen statements and lines what it would from all", { timeout: 0 }, () => {
  const property = fc.property(program, (text) => {
    const whole = seenIn(text);
    expect(whole).not.toHaveProperty("skipped");
    expect(seenIn(text, { words: [/\bours\(/] })).toEqual(whole);
  });
  fc.assert(property, fuzzing(1000));
});
