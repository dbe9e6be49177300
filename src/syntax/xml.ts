import type { Tree } from "@lezer/common";
import type { parser as XmlParser } from "@lezer/xml";
import type { Problem } from "../model/finding.js";
import { LIMITS } from "../model/limits.js";
import { type SourceFile, type Span, spanOf, textOf } from "../model/source.js";
import { clip } from "../model/wording.js";
import { attempt, tooDeep } from "./faults.js";
import { fail } from "../value/node.js";

/** An element without its attributes. Its span is that of its name in the opening tag. */
export interface Element extends Span {
  readonly name: string;
  readonly children: readonly Element[];
  /** Its own text, trimmed. An entity that is not one of XML's five stays as written. */
  readonly text: string;
  readonly textAt: Span;
}

type XmlFile =
  { readonly root: Element; readonly fault?: undefined } | { readonly root?: undefined; readonly fault: Problem };

interface OpenElement {
  readonly at: Span;
  readonly children: Element[];
  readonly parts: string[];
  textAt?: Span;
}

const ENTITIES = new Map(Object.entries({ "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'" }));

function decode(kind: string, written: string): string {
  if (kind === "Cdata") return written.slice("<![CDATA[".length, -"]]>".length);
  if (kind !== "CharacterReference") return ENTITIES.get(written) ?? written;
  const code = Number(`0${written.slice(2, -1)}`);
  return code <= 0x10ffff ? String.fromCodePoint(code) : written;
}

function addText(open: OpenElement, kind: string, at: Span): void {
  const written = textOf(at);
  open.parts.push(decode(kind, written));
  const kept = written.trim();
  if (kept === "") return;
  const start = at.start + written.indexOf(kept);
  open.textAt = spanOf(at.file, open.textAt?.start ?? start, start + kept.length);
}

function unclosed({ at }: OpenElement): never {
  const name = clip(textOf(at));
  fail(at, `<${name}> is never closed`, `close it with </${name}>`);
}

function malformed(at: Span): never {
  const end = at.file.text.trimEnd().length;
  if (at.start >= end) {
    fail(spanOf(at.file, end), "the file ends before every element is closed", "add the missing closing tags");
  }
  const shown = spanOf(at.file, at.start, Math.min(at.start + 1, at.file.text.length));
  fail(shown, "this is not well-formed XML", "complete the tag or comment here; in text, write &amp; and &lt;");
}

/** Lezer's grammar ends a DOCTYPE at the first `>`, so the declarations inside one are blanked out. */
function withoutDeclarations(text: string): string {
  const doctype = text.indexOf("<!DOCTYPE");
  const start = doctype < 0 ? -1 : text.indexOf("[", doctype);
  const length = start < 0 || start > text.indexOf(">", doctype) ? -1 : text.slice(start).search(/\]\s*>/);
  return length < 0 ? text : text.slice(0, start) + " ".repeat(length + 1) + text.slice(start + length + 1);
}

/** Lezer's error recovery can take memory out of all proportion to a malformed file, so it is turned off. */
function parseStrictly(file: SourceFile, parser: typeof XmlParser): Tree {
  try {
    return parser.configure({ strict: true }).parse(withoutDeclarations(file.text));
  } catch (error) {
    const offset = error instanceof SyntaxError ? /\d+$/.exec(error.message)?.[0] : undefined;
    if (offset === undefined) throw error;
    return malformed(spanOf(file, Math.min(Number(offset), file.text.length)));
  }
}

function read(file: SourceFile, tree: Tree): XmlFile {
  const stack: OpenElement[] = [];
  const roots: Element[] = [];
  let tag = "";
  const close = (): void => {
    const open = stack.pop();
    if (!open) return;
    const { at, children, parts, textAt = at } = open;
    (stack.at(-1)?.children ?? roots).push({ ...at, name: textOf(at), children, text: parts.join("").trim(), textAt });
  };
  for (const cursor = tree.cursor(); cursor.next();) {
    const kind = cursor.name;
    const at = spanOf(file, cursor.from, cursor.to);
    const open = stack.at(-1);
    if (kind === "MissingCloseTag" || kind === "MismatchedCloseTag") {
      if (open) unclosed(open);
      fail(at, "this closes an element that was never opened", "remove it");
    } else if (kind === "InvalidEntity") malformed(at);
    else if (kind === "OpenTag" || kind === "SelfClosingTag" || kind === "CloseTag") tag = kind;
    else if (kind === "TagName" && tag !== "CloseTag") stack.push({ at, children: [], parts: [] });
    else if (kind === "SelfCloseEndTag" || (kind === "EndTag" && tag === "CloseTag")) close();
    else if (open && /^(Text|Cdata|EntityReference|CharacterReference)$/.test(kind)) addText(open, kind, at);
  }
  if (roots[1]) fail(roots[1], "a second element follows the root element", "move it inside the first");
  return roots[0] ? { root: roots[0] } : fail(spanOf(file, 0), "the file holds no XML element", "write one");
}

/** The parser holds a whole tree. Hadoop's file of all YARN's defaults has a few thousand. */
const MOST_TAGS = 50_000;

const MARKUP = /<!--[^]*?(?:-->|$)|<!\[CDATA\[[^]*?(?:\]\]>|$)|<[^<>"']*(?:(?:"[^<"]*"|'[^<']*')[^<>"']*)*>?/g;

/** Runs before the parser, which gives up on deep nesting as if the file were malformed. */
function checkLimits(file: SourceFile): void {
  let [count, depth] = [0, 0];
  for (const { 0: tag, index } of file.text.matchAll(MARKUP)) {
    const at = spanOf(file, index, index + 1);
    if (++count > MOST_TAGS)
      fail(at, `the file has more than the limit of ${MOST_TAGS} tags`, "split it into several files");
    if (tag.startsWith("</")) depth--;
    else if (!/^<[!?]/.test(tag) && !tag.endsWith("/>") && ++depth > LIMITS.depth) tooDeep(at);
  }
}

/** Reads the elements and text of an XML file. Nothing is included or fetched, and no declared entity is expanded. */
export async function parseXml(file: SourceFile): Promise<XmlFile> {
  const { parser } = await import("@lezer/xml");
  const result = attempt(() => {
    checkLimits(file);
    return read(file, parseStrictly(file, parser));
  });
  return "problem" in result ? { fault: result.problem } : result;
}
