// The statements and expressions that Python, Scala, Kotlin, Java and C++ are all translated to, so that one evaluator
// serves them all. A translator lists what it understands, and everything else becomes `other`.
import type { SourceFile, Span } from "../model/source.js";
import type { Scalar } from "./node.js";

export type Language = "python" | "scala" | "kotlin" | "java" | "cpp";

/** A call's argument, a list's item or a dict's pair. A keyword is a `key` that is a literal. */
export interface Item {
  readonly key?: Expression;
  /** `*rest` spreads "items", and `**rest` spreads "entries". */
  readonly spreads?: "items" | "entries";
  readonly value: Expression;
}

export interface Parameter extends Span {
  readonly name: string;
  /** `*args` gathers "items", and `**kwargs` gathers "entries". */
  readonly gathers?: "items" | "entries";
  readonly fallback?: Expression;
  readonly type?: Expression;
}

/** A function, a method or a lambda. */
export interface FunctionCode extends Span {
  readonly kind: "function";
  readonly name: string;
  readonly parameters: readonly Parameter[];
  /** Most bodies are never needed, so each is translated at its first use. */
  readonly body: () => readonly Statement[];
  /** The variables that a word of the body may stand for, where the translation has renamed some. */
  readonly variablesNamed?: (word: string) => readonly string[];
  /** Whether the body has a `yield`. Ask once it is translated. */
  readonly yields?: () => boolean;
}

export interface ClassCode extends Span {
  readonly kind: "class";
  readonly name: string;
  readonly bases: readonly Expression[];
  /** It names one other than `ABCMeta`. */
  readonly hasMetaclass?: boolean;
  readonly body: readonly Statement[];
}

/** Code that is not understood. Its parts still run, their values escape, and the names that it binds become unknown. */
export interface OtherCode extends Span {
  readonly kind: "other";
  /** What it is, as a message names it: "a match statement". */
  readonly what: string;
  readonly parts: readonly (Expression | Statement)[];
  readonly binds: readonly string[];
}

/** One `for … in … if …` of a comprehension. */
export interface Clause {
  readonly target: Expression;
  readonly over: Expression;
  readonly conditions: readonly Expression[];
}

/** Operators are spelt as Python spells them. Parentheses and `await` are dropped. */
export type Expression =
  | Scalar
  | FunctionCode
  | ClassCode
  | OtherCode
  | (Span &
      (
        | { readonly kind: "name"; readonly name: string }
        | { readonly kind: "member"; readonly object: Expression; readonly name: string; readonly nameAt: Span }
        | { readonly kind: "index"; readonly object: Expression; readonly index: Expression }
        | { readonly kind: "call"; readonly callee: Expression; readonly items: readonly Item[] }
        | { readonly kind: "list" | "dict"; readonly items: readonly Item[]; readonly type?: "tuple" | "set" }
        /** Code that a test expects to fail. */
        | { readonly kind: "failing"; readonly body: Block }
        /** An f-string or an interpolated string. */
        | { readonly kind: "text"; readonly parts: readonly Expression[] }
        | { readonly kind: "operation"; readonly operator: string; readonly operands: readonly Expression[] }
        | { readonly kind: "choice"; readonly test: Expression; readonly yes: Expression; readonly no: Expression }
        /** With a key in its item, it makes a dict. */
        | { readonly kind: "comprehension"; readonly item: Item; readonly clauses: readonly Clause[] }
        /** With an `operator`, it is `+=` or its like. A list as the target unpacks the value. */
        | {
            readonly kind: "assign";
            readonly target: Expression;
            readonly value: Expression;
            readonly operator?: string;
          }
      ));

export type Block = readonly Statement[];

export type Statement =
  | Expression
  | (Span &
      (
        | {
            readonly kind: "define";
            readonly code: FunctionCode | ClassCode;
            readonly decorators: readonly Expression[];
          }
        /** Makes a name local to its block, in a language that declares its variables. */
        | { readonly kind: "declare"; readonly name: string; readonly type?: Expression; readonly value?: Expression }
        /** Binds `name` to the dotted `path`, which starts with dots if it is relative. The name "*" binds all its members. */
        | { readonly kind: "import"; readonly path: string; readonly name: string }
        | { readonly kind: "global" | "nonlocal"; readonly names: readonly string[] }
        | { readonly kind: "if"; readonly test: Expression; readonly yes: Block; readonly no: Block }
        | { readonly kind: "for"; readonly target: Expression; readonly over: Expression; readonly body: Block }
        | { readonly kind: "while"; readonly test: Expression; readonly body: Block }
        | { readonly kind: "with"; readonly value: Expression; readonly target?: Expression; readonly body: Block }
        | { readonly kind: "try"; readonly body: Block; readonly handlers: readonly Block[]; readonly last: Block }
        | { readonly kind: "return" | "raise" | "break" | "continue"; readonly value?: Expression }
      ));

/** One file of a program. */
export interface Code {
  readonly file: SourceFile;
  readonly language: Language;
  readonly body: Block;
  /** The statements that do not parse. Each is `other` code. */
  readonly faults?: readonly Span[];
  /** Outside Python: the classes and objects that are inside no other, each named with its package. */
  readonly classes?: readonly NamedClass[];
}

export interface NamedClass extends Span {
  readonly name: string;
}
