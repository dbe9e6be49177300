// Small random clusters, and a search that tries everything on them.
import fc from "fast-check";
import { cards, dask, named, other, pool } from "./model.js";

export const between = (min, max) => fc.integer({ min, max });
export const strategy = fc.constantFrom(undefined, undefined, "PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD");

export const poolSpec = fc.record({
  workers: between(1, 3),
  a: between(3, 10),
  b: between(3, 10),
  threads: between(1, 5),
  cards: between(0, 3),
});
/** `tenths` of a card; 10 and 20 are whole cards. */
export const taskSpec = fc.record({
  a: between(0, 6),
  b: between(0, 6),
  tenths: fc.constantFrom(0, 0, 0, 3, 4, 6, 7, 10, 20),
});
export const requestSpec = fc.record({
  replicas: between(1, 3),
  tasks: fc.array(taskSpec, { minLength: 1, maxLength: 3 }),
  strategy,
  gang: fc.boolean(),
});
export const size = (requests) => requests.reduce((sum, { replicas, tasks }) => sum + replicas * tasks.length, 0);
export const scenario = fc.record({
  pools: fc.array(poolSpec, { minLength: 1, maxLength: 2 }),
  requests: fc.array(requestSpec, { minLength: 1, maxLength: 4 }).filter((requests) => size(requests) <= 9),
});

const isDask = ({ tasks }) => tasks.length === 1 && tasks[0].tenths === 0;

export function build({ pools, requests }) {
  const needsOf = ({ a, b, tenths }) => [
    ...named({ a, b }),
    ...(tenths === 0
      ? []
      : [cards(tenths < 10 ? { kind: "share", share: tenths / 10 } : { kind: "whole", count: tenths / 10 })]),
  ];
  return {
    pools: pools.map(({ workers, a, b, threads, cards, cost, minReplicas, maxReplicas }, at) =>
      pool(
        `p${at}`,
        workers,
        { a, b, "NPU/X/count": cards, "NPU/X/HBM": 100 },
        { nthreads: threads, cost, minReplicas, maxReplicas },
      ),
    ),
    requests: requests.map((spec, at) => {
      const { replicas, tasks, strategy, gang } = spec;
      if (isDask(spec)) return dask(`r${at}`, replicas, { a: tasks[0].a, b: tasks[0].b }, { strategy, gang });
      return other(`r${at}`, replicas, tasks.map(needsOf), { strategy, gang });
    }),
  };
}

/** Tries every worker and every card for every task, in whole numbers. */
export function bruteForce({ pools, requests }) {
  const workers = pools.flatMap((spec) =>
    Array.from({ length: spec.workers }, () => ({ ...spec, cards: Array(spec.cards).fill(10) })),
  );
  const items = requests.flatMap((spec, request) =>
    Array.from({ length: spec.replicas }, (_, copy) =>
      spec.tasks.map((task) => ({
        ...task,
        threads: +isDask(spec),
        strategy: spec.strategy,
        team: spec.tasks.length > 1 ? `${request}.${copy}` : `${request}`,
      })),
    ).flat(),
  );
  const homes = [];
  const cardChoices = (free, tenths) => {
    if (tenths === 0) return [free];
    if (tenths <= 10)
      return free.flatMap((room, card) =>
        room >= tenths && free.indexOf(room) === card ? [free.with(card, room - tenths)] : [],
      );
    return cardChoices(free, 10).flatMap((rest) => cardChoices(rest, 10));
  };
  const from = (depth) => {
    const item = items[depth];
    if (!item) return true;
    const mates = homes.slice(0, depth).filter((_, at) => items[at].team === item.team);
    const tried = new Set();
    return workers.some((worker, index) => {
      // Workers that are alike and hold nothing need only one try.
      if (!homes.slice(0, depth).includes(index) && tried.size === tried.add(JSON.stringify(worker)).size) return false;
      if (item.strategy === "STRICT_PACK" && mates.some((home) => home !== index)) return false;
      if (item.strategy === "STRICT_SPREAD" && mates.includes(index)) return false;
      if (worker.a < item.a || worker.b < item.b || worker.threads < item.threads) return false;
      const found = cardChoices(worker.cards, item.tenths).some((left) => {
        workers[index] = {
          a: worker.a - item.a,
          b: worker.b - item.b,
          threads: worker.threads - item.threads,
          cards: left,
        };
        homes[depth] = index;
        return from(depth + 1);
      });
      workers[index] = worker;
      return found;
    });
  };
  return from(0);
}
