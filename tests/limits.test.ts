import { describe, expect, test } from "vitest";
import { LIMITS } from "../src/model/limits.js";
import { type Files, lintFiles, project, run, wordsOf } from "./support/project.js";

const WORKER = 'name: "pöol 池"\nresources:\n  größe: 2\n  "🙂": "x"\n';
const JOB = '{\n  "name": "🙂é", "resources": {"größe": 3}\n}\n';

function refusal(files: Files, ...paths: string[]) {
  const { status, stdout, stderr } = run(project(files), paths, { env: { NODE_OPTIONS: "--max-old-space-size=512" } });
  expect([status, stderr]).toEqual([1, ""]);
  return stdout;
}

describe("past a limit comes a clear refusal", () => {
  test("file size", () => {
    const big = `resources:\n  gpu: 1\n${"# padding\n".repeat(LIMITS.fileBytes / 10)}`;
    expect(refusal({ "w.yaml": big }, "w.yaml")).toContain("larger than the limit of 6 MB");
    expect(refusal({ "w.yaml": big })).toContain("larger than the limit of 6 MB");
  });

  test.each([
    ["w.yaml", `resources: ${"[".repeat(100_000)}`],
    ["w.yaml", `resources:\n  ${"- ".repeat(100_000)}a`],
    ["r.json", `{"resources": ${'{"a":'.repeat(100_000)}`],
  ])("nesting in %s", (path, text) => {
    expect(refusal({ [path]: text }, path)).toContain("nested deeper than the limit");
  });

  test("values that would not fit in memory", () => {
    expect(refusal({ "w.yaml": `resources: {gpu: 1}\nx-a: [${"a,".repeat(2_000_000)}]\n` }, "w.yaml")).toContain(
      "too many values",
    );
  });

  test("aliases", () => {
    const levels = Array.from(
      { length: 30 },
      (_, level) => `x-${level + 1}: &a${level + 1} [*a${level}, *a${level}, *a${level}]`,
    );
    expect(refusal({ "w.yaml": `x-0: &a0 1\n${levels.join("\n")}\nresources: {gpu: 1}\n` }, "w.yaml")).toContain(
      "aliases expand",
    );
  });

  test("a chip pattern", () => {
    expect(run(project({ "r.json": { [`NPU/${"(a".repeat(LIMITS.patternLength)}/count`]: 1 } })).stdout).toContain(
      "limit",
    );
  });
});

describe("files that are not UTF-8 text", () => {
  test.each([
    ["UTF-16", Buffer.from("\ufeffresources:\n  gpu: 1\n", "utf16le")],
    ["UTF-16", Buffer.from("resources:\n  gpu: 1\n", "utf16le").swap16()],
    ["not valid UTF-8", Buffer.from("# gr\xf6\xdfe\nresources:\n  gpu: 1\n", "latin1")],
  ])("%s is one error, and strands no request", async (words, bytes) => {
    const result = await lintFiles({
      "w.yaml": bytes,
      "other.yaml": "resources: {ssd: 1}",
      "job.json": { resources: { gpu: 1 } },
    });
    expect([result.findings.length, result.requests[0]?.verdict]).toEqual([1, "unknown"]);
    expect(wordsOf(result)).toContain(words);
  });

  test("a binary file is passed over in a walk, and refused by name", async () => {
    const files = { "w.yaml": Uint8Array.from({ length: 4096 }, (_, index) => (index * 167 + 13) % 256) };
    expect((await lintFiles(files)).findings).toEqual([]);
    expect(wordsOf(await lintFiles(files, { paths: ["w.yaml"] }))).toContain("binary");
  });
});

test("a very long line is cut in its frame", () => {
  const output = refusal({ "r.json": `{"name": "${"x".repeat(1_000_000)}", "resources": {"gpu": "1"}}` });
  expect(output).toContain("r.json:1:1000035");
  expect(output.length).toBeLessThan(2000);
});

describe("files as people save them", () => {
  const essence = async (files: Files) => {
    const { findings, pools, requests } = await lintFiles(files);
    return JSON.stringify({ findings, pools, requests }, (key, value) => (key === "path" ? undefined : value));
  };

  test("columns count characters", async () => {
    const { findings } = await lintFiles({ "job.json": JOB, "w.yaml": WORKER });
    expect(findings.map(({ line, column, endColumn }) => [line, column, endColumn])).toEqual([
      [2, 31, 38],
      [4, 8, 11],
    ]);
  });

  test.each([
    ["a byte-order mark", (text: string) => `\ufeff${text}`],
    ["CRLF", (text: string) => text.replaceAll("\n", "\r\n")],
    ["CR", (text: string) => text.replaceAll("\n", "\r")],
    ["no final newline", (text: string) => text.trimEnd()],
    ["trailing blanks", (text: string) => text.replaceAll("\n", "  \n")],
  ])("%s, an upper-case extension and an odd path change nothing", async (_, save) => {
    const saved = { "mes tâches/job.JSON": save(JOB), "работа 1/w.YML": save(WORKER) };
    expect(await essence(saved)).toBe(await essence({ "job.json": JOB, "w.yaml": WORKER }));
  });
});
