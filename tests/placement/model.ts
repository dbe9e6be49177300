// Builds pools and requests directly, for tests of the placement core that need no files.
import type { Pool } from "../../src/model/pool.js";
import { type Request, serves } from "../../src/model/request.js";
import { assessScoped } from "../../src/placement/assess.js";
import { simulateClusters } from "../../src/placement/simulate.js";
import { withRemediesInWords } from "../../src/report/simulation/remedies.js";

const file = { path: "test", absolutePath: "/test", text: "", bom: false, encoding: "utf-8" } as const;
export const at = { file, start: 0, end: 0 };

export function pool(name, replicas, resources, rest = {}): Pool {
  const offers = new Map(Object.entries(resources).map(([key, amount]) => [key, { amount, at }]));
  return { name, at, engine: null, replicas, nthreads: null, freeNames: true, resources: offers, ...rest } as Pool;
}

export function adapt(settings = {}) {
  const defaults = { minimum: 0, maximum: Infinity, intervalSeconds: 1, targetDurationSeconds: 5, waitCount: 3 };
  return { loop: "dask", startupSeconds: 0, at, ...defaults, ...settings };
}

export function named(resources) {
  return Object.entries(resources).map(([name, amount]) => ({ kind: "named", name, amount, at }));
}

export function cards(use, model = undefined, vendor = "NPU") {
  const chip = { source: model ?? ".+", matchesAll: !model, matches: (name) => !model || name === model };
  return { kind: "cards", vendor, chip, use, at };
}

export function dask(name, replicas, resources, rest = {}): Request {
  return { name, at, engine: "dask", replicas, tasks: [{ at, needs: named(resources), threaded: true }], ...rest };
}

/** A request of another engine, with one list of needs for each bundle. */
export function other(name, replicas, bundles, rest = {}): Request {
  return { name, at, engine: "yuanrong", replicas, tasks: bundles.map((needs) => ({ at, needs })), ...rest };
}

/** Assesses requests on one set of pools and gaps. */
export function assess(requests, pools, gaps = []) {
  return assessScoped(
    requests.map((request) => {
      const mayRun = (workers) => serves(workers, request);
      return { request, served: pools.filter(mayRun), gaps: gaps.filter(mayRun) };
    }),
  );
}

export async function simulate(pools, requests, gaps = [], questions = {}) {
  const simulation = await simulateClusters([{ pools, assessments: await assess(requests, pools, gaps) }], questions);
  return { ...simulation, placement: withRemediesInWords(simulation.placement) };
}

export async function place(pools, requests, gaps = []) {
  return (await simulate(pools, requests, gaps)).placement;
}

/** A seeded source of whole numbers from `low` to `high`. */
function seededRandom(seed) {
  let state = seed * 7919 + 1;
  return (low, high) => low + ((state = (state * 48_271) % 2_147_483_647) % (high - low + 1));
}

/** Cuts each of some workers into pieces, so that the pieces fit with nothing to spare. */
export function perfectFit(seed, workers, cuts, size) {
  const roll = seededRandom(seed);
  const requests = [];
  for (let worker = 0; worker < workers; worker++) {
    const parts = Array.from({ length: cuts }, () => ({}));
    for (const [name, total] of Object.entries(size)) {
      const marks = [0, total, ...Array.from({ length: cuts - 1 }, () => roll(1, total - 1))].sort((a, b) => a - b);
      parts.forEach((part, index) => (part[name] = marks[index + 1] - marks[index]));
    }
    for (const part of parts) requests.splice(roll(0, requests.length), 0, dask(`r${requests.length}`, 1, part));
  }
  return { pools: [pool("p", workers, size)], requests };
}
