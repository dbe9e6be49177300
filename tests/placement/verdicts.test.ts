import { describe, expect, test } from "vitest";
import { simulateClusters } from "../../src/placement/simulate.js";
import { verify } from "../../src/placement/pack/verify.js";
import { supplyOf } from "../../src/model/supply.js";
import { assess, adapt, at, cards, dask, named, other, perfectFit, place, pool } from "./model.js";

const verdictOf = async (pools, requests) => (await place(pools, requests)).verdict;
const npus = (count, rest = {}) => pool("npu", 1, { "NPU/A/count": count, "NPU/A/HBM": 100, ...rest });
const share = (amount) => [[cards({ kind: "share", share: amount })]];
const whole = (count, model?, vendor?) => [[cards({ kind: "whole", count }, model, vendor)]];
const slice = (hbmMB, streams = 1) => [[cards({ kind: "slice", hbmMB, streams })]];
const memory = (amount, upTo?) => [[{ kind: "memory", amount, upTo, at }]];

describe("amounts", () => {
  test("counts stay counts", async () => {
    const { assignments } = await place([pool("p", 1e5, { gpu: 8 })], [dask("a", 8e5, { gpu: 1 })]);
    expect(assignments).toMatchObject([{ request: "a", pool: "p", worker: 0, workers: 1e5, replicas: 8 }]);
  });

  test("a fit that first-come misses is found among many workers, and pointed out", async () => {
    const placement = await place([pool("p", 1e5, { a: 10 })], [dask("s", 2e5, { a: 3 }), dask("l", 1e5, { a: 4 })]);
    expect(placement).toMatchObject({ verdict: "feasible", firstComeFits: false });
    expect(placement.reasons.join()).toContain("first-come");
    expect(placement.assignments).toHaveLength(2);
  });

  test.each([
    [1, [[19, 0.05]], "feasible"],
    [1, [[20, 0.05]], "infeasible"],
    [
      1,
      [
        [10, 0.05],
        [10, 0.05],
      ],
      "infeasible",
    ],
    [
      0.3,
      [
        [1, 0.1],
        [1, 0.2],
      ],
      "infeasible",
    ],
    [
      1,
      [
        [1, 0.9],
        [1, 0.1],
      ],
      "feasible",
    ],
    [
      1,
      [
        [2, 0.25],
        [1, 0.5],
      ],
      "feasible",
    ],
  ])("Dask subtracts in floats: %d takes %j: %s", async (gpu, tasks, verdict) => {
    const requests = tasks.map(([replicas, amount], index) => dask(`r${index}`, replicas, { gpu: amount }));
    expect(await verdictOf([pool("p", 1, { gpu })], requests)).toBe(verdict);
  });

  test("the other engines have a tolerance, and hold no thread", async () => {
    expect(await verdictOf([pool("p", 1, { x: 1 }, { nthreads: 1 })], [other("a", 20, [named({ x: 0.05 })])])).toBe(
      "feasible",
    );
  });

  test("memory by name and by meaning is one supply", async () => {
    const requests = (mb) => [dask("a", 1, { memory_gb: 3 }), other("b", 1, memory(mb))];
    const pools = [pool("p", 1, { memory_gb: 4 })];
    expect([await verdictOf(pools, requests(1024)), await verdictOf(pools, requests(1025))]).toEqual([
      "feasible",
      "infeasible",
    ]);
  });

  test("too many large pieces are proof enough, however many kinds they are", async () => {
    const requests = Array.from({ length: 2100 }, (_, index) => dask(`r${index}`, 1, { a: 340 + (index % 150) }));
    expect(await verdictOf([pool("p", 1000, { a: 1000 })], requests)).toBe("infeasible");
  });

  test("a pool with no maximum holds any number", async () => {
    const placement = await place([pool("p", 0, { gpu: 2 }, { adapt: adapt() })], [dask("a", 1e9, { gpu: 1 })]);
    expect(placement).toMatchObject({ verdict: "feasible", usage: [{ workers: null, busyWorkers: 5e8 }] });
  });
});

describe("cards", () => {
  test.each([
    ["shares do not pool across cards", 2, [[3, share(0.6)]], "infeasible"],
    [
      "shares that first fit lays out badly",
      2,
      [
        [2, share(0.4)],
        [4, share(0.3)],
      ],
      "feasible",
    ],
    [
      "a whole card is not shared",
      2,
      [
        [1, whole(2)],
        [1, share(0.1)],
      ],
      "infeasible",
    ],
    [
      "slices share by HBM",
      1,
      [
        [1, slice(60)],
        [1, slice(40)],
      ],
      "feasible",
    ],
    [
      "a share takes HBM from a slice",
      1,
      [
        [1, slice(60)],
        [1, share(0.5)],
      ],
      "infeasible",
    ],
    [
      "several streams take the card",
      1,
      [
        [1, slice(10, 2)],
        [1, slice(10)],
      ],
      "infeasible",
    ],
    [
      "a card has 110 streams",
      1,
      [
        [100, slice(0.1)],
        [11, slice(0.2)],
      ],
      "infeasible",
    ],
  ])("%s", async (_, count, asks, verdict) => {
    const requests = asks.map(([replicas, bundles], index) => other(`r${index}`, replicas, bundles));
    expect(await verdictOf([npus(count)], requests)).toBe(verdict);
  });

  test("a request that any model suits leaves the named model to the one that needs it", async () => {
    const { assignments } = await place(
      [npus(2, { "NPU/B/count": 2 })],
      [other("any", 1, whole(2)), other("a", 1, whole(2, "A"))],
    );
    expect(assignments.map((row) => row.cards)).toEqual([
      [2, 3],
      [0, 1],
    ]);
  });

  test.each([[{ gpu: 2 }], [{ gpu: 2, "GPU/A100/count": 2 }]])(
    "a gpu by name and as a card is one supply: %j",
    async (resources) => {
      const requests = (count) => [dask("a", 1, { gpu: 1 }), other("b", 1, whole(count, undefined, "GPU"))];
      const pools = [pool("p", 1, resources)];
      expect([await verdictOf(pools, requests(1)), await verdictOf(pools, requests(2))]).toEqual([
        "feasible",
        "infeasible",
      ]);
    },
  );
});

describe("strategies", () => {
  const pools = [pool("p", 3, { a: 4 })];
  const workersOf = async (requests) => (await place(pools, requests)).requests.at(-1).where[0].ranges;

  test("SPREAD and PACK are followed where they can be", async () => {
    expect(await workersOf([dask("s", 3, { a: 1 }, { strategy: "SPREAD" })])).toEqual([[0, 2]]);
    expect(await workersOf([dask("x", 1, { a: 2 }), dask("p", 3, { a: 1 }, { strategy: "PACK" })])).toEqual([[1, 1]]);
  });

  test("a gang is placed whole or not at all", async () => {
    const { unplaced } = await place(pools, [dask("x", 10, { a: 1 }), dask("g", 3, { a: 4 }, { gang: true })]);
    expect(unplaced).toMatchObject([{ request: "g", replicas: 3 }]);
  });

  test("a group's capacity is exact on a huge pool, and unbounded on one with no maximum", async () => {
    const group = other("g", 1, [named({ a: 3 }), named({ a: 3 }), named({ a: 4 })]);
    const capacityOn = async (one) => (await assess([group], [one]))[0].capacity;
    expect(await capacityOn(pool("p", 1e5, { a: 10 }))).toBe(1e5);
    expect(await capacityOn(pool("p", 0, { a: 10 }, { adapt: adapt() }))).toBe(Infinity);
  });
});

describe("what is unknown proves nothing", () => {
  const two = [dask("a", 1, { gpu: 1 }), dask("b", 1, { gpu: 1 })];
  const one = pool("p", 1, { gpu: 1 });

  test.each([
    ["a script's launch", [{ ...one, count: "per-launch" }], two],
    ["an unknown count", [{ ...one, count: "unknown" }], two],
    ["unknown threads", [pool("p", 1, { gpu: 2 }, { nthreads: "unknown" })], two],
    ["an unknown amount on another pool", [one, pool("q", 1, { gpu: "unknown" })], two],
    ["an unreadable pool", [one, pool("q", 1, {}, { unknownResources: "a template" })], two],
    ["independent requests", [one], two.map((request) => ({ ...request, independent: true }))],
    [
      "a size that may be smaller",
      [pool("p", 1, { memory: 10 })],
      [other("a", 1, memory(5, 6)), other("b", 1, memory(5))],
    ],
    ["an invalid request", [one], [dask("a", 1, {}, { settled: { verdict: "invalid", reasons: ["bad"] } })]],
    [
      "cards whose HBM is not stated",
      [npus(1, { "NPU/B/count": 1, x: 1, y: 1 })],
      ["x", "y"].map((name) => other(name, 1, [[...slice(80)[0], ...named({ [name]: 1 })]])),
    ],
    ["no pool", [], two],
  ])("%s", async (_, pools, requests) => {
    const placement = await place(pools, requests);
    expect(placement.verdict).toBe("unknown");
    expect(placement.reasons).not.toEqual([]);
    expect(placement.unplaced).not.toEqual([]);
  });

  test("but what is known can still be proof enough", async () => {
    expect(await verdictOf([{ ...one, nthreads: "unknown" }], two)).toBe("infeasible");
    expect(await verdictOf([one, pool("q", 1, { ssd: 1 }, { count: "unknown" })], two)).toBe("infeasible");
  });

  test("a search that runs out of steps says so, and says the same each time", async () => {
    const hard = perfectFit(1, 700, 3, { a: 1000, b: 1000 });
    const first = await place(hard.pools, hard.requests);
    expect(first.verdict).toBe("unknown");
    expect(first.reasons.join()).toContain("ran out of steps");
    const { pools, requests } = perfectFit(2, 6, 4, { a: 64, b: 256 });
    expect(await place(pools, requests)).toEqual(await place(pools, requests));
  });

  test("an engine's own caps hold", async () => {
    const roomy = [pool("p", 2, { a: 10 })];
    const capped = await place(roomy, [dask("a", 3, { a: 1 }, { mostCopies: 2 })]);
    expect(capped).toMatchObject({ verdict: "infeasible", unplaced: [{ replicas: 1, cause: "request" }] });
    const lone = { ...other("a", 3, []), tasks: [{ at, needs: named({ a: 1 }), mostPerWorker: 1 }] };
    expect((await place(roomy, [lone])).unplaced[0].reasons).toEqual(["a worker runs at most 1 copy of it"]);
  });
});

describe("explanations and remedies", () => {
  test("a shortage in total", async () => {
    const { unplaced, remedies } = await place([pool("a100", 2, { gpu: 2 })], [dask("train", 7, { gpu: 1 })]);
    expect(unplaced).toMatchObject([
      { replicas: 3, cause: "total", reasons: ['the requests need 7 "gpu" in total, and pool "a100" has 4'] },
    ]);
    expect(remedies).toEqual([
      "add 2 workers to pool a100",
      "raise gpu to 4 on each worker of pool a100",
      "lower the replicas of train to 4",
    ]);
  });

  test("packing, remedies and the replay keep to the pools that an assessment serves", async () => {
    const pools = [pool("other", 5, { a: 1 }), pool("own", 1, { a: 1 })];
    const assessments = await assess([dask("t", 2, { a: 1 }, { durationSeconds: 10 })], pools.slice(1));
    const { placement, timeline } = await simulateClusters([{ pools, assessments }]);
    expect(placement.assignments.map((assignment) => assignment.pool)).toEqual(["own"]);
    expect(placement.remedies[0].remedy).toEqual({ kind: "add-workers", pools: [{ pool: pools[1], added: 1 }] });
    expect(timeline.makespanSeconds).toBe(20);
  });

  test("only the nodes that a request may run on grow", async () => {
    const node = (name, rest = {}) => pool(name, 1, { a: 1 }, { engine: "kubernetes", host: "kubernetes", ...rest });
    const nodes = [node("tainted", { taints: [{ key: "k", value: "", effect: "NoSchedule" }] }), node("n")];
    const { remedies } = await place(nodes, [other("pod", 3, [named({ a: 1 })], { hosts: { kubernetes: {} } })]);
    expect(remedies.filter((remedy) => remedy.startsWith("add"))).toEqual(["add 2 nodes like n"]);
  });

  test.each([
    ["dask", "unknown", ["a template"]],
    ["spark", "infeasible", []],
  ])("a Dask shortage beside a gap of %s is %s", async (engine, verdict, reasons) => {
    const [pools, requests] = [[pool("p", 1, { a: 1 })], [dask("t", 2, { a: 1 })]];
    const placement = await place(pools, requests, [{ at: pools[0].at, engine, reason: "a template" }]);
    expect(placement).toMatchObject({ verdict, reasons });
    // A load that may already fit gets no remedy.
    expect(placement.remedies.includes("add 1 worker to pool p")).toBe(verdict === "infeasible");
  });

  test("fragmentation", async () => {
    const { unplaced, remedies } = await place([pool("p", 2, { memory_gb: 96 })], [dask("a", 3, { memory_gb: 60 })]);
    expect(unplaced).toMatchObject([{ replicas: 1, cause: "fragmentation" }]);
    expect(remedies).toContain("ask for at most 48 memory_gb in a");
  });

  test.each([
    [
      [pool("p", 0, { gpu: 1 }, { adapt: adapt({ maximum: 4 }) })],
      [dask("a", 6, { gpu: 1 })],
      "raise adapt.maximum to 6 in pool p",
    ],
    [
      [pool("p", 1, { gpu: 9 }, { nthreads: 2 })],
      [dask("a", 3, { gpu: 1 })],
      "raise nthreads to 3 on each worker of pool p",
    ],
    [[pool("p", 0, { gpu: 1 })], [dask("a", 2, { gpu: 1 })], "add 2 workers to pool p"],
    [[pool("p", 1, { memory_gb: 48 })], [dask("a", 1, { memory_gb: 64 })], "ask for at most 48 memory_gb in a"],
    [[pool("p", 3, { a: 1 })], [dask("g", 4, { a: 1 }, { gang: true })], "lower the replicas of g to 3"],
    [
      [pool("p", 1, { a: 1 }), pool("q", 1, { b: 1 })],
      [dask("a", 2, { a: 1 }), dask("b", 3, { b: 1 })],
      "add 1 worker to pool p and add 2 workers to pool q",
    ],
    [
      [pool("p", 1, { a: 1 })],
      [dask("a", 2, { a: 1 }), dask("b", 1, { b: 1 })],
      'add 1 worker to pool p (this does not place "b")',
    ],
  ])("remedy %#", async (pools, requests, remedy) => {
    expect((await place(pools, requests)).remedies).toContain(remedy);
  });
});

describe("the verifier", () => {
  const host = pool("p", 2, { a: 4, "NPU/A/count": 2 }, { nthreads: 3 });
  const check = (request, claimed, ...rows) => {
    const assignments = rows.map(([worker, workers, replicas, slots = []]) => ({
      pool: host,
      worker,
      workers,
      items: [
        {
          request,
          bundle: 0,
          replicas,
          cards: [slots.map((slot) => ({ option: { group: supplyOf(host).cards[0] }, cards: 1, each: 1, ...slot }))],
        },
      ],
    }));
    return verify(assignments, new Map([[request, claimed]]));
  };
  const task = dask("t", 4, { a: 2 });
  const sharer = other("s", 2, share(0.6));

  test("accepts a true placement", () => {
    expect([check(task, 4, [0, 2, 2]), check(sharer, 2, [0, 1, 2, [{ card: 0 }, { card: 1 }]])]).toEqual([true, true]);
  });

  test.each([
    ["an overfull worker", () => check(task, 3, [0, 1, 3])],
    ["a missing copy", () => check(task, 4, [0, 1, 2])],
    ["a worker that does not exist", () => check(task, 4, [1, 2, 2])],
    ["a worker used twice", () => check(task, 4, [0, 1, 2], [0, 1, 2])],
    ["too many threads", () => check(dask("t", 4, { a: 1 }), 4, [0, 1, 4])],
    ["part of a gang", () => check({ ...task, gang: true }, 2, [0, 1, 2])],
    ["a broken STRICT_SPREAD", () => check({ ...task, strategy: "STRICT_SPREAD" }, 4, [0, 2, 2])],
    ["a broken STRICT_PACK", () => check({ ...task, strategy: "STRICT_PACK" }, 4, [0, 2, 2])],
    ["an overfull card", () => check(sharer, 2, [0, 1, 2, [{ card: 0 }, { card: 0 }]])],
    ["a card that does not exist", () => check(sharer, 2, [0, 1, 2, [{ card: 0 }, { card: 2 }]])],
  ])("refuses %s", (_, verdict) => expect(verdict()).toBe(false));
});
