// The one gate: a fix is shown or made only if linting its result shows that it worked, and did nothing else.
import type { Edit, Finding } from "../../model/finding.js";
import { append, memoized } from "../../model/lists.js";
import { countBelow, inFile, type Span } from "../../model/source.js";
import type { Word } from "../../model/word.js";
import { addEdits, applyEdits, type EditBatch, type MovedRange, rangeMover } from "../../workspace/write.js";
import type { Analysis } from "../analyse.js";
import { soundFiles } from "./writable.js";

// The values that a run reads, in every layer of its files, so that two runs can be compared.

/** A scalar, a constant, a property or a shell word. */
interface ReadValue {
  /** Where it is used, in its file on disk. */
  readonly at: Span;
  readonly value: unknown;
  /** For a word: where its parts are written, which is elsewhere if a variable holds one. */
  readonly pieces: readonly Span[];
}

function isSpan(part: unknown): part is Span {
  return typeof part === "object" && part !== null && "file" in part && "start" in part && "end" in part;
}

function isWord(part: object): part is Word {
  return "pieces" in part && "text" in part && "at" in part;
}

/** Every syntax tree keeps its values as words, as spans with a `value`, or as a `value` beside an `at`. */
function leafOf(part: object): ReadValue | undefined {
  if (isWord(part)) return { at: inFile(part.at), value: part.text, pieces: part.pieces.map(({ at }) => inFile(at)) };
  if (!("value" in part) || typeof part.value === "object" || part.value === undefined) return undefined;
  const at = "at" in part ? part.at : part;
  return isSpan(at) ? { at: inFile(at), value: part.value, pieces: [] } : undefined;
}

function partsOf(part: object): Iterable<unknown> {
  if (Array.isArray(part) || part instanceof Map) return part.values();
  // An instance of a class is machinery and no part of a tree.
  return Object.getPrototypeOf(part) === Object.prototype && !isWord(part)
    ? Object.values(part as Record<string, unknown>)
    : [];
}

/** The values in what parsers and carriers yielded. */
function collectValues(inputs: readonly unknown[]): ReadValue[] {
  const values: ReadValue[] = [];
  const parts = new Set(inputs);
  for (const part of parts) {
    if (typeof part !== "object" || part === null) continue;
    const leaf = leafOf(part);
    if (leaf) values.push(leaf);
    for (const inner of partsOf(part)) if (typeof inner === "object") parts.add(inner);
  }
  return values;
}

/** Groups values by a name for their place. A loop, or a second reading of a template, puts several at one place. */
function groupValues(values: readonly ReadValue[], placeOf: (at: Span) => string): Map<string, ReadValue[]> {
  const groups = new Map<string, ReadValue[]>();
  for (const value of values) append(groups, placeOf(value.at), value);
  return groups;
}

// Makes a batch of fixes in memory, lints again, and says what went wrong.

interface Trial {
  /** The paths of the edited files that no longer parse, or whose edits changed another value. */
  readonly harmed: ReadonlySet<string>;
  readonly remains: (finding: Finding) => boolean;
}

interface Reading {
  readonly analysis: Analysis;
  readonly values: readonly ReadValue[];
}

type Mover = (span: Span) => MovedRange;

async function read({ relint }: Analysis, batch: EditBatch, isFixed: boolean): Promise<Reading> {
  const contents = new Map<string, Buffer>();
  for (const { file, edits } of batch.values())
    contents.set(file.absolutePath, Buffer.from(applyEdits(file, isFixed ? edits : [])));
  const inputs: unknown[] = [];
  const analysis = await relint(contents, (input) => inputs.push(input));
  // The parsers of TOML and XML give promises.
  return { analysis, values: collectValues(await Promise.all(inputs)) };
}

/** The files that write a value which no edit touches, and which is now another or is no longer read. */
function* changedValues(before: Reading, after: Reading, move: Mover, renamed: ReadonlySet<string>): Iterable<string> {
  const placeOf = ({ file, start, end }: Span): string => `${start}:${end}:${file.path}`;
  const now = groupValues(after.values, placeOf);
  // A rename has made sure that a variable which holds the name has no other use.
  const isRenamed = (piece: Span): boolean => renamed.has(piece.file.path) && move(piece).isEdited;
  const others = before.values.filter(({ at, pieces }) => !move(at).isEdited && !pieces.some(isRenamed));
  for (const [place, then] of groupValues(others, (at) => placeOf({ ...at, ...move(at) }))) {
    const kept = new Set(now.get(place)?.map(({ value }) => value));
    if (then.some(({ value }) => kept.has(value))) continue;
    for (const { at, pieces } of then) yield* [at, ...pieces].map(({ file }) => file.path);
  }
}

/** By rule and path: where the findings start, in order. */
function indexStarts(findings: readonly Finding[]): (rule: string, path: string) => readonly number[] {
  const starts = new Map<string, number[]>();
  for (const { rule, at } of findings.toSorted((a, b) => a.at.start - b.at.start))
    append(starts, `${rule} ${at.file.path}`, at.start);
  return (rule, path) => starts.get(`${rule} ${path}`) ?? [];
}

/** `renamed` has the paths of the files in which the batch renames a resource. */
async function tryBatch(analysis: Analysis, batch: EditBatch, renamed: ReadonlySet<string>): Promise<Trial> {
  const before = await read(analysis, batch, false);
  const after = await read(analysis, batch, true);
  const movers = new Map(Array.from(batch, ([path, { edits }]) => [path, rangeMover(edits)]));
  const move: Mover = ({ file, start, end }) => movers.get(file.path)?.(start, end) ?? { start, end, isEdited: false };
  const [then, now] = [indexStarts(before.analysis.found), indexStarts(after.analysis.found)];
  const sound = soundFiles(after.analysis.files, after.analysis.found);
  const changed = new Set(changedValues(before, after, move, renamed));
  const hidesKey = (path: string): boolean => now("duplicate-key", path).length > then("duplicate-key", path).length;
  return {
    harmed: new Set([...batch.keys()].filter((path) => !sound.has(path) || changed.has(path) || hidesKey(path))),
    remains({ rule, at }) {
      const [starts, { start, end }] = [now(rule, at.file.path), move({ ...at, end: at.start })];
      return countBelow(starts, end + 1) > countBelow(starts, start);
    },
  };
}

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
