// Variables and their scopes, and the modules of the project that a program imports.
import { memoized } from "../../model/lists.js";
import { type SourceFile, type Span } from "../../model/source.js";
import type { Code } from "../code.js";
import { scalarOf, type Unknown, unknownAt } from "../node.js";
import {
  ABSENT,
  blur,
  isLasting,
  itemsIn,
  leavesOf,
  lookUp,
  mapLeaves,
  newCell,
  newTable,
  orElse,
  store,
  unknown,
} from "./heap.js";
import { certain } from "./operators.js";
import type { Frame, Import, Module, Path, Run, Scope, Value } from "./state.js";

/** What a frame's `flow` holds. */
export const FLOW = {
  on: { kind: "absent" },
  return: { kind: "absent" },
  break: { kind: "absent" },
  continue: { kind: "absent" },
  raise: { kind: "absent" },
} as const;

/** A program that needs more modules than this takes nothing from the others. */
const MOST_MODULES = 64;
/** A file of no more characters costs too little to be worth leaving out. */
export const SHORT_FILE = 3000;
/** A module of settings is seldom longer. */
const SHORT_MODULE = 8000;
/** Past this much work, long code that leads to no reader's word is not followed, and what it could change is unknown. */
export const SPARE_WORK = 2000;

/** Whether a text has a word that some reader looks for. */
export function hasWord({ host }: Run, code: Span | SourceFile): boolean {
  return host.wantsAll || host.isWanted(code);
}

export function newScope(run: Run, kind: Scope["kind"], parent?: Scope): Scope {
  return { kind, table: newTable(run), parent };
}

export function newFrame(run: Run, scope: Scope, more?: Pick<Frame, "self" | "yielded">): Frame {
  return { scope, flow: newCell(run, FLOW.on), result: newCell(run, ABSENT), ...more };
}

export function newPath(isImport: boolean): Path {
  return {
    watchers: [],
    decided: new Map(),
    decisions: [],
    conditions: [],
    fails: false,
    steps: [],
    stack: [],
    callbacks: [],
    isImport,
  };
}

export function moduleScopeOf(scope: Scope): Scope {
  return scope.parent ? moduleScopeOf(scope.parent) : scope;
}

export function outsideName(names: readonly string[], at: Span): Unknown {
  return { ...unknownAt(at, `"${names[0]}" comes from outside the project`), origin: { kind: "name", names } };
}

/** A Python function does not see the variables of the class around it. */
export function enclosing(run: Run, scope: Scope): Scope | undefined {
  let { parent } = scope;
  while (parent?.kind === "class" && run.language === "python" && scope.kind !== "block") ({ parent } = parent);
  return parent;
}

/** What a variable holds, with imports left as they are. It is absent where nothing has set it. */
export function peek(run: Run, scope: Scope, name: string): Value {
  const home = scope.outer?.get(name) ?? scope;
  const value = lookUp(run, home.table, name);
  // A Python function's variable that some branch sets is never the global one.
  const parent = value === ABSENT || home.kind !== "function" ? enclosing(run, home) : undefined;
  return parent ? (orElse(run, value, () => peek(run, parent, name)) ?? value) : value;
}

function resolveImports(run: Run, value: Value): Value | undefined {
  return mapLeaves(run, value, (leaf) => {
    if (leaf.kind === "import") return leaf.found ?? (leaf.found = load(run, leaf, true));
    return leaf === ABSENT ? undefined : leaf;
  });
}

/** What an import gives, if its module has been read or is short enough to be read later for a value. */
export function resolveSettings(run: Run, value: Value): Value {
  const source = value.kind === "import" ? sourceOf(run, value) : undefined;
  const isWorthIt = source && (run.modules.has(source) || source.text.length <= SHORT_MODULE);
  return (isWorthIt && resolveImports(run, value)) || value;
}

export function variable(run: Run, scope: Scope, name: string, at: Span): Value {
  const value = peek(run, scope, name);
  const mayBeUnset = value === ABSENT || (value.kind === "either" && leavesOf(run, value).includes(ABSENT));
  if (mayBeUnset && !run.host.library.functions.has(name)) run.doubts++;
  const starred = (moduleScopeOf(scope).starred ?? []).map((from) => `${from}.${name}`);
  return resolveImports(run, value) ?? outsideName([name, ...starred], at);
}

/** The scope that an assignment changes. Python makes a new variable, and other languages use the declared one. */
export function homeOf(run: Run, scope: Scope, name: string): Scope {
  if (run.language === "python") return scope.outer?.get(name) ?? scope;
  for (let home: Scope | undefined = scope; home; home = home.parent) if (home.table.keys.has(name)) return home;
  return scope;
}

/** Code that is not understood may have set some variables of a scope to anything. */
export function forget(run: Run, { table }: Pick<Scope, "table">, names: Iterable<string>, why: Unknown): void {
  for (const name of names) {
    const value = table.cells.get(name)?.value ?? ABSENT;
    const leaves = leavesOf(run, value);
    if (leaves.some((leaf) => !isLasting(leaf) || leaf.kind === "instance"))
      store(run, table, name, blur(run, [value], { ...why }));
  }
}

export function startModule(run: Run, { file, body }: Code, path: string): Module {
  const scope = newScope(run, "module");
  const module: Module = { kind: "module", path, file, table: scope.table, scope };
  run.modules.set(file, module);
  store(run, scope.table, "__name__", scalarOf({ file, start: 0, end: 0 }, path));
  run.execute(newFrame(run, scope), body);
  module.exports = new Map(Array.from(scope.table.cells, ([name, { value, volatile }]) => [name, volatile ?? value]));
  return module;
}

function findFile({ host }: Run, path: string, from: SourceFile): SourceFile | undefined {
  return host.findModule?.(path, from);
}

function importModule(run: Run, path: string, from: SourceFile): Module | undefined {
  const file = findFile(run, path, from);
  const known = file && run.modules.get(file);
  if (known || !file || !run.host.translate || run.modules.size > MOST_MODULES) return known;
  if (run.work > SPARE_WORK && file.text.length > SHORT_MODULE && !hasWord(run, file)) return undefined;
  // Parsing is work too.
  run.work += file.text.length >> 4;
  const { path: outer, doubts } = run;
  run.path = newPath(true);
  const module = startModule(run, run.host.translate(file), path);
  for (const step of run.path.steps) run.importSteps.push(step);
  Object.assign(run, { path: outer, doubts });
  return module;
}

/** Splits "a.b.c" into "a.b" and "c", and "..c" into ".." and "c". */
function splitPath(path: string): readonly [owner: string, name: string] {
  const [, owner = "", name = path] = /^(\.+|.*[^.](?=\.))\.?([^.]+)$/.exec(path) ?? [];
  return [owner, name];
}

/** A module's variable, or else the module of that name inside it. */
export function moduleMember(run: Run, module: Module, name: string, at: Span, asExported = false): Value {
  const value =
    asExported && module.exports && module.table.escaped.value === ABSENT
      ? (module.exports.get(name) ?? ABSENT)
      : lookUp(run, module.table, name);
  const inner = (): Module | undefined =>
    module.file.path.endsWith("__init__.py") ? importModule(run, `.${name}`, module.file) : undefined;
  // `from . import x` in a package's `__init__.py` names the module `x`, and not itself.
  const found = value.kind === "import" && value.path === `.${name}` ? inner() : undefined;
  const starred = module.scope.starred?.map((from) => `${from}.${name}`) ?? [];
  return found ?? resolveImports(run, value) ?? inner() ?? outsideName([...starred, `${module.path}.${name}`], at);
}

/** What an import gives. One that was put off gets what its module exported, since nothing had changed that yet. */
function load(run: Run, wanted: Import, wasPutOff: boolean): Value {
  const { path, at } = wanted;
  const [owner, name] = splitPath(path);
  // Modules can import a name from each other in a circle.
  wanted.found = outsideName([path], at);
  const holder = owner ? findFile(run, owner, at.file) : undefined;
  const own = holder && !holder.path.endsWith("__init__.py") ? undefined : importModule(run, path, at.file);
  if (own && !(holder && new RegExp(`\\bimport\\b[^\\n]*\\b${name}\\b|^\\s*${name}\\b`, "m").test(holder.text)))
    return own;
  const module = holder && importModule(run, owner, at.file);
  if (module) return moduleMember(run, module, name, at, wasPutOff);
  const outside = outsideName([path], at);
  return own ?? run.host.library.constant?.(run, outside) ?? outside;
}

/** A module of the project that has no file of its own: a folder without `__init__.py`. */
export function submodule(run: Run, path: string, from: SourceFile): Module | undefined {
  return run.imports.has(path) ? importModule(run, path, from) : undefined;
}

/** A statement at the top of a module that may change another one. Those that set up logging change no value. */
const EFFECT =
  /^(?: {4})?(?!self\b|cls\b)\w+(?:\.\w+|\[[^\]\n]*\])+ *[-+*|]?=(?!=)|^(?!(?:if|for|while|print|assert|with|try|except|_?log\w*|warnings)\b)\w[\w.]*\(/m;
const hasEffects = memoized(({ text }: SourceFile) => EFFECT.test(text) && /^\s*(?:from|import) /m.test(text));

function importAll(run: Run, scope: Scope, path: string, at: Span): void {
  const module = importModule(run, path, at.file);
  if (!module) {
    run.doubts++;
    (scope.starred ??= []).push(path);
    const isHarmless = run.host.isEngine(path.replace(/\..*/, "")) || run.host.library.onlyReads.test(`${path}.`);
    const why = unknown(run, at, `"from ${path} import *" may set it`);
    if (!isHarmless)
      forget(
        run,
        scope,
        [...scope.table.cells.keys()].filter((name) => !name.startsWith("_")),
        why,
      );
    return;
  }
  (scope.starred ??= []).push(...(module.scope.starred ?? []));
  const all = lookUp(run, module.table, "__all__");
  const listed = all.kind === "list" ? itemsIn(run, all).map(certain) : [undefined];
  for (const name of [...module.table.cells.keys()]) {
    const isSure = all === ABSENT ? !name.startsWith("_") : listed.includes(name);
    if (!isSure && (all === ABSENT || !listed.includes(undefined))) continue;
    const own = lookUp(run, scope.table, name);
    const value = orElse(run, lookUp(run, module.table, name), () => own) ?? own;
    store(
      run,
      scope.table,
      name,
      isSure || own === ABSENT ? value : blur(run, [own, value], unknown(run, at, "it may be imported")),
    );
  }
}

export function runImport(run: Run, scope: Scope, path: string, name: string, at: Span): void {
  run.imports.add(path);
  if (name === "*") return importAll(run, scope, path, at);
  const wanted: Import = { kind: "import", path, at };
  const [owner] = splitPath(path);
  const source = (owner && findFile(run, owner, at.file)) || undefined;
  const file = source && !source.path.endsWith("__init__.py") ? source : (findFile(run, path, at.file) ?? source);
  if (!file) run.doubts++;
  if (file && !run.path.isImport && hasEffects(file)) importModule(run, file === source ? owner : path, at.file);
  if (file && run.modules.has(file)) wanted.found = load(run, wanted, false);
  if (name) store(run, homeOf(run, scope, name).table, name, wanted.found ?? wanted);
}

/** The file of the project that an import reads. */
export function sourceOf(run: Run, { path, at }: Import): SourceFile | undefined {
  const [owner] = splitPath(path);
  return findFile(run, path, at.file) ?? (owner ? findFile(run, owner, at.file) : undefined);
}
