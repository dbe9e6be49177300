import { isUtf8 } from "node:buffer";
import { relative, sep } from "node:path";
import { LIMITS } from "../model/limits.js";
import type { SourceFile } from "../model/source.js";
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

/** Gives a file that another refers to, or undefined if it cannot be read. */
export type Loader = (absolutePath: string) => SourceFile | undefined;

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
  return (path) => {
    if (!loaded.has(path)) loaded.set(path, read(path));
    return loaded.get(path);
  };
}
