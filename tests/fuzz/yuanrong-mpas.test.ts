import fc from "fast-check";
import { test } from "vitest";
import { lintText, read, ROOT } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const piece = fc.constantFrom(
  ..."[]{}\"'\\=:;#$.,|^/ \n\r\té😀“0-",
  "",
  "\n  ",
  "${",
  "[[",
  "__proto__",
  "\\u005e",
  "1e999",
);
const slips = fc.array(fc.tuple(fc.nat(), fc.nat(6), piece), { minLength: 1, maxLength: 4 });

test.each([
  "examples/yuanrong/config.toml",
  "examples/yuanrong/services.yaml",
  "examples/yuanrong/serve.py",
  "rules/yuanrong-custom-resources/fail-amount/start.sh",
  "examples/mpas/analysis.cfg",
])("a damaged %s gives findings inside it, and no crash", async (path) => {
  const clean = read(ROOT, `fixtures/${path}`);
  await fc.assert(
    fc.asyncProperty(slips, async (edits) => {
      const characters = [...clean];
      for (const [at, removed, text] of edits) characters.splice(at % characters.length, removed, text);
      expectSpansInside(await lintText(path.slice(path.lastIndexOf("/") + 1), characters.join("")));
    }),
    fuzzing(25),
  );
});
