// The evaluator's own values, and the state of one run. Readers see none of this: `trace.ts` turns values into nodes.
import type { SourceFile, Span } from "../../model/source.js";
import type { Word } from "../../model/word.js";
import type { Block, ClassCode, Code, Expression, FunctionCode, Language } from "../code.js";
import type { Call, Condition, Origin, Scalar, Unknown } from "../node.js";
import type { Change } from "../program.js";

/** A value rests on the defaults of these environment variables. */
export interface Assumption {
  readonly variables: readonly string[];
  /** What is still known of its text if one of them is set. */
  readonly otherwise?: Word;
}

/** A value that holds no others and never changes. */
export type Plain = (Scalar | Unknown) & {
  readonly assumes?: Assumption;
  /** It is this environment variable, which has no default. */
  readonly unset?: string;
};

/** One of two values. Whatever has the same decision, `by`, goes the same way. */
export interface Either extends Span {
  readonly kind: "either";
  readonly by: object;
  readonly yes: Value;
  readonly no: Value;
  /** How many values it can be in all. */
  readonly size: number;
  readonly heldIn?: string;
}

/** A place that can change. Every write goes through `write`, so that a branch can be undone. */
export interface Cell {
  value: Value;
  /** The journal that was open when it was made. That one and those around it need not undo it. */
  readonly born: number;
  writtenAt: number;
  readonly owner?: Table;
  /** Code that may run at any time writes it. */
  volatile?: Unknown;
}

/** The variables of a scope, the entries of a dict, or the attributes of an object. */
export interface Table {
  readonly born: number;
  readonly cells: Map<string, Cell>;
  /** The keys as they were written, in order. */
  readonly keys: Map<string, Value>;
  /** Why it may have further keys. */
  readonly open: Cell;
  /** Why nothing in it can be trusted. */
  readonly escaped: Cell;
  /** An outside object holds it, and must be told of each change. */
  onChange?: () => void;
}

export interface Dict extends Span {
  readonly kind: "dict";
  readonly table: Table;
  /** It shows a scope's variables, to which the interpreter may have added. */
  readonly isScope?: boolean;
}

/** What a list's cell holds. An item may be a gap: see `gapAt`. */
interface Contents {
  readonly kind: "contents";
  readonly items: readonly Value[];
}

export interface List extends Span {
  readonly kind: "list";
  readonly type?: "tuple" | "set" | "generator";
  readonly cell: Cell;
  onChange?: () => void;
}

export interface Scope {
  readonly kind: "module" | "function" | "class" | "block";
  readonly table: Table;
  readonly parent?: Scope;
  /** The names that a `global` or `nonlocal` statement gives to another scope. */
  outer?: Map<string, Scope>;
  /** The outside modules of `from … import *`. */
  starred?: string[];
  /** Of a class: the names that it declares, in order. */
  fields?: string[];
  /** Of a class, once it is made. */
  made?: Class;
}

export interface Closure {
  readonly kind: "closure";
  readonly code: FunctionCode;
  readonly scope: Scope;
  readonly defaults: readonly (Value | undefined)[];
  readonly role?: "static" | "class" | "property";
  /** Where it is cached: what it has returned, by its arguments. A cached property keeps that in the instance. */
  readonly results?: Table;
  /** A test expects it to fail. */
  readonly fails: boolean;
  readonly outside: Unknown;
}

export interface Class {
  readonly kind: "class";
  readonly code: ClassCode;
  /** The scope that it is defined in. */
  readonly scope: Scope;
  readonly table: Table;
  /** Itself and its bases in the project, in the order in which members are looked for. */
  readonly lineage: Class[];
  /** The first base that is outside the project and may do something. */
  readonly base?: Unknown;
  readonly fields: readonly string[];
  /** A record's constructor sets its fields, as a dataclass's does. */
  style?: "record" | "enum" | "dict";
  /** Why its attributes are not simply what is stored in them. */
  hooked?: Unknown;
  /** Its first few instances, on which the methods that nothing calls are run. */
  readonly instances: Instance[];
  readonly outside: Unknown;
}

export interface Instance {
  readonly kind: "instance";
  readonly type?: Class;
  readonly table: Table;
  /** The outside object that it also is. That has the members which the project does not give it. */
  readonly outside: Cell;
  /** Of an enum's member: what tells it from every other value, and the number or text that it also is. */
  readonly label?: string;
  readonly plain?: Value;
}

export interface Module {
  readonly kind: "module";
  readonly path: string;
  readonly file: SourceFile;
  readonly table: Table;
  readonly scope: Scope;
  /** Its variables as they were when it had run. */
  exports?: ReadonlyMap<string, Value>;
}

/** An imported name. Its module is read only when the name is used. */
export interface Import {
  readonly kind: "import";
  readonly path: string;
  readonly at: Span;
  found?: Value;
}

/** A function with some of its arguments: a bound method, or a `functools.partial`. */
export interface Bound {
  readonly kind: "bound";
  readonly callee: Value;
  readonly given: Arguments;
}

/** Gives undefined for a call that it does not understand, which then counts as one of outside code. */
export type Model = (run: Run, given: Arguments, at: Span) => Value | undefined;

/** A function of the language's own library, such as a method of one dict. */
interface Native {
  readonly kind: "native";
  readonly name: string;
  readonly model: Model;
  readonly receiver?: Value;
}

export type Value =
  | Plain
  | Either
  | { readonly kind: "absent" }
  | Dict
  | List
  | Contents
  | Closure
  | Class
  | Instance
  | Module
  | Import
  | Bound
  | Native
  | { readonly kind: "super"; readonly self: Value; readonly after: Class };

/** Its value may be absent in some branches. */
export interface Field {
  readonly key: Value;
  readonly value: Value;
}

/** A dict, or a call's keywords, at one moment. */
export interface Fields {
  readonly named: ReadonlyMap<string, Field>;
  readonly open?: Unknown;
}

export interface Arguments extends Fields {
  readonly items: readonly Value[];
}

/** One call of a function, or the top level of a module. */
export interface Frame {
  readonly scope: Scope;
  /** Whether it goes on, has returned, or is leaving a loop. */
  readonly flow: Cell;
  readonly result: Cell;
  /** What a generator has yielded. */
  readonly yielded?: List;
  readonly self?: Value;
}

/** A function under outside decorators, the innermost first. */
export interface Wrapped {
  readonly inner: Value;
  readonly decorators: readonly Call[];
}

/** What is understood of a language's own library. */
export interface Library {
  /** By full name. */
  readonly functions: ReadonlyMap<string, Model>;
  /** A method of a text, a list, a dict or an outside object. */
  method(receiver: Value, name: string): Model | undefined;
  /** An outside value that is known, such as `sys.argv`, or an item of one. */
  constant?(run: Run, outside: Unknown): Value | undefined;
  /** `template % values`. */
  interpolate?(run: Run, template: Plain, values: Value, at: Span): Value;
  /** The arguments that outside decorators give to the function which they wrap. */
  injected?(run: Run, decorators: readonly Call[], name: string): Arguments | undefined;
  /** The full names of functions that leave their arguments as they are. */
  readonly onlyReads: RegExp;
}

/** How a program is started. */
export interface Launch {
  readonly environment: ReadonlyMap<string, Word>;
  /** Those after the program's name. */
  readonly arguments: readonly Word[];
}

/** What lies outside a program's own text. */
export interface Host {
  readonly library: Library;
  /** Whether a package is an engine's, and so leaves the arguments of its functions as they are. */
  isEngine(name: string): boolean;
  /** Whether a text, a file or a stretch of one has a word that some reader looks for. */
  isWanted(text: string | Span | SourceFile): boolean;
  /** Some reader has no such words, so every function must run. */
  readonly wantsAll: boolean;
  /** The file of a module of the project, by its dotted name. */
  findModule?(path: string, from: SourceFile): SourceFile | undefined;
  translate?(file: SourceFile): Code;
  /** Whether anything in the project may set an environment variable. */
  sets?(variable: string): boolean;
  /** Whether another file may give its own value to a variable of a module, or to an attribute of the class of some name. */
  replaces?(name: string, owner: SourceFile | string): boolean;
  /** Notes that a value which a reader has looked at rests on a variable's default. */
  assumeUnset?(variable: string, within: Span): void;
  readonly launch?: Launch;
}

/** A call of outside code, or a change to an outside object. */
export interface Step {
  readonly call?: Call;
  /** The code that made the call. */
  readonly site?: Span;
  readonly changes: readonly Change[];
  /** A test expects it to fail. */
  readonly fails: boolean;
}

export interface Journal {
  readonly id: number;
  readonly before: Map<Cell, { readonly value: Value; readonly writtenAt: number }>;
}

/** Collects what a stretch of code reads of the state from before it. */
export interface Watcher {
  readonly since: number;
  readonly reads: Set<Cell | Table>;
}

/** Where a run is. An imported module starts with one of its own, since it runs once whatever branch first needs it. */
export interface Path {
  journal?: Journal;
  readonly watchers: Watcher[];
  /** The decisions that lead here. */
  readonly decided: Map<object, boolean>;
  /** Their order, so that a branch can take back its own. */
  readonly decisions: object[];
  conditions: readonly Condition[];
  /** Inside a `try`: every value that has been written, since a handler may see any of them. */
  attempted?: [Cell, Value][];
  fails: boolean;
  readonly steps: Step[];
  readonly stack: FunctionCode[];
  /** Functions that have been handed to outside code, and are yet to be run. */
  readonly callbacks: Value[];
  readonly isImport: boolean;
}

/** Code may lead to a reader's word, or only change what such code will see. Whatever leads also changes. */
export type Bearing = "leads" | "changes";

export interface Run {
  readonly host: Host;
  readonly file: SourceFile;
  readonly language: Language;
  path: Path;
  clock: number;
  /** The work done so far, and the amount past which no function is followed and no loop is unrolled. */
  work: number;
  followsUntil: number;
  /** Past this the program is skipped. */
  readonly mostWork: number;
  /** Counts the things that may have raised an exception. */
  doubts: number;
  readonly imports: Set<string>;
  readonly modules: Map<SourceFile, Module>;
  readonly importSteps: Step[];
  readonly texts: Set<Scalar>;
  /** What each dict or list that is written in the file last gave. */
  readonly literals: Map<Span, Value>;
  readonly failing: Set<Span>;
  /** What the program has put into its own environment. */
  readonly environment: Table;
  /** The functions that must run at some time, and those that have. */
  readonly defined: Map<FunctionCode, Closure>;
  readonly called: Set<FunctionCode>;
  /** The names of the methods that have a reader's word. */
  readonly wantedNames: Set<string>;
  /** Whether code has each bearing, as far as that has been asked. */
  readonly bearings: Record<Bearing, Map<Span, boolean>>;
  /** By the result of an outside decorator: what it wraps, and the decorators so far. */
  readonly wrapped: Map<Origin, Wrapped>;
  /** By their site, the results of calls that were taken back. Running that code again gives the same objects. */
  readonly retracted: Map<Span, Origin[]>;
  // The parts of the evaluator call each other through these, and so import each other in one direction only.
  evaluate(frame: Frame, expression: Expression): Value;
  execute(frame: Frame, block: Block): void;
  call(callee: Value, given: Arguments, at: Span): Value;
  runCallbacks(): void;
  matters(bearing: Bearing, closure: Closure): boolean;
}
