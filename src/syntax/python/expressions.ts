import type { SyntaxNode } from "@lezer/common";
import { type SourceFile, type Span, spanOf } from "../../model/source.js";
import type { Guarded } from "./failures.js";
import type { Assignment, Block, Call, Constant, Expression, Pair } from "./module.js";
import type { Scopes } from "./scopes.js";
import { decode, openingOf } from "./strings.js";

/** The parts of a module that have been read so far, and the current block. */
export interface ModuleBuilder {
  readonly file: SourceFile;
  readonly block: Block;
  readonly scopes: Scopes;
  readonly imports: string[];
  readonly calls: Call[];
  readonly decorators: Expression[];
  readonly constants: Constant[];
  readonly assignments: Assignment[];
  readonly guarded: Guarded[];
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

export function textAt({ file }: ModuleBuilder, node: SyntaxNode | undefined): string {
  return node ? file.text.slice(node.from, node.to) : "";
}

export function enter(
  builder: ModuleBuilder,
  kind: Block["kind"],
  from: number,
  to: number,
  name?: string,
): ModuleBuilder {
  const { file, scopes, imports, calls, decorators, constants, assignments, guarded } = builder;
  const block = { file, start: from, end: to, kind, parent: builder.block, name };
  return { file, block, scopes, imports, calls, decorators, constants, assignments, guarded };
}

/** A spread would be several times slower, and this runs for every expression. */
function placed<const Rest extends object>(
  { file, block }: ModuleBuilder,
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

export function operation(
  builder: ModuleBuilder,
  node: SyntaxNode,
  operator: string,
  operands: Expression[],
): Expression {
  return adopt(placed(builder, node.from, node.to, { kind: "operation", operator, operands }), operands);
}

function constant(
  builder: ModuleBuilder,
  start: number,
  end: number,
  value: Constant["value"] | undefined,
): Expression {
  if (value === undefined) return placed(builder, start, end, { kind: "operation", operator: "", operands: [] });
  const made: Constant = placed(builder, start, end, { kind: "constant", value });
  builder.constants.push(made);
  return made;
}

/** The expressions among some nodes, each with the `*` before it. */
export function readAll(builder: ModuleBuilder, nodes: readonly SyntaxNode[]): Expression[] {
  const items: Expression[] = [];
  let isStarred = false;
  for (const node of nodes) {
    const item = isExpression(node) && read(builder, node);
    if (item) items.push(isStarred ? operation(builder, node, "*", [item]) : item);
    isStarred = node.name === "*";
  }
  return items;
}

/** Splits nodes at each one that is written as `separator`. */
export function splitAt(builder: ModuleBuilder, nodes: readonly SyntaxNode[], separator: string): SyntaxNode[][] {
  const groups: SyntaxNode[][] = [[]];
  for (const node of nodes) {
    if (node.to - node.from === separator.length && textAt(builder, node) === separator) groups.push([]);
    else groups.at(-1)?.push(node);
  }
  return groups.filter((group) => group.length > 0);
}

/** Gives a value to the target of an assignment, `for`, `with` or `del`, from `offset` on. */
export function store(builder: ModuleBuilder, node: SyntaxNode, offset: number, value?: Expression): void {
  const { scopes, block } = builder;
  const binding = value && ({ kind: "value", value } as const);
  if (node.name === "VariableName") return scopes.store(textAt(builder, node), offset, block, binding);
  if (node.name !== "MemberExpression") return childrenOf(node).forEach((child) => store(builder, child, offset));
  const target = read(builder, node);
  if (target.kind !== "attribute" && target.kind !== "subscript") return;
  builder.assignments.push({ target, value });
  if (target.kind === "attribute" && isSelf(target.object)) {
    scopes.uses.pop();
    scopes.store(`self.${target.name}`, offset, block, binding);
  }
}

function isSelf(object: Expression): boolean {
  return object.kind === "name" && object.name === "self";
}

/** Defaults and annotations belong to the code around a function, and the names to the function. */
export function readParameters(outer: ModuleBuilder, inner: ModuleBuilder, list: SyntaxNode | undefined): void {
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

function readComprehension(outer: ModuleBuilder, node: SyntaxNode, nodes: readonly SyntaxNode[]): Expression {
  const { block } = enter(outer, "function", node.from, node.to);
  const builder = enter({ ...outer, block: { ...block, inline: true } }, "loop", node.from, node.to);
  const operands: Expression[] = [];
  let isTarget = false;
  for (const child of nodes) {
    if (child.name === "for" || child.name === "in") isTarget = child.name === "for";
    else if (isTarget) store(builder, child, node.from);
    else if (isExpression(child)) operands.push(read(builder, child));
  }
  return operation(outer, node, "", operands);
}

function readCall(builder: ModuleBuilder, node: SyntaxNode, callee: Expression, list: SyntaxNode | undefined): Call {
  const nodes = childrenOf(list).slice(1, -1);
  const args: Expression[] = [];
  const keywords: Pair[] = [];
  if (list && nodes.some(({ name }) => name === "for")) args.push(readComprehension(builder, list, nodes));
  else {
    for (const group of splitAt(builder, nodes, ",")) {
      const [first, second, third] = group;
      if (first?.name === "**" && second) keywords.push({ key: undefined, value: read(builder, second) });
      else if (first && second?.name === "AssignOp" && third) {
        const value = read(builder, third);
        const key = placed(builder, first.from, first.to, { kind: "constant", value: textAt(builder, first) });
        if (textAt(builder, second) === "=") keywords.push({ key, value });
        else {
          store(builder, first, third.to, value);
          args.push(value);
        }
      } else args.push(...readAll(builder, group));
    }
  }
  const call: Call = placed(builder, node.from, node.to, { kind: "call", callee, args, keywords });
  builder.calls.push(call);
  return adopt(call, [callee, ...args, ...keywords.map(({ value }) => value)]);
}

function readString(builder: ModuleBuilder, node: SyntaxNode): Expression {
  const { prefix, quotes } = openingOf(textAt(builder, node));
  const text = (from: number, to: number): string | undefined => decode(builder.file.text.slice(from, to), prefix);
  let from = node.from + prefix.length + quotes.length;
  const end = node.to - quotes.length;
  const fields = node.name === "String" ? [] : node.getChildren("FormatReplacement");
  if (fields.length === 0) return constant(builder, node.from, node.to, text(from, end));
  const parts: Expression[] = [];
  for (const field of fields) {
    const inside = childrenOf(field);
    const values = readAll(builder, inside);
    parts.push(constant(builder, from, field.from, text(from, field.from)));
    parts.push(inside.length === 3 && values[0] ? values[0] : operation(builder, field, "", values));
    from = field.to;
  }
  return operation(builder, node, "join", [...parts, constant(builder, from, end, text(from, end))]);
}

function readMember(builder: ModuleBuilder, node: SyntaxNode, object: Expression, last: SyntaxNode): Expression {
  const { from, to } = node;
  if (last.name === "PropertyName") {
    const nameAt = spanOf(builder.file, last.from, last.to);
    const attribute = adopt(
      placed(builder, from, to, { kind: "attribute", object, name: textAt(builder, last), nameAt }),
      [object],
    );
    if (isSelf(object)) builder.scopes.uses.push(attribute);
    return attribute;
  }
  const items = readAll(builder, childrenOf(last));
  const index = items.length === 1 && items[0] ? items[0] : operation(builder, last, "", items);
  return adopt(placed(builder, from, to, { kind: "subscript", object, index }), [object, index]);
}

export function read(builder: ModuleBuilder, node: SyntaxNode): Expression {
  const { from, to } = node;
  const nodes = childrenOf(node);
  const { 0: first, 1: second } = nodes;
  const last = nodes.at(-1);
  switch (node.name) {
    case "VariableName": {
      const name = placed(builder, from, to, { kind: "name", name: textAt(builder, node) });
      builder.scopes.uses.push(name);
      return name;
    }
    case "Number": {
      const value = Number(textAt(builder, node).replaceAll("_", ""));
      return constant(builder, from, to, Number.isNaN(value) ? undefined : value);
    }
    case "Boolean":
    case "None":
      return constant(builder, from, to, node.name === "None" ? null : textAt(builder, node) === "True");
    case "String":
    case "FormatString":
      return readString(builder, node);
    case "ContinuedString":
      return operation(builder, node, "join", readAll(builder, nodes));
    case "ArrayExpression":
    case "TupleExpression": {
      const items = readAll(builder, nodes);
      return adopt(placed(builder, from, to, { kind: "list", items }), items);
    }
    case "DictionaryExpression": {
      const pairs = splitAt(builder, nodes.slice(1, -1), ",").flatMap((group): Pair[] => {
        const [key, value] = readAll(builder, group);
        return key ? [value ? { key, value } : { key: undefined, value: key }] : [];
      });
      const parts = pairs.flatMap(({ key, value }) => [key, value]);
      return adopt(placed(builder, from, to, { kind: "dict", pairs }), parts);
    }
    case "LambdaExpression": {
      const inner = enter(builder, "function", from, to);
      readParameters(builder, inner, second);
      return operation(builder, node, "", readAll(inner, nodes));
    }
    case "BinaryExpression":
    case "UnaryExpression": {
      const sign = node.name === "UnaryExpression" ? first : second;
      if (textAt(builder, sign) !== "as" || !first || !last) {
        return operation(builder, node, textAt(builder, sign), readAll(builder, nodes));
      }
      // An item of a `with`, which `mend` has made a comparison.
      const value = read(builder, first);
      store(builder, last, to, value);
      return value;
    }
    case "ConditionalExpression":
      return operation(builder, node, "", readAll(enter(builder, "branch", from, to), nodes));
  }
  if (first && last) {
    if (node.name === "CallExpression") return readCall(builder, node, read(builder, first), last);
    if (node.name === "MemberExpression") return readMember(builder, node, read(builder, first), last);
    if (node.name === "AwaitExpression") return read(builder, last);
    if (node.name === "ParenthesizedExpression" && second && isExpression(second)) return read(builder, second);
    if (node.name === "NamedExpression") store(builder, first, to);
    if (node.name.endsWith("ComprehensionExpression")) return readComprehension(builder, node, nodes);
  }
  return operation(builder, node, "", readAll(builder, nodes));
}
