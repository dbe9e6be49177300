// A file's syntax tree as plain objects, which are far cheaper to read than tree-sitter's own.
import type { Node, Parser, Tree, TreeCursor } from "web-tree-sitter";
import type { SourceFile, Span } from "../../model/source.js";
import type { Language } from "../../value/code.js";

export interface Syntax extends Span {
  /** The grammar's name for it, such as "call_expression". */
  readonly type: string;
  /** The grammar's name for its place in its parent, such as "condition". */
  readonly role: string | null;
  /** Without keywords, punctuation and comments. */
  readonly children: readonly Syntax[];
  /** It does not parse, or one of its own tokens is missing or out of place. */
  readonly isBroken: boolean;
}

const TYPE_ARGUMENTS = /(?<=\w)<[A-Z][\w ,.?*<>]{0,100}>(?=\()/g;
const BLOCK = /^(block|compound_statement)$/;
const COMMENTS_AND_LITERALS =
  /\/\/.*|\/\*[^]*?(?:\*\/|$)|\bR"([^()\s]{0,16})\([^]*?(?:\)\1"|$)|"""[^]*?(?:"""|$)|"(?:\\.|[^"\\\r\n])*"?|(?<!\d)'(?:\\.[^'\r\n]{0,4}|[^'\r\n])'/g;

/** Blanks the comments and fills the strings, so that no recovery from an error takes their text for code. */
function mask(text: string): string {
  return text.replace(COMMENTS_AND_LITERALS, (found) => {
    if (found.startsWith("/") || found.length < 2) return found.replace(/[^\r\n]/g, " ");
    return found.startsWith("'") ? "'x'".padEnd(found.length) : `"${"x".repeat(found.length - 2)}"`;
  });
}

function copyChildren(file: SourceFile, cursor: TreeCursor, hasErrors: boolean): Pick<Syntax, "children" | "isBroken"> {
  const children: Syntax[] = [];
  let isBroken = false;
  if (!cursor.gotoFirstChild()) return { children, isBroken };
  do {
    // A fragment may leave out its last semicolon.
    if (hasErrors && cursor.nodeIsMissing) isBroken ||= cursor.nodeType !== ";";
    else if (cursor.nodeIsNamed && !cursor.nodeType.endsWith("comment"))
      children.push(copyNode(file, cursor, hasErrors));
  } while (cursor.gotoNextSibling());
  cursor.gotoParent();
  return { children, isBroken: isBroken || (hasErrors && children.some(({ type }) => type === "ERROR")) };
}

function copyNode(file: SourceFile, cursor: TreeCursor, hasErrors: boolean): Syntax {
  const { nodeType: type, currentFieldName: role, startIndex: start, endIndex: end } = cursor;
  if (role === "body" && BLOCK.test(type)) return new Body(file, cursor.currentNode, cursor);
  const { children, isBroken } = copyChildren(file, cursor, hasErrors);
  return { file, start, end, type, role, children, isBroken: isBroken || type === "ERROR" };
}

/** Most functions never run, so the nodes of a body are copied at their first use. */
class Body implements Syntax {
  readonly start: number;
  readonly end: number;
  readonly type: string;
  readonly role = "body";
  readonly isBroken = false;
  private copied: readonly Syntax[] | undefined;

  constructor(
    readonly file: SourceFile,
    private readonly node: Node,
    private readonly cursor: TreeCursor,
  ) {
    ({ startIndex: this.start, endIndex: this.end, type: this.type } = node);
  }

  get children(): readonly Syntax[] {
    if (!this.copied) this.cursor.reset(this.node);
    return (this.copied ??= copyChildren(this.file, this.cursor, this.node.hasError).children);
  }
}

/** A text with an error is parsed again, masked. */
function parseText(parser: Parser, written: string, language: Language): Tree | null {
  // Kotlin's grammar takes `f(g<A, B>(c))` for two comparisons, so a call's type arguments are blanked.
  const text = language === "kotlin" ? written.replace(TYPE_ARGUMENTS, ({ length }) => " ".repeat(length)) : written;
  // Each time that the lexer goes back, a whole piece is copied again, so small pieces are quicker.
  const parse = (code: string): Tree | null => parser.parse((start) => code.slice(start, start + 500));
  // Macros give most C++ files an error, and only a raw string needs its own text.
  if (language === "cpp" && !text.includes('R"')) return parse(mask(text));
  const tree = parse(text);
  if (!tree?.rootNode.hasError) return tree;
  tree.delete();
  // Kotlin's grammar wants a line break before the brace that closes a class.
  return parse(language === "kotlin" ? mask(text).replaceAll(" }", "\n}") : mask(text));
}

/** Parses a file for the time that `use` runs, and then frees the tree. */
export function withSyntax<Result>(
  parser: Parser,
  file: SourceFile,
  language: Language,
  use: (root: () => Syntax) => Result,
): Result {
  const tree = parseText(parser, file.text, language);
  if (!tree) throw new Error(`the ${language} parser has no grammar`);
  const cursor = tree.walk();
  try {
    return use(() => copyNode(file, cursor, tree.rootNode.hasError));
  } finally {
    cursor.delete();
    tree.delete();
  }
}

/** The first child in a role, or else of a type. */
export function child(node: Syntax | undefined, name: string): Syntax | undefined {
  return node?.children.find(({ role }) => role === name) ?? node?.children.find(({ type }) => type === name);
}

/** Every child in a role or of a type. */
export function children(node: Syntax | undefined, name: string): Syntax[] {
  return node?.children.filter(({ role, type }) => role === name || type === name) ?? [];
}

/** The nodes of some types in a tree, other than those inside one of them. */
export function descendants(node: Syntax | undefined, types: RegExp): Syntax[] {
  if (!node) return [];
  return types.test(node.type) ? [node] : node.children.flatMap((inner) => descendants(inner, types));
}

export function source(node: Span | undefined): string {
  return node ? node.file.text.slice(node.start, node.end) : "";
}

/** The keywords and signs that stand before a node's child, or after its last one. */
export function tokensBefore(node: Syntax, index: number): string {
  const [start, end] = [node.children[index - 1]?.end ?? node.start, node.children[index]?.start ?? node.end];
  return mask(node.file.text.slice(start, end)).trim();
}
