// Translates Python's expressions from tree-sitter's tree to the evaluator's code.
import type { Node as SyntaxNode } from "web-tree-sitter";
import type { SourceFile, Span } from "../../model/source.js";
import type { Block, Clause, Expression, FunctionCode, Item, OtherCode, Parameter } from "../../value/code.js";
import { scalarOf } from "../../value/node.js";

const SIMPLE: Readonly<Record<string, string>> = { n: "\n", t: "\t", r: "\r", a: "\x07", b: "\b", f: "\f", v: "\v" };
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|([0-7]{1,3})|([^]))/g;

/** What a string literal starts with: its prefix in lower case, and its quotes. */
function openingOf(literal: string): { readonly prefix: string; readonly quotes: string } {
  const [, prefix = "", quotes = ""] = /^([A-Za-z]*)("""|'''|"|')/.exec(literal) ?? [];
  return { prefix: prefix.toLowerCase(), quotes };
}

/** The value of the text between a literal's quotes. Undefined for bytes, and for a character given by name. */
function decode(written: string, prefix: string): string | undefined {
  if (prefix.includes("b")) return undefined;
  if (!/[\\\r{}]/.test(written)) return written;
  let text = written.replace(/\r\n?/g, "\n");
  if (prefix.includes("f")) text = text.replace(/([{}])\1/g, "$1");
  if (prefix.includes("r")) return text;
  if (text.includes("\\N{")) return undefined;
  return text.replace(ESCAPE, (found, x?: string, u?: string, wide?: string, octal?: string, other?: string) => {
    if (other === undefined) return String.fromCodePoint(parseInt(x ?? u ?? wide ?? octal ?? "", octal ? 8 : 16));
    return other === "\n" ? "" : (SIMPLE[other] ?? (`\\'"`.includes(other) ? other : found));
  });
}

/** The translation of one module or function body. */
export interface Translation {
  readonly file: SourceFile;
  readonly text: string;
  readonly inserted?: ReadonlyMap<number, Expression>;
  readonly hasFaults: boolean;
  yields: boolean;
}

export function place({ file }: Translation, node: SyntaxNode): Span {
  return { file, start: node.startIndex, end: node.endIndex };
}

export function textIn({ text }: Translation, node: SyntaxNode | null): string {
  return node ? text.slice(node.startIndex, node.endIndex) : "";
}

export function partsOf(node: SyntaxNode | null | undefined): SyntaxNode[] {
  return node?.namedChildren.filter(({ type }) => type !== "comment" && type !== "line_continuation") ?? [];
}

export function namesIn(text: string): string[] {
  return [...new Set(text.match(/(?<![\p{L}\p{N}_.])[\p{L}_][\p{L}\p{N}_]*/gu))];
}

export function other(
  at: Span,
  what: string,
  parts: readonly Expression[] = [],
  binds: readonly string[] = [],
): OtherCode {
  return { ...at, kind: "other", what, parts, binds };
}

export function field(unit: Translation, node: SyntaxNode, name: string): Expression {
  const child = node.childForFieldName(name);
  return child ? translateExpression(unit, child) : other(place(unit, node), "a statement that is not Python 3");
}

const EXPECTS_FAILURE =
  /^(raises(_with_cause)?|RaisesGroup|assert_?[rR]aises\w*|failUnlessRaises|xfail|expectedFailure)$/;

/** Whether a decorator or a context manager says that a test expects its code to fail. */
export function expectsFailure(expression: Expression): boolean {
  if (expression.kind === "failing") return true;
  const callee = expression.kind === "call" ? expression.callee : expression;
  return (callee.kind === "member" || callee.kind === "name") && EXPECTS_FAILURE.test(callee.name);
}

/** The class that an annotation names, also in quotes or as `Optional[X]` or `X | None`. */
function annotation(unit: Translation, node: SyntaxNode | null): Expression | undefined {
  const [, name] =
    /^["']?(?:(?:typing\.)?Optional\[)?["']?([\w.]+)["']?\]?(?: *\| *None)?["']?$/.exec(textIn(unit, node)) ?? [];
  if (!node || !name) return undefined;
  const at = place(unit, node);
  const [first = "", ...rest] = name.split(".");
  return rest.reduce((object: Expression, part) => ({ ...at, kind: "member", object, name: part, nameAt: at }), {
    ...at,
    kind: "name",
    name: first,
  });
}

function parameter(unit: Translation, node: SyntaxNode): Parameter | [] {
  const at = place(unit, node);
  const [, stars, name = ""] = /^(\*{0,2})\s*([\p{L}\p{N}_]*)/u.exec(unit.text.slice(at.start, at.end)) ?? [];
  const gathers = stars === "*" ? "items" : stars === "**" ? "entries" : undefined;
  if (!name && !gathers) return [];
  if (name.length === at.end - at.start) return { ...at, name };
  const value = node.childForFieldName("value");
  return {
    ...at,
    name,
    gathers,
    fallback: value ? translateExpression(unit, value) : undefined,
    type: annotation(unit, node.childForFieldName("type")),
  };
}

export function translateFunction(
  unit: Translation,
  node: SyntaxNode,
  translateBody: (inner: Translation) => Block,
): FunctionCode {
  const inner = { ...unit, yields: false };
  let body: Block | undefined;
  return {
    ...place(unit, node),
    kind: "function",
    name: textIn(unit, node.childForFieldName("name")) || "lambda",
    parameters: partsOf(node.childForFieldName("parameters")).flatMap((one) => parameter(unit, one)),
    body: () => (body ??= translateBody(inner)),
    yields: () => inner.yields,
  };
}

function item(unit: Translation, node: SyntaxNode): Item {
  const { type } = node;
  if (type === "pair") return { key: field(unit, node, "key"), value: field(unit, node, "value") };
  const name = type === "keyword_argument" ? node.childForFieldName("name") : undefined;
  if (name) return { key: scalarOf(place(unit, name), textIn(unit, name)), value: field(unit, node, "value") };
  const [spread] = type.includes("_splat") ? partsOf(node) : [];
  return {
    spreads: spread && (type.startsWith("dictionary") ? "entries" : "items"),
    value: translateExpression(unit, spread ?? node),
  };
}

function string(unit: Translation, node: SyntaxNode, at: Span): Expression {
  const { prefix, quotes } = openingOf(unit.text.slice(at.start, at.start + 6));
  const literal = (start: number, end: number, span: Span = { ...at, start, end }): Expression => {
    const value = decode(unit.text.slice(start, end), prefix);
    return value === undefined ? other(span, "such a literal") : scalarOf(span, value);
  };
  let from = at.start + prefix.length + quotes.length;
  const end = at.end - quotes.length;
  const fields = prefix.includes("f") ? node.namedChildren.filter(({ type }) => type === "interpolation") : [];
  if (fields.length === 0) return literal(from, end, at);
  const parts = fields.flatMap((one): Expression[] => {
    const own = place(unit, one);
    const before = literal(from, own.start);
    const value = field(unit, one, "expression");
    const rest = unit.text.slice(value.end, own.end - 1).replace(/^[\s)]*(!s)?/, "");
    from = own.end;
    // The grammar reads `{x:=5}` as an assignment, where Python reads a format.
    if (rest === "" && (value.kind !== "assign" || unit.text[value.start - 1] === "(")) return [before, value];
    const operands = [
      value.kind === "assign" && rest === "" ? value.target : value,
      scalarOf(own, /^:[^{]+$/.test(rest) ? rest.slice(1) : "?"),
    ];
    return [before, { ...own, kind: "operation", operator: "format", operands }];
  });
  return { ...at, kind: "text", parts: [...parts, literal(from, end)] };
}

function comprehension(unit: Translation, node: SyntaxNode, at: Span): Expression {
  const [body, ...rest] = partsOf(node);
  const clauses: (Clause & { conditions: Expression[] })[] = [];
  for (const part of rest) {
    if (part.type === "for_in_clause")
      clauses.push({ target: field(unit, part, "left"), over: field(unit, part, "right"), conditions: [] });
    else clauses.at(-1)?.conditions.push(...partsOf(part).map((test) => translateExpression(unit, test)));
  }
  const made: Expression = body
    ? { ...at, kind: "comprehension", item: item(unit, body), clauses }
    : other(at, "a comprehension");
  return node.type === "set_comprehension"
    ? { ...at, kind: "list", type: "set", items: [{ spreads: "items", value: made }] }
    : made;
}

function call(unit: Translation, node: SyntaxNode, at: Span): Expression {
  const list = node.childForFieldName("arguments");
  const items = (list?.type === "generator_expression" ? [list] : partsOf(list)).map((part) => item(unit, part));
  const made: Expression = { ...at, kind: "call", callee: field(unit, node, "function"), items };
  // `assertRaises(ValueError, lambda: …)` holds what fails among its arguments.
  return items.filter(({ key }) => !key).length > 1 && expectsFailure(made)
    ? { ...at, kind: "failing", body: [made] }
    : made;
}

function comparison(unit: Translation, node: SyntaxNode, at: Span): Expression {
  const operators = node.childrenForFieldName("operators").map(({ type }) => type.replace("<>", "!="));
  const values = partsOf(node).map((part) => translateExpression(unit, part));
  // `not in` and `is not` come as one token or as two.
  const joined =
    operators.length < values.length
      ? operators
      : operators.filter((one, index) => one !== operators[index - 1] || !one.includes(" "));
  return joined
    .map((operator, index): Expression => ({
      ...at,
      kind: "operation",
      operator,
      operands: values.slice(index, index + 2),
    }))
    .reduce((a, b) => ({ ...at, kind: "operation", operator: "and", operands: [a, b] }));
}

function slice(unit: Translation, node: SyntaxNode, at: Span): Expression {
  const operands: Expression[] = [scalarOf(at, null)];
  for (const part of node.children) {
    if (part.type === ":") operands.push(scalarOf(at, null));
    else if (!part.isExtra) operands[operands.length - 1] = translateExpression(unit, part);
  }
  return { ...at, kind: "operation", operator: "slice", operands };
}

const SEQUENCES = new Map<string, "tuple" | "set" | undefined>([
  ["list", undefined],
  ["list_pattern", undefined],
  ["set", "set"],
  ...["tuple", "tuple_pattern", "expression_list", "pattern_list"].map((type) => [type, "tuple"] as const),
]);

export function translateExpression(unit: Translation, node: SyntaxNode): Expression {
  const { type } = node;
  const at = place(unit, node);
  const { file, start, end } = at;
  const operands = (): Expression[] => partsOf(node).map((part) => translateExpression(unit, part));
  const operator = (): string => node.childForFieldName("operator")?.type ?? "not";
  switch (type) {
    case "identifier":
      return unit.inserted?.get(start) ?? { kind: "name", file, start, end, name: unit.text.slice(start, end) };
    case "attribute": {
      const nameAt = place(unit, node.childForFieldName("attribute") ?? node);
      return {
        kind: "member",
        file,
        start,
        end,
        object: field(unit, node, "object"),
        name: unit.text.slice(nameAt.start, nameAt.end),
        nameAt,
      };
    }
    case "call":
      return call(unit, node, at);
    case "string":
      return string(unit, node, at);
    case "concatenated_string":
      return { ...at, kind: "text", parts: operands() };
    case "integer":
    case "float": {
      const value = Number(textIn(unit, node).replaceAll("_", ""));
      if (Number.isNaN(value)) return other(at, "such a number");
      return type === "float" ? { ...scalarOf(at, value), isFloat: true } : scalarOf(at, value);
    }
    case "true":
    case "false":
    case "none":
      return scalarOf(at, type === "none" ? null : type === "true");
    case "dictionary":
      return { ...at, kind: "dict", items: partsOf(node).map((part) => item(unit, part)) };
    case "subscript": {
      const [object = other(at, "an index"), index, ...more] = operands();
      return {
        ...at,
        kind: "index",
        object,
        index: index && more.length === 0 ? index : other(at, "such an index", more),
      };
    }
    case "slice":
      return slice(unit, node, at);
    case "parenthesized_expression":
    case "await":
      return operands()[0] ?? other(at, "an empty expression");
    case "binary_operator":
    case "boolean_operator":
    case "unary_operator":
    case "not_operator":
      return { ...at, kind: "operation", operator: operator(), operands: operands() };
    case "comparison_operator":
      return comparison(unit, node, at);
    case "conditional_expression": {
      const [yes, test, no] = operands();
      return yes && test && no ? { ...at, kind: "choice", test, yes, no } : other(at, "a condition");
    }
    case "named_expression":
      return { ...at, kind: "assign", target: field(unit, node, "name"), value: field(unit, node, "value") };
    case "assignment":
    case "augmented_assignment": {
      if (!node.childForFieldName("right")) return scalarOf(at, null);
      const sign = type === "assignment" ? undefined : operator().slice(0, -1);
      return {
        ...at,
        kind: "assign",
        target: field(unit, node, "left"),
        value: field(unit, node, "right"),
        operator: sign,
      };
    }
    case "lambda":
      return translateFunction(unit, node, (inner) => [{ ...at, kind: "return", value: field(inner, node, "body") }]);
    case "yield":
      unit.yields = true;
      return {
        ...at,
        kind: "operation",
        operator: /^yield\s+from\b/.test(textIn(unit, node)) ? "yield from" : "yield",
        operands: operands(),
      };
    case "list_comprehension":
    case "set_comprehension":
    case "dictionary_comprehension":
    case "generator_expression":
      return comprehension(unit, node, at);
    default:
      if (!SEQUENCES.has(type)) return other(at, `such code (${type.replaceAll("_", " ")})`, operands());
      return { ...at, kind: "list", type: SEQUENCES.get(type), items: partsOf(node).map((part) => item(unit, part)) };
  }
}
