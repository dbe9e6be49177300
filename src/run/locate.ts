// Which of a run's files a launch or an import means. It asks no file system.
import { basename, dirname, join, sep } from "node:path";
import type { Launch } from "../carriers/launches.js";
import { append, memoized } from "../model/lists.js";
import type { SourceFile } from "../model/source.js";
import { madeWord } from "../model/word.js";
import { ancestorsOf, commonFolder, scopeFinder } from "../scope/file-scope.js";
import type { Candidate } from "../workspace/discover.js";
import { pathsMeantBy } from "../workspace/files.js";

/** A name that more files have says nothing by itself. */
const MOST_NAMESAKES = 50;

export interface Located {
  readonly candidate: Candidate;
  /** Only its name says so. */
  readonly guessed: boolean;
}

export interface Locator {
  /** The file that a launch starts. In a container or a bucket it lies under another folder, so its path counts from the end. */
  readonly locate: (launch: Pick<Launch, "by" | "target">) => Located | undefined;
  /** The file of a module that a file imports, looked for from that file's folder upwards and under `src`. */
  readonly findImport: (module: string, from: SourceFile) => Candidate | undefined;
}

export function createLocator(candidates: readonly Candidate[]): Locator {
  const byPath = new Map<string, Candidate>();
  const byName = new Map<string, Candidate[]>();
  for (const candidate of candidates) {
    byPath.set(candidate.absolutePath, candidate);
    append(byName, basename(candidate.absolutePath), candidate);
  }
  const scopeOf = scopeFinder();
  const foldersFrom = memoized((folder: string): readonly string[] =>
    dirname(folder) === folder ? [folder] : [folder, ...foldersFrom(dirname(folder))],
  );

  function byEnding(parts: readonly string[], from: SourceFile, least: number): Located | undefined {
    const namesakes = byName.get(parts.at(-1) ?? "") ?? [];
    const [folder = ""] = ancestorsOf(from.path).slice(1);
    const ranked = (namesakes.length > MOST_NAMESAKES ? [] : namesakes).flatMap((candidate) => {
      const own = candidate.absolutePath.split(sep);
      const differs = parts.toReversed().findIndex((part, index) => part !== own.at(-1 - index));
      const shared = differs < 0 ? parts.length : differs;
      const { privateTo = "" } = scopeOf({ path: candidate.path, projectPath: candidate.path });
      if (shared < least || (shared === 1 && !from.path.startsWith(privateTo))) return [];
      const guessed = shared === 1 && parts.length > 1 && dirname(candidate.path) !== dirname(from.path);
      return { candidate, guessed, rank: shared * 10_000 + commonFolder(folder, candidate.path).length };
    });
    const [best, next] = ranked.sort((a, b) => b.rank - a.rank);
    return best?.rank === next?.rank ? undefined : best;
  }

  return {
    locate({ by, target }) {
      const stem = target.text.replaceAll(".", "/");
      const paths = by === "module" ? [`${stem}.py`, `${stem}/__main__.py`, `${stem}/__init__.py`] : [target.text];
      for (const path of paths.filter((one) => byName.has(basename(one)))) {
        const meant = pathsMeantBy(by === "module" ? madeWord(path, target.at) : target);
        const [candidate] = meant.flatMap((one) => byPath.get(one) ?? []);
        const parts = path.split("/").filter((part) => !/^\.+$/.test(part));
        const found = candidate
          ? { candidate, guessed: false }
          : byEnding(parts, target.at.file, by === "module" ? parts.length : 1);
        if (found) return found;
      }
      return undefined;
    },
    findImport(module, { absolutePath }) {
      const dots = module.search(/[^.]|$/);
      const stem = module.slice(dots).replaceAll(".", "/");
      const folders = foldersFrom(dirname(absolutePath));
      const roots = dots > 0 ? folders.slice(dots - 1, dots) : folders.flatMap((one) => [one, `${one}${sep}src`]);
      for (const path of [`${stem}.py`, `${stem}/__init__.py`].filter((one) => byName.has(basename(one))))
        for (const root of roots) {
          const candidate = byPath.get(join(root, path));
          if (candidate) return candidate;
        }
      return undefined;
    },
  };
}
