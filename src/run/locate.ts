// Which of a run's files a launch or an import means. It asks no file system.
import { basename, dirname, join, posix, sep } from "node:path";
import { imageStem, type Launch } from "../carriers/launches.js";
import { append, memoized } from "../model/lists.js";
import type { SourceFile } from "../model/source.js";
import { madeWord } from "../model/word.js";
import { ancestorsOf, commonFolder, scopeFinder } from "../scope/file-scope.js";
import type { Candidate } from "../workspace/discover.js";
import { pathsMeantBy } from "../workspace/files.js";
import type { Run } from "./step.js";

/** A name that more files have says nothing by itself. */
const MOST_NAMESAKES = 50;

const DOCKERFILE = /^(docker|container)file([._-]|$)|[._-]dockerfile$/i;

const COPY = /^(?:COPY|ADD) +(?:--\S+ +)*(\S+) +(\S+)\s*$/gm;

interface Located {
  readonly candidate: Candidate;
  /** Only its name says so. */
  readonly guessed: boolean;
}

export interface Locator {
  /** The names of the images that a Dockerfile builds. Any other file has none. */
  readonly imagesOf: (file: Candidate) => readonly string[];
  /** The file that a launch starts. In a container or a bucket it lies under another folder, so its path counts from the end. */
  readonly locate: (launch: Pick<Launch, "by" | "target">) => Located | undefined;
  /** The file of a module that a file imports, looked for from that file's folder upwards and under `src`. */
  readonly findImport: (module: string, from: SourceFile) => Candidate | undefined;
}

export function createLocator(candidates: readonly Candidate[], { load, search }: Run): Locator {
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

  const dockerfiles = [...byName].flatMap(([name, files]) => (DOCKERFILE.test(name) ? files : []));
  const imagesOf = memoized(({ absolutePath }: Candidate): string[] => {
    const name = basename(absolutePath);
    if (!DOCKERFILE.test(name)) return [];
    const builds = search
      .holding("docker build")
      .flatMap(({ text }) => text.match(/docker build(.*\\\r?\n)*.*/g) ?? []);
    const folder = basename(dirname(absolutePath));
    const tags = builds
      .filter((line) => dockerfiles.length === 1 || line.includes(folder))
      .flatMap((line) => /(?:-t|--tag)[ =]["']?([^\s"']+)/.exec(line)?.[1] ?? []);
    return [name.replace(/[._-]?(docker|container)file[._-]?/i, "") || folder, ...tags.map(imageStem)];
  });

  /** The files that the Dockerfiles copy to where a launch has its program, perhaps under another name. */
  const findCopied = memoized((target: string): Candidate[] => {
    const copies = dockerfiles.slice(0, MOST_NAMESAKES).flatMap(({ absolutePath }) =>
      Array.from(load(absolutePath)?.text.matchAll(COPY) ?? [], ([, from = "", to = ""]) => ({
        source: join(dirname(absolutePath), from),
        place: posix.join("/", to, "/"),
      })),
    );
    const path = `/${target}/`;
    const found = copies.flatMap(({ source, place }) => {
      // A relative place starts at the image's working directory, which may be any folder of the path.
      const rests = ancestorsOf(path).flatMap((head) => (head.endsWith(place) ? path.slice(head.length, -1) : []));
      return rests.flatMap((rest) => byPath.get(rest === basename(source) ? source : join(source, rest)) ?? []);
    });
    return [...new Set(found)];
  });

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
    if (!best || best.rank === next?.rank) return undefined;
    return { ...best, guessed: best.guessed && !findCopied(parts.join("/")).includes(best.candidate) };
  }

  return {
    imagesOf,
    locate({ by, target }) {
      if (by === "image") {
        const [candidate, rival] = dockerfiles.filter((one) => imagesOf(one).includes(target.text));
        return candidate && !rival ? { candidate, guessed: false } : undefined;
      }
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
      const [copied, another] = by === "path" && /^\/.*\.py$/.test(target.text) ? findCopied(target.text.slice(1)) : [];
      return copied && !another ? { candidate: copied, guessed: false } : undefined;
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
