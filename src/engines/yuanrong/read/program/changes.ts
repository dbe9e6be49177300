import { historyOf } from "../../../../syntax/python/changes.js";
import type { Attribute, Call, Expression, Module, ObjectChange } from "../../../../syntax/python/module.js";
import { isNamed, resolve } from "../../../../syntax/python/names.js";
import { argumentOf, itemsOf, keywordsOf, valueOf } from "../../../../syntax/python/values.js";
import { type Scalar, scalarOf } from "../../../../value/node.js";
import type { ResourceMap } from "../../demand.js";
import { type Affinity, affinitiesIn, affinityOf } from "./affinities.js";
import { type Field, GROUP_OPTIONS, type OptionsClass, type PlainField } from "./classes.js";
import { askedOf, literalOf, mapAt, mapOf } from "./maps.js";

/** A field's value, under the name that the program gives the field. Without an expression it is unknown. */
export interface FieldValue {
  readonly key: Scalar;
  readonly value: Expression | undefined;
}

/** One step that sets something on an options object. */
export type ResourceChange = {
  readonly at: Expression;
  /** It leaves a key that is there as it is, as C++'s `insert` does. */
  readonly ifMissing?: boolean;
} & (
  | ({ readonly field: PlainField } & FieldValue)
  | { readonly field: "custom"; readonly map: ResourceMap; readonly replaces: boolean }
  | { readonly field: "affinities"; readonly affinities: readonly Affinity[]; readonly replaces: boolean }
);

function isNone(expression: Expression): boolean {
  const origin = resolve(expression);
  return origin.kind === "constant" && origin.value === null;
}

/** The name and index in a `ResourceGroupOptions`, which its own attributes may have changed. */
function groupChanges(module: Module, at: Expression, { key, value }: FieldValue): ResourceChange[] {
  const origin = value && resolve(value);
  if (origin?.kind !== "call" || !isNamed(origin.callee, GROUP_OPTIONS.name))
    return [{ at, field: "groupName", key, value: undefined }];
  const { steps, escapes } = historyOf(module, origin);
  const later = steps.flatMap((step) =>
    changesBy(module, step, GROUP_OPTIONS).map((one) => (step.certain ? one : { ...one, value: undefined })),
  );
  const made = constructorChanges(module, origin, GROUP_OPTIONS);
  const reset: ResourceChange = { at, field: "bundleIndex", key, value: { ...at, kind: "constant", value: -1 } };
  return escapes
    ? groupChanges(module, at, { key, value: undefined })
    : [reset, ...made, ...later].map((one) => ({ ...one, at }));
}

/** A field is given a value, or with `replaces` off a map or a list is added to. */
function setting(module: Module, at: Expression, field: Field, given: FieldValue, replaces = true): ResourceChange[] {
  const { value } = given;
  if (field === "group") return groupChanges(module, at, given);
  if (field === "custom") return [{ at, field, map: value ? mapOf(module, value) : mapAt(at, [], true), replaces }];
  if (field === "affinities")
    return [{ at, field, affinities: value ? affinitiesIn(module, value) : [{ at }], replaces }];
  return [{ at, field, ...given }];
}

/** What an object starts with when it is a copy of another, or was made somewhere else. */
export function unknownStart(module: Module, at: Expression): ResourceChange[] {
  return (["cpu", "memory", "custom"] as const).flatMap((field) =>
    setting(module, at, field, { key: scalarOf(at, field), value: undefined }),
  );
}

export function isCopy(module: Module, { args }: Call, { copies }: OptionsClass): boolean {
  return copies === true && args.length === 1 && literalOf(module, args[0]) === undefined;
}

export function constructorChanges(module: Module, call: Call, type: OptionsClass): ResourceChange[] {
  const { fields, open } = keywordsOf(module, call);
  return [...type.fields].flatMap(([name, field]) => {
    const position = type.parameters.indexOf(name);
    const value = argumentOf(module, call, name, position < 0 ? undefined : position);
    if (!value || isNone(value) || (open && position < 0 && !fields.has(name))) return [];
    return setting(module, call, field, { key: fields.get(name)?.key ?? scalarOf(value, name), value });
  });
}

/** The attribute that a change sets, as in `x.cpu = 1`, or changes in place, as in `x.resources.clear()`. */
export function attributeOf(change: ObjectChange): Attribute | undefined {
  const changed = change.kind === "attribute" ? change.at : resolve(change.object);
  return changed.kind === "attribute" ? changed : undefined;
}

function oneResource(module: Module, at: Expression, name?: Expression, amount?: Expression): ResourceChange {
  const key = name && valueOf(module, name);
  const entries = key?.kind === "scalar" && typeof key.value === "string" ? [askedOf(module, key, amount)] : [];
  return { at, field: "custom", map: mapAt(at, entries, entries.length === 0), replaces: false };
}

/** What a change made in place does to the map of custom resources, or to the list of affinities. */
export function changesInside(module: Module, change: ObjectChange, field: Field | undefined): ResourceChange[] {
  const { at } = change;
  if (field === "custom" && change.kind === "item") return [oneResource(module, at, change.at.index, change.value)];
  if (change.kind !== "call" || (field !== "custom" && field !== "affinities")) return [];
  const { method, at: call } = change;
  const [first, second] = call.keywords.length === 0 ? call.args : [];
  const given = (value?: Expression): FieldValue => ({ key: scalarOf(at, method), value });
  if (/^(pop\w*|clear|remove|erase|swap)$/.test(method)) return setting(module, at, field, given());
  if (/^(update|putAll|append|extend|add|addAll|(push|emplace)_back)$/.test(method))
    return setting(module, at, field, given(first), false);
  if (field !== "custom" || !/^(setdefault|put\w*|insert\w*|(try_)?emplace)$/.test(method)) return [];
  const [name, amount] = second || !first ? [first, second] : (itemsOf(module, first) ?? []);
  if (!name) return setting(module, at, field, given(first), false);
  return [{ ...oneResource(module, at, name, amount), ifMissing: method !== "put" && method !== "insert_or_assign" }];
}

/** Java's setters and its builder, and C++'s `AddAffinity`. */
function methodChanges(module: Module, { at, method }: { at: Call; method: string }): ResourceChange[] {
  const [value, second] = at.args;
  if (!value || at.callee.kind !== "attribute") return [];
  const name = method.replace(/^set(.)/, (_, letter: string) => letter.toLowerCase());
  const given = { key: scalarOf(at.callee.nameAt, name), value };
  if (name === "cpu" || name === "memory") return setting(module, at, name, given);
  if (name === "customResources") return setting(module, at, "custom", given, name !== method);
  if (name === "addCustomResource") return [oneResource(module, at, value, second)];
  if (/^scheduleAffinit/.test(name)) return setting(module, at, "affinities", given);
  if (/^(addSchedule|Add)Affinity$/.test(name)) return setting(module, at, "affinities", given, false);
  const kind = /^add(Resource|Instance)Affinity$/.exec(name)?.[1]?.toUpperCase();
  if (!kind) return [];
  return [{ at, field: "affinities", affinities: affinityOf(module, at, kind, value, second), replaces: false }];
}

/** What a change does to an options object of some class. */
export function changesBy(module: Module, change: ObjectChange, type: OptionsClass): ResourceChange[] {
  const attribute = attributeOf(change);
  const field = attribute && type.fields.get(attribute.name);
  if (change.kind !== "attribute") {
    if (field) return changesInside(module, change, field);
    return change.kind === "call" && type.fluent ? methodChanges(module, change) : [];
  }
  const { at, value } = change;
  const known = value && !isNone(value) ? value : undefined;
  return field ? setting(module, at, field, { key: scalarOf(at.nameAt, at.name), value: known }) : [];
}
