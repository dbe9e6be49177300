import { type Span, spanOf } from "../../model/source.js";
import type { Expression, Item, Parameter } from "../../value/code.js";
import { scalarOf } from "../../value/node.js";
import { COMMON, ignore, translateCast, translateLoop, translateOperator, translateSwitch } from "./control.js";
import { call, list, mapItem, other, place, text } from "./values.js";
import type { Handlers, Translator, Variable } from "./translator.js";
import { child, children, descendants, source, type Syntax, tokensBefore } from "./tree.js";

/** The project's own classes, as opposed to the library's. */
const OWN_CLASS = /^(?!std\b)([\w\s]*::)*\s*[A-Z]/;
const CONTAINER = /^(std::)?((unordered_)?map|vector|list)\s*</;
const NAME = /^(field_|qualified_|type_)?identifier$/;

/** A declarator without the `*`, `&`, `(…)` and `= …` around its name. */
function declaredName(node: Syntax | undefined): Syntax | undefined {
  return node && !NAME.test(node.type) ? declaredName(child(node, "declarator") ?? node.children[0]) : node;
}

function isConstant(node: Syntax): boolean {
  return children(node, "type_qualifier").some((qualifier) => source(qualifier).startsWith("const"));
}

/** Code that holds a reference to a number or a string may change it at any time. */
function handOut(value: Expression, out: Translator): Expression {
  const variable = out.variables.get(value);
  if (variable?.isReferable) variable.lostTo = "code that may hold a reference to it";
  return value;
}

/** What is written through a pointer or a reference to a field is not followed. */
function handOutField(target: Expression, out: Translator): void {
  const value = other(target, "code that may hold a reference to it");
  if (target.kind === "member") out.write({ ...place(target), kind: "assign", target, value });
}

/** `(a, b)`, `{a, b}` and `{.field = a}`. */
function translateArguments(node: Syntax | undefined, out: Translator): Item[] {
  return (node?.children ?? []).map((argument) => {
    if (node?.isBroken) return { value: other(argument, "code that does not parse", [out.value(argument)]) };
    const field = child(child(argument, "designator"), "field_identifier");
    if (field) return { key: scalarOf(field, source(field)), value: out.value(child(argument, "value")) };
    return { value: out.value(argument) };
  });
}

/** Assigning an object copies it, unless it has just been made. */
function copy(value: Expression, type: Expression | undefined): Expression {
  const isNew = value.kind === "call" || value.kind === "dict" || value.kind === "list";
  if (!type || isNew) return value;
  const isList = type.kind === "member" && /^(vector|list)$/.test(type.name);
  return isList
    ? { ...place(value), kind: "list", items: [{ spreads: "items", value }] }
    : call(value, type, [{ value }]);
}

/** The type of a variable that holds an object or a container by value. */
function valueType(node: Syntax, declarator: Syntax | undefined, out: Translator): Expression | undefined {
  const type = child(node, "type");
  const isObject = OWN_CLASS.test(source(type)) || CONTAINER.test(source(type));
  return isObject && declarator && NAME.test(declarator.type) ? out.path(type) : undefined;
}

function translateStart(
  at: Span,
  type: Expression | undefined,
  written: Syntax | undefined,
  out: Translator,
): Expression | undefined {
  const isList = written?.type === "initializer_list" || written?.type === "argument_list";
  if (written && !isList) return copy(out.value(written), type);
  if (!type) return written && out.value(written.children.length === 1 ? written.children[0] : written);
  const isVector = type.kind === "member" && /^(vector|list)$/.test(type.name) && written?.type === "initializer_list";
  const items = translateArguments(written, out);
  return isVector ? { ...place(at), kind: "list", items } : call(at, type, items);
}

function translateVariables(node: Syntax, out: Translator): void {
  const type = child(node, "type");
  if (child(type, "body")) out.run(type);
  for (const whole of children(node, "declarator")) {
    const declarator = whole.type === "init_declarator" ? child(whole, "declarator") : whole;
    const name = declaredName(declarator);
    const written = child(whole, "value") ?? child(node, "default_value");
    const at = spanOf(node.file, node.start, (written ?? whole).end);
    if (!name) continue;
    if (descendants(declarator, /^function_declarator$/).length > 0) {
      // Inside a function, `T x(y);` makes an object, although it reads as the declaration of a function.
      const given = child(declarator, "parameters")?.children ?? [];
      const isObject =
        out.scope.owner === undefined && given.length > 0 && given.every((one) => /^\w+$/.test(source(one)));
      const made = isObject && out.path(type);
      if (made)
        out.declare(
          name,
          call(
            at,
            made,
            given.map((one) => ({ value: out.name(one) })),
          ),
        ).copiedAs = made;
      continue;
    }
    const original = source(type) === "auto" && declarator === name ? out.find(source(written)) : undefined;
    const copiedAs = valueType(node, declarator, out) ?? original?.copiedAs;
    const start = whole.isBroken ? other(at, "code that does not parse") : translateStart(at, copiedAs, written, out);
    if (start && declarator !== name && !isConstant(node)) handOut(start, out);
    if (start && declarator !== name && !isConstant(node) && type?.type === "primitive_type") handOutField(start, out);
    const variable = out.declare(
      name,
      start,
      OWN_CLASS.test(source(type)) ? out.path(type) : undefined,
      !isConstant(node),
    );
    variable.copiedAs = copiedAs;
    variable.isReferable =
      !isConstant(node) && (start?.kind === "scalar" || /^(std::string|[a-z\d_ ]+)$(?<!auto)/.test(source(type)));
  }
}

function translateFunction(node: Syntax, out: Translator): Expression | undefined {
  const [head] = descendants(child(node, "declarator"), /function_declarator$/);
  const declared = child(head, "parameters")?.children ?? [];
  const parameters = declared.map((one, index): Parameter => {
    const name = source(declaredName(child(one, "declarator"))) || `#${index}`;
    const [type, fallback] = [child(one, "type"), child(one, "default_value")];
    return {
      ...place(one),
      name,
      type: OWN_CLASS.test(source(type)) ? out.path(type) : undefined,
      fallback: fallback && out.value(fallback),
    };
  });
  const translateBody = (): void => {
    for (const one of declared) {
      const name = child(one, "declarator");
      const type = isConstant(one) ? undefined : valueType(one, name, out);
      if (name && type) out.declare(name, copy(out.name(name), type)).copiedAs = type;
    }
    out.run([child(node, "field_initializer_list"), child(node, "body") ?? child(node, "try_statement")]);
  };
  if (node.type === "lambda_expression") return out.function(node, "lambda", parameters, translateBody);
  // A method may be defined outside its class.
  const [name = "", owner] = source(child(head, "declarator")).split("::").reverse();
  const scope = owner ? (out.find(owner)?.members ?? out.classScope(owner)) : out.scope;
  out.inScope(
    (): Variable => out.define(node, name === scope.owner ? "constructor" : name, parameters, translateBody),
    scope,
  );
  return undefined;
}

function translateCall(node: Syntax, out: Translator): Expression {
  const written = child(node, "function") ?? child(node, "type");
  const given = child(node, "arguments") ?? child(node, "value");
  const template = /^(?:std::)?(static_cast|make_shared|make_unique)\s*</.exec(source(written).slice(0, 40))?.[1];
  const [type] = template ? descendants(written, /^type_descriptor$/) : [];
  if (template === "static_cast") return translateCast(node, out, type, given?.children[0]);
  if (source(written) === "std::move") return out.value(given?.children[0]);
  const isPath = written && /identifier$|^template_/.test(written.type);
  const callee = (isPath ? out.path(type ?? written, true) : undefined) ?? translateMember(written, out, true);
  const items = translateArguments(given, out);
  if (!/^(std::|EXPECT_|ASSERT_|printf$)/.test(source(written).slice(0, 10)))
    for (const { value } of items) handOut(value, out);
  return call(node, callee, items);
}

function translateMember(node: Syntax | undefined, out: Translator, isCalled: boolean): Expression {
  if (node?.type !== "field_expression") return out.value(node);
  const [name] = descendants(child(node, "field"), /^field_identifier$/);
  return out.member(out.value(child(node, "argument")), name, isCalled);
}

/** What an `#if` encloses may not be compiled. */
function translateDirective(node: Syntax, out: Translator): void {
  const [condition, alternative] = [child(node, "condition") ?? child(node, "name"), child(node, "alternative")];
  const body = node.children.filter((part) => part !== condition && part !== alternative);
  if (/^(0|false)$/.test(source(condition))) return void out.run(alternative);
  const isGuard = /_H(PP)?_*$/.test(source(condition)) && !alternative;
  if (!condition || isGuard) return void out.run(body);
  const known = new Set(descendants(node, /^preproc_def$/).map((macro) => source(child(macro, "name"))));
  const [yes, no] = [out.block(() => out.run(body), out.scope), out.block(() => out.run(alternative), out.scope)];
  out.write({ ...place(node), kind: "if", test: other(condition, "a compiler's option"), yes, no });
  for (const name of known)
    Object.assign(out.find(name) ?? {}, { lostTo: "a macro that depends on the compiler's options" });
}

export const HANDLERS: Handlers = {
  ...COMMON,
  translation_unit: (node, out) => out.run(node.children),
  "number_literal string_literal raw_string_literal true false null": (node, out) => out.literal(node),
  concatenated_string: (node, out) =>
    text(
      node,
      node.children.map((part) => out.value(part)),
    ),
  qualified_identifier: (node, out) => out.path(node),
  "preproc_if preproc_ifdef preproc_elif preproc_elifdef preproc_else": translateDirective,
  "preproc_include preproc_function_def preproc_call access_specifier template_parameter_list": ignore,
  preproc_def(node, out) {
    const [name, value] = node.children;
    const length = source(value).replace(/\s+(\/\/.*)?$/s, "").length;
    if (name) out.declare(name, value && out.literal({ ...place(value), end: value.start + length }));
  },
  "alias_declaration type_definition"(node, out) {
    const [path, name] = [source(child(node, "type")), child(node, "name") ?? child(node, "declarator")];
    if (/^[\w:]+$/.test(path)) out.import(node, path.replace(/^::/, "").replaceAll("::", "."), source(name));
  },
  using_declaration(node, out) {
    if (!tokensBefore(node, 0).includes("namespace"))
      out.import(node, source(node.children[0]).replace(/^::/, "").replaceAll("::", "."));
  },
  "namespace_definition linkage_specification"(node, out) {
    // A namespace may be opened again, so its names are the file's.
    const name = source(child(node, "name"));
    if (name) out.scope.names.set(name, { name, members: out.scope });
    out.run(child(node, "body"));
  },
  "declaration_list template_declaration": (node, out) => out.run(node.children),
  "class_specifier struct_specifier": (node, out) => out.class(node, source(child(node, "name")), child(node, "body")),
  "function_definition lambda_expression": translateFunction,
  "declaration field_declaration": translateVariables,
  "call_expression new_expression compound_literal_expression": translateCall,
  field_expression: (node, out) => translateMember(node, out, false),
  pointer_expression(node, out) {
    const [argument] = node.children;
    const value = handOut(out.value(argument), out);
    if (argument?.type === "field_expression" && tokensBefore(node, 0) === "&") handOutField(value, out);
    return value;
  },
  subscript_expression: (node, out) => ({
    ...place(node),
    kind: "index",
    object: out.value(child(node, "argument")),
    index: out.value(child(node, "indices")?.children[0]),
  }),
  initializer_list(node, out) {
    const values = node.children.map((item) => out.value(item));
    const items = values.map(mapItem);
    return items.length > 0 && items.every(({ key }) => key)
      ? { ...place(node), kind: "dict", items }
      : list(node, values);
  },
  binary_expression(node, out) {
    // `std::cin >> amount`.
    const value = translateOperator(node, out);
    if (tokensBefore(node, 1) === ">>" && node.children[1]?.type === "identifier")
      handOut(out.name(node.children[1]), out);
    return value;
  },
  assignment_expression(node, out) {
    const [left, right] = [child(node, "left"), child(node, "right")];
    const [target, sign] = [out.value(left), tokensBefore(node, 1)];
    const type = sign === "=" ? out.variables.get(target)?.copiedAs : undefined;
    return out.operate(node, sign, [
      target,
      (type && translateStart(right ?? node, type, right, out)) ?? out.value(right),
    ]);
  },
  for_range_loop(node, out) {
    const names = descendants(child(node, "declarator"), NAME);
    translateLoop(node, out, names, out.value(child(node, "right")), () => out.run(child(node, "body")));
  },
  switch_statement: translateSwitch,
};
