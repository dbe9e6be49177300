// A template as what it will become, with each placeholder unknown. It follows the control flow of Jinja, Go,
// Terraform, ERB and Mustache.
import { type SourceFile, type Span, spanOf } from "../../model/source.js";
import { joinWords, madeWord, replaceIn, sliceOf, UNKNOWN, type Word } from "../../model/word.js";
import { SCRIPT_EXTENSIONS } from "../../syntax/file-types.js";
import { withoutMarkers } from "../../syntax/template.js";
import { HOLE } from "./unknowns.js";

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
interface TemplateLine {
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
function splitTemplate(template: Word): TemplateLine[] | undefined {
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

interface Rendered {
  readonly text: Word;
  /** Its directives may add or drop settings, so nothing that is found in it is certain. */
  readonly doubtful: boolean;
}

const ON_RESOURCES =
  /cpu|core|mem|gpu|npu|resourc|replica|instance|worker|executor|driver|thread|limit|select|tolerat|affin/i;
/** A placeholder that stands for a whole block of settings, or for lines of its own. */
const UNKNOWN_BLOCK =
  /^[ \t]*\ufffc[ \t,]*$|(?:^|[\s{"])(?:resources|limits|requests|spec|executor|driver|workers?|template|containers|env|conf|[a-z]+Conf|nodeSelector|tolerations|affinity)"?: *"?\ufffc"?,?[ \t]*$/m;
const VARIABLE = /\$\{(?!\{)(?:[^{}\n]|\{[^{}\n]{0,200}\}){0,500}\}/g;
const AMOUNT = /(?<=[:=][ \t]{0,40}["']?|(?:-|--[\w-]{1,40}) ["']?|<value>)\d[\d.]*[A-Za-z]{0,3}\b/g;

function shellWord({ directive, blocks }: TemplateLine): string {
  const inLoop = blocks.at(-1) === "loop";
  if (directive === "include") return `source ${UNKNOWN}`;
  if (directive === "end") return inLoop ? "done" : "fi";
  if (directive === "else") return inLoop ? ":" : "elif :; then :";
  return inLoop ? "while :; do :" : "if :; then :";
}

/** The shell's own conditions and loops take the directives' place. Within a command, a block is unknown options. */
function asScript(lines: readonly TemplateLine[]): Word[] {
  const kept: Word[] = [];
  let within: { depth: number; continues: boolean } | undefined;
  for (const line of lines) {
    const { text, directive, blocks } = line;
    if (within) {
      if (!directive) within.continues = text.text.endsWith("\\");
      if (directive !== "end" || blocks.length > within.depth) continue;
      kept.push(madeWord(within.continues ? `${UNKNOWN} \\` : UNKNOWN, text.at));
      within = undefined;
    } else if (!directive) kept.push(text);
    else if ((directive === "if" || directive === "loop") && kept.at(-1)?.text.endsWith("\\"))
      within = { depth: blocks.length, continues: true };
    else kept.push(madeWord(shellWord(line), text.at));
  }
  return kept;
}

/** Each key of every branch, with its value unknown if it is in one. */
function asProperties(lines: readonly TemplateLine[]): Rendered["text"][] {
  return lines.flatMap(({ text, directive, blocks }) => {
    if (directive || text.text.trimStart().startsWith(UNKNOWN)) return [];
    return blocks.length > 0 ? replaceIn(text, /(?<=^\s*[^\s=:#[]+[\s=:]+)[^\s=:].*/g, () => UNKNOWN) : text;
  });
}

/** The first branch of each condition, with its amounts unknown. */
function asDocument(lines: readonly TemplateLine[]): Word[] {
  return lines.flatMap(({ text, directive, blocks }) => {
    if (directive || blocks.includes("else")) return [];
    return blocks.length > 0 ? replaceIn(text, AMOUNT, () => UNKNOWN) : text;
  });
}

const STRUCTURE = /\b(to_?(nice_)?(yaml|json)|n?indent)\b/i;
const BLOCK_SCALAR = /[:-]\s+[|>][-+\d]*\s*$/;

const indentOf = (line: string): number => line.search(/\S/);
const isInsertion = ({ text, directive }: TemplateLine): boolean =>
  directive === "include" || /^\s*\ufffc[\s\ufffc]*$/.test(text.text);
const isContent = (line: TemplateLine): boolean =>
  !line.directive && /^\s*[^\s#]/.test(line.text.text) && !isInsertion(line);

/** The one line that stands for a block or an insertion. `parents` are the last line at each indent so far. */
function holeFor(block: readonly TemplateLine[], parents: readonly string[], next: string | undefined): string {
  const content = block.filter(isContent).map(({ text }) => text.text);
  const stated = /\bn?indent (\d{1,3})/.exec(block.map(({ written }) => written).join(""))?.[1];
  const indent = content[0] ? indentOf(content[0]) : Number(stated ?? Math.max(0, indentOf(block[0]?.written ?? "")));
  const margin = " ".repeat(indent);
  if (parents.some((line) => indentOf(line) < indent && BLOCK_SCALAR.test(line)))
    return margin + HOLE + (/\\\s*$/.test(content.at(-1) ?? "") ? " \\" : "");
  const sibling = content[0] ?? [...parents, next ?? ""].find((line) => indentOf(line) === indent);
  return margin + (/^\s*-(\s|$)/.test(sibling ?? "") ? `- ${HOLE}` : sibling ? `${HOLE}: ${HOLE}` : HOLE);
}

/** Each block and each insertion is a hole. A block around whole objects says only whether they exist, and is kept. */
function asManifest(lines: readonly TemplateLine[], whole: Span): Rendered {
  const kept: Word[] = [];
  let parents: string[] = [];
  let doubtful = false;
  const contentFrom = (start: number): string | undefined => {
    for (let index = start, line; (line = lines[index]); index++) if (isContent(line)) return line.text.text;
    return undefined;
  };
  for (let index = 0, line; (line = lines[index]); index++) {
    const { text, written, directive, blocks } = line;
    const opens = directive === "if" || directive === "loop";
    let end = index;
    while (opens && !(lines[end]?.directive === "end" && lines[end]?.blocks.length === blocks.length)) end++;
    const block = lines.slice(index, end + 1);
    const wraps = opens && /^(apiVersion:|kind:|---)/.test(block.find(isContent)?.text.text ?? "");
    if (wraps || directive === "else" || directive === "end") doubtful = true;
    else if (opens || isInsertion(line)) {
      const hole = holeFor(block, parents, contentFrom(end + 1));
      kept.push(madeWord(hole, text.at));
      doubtful ||= indentOf(hole) === 0;
      index = end;
    } else {
      kept.push(replaceIn(text, /\ufffc+/g, () => (STRUCTURE.test(written) ? HOLE : UNKNOWN)));
      if (isContent(line)) parents = [...parents.filter((one) => indentOf(one) < indentOf(text.text)), text.text];
    }
  }
  return { text: joinWords(kept, "\n", whole), doubtful };
}

/** What `envsubst` and Terraform fill in as a whole value. In JSON and TOML, a value outside quotes gets some. */
function withValues(text: Word, format: string): Word {
  // Compose fills its own variables in.
  if (/^services:/m.test(text.text)) return text;
  const filled = replaceIn(
    text,
    /\$\{ [^{}\n]*\}|(?<=[:=] *)\$(?:\w+|\{[^{}\n]*\})(?=[ \t]*(?:[,}]|$))|(?<=^[ \t]*)\$\{[^{}\n]*\}[ \t]*$/gm,
    () => UNKNOWN,
  );
  if (format !== "json" && format !== "toml") return filled;
  return replaceIn(
    filled,
    /(?<=[:=[,]\s{0,80})\ufffc[\w\ufffc]*(?=(?:[^"\n]*"[^"\n]*")*[^"\n]*$)/gm,
    () => `"${UNKNOWN}"`,
  );
}

/**
 * Undefined if too little of the file can be known. `words` are bare words that stand for values. The format
 * "manifest" is YAML whose readers can tell a hole from a value, so no branch has to be guessed. `withVariables`
 * masks each `${…}` too.
 */
export function render(
  file: SourceFile,
  format: string,
  words: readonly string[],
  withVariables = false,
): Rendered | undefined {
  const whole = spanOf(file, 0, file.text.length);
  const written = madeWord(file.text, whole);
  const bare = new RegExp(String.raw`(?<![\w$.-])(?:${words.join("|")})\b(?!["']?[=:])`, "g");
  const lines = splitTemplate(withVariables ? replaceIn(written, VARIABLE, () => UNKNOWN) : written)?.map((line) => {
    const text = file.text.includes("</")
      ? replaceIn(line.text, /\{\{.*?\}\}|\$\{ .*?\}|<%=.*?%>|\b__[A-Z\d_]+__/g, () => UNKNOWN)
      : withoutMarkers(line.text);
    return { ...line, text: words.length > 0 ? replaceIn(text, bare, () => UNKNOWN) : text };
  });
  if (!lines) return undefined;
  if (format === "manifest") return asManifest(lines, whole);
  if (SCRIPT_EXTENSIONS.includes(format)) return { text: joinWords(asScript(lines), "\n", whole), doubtful: false };
  const includes = lines.some(({ directive }) => directive === "include");
  if (/^(conf|properties|cfg)$/.test(format)) {
    const adds = lines.some(({ text, directive }) => !directive && text.text.trimStart().startsWith(UNKNOWN));
    return { text: joinWords(asProperties(lines), "\n", whole), doubtful: includes || adds };
  }
  const joined = joinWords(asDocument(lines), "\n", whole);
  const isData = /^(ya?ml|json|toml)$/.test(format);
  const text = isData ? withValues(joined, format) : joined;
  if (includes || (isData && UNKNOWN_BLOCK.test(text.text))) return undefined;
  const doubtful = lines.some((line) => !line.directive && line.blocks.length > 0 && ON_RESOURCES.test(line.text.text));
  return { text, doubtful };
}
