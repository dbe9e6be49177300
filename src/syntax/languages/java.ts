import type { Expression, Item, Parameter } from "../../value/code.js";
import { COMMON, translateCases, translateLoop, translateSwitch, withReceiver } from "./control.js";
import { call, list, other, place } from "./values.js";
import type { Handlers, Translator } from "./translator.js";
import { child, children, descendants, source, type Syntax } from "./tree.js";

function translateType(node: Syntax, out: Translator): Expression | undefined {
  const type = child(node, "type");
  return type && /^[\w.]*[A-Z]/.test(source(type)) ? out.path(type) : undefined;
}

function translateArguments(node: Syntax, out: Translator): Item[] {
  return (child(node, "arguments")?.children ?? []).map((argument) => ({ value: out.value(argument) }));
}

/** A lambda may have one bare name in place of a list. */
function listParameters(node: Syntax): readonly Syntax[] {
  const written = child(node, "parameters");
  return written?.type === "identifier" ? [written] : (written?.children ?? []);
}

function translateParameters(node: Syntax, out: Translator): Parameter[] {
  return listParameters(node).map((one) => ({
    ...place(one),
    name: source(child(child(one, "variable_declarator") ?? one, "name") ?? one),
    gathers: one.type === "spread_parameter" ? "items" : undefined,
    type: translateType(one, out),
  }));
}

function translateVariables(node: Syntax, out: Translator): void {
  const isMutable = node.type === "field_declaration" && !/\bfinal\b/.test(source(child(node, "modifiers")));
  for (const declarator of node.type === "resource" ? [node] : children(node, "declarator")) {
    const [name, value] = [child(declarator, "name"), child(declarator, "value")];
    const start = value && (declarator.isBroken ? other(value, "code that does not parse") : out.value(value));
    if (name) out.declare(name, start, translateType(node, out), isMutable);
  }
}

function translateInvocation(node: Syntax, out: Translator): Expression | undefined {
  const [written, name] = [child(node, "object"), child(node, "name") ?? node];
  const object = written && out.value(written);
  const [lambda] = child(node, "arguments")?.children ?? [];
  if (object && source(name) === "forEach" && lambda?.type === "lambda_expression") {
    const body = child(lambda, "body");
    const names = listParameters(lambda).map((one) => child(one, "name") ?? one);
    // A `return` there ends only one turn.
    if (descendants(body, /^return_/).length === 0)
      return void translateLoop(node, out, names, object, () => out.run(body));
  }
  return call(node, object ? out.member(object, name, true) : out.name(name, true), translateArguments(node, out));
}

function translateCreation(node: Syntax, out: Translator): Expression {
  const made = call(node, out.path(child(node, "type")) ?? other(node, "a new object"), translateArguments(node, out));
  const body = child(node, "class_body");
  if (!body) return made;
  // `new HashMap<>() {{ put(key, value); }}`.
  if (body.children.every(({ type }) => type === "block")) return withReceiver(made, out, () => out.run(body.children));
  return other(node, "an anonymous class", [made, ...out.block(() => out.class(node, "", body))]);
}

export const HANDLERS: Handlers = {
  ...COMMON,
  "decimal_integer_literal hex_integer_literal octal_integer_literal binary_integer_literal": (node, out) =>
    out.literal(node),
  "decimal_floating_point_literal string_literal true false null_literal": (node, out) => out.literal(node),
  package_declaration(node, out) {
    out.packageName = source(node.children.at(-1)).replace(/\s/g, "");
  },
  import_declaration(node, out) {
    if (!child(node, "asterisk")) out.import(node, source(node.children[0]).replace(/\s/g, ""));
  },
  "class_declaration interface_declaration enum_declaration record_declaration": (node, out) =>
    out.class(node, source(child(node, "name")), child(node, "body")),
  enum_body_declarations: (node, out) => out.runMembers(node.children),
  "static_initializer resource_specification": (node, out) => out.run(node.children),
  "method_declaration constructor_declaration"(node, out) {
    const body = child(node, "body");
    const name = node.type === "method_declaration" ? source(child(node, "name")) : "constructor";
    if (body) out.define(node, name, translateParameters(node, out), () => out.run(body));
  },
  lambda_expression(node, out) {
    const body = child(node, "body");
    return out.function(node, "lambda", translateParameters(node, out), () => out.run(body, body?.type !== "block"));
  },
  "local_variable_declaration field_declaration constant_declaration resource": translateVariables,
  method_invocation: translateInvocation,
  object_creation_expression: translateCreation,
  field_access: (node, out) => out.member(out.value(child(node, "object")), child(node, "field")),
  array_access: (node, out) => ({
    ...place(node),
    kind: "index",
    object: out.value(child(node, "array")),
    index: out.value(child(node, "index")),
  }),
  array_creation_expression: (node, out) => out.run(child(node, "value"), true),
  array_initializer: (node, out) =>
    list(
      node,
      node.children.map((item) => out.value(item)),
    ),
  enhanced_for_statement: (node, out) =>
    translateLoop(node, out, children(node, "name"), out.value(child(node, "value")), () =>
      out.run(child(node, "body")),
    ),
  switch_expression(node, out, isUsed) {
    const rules = children(child(node, "body"), "switch_rule");
    if (rules.length === 0 || descendants(node, /^(break|yield)_/).length > 0) return translateSwitch(node, out);
    out.run(child(node, "condition"));
    const arms = rules.map((rule) => () => out.run(rule.children.at(-1), isUsed));
    return translateCases(node, out, isUsed, isUsed ? arms : [...arms, () => undefined]);
  },
};
