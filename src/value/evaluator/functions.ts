// Following a call into one of the project's functions, or giving up on it.
import { memoized } from "../../model/lists.js";
import { type Span, textOf } from "../../model/source.js";
import type { FunctionCode, Parameter } from "../code.js";
import { scalarOf, type Unknown } from "../node.js";
import { attempt, decide, each, makeVolatile } from "./branches.js";
import {
  ABSENT,
  blur,
  escape,
  isGap,
  isLasting,
  leavesOf,
  lookUp,
  newDict,
  newList,
  orElse,
  read,
  store,
  unknown,
  write,
} from "./heap.js";
import { FLOW, forget, hasWord, newFrame, newScope, outsideName, peek, resolveSettings, SPARE_WORK } from "./names.js";
import { certain } from "./operators.js";
import type { Arguments, Cell, Class, Closure, Module, Run, Scope, Table, Value } from "./state.js";

const DEEPEST_CALL = 24;
/** How often a function may be inside itself. */
const MOST_RECURSION = 3;

export function escapeArguments(run: Run, { items, named }: Arguments, why: Unknown, isInner: boolean): void {
  for (const value of items) escape(run, value, why, isInner);
  for (const { value } of named.values()) escape(run, value, why, isInner);
}

/** An annotation's outside class. Nothing is imported or called to find it. */
export function typeOf(run: Run, scope: Scope, type: Parameter["type"]): Unknown | undefined {
  if (type?.kind === "member") {
    const object = typeOf(run, scope, type.object);
    return object && { ...object, origin: { kind: "member", object, name: type.name, nameAt: type.nameAt } };
  }
  if (type?.kind !== "name") return undefined;
  const [found] = leavesOf(run, peek(run, scope, type.name)).filter((leaf) => leaf !== ABSENT);
  if (found?.kind === "import") return outsideName([found.path], type);
  return found ? (found.kind === "unknown" ? found : undefined) : outsideName([type.name], type);
}

function bindParameters(run: Run, { code, defaults, scope: outer }: Closure, given: Arguments, scope: Scope): void {
  const rest = new Map(given.named);
  let items = given.items;
  let takesItems = true;
  code.parameters.forEach((parameter, index) => {
    const { name, gathers } = parameter;
    const open = (): Unknown => ({
      ...unknown(run, parameter, `it is a parameter of "${code.name}"`),
      origin: { kind: "parameter", name, type: typeOf(run, outer, parameter.type) },
    });
    const [first] = items;
    let value: Value;
    if (gathers === "entries") value = newDict(run, parameter, { named: rest, open: given.open && open() });
    else if (gathers === "items") [value, takesItems] = [newList(run, parameter, items, "tuple"), false];
    else if (takesItems && first && !isGap(first)) [value, items] = [first, items.slice(1)];
    else {
      const mayBeGiven = given.open !== undefined || (takesItems && first !== undefined);
      const fallback = (): Value => (mayBeGiven ? undefined : defaults[index]) ?? open();
      value = orElse(run, rest.get(name)?.value ?? ABSENT, fallback) ?? ABSENT;
      rest.delete(name);
      // Once a gap may have filled a parameter, the places of the items after it are not known.
      if (takesItems && first) {
        for (const lost of items.slice(1)) escape(run, lost, open());
        items = [first];
      }
    }
    store(run, scope.table, name, value, scalarOf(parameter, name));
  });
}

export const wordsIn = memoized((code: Span & Pick<FunctionCode, "variablesNamed">): ReadonlySet<string> => {
  const written = new Set(textOf(code).match(/[A-Za-z_\xaa-\uffff][\w\xaa-\uffff]*/g));
  return code.variablesNamed ? new Set([...written].flatMap(code.variablesNamed)) : written;
});

const ASSIGNED = /\b\w+(?=\s*(?:[-+*/%|&^<>]*=(?!=)|\+\+|--))|(?<=\+\+|--)\w+/g;

/** The variables and attributes that a function's text assigns to. */
export const assignedIn = memoized((code: FunctionCode): readonly string[] => {
  const written = [...new Set(textOf(code).match(ASSIGNED))];
  return code.variablesNamed ? written.flatMap(code.variablesNamed) : written;
});

function findCells({ cells }: Table, names: Iterable<string>): Cell[] {
  const found: Cell[] = [];
  for (const name of names) {
    const cell = cells.get(name);
    if (cell) found.push(cell);
  }
  return found;
}

/** A function is not followed, so whatever it names may change. It is run later, with unknown parameters. */
function abandon(run: Run, first: Closure, why: Unknown): void {
  const closures = new Set([first]);
  for (const closure of closures) {
    const { code } = closure;
    // A function of another file is run when that file is read.
    if (code.file === run.file) run.defined.set(code, closure);
    run.called.delete(code);
    const words = wordsIn(code);
    const isPython = run.language === "python";
    const rebinds = words.has("global") || words.has("nonlocal");
    // It reaches the variables around it, and through them those of modules and classes.
    const holders = new Set<Scope | Module | Class>();
    for (let scope: Scope | undefined = closure.scope; scope; scope = scope.parent) holders.add(scope);
    for (const holder of holders) {
      const cells = findCells(holder.table, words);
      for (const value of cells.flatMap((cell) => leavesOf(run, resolveSettings(run, cell.value)))) {
        if (value.kind === "closure") closures.add(value);
        else if (value.kind === "module") holders.add(value);
        // Naming a class in an annotation reaches none of its members.
        else if (value.kind === "class" && textOf(code).includes(`${value.code.name}.`)) holders.add(value);
        else if (!isLasting(value) || value.kind === "instance" || value.kind === "unknown") escape(run, value, why);
      }
      if (rebinds) makeVolatile(run, cells, why);
      if (rebinds || !isPython || "scope" in holder) forget(run, holder, rebinds ? [...words] : assignedIn(code), why);
    }
  }
}

/** A longer function of another file is followed only if it has a reader's word, and this file leads to its call. */
const LONGEST_IMPORTED = 1500;
/** Past this much work, so is a function that nothing calls. */
const MUCH_WORK = 8000;
const SHORT_FUNCTION = 300;

function mayFollow(run: Run, closure: Closure): boolean {
  const {
    path: { stack, conditions },
    work,
    followsUntil,
  } = run;
  const { code } = closure;
  const length = code.end - code.start;
  const isHandedOver = conditions.at(-1)?.kind === "uncalled" && conditions.at(-1)?.file !== run.file;
  if (code.file !== run.file && length > LONGEST_IMPORTED && (isHandedOver || !hasWord(run, code))) return false;
  if (work > SPARE_WORK && length > SHORT_FUNCTION && !run.matters("leads", closure)) return false;
  if (stack.length === 0) return work < MUCH_WORK || conditions[0]?.kind !== "uncalled" || hasWord(run, code);
  return (
    work < followsUntil && stack.length < DEEPEST_CALL && stack.filter((one) => one === code).length < MOST_RECURSION
  );
}

function runBody(run: Run, closure: Closure, given: Arguments, at: Span): Value {
  const { code } = closure;
  const body = code.body();
  const scope = newScope(run, "function", closure.scope);
  const yielded = code.yields?.() ? newList(run, at, [], "generator") : undefined;
  const frame = newFrame(run, scope, { yielded, self: given.items[0] });
  bindParameters(run, closure, given, scope);
  run.execute(frame, body);
  const none = scalarOf(at, null);
  const flow = read(run, frame.flow);
  const result =
    flow === FLOW.raise
      ? undefined
      : decide(
          run,
          flow,
          (leaf) => leaf === FLOW.on,
          at,
          () => none,
          () => orElse(run, read(run, frame.result)) ?? none,
        );
  return yielded ?? result ?? unknown(run, at, `"${code.name}" raises an exception`);
}

/** Whether a call makes a coroutine, and does not wait for it. */
function isLeftForLater(code: FunctionCode, { file, start }: Span): boolean {
  if (start === code.start || !code.file.text.startsWith("async ", code.start)) return false;
  return !/(\bawait|\basync with|\.run(_until_complete)?\()\s*$/.test(file.text.slice(Math.max(0, start - 60), start));
}

/** Calls a cached function. Where it is not known whether an earlier call had the same arguments, the result may be shared. */
export function followCached(run: Run, closure: Closure, results: Table, given: Arguments, at: Span): Value {
  const [self] = given.items;
  const known = [...given.items, ...Array.from(given.named.values(), ({ value }) => value)].map(certain);
  const isKept = closure.role === "property" && self?.kind === "instance";
  const [table, key] = isKept
    ? [self.table, closure.code.name]
    : [results, JSON.stringify([...given.named.keys(), known])];
  const compute = (): Value => {
    const result = follow(run, closure, given, at);
    if (!isKept && (given.open || known.includes(undefined)))
      escape(run, result, unknown(run, at, `"${closure.code.name}" may give it to another caller too`), true);
    // Functions that nothing calls run apart from each other, so none of them is the first.
    else if (run.path.conditions[0]?.kind !== "uncalled") store(run, table, key, result);
    return result;
  };
  return each(run, table.cells.has(key) ? lookUp(run, table, key) : ABSENT, (kept) =>
    kept === ABSENT ? compute() : kept,
  );
}

export function follow(run: Run, closure: Closure, given: Arguments, at: Span): Value {
  const { code } = closure;
  const { path } = run;
  // Little is known of an object that has escaped, so following its methods teaches little.
  const [self] = given.items;
  const isLost =
    path.stack.length > 0 &&
    self?.kind === "instance" &&
    self.table.escaped.value !== ABSENT &&
    closure.scope.made !== undefined;
  if (!mayFollow(run, closure) || (isLost && !run.matters("changes", closure))) {
    const why = unknown(run, at, `"${code.name}" is not followed this far`);
    escapeArguments(run, given, why, false);
    if (!path.stack.includes(code) || /\b(global|nonlocal)\b/.test(textOf(code))) abandon(run, closure, why);
    return why;
  }
  const { fails } = path;
  if (path.stack[0] !== code && !fails && !path.isImport) run.called.add(code);
  path.fails ||= closure.fails;
  path.stack.push(code);
  code.body();
  let result: Value;
  if (code.yields?.() || isLeftForLater(code, at)) {
    // A generator or a coroutine runs bit by bit between its caller's statements.
    const { value, writes } = attempt(run, undefined, () => runBody(run, closure, given, at));
    const why = unknown(run, at, `the ${code.yields?.() ? "generator" : "coroutine"} "${code.name}" changes it`);
    for (const [cell, written] of writes)
      write(run, cell, cell.owner && cell.value !== ABSENT ? blur(run, [cell.value, written], why) : written);
    makeVolatile(run, writes.keys(), why);
    result = value;
  } else result = runBody(run, closure, given, at);
  path.stack.pop();
  path.fails = fails;
  return result;
}
