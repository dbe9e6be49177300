import { mkdirSync, readdirSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { fix, format, lint } from "../src/index.js";
import { lineHasher } from "../src/report/sarif.js";
import { git, put, repository } from "./support/git.js";
import { project, read, rulesOf, run } from "./support/project.js";

const worker = (gpu: number | string) => `replicas: 2\nresources:\n  gpu: ${gpu}\n`;
const job = (name: string, gpu: number) => `{\n  "name": "${name}",\n  "resources": {"gpu": ${gpu}}\n}\n`;
const paths = async (cwd: string, options = {}) => (await lint({ cwd, ...options })).files.map(({ path }) => path);

describe("the files of a checkout", () => {
  test("a tracked file is read even if .gitignore matches it", async () => {
    const cwd = repository({
      ".gitignore": "*.conf\nout/\n",
      "spark-defaults.conf": "spark.executor.memory 100m\n",
      "out/w.yaml": worker(1),
    });
    put(cwd, { "other.conf": "spark.executor.memory 100m\n", "out/new.yaml": worker(1) });
    expect(await paths(cwd)).toEqual(["out/w.yaml", "spark-defaults.conf"]);
  });

  test("nested ! rules and .git/info/exclude hold", async () => {
    const cwd = repository({ ".gitignore": "build/\n", "sub/.gitignore": "!build/\n" });
    put(cwd, {
      "sub/build/w.yaml": worker(1),
      "build/w.yaml": worker(1),
      "mine.yaml": worker(1),
      ".git/info/exclude": "mine.yaml\n",
    });
    expect(await paths(cwd)).toEqual(["sub/build/w.yaml"]);
  });

  test("nested ! rules hold outside a checkout too", async () => {
    const cwd = project({ ".gitignore": "build/\n", "sub/.gitignore": "!build/\n", "sub/build/w.yaml": worker(1) });
    expect(await paths(cwd)).toEqual(["sub/build/w.yaml"]);
  });

  test.each(["build", "build/inner"])("the ignored directory %s is read when it is named", async (folder) => {
    const cwd = repository({ ".gitignore": "build/\n" });
    put(cwd, { "build/inner/w.yaml": worker(1) });
    expect(await paths(cwd, { paths: [folder] })).toEqual(["build/inner/w.yaml"]);
  });
});

describe("--tracked", () => {
  test("a scratch job blocks nothing, and a scratch worker hides nothing", async () => {
    const cwd = repository({ "w.yaml": worker(1) });
    put(cwd, { "staged.json": job("staged", 2), "scratch.json": job("scratch", 99), "big.yaml": worker(8) });
    git(cwd, "add", "staged.json");
    const { findings } = await lint({ cwd, tracked: true });
    expect(findings.map(({ rule, path }) => [rule, path])).toEqual([["unplaceable", "staged.json"]]);
  });

  test("an untracked file is not fixed, named or through a link, nor loaded by reference", async () => {
    const cwd = repository({ "w.yaml": worker('"1"'), "go.sh": "spark-submit --properties-file my.conf a.py\n" });
    put(cwd, { "scratch.yaml": worker('"2"'), "my.conf": "spark.executor.memory 1m\n" });
    symlinkSync("scratch.yaml", join(cwd, "link.yaml"));
    git(cwd, "add", "link.yaml");
    const { changes, result } = await fix({ cwd, tracked: true, paths: [".", "scratch.yaml"] });
    expect([changes.map(({ path }) => path), result.findings]).toEqual([["w.yaml"], []]);
    expect(read(cwd, "scratch.yaml")).toBe(worker('"2"'));
    expect(result.notes.join()).toContain("git does not track it");
  });

  test("it needs a repository", () => {
    expect(run(project({ "w.yaml": worker(1) }), ["--tracked"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("git repository"),
    });
  });
});

describe("--base", () => {
  const FILES = {
    "workers/a100.yaml": worker(4),
    "jobs/train.json": job("train", 1),
    "jobs/big.json": job("big", 4),
    "jobs/old.json": '{"resources": {"gpu": 9}}\n',
  };

  test("a job stranded by a change elsewhere is new, and capacities that moved are listed", async () => {
    const cwd = repository(FILES);
    put(cwd, { "workers/a100.yaml": worker(1) });
    const result = await lint({ cwd, base: "HEAD" });
    expect(result.findings.map(({ rule, path }) => [rule, path])).toEqual([["unplaceable", "jobs/big.json"]]);
    expect(result.base).toMatchObject({ existing: 1, cured: 0 });
    expect(result.changes?.at(-1)).toEqual({
      request: "train",
      path: "jobs/train.json",
      cluster: null,
      before: { verdict: "feasible", capacity: 8 },
      after: { verdict: "feasible", capacity: 2 },
    });
    const { status, stdout } = run(cwd, ["--base", "HEAD"]);
    expect([status, stdout]).toEqual([1, expect.stringContaining("train: 8 copies → 2")]);
    expect(await format(result, "markdown")).toMatch(/^## resource-lint\n\nSince .*\n\n### What changed/);
  });

  test.each([true, false])("moved lines and renamed files make nothing new (staged: %s)", async (staged) => {
    const cwd = repository({ ...FILES, "ssd.yaml": "resources:\n  SSD: 1\n  disk: 1\n  disk: 2\n" });
    put(cwd, { "ssd.yaml": "# Fast disks.\r\n\r\nresources:\r\n    SSD: 1 # one\r\n    disk: 1\r\n    disk: 2\r\n" });
    mkdirSync(join(cwd, "batch"));
    renameSync(join(cwd, "jobs/old.json"), join(cwd, "batch/legacy.json"));
    if (staged) git(cwd, "add", ".");
    const result = await lint({ cwd, base: "HEAD" });
    expect([result.findings, result.changes, result.base?.existing, result.base?.cured]).toEqual([[], [], 3, 0]);
    expect(run(cwd, ["--base", "HEAD"])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/No new problems found\.\n$/),
    });
  });

  test("a second fault like an old one is new, and so is a copy of its file", async () => {
    const list = (...names: string[]) => ({ requests: names.map((name) => ({ name, resources: { gpu: 9 } })) });
    const cwd = repository({ "w.yaml": worker(1), "jobs.json": list("a", "b") });
    put(cwd, { "jobs.json": JSON.stringify(list("c", "b"), undefined, 2), "copy.json": JSON.stringify(list("a")) });
    const { findings, base } = await lint({ cwd, base: "HEAD" });
    expect(findings.map(({ path, message }) => `${path} ${/"\w"/.exec(message)}`)).toEqual([
      'copy.json "a"',
      'jobs.json "c"',
    ]);
    expect(base).toMatchObject({ existing: 1, cured: 1 });
  });

  test("it works from a subdirectory, through links, and for a file that is named and was renamed", async () => {
    const cwd = repository(FILES);
    symlinkSync("../workers/a100.yaml", join(cwd, "jobs/pool.yaml"));
    git(cwd, "add", ".");
    git(cwd, "commit", "-qm", "link");
    expect((await lint({ cwd: join(cwd, "jobs"), base: "HEAD" })).base).toMatchObject({ existing: 1, cured: 0 });
    git(cwd, "mv", "jobs/old.json", "jobs/new.json");
    expect((await lint({ cwd, base: "HEAD", paths: ["workers", "jobs/new.json"] })).findings).toEqual([]);
  });

  test("a config that the base lacks makes nothing new, and a deleted worker does", async () => {
    const cwd = repository({ ...FILES, "workers/t4.yaml": worker(1) });
    put(cwd, { ".resource-lint.yaml": "rules: {unplaceable: warning}\n" });
    expect((await lint({ cwd, base: "HEAD" })).findings).toEqual([]);
    rmSync(join(cwd, "workers/a100.yaml"));
    expect(rulesOf(await lint({ cwd, base: "HEAD" }))).toEqual(["unplaceable"]);
  });

  const pools = (...amounts: string[]) => amounts.map((gpu, at) => ({ name: "abc"[at], gpu }));
  test.each([
    ["workers.yaml", '"1"', "workers:\n", ({ name, gpu }) => `- resources:\n    gpu: ${gpu}\n  name: ${name}\n`],
    ["workers.yaml", '"1"', "workers:\n", ({ name, gpu }) => `- description: ${name}\n  resources: {gpu: ${gpu}}\n`],
    ["jobs.yaml", '"1"', "requests:\n", ({ name, gpu }) => `- {name: ${name}, resources: {gpu: ${gpu}}}\n`],
    ["go.sh", "0.5", "", ({ name, gpu }) => `ray start --address ${name}:6379 \\\n  --num-cpus ${gpu}\n`],
  ])(
    "in %s, a fault that goes to another pool or request is new, and one that moves with its own is not (%#)",
    async (path, bad, head, item) => {
      const text = (list) => head + list.map(item).join("");
      const cwd = repository({ [path]: text(pools(bad, "1")) });
      const against = async (list) => {
        put(cwd, { [path]: text(list) });
        const { findings, base } = await lint({ cwd, base: "HEAD" });
        return [findings.length, base?.existing, base?.cured];
      };
      expect(await against(pools("1", bad))).toEqual([1, 0, 1]);
      expect(await against(pools(bad, "1", "1").reverse())).toEqual([0, 1, 0]);
      expect(await against(pools(bad))).toEqual([0, 1, 0]);
    },
  );

  test("a fault in a variable stays old when a command is put above it", async () => {
    const script = "CPUS=0.5\nray start --head --num-cpus $CPUS\n";
    const cwd = repository({ "go.sh": script });
    put(cwd, { "go.sh": `ray start --address a:6379 --num-cpus 1\n${script}` });
    expect((await lint({ cwd, base: "HEAD" })).base).toMatchObject({ existing: 1, cured: 0 });
  });

  test("a fault stays old when its command is edited and another is put above it", async () => {
    const cwd = repository({ "go.sh": "ray start --head --num-cpus 0.5\n" });
    put(cwd, { "go.sh": "ray start --address a:1 --num-cpus 2\nray start --head --port 1 --num-cpus 0.5\n" });
    expect((await lint({ cwd, base: "HEAD" })).base).toMatchObject({ existing: 1, cured: 0 });
  });

  /** The branch `topic` is checked out, and `trunk` has mended its fault since they parted. */
  const diverged = () => {
    const cwd = repository(FILES);
    git(cwd, "checkout", "-qb", "trunk");
    git(cwd, "branch", "topic");
    put(cwd, { "jobs/old.json": job("old", 1) });
    git(cwd, "commit", "-qam", "mend");
    git(cwd, "checkout", "-q", "topic");
    git(cwd, "commit", "-qm", "own", "--allow-empty");
    return cwd;
  };

  test("the base is the merge base, also for simulate and during a merge", async () => {
    const cwd = diverged();
    const commitOf = (name: string) => git(cwd, "rev-parse", name).trim();
    for (const base of ["trunk", "trunk...", "trunk...HEAD"])
      expect(await lint({ cwd, base })).toMatchObject({ findings: [], base: { commit: commitOf("HEAD~") } });
    expect(run(cwd, ["simulate", "--base", "trunk"]).status).toBe(0);
    git(cwd, "merge", "--no-commit", "trunk");
    expect((await lint({ cwd, base: "trunk" })).base?.commit).toBe(commitOf("trunk"));
  });

  test("a shallow clone serves if it has the merge base, and is otherwise refused", () => {
    const cwd = diverged();
    const shallow = () => {
      const clone = project();
      git(clone, "clone", "-q", "--depth=1", "--no-single-branch", `file://${cwd}`, ".");
      return run(clone, ["--base", "origin/trunk"]);
    };
    expect(shallow()).toMatchObject({ status: 2, stderr: expect.stringContaining("fetch-depth: 0") });
    git(cwd, "merge", "-qm", "merge", "trunk");
    expect(shallow().status).toBe(0);
  });

  test("it touches no file", () => {
    const cwd = repository(FILES);
    put(cwd, { "workers/a100.yaml": worker(1) });
    const state = () =>
      readdirSync(cwd, { recursive: true, encoding: "utf8" }).map((path) => [path, statSync(join(cwd, path)).mtimeMs]);
    const before = state();
    expect(run(cwd, ["--base", "HEAD"]).status).toBe(1);
    expect(state()).toEqual(before);
  });

  test("a missing revision, a shallow clone and no repository each get their cure", () => {
    const cwd = repository(FILES);
    git(cwd, "commit", "-qm", "second", "--allow-empty");
    const clone = project();
    git(clone, "clone", "-q", "--depth=1", `file://${cwd}`, ".");
    const cases = [
      [cwd, "nope", "git fetch"],
      [cwd, "HEAD~1..HEAD", "REV..."],
      [cwd, "--output=x", "no revision"],
      [clone, "HEAD~1", "fetch-depth: 0"],
      [project(FILES), "HEAD", "git repository"],
    ] as const;
    for (const [folder, revision, cure] of cases)
      expect(run(folder, [`--base=${revision}`])).toMatchObject({ status: 2, stderr: expect.stringContaining(cure) });
  });
});

describe("GitHub", () => {
  test("annotations have paths from the repository's root, errors first, and say what is not shown", () => {
    const names = Array.from({ length: 12 }, (_, index) => `  A${index}: 1\n`).join("");
    const cwd = repository({ "team/a.yaml": `resources:\n${names}`, "team/b.yaml": worker('"1"') });
    const lines = run(join(cwd, "team"), ["-f", "github"]).stdout.trimEnd().split("\n");
    expect([lines[0], lines.at(-1)]).toEqual([
      expect.stringMatching(/^::error file=team\/b.yaml,/),
      expect.stringMatching(/^::notice .*2 more warnings/),
    ]);
  });

  test("SARIF is the same from the root, from a subfolder and from outside", async () => {
    const cwd = repository({ "team/w.yaml": worker('"1"'), "other/w.yaml": worker('"2"') });
    const sarif = async (from: string) =>
      JSON.parse(await format(await lint({ cwd: join(cwd, from), paths: [cwd] }), "sarif"))
        .runs[0].results.map((one) => JSON.stringify(one))
        .sort();
    const fromRoot = await sarif(".");
    expect(fromRoot.join().match(/"uri":"team\/w.yaml"/g)).toHaveLength(2);
    expect([await sarif("team"), await sarif("..")]).toEqual([fromRoot, fromRoot]);
  });

  test("SARIF has the line hash that code scanning computes", async () => {
    expect([1, 2, 4].map(lineHasher(" a\r\nb\n  \t\tc\n d"))).toEqual([
      "271789c17abda88f:1",
      "54703d4cd895b18:1",
      "a23a3dc5e078b07b:1",
    ]);
    const sarif = JSON.parse(await format(await lint({ cwd: project({ "w.yaml": worker('"1"') }) }), "sarif"));
    expect(sarif.runs[0].results[0].partialFingerprints.primaryLocationLineHash).toBe(lineHasher(worker('"1"'))(3));
  });
});
