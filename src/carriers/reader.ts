import type { Recorder } from "../model/fact.js";
import type { SourceFile } from "../model/source.js";
import type { Version, Versioned } from "../model/version.js";
import type { Word } from "../model/word.js";
import type { Prose } from "../syntax/clues.js";
import type { Carried, InputKind, Inputs, Source, Unreadable } from "./input.js";

/** Whether a worker file has its resources at the root, or where its engine's own config has them. */
export type WorkerLayout = "auto" | "root" | "native";

/** An engine's words, which carriers need and may not know themselves. */
export interface EngineWords {
  /** The names of its programs. */
  readonly programs?: RegExp;
  /** Values beside amounts and options that decide where it runs, such as the addresses of its masters. */
  readonly targets?: RegExp;
  /** The variables that tell a program where its cluster is. */
  readonly addresses?: RegExp;
  /** The languages and cell magics of a notebook whose code is Python. */
  readonly pythonCells?: RegExp;
  /** The packages that programs import it from. Their code is never followed, and it changes no argument. */
  readonly packages?: RegExp;
}

/** The words of a project and of the engines, by which our subject is told from other tools'. */
export interface Vocabulary {
  /** The config's `extraKeys`. */
  readonly extraKeys: ReadonlySet<string>;
  /** The resources that the run's pools offer. Only a file that is read a second time has any. */
  readonly offered: ReadonlySet<string>;
  readonly isEngineWord: (kind: keyof EngineWords, text: string) => boolean;
}

/** What every step may ask of the run. */
export interface StepContext extends Recorder {
  readonly vocabulary: Vocabulary;
  /** The file that a path written in another file means, selected for the run or not. Undefined if there is none. */
  load(path: Word): SourceFile | undefined;
  /** The same for an absolute path. */
  open(absolutePath: string): SourceFile | undefined;
  /** Which of a file's folder, those above it and the `src` of each hold one of some names, the nearest first. */
  foldersWith(names: readonly string[], file: SourceFile): string[];
  /** The project's text files, read or not, that hold a text. It reads them all, so ask only where a finding depends on it. */
  search(text: string): readonly SourceFile[];
  /** The version that a file is run on: the config's, else the one `stated` beside it, else a pinned package's. */
  versionOf(engine: Versioned, file: SourceFile, stated?: Version): Version | undefined;
  /** Whether the config leaves a rule on for a file. */
  isEnabled(rule: string, file: SourceFile): boolean;
}

/** One source, while it is read. */
export interface ReadContext extends Source, StepContext {
  readonly workerLayout: WorkerLayout;
  /** The `words` of each reader of programs that detects something in a text. */
  readerWords(text: string): readonly (RegExp | undefined)[];
  /** Calls a parser on the source once, however many readers ask. */
  parse<Parsed>(parser: (file: SourceFile) => Parsed): Parsed;
}

interface Recognised {
  readonly kind: string;
  /** It is still listed as skipped if it holds an engine's settings. */
  readonly partly?: true;
  /** Every amount in it is checked, so a word in an amount's place always has a finding. */
  readonly validated?: true;
}

/** What a file turned out to be, or why it was left; undefined if it is not this reader's. */
export type Outcome = Recognised | { readonly skipped: string } | undefined;

interface Detecting {
  /**
   * A cheap look at the text. It runs on every file, and nothing is loaded or parsed unless it holds.
   * Ask for a word first, with `holds` or `mentionsAny`: all readers' words together cost one pass over the text.
   */
  readonly detect: (source: Source) => boolean;
}

/** Reads one kind of input, from whichever carrier. It records nothing about an input that is not its own. */
export interface InputReader<Kind extends InputKind> extends Detecting {
  readonly input: Kind;
  /**
   * For a program: a function that nothing calls is run only if it has one of these, or names something that leads to
   * one. Without them, every function is run.
   */
  readonly words?: RegExp;
  /** For a program: it also reads Scala, Kotlin, Java or C++, and not only Python. */
  readonly beyondPython?: true;
  readonly load: () => Promise<{
    readonly read: (input: Inputs[Kind], context: ReadContext) => Outcome | Promise<Outcome>;
    /** By default, what cannot be followed is skipped, and what does not parse is left to others. */
    readonly readUnreadable?: (why: Unreadable, context: ReadContext) => Outcome;
  }>;
}

/** Reads a format of its own, such as a properties file, if no carrier has taken the file. */
export interface DocumentReader extends Detecting {
  readonly input: "document";
  readonly formats: readonly string[];
  /** Other document readers still get the file after this one. */
  readonly shared?: boolean;
  readonly load: () => Promise<{ readonly read: (context: ReadContext) => Outcome | Promise<Outcome> }>;
}

export type Reader = { [Kind in InputKind]: InputReader<Kind> }[InputKind] | DocumentReader;

/** `wanted` has the kinds of input whose readers have detected something, so that others need not be made. */
export type Extract = (
  context: ReadContext,
  wanted: readonly InputKind[],
) => Iterable<Carried> | Promise<Iterable<Carried>>;

/** Unwraps one kind of file for every engine. */
export interface Carrier {
  readonly formats: readonly string[];
  /** The names of files that have its first format, whatever their extension. */
  readonly names?: RegExp;
  /** What it leads to. It runs only if a reader of one of these detects something of its own in the source. */
  readonly yields: readonly InputKind[];
  /** Whether a reader of what it yields gets that from this carrier. By default they all do. */
  readonly serves?: (reader: Reader) => boolean;
  /** A cheap look at the text, where the format alone does not say that the source is this carrier's. */
  readonly detect?: (source: Source) => boolean;
  /** Readers must detect their own outside the comments of this language. */
  readonly prose?: Prose;
  /** If a source fails this look, the readers of scripts are not asked about it. */
  readonly holdsCommands?: (source: Source) => boolean;
  /** Whether the source may hold texts of other formats, or draw on other files. It then runs even if no reader detects anything. */
  readonly embeds?: (source: Source) => boolean;
  /** It also runs if the source holds a setting of some engine, which its commands may write to a file or hand on. */
  readonly forSettings?: true;
  readonly load: () => Promise<Extract>;
}
