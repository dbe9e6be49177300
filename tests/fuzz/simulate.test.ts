import fc from "fast-check";
import { expect, test } from "vitest";
import { formatSimulation, simulate } from "../../src/index.js";
import { displayWidth } from "../../src/report/terminal.js";
import { project, rulesOf } from "../support/project.js";
import { fuzzing } from "../support/spans.js";

const some = (fields, requiredKeys = []) => fc.record(fields, { requiredKeys, noNullPrototype: true });
const oneOf = fc.constantFrom;

const models = { "NPU/A/count": 2, "NPU/A/HBM": 100, "NPU/B/count": 1, "NPU/B/HBM": 60 };
const pool = some(
  {
    replicas: oneOf(0, 1, 2, 3, 1000),
    nthreads: oneOf(1, 3, 8),
    adapt: some({ minimum: oneOf(0, 1), maximum: oneOf(1, 4), startup: oneOf(0, 7), wait_count: oneOf(1, 3) }),
    resources: fc
      .tuple(some({ gpu: oneOf(1, 2), cpu_cores: oneOf(2, 3.3), memory_gb: oneOf(1, 8) }, ["gpu"]), fc.boolean())
      .map(([amounts, npus]) => ({ ...amounts, ...(npus && models) })),
  },
  ["resources"],
);

const devices = oneOf(
  {},
  { "GPU/.+/count": 0.3 },
  { "GPU/.+/count": 1 },
  { "NPU/(A|B)/count": 0.6 },
  { "NPU/A/count": 1, "NPU/(A|B)/count": 1 },
  { "NPU/(A|B)/HBM": 35, "NPU/(A|B)/stream": 1, "NPU/(A|B)/latency": 5 },
  { "NPU/A/HBM": 10, "NPU/A/stream": 2, "NPU/A/latency": 5 },
);
const body = fc.oneof(
  some({ resources: some({ gpu: oneOf(0.05, 0.1, 0.3, 0.7, 1), cpu_cores: oneOf(0, 1.1) }, ["gpu"]) }, ["resources"]),
  some({ cpu: oneOf(300, 1100), memory: oneOf(128, 512), custom_resources: devices }, ["cpu"]),
  some({ bundles: fc.array(devices, { minLength: 1, maxLength: 3 }) }, ["bundles"]),
);
const manner = some({
  replicas: oneOf(1, 2, 3, 10),
  gang: fc.boolean(),
  strategy: oneOf("PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD"),
  at: oneOf(0, 2.5),
  duration: oneOf(0, 0.1, 20),
});
const request = fc.tuple(body, manner).map((parts) => Object.assign({}, ...parts));
const between = (item, maxLength) => fc.array(item, { minLength: 1, maxLength });

test("every placement passes its check, agrees with over-capacity, and can be shown", async () => {
  const property = fc.asyncProperty(between(pool, 2), between(request, 4), async (workers, requests) => {
    const cwd = project({ "workers.yaml": `workers: ${JSON.stringify(workers)}`, "jobs.json": { requests } });
    const result = await simulate({ cwd, paths: ["workers.yaml", "jobs.json"] });
    const { verdict, reasons, unplaced } = result.placement;
    expect(reasons.join()).not.toContain("failed its check");
    expect(unplaced.length === 0).toBe(verdict === "feasible");
    if (rulesOf(result).includes("over-capacity")) expect(verdict).toBe("infeasible");
    expect(result.timeline?.notes.map(({ kind }) => kind) ?? []).not.toContain("cut-short");
    const text = await formatSimulation({ ...result, findings: [], notes: [] }, "text");
    expect(text.split("\n").filter((line) => displayWidth(line) > 80)).toEqual([]);
    expect(text + (await formatSimulation(result, "html"))).not.toMatch(/NaN|Infinity|undefined/);
  });
  await fc.assert(property, fuzzing(40));
});
