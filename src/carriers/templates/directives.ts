// The control flow of Jinja, Go, Terraform, ERB and Mustache templates.
import { replaceIn, sliceOf, UNKNOWN, type Word } from "../../model/word.js";

const DIRECTIVE =
  /\{%[^\n]{0,500}?%\}|%\{~? *(?:if|else|endif|for|endfor)\b[^}\n]{0,500}\}|<%(?!=)[^\n]{0,500}?%>|\{\{-? *(?:(?:if|else|end|range|with|define)\b|\$\w+ *:?=|[#/^]\w)[^\n]{0,500}?\}\}/g;
const COMMENT = /(?<!\$)\{#[^]{0,5000}?#\}|\{\{-? *\/\*[^]{0,5000}?\*\/ *-?\}\}/g;

/** An action or a statement that is wrapped over several lines. */
const WRAPPED = /\{\{(?=[-\s])[^{}]{0,1000}\}\}|\{%[^%]{0,1000}%\}/g;

const MOST_BLOCKS = 100;

/** A "plain" block, such as a definition, always gives its text. An "include" gives text that cannot be seen. */
type Directive = "if" | "loop" | "plain" | "else" | "end" | "include" | "none";

function directiveOf(text: string): Directive {
  const body = text.replace(/^(\{%|%\{|<%|\{\{)[-+~]?\s*/, "");
  if (/^(end|\/)/.test(body)) return "end";
  if (/^el(se|if|sif)/.test(body)) return "else";
  if (/^(for|range)\b|\bdo\b( *\|.*\|)? *-?%>$|^#each\b/.test(body)) return "loop";
  if (/^((if|unless|with|macro)\b|[#^]\w)/.test(body)) return "if";
  if (/^(define|block|raw|filter|call)\b|^set\b[^=]*$/.test(body)) return "plain";
  return /^(include|extends)\b/.test(body) ? "include" : "none";
}

/** One line of a template. */
export interface TemplateLine {
  /** Without its line end. Text that directives choose within the line is unknown. */
  readonly text: Word;
  /** The line as the template has it. */
  readonly written: string;
  /** What it does, if it holds nothing but one directive. */
  readonly directive?: Exclude<Directive, "plain" | "none">;
  /** The conditions and loops around it, outermost first. A directive's own block is among them. */
  readonly blocks: readonly ("if" | "else" | "loop")[];
}

/** Undefined if its blocks do not pair up, or open and close in the middle of lines. */
export function splitTemplate(template: Word): TemplateLine[] | undefined {
  const bare = replaceIn(template, COMMENT, () => "");
  const source = replaceIn(bare, WRAPPED, ([action]) => action.replace(/[\r\n]/g, " "));
  const lines: TemplateLine[] = [];
  let open: readonly ("if" | "else" | "loop" | "plain")[] = [];
  const around = (): TemplateLine["blocks"] => open.filter((block) => block !== "plain");
  for (const { 1: line = "", index } of source.text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    const text = sliceOf(source, index, index + line.length);
    const found = [...line.matchAll(DIRECTIVE)];
    const [first, last] = [found[0], found.at(-1)];
    if (!first || !last) {
      lines.push({ text, written: line, blocks: around() });
      continue;
    }
    const kinds = found.map(([written]) => directiveOf(written));
    if (line.replace(DIRECTIVE, "").trim() !== "") {
      const depth =
        kinds.filter((kind) => /if|loop|plain/.test(kind)).length - kinds.filter((kind) => kind === "end").length;
      if (depth !== 0) return undefined;
      const chosen = new RegExp(`(?<=^.{${first.index}}).{${last.index + last[0].length - first.index}}`, "gs");
      lines.push({ text: replaceIn(text, chosen, () => UNKNOWN), written: line, blocks: around() });
      continue;
    }
    for (const kind of kinds) {
      const inner = open.at(-1);
      if (open.length > MOST_BLOCKS || (!inner && (kind === "else" || kind === "end"))) return undefined;
      if (kind === "if" || kind === "loop" || kind === "plain") open = [...open, kind];
      else if (kind === "else" && inner === "if") open = [...open.slice(0, -1), "else"];
      const isSilent = kind === "none" || kind === "plain" || (kind === "end" && inner === "plain");
      if (!isSilent) lines.push({ text, written: line, directive: kind, blocks: around() });
      if (kind === "end") open = open.slice(0, -1);
    }
  }
  return open.length === 0 ? lines : undefined;
}
