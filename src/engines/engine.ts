import type { Rule, RuleInfo } from "../model/finding.js";
import type { Pool } from "../model/pool.js";
import type { Request } from "../model/request.js";
import type { Located, SourceFile, Span } from "../model/source.js";
import type { Assessment } from "../placement/assess.js";
import type { Mapping } from "../syntax/tree.js";

export type DaskLayout = "auto" | "root" | "native";

/** A typed label under which readers pass facts on to the `link` step. */
export interface Topic<Fact> {
  readonly name: string;
  /** Never set; it only carries the type. */
  readonly fact?: Fact;
}

/** Where findings go. */
export interface Checker {
  /** Runs rules on a subject and records what they find. True if any found an error, even one that is turned off. */
  check<Subject>(rules: Rule<Subject> | readonly Rule<Subject>[], subject: Subject): boolean;
  /** Whether the config leaves a rule on for a file. */
  isEnabled(rule: RuleInfo, file: SourceFile): boolean;
}

export interface Output extends Checker {
  addPool(pool: Pool): void;
  addRequest(request: Request): void;
}

/** A resource's name as written. A rename changes all the mentions of a name, or none. */
export interface Mention {
  readonly name: string;
  readonly at: Span;
  readonly side: "worker" | "request";
  /** Any value that, within the file, is the same only for the names of one mapping. */
  readonly list: object | number;
}

export interface ReadContext extends Output {
  readonly file: SourceFile;
  /** In lower case, without the dot. A shell shebang gives "sh"; a file named without a known one is sniffed. */
  readonly extension: string;
  /** A walk found it, and only its content can say that it is ours. Otherwise the user pointed at it. */
  readonly walked: boolean;
  readonly daskLayout: DaskLayout;
  /** Calls a parser on the file once, however many readers ask. */
  parse<Parsed>(parser: (file: SourceFile) => Parsed): Parsed;
  share<Fact>(topic: Topic<Fact>, fact: Fact): void;
  mention(mention: Mention): void;
  /** Suppresses a rule's findings inside a span. */
  ignore(rule: Located<string>, within: Span): void;
  /** A remark for the end of the text report, shown once. */
  note(text: string): void;
}

/** What a file turned out to be, or why it was left; undefined if it is not this reader's. */
export type Outcome = { readonly kind: string } | { readonly skipped: string } | undefined;

export interface Reader {
  readonly extensions: readonly string[];
  /** Other readers still get the file after this one: a script can launch several engines. */
  readonly shared?: boolean;
  /**
   * Runs on every file with the extension, so it takes a cheap look at the text before it loads code or parses, and
   * returns a promise only if it has to load some. It records nothing about a file that is not its own.
   */
  readonly read: (context: ReadContext) => Outcome | Promise<Outcome>;
}

/** One cluster, after all its files are read. */
export interface LinkContext extends Output {
  readonly pools: readonly Pool[];
  readonly requests: readonly Request[];
  /** The facts that readers shared, in the order of their files' paths. */
  facts<Fact>(topic: Topic<Fact>): readonly Fact[];
  /** A file that the run did not select but that one of its files refers to; undefined if it cannot be read. */
  load(absolutePath: string): SourceFile | undefined;
}

/** One cluster, after each request has its verdict. */
export interface ReviewContext extends Checker, Pick<LinkContext, "pools" | "facts"> {
  readonly assessments: readonly Assessment[];
}

/** The part of a request that depends on its engine. */
export type RequestBody = Pick<Request, "tasks"> & Partial<Request>;

/** One request of a request file, with the keys that every engine shares already read. */
export interface RequestEntry {
  readonly node: Mapping;
  /** The mapping is itself the map of resources, and holds nothing else. */
  readonly bare: boolean;
  readonly name: string;
  readonly at: Span;
}

/** Reads a request that has been checked against the schema, but may not have passed. */
export type ReadRequest = (entry: RequestEntry, context: ReadContext) => RequestBody;

/** How an engine reads its requests in a request file. */
export interface RequestDialect {
  readonly engine: string;
  /** The keys of a request that this engine reads, beside those that all share. */
  readonly keys: readonly string[];
  /** Whether a request that names no engine is this one's. The first in the registry to say so has it. */
  readonly claims: (entry: RequestEntry) => boolean;
  readonly load: () => Promise<ReadRequest>;
}

/** Every run loads this object, so it reaches the rest of its engine only through `import()`. */
export interface Engine {
  /** Its heading in the rule reference. */
  readonly title: string;
  readonly rules: () => Promise<readonly RuleInfo[]>;
  readonly readers: readonly Reader[];
  readonly requests?: RequestDialect;
  /** Joins what several files say. Engines link in the registry's order. */
  readonly link?: (cluster: LinkContext) => void | Promise<void>;
  readonly review?: (cluster: ReviewContext) => void | Promise<void>;
}
