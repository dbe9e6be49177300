// Each folder of fixtures/cases/TOPIC/ is a small project, and its expect.json says what the built command must do there.
import { execSync } from "node:child_process";
import { cpSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { project, read, ROOT, run } from "./support/project.js";

interface Expectation {
  /** What is right, and on what grounds. */
  why: string;
  args?: string[];
  /** The subfolder to run the command in. */
  cwd?: string;
  /** A shell line to run first, in the scratch copy. */
  setup?: string;
  exit?: number;
  /** Rule ids that must be reported. */
  has?: string[];
  /** Rule ids that must not be reported. */
  lacks?: string[];
  /** Regular expressions that the output must match. One may start with its flags, as in `(?si)`. */
  says?: string[];
}

function compile(pattern: string): RegExp {
  const [prefix = "", flags] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  return new RegExp(pattern.slice(prefix.length), flags);
}

const CASES = join(ROOT, "fixtures/cases");

describe.each(readdirSync(CASES))("%s", (topic) => {
  test.each(readdirSync(join(CASES, topic)))("%s", (name) => {
    const folder = join(CASES, topic, name);
    const expected: Expectation = JSON.parse(read(folder, "expect.json"));
    const copy = join(project(), "case");
    cpSync(folder, copy, { recursive: true, filter: (path) => basename(path) !== "expect.json" });
    if (expected.setup) execSync(expected.setup, { cwd: copy, stdio: "pipe" });

    const { status, stdout, stderr } = run(join(copy, expected.cwd ?? "."), expected.args);
    const output = stdout + stderr;
    expect(output).not.toContain("internal error");
    if (expected.exit !== undefined) expect(status, `${expected.why}\n${output}`).toBe(expected.exit);
    for (const rule of expected.has ?? []) expect(output, expected.why).toContain(`[${rule}]`);
    for (const rule of expected.lacks ?? []) expect(output, expected.why).not.toContain(`[${rule}]`);
    for (const pattern of expected.says ?? []) expect(output, expected.why).toMatch(compile(pattern));
  });
});
