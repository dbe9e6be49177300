// The built-in functions and the modules of Python's standard library that programs use on the way to a setting.
import { type Span, spanOf } from "../../model/source.js";
import { madeWord, replaceIn } from "../../model/word.js";
import { each } from "../evaluator/branches.js";
import { forEachChoice, mergeFields, newInstance } from "../evaluator/calls.js";
import {
  ABSENT,
  escape,
  gapAt,
  isGap,
  itemsIn,
  newDict,
  newList,
  newTable,
  orElse,
  store,
  storeAll,
  unknown,
  unknownFrom,
} from "../evaluator/heap.js";
import { iterate, listFields, member, ownMember, positional, storeMember } from "../evaluator/members.js";
import {
  certain,
  computed,
  concatenate,
  isFloat,
  isText,
  maybe,
  numberIn,
  operate,
  plainOf,
  textFrom,
  truthOf,
  wordFor,
} from "../evaluator/operators.js";
import type { Arguments, Closure, Library, Model, Run, Value } from "../evaluator/state.js";
import { scalarOf, unknownAt } from "../node.js";
import { dottedNames } from "../program.js";
import { copyOf, dictMethod, listMethod, pairOf, updateDict } from "./containers.js";
import { clickArguments, ENVIRONMENT_MODELS, launchConstant, parseArguments } from "./launch.js";
import { formatValue, interpolate, joinTexts, textMethod } from "./text.js";

const LONGEST_RANGE = 256;

function native(name: string, model: Model): Value {
  return { kind: "native", name, model };
}

/** A function of numbers. Its result is unknown if they are, and it changes nothing. */
function numeric(compute: (...numbers: number[]) => number, gives?: "int" | "float"): Model {
  return forEachChoice((run, given, at, { named }) => {
    const [first] = given;
    const isList = first?.kind === "list" && given.length === 1;
    const items = isList ? itemsIn(run, first) : given;
    if (
      named.size > 0 ||
      (isList && items.some(({ kind }) => kind !== "scalar" && kind !== "unknown" && kind !== "either"))
    )
      return undefined;
    const result = items.length > 1000 ? NaN : compute(...items.map((one) => numberIn(one) ?? NaN));
    if (!Number.isFinite(result))
      return unknownFrom(
        run,
        at,
        items.find(({ kind }) => kind === "unknown"),
      );
    const chosen = items.filter((one) => numberIn(one) === result).slice(0, 1);
    return computed(at, result, items, gives ? gives === "float" : (chosen.length > 0 ? chosen : items).some(isFloat));
  });
}

function toNumber(form: RegExp, gives: "int" | "float"): Model {
  return forEachChoice((run, [value, base], at) => {
    const plain = plainOf(value);
    const text =
      plain?.kind === "scalar" && typeof plain.value === "string" && form.test(plain.value) ? plain.value : undefined;
    const number = base ? undefined : text === undefined ? numberIn(value) : Number(text);
    return number === undefined
      ? unknownFrom(run, at, value)
      : computed(at, gives === "int" ? Math.trunc(number) : number, [value], gives === "float");
  });
}

const toText = forEachChoice((run, [value], at) => (isText(value) ? value : value && concatenate(run, [value], at)));

const range = forEachChoice((run, given, at) => {
  const numbers = given.map((one) => certain(one) ?? NaN).map(Number);
  const [start = 0, end = 0, step = 1] = numbers.length === 1 ? [0, ...numbers] : numbers;
  const length = Math.max(0, Math.ceil((end - start) / step));
  if (length <= LONGEST_RANGE)
    return newList(
      run,
      at,
      Array.from({ length }, (_, index) => computed(at, start + index * step)),
      "tuple",
    );
  return newList(
    run,
    at,
    [
      gapAt(
        unknownFrom(
          run,
          at,
          given.find(({ kind }) => kind === "unknown"),
          "it is a loop's counter",
        ),
      ),
    ],
    "tuple",
  );
});

/** A function that makes a list from the items of others. Past a gap, the items are lost. */
function listing(
  make: (run: Run, lists: readonly (readonly Value[])[], at: Span, given: Arguments) => readonly Value[] | undefined,
  type?: "tuple",
): Model {
  return (run, given, at) => {
    const items = given.items.some(isGap)
      ? undefined
      : make(
          run,
          given.items.map((one) => iterate(run, one, at)),
          at,
          given,
        );
    return items && newList(run, at, items, type);
  };
}

function zip(run: Run, lists: readonly (readonly Value[])[], at: Span): readonly Value[] {
  const gap = lists.flat().find(isGap);
  if (gap) for (const lost of lists.flat()) escape(run, lost, gap, true);
  const length = lists.length > 0 ? Math.min(...lists.map((list) => list.length)) : 0;
  return gap
    ? [gap]
    : Array.from({ length }, (_, index) => pairOf(run, at, ...lists.map((list) => list[index] ?? ABSENT)));
}

function sorted(items: readonly Value[], run: Run, at: Span): readonly Value[] | undefined {
  const keyOf = (one: Value): unknown => certain(one.kind === "list" ? iterate(run, one, at)[0] : one);
  const keys = items.map(keyOf);
  if (!["number", "string"].some((type) => keys.every((key) => typeof key === type))) return undefined;
  if (items.some(({ kind }) => kind === "list") && new Set(keys).size < keys.length) return undefined;
  return items.toSorted(
    (a, b) => Number((keyOf(a) as string) > (keyOf(b) as string)) - Number((keyOf(a) as string) < (keyOf(b) as string)),
  );
}

const makeDict: Model = (run, given, at) => {
  const dict = newDict(run, at);
  return (updateDict(run, dict, given, at), dict);
};

const TYPES: Readonly<Record<string, (value: Value) => boolean>> = {
  dict: ({ kind }) => kind === "dict",
  list: (value) => value.kind === "list" && !value.type,
  tuple: (value) => value.kind === "list" && value.type === "tuple",
  str: (value) => typeof certain(value) === "string",
  bool: (value) => typeof certain(value) === "boolean",
  int: (value) => numberIn(value) !== undefined && !isFloat(value),
  float: isFloat,
};

function isInstance(run: Run, value: Value, type: Value): boolean | undefined {
  if (type.kind === "list") {
    const answers = itemsIn(run, type).map((one) => isInstance(run, value, one));
    return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
  }
  if (value.kind === "unknown" || plainOf(value)?.assumes) return undefined;
  if (type.kind === "class") return value.kind === "instance" && value.type?.lineage.includes(type) === true;
  const name = type.kind === "unknown" ? (dottedNames(type)[0] ?? "") : "";
  return value.kind !== "instance" && Object.hasOwn(TYPES, name) ? TYPES[name]?.(value) : undefined;
}

const getAttribute = forEachChoice((run, [object, key, fallback], at) => {
  const name = certain(key);
  if (!object || typeof name !== "string") return undefined;
  const isWhole =
    object.kind === "instance" &&
    fallback &&
    !object.type?.base &&
    object.outside.value.kind === "unknown" &&
    !object.outside.value.origin;
  return isWhole ? orElse(run, ownMember(run, object, name, at), () => fallback) : member(run, object, name, at);
});

function withRole(role: Closure["role"], isCached = false): Model {
  return (run, { items: [method], named }) => {
    if (method?.kind !== "closure" || named.size > 0) return undefined;
    const closure = { ...method, role, results: isCached ? newTable(run) : method.results };
    if (run.defined.has(method.code)) run.defined.set(method.code, closure);
    return closure;
  };
}

/** A decorator that is written with or without arguments. */
function decorator(apply: Model): Model {
  return (run, given, at) => {
    const [first] = given.items;
    return first && first.kind !== "scalar" ? apply(run, given, at) : native("decorator", apply);
  };
}

const record = decorator((_, { items: [type] }) => {
  if (type?.kind === "class") type.style = "record";
  return type;
});

/** The options of a field that do not change what it is given. */
const PLAIN_FIELD = /^(default|(default_)?factory|repr|hash|compare|metadata|description|title|examples|[gl][et])$/;

/** `dataclasses.field`. A native function stands for a factory. */
const field: Model = (run, { items, named }, at) => {
  const factory = (named.get("default_factory") ?? named.get("factory"))?.value;
  if (![...named.keys()].every((name) => PLAIN_FIELD.test(name)))
    return unknown(run, at, "the field is not understood");
  return factory
    ? native("field", () => run.call(factory, positional(), at))
    : (named.get("default")?.value ?? items[0] ?? unknown(run, at, "the field has no default"));
};

const namedTuple: Model = (run, { items: [title, names], named }, at) => {
  const text = certain(names);
  const fields =
    typeof text === "string" ? text.split(/[\s,]+/).filter(Boolean) : names && iterate(run, names, at).map(certain);
  if (!fields?.every((name) => typeof name === "string") || named.size > 0) return undefined;
  const table = newTable(run);
  const code = {
    ...spanOf(at.file, at.start, at.end),
    kind: "class",
    name: String(certain(title)),
    bases: [],
    body: [],
  } as const;
  const type: Value = {
    kind: "class",
    code,
    scope: { kind: "module", table },
    table,
    lineage: [],
    fields,
    style: "record",
    instances: [],
    outside: unknownAt(at, "it is a class"),
  };
  return (type.lineage.push(type), type);
};

/** `dataclasses.replace`. That of an outside object goes into the trace, where a reader may know it. */
const replace: Model = (run, given, at) =>
  !given.items[0] || given.items[0].kind === "unknown"
    ? undefined
    : each(run, copyOf(run, given.items[0], 1, at), (copy) => {
        if (copy.kind !== "instance" || copy.type?.lineage.some(({ table }) => table.cells.has("__post_init__")))
          return unknownFrom(run, at, copy);
        return (storeAll(run, copy.table, given), copy);
      });

const asDict: Model = (run, { items: [value] }, at) => {
  if (value?.kind !== "instance" || !value.type) return undefined;
  const dict = newDict(run, at);
  for (const name of value.type.fields)
    store(run, dict.table, name, copyOf(run, member(run, value, name, at), -1, at), value.table.keys.get(name));
  return dict;
};

function copying(levels: number): Model {
  return (run, { items: [value] }, at) =>
    value && value.kind !== "unknown" ? copyOf(run, value, levels, at) : undefined;
}

/** A value as JSON, if all of it is known. */
function toJson(run: Run, value: Value, depth = 0): string | undefined {
  const known = certain(value);
  if (known !== undefined)
    return typeof known === "number" ? wordFor(value, spanOf(run.file, 0)).value : JSON.stringify(known);
  if (depth > 20 || run.work++ > run.followsUntil || (value.kind !== "dict" && value.kind !== "list")) return undefined;
  const items =
    value.kind === "list"
      ? itemsIn(run, value)
      : listFields(run, value, ({ key, value: held }) => pairOf(run, value, key, held));
  const parts = items.map((one) => {
    if (value.kind === "list" || one.kind !== "list") return toJson(run, one, depth + 1);
    const [key, held] = itemsIn(run, one).map((half) => toJson(run, half, depth + 1));
    return key?.startsWith('"') && held ? `${key}: ${held}` : undefined;
  });
  if (parts.includes(undefined)) return undefined;
  return value.kind === "list" ? `[${parts.join(", ")}]` : `{${parts.join(", ")}}`;
}

function fromJson(run: Run, data: unknown, text: Value, at: Span): Value {
  if (Array.isArray(data))
    return newList(
      run,
      at,
      data.map((one) => fromJson(run, one, text, at)),
    );
  if (typeof data !== "object" || data === null) return computed(at, data as string | number | boolean | null, [text]);
  const entries = Object.entries(data).map(
    ([name, one]) => [name, { key: computed(at, name), value: fromJson(run, one, text, at) }] as const,
  );
  return newDict(run, at, { named: new Map(entries) });
}

const parseJson = forEachChoice((run, [text], at) => {
  // JavaScript reads 4.0 as 4, which only matters if it is printed again.
  if (text?.kind !== "scalar" || typeof text.value !== "string" || text.assumes) return unknownFrom(run, at, text);
  try {
    return fromJson(run, JSON.parse(text.value), text, at);
  } catch {
    return unknown(run, at, "it is not JSON");
  }
});

const unchanged = decorator((_, { items: [value] }) => value);
const cached = decorator((run, given, at) => withRole(undefined, true)(run, given, at) ?? given.items[0]);

const FUNCTIONS: Readonly<Record<string, Model>> = {
  ...ENVIRONMENT_MODELS,
  int: toNumber(/^\s*[-+]?\d+\s*$/, "int"),
  float: toNumber(/^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d\d?)?\s*$/i, "float"),
  str: toText,
  bool: (run, { items: [value] }, at) => value && truthOf(run, value, at),
  "format|operator format": forEachChoice((run, [value = ABSENT, spec], at) => {
    const known = spec ? certain(spec) : "";
    return concatenate(run, [formatValue(run, value, typeof known === "string" ? known : undefined, at)], at);
  }),
  min: numeric(Math.min),
  max: numeric(Math.max),
  abs: numeric(Math.abs),
  sum: numeric((...numbers) => numbers.reduce((sum, one) => sum + one, 0)),
  round: numeric(
    (number, digits) =>
      digits !== undefined ? NaN : Math.abs(number % 1) === 0.5 ? 2 * Math.round(number / 2) : Math.round(number),
    "int",
  ),
  "math.ceil": numeric(Math.ceil, "int"),
  "math.floor": numeric(Math.floor, "int"),
  len: forEachChoice((run, [value], at) => {
    const text = certain(value);
    const items = value?.kind === "list" || value?.kind === "dict" ? iterate(run, value, at) : undefined;
    const length = typeof text === "string" ? [...text].length : items?.some(isGap) ? undefined : items?.length;
    return length === undefined ? unknownFrom(run, at, value) : computed(at, length);
  }),
  range,
  "dict|collections.OrderedDict|types.MappingProxyType": makeDict,
  "dict.fromkeys": (run, { items: [keys = ABSENT, value] }, at) =>
    makeDict(
      run,
      positional(
        newList(
          run,
          at,
          iterate(run, keys, at).map((key) => pairOf(run, at, key, value ?? scalarOf(at, null))),
        ),
      ),
      at,
    ),
  list: listing((_, [items = []]) => items),
  tuple: listing((_, [items = []]) => items, "tuple"),
  reversed: listing((_, [items]) => items?.toReversed()),
  sorted: listing((run, [items], at, { named }) => (items && named.size === 0 ? sorted(items, run, at) : undefined)),
  zip: listing(zip),
  enumerate: listing((run, [items = []], at, { items: [, second], named }) => {
    const start = second ?? named.get("start")?.value ?? scalarOf(at, 0);
    return zip(run, [items.map((_, index) => operate(run, "+", [start, scalarOf(at, index)], at)), items], at);
  }),
  "itertools.chain": listing((_, lists) => lists.flat()),
  map: (run, { items: [callee, over, more] }, at) => {
    const items = callee && over && !more ? iterate(run, over, at) : undefined;
    return callee && items && !items.some(isGap) && items.length <= LONGEST_RANGE
      ? newList(
          run,
          at,
          items.map((one) => run.call(callee, positional(one), at)),
        )
      : undefined;
  },
  isinstance: forEachChoice((run, [value = ABSENT, type = ABSENT], at) => maybe(run, at, isInstance(run, value, type))),
  getattr: getAttribute,
  "setattr|object.__setattr__": forEachChoice((run, [object, key, value], at) => {
    const name = certain(key);
    if (object && value && typeof name === "string")
      return (storeMember(run, object, name, value, at, plainOf(key)), scalarOf(at, null));
    return undefined;
  }),
  vars: (run, { items: [object] }, at) =>
    object?.kind === "instance" ? member(run, object, "__dict__", at) : undefined,
  staticmethod: withRole("static"),
  classmethod: withRole("class"),
  property: withRole("property"),
  "functools.cached_property": withRole("property", true),
  "functools.lru_cache|functools.cache": cached,
  "functools.partial": (run, { items: [callee, ...items], ...fields }) =>
    callee && { kind: "bound", callee, given: { ...mergeFields(run, fields, positional()), items } },
  "functools.wraps": () => native("wraps", (_, { items: [wrapper] }) => wrapper),
  "contextlib.contextmanager|contextlib.asynccontextmanager|abc.abstractmethod|enum.unique": unchanged,
  "typing.final|typing.override|tenacity.retry|torch.no_grad|torch.inference_mode": unchanged,
  "typing.cast": (_, { items }) => items[1],
  "asyncio.run": (_, { items }) => items[0],
  "dataclasses.dataclass|attr.define|attr.frozen|attr.dataclass|attrs.define|attrs.frozen|pydantic.dataclasses.dataclass":
    record,
  "dataclasses.field|attrs.field|attr.field|pydantic.Field": field,
  "dataclasses.replace": replace,
  "dataclasses.asdict": asDict,
  "collections.namedtuple": namedTuple,
  "types.SimpleNamespace|argparse.Namespace": (run, given, at) =>
    given.items.length > 0 ? undefined : newInstance(run, undefined, at, given),
  "copy.copy": copying(1),
  "copy.deepcopy": copying(-1),
  "json.loads": parseJson,
  "json.dumps": forEachChoice((run, [value], at, { named }) => {
    const json = value && named.size === 0 ? toJson(run, value) : undefined;
    return json === undefined ? undefined : textFrom(run, madeWord(json, at), at, []);
  }),
  "os.path.join": (run, { items }, at) => {
    const root = items.findLastIndex((one) => isText(one) && wordFor(one, at).text.startsWith("/"));
    return joinTexts(run, scalarOf(at, "/"), items.slice(Math.max(root, 0)), at);
  },
  "shlex.quote|pipes.quote": forEachChoice((run, [text = ABSENT], at) => {
    const quote = scalarOf(at, "'");
    const word = wordFor(text, at);
    return word.text.includes("'")
      ? unknownFrom(run, at, text)
      : /^[\w@%+=:,./\ufffc-]+$/.test(word.text)
        ? text
        : concatenate(run, [quote, text, quote], at);
  }),
  "textwrap.dedent": forEachChoice((run, [text], at) => {
    if (!isText(text)) return undefined;
    const word = wordFor(text, at);
    const margin = (word.text.match(/^[ \t]*(?=\S)/gm) ?? [""]).reduce(
      (least, { length }) => Math.min(least, length),
      Infinity,
    );
    return textFrom(
      run,
      replaceIn(word, new RegExp(`^[ \\t]{1,${margin || 1}}${margin ? "" : "$"}`, "gm"), () => ""),
      at,
      [text],
    );
  }),
};

/** The methods that a record has from its base class. */
function recordMethod(value: Value, name: string): Model | undefined {
  const model = /^(_asdict|model_dump)$/.test(name) ? asDict : name === "_replace" ? replace : undefined;
  return (
    model &&
    ((run, given, at) =>
      model === asDict && given.named.size > 0 ? undefined : model(run, { ...given, items: [value] }, at))
  );
}

export const PYTHON_LIBRARY: Library = {
  functions: new Map(
    Object.entries(FUNCTIONS).flatMap(([names, model]) => names.split("|").map((name) => [name, model] as const)),
  ),
  method(receiver, name) {
    if (receiver.kind === "dict") return dictMethod(receiver, name);
    if (receiver.kind === "list") return listMethod(receiver, name);
    if (receiver.kind === "instance")
      return receiver.type?.style === "record" ? recordMethod(receiver, name) : undefined;
    if (receiver.kind === "unknown" && /^parse_(known_)?args$/.test(name))
      return parseArguments(receiver, name !== "parse_args");
    return isText(receiver) ? textMethod(receiver, name) : undefined;
  },
  constant: launchConstant,
  interpolate,
  injected: clickArguments,
  onlyReads:
    /^(print|repr|type|id|hash|callable|hasattr|issubclass|isinstance|any|all|len|open|display|__magic__)$|^(os|math|time|json|yaml|toml|pprint|logging|warnings|subprocess|shlex|pickle|typing|pathlib|re|datetime|argparse|click|numpy(?!\.random)|pandas|airflow|copy)\.|^\.(debug|info|warn|warning|error|exception|critical|log|write|format|dumps?|echo|add_argument|assert\w+)$/,
};
