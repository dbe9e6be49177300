import { NodeType, type SyntaxNode, Tree } from "@lezer/common";
import { parser } from "@lezer/python";
import { childrenOf } from "./expressions.js";
import { mend } from "./mend.js";
import type { Range } from "./outline.js";

/** Strict, because the parser's recovery from an error can attach code to the wrong call or scope. */
const STRICT = parser.configure({ strict: true });

/** A range's text, with an expression of the same length for each gap, so that every block keeps its extent. */
function withoutGaps(code: string, { start, end }: Range, gaps: readonly Range[]): string {
  let text = "";
  for (const gap of gaps) {
    const { length } = code.slice(gap.start, gap.end).trimEnd();
    text += mend(code.slice(start, gap.start)) + (length < 2 ? "0" : `(${" ".repeat(length - 2)})`);
    start = gap.start + length;
  }
  return text + mend(code.slice(start, end));
}

/** The statements in a range of `code`, at their offsets in it, or the offset at which the parser stopped. */
export function parseRange(code: string, range: Range, gaps: readonly Range[] = []): SyntaxNode[] | number {
  const { start, end } = range;
  const head = /[ \t]/.test(code.charAt(start)) ? "if 1:\n" : "";
  const shift = start - head.length;
  const parse = STRICT.startParse(head + withoutGaps(code, range, gaps));
  for (;;) {
    const reached = parse.parsedPos;
    let tree;
    try {
      tree = parse.advance();
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      return Math.max(start, Math.min(reached + shift, end - 1));
    }
    if (!tree) continue;
    const nodes = childrenOf(new Tree(NodeType.none, [tree], [shift], end).topNode.firstChild ?? undefined);
    return head ? [...childrenOf(nodes[0]?.lastChild ?? undefined), ...nodes.slice(1)] : nodes;
  }
}
