import fc from "fast-check";
import { expect, test } from "vitest";
import { fixCases } from "../../conformance/fixes/generate.js";
import { fix, lint } from "../../src/index.js";
import { project, read } from "../support/project.js";
import { fuzzing } from "../support/spans.js";

test("in every carrier, a fix mends the literal at its use or does nothing, once, and as advertised", async () => {
  const fixedIn = new Set<string>();
  await fc.assert(
    fc.asyncProperty(fixCases, async ({ path, text, mended }) => {
      const options = { cwd: project({ [path]: text }), allowEmpty: true, unsafe: true };
      const offered = (await lint(options)).findings.filter((finding) => finding.fix);
      const { result } = await fix(options);
      expect(read(options.cwd, path)).toBe(offered.length > 0 ? mended : text);
      for (const { rule } of offered) expect(result.findings.map((left) => left.rule)).not.toContain(rule);
      expect((await fix(options)).changes).toEqual([]);
      if (offered.length > 0) fixedIn.add(path);
    }),
    fuzzing(100),
  );
  expect([...fixedIn]).toEqual(expect.arrayContaining(["run.sh", "job.py", "Makefile", "book.ipynb", "map.yaml"]));
});
