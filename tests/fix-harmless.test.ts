import { execFileSync } from "node:child_process";
import { cpSync, linkSync, readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fix, lint, type LintOptions } from "../src/index.js";
import { allRules } from "../src/run/plugins.js";
import { project, read, ROOT, run } from "./support/project.js";
import { fuzzing } from "./support/spans.js";

const WORKER = { "w.yaml": "resources:\n  local-ssd: 2\n", "r.json": '{"name":"a","resources":{"local-ssd":1}}' };
const RANK = { feasible: 0, unchecked: 1, unknown: 1, infeasible: 2, invalid: 2 };
const CLIENT = 'from dask.distributed import Client\nclient = Client("x")\n';

async function outcome(files: Record<string, string | Uint8Array>, options: LintOptions = {}, cwd = project(files)) {
  const { findings } = await lint({ cwd, ...options });
  const { changes } = await fix({ cwd, unsafe: true, ...options });
  return {
    advertised: findings.some((finding) => finding.fix),
    changed: changes.map(({ path }) => path),
    help: findings.map(({ help }) => help).join("\n"),
    cwd,
  };
}

describe("a rename is not made", () => {
  test.each([
    ["README.md", "Our nodes have a\nlocal-ssd.", "README.md:2"],
    ["Job.java", 'opts.put("local-ssd", 1);', "Job.java:1"],
    ["n.txt", '"a\\nlocal-ssd"', "n.txt:1"],
    ["run.ps1", Buffer.from("\ufeff$r = 'local-ssd'", "utf16le"), "run.ps1:1"],
    ["consts.py", 'SSD = {"local-ssd": 1}', "consts.py:1"],
    ["p.py", `${CLIENT}R = {"local-ssd": 1}\nclient.submit(f, resources=R)\nprint(R["local-ssd"])`, "p.py:5"],
    ["p.py", `${CLIENT}R = {\n  "local-ssd": 1,\n}\nclient.submit(f, resources=R)\nmount(*R)`, "p.py:7"],
    ["p.py", `${CLIENT}N = "local-ssd"\nclient.submit(f, resources={N: 1})\nopen(f"/mnt/{N}")`, "p.py:5"],
    ["s.sh", 'R=local-ssd\nmkdir /mnt/$R\ndask worker x --resources "$R=1"', "s.sh:2"],
    ["s.sh", 'export R="local-ssd=1"\ndask worker x --resources "$R"\nmkdir "/mnt/${R%=*}"', "s.sh:3"],
    ["s.sh", 'for R in local-ssd; do\nmkdir /mnt/$R\ndask worker x --resources "$R=1"\ndone', "s.sh:1"],
    ["w2.yaml", "resources:\n  local-ssd: 1 # resource-lint-disable-line underscore-names", "w2.yaml:2"],
    ["r2.json", '{"ignore": ["underscore-names"], "resources": {"local-ssd": 1}}', "r2.json:1"],
    ["w2.yaml", "workers:\n- resources: &r {local-ssd: 1}\n- resources: *r", "w2.yaml:2"],
  ])("if %s holds %j", async (path, text, where) => {
    const result = await outcome({ ...WORKER, [path]: text });
    expect(result).toMatchObject({ advertised: false, changed: [], help: expect.stringContaining(where) });
  });

  test.each([
    [{ ".gitignore": "local/", "local/run.env": "R=local-ssd" }, {}],
    [{ ".resource-lint.yaml": "ignore: [old]", "old/r.json": WORKER["r.json"] }, {}],
    [{ ".resource-lint.yaml": "overrides: [{files: [r.json], rules: {underscore-names: off}}]" }, {}],
    [{}, { paths: ["w.yaml"] }],
    [{ "a/w.yaml": WORKER["w.yaml"] }, { paths: ["a"] }],
    [{ "env.sh": 'R=local-ssd\ndask worker x --resources "$R=1"', "mount.sh": ". ./env.sh\nmkdir $R" }, {}],
  ])("beside %j with %j", async (files, options) => {
    expect(await outcome({ ...WORKER, ...files }, options)).toMatchObject({ advertised: false, changed: [] });
  });

  test.each(['f"GPU{i}"', '"GPU%d" % i', '"GPU" + str(i)'])("of a numbered name that %s may make", async (name) => {
    const files = { "w.yaml": "resources: {GPU0: 1}", "p.py": `${CLIENT}client.submit(f, resources={${name}: 1})` };
    expect(await outcome(files)).toMatchObject({ changed: [], help: expect.stringContaining("p.py:3") });
  });

  test("from one folder of a checkout, if another holds the name", async () => {
    const root = project({ "deploy/w.yaml": WORKER["w.yaml"], "src/job.scala": '"local-ssd"' });
    execFileSync("git", ["init", "-q"], { cwd: root });
    expect(await outcome({}, {}, join(root, "deploy"))).toMatchObject({ advertised: false, changed: [] });
  });
});

test.each([
  ["p.py", `${CLIENT}f = client.submit(\n  g,\n  resources={"local-ssd": 1},\n)\nprint(f)`],
  ["p.py", `${CLIENT}f = client.submit(g, resources={"local-ssd": 1})\nprint(f)`],
  ["p.py", `${CLIENT}R = {"local-ssd": 1}\nclient.submit(f, resources=R)\nclient.map(f, [], resources=R)`],
  ["s.sh", 'R=local-ssd\ndask worker x --resources "gpu=1 $R=1"'],
  ["s.sh", "N=2\ndask worker x --nworkers $N --resources local-ssd=1\necho $N"],
  ["s.sh", "OMP=2 dask worker x --resources local-ssd=1\necho $OMP"],
])("a rename reaches %s: %j", async (path, text) => {
  const { changed, cwd } = await outcome({ ...WORKER, [path]: text, "notes.md": "nonlocal-ssds" });
  expect([changed.length, read(cwd, path)]).toEqual([3, text.replace("local-ssd", "local_ssd")]);
});

test.each([
  [
    "d.yaml",
    "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: w}\nspec:\n  template:\n    spec:\n      containers:\n" +
      "        - name: w\n          args: [dask, worker, --nthreads, &n 2]\n  replicas: *n\n",
  ],
  ["w.yaml", 'x-r: &r\n  gpu: "2"\nresources: *r\n'],
  ["dask.yaml", "distributed:\n  worker:\n    daemon: false\nx-n: &n 2\nresources:\n  gpu: *n\n"],
  ["dask.yaml", "resources:\n  gpu: &n 2\nx-n: *n\ndistributed:\n  worker:\n    daemon: false\n"],
])("no fix is offered or made across an alias in %s", async (path, text) => {
  const result = await outcome({ [path]: text });
  expect(result).toMatchObject({ advertised: false, changed: [], help: expect.stringMatching(/./) });
});

describe("the gate", () => {
  const pod = (name: string, value: number): string =>
    `apiVersion: v1\nkind: Pod\nmetadata: {name: ${name}}\nspec:\n  containers:\n  - name: w\n    image: dask\n` +
    `    args: [dask, worker, s:1]\n    env:\n    - name: PORT\n      value: ${value}\n`;

  test("keeps the fixes of a file that work, beside one whose quotes the shell would remove", async () => {
    const text = `echo "${pod("a", 1)}" | kubectl apply -f -\necho '${pod("b", 2)}' | kubectl apply -f -\n`;
    const cwd = project({ "d.sh": text });
    expect((await lint({ cwd })).findings.map((finding) => finding.fix !== null)).toEqual([false, true]);
    await fix({ cwd });
    expect(read(cwd, "d.sh")).toBe(text.replace("value: 2", 'value: "2"'));
  });

  test("singles out a fix that would break the layer around it", async () => {
    const script = (name: string, value: number): string => `kubectl apply -f - <<EOF\n${pod(name, value)}EOF\n`;
    const quoted = [1, 2, 3].map((value) => `  - '${script(`p${value}`, value).replaceAll("\n", "\n\n    ")}'\n`);
    const block = `  - |\n${script("good", 5).replace(/^(?=.)/gm, "    ")}`;
    const text = `j:\n  script:\n${block}  - ${JSON.stringify(script("bad", 4))}\n${quoted.join("")}`;
    const cwd = project({ ".gitlab-ci.yml": text });
    const { result } = await fix({ cwd });
    expect(read(cwd, ".gitlab-ci.yml")).toContain('value: "5"');
    expect(read(cwd, ".gitlab-ci.yml")).toContain(JSON.stringify(script("bad", 4)));
    expect(result.findings.map(({ rule }) => rule)).not.toContain("syntax");
  });

  test("holds even if the rule for syntax is off", async () => {
    const text = `j:\n  script:\n  - ${JSON.stringify(`kubectl apply -f - <<EOF\n${pod("a", 1)}EOF\n`)}\n`;
    const result = await outcome({ ".gitlab-ci.yml": text }, { rules: { syntax: "off" } });
    expect(result).toMatchObject({ advertised: false, changed: [], help: 'write "1"' });
  });
});

test("splitting a hard link is said", () => {
  const cwd = project({ "w.yaml": 'resources:\n  gpu: "2"\n' });
  linkSync(join(cwd, "w.yaml"), join(cwd, "w.bak"));
  expect(run(cwd, ["--fix", "--format", "json"]).stderr).toContain("fixing w.yaml splits a hard link");
});

test("no fix worsens a verdict, leaves half a rename, or is offered and not made", async () => {
  const name = fc.constantFrom("gpu", "GPU", "local-ssd", "local_ssd", "Big-Mem");
  const amount = fc.constantFrom("1", "2", "4", "4", '"2"');
  const file = fc.constantFrom<(name: string, amount: string, n: number) => [string, string]>(
    (key, value, n) => [`w${n}.yaml`, `resources:\n  ${key}: ${value}\n`],
    (key, value, n) => [`w${n}.yaml`, `x-a: &a {${key}: ${value}}\nresources: *a\n`],
    (key, value, n) => [`w${n}.yaml`, `resources:\n  ${key}: ${value} # resource-lint-disable-line\n`],
    (key, value, n) => [`d${n}/dask.yaml`, `distributed:\n  worker:\n    resources:\n      ${key}: ${value}\n`],
    (key, value, n) => [`s${n}.sh`, `R=${key}\ndask worker x --resources "$R="${value}\n`],
    (key, value, n) => [`r${n}.json`, `{"resources": {"${key}": ${value}}}`],
    (key, value, n) => [`r${n}.json`, `{"executor": {"cores": 1, "resources": {"${key}": ${value}}}}`],
    (key, value, n) => [`p${n}.py`, `${CLIENT}client.submit(f, resources={"${key}": ${value}})\n`],
    (key, value, n) => [`p${n}.py`, `${CLIENT}r = {}\nr["${key}"] = ${value}\nclient.submit(f, resources=r)\n`],
    (key, _, n) => [`n${n}.md`, `Ask for ${key}.`],
  );
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(file, name, amount), { minLength: 2, maxLength: 5 }), async (parts) => {
      const files = Object.fromEntries(parts.map(([make, key, value], n) => make(key, value, n)));
      const cwd = project(files);
      const options = { cwd, allowEmpty: true };
      const before = await lint(options);
      const { result: after, changes } = await fix({ ...options, unsafe: true });
      expect(changes.length > 0).toBe(before.findings.some((finding) => finding.fix));
      expect(after.findings.filter((finding) => finding.fix)).toEqual([]);
      for (const [index, { verdict }] of before.requests.entries())
        expect(RANK[after.requests[index]!.verdict]).toBeLessThanOrEqual(RANK[verdict]);
      for (const old of ["GPU", "local-ssd", "Big-Mem"]) {
        const holding = Object.keys(files).filter((path) => files[path]!.includes(old));
        expect([[], holding]).toContainEqual(holding.filter((path) => read(cwd, path).includes(old)));
      }
    }),
    fuzzing(50),
  );
});

test("every rule's own fix cures its finding, adds no error and worsens no verdict", { timeout: 0 }, async () => {
  const folders = readdirSync(join(ROOT, "fixtures/rules"), { recursive: true, encoding: "utf8" });
  const fixable = new Set((await allRules()).filter((rule) => rule.fixable).map(({ id }) => id));
  let fixed = 0;
  for (const folder of folders.filter((path) => fixable.has(/^([\w-]+)[\\/]fail[\w-]*$/.exec(path)?.[1] ?? ""))) {
    const cwd = project();
    cpSync(join(ROOT, "fixtures/rules", folder), cwd, { recursive: true });
    const before = await lint({ cwd, allowEmpty: true });
    if (!before.findings.some((finding) => finding.fix)) continue;
    const { result: after } = await fix({ cwd, unsafe: true });
    const known = new Set(before.findings.map(({ rule }) => rule));
    const left = after.findings.filter(({ fix, rule, severity }) => fix ?? (severity === "error" && !known.has(rule)));
    expect(left, folder).toEqual([]);
    for (const [index, { verdict }] of before.requests.entries())
      expect(RANK[after.requests[index]!.verdict], folder).toBeLessThanOrEqual(RANK[verdict]);
    fixed++;
  }
  expect(fixed).toBeGreaterThan(10);
});

test("brings no quotes into JSON whose own quotes the shell escapes", () => {
  const body = '{"file": "a.py", "executorMemory": 4096}';
  const post = (data: string) => `curl -X POST -d ${data} http://livy:8998/batches\n`;
  const cwd = project({ "run.sh": post(JSON.stringify(body)) + post(`'${body}'`) });
  run(cwd, ["--fix", "--unsafe-fixes"]);
  expect(read(cwd, "run.sh")).toBe(post(JSON.stringify(body)) + post(`'${body.replace("4096", '"4096m"')}'`));
});
