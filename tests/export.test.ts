import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { lintText, project, run } from "./support/project.js";

const WORKER = "nthreads: 3\nresources:\n  GPU: 2\n  tiny: 1.0e-9\nworker:\n  memory: {target: 0.5, spill: false}\n";
const exported = (text: string, form: string, ...more: string[]) =>
  run(project({ "w.yaml": text }), ["export", "w.yaml", "--to", form, ...more]);

test("arguments, with a note about what no flag can say", () => {
  expect(exported(WORKER, "dask-args")).toEqual({
    status: 0,
    stdout: "--nthreads 3 --resources GPU=2,tiny=1.0e-9\n",
    stderr: expect.stringContaining("memory thresholds"),
  });
});

test("a native config that lints to the same resources", async () => {
  const { stdout } = exported(WORKER.replace("GPU", '"y": 1\n  "no": 1\n  GPU'), "dask-config");
  expect(stdout).toContain("    memory:\n      target: 0.5\n      spill: false\n");
  expect(await lintText("dask.yaml", stdout)).toMatchObject({
    findings: [],
    pools: [{ resources: { y: 1, no: 1, GPU: 2, tiny: 1e-9 } }],
  });
});

test("variables keep the names' case, and names stay text in a shell", () => {
  const { stdout } = exported(WORKER.replace("tiny", `"a'$(id)\`id\`"`), "dask-env");
  const shown = execFileSync("sh", ["-c", `${stdout}env | grep ^DASK_DISTRIBUTED__WORKER | sort`], {
    encoding: "utf8",
  });
  expect(shown.trimEnd().split("\n")).toEqual([
    "DASK_DISTRIBUTED__WORKER__MEMORY__SPILL=False",
    "DASK_DISTRIBUTED__WORKER__MEMORY__TARGET=0.5",
    `DASK_DISTRIBUTED__WORKER__RESOURCES={"GPU": 2, "a'$(id)\`id\`": 1.0e-9}`,
  ]);
});

test("one of several pools is chosen by name", () => {
  const text = "workers:\n  - {name: a, resources: {gpu: 1}}\n  - {name: b, resources: {gpu: 2}}\n";
  expect(exported(text, "dask-args")).toMatchObject({ status: 2, stderr: expect.stringContaining("--pool") });
  expect(exported(text, "dask-args", "--pool", "b").stdout).toBe("--resources gpu=2\n");
});

test("a file with errors, or a name that the flag cannot carry, is not exported", () => {
  expect(exported('resources: {gpu: "2"}', "dask-env")).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("numeric-values"),
  });
  expect(exported("resources: {GPU/RTX 3090/count: 2}", "dask-args")).toMatchObject({ status: 2, stdout: "" });
});

test("a root-layout file under one of Dask's names is exported too", () => {
  expect(
    run(project({ "dask.yaml": "resources: {gpu: 1}" }), ["export", "dask.yaml", "--to", "dask-args"]).stdout,
  ).toBe("--resources gpu=1\n");
});
