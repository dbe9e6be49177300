// Branches, loops and the other constructs that several of these languages have in common.
import { type Span, spanOf } from "../../model/source.js";
import type { Expression, Statement } from "../../value/code.js";
import { scalarOf } from "../../value/node.js";
import { other, place, text, unescape } from "./values.js";
import type { Handler, Handlers, Translator } from "./translator.js";
import { child, children, source, type Syntax, tokensBefore } from "./tree.js";

/** Writes one way through a construct, and gives its value if that is used. */
type Arm = () => Expression | undefined;

/** Writes a construct that is made of arms. Each leaves its value in one variable, which is the construct's value. */
function withArms(
  at: Span,
  out: Translator,
  isUsed: boolean,
  build: (translateArm: (arm: Arm) => Statement[]) => readonly Statement[],
): Expression | undefined {
  const target = isUsed ? out.temporary(at) : undefined;
  const translateArm = (arm: Arm): Statement[] =>
    out.block(() => {
      const value = arm();
      if (value && target) out.write({ ...place(value), kind: "assign", target, value });
    });
  for (const statement of build(translateArm)) out.write(statement);
  return target;
}

export function translateIf(
  node: Syntax,
  out: Translator,
  isUsed: boolean,
  [condition, yes, no] = ["condition", "consequence", "alternative"].map((role) => child(node, role)),
): Expression | undefined {
  const test = out.value(condition);
  return withArms(node, out, isUsed, (arm) => [
    { ...place(node), kind: "if", test, yes: arm(() => out.run(yes, isUsed)), no: arm(() => out.run(no, isUsed)) },
  ]);
}

/** A `match`, `when` or `switch` in which just one arm runs. Which one is not worked out. */
export function translateCases(
  at: Span,
  out: Translator,
  isUsed: boolean,
  arms: readonly Arm[],
): Expression | undefined {
  const choose = (blocks: readonly Statement[][]): Statement[] => {
    if (blocks.length < 2) return blocks[0] ?? [];
    // Halving keeps the nesting shallow, however many cases there are.
    const half = blocks.length >> 1;
    const [yes, no] = [choose(blocks.slice(0, half)), choose(blocks.slice(half))];
    return [{ ...place(at), kind: "if", test: other(at, "a choice among cases"), yes, no }];
  };
  return withArms(at, out, isUsed, (arm) => choose(arms.map(arm)));
}

/** A `switch` whose cases run on into the next, up to a `break`. It is written as a loop, which a `break` leaves. */
export function translateSwitch(node: Syntax, out: Translator): void {
  out.run(child(node, "condition"));
  const test = other(node, "a switch statement");
  const body = out.block(() => {
    for (const arm of child(node, "body")?.children ?? [])
      out.write({ ...place(arm), kind: "if", test, yes: out.block(() => out.run(arm.children), out.scope), no: [] });
  });
  out.write({ ...place(node), kind: "while", test, body });
}

function translateTry(node: Syntax, out: Translator, isUsed: boolean): Expression | undefined {
  const handlers = node.children.filter(({ type }) => type.startsWith("catch_"));
  const last = node.children.filter(({ type }) => type.startsWith("finally_"));
  const body = node.children.filter(({ type }) => !/^(catch|finally)_/.test(type));
  if (handlers.length > 0) out.noteWord("catch");
  return withArms(node, out, isUsed, (arm) => [
    {
      ...place(node),
      kind: "try",
      body: arm(() => out.run(body, isUsed)),
      handlers: handlers.map((handler) => arm(() => out.run(handler.children.at(-1), isUsed))),
      last: out.block(() => out.run(last.flatMap((clause) => clause.children))),
    },
  ]);
}

/** A loop over a collection. Several `names` take each item apart. */
export function translateLoop(
  at: Span,
  out: Translator,
  names: readonly Span[],
  over: Expression,
  run: () => unknown,
): void {
  out.inScope(() => {
    const items = names.map((name) => ({ value: out.read(name, out.declare(name)) }));
    const target: Expression = (items.length === 1 && items[0]?.value) || { ...place(at), kind: "list", items };
    out.write({ ...place(at), kind: "for", target, over, body: out.block(run) });
  });
}

/** `while`, `do … while`, and C's `for`. */
function translateWhile(node: Syntax, out: Translator): void {
  out.inScope(() => {
    out.run([...children(node, "init"), ...children(node, "initializer")]);
    const parts = node.children.filter(({ role }) => role !== "init" && role !== "initializer" && role !== "update");
    const body = out.block(() => out.run([...parts, ...children(node, "update")]));
    out.write({ ...place(node), kind: "while", test: other(node, "a loop"), body });
  });
}

export function jump(kind: "return" | "raise" | "break" | "continue"): Handler {
  return (node, out) => {
    const last = kind === "return" || kind === "raise" ? node.children.at(-1) : undefined;
    out.write({ ...place(node), kind, value: last && out.value(last) });
  };
}

/** An operator with its one or two operands, which are the node's children. */
export function translateOperator(node: Syntax, out: Translator): Expression {
  const sign = node.children.length > 1 ? tokensBefore(node, 1) : tokensBefore(node, 0) || tokensBefore(node, 1);
  const operands = node.children.map((operand) => out.value(operand));
  // Kotlin's `a!!` is `a`.
  return (sign === "!!" && operands[0]) || out.operate(node, sign, operands);
}

/** A cast to a whole number may change its value, and one to a wider or a class's type does not. */
export function translateCast(
  node: Syntax,
  out: Translator,
  type: Span | undefined,
  value: Syntax | undefined,
): Expression {
  const cast = out.value(value);
  return /^(float|double|[A-Z].*)$/.test(source(type)) ? cast : other(node, "a cast", [cast]);
}

/** A string of Scala or Kotlin with `$name` and `${…}` in it. */
export function translateInterpolation(node: Syntax, out: Translator): Expression {
  const whole = out.literal(node);
  const [, quotes = "", inside = ""] = /^("""|")([^]*)\1$/.exec(source(node)) ?? [];
  if (!/(?<!\\)\$[{\w$]/.test(inside)) return whole;
  const codeAt = new Map(children(node, "interpolation").map((code) => [code.start, code]));
  const parts: Expression[] = [];
  const piece = /\$([A-Za-z_]\w*)|\$\{\s*(\w*)\s*\}|(\$\{[^]*)|\$\$|\$?(?:\\.|[^$\\])*/y;
  for (let match; piece.lastIndex < inside.length && (match = piece.exec(inside))?.[0];) {
    const start = node.start + quotes.length + match.index;
    const code = codeAt.get(start);
    if (code) piece.lastIndex = match.index + code.end - start;
    const at = spanOf(node.file, start, start + piece.lastIndex - match.index);
    const plain = match[0] === "$$" ? (out.language === "scala" ? "$" : undefined) : unescape(match[0]);
    if (code) parts.push(out.value(code.children[0]));
    else if (match[1] ?? match[2]) parts.push(out.path({ ...at, start: start + 1 }) ?? other(at, "an interpolation"));
    else parts.push(match[3] || plain === undefined ? other(at, "an interpolation") : scalarOf(at, plain));
  }
  return text(node, parts);
}

/** Calls `run` with an object as `this`, as Kotlin's `apply` does, and gives that object. */
export function withReceiver(object: Expression, out: Translator, run: () => unknown): Expression {
  const held = out.temporary(object, object);
  const members = { names: new Map(), receiver: { name: held.name } };
  out.inScope(run, { parent: out.scope, names: new Map([["this", { name: held.name, members }]]) });
  return held;
}

export function ignore(): void {}

/** The types of node that mean the same in each grammar that has them. */
export const COMMON: Handlers = {
  "program translation_unit compilation_unit source_file": (node, out) => out.runMembers(node.children),
  "identifier this this_expression": (node, out) => out.name(node),
  "block indented_block compound_statement constructor_body": (node, out, isUsed) =>
    out.inScope(() => out.run(node.children, isUsed)),
  "parenthesized_expression expression_statement else_clause condition_clause init_statement": (node, out, isUsed) =>
    out.run(node.children, isUsed),
  "binary_expression unary_expression update_expression assignment_expression assignment": translateOperator,
  "if_statement if_expression ternary_expression conditional_expression": translateIf,
  "for_statement while_statement while_expression do_statement do_while_statement do_while_expression": translateWhile,
  "try_statement try_expression try_with_resources_statement": translateTry,
  "return_statement return_expression": jump("return"),
  "throw_statement throw_expression": jump("raise"),
  break_statement: jump("break"),
  continue_statement: jump("continue"),
  cast_expression: (node, out) => translateCast(node, out, child(node, "type"), child(node, "value")),
  "annotation modifiers type_parameters type_arguments": ignore,
};
