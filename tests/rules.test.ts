import { cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { allRules } from "../src/run/plugins.js";
import { format, lint } from "../src/index.js";
import { project, ROOT, rulesOf } from "./support/project.js";

const FIXTURES = join(ROOT, "fixtures/rules");
const RULES = await allRules();

test("every fixture folder belongs to a rule, and every id to one rule", () => {
  expect(readdirSync(FIXTURES).sort()).toEqual(RULES.map(({ id }) => id).sort());
});

describe.each(RULES.map(({ id }) => id))("%s", (id) => {
  const folder = join(FIXTURES, id);
  const cases = existsSync(folder) ? readdirSync(folder).filter((name) => !name.endsWith(".txt")) : [];

  test("has a failing and a passing example", () => {
    expect(cases).toEqual(expect.arrayContaining(["fail", "pass"]));
  });

  test.each(cases)("%s", async (name) => {
    // A rename looks through the whole checkout, so each example is checked as a project of its own.
    const cwd = project();
    cpSync(join(folder, name), cwd, { recursive: true });
    // Only a file that is named can be unrecognized.
    const result = await lint({ cwd, paths: id === "unrecognized-file" ? readdirSync(cwd) : ["."] });
    if (name.startsWith("pass")) return expect(result.findings).toEqual([]);
    expect([...new Set(rulesOf(result))]).toEqual([id]);
    if (result.findings.some(({ fix }) => fix)) expect(RULES.find((rule) => rule.id === id).fixable).toBeDefined();
    const text = await format(result, "text");
    await expect(text.slice(0, text.lastIndexOf("\n\n") + 1)).toMatchFileSnapshot(`${join(folder, name)}.txt`);
  });
});
