import { describe, expect, test } from "vitest";
import { lintFiles, lintText, rulesOf, wordsOf } from "./support/project.js";

const pool = (slots: number | string) => `[execute]\nparallelTaskCount = ${slots}\n`;
const diagrams = (options = "") => `[regionalTSDiagrams]\n${options}\n`;

describe("tasks at once", () => {
  test.each([
    [pool(8), "execute", 8, "no slot idle"],
    [pool(8) + diagrams("subprocessCount = 2"), "regionalTSDiagrams", 4, "no slot idle"],
    [pool(8) + diagrams("subprocessCount = 3"), "regionalTSDiagrams", 2, "2 slots idle"],
    [pool(8) + diagrams(), "regionalTSDiagrams", 2, "4 of 8"],
    [pool(4) + diagrams("subprocessCount = 12"), "regionalTSDiagrams", 1, "lowered"],
    [`${pool(4)}[timeSeriesTransportTransects]\nsubprocessCount = 12`, "timeSeriesTransportTransects", 1, "runs alone"],
    [`${pool(24)}ncclimoParallelMode = bck`, "execute", 2, "ncclimo"],
    [`${pool(8)}[climatology]\nuseNcclimo = no\nsubprocessCount = 2`, "climatology", 4, "2 of 8"],
    [diagrams("subprocessCount = 2"), "regionalTSDiagrams", 1, "default of 1"],
    [pool("\u0664"), "execute", 4, "4 tasks"],
    [pool("010"), "execute", 10, "10 tasks"],
    [pool("${sizes:daskThreads}") + "[sizes]\ndaskThreads = 1${zero}\nzero = 0", "execute", 10, "10 tasks"],
    [pool("${ncclimoThreads}"), "execute", 12, "12 tasks"],
    [pool(8) + diagrams("daskThreads = ${env:THREADS}"), "regionalTSDiagrams", 2, "2 tasks"],
    [pool("${env:SLOTS}"), "execute", null, "environment"],
    ["[execute]\r\n  parallelTaskCount=6\r\n; was = 4\r\n", "execute", 6, "6 tasks"],
  ])("%j", async (text, name, capacity, words) => {
    const { requests, findings } = await lintText("run.cfg", text);
    const reasons = [expect.stringContaining(words)];
    expect(requests.find((request) => request.name === name)).toMatchObject({ engine: "mpas", capacity, reasons });
    expect(findings).toEqual([]);
  });

  test("an unusable pool size is one finding, and leaves every section invalid", async () => {
    const result = await lintText("run.cfg", pool("2*4") + diagrams("subprocessCount = ${execute:parallelTaskCount}"));
    expect([rulesOf(result), result.requests.map(({ verdict }) => verdict)]).toEqual([
      ["mpas-type"],
      ["invalid", "invalid"],
    ]);
  });
});

test.each([
  ["[execute]\nparallelTaskCount: 8", 2, '":"'],
  [`${pool(8)}; note`, 3, '";"'],
  ["[ execute ]\nparallelTaskCount = 8", 1, "spaces"],
  ["[execute] # slots\nparallelTaskCount = 8", 1, "after a section header"],
  ["[execute\nparallelTaskCount = 8", 1, "incomplete"],
  [`[DEFAULT]\nyear = 1\n${pool(8)}`, 2, "[DEFAULT]"],
  [`${pool(8)}[execute]`, 3, "twice"],
  [`${pool(8)}PARALLELTASKCOUNT = 4`, 3, "twice"],
  [`${pool(8)}verbose`, 3, "not an option"],
  [`${pool(8)}years = [1,\n# later\n  2]`, 5, "continues after"],
  [`\ufeff${pool(8)}`, 1, "byte-order mark"],
])("%j cannot be loaded", async (text, line, words) => {
  const result = await lintText("run.cfg", text);
  expect(result.findings).toMatchObject([{ rule: "syntax", line }]);
  expect(wordsOf(result)).toContain(words);
});

test.each([
  ["resources: {cpu_cores: 16}", "subprocessCount = 2\ndaskThreads = 4", undefined],
  ["resources: {cpu: 10000}", "subprocessCount = 2\ndaskThreads = 4", "set daskThreads = 2"],
  ["resources: {cpu_cores: 8}", "", "set daskThreads = 4"],
  ["resources: {cpu_cores: 4}", "subprocessCount = 1", "raise subprocessCount"],
  ["resources: {gpu: 1}", "daskThreads = 64", undefined],
  ["engine: dask\nresources: {cpu_cores: 4}", "daskThreads = 64", undefined],
])("threads on %j with %j", async (worker, options, help) => {
  const { findings } = await lintFiles({ "node.yaml": worker, "run.cfg": pool(8) + diagrams(options) });
  expect(findings).toMatchObject(help ? [{ rule: "mpas-threads", help: expect.stringContaining(help) }] : []);
});

test("a superscript digit is no whole number", async () => {
  expect(rulesOf(await lintText("run.cfg", pool("2\u00b2")))).toEqual(["mpas-type"]);
});

test("other tools' files are not read, though one that passes the options on is listed", async () => {
  const { files, skipped } = await lintFiles({
    "setup.cfg": "[metadata]\nname: climatology\n; $HOME\n",
    "job.cfg": "[execute]\ncommand: run $X\n[cluster]\ndask_threads = many\n",
    "zppy.cfg": "[default]\ncase = a\n[mpas_analysis]\nparallelTaskCount = 6 # slots\n",
  });
  expect([files, skipped.map(({ path }) => path)]).toEqual([[], ["zppy.cfg"]]);
});

test.each([
  ["parallelTaskCount = 1200", ["mpas-threads"]],
  ["parallelTaskCount = 12", []],
  ["parallelTaskCount = 12\nmapMpiTasks = 4.0", ["mpas-type"]],
  ["parallelTaskCount = 12\nmapMpiTask = 4", ["mpas-ignored-option"]],
])("in a job of 12 CPUs: %j", async (options, rules) => {
  const job = "#!/bin/bash\n#SBATCH --cpus-per-task=12\nmpas_analysis a.cfg\n";
  expect(rulesOf(await lintFiles({ "a.cfg": `[execute]\n${options}\n`, "job.sbatch": job }))).toEqual(rules);
});
