// Makes a batch of fixes in memory, lints again, and says what went wrong.
import type { Finding } from "../../model/finding.js";
import { append } from "../../model/lists.js";
import { countBelow, type Span } from "../../model/source.js";
import { applyEdits, type EditBatch, type MovedRange, rangeMover } from "../../workspace/edits.js";
import type { Analysis } from "../analyse.js";
import { collectValues, groupValues, type ReadValue } from "./values.js";
import { soundFiles } from "./writable.js";

export interface Trial {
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
export async function tryBatch(analysis: Analysis, batch: EditBatch, renamed: ReadonlySet<string>): Promise<Trial> {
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
