// Turns paths into files: the run's own, and those that one file refers to.
import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { LIMITS } from "../model/limits.js";
import { memoized } from "../model/lists.js";
import { type SourceFile, textOf } from "../model/source.js";
import { spanIn, UNKNOWN, type Word } from "../model/word.js";
import type { FileSystem } from "./file-system.js";

/** A path as reports show it: relative, with forward slashes. */
export function displayPath(cwd: string, absolutePath: string): string {
  const inside = absolutePath.startsWith(cwd) && absolutePath[cwd.length] === sep;
  const path = inside ? absolutePath.slice(cwd.length + 1) : relative(cwd, absolutePath) || ".";
  return sep === "/" ? path : path.replaceAll(sep, "/");
}

/** What a file's paths are relative to. */
export interface Folders {
  readonly cwd: string;
  /** The directory that is being checked: the nearest that holds all the run's targets. */
  readonly root: string;
}

export function decode(bytes: Buffer, absolutePath: string, { cwd, root }: Folders): SourceFile {
  const path = displayPath(cwd, absolutePath);
  const projectPath = root === cwd ? path : displayPath(root, absolutePath);
  const decoded = bytes.toString();
  const bom = decoded.charCodeAt(0) === 0xfeff;
  // UTF-16 and binary files can be valid UTF-8 by chance, and then have a NUL.
  const utf8 = (!decoded.includes("\ufffd") || isUtf8(bytes)) && !decoded.includes("\0");
  return { path, absolutePath, projectPath, text: bom ? decoded.slice(1) : decoded, bom, utf8 };
}

/** Gives a file that another refers to, or undefined if it cannot be read. `opened` is the file, if the caller has it. */
export type Loader = (absolutePath: string, opened?: SourceFile) => SourceFile | undefined;

/** Loads each file once. `contents` holds those that are not to be taken from the file system. */
export function fileLoader(fs: FileSystem, folders: Folders, contents: ReadonlyMap<string, Buffer>): Loader {
  const loaded = new Map<string, SourceFile | undefined>();
  const read: Loader = (path) => {
    try {
      const bytes = contents.get(path) ?? (fs.kindOf(path) === "file" ? fs.read(path) : undefined);
      return bytes && bytes.length <= LIMITS.fileBytes ? decode(bytes, path, folders) : undefined;
    } catch {
      return undefined;
    }
  };
  return (path, opened) => {
    if (!loaded.has(path)) loaded.set(path, opened ?? read(path));
    return loaded.get(path);
  };
}

/** A folder and those above it, up to the root of its repository. Outside one, they go up to the file system's. */
export function foldersUpFrom(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder || existsSync(join(folder, ".git")) ? [folder] : [folder, ...foldersUpFrom(parent)];
}

/** For a folder: the names in it, in those above it, and in the `src` of each. Each folder is listed once. */
export function nameLister(fs: FileSystem): (folder: string) => (readonly [string, ReadonlySet<string>])[] {
  const namesIn = memoized((folder: string) => {
    try {
      return new Set(fs.list(folder).map(({ name }) => name));
    } catch {
      return new Set<string>();
    }
  });
  return memoized((folder: string) => {
    const above = foldersUpFrom(folder);
    const sources = above.filter((one) => namesIn(one).has("src")).map((one) => join(one, "src"));
    return [...above, ...sources].map((one) => [one, namesIn(one)] as const);
  });
}

/** A path that starts at the script's own folder, as `$(dirname "$0")/x` does, made relative to that folder. */
function besideScript(path: Word): string | undefined {
  if (path.text.lastIndexOf(UNKNOWN) !== 0 || path.text[1] !== "/") return undefined;
  const start = textOf(spanIn(path, 0, 1));
  if (!/\$\{?(0|BASH_SOURCE)/.test(start)) return undefined;
  const steps = (start.match(/\bdirname\b|%\/\*|\/\.\./g) ?? []).length;
  return steps > 0 ? `./${"../".repeat(steps - 1)}${path.text.slice(2)}` : undefined;
}

/** A file is decoded anew for each run, so these never outlast one. */
const foldersAbove = memoized(({ absolutePath }: SourceFile) => foldersUpFrom(dirname(absolutePath)));

/**
 * The files that a path written in a file may mean, the likeliest first. Nothing says where a script is run, so a
 * relative path is tried from its folder and from each above it. The linter's own working directory plays no part.
 */
export function pathsMeantBy(path: Word): string[] {
  const folder = dirname(path.at.file.absolutePath);
  const beside = besideScript(path);
  if (beside) return [resolve(folder, beside)];
  const { value } = path;
  if (!value) return [];
  const folders = foldersAbove(path.at.file);
  if (!isAbsolute(value)) return folders.map((each) => resolve(each, value));
  // Outside the project, an absolute path belongs to another machine.
  const root = folders.find((each) => existsSync(join(each, ".git"))) ?? folder;
  return resolve(value).startsWith(root + sep) ? [resolve(value)] : [];
}
