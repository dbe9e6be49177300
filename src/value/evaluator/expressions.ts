// Evaluating expressions, and assigning to them.
import { type Span, spanOf, textOf } from "../../model/source.js";
import type { Clause, Expression, Item, OtherCode } from "../code.js";
import { scalarOf } from "../node.js";
import { isNamed } from "../program.js";
import { conditionAt, decide, eachOf, RAISED, repeat } from "./branches.js";
import { mergeFields } from "./calls.js";
import { defineClass, defineFunction } from "./definitions.js";
import {
  ABSENT,
  blur,
  escape,
  isGap,
  itemsIn,
  mapLeaves,
  newDict,
  newList,
  setItems,
  store,
  storeAll,
  unknown,
  unknownFrom,
  write,
} from "./heap.js";
import {
  anyOf,
  item,
  iterate,
  member,
  positional,
  slice,
  spreadFields,
  storeItem,
  storeKey,
  storeMember,
} from "./members.js";
import { FLOW, forget, homeOf, moduleScopeOf, newScope, variable } from "./names.js";
import { certain, concatenate, isTrue, keyName, negate, operate, truthOf } from "./operators.js";
import type { Arguments, Dict, Field, Fields, Frame, List, Run, Scope, Value } from "./state.js";

type Of<Kind extends Expression["kind"]> = Expression & { readonly kind: Kind };

/** A loop over more items than this is run once, for any of them. */
const MOST_ROUNDS = 64;

/** An unknown value stands where it is used. */
function usedAt(value: Value, { file, start, end }: Span, heldIn?: string): Value {
  if (value.kind === "either") return { ...value, file, start, end, heldIn };
  if (value.kind !== "unknown") return value;
  // This runs for every name that is read, and a spread of so many shapes is slow.
  const { why, word, choices, decidedBy, origin, assumes, unset, source = value, cause = source } = value;
  heldIn ??= value.heldIn;
  return {
    kind: "unknown",
    file,
    start,
    end,
    why,
    cause,
    word,
    choices,
    decidedBy,
    origin,
    assumes,
    unset,
    source,
    heldIn,
  };
}

export function ifTrue(run: Run, test: Value, at: Span, yes: () => Value, no: () => Value): Value {
  return decide(run, truthOf(run, test, at), isTrue, at, yes, no);
}

function gather(run: Run, frame: Frame, parts: readonly Item[]): Arguments {
  const items: Value[] = [];
  let named = new Map<string, Field>();
  let open: Fields["open"];
  for (const { key, spreads, value: written } of parts) {
    const value = evaluate(run, frame, written);
    if (spreads === "items") for (const one of iterate(run, value, written)) items.push(one);
    else if (spreads) {
      const merged = mergeFields(run, { named, open }, spreadFields(run, value, written));
      [named, open] = [new Map(merged.named), merged.open];
    } else if (key?.kind === "scalar") named.set(String(key.value), { key, value });
    else items.push(value);
  }
  return { items, named, open };
}

/** Adds an item to a list, or a pair to a dict. */
function add(run: Run, frame: Frame, into: Dict | List, { key, spreads, value }: Item): void {
  if (into.kind === "list") setItems(run, into, [...itemsIn(run, into), evaluate(run, frame, value)]);
  else if (spreads || !key) storeAll(run, into.table, spreadFields(run, evaluate(run, frame, value), value));
  else storeKey(run, into.table, evaluate(run, frame, key), evaluate(run, frame, value), key);
}

/** Runs a round for each item, or where the items are not all known, once for any of them. */
export function loop(run: Run, over: Value, at: Span, round: (item: Value) => Value): void {
  const items = iterate(run, over, at);
  const gap = items.findIndex(isGap);
  let done = 0;
  if (items.length <= MOST_ROUNDS) {
    for (const one of gap < 0 ? items : items.slice(0, gap)) {
      if (run.work > run.followsUntil) break;
      if (round(one) === RAISED) return;
      done++;
    }
  }
  const rest = items.slice(done);
  const rounds = gap < 0 ? rest.length : undefined;
  if (rest.length > 0)
    repeat(run, { ...conditionAt(at, "loop"), rounds }, "a loop changes it", () => round(anyOf(run, rest, at)));
}

function comprehend(
  run: Run,
  frame: Frame,
  into: Dict | List,
  made: Item,
  [clause, ...rest]: readonly Clause[],
): Value {
  if (!clause) return (add(run, frame, into, made), ABSENT);
  const passing = ([test, ...others]: readonly Expression[]): Value =>
    test
      ? ifTrue(
          run,
          evaluate(run, frame, test),
          test,
          () => passing(others),
          () => ABSENT,
        )
      : comprehend(run, frame, into, made, rest);
  const round = (one: Value): Value => (
    assign(run, frame, clause.target, one, clause.target),
    passing(clause.conditions)
  );
  loop(run, evaluate(run, frame, clause.over), clause.over, round);
  return ABSENT;
}

function unpack(run: Run, frame: Frame, targets: readonly Item[], value: Value, at: Span): void {
  const items = iterate(run, value, at);
  const star = targets.findIndex(({ spreads }) => spreads);
  const extra = items.length - targets.length;
  const gap = items.find(isGap);
  const fits = !gap && (star < 0 ? extra === 0 : extra >= -1);
  const why = fits ? undefined : unknownFrom(run, at, gap);
  if (why) for (const lost of items) escape(run, lost, why);
  targets.forEach(({ value: target }, index) => {
    const own =
      index === star
        ? newList(run, target, items.slice(star, star + extra + 1))
        : items[star >= 0 && index > star ? index + extra : index];
    assign(run, frame, target, why ? { ...why } : (own ?? ABSENT), at);
  });
}

/** An absent value deletes the target. */
export function assign(run: Run, frame: Frame, target: Expression, value: Value, at: Span): void {
  if (target.kind === "name") store(run, homeOf(run, frame.scope, target.name).table, target.name, value);
  else if (target.kind === "member")
    storeMember(run, evaluate(run, frame, target.object), target.name, value, at, target.nameAt);
  else if (target.kind === "index")
    storeItem(run, evaluate(run, frame, target.object), evaluate(run, frame, target.index), value, at);
  else if (target.kind === "list") unpack(run, frame, target.items, value, at);
  else
    for (const lost of [evaluate(run, frame, target), value])
      escape(run, lost, unknown(run, at, "the assignment is not understood"));
}

/** `+=` and its like. They change a list or a dict in place. */
function update(run: Run, operator: string, old: Value, given: Value, at: Span): Value {
  return eachOf(run, [old, given], ([target = ABSENT, value = ABSENT]) => {
    const isInPlace =
      run.language === "python" && (target.kind === "dict" || (target.kind === "list" && target.type !== "tuple"));
    if (!isInPlace) return operate(run, operator, [target, value], at);
    const method = target.kind === "list" && operator === "+" ? "extend" : operator === "|" ? "update" : `${operator}=`;
    run.call(member(run, target, method, at), positional(value), at);
    return target;
  });
}

function evaluateAssignment(run: Run, frame: Frame, expression: Of<"assign">): Value {
  const { target, operator } = expression;
  const old = operator === undefined ? ABSENT : evaluate(run, frame, target);
  let value = evaluate(run, frame, expression.value);
  if (operator !== undefined) value = update(run, operator, old, value, expression);
  // `:=` in a comprehension sets a variable of the code around it.
  let { scope } = frame;
  while (run.language === "python" && scope.kind === "block" && scope.parent) scope = scope.parent;
  assign(run, target.kind === "name" && scope !== frame.scope ? { ...frame, scope } : frame, target, value, expression);
  return value;
}

function evaluateOperation(run: Run, frame: Frame, expression: Of<"operation">): Value {
  const { operator, operands } = expression;
  const [first, second] = operands;
  if (operator === "del") return (operands.forEach((target) => assign(run, frame, target, ABSENT, expression)), ABSENT);
  if (first && second && (operator === "and" || operator === "or")) {
    const left = evaluate(run, frame, first);
    const right = (): Value => evaluate(run, frame, second);
    // `os.getenv("X") or "4"` is a default like any other.
    if (operator === "or" && left.kind === "unknown" && left.unset) {
      const fallback = right();
      return fallback.kind === "scalar" && fallback.value !== null
        ? { ...fallback, assumes: { variables: [left.unset] } }
        : blur(run, [fallback], unknownFrom(run, expression, left));
    }
    const kept = (truth: boolean) => (): Value =>
      mapLeaves(run, left, (leaf) => (certain(truthOf(run, leaf, first)) === !truth ? undefined : leaf)) ?? left;
    return operator === "and"
      ? ifTrue(run, left, first, right, kept(false))
      : ifTrue(run, left, first, kept(true), right);
  }
  const values = operands.map((operand) => evaluate(run, frame, operand));
  const [value = scalarOf(expression, null)] = values;
  if (operator === "not") return negate(run, value, expression);
  if (operator === "assert") return (run.doubts++, value);
  if (operator === "yield" || operator === "yield from") {
    const { yielded } = frame;
    if (yielded)
      setItems(run, yielded, [
        ...itemsIn(run, yielded),
        ...(operator === "yield" ? [value] : iterate(run, value, expression)),
      ]);
    return unknown(run, expression, "it is sent to a generator");
  }
  const model = run.host.library.functions.get(`operator ${operator}`);
  return (
    model?.(run, positional(...values), expression) ??
    eachOf(run, values, (leaves) => operate(run, operator, leaves, expression))
  );
}

/** Python's built-in functions that need the scope of their caller. */
function callInScope(run: Run, frame: Frame, name: string, given: Arguments, at: Span): Value | undefined {
  const { scope } = frame;
  if (name === "exec" || name === "eval") {
    const text = certain(given.items[0]);
    const why = unknown(run, at, `"${name}" may change it`);
    for (let one: Scope | undefined = scope; one; one = one.parent) {
      const names =
        typeof text === "string" && !/\b(globals|locals|vars|import)\b/.test(text)
          ? (text.match(/\w+/g) ?? [])
          : [...one.table.cells.keys()];
      forget(run, one, names, why);
      for (const used of names) {
        const value = one.table.cells.get(used)?.value ?? ABSENT;
        if (typeof text === "string" || value.kind === "unknown") escape(run, value, why);
      }
    }
    for (const value of given.items) escape(run, value, why);
    return why;
  }
  if (name === "super") {
    let owner: Scope | undefined = scope;
    while (owner && !owner.made) owner = owner.parent;
    const [after = owner?.made, self = frame.self] = given.items;
    return after?.kind === "class" && self ? { kind: "super", self, after } : undefined;
  }
  if (given.items.length > 0) return undefined;
  const { table } = name === "globals" ? moduleScopeOf(scope) : scope;
  const view: Dict = { ...spanOf(at.file, at.start, at.end), kind: "dict", table, isScope: true };
  // A function's `locals()` is a copy.
  return name === "globals" || scope.kind !== "function" ? view : newDict(run, at, spreadFields(run, view, at));
}

function evaluateCall(run: Run, frame: Frame, expression: Of<"call">): Value {
  const callee = evaluate(run, frame, expression.callee);
  const given = gather(run, frame, expression.items);
  const name = expression.callee.kind === "name" ? expression.callee.name : "";
  const needsScope =
    /^(exec|eval|super|globals|locals|vars)$/.test(name) && callee.kind === "unknown" && isNamed(callee, /^\w+$/);
  const result =
    (needsScope && run.language === "python" && callInScope(run, frame, name, given, expression)) ||
    run.call(callee, given, expression);
  return result.kind === "unknown" && result.start === expression.start ? result : usedAt(result, expression);
}

function evaluateOther(run: Run, frame: Frame, code: OtherCode): Value {
  const why = unknown(run, code, `${code.what} is not understood`);
  const rebind = (): void => {
    for (const name of code.binds) {
      const { table } = homeOf(run, frame.scope, name);
      store(
        run,
        table,
        name,
        blur(
          run,
          [table.cells.get(name)?.value ?? why].filter((old) => old !== ABSENT),
          { ...why },
        ),
      );
    }
  };
  rebind();
  if (code.parts.length === 0) return why;
  const { flow } = frame;
  const before = flow.value;
  repeat(run, conditionAt(code, "branch"), why.why, () => {
    for (const part of code.parts) {
      if (isExpression(part)) escape(run, evaluate(run, frame, part), why);
      else run.execute(frame, [part]);
    }
    write(run, flow, before);
    return ABSENT;
  });
  rebind();
  return why;
}

const STATEMENTS = new Set([
  "define",
  "declare",
  "import",
  "global",
  "nonlocal",
  "if",
  "for",
  "while",
  "with",
  "try",
  "return",
  "raise",
  "break",
  "continue",
]);

export function isExpression(part: OtherCode["parts"][number]): part is Expression {
  return !STATEMENTS.has(part.kind);
}

function noteLiteral(run: Run, at: Span, value: Value): Value {
  if (at.file === run.file && !run.path.fails) run.literals.set(at, value);
  return value;
}

export function evaluate(run: Run, frame: Frame, expression: Expression): Value {
  run.work++;
  const inner = (part: Expression): Value => evaluate(run, frame, part);
  switch (expression.kind) {
    case "scalar":
      if (typeof expression.value === "string" && expression.file === run.file && !run.path.fails)
        run.texts.add(expression);
      return expression;
    case "name":
      return usedAt(variable(run, frame.scope, expression.name, expression), expression, expression.name);
    case "member": {
      const value = member(run, inner(expression.object), expression.name, expression, expression.nameAt);
      return value.kind === "unknown" && value.end === expression.end && value.origin
        ? value
        : usedAt(value, expression, expression.name);
    }
    case "index": {
      const { object, index } = expression;
      if (index.kind === "operation" && index.operator === "slice")
        return slice(run, inner(object), index.operands.map(inner), expression);
      return usedAt(item(run, inner(object), inner(index), expression), expression);
    }
    case "call":
      return evaluateCall(run, frame, expression);
    case "list": {
      const { items } = gather(run, frame, expression.items);
      const distinct =
        expression.type === "set" ? [...new Map(items.map((one) => [keyName(one) ?? one, one])).values()] : items;
      return noteLiteral(run, expression, newList(run, expression, distinct, expression.type));
    }
    case "dict": {
      const dict = newDict(run, expression);
      for (const part of expression.items) add(run, frame, dict, part);
      return noteLiteral(run, expression, dict);
    }
    case "text":
      return eachOf(run, expression.parts.map(inner), (parts) => concatenate(run, parts, expression));
    case "operation":
      return evaluateOperation(run, frame, expression);
    case "choice":
      return ifTrue(
        run,
        inner(expression.test),
        expression,
        () => inner(expression.yes),
        () => inner(expression.no),
      );
    case "comprehension": {
      const made = expression.item.key ? newDict(run, expression) : newList(run, expression, []);
      comprehend(
        run,
        { ...frame, scope: newScope(run, "block", frame.scope) },
        made,
        expression.item,
        expression.clauses,
      );
      // `[bundle for _ in range(n)]` is as `[bundle] * n`.
      const [gap] = made.kind === "list" ? itemsIn(run, made) : [];
      if (
        made.kind === "list" &&
        isGap(gap) &&
        /^\[\s*\{[^()]*\}\s+for _ in range\([^[\]]*\)\s*\]$/.test(textOf(expression))
      )
        setItems(run, made, [gap, inner(expression.item.value)]);
      return made;
    }
    case "assign":
      return evaluateAssignment(run, frame, expression);
    case "function":
      return defineFunction(run, frame, expression);
    case "class":
      return defineClass(run, frame, expression);
    case "failing": {
      const { path } = run;
      const { fails } = path;
      if (expression.file === run.file) run.failing.add(expression);
      path.fails = true;
      run.execute(frame, expression.body);
      path.fails = fails;
      if (frame.flow.value === FLOW.raise) write(run, frame.flow, FLOW.on);
      return unknown(run, expression, "it is meant to fail");
    }
    case "other":
      return evaluateOther(run, frame, expression);
  }
}
