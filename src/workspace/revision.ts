import { basename, dirname, join, resolve, sep } from "node:path";
import { UsageError } from "../model/errors.js";
import { LIMITS } from "../model/limits.js";
import { baseName, LINE_BREAK, type SourceFile } from "../model/source.js";
import { quote } from "../model/wording.js";
import { mayBeText } from "../syntax/file-types.js";
import { type DirectoryEntry, DISK, type FileSystem, missingFile } from "./file-system.js";
import { git, gitRecords, repositoryOf } from "./git.js";

interface TreeEntry {
  readonly kind: "file" | "link" | "directory" | "submodule";
  readonly object: string;
  readonly bytes: number;
  /** Its place in git's order, which is nearly the order in which files are read. */
  readonly index: number;
}

/** Blobs are asked for in batches of about this size. */
const BATCH_BYTES = 16_000_000;
const MOST_LINKS = 40;

const DEEPEN = "this clone is shallow: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`";

/** The commit at which HEAD left a revision, which may be written `REV...` or `REV...HEAD` as for `git diff`. */
function findMergeBase(root: string, written: string): string {
  const ask = (...args: string[]): string | undefined => git(root, args)?.toString().trim();
  const commitOf = (name: string): string | undefined =>
    ask("rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`);
  const refuse = (fault: string, cure: string): never => {
    const shallow = ask("rev-parse", "--is-shallow-repository");
    if (shallow === undefined)
      throw new UsageError("--base needs git, which is not installed or refuses this repository; try `git status`");
    throw new UsageError(`--base: ${fault}; ${shallow === "true" ? DEEPEN : cure}`);
  };
  const revision = written.replace(/(?<=.)\.\.\.(HEAD|@)?$/, "");
  const commit = commitOf(revision);
  if (!commit && revision.includes(".."))
    throw new UsageError(`--base takes REV or REV..., and compares it with the files on disk, not ${quote(written)}`);
  if (!commit)
    return refuse(`there is no revision ${quote(revision)}`, "check its name, or fetch it with `git fetch origin`");
  // A shallow clone hides HEAD's parents from merge-base, even those that it has, as the base of a pull request's merge.
  const header = ask("cat-file", "commit", "HEAD")?.split("\n\n", 1)[0] ?? "";
  const parents = header.match(/(?<=^parent )\w+/gm) ?? [];
  // During a merge, the files on disk descend from both sides.
  const ancestors = ["HEAD", "MERGE_HEAD", ...parents].flatMap((name) => commitOf(name) ?? []);
  return (
    ask("merge-base", commit, ...ancestors) ??
    refuse(`no commit was found that ${quote(revision)} and HEAD share`, "name a revision that this branch comes from")
  );
}

function treeOf(root: string, commit: string): Map<string, TreeEntry> {
  const records = gitRecords(root, ["ls-tree", "-r", "-t", "-l", "-z", "--full-tree", commit]);
  if (!records || records.some((record) => /^\d+ blob \w+ +BAD\t/.test(record)))
    throw new UsageError(`--base: this clone lacks files of ${commit.slice(0, 12)}; clone it without --filter`);
  const tree = new Map<string, TreeEntry>([[root, { kind: "directory", object: "", bytes: 0, index: -1 }]]);
  for (const [index, record] of records.entries()) {
    const tab = record.indexOf("\t");
    const [mode, type, object = "", bytes] = record.slice(0, tab).split(/ +/);
    const kind = type === "tree" ? "directory" : type === "commit" ? "submodule" : mode === "120000" ? "link" : "file";
    tree.set(resolve(root, record.slice(tab + 1)), { kind, object, bytes: Number(bytes) || 0, index });
  }
  return tree;
}

/** Gives a blob's bytes, and fetches those that follow it in the same call. */
function blobReader(root: string, tree: ReadonlyMap<string, TreeEntry>): (entry: TreeEntry) => Buffer {
  const ordered = [...tree].slice(1);
  const blobs = new Map<string, Buffer>();
  const fetch = (first: TreeEntry): void => {
    const batch = [first];
    for (
      let index = first.index + 1, bytes = first.bytes, next;
      bytes < BATCH_BYTES && (next = ordered[index]);
      index++
    ) {
      const [path, entry] = next;
      if (entry.kind !== "file" || entry.bytes > LIMITS.fileBytes || blobs.has(entry.object) || !mayBeText(path))
        continue;
      batch.push(entry);
      bytes += entry.bytes;
    }
    const output = git(root, ["cat-file", "--batch"], batch.map(({ object }) => `${object}\n`).join(""));
    if (!output) return;
    let offset = 0;
    for (const { object, bytes } of batch) {
      // Each comes after a line that describes it.
      const start = output.indexOf("\n", offset) + 1;
      blobs.set(object, output.subarray(start, start + bytes));
      offset = start + bytes + 1;
    }
  };
  return (entry) => {
    if (!blobs.has(entry.object)) fetch(entry);
    const blob = blobs.get(entry.object);
    if (!blob) throw missingFile();
    return blob;
  };
}

/** A repository's files as they were where HEAD left a revision. Submodules, and all outside the repository, are as on disk. */
export function revisionFiles(
  directory: string,
  revision: string,
): { readonly fs: FileSystem; readonly commit: string } {
  const root = repositoryOf(directory);
  if (root === undefined)
    throw new UsageError("--base needs a git repository; run it inside one, or leave the flag out");
  const commit = findMergeBase(root, revision);
  const tree = treeOf(root, commit);
  const blobOf = blobReader(root, tree);
  const children = new Map<string, DirectoryEntry[]>();
  for (const [path, { kind }] of [...tree].slice(1)) {
    const entry: DirectoryEntry = {
      name: basename(path),
      isFile: () => kind === "file",
      isDirectory: () => kind === "directory" || (kind === "submodule" && DISK.kindOf(path) === "directory"),
      isSymbolicLink: () => kind === "link",
    };
    if (!children.get(dirname(path))?.push(entry)) children.set(dirname(path), [entry]);
  }

  const follow = (path: string, links = 0): string => {
    if (!path.startsWith(root + sep) || links > MOST_LINKS) return path;
    const direct = tree.has(path) ? path : join(follow(dirname(path), links), basename(path));
    const entry = tree.get(direct);
    return entry?.kind === "link" ? follow(resolve(dirname(direct), blobOf(entry).toString()), links + 1) : direct;
  };
  const isOnDisk = (path: string): boolean => {
    const kind = tree.get(path)?.kind;
    return kind ? kind === "submodule" : !path.startsWith(root + sep) || isOnDisk(dirname(path));
  };
  const fs: FileSystem = {
    tracked: true,
    realPath: follow,
    kindOf(path) {
      const real = follow(path);
      const kind = tree.get(real)?.kind;
      return isOnDisk(real) ? DISK.kindOf(real) : kind === "file" || kind === "directory" ? kind : undefined;
    },
    list: (folder) => (isOnDisk(follow(folder)) ? DISK.list(folder) : (children.get(follow(folder)) ?? [])),
    read(path, most = LIMITS.fileBytes + 1) {
      const real = follow(path);
      const entry = tree.get(real);
      if (isOnDisk(real)) return DISK.read(real, most);
      if (entry?.kind !== "file") throw missingFile();
      return blobOf(entry).subarray(0, most);
    },
  };
  return { fs, commit };
}

/** Past this many pairs, only files of one content or one name are compared. */
const MOST_PAIRS = 250_000;

function linesOf({ text }: SourceFile): Set<string> {
  return new Set(text.split(LINE_BREAK).flatMap((line) => line.trim() || []));
}

function similarity(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let shared = 0;
  for (const line of a) if (b.has(line)) shared++;
  return shared / Math.max(a.size, b.size, 1);
}

/** Pairs files that are gone with new ones that share half their lines, as git does. Gives each old path its new one. */
export function movedFiles(gone: readonly SourceFile[], added: readonly SourceFile[]): Map<string, string> {
  const moves = new Map<string, string>();
  const free = new Set(added);
  const take = (old: SourceFile, file: SourceFile): void => {
    if (!moves.has(old.path) && free.delete(file)) moves.set(old.path, file.path);
  };
  const lines = new Map([...gone, ...added].map((file) => [file, linesOf(file)]));
  const scoreOf = (a: SourceFile, b: SourceFile): number =>
    similarity(lines.get(a) ?? new Set(), lines.get(b) ?? new Set());
  const contentOf = (file: SourceFile): string => [...(lines.get(file) ?? [])].join("\n");
  for (const keyOf of [(file: SourceFile) => `${baseName(file)}\n${contentOf(file)}`, contentOf, baseName]) {
    const byKey = new Map<string, SourceFile[]>();
    for (const file of [...free].reverse()) if (!byKey.get(keyOf(file))?.push(file)) byKey.set(keyOf(file), [file]);
    for (const old of gone.filter(({ path }) => !moves.has(path))) {
      const candidates = byKey.get(keyOf(old));
      const file = candidates?.at(-1);
      if (file && scoreOf(old, file) >= 0.5 && candidates?.pop()) take(old, file);
    }
  }
  const left = gone.filter(({ path }) => !moves.has(path));
  if (left.length * free.size > MOST_PAIRS) return moves;
  const pairs = left.flatMap((old) => [...free].map((file) => ({ old, file, score: scoreOf(old, file) })));
  for (const { old, file } of pairs.filter(({ score }) => score >= 0.5).sort((a, b) => b.score - a.score))
    take(old, file);
  return moves;
}
