import fc from "fast-check";
import { expect, test } from "vitest";
import { totalReplicas } from "../../src/model/assignment.js";
import { assessScoped } from "../../src/placement/assess.js";
import { simulateClusters } from "../../src/placement/simulate.js";
import { variationOf } from "../../src/run/what-if.js";
import { lintText } from "../support/project.js";
import { fuzzing } from "../support/spans.js";
import { between, bruteForce, build, poolSpec, requestSpec, size } from "./brute-force.js";
import { assess, simulate } from "./model.js";

const runs = fuzzing(100);
const priced = fc
  .tuple(poolSpec, fc.record({ cost: fc.constantFrom(0, 1, 1, 2, 2.5, 7), maxReplicas: between(0, 4) }))
  .chain(([shape, prices]) =>
    fc
      .oneof(fc.constant(0), between(0, prices.maxReplicas))
      .map((minReplicas) => ({ ...shape, ...prices, minReplicas })),
  );
/** Most of these can run somewhere, so that the questions have answers other than "never". */
const modest = requestSpec.map((spec) => ({
  ...spec,
  tasks: spec.tasks.slice(0, 2).map(({ a, b, tenths }) => ({ a, b: Math.min(b, 3), tenths: tenths > 7 ? 0 : tenths })),
}));
const scenario = fc.record({
  pools: fc.array(priced, { minLength: 1, maxLength: 3 }),
  requests: fc.array(modest, { minLength: 1, maxLength: 3 }).filter((requests) => size(requests) <= 6),
});

function ask(spec, questions) {
  const { pools, requests } = build(spec);
  return simulate(pools, requests, [], questions);
}

const sum = (counts) => counts.reduce((total, count) => total + count, 0);
/** Every list of whole numbers from 0 up to these. */
const upTo = (limits) =>
  limits.reduce(
    (lists, limit) => lists.flatMap((list) => Array.from({ length: limit + 1 }, (_, n) => [...list, n])),
    [[]],
  );
const withFleet = (spec, fleet) => ({
  ...spec,
  pools: spec.pools.map((pool, at) => ({ ...pool, workers: fleet[at] })),
});
const withCopies = (spec, copies) => ({
  ...spec,
  requests: spec.requests.map((request, at) => ({ ...request, replicas: copies[at] })),
});
const buildFleet = ({ pools }) => pools.map(({ workers }) => workers);
const copiesOf = ({ requests }) => requests.map(({ replicas }) => replicas);
const countsIn = (rows, { pools }) => pools.map((_, at) => rows.find(({ pool }) => pool === `p${at}`)?.workers ?? 0);
const after = (spec, loss) =>
  withFleet(
    spec,
    buildFleet(spec).map((workers, at) => workers - loss[at]),
  );
const listLosses = (spec, lose) =>
  upTo(buildFleet(spec)).filter((loss) => sum(loss) === Math.min(lose, sum(buildFleet(spec))));
const survives = (spec, lose) => listLosses(spec, lose).every((loss) => bruteForce(after(spec, loss)));

function fewestLeft(spec) {
  const isWhole = ({ gang, strategy }) => gang || strategy?.startsWith("STRICT");
  const allowed = (copies) =>
    spec.requests.every((request, at) => !isWhole(request) || copies[at] === 0 || copies[at] === request.replicas);
  const choices = upTo(copiesOf(spec))
    .filter(allowed)
    .sort((a, b) => sum(b) - sum(a));
  return sum(copiesOf(spec)) - sum(choices.find((copies) => bruteForce(withCopies(spec, copies))));
}

test("no placement leaves fewer replicas over", async () => {
  const property = fc.asyncProperty(scenario, async (spec) => {
    const { unplaced, leastUnplaced } = (await ask(spec, {})).placement;
    expect(totalReplicas(unplaced)).toBe(fewestLeft(spec));
    expect(leastUnplaced).toBeLessThanOrEqual(totalReplicas(unplaced));
  });
  await fc.assert(property, runs);
});

test("a loss is survived only if every such loss is, and none leaves more waiting than the worst", async () => {
  const property = fc.asyncProperty(scenario, between(0, 3), async (spec, lose) => {
    const { verdict, worst, waiting } = (await ask(spec, { lose })).placement.resilience;
    expect(verdict).toBe(survives(spec, lose) ? "feasible" : "infeasible");
    const most = Math.max(...listLosses(spec, lose).map((loss) => fewestLeft(after(spec, loss))));
    expect([totalReplicas(waiting), fewestLeft(after(spec, countsIn(worst, spec)))]).toEqual([most, most]);
  });
  await fc.assert(property, runs);
});

test("the listed pools are those whose own loss strands work, the worst first", async () => {
  const property = fc.asyncProperty(scenario, between(1, 2), async (spec, lose) => {
    const { pools } = (await ask(spec, { lose })).placement.resilience;
    const before = fewestLeft(spec);
    const stranded = spec.pools.map(({ workers }, at) => {
      const loss = spec.pools.map((_, other) => (other === at ? Math.min(lose, workers) : 0));
      return fewestLeft(after(spec, loss)) - before;
    });
    const listed = pools.map(({ waiting }) => totalReplicas(waiting));
    expect(pools.map(({ pool }) => pool).sort()).toEqual(stranded.flatMap((count, at) => (count > 0 ? `p${at}` : [])));
    expect(listed).toEqual(listed.toSorted((a, b) => b - a));
    if (before === 0) expect(listed).toEqual(pools.map(({ pool }) => stranded[Number(pool.slice(1))]));
  });
  await fc.assert(property, runs);
});

test("the headroom fits beside what is placed, and one copy more does not", async () => {
  const property = fc.asyncProperty(scenario, async (spec) => {
    const { requests } = (await ask(spec, { headroom: true })).placement;
    const placed = requests.map((row) => row.placed);
    for (const [at, { headroom, headroomExact, replicas }] of requests.entries()) {
      const grown = (more) => withCopies(spec, placed.with(at, replicas + more));
      expect(headroomExact).toBe(true);
      if (placed[at] < replicas) expect([headroom, bruteForce(grown(0))]).toEqual([0, false]);
      else if (headroom === null) expect(bruteForce(grown(20))).toBe(true);
      else if (size(grown(headroom).requests) <= 8)
        expect([bruteForce(grown(headroom)), bruteForce(grown(headroom + 1))]).toEqual([true, false]);
    }
  });
  await fc.assert(property, runs);
});

test("a plan is the cheapest fleet between the floors and the limits that survives the loss", async () => {
  const property = fc.asyncProperty(scenario, between(0, 2), fc.boolean(), async (spec, lose, keep) => {
    const { plan } = await ask(spec, { plan: true, lose, keep });
    const costOf = (fleet) => sum(fleet.map((workers, at) => workers * spec.pools[at].cost));
    const floors = spec.pools.map(({ minReplicas, workers }) => Math.max(minReplicas, keep ? workers : 0));
    const fleets = upTo(spec.pools.map(({ maxReplicas }, at) => Math.max(maxReplicas, floors[at])))
      .filter((fleet) => fleet.every((workers, at) => workers >= floors[at]))
      .sort((a, b) => costOf(a) - costOf(b));
    const cheapest = fleets.find((fleet) => survives(withFleet(spec, fleet), lose));
    if (!cheapest) return void expect(plan).toMatchObject({ verdict: "infeasible", cost: null });
    const planned = countsIn(plan.pools, spec);
    expect(plan).toMatchObject({ verdict: "optimal", cost: costOf(cheapest), lowerBound: costOf(planned) });
    expect(fleets).toContainEqual(planned);
    expect(survives(withFleet(spec, planned), lose)).toBe(true);
    for (const { pool, worker, workers } of plan.assignments)
      expect(worker + workers).toBeLessThanOrEqual(planned[Number(pool.slice(1))]);
  });
  await fc.assert(property, runs);
});

test("as many copies of a --request fit as it says, and no more", async () => {
  const property = fc.asyncProperty(scenario, between(1, 6), between(0, 3), async ({ pools }, a, b) => {
    const workers = pools.map((pool, at) => ({
      name: `p${at}`,
      replicas: pool.workers,
      nthreads: pool.threads,
      resources: { a: pool.a, b: pool.b },
    }));
    const options = { requests: [`a=${a},b=${b}`], daskLayout: "root" } as const;
    const [{ capacity }] = (await lintText("workers.yaml", JSON.stringify({ workers }), options)).requests;
    const fits = (replicas) => bruteForce({ pools, requests: [{ replicas, tasks: [{ a, b, tenths: 0 }] }] });
    if (capacity <= 7) expect([fits(capacity), fits(capacity + 1)]).toEqual([true, false]);
    else expect(fits(8)).toBe(true);
  });
  await fc.assert(property, fuzzing(30));
});

test("a what-if is answered as the edit would be", async () => {
  const property = fc.asyncProperty(scenario, fc.constantFrom(0.4, 1, 1.3), between(0, 3), async (spec, scale, p0) => {
    const { pools, requests } = build(spec);
    const varied = variationOf({ scale, replicas: { p0 } })({ pools, requests: await assess(requests, pools) });
    const assessments = await assessScoped(varied.requests);
    const { placement } = await simulateClusters([{ pools: varied.pools, assessments }]);
    const copies = copiesOf(spec).map((replicas) => Math.ceil(replicas * scale));
    const edited = withCopies(withFleet(spec, buildFleet(spec).with(0, p0)), copies);
    expect(placement.verdict).toBe(bruteForce(edited) ? "feasible" : "infeasible");
  });
  await fc.assert(property, runs);
});
