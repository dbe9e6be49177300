import type { SyntaxNode } from "@lezer/common";
import { type SourceFile, type Span, spanOf } from "../../model/source.js";
import type { Assignment, Block, Call, Constant, Expression, Pair } from "./module.js";
import type { Scopes } from "./scopes.js";
import { decode, openingOf } from "./strings.js";

/** What is gathered on the way through a file, and the block that the way has reached. */
export interface Reading {
  readonly file: SourceFile;
  readonly block: Block;
  readonly scopes: Scopes;
  readonly imports: string[];
  readonly calls: Call[];
  readonly constants: Constant[];
  readonly assignments: Assignment[];
}

const EXPRESSION = /Expression$|^(VariableName|Number|(Format|Continued)?String|None|Boolean|Ellipsis|Slice)$/;

export function isExpression(node: SyntaxNode): boolean {
  return EXPRESSION.test(node.name);
}

export function childrenOf(node: SyntaxNode | undefined): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node?.firstChild; child; child = child.nextSibling) {
    if (child.name !== "Comment") children.push(child);
  }
  return children;
}

export function textAt({ file }: Reading, node: SyntaxNode | undefined): string {
  return node ? file.text.slice(node.from, node.to) : "";
}

export function enter(reading: Reading, kind: Block["kind"], from: number, to: number, name?: string): Reading {
  return { ...reading, block: { ...spanOf(reading.file, from, to), kind, parent: reading.block, name } };
}

/** A spread would be several times slower, and this runs for every expression. */
function placed<const Rest extends object>(
  { file, block }: Reading,
  start: number,
  end: number,
  rest: Rest,
): Span & { readonly block: Block } & Rest {
  return Object.assign({ file, start, end, block }, rest);
}

function adopt<Parent extends Expression>(parent: Parent, children: readonly (Expression | undefined)[]): Parent {
  for (const child of children) if (child) child.parent = parent;
  return parent;
}

function operation(reading: Reading, node: SyntaxNode, operator: string, operands: Expression[]): Expression {
  return adopt(placed(reading, node.from, node.to, { kind: "operation", operator, operands }), operands);
}

function constant(reading: Reading, start: number, end: number, value: Constant["value"] | undefined): Expression {
  if (value === undefined) return placed(reading, start, end, { kind: "operation", operator: "", operands: [] });
  const made: Constant = placed(reading, start, end, { kind: "constant", value });
  reading.constants.push(made);
  return made;
}

/** The expressions among some nodes, each with the `*` before it. */
export function readAll(reading: Reading, nodes: readonly SyntaxNode[]): Expression[] {
  return nodes.flatMap((node, index) => {
    if (!isExpression(node)) return [];
    const item = read(reading, node);
    return nodes[index - 1]?.name === "*" ? operation(reading, node, "*", [item]) : item;
  });
}

/** Splits nodes at each one that is written as `separator`. */
export function splitAt(reading: Reading, nodes: readonly SyntaxNode[], separator: string): SyntaxNode[][] {
  const groups: SyntaxNode[][] = [[]];
  for (const node of nodes) {
    if (node.to - node.from === separator.length && textAt(reading, node) === separator) groups.push([]);
    else groups.at(-1)?.push(node);
  }
  return groups.filter((group) => group.length > 0);
}

/** Gives a value to the target of an assignment, `for`, `with` or `del`, from `offset` on. */
export function store(reading: Reading, node: SyntaxNode, offset: number, value?: Expression): void {
  const { scopes, block } = reading;
  const binding = value && ({ kind: "value", value } as const);
  if (node.name === "VariableName") return scopes.store(textAt(reading, node), offset, block, binding);
  if (node.name !== "MemberExpression") return childrenOf(node).forEach((child) => store(reading, child, offset));
  const target = read(reading, node);
  if (target.kind !== "attribute" && target.kind !== "subscript") return;
  reading.assignments.push({ target, value });
  if (target.kind === "attribute" && isSelf(target.object)) {
    scopes.uses.pop();
    scopes.store(`self.${target.name}`, offset, block, binding);
  }
}

function isSelf(object: Expression): boolean {
  return object.kind === "name" && object.name === "self";
}

/** Defaults and annotations belong to the code around a function, and the names to the function. */
export function readParameters(outer: Reading, inner: Reading, list: SyntaxNode | undefined): void {
  const nodes = childrenOf(list);
  nodes.forEach((node, index) => {
    if (nodes[index - 1]?.name === "AssignOp") read(outer, node);
    else if (node.name === "VariableName") {
      const next = nodes[index + 1];
      const [annotation] = next?.name === "TypeDef" ? readAll(outer, childrenOf(next)) : [];
      inner.scopes.store(textAt(outer, node), inner.block.start, inner.block, { kind: "parameter", annotation });
    }
  });
}

function readComprehension(outer: Reading, node: SyntaxNode, nodes: readonly SyntaxNode[]): Expression {
  const reading = enter(enter(outer, "function", node.from, node.to), "loop", node.from, node.to);
  const operands: Expression[] = [];
  let isTarget = false;
  for (const child of nodes) {
    if (child.name === "for" || child.name === "in") isTarget = child.name === "for";
    else if (isTarget) store(reading, child, node.from);
    else if (isExpression(child)) operands.push(read(reading, child));
  }
  return operation(outer, node, "", operands);
}

function readCall(reading: Reading, node: SyntaxNode, callee: Expression, list: SyntaxNode | undefined): Call {
  const nodes = childrenOf(list).slice(1, -1);
  const args: Expression[] = [];
  const keywords: Pair[] = [];
  if (list && nodes.some(({ name }) => name === "for")) args.push(readComprehension(reading, list, nodes));
  else {
    for (const group of splitAt(reading, nodes, ",")) {
      const [first, second, third] = group;
      if (first?.name === "**" && second) keywords.push({ key: undefined, value: read(reading, second) });
      else if (first && second?.name === "AssignOp" && third) {
        const value = read(reading, third);
        const key = placed(reading, first.from, first.to, { kind: "constant", value: textAt(reading, first) });
        if (textAt(reading, second) === "=") keywords.push({ key, value });
        else {
          store(reading, first, third.to, value);
          args.push(value);
        }
      } else args.push(...readAll(reading, group));
    }
  }
  const call: Call = placed(reading, node.from, node.to, { kind: "call", callee, args, keywords });
  reading.calls.push(call);
  return adopt(call, [callee, ...args, ...keywords.map(({ value }) => value)]);
}

function readString(reading: Reading, node: SyntaxNode): Expression {
  const { prefix, quotes } = openingOf(textAt(reading, node));
  const text = (from: number, to: number): string | undefined => decode(reading.file.text.slice(from, to), prefix);
  let from = node.from + prefix.length + quotes.length;
  const end = node.to - quotes.length;
  const fields = node.getChildren("FormatReplacement");
  if (fields.length === 0) return constant(reading, node.from, node.to, text(from, end));
  const parts: Expression[] = [];
  for (const field of fields) {
    const inside = childrenOf(field);
    const values = readAll(reading, inside);
    parts.push(constant(reading, from, field.from, text(from, field.from)));
    parts.push(inside.length === 3 && values[0] ? values[0] : operation(reading, field, "", values));
    from = field.to;
  }
  return operation(reading, node, "join", [...parts, constant(reading, from, end, text(from, end))]);
}

function readMember(reading: Reading, node: SyntaxNode, object: Expression, last: SyntaxNode): Expression {
  const { from, to } = node;
  if (last.name === "PropertyName") {
    const nameAt = spanOf(reading.file, last.from, last.to);
    const attribute = adopt(
      placed(reading, from, to, { kind: "attribute", object, name: textAt(reading, last), nameAt }),
      [object],
    );
    if (isSelf(object)) reading.scopes.uses.push(attribute);
    return attribute;
  }
  const items = readAll(reading, childrenOf(last));
  const index = items.length === 1 && items[0] ? items[0] : operation(reading, last, "", items);
  return adopt(placed(reading, from, to, { kind: "subscript", object, index }), [object, index]);
}

export function read(reading: Reading, node: SyntaxNode): Expression {
  const { from, to } = node;
  const nodes = childrenOf(node);
  const [first, second] = nodes;
  const last = nodes.at(-1);
  switch (node.name) {
    case "VariableName": {
      const name = placed(reading, from, to, { kind: "name", name: textAt(reading, node) });
      reading.scopes.uses.push(name);
      return name;
    }
    case "Number": {
      const value = Number(textAt(reading, node).replaceAll("_", ""));
      return constant(reading, from, to, Number.isNaN(value) ? undefined : value);
    }
    case "Boolean":
    case "None":
      return constant(reading, from, to, node.name === "None" ? null : textAt(reading, node) === "True");
    case "String":
    case "FormatString":
      return readString(reading, node);
    case "ContinuedString":
      return operation(reading, node, "join", readAll(reading, nodes));
    case "ArrayExpression":
    case "TupleExpression": {
      const items = readAll(reading, nodes);
      return adopt(placed(reading, from, to, { kind: "list", items }), items);
    }
    case "DictionaryExpression": {
      const pairs = splitAt(reading, nodes.slice(1, -1), ",").flatMap((group): Pair[] => {
        const [key, value] = readAll(reading, group);
        return key ? [value ? { key, value } : { key: undefined, value: key }] : [];
      });
      const parts = pairs.flatMap(({ key, value }) => [key, value]);
      return adopt(placed(reading, from, to, { kind: "dict", pairs }), parts);
    }
    case "LambdaExpression": {
      const inner = enter(reading, "function", from, to);
      readParameters(reading, inner, second);
      return operation(reading, node, "", readAll(inner, nodes));
    }
    case "BinaryExpression":
    case "UnaryExpression": {
      const sign = node.name === "UnaryExpression" ? first : second;
      if (textAt(reading, sign) !== "as" || !first || !last) {
        return operation(reading, node, textAt(reading, sign), readAll(reading, nodes));
      }
      // An item of a `with`, which `mend` has made a comparison.
      const value = read(reading, first);
      store(reading, last, to, value);
      return value;
    }
    case "ConditionalExpression":
      return operation(reading, node, "", readAll(enter(reading, "branch", from, to), nodes));
  }
  if (first && last) {
    if (node.name === "CallExpression") return readCall(reading, node, read(reading, first), last);
    if (node.name === "MemberExpression") return readMember(reading, node, read(reading, first), last);
    if (node.name === "AwaitExpression") return read(reading, last);
    if (node.name === "ParenthesizedExpression" && second && isExpression(second)) return read(reading, second);
    if (node.name === "NamedExpression") store(reading, first, to);
    if (node.name.endsWith("ComprehensionExpression")) return readComprehension(reading, node, nodes);
  }
  return operation(reading, node, "", readAll(reading, nodes));
}
