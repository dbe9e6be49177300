import type { SourceFile } from "../model/source.js";
import { replaceIn, UNKNOWN, type Word } from "../model/word.js";
import { type Node, type Unknown, unknownAt } from "../value/node.js";

export const TEMPLATE_REASON =
  "an unrendered template; render it and pipe the text in: … | resource-lint - --stdin-filename NAME";

/** Whether a file holds Helm, Jinja, Terraform, ERB or `envsubst` markers outside its comments. */
export function isTemplate({ text }: SourceFile): boolean {
  const marker = /\{\{|\{%|%\{|<%[=-]?\s|\$\{ |^[ \t-]*[\w"'/.-]+: +\$\{?\w+\}?[ \t]*,?\r?$/m;
  return /[{<$]/.test(text) && marker.test(text.replace(/(^|[ \t])#.*/gm, ""));
}

/** What a template engine or `sed` fills in: `{{ x }}`, `<%= x %>`, `{x}`, `<x>`, `__X__`, `%X%` and `@X@`. Not `\p{X}` or `(?<x>`. */
export const MARKER =
  /\$?\{\{(?:[^{}\n]|\{[^{}\n]{0,100}\}){0,500}\}\}|<%=[^\n]{0,500}?%>|(?<![$\\%]|\\[pP])\{[A-Za-z_][\w.]*\}|(?<![\w<>)]|\(\?)<[A-Za-z][\w./-]*(?: [\w./-]+){0,4}>(?![\w/]{4})|(?<![^\W_]|__)__[A-Z][A-Z\d_]*__|%[A-Z][A-Z\d_]{2,}%|@[A-Z][A-Z\d_]+@/g;

/** A text with each marker as an unknown stretch. */
export function withoutMarkers(word: Word): Word {
  if (word.text.search(MARKER) < 0) return word;
  const hasTags = word.text.includes("</");
  return replaceIn(word, MARKER, ([marker]) => (hasTags && /^<\w/.test(marker) ? marker : UNKNOWN));
}

/** Whether one value is still a placeholder. */
export function isPlaceholder(value: unknown): boolean {
  return typeof value === "string" && /\{\{|\{%|<%|\$\{|^\$\(?[A-Za-z_]|^<[A-Za-z][\w -]+>|\ufffc/.test(value);
}

/** As `isPlaceholder`, and also what `str.format` or `sed` fills in. */
export function holdsPlaceholder(text: string): boolean {
  return isPlaceholder(text) || /(?<!\\\w)\{[A-Za-z_]\w*\}|(?<![^\W_])__[A-Z][A-Z\d_]*__/.test(text);
}

/** Why a value cannot be read, if it cannot: it is unknown, or is still a template's placeholder. */
export function asUnknown(node: Node | undefined): Unknown | undefined {
  if (node?.kind === "unknown") return node;
  return node?.kind === "scalar" && isPlaceholder(node.value) ? unknownAt(node, "it is filled in later") : undefined;
}

export function isUnknown(node: Node | undefined): boolean {
  return asUnknown(node) !== undefined;
}
