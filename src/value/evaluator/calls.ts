// Calling things: a function is followed, a class makes an instance, and a call of anything else goes into the trace.
import { memoized } from "../../model/lists.js";
import { type Span, textOf } from "../../model/source.js";
import type { FunctionCode } from "../code.js";
import { scalarOf, type Unknown, unknownAt } from "../node.js";
import { dottedNames, makerOf, methodOf, receiverOf } from "../program.js";
import { each, eachOf } from "./branches.js";
import { escapeArguments, follow, followCached } from "./functions.js";
import {
  ABSENT,
  blur,
  escape,
  gapAt,
  isGap,
  isLasting,
  lookUp,
  mapLeaves,
  newCell,
  newDict,
  newTable,
  orElse,
  read,
  store,
  unknown,
  unknownFrom,
  write,
} from "./heap.js";
import { inherited, isEngine, iterate, positional } from "./members.js";
import { peek } from "./names.js";
import { areEqual } from "./operators.js";
import type { Arguments, Class, Closure, Field, Fields, Instance, Run, Value, Wrapped } from "./state.js";
import { rootNames, traceCall, traceStore } from "./trace.js";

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

/** The variables that a function's text rebinds or stores into. It is asked for each instance that is made. */
const changedIn = memoized((code: FunctionCode): readonly string[] =>
  Array.from(textOf(code).matchAll(CHANGED), (match) => match[1] ?? match[2] ?? ""),
);

/** The methods that change something, and that Python or an outside base class may call at any time. */
function listHooks(run: Run, { lineage, base }: Class): Closure[] {
  return lineage.flatMap(({ table, scope }) =>
    Array.from(table.cells).flatMap(([name, { value }]) => {
      const isSpecial = /^__\w+__$/.test(name);
      if (value.kind !== "closure" || value.role || (isSpecial ? FOLLOWED.test(name) : !base)) return [];
      return changedIn(value.code).some((one) => isSpecial || peek(run, scope, one) !== ABSENT) ? value : [];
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
