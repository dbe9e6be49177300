import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { byPatterns, onPresentWorkers, requireAll } from "../../src/placement/pack/formulations.js";
import { assignPieces, tabulate } from "../../src/placement/pack/kinds.js";
import { buildProblem } from "../../src/placement/pack/problem.js";
import { emptyProgram, solve } from "../../src/placement/pack/solver.js";
import { verified } from "../../src/placement/pack/verify.js";
import { WORK } from "../../src/placement/search.js";
import { fuzzing } from "../support/spans.js";
import { bruteForce, build, poolSpec, scenario, strategy, taskSpec } from "./brute-force.js";
import { assess, dask, perfectFit, place, simulate } from "./model.js";

const runs = fuzzing(80);

describe("against brute force", () => {
  test("the verdict is the same, and every copy is accounted for", async () => {
    const property = fc.asyncProperty(scenario, async (spec) => {
      const { pools, requests } = build(spec);
      const placement = await place(pools, requests);
      expect(placement.verdict).toBe(bruteForce(spec) ? "feasible" : "infeasible");
      for (const { name, replicas } of requests) {
        const own = (rows) => rows.filter((row) => row.request === name && !row.bundle);
        const placed = own(placement.assignments).reduce((sum, row) => sum + row.workers * row.replicas, 0);
        expect(placed + (own(placement.unplaced)[0]?.replicas ?? 0)).toBe(replicas);
      }
      expect(placement.unplaced.filter(({ reasons }) => reasons.length === 0)).toEqual([]);
    });
    await fc.assert(property, runs);
  });

  test("the search by patterns is right by itself", async () => {
    const property = fc.asyncProperty(scenario, async (spec) => {
      const { pools, requests } = build(spec);
      const problem = tabulate(buildProblem({ pools, requests: await assess(requests, pools) }, "sure"));
      const patterns = byPatterns(problem, WORK.full);
      const program = emptyProgram();
      requireAll(program, onPresentWorkers(patterns, program), problem.kinds);
      const { values } = await solve(program, WORK.full, problem.cluster.meter);
      expect(!!values && !!verified(assignPieces(problem, patterns.blocksIn(values)))).toBe(bruteForce(spec));
    });
    await fc.assert(property, runs);
  });

  test("a resource group's capacity is the most copies that fit", async () => {
    const group = fc.record({ tasks: fc.array(taskSpec, { minLength: 2, maxLength: 3 }), strategy });
    const property = fc.asyncProperty(
      fc.array(poolSpec, { minLength: 1, maxLength: 2 }),
      group,
      async (specs, spec) => {
        const withCopies = (replicas) => ({ pools: specs, requests: [{ ...spec, replicas }] });
        const { pools, requests } = build(withCopies(1));
        const [{ capacity, verdict }] = await assess(requests, pools);
        expect(verdict).toBe(bruteForce(withCopies(1)) ? "feasible" : "infeasible");
        expect(capacity).not.toBeNull();
        if (capacity * spec.tasks.length > 6) return;
        expect([bruteForce(withCopies(capacity)), bruteForce(withCopies(capacity + 1))]).toEqual([true, false]);
      },
    );
    await fc.assert(property, runs);
  });

  test("in a replay, exactly the work that fits an empty cluster runs", async () => {
    const property = fc.asyncProperty(scenario, async (spec) => {
      const { pools, requests } = build(spec);
      const { timeline } = await simulate(
        pools,
        requests.map((request, at) => ({ ...request, durationSeconds: at + 1 })),
      );
      for (const [at, request] of spec.requests.entries()) {
        const replicas = request.gang || request.strategy?.startsWith("STRICT") ? request.replicas : 1;
        const runs = bruteForce({ pools: spec.pools, requests: [{ ...request, replicas }] });
        expect(timeline.requests[at].neverRan).toBe(runs ? 0 : request.replicas);
      }
    });
    await fc.assert(property, runs);
  });
});

describe("perfect fits", () => {
  test.each([
    [3, 3, { a: 100 }],
    [12, 3, { a: 1000 }],
    [6, 4, { a: 64, b: 256 }],
    [5, 4, { a: 100, b: 100, c: 100 }],
  ])("%i workers, each cut into %i pieces", async (workers, cuts, size) => {
    for (let seed = 1; seed <= 2; seed++) {
      const { pools, requests } = perfectFit(seed, workers, cuts, size);
      expect((await place(pools, requests)).verdict).toBe("feasible");
      expect((await place(pools, [...requests, dask("extra", 1, { a: 1 })])).verdict).toBe("infeasible");
    }
  });
});
