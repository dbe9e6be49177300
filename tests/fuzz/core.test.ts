import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { format, type LintResult, UsageError } from "../../src/index.js";
import type { SourceFile } from "../../src/model/source.js";
import { parseJson } from "../../src/syntax/json.js";
import { toPlain } from "../../src/value/node.js";
import { mutated } from "../support/mutate.js";
import { lintFiles, lintText, read, ROOT } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const FIXTURES = ["fixtures/rules", "fixtures/examples"]
  .flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" }).map((path) => join(folder, path)),
  )
  .filter((path) => !path.endsWith(".txt") && statSync(join(ROOT, path)).isFile())
  .sort();
const samples = (extension: string) =>
  FIXTURES.filter((path) => path.endsWith(extension)).map((path) => read(ROOT, path));
const fileOf = (text: string): SourceFile => ({ path: "f", absolutePath: "/f", text, bom: false, encoding: "utf-8" });

test("no damaged fixture of any format crashes a reader or a report, and every span is inside its file", async () => {
  const damaged = fc
    .constantFrom(...FIXTURES)
    .chain((path) => fc.tuple(fc.constant(basename(path)), mutated([read(ROOT, path)])));
  await fc.assert(
    fc.asyncProperty(damaged, async ([name, text]) => {
      const result = await lintText(name, text);
      expectSpansInside(result);
      expect(await format(result, "text")).not.toMatch(/\bundefined\b|\[object /);
    }),
    fuzzing(600),
  );
});

test("a damaged config is read or refused in plain words", async () => {
  const config =
    "daskLayout: root\nignore: [a/**, '!b']\nrules: {schema: off}\noverrides: [{files: ['{a,b}/*'], rules: {}}]\nclusters:\n  a: {workers: ['w*.yaml']}\n";
  await fc.assert(
    fc.asyncProperty(mutated([config]), async (text) => {
      const outcome = await lintFiles({ ".resource-lint.yaml": text, "w.yaml": "resources: {gpu: 1}" }).catch(
        (error) => error,
      );
      expect(outcome instanceof UsageError || outcome.version === 1, String(outcome)).toBe(true);
    }),
    fuzzing(50),
  );
});

test("the JSON reader agrees with JSON.parse", () => {
  const native = (text: string) => {
    try {
      return JSON.parse(text);
    } catch {
      return undefined;
    }
  };
  fc.assert(
    fc.property(fc.oneof(mutated(samples(".json")), fc.json()), (text) => {
      const { root } = parseJson(fileOf(text));
      expect(root && toPlain(root)).toEqual(native(text));
    }),
    fuzzing(2000),
  );
});

test("results do not depend on the order of files or keys", async () => {
  const names = fc.constantFrom("gpu", "GPU", "ssd", "memory_gb", "cpu_cores", "a-b", "NPU/A/count", "NPU/B/count");
  const amounts = fc.uniqueArray(fc.tuple(names, fc.constantFrom(0.5, 1, 2, 8, "2")), {
    minLength: 1,
    maxLength: 4,
    selector: ([name]) => name,
  });
  const essence = ({ findings, requests }: LintResult) => ({
    findings: findings.map(({ rule, severity }) => `${rule} ${severity}`).sort(),
    requests: requests.map(({ name, verdict, capacity, pools }) => [name, verdict, capacity, pools.toSorted()]).sort(),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.array(amounts, { minLength: 1, maxLength: 3 }),
      fc.array(amounts, { minLength: 1, maxLength: 3 }),
      async (pools, jobs) => {
        const arranged = (flip: boolean) => {
          const order = <Item>(items: Item[]) => (flip ? items.toReversed() : items);
          const body = (entries: [string, unknown][], name: string) =>
            JSON.stringify(
              Object.fromEntries(
                order([
                  ["name", name],
                  ["resources", Object.fromEntries(order(entries))],
                ]),
              ),
            );
          const files = [
            ...order(pools.map((entries, index) => body(entries, `p${index}`))).map((text, index) => [
              `w${index}.yaml`,
              text,
            ]),
            ...order(jobs.map((entries, index) => body(entries, `j${index}`))).map((text, index) => [
              `r${index}.json`,
              text,
            ]),
          ];
          return lintFiles(Object.fromEntries(files), { paths: order(files.map(([path]) => path!)) });
        };
        expect(essence(await arranged(true))).toEqual(essence(await arranged(false)));
      },
    ),
    fuzzing(30),
  );
});
