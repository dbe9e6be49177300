import { expect, it } from "vitest";
import { lintText, rulesOf, wordsOf } from "./support/project.js";

it.each([
  ["distributed: {worker: {memory: {traget: 0.5}}}", 'write "target"'],
  ["distributed: {Worker: {memory: {target: 0.5}}}", 'write "worker"'],
  ["distributed: {adaptive: {max: 4}}", 'write "maximum"'],
  ["distributd: {worker: {daemon: false}}", 'write "distributed"'],
  ["distributed: {worker: {daemon: false}, workers: {daemon: true}}", "merge it"],
  ["worker: {memory: {target: 0.5}}", "it reads distributed.worker"],
  ["distributed: {worker: {adaptive: {interval: 1s}}}", "it reads distributed.adaptive"],
  ["distributed: {version: 2}\nsystem-monitor: {gil: {enabled: true}}", "distributed.admin.system-monitor"],
  ["distributed: {worker.memory.target: 0.5}", "dots do not nest"],
  ["distributed: {worker: {nthreads: 4}}", "--nthreads"],
])("warns of %j", async (text, words) => {
  const report = await lintText("dask.yaml", text);
  expect(rulesOf(report)).toEqual(["dask-config-key"]);
  expect(wordsOf(report)).toContain(words);
});

it.each([
  "distributed: {adaptive: {wait_count: 3, target-duration: 5s}, worker: {use_file_locking: false}}",
  "distributed: {version: 2, my-plugin: {size: 1}}\nallowed-failures: 3\nworker-memory-target: 0.5",
  "distributed: {version: 2}\nadmin: {traceback: {shorten: []}}\nscheduler: threads\nclient: {token: x}",
  "distributed: {version: 2}\nlogging: {distributed.worker: info}\njobqueue: {slurm: {cores: 4, memory: 8GB}}",
])("accepts %j", async (text) => {
  expect((await lintText("dask.yaml", text)).findings).toEqual([]);
});

it("leaves misplaced resources to their own rule", async () => {
  const report = await lintText("dask.yaml", "distributed: {workers: {resources: {gpu: 1}}}");
  expect(rulesOf(report)).toEqual(["native-resources"]);
});
