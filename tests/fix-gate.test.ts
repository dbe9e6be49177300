// The gate, given fixes that no rule would propose.
import { expect, test } from "vitest";
import type { Finding } from "../src/model/finding.js";
import { analyse } from "../src/run/analyse.js";
import { provenEdits, withProvenFixes } from "../src/run/fixes/gate.js";
import { project } from "./support/project.js";

/** What each kind of fix writes in place of an amount in quotes: it works, breaks the file, or cures nothing. */
const TEXTS: Record<string, string> = { "+": "1", "!": "[", "=": '"3"' };

/** One file for each word, with a finding for each of its marks. `joined` lists findings that share all their edits. */
async function propose(words: string, joined: number[] = []) {
  const files = words.split(" ").map((marks, file) => {
    const lines = Array.from(marks, (_, line) => `  r${"xyz".repeat(line)}: "1"\n`);
    return [`workers/w${file}.yaml`, `resources:\n${lines.join("")}`];
  });
  const real = await analyse({ cwd: project(Object.fromEntries(files)), config: false });
  const marks = words.replaceAll(" ", "");
  const found = real.findings.filter(({ rule }) => rule === "numeric-values");
  expect(found).toHaveLength(marks.length);
  const editFor = (index: number) => ({ at: found[index]!.at, text: TEXTS[marks[index]!]! });
  const findings = found.map((finding, index): Finding => {
    const edits = (joined.includes(index) ? joined : [index]).map(editFor);
    return { ...finding, fix: marks[index] === "." ? undefined : { ...finding.fix!, edits } };
  });
  const lints = { count: 0 };
  const relint: typeof real.relint = (...args) => (lints.count++, real.relint(...args));
  return { analysis: { ...real, relint }, findings, lints };
}

test.each([
  ["+++ +", [], "yyyy", 1],
  [".+", [], "ny", 1],
  ["!", [], "n", 1],
  ["=", [], "n", 1],
  ["+= +", [], "yny", 2],
  ["+! +", [], "yny", 3],
  ["!+++++++", [], "nyyyyyyy", 8],
  ["+++++++!", [], "yyyyyyyn", 7],
  ["+ +", [0, 1], "yy", 1],
  ["+ !", [0, 1], "nn", 1],
  ["+ =", [0, 1], "yn", 1],
  ["++ +!", [1, 2], "yyyn", 3],
])("of the fixes %j, with %j as one, it keeps %s in %d rounds", async (words, joined, kept, rounds) => {
  const { analysis, findings, lints } = await propose(words, joined);
  const proven = await withProvenFixes(analysis, findings);
  expect([proven.map(({ fix }) => (fix ? "y" : "n")).join(""), lints.count / 2]).toEqual([kept, rounds]);
});

test.each([
  ["++ +", { "workers/w0.yaml": 2, "workers/w1.yaml": 1 }],
  ["+! +", { "workers/w1.yaml": 1 }],
  ["=+", { "workers/w0.yaml": 1 }],
  ["! =", {}],
  // The first file's fixes were never tried without the one that it shares with the harmed file.
  ["++ +! +", { "workers/w2.yaml": 1 }, [1, 2]],
])("of the fixes %j, only edits that passed together are made", async (words, counts, joined = []) => {
  const { analysis, findings } = await propose(words, joined);
  const batch = await provenEdits(analysis, findings);
  expect(Object.fromEntries(Array.from(batch, ([path, { edits }]) => [path, edits.length]))).toEqual(counts);
});

test("two fixes of one place are tried apart", async () => {
  const { analysis, findings } = await propose("+");
  const { at, fix } = findings[0]!;
  const rival = { ...findings[0]!, fix: { ...fix!, edits: [{ at, text: "[" }] } };
  const proven = await withProvenFixes(analysis, [rival, ...findings]);
  expect(proven.map((finding) => finding.fix !== undefined)).toEqual([false, true]);
});

test("a finding whose fix fails is kept, without it", async () => {
  const { analysis, findings } = await propose("!");
  expect(await withProvenFixes(analysis, findings)).toEqual([{ ...findings[0], fix: undefined }]);
});

test("the gate gives up after 24 rounds, and keeps no fix that it has not proved", async () => {
  const { analysis, findings, lints } = await propose(`${"!".repeat(30)}+`);
  const proven = await withProvenFixes(analysis, findings);
  expect([proven.filter(({ fix }) => fix), lints.count / 2]).toEqual([[], 24]);
});

test("a fix of two files waits while one of them is being searched for a harmful fix", async () => {
  const { analysis, findings } = await propose("!+ +", [1, 2]);
  const proven = await withProvenFixes(analysis, findings);
  expect(proven.map(({ fix }) => fix !== undefined)).toEqual([false, true, true]);
});

test("a rename of a resource in two files passes", async () => {
  const cwd = project({ "w.yaml": "resources:\n  local-ssd: 2\n", "r.json": { resources: { "local-ssd": 1 } } });
  const analysis = await analyse({ cwd, config: false });
  expect([...(await provenEdits(analysis, analysis.findings)).keys()].sort()).toEqual(["r.json", "w.yaml"]);
});

test.each([
  ["changes nothing else", "w.yaml", "1", "5", false, true],
  ["comments a value out", "w.yaml", "1", "1 #", false, false],
  ["repeats a key", "w.yaml", "1", "1, disks: 7", false, false],
  ["changes a comment of a script", "start.sh", "note", "remark", false, true],
  ["changes a variable that a command uses", "start.sh", "tapes", "reels", false, false],
  ["renames what a variable holds", "start.sh", "tapes", "reels", true, true],
])("a fix that cures its finding and %s", async (_, path, from, text, isRename, passes) => {
  const files: Record<string, string> = {
    "w.yaml": 'resources: {gpu: "3", ssd: 1, disks: 2\n  }\n',
    "other.yaml": "resources: {gpu: 4}\n",
    "start.sh": '# A note\nKIND=tapes\ndask worker tcp://hub:8786 --resources "$KIND=1"\n',
  };
  const analysis = await analyse({ cwd: project(files), config: false });
  const found = analysis.findings.find(({ rule }) => rule === "numeric-values")!;
  const start = files[path]!.indexOf(from);
  const at = { file: { ...found.at.file, path, text: files[path]! }, start, end: start + from.length };
  at.file.absolutePath = at.file.absolutePath.replace("w.yaml", path);
  const fix = { ...found.fix!, edits: [...found.fix!.edits, { at, text }] };
  const [proven] = await withProvenFixes(analysis, [
    { ...found, fix, ...(isRename && { rename: { from, to: text } }) },
  ]);
  expect(proven!.fix !== undefined).toBe(passes);
});
