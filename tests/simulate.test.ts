import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { formatSimulation, simulate } from "../src/index.js";
import { displayWidth } from "../src/report/terminal.js";
import { type Files, lintFiles, project, read, ROOT, rulesOf, run } from "./support/project.js";

const WORKERS = "replicas: 2\nresources: {gpu: 2}\n";
const job = (name, replicas, rest = {}) => ({ name, replicas, resources: { gpu: 1 }, ...rest });
const files = (...requests): Files => ({ "workers.yaml": WORKERS, "jobs.json": { requests } });
const example = (name) => simulate({ cwd: join(ROOT, "fixtures/examples", name), config: false });

describe("exit status", () => {
  test.each([
    ["everything fits", files(job("a", 4)), 0],
    ["something is left over", files(job("a", 5)), 1],
    ["everything runs in the end", files(job("a", 5, { duration: "1m" })), 0],
    ["something never runs", files(job("a", 4), job("b", 1, { duration: 5 })), 1],
    ["there are no workers", { "jobs.json": { requests: [job("a", 1)] } }, 1],
    ["there are no requests", { "workers.yaml": WORKERS }, 2],
  ])("%s", (_, contents, status) => expect(run(project(contents), ["simulate"]).status).toBe(status));

  test("a report in a file leaves the verdict on standard error", () => {
    const cwd = project(files(job("a", 4)));
    const { stdout, stderr } = run(cwd, ["simulate", "--format", "html", "--output", "out.html"]);
    expect([stdout, stderr]).toEqual(["", "Feasible: all 4 replicas fit at once.\n"]);
    expect(read(cwd, "out.html")).toMatch(/^<!doctype html>/);
  });

  test("the solver prints nothing", () => {
    const sizes = [job("a", 3, { resources: { gpu: 6 } }), job("b", 1, { resources: { gpu: 5 } })];
    const cwd = project({ ...files(...sizes), "workers.yaml": "replicas: 3\nresources: {gpu: 10}\n" });
    const { stdout, stderr } = run(cwd, ["simulate", "--format", "json"]);
    expect([JSON.parse(stdout).placement.verdict, stderr]).toEqual(["infeasible", ""]);
  });
});

describe("reports", () => {
  test.each(["packing", "timeline"])("the JSON of the %s example follows the schema", async (name) => {
    const validate = new Ajv({ allowUnionTypes: true }).compile(
      JSON.parse(readFileSync(join(ROOT, "schemas/report.schema.json"), "utf8")),
    );
    validate(JSON.parse(await formatSimulation(await example(name), "json")));
    expect(validate.errors).toBeNull();
  });

  test("a request file that cannot be read is no fit", async () => {
    const { placement } = await simulate({
      cwd: project({ ...files(job("a", 1)), "requests.json": '{"requests": [' }),
    });
    expect(placement.verdict).toBe("unknown");
  });

  test("each cluster of the config is placed by itself", async () => {
    const cwd = project({
      ".resource-lint.yaml":
        "clusters:\n  big: {workers: [big.yaml], requests: [jobs.json]}\n  small: {workers: [small.yaml], requests: [jobs.json]}\n",
      "big.yaml": WORKERS,
      "small.yaml": "resources: {gpu: 2}\n",
      "jobs.json": { requests: [job("a", 3, { duration: 10 })] },
    });
    const { placement, timeline } = await simulate({ cwd });
    expect(placement.unplaced).toMatchObject([{ request: "a", cluster: "small", replicas: 1 }]);
    expect(placement.remedies).toContain(
      "in cluster small: add 1 worker to pool small (saves 10s: the last work ends at 10s)",
    );
    expect(timeline).toMatchObject({ makespanSeconds: 20, peakWorkers: 3 });
  });

  const NAME = `<script>alert("x")</script>\u001b[31m${"訓練".repeat(40)}`;
  const awkward = () =>
    simulate({
      cwd: project({
        "workers.yaml": `name: ${JSON.stringify(NAME)}\nreplicas: 100000\nresources: {gpu: 2, ${"long_".repeat(20)}: 123456789012}\n`,
        "jobs.json": {
          requests: Array.from({ length: 40 }, (_, index) => job(NAME + index, 12_345, { duration: 1e6 + index })),
        },
      }),
    });

  test("text keeps to 80 columns, and names stay text", async () => {
    const text = await formatSimulation(await awkward(), "text");
    expect(text.split("\n").filter((line) => displayWidth(line) > 80)).toEqual([]);
    expect(text).not.toContain("\u001b");
    expect(text).toContain("--verbose lists them");
  });

  test("the page loads nothing, and names stay text", async () => {
    const page = await formatSimulation(await awkward(), "html");
    expect(page).not.toMatch(/<script|<link|<img|src=|href=|url\(|NaN|undefined/);
    expect(page).toContain("&#60;script&#62;");
    expect(page).toContain("<svg");
  });

  test("--quiet prints only a failure", async () => {
    const quiet = async (name) => formatSimulation(await example(name), "text", { quiet: true });
    expect(await quiet("timeline")).toBe("");
    expect(await quiet("packing")).toContain("Left over");
  });
});

describe("over-capacity", () => {
  test("is about one file's requests", async () => {
    expect(rulesOf(await lintFiles({ ...files(job("a", 3)), "more.json": { requests: [job("b", 3)] } }))).toEqual([]);
  });

  test("does not repeat unplaceable", async () => {
    expect(rulesOf(await lintFiles(files(job("a", 5, { gang: true }), job("b", 1))))).toEqual(["unplaceable"]);
  });

  test("gives one finding for a file", async () => {
    expect(rulesOf(await lintFiles(files(job("a", 5), job("b", 5), job("c", 1))))).toEqual(["over-capacity"]);
  });

  test("is silent where only first-come placement fails", async () => {
    const workers = "workers:\n- {name: g, resources: {gpu: 1, ssd: 1}}\n- {name: s, resources: {ssd: 1}}\n";
    const requests = [job("a", 1, { resources: { ssd: 1 } }), job("b", 1, { resources: { gpu: 1, ssd: 1 } })];
    expect(rulesOf(await lintFiles({ ...files(...requests), "workers.yaml": workers }))).toEqual([]);
  });

  test("finds an overlap that is neither the first nor the last", async () => {
    const spans = [
      [0, 3],
      [10, 3],
      [12, 2],
      [30, 3],
    ].map(([at, replicas]) => job(`at${at}`, replicas, { at, duration: 5 }));
    expect((await lintFiles(files(...spans))).findings[0].message).toContain("at 12s");
  });
});

test("a total that is exceeded is not blamed for copies that it has room for", async () => {
  const shard = { name: "shard", replicas: 3, custom_resources: { "NPU/.+/count": 0.6 } };
  const large = { name: "large", replicas: 2, memory: 6000 };
  const cwd = project({ ...files(shard, large), "workers.yaml": "resources: {memory_gb: 8, npu: 2}\n" });
  const reasons = (await simulate({ cwd })).placement.unplaced.map(({ request, reasons }) => [request, reasons[0]]);
  expect(Object.fromEntries(reasons)).toEqual({
    shard: expect.stringContaining("cards do not pool"),
    large: expect.stringContaining('"memory_gb" in total'),
  });
});

test("work that queues and then runs is not called infeasible", () => {
  const { stdout } = run(project(files(job("a", 5, { duration: "1m" }))), ["simulate"]);
  expect(stdout).toContain("Not all at once: if everything started together, 1 of 5 replicas would wait.");
  expect(stdout).not.toContain("Infeasible");
});
