// HCL has no statements and no state: a name is worked out when it is first used, in whatever order it is written.
import { memoized } from "../../model/lists.js";
import { type Span, textOf } from "../../model/source.js";
import { joinWords, type Word } from "../../model/word.js";
import { itemsOf, type Node, nodeAt, scalarOf, scalarValue, unknownAt, wordToNode } from "../../value/node.js";
import { callFunction, FAILS, findOpening, getMember, isNull, isTrue, listPairs } from "./functions.js";
import { makeList, makeObject, makeRecord, spell, valuesIn } from "./functions.js";
import { findAttribute, namesOf, partsOf, splitTemplate, type Syntax } from "./parse.js";

export interface Scope {
  /** Those of loops, `each` and `count`. */
  readonly names: ReadonlyMap<string, Node>;
  /** The value of any other name with its first attribute, such as `var.size`. */
  readonly refer: (name: string, at: Span) => Node;
  /** The functions that read files. Undefined for any other. */
  readonly read: (name: string, args: readonly Node[], at: Span) => Node | undefined;
  readonly budget: { steps: number; depth: number };
}

/** Locals can double a value at each step, so one of more parts and characters than this is unknown. */
const MOST_WEIGHT = 1_000_000;
const MOST_DEPTH = 300;
const MOST_COPIES = 1000;
const TOO_LARGE = "it is too large to work out";

const weigh = memoized((node: Node): number => {
  const own = 10 + (node.kind === "scalar" || node.kind === "unknown" ? spell(node).text.length : 0);
  return valuesIn(node).reduce((sum, part) => sum + weigh(part), own);
});

/** The scope of each turn of a loop over a collection. */
function listTurns(intro: Syntax | undefined, over: Node, scope: Scope): Scope[] {
  return listPairs(over).map((pair) => {
    const bound = namesOf(intro).map((name, index, all) => [name, pair.at(index - all.length) ?? over] as const);
    return { ...scope, names: new Map([...scope.names, ...bound]) };
  });
}

function evaluateTemplate(node: Syntax, outer: Scope): Node {
  const texts = splitTemplate(node);
  /** Runs from a text to the end of its directive. With no scope, it only finds that end. */
  const run = (index: number, scope: Scope | undefined, words: Word[]): number => {
    for (; ; index++) {
      if (scope) words.push(...texts.slice(index, index + 1));
      const mark = node.parts[index];
      const [operand] = partsOf(mark, "expression");
      if (!mark || !operand) return index;
      const value = scope && evaluate(operand, scope);
      const shown = mark.type === "template_interpolation" ? value : findOpening(value);
      if (shown) words.push(spell(shown));
      if (mark.type === "template_interpolation") continue;
      const turns = isTrue(value) ? [scope] : scope && value ? listTurns(mark, value, scope) : [];
      index = (turns.length > 0 ? turns : [undefined]).map((turn) => run(index + 1, turn, words))[0] ?? index;
      if (node.parts[index]?.type === "template_else_intro")
        index = run(index + 1, shown || isTrue(value) ? undefined : scope, words);
    }
  };
  const [only] = partsOf(node.parts[0], "expression");
  // A template of nothing but one interpolation is that value, of whatever type.
  if (only && texts.length === 2 && texts.every(({ text }) => !text)) return evaluate(only, outer);
  const words: Word[] = [];
  run(0, outer, words);
  return wordToNode(joinWords(words, "", node));
}

function evaluateLoop(node: Syntax, scope: Scope): Node {
  const over = evaluate(partsOf(node.parts[0], "expression")[0] ?? node, scope);
  const turns = listTurns(node.parts[0], over, scope);
  const [test] = partsOf(partsOf(node, "for_cond")[0], "expression");
  const passes = turns.map((turn) => (test ? evaluate(test, turn) : scalarOf(node, true)));
  const open = [over, ...passes].map(findOpening).find(Boolean);
  const kept = turns.filter((_, index) => isTrue(passes[index]));
  const rows = kept.map((turn) => partsOf(node, "expression").map((one) => evaluate(one, turn)));
  return node.type === "for_tuple_expr" ? makeList(node, rows.flat(), open) : makeObject(node, rows, open);
}

/** A term with the attributes and indices after it. */
function evaluateTerm([first, ...steps]: readonly Syntax[], at: Span, scope: Scope): Node {
  if (!first || steps.some(({ type }) => type === "splat")) return unknownAt(at, "it is not understood");
  const isReference = first.type === "variable_expr" && !scope.names.has(textOf(first));
  const name = isReference && [textOf(first), ...namesOf(steps.shift())].join(".");
  let value = name ? scope.refer(name, at) : evaluate(first, scope);
  for (const step of steps) {
    const [index] = partsOf(step, "expression");
    value = getMember(value, index ? evaluate(index, scope) : scalarOf(step, textOf(step).slice(1)), at);
  }
  return value;
}

function evaluateCall(node: Syntax, scope: Scope): Node {
  const [name = ""] = namesOf(node);
  const args = partsOf(node, "expression").map((one) => evaluate(one, scope));
  const sound = args.find((one) => one.kind !== "unknown" || one.why !== FAILS);
  if (name === "try") return sound ?? unknownAt(node, FAILS);
  if (name === "can") return findOpening(sound) ?? scalarOf(node, sound !== undefined);
  const spread = partsOf(node, "ellipsis").length > 0 ? args.pop() : undefined;
  args.push(...itemsOf(spread));
  return findOpening(spread) ?? scope.read(name, args, node) ?? callFunction(name, args, node);
}

/** An attribute, or an element of an object. A key that is a bare word is that word. */
function evaluatePair(scope: Scope): (pair: Syntax) => Node[] {
  return ({ parts }) =>
    parts.map((one, index) =>
      !index && /^[\w-]+$/.test(textOf(one)) ? scalarOf(one, textOf(one)) : evaluate(one, scope),
    );
}

function evaluateByType(node: Syntax, scope: Scope): Node {
  const { type, parts } = node;
  const valueOf = (one: Syntax = node): Node => evaluate(one, scope);
  if (type === "expression") return evaluateTerm(parts, node, scope);
  if (/^(string_lit|quoted_template|<<-?)$/.test(type)) return evaluateTemplate(node, scope);
  if (type === "numeric_lit") return scalarOf(node, Number(textOf(node)));
  if (type.endsWith("_lit")) return scalarOf(node, type === "null_lit" ? null : textOf(node) === "true");
  if (type === "function_call") return evaluateCall(node, scope);
  if (type === "tuple") return makeList(node, parts.map(valueOf));
  if (type.startsWith("for_") && partsOf(node, "ellipsis").length === 0) return evaluateLoop(node, scope);
  if (type === "object") return makeObject(node, parts.map(evaluatePair(scope)));
  const test = type === "conditional" && valueOf(parts[0]);
  if (test) return findOpening(test) ?? valueOf(parts[isTrue(test) ? 1 : 2]);
  const sign = parts.findIndex((part) => /^\W/.test(part.type));
  if (sign < 0) return scope.names.get(textOf(node)) ?? unknownAt(node, "it is not understood");
  const sides = [parts.slice(0, sign), parts.slice(sign + 1)].flatMap((side) =>
    side[0] ? evaluateTerm(side, node, scope) : [],
  );
  return callFunction(parts[sign]?.type ?? "", sides, node);
}

function evaluate(node: Syntax, scope: Scope): Node {
  const { budget } = scope;
  if (budget.steps < 0 || budget.depth > MOST_DEPTH) return unknownAt(node, TOO_LARGE);
  budget.depth++;
  const value = evaluateByType(node, scope);
  budget.depth--;
  budget.steps -= 1 + (node.type === "expression" ? 0 : weigh(value) / 1000);
  return weigh(value) > MOST_WEIGHT ? unknownAt(node, TOO_LARGE) : value;
}

export function evaluateAttribute(block: Syntax | undefined, name: string, scope: Scope): Node | undefined {
  const expression = findAttribute(block, name);
  return expression && evaluate(expression, scope);
}

/** The copies of a block, by its `count` or its `for_each`. One with an unknown key stands for any number of them. */
export function listCopies(block: Syntax, scope: Scope, name = "each"): { key?: Node; scope: Scope }[] {
  const count = evaluateAttribute(block, "count", scope);
  const over = count ?? evaluateAttribute(block, "for_each", scope);
  if (!over) return [{ scope }];
  const length = Math.min(Number(scalarValue(count)), MOST_COPIES + 1);
  const pairs = count
    ? Array.from({ length }, (_, index) => [scalarOf(over, index)])
    : listPairs(over, name === "each" || undefined);
  const open = pairs.length > MOST_COPIES ? unknownAt(over, TOO_LARGE) : findOpening(over);
  return [...pairs.slice(0, MOST_COPIES), ...(open ? [[open]] : [])].map(([key = over, value = key]) => {
    const names = new Map(scope.names).set(count ? "count" : name, makeRecord(over, { index: key, key, value }));
    return { key, scope: { ...scope, names } };
  });
}

/** A block's attributes, with a list for each type of block inside it, as `terraform show -json` prints it. */
export function evaluateBlock(block: Syntax, scope: Scope): Node {
  const attributes = partsOf(block, "attribute").map(evaluatePair(scope));
  const pairs = attributes.filter(([, value]) => !isNull(value));
  const lists = new Map<string, Node[]>();
  for (const inner of partsOf(block, "block")) {
    const [type = "", name = type] = namesOf(inner);
    const [content = inner] = type === "dynamic" ? partsOf(inner, "block") : [];
    const iterator = findAttribute(inner, "iterator");
    const items = lists.get(name) ?? [];
    if (!lists.has(name)) pairs.push([scalarOf(inner.parts[0] ?? inner, name), makeList(inner, items)]);
    lists.set(name, items);
    for (const copy of content === inner ? [{ scope }] : listCopies(inner, scope, iterator ? textOf(iterator) : name))
      items.push(findOpening(copy.key) ?? evaluateBlock(content, copy.scope));
  }
  return makeObject(block, pairs);
}

/** A variable's value as its type makes it: `optional` attributes get their defaults, and numbers become texts. */
export function convert(value: Node, type: Syntax | undefined, scope: Scope): Node {
  const [[name], [inner, fallback]] = [namesOf(type?.parts[0]), partsOf(type?.parts[0], "expression")];
  if (name === "optional") return convert(isNull(value) && fallback ? evaluate(fallback, scope) : value, inner, scope);
  if (value.kind === "scalar" && value.value !== null && name === "string")
    return { ...value, value: String(value.value) };
  if (!inner || value.kind === "scalar" || value.kind === "unknown" || name === "tuple") return value;
  if (value.kind === "sequence") return { ...value, items: value.items.map((item) => convert(item, inner, scope)) };
  if (name === "map")
    return { ...value, entries: value.entries.map((one) => ({ ...one, value: convert(one.value, inner, scope) })) };
  const pairs = partsOf(inner.parts[0], "object_elem").map(({ parts: [key = inner, own] }) => {
    const field = textOf(key).replaceAll('"', "");
    return [scalarOf(key, field), convert(nodeAt(value, field) ?? value.open ?? scalarOf(key, null), own, scope)];
  });
  return makeObject(value, pairs);
}
