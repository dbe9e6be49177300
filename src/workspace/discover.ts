// In: paths, globs and the config. Out: the files that a run reads.
// The rest of workspace/ reads and writes them, and resolves the paths that they refer to.
import { basename, dirname, join, resolve } from "node:path";
import { causeOf, UsageError } from "../model/errors.js";
import type { SkippedFile } from "../model/report.js";
import { compareText } from "../model/lists.js";
import { mayBeCode, mayBePrintout, extensionOf } from "../syntax/file-types.js";
import { quote } from "../model/wording.js";
import type { ClusterConfig, ClusterPattern, Config } from "./config.js";
import { type FileSystem, missingFile } from "./file-system.js";
import { displayPath } from "./files.js";
import type { Glob } from "./globs.js";
import { walkDirectory } from "./walk.js";

/** A walk came upon it; a glob or the config's `clusters` lists it; or the user gave its very name. */
export type Selection = "walked" | "listed" | "named";

export interface Candidate {
  readonly path: string;
  readonly absolutePath: string;
  readonly selection: Selection;
  /** The config's clusters that it belongs to. */
  readonly clusters: readonly string[];
}

export interface Discovery {
  readonly cwd: string;
  readonly config: Config;
  readonly fs: FileSystem;
  /** Of the formats that can be read. Any other file counts only if it turns out to hold something. */
  readonly extensions: ReadonlySet<string>;
}

/** Files by their real paths, so that one reached in two ways is read once. */
interface Found {
  readonly files: Map<string, Candidate>;
  readonly skipped: Map<string, SkippedFile>;
}

const STRENGTH: Readonly<Record<Selection, number>> = { walked: 0, listed: 1, named: 2 };
const NO_CLUSTERS: readonly string[] = [];

function realPath(path: string, fs: FileSystem): string {
  try {
    return fs.realPath(path);
  } catch {
    // Standard input's name need not exist, and a pipe has no real path.
    return dirname(path) === path ? path : join(realPath(dirname(path), fs), basename(path));
  }
}

function add(found: Found, real: string, absolutePath: string, selection: Selection, cwd: string): void {
  const known = found.files.get(real);
  if (known) {
    const direct = Number(absolutePath === real) - Number(known.absolutePath === real);
    if (
      (STRENGTH[selection] - STRENGTH[known.selection] || direct || compareText(known.absolutePath, absolutePath)) <= 0
    )
      return;
  }
  found.files.set(real, { path: displayPath(cwd, absolutePath), absolutePath, selection, clusters: NO_CLUSTERS });
}

/** The glob that a target is, unless a file has that very name. */
async function findGlob(target: string, directory: string, fs: FileSystem): Promise<Glob | undefined> {
  if (!/[*?[{]/.test(target) || fs.kindOf(resolve(directory, target))) return undefined;
  const { isGlob, parseGlob } = await import("./globs.js");
  return isGlob(target) ? parseGlob(target, directory) : undefined;
}

/** Adds what one path or glob selects, and returns how many files that is. A path that is missing throws. */
async function select(
  target: string,
  directory: string,
  fromConfig: boolean,
  found: Found,
  discovery: Discovery,
): Promise<number> {
  const { cwd, config, fs, extensions } = discovery;
  const literal = resolve(directory, target);
  const glob = await findGlob(target, directory, fs);
  if (glob && !fs.kindOf(glob.base)) return 0;
  const start = glob?.base ?? literal;
  const kind = fs.kindOf(start);
  if (!kind) throw missingFile();
  const realStart = realPath(start, fs);
  if (!glob && kind !== "directory") {
    add(found, realStart, start, "named", cwd);
    return 1;
  }
  const depth = glob?.depth ?? Infinity;
  const selection = fromConfig || depth < Infinity ? "listed" : "walked";
  let count = 0;
  walkDirectory(start, {
    fs,
    wants: (name) => extensions.has(extensionOf(name)) || mayBeCode(name) || mayBePrintout(name),
    depth,
    isIgnored: config.isIgnored,
    gitignore: selection === "walked",
    visit(path, isLink) {
      if (path === config.path || (glob && !glob.matches(path))) return;
      count++;
      const real = isLink ? realPath(path, fs) : realStart === start ? path : realStart + path.slice(start.length);
      const extension = extensionOf(path);
      add(found, real, path, extension === "" || extensions.has(extension) ? selection : "walked", cwd);
    },
    skip(path, reason, isDirectory) {
      if (!isDirectory && !extensions.has(extensionOf(path))) return;
      if (!glob || glob.matches(path)) found.skipped.set(path, { path: displayPath(cwd, path), reason });
    },
  });
  return count;
}

async function findMembers(cluster: ClusterConfig, discovery: Discovery, unmatched: ClusterPattern[]): Promise<Found> {
  const members: Found = { files: new Map(), skipped: new Map() };
  for (const pattern of cluster.patterns) {
    const what = `cluster ${quote(cluster.name)} lists ${quote(pattern.value)}`;
    try {
      if ((await select(pattern.value, discovery.config.directory, true, members, discovery)) === 0)
        unmatched.push(pattern);
    } catch (error) {
      throw new UsageError(`${what}, which cannot be read: ${causeOf(error)}`);
    }
  }
  return members;
}

/** Brings in the rest of each cluster that the selection touches. */
async function joinClusters(found: Found, discovery: Discovery, unmatched: ClusterPattern[]): Promise<void> {
  const selected = new Set(found.files.keys());
  for (const cluster of discovery.config.clusters) {
    const members = await findMembers(cluster, discovery, unmatched);
    if (![...members.files.keys()].some((real) => selected.has(real))) continue;
    for (const [real, member] of members.files) {
      const known = found.files.get(real) ?? member;
      const selection = STRENGTH[known.selection] < STRENGTH[member.selection] ? member.selection : known.selection;
      found.files.set(real, { ...known, selection, clusters: [...known.clusters, cluster.name] });
    }
    for (const [path, skipped] of members.skipped) found.skipped.set(path, skipped);
  }
}

/** The nearest directory that holds all the targets. */
async function findRoot(
  targets: readonly string[],
  stdinPath: string | undefined,
  { cwd, fs }: Discovery,
): Promise<string> {
  const folders: string[] = [];
  for (const target of targets) {
    const path = resolve(cwd, target);
    const glob = await findGlob(target, cwd, fs);
    folders.push(glob?.base ?? (fs.kindOf(path) === "directory" ? path : dirname(path)));
  }
  if (stdinPath !== undefined) folders.push(dirname(stdinPath));
  let [root = cwd] = folders;
  for (const folder of folders) while (/^\.\.(\/|$)/.test(displayPath(root, folder))) root = dirname(root);
  return root;
}

export interface Discovered {
  readonly candidates: readonly Candidate[];
  readonly skipped: readonly SkippedFile[];
  readonly notes: readonly string[];
  /** The config's patterns that match no file. */
  readonly unmatched: readonly ClusterPattern[];
  readonly root: string;
}

/** The files that a run reads, in the order of their paths. `stdinPath` is where standard input pretends to be. */
export async function discover(
  targets: readonly string[],
  stdinPath: string | undefined,
  discovery: Discovery,
): Promise<Discovered> {
  const { cwd, fs } = discovery;
  const found: Found = { files: new Map(), skipped: new Map() };
  const notes: string[] = [];
  if (stdinPath !== undefined) add(found, realPath(stdinPath, fs), stdinPath, "named", cwd);
  for (const target of targets) {
    let count;
    try {
      count = await select(target, cwd, false, found, discovery);
    } catch (error) {
      throw new UsageError(`cannot read ${target}: ${causeOf(error)}`);
    }
    if (count === 0 && (await findGlob(target, cwd, fs))) notes.push(`${quote(target)} matches no file`);
  }
  const unmatched: ClusterPattern[] = [];
  await joinClusters(found, discovery, unmatched);
  const candidates = [...found.files.values()].sort((a, b) => compareText(a.path, b.path));
  return {
    candidates,
    skipped: [...found.skipped.values()],
    notes,
    unmatched,
    root: await findRoot(targets, stdinPath, discovery),
  };
}
