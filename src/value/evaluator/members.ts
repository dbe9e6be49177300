// Reading and writing the attributes and items of values, and going through their items.
import type { Span } from "../../model/source.js";
import { sliceOf, UNKNOWN } from "../../model/word.js";
import { scalarOf, type Unknown, unknownAt } from "../node.js";
import { dottedNames, isNamed } from "../program.js";
import { each, eachOf } from "./branches.js";
import {
  ABSENT,
  escape,
  fieldsIn,
  gapAt,
  isGap,
  itemsIn,
  leavesOf,
  lookUp,
  mapLeaves,
  newList,
  oneOf,
  orElse,
  read,
  setItems,
  store,
  storeUnknown,
  unknown,
  unknownFrom,
} from "./heap.js";
import { moduleMember, submodule } from "./names.js";
import { certain, isText, keyName, plainOf, textFrom, wordFor } from "./operators.js";
import type { Arguments, Class, Dict, Field, Fields, Instance, Run, Table, Value } from "./state.js";
import { rootNames, traceStore } from "./trace.js";

const NO_KEYWORDS: ReadonlyMap<string, Field> = new Map();

export function positional(...items: readonly Value[]): Arguments {
  return { items, named: NO_KEYWORDS };
}

export function isEngine({ host }: Run, value: Unknown): boolean {
  return rootNames(value).some((name) => host.isEngine(name.replace(/\..*/, "")));
}

function outsideMember(run: Run, object: Unknown, name: string, at: Span, nameAt: Span): Value {
  const { file, start, end } = at;
  const origin = { kind: "member", object, name, nameAt } as const;
  const member: Unknown = { kind: "unknown", file, start, end, why: object.why, cause: object.cause ?? object, origin };
  run.doubts++;
  return run.host.library.constant?.(run, member) ?? member;
}

/** The attribute that the first of some classes to have it gives. */
export function inherited(run: Run, lineage: readonly Class[], name: string): Value {
  const [first, ...rest] = lineage;
  return first ? (orElse(run, lookUp(run, first.table, name), () => inherited(run, rest, name)) ?? ABSENT) : ABSENT;
}

/** A class's attribute as an instance or the class itself gives it: a function becomes a method. */
function bind(run: Run, attribute: Value, self: Value, at: Span): Value {
  return each(run, attribute, (found) => {
    const inner = found.kind === "unknown" && found.origin ? run.wrapped.get(found.origin)?.inner : found;
    if (inner?.kind !== "closure" || inner.role === "static") return found;
    if (inner.role === "class")
      return { kind: "bound", callee: found, given: positional(self.kind === "instance" ? (self.type ?? self) : self) };
    if (self.kind === "class" || run.language !== "python") return found;
    return inner.role === "property"
      ? run.call(found, positional(self), at)
      : { kind: "bound", callee: found, given: positional(self) };
  });
}

/** An attribute that the project gives to an object. It is absent where there is none. */
export function ownMember(run: Run, object: Instance | Class, name: string, at: Span): Value {
  const lineage = object.kind === "class" ? object.lineage : (object.type?.lineage ?? []);
  const own = object.kind === "instance" ? lookUp(run, object.table, name) : ABSENT;
  const shared = inherited(run, lineage, name);
  // That outside code may have set an attribute does not hide a method.
  if (
    shared.kind === "closure" &&
    (shared.role === "property" || (object.table.cells.get(name)?.value ?? ABSENT) === ABSENT)
  )
    return bind(run, shared, object, at);
  return leavesOf(run, own).includes(ABSENT)
    ? each(run, own, (leaf) => (leaf === ABSENT ? bind(run, shared, object, at) : leaf))
    : own;
}

function memberOfOne(run: Run, object: Value, name: string, at: Span, nameAt: Span): Value {
  const model = run.host.library.method(object, name);
  if (model) return { kind: "native", name, model, receiver: object };
  switch (object.kind) {
    case "unknown": {
      const [path] = dottedNames(object);
      return (path && submodule(run, `${path}.${name}`, at.file)) || outsideMember(run, object, name, at, nameAt);
    }
    case "module":
      return moduleMember(run, object, name, at);
    case "instance":
    case "class": {
      if (name === "__dict__")
        return { kind: "dict", file: at.file, start: at.start, end: at.end, table: object.table };
      if (name === "__class__" && object.kind === "instance" && object.type) return object.type;
      const found = orElse(run, ownMember(run, object, name, at));
      if (found) return found;
      if (object.kind === "class")
        return name === "__name__"
          ? scalarOf(at, object.code.name)
          : outsideMember(run, object.base ?? object.outside, name, at, nameAt);
      const fallback = inherited(run, object.type?.lineage ?? [], "__getattr__");
      if (fallback.kind === "closure") return run.call(fallback, positional(object, scalarOf(nameAt, name)), at);
      const { base } = object.type ?? {};
      const isHarmless = !base || isEngine(run, base) || run.host.library.onlyReads.test(`.${name}`);
      if (run.language === "python" && !isHarmless)
        escape(run, object, unknown(run, at, `"${name}" of its base class may change it`));
      return member(run, object.plain ?? read(run, object.outside), name, at, nameAt);
    }
    case "super": {
      const { self, after } = object;
      const lineage =
        (self.kind === "instance" ? self.type?.lineage : self.kind === "class" ? self.lineage : undefined) ??
        after.lineage;
      const found = orElse(run, inherited(run, lineage.slice(lineage.indexOf(after) + 1), name));
      if (found) return bind(run, found, self, at);
      if (name === "__init__") return { kind: "bound", callee: { kind: "super", self, after }, given: positional() };
      return member(
        run,
        self.kind === "instance" ? read(run, self.outside) : unknownFrom(run, at, self),
        name,
        at,
        nameAt,
      );
    }
    case "closure":
      // `@size.setter` leaves the property in place, and assigning to it is then not followed.
      if (object.role === "property" && /^(setter|deleter)$/.test(name))
        return { kind: "native", name, model: () => object };
      return name === "__name__"
        ? scalarOf(at, object.code.name)
        : outsideMember(run, object.outside, name, at, nameAt);
    default:
      return { kind: "native", name, model: () => undefined, receiver: object };
  }
}

/** `object.name`. Where the object is None that raises, so only the other branches go on. */
export function member(run: Run, object: Value, name: string, at: Span, nameAt: Span = at): Value {
  const present = mapLeaves(run, object, (leaf) => (certain(leaf) === null ? void run.doubts++ : leaf));
  // A variable that is None here may be set by code that is not seen, and its calls must not be lost.
  const held = present ?? unknown(run, at, "it is None here");
  return each(run, held, (one) => memberOfOne(run, one, name, at, nameAt));
}

function storeOutside(run: Run, kind: "member" | "item", object: Unknown, key: Value, value: Value, at: Span): void {
  const tell = (): void => traceStore(run, kind, object, key, value, at);
  tell();
  if (kind === "item" && isNamed(object, /^os\.environ$/)) storeKey(run, run.environment, key, value, at);
  for (const leaf of leavesOf(run, value)) {
    if (leaf.kind === "list") leaf.onChange = tell;
    else if (leaf.kind === "dict") leaf.table.onChange = tell;
    // An object of the project that is not known may be the holder, and hand the value back to code that changes it.
    if (leaf.kind !== "unknown" && (!makesChanges(object) || leaf.kind === "closure"))
      escape(run, leaf, unknownFrom(run, at, object));
  }
}

function makesChanges({ origin }: Unknown): boolean {
  return origin?.kind === "member" ? makesChanges(origin.object) : origin?.kind === "result";
}

export function storeMember(run: Run, object: Value, name: string, value: Value, at: Span, nameAt: Span = at): void {
  each(run, object, (one) => {
    const key = scalarOf(nameAt, name);
    if (one.kind === "unknown")
      storeOutside(run, "member", one, key, value === ABSENT ? unknown(run, at, "it is deleted") : value, at);
    else if (one.kind === "instance" || one.kind === "class" || one.kind === "module") {
      const lineage = one.kind === "instance" ? (one.type?.lineage ?? []) : [];
      const shared = inherited(run, lineage, name);
      const isComputed =
        (shared.kind === "closure" && shared.role === "property") ||
        /^__(dict|class)__$/.test(name) ||
        inherited(run, lineage, "__setattr__").kind === "closure";
      if (isComputed) escape(run, one, unknown(run, at, `setting "${name}" runs code that is not followed`));
      store(run, one.table, name, value, key);
      const outside = one.kind === "instance" && one.type?.base ? read(run, one.outside) : undefined;
      if (outside?.kind === "unknown" && value !== ABSENT) traceStore(run, "member", outside, key, value, at);
    } else escape(run, value, unknown(run, at, "it is kept where it is not followed"));
    return ABSENT;
  });
}

/** `table[key] = value`, for a key that may not be known. */
export function storeKey(run: Run, table: Table, key: Value, value: Value, at: Span): void {
  each(run, key, (one) => {
    const name = keyName(one);
    if (name !== undefined) store(run, table, name, value, one);
    else {
      const why = unknownFrom(run, at, one, "a key that is not known is set");
      const [prefix = ""] = isText(one) && !one.assumes ? wordFor(one, at).text.split(UNKNOWN) : [];
      storeUnknown(run, table, why, (other) => other.startsWith(prefix));
      escape(run, value, why, true);
    }
    return ABSENT;
  });
}

/** The place in a list that an index means, if no gap leaves that in doubt. */
export function placeIn(items: readonly Value[], index: Value | undefined): number | undefined {
  const place = certain(index);
  if (typeof place !== "number" || items.at(place) === undefined) return undefined;
  if ((place < 0 ? items.slice(place) : items.slice(0, place + 1)).some(isGap)) return undefined;
  return place < 0 ? items.length + place : place;
}

/** Any of some items. */
export function anyOf(run: Run, items: readonly Value[], at: Span): Value {
  const values = items.map((item) => (isGap(item) ? unknownFrom(run, at, item) : item));
  run.doubts++;
  run.work += values.length;
  return values.length > 0 ? oneOf(run, values, at) : unknown(run, at, "there is no such item");
}

/** `dict[key]`, which is absent where the dict lacks the key. */
export function lookUpKey(run: Run, dict: Dict, key: Value, at: Span): Value {
  return each(run, key, (one) => {
    const name = keyName(one);
    if (name !== undefined) return lookUp(run, dict.table, name);
    const { named, open } = fieldsIn(run, dict);
    return anyOf(run, [...Array.from(named.values(), ({ value }) => value), ...(open ? [open] : []), ABSENT], at);
  });
}

export function item(run: Run, object: Value, index: Value, at: Span): Value {
  return eachOf(run, [object, index], ([one = ABSENT, key = ABSENT]) => {
    const name = certain(key);
    if (one.kind === "dict") {
      const found = lookUpKey(run, one, key, at);
      return orElse(run, found, () => void run.doubts++) ?? unknown(run, at, "the dict has no such key");
    }
    if (one.kind === "list") {
      const items = itemsIn(run, one);
      return items[placeIn(items, key) ?? -1] ?? anyOf(run, items, at);
    }
    if (one.kind === "class")
      return one.style === "enum" && typeof name === "string"
        ? member(run, one, name, at)
        : one.style === "enum"
          ? unknownFrom(run, at, key)
          : one;
    if (one.kind === "instance") {
      const field = typeof name === "number" ? one.type?.fields.at(name) : undefined;
      const getter = inherited(run, one.type?.lineage ?? [], "__getitem__");
      if (getter.kind === "closure") return run.call(getter, positional(one, key), at);
      return field ? member(run, one, field, at) : item(run, read(run, one.outside), key, at);
    }
    if (isText(one) && typeof name === "number")
      return slice(run, one, [key, scalarOf(at, name === -1 ? null : name + 1)], at);
    const isModules = one.kind === "unknown" && isNamed(one, /^sys\.modules$/);
    const module = isModules && [...run.modules.values()].find(({ path }) => path === name);
    if (module) return module;
    if (one.kind !== "unknown" || name === undefined) return unknownFrom(run, at, one);
    return outsideMember(run, one, String(name), at, at);
  });
}

/** `object[from:to:step]`. */
export function slice(run: Run, object: Value, bounds: readonly Value[], at: Span): Value {
  return eachOf(run, [object, ...bounds], ([one = ABSENT, ...given]) => {
    const [from = null, to = null, step = null] = given.map(
      (bound) => certain(bound) ?? (certain(bound) === null ? null : NaN),
    );
    const [start, end] = [Number(from), to === null ? Infinity : Number(to)];
    const isKnown = step === null && !Number.isNaN(start) && !Number.isNaN(end);
    if (one.kind === "list") {
      const items = itemsIn(run, one);
      const isClear = !items.some(isGap) || (start >= 0 && end === Infinity && !items.slice(0, start).some(isGap));
      if (isKnown && isClear) return newList(run, at, items.slice(start, end), one.type);
      const why = unknown(run, at, "it is a part of a list");
      for (const lost of items) escape(run, lost, why, true);
      return newList(run, at, [gapAt(why)]);
    }
    const text = plainOf(one);
    if (!isKnown || text?.kind !== "scalar" || typeof text.value !== "string") return unknownFrom(run, at, one);
    const { length } = text.value;
    const offset = (bound: number): number => (bound < 0 ? Math.max(0, length + bound) : Math.min(bound, length));
    return textFrom(run, sliceOf(wordFor(text, at), offset(start), Math.max(offset(start), offset(end))), at, [text]);
  });
}

/** `object[index] = value`. An absent value deletes the item. */
export function storeItem(run: Run, object: Value, index: Value, value: Value, at: Span): void {
  each(run, object, (one) => {
    const items = one.kind === "list" ? itemsIn(run, one) : [];
    const place = placeIn(items, index);
    const setter =
      one.kind === "instance" && value !== ABSENT ? inherited(run, one.type?.lineage ?? [], "__setitem__") : ABSENT;
    if (one.kind === "dict" && (value !== ABSENT || leavesOf(run, index).every((key) => keyName(key) !== undefined)))
      storeKey(run, one.table, index, value, at);
    else if (one.kind === "unknown")
      storeOutside(run, "item", one, index, value === ABSENT ? unknown(run, at, "it is deleted") : value, at);
    else if (one.kind === "list" && place !== undefined)
      setItems(run, one, value === ABSENT ? items.toSpliced(place, 1) : items.with(place, value));
    else if (setter.kind === "closure") run.call(setter, positional(one, index, value), at);
    else
      for (const lost of [one, value])
        escape(run, lost, unknownFrom(run, at, index, "an item that is not known is changed"));
    return ABSENT;
  });
}

/** The keys or entries of a dict as the items of a list. One that may be absent leaves a gap. */
export function listFields(run: Run, dict: Dict, make: (field: Field) => Value): Value[] {
  const { named, open } = fieldsIn(run, dict);
  const items = Array.from(named.values(), (field) => {
    if (!leavesOf(run, field.value).includes(ABSENT)) return make(field);
    const why = unknownAt(dict, "a branch decides which keys it has");
    escape(run, field.value, why, true);
    return gapAt(open ?? why);
  });
  return open ? [...items, gapAt(open)] : items;
}

/** The items that going through a value gives, with gaps for those that are not known. Outside Python a map gives pairs. */
export function iterate(run: Run, value: Value, at: Span): readonly Value[] {
  const contents = each(run, value, (one) => {
    let items: readonly Value[];
    if (one.kind === "list") items = itemsIn(run, one);
    else if (one.kind === "dict")
      items = listFields(run, one, ({ key, value }) =>
        run.language === "python" ? key : newList(run, at, [key, value], "tuple"),
      );
    else if (one.kind === "class" && one.style === "enum")
      items = [...one.table.cells.values()].flatMap(({ value }) => (value.kind === "instance" ? value : []));
    else if (one.kind === "instance" && one.type?.style === "record" && !one.type.table.cells.has("__iter__"))
      items = one.type.fields.map((name) => member(run, one, name, at));
    else {
      items = [gapAt(unknownFrom(run, at, one))];
      if (one.kind === "instance") escape(run, one, unknown(run, at, "a loop over it is not followed"));
    }
    return { kind: "contents", items };
  });
  return contents.kind === "contents" ? contents.items : [];
}

/** The entries that `**value` spreads. */
export function spreadFields(run: Run, value: Value, at: Span): Fields {
  if (value.kind === "dict") return fieldsIn(run, value);
  if (value.kind !== "either") {
    if (value.kind === "instance") escape(run, value, unknown(run, at, "it is used as a dict"));
    return { named: NO_KEYWORDS, open: unknownFrom(run, at, value, "it is not known to be a dict") };
  }
  const sides = new Map(leavesOf(run, value).map((leaf) => [leaf, spreadFields(run, leaf, at)]));
  const named = new Map([...sides.values()].flatMap((side) => [...side.named]));
  for (const [name, { key }] of named)
    named.set(name, {
      key,
      value: mapLeaves(run, value, (leaf) => sides.get(leaf)?.named.get(name)?.value ?? ABSENT) ?? ABSENT,
    });
  return { named, open: [...sides.values()].find(({ open }) => open)?.open };
}
