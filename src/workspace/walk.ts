import { sep } from "node:path";
import { causeOf } from "../model/errors.js";
import { type DirectoryEntry, type FileSystem, missingFile } from "./file-system.js";
import { type GitFilter, gitFilter } from "./git.js";
import type { PathTest } from "./globs.js";

export interface Walk {
  readonly fs: FileSystem;
  /** By a file's name: whether it is worth a visit. */
  readonly wants: (name: string) => boolean;
  readonly isIgnored: PathTest;
  readonly gitignore: boolean;
  readonly depth: number;
  readonly visit: (absolutePath: string, isLink: boolean) => void;
  readonly skip: (absolutePath: string, reason: string, isDirectory?: boolean) => void;
}

const NEVER_ENTERED = [".git", "node_modules", ".ipynb_checkpoints"];

function visitLink(path: string, wanted: boolean, walk: Walk): void {
  try {
    const kind = walk.fs.kindOf(path);
    if (kind === undefined) throw missingFile();
    if (kind === "directory") walk.skip(path, "a symbolic link to a directory; name it to have it checked", true);
    else if (wanted && kind === "file") walk.visit(path, true);
  } catch (error) {
    if (wanted) walk.skip(path, `it cannot be read: ${causeOf(error)}`);
  }
}

function enter(
  directory: string,
  entries: readonly DirectoryEntry[],
  outer: GitFilter | undefined,
  level: number,
  walk: Walk,
): void {
  // A Python environment holds the engines' own default configs and tests.
  if (level > 1 && entries.some(({ name }) => name === "pyvenv.cfg" || name === "conda-meta")) return;
  const filter = outer?.enter(directory, entries);
  const prefix = directory.endsWith(sep) ? directory : directory + sep;
  for (const entry of entries) {
    const isDirectory = entry.isDirectory();
    const wanted = !isDirectory && walk.wants(entry.name);
    if (!isDirectory && !wanted && !entry.isSymbolicLink()) continue;
    const path = prefix + entry.name;
    if (NEVER_ENTERED.includes(entry.name) || filter?.ignores(path, isDirectory) || walk.isIgnored(path)) continue;
    if (entry.isFile()) walk.visit(path, false);
    else if (entry.isSymbolicLink()) visitLink(path, wanted, walk);
    else if (!isDirectory) walk.skip(path, "it is not a regular file");
    else if (level < walk.depth) {
      let children: readonly DirectoryEntry[] = [];
      try {
        children = walk.fs.list(path);
      } catch (error) {
        walk.skip(path, `it cannot be read: ${causeOf(error)}`, true);
      }
      enter(path, children, filter, level + 1, walk);
    }
  }
}

/** Visits the files under a directory. Throws only if the directory itself cannot be read. */
export function walkDirectory(directory: string, walk: Walk): void {
  const entries = walk.fs.list(directory);
  enter(directory, entries, walk.gitignore && !walk.fs.tracked ? gitFilter(directory) : undefined, 1, walk);
}
