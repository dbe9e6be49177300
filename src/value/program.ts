// What the evaluator learns of a program: all that it does to things outside itself, such as an engine's API, in order
// and with the values of that moment. Readers see no names, functions or statements.
import { memoized } from "../model/lists.js";
import type { SourceFile, Span } from "../model/source.js";
import { unknownWord, type Word, wordAt } from "../model/word.js";
import type { Language, NamedClass } from "./code.js";
import { formsOf } from "./forms.js";
import { type Call, type Condition, entryAt, type Node, type Origin, type Scalar, type Unknown } from "./node.js";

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
  /** As in its `Code`. */
  readonly classes: readonly NamedClass[];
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
  /** What the modules of its project do as they are imported, which is in neither list. */
  readonly onImport: Pick<Program, "calls" | "changes">;
  /** The dicts and lists that are written in its own file, as they end up. */
  literals(): readonly Node[];
  /** Every text that is written in the code that ran. Docstrings are left out. */
  readonly texts: readonly Scalar[];
  /** The code that a test expects to fail. Nothing in it is among the calls and changes. */
  readonly failing: readonly Span[];
}

/** A program, or why it cannot be followed. A reader can return the latter as its `Outcome`. */
export type EvaluatedProgram = Program | { readonly skipped: string };

export function originOf(node: Node | undefined): Origin | undefined {
  return node?.kind === "unknown" ? node.origin : undefined;
}

/** The full names that an imported or built-in thing may have, such as "dask.distributed.Client". */
export function dottedNames(node: Node | undefined): readonly string[] {
  const origin = originOf(node);
  if (origin?.kind === "member") return dottedNames(origin.object).map((name) => `${name}.${origin.name}`);
  return origin?.kind === "name" ? origin.names : [];
}

/** Whether one of the full names of a thing matches: `isNamed(call.callee, /^ray\.init$/)`. */
export function isNamed(node: Node | undefined, pattern: RegExp): boolean {
  return dottedNames(node).some((name) => pattern.test(name));
}

/** The last part of the callee's name: "submit" for `client.submit(…)`, and "init" for `init(…)` from `ray`. */
export function methodOf({ callee: { origin } }: Call): string | undefined {
  if (origin?.kind === "name") return origin.names[0]?.replace(/.*\./, "");
  return origin?.kind === "member" ? origin.name : undefined;
}

/** The object whose method is called. */
export function receiverOf({ callee: { origin } }: Call): Unknown | undefined {
  return origin?.kind === "member" ? origin.object : undefined;
}

/** The outside call that gave a value. */
export function makerOf(node: Node | undefined): Call | undefined {
  const origin = originOf(node);
  return origin?.kind === "result" ? origin.call : undefined;
}

/**
 * An argument, by keyword or by position. It is undefined if the call surely leaves it out, and unknown if a `*args` or
 * `**kwargs` may hold it: then it is the very `open` of the call's `args` or `keywords`.
 */
export function argumentOf({ args, keywords }: Call, keyword: string, position?: number): Node | undefined {
  const placed = position === undefined ? undefined : (args.items[position] ?? args.open);
  return entryAt(keywords, keyword)?.value ?? placed ?? keywords.open;
}

/** The calls that lead to a value, as in `builder.a().b()`, the first first, and the thing that they start from. */
export function chainOf(node: Unknown): { readonly root: Unknown; readonly calls: readonly Call[] } {
  const calls: Call[] = [];
  let root = node;
  for (let call = makerOf(root); call; call = makerOf(root)) {
    calls.push(call);
    root = receiverOf(call) ?? call.callee;
  }
  return { root, calls: calls.reverse() };
}

type Conditional = Pick<Call, "conditions">;

/** Whether a call or change runs exactly once each time that another one does, whichever of them comes first. */
export function alwaysRunsWith(step: Conditional, other: Conditional): boolean {
  return step.conditions.every((condition, depth) => condition === other.conditions[depth]);
}

/** Whether two calls or changes are in different branches of one `if`, so that no run has both. */
export function excludeEachOther(first: Conditional, second: Conditional): boolean {
  const depth = first.conditions.findIndex((condition, index) => condition !== second.conditions[index]);
  const among = first.conditions[depth]?.among;
  return among !== undefined && among === second.conditions[depth]?.among;
}

/** A value as `str()` gives it, with the parts that are known and the places where they are written. */
export function toWord(node: Node): Word {
  if (node.kind === "unknown") return node.word ?? unknownWord(node);
  if (node.kind !== "scalar" || node.value === null) return unknownWord(node);
  return node.word ?? wordAt(String(node.value), node);
}

/** A value once for each of its forms. It stays as it is if it has no choices, or too many. */
export function alternativesOf(node: Node): readonly Node[] {
  return formsOf([node]).map(({ choose }) => choose(node));
}

/** A call once for each form of its arguments. */
export function variantsOf(call: Call): readonly Call[] {
  const forms = formsOf([call.args, call.keywords]);
  if (forms.length === 1) return [call];
  return forms.map(({ choose }) => ({ ...call, args: choose(call.args), keywords: choose(call.keywords) }));
}

const membersOf = memoized<object, (name: string) => object>(() => memoized(() => ({})));

/** Equal, with `===` and as a key of a map, for two values that are one outside object. */
export function identityOf(node: Unknown): object | string {
  const { origin } = node;
  if (origin?.kind === "name") return origin.names.join("|");
  if (origin?.kind !== "member") return origin ?? node.source ?? node;
  const owner = identityOf(origin.object);
  return typeof owner === "string" ? `${owner}.${origin.name}` : membersOf(owner)(origin.name);
}
