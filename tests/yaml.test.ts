// What PyYAML and Kubernetes take beyond the YAML standard, and how a slip is worded.
import { expect, test } from "vitest";
import { lintFiles } from "./support/project.js";

const WORKER = "resources:\n  gpu: 2\n";
const check = (text: string) => lintFiles({ "workers.yaml": text }, { paths: ["workers.yaml"] });
const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join("");

test.each([
  ["a bracket closed at the margin", 'x-a:\n  b: [\n    "two\n    lines",\n]\n  c: "d"\n'],
  ["a quote that goes on at the margin", 'x-a:\n  b: "one\ntwo"\n'],
  ["a long object at the margin", `x-a:\n  b: {\n${lines(2000, (index) => `"k${index}": {\n"x": "]"\n},\n`)}}\n`],
  ["a comment that touches a quote or a bracket", 'x-a: "b"# c\nx-d: [1,# e\n  2]# f\n'],
  ["a tab in a comment and in a block", "x-a: | # \tb\n  c\td\n"],
])("%s is read, and moves no place after it", async (_, before) => {
  for (const end of ["\n", "\r\n"]) {
    const { findings, pools } = await check(`${before}${WORKER}nthreads: two\n`.replaceAll("\n", end));
    expect(pools[0]?.resources).toEqual({ gpu: 2 });
    expect(findings).toMatchObject([{ line: before.split("\n").length + 2, column: 11 }]);
  }
});

test.each([
  ['name: "a\nnthreads: 1\nx-b: "c"\n', 3, "a quote is never closed"],
  ["x-a: [1, 2\nnthreads: 1\n", 3, 'a "[" is never closed'],
  ["  ssd 1\n  npu: 1\n", 3, 'this line has no ": "'],
  ["  ssd:1\n  npu: 1\n", 3, 'a space is missing after the colon in "ssd:1"'],
  ["   ssd: 1\n", 3, "does not line up"],
  [" ssd: 1\n", 3, "does not line up"],
  ["name: a: b\n", 3, "a second key follows"],
  ["name: @a\n", 3, "cannot start with this character"],
  ["x-a: [\n1]\nname: a: b\n", 5, "a second key follows"],
  ["\tssd: 1\n", 3, "a tab is used for indentation"],
])("the slip in %j is on line %i", async (after, line, words) => {
  const { findings } = await check(WORKER + after);
  expect(findings).toMatchObject([{ rule: "syntax", line, message: expect.stringContaining(words) }]);
});
