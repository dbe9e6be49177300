// What the translations of Scala, Kotlin, Java and C++ share. Names are resolved here, by the rules of block scope, so
// the evaluator sees only variables and functions: the field `size` of a class `Job` is the variable "Job.size".
// A statement inside an expression, as in `val a = { f(); 1 }`, is written out before the statement that holds it.
import { isTestFile, type SourceFile, type Span, spanOf } from "../../model/source.js";
import type {
  Block,
  Code,
  Expression,
  FunctionCode,
  Language,
  NamedClass,
  Parameter,
  Statement,
} from "../../value/code.js";
import { scalarOf } from "../../value/node.js";
import { dottedPath, literal, member, operation, other, place } from "./values.js";
import { child, source, type Syntax } from "./tree.js";

/** Translates one type of node. A statement writes itself out and gives nothing. `isUsed`: its value is needed. */
export type Handler = (node: Syntax, out: Translator, isUsed: boolean) => Expression | void;
/** By the types of node, with spaces between those that share a handler. */
export type Handlers = Readonly<Record<string, Handler>>;

export interface Variable {
  /** What the evaluator calls it. */
  readonly name: string;
  /** Of a class, an object or a namespace. */
  members?: Scope;
  /** Of a C++ object that is held by value, and so is copied when it is assigned. */
  copiedAs?: Expression;
  /** It is a C++ number or string, which a function that takes a reference can change. */
  isReferable?: boolean;
  /** It is a Scala method without parentheses. */
  isCalledWhenRead?: boolean;
  /** From here on its value cannot be told, because of this: "an overloaded function". */
  lostTo?: string;
}

export interface Scope {
  readonly parent?: Scope;
  /** A function is kept under `name()`, since a variable may have the same name. */
  readonly names: Map<string, Variable>;
  /** The name of the class whose body it is. */
  readonly owner?: string;
  /** The variable whose methods are called without naming it, as in Kotlin's `apply`. */
  readonly receiver?: Variable;
}

const EXPECTS_FAILURE =
  /^((assert|expect)Throws\w*|assertThat(ThrownBy|\w*Exception\w*)|assertFails\w*|shouldThrow\w*|thrownBy|((EXPECT|ASSERT|REQUIRE|CHECK)_(ANY_)?(THROW|DEATH)\w*))$/;
/** Outside a test these are ordinary words. */
const EXPECTS_FAILURE_IN_TEST = /^(intercept\w*|expect(Message|Cause)?|catchThrowable|throwAn?|isFailure|catch)$/;
/** In these, a part that does not parse says nothing against the others. */
const HOLDS_STATEMENTS =
  /^(program|\w+_unit|source_file|preproc_\w+|(?!expression_)\w+_statement|\w*(block|body|declaration_list)|(class|method|function|object|namespace)_(definition|declaration|specifier))$/;
/** More variables of one name than this are not looked at to see whether a function needs to run. */
const MOST_NAMESAKES = 16;
const OVERRIDE = /\boverride (?:\w+ ){1,3}?(\w+) ?[(:=[]|(?:@Override|\bvirtual)\s[^(;{]{0,100}?(\w+)\(/g;
const IS_STATEMENT = /(statement|definition|declaration)$/;

export class Translator {
  packageName = "";
  readonly top: Scope = { names: new Map() };
  scope = this.top;
  private statements: Statement[] = [];
  /** In code that does not parse, a literal may be only a part of what was meant. */
  private isInDoubt = false;
  private expectsFailure = false;
  /** The fields of the class in hand that other code may assign to. */
  private exposed: string[] = [];
  private readonly isTest: boolean;
  private readonly handlers: ReadonlyMap<string, Handler>;
  /** By the name that is written, the names that the evaluator has for it. */
  private readonly renamed = new Map<string, string[]>();
  /** The names that the file or a subclass elsewhere overrides, each with the last member of that name. */
  private readonly overridden = new Map<string, Variable | undefined>();
  private readonly classes: NamedClass[] = [];

  constructor(
    readonly file: SourceFile,
    readonly language: Language,
    handlers: Handlers,
    subclasses: readonly SourceFile[],
  ) {
    this.isTest = isTestFile(file);
    for (const [, first, second] of file.text.matchAll(OVERRIDE)) this.overridden.set(first ?? second ?? "", undefined);
    for (const [, first, name = first ?? ""] of subclasses.flatMap(({ text }) => [...text.matchAll(OVERRIDE)]))
      this.overridden.set(name, { name });
    this.handlers = new Map(
      Object.entries(handlers).flatMap(([types, handler]) => types.split(" ").map((type) => [type, handler] as const)),
    );
  }

  translate(root: Syntax): Code {
    const body = this.unlessFailing(root, () => void this.run(root));
    return { file: this.file, language: this.language, body, classes: this.classes };
  }

  private dispatch(node: Syntax, isUsed: boolean): Expression | void {
    const wasInDoubt = this.isInDoubt;
    this.isInDoubt = HOLDS_STATEMENTS.test(node.type)
      ? false
      : node.isBroken || (wasInDoubt && !IS_STATEMENT.test(node.type));
    const result = (this.handlers.get(node.type) ?? translateUnknown)(node, this, isUsed);
    this.isInDoubt = wasInDoubt;
    return result;
  }

  /** `node` is undefined only where the code does not parse. */
  value(node: Syntax | undefined): Expression {
    const at = node ?? spanOf(this.file, 0);
    return (node && this.dispatch(node, true)) || other(at, "a statement");
  }

  /** Runs statements in turn. If `isUsed`, it gives the value of the last. */
  run(nodes: Syntax | undefined | readonly (Syntax | undefined)[], isUsed = false): Expression | undefined {
    const all = [nodes].flat().filter((node) => node !== undefined);
    for (const node of isUsed ? all.slice(0, -1) : all) {
      const result = this.dispatch(node, false);
      if (result) this.write(result);
    }
    return isUsed && all.length > 0 ? this.value(all.at(-1)) : undefined;
  }

  write(statement: Statement): void {
    this.statements.push(statement);
  }

  inScope<Result>(translate: () => Result, scope: Scope = { parent: this.scope, names: new Map() }): Result {
    const outer = this.scope;
    this.scope = scope;
    const result = translate();
    this.scope = outer;
    return result;
  }

  /** The statements that `translate` writes, kept apart. */
  block(translate: () => unknown, scope?: Scope): Statement[] {
    const [outer, inner] = [this.statements, (this.statements = [])];
    this.inScope(translate, scope);
    this.statements = outer;
    return inner;
  }

  literal(at: Span): Expression {
    return this.isInDoubt ? other(at, "code that does not parse") : literal(at);
  }

  /** Notes a word of the code, which may say that its test expects a failure. */
  noteWord(word: string): void {
    this.expectsFailure ||= EXPECTS_FAILURE.test(word) || (this.isTest && EXPECTS_FAILURE_IN_TEST.test(word));
  }

  /** What a test sets up to see it fail is no part of the program. */
  private unlessFailing(at: Span, translate: () => void, scope = this.top): Block {
    this.expectsFailure = false;
    const body = this.block(translate, scope);
    if (!this.expectsFailure) return body;
    return [{ ...place(at), kind: "return", value: { ...place(at), kind: "failing", body: [] } }];
  }

  find(key: string): Variable | undefined {
    let scope: Scope | undefined = this.scope;
    while (scope && !scope.names.has(key)) scope = scope.parent;
    return scope?.names.get(key);
  }

  /** A name that no other variable has. */
  private rename(bare: string, prefix = ""): string {
    const names = this.renamed.get(bare) ?? [bare];
    const name = `${prefix}${bare}${prefix && names.length === 1 ? "" : `#${names.length}`}`;
    this.renamed.set(bare, names);
    names.push(name);
    return name;
  }

  /** Brings a name into scope, without a statement. */
  bind(key: string): Variable {
    const { owner, names } = this.scope;
    const bare = key.replace("()", "");
    const hidesAnother = [bare, `${bare}()`].some((other) => this.find(other)?.name.includes(".") === false);
    const variable: Variable = {
      name: owner !== undefined ? this.rename(bare, `${owner}.`) : hidesAnother ? this.rename(bare) : bare,
    };
    names.set(key, variable);
    // Which of a class's member and its subclass's counts depends on the object.
    if (owner !== undefined && this.overridden.has(bare)) {
      const earlier = this.overridden.get(bare);
      for (const one of earlier ? [earlier, variable] : []) one.lostTo = "a member that a subclass overrides";
      this.overridden.set(bare, variable);
    }
    return variable;
  }

  /** Whether a value is the result of a function from elsewhere, whose name does not say what it makes. */
  private isKnownOnlyByType(value: Expression, type: Expression): boolean {
    const maker = value.kind === "call" && !this.variables.has(value.callee) ? dottedPath(value.callee) : "";
    return /^([A-Z]\w*\.)?[a-z]\w*$/.test(maker) && !maker.startsWith(`${dottedPath(type).replace(/.*\./, "")}.`);
  }

  /** Without a value, it is unknown. `isMutable` matters for a field. */
  declare(nameAt: Span, value?: Expression, type?: Expression, isMutable = false): Variable {
    if (value && type && this.isKnownOnlyByType(value, type)) {
      this.write(value);
      return this.declare(nameAt, undefined, type, isMutable);
    }
    const variable = this.bind(source(nameAt));
    this.write({ ...place(nameAt), kind: "declare", name: variable.name, type, value });
    // Code elsewhere may give a field another amount, but hardly another kind of object.
    if (isMutable && this.scope.owner !== undefined && value && value.kind !== "call") this.exposed.push(variable.name);
    return variable;
  }

  /** A variable of the translation's own. */
  temporary(at: Span, value?: Expression): Expression & { readonly name: string } {
    const name = this.rename("");
    this.write({ ...place(at), kind: "declare", name, value });
    return { ...place(at), kind: "name", name };
  }

  import(at: Span, path: string, alias = path.replace(/.*\./, "")): void {
    this.write({ ...place(at), kind: "import", path, name: alias });
  }

  read(at: Span, variable: Variable): Expression {
    if (variable.lostTo) return other(at, variable.lostTo);
    const name: Expression = { ...place(at), kind: "name", name: variable.name };
    if (variable.isCalledWhenRead) return { ...place(at), kind: "call", callee: name, items: [] };
    this.variables.set(name, variable);
    return name;
  }

  /** The variable that each name stands for. */
  readonly variables = new WeakMap<Expression, Variable>();

  private pick(find: (key: string) => Variable | undefined, name: string, isCalled: boolean): Variable | undefined {
    const method = find(`${name}()`);
    // Which of several overloads runs depends on types, so the call is left as one of outside code.
    if (isCalled && method) return method.lostTo ? undefined : method;
    return find(name) ?? (this.language === "scala" ? method : undefined);
  }

  name(at: Span, isCalled = false): Expression {
    const name = source(at);
    this.noteWord(name);
    const variable = this.pick((key) => this.find(key), name, isCalled);
    if (variable) return this.read(at, variable);
    const receiver = isCalled && /^(?!\w+Of$)[a-z]/.test(name) ? this.find("this")?.members?.receiver : undefined;
    if (receiver) return member(this.read(at, receiver), at);
    return { ...place(at), kind: "name", name: this.find(`${name}()`) ? `this.${name}` : name };
  }

  /** `object.name`, which may be a member of a class of this file. */
  member(object: Expression, nameAt: Span | undefined, isCalled = false): Expression {
    if (!nameAt) return other(object, "code that does not parse", [object]);
    this.noteWord(source(nameAt));
    const names = this.variables.get(object)?.members?.names;
    const variable = names && this.pick((key) => names.get(key), source(nameAt), isCalled);
    return variable ? this.read({ ...object, end: nameAt.end }, variable) : member(object, nameAt);
  }

  /** The names in `a.b.C[D]` or `a::b::C<D>`. */
  path(node: Span | undefined, isCalled = false): Expression | undefined {
    if (!node) return undefined;
    const names = [...(source(node).split(/[<[(]/, 1)[0] ?? "").matchAll(/[\w$]+/g)];
    let value: Expression | undefined;
    for (const match of names) {
      const at = spanOf(this.file, node.start + match.index, node.start + match.index + match[0].length);
      const isCallee = isCalled && match === names.at(-1);
      value = value ? this.member(value, at, isCallee) : this.name(at, isCallee);
    }
    return value;
  }

  /** An operator between two operands or before one, an assignment, or `++`. */
  operate(at: Span, sign: string, [left, right]: readonly Expression[]): Expression {
    if (!left) return other(at, "code that does not parse");
    const operands = right ? [left, right] : [left];
    // `map += key -> value`.
    if (sign === "+=" && right?.kind === "list") {
      const callee: Expression = { ...place(at), kind: "member", object: left, name: sign, nameAt: place(at) };
      return { ...place(at), kind: "call", callee, items: [{ value: right }] };
    }
    if (!/^(\+\+|--)$/.test(right ? "" : sign) && !/^(?![<>!=]=+$)\W*=$/.test(sign))
      return operation(at, sign, operands);
    if (left.kind !== "name" && left.kind !== "member" && left.kind !== "index")
      return other(at, "an assignment", operands);
    // `a++` has the value that `a` had before.
    const value = right && sign === "=" ? right : this.operate(at, sign.slice(0, -1), [left, right ?? scalarOf(at, 1)]);
    const assignment: Expression = { ...place(at), kind: "assign", target: left, value };
    return right ? assignment : other(at, `the operator ${sign}`, [assignment]);
  }

  /** A lambda. `translate` writes its body and gives its result. */
  function(at: Span, name: string, parameters: readonly Parameter[], translate: () => Expression | void): FunctionCode {
    const scope: Scope = { parent: this.scope, names: new Map() };
    for (const { name: own } of parameters) scope.names.set(own, { name: own });
    // A body is translated at its first use, by when all that it can refer to is declared.
    let body: Block | undefined;
    const translateBody = (): void => {
      const value = translate();
      if (value) this.write({ ...place(value), kind: "return", value });
    };
    return {
      ...place(at),
      kind: "function",
      name,
      parameters,
      body: () => (body ??= this.unlessFailing(at, translateBody, scope)),
      variablesNamed: (word) => this.renamed.get(word)?.slice(0, MOST_NAMESAKES) ?? [word],
    };
  }

  /** A method or a named function. */
  define(at: Syntax, name: string, parameters: readonly Parameter[], translate: () => Expression | void): Variable {
    const isOverload = this.scope.names.has(`${name}()`);
    const variable = this.bind(`${name}()`);
    if (isOverload) variable.lostTo = "an overloaded function";
    const head = this.file.text.slice(at.start, at.children.at(-1)?.start);
    const code = this.function(at, variable.name, parameters, () =>
      /@Test\s*\([^]*\bexpected/.test(head) ? this.noteWord("assertThrows") : translate(),
    );
    this.write({ ...place(at), kind: "define", code, decorators: [] });
    return variable;
  }

  /** The members of a class. A class and its companion object share them. */
  classScope(name: string): Scope {
    const known = this.scope.names.get(name)?.members;
    if (known && name !== "") return known;
    const members: Scope = { parent: this.scope, names: new Map(), owner: name };
    members.names.set("this", { name: "this", members });
    this.scope.names.set(name, { name, members });
    return members;
  }

  /** `translate` declares the parameters of the class, which its `body` sees. */
  class(at: Span, name: string, body: Syntax | undefined, translate?: () => void): void {
    if (this.scope === this.top && name !== "") this.addClass(at, name);
    const [outer, exposed] = [this.exposed, (this.exposed = [])];
    this.inScope(() => {
      translate?.();
      this.runMembers(body?.children ?? []);
    }, this.classScope(name));
    if (exposed.length > 0) this.write(other(at, "a field that other code may assign to", [], exposed));
    this.exposed = outer;
  }

  /** Methods come first, since a field may call one that is written after it. Lazy fields come last. */
  runMembers(nodes: readonly Syntax[]): void {
    const rank = (node: Syntax): number =>
      /^(function|method)_/.test(node.type) ? -1 : Number(/\blazy\b/.test(source(child(node, "modifiers"))));
    this.run(nodes.toSorted((a, b) => rank(a) - rank(b)));
  }

  addClass(at: Span, name: string): void {
    this.classes.push({ ...place(at), name: [this.packageName, name].filter(Boolean).join(".") });
  }
}

function translateUnknown(node: Syntax, out: Translator): Expression {
  const what = node.type === "ERROR" ? "code that does not parse" : `the construct "${node.type.replaceAll("_", " ")}"`;
  return other(node, what, node.children.length > 0 ? out.block(() => out.run(node.children), out.scope) : []);
}
