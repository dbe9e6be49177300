import { closeSync, type Dirent, openSync, readdirSync, readSync, realpathSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { LIMITS } from "../model/limits.js";

export type DirectoryEntry = Pick<Dirent, "name" | "isFile" | "isDirectory" | "isSymbolicLink">;

/** Where a run's files come from: the disk, the part of it that git tracks, or a revision. Paths are absolute. */
export interface FileSystem {
  /** As `readBytes`. */
  read(path: string, most?: number, regular?: boolean): Buffer;
  /** Links are followed. Undefined if nothing is there. */
  kindOf(path: string): "file" | "directory" | "other" | undefined;
  list(directory: string): readonly DirectoryEntry[];
  realPath(path: string): string;
  /** Git chose its files, so none of them is ignored. */
  readonly tracked?: true;
}

let scratch = Buffer.allocUnsafe(1 << 16);

/**
 * Reads a file, a pipe or a descriptor up to `most` bytes, which by default is one more than the limit.
 * The bytes are only good until the next call.
 */
function readBytes(source: string | number, most = LIMITS.fileBytes + 1, regular = false): Buffer {
  const descriptor = typeof source === "number" ? source : openSync(source, "r");
  try {
    let length = 0;
    while (length < most) {
      if (length === scratch.length) scratch = Buffer.concat([scratch], scratch.length * 4);
      const room = Math.min(scratch.length, most) - length;
      const count = readSync(descriptor, scratch, length, room, null);
      length += count;
      // A short read of a regular file is its end, which saves a call for each file.
      if (count === 0 || (regular && count < room)) break;
    }
    return scratch.subarray(0, length);
  } finally {
    if (typeof source === "string") closeSync(descriptor);
  }
}

export const DISK: FileSystem = {
  read: readBytes,
  kindOf(path) {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && (stats.isFile() ? "file" : stats.isDirectory() ? "directory" : "other");
  },
  list: (directory) => readdirSync(directory, { withFileTypes: true }),
  realPath: (path) => realpathSync.native(path),
};

export function missingFile(): Error {
  return Object.assign(new Error("no such file"), { code: "ENOENT" });
}

/** The disk, with an editor's unsaved texts in place of their files. `onList` hears of each directory that is listed. */
export function withBuffers(buffers: ReadonlyMap<string, string>, onList: (directory: string) => void): FileSystem {
  const unsavedIn = (directory: string, saved: readonly DirectoryEntry[]): DirectoryEntry[] =>
    [...buffers.keys()]
      .filter((path) => dirname(path) === directory && !saved.some(({ name }) => name === basename(path)))
      .map((path) => ({
        name: basename(path),
        isFile: () => true,
        isDirectory: () => false,
        isSymbolicLink: () => false,
      }));
  return {
    realPath: (path) => DISK.realPath(path),
    kindOf: (path) => (buffers.has(path) ? "file" : DISK.kindOf(path)),
    read(path, most, regular) {
      const text = buffers.get(path);
      return text === undefined ? DISK.read(path, most, regular) : Buffer.from(text).subarray(0, most);
    },
    list(directory) {
      onList(directory);
      const saved = DISK.list(directory);
      return [...saved, ...unsavedIn(directory, saved)];
    },
  };
}
