import { dirname, join, resolve } from "node:path";
import { isTestFile, type SourceFile, spanOf } from "../model/source.js";
import { SUPPRESSION } from "../model/suppression.js";
import { madeWord, type Word } from "../model/word.js";
import { suppressionsIn } from "../syntax/suppressions.js";
import type { ReadContext, StepContext } from "./reader.js";

/** A file whose text becomes part of the one being read. Findings may stand in it, so its suppressions count. */
export function loadPart(path: Word, context: StepContext): SourceFile | undefined {
  const file = context.load(path);
  if (!file?.utf8) return undefined;
  if (file.text.includes("resource-lint-disable-"))
    for (const suppression of suppressionsIn(file)) context.record(SUPPRESSION, { ...suppression, borrowed: true });
  return file;
}

/** The other files of the project that hold a text, and so may use what this one defines. Tests are left out. */
export function findUsers(text: string, context: ReadContext): SourceFile[] {
  return context.search(text).filter((file) => file.path !== context.file.path && !isTestFile(file));
}

/** As `loadPart`, for a path that is relative to the folder of the file in which it stands, and to no other. */
export function loadBeside(path: Word, context: StepContext): SourceFile | undefined {
  if (path.value === undefined || path.value.startsWith("/")) return undefined;
  const target = resolve(dirname(path.at.file.absolutePath), path.value);
  // An absolute path is followed only below the file that names it, or within its repository.
  const from = { ...path.at.file, absolutePath: join(dirname(target), "-") };
  return loadPart(madeWord(target, spanOf(from, 0)), context);
}
