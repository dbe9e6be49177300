import type { Expression, Item, Parameter } from "../../value/code.js";
import { scalarOf } from "../../value/node.js";
import { COMMON, translateCases, translateInterpolation, translateLoop, translateOperator } from "./control.js";
import { call, list, other, place } from "./values.js";
import type { Handlers, Translator } from "./translator.js";
import { child, children, descendants, source, type Syntax, tokensBefore } from "./tree.js";

/** Scala calls a method without parentheses too. By their names, these are no fields. */
const METHODS = /^(builder|build|clone|launch|empty|stop|close|(enable|get|clear|start|to)[A-Z]\w*)$/;

/** The names that a pattern binds. One in capitals is a constant that it compares with. */
function boundNames(pattern: Syntax | undefined): Syntax[] {
  return descendants(pattern, /^(identifier|wildcard)$/).filter((name) => !/^[A-Z`]/.test(source(name)));
}

/** A pattern other than a name or a flat tuple takes values apart in ways that are not followed. */
function isPlain(pattern: Syntax | undefined): boolean {
  const parts = pattern?.type === "tuple_pattern" ? pattern.children : [pattern];
  return parts.every((part) => part !== undefined && boundNames(part)[0] === part);
}

function translateImport(node: Syntax, out: Translator): void {
  const path = children(node, "path").map(source).join(".");
  const last = node.children.at(-1);
  if (last?.role === "path") return source(node).includes(",") ? undefined : out.import(node, path);
  for (const selector of last?.type === "namespace_selectors" ? last.children : [last]) {
    const [name, alias = name] = selector?.type === "identifier" ? [selector] : (selector?.children ?? []);
    if (name) out.import(node, `${path}.${source(name)}`, source(alias));
  }
}

function translateParameter(node: Syntax, out: Translator): Parameter {
  const [type, fallback] = [child(node, "type"), child(node, "default_value")];
  return {
    ...place(node),
    name: source(child(node, "name") ?? node),
    gathers: type?.type === "repeated_parameter_type" ? "items" : undefined,
    type: out.path(type),
    fallback: fallback && out.value(fallback),
  };
}

function translateFunction(node: Syntax, out: Translator): void {
  const lists = node.children.filter(({ type }) => type === "parameters");
  const parameters = lists.flatMap((one) => children(one, "parameter")).map((one) => translateParameter(one, out));
  const hasResult =
    source(child(node, "return_type")) !== "Unit" && tokensBefore(node, node.children.length - 1) === "=";
  const variable = out.define(node, source(child(node, "name")), parameters, () =>
    out.run(child(node, "body"), hasResult),
  );
  variable.isCalledWhenRead = lists.length === 0;
  if (lists.length > 1) variable.lostTo ??= "a function with several lists of parameters";
}

function translateVariable(node: Syntax, out: Translator): void {
  const [pattern, written] = [child(node, "pattern") ?? child(node, "name"), child(node, "value")];
  const value = written && written.type !== "wildcard" ? out.value(written) : undefined;
  if (pattern?.type === "identifier")
    return void out.declare(pattern, value, out.path(child(node, "type")), node.type.startsWith("var"));
  if (value) out.write(other(node, "a pattern", [value]));
  for (const name of descendants(pattern, /^identifier$/)) out.declare(name);
}

function translateClass(node: Syntax, out: Translator): void {
  out.class(node, source(child(node, "name")), child(node, "body"), () => {
    for (const parameter of children(node, "class_parameters").flatMap((one) => one.children))
      out.declare(child(parameter, "name") ?? parameter, undefined, out.path(child(parameter, "type")));
    for (const given of children(child(node, "extend"), "arguments")) out.run(given);
  });
}

function translateArgument(node: Syntax, out: Translator): Item {
  const [left, right] = node.children;
  if (node.type === "assignment_expression" && left?.type === "identifier")
    return { key: scalarOf(left, source(left)), value: out.value(right) };
  if (right?.type === "repeated_parameter_type") return { spreads: "items", value: out.value(left) };
  // The callee decides whether and when a block runs.
  const isBlock = /^(block|indented_block|colon_argument)$/.test(node.type) && left?.type !== "lambda_expression";
  return { value: isBlock ? translateLambda(node, out) : out.value(node) };
}

function translateArguments(node: Syntax | undefined, out: Translator): Item[] {
  const written =
    node && /^(arguments|tuple_expression|parenthesized_expression|unit)$/.test(node.type) ? node.children : [node];
  return written.flatMap((argument) => (argument ? translateArgument(argument, out) : []));
}

/** The parameters and the statements of a lambda or a block. */
function splitLambda({ children: parts }: Syntax): [readonly Syntax[], readonly Syntax[]] {
  const isParameter = ({ role }: Syntax): boolean => role === "parameters" || role === "lambda_start";
  const parameters = parts.filter(isParameter).flatMap((one) => (one.type === "bindings" ? one.children : one));
  return [parameters, parts.filter((part) => !isParameter(part))];
}

function translateLambda(node: Syntax, out: Translator): Expression {
  const [names, body] = splitLambda(node);
  const parameters = names.map((name) => translateParameter(name, out));
  return out.function(node, "lambda", parameters, () => out.run(body, true));
}

function translateClauses(node: Syntax | undefined, out: Translator, isUsed: boolean): Expression | undefined {
  const arms = children(node, "case_clause").map((clause) => () => {
    for (const name of boundNames(child(clause, "pattern"))) out.declare(name);
    return out.run(children(clause, "body"), isUsed);
  });
  return node && translateCases(node, out, isUsed, arms);
}

/** Writes `items.foreach { … }` as a loop, and says whether it could. */
function translateForeach(node: Syntax, out: Translator, over: Syntax | undefined, given: Syntax | undefined): boolean {
  const [only, more] = given?.children ?? [];
  if (!only || more || child(only, "guard")) return false;
  const pattern = child(only, "pattern");
  const [parameters, statements] = splitLambda(only);
  const isLambda = only.type === "lambda_expression";
  if (!isLambda && !(only.type === "case_clause" && isPlain(pattern))) return false;
  const names = isLambda ? parameters.map((one) => child(one, "name") ?? one) : boundNames(pattern);
  translateLoop(node, out, names, out.value(over), () => out.run(isLambda ? statements : children(only, "body")));
  return true;
}

function translateCallee(node: Syntax | undefined, out: Translator): Expression {
  if (node?.type === "generic_function") return translateCallee(child(node, "function"), out);
  if (node?.type === "field_expression") return out.member(out.value(child(node, "value")), child(node, "field"), true);
  return node?.type === "identifier" ? out.name(node, true) : out.value(node);
}

function translateCall(node: Syntax, out: Translator): Expression | undefined {
  const [callee, given] = [child(node, "function"), child(node, "arguments")];
  const isForeach = source(child(callee, "field")) === "foreach";
  if (isForeach && translateForeach(node, out, child(callee, "value"), given)) return undefined;
  return call(node, translateCallee(callee, out), translateArguments(given, out));
}

function translateSelection(node: Syntax, out: Translator): Expression {
  const value = out.member(out.value(node.children[0]), node.children[1]);
  return value.kind === "member" && METHODS.test(value.name) ? call(node, value, []) : value;
}

function translateInfix(node: Syntax, out: Translator): Expression {
  const [left, operator, right] = ["left", "operator", "right"].map((role) => child(node, role));
  const [object, sign] = [out.value(left), source(operator)];
  if (/^\w/.test(sign)) return call(node, out.member(object, operator, true), translateArguments(right, out));
  const operands = [object, out.value(right)];
  return sign === "->" ? list(node, operands) : out.operate(node, sign, operands);
}

function translateFor(node: Syntax, out: Translator, steps = child(node, "enumerators")?.children ?? []): void {
  const [step, ...rest] = steps;
  if (!step) return void out.run(child(node, "body"));
  const [pattern, value] = step.children;
  const isGenerator = step.children.length === 2 && tokensBefore(step, 1) === "<-" && isPlain(pattern);
  const written = out.value(value ?? pattern);
  const over = isGenerator ? written : other(step, "a step of a for expression", [written]);
  translateLoop(node, out, value ? boundNames(pattern) : [], over, () => translateFor(node, out, rest));
}

export const HANDLERS: Handlers = {
  ...COMMON,
  "integer_literal floating_point_literal boolean_literal null_literal string": (node, out) => out.literal(node),
  interpolated_string_expression(node, out) {
    const [prefix, string] = node.children;
    if (string?.type === "interpolated_string" && source(prefix) === "s") return translateInterpolation(string, out);
    return other(node, "a formatted string");
  },
  package_clause(node, out) {
    out.packageName = [out.packageName, source(child(node, "name"))].filter(Boolean).join(".");
    out.runMembers(child(node, "body")?.children ?? []);
  },
  import_declaration: translateImport,
  "class_definition object_definition trait_definition enum_definition package_object": translateClass,
  function_definition: translateFunction,
  "val_definition var_definition val_declaration var_declaration": translateVariable,
  lambda_expression: translateLambda,
  case_block: (node, out) => out.function(node, "lambda", [], () => translateClauses(node, out, true)),
  call_expression: translateCall,
  "field_expression postfix_expression": translateSelection,
  "generic_function ascription_expression": (node, out) => out.value(node.children[0]),
  infix_expression: translateInfix,
  prefix_expression: translateOperator,
  tuple_expression: (node, out) =>
    list(
      node,
      node.children.map((item) => out.value(item)),
    ),
  assignment_expression(node, out) {
    const [left, right] = node.children.map((side) => out.value(side));
    const [index] = left?.kind === "call" ? left.items : [];
    // `map(key) = value`.
    const target: Expression | undefined =
      left?.kind === "call" && index
        ? { ...place(left), kind: "index", object: left.callee, index: index.value }
        : left;
    return out.operate(node, "=", target && right ? [target, right] : []);
  },
  instance_expression(node, out) {
    const body = child(node, "template_body");
    const type = node.children[0] === body ? undefined : out.path(node.children[0]);
    const made = call(node, type ?? other(node, "a new object"), translateArguments(child(node, "arguments"), out));
    return body ? other(node, "an anonymous class", [made, ...out.block(() => out.class(node, "", body))]) : made;
  },
  match_expression(node, out, isUsed) {
    out.write(other(node, "a match expression", [out.value(child(node, "value"))]));
    return translateClauses(child(node, "body"), out, isUsed);
  },
  for_expression: (node, out) => translateFor(node, out),
};
