// The methods of Python's dicts and lists. One that is not here makes its dict or list unknown.
import type { Span } from "../../model/source.js";
import { each } from "../evaluator/branches.js";
import { mergeFields } from "../evaluator/calls.js";
import {
  ABSENT,
  escape,
  fieldsIn,
  isGap,
  itemsIn,
  leavesOf,
  newDict,
  newList,
  orElse,
  setItems,
  store,
  storeAll,
  storeUnknown,
  unknown,
  unknownFrom,
} from "../evaluator/heap.js";
import { iterate, listFields, lookUpKey, placeIn, spreadFields, storeItem, storeKey } from "../evaluator/members.js";
import { areEqual, certain } from "../evaluator/operators.js";
import type { Arguments, Dict, List, Model, Run, Value } from "../evaluator/state.js";
import { scalarOf } from "../node.js";

/** `dict.update`, which takes a dict or a list of pairs, and keywords. */
export function updateDict(run: Run, { table }: Dict, given: Arguments, at: Span): Value {
  const [source] = given.items;
  if (source?.kind === "list") {
    for (const pair of itemsIn(run, source)) {
      const [key, value] = isGap(pair) ? [] : iterate(run, pair, at);
      if (key && value && !isGap(value)) storeKey(run, table, key, value, at);
      else storeUnknown(run, table, unknownFrom(run, at, pair));
    }
  } else if (source) storeAll(run, table, spreadFields(run, source, at));
  storeAll(run, table, mergeFields(run, { named: new Map() }, given));
  return scalarOf(at, null);
}

export function pairOf(run: Run, at: Span, ...items: readonly Value[]): Value {
  return newList(run, at, items, "tuple");
}

type Method<Receiver> = (run: Run, receiver: Receiver, given: Arguments, at: Span) => Value | undefined;

const get: Method<Dict> = (run, dict, { items: [key, fallback] }, at) => {
  const otherwise = (): Value =>
    dict.isScope ? unknown(run, at, "it may be set outside the program") : (fallback ?? scalarOf(at, null));
  return key && orElse(run, lookUpKey(run, dict, key, at), otherwise);
};

const DICT_METHODS = new Map<string, Method<Dict>>(
  Object.entries<Method<Dict>>({
    get,
    update: updateDict,
    copy: (run, dict, _, at) => newDict(run, at, fieldsIn(run, dict)),
    keys: (run, dict, _, at) =>
      newList(
        run,
        at,
        listFields(run, dict, ({ key }) => key),
      ),
    values: (run, dict, _, at) =>
      newList(
        run,
        at,
        listFields(run, dict, ({ value }) => value),
      ),
    items: (run, dict, _, at) =>
      newList(
        run,
        at,
        listFields(run, dict, ({ key, value }) => pairOf(run, at, key, value)),
      ),
    setdefault(run, dict, given, at) {
      const value = get(run, dict, given, at);
      if (value && given.items[0]) storeKey(run, dict.table, given.items[0], value, at);
      return value;
    },
    pop(run, dict, given, at) {
      const value = get(run, dict, given, at);
      if (given.items.length === 1) run.doubts++;
      if (given.items[0]) storeItem(run, dict, given.items[0], ABSENT, at);
      return value;
    },
    clear(run, { table }, _, at) {
      for (const name of table.cells.keys()) store(run, table, name, ABSENT);
      return scalarOf(at, null);
    },
  }),
);

/** The items that a method leaves in a list. */
const LIST_CHANGES = new Map(
  Object.entries<
    (items: readonly Value[], given: readonly Value[], run: Run, at: Span) => readonly Value[] | undefined
  >({
    append: (items, [added]) => added && [...items, added],
    extend: (items, [added], run, at) => added && [...items, ...iterate(run, added, at)],
    reverse: (items) => items.toReversed(),
    clear: () => [],
    insert(items, [index, added]) {
      const place = certain(index);
      return added && typeof place === "number" && (place === 0 || !items.some(isGap))
        ? items.toSpliced(place, 0, added)
        : undefined;
    },
    remove(items, [removed = ABSENT]) {
      const place = items.findIndex((one) => areEqual(one, removed) !== false);
      return areEqual(items[place] ?? ABSENT, removed) ? items.toSpliced(place, 1) : undefined;
    },
  }),
);

export function dictMethod(dict: Dict, name: string): Model | undefined {
  const method = DICT_METHODS.get(name);
  return (
    method &&
    ((run, given, at) => (name !== "update" && given.items.some(isGap) ? undefined : method(run, dict, given, at)))
  );
}

export function listMethod(list: List, name: string): Model | undefined {
  if (list.type === "set" || list.type === "generator") return undefined;
  return (run, { items: given }, at) => {
    const items = itemsIn(run, list);
    if (name === "copy") return newList(run, at, items);
    if (name === "index" || name === "count") return unknownFrom(run, at, undefined);
    if (name === "pop") {
      const place = placeIn(items, given[0] ?? scalarOf(at, -1));
      if (place !== undefined) setItems(run, list, items.toSpliced(place, 1));
      return items[place ?? -1];
    }
    const changed = given.some(isGap) ? undefined : LIST_CHANGES.get(name)?.(items, given, run, at);
    if (changed) setItems(run, list, changed);
    return changed && scalarOf(at, null);
  };
}

const DEEPEST_COPY = 20;

/** `copy.copy`, or with more levels `copy.deepcopy`. Undefined for an outside object, which a reader may know. */
export function copyOf(run: Run, value: Value, levels: number, at: Span): Value {
  if (levels === 0) return value;
  if (levels < -DEEPEST_COPY || run.work++ > run.followsUntil) {
    const why = unknown(run, at, "it is too large to copy");
    return (escape(run, value, why), why);
  }
  const inner = (part: Value): Value =>
    leavesOf(run, part).every(({ kind }) => kind === "scalar") ? part : copyOf(run, part, levels - 1, at);
  return each(run, value, (one) => {
    if (one.kind === "list") return newList(run, one, itemsIn(run, one).map(inner), one.type);
    if (one.kind !== "dict" && (one.kind !== "instance" || one.label)) return one;
    const { named, open } = fieldsIn(run, { ...at, table: one.table });
    const copy = newDict(run, one.kind === "dict" ? one : at, {
      named: new Map(Array.from(named, ([name, field]) => [name, { ...field, value: inner(field.value) }])),
      open,
    });
    return { ...one, table: copy.table };
  });
}
