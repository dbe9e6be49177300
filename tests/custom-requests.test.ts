import { join } from "node:path";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { type Files, project, run } from "./support/project.js";

const ENTRY = { files: ["conf/*"], at: "stages.*", engine: "dask", resources: { gpu: "cards" }, replicas: "workers" };
const STAGES = "stages:\n  train:\n    cards: 2\n    workers: 1\n";

function folder(files: Files, entry: object = {}): string {
  const config = { customRequests: [{ ...ENTRY, ...entry }] };
  return project({ ".resource-lint.yaml": config, "workers/a.yaml": "resources: {gpu: 4, cpu_cores: 8}\n", ...files });
}

function findings(cwd: string, ...paths: string[]): string[] {
  const report = JSON.parse(run(cwd, ["--format", "json", ...paths]).stdout);
  return report.findings.map(({ rule, path, line }) => `${rule} ${path}${path.startsWith(".") ? "" : `:${line}`}`);
}

const UNMATCHED = ["custom-request-path .resource-lint.yaml"];

test.each<[string, string, object, string[]]>([
  ["a request that fits", STAGES, {}, []],
  ["too many cards", STAGES.replace("2", "8"), {}, ["unplaceable conf/a.yaml:3"]],
  ["a quoted amount", STAGES.replace("2", '"8"'), {}, ["unplaceable conf/a.yaml:3"]],
  ["a placeholder", STAGES.replace("2", "${cards}"), {}, []],
  ["too many replicas", STAGES.replace("1", "3"), {}, ["over-capacity conf/a.yaml:2"]],
  ["a list", "stages:\n  - {cards: 1, workers: 1}\n  - {cards: 8}\n", {}, ["unplaceable conf/a.yaml:3"]],
  ["a whole document", "workers: 1\ncards: 8\n", { at: undefined }, ["unplaceable conf/a.yaml:2"]],
  [
    "a nested key",
    "stages: {a: {workers: 1, n: {gpu: 8}}}",
    { resources: { gpu: "n.gpu" } },
    ["unplaceable conf/a.yaml:1"],
  ],
  ["Ray", STAGES.replace("2", "8"), { engine: "ray", resources: { GPU: "cards" } }, ["unplaceable conf/a.yaml:3"]],
  [
    "Spark",
    STAGES.replace("2", "16"),
    { engine: "spark", resources: { cores: "cards" } },
    ["unplaceable conf/a.yaml:3"],
  ],
  ["a slip in one request", `${STAGES}  test:\n    card: 8\n`, {}, ["custom-request-path conf/a.yaml:6"]],
  ["a path that matches nothing", STAGES, { at: "steps.*" }, UNMATCHED],
  ["a key that matches nothing", STAGES, { resources: { gpu: "devices" } }, UNMATCHED],
  ["a glob that matches nothing", STAGES, { files: ["config/*.yaml"] }, UNMATCHED],
  ["a file that does not parse", "stages:\n\t- a", {}, ["syntax conf/a.yaml:2"]],
])("%s", (_, text, entry, expected) => {
  expect(findings(folder({ "conf/a.yaml": text }, entry))).toEqual(expected);
});

test("a path is not blamed for the files that a run leaves out", () => {
  const cwd = folder({ "conf/a.json": { stages: [{ cards: 1, workers: 1 }] }, "conf/b.yaml": "title: other\n" });
  expect(findings(cwd, "conf/b.yaml")).toEqual([]);
});

test("no fix writes a resource's name over the project's key", () => {
  const cwd = folder({ "conf/a.yaml": STAGES }, { resources: { GPU: "cards" } });
  expect(run(cwd, ["--fix", "--unsafe-fixes"]).stdout).toContain("conf/a.yaml:3");
  expect(readFileSync(join(cwd, "conf/a.yaml"), "utf8")).toBe(STAGES);
});
