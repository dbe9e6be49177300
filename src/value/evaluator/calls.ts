// Calling things: the project's functions and classes are followed, and a call of anything else goes into the trace.
import { memoized } from "../../model/lists.js";
import { type Span, textOf } from "../../model/source.js";
import type { FunctionCode, Parameter } from "../code.js";
import { scalarOf, type Unknown, unknownAt } from "../node.js";
import { dottedNames, makerOf, methodOf, receiverOf } from "../program.js";
import { attempt, decide, each, eachOf, makeVolatile } from "./branches.js";
import {
  ABSENT,
  blur,
  escape,
  gapAt,
  isGap,
  isLasting,
  leavesOf,
  lookUp,
  mapLeaves,
  newCell,
  newDict,
  newList,
  newTable,
  orElse,
  read,
  store,
  unknown,
  unknownFrom,
  write,
} from "./heap.js";
import { inherited, isEngine, iterate, positional } from "./members.js";
import { FLOW, forget, hasWord, newFrame, newScope, outsideName, peek, resolveSettings, SPARE_WORK } from "./names.js";
import { areEqual, certain } from "./operators.js";
import type {
  Arguments,
  Cell,
  Class,
  Closure,
  Field,
  Fields,
  Instance,
  Module,
  Run,
  Scope,
  Table,
  Value,
  Wrapped,
} from "./state.js";
import { rootNames, traceCall, traceStore } from "./trace.js";

const DEEPEST_CALL = 24;
/** How often a function may be inside itself. */
const MOST_RECURSION = 3;
const MOST_INSTANCES = 4;

/** The arguments of a call that is not seen. */
export function anyArguments(at: Span): Arguments {
  const open = unknownAt(at, "its caller is not known");
  return { items: [gapAt(open)], named: new Map(), open };
}

/** Later keywords win, where they are present. */
export function mergeFields(run: Run, earlier: Fields, later: Fields): Fields {
  const named = new Map(earlier.named);
  for (const [name, { key, value }] of later.named)
    named.set(name, { key, value: orElse(run, value, () => named.get(name)?.value ?? ABSENT) ?? ABSENT });
  return { named, open: later.open ?? earlier.open };
}

function escapeArguments(run: Run, { items, named }: Arguments, why: Unknown, isInner: boolean): void {
  for (const value of items) escape(run, value, why, isInner);
  for (const { value } of named.values()) escape(run, value, why, isInner);
}

/** Whether outside code is known to leave its arguments as they are. */
function onlyReads(run: Run, callee: Unknown, { named }: Arguments): boolean {
  const { library } = run.host;
  const method = callee.origin?.kind === "member" ? callee.origin.name : undefined;
  if (isEngine(run, callee) || [...dottedNames(callee), `.${method}`].some((name) => library.onlyReads.test(name)))
    return true;
  // An object that comes from nowhere, as a parameter does, is taken for an engine's if it is used like one.
  const isImported = rootNames(callee).some((name) => !name.startsWith(".") && run.imports.has(name));
  return (
    method !== undefined &&
    !isImported &&
    run.host.isWanted(`.${method}(${[...named.keys()].map((name) => `${name}=x`).join(", ")})`)
  );
}

function injected(run: Run, { inner, decorators }: Wrapped): Arguments | undefined {
  return inner.kind === "closure" ? run.host.library.injected?.(run, decorators, inner.code.name) : undefined;
}

function callOutside(run: Run, callee: Unknown, given: Arguments, at: Span): Value {
  const result = traceCall(run, callee, given, at);
  // A record of options keeps the dict that it is given, so a later change of that dict is a change of its field.
  if (run.language === "python" && isEngine(run, callee) && dottedNames(callee)[0]?.endsWith("Options"))
    for (const { key, value } of given.named.values())
      if (value.kind === "dict") value.table.onChange = () => traceStore(run, "member", result, key, value, at);
  if (onlyReads(run, callee, given)) return result;
  const wrapped = callee.origin && run.wrapped.get(callee.origin);
  const name = callee.origin?.kind === "member" ? callee.origin.name : (callee.heldIn ?? textOf(callee).slice(0, 40));
  escapeArguments(run, given, unknown(run, at, `it is passed to "${name}", which may change it`), true);
  if (wrapped?.inner.kind === "closure") {
    // A decorator may hand its function any arguments.
    const { items, ...rest } = injected(run, wrapped) ?? anyArguments(at);
    const self = wrapped.inner.scope.kind === "class" ? given.items.slice(0, 1) : [];
    run.call(wrapped.inner, { ...rest, items: [...self, ...items] }, at);
    // A group of commands goes on to the one that the launch names.
    for (const command of wrapped.decorators.some((call) => methodOf(call) === "group") ? run.wrapped.values() : []) {
      const isMember = command.decorators.some((call) => receiverOf(call)?.origin === callee.origin);
      const own = isMember && injected(run, command);
      if (own) run.call(command.inner, own, at);
    }
  }
  run.runCallbacks();
  return result;
}

/** `@decorator`. An outside one is not taken to call the function there and then. */
export function decorate(run: Run, decorator: Value, value: Value, at: Span): Value {
  return each(run, decorator, (one) => {
    if (one.kind !== "unknown") return run.call(one, positional(value), at);
    const modelled = callModel(run, one, positional(value), at);
    if (modelled) return modelled;
    const result = traceCall(run, one, positional(value), at);
    const { inner = value, decorators = [] } =
      (value.kind === "unknown" && value.origin && run.wrapped.get(value.origin)) || {};
    const call = makerOf(one) ?? makerOf(result);
    if (result.origin && call) run.wrapped.set(result.origin, { inner, decorators: [...decorators, call] });
    return result;
  });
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
function followCached(run: Run, closure: Closure, results: Table, given: Arguments, at: Span): Value {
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

export function newInstance(run: Run, type: Class | undefined, at: Span, fields?: Fields): Instance {
  const outside = unknownAt(at, type ? `it is an attribute that "${type.code.name}" does not set` : "it is not set");
  const instance: Instance = { kind: "instance", type, table: newTable(run), outside: newCell(run, outside) };
  for (const [name, { key, value }] of fields?.named ?? []) store(run, instance.table, name, value, key);
  if (fields?.open) write(run, instance.table.open, fields.open);
  return instance;
}

/** The constructor of a dataclass or a named tuple. A default that is a native function is its factory. */
function fillRecord(run: Run, instance: Instance, type: Class, given: Arguments, at: Span): void {
  const gap = given.items.findIndex(isGap);
  type.fields.forEach((name, index) => {
    const fallback = (): Value => {
      const shared = inherited(run, type.lineage, name);
      if (given.open || gap >= 0 || shared === ABSENT) return unknown(run, at, `it is a field of "${type.code.name}"`);
      return shared.kind === "native" ? run.call(shared, positional(), at) : shared;
    };
    const field: Field | undefined = given.named.get(name);
    const placed = gap < 0 || index < gap ? given.items[index] : undefined;
    store(
      run,
      instance.table,
      name,
      placed ?? orElse(run, field?.value ?? ABSENT, fallback) ?? ABSENT,
      field?.key ?? scalarOf(at, name),
    );
  });
  const after = inherited(run, type.lineage, "__post_init__");
  if (after !== ABSENT) run.call(after, positional(instance), at);
}

/** Calls the constructor of an outside base class, whose result the instance then also is. */
function constructBase(run: Run, self: Value, given: Arguments, at: Span): Value {
  const base = self.kind === "instance" ? self.type?.base : undefined;
  if (self.kind === "instance" && self.type && base) {
    write(run, self.outside, callOutside(run, base, given, at));
    // A base such as pydantic's BaseSettings fills in the declared fields, from its arguments or from elsewhere.
    const { fields, lineage, code } = self.type;
    for (const name of run.language === "python" ? new Set([...fields, ...given.named.keys()]) : []) {
      const shared = lookUp(run, self.table, name) === ABSENT ? inherited(run, lineage, name) : ABSENT;
      if (!isLasting(shared)) store(run, self.table, name, unknown(run, at, `the base of "${code.name}" may set it`));
    }
  } else if (self.kind === "instance" && self.type?.lineage.some(({ style }) => style === "record"))
    fillRecord(run, self, self.type, given, at);
  return scalarOf(at, null);
}

/** The special methods that are followed where Python calls them. */
const FOLLOWED = /^__((post_)?init|new|call|a?enter|a?exit|[gs]et(attr|item))__$/;
const CHANGED =
  /\bglobal (\w+)|(?<![\w.])(\w+)(?:\.\w+|\[[^\]\n]*\])+(?: *[-+*|]?=(?!=)|(?<=\.(?:update|pop|append|extend|clear))\()/g;

/** The methods that change something, and that Python or an outside base class may call at any time. */
function listHooks(run: Run, { lineage, base }: Class): Closure[] {
  return lineage.flatMap(({ table, scope }) =>
    Array.from(table.cells).flatMap(([name, { value }]) => {
      const isSpecial = /^__\w+__$/.test(name);
      if (value.kind !== "closure" || value.role || (isSpecial ? FOLLOWED.test(name) : !base)) return [];
      const changed = Array.from(textOf(value.code).matchAll(CHANGED), (match) => match[1] ?? match[2] ?? "");
      return changed.some((one) => isSpecial || peek(run, scope, one) !== ABSENT) ? value : [];
    }),
  );
}

function construct(run: Run, type: Class, given: Arguments, at: Span): Value {
  if (type.style === "dict") return newDict(run, at, given);
  if (type.style === "enum") {
    const members = iterate(run, type, at);
    const valueOf = (one: Value): Value => (one.kind === "instance" ? lookUp(run, one.table, "value") : one);
    return each(
      run,
      given.items[0] ?? ABSENT,
      (value) => members.find((one) => one === value || areEqual(valueOf(one), value)) ?? unknownFrom(run, at, value),
    );
  }
  const instance = newInstance(run, type, at);
  for (const { instances } of type.lineage)
    if (instances.length < MOST_INSTANCES && !run.path.fails) instances.push(instance);
  const owner = type.lineage.find(
    ({ table, style }) => style === "record" || (table.cells.get("__init__")?.value ?? ABSENT) !== ABSENT,
  );
  const constructor = owner ? orElse(run, lookUp(run, owner.table, "__init__")) : undefined;
  if (constructor && (constructor.kind !== "unknown" || constructor.origin))
    run.call(constructor, { ...given, items: [instance, ...given.items] }, at);
  else if (owner) fillRecord(run, instance, type, given, at);
  else constructBase(run, instance, given, at);
  if (inherited(run, type.lineage, "__new__").kind === "closure")
    escape(run, instance, unknown(run, at, `"${type.code.name}" has a "__new__", which is not followed`));
  if (type.hooked) escape(run, instance, type.hooked);
  const hooks = run.language === "python" ? listHooks(run, type) : [];
  for (const callee of hooks) run.path.callbacks.push({ kind: "bound", callee, given: positional(instance) });
  if (hooks.length > 0) run.runCallbacks();
  return instance;
}

function callModel(run: Run, callee: Unknown, given: Arguments, at: Span): Value | undefined {
  const model = dottedNames(callee)
    .map((name) => run.host.library.functions.get(name))
    .find(Boolean);
  return model?.(run, given, at);
}

export function call(run: Run, callees: Value, given: Arguments, at: Span): Value {
  // Where the callee is None the call raises.
  const present =
    mapLeaves(run, callees, (leaf) => (leaf.kind === "scalar" ? undefined : leaf)) ?? unknownFrom(run, at, undefined);
  return each(run, present, (callee) => {
    switch (callee.kind) {
      case "closure":
        return callee.results ? followCached(run, callee, callee.results, given, at) : follow(run, callee, given, at);
      case "class":
        return construct(run, callee, given, at);
      case "super":
        return constructBase(run, callee.self, given, at);
      case "bound":
        return call(
          run,
          callee.callee,
          { ...mergeFields(run, callee.given, given), items: [...callee.given.items, ...given.items] },
          at,
        );
      case "unknown":
        return callModel(run, callee, given, at) ?? callOutside(run, callee, given, at);
      case "instance": {
        const method = inherited(run, callee.type?.lineage ?? [], "__call__");
        return method === ABSENT
          ? call(run, read(run, callee.outside), given, at)
          : call(run, method, { ...given, items: [callee, ...given.items] }, at);
      }
    }
    const result = callee.kind === "native" ? callee.model(run, given, at) : undefined;
    if (result) return result;
    const receiver = callee.kind === "native" ? callee.receiver : undefined;
    if (callee.kind === "native" && receiver?.kind === "unknown" && receiver.origin) {
      const origin = { kind: "member", object: receiver, name: callee.name, nameAt: at } as const;
      return callOutside(run, { ...unknownFrom(run, at, receiver), origin }, given, at);
    }
    const why = unknown(
      run,
      at,
      `"${callee.kind === "native" ? callee.name : textOf(at).slice(0, 40)}" is not followed`,
    );
    escape(run, callee, why);
    escapeArguments(run, given, why, false);
    return why;
  });
}

/** Makes a model of a function that needs each argument to be one thing, and no choice. */
export function forEachChoice(
  model: (run: Run, items: readonly Value[], at: Span, given: Arguments) => Value | undefined,
) {
  return (run: Run, given: Arguments, at: Span): Value | undefined => {
    if (given.open || given.items.some(isGap)) return undefined;
    if (!given.items.some(({ kind }) => kind === "either")) return model(run, given.items, at, given);
    return eachOf(
      run,
      given.items,
      (items) => model(run, items, at, given) ?? blur(run, items, unknownFrom(run, at, undefined)),
    );
  };
}
