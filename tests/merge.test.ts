import { describe, expect, it } from "vitest";
import type { Span } from "../src/model/source.js";
import { byKeys, merge } from "../src/value/merge.js";
import { type Node, scalarOf, unknownAt } from "../src/value/node.js";

const at = { file: { text: "" }, start: 0, end: 0 } as Span;
const unread = unknownAt(at, "it is read at run time");

/** "?" is an unknown value, and "..." as a key or a last item makes its block open. */
function tree(value): Node {
  if (value === "?") return unread;
  if (value === null || typeof value !== "object") return scalarOf(at, value);
  if (Array.isArray(value)) {
    const items = value.filter((item) => item !== "...").map(tree);
    return { ...at, kind: "sequence", items, open: value.includes("...") ? unread : undefined };
  }
  const entries = Object.keys(value)
    .filter((name) => name !== "...")
    .map((name) => ({ name, key: scalarOf(at, name), value: tree(value[name]) }));
  return { ...at, kind: "mapping", entries, open: "..." in value ? unread : undefined };
}

function plain(node) {
  if (node.kind === "unknown") return "?";
  if (node.kind === "scalar") return node.value;
  if (node.kind === "sequence") return [...node.items.map(plain), ...(node.open ? ["..."] : [])];
  const entries = node.entries.map(({ name, value }) => [name, plain(value)]);
  return Object.fromEntries(node.open ? [...entries, ["...", 1]] : entries);
}

const keyed = { lists: () => byKeys("n") };
const append = { lists: () => "append" };

describe("merge", () => {
  it.each([
    ["merges at any depth", { a: { x: 1, y: 2 } }, { a: { y: 3 } }, {}, { a: { x: 1, y: 3 } }],
    ["stops at its depth", { a: { x: 1 }, b: 1 }, { a: { y: 3 } }, { depth: 1 }, { a: { y: 3 }, b: 1 }],
    ["keeps a null", { a: 1 }, { a: null }, {}, { a: null }],
    ["deletes by null", { a: 1 }, { a: null, b: { c: null } }, { nulls: "delete" }, { b: {} }],
    ["ignores a null", { a: 1 }, { a: null }, { nulls: "ignore" }, { a: 1 }],
    ["replaces a list", [1], [2], {}, [2]],
    ["appends a list", [1], [2], append, [1, 2]],
    ["appends nothing known to an open list", [1, "..."], [2], append, [1, "..."]],
    [
      "matches items",
      [{ n: 1, x: 1 }, { n: 2 }],
      [{ n: 3 }, { n: 1, y: 2 }],
      keyed,
      [{ n: 1, x: 1, y: 2 }, { n: 2 }, { n: 3 }],
    ],
    ["doubts what an item of unknown key may change", [{ n: 1 }], [{ n: "?" }], keyed, ["?", { n: "?" }]],
    ["doubts what an open mapping may replace", { a: 1, b: 1 }, { b: 2, "...": 1 }, {}, { a: "?", b: 2, "...": 1 }],
    ["opens what lies over an unknown", { a: "?", b: 1 }, { a: { x: 1 } }, {}, { a: { x: 1, "...": 1 }, b: 1 }],
    ["opens what lies over an open mapping", { "...": 1 }, { a: { x: 1 } }, {}, { a: { x: 1, "...": 1 }, "...": 1 }],
    ["knows what replaces an unknown whole", { a: "?" }, { a: { x: 1 } }, { depth: 1 }, { a: { x: 1 } }],
  ])("%s", (_, lower, upper, policy, expected) => {
    expect(plain(merge(tree(lower), tree(upper), policy))).toEqual(expected);
  });

  it("merges each of a value's choices", () => {
    const merged = merge(tree({ a: 1 }), { ...unread, choices: [tree({ b: 1 }), tree({ a: 2 })] });
    expect(merged.choices.map(plain)).toEqual([{ a: 1, b: 1 }, { a: 2 }]);
  });
});
