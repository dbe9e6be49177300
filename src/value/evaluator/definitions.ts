// Making the functions and classes that a program defines.
import { textOf } from "../../model/source.js";
import type { ClassCode, FunctionCode } from "../code.js";
import { scalarOf, type Unknown, unknownAt } from "../node.js";
import { isNamed } from "../program.js";
import { newInstance } from "./calls.js";
import { escape, leavesOf, store, unknown } from "./heap.js";
import { hasWord, newFrame, newScope } from "./names.js";
import type { Cell, Class, Closure, Frame, Run, Table } from "./state.js";

/** Outside base classes that add nothing to an object. */
const INERT = /^(object|abc\.ABC|typing(_extensions)?\.(Generic|Protocol)(\..*)?|str|int|float)$/;
const STYLES = [
  ["enum", /^enum\.(Int|Str)?Enum$/],
  ["record", /^(typing(_extensions)?\.NamedTuple|pydantic\.BaseModel|msgspec\.Struct)$/],
  ["dict", /^typing(_extensions)?\.TypedDict$/],
] as const;

function outsideFor(code: FunctionCode | ClassCode): Unknown {
  return { ...unknownAt(code, `it is a ${code.kind}`), origin: { kind: code.kind, name: code.name, at: code } };
}

export function defineFunction(run: Run, frame: Frame, code: FunctionCode): Closure {
  const defaults = code.parameters.map(({ fallback }) => fallback && run.evaluate(frame, fallback));
  const closure: Closure = {
    kind: "closure",
    code,
    scope: frame.scope,
    defaults,
    fails: run.path.fails,
    outside: outsideFor(code),
  };
  if (frame.scope.kind === "class" && hasWord(run, code)) run.wantedNames.add(code.name);
  if (code.file === run.file) run.defined.set(code, closure);
  return closure;
}

/** Turns an enum's attributes into its members. */
function makeMembers(run: Run, type: Class, isPlain: boolean): void {
  for (const [name, { value }] of [...type.table.cells]) {
    if (name.startsWith("_") || value.kind === "closure" || value.kind === "absent") continue;
    const key = scalarOf(type.code, name);
    const named = new Map(Object.entries({ name: { key, value: key }, value: { key, value } }));
    // Two names for one value are one member.
    const label = `\0${type.code.name}.${value.kind === "scalar" ? String(value.value) : name}`;
    store(run, type.table, name, {
      ...newInstance(run, type, type.code, { named }),
      label,
      plain: isPlain ? value : undefined,
    });
  }
}

/** Why code that is not followed has a part in making a class's objects, or in finding their attributes. */
function findHook(run: Run, { code, table, style, lineage }: Class): Unknown | undefined {
  const ancestors = lineage.slice(1);
  const defines = ({ cells }: Table, ...names: string[]): boolean => names.some((name) => cells.has(name));
  const isDescriptor = ({ value }: Cell): boolean =>
    value.kind === "instance" && !!value.type?.lineage.some((one) => defines(one.table, "__get__", "__set__"));
  const isDecorated = ({ value }: Cell): boolean =>
    value.kind === "unknown" && !!value.origin && run.wrapped.has(value.origin);
  // Python puts the class's name into a private attribute's, so the two are not the same.
  const privates = ancestors.length > 0 ? (textOf(code).match(/\.__\w+(?<!__)(?= *=)/g) ?? []) : [];
  const hook =
    (code.hasMetaclass && "a metaclass") ||
    (defines(table, "__getattribute__", "model_post_init", "__attrs_post_init__") && "a hook") ||
    (style === "record" && [...table.cells.values()].some(isDecorated) && "a validator") ||
    (ancestors.some((one) => defines(one.table, "__init_subclass__")) && "an __init_subclass__") ||
    (ancestors.some((one) => privates.some((name) => textOf(one.code).includes(name))) && "a private name twice") ||
    ([...table.cells.values()].some(isDescriptor) && "a descriptor");
  return hook
    ? unknown(run, code, `"${code.name}" has ${hook}, which is not followed`)
    : ancestors.find(({ hooked }) => hooked)?.hooked;
}

export function defineClass(run: Run, frame: Frame, code: ClassCode): Class {
  const bases = code.bases.flatMap((base) =>
    leavesOf(run, run.evaluate(frame, base.kind === "index" ? base.object : base)),
  );
  const scope = newScope(run, "class", frame.scope);
  run.execute(newFrame(run, scope), code.body);
  const parents = bases.filter((base) => base.kind === "class");
  const outside = bases.filter((base) => base.kind === "unknown");
  const styleOf = (base: Unknown): Class["style"] => STYLES.find(([, pattern]) => isNamed(base, pattern))?.[0];
  // A class comes after all that inherit from it, which is Python's order for any usual hierarchy.
  const ancestors = [...new Set(parents.flatMap(({ lineage }) => lineage).reverse())].reverse().slice(0, 50);
  const type: Class = {
    kind: "class",
    code,
    scope: frame.scope,
    table: scope.table,
    lineage: ancestors,
    base: outside.find((base) => !isNamed(base, INERT) && !styleOf(base)) ?? parents.find(({ base }) => base)?.base,
    fields: [...new Set([...parents.toReversed().flatMap(({ fields }) => fields), ...(scope.fields ?? [])])],
    style: outside.map(styleOf).find(Boolean) ?? parents.find(({ style }) => style !== "record")?.style,
    instances: [],
    outside: outsideFor(code),
  };
  ancestors.unshift(type);
  type.hooked = findHook(run, type);
  if (type.hooked) escape(run, type, type.hooked);
  scope.made = type;
  if (type.style === "enum")
    makeMembers(
      run,
      type,
      outside.some((base) => isNamed(base, /^(str|int|float|enum\.(Int|Str)Enum)$/)),
    );
  return type;
}
