import { spawnSync } from "node:child_process";
import { cpSync, existsSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { repository } from "./support/git.js";
import { type Files, project, read, ROOT } from "./support/project.js";

interface Step {
  run: string;
  env?: Record<string, string>;
}

const action = parse(read(ROOT, "action.yml"));
const [locate, build, check] = action.runs.steps.filter((step: Step) => step.run) as [Step, Step, Step];
let actionPath: string;

/** Runs a step as the runner does, with its files and variables stood in. */
function runStep(step: Step, workspace: string, inputs: Record<string, string> = {}) {
  const runner = project({ output: "", summary: "" });
  const value = (expression: string) =>
    expression.replace(/^\$\{\{ inputs\.([\w-]+) \}\}$/, (_, name) => inputs[name] ?? action.inputs[name].default);
  const env = {
    ...process.env,
    ...Object.fromEntries(Object.entries(step.env ?? {}).map(([name, expression]) => [name, value(expression)])),
    GITHUB_ACTION_PATH: actionPath,
    GITHUB_WORKSPACE: workspace,
    GITHUB_OUTPUT: join(runner, "output"),
    GITHUB_STEP_SUMMARY: join(runner, "summary"),
  };
  const { status, stdout, stderr } = spawnSync("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run], {
    cwd: workspace,
    env,
    encoding: "utf8",
  });
  const outputs = Object.fromEntries(
    read(runner, "output")
      .split("\n")
      .filter(Boolean)
      .map((line) => line.split("=")),
  );
  return { status, stdout, stderr, outputs, summary: read(runner, "summary") };
}

beforeAll(() => {
  // A checkout with no build output. It borrows the packages, so that the test needs no network.
  actionPath = project();
  const built = /generated[\\/].*\.js$/;
  for (const part of [
    "package.json",
    "package-lock.json",
    "tsconfig.json",
    "schemas",
    "scripts",
    "src",
    "tables",
    "fixtures",
  ]) {
    cpSync(join(ROOT, part), join(actionPath, part), { recursive: true, filter: (path) => !built.test(path) });
  }
  symlinkSync(join(ROOT, "node_modules"), join(actionPath, "node_modules"));
  expect(runStep(build, project())).toMatchObject({ status: 0, stderr: "" });
});

const FILES: Files = {
  "infra/my pools/w.yaml": "resources: {GPU: 2}",
  "infra/job.json": { name: "train", resources: { gpu: 1 } },
};

test("no input reaches a script's text, and every output is wired", () => {
  expect([locate.run, build.run, check.run].join()).not.toContain("${{");
  expect(Object.keys(runStep(check, project(FILES)).outputs).sort()).toEqual(Object.keys(action.outputs).sort());
});

test("a build is reused until its source changes", () => {
  const builtAt = () => statSync(join(actionPath, "dist/action.cjs")).mtimeMs;
  const [first, firstBuiltAt] = [runStep(locate, project()).outputs, builtAt()];
  expect([first.built, runStep(build, project()).status, builtAt()]).toEqual(["true", 0, firstBuiltAt]);

  const added = join(actionPath, "tables/added.json");
  writeFileSync(added, "{}");
  const second = runStep(locate, project()).outputs;
  rmSync(added);
  expect(second.built).toBe("false");
  expect(second.key).not.toBe(first.key);
});

test("it annotates from the repository's root, and writes the summary, the outputs and SARIF", () => {
  const workspace = project(FILES);
  const result = runStep(check, workspace, {
    "working-directory": "infra",
    paths: "my pools\njob.json\n",
    "sarif-file": "out/r.sarif",
  });
  expect(result).toMatchObject({
    status: 1,
    outputs: { errors: "1", warnings: "1", "exit-code": "1", "sarif-file": "infra/out/r.sarif" },
  });
  expect(result.stdout).toMatch(/^::error file=infra\/job.json,line=4,/m);
  expect(result.summary).toMatch(/### Findings[^]*### Placement[^]*\| train \|.*\| infeasible \|/);
  expect(JSON.parse(read(workspace, "infra/out/r.sarif")).runs[0].results).toHaveLength(2);
});

test("the config and the warning limit apply", () => {
  const workspace = project({ ...FILES, "lenient.yaml": "rules: {unplaceable: warning}" });
  const status = (limit: string) => runStep(check, workspace, { config: "lenient.yaml", "max-warnings": limit }).status;
  expect(["", "2", "1", "many"].map(status)).toEqual([0, 0, 1, 2]);
});

test("with a base, old findings pass and the summary leads with what changed", () => {
  const job = (name: string, gpu: number) => ({ name, resources: { gpu } });
  const workspace = repository({ "w.yaml": "resources: {gpu: 8}", "a.json": job("a", 1), "b.json": job("b", 16) });
  writeFileSync(join(workspace, "w.yaml"), "resources: {gpu: 2}");
  const result = runStep(check, workspace, { base: "HEAD" });
  expect([result.status, runStep(check, workspace).status]).toEqual([0, 1]);
  expect(/^### .*/m.exec(result.summary)?.[0]).toBe("### What changed");
  expect(runStep(check, workspace, { base: "--output=x" }).status).toBe(2);
});

test("strict, cluster and rules apply", () => {
  const job = { name: "train", resources: { gpu: 4 } };
  const both = project({
    "dev/w.yaml": "resources: {gpu: 8}",
    "dev/job.json": job,
    "prod/w.yaml": "resources: {gpu: 1}",
    "prod/job.json": job,
  });
  const statuses = [{ cluster: "dev" }, { cluster: "prod" }, { rules: "unplaceable=off schema=off" }];
  expect(statuses.map((inputs) => runStep(check, both, inputs).status)).toEqual([0, 1, 0]);
  expect(runStep(check, project({ "job.json": job }), { strict: "true" })).toMatchObject({
    status: 1,
    outputs: { unverified: "1" },
  });
});

test("simulate places the requests together, and answers questions", () => {
  const workspace = project({
    "w.yaml": "name: gpus\nresources: {gpu: 2}",
    "job.json": { name: "train", resources: { gpu: 1 }, replicas: 3 },
  });
  const simulate = (inputs: Record<string, string>) => runStep(check, workspace, { command: "simulate", ...inputs });
  expect([simulate({}).status, simulate({ replicas: "gpus=2" }).status]).toEqual([1, 0]);
  expect(simulate({ plan: "true", "html-file": "plan.html" })).toMatchObject({
    status: 0,
    summary: expect.stringContaining("gpus"),
  });
  expect(read(workspace, "plan.html")).toMatch(/^<!doctype html>/i);
});

test.each([
  [{ command: "plan" }, "command must be check or simulate"],
  [{ strict: "yes" }, "strict must be true or false"],
  [{ lose: "1" }, "lose needs command: simulate"],
  [{ command: "simulate", lose: "-1" }, "the input lose: argument '-1' is invalid"],
])("a bad input is named: %o", (inputs, message) => {
  expect(runStep(check, project(FILES), inputs)).toMatchObject({ status: 2, stdout: expect.stringContaining(message) });
});

test("inputs stay text", () => {
  const workspace = project(FILES);
  const result = runStep(check, workspace, { paths: "$(touch${IFS}ran); `touch${IFS}ran` --fix" });
  expect([result.status, existsSync(join(workspace, "ran"))]).toEqual([2, false]);
  expect(result.stdout).toMatch(/^::error title=resource-lint::cannot read/);
});

test("the pre-commit hooks check the project, and pass on one with nothing of ours", () => {
  const hooks: { entry: string; pass_filenames: boolean }[] = parse(read(ROOT, ".pre-commit-hooks.yaml"));
  const status = (entry: string, files: Files) =>
    spawnSync(process.execPath, [join(ROOT, "bin/resource-lint.cjs"), ...entry.split(" ").slice(1)], {
      cwd: repository(files),
    }).status;
  const fixable = { "w.yaml": 'resources: {gpu: "2"}' };
  expect(
    hooks.map(({ entry, pass_filenames }) => [
      pass_filenames,
      status(entry, {}),
      status(entry, FILES),
      status(entry, fixable),
    ]),
  ).toEqual([
    [false, 0, 1, 1],
    [false, 0, 1, 0],
  ]);
});
