import type * as Bash from "unbash";
import { LIMITS } from "../../model/limits.js";
import { countBelow, lineOf } from "../../model/source.js";
import { replaceIn, spanIn, type Word } from "../../model/word.js";
import { NESTED_PAST_LIMIT } from "../faults.js";
import { withoutMarkers } from "../template.js";
import { type Budget, Unfollowable } from "./script.js";

/** A checkout on Windows has CRLF where the cluster's copy has not. A template's value is unknown, like a variable's. */
export function asBash(text: Word): Word {
  return withoutMarkers(replaceIn(text, /\r\n?/g, () => "\n"));
}

/** The parser's time grows with the length of the text times the depth of its substitutions. */
function checkDepth(text: string): void {
  let depth = 0;
  for (const [sign] of text.matchAll(/[$<>][({]|[)}]/g)) {
    depth = sign.length > 1 ? depth + 1 : Math.max(0, depth - 1);
    if (depth > LIMITS.depth) throw new Unfollowable(NESTED_PAST_LIMIT);
  }
}

export function parse(
  { parser, budget }: { parser: Pick<typeof Bash, "parse">; budget: Budget },
  source: Word,
): Bash.ParsedScript {
  checkDepth(source.text);
  budget.spend(source.text.length);
  budget.allowFor(source.text);
  const script = parser.parse(source.text);
  const error = script.errors?.[0];
  if (!error) return script;
  const offset = Math.max(0, Math.min(error.pos, source.text.length - 1));
  throw new Unfollowable(`line ${lineOf(spanIn(source, offset, offset + 1))} does not read as Bash`);
}

type Range = Pick<Bash.SyntaxNode, "pos" | "end">;

/** The words and here-documents of a script, in which a `#` starts no comment. If it does not parse, all of it. */
export async function textRanges(text: string): Promise<Range[]> {
  const { parse, forEachChild } = await import("unbash");
  // CRLF is read as LF, and these lead back to the offsets in the file.
  const breaks = Array.from(text.matchAll(/\r(?=\n)/g), ({ index }, before) => index - before);
  const script = parse(text.replaceAll("\r\n", "\n"));
  if (script.errors?.length) return [{ pos: 0, end: text.length }];
  const ranges: Range[] = [];
  const collect = (node: Bash.SyntaxNode): void => {
    if (node.type !== "Word" && node.type !== "HereDocBody") return forEachChild(node, collect);
    if (node.end - node.pos > "#PBS".length)
      ranges.push({ pos: node.pos + countBelow(breaks, node.pos), end: node.end + countBelow(breaks, node.end) });
  };
  collect(script);
  return ranges;
}
