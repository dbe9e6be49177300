import { describe, expect, test } from "vitest";
import { fix, format, lint, simulate } from "../src/index.js";
import { lintFiles, lintText, project, read, ROOT, rulesOf, run } from "./support/project.js";

const FILES = {
  "workers.yaml": "workers:\n  - {name: a100, replicas: 3, resources: {gpu: 4, memory_gb: 128}}\n",
  "jobs.json": { requests: [{ name: "own", resources: { gpu: 16 } }] },
};
const daskLayout = "root";

describe("--request", () => {
  test("replaces the project's requests, in every way of writing one", async () => {
    const requests = ["gpu=4, memory_gb=64", '{"gpu": 2}', { name: "x", resources: { gpu: 1 } }, "memory=64Gi"];
    const result = await lintFiles(FILES, { requests, daskLayout });
    expect([rulesOf(result), result.requests.map(({ capacity }) => capacity)]).toEqual([[], [3, 6, 12, 6]]);
    expect(await format(result, "text")).toMatch(/^gpu=4, memory_gb=64 fits pool "a100", 3 copies at once\.\n/);
  });

  test("says why not, and fails", () => {
    const { status, stdout } = run(project(FILES), ["--request", "gpu=8", "--dask-layout", "root"]);
    expect([status, stdout.split("\n")[0]]).toEqual([1, expect.stringMatching(/does not fit.*"a100" has 4: 4 short/)]);
  });

  test.each([
    ["kubectl-get.json", "kubernetes", 4],
    ["ray-nodes.json", "ray", 2],
    ["spark-master.json", "spark", 2],
  ])("takes the engine of %s, and its name for a GPU", async (name, engine, capacity) => {
    const text = read(ROOT, `fixtures/printouts/${name}`);
    const result = await lintText("<stdin>", text, { requests: ["gpu=1", "gpu=64"] });
    expect(result.requests).toMatchObject([{ engine, capacity }, { verdict: "infeasible" }]);
    expect(rulesOf(result)).toContain("unplaceable");
  });

  test("takes a Slurm partition for all its pools, and a bare map with its pool", async () => {
    const site =
      "NodeName=a CPUs=8\nNodeName=b CPUs=4\nPartitionName=p Nodes=a,b Default=YES\nPartitionName=q Nodes=b\n";
    const { requests } = await lintText("slurm.conf", site, { requests: ["cpu=2,pool=p", { cpu: 2, pool: "q" }] });
    expect(requests.map(({ capacity }) => capacity)).toEqual([6, 2]);
  });

  test("is answered for each cluster, and not on the workers of tests", async () => {
    const { requests } = await lint({ cwd: `${ROOT}/fixtures/examples/monorepo`, config: false, requests: ["gpu=4"] });
    const verdicts = requests.map(({ cluster, verdict }) => `${cluster} ${verdict}`);
    expect(verdicts).toEqual(["dev infeasible", "prod feasible", "research feasible"]);
  });

  test("simulate places them together, with their headroom", async () => {
    const requests = ["gpu=4,replicas=2,name=big", "gpu=1"];
    const { placement } = await simulate({ cwd: project(FILES), requests, daskLayout });
    expect(placement.requests).toMatchObject([{ request: "big", placed: 2, headroom: 0 }, { headroom: 3 }]);
  });

  test.each([
    ["gpu", "is not NAME=AMOUNT"],
    ["", "asks for nothing"],
    ["gpu=1,gpu=2", "is given twice"],
    ["gpu=many", "must be a number"],
    ["gpu=-1", "gpu"],
    ["gpu=1,engine=hadoop", '"engine" must be'],
    ['{"gpu": 1', "bracket"],
  ])("refuses %j", async (text, message) => {
    await expect(lintFiles(FILES, { requests: [text] })).rejects.toThrow(message);
  });

  test("needs workers, and fixes nothing", async () => {
    const requests = ["gpu=1"];
    await expect(lint({ cwd: project({ "jobs.json": FILES["jobs.json"] }), requests })).rejects.toThrow("worker file");
    await expect(fix({ cwd: project(FILES), requests })).rejects.toThrow("only asks");
  });
});

test("findings with one cause are one with its places, unless the report is verbose", async () => {
  const jobs = Array.from({ length: 9 }, (_, at) => [`jobs/${at}.json`, { name: `j${at}`, resources: { GPU: 1 } }]);
  const result = await lintFiles(
    { "workers.yaml": FILES["workers.yaml"], ...Object.fromEntries(jobs) },
    { daskLayout },
  );
  for (const name of ["text", "markdown"] as const) {
    const [short, long] = [await format(result, name), await format(result, name, { verbose: true })];
    expect([short, long].map((text) => text.match(/unplaceable/g)?.length)).toEqual([1, 9]);
    expect(short).not.toMatch(/&#(60|96);/);
    expect(short).toMatch(/jobs\/1\.json:4:5 "j1"[^]*4 more; --verbose lists them/);
  }
});
