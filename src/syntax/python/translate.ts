// Translates Python's statements from tree-sitter's tree to the evaluator's code.
import type { Node as SyntaxNode, Parser, Tree } from "web-tree-sitter";
import { isTestFile, type SourceFile, type Span } from "../../model/source.js";
import type { Block, Code, Expression, Statement } from "../../value/code.js";
import { scalarOf } from "../../value/node.js";
import { findOpenBrackets } from "./lines.js";
import {
  expectsFailure,
  field,
  namesIn,
  other,
  partsOf,
  place,
  textIn,
  translateExpression,
  translateFunction,
  type Translation,
} from "./translate-expressions.js";

/** A handler that does one of these lets the test fail. */
const FAILS_TEST = /(^|:)[ \t]*(raise\b|assert +(False|0)\b|(\w+\.)?(fail|skip|exit)\(|self\.assertTrue\(False)/m;
/** A handler that may catch an engine's refusal. */
const CATCHES = /\bexcept\b(?! +(ImportError|ModuleNotFoundError|KeyboardInterrupt)\b)/;

function imports(unit: Translation, node: SyntaxNode): Statement[] {
  const at = place(unit, node);
  const compact = (part: SyntaxNode | null): string => (part ? textIn(unit, part).replace(/[\s\\]/g, "") : "");
  const from = compact(node.childForFieldName("module_name"));
  const names = node.childrenForFieldName("name");
  if (names.length === 0) return [{ ...at, kind: "import", path: from, name: "*" }];
  return names.flatMap((one): Statement[] => {
    const alias = compact(one.childForFieldName("alias"));
    const name = compact(one.childForFieldName("name") ?? one);
    const path = from === "" || from.endsWith(".") ? from + name : `${from}.${name}`;
    const [root = name, inner] = name.split(".");
    if (alias || !inner) return [{ ...at, kind: "import", path, name: alias || name }];
    // `import a.b` binds only `a`.
    return [
      { ...at, kind: "import", path, name: "" },
      { ...at, kind: "import", path: root, name: root },
    ];
  });
}

function definition(unit: Translation, node: SyntaxNode, decorators: readonly Expression[]): Statement {
  const at = place(unit, node);
  const body = node.childForFieldName("body");
  if (node.type === "function_definition")
    return { ...at, kind: "define", code: translateFunction(unit, node, (inner) => block(inner, body)), decorators };
  const given = partsOf(node.childForFieldName("superclasses"));
  const bases = given.filter(({ type }) => type !== "keyword_argument");
  const name = textIn(unit, node.childForFieldName("name"));
  return {
    ...at,
    kind: "define",
    code: {
      ...at,
      kind: "class",
      name,
      bases: bases.map((base) => translateExpression(unit, base)),
      hasMetaclass: given.some((one) => /^metaclass\s*=(?!.*\bABCMeta$)/.test(textIn(unit, one))),
      body: block(unit, body),
    },
    decorators,
  };
}

function conditional(unit: Translation, node: SyntaxNode): Statement[] {
  return [node, ...node.childrenForFieldName("alternative")].reduceRight((no: Statement[], clause) => {
    if (clause.type === "else_clause") return block(unit, clause.childForFieldName("body"));
    return [
      {
        ...place(unit, clause),
        kind: "if",
        test: field(unit, clause, "condition"),
        yes: block(unit, clause.childForFieldName("consequence")),
        no,
      },
    ];
  }, []);
}

function loop(unit: Translation, node: SyntaxNode): Statement[] {
  const at = place(unit, node);
  const inside = node.childForFieldName("body");
  const body = block(unit, inside);
  const own: Statement =
    node.type === "for_statement"
      ? { ...at, kind: "for", target: field(unit, node, "left"), over: field(unit, node, "right"), body }
      : { ...at, kind: "while", test: field(unit, node, "condition"), body };
  const after = block(unit, node.childForFieldName("alternative")?.childForFieldName("body"));
  if (after.length === 0 || !/\bbreak\b/.test(textIn(unit, inside))) return [own, ...after];
  return [own, { ...at, kind: "if", test: other(at, "the end of a loop"), yes: after, no: [] }];
}

function withStatement(unit: Translation, node: SyntaxNode): Statement[] {
  const at = place(unit, node);
  const items = partsOf(partsOf(node)[0]).flatMap((item) => {
    const value = item.childForFieldName("value");
    // The grammar reads `with (a as b):` as one expression in brackets.
    return value?.type === "parenthesized_expression" || value?.type === "tuple" ? partsOf(value) : (value ?? []);
  });
  return items.reduceRight(
    (inner: Statement[], item): Statement[] => {
      const [given = item, alias] = item.type === "as_pattern" ? partsOf(item) : [];
      const value = translateExpression(unit, given);
      const target = alias && translateExpression(unit, partsOf(alias)[0] ?? alias);
      let body = expectsFailure(value) ? [{ ...at, kind: "failing", body: inner } as const] : inner;
      if (/^(contextlib\.)?suppress\(/.test(textIn(unit, given)))
        body = [{ ...at, kind: "try", body, handlers: [[]], last: [] }];
      return [{ ...at, kind: "with", value, target, body }];
    },
    block(unit, node.childForFieldName("body")),
  );
}

function tryStatement(unit: Translation, node: SyntaxNode): Statement {
  const at = place(unit, node);
  const clauses = partsOf(node).slice(1);
  const bodyOf = (clause: SyntaxNode | undefined): Statement[] => block(unit, partsOf(clause).at(-1));
  const catching = clauses.filter(({ type }) => type.startsWith("except"));
  const handlers = catching.map((clause): Block => {
    const name = /^[^\n]*?\bas +(\w+) *:/.exec(textIn(unit, clause))?.[1];
    return [...(name ? [other(place(unit, clause), "an exception", [], [name])] : []), ...bodyOf(clause)];
  });
  const caught = isTestFile(unit.file) ? catching.map((clause) => textIn(unit, clause)).join("\n") : "";
  const inside = node.childForFieldName("body");
  let body = block(unit, inside);
  if (CATCHES.test(caught) && !FAILS_TEST.test(caught))
    body = [{ ...place(unit, inside ?? node), kind: "failing", body }];
  const [after = [], last = []] = ["else_clause", "finally_clause"].map((type) =>
    bodyOf(clauses.find((clause) => clause.type === type)),
  );
  return { ...at, kind: "try", body: [...body, ...after], handlers, last };
}

/** The test that a pattern makes of a subject. Only literals, constants, `|` and `_` are understood. */
function patternTest(unit: Translation, pattern: SyntaxNode, subject: Expression): Expression {
  const at = place(unit, pattern);
  const text = textIn(unit, pattern);
  const parts = partsOf(pattern);
  const equals = (value: Expression): Expression => ({
    ...at,
    kind: "operation",
    operator: "==",
    operands: [subject, value],
  });
  if (text === "_") return scalarOf(at, true);
  if (pattern.type === "case_pattern" && parts[0] && textIn(unit, parts[0]) === text)
    return patternTest(unit, parts[0], subject);
  if (pattern.type === "union_pattern" && !/-|\b_\b/.test(text.replace(/(["']).*?\1/g, "")))
    return parts
      .map((part) => patternTest(unit, part, subject))
      .reduce((a, b) => ({ ...at, kind: "operation", operator: "or", operands: [a, b] }));
  if (/^(string|integer|float|true|false|none)$/.test(pattern.type)) return equals(translateExpression(unit, pattern));
  if (pattern.type !== "dotted_name")
    return other(at, "a pattern", [subject], namesIn(text.replace(/(["']).*?\1|[\w.]+ *[(=]|\w+\.[\w.]+/g, "")));
  const [first = "", ...rest] = text.split(".");
  const name: Expression = { ...at, kind: "name", name: first };
  if (rest.length > 0)
    return equals(
      rest.reduce((object: Expression, part) => ({ ...at, kind: "member", object, name: part, nameAt: at }), name),
    );
  return { ...at, kind: "list", items: [{ value: { ...at, kind: "assign", target: name, value: subject } }] };
}

function match(unit: Translation, node: SyntaxNode): Statement[] {
  const at = place(unit, node);
  const subjects = node.childrenForFieldName("subject").map((one) => translateExpression(unit, one));
  const subject: Expression = { ...at, kind: "name", name: `match ${at.start}` };
  const cases = partsOf(node.childForFieldName("body")).reduceRight((no: Statement[], clause): Statement[] => {
    const patterns = partsOf(clause).filter(({ type }) => type === "case_pattern");
    const own = place(unit, clause);
    let test =
      patterns.length === 1 && patterns[0]
        ? patternTest(unit, patterns[0], subject)
        : other(
            own,
            "a pattern",
            [subject],
            patterns.flatMap((one) => namesIn(textIn(unit, one))),
          );
    const [guard] = partsOf(clause.childForFieldName("guard"));
    if (guard)
      test = { ...own, kind: "operation", operator: "and", operands: [test, translateExpression(unit, guard)] };
    return [{ ...own, kind: "if", test, yes: block(unit, clause.childForFieldName("consequence")), no }];
  }, []);
  return [
    {
      ...at,
      kind: "assign",
      target: subject,
      value: subjects.length === 1 && subjects[0] ? subjects[0] : other(at, "a pattern", subjects),
    },
    ...cases,
  ];
}

function expressionStatement(unit: Translation, node: SyntaxNode): Statement[] {
  const target =
    node.type === "assignment" && node.childForFieldName("type") ? node.childForFieldName("left") : undefined;
  if (target?.type !== "identifier")
    return node.type === "string" && !/^r?f/i.test(textIn(unit, node)) ? [] : [translateExpression(unit, node)];
  const at = place(unit, node);
  const right = node.childForFieldName("right");
  const value = right ? translateExpression(unit, right) : undefined;
  if (value && /\bClassVar\b/.test(textIn(unit, node.childForFieldName("type"))))
    return [{ ...at, kind: "assign", target: translateExpression(unit, target), value }];
  return [{ ...at, kind: "declare", name: textIn(unit, target), value }];
}

const COMPOUND = /^(if|for|while|with|try|match)_statement$|_definition$/;

function statement(unit: Translation, node: SyntaxNode): Statement | Statement[] {
  const { type } = node;
  const at = place(unit, node);
  const operands = (): Expression[] => partsOf(node).map((part) => translateExpression(unit, part));
  if (unit.hasFaults && node.hasError && !COMPOUND.test(type)) {
    // Only what it seems to set or to hand on is lost.
    const names = namesIn(textIn(unit, node));
    const isSet = (name: string): boolean =>
      new RegExp(`(^|[\\s,;])${name} *([-+*/|]?=(?!=)|,)`).test(textIn(unit, node));
    return other(
      at,
      "a statement that is not Python 3",
      names.map((name) => ({ ...at, kind: "name", name })),
      names.slice(0, 100).filter(isSet),
    );
  }
  switch (type) {
    case "expression_statement":
      return partsOf(node).flatMap((part) => expressionStatement(unit, part));
    case "import_statement":
    case "import_from_statement":
      return imports(unit, node);
    case "function_definition":
    case "class_definition":
      return definition(unit, node, []);
    case "decorated_definition": {
      const decorators = partsOf(node).flatMap((part) =>
        part.type === "decorator" ? partsOf(part).map((one) => translateExpression(unit, one)) : [],
      );
      const defined = definition(unit, node.childForFieldName("definition") ?? node, decorators);
      return decorators.some(expectsFailure) ? { ...at, kind: "failing", body: [defined] } : defined;
    }
    case "if_statement":
      return conditional(unit, node);
    case "for_statement":
    case "while_statement":
      return loop(unit, node);
    case "with_statement":
      return withStatement(unit, node);
    case "try_statement":
      return tryStatement(unit, node);
    case "match_statement":
      return match(unit, node);
    case "return_statement":
    case "raise_statement":
      return { ...at, kind: type === "return_statement" ? "return" : "raise", value: operands()[0] };
    case "break_statement":
    case "continue_statement":
      return { ...at, kind: type === "break_statement" ? "break" : "continue" };
    case "global_statement":
    case "nonlocal_statement":
      return {
        ...at,
        kind: type === "global_statement" ? "global" : "nonlocal",
        names: partsOf(node).map((part) => textIn(unit, part)),
      };
    case "delete_statement":
      return {
        ...at,
        kind: "operation",
        operator: "del",
        operands: operands().flatMap((one) => (one.kind === "list" ? one.items.map(({ value }) => value) : one)),
      };
    case "assert_statement":
    case "print_statement":
      return { ...at, kind: "operation", operator: "assert", operands: operands() };
    case "pass_statement":
    case "future_import_statement":
    case "type_alias_statement":
      return [];
    default:
      return expressionStatement(unit, node);
  }
}

function block(unit: Translation, node: SyntaxNode | null | undefined): Statement[] {
  return partsOf(node).flatMap((part) => statement(unit, part));
}

/** The innermost statements that do not parse. */
function faultsIn(unit: Translation, node: SyntaxNode): Span[] {
  if (!node.hasError) return [];
  const holdsStatements = COMPOUND.test(node.type) || /^(module|block)$|_clause$/.test(node.type);
  return holdsStatements ? node.children.flatMap((part) => faultsIn(unit, part)) : [place(unit, node)];
}

/** By text, the latest last. Bodies are translated at their first use, and a module may be imported by many programs. */
const trees = new Map<string, { readonly tree: Tree; readonly codes: WeakMap<SourceFile, Code> }>();
/** Trees are many times the size of their text, and live in WebAssembly's memory. */
const MOST_KEPT_CHARACTERS = 4_000_000;
let keptCharacters = 0;

function parse(parser: Parser, written: string): Tree | null {
  // Python takes a lone carriage return for a line end, and the grammar does not.
  const text = written.replace(/\r(?!\n)/g, "\n");
  const tree = parser.parse(text);
  const open = new Set(tree?.rootNode.hasError ? findOpenBrackets(text).map(({ start }) => start) : []);
  if (open.size === 0) return tree;
  // With a sign that is no Python in place of a bracket that is left open, the statements after it still parse.
  tree?.delete();
  return parser.parse(text.replace(/[([{]/g, (bracket, offset: number) => (open.has(offset) ? "$" : bracket)));
}

/** Frees the trees that have been unused the longest. No code of theirs may be run afterwards. */
export function dropOldTrees(): void {
  for (const [text, { tree }] of trees) {
    if (keptCharacters <= MOST_KEPT_CHARACTERS) return;
    keptCharacters -= text.length;
    trees.delete(text);
    tree.delete();
  }
}

/**
 * `text` is what to parse in place of the file's, at the same offsets. `inserted` gives the code for the names that
 * stand in it for something else, by their offsets.
 */
export function translatePython(
  parser: Parser,
  file: SourceFile,
  text = file.text,
  inserted?: Translation["inserted"],
): Code {
  const known = trees.get(text);
  const tree = known?.tree ?? parse(parser, text);
  if (!tree) return { file, language: "python", body: [], faults: [{ file, start: 0, end: text.length }] };
  const codes = known?.codes ?? new WeakMap<SourceFile, Code>();
  if (!trees.delete(text)) keptCharacters += text.length;
  trees.set(text, { tree, codes });
  const { rootNode } = tree;
  const unit: Translation = { file, text, inserted, hasFaults: rootNode.hasError, yields: false };
  const swallowed = unit.hasFaults ? findOpenBrackets(text).map((range) => ({ file, ...range })) : [];
  const faults = [...faultsIn(unit, rootNode), ...swallowed];
  const code = codes.get(file) ?? { file, language: "python", body: block(unit, rootNode), faults };
  codes.set(file, code);
  return code;
}
