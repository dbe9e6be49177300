import type { Span } from "./source.js";
import type { Topic } from "./topic.js";

export interface Suppression {
  /** Null suppresses every rule. */
  readonly rule: string | null;
  /** Where it is written. */
  readonly at: Span;
  /** It covers the findings that start in here. */
  readonly within: Span;
  /** True if the suppression's file is not in the run. That file may have other uses, so it is never reported as unused. */
  readonly borrowed?: boolean;
}

export const SUPPRESSION: Topic<Suppression> = { name: "suppression", shared: true };
