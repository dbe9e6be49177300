import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { BIN, project, read, ROOT, run } from "./support/project.js";

const WORKER = "resources:\n  gpu: 2\n";
const GOOD = { "w.yaml": WORKER, "job.json": { resources: { gpu: 1 } } };
const BAD = { "w.yaml": WORKER, "job.json": { resources: { GPU: 1 } } };
const report = (cwd: string, ...args: string[]) => JSON.parse(run(cwd, [...args, "--format", "json"]).stdout);
const paths = (cwd: string, ...args: string[]) => report(cwd, ...args).files.map(({ path }: { path: string }) => path);

describe("exit status", () => {
  test("0 when clean, with a closing summary", () => {
    expect(run(project(GOOD))).toMatchObject({
      status: 0,
      stderr: "",
      stdout: expect.stringContaining("1 of 1 request can be placed"),
    });
  });

  test("0 for hundreds of files, with no word from V8 about the flags that it is given for them", () => {
    const files = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`w${index}.yaml`, WORKER]));
    expect(run(project(files))).toMatchObject({
      status: 0,
      stderr: "",
      stdout: expect.stringContaining("Checked 300 files with 300 pools"),
    });
  });

  test("1 for an error, and for too many warnings", () => {
    expect(run(project(BAD), ["check"]).status).toBe(1);
    const warned = project({ "w.yaml": "resources: {GPU: 1}" });
    expect([1, 0].map((limit) => run(warned, ["--max-warnings", String(limit)]).status)).toEqual([0, 1]);
  });

  test.each([
    [["missing.yaml"], "cannot read missing.yaml: no such file"],
    [["--formt", "json"], "--format"],
    [["--format", "xml"], "xml"],
    [["--rule", "unplacable=off"], 'did you mean "unplaceable"'],
    [["--rule", "syntax=loud"], "off, warning or error"],
    [["--max-warnings", "-1"], "whole number"],
    [["--config", "none.yaml"], "cannot read the config none.yaml"],
    [["simulte"], 'did you mean "simulate"'],
    [["explain", "sintax"], 'did you mean "syntax"'],
    [["*.toml"], "nothing to check"],
    [["--output", "w.yaml"], "one of the files that were checked"],
    [["-", "--fix"], "use --diff"],
  ])("2 for %j, in one line", (args, words) => {
    const { status, stdout, stderr } = run(project(GOOD), args);
    expect([status, stdout, stderr.trimEnd().split("\n").length]).toEqual([2, "", 1]);
    expect(stderr).toContain(words);
  });

  test("nothing to check is 2, unless it is allowed", () => {
    const empty = project({ "README.md": "hello" });
    expect([run(empty).status, run(empty, ["--allow-empty"]).status]).toEqual([2, 0]);
  });
});

describe("selecting files", () => {
  test("a walk honours .gitignore, enters dot-directories, and stays out of .git and environments", () => {
    const names = [
      "a.yaml",
      ".hidden/b.yaml",
      "out/c.yaml",
      "sub/d.yaml",
      "sub/keep.yaml",
      ".git/e.yaml",
      "node_modules/f.yaml",
      ".ipynb_checkpoints/f-checkpoint.yaml",
      "env/g.yaml",
    ];
    const cwd = project({
      ...Object.fromEntries(names.map((name) => [name, WORKER])),
      ".gitignore": "out/\nd.yaml\nkeep.yaml",
      "sub/.gitignore": "!keep.yaml",
      "env/pyvenv.cfg": "",
    });
    expect(paths(cwd)).toEqual([".hidden/b.yaml", "a.yaml", "sub/keep.yaml"]);
    expect(paths(join(cwd, "sub"))).toEqual(["keep.yaml"]);
    expect(paths(cwd, "out", "sub/d.yaml")).toEqual(["out/c.yaml", "sub/d.yaml"]);
  });

  test("globs, and a file reached twice", () => {
    const cwd = project({ "a/x.yaml": WORKER, "a/b/y.yaml": WORKER, "a/[1].yaml": WORKER });
    symlinkSync("x.yaml", join(cwd, "a/link.yaml"));
    expect(paths(cwd, "a/*.yaml", "a/x.yaml")).toEqual(["a/[1].yaml", "a/x.yaml"]);
    expect(paths(cwd, "**/y.yaml", "a/[1].yaml")).toEqual(["a/[1].yaml", "a/b/y.yaml"]);
  });

  test("standard input takes its name, and stands in for that file", () => {
    const cwd = project(GOOD);
    const { stdout } = run(cwd, [".", "-", "--stdin-filename", "w.yaml", "-f", "json"], {
      input: "resources: {ssd: 1}",
    });
    expect(JSON.parse(stdout)).toMatchObject({
      pools: [{ path: "w.yaml", resources: { ssd: 1 } }],
      summary: { errors: 1 },
    });
    expect(run(cwd, ["-"], { input: '{"resources": {"gpu": "1"}}' }).stdout).toContain("<stdin>:1:23");
  });

  test("links that loop, pipes and unreadable files are skipped with the reason", () => {
    const cwd = project({ ...GOOD, "secret.yaml": WORKER });
    symlinkSync(".", join(cwd, "self"));
    symlinkSync("loop.yaml", join(cwd, "loop.yaml"));
    execFileSync("mkfifo", [join(cwd, "pipe.yaml")]);
    chmodSync(join(cwd, "secret.yaml"), 0);
    const denied = process.getuid?.() === 0 ? [] : ["secret.yaml"];
    const { skipped, summary } = report(cwd);
    expect(skipped.map(({ path }: { path: string }) => path)).toEqual(["loop.yaml", "pipe.yaml", ...denied, "self"]);
    expect(summary.errors).toBe(0);
    expect(run(cwd, ["loop.yaml"])).toMatchObject({ status: 2, stderr: expect.stringContaining("loop") });
  });
});

describe("output", () => {
  test.each(["cluster", "faults"])("JSON for the %s example matches its schema", (example) => {
    const validate = new Ajv({ strict: false }).compile(JSON.parse(read(ROOT, "schemas/report.schema.json")));
    validate(report(ROOT, `fixtures/examples/${example}`));
    expect(validate.errors).toBeNull();
  });

  test("colour needs a terminal or the flag, which beats NO_COLOR", () => {
    const cwd = project(BAD);
    const coloured = (args: string[], env = {}) => run(cwd, args, { env }).stdout.includes("\x1b[");
    expect([
      coloured([]),
      coloured([], { FORCE_COLOR: "1" }),
      coloured([], { FORCE_COLOR: "1", NO_COLOR: "1" }),
    ]).toEqual([false, true, false]);
    expect([coloured(["--color"], { NO_COLOR: "1" }), coloured(["--no-color"], { FORCE_COLOR: "1" })]).toEqual([
      true,
      false,
    ]);
  });

  test("--quiet leaves warnings out, --verbose lists requests, and --output writes a file", () => {
    expect(run(project({ "w.yaml": "resources: {GPU: 1}" }), ["--quiet"]).stdout).toBe("");
    const cwd = project(GOOD);
    expect(run(cwd, ["--verbose"]).stdout).toContain('feasible on "w", capacity 2');
    expect(run(cwd, ["-f", "json", "-o", "out/report.json"])).toMatchObject({
      stdout: "",
      stderr: expect.stringContaining("Checked 2 files"),
    });
    expect(JSON.parse(read(cwd, "out/report.json")).version).toBe(1);
  });

  test("control characters in names never reach the terminal", () => {
    const cwd = project({
      "w\x1b[2J.yaml": 'resources: {"a\\e]0;x\\a\\u202e": "1"}',
      "job.json": '{"name": "x\\u009b\\n::error::", "resources": {"b": 1}}',
    });
    for (const format of ["text", "json", "github", "markdown", "sarif"]) {
      const { stdout } = run(cwd, ["--format", format, "--verbose"]);
      expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(stdout).not.toMatch(/^::error::/m);
    }
  });

  test("a closed pipe ends the run quietly, with its status", () => {
    const cwd = project({
      "w.yaml": `resources:\n${Array.from({ length: 3000 }, (_, index) => `  a-${index}: 1\n`).join("")}`,
    });
    const { stdout, stderr } = spawnSync(
      "bash",
      ["-c", '"$0" "$1" | head -c 5; echo " ${PIPESTATUS[0]}"', process.execPath, BIN],
      { cwd, encoding: "utf8" },
    );
    expect([stdout, stderr]).toEqual(["error 1\n", ""]);
  });
});

test("rules lists every rule, and explain shows both examples", () => {
  const rules = JSON.parse(run(ROOT, ["rules", "--format", "json"]).stdout);
  const listing = run(ROOT, ["rules"]).stdout;
  expect(rules.filter(({ id }: { id: string }) => !listing.includes(id))).toEqual([]);
  expect(run(ROOT, ["explain", "numeric-values"]).stdout).toMatch(/Fails:[^]*gpu: "2"[^]*Passes:[^]*gpu: 2/);
});

test("init writes a config that works, and overwrites nothing", () => {
  const cwd = project(GOOD);
  expect([run(cwd, ["init"]).status, run(cwd).status]).toEqual([0, 0]);
  const kept = project({ ".resource-lint.yaml": "# mine\n" });
  expect([run(kept, ["init"]).status, read(kept, ".resource-lint.yaml")]).toEqual([2, "# mine\n"]);
});

test.each([
  ['{"requests": [{"resources": {"gpu": 1}},]}', "no request could be read"],
  ['{"requests": []}', "there are no requests"],
])("the summary of %s says that %s", (text, words) => {
  expect(run(project({ "jobs.json": text }), ["jobs.json"]).stdout).toContain(`Placement was not checked: ${words}.`);
});
