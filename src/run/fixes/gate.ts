// The one gate: a fix is shown or made only if linting its result shows that it worked, and did nothing else.
import type { Edit, Finding } from "../../model/finding.js";
import { append, memoized } from "../../model/lists.js";
import { addEdits, type EditBatch } from "../../workspace/edits.js";
import type { Analysis } from "../analyse.js";
import { tryBatch } from "./trial.js";

/** One set of edits, with the findings that it is to cure. */
interface Candidate {
  readonly edits: readonly Edit[];
  readonly paths: readonly string[];
  readonly findings: Finding[];
}

/** Each round lints the project twice. This many can single a harmful fix out of a thousand in one file. */
const MOST_ROUNDS = 24;

function groupByEdits(findings: readonly Finding[]): Set<Candidate> {
  const byKey = new Map<string, Candidate>();
  const candidateFor = memoized((edits: readonly Edit[]) => {
    const key = JSON.stringify(edits.map(({ at, text }) => [at.file.path, at.start, at.end, text]));
    const paths = [...new Set(edits.map(({ at }) => at.file.path))];
    const candidate = byKey.get(key) ?? { edits, paths, findings: [] };
    byKey.set(key, candidate);
    return candidate;
  });
  for (const finding of findings) if (finding.fix) candidateFor(finding.fix.edits).findings.push(finding);
  return new Set(byKey.values());
}

/**
 * Tries the fixes of all files at once, and yields each lot that passed together. A file that is harmed gets half as
 * many fixes in the next round, until the harmful one stands alone.
 */
async function* passingLots(analysis: Analysis, findings: readonly Finding[]): AsyncIterable<readonly Candidate[]> {
  const pending = groupByEdits(findings);
  const limits = new Map<string, number>();
  for (let round = 0; round < MOST_ROUNDS && pending.size > 0; round++) {
    const batch: EditBatch = new Map();
    const byPath = new Map<string, Candidate[]>();
    const countIn = (path: string): number => byPath.get(path)?.length ?? 0;
    const tried = [...pending].filter((candidate) => {
      const { paths, edits } = candidate;
      if (paths.some((path) => countIn(path) >= (limits.get(path) ?? Infinity)) || !addEdits(batch, edits))
        return false;
      for (const path of paths) append(byPath, path, candidate);
      return true;
    });
    const renames = tried.filter((candidate) => candidate.findings.some(({ rename }) => rename));
    const { harmed, remains } = await tryBatch(analysis, batch, new Set(renames.flatMap(({ paths }) => paths)));
    const failed = new Set(harmed);
    for (const candidate of tried) {
      const isHarmful = candidate.paths.some((path) => harmed.has(path) && countIn(path) === 1);
      if (!isHarmful && !candidate.findings.every(remains)) continue;
      pending.delete(candidate);
      for (const path of candidate.paths) failed.add(path);
    }
    // What is left of a file's fixes has not been tried by itself, and nor have those that share a file with them.
    const waiting = new Set<Candidate>();
    for (const path of failed) {
      for (const candidate of byPath.get(path)?.filter((one) => !waiting.has(one)) ?? []) {
        waiting.add(candidate);
        for (const other of candidate.paths) failed.add(other);
      }
    }
    for (const path of byPath.keys()) {
      if (harmed.has(path)) limits.set(path, Math.ceil(countIn(path) / 2));
      else if (!failed.has(path)) limits.set(path, (limits.get(path) ?? Infinity) + 1);
    }
    const passed = tried.filter((candidate) => !waiting.has(candidate));
    for (const candidate of passed) pending.delete(candidate);
    if (passed.length > 0)
      yield passed.map((one) => ({ ...one, findings: one.findings.filter((each) => !remains(each)) }));
  }
}

/** Edits for some of these findings that have passed the gate together. It is empty if no fix passes. */
export async function provenEdits(analysis: Analysis, findings: readonly Finding[]): Promise<EditBatch> {
  const batch: EditBatch = new Map();
  for await (const lot of passingLots(analysis, findings)) {
    for (const { edits } of lot) addEdits(batch, edits);
    break;
  }
  return batch;
}

/** The same findings, with only those fixes that pass the gate. */
export async function withProvenFixes(analysis: Analysis, findings: readonly Finding[]): Promise<Finding[]> {
  const proven = new Set<Finding>();
  for await (const lot of passingLots(analysis, findings))
    for (const finding of lot.flatMap((candidate) => candidate.findings)) proven.add(finding);
  return findings.map((finding) => (finding.fix && !proven.has(finding) ? { ...finding, fix: undefined } : finding));
}
