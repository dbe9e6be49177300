import type { SyntaxNode } from "@lezer/common";
import {
  childrenOf,
  enter,
  isExpression,
  read,
  readAll,
  type Reading,
  readParameters,
  splitAt,
  store,
  textAt,
} from "./expressions.js";

function readImport(reading: Reading, node: SyntaxNode, nodes: readonly SyntaxNode[]): void {
  const dotted = (parts: readonly SyntaxNode[] = []): string => parts.map((part) => textAt(reading, part)).join("");
  const keyword = nodes.findIndex(({ name }) => name === "import");
  const from = dotted(nodes.slice(1, keyword));
  const names = nodes.slice(keyword + 1).filter(({ name }) => name !== "(" && name !== ")");
  for (const item of splitAt(reading, names, ",")) {
    const [name, alias] = splitAt(reading, item, "as").map((parts) => dotted(parts));
    if (name === undefined) continue;
    const path = from ? `${from}.${name}` : name;
    reading.imports.push(name === "*" ? from : path);
    // `import a.b` binds only `a`.
    const bound = alias ?? name.replace(/\..*/, "");
    if (name === "*") reading.scopes.starred.push(from);
    else reading.scopes.store(bound, node.to, reading.block, { kind: "import", path: alias || from ? path : bound });
  }
}

function readAssignment(reading: Reading, node: SyntaxNode, nodes: readonly SyntaxNode[]): void {
  const sides = splitAt(
    reading,
    nodes.filter(({ name }) => name !== "TypeDef"),
    "=",
  );
  const right = sides.length > 1 ? sides.pop() : undefined;
  if (!right) return;
  const values = readAll(reading, right);
  for (const side of sides) {
    const targets = side.filter(isExpression);
    const paired = side.length === right.length && !side.concat(right).some(({ name }) => name === "*");
    targets.forEach((target, index) => store(reading, target, node.to, paired ? values[index] : undefined));
  }
}

function readDefinition(reading: Reading, node: SyntaxNode, nodes: readonly SyntaxNode[]): void {
  const child = (name: string): SyntaxNode | undefined => nodes.find((candidate) => candidate.name === name);
  const name = textAt(reading, child("VariableName"));
  const inner = enter(reading, node.name === "ClassDefinition" ? "class" : "function", node.from, node.to, name);
  reading.scopes.store(name, node.to, reading.block, { kind: "definition" });
  readParameters(reading, inner, child("ParamList"));
  readStatements(inner, childrenOf(child("Body")));
}

/** `if`, `try`, `while`, `for` and a `case`: each body may not run, and a loop's may run again. */
function readBranches(outer: Reading, node: SyntaxNode, nodes: readonly SyntaxNode[]): void {
  const loops = node.name === "ForStatement" || node.name === "WhileStatement";
  const reading = loops ? enter(outer, "loop", node.from, node.to) : outer;
  const body = nodes.find(({ name }) => name === "Body");
  let isTarget = false;
  for (const child of nodes) {
    if (child.name === "for" || child.name === "as" || child.name === "in") isTarget = child.name !== "in";
    else if (child.name === "Body") {
      isTarget = false;
      readStatement(enter(reading, "branch", child.from, child.to), child);
    } else if (child.name.endsWith("Pattern")) store(reading, child, child.to);
    else if (isTarget) store(reading, child, loops && body ? body.from : child.to);
    else readStatement(reading, child);
  }
}

function readStatement(reading: Reading, node: SyntaxNode): void {
  if (isExpression(node)) return void read(reading, node);
  const nodes = childrenOf(node);
  switch (node.name) {
    case "ExpressionStatement":
      return readStatements(reading, nodes[0]?.name === "String" ? nodes.slice(1) : nodes);
    case "ImportStatement":
      return readImport(reading, node, nodes);
    case "AssignStatement":
      return readAssignment(reading, node, nodes);
    case "UpdateStatement":
      readAll(reading, nodes[0]?.name === "VariableName" ? nodes : nodes.slice(1));
      return nodes.slice(0, 1).forEach((target) => store(reading, target, node.to));
    case "DeleteStatement":
      return nodes.forEach((target) => store(reading, target, node.to));
    case "ScopeStatement":
      return nodes.filter(isExpression).forEach((name) => reading.scopes.share(textAt(reading, name)));
    case "FunctionDefinition":
    case "ClassDefinition":
      return readDefinition(reading, node, nodes);
    case "IfStatement":
    case "TryStatement":
    case "WhileStatement":
    case "ForStatement":
    case "MatchClause":
      return readBranches(reading, node, nodes);
    default:
      return readStatements(reading, nodes);
  }
}

export function readStatements(reading: Reading, nodes: readonly SyntaxNode[]): void {
  for (const node of nodes) readStatement(reading, node);
}
