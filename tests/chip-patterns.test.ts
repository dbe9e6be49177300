import { describe, expect, test } from "vitest";
import { fix } from "../src/index.js";
import { lintFiles, lintText, project, read, ROOT, rulesOf } from "./support/project.js";

const MODELS = ["Ascend310", "Ascend310P3", "Ascend910", "Ascend910B", "Ascend910B4", "Ascend910_9391"];

function onModels(pattern: string, models = MODELS) {
  const workers = models.map((name) => ({ name, resources: { [`NPU/${name}/count`]: 1 } }));
  return lintFiles({
    "workers.yaml": `workers: ${JSON.stringify(workers)}`,
    "job.json": { [`NPU/${pattern}/count`]: 1 },
  });
}

describe.each(["chip-patterns", "chip-patterns-quirks"])("%s, as measured on std::regex", (name) => {
  const cases: { pattern: string; compiles: boolean; matches: string[] }[] = JSON.parse(
    read(ROOT, `fixtures/conformance/${name}.json`),
  );
  test.each(cases)("$pattern", async ({ pattern, compiles, matches }) => {
    const { findings, requests } = await onModels(pattern);
    const errors = findings.filter(({ severity }) => severity === "error");
    expect(requests[0]?.pools).toEqual(matches);
    expect(errors.some(({ message }) => message.includes("does not compile"))).toBe(!compiles);
    // An empty alternative is a dead branch, although the rest of the pattern matches.
    expect(errors).toHaveLength(matches.length === 0 || pattern.endsWith("|") ? 1 : 0);
  });
});

test.each([".+", ".*", "..*", "(.+)", ".*$", "[^]+", "[\\s\\S]*", "Ascend910|.*"])(
  "%s matches all",
  async (pattern) => {
    expect(rulesOf(await onModels(pattern))).toEqual(["triplet-broad"]);
  },
);

test.each(["\\w+", "(?!X).*", ".{2,}", "Ascend.*"])("%s does not match all", async (pattern) => {
  expect(rulesOf(await onModels(pattern))).toEqual([]);
});

test.each(["(^x)", "+", "(?!.*)A", "(?!.).*", "A\\n", "(A$|B)9", "A|B", "\\BA"])("%s is dead", async (pattern) => {
  expect(rulesOf(await lintText("job.json", JSON.stringify({ [`NPU/${pattern}/count`]: 1 })))).toEqual([
    "triplet-regex",
  ]);
});

describe("hard patterns", () => {
  const model = `${"a".repeat(60)}!`;
  test.each(["(a+)+", "(a|a)*", "(.*)*(.*)*b", "(a?){60}a{60}"])("%s is decided", async (pattern) => {
    expect((await onModels(pattern, [model])).requests[0]?.verdict).toBe("infeasible");
  });

  test("a back-reference that takes too long is unknown", async () => {
    const result = await onModels("(a*)*\\1b", [model]);
    expect([result.requests[0]?.verdict, result.findings]).toEqual(["unknown", []]);
  });

  test("the longest pattern is read, and a longer one refused", async () => {
    expect(rulesOf(await onModels(`${"(".repeat(499)}aa${")".repeat(499)}`, ["aa"]))).toEqual([]);
    expect((await onModels("a".repeat(1001))).findings[0]?.message).toContain("limit of 1000");
  });
});

describe("fixes", () => {
  const json = (key: string) => `{"${key}": 1}`;
  const yaml = (key: string) => `requests:\n  - custom_resources:\n      ${key}: 1\n`;
  const python = (key: string) => `import yr\nyr.InvokeOptions(custom_resources={${key}: 1})\n`;
  test.each([
    ["a.json", json, "NPU/^Ascend910.*/count", "NPU/Ascend910.*/count"],
    ["a.json", json, "NPU/^A\\\\d|^B\\\\d$/count", "NPU/(A\\\\d|B\\\\d$)/count"],
    ["a.json", json, "NPU\\/A|B\\/count", "NPU\\/(A|B)\\/count"],
    ["a.json", json, "NPU/(^A|^B)/count", "NPU/(A|B)/count"],
    ["a.json", json, "NPU/(A)\\\\1|B/count", "NPU/(?:(A)\\\\1|B)/count"],
    ["a.json", json, "NPU/^Ascend910/YY", "NPU/Ascend910/YY"],
    ["a.yaml", yaml, "NPU/A|B/count", "NPU/(A|B)/count"],
    ["a.yaml", yaml, "'GPU/^A 1\\d/count'", "'GPU/A 1\\d/count'"],
    ["a.py", python, 'r"NPU/^A\\d|B/count"', 'r"NPU/(A\\d|B)/count"'],
  ])("%s, case %#", async (name, wrap, before, after) => {
    const cwd = project({ [name]: wrap(before) });
    await fix({ cwd });
    expect(read(cwd, name)).toBe(wrap(after));
  });

  test.each([
    json("NPU/\\u005eA/count"),
    json("NPU/A|B\\\\\\\\/count"),
    json("NPU/A|/count"),
    json("NPU/^/count"),
    json("NPU/^A$B/count"),
    `{"NPU/^A/count": 1, "NPU/A/count": 1}`,
  ])("%s has none", async (text) => {
    const { findings } = await lintText("a.json", text);
    expect(findings.map(({ rule, fix }) => [rule, fix])).toEqual([["triplet-regex", null]]);
  });
});
