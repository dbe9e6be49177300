import { describe, expect, it } from "vitest";
import { textOf } from "../src/model/source.js";
import { alwaysFollows, callsOn, chainOf, dottedNames, methodOf } from "../src/syntax/python/names.js";
import { parsePython } from "../src/syntax/python/parse.js";
import { argumentOf, dictOf, valueOf } from "../src/syntax/python/values.js";
import { toPlain } from "../src/value/node.js";

const fileOf = (text) => ({ path: "a.py", absolutePath: "/a.py", text, bom: false, encoding: "utf-8" as const });

/** The module, and the first argument of its call of `see`. */
async function seen(text) {
  const module = await parsePython(fileOf(text));
  if ("skipped" in module) throw new Error(module.skipped);
  const call = module.calls.find(({ callee }) => textOf(callee) === "see");
  return { module, call, argument: call.args[0] };
}

describe("values", () => {
  it.each([
    ["see([1_000, 0x10, 1e3, 2., -.5, True, None])", [1000, 16, 1000, 2, -0.5, true, null]],
    [`see(("a\\n" 'b', r"\\d", """c""", "\\x41\\u00e9"))`, ["a\nb", "\\d", "c", "Aé"]],
    ["n = 4\nsee([f'{n}g{{', 8 * 1024 ** 2, 'a' + 'b'])", ["4g{", 8388608, "ab"]],
    ["n = 4.0\nsee(f'{n}g')", "?"],
    ["a = {'x': 1}\nsee(dict(a, y=2, **{'z': 3}))", { x: 1, y: 2, z: 3 }],
    ["a = 1\na = 2\nsee(a)\na = 3", 2],
    ["a, b = 1, 2\nsee(b)", 2],
    ["a: int = 1\ndef f():\n  see(a)", 1],
    ["a = 1\r\nsee(\\\r\n  a)\r\n", 1],
    ["a = 1\ndef f(a=2):\n  see(a)", "?"],
    ["a = 1\ndef f():\n  see(a)\na = 2", "?"],
    ["a = 1\ndef f():\n  global a\n  a = 2\nsee(a)", "?"],
    ["a = 1\nif b:\n  a = 2\nsee(a)", "?"],
    ["a = 1\nfor b in c:\n  see(a)\n  a = 2", "?"],
    ["a = 1\nfor a in c:\n  see(a)", "?"],
    ["a = 1\n[see(a) for a in c]", "?"],
    ["a = 1\na += b\nsee(a)", "?"],
    ["a = 1\nwith b() as (a, c):\n  see(a)", "?"],
    ["a = {'x': 1}\nb = a\nb['y'] = 2\nsee(a)", "?"],
    ["a = {'x': 1}\na.update(b)\nsee(a)", "?"],
    ["def fill(d): pass\na = {}\nfill(a)\nsee(a)", "?"],
    ["a = {'x': 1}\ndef f():\n  a.pop('x')\nsee(a)", "?"],
    ["def f():\n  with (\n    1 as a,\n    b() as c.d,\n  ):\n    pass\n  see(a)\na = 2", 1],
    ["with(b()) as c:\n  pass\nwith (b / c).open() as d, e:\n  see(1)", 1],
    ["see(count())", "?"],
    ["@a.b[0]\ndef f():\n  yield\n  see(1)", 1],
  ])("%j", async (text, expected) => {
    const { module, argument } = await seen(text);
    const value = valueOf(module, argument);
    expect(value.kind === "unknown" ? "?" : toPlain(value)).toEqual(expected);
  });

  it("keeps the known parts of a dict", async () => {
    const { module, argument } = await seen("see({'a': 1, **rest, 'b': 2, 'c': n})");
    const { mapping, unknown, open } = dictOf(module, argument);
    expect(toPlain(mapping)).toEqual({ b: 2 });
    expect(unknown.map(({ key }) => key.value)).toEqual(["a", "c"]);
    expect(textOf(open)).toBe("rest");
  });

  it("finds arguments by keyword and by position", async () => {
    const { module, call } = await seen("o = {'c': 3}\nsee(1, b=2, **o)");
    const found = [["a", 0], ["b", 1], ["c"], ["d", 3]].map(([name, place]) => argumentOf(module, call, name, place));
    expect(found.map((argument) => argument && textOf(argument))).toEqual(["1", "2", "3", undefined]);
    const open = await seen("see(**o)");
    expect(valueOf(open.module, argumentOf(open.module, open.call, "a")).kind).toBe("unknown");
  });
});

it.each([
  ["import a.b\nsee(a.b.C)", ["a.b.C"]],
  ["import a.b as x\nsee(x.C)", ["a.b.C"]],
  ["from a import (b as x, c)\ny = x.C\nsee(y)", ["a.b.C"]],
  ["from a import *\nsee(C)", ["C", "a.C"]],
  ["try:\n  import a\nexcept ImportError:\n  a = None\nsee(a.C)", ["a.C"]],
  ["from a import C\ndef f(C):\n  see(C)", []],
])("resolves the names in %j", async (text, expected) => {
  expect(dottedNames((await seen(text)).argument)).toEqual(expected);
});

it("follows chains and objects through names", async () => {
  const { module, argument } = await seen("import p\nwith p.Conf() as c:\n  if x:\n    c.z()\n  b = c.a()\nsee(b.b())");
  const { root, calls } = chainOf(argument);
  expect([textOf(root), ...calls.map(methodOf)]).toEqual(["p.Conf()", "a", "b"]);
  expect(callsOn(module, root).map((call) => [methodOf(call), alwaysFollows(call, root)])).toEqual([
    ["z", false],
    ["a", true],
  ]);
});

it("lists assignments to attributes and items", async () => {
  const { module } = await seen("a.b = 1\na['c'] += 2\nsee(a)");
  expect(module.assignments.map(({ target, value }) => [textOf(target), value && textOf(value)])).toEqual([
    ["a.b", "1"],
    ["a['c']", undefined],
  ]);
});

it("gives a reason for what it cannot follow", async () => {
  expect((await parsePython(fileOf("a = 1\nb = = 2\n"))).skipped).toMatch(/line 2/);
});
