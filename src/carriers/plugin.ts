import type { Assessment } from "../model/assessment.js";
import type { FactIndex } from "../model/fact.js";
import type { AnyRule } from "../model/finding.js";
import type { Gap, HostKind, Pool } from "../model/pool.js";
import type { SourceFile, Span } from "../model/source.js";
import type { Topic } from "../model/topic.js";
import type { Word } from "../model/word.js";
import type { Launch } from "./launches.js";
import type { Reader, StepContext } from "./reader.js";

/** What runs what, in the whole run. */
export interface Launches {
  /** The launches that start a file. Each has its command, with the batch job or the container that it runs in. */
  readonly launchesOf: (file: SourceFile) => readonly Launch[];
  /** The file that a launch means by a path. It is `guessed` if only its name says so. */
  readonly locate: (path: Word) => { readonly path: string; readonly guessed: boolean } | undefined;
}

/** The facts of some files, with those that earlier steps have added, in the order of the files' paths. */
export interface JoinContext extends StepContext {
  readonly facts: FactIndex;
}

/** The files of one environment, with those of none. A test's or an example's are joined by themselves. */
export interface ResolveContext extends JoinContext, Launches {
  /** The pools and gaps so far that would serve a request of an engine at a place, on some kinds of host. */
  readonly near: (at: Span, engine: string, hosts?: readonly HostKind[]) => Pick<ReviewContext, "pools" | "gaps">;
}

/** One cluster, after each request has its verdict. Its facts include other clusters', so a review starts from its requests. */
export interface ReviewContext extends JoinContext {
  readonly pools: readonly Pool[];
  readonly gaps: readonly Gap[];
  readonly assessments: readonly Assessment[];
  /** The config says that all its requests must fit at once. */
  readonly together: boolean;
}

/** A step whose code loads only if there is a fact on one of some topics. */
export interface Step<Context> {
  readonly on: readonly Topic<unknown>[];
  readonly load: () => Promise<(context: Context) => void | Promise<void>>;
}

/** Rules whose code loads together, when a fact on one of their topics first appears. */
export interface RuleList {
  /** Their heading in the rule reference. */
  readonly title: string;
  readonly load: () => Promise<{ readonly RULES: readonly AnyRule[] }>;
}

/** Text that sets a plugin's resources, in any language. A file that holds some and is not read is listed as skipped. */
interface SettingsText {
  readonly title: string;
  readonly pattern: RegExp;
  /** Every match holds one of these. They are much quicker to look for. */
  readonly clues?: readonly string[];
  /** Only files whose paths match count. */
  readonly names?: RegExp;
  /** Checks the settings that the text itself shows, in a file of any format, whether or not a reader takes that. */
  readonly loose?: {
    readonly detect: (file: SourceFile) => boolean;
    readonly load: () => Promise<{ readonly read: (file: SourceFile, context: StepContext) => void }>;
  };
}

/** An engine, a host or our own formats. Every run loads this object, so it reaches the rest only through `import()`. */
export interface Plugin {
  readonly readers: readonly Reader[];
  readonly settingsText?: SettingsText;
  /** Joins files and layers into pools, requests and further facts. */
  readonly resolve?: readonly Step<ResolveContext>[];
  /** Records the subjects of the rules that need the verdicts. */
  readonly review?: readonly Step<ReviewContext>[];
  readonly rules: readonly RuleList[];
}
