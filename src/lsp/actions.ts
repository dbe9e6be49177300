import { findNodeAtLocation, getLocation, modify, parseTree } from "jsonc-parser";
import { type CodeAction, CodeActionKind, type Range, type TextEdit } from "vscode-languageserver/node";
import type { Edit, Finding } from "../model/finding.js";
import { lineEnd, lineOf, lineSpan, type Span, spanOf, textOf } from "../model/source.js";
import type { Analysis } from "../run/analyse.js";
import { withProvenFixes } from "../run/fixes/gate.js";
import { extensionOf } from "../syntax/file-types.js";
import { parseYaml } from "../syntax/yaml/parse.js";
import { entriesOf, itemsOf, type Node } from "../value/node.js";
import { toDiagnostic, toRange, toUri } from "./diagnostics.js";

function toAction(title: string, edits: readonly Edit[], finding: Finding, isPreferred = false): CodeAction {
  const changes: Record<string, TextEdit[]> = {};
  for (const { at, text } of edits)
    (changes[toUri(at.file.absolutePath)] ??= []).push({ range: toRange(at), newText: text });
  return { title, kind: CodeActionKind.QuickFix, diagnostics: [toDiagnostic(finding)], edit: { changes }, isPreferred };
}

/** A request in JSON lists the rule under "ignore". */
function ignoreEdits({ at, rule }: Finding): Edit[] {
  const { file } = at;
  const { path } = getLocation(file.text, at.start);
  const request = path.slice(0, path[0] === "requests" ? 2 : typeof path[0] === "number" ? 1 : 0);
  const tree = parseTree(file.text);
  const [node, list] = [request, [...request, "ignore"]].map((steps) => tree && findNodeAtLocation(tree, steps));
  if (node?.type !== "object" || (list && list.type !== "array") || request.at(-1) === "requests") return [];
  const edits = list
    ? modify(file.text, [...request, "ignore", -1], rule, {})
    : modify(file.text, [...request, "ignore"], [rule], {});
  return edits.map(({ offset, length, content }) => ({ at: spanOf(file, offset, offset + length), text: content }));
}

function isInsideText(node: Node, offset: number): boolean {
  if (node.start >= offset || node.end <= offset) return false;
  const inner = [...itemsOf(node), ...entriesOf(node).map(({ value }) => value)];
  return node.kind === "scalar" || inner.some((each) => isInsideText(each, offset));
}

/** Whether a comment at the start of a line would become part of a string. */
function splitsText({ file, start }: Span): boolean {
  if (/\.ya?ml$/i.test(file.path)) return parseYaml(file).documents.some((root) => isInsideText(root, start));
  return (file.text.slice(0, start).match(/"""|'''/g)?.length ?? 0) % 2 === 1;
}

function commentEdit(line: Span, reach: "next-line" | "file", rule: string): Edit {
  const { file, start } = line;
  const [extension, directive] = [extensionOf(file.path), `resource-lint-disable-${reach} ${rule}`];
  const mark = /^(scala|sc|java|c|cc|cpp|cxx|h|hpp)$/.test(extension) ? "//" : "#";
  const comment = extension === "xml" ? `<!-- ${directive} -->` : `${mark} ${directive}`;
  return { at: spanOf(file, start), text: (/^[ \t]*/.exec(textOf(line))?.[0] ?? "") + comment + lineEnd(file) };
}

function suppressions(finding: Finding, kind: string | undefined): CodeAction[] {
  const { at, rule } = finding;
  const { file } = at;
  if (rule === "syntax" || rule === "unused-suppression") return [];
  if (/\.(json|ipynb)$/i.test(file.path)) {
    const edits = kind === "request" ? ignoreEdits(finding) : [];
    return edits.length > 0 ? [toAction(`Suppress ${rule} for this request`, edits, finding)] : [];
  }
  let first = lineOf(at);
  while (first > 1 && /\\\r?\n$/.test(textOf(lineSpan(file, first - 1)))) first--;
  const line = lineSpan(file, first);
  // A shebang, an XML declaration and a Dockerfile's directive must stay first.
  const top = lineSpan(file, /^(#!|<\?xml|# *(syntax|escape) *=).*[\r\n]/.test(file.text) ? 2 : 1);
  const forLine = toAction(`Suppress ${rule} for this line`, [commentEdit(line, "next-line", rule)], finding);
  const forFile = toAction(`Suppress ${rule} for this file`, [commentEdit(top, "file", rule)], finding);
  return splitsText(line) || line.start < top.start ? [forFile] : [forLine, forFile];
}

/** The fixes and suppressions for the findings on some lines of a file. */
export async function codeActions(analysis: Analysis, path: string, range: Range): Promise<CodeAction[]> {
  const { findings, files } = analysis;
  const here = findings.filter(({ at }) => {
    const own = at.file.absolutePath === path ? toRange(at) : undefined;
    return own && own.start.line <= range.end.line && range.start.line <= own.end.line;
  });
  const fixes = (await withProvenFixes(analysis, here)).flatMap((finding) => {
    const { fix } = finding;
    if (!fix) return [];
    const title = fix.description.replace(/^./, (letter) => letter.toUpperCase()) + (fix.safe ? "" : " (unsafe)");
    return toAction(title, fix.edits, finding, fix.safe);
  });
  const kind = files.find((file) => file.path === here[0]?.at.file.path)?.kind;
  return [...fixes, ...here.flatMap((finding) => suppressions(finding, kind))];
}
