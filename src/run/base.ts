import { resolve } from "node:path";
import type { Finding } from "../model/finding.js";
import type { Report, VerdictChange } from "../model/report.js";
import type { SourceFile } from "../model/source.js";
import { DISK, type FileSystem } from "../workspace/file-system.js";
import { mayBeCode } from "../syntax/file-types.js";
import type { Loader } from "../workspace/files.js";
import { isGlob } from "../workspace/globs.js";
import { movedFiles } from "../workspace/revision.js";
import { foldersUpFrom } from "../workspace/files.js";
import { revisionFiles } from "../workspace/revision.js";
import type { Cluster } from "./cluster.js";
import { movedVerdicts, newFindings, type Snapshot } from "./compare.js";
import { loadConfig, type Settings } from "./settings.js";

/** What is known of a run's files, at one revision or now. */
interface Side extends Snapshot {
  readonly files: readonly { readonly path: string }[];
  readonly load: Loader;
}

/** How a run stands against its base revision. */
export interface BaseComparison {
  readonly base: NonNullable<Report["base"]>;
  readonly changes: readonly VerdictChange[];
  /** The base's own clusters. */
  readonly clusters: readonly Cluster[];
  /** Today's findings, the old among them. */
  readonly allFindings: readonly Finding[];
}

/** The base is read by its own config, but judged at today's levels: turning a rule on makes nothing new. */
async function settingsAt(fs: FileSystem, settings: Settings): Promise<Settings> {
  const { cwd, config } = settings;
  const own = config.path === undefined ? undefined : await loadConfig(cwd, config.path, fs).catch(() => undefined);
  const chosen = own ?? config;
  // A file that a cluster lists may be newer than the base.
  const exists = (pattern: string): boolean =>
    isGlob(pattern) || fs.kindOf(resolve(chosen.directory, pattern)) !== undefined;
  const clusters = chosen.clusters.map((cluster) => ({
    ...cluster,
    patterns: cluster.patterns.filter(({ value }) => exists(value)),
  }));
  return { ...settings, fs, config: { ...chosen, clusters } };
}

/** The run's targets as the base had them: one that is new may have had another name in its folder. */
function targetsAt(fs: FileSystem, targets: readonly string[], cwd: string): string[] {
  return targets.flatMap((target) => {
    const path = resolve(cwd, target);
    if (isGlob(target) || fs.kindOf(path)) return target;
    const folder = foldersUpFrom(path).find((each) => fs.kindOf(each) === "directory");
    const gone = folder === undefined ? [] : fs.list(folder).map(({ name }) => resolve(folder, name));
    return gone.filter((each) => !DISK.kindOf(each) && mayBeCode(each));
  });
}

/** Lints the base revision with `analyse`, and leaves of `current`'s findings those that are new. */
export async function compareWithBase(
  revision: string,
  targets: readonly string[],
  current: Side,
  settings: Settings,
  analyse: (targets: readonly string[], settings: Settings) => Promise<Side>,
): Promise<{ readonly findings: readonly Finding[]; readonly comparison: BaseComparison }> {
  const { cwd } = settings;
  const { fs, commit } = revisionFiles(resolve(cwd, targets[0] ?? "."), revision);
  const before = await analyse(targetsAt(fs, targets, cwd), await settingsAt(fs, settings));
  const onlyIn = (side: Side, other: FileSystem): SourceFile[] =>
    [...new Set([...side.files.map(({ path }) => path), ...side.findings.map(({ at }) => at.file.path)])]
      .map((path) => resolve(cwd, path))
      .flatMap((path) => (other.kindOf(path) ? [] : (side.load(path) ?? [])));
  const moves = movedFiles(onlyIn(before, settings.fs), onlyIn(current, fs));
  const findings = newFindings(before, current, moves);
  const existing = current.findings.length - findings.length;
  const base = { revision, commit, existing, cured: before.findings.length - existing };
  return {
    findings,
    comparison: {
      base,
      changes: movedVerdicts(before, current, moves),
      clusters: before.clusters,
      allFindings: current.findings,
    },
  };
}
