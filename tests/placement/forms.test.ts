import { expect, test } from "vitest";
import type { Pool } from "../../src/model/pool.js";
import type { Request } from "../../src/model/request.js";
import { isPool } from "../../src/scope/reach.js";
import { joinPoolForms } from "../../src/scope/variants.js";
import { formsOf } from "../../src/value/forms.js";
import { type Node, scalarOf, toPlain, unknownAt } from "../../src/value/node.js";
import { lintFiles, rulesOf } from "../support/project.js";
import { assess } from "./model.js";

const file = { path: "f", absolutePath: "/f", text: "1\n4\n", bom: false, encoding: "utf-8" } as const;
const at = { file, start: 0, end: 1 };

function pool(gpu: number, form?: string, replicas = 1): Pool {
  const resources = new Map([["gpu", { amount: gpu, at }]]);
  return { name: "p", at, engine: null, replicas, nthreads: null, resources, form };
}

function request(gpu: number, form?: string): Request {
  const tasks = [{ at, needs: [{ kind: "named", name: "gpu", amount: gpu, at } as const] }];
  return { name: "r", at, engine: "dask", replicas: 1, tasks, form };
}

const joined = (forms: Pool[]) =>
  joinPoolForms(forms.map((subject) => ({ subject, scope: { path: "f", folder: "" } })))
    .map(({ subject }) => subject)
    .filter(isPool);

test.each([
  [[1, 2], "feasible", null, undefined],
  [[3, 4], "feasible", 1, undefined],
  [[5, 6], "infeasible", 0, "it needs 5"],
  [[1, 6], "unknown", null, "it cannot run with 6: it needs 6"],
])("a request for one of %j GPUs of 4 is one row, and %s", async (amounts, verdict, capacity, reason) => {
  const forms = amounts.map((amount) => request(amount, String(amount)));
  const rows = await assess(forms, [pool(4)]);
  expect(rows).toMatchObject([{ verdict, capacity, request: { form: undefined } }]);
  if (reason) expect(rows[0]!.reasons[0]).toContain(reason);
});

test.each([
  [2, "feasible", []],
  [3, "unknown", ['it does not fit pool "p" with 2']],
  [5, "infeasible", [expect.stringContaining("it needs 5")]],
])("a request for %d GPUs of either 4 or 2 is %s", async (amount, verdict, reasons) => {
  const pools = joined([pool(4, "4"), pool(2, "2")]);
  expect(pools).toHaveLength(1);
  expect(await assess([request(amount)], pools)).toMatchObject([{ verdict, reasons }]);
});

test("a pool of one of a few sizes has an unknown count", () => {
  expect(joined([pool(4, "3", 3), pool(4, "2", 2)])).toMatchObject([{ replicas: 2, count: "unknown" }]);
});

const either = (): Node => ({
  ...unknownAt(at, "it depends on a branch"),
  choices: [scalarOf(at, 1), scalarOf({ file, start: 2, end: 3 }, 4)],
});
const list = (...items: Node[]): Node => ({ kind: "sequence", ...at, items });
const expanded = (tree: Node) => formsOf([tree]).map(({ label, choose }) => [label, toPlain(choose(tree))]);

test("one choice is made once, separate choices are combined, and too many stay unknown", () => {
  const one = either();
  expect(expanded(list(one, one))).toEqual([
    ["1 from line 1", [1, 1]],
    ["4 from line 2", [4, 4]],
  ]);
  expect(expanded(list(either(), either()))).toHaveLength(4);
  expect(expanded(list(...Array.from({ length: 5 }, either)))).toEqual([[undefined, Array(5).fill(undefined)]]);
});

const IF = (a: string, b: string) => `if [ -f big ]; then V=${a}; else V=${b}; fi\n`;

test.each([
  ["4", "6", 2, "feasible"],
  ["4", "6", 7, "infeasible"],
  ["4", "6", 5, "unknown"],
])("a script's worker with %s or %s GPUs and a request for %d is %s", async (a, b, gpu, verdict) => {
  const { requests, pools } = await lintFiles({
    "start.sh": `${IF(a, b)}dask worker tcp://s:8786 --resources "gpu=$V"\n`,
    "job.json": { name: "train", resources: { gpu } },
  });
  expect([pools.length, requests.map((row) => row.verdict)]).toEqual([1, [verdict]]);
});

test.each([
  ["2", "4", "feasible", []],
  ["16", "32", "infeasible", ["unplaceable"]],
  ["4", "32", "unknown", []],
])("a script's executors with %s or %s cores are %s", async (a, b, verdict, rules) => {
  const result = await lintFiles({
    "run.sh": `${IF(a, b)}spark-submit --master spark://m:7077 --executor-cores $V --executor-memory 1g app.py\n`,
    "workers.yaml": "resources: {cpu_cores: 8, memory_gb: 64}",
  });
  expect([result.requests.map((row) => row.verdict), rulesOf(result)]).toEqual([[verdict], rules]);
  if (verdict === "unknown") expect(result.requests[0]!.reasons[0]).toMatch(/^it cannot run with .*it needs 32 cores/);
});
