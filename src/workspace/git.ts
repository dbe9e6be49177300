// What git says of a checkout: which files it ignores, and which it tracks.
import childProcess from "node:child_process";
import ignore, { type Ignore } from "ignore";
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { UsageError } from "../model/errors.js";
import { type DirectoryEntry, DISK, type FileSystem, missingFile } from "./file-system.js";
import { displayPath } from "./files.js";
import { foldersUpFrom } from "./files.js";

/** What a git command prints; undefined if it fails, or if git is not installed. */
export function git(directory: string, args: readonly string[], input?: string): Buffer | undefined {
  // A repository's own config could otherwise name a program to run, or have objects fetched.
  const inert = ["-c", "core.fsmonitor=false", "-c", "protocol.allow=never", "--no-optional-locks"];
  const { status, stdout } = childProcess.spawnSync("git", [...inert, ...args], {
    cwd: directory,
    input,
    maxBuffer: Infinity,
  });
  return status === 0 ? stdout : undefined;
}

/** The records of a command that was given `-z`. */
export function gitRecords(directory: string, args: readonly string[]): string[] | undefined {
  return git(directory, args)?.toString().split("\0").slice(0, -1);
}

/** The root of the checkout that holds a directory. */
export function repositoryOf(directory: string): string | undefined {
  return foldersUpFrom(directory).find((folder) => existsSync(join(folder, ".git")));
}

/** The .gitignore files that apply in a directory, innermost first. */
type Gitignores = readonly { readonly directory: string; readonly rules: Ignore }[];

const OPTIONS = { ignorecase: false, allowRelativePaths: true };

function withGitignore(outer: Gitignores, directory: string): Gitignores {
  try {
    const path = join(directory, ".gitignore");
    if (!statSync(path).isFile()) return outer;
    const rules = ignore(OPTIONS).add(readFileSync(path, "utf8"));
    return [{ directory, rules }, ...outer];
  } catch {
    return outer;
  }
}

function isGitignored(gitignores: Gitignores, absolutePath: string, isDirectory: boolean): boolean {
  for (const { directory, rules } of gitignores) {
    const { ignored, unignored } = rules.test(displayPath(directory, absolutePath) + (isDirectory ? "/" : ""));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Those of the directories above, up to the repository's root. One that ignores `start` itself yields to the user. */
function gitignoresAbove(start: string): Gitignores {
  const above: string[] = [];
  for (let directory = start; !existsSync(join(directory, ".git")); above.unshift(directory)) {
    if (dirname(directory) === directory) return [];
    directory = dirname(directory);
  }
  return above.reduce(withGitignore, []).filter((one) => !isGitignored([one], start, true));
}

/** Which entries of one directory git ignores. */
export interface GitFilter {
  ignores(absolutePath: string, isDirectory: boolean): boolean;
  /** The filter for a directory inside. */
  enter(directory: string, entries: readonly DirectoryEntry[]): GitFilter;
}

/** A directory that an inner `!` rule took back must not hide its files from the outer file that ignored it. */
function letIn(gitignore: Gitignores[number], directory: string): Gitignores[number] {
  if (directory === gitignore.directory || !isGitignored([gitignore], directory, true)) return gitignore;
  const literal = displayPath(gitignore.directory, directory).replace(/[*?[\]\\]/g, "\\$&");
  return { ...gitignore, rules: ignore(OPTIONS).add(gitignore.rules).add(`!/${literal}/`) };
}

/** Outside a checkout, and inside a nested one, the .gitignore files decide. */
function byGitignores(gitignores: Gitignores): GitFilter {
  return {
    ignores: (path, isDirectory) => isGitignored(gitignores, path, isDirectory),
    enter(directory, entries) {
      const outer = gitignores.map((one) => letIn(one, directory));
      return byGitignores(entries.some(({ name }) => name === ".gitignore") ? withGitignore(outer, directory) : outer);
    },
  };
}

/** The filter for a walk from a directory. In a checkout, git itself says what it ignores. */
export function gitFilter(start: string): GitFilter {
  const asked = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const listed = repositoryOf(start) === undefined ? undefined : gitRecords(start, asked);
  // A directory that is ignored itself was named on purpose.
  if (!listed || listed.includes("./")) return byGitignores(gitignoresAbove(start));
  const ignored = new Set(listed.map((path) => resolve(start, path)));
  const filter: GitFilter = {
    ignores: (path) => ignored.has(path),
    enter: (directory, entries) =>
      directory !== start && entries.some(({ name }) => name === ".git")
        ? byGitignores([]).enter(directory, entries)
        : filter,
  };
  return filter;
}

/** The disk, without the files that git neither tracks nor has staged. */
export function trackedFiles(directory: string): FileSystem {
  const root = repositoryOf(directory);
  const listed =
    root === undefined ? undefined : gitRecords(root, ["ls-files", "-z", "--cached", "--recurse-submodules"]);
  if (root === undefined || !listed)
    throw new UsageError("--tracked needs git and a git repository; run it inside one, or leave the flag out");
  const tracked = new Set([root]);
  for (const name of listed)
    for (let path = resolve(root, name); !tracked.has(path); path = dirname(path)) tracked.add(path);
  const realRoot = DISK.realPath(root);
  /** A link counts only if what it leads to is tracked, since a fix writes there. */
  const leadsToTracked = (path: string): boolean => {
    try {
      const real = DISK.realPath(path);
      return (real + sep).startsWith(realRoot + sep) && tracked.has(root + real.slice(realRoot.length));
    } catch {
      return false;
    }
  };
  return {
    tracked: true,
    realPath: (path) => DISK.realPath(path),
    kindOf: (path) => (leadsToTracked(path) ? DISK.kindOf(path) : undefined),
    read(path, most, regular) {
      if (!tracked.has(path) && !leadsToTracked(path)) throw missingFile();
      return DISK.read(path, most, regular);
    },
    list: (folder) =>
      DISK.list(folder).filter((entry) => {
        const path = join(folder, entry.name);
        return tracked.has(folder) && !entry.isSymbolicLink() ? tracked.has(path) : leadsToTracked(path);
      }),
  };
}
