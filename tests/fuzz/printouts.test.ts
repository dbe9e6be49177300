import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { importWorkers, UsageError } from "../../src/index.js";
import { parseLiteral } from "../../src/syntax/literal.js";
import { toPlain } from "../../src/value/node.js";
import { mutated } from "../support/mutate.js";
import { lintText, project, read, ROOT, wordsOf } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const FOLDER = join(ROOT, "fixtures/printouts");
const cwd = project();

/** The worker file, or undefined if the printout is refused. */
async function imported(content: string): Promise<string | undefined> {
  try {
    return (await importWorkers({ cwd, stdin: { content } })).text;
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

it.each(readdirSync(FOLDER))("reads any change of %s without a crash", { timeout: 0 }, async (name) => {
  const property = fc.asyncProperty(mutated([read(FOLDER, name)]), async (text) => {
    const result = await lintText("printed", text);
    expectSpansInside(result);
    expect(wordsOf(result)).not.toMatch(/\b(NaN|undefined) (core|MB|GPU|node)/);
    expect((await imported(text)) ?? "").not.toMatch(/\.nan\b/);
  });
  await fc.assert(property, fuzzing(12));
});

// `kubectl describe` has no count and no last line, so a cut between two nodes leaves a whole description.
const COUNTED = readdirSync(FOLDER).filter((name) => !name.includes("describe"));

it.each(COUNTED)("never makes a smaller cluster of a part of %s", { timeout: 0 }, async (name) => {
  const text = read(FOLDER, name);
  const whole = await imported(text);
  const property = fc.asyncProperty(fc.nat(999), async (share) => {
    expect([undefined, whole]).toContain(await imported(text.slice(0, (text.length * (999 - share)) / 1000)));
  });
  await fc.assert(property, fuzzing(15));
});

it("reads JSON as JSON.parse does", () => {
  const property = fc.property(fc.json({ maxDepth: 4, stringUnit: "grapheme" }), (text) => {
    const file = { path: "", absolutePath: "", projectPath: "", text, bom: false, utf8: true };
    const value = toPlain(parseLiteral({ file, start: 0, end: text.length }));
    expect(JSON.stringify(value)).toBe(JSON.stringify(JSON.parse(text)));
  });
  fc.assert(property, fuzzing(200));
});
