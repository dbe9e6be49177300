import os from "node:os";
import { dirname } from "node:path";
import { compareText } from "../model/lists.js";
import type { SourceFile } from "../model/source.js";
import { mayBeText } from "../syntax/file-types.js";
import type { Config } from "./config.js";
import type { FileSystem } from "./file-system.js";
import { decode, displayPath, type Folders } from "./files.js";
import { repositoryOf } from "./git.js";
import { walkDirectory } from "./walk.js";

/** Where one of some texts stands. */
export interface Occurrence {
  readonly text: string;
  readonly start: number;
}

/** Returns a search for all of some texts in one pass, whose time does not grow with their number. */
export function textFinder(texts: Iterable<string>): (within: string) => Iterable<Occurrence> {
  const wanted = new Set(texts);
  const lengths = new Set(Array.from(wanted, ({ length }) => length));
  const openings = new Set(Array.from(wanted, (text) => text.slice(0, 3).replace(/[^\w\s]/g, "\\$&")));
  const opening = new RegExp([...openings].join("|"), "g");
  return function* (within) {
    for (let start = 0; wanted.size > 0 && start < within.length; start++) {
      opening.lastIndex = start;
      start = opening.exec(within)?.index ?? within.length;
      for (const length of lengths) {
        const text = within.slice(start, start + length);
        if (text.length === length && wanted.has(text)) yield { text, start };
      }
    }
  };
}

const HEAD_BYTES = 8192;
/** Past these, a file is data: one that git keeps, and one that it ignores. */
const MOST_BYTES = { kept: 200_000_000, ignored: 1_000_000 } as const;

/** This much of a project's text is kept from one search for the next. */
const KEPT_BYTES = 100_000_000;

/** Looks through a project's text files, prose included, whatever the run reads. */
export interface TextSearch {
  /** The files that hold a text, among those that git does not ignore. */
  holding(text: string): readonly SourceFile[];
  /** Those that hold one of some texts, then the working directory's and the ignored ones, as far as the caller reads. */
  everyHolding(texts: readonly string[]): Iterable<SourceFile>;
  /** Takes in a change to a file, and gives the texts whose answers it bears on. */
  refresh(path: string): string[];
}

/** Some files, and what has been found in them. */
interface Area {
  readonly paths: ReadonlySet<string>;
  readonly mostBytes: number;
  readonly answers: Map<string, SourceFile[]>;
}

/** A text file's bytes, in UTF-8. */
function textBytes(fs: FileSystem, path: string, most: number): Buffer | undefined {
  try {
    const head = fs.read(path, HEAD_BYTES, true);
    if (head[0] === 0xff && head[1] === 0xfe) return Buffer.from(fs.read(path, most, true).toString("utf16le"));
    return head.includes(0) ? undefined : head.length < HEAD_BYTES ? head : fs.read(path, most, true);
  } catch {
    return undefined;
  }
}

/** The checkout that holds a run's files; outside one, the widest of these folders around them that is a project's own. */
function projectFolder(root: string, folders: readonly string[]): string {
  const isShared = (folder: string): boolean => [os.homedir(), os.tmpdir(), dirname(folder)].includes(folder);
  const around = folders.filter((one) => !isShared(one) && !displayPath(one, root).startsWith(".."));
  return repositoryOf(root) ?? around.sort((a, b) => a.length - b.length)[0] ?? root;
}

export function textSearch(
  fs: FileSystem,
  folders: Folders,
  config: Config,
  contents: ReadonlyMap<string, Buffer>,
): TextSearch {
  const configured = config.path === undefined ? [] : [config.directory];
  const nearestFirst = [
    { around: configured, gitignore: true },
    { around: [...configured, folders.cwd], gitignore: true },
    { around: [...configured, folders.cwd], gitignore: false },
  ];
  const areas: Area[] = [];
  const kept = new Map<string, Buffer | undefined>();
  let room = KEPT_BYTES;

  function readOnce(path: string, mostBytes: number): Buffer | undefined {
    if (kept.has(path)) return kept.get(path);
    const bytes = textBytes(fs, path, mostBytes);
    if ((bytes?.length ?? 0) > room) return bytes;
    room -= bytes?.length ?? 0;
    kept.set(path, bytes && Buffer.from(bytes));
    return bytes;
  }

  function* eachArea(): Iterable<Area> {
    for (const [index, { around, gitignore }] of nearestFirst.entries()) {
      if (!areas[index]) {
        const found = [...contents.keys()];
        const folder = projectFolder(folders.root, around);
        const visit = (path: string): void => void found.push(path);
        const walk = { fs, wants: mayBeText, isIgnored: () => false, gitignore, depth: Infinity, visit, skip() {} };
        if (fs.kindOf(folder) === "directory") walkDirectory(folder, walk);
        const paths = new Set(found.filter((path) => !areas.some((area) => area.paths.has(path))));
        areas[index] = { paths, mostBytes: gitignore ? MOST_BYTES.kept : MOST_BYTES.ignored, answers: new Map() };
      }
      yield areas[index];
    }
  }

  /** Returns a function that adds a file to the answers of the texts that it holds. */
  function looker({ answers, mostBytes }: Area, texts: readonly string[]): (path: string) => string[] {
    const find = textFinder(texts);
    return (path) => {
      const bytes = contents.get(path) ?? readOnce(path, mostBytes);
      if (!bytes || (texts.length === 1 && !texts.some((text) => bytes.includes(text)))) return [];
      const held = new Set<string>();
      for (const { text } of find(bytes.toString())) if (held.add(text).size === texts.length) break;
      const file = held.size > 0 && decode(bytes, path, folders);
      if (file) for (const text of held) answers.get(text)?.push(file);
      return [...held];
    };
  }

  function holdingIn(area: Area, texts: readonly string[]): SourceFile[] {
    const unknown = [...new Set(texts)].filter((text) => !area.answers.has(text));
    for (const text of unknown) area.answers.set(text, []);
    if (unknown.length > 0) area.paths.forEach(looker(area, unknown));
    const files = new Map(texts.flatMap((text) => area.answers.get(text) ?? []).map((one) => [one.absolutePath, one]));
    return [...files.values()].sort((a, b) => compareText(a.absolutePath, b.absolutePath));
  }

  return {
    holding(text) {
      const [nearest] = eachArea();
      return nearest ? holdingIn(nearest, [text]) : [];
    },
    *everyHolding(texts) {
      if (texts.length > 0) for (const area of eachArea()) yield* holdingIn(area, texts);
    },
    refresh(path) {
      kept.delete(path);
      const area = areas.find(({ paths }) => paths.has(path));
      if (!area) return [];
      const held = [...area.answers].flatMap(([text, files]) => {
        const index = files.findIndex(({ absolutePath }) => absolutePath === path);
        if (index >= 0) files.splice(index, 1);
        return index >= 0 ? text : [];
      });
      return [...held, ...looker(area, [...area.answers.keys()])(path)];
    },
  };
}
