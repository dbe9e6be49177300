import { markIndirect } from "../../model/indirect.js";
import { LIMITS } from "../../model/limits.js";
import { type Span, spanOf, textOf } from "../../model/source.js";
import {
  type Duplicate,
  type Entry,
  type Mapping,
  mappingOf,
  type Node,
  type Scalar,
  scalarOf,
} from "../../value/node.js";
import { variableDefault, withKey } from "./environment.js";
import type { Call, Expression, Module, Operation, Pair } from "./module.js";
import { isNamed, markFollowed, resolve } from "./names.js";

/** A value that only running the program would give. */
interface Unknown extends Span {
  readonly kind: "unknown";
}

/** A dict, or a call's keywords, as far as it can be read. */
export interface Fields {
  /** By key: the last value given to each. */
  readonly fields: ReadonlyMap<string, { readonly key: Scalar; readonly value: Expression }>;
  /** A `**rest` or a key that cannot be read. There may then be more keys, and those before it may be replaced. */
  readonly open: Span | undefined;
}

/** A dict in the form that the rules for other formats take. */
export interface LiteralDict {
  /** The entries whose values are known. */
  readonly mapping: Mapping;
  /** The keys whose values are not. */
  readonly unknown: readonly { readonly key: Scalar; readonly value: Unknown }[];
  readonly open: Span | undefined;
}

/** Counts down the parts that a module's values may be made of: names can double them at each step, or form a cycle. */
interface ValueBudget {
  left: number;
  /** How many times an environment variable has been taken at its default, and the last such. */
  defaults: number;
  variable: string;
}

const MOST_PARTS = 5_000_000;
const MOST_TEXT = 100_000;

const budgets = new WeakMap<Module, ValueBudget>();

function budgetOf(module: Module): ValueBudget {
  const budget = budgets.get(module) ?? { left: MOST_PARTS, defaults: 0, variable: "" };
  budgets.set(module, budget);
  return budget;
}

function placeOf({ file, start, end }: Span): Span {
  return spanOf(file, start, end);
}

function unknown(at: Span): Unknown {
  return { ...placeOf(at), kind: "unknown" };
}

function workedOut(at: Span, value: string | number): Scalar {
  markIndirect(at);
  return scalarOf(at, value);
}

function calculate({ operator }: Operation, items: readonly Node[]): string | number | undefined {
  const values = items.map((item) => (item.kind === "scalar" ? item.value : undefined));
  const [a, b] = values;
  if (operator === "join" || (operator === "+" && typeof a === "string" && typeof b === "string")) {
    const text = items.every(printsAsIs) ? values.join("") : undefined;
    return text !== undefined && text.length <= MOST_TEXT ? text : undefined;
  }
  if (typeof a !== "number") return undefined;
  if (values.length === 1) return operator === "-" ? -a : operator === "+" ? a : undefined;
  if (typeof b !== "number") return undefined;
  const results = { "+": a + b, "-": a - b, "*": a * b, "/": a / b, "//": Math.floor(a / b), "**": a ** b };
  const result = new Map(Object.entries(results)).get(operator);
  return Number.isFinite(result) ? result : undefined;
}

/** `int("4")`, `float("0.5")` and `str(4)`. */
function convert({ callee }: Call, argument: Scalar): string | number | undefined {
  const { value } = argument;
  if (isNamed(callee, /^str$/)) return printsAsIs(argument) ? String(value) : undefined;
  const isInt = isNamed(callee, /^int$/);
  if (typeof value === "number") return isInt ? Math.trunc(value) : value;
  const form = isInt ? /^\s*[-+]?\d+\s*$/ : /^\s*[-+]?(\d+\.?\d*|\.\d+)\s*$/;
  return typeof value === "string" && form.test(value) ? Number(value) : undefined;
}

/** `4.0` and `4` are one number here, and two texts in Python. */
function printsAsIs(node: Node): boolean {
  if (node.kind !== "scalar") return false;
  const written = textOf(node);
  return (
    typeof node.value === "string" || written === String(node.value) || /^int\([^/.]*(\.[a-z][^/.]*)*\)$/.test(written)
  );
}

function isMutated(module: Module, value: Expression): boolean {
  return module.mutated.has(value) || module.project?.isMutated(value) === true;
}

/** One step past what `resolve` gives: into another module, a dict's field, or an environment variable's default. */
function stepFrom(module: Module, origin: Expression, budget: ValueBudget, depth: number): Expression | undefined {
  const { project } = module;
  if (origin.kind === "name" || origin.kind === "attribute") return project?.imported(origin);
  if (origin.kind === "subscript") {
    const dict = fieldsIn(module, origin.object, budget, depth + 1);
    const key = dict && !dict.open && evaluate(module, origin.index, budget, depth + 1);
    return key && key.kind === "scalar" && typeof key.value === "string"
      ? dict.fields.get(key.value)?.value
      : undefined;
  }
  const read = variableDefault(origin);
  if (!read || !project || project.sets(read.name)) return undefined;
  project.assumeUnset(read.name, origin);
  budget.defaults++;
  budget.variable = read.name;
  return read.value;
}

function trace(module: Module, expression: Expression, budget: ValueBudget, depth: number): Expression {
  let origin = resolve(expression);
  for (; depth < LIMITS.depth && budget.left-- > 0; depth++) {
    const next = stepFrom(module, origin, budget, depth);
    if (!next) break;
    origin = resolve(markFollowed(next));
  }
  return origin;
}

function collect(module: Module, pairs: readonly Pair[], budget: ValueBudget, depth: number): Fields {
  const fields = new Map<string, { key: Scalar; value: Expression }>();
  let open: Span | undefined;
  for (const pair of pairs) {
    if (budget.left-- < 0) return { fields, open: placeOf(pair.value) };
    const key = pair.key && evaluate(module, pair.key, budget, depth + 1);
    const spread = pair.key ? undefined : fieldsIn(module, pair.value, budget, depth + 1);
    if (key?.kind === "scalar" && typeof key.value === "string") fields.set(key.value, { key, value: pair.value });
    else if (!spread) open = placeOf(pair.key ?? pair.value);
    else {
      for (const [name, field] of spread.fields) fields.set(name, field);
      open = spread.open ?? open;
    }
  }
  return { fields, open };
}

function fieldsIn(module: Module, expression: Expression, budget: ValueBudget, depth: number): Fields | undefined {
  const origin = trace(module, expression, budget, depth);
  if (budget.left-- < 0 || depth > LIMITS.depth || isMutated(module, origin)) return undefined;
  if (origin.kind === "dict") return collect(module, origin.pairs, budget, depth);
  if (origin.kind !== "call" || !isNamed(origin.callee, /^dict$/)) return undefined;
  const pairs = [...origin.args.map((value) => ({ key: undefined, value })), ...origin.keywords];
  return collect(module, pairs, budget, depth);
}

function dictIn(module: Module, expression: Expression, budget: ValueBudget, depth: number): LiteralDict | undefined {
  const found = fieldsIn(module, expression, budget, depth);
  if (!found) return undefined;
  const entries: Entry[] = [];
  const unknowns: { key: Scalar; value: Unknown }[] = [];
  for (const [name, { key, value: written }] of found.fields) {
    const replaceable = found.open && (key.file !== found.open.file || key.start < found.open.start);
    const value = replaceable ? unknown(written) : evaluate(module, written, budget, depth + 1);
    if (value.kind === "unknown") unknowns.push({ key, value });
    else entries.push({ name, key, value });
  }
  const none: Duplicate[] = [];
  return {
    mapping: mappingOf(trace(module, expression, budget, depth), entries, none),
    unknown: unknowns,
    open: found.open,
  };
}

function evaluate(module: Module, expression: Expression, budget: ValueBudget, depth: number): Node | Unknown {
  const { defaults } = budget;
  const value = compute(module, expression, budget, depth);
  if (budget.defaults > defaults && value.kind === "scalar")
    for (const within of [withKey(expression), value]) module.project?.assumeUnset(budget.variable, within);
  return value;
}

function compute(module: Module, expression: Expression, budget: ValueBudget, depth: number): Node | Unknown {
  const origin = trace(module, expression, budget, depth);
  if (budget.left-- < 0 || depth > LIMITS.depth) return unknown(expression);
  if (origin.kind === "constant") return scalarOf(origin, origin.value);
  if (origin.kind === "operation" || origin.kind === "list") {
    const parts = origin.kind === "list" ? itemsOf(module, origin) : origin.operands;
    const items: Node[] = [];
    for (const part of parts ?? []) {
      const item = evaluate(module, part, budget, depth + 1);
      if (item.kind === "unknown") return unknown(expression);
      items.push(item);
    }
    if (origin.kind === "list") return parts ? { ...placeOf(origin), kind: "sequence", items } : unknown(expression);
    const value = calculate(origin, items);
    if (typeof value === "string") budget.left -= value.length;
    return value === undefined ? unknown(expression) : workedOut(origin, value);
  }
  if (origin.kind === "call" && origin.args.length === 1 && isNamed(origin.callee, /^(int|float|str)$/)) {
    const [argument] = origin.args.map((each) => evaluate(module, each, budget, depth + 1));
    const value = argument?.kind === "scalar" && origin.keywords.length === 0 ? convert(origin, argument) : undefined;
    return value === undefined ? unknown(expression) : workedOut(origin, value);
  }
  const dict = dictIn(module, origin, budget, depth);
  return dict && !dict.open && dict.unknown.length === 0 ? dict.mapping : unknown(expression);
}

/**
 * The value of a literal, of arithmetic or an f-string over literals, or of a name that holds one. It stands where it
 * was written. A list or dict is unknown if any part is; `itemsOf` and `dictOf` give the parts.
 */
export function valueOf(module: Module, expression: Expression): Node | Unknown {
  return evaluate(module, expression, budgetOf(module), 0);
}

/** As `resolve`, but also through imports from the project, fields of dicts and defaults of environment variables. */
export function follow(module: Module, expression: Expression): Expression {
  return trace(module, expression, budgetOf(module), 0);
}

/** A `{…}` or `dict(…)` that nothing changes later; undefined for anything else. */
export function dictOf(module: Module, expression: Expression): LiteralDict | undefined {
  return dictIn(module, expression, budgetOf(module), 0);
}

/** As `dictOf`, but with the values left as expressions. */
export function fieldsOf(module: Module, expression: Expression): Fields | undefined {
  return fieldsIn(module, expression, budgetOf(module), 0);
}

/** The items of a list or tuple that nothing changes later. A `*rest` among them is an item whose value is unknown. */
export function itemsOf(module: Module, expression: Expression): readonly Expression[] | undefined {
  const origin = follow(module, expression);
  return origin.kind === "list" && !isMutated(module, origin) ? origin.items : undefined;
}

/** A call's keyword arguments, with those of any `**options` that can be read. */
export function keywordsOf(module: Module, call: Call): Fields {
  return collect(module, call.keywords, budgetOf(module), 0);
}

function isStarred(expression: Expression): boolean {
  return expression.kind === "operation" && expression.operator === "*" && expression.operands.length === 1;
}

/**
 * An argument, by keyword or by position. Undefined if the call surely leaves it out. If a `*args` or `**kwargs` may
 * hold it, the result is an expression whose value is unknown.
 */
export function argumentOf(module: Module, call: Call, keyword: string, position?: number): Expression | undefined {
  const { fields, open } = keywordsOf(module, call);
  const named = fields.get(keyword)?.value;
  if (named) return named;
  const before = position === undefined ? [] : call.args.slice(0, position + 1);
  const placed = before.find(isStarred) ?? before[position ?? 0];
  return placed ?? (open && { ...open, block: call.block, kind: "operation", operator: "", operands: [] });
}
