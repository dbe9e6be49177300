// A file's syntax tree as plain objects, so that tree-sitter's own can be freed at once.
import type { Parser, TreeCursor } from "web-tree-sitter";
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

const COMMENTS_AND_LITERALS =
  /\/\/.*|\/\*[^]*?(?:\*\/|$)|\bR"([^()\s]{0,16})\([^]*?(?:\)\1"|$)|"""[^]*?(?:"""|$)|"(?:\\.|[^"\\\r\n])*"?|(?<!\d)'(?:\\.[^'\r\n]{0,4}|[^'\r\n])'/g;

/** Blanks the comments and fills the strings, so that no recovery from an error takes their text for code. */
function mask(text: string): string {
  return text.replace(COMMENTS_AND_LITERALS, (found) => {
    if (found.startsWith("/") || found.length < 2) return found.replace(/[^\r\n]/g, " ");
    return found.startsWith("'") ? "'x'".padEnd(found.length) : `"${"x".repeat(found.length - 2)}"`;
  });
}

function copyNode(file: SourceFile, cursor: TreeCursor, hasErrors: boolean): Syntax {
  const { nodeType: type, currentFieldName: role, startIndex: start, endIndex: end } = cursor;
  const children: Syntax[] = [];
  let isBroken = type === "ERROR";
  if (cursor.gotoFirstChild()) {
    do {
      // A fragment may leave out its last semicolon.
      if (hasErrors && cursor.nodeIsMissing) isBroken ||= cursor.nodeType !== ";";
      else if (cursor.nodeIsNamed) {
        const child = copyNode(file, cursor, hasErrors);
        isBroken ||= child.type === "ERROR";
        if (!child.type.endsWith("comment")) children.push(child);
      }
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
  }
  return { file, start, end, type, role, children, isBroken };
}

/** `repair` gives a text of the same length, which is parsed instead if the first has an error. */
function parseText(parser: Parser, file: SourceFile, text: string, repair?: () => string): Syntax | undefined {
  const tree = parser.parse(text);
  if (!tree) return undefined;
  const cursor = tree.walk();
  try {
    const { hasError } = tree.rootNode;
    return hasError && repair ? parseText(parser, file, repair()) : copyNode(file, cursor, hasError);
  } finally {
    cursor.delete();
    tree.delete();
  }
}

export function parseSyntax(parser: Parser, file: SourceFile, language: Language): Syntax | undefined {
  // Kotlin's grammar wants a line break before the brace that closes a class.
  const repair = (): string => (language === "kotlin" ? mask(file.text).replaceAll(" }", "\n}") : mask(file.text));
  return parseText(parser, file, file.text, repair);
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
