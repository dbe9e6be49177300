// What the evaluator learns of a program: all that it does to things outside itself, such as an engine's API, in order
// and with the values of that moment. Readers see no names, functions or statements.
import type { SourceFile, Span } from "../model/source.js";
import type { Language } from "./code.js";
import type { Call, Condition, Node, Unknown } from "./node.js";

/** Something that a program does to an outside object, or to a member of it. */
export type Change = { readonly conditions: readonly Condition[] } & (
  | { readonly kind: "call"; readonly object: Unknown; readonly method: string; readonly call: Call }
  /** `object.key = value`, or `object[key] = value`. */
  | {
      readonly kind: "member" | "item";
      readonly object: Unknown;
      readonly key: Node;
      readonly value: Node;
      readonly at: Span;
    }
  /** The object is an argument of an outside call, or is inside one. The reader knows whether that only uses it. */
  | { readonly kind: "passed"; readonly object: Unknown; readonly call: Call }
  /** Code that is not understood or not followed can reach the object, and may do anything to it. */
  | { readonly kind: "escaped"; readonly object: Unknown; readonly why: Unknown }
);

export interface Program {
  readonly file: SourceFile;
  readonly language: Language;
  /** The dotted names of all that it imports, also through modules of its project. Relative ones start with a dot. */
  readonly imports: readonly string[];
  /**
   * In the order in which they run. Functions and classes of the project are followed, so one place in the text gives a
   * call for each time that it is reached. A function that nothing calls runs last, with unknown parameters.
   */
  readonly calls: readonly Call[];
  /** Every change to an outside object, in the same order. */
  readonly changes: readonly Change[];
  /** The changes to one outside object and to its members. */
  changesTo(object: Unknown): readonly Change[];
  /** The code that a test expects to fail. Nothing in it is among the calls and changes. */
  readonly failing: readonly Span[];
}

/** A program, or why it cannot be followed. A reader can return the latter as its `Outcome`. */
export type EvaluatedProgram = Program | { readonly skipped: string };
