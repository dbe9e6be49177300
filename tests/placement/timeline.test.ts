import { describe, expect, test } from "vitest";
import { adaptiveTarget } from "../../src/placement/replay/scaling.js";
import { adapt, dask, named, other, pool, simulate } from "./model.js";

const replay = async (pools, requests) => (await simulate(pools, requests)).timeline;
const lasting = (durationSeconds, startSeconds = 0) => ({ durationSeconds, startSeconds });
const kinds = ({ notes }) => notes.map(({ kind }) => kind);
const adaptive = (replicas, settings, nthreads = 1, resources = { a: 1 }) =>
  pool("p", replicas, resources, { nthreads, adapt: adapt(settings) });

describe("a fixed cluster", () => {
  const pools = [pool("p", 2, { a: 2 })];

  test("has no timeline without a duration", async () => {
    expect(await replay(pools, [dask("a", 1, { a: 1 })])).toBeUndefined();
  });

  test("runs a queue in waves", async () => {
    expect(await replay(pools, [dask("a", 10, { a: 1 }, lasting(10))])).toMatchObject({
      makespanSeconds: 30,
      maxWaitSeconds: 20,
      meanWaitSeconds: 8,
      peakWorkers: 2,
      workerSeconds: 60,
      neverRan: 0,
      waiting: [
        [0, 6],
        [10, 2],
        [20, 0],
      ],
    });
  });

  test("frees room before it serves what arrives at that moment", async () => {
    const timeline = await replay(pools, [
      dask("a", 4, { a: 1 }, lasting(0.2, 0.1)),
      dask("b", 4, { a: 1 }, lasting(1, 0.3)),
    ]);
    expect(timeline).toMatchObject({ makespanSeconds: 1.3, maxWaitSeconds: 0 });
  });

  test("serves the oldest first, and lets small work pass a gang that must wait", async () => {
    const requests = [
      dask("a", 3, { a: 1 }, lasting(10)),
      dask("gang", 2, { a: 2 }, { ...lasting(5), gang: true }),
      dask("c", 1, { a: 1 }, lasting(5, 1)),
      dask("d", 4, { a: 1 }, lasting(5, 9)),
    ];
    expect((await replay(pools, requests)).requests.map(({ startSeconds }) => startSeconds)).toEqual([0, 15, 1, 9]);
  });

  test("never gives back the room of a request with no duration", async () => {
    const timeline = await replay(pools, [dask("service", 4, { a: 1 }), dask("b", 2, { a: 1 }, lasting(5))]);
    expect(timeline.neverRan).toBe(2);
    expect(kinds(timeline)).toEqual(["never-ran", "no-duration"]);
  });

  test("starts a group whose only layout first fit misses", async () => {
    const group = other(
      "g",
      2,
      [1, 1, 2, 2].map((a) => named({ a })),
      lasting(5),
    );
    expect(await replay([pool("p", 2, { a: 3 })], [group])).toMatchObject({ neverRan: 0, makespanSeconds: 10 });
  });

  test("keeps to an engine's own cap on copies", async () => {
    expect((await replay(pools, [dask("a", 4, { a: 1 }, { ...lasting(5), mostCopies: 1 })])).makespanSeconds).toBe(20);
  });

  test("names uneven load", async () => {
    expect(
      kinds(await replay(pools, [dask("long", 1, { a: 2 }, lasting(100)), dask("short", 1, { a: 2 }, lasting(5))])),
    ).toEqual(["uneven-load"]);
  });

  test("keeps counts as counts", async () => {
    expect((await replay([pool("p", 1e5, { a: 8 })], [dask("a", 8e6, { a: 1 }, lasting(1))])).makespanSeconds).toBe(10);
  });
});

describe("Dask's loop", () => {
  // Each was observed on distributed 2026.8.0, where a task not yet seen counts as half a second.
  test.each([
    [1000, 1, 1, 2, 50],
    [100, 1, 0, 8, 2],
    [1, 0, 0, 0, 1],
    [1, 3, 3, 6, 0],
  ])(
    "%i tasks on %i workers, %i of them idle, with %i threads, ask for %i",
    (tasks, workers, idleWorkers, threads, target) => {
      expect(adaptiveTarget({ tasks, taskSeconds: tasks / 2, workers, idleWorkers, threads }, 5)).toBe(target);
    },
  );

  test("grows in one step, after the start-up, and shrinks after wait_count ticks", async () => {
    const timeline = await replay(
      [adaptive(0, { maximum: 4, startupSeconds: 30 })],
      [dask("a", 8, { a: 1 }, lasting(60))],
    );
    expect(timeline).toMatchObject({
      makespanSeconds: 150,
      workers: [
        [0, 0],
        [30, 4],
        [152, 0],
      ],
      workerSeconds: 488,
    });
    expect(kinds(timeline)).toEqual(["scaling-lag", "held-by-maximum", "idle-workers"]);
  });

  test("asks for few workers for short tasks", async () => {
    expect((await replay([adaptive(0, {})], [dask("a", 20, { a: 1 }, lasting(1))])).peakWorkers).toBe(4);
  });

  test("obeys the minimum, even above the maximum", async () => {
    const timeline = await replay([adaptive(0, { minimum: 3, maximum: 1 })], [dask("a", 1, { a: 1 }, lasting(10))]);
    expect(timeline.workers.at(-1)[1]).toBe(3);
    expect(kinds(timeline)).toContain("above-maximum");
  });

  test("does not grow for work that waits for a resource", async () => {
    const timeline = await replay([adaptive(1, { maximum: 8 }, 8)], [dask("a", 8, { a: 1 }, lasting(10))]);
    expect(timeline).toMatchObject({ peakWorkers: 1, makespanSeconds: 80 });
    expect(kinds(timeline)).toContain("resource-blind");
  });

  test("grows for work that no worker can run, and the replay still ends", async () => {
    const timeline = await replay([adaptive(0, {}, 2)], [dask("a", 50, { b: 1 }, lasting(10))]);
    expect(timeline).toMatchObject({ peakWorkers: 50, neverRan: 50 });
    expect(kinds(timeline)).toEqual(["never-ran", "resource-blind"]);
  });

  test("is off with an interval of 0, and skips the ticks of a long wait", async () => {
    const work = [dask("a", 2, { a: 1 }, lasting(1e7))];
    expect((await replay([adaptive(1, { intervalSeconds: 0 })], work)).makespanSeconds).toBe(2e7);
    expect(await replay([adaptive(1, { intervalSeconds: 0.001, waitCount: 1e9 })], work)).toMatchObject({
      makespanSeconds: 1e7,
      neverRan: 0,
    });
  });
});

describe("the operator's loop", () => {
  const operated = (replicas, settings) => adaptive(replicas, { loop: "operator", ...settings });
  const blip = [dask("a", 1, { a: 1 }, lasting(0))];

  test("shrinks by a quarter every 15 seconds", async () => {
    const { workers } = await replay([operated(20, { maximum: 50 })], blip);
    const shrinking = [15, 12, 9, 7, 6, 5, 4, 3, 2, 1, 0].map((count, step) => [5 + step * 15, count]);
    expect(workers).toEqual([[0, 20], ...shrinking]);
  });

  test("stays above its maximum for a while", async () => {
    const timeline = await replay([operated(20, { minimum: 10, maximum: 10 })], blip);
    expect(timeline.workers).toEqual([
      [0, 20],
      [5, 15],
      [20, 12],
      [35, 10],
    ]);
    expect(kinds(timeline)).toContain("above-maximum");
  });

  test("counts in pods where each runs several workers", async () => {
    const pools = [operated(16, { maximum: 16, workersPerPod: 2 })];
    expect((await replay(pools, blip)).workers.map(([, count]) => count)).toEqual([16, 12, 10, 8, 6, 4, 2, 0]);
    const { placement } = await simulate(pools, [dask("a", 19, { a: 1 })]);
    expect(placement.remedies).toContain("raise the autoscaler's maximum to 10 in pool p");
  });

  test("obeys the maximum, even below the minimum", async () => {
    expect((await replay([operated(0, { minimum: 5, maximum: 2 })], blip)).peakWorkers).toBe(2);
  });

  test("looks every 5 seconds, and rests after a change", async () => {
    const { workers } = await replay(
      [operated(0, { maximum: 9 })],
      [dask("a", 1, { a: 1 }, lasting(100, 1)), dask("b", 2, { a: 1 }, lasting(100, 6))],
    );
    expect(workers.slice(0, 3)).toEqual([
      [0, 0],
      [5, 1],
      [20, 3],
    ]);
  });

  test("adds default workers for a backlog that needs another group", async () => {
    const pools = [operated(0, { maximum: 6 }), pool("gpu", 1, { gpu: 1 }, { nthreads: 1 })];
    const timeline = await replay(pools, [dask("a", 10, { gpu: 1 }, lasting(60))]);
    expect(timeline).toMatchObject({ peakWorkers: 7, makespanSeconds: 600 });
    expect(kinds(timeline)).toContain("resource-blind");
  });
});
