import { expect, test } from "vitest";
import { lintFiles, read, ROOT, rulesOf } from "./support/project.js";

interface Case {
  id: string;
  workers: { nthreads: number; yaml: string }[];
  request: Record<string, unknown>;
  outcome: "runs" | "pending" | "error";
  concurrency: number | null;
}

const CASES: Case[] = JSON.parse(read(ROOT, "fixtures/conformance/dask.json"));
const FAULTS = ["syntax", "schema", "numeric-values", "native-resources"];

test.each(CASES)("$id: $outcome on real Dask", async ({ workers, request, outcome, concurrency }) => {
  const threads = (yaml: string, nthreads: number) =>
    yaml.replace(/^(\ufeff?(?:---\r?\n)?)/, `$1nthreads: ${nthreads}\n`);
  const files = Object.fromEntries(
    workers.map(({ yaml, nthreads }, index) => [`w${index}.yaml`, threads(yaml, nthreads)]),
  );
  const all = { ...files, "job.json": { resources: request } };
  const result = await lintFiles(all, { daskLayout: "native", paths: Object.keys(all) });
  const errors = rulesOf({ findings: result.findings.filter(({ severity }) => severity === "error") });
  const [verdict] = result.requests;

  const amounts = [
    ...Object.values(request),
    ...workers.flatMap(({ yaml }) => yaml.match(/: (-\d|\.inf|true|yes|on)\b/) ?? []),
  ];
  const forbidden = amounts.some((amount) => typeof amount !== "number" || amount < 0);
  if (outcome === "error") expect(errors.some((rule) => FAULTS.includes(rule))).toBe(true);
  else if (outcome === "pending") {
    expect(errors).not.toEqual([]);
    expect(verdict?.verdict).toMatch(/^(infeasible|invalid)$/);
  } else if (forbidden) expect(errors).toEqual(["numeric-values"]);
  else {
    // A bad amount under a name that the request does not use is still reported, and stops nothing.
    expect(errors.filter((rule) => rule !== "numeric-values")).toEqual([]);
    expect(verdict).toMatchObject({ verdict: "feasible", capacity: concurrency });
  }
});
