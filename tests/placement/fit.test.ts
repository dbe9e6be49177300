// One copy on one worker, without files: quick enough for a mutation tester to run for every mutant.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Offer, Pool } from "../../src/model/pool.js";
import type { CardUse, Need, Task } from "../../src/model/request.js";
import { layOutCards } from "../../src/placement/fit/cards.js";
import { subtractsAll, timesSubtracted, timesWithin } from "../../src/placement/fit/division.js";
import { fit, nearestMiss } from "../../src/placement/fit/fit.js";
import { describeShortfall } from "../../src/placement/fit/outcome.js";
import { fuzzing } from "../support/spans.js";

const at = {
  file: { path: "f", absolutePath: "/f", text: "", bom: false, encoding: "utf-8" },
  start: 0,
  end: 0,
} as const;

function pool(offers: Record<string, Offer["amount"] | Omit<Offer, "at">>, rest: Partial<Pool> = {}): Pool {
  const resources = new Map(
    Object.entries(offers).map(([name, offer]) => [
      name,
      { at, ...(typeof offer === "object" ? offer : { amount: offer }) },
    ]),
  );
  return { name: "p", at, engine: null, replicas: 1, nthreads: null, resources, ...rest };
}

type Offers = Parameters<typeof pool>[0];
const either = (least: Offers, ...forms: Offers[]) =>
  pool(least, { forms: forms.map((offers, index) => pool(offers, { form: `form ${index}` })) });

const named = (name: string, amount: number): Need => ({ kind: "named", name, amount, at });
const cpu = (amount: number, rest = {}): Need => ({ kind: "cpu", amount, at, ...rest });
const memory = (amount: number, rest = {}): Need => ({ kind: "memory", amount, at, ...rest });
function cards(use: CardUse, source = ".+"): Need {
  const matches = (model: string) => (source === "?" ? undefined : new RegExp(`^${source}$`).test(model));
  return { kind: "cards", vendor: "NPU", chip: { source, matchesAll: source === ".+", matches }, use, at };
}
const whole = (count: number, source?: string) => cards({ kind: "whole", count }, source);
const share = (part: number, source?: string) => cards({ kind: "share", share: part }, source);
const slice = (hbmMB: number, streams = 1) => cards({ kind: "slice", hbmMB, streams });

/** "4" copies, "2 to 4" if that is not exact, or why none. */
function outcome(needs: Need[], on: Pool, rest: Partial<Task> = {}): string {
  const result = fit({ at, needs, ...rest }, on);
  if (result.kind === "short") return result.shortfalls.map((one) => describeShortfall(one, on)).join("; ");
  if (result.kind !== "fits") return `${result.kind}: ${result.reason}`;
  const unchecked = result.unchecked.map(({ kind }) => `, ${kind} unchecked`).join("");
  return (result.exact ? `${result.perWorker}` : `${result.perWorker} to ${result.perWorkerAtBest}`) + unchecked;
}

const lacks = (asked: string, has: string | number, gap: string | number) =>
  `it needs ${asked}, and a worker of pool "p" has ${has}: ${gap} short`;
const DASK = { threaded: true };
const A = { "NPU/A/count": 2, "NPU/A/HBM": 100 };
const B = { "NPU/B/count": 3, "NPU/B/HBM": 40 };
const kept = (amount: number, reserved: number) => ({ amount, reserved: { amount: reserved, by: "EKS" } });
const DETECTS = { sharedMemoryInDoubt: true };
const LIMITED = { assumedLimit: { memoryMiB: 100, reason: "the default limit" } };
const UNREAD = { unknownResources: "they are computed" };
const unknown: Need = { kind: "unknown", reason: "it is computed", at };

type Row = [needs: Need[], pool: Pool, expected: string, task?: Partial<Task>];

const ROWS: Record<string, Row[]> = {
  "named resources": [
    [[named("a", 200.5)], pool({ a: 100.5 }), lacks('200.5 "a"', 100.5, 100)],
    [[named("a", 2), named("b", 1)], pool({ a: 8, b: 3 }), "3"],
    [[named("a", 2)], pool({ a: 2 }), "1", DASK],
    [[named("a", 0.1 + 0.2)], pool({ a: 0.3 }), "1"],
    [[named("a", 0.1 + 0.2)], pool({ a: 0.3 }), lacks('0.3 "a"', 0.3, "5.55111512313e-17"), DASK],
    [[named("a", 0.05)], pool({ a: 1 }), "20"],
    [[named("a", 0.05)], pool({ a: 1 }), "19", DASK],
    [[named("a", 0)], pool({ a: 0 }), "Infinity"],
    [[named("a", 3), named("b", 1)], pool({ a: 2 }), `${lacks('3 "a"', 2, 1)}; pool "p" offers no "b"`],
    [[named("a", 1)], pool({ a: "unknown" }), 'unknown: the "a" of pool "p" cannot be read statically'],
    [[named("a", 1), unknown], pool({ a: "unusable" }), 'invalid: the "a" of pool "p" is unusable as it is written'],
    [[unknown, named("a", 1)], pool({ a: 1 }), "unknown: it is computed"],
    [[unknown, named("a", 2)], pool({ a: 1 }), lacks('2 "a"', 1, 1)],
    [[named("a", 1)], pool({}, UNREAD), 'unknown: pool "p": they are computed'],
    [[named("a", 1)], pool({ a: 8 }), "3", { mostPerWorker: 3 }],
  ],
  threads: [
    [[named("a", 1)], pool({ a: 8 }, { nthreads: 2 }), "2", DASK],
    [[named("a", 1)], pool({ a: 8 }, { nthreads: 2 }), "8"],
    [[named("a", 1)], pool({ a: 8 }, { nthreads: "unknown" }), "8 to 8", DASK],
    [[named("a", 1)], pool({ a: 8 }, { nthreads: "unknown" }), "8"],
    [[named("a", 1)], pool({ a: 1 }, { nthreads: "unknown" }), "1", DASK],
  ],
  "CPU and memory": [
    [[memory(40)], pool({ memory: 40 }), "1"],
    [[cpu(1500), memory(1024)], pool({ cpu_cores: 6, memory_gb: 8 }), "4"],
    [[cpu(1000), memory(1)], pool({}), "Infinity, cpu unchecked, memory unchecked"],
    [[cpu(1000)], pool({}, UNREAD), 'unknown: pool "p": they are computed'],
    [[cpu(1000)], pool({ cpu: "unknown" }), 'unknown: the "cpu" of pool "p" cannot be read statically'],
    [[cpu(3000)], pool({ cpu: 2500 }), lacks("3 cores", "2500 millicores", "500 millicores")],
    [[memory(200.2, { origin: "heap" })], pool({ memory: 100.7 }), lacks("201 MB of memory (heap)", 100, 101)],
    [[memory(100.5)], pool({ memory: 99.5 }), lacks("101 MB of memory", 99.5, 1.5)],
    [[cpu(1000, { toStart: 2000 })], pool({ cpu: 2000 }), "2"],
    [[cpu(1000, { toStart: 3000 })], pool({ cpu: 2000 }), lacks("3 cores", "2 cores", "1 core")],
    [[memory(10, { upTo: 20 })], pool({ memory: 40 }), "2 to 4"],
    [
      [memory(10, { upTo: 20 })],
      pool({ memory: 10 }),
      'unknown: it fits pool "p" only if the request is as small as it can be',
    ],
    [[memory(10)], pool({ memory: kept(40, 20) }), "2 to 4"],
    [[memory(40)], pool({ memory: kept(40, 20) }), 'unknown: it fits pool "p" only if EKS keeps little of the machine'],
    [[memory(41)], pool({ memory: kept(40, 20) }), lacks("41 MB of memory", 40, 1)],
    [
      [memory(40)],
      pool({ memory_num: 40, shared_memory_num: 1 }, DETECTS),
      'unknown: it fits pool "p" only if its shared memory is not set aside',
    ],
    [[cpu(1000)], pool({}, DETECTS), "Infinity, cpu unchecked"],
    [[cpu(1001)], pool({}, DETECTS), 'unknown: pool "p" detects its CPU only when it starts'],
    [[memory(1025)], pool({}, DETECTS), 'unknown: pool "p" detects its memory only when it starts'],
    [[cpu(2000)], pool({ cpu_num: 4000 }, DETECTS), "2"],
    [[cpu(2000)], pool({}), "Infinity, cpu unchecked"],
    [[memory(100), cpu(200)], pool({ memory: 200, cpu: 400 }, LIMITED), "2"],
    [[memory(101)], pool({ memory: 200 }, LIMITED), "unknown: the default limit is below its 101 MiB"],
    [[memory(201)], pool({ memory: 200 }, LIMITED), lacks("201 MB of memory", 200, 1)],
    [
      [memory(101)],
      pool({ memory: "unusable" }, LIMITED),
      'invalid: the "memory" of pool "p" is unusable as it is written',
    ],
  ],
  cards: [
    [[whole(2)], pool({ ...A, ...B }), "2"],
    [[whole(1, "B")], pool({ ...A, ...B, "GPU/B/count": 8 }), "3"],
    [[whole(1, "C")], pool(A), 'pool "p" offers no NPU matching "C"'],
    [[whole(1)], pool({ gpu: 1 }), 'pool "p" offers no NPU'],
    [[whole(4)], pool({ ...A, ...B }), lacks("4 NPU cards", 3, 1)],
    [[whole(4)], pool({ ...B, ...A }), lacks("4 NPU cards", 3, 1)],
    [[share(0.4)], pool(A), "4"],
    [[slice(30)], pool({ ...A, ...B }), "9"],
    [[slice(30)], pool({ ...A, "NPU/A/stream": 2 }), "4"],
    [[slice(30, 2)], pool(A), "2"],
    [[slice(101)], pool(A), lacks("101 MB of HBM on one card", 100, 1)],
    [[slice(1, 111)], pool(A), lacks("111 streams on one card", 110, 1)],
    [[slice(1)], pool({ npu: 1 }), 'unknown: pool "p" does not state the HBM of its NPUs'],
    [
      [slice(1)],
      pool({ ...A, "NPU/A/HBM": "unusable" }),
      'invalid: the "NPU/A/HBM" of pool "p" is unusable as it is written',
    ],
    [[whole(1)], pool({ npu: "unusable" }), 'invalid: the "npu" of pool "p" is unusable as it is written'],
    [[whole(1, "A")], pool({ npu: 1 }), 'unknown: pool "p" does not name the model of its NPUs'],
    [[whole(1, "?")], pool(A), 'unknown: whether "?" matches "A" could not be decided'],
    [[whole(1)], pool({}, { unknownCards: { NPU: "it detects them" } }), "unknown: it detects them"],
    [[whole(1)], pool(A, { unknownCards: { NPU: "it detects them" } }), "2 to Infinity"],
    [[whole(1), named("a", 1)], pool(A), 'pool "p" offers no "a"'],
  ],
  "a pool with several forms": [
    [[named("a", 1)], either({ a: 2 }, { a: 2 }, { a: 4 }), "2 to Infinity"],
    [[named("a", 3)], either({ a: 2 }, { a: 4 }, { a: 2 }), 'unknown: it does not fit pool "p" with form 1'],
    [[named("a", 5)], either({ a: 2 }, { a: 4 }, { a: 2 }), lacks('5 "a"', 4, 1)],
    [[cpu(2)], either({}, {}, { cpu: 1 }), 'unknown: it does not fit pool "p" with form 1'],
    [
      [named("a", 1)],
      either({ a: 1 }, { a: 1 }, { a: "unknown" }),
      'unknown: the "a" of pool "p" cannot be read statically',
    ],
    [[cpu(1)], either({ cpu: "unknown" }, { cpu: 1 }, {}), 'unknown: the "cpu" of pool "p" cannot be read statically'],
  ],
  "several needs for cards": [
    [
      [whole(2), whole(2, "A"), whole(2, "B")],
      pool({ ...A, ...B }),
      lacks("6 NPU cards (its triplets together)", 3, 3),
    ],
    [
      [whole(1, "A"), { ...whole(1), vendor: "GPU" }],
      pool({ ...A, gpu: 1 }, { unknownCards: { GPU: "?" } }),
      "1 to Infinity",
    ],
    [[whole(1), whole(1)], pool({ "NPU/A/count": 1e12 }), "500000000000"],
    [[whole(2), whole(3)], pool({ ...A, ...B, "NPU/C/count": 2 }), "1"],
    [[whole(2), whole(2), whole(1)], pool({ "NPU/A/count": 1, "NPU/B/count": 2, "NPU/C/count": 2 }), "1"],
    [[whole(1, "A"), whole(1, "B")], pool({ ...A, ...B }), "2"],
    [[whole(1), whole(2)], pool({ "NPU/A/count": 10 }), "3"],
    [[whole(1), share(0.5)], pool({ "NPU/A/count": 10 }), "6"],
    [[share(0.5), share(0.5)], pool(B), "3"],
    [[share(0.3), share(0.2)], pool(B), "6"],
    [[share(0.6), share(0.6)], pool(B), "1"],
    [[whole(1), slice(20)], pool(B), "2"],
    [[whole(1), whole(1)], pool({ ...A, ...B }), "2"],
    [[whole(3), whole(2)], pool({ ...A, ...B }), "1"],
    [[whole(2), share(0.5)], pool(A), lacks("3 NPU cards (its triplets together)", 2, 1)],
    [
      [whole(1, "A"), whole(2, "B"), whole(2, "B")],
      pool({ ...A, ...B }),
      lacks("4 NPU cards (its triplets together)", 3, 1),
    ],
    [[whole(2), whole(2), whole(2)], pool({ ...A, ...B }), lacks("6 NPU cards (its triplets together)", 3, 3)],
    [
      Array.from({ length: 201 }, (_, index) => share(0.6 + index / 1e4)),
      pool({ "NPU/A/count": 200 }),
      "unknown: its cards can be chosen in too many ways",
    ],
  ],
};

describe.each(Object.entries(ROWS))("%s", (_, rows) => {
  test.each(rows.map(([needs, on, expected, task]) => ({ needs, on, expected, task })))(
    "%#: $expected",
    ({ needs, on, expected, task }) => expect(outcome(needs, on, task)).toBe(expected),
  );
});

test("a copy takes its amounts in the pool's own units", () => {
  expect(fit({ at, needs: [memory(2048), named("a", 1)] }, pool({ memory_gb: 8, a: 2 }))).toMatchObject({
    takes: [
      { resource: "memory_gb", amount: 2, total: 8, doubtful: false },
      { resource: "a", amount: 1, total: 2, doubtful: false },
    ],
  });
});

test("a shortfall of cards points at the resource that is short", () => {
  const on = pool(A);
  const hbm = { amount: 100, at: { ...at, start: 7 } };
  const result = fit({ at, needs: [slice(101)] }, { ...on, resources: new Map(on.resources).set("NPU/A/HBM", hbm) });
  expect(result).toMatchObject({ shortfalls: [{ name: "NPU/A/HBM", at: { start: 7 } }] });
  expect(fit({ at, needs: [whole(2), whole(1)] }, on)).toMatchObject({ shortfalls: [{ name: "NPU/A/count" }] });
});

test("float subtraction jumps to the count that a loop reaches", () => {
  const totals = fc.oneof(fc.double({ min: 1e-3, max: 1e6, noNaN: true }), fc.integer({ min: 1, max: 64 }));
  const ratios = fc.oneof(fc.double({ min: 0.5, max: 20_000, noNaN: true }), fc.integer({ min: 1, max: 20_000 }));
  const property = fc.property(totals, ratios, (total, ratio) => {
    let times = 0;
    for (let left = total; left >= total / ratio; left -= total / ratio) times++;
    expect(timesSubtracted(total, total / ratio)).toBe(times);
  });
  fc.assert(property, { ...fuzzing(1000), examples: [[4 - 2 ** -51, 400]] });
  expect([timesSubtracted(0, 0), timesSubtracted(1e300, 1e-9), timesWithin(0, 0)]).toEqual(Array(3).fill(Infinity));
});

test.each([
  [
    named("license", 4),
    [
      pool({ license: 4 }, { replicas: 0 }),
      pool({ license: 3 }),
      pool({ license: 3 }, { replicas: 0 }),
      pool({ license: 0.5 }),
      pool({ licence: 4 }),
      pool({ licence: 1 }),
      pool({ license: 0 }),
      pool({ licence: 0 }),
      pool({}, { decoys: [{ at, message: "", help: "", names: /license/ }] }),
      pool({}),
    ],
  ],
  [named("license", 4), [pool({ licence: "unknown" }), pool({ licence: 1 })]],
  [whole(4, "A"), [pool(A), pool({ ...B, gpu: 1 }), pool({ "NPU/B/count": 0, gpu: 1 })]],
])("each of these pools is a nearer miss than the next (%#)", (need, pools) => {
  const nearer = (a: Pool, b: Pool) => nearestMiss({ at, needs: [need] }, [a, b])?.pool;
  for (const [index, far] of pools.slice(1).entries()) {
    const near = pools[index]!;
    expect(nearer(near, far)).toBe(near);
    expect(nearer(far, near)).toBe(near);
    expect(nearer(near, { ...near })).toBe(near);
  }
});

test("where floats are whole numbers, 1.5 takes 1 from an odd total and then 2 each time", () => {
  expect(timesSubtracted(2 ** 52 + 1_000_001, 1.5)).toBe(1 + 500_000 + Math.floor(2 ** 52 / 1.5));
});

test.each([
  [1, {}, "fits"],
  [1, { 0.05: 19 }, "fits"],
  [1, { 0.05: 20 }, "full"],
  [1, { 0.25: 4 }, "fits"],
  [1, { 0.1: 2, 0.3: 2 }, "fits"],
  [1, { 0.25: 2, 0.5: 1 }, "fits"],
  [0.3, { 0.1: 1, 0.2: 1 }, "full"],
  [1, { 0.1: 1, 0.9: 1 }, "fits"],
  [0.5, { 0.1: 1, 0.2: 1, 0.3: 1 }, "undecided"],
  [1.2, { 0.4: 1, 0.2: 1, 0.6: 1 }, "fits"],
  [2, { 0.05: 20, 1: 1 }, "undecided"],
  [7e4, { 3: 1e4, 4: 1e4 }, "fits"],
  [7e4, { 3: 1e4, 4: 1e4, 1: 1 }, "full"],
  [7500, { 0.25: 1e4, 0.5: 1e4 }, "undecided"],
  [7501, { 0.25: 1e4, 0.5: 1e4 }, "fits"],
  [3750, { 0.25: 5000, 0.5: 5000 }, "fits"],
])("from %d Dask subtracts %j: %s", (total, times, answer) => {
  expect(subtractsAll(total, new Map(Object.entries(times).map(([amount, count]) => [+amount, count])))).toBe(answer);
});

test("cards are laid out if and only if some way exists, and no card is overfull", () => {
  const option = fc.record({ group: fc.nat(1), tenths: fc.integer({ min: 2, max: 10 }), streams: fc.nat(2) });
  const demand = fc.record({
    count: fc.integer({ min: 1, max: 2 }),
    options: fc.uniqueArray(option, { minLength: 1, selector: ({ group }) => group }),
  });
  const counts = fc.tuple(fc.integer({ min: 1, max: 3 }), fc.integer({ min: 1, max: 2 }));
  const property = fc.property(counts, fc.array(demand, { minLength: 1, maxLength: 5 }), (sizes, specs) => {
    const groups = sizes.map((count, index) => ({ name: `g${index}`, count, streams: 3 }));
    const idle = () => groups.map(({ count }) => Array.from({ length: count }, () => ({ tenths: 10, streams: 3 })));
    const take = (card, { tenths, streams }, times) =>
      Math.min((card.tenths -= tenths * times), (card.streams -= streams * times)) >= 0;
    const exists = ([first, ...rest], cards) =>
      !first ||
      first.options.some((one) =>
        cards[one.group].some((card) => [take(card, one, 1) && exists(rest, cards), take(card, one, -1)][0]),
      );
    const demands = specs.map(({ count, options }) => ({
      count,
      options: options.map((one) => ({
        ...one,
        index: one.group,
        group: groups[one.group],
        cards: 1,
        share: one.tenths / 10,
      })),
    }));
    const layout = layOutCards(demands, { steps: 0, undecided: 0 });
    expect(layout !== "full").toBe(
      exists(
        specs.flatMap((one) => Array(one.count).fill(one)),
        idle(),
      ),
    );
    const free = idle();
    for (const [{ count }, slots] of layout === "full" ? [] : layout) {
      expect(slots.reduce((sum, { cards, each }) => sum + cards * each, 0)).toBe(count);
      for (const { option, card, cards, each } of slots)
        for (const one of free[option.index].slice(card, card + cards)) expect(take(one, option, each)).toBe(true);
    }
    if (layout !== "full") expect(layout.size).toBe(demands.length);
  });
  fc.assert(property, fuzzing(600));
});

describe("too many copies to try every layout", () => {
  const GROUPS = { A: 200, B: 200, C: 199, D: 20 };
  const groups = Object.entries(GROUPS).map(([name, count]) => ({ name, count, streams: 1 }));
  /** `on` has a letter for each group that will do. A size above 1 is so many whole cards. */
  const demand = (count: number, size: number, on: string) => ({
    count,
    options: groups
      .filter(({ name }) => on.includes(name))
      .map((group) => ({ group, cards: Math.ceil(size), share: Math.min(size, 1), streams: 0 })),
  });
  test.each([
    ["large shares go first", [demand(200, 0.3, "A"), demand(200, 0.7, "A")], "laid out"],
    ["those with no choice go first", [demand(200, 1, "AB"), demand(200, 0.9, "A")], "laid out"],
    ["an odd card makes no pair", [demand(100, 2, "C")], "full"],
    ["all are alike", [demand(401, 0.6, "AB")], "full"],
    ["whole cards and one share", [demand(100, 1, "A"), demand(101, 0.6, "A")], "full"],
    ["all cards together are too few", [demand(300, 0.7, "AB"), demand(300, 0.8, "AB")], "full"],
    ["one model's cards are too few", [demand(150, 0.7, "A"), demand(150, 0.8, "A"), demand(1, 0.5, "B")], "full"],
    ["200 copies are still tried", [demand(100, 0.6, "C"), demand(100, 0.7, "C")], "full"],
    ["two shares", [demand(101, 0.6, "A"), demand(100, 0.7, "A")], "undecided"],
    ["first fit chooses badly", [demand(200, 1, "AB"), demand(200, 1, "AD"), demand(1, 1, "B")], "undecided"],
    ["the search gives up", Array.from({ length: 41 }, (_, index) => demand(1, 0.34 + index / 1e3, "D")), "undecided"],
  ])("%s", (_, demands, expected) => {
    const layout = layOutCards(demands, { steps: 0, undecided: 0 });
    expect(typeof layout === "string" ? layout : "laid out").toBe(expected);
  });
});
