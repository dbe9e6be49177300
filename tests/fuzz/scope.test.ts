import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { lint, type LintResult } from "../../src/index.js";
import { writeConfig } from "../../src/run/init.js";
import { lintFiles, project } from "../support/project.js";
import { fuzzing } from "../support/spans.js";

const OPTIONS = fuzzing(20);

const gpu = fc.integer({ min: 1, max: 8 });
const name = fc.constantFrom("small", "large", "spot");
const pool = fc.tuple(name, gpu).map(([called, count]) => ["yaml", `name: ${called}\nresources: {gpu: ${count}}\n`]);
const job = (choice = {}) =>
  gpu.map((count) => ["json", JSON.stringify({ name: "job", resources: { gpu: count }, ...choice })]);
const anyFile = fc.oneof(
  { weight: 3, arbitrary: pool },
  { weight: 3, arbitrary: job() },
  name.chain((called) => job({ pool: called })),
  fc.constant(["yaml", "name: broken\nresources: {gpu: 1\n"]),
  fc.constant(["yaml", 'name: poisonous\nresources: {gpu: "two"}\n']),
  gpu.map((count) => ["py", `from dask.distributed import LocalCluster\nLocalCluster(resources={"gpu": ${count}})\n`]),
  gpu.map((count) => ["sh", `dask worker tcp://scheduler:8786 --resources gpu=${count}\n`]),
);

function filesIn(folders: string[], prefix: string, content = anyFile) {
  return fc
    .array(fc.tuple(fc.constantFrom(...folders), content), { minLength: 1, maxLength: 8, size: "max" })
    .map((list) =>
      Object.fromEntries(
        list.map(([folder, [extension, text]], index) => [`${folder}${prefix}${index}.${extension}`, text!]),
      ),
    );
}

const PROD = ["prod/", "prod/workers/", "a/prod/", "a/prod/jobs/", "prod/b/", "b/prod-"];
const NONE = ["", "shared/", "a/", "a/workers/", "b/"];
const OTHER = ["dev/", "a/dev/", "staging/b/", "a/dev-", "tests/", "a/tests/", "examples/x/", "b/fixtures/prod/"];

test("files in another environment, or in tests elsewhere, change no verdict of a request in an environment", () =>
  fc.assert(
    fc.asyncProperty(filesIn([...PROD, ...NONE], "f"), filesIn(OTHER, "added"), async (files, added) => {
      const verdicts = ({ requests }: LintResult) =>
        requests
          .filter(({ path }) => path in files && path.includes("prod"))
          .map(({ path, verdict, capacity, pools }) => [path, verdict, capacity, pools]);
      expect(verdicts(await lintFiles({ ...files, ...added }))).toEqual(verdicts(await lintFiles(files)));
    }),
    OPTIONS,
  ));

test("a distant team's files never remove the finding of a request that has pools of its own", () =>
  fc.assert(
    fc.asyncProperty(
      filesIn(["a/workers/", "a/prod/workers/", "a/dev/"], "w", pool),
      filesIn(["a/jobs/", "a/prod/jobs/"], "j", job()),
      filesIn(["b/", "b/prod/", "b/staging/", "prod/b/", "c/d/workers/"], "far"),
      async (pools, jobs, distant) => {
        const own = { "a/prod/own.yaml": "resources: {gpu: 1}", ...pools, ...jobs };
        const faults = ({ findings }: LintResult) => [
          ...new Set(
            findings
              .filter(({ path }) => path in jobs)
              .map(({ path, rule }) => `${path} ${rule.replace(/distant-pool|partly-placeable/, "unplaceable")}`),
          ),
        ];
        expect(faults(await lintFiles({ ...own, ...distant }))).toEqual(faults(await lintFiles(own)));
      },
    ),
    OPTIONS,
  ));

test("the config that init writes gives the same findings and verdicts", () =>
  fc.assert(
    fc.asyncProperty(
      filesIn([...PROD, ...NONE, ...OTHER], "f"),
      filesIn([...PROD, ...NONE], "g"),
      async (some, more) => {
        const cwd = project({ ...some, ...more, ".resource-lint.yaml": "" });
        const told = async () => {
          const { findings, requests } = await lint({ cwd, allowEmpty: true });
          return [
            findings.map(({ rule, path, message }) => [rule, path, message]),
            requests.map(({ path, cluster, verdict }) => [path, cluster, verdict].join()).sort(),
          ];
        };
        const before = await told();
        await writeConfig(join(cwd, ".resource-lint.yaml"), cwd);
        expect(await told()).toEqual(before);
      },
    ),
    OPTIONS,
  ));
