import { stem } from "../../model/source.js";
import type { Expression, Item, Parameter } from "../../value/code.js";
import { scalarOf } from "../../value/node.js";
import {
  COMMON,
  jump,
  translateCases,
  translateIf,
  translateInterpolation,
  translateLoop,
  withReceiver,
} from "./control.js";
import { call, list, other, place } from "./values.js";
import type { Handlers, Translator } from "./translator.js";
import { child, children, descendants, source, type Syntax, tokensBefore } from "./tree.js";

function declaredNames(node: Syntax | undefined): Syntax[] {
  return descendants(node, /^variable_declaration$/).flatMap(({ children: [name] }) => name ?? []);
}

function translateType(node: Syntax | undefined, out: Translator): Expression | undefined {
  return out.path(child(node, "user_type") ?? child(node, "nullable_type"));
}

function translateParameters(node: Syntax, out: Translator): Parameter[] {
  const parts = child(node, "function_value_parameters")?.children ?? [];
  return parts.flatMap((part, index): Parameter[] => {
    if (part.type !== "parameter") return [];
    const next = parts[index + 1];
    const fallback = next && !next.type.startsWith("parameter") ? out.value(next) : undefined;
    const gathers = source(parts[index - 1]) === "vararg" ? "items" : undefined;
    return [{ ...place(part), name: source(part.children[0]), type: translateType(part, out), fallback, gathers }];
  });
}

function translateProperty(node: Syntax, out: Translator): void {
  const declared = child(node, "variable_declaration");
  const written = node.children.find((_, index) => tokensBefore(node, index) === "=");
  const value = written && out.value(written);
  const rest = node.children.filter(({ type }) => /^(getter|setter|property_delegate)$/.test(type));
  out.run(rest);
  const [name] = declared?.children ?? [];
  const isMutable = node.children.some((_, index) => tokensBefore(node, index) === "var");
  if (name && rest.length === 0) return void out.declare(name, value, translateType(declared, out), isMutable);
  if (value) out.write(other(node, "a declaration", [value]));
  for (const one of declaredNames(declared ?? child(node, "multi_variable_declaration"))) out.declare(one);
}

function translateClass(node: Syntax, out: Translator): void {
  out.class(node, source(child(node, "name")), child(node, "class_body") ?? child(node, "enum_class_body"), () => {
    for (const parameter of descendants(child(node, "primary_constructor"), /^class_parameter$/))
      out.declare(child(parameter, "identifier") ?? parameter, undefined, translateType(parameter, out));
    out.run(child(node, "delegation_specifiers"));
  });
}

function translateArgument({ children: [first, second] }: Syntax, out: Translator): Item {
  if (first && second) return { key: scalarOf(first, source(first)), value: out.value(second) };
  const isSpread = first?.type === "spread_expression";
  return isSpread ? { spreads: "items", value: out.value(first.children[0]) } : { value: out.value(first) };
}

function lambdaBody(lambda: Syntax): Syntax[] {
  return lambda.children.filter(({ type }) => type !== "lambda_parameters");
}

/** The library's functions that run a lambda at once are written out in place. */
function translateScoped(
  object: Expression,
  method: string,
  lambda: Syntax,
  out: Translator,
  isUsed: boolean,
): Expression | undefined {
  const names = declaredNames(child(lambda, "lambda_parameters"));
  let result: Expression | undefined;
  const run = (): unknown => (result = out.run(lambdaBody(lambda), isUsed && /^(let|run|with)$/.test(method)));
  if (method === "forEach") return void translateLoop(lambda, out, names, object, run);
  if (method !== "also" && method !== "let") {
    const held = withReceiver(object, out, run);
    return result ?? held;
  }
  const held = out.temporary(object, object);
  out.inScope(run, { parent: out.scope, names: new Map([[source(names[0]) || "it", { name: held.name }]]) });
  return result ?? held;
}

function translateCall(node: Syntax, out: Translator, isUsed: boolean): Expression | undefined {
  const lambda = child(child(node, "annotated_lambda"), "lambda_literal");
  // The grammar takes `f(a) { … }` for two calls.
  const inner = lambda && node.children[0]?.type === "call_expression" ? node.children[0] : node;
  const [callee] = inner.children;
  const given = child(inner, "value_arguments")?.children ?? [];
  const [written, name] = callee?.type === "navigation_expression" ? callee.children : [undefined, callee];
  const object = written && out.value(written);
  const isSafeCall = callee !== undefined && tokensBefore(callee, 1) === "?.";
  if (lambda && !isSafeCall && !/\breturn@/.test(source(lambda))) {
    const method = source(name);
    const subject = method === "with" && given[0] ? translateArgument(given[0], out).value : object;
    if (subject && /^(apply|also|let|run|with|forEach)$/.test(method))
      return translateScoped(subject, method, lambda, out, isUsed);
  }
  const target = object
    ? out.member(object, name, true)
    : name?.type === "identifier"
      ? out.name(name, true)
      : out.value(name);
  const items = given.map((argument) => translateArgument(argument, out));
  return call(node, target, lambda ? [...items, { value: out.value(lambda) }] : items);
}

export const HANDLERS: Handlers = {
  ...COMMON,
  source_file(node, out) {
    out.runMembers(node.children);
    // The functions outside any class are compiled into a class that is named after the file.
    if (child(node, "function_declaration"))
      out.addClass(node, `${stem(node.file).replace(/^./, (first) => first.toUpperCase())}Kt`);
  },
  identifier(node, out) {
    const word = source(node);
    if (word === "break" || word === "continue") return jump(word)(node, out, false);
    return /^(true|false|null)$/.test(word) ? out.literal(node) : out.name(node);
  },
  "number_literal float_literal": (node, out) => out.literal(node),
  "string_literal multiline_string_literal": translateInterpolation,
  package_header(node, out) {
    out.packageName = source(node.children[0]);
  },
  import(node, out) {
    const [path, alias] = node.children;
    if (!source(node).includes("*")) out.import(node, source(path), alias && source(alias));
  },
  "class_declaration object_declaration": translateClass,
  companion_object: (node, out) => out.runMembers(child(node, "class_body")?.children ?? []),
  anonymous_initializer: (node, out) => out.run(node.children),
  object_literal: (node, out) =>
    other(
      node,
      "an anonymous class",
      out.block(() => translateClass(node, out)),
    ),
  "function_declaration secondary_constructor"(node, out) {
    const body = child(node, "function_body")?.children[0] ?? child(node, "block");
    const name = source(child(node, "name")) || "constructor";
    if (body) out.define(node, name, translateParameters(node, out), () => out.run(body, body.type !== "block"));
  },
  lambda_literal(node, out) {
    const names = declaredNames(child(node, "lambda_parameters"));
    const parameters = names.map((name) => ({ ...place(name), name: source(name) }));
    const implicit = [{ ...place(node), name: "it" }];
    return out.function(node, "lambda", names.length > 0 ? parameters : implicit, () =>
      out.run(lambdaBody(node), true),
    );
  },
  property_declaration: translateProperty,
  call_expression: translateCall,
  navigation_expression: (node, out) => out.member(out.value(node.children[0]), node.children[1]),
  index_expression: ({ children: [object, index], ...at }, out) => ({
    ...place(at),
    kind: "index",
    object: out.value(object),
    index: out.value(index),
  }),
  infix_expression(node, out) {
    const [left, name, right] = node.children;
    const [object, value] = [out.value(left), out.value(right)];
    return source(name) === "to"
      ? list(node, [object, value])
      : call(node, out.member(object, name, true), [{ value }]);
  },
  as_expression: (node, out) => out.value(node.children[0]),
  if_expression: (node, out, isUsed) => translateIf(node, out, isUsed, [...node.children]),
  for_statement(node, out) {
    const [names, over, body] = node.children.filter(({ type }) => type !== "label");
    translateLoop(node, out, declaredNames(names), out.value(over), () => out.run(body));
  },
  when_expression(node, out, isUsed) {
    out.run(child(node, "when_subject"));
    const entries = children(node, "when_entry");
    const arms = entries.map((entry) => () => out.run(entry.children.at(-1), isUsed));
    const isExhaustive = isUsed || entries.some((entry) => entry.children.length === 1);
    return translateCases(node, out, isUsed, isExhaustive ? arms : [...arms, () => undefined]);
  },
};
