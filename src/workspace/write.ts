import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { causeOf, UsageError } from "../model/errors.js";
import type { Edit } from "../model/finding.js";
import { countBelow, type SourceFile } from "../model/source.js";
import { plural } from "../model/wording.js";

/** The edits that one file gets together. */
interface FileEdits {
  readonly file: SourceFile;
  readonly edits: Edit[];
  /** The offsets that they cover, with both ends of each. */
  readonly taken: Set<number>;
}

/** Edits that do not touch each other, by the paths of their files. */
export type EditBatch = Map<string, FileEdits>;

/** Adds all the edits of one fix, or none if one touches an edit that is there. Says whether it added them. */
export function addEdits(batch: EditBatch, edits: readonly Edit[]): boolean {
  for (const { at } of edits) {
    const taken = batch.get(at.file.path)?.taken;
    for (let offset = at.start; taken && offset <= at.end; offset++) if (taken.has(offset)) return false;
  }
  for (const edit of edits) {
    const { file, start, end } = edit.at;
    const own: FileEdits = batch.get(file.path) ?? { file, edits: [], taken: new Set() };
    batch.set(file.path, own);
    own.edits.push(edit);
    for (let offset = start; offset <= end; offset++) own.taken.add(offset);
  }
  return true;
}

function inOrder(edits: readonly Edit[]): Edit[] {
  return edits.toSorted((a, b) => a.at.start - b.at.start || a.at.end - b.at.end);
}

/** A file's whole content after some edits, with its byte-order mark. */
export function applyEdits({ text, bom }: SourceFile, edits: readonly Edit[]): string {
  let result = bom ? "\ufeff" : "";
  let done = 0;
  for (const { at, text: replacement } of inOrder(edits)) {
    result += text.slice(done, at.start) + replacement;
    done = at.end;
  }
  return result + text.slice(done);
}

/** Where a range of a text stands after some edits. If it touches one, it takes in all that the edit wrote. */
export interface MovedRange {
  readonly start: number;
  readonly end: number;
  readonly isEdited: boolean;
}

/** Returns a function that follows a range through some edits of its text. */
export function rangeMover(edits: readonly Edit[]): (start: number, end: number) => MovedRange {
  const sorted = inOrder(edits);
  const starts = sorted.map(({ at }) => at.start);
  const ends = sorted.map(({ at }) => at.end);
  const shifts = [0];
  for (const { at, text } of sorted) shifts.push((shifts.at(-1) ?? 0) + text.length - (at.end - at.start));
  return (start, end) => {
    const [first, past] = [countBelow(ends, start), countBelow(starts, end + 1)];
    return {
      start: Math.min(start, starts[first] ?? start) + (shifts[first] ?? 0),
      end: Math.max(end, ends[past - 1] ?? end) + (shifts[past] ?? 0),
      isEdited: past > first,
    };
  };
}

export interface Change {
  /** As reports show it. */
  readonly path: string;
  readonly absolutePath: string;
  /** Whole contents, byte-order mark included. */
  readonly before: string;
  readonly after: string;
}

/** Writes the new text beside the file that a link leads to, with that file's mode and owner. */
function stage({ absolutePath, before, after }: Change, staged: Map<string, string>): void {
  const target = fs.realpathSync(absolutePath);
  const { mode, uid, gid } = fs.statSync(target);
  fs.accessSync(target, fs.constants.W_OK);
  if (fs.readFileSync(target, "utf8") !== before) throw new Error("it changed while it was being checked");
  const temporary = join(
    dirname(target),
    `.${basename(target).slice(0, 60)}.${Math.random().toString(36).slice(2)}.tmp`,
  );
  const descriptor = fs.openSync(temporary, "wx", 0o600);
  staged.set(temporary, target);
  try {
    fs.writeFileSync(descriptor, after);
    try {
      fs.fchownSync(descriptor, uid, gid);
    } catch {
      // Only root may give a file away; anyone else becomes the owner, as with any editor that saves by renaming.
    }
    fs.fchmodSync(descriptor, mode & 0o7777);
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Replaces each file atomically. All are staged first, so that a rename is not left half done by one that fails. */
export function writeChanges(changes: readonly Change[]): void {
  const staged = new Map<string, string>();
  try {
    for (const change of changes) {
      try {
        stage(change, staged);
      } catch (error) {
        throw new UsageError(`cannot write ${change.path}: ${causeOf(error)}; no file was changed`);
      }
    }
    for (const [temporary, target] of staged) {
      try {
        fs.renameSync(temporary, target);
      } catch (error) {
        throw new UsageError(`cannot write ${target}: ${causeOf(error)}`);
      }
    }
  } finally {
    for (const temporary of staged.keys()) fs.rmSync(temporary, { force: true });
  }
}

/** A file is replaced, not overwritten, so its other names keep the old text. */
export function hardLinkWarning({ path, absolutePath }: Change): string | undefined {
  const others = (fs.statSync(absolutePath, { throwIfNoEntry: false })?.nlink ?? 1) - 1;
  if (others < 1) return undefined;
  return `fixing ${path} splits a hard link: the old text stays under its ${plural(others, "other name")}`;
}
