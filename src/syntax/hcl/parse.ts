// HCL, the language of Terraform and OpenTofu: tree-sitter's tree, without its punctuation and its wrappers.
import type { Node, Parser } from "web-tree-sitter";
import { type SourceFile, type Span, spanOf, textOf } from "../../model/source.js";
import { replaceIn, sliceOf, type Word, verbatimWord } from "../../model/word.js";

/** A here-document spans only its lines, and its type is `<<` or `<<-`. The parts of a template are its marks. */
export interface Syntax extends Span {
  readonly type: string;
  readonly parts: readonly Syntax[];
}

const WRAPPER = /^(body|function_arguments|\w+_value|(template|for)_expr|operation|index|template_(directive|if|for))$/;
const NOISE =
  /^([(),.=:?[\]]|=>|for|in|if|comment|template_literal|heredoc_\w+[rt]|(?!template_(for|if)_).*_(start|end))$/;
/** The evaluator gives up before it gets this deep. */
const MOST_DEPTH = 900;
const END = "END_OF_THE_TEMPLATE";

/** Undefined if it does not parse. A template is read as an attribute with no name. `part` is all that is parsed. */
export function parseHcl(
  parser: Parser,
  file: SourceFile,
  isTemplate: boolean,
  part = spanOf(file, 0, file.text.length),
): Syntax | undefined {
  const opening = isTemplate ? `text = <<${END}\n` : "";
  const source = `${opening}${textOf(part)}\n${isTemplate ? END : ""}\n`;
  const place = (offset: number): number => Math.min(part.start + Math.max(0, offset - opening.length), part.end);
  const copy = ({ type, children, startIndex: start, endIndex: end }: Node, depth = 0): Syntax[] => {
    const parts = children.flatMap((child) =>
      NOISE.test(child.type) || depth > MOST_DEPTH ? [] : copy(child, depth + 1),
    );
    if (type !== "heredoc_template")
      return WRAPPER.test(type) ? parts : [{ ...spanOf(file, place(start), place(end)), type, parts }];
    const lines = spanOf(file, place(source.indexOf("\n", start) + 1), place(source.lastIndexOf("\n", end - 1) + 1));
    return [{ ...lines, type: source.startsWith("<<-", start) ? "<<-" : "<<", parts }];
  };
  const tree = parser.parse(source);
  const root = tree && !tree.rootNode.hasError ? copy(tree.rootNode)[0] : undefined;
  tree?.delete();
  return root;
}

export const partsOf = (node: Syntax | undefined, type: string): Syntax[] =>
  node?.parts.filter((part) => part.type === type) ?? [];

/** A block's type and labels, an attribute's or a function's name, or a loop's variables. */
export function namesOf(node: Syntax | undefined): string[] {
  return (
    node?.parts.flatMap((part) =>
      /^(identifier|string_lit)$/.test(part.type) ? textOf(part).replaceAll('"', "") : [],
    ) ?? []
  );
}

export function findAttribute(block: Syntax | undefined, name: string): Syntax | undefined {
  return partsOf(block, "attribute").find((attribute) => namesOf(attribute)[0] === name)?.parts[1];
}

/** The texts between a template's marks. `~` strips white space as far as the next line, and `<<-` then dedents. */
export function splitTemplate({ file, start, end, type, parts }: Syntax): Word[] {
  const quote = type.startsWith("<<") ? 0 : 1;
  const texts = [...parts, undefined].map((next, index) => {
    const at = spanOf(file, parts[index - 1]?.end ?? start + quote, next?.start ?? end - quote);
    const written = verbatimWord(at);
    const from = file.text.endsWith("~}", at.start) ? written.text.search(/(?<=\n)|\S|$/) : 0;
    const to = next && textOf(next)[2] === "~" ? written.text.search(/(?<![ \t])[ \t]*\r?\n?$/) : written.text.length;
    const text = replaceIn(sliceOf(written, from, Math.max(from, to)), /[$%](?=(?<=\$)\$\{|(?<=%)%\{)/g, () => "");
    return quote
      ? replaceIn(text, /\\([nrt"\\]|u[\da-f]{4})/gi, ([escape]) => JSON.parse(`"${escape.toLowerCase()}"`) as string)
      : text;
  });
  const indents =
    type === "<<-"
      ? texts
          .map(({ text }) => text)
          .join("x")
          .match(/^[ \t]*(?=\S)/gm)
      : undefined;
  const least = indents?.reduce((shortest, { length }) => Math.min(shortest, length), Infinity);
  const margin = (index: number): RegExp => new RegExp(`(?<=\\n${index === 0 ? "|^" : ""})[ \\t]{1,${least}}`, "g");
  return least ? texts.map((text, index) => replaceIn(text, margin(index), () => "")) : texts;
}
