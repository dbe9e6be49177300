import type { Span } from "./source.js";
import type { Topic } from "./topic.js";

export type Severity = "error" | "warning";
export type Level = Severity | "off";

export interface Edit {
  readonly at: Span;
  readonly text: string;
}

export interface Fix {
  readonly description: string;
  /** A safe fix keeps the author's meaning. A running cluster could notice an unsafe one. */
  readonly safe: boolean;
  readonly edits: readonly Edit[];
}

/** A secondary place that helps to understand a problem. */
export interface Related {
  readonly at: Span;
  readonly message: string;
}

/** What a rule finds. */
export interface Problem {
  readonly at: Span;
  readonly message: string;
  /** The change that mends it. */
  readonly help: string;
  /** A few words to print under the span. */
  readonly label?: string;
  readonly related?: readonly Related[];
  /** The pools that a request was compared with, why those, and how to say otherwise. */
  readonly considered?: string;
  /** Where it differs from the rule's default. A level in the config wins over both. */
  readonly severity?: Severity;
  /** Without this key, a `fixable` rule gets the fix that its help names, as in "write 4G". Undefined withholds that. */
  readonly fix?: Fix;
  /** Asks for a resource to be renamed in every file of the run; the run turns it into an unsafe fix. */
  readonly rename?: { readonly from: string; readonly to: string };
}

export interface Finding extends Problem {
  readonly rule: string;
  readonly severity: Severity;
  readonly weak?: boolean | "weakest";
  /** The named clusters in which it was found, if it depends on them. */
  readonly clusters?: readonly string[];
}

/** What `rules`, `explain`, SARIF and the rule reference say about a rule. */
export interface RuleInfo {
  readonly id: string;
  readonly severity: Severity;
  /** One line: what it finds. */
  readonly summary: string;
  /** What the engine does, and the version that was checked. */
  readonly explanation: string;
  /** How the engine's version bears on it, if it does: "An error from Spark 4.0, and a warning if no version is known." */
  readonly versions?: string;
  readonly fixable?: "safe" | "unsafe";
  /** It compares files, so its silence in a run over part of a project proves nothing. */
  readonly crossFile?: boolean;
}

/** A rule is a pure function over located values. */
export interface Rule<Subject> extends RuleInfo {
  /** It is run on every fact that is recorded on this topic, or on one of these. */
  readonly on: Topic<Subject> | readonly Topic<Subject>[];
  /** It says nothing about a fact in which one of these has found an error. */
  readonly unless?: readonly AnyRule[];
  /** It says nothing where another rule points at the same text. The weakest gives way to any on one of its lines. */
  readonly weak?: boolean | "weakest";
  readonly check: (subject: Subject) => Iterable<Problem>;
}

/** A rule on whichever subject. One that only tables report under has no topic and no check. */
export type AnyRule = RuleInfo & Partial<Omit<Rule<never>, "on"> & Pick<Rule<unknown>, "on">>;

export function replaceWith(at: Span, text: string, description: string, safety: "safe" | "unsafe"): Fix {
  return { description, safe: safety === "safe", edits: [{ at, text }] };
}

/** An engine's rules, under its heading in the rule reference. */
export interface RuleGroup {
  readonly title: string;
  readonly rules: readonly RuleInfo[];
}
