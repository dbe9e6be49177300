import { cpSync, readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { expect, test } from "vitest";
import { lint } from "../src/index.js";
import { project, ROOT } from "./support/project.js";

/** What a run over a folder finds, with its paths made relative to that folder. */
async function findingsFrom(cwd: string, folder: string) {
  const { findings, pools, requests } = await lint({ cwd, paths: [folder], config: false, allowEmpty: true });
  const place = ({ path, line }: { path: string; line: number }) => `${relative(folder, resolve(cwd, path))}:${line}`;
  return [
    ...findings.map((finding) => `${place(finding)} ${finding.severity} ${finding.rule}`),
    ...pools.map((pool) => `${place(pool)} ${JSON.stringify(pool.resources)}`),
    ...requests.map((request) => `${place(request)} ${request.verdict} ${request.capacity}`),
  ].sort();
}

function foldersIn(folder: string): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map((entry) => join(entry.parentPath, entry.name));
}

async function expectSameEverywhere(folder: string) {
  const expected = await findingsFrom(folder, folder);
  for (const cwd of [join(folder, "../.."), join(folder, ".."), ...foldersIn(folder).slice(0, 3)])
    expect(await findingsFrom(cwd, folder), `from ${cwd}`).toEqual(expected);
  return expected;
}

const EXAMPLES = readdirSync(join(ROOT, "fixtures/examples")).filter((name) => !name.includes("."));

test.each(EXAMPLES)("the example %s gives the same from any working directory", async (name) => {
  const folder = join(project(), "examples", name);
  cpSync(join(ROOT, "fixtures/examples", name), folder, { recursive: true });
  expect(await expectSameEverywhere(folder)).not.toEqual([]);
});

test.each([
  "conf/job.conf",
  "../conf/job.conf",
  '"$(dirname "$0")/../conf/job.conf"',
  '"$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/conf/job.conf"',
  '"${0%/*}/../conf/job.conf"',
])("a script finds %s from any working directory", async (path) => {
  const top = project({
    "a/b/bin/run.sh": `spark-submit --properties-file ${path} --executor-cores 2 app.py\n`,
    "a/b/conf/job.conf": "spark.task.cpus 4\n",
  });
  expect(await expectSameEverywhere(join(top, "a/b"))).toContain("conf/job.conf:1 error spark-task-cpus");
});
