import { markIndirect } from "../../model/indirect.js";
import { LIMITS } from "../../model/limits.js";
import type { Span } from "../../model/source.js";
import type { Block, Call, Expression, Module } from "./module.js";

/** Readers take a chain apart from each of its calls, which would be quadratic without a bound. */
const LONGEST_CHAIN = 1000;

const followed = new WeakSet<Expression>();

/** The parts that a value is made of. The arguments of a call that makes an object are used where they stand. */
function partsOf(value: Expression): readonly Expression[] {
  if (value.kind === "list") return value.items;
  if (value.kind === "operation") return value.operands;
  if (value.kind === "dict") return value.pairs.flatMap((pair) => (pair.key ? [pair.key, pair.value] : pair.value));
  if (value.kind !== "call") return [];
  const { callee, args, keywords } = value;
  const given = [...args, ...keywords.flatMap((pair) => (pair.key ? [pair.key, pair.value] : pair.value))];
  if (callee.kind === "attribute") return callee.object.kind === "constant" ? [callee.object, ...given] : [];
  return callee.kind === "name" && /^(dict|list|tuple|str)$/.test(callee.name) ? given : [];
}

/** Marks the literals of a value that was reached from another place, so that no fix changes them. */
export function markFollowed(value: Expression): Expression {
  const parts = followed.has(value) ? [] : [value];
  for (const part of parts) {
    followed.add(part);
    if (part.kind === "constant") markIndirect(part);
    for (const inner of partsOf(part)) if (!followed.has(inner)) parts.push(inner);
  }
  return value;
}

/** Follows a name to the expression that it was given, as far as that is certain. Anything else is returned as it is. */
export function resolve(expression: Expression): Expression {
  for (let steps = 0; steps < LIMITS.depth; steps++) {
    const binding = expression.kind === "name" || expression.kind === "attribute" ? expression.binding : undefined;
    if (binding?.kind !== "value") break;
    expression = markFollowed(binding.value);
  }
  return expression;
}

/**
 * The full names that an expression may have, through imports and aliases: "dask.distributed.Client" for `dd.Client`.
 * A name that the file never sets is itself ("dict"), or comes from an `import *`. Anything else has none.
 */
export function dottedNames(expression: Expression): readonly string[] {
  let suffix = "";
  let root = resolve(expression);
  for (let steps = 0; root.kind === "attribute" && steps < LIMITS.depth; steps++) {
    suffix = `.${root.name}${suffix}`;
    root = resolve(root.object);
  }
  if (root.kind !== "name") return [];
  if (root.binding?.kind === "import") return [root.binding.path + suffix];
  const name = root.name + suffix;
  const starred = root.binding?.kind === "outside" ? root.binding.starred.slice(0, LIMITS.depth) : undefined;
  return starred ? [name, ...starred.map((from) => `${from}.${name}`)] : [];
}

/** Whether an expression is something imported whose full name matches: `isNamed(call.callee, /^yr\.InvokeOptions$/)`. */
export function isNamed(expression: Expression, pattern: RegExp): boolean {
  return dottedNames(expression).some((name) => pattern.test(name));
}

/** Whether the file imports a package, or anything from it. */
export function importsFrom({ imports }: Module, name: string): boolean {
  return imports.some((path) => path === name || path.startsWith(`${name}.`));
}

/** The `b` of `a.b(…)`. */
export function methodOf({ callee }: Call): string | undefined {
  return callee.kind === "attribute" ? callee.name : undefined;
}

/** What the `a` of `a.b(…)` stands for. */
export function receiverOf({ callee }: Call): Expression | undefined {
  return callee.kind === "attribute" ? resolve(callee.object) : undefined;
}

/**
 * Takes `root.a(…).b(…)` apart, through names too. It stops at an imported name, so the root of
 * `pyspark.SparkConf().set(…)` is the call of `SparkConf`, and that of `SparkSession.builder.config(…)` the attribute.
 */
export function chainOf(expression: Expression): { readonly root: Expression; readonly calls: readonly Call[] } {
  const calls = new Set<Call>();
  let root = resolve(expression);
  while (root.kind === "call" && root.callee.kind === "attribute" && !calls.has(root) && calls.size < LONGEST_CHAIN) {
    const receiver = resolve(root.callee.object);
    if (receiver.kind === "name" && receiver.binding?.kind === "import") break;
    if (/^[A-Z]/.test(root.callee.name)) break;
    calls.add(root);
    root = receiver;
  }
  return { root, calls: [...calls].reverse() };
}

/** The method calls made on an object, directly or through a name for it, but not those further along a chain. */
export function callsOn(module: Module, object: Expression): Call[] {
  const changes = module.changesByObject.get(object) ?? [];
  return changes.flatMap((change) => (change.kind === "call" && resolve(change.object) === object ? change.at : []));
}

/** Whether `step` runs whenever `origin` has: it is in no branch, loop or function that `origin` is outside of. */
export function alwaysFollows(step: Expression, origin: Span): boolean {
  return step.block.start <= origin.start && origin.end <= step.block.end;
}

/** The innermost block of a kind around an expression. */
export function enclosing(expression: Expression, kind: Block["kind"]): Block | undefined {
  let block: Block | undefined = expression.block;
  while (block && block.kind !== kind) block = block.parent;
  return block;
}
