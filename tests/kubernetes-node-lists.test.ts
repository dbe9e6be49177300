import { stringify } from "yaml";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../src/model/limits.js";
import { deployment, list, node, worker, yaml } from "./support/kubernetes.js";
import { lintFiles, project, rulesOf, run } from "./support/project.js";

const images = Array.from({ length: 40 }, (_, index) => ({ names: [`image-${index}-${"f".repeat(2000)}`] }));
const nodes = Array.from({ length: 80 }, (_, index) => {
  const { status, ...rest } = node(`n${index}`, { cpu: "4", memory: "16Gi" }, { unschedulable: index === 0 });
  return { ...rest, status: { images, ...status } };
});
const workers = (cpu: string) => deployment(worker([], { resources: { requests: { cpu } } }));
const asJson = (...items: object[]) => JSON.stringify(list(...items), null, 4);
const asYaml = (...items: object[]) => stringify(list(...items), { indentSeq: false, aliasDuplicateObjects: false });

describe("a file that is read node by node", () => {
  const hungry = (name: string) => ({ ...workers("3"), metadata: { name } });
  const limits = [{ type: "Container", max: { cpu: "1" } }];
  const range = { apiVersion: "v1", kind: "LimitRange", metadata: { name: "small" }, spec: { limits } };
  const objects = (length: number, ...others: object[]) => {
    const { status, ...rest } = node("n", { cpu: "4", memory: "16Gi" });
    return [{ ...rest, status: { images: [{ names: ["x".repeat(length)] }], ...status } }, ...others];
  };
  const both = (length: number) => objects(length, hungry("a"), hungry("b"));

  test.each<[string, string, (length: number) => string]>([
    ["over-capacity", "all.yaml", (length) => yaml(...both(length))],
    ["over-capacity", "all.yaml", (length) => asYaml(...both(length))],
    ["over-capacity", "all.json", (length) => asJson(...both(length))],
    ["k8s-limit-range", "all.yaml", (length) => asYaml(...objects(length, range, hungry("a")))],
    ["duplicate-key", "all.yaml", (length) => yaml(...both(length)).replace("allocatable:\n", "$&    cpu: 1\n")],
    ["syntax", "all.yaml", (length) => asYaml(...both(length)).replace("- names:", "- names: [")],
    ["syntax", "all.json", (length) => asJson(...both(length)).replace(/\},(\s+\{)/, "}$1")],
    ["syntax", "all.json", (length) => asJson(...both(length)).slice(0, -9)],
  ])("gets %s in %s as it does when read whole", async (rule, path, make) => {
    const [whole, long] = [await lintFiles({ [path]: make(9) }), await lintFiles({ [path]: make(1_100_000) })];
    expect(rulesOf(whole)).toContain(rule);
    expect([long.findings, long.requests]).toEqual([whole.findings, whole.requests]);
  });
});

describe("a list of nodes past the limit of other files", () => {
  test.each([
    ["nodes.json", () => asJson(...nodes)],
    ["nodes.yaml", () => asYaml(...nodes)],
    ["indented.yaml", () => stringify(list(...nodes), { aliasDuplicateObjects: false })],
    ["windows.yaml", () => `\ufeff${asYaml(...nodes).replaceAll("\n", "\r\n")}`],
    ["documents.yaml", () => yaml(...nodes)],
    ["json.yaml", () => asJson(...nodes)],
    ["api.json", () => JSON.stringify({ kind: "NodeList", items: nodes.map((one) => ({ ...one, kind: undefined })) })],
  ])("%s is read", async (path, make) => {
    const text = make();
    expect(text.length).toBeGreaterThan(LIMITS.fileBytes);
    const result = await lintFiles({ [path]: text, "workers.yaml": yaml(workers("2")) });
    expect(result).toMatchObject({ findings: [], skipped: [], requests: [{ verdict: "feasible", capacity: 158 }] });
    const line = result.pools.find(({ name }) => name === "n79")?.line ?? 0;
    expect(text.split("\n")[line - 1]).toContain("n79");
  });

  test("workloads in the same list are read too", async () => {
    expect(rulesOf(await lintFiles({ "all.yaml": asYaml(...nodes, workers("8")) }))).toEqual(["unplaceable"]);
  });

  test("it may be piped in", () => {
    const { stdout } = run(project({}), ["-", "--stdin-filename", "nodes.json"], { input: asJson(...nodes) });
    expect(stdout).toContain("80 pools");
  });

  test("one that was cut off is an error, and blames no pod", async () => {
    const result = await lintFiles({ "nodes.json": asJson(...nodes).slice(0, -999), "w.yaml": yaml(workers("8")) });
    expect([rulesOf(result), result.requests[0]?.verdict]).toEqual([["syntax"], "unknown"]);
  });

  test("past its own limit it is an error with the command that trims it", () => {
    const text = asYaml(...nodes).padEnd(LIMITS.nodeListBytes + 1, "\n");
    const { status, stdout } = run(project({ "nodes.yaml": text, "w.yaml": yaml(workers("8")) }));
    expect(status).toBe(1);
    expect(stdout).toMatch(/larger than the limit of 128 MB[^]*kubectl get nodes -o json \| jq[^]*Found 1 error/);
  });
});
