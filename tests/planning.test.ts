import { join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { plantedFleet } from "../bench/fleets.js";
import { formatSimulation, simulate } from "../src/index.js";
import { totalReplicas } from "../src/model/assignment.js";
import { displayWidth } from "../src/report/terminal.js";
import { put, repository } from "./support/git.js";
import { project, read, ROOT, run } from "./support/project.js";

const FLEET = join(ROOT, "fixtures/examples/npu-fleet");
const fleet = (options = {}) => simulate({ cwd: FLEET, config: false, ...options });
const fixture = (name) => simulate({ cwd: join(ROOT, "fixtures/planning", name), config: false, daskLayout: "root" });
const worker = (replicas, gpu = 2, rest = "") => `replicas: ${replicas}\nresources: {gpu: ${gpu}}\n${rest}`;
const job = (name, replicas, rest = {}) => JSON.stringify({ name, replicas, resources: { gpu: 1 }, ...rest });
const inAll = (result) => Promise.all(["text", "markdown", "html"].map((name) => formatSimulation(result, name)));

async function expectValid(result) {
  const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(read(ROOT, "schemas/report.schema.json")));
  validate(JSON.parse(await formatSimulation(result, "json")));
  expect(validate.errors).toBeNull();
}

describe("packing", () => {
  test.each(["fleet-dask", "fleet-npu"])("%s fits", async (name) => {
    expect((await fixture(name)).placement.verdict).toBe("feasible");
  });

  test.each([false, true])("a planted fleet fits at its full load, with cards: %s", async (cards) => {
    const { placement } = await simulate({ cwd: project(plantedFleet({ workers: 100, kinds: 40, tries: 8, cards })) });
    expect(placement).toMatchObject({ verdict: "feasible", firstComeFits: false });
    expect(placement.firstComeWaiting).not.toEqual([]);
  });

  test("no more is left over than must be", async () => {
    const { unplaced, leastUnplaced } = (await fixture("leftover-overstated")).placement;
    expect([totalReplicas(unplaced), leastUnplaced]).toEqual([1, 1]);
  });

  test("a count that is not proved has its bound beside it", async () => {
    const result = await fixture("remedy-drop-driver");
    const text = await formatSimulation({ ...result, placement: { ...result.placement, leastUnplaced: 0 } }, "text");
    expect(text.replaceAll("\n", " ")).toContain("in the fullest placement found, and at least 0 in any");
  });

  test("twice the capacity of 2,100 pools is a shortage in total", async () => {
    const pools = Array.from({ length: 2100 }, (_, at) => ({ name: `n${at}`, resources: { gpu: 8, disk: 100 + at } }));
    const requests = Array.from({ length: 30 }, (_, at) => ({
      replicas: 1120,
      resources: { gpu: 1, disk: 1 + at / 8 },
    }));
    const result = await simulate({
      cwd: project({ "workers.yaml": `workers: ${JSON.stringify(pools)}`, "jobs.json": { requests } }),
    });
    expect(result.placement).toMatchObject({ verdict: "infeasible", leastUnplaced: 16_800 });
    expect(new Set(result.placement.unplaced.map(({ cause }) => cause))).toEqual(new Set(["total"]));
    expect(result.findings).toMatchObject([{ rule: "over-capacity" }]);
  });
});

describe("remedies", () => {
  test("a maximum that the autoscaler never asks for is not raised", async () => {
    const { remedies } = (await fixture("remedy-adapt-max")).placement;
    expect(remedies.join()).not.toContain("adapt.maximum");
    expect(remedies).toContain("raise gpu to 3 on each worker of pool gpu (saves 40m: the last work ends at 20m)");
  });

  test("a Spark job keeps its driver, and gets fewer or smaller executors", async () => {
    const { remedies } = (await fixture("remedy-drop-driver")).placement;
    expect(remedies.join()).not.toContain("driver");
    expect(remedies).toContain("lower the executors of etl.py to 1");
  });

  test("work that all runs in turn is not shown as a failure", async () => {
    const text = await formatSimulation(await fixture("remedy-adapt-max"), "text", { color: true });
    expect(text).not.toMatch(/✗|Left over|\[31m/);
  });
});

describe("the questions", () => {
  test.each([
    [["--lose", "1"], 0],
    [["--lose", "2"], 1],
    [["--scale", "2"], 1],
    [["--scale", "2", "--replicas", "b3=4"], 0],
    [["--scale", "2", "--plan"], 0],
    [["--lose", "2", "--plan"], 0],
  ])("%j exits with %i", (flags, status) => expect(run(FLEET, ["simulate", ...flags]).status).toBe(status));

  test.each([
    [["--lose", "-1"], "whole number of 0 or more"],
    [["--scale", "0"], "above 0"],
    [["--replicas", "train"], "NAME=N"],
    [["--replicas", "trian=2"], 'did you mean "train"?'],
    [["--replicas", "pool:b5=2"], 'did you mean "b3"?'],
    [["--hedroom"], "--headroom"],
  ])("%j is refused", (flags, message) => {
    expect(run(FLEET, ["simulate", ...flags])).toEqual({
      status: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });

  test.each([{ lose: -1 }, { lose: 0.5 }, { scale: NaN }, { replicas: { train: -1 } }])(
    "the library refuses %o",
    (options) => expect(fleet(options)).rejects.toThrow("must be"),
  );

  test("a name that is both a pool's and a request's must say which", async () => {
    const cwd = project({ "gpu.yaml": worker(1), "job.json": job("gpu", 4) });
    await expect(simulate({ cwd, replicas: { gpu: 2 } })).rejects.toThrow('write "pool:gpu" or "request:gpu"');
    expect((await simulate({ cwd, replicas: { "pool:gpu": 2 } })).placement.verdict).toBe("feasible");
  });

  test("a pool and its pods change together", async () => {
    const cwd = join(ROOT, "fixtures/examples/kubernetes/one-pod-per-node");
    const { pools, placement } = await simulate({ cwd, config: false, replicas: { workers: 2 } });
    expect([pools.find(({ name }) => name === "workers").replicas, placement.verdict]).toEqual([2, "feasible"]);
  });

  test("pods that no request runs on are load, and the plan is for their nodes", async () => {
    const cwd = join(ROOT, "fixtures/examples/kubernetes/one-pod-per-node");
    const { plan } = await simulate({ cwd, config: false, plan: true });
    expect([plan.cost, plan.pools.map(({ pool }) => pool)]).toEqual([4, ["node-a", "node-b"]]);
  });

  test("a plan takes no workers from requests that it does not place", async () => {
    const { plan } = await simulate({ cwd: join(ROOT, "fixtures/examples/mpas"), config: false, plan: true });
    expect(plan.pools).toEqual([]);
  });

  test("a plan starts from no workers, and keeps within max_replicas", async () => {
    const plan = async (limit) =>
      (await simulate({ cwd: project({ "w.yaml": worker(0, 2, limit), "job.json": job("a", 5) }), plan: true })).plan;
    expect(await plan("cost: 1.5")).toMatchObject({
      verdict: "optimal",
      cost: 4.5,
      pools: [{ pool: "w", workers: 3 }],
    });
    expect(await plan("max_replicas: 2")).toMatchObject({ verdict: "infeasible", cost: null });
  });

  test("every report shows the answers", async () => {
    const result = await fleet({ plan: true, lose: 1, headroom: true, scale: 1.5 });
    await expectValid(result);
    for (const report of await inAll(result)) {
      for (const words of ["1.5 times", "at a cost of 117", "What binds", "3 × train would then wait", "Headroom"])
        expect(report).toContain(words);
    }
    const [text] = await inAll(result);
    expect(text.split("\n").filter((line) => displayWidth(line) > 80)).toEqual([]);
    for (const report of await inAll(await fleet())) expect(report).toContain("16384 MB free");
  });

  test("Spark's executors show their tasks, and how far they can grow", async () => {
    const dynamic = ["enabled=true", "maxExecutors=10", "shuffleTracking.enabled=true"];
    const flags = dynamic.map((setting) => `--conf spark.dynamicAllocation.${setting}`).join(" ");
    const cwd = project({
      "w.yaml": "replicas: 3\nresources: {cpu_cores: 8, memory_gb: 64}\n",
      "submit.sh": `spark-submit --master yarn --executor-cores 4 --num-executors 2 ${flags} etl.py\n`,
    });
    for (const report of await inAll(await simulate({ cwd })))
      expect(report).toMatch(/4 tasks per executor[^]*can grow to 6 executors, short of its maximum of 10/);
  });

  test("pools that state no sizes leave the headroom unknown", async () => {
    const cwd = project({
      "w.yaml": worker(1),
      "submit.sh": "spark-submit --master yarn --num-executors 2 --executor-cores 4 etl.py\n",
    });
    const { requests } = (await simulate({ cwd, headroom: true })).placement;
    expect(requests).toMatchObject([{ placed: 2, headroom: null, headroomExact: false }]);
  });

  test("the steps of a long run are told", async () => {
    const activities = new Set();
    await fleet({ plan: true, lose: 2, headroom: true, onStep: ({ activity }) => activities.add(activity) });
    expect([...activities]).toEqual(expect.arrayContaining(["Placing 5 requests", "Trying loss", "Planning"]));
  });
});

describe("clusters", () => {
  const cwd = () => project({ "dev/w.yaml": worker(1), "prod/w.yaml": worker(4), "job.json": job("a", 3) });

  test("each row says which cluster it is about", async () => {
    const result = await simulate({ cwd: cwd(), plan: true, lose: 1 });
    await expectValid(result);
    expect(result.plan.pools).toMatchObject(["dev", "prod"].map((cluster) => ({ cluster, workers: 3 })));
    expect(result.placement.resilience).toMatchObject({ verdict: "infeasible", cluster: "dev" });
    const [text] = await inAll(result);
    for (const words of ["a [dev]", "w [prod]", "in cluster prod: the heaviest loss"]) expect(text).toContain(words);
  });

  test("--cluster leaves the others out", () => {
    const [dev, prod] = ["dev", "prod"].map((name) => run(cwd(), ["simulate", "--cluster", name]));
    expect([dev.status, prod.status]).toEqual([1, 0]);
    expect(prod.stdout).toContain("in cluster prod");
    expect(prod.stdout).not.toContain("dev");
  });
});

describe("--base", () => {
  function changed(before, after) {
    const cwd = repository(before);
    put(cwd, after);
    return cwd;
  }
  const short = { "w.yaml": worker(2), "job.json": job("a", 6) };
  const roomy = { "w.yaml": worker(3), "job.json": job("a", 4) };

  test.each([
    ["an old shortage", short, {}, [], 0],
    ["a smaller shortage", short, { "job.json": job("a", 5) }, [], 0],
    ["a larger shortage", short, { "w.yaml": worker(1) }, [], 1],
    ["a new shortage", roomy, { "new.json": job("b", 3) }, [], 1],
    ["a shortage in a new project", {}, short, [], 1],
    ["work that now waits its turn", roomy, { "job.json": job("a", 9, { duration: 5 }) }, [], 0],
    ["a loss that is no longer survived", roomy, { "w.yaml": worker(2) }, ["--lose", "1"], 1],
    ["a loss that never was", short, {}, ["--lose", "1"], 0],
    ["a plan that is lost", short, { "w.yaml": worker(2, 2, "max_replicas: 2") }, ["--plan"], 1],
    ["a plan that costs more", roomy, short, ["--plan"], 0],
  ])("%s", (_, before, after, flags, status) => {
    const ran = run(changed(before, after), ["simulate", "--base", "HEAD", "--quiet", ...flags]);
    expect([ran.status, ran.stdout.includes("Worse than the base")]).toEqual([status, status === 1]);
  });

  test("every report opens with what changed", async () => {
    const result = await simulate({ cwd: changed(short, { "w.yaml": worker(1) }), base: "HEAD" });
    await expectValid(result);
    expect(result.sinceBase).toMatchObject({ worse: true, requests: [{ request: "a", before: 2, after: 4 }] });
    for (const report of await inAll(result))
      expect(report).toMatch(/4 replicas are left over, up from 2[^]*2 → 4[^]*4 copies → 2[^]*Infeasible/);
  });

  test("a gain in one cluster makes up for no loss in another", async () => {
    const before = { "dev/w.yaml": worker(1), "prod/w.yaml": worker(2), "job.json": job("a", 4) };
    const cwd = changed(before, { "dev/w.yaml": worker(2), "prod/w.yaml": worker(1) });
    const worse = async (cluster) => (await simulate({ cwd, base: "HEAD", cluster })).sinceBase.worse;
    expect([await worse(undefined), await worse("dev"), await worse("prod")]).toEqual([true, false, true]);
  });

  test("a request file that was broken at the base too is still no fit", async () => {
    const cwd = repository({ ...roomy, "requests.json": '{"requests": [' });
    expect((await simulate({ cwd, base: "HEAD" })).placement.verdict).toBe("unknown");
  });
});

describe("a plan invents no price", () => {
  const pool = (name: string, cost = "") => `name: ${name}\n${cost}\nresources: {gpu: 2}\n`;
  const JOB = '{"name": "train", "replicas": 4, "resources": {"gpu": 1}}';

  test("with no cost at all, it counts workers", () => {
    const cwd = project({ "workers/a.yaml": pool("a"), "jobs/train.json": JOB });
    for (const format of ["text", "markdown", "html"]) {
      const { status, stdout } = run(cwd, ["simulate", "--plan", "--format", format]);
      expect([status, stdout]).toEqual([0, expect.stringContaining("the plan counts workers")]);
      expect(stdout).not.toMatch(/Cost|cost of|costs less/);
    }
  });

  test("a cluster without costs is not added to one with them", async () => {
    const cwd = project({ "prod/w.yaml": pool("a", "cost: 5"), "dev/w.yaml": pool("b"), "jobs/train.json": JOB });
    expect((await simulate({ cwd, plan: true })).plan).toMatchObject({
      verdict: "unknown",
      cost: null,
      todayCost: null,
      unpriced: [{ pool: "b", cluster: "dev" }],
    });
  });
});
